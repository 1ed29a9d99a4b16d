"""The checkpoint file: a line that names the format, a MessagePack body, and a checksum of both.

Every format keeps that frame, so that damage is never mistaken for a newer version.
"""

import re
from typing import Any

import msgspec
import numpy as np
import zstandard
from numpy.lib.format import descr_to_dtype, dtype_to_descr
from xxhash import xxh3_128_digest

from paretostream.errors import UserError
from paretostream.trainer.checkpoints.state import Arrays, Checkpoint, State

FORMAT = 1
_FIRST_LINE = re.compile(rb"paretostream checkpoint (\d{1,9})\n")
_CHECKSUM_BYTES = 16
_FASTEST = 1


class DamagedCheckpoint(UserError):
    """The file is torn or corrupt. An earlier one may do."""


class _Array(msgspec.Struct):
    dtype: Any
    """As in a .npy header."""
    shape: tuple[int, ...]
    zstd: memoryview


class _Body(msgspec.Struct):
    state: State
    learner: dict[str, _Array]
    held_out: dict[str, _Array]


def dumps(checkpoint: Checkpoint) -> bytearray:
    body = _Body(
        checkpoint.state, _pack(checkpoint.learner_arrays), _pack(checkpoint.held_out_arrays)
    )
    data = bytearray(b"paretostream checkpoint %d\n" % FORMAT)
    msgspec.msgpack.Encoder().encode_into(body, data, len(data))
    data += xxh3_128_digest(data)
    return data


def loads(data: bytes) -> Checkpoint:
    content = memoryview(data)[:-_CHECKSUM_BYTES]
    first_line = _FIRST_LINE.match(data)
    if first_line is None or xxh3_128_digest(content) != data[-_CHECKSUM_BYTES:]:
        raise DamagedCheckpoint("its checksum does not match")
    if (found := int(first_line[1])) > FORMAT:
        raise UserError(
            f"the checkpoint has format {found}, and this version reads up to {FORMAT}: "
            "upgrade paretostream"
        )
    try:
        body = msgspec.msgpack.decode(content[first_line.end() :], type=_Body)
        return Checkpoint(body.state, _unpack(body.learner), _unpack(body.held_out))
    except (msgspec.DecodeError, zstandard.ZstdError, ValueError, TypeError, SyntaxError) as error:
        raise DamagedCheckpoint(f"its content is invalid: {error}") from None


def _pack(arrays: Arrays) -> dict[str, _Array]:
    return {
        name: _Array(
            dtype_to_descr(array.dtype),
            array.shape,
            memoryview(zstandard.compress(array.ravel().view(np.uint8).data, _FASTEST)),
        )
        for name, array in arrays.items()
    }


def _unpack(stored: dict[str, _Array]) -> Arrays:
    arrays = {}
    for name, array in stored.items():
        # A stream allocates what it really holds, not what its header claims.
        data = bytearray(zstandard.ZstdDecompressor().decompressobj().decompress(array.zstd))
        # frombuffer refuses Python objects, so nothing here can run code.
        arrays[name] = np.frombuffer(data, descr_to_dtype(array.dtype)).reshape(array.shape)
    return arrays
