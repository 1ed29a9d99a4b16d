"""Named data sets as files: from PARETOSTREAM_DATA, bundled, or downloaded once."""

import gzip
import io
import os
import uuid
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path
from xxhash import xxh3_64_hexdigest

from paretostream.errors import UserError
from paretostream_producer.catalog import KDD99_ATTACKS, PUBLISHED

NAMES = ("shuttle", *PUBLISHED)


class Partitions(NamedTuple):
    train: Path
    test: Path


_BUNDLE = Path(__file__).parent / "shuttle"
BUNDLED_SHUTTLE = Partitions(_BUNDLE / "train.jsonl.gz", _BUNDLE / "test.jsonl.gz")


def locate(name: str) -> Partitions:
    """The label is the field `class`. For kdd99 it is one of the contest's five categories."""
    if name not in NAMES:
        raise UserError(f"{name!r} is none of the data sets {', '.join(NAMES)}")
    found = _local(name) or (BUNDLED_SHUTTLE if name == "shuttle" else _downloaded(name))
    return Partitions(*map(_with_categories, found)) if name == "kdd99" else found


def bundled_lines(path: Path) -> Iterator[list[bytes]]:
    """As `read_lines` for a bundled file, without the 100 MB that the file readers load."""
    with gzip.open(path) as file:
        while lines := file.readlines(1 << 20):
            yield [line.rstrip() for line in lines]


def _partitions(folder: Path) -> Partitions:
    return Partitions(folder / "train.csv.gz", folder / "test.csv.gz")


def _local(name: str) -> Partitions | None:
    folder = os.environ.get("PARETOSTREAM_DATA")
    if not folder:
        return None
    found = _partitions(Path(folder) / name)
    missing = [path for path in found if not path.is_file()]
    if missing and name != "shuttle":
        raise UserError(f"PARETOSTREAM_DATA is set, but {missing[0]} does not exist")
    return None if missing else found


def _cache(name: str) -> Path:
    return user_cache_path("paretostream") / "datasets" / name


def _downloaded(name: str) -> Partitions:
    cached = _partitions(_cache(name))
    if not all(path.is_file() for path in cached):
        from paretostream_producer.download import download, unpack

        published = PUBLISHED[name]
        header = ",".join([*published.fields.split(), "class"]).encode()
        archive = download(published)
        for path, member in zip(cached, (published.train, published.test), strict=True):
            _write(path, chain([header], _as_csv(unpack(archive, member))))
    return cached


def _as_csv(published: bytes) -> Iterator[bytes]:
    """Without padding, the labels' trailing dots and Adult's comment line."""
    for line in map(bytes.strip, io.BytesIO(published)):
        if line and not line.startswith(b"|"):
            cells = line.split(b"," if b"," in line else None)
            yield b",".join(map(bytes.strip, cells)).removesuffix(b".")


def _with_categories(attacks: Path) -> Path:
    path = _cache("kdd99") / f"categories-{xxh3_64_hexdigest(attacks.read_bytes())}.csv.gz"
    if not path.is_file():
        category = {
            attack.encode(): name.encode()
            for name, members in KDD99_ATTACKS.items()
            for attack in members.split()
        }
        with gzip.open(attacks) as file:
            rows = (line.rstrip().rpartition(b",") for line in file)
            _write(path, (row + comma + category.get(label, label) for row, comma, label in rows))
    return path


def _write(path: Path, lines: Iterable[bytes]) -> None:
    """Whole or not at all, also when several processes do it at once."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{uuid.uuid4().hex}.partial")
    try:
        with io.BufferedWriter(gzip.GzipFile(partial, "wb", compresslevel=1)) as file:
            file.writelines(line + b"\n" for line in lines)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
