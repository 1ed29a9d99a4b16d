"""Fetching a published data set, and checking it against its hashes."""

import gzip
import hashlib
import io
import os
import sys
import tarfile
import zipfile
import zlib
from pathlib import PurePosixPath
from typing import IO

import httpx

from paretostream.errors import UserError
from paretostream_producer.catalog import REPOSITORY, Member, Published

# Twice the largest file. What is cut off here fails its hash.
_MOST_BYTES = 200 << 20
_UNREADABLE = zipfile.BadZipFile, tarfile.TarError, zlib.error, OSError, EOFError, KeyError


def download(published: Published) -> bytes:
    """The zip archive, from PARETOSTREAM_MIRROR if that is set."""
    url = f"{(os.environ.get('PARETOSTREAM_MIRROR') or REPOSITORY).rstrip('/')}/{published.archive}"
    print(f"Downloading {published.archive}", file=sys.stderr)
    archive = bytearray()
    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=30) as response:
            if not response.is_success:
                raise httpx.HTTPError(f"status {response.status_code}")
            for part in response.iter_bytes():
                archive += part
                if len(archive) > _MOST_BYTES:
                    raise httpx.HTTPError("it is far too large")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise UserError(
            f"cannot download {published.archive}: {error}. PARETOSTREAM_DATA can name a local copy"
        ) from None
    return bytes(archive)


def unpack(archive: bytes, member: Member) -> bytes:
    """The member's text, exactly as it was published."""
    name = member.path[-1]
    try:
        text = _open(archive, member.path).read(_MOST_BYTES)
    except _UNREADABLE as error:
        raise UserError(f"cannot unpack {name} from the download: {error}") from None
    if hashlib.sha256(text).hexdigest() != member.sha256:
        raise UserError(f"the downloaded {name} is not the published file: its SHA-256 differs")
    return text


def _open(archive: bytes, path: tuple[str, ...]) -> IO[bytes] | gzip.GzipFile:
    outer = zipfile.ZipFile(io.BytesIO(archive))
    file = outer.open({PurePosixPath(name).name: name for name in outer.namelist()}[path[0]])
    if len(path) == 1:
        return gzip.GzipFile(fileobj=file) if path[0].endswith(".gz") else file
    inner = tarfile.open(fileobj=file)  # noqa: SIM115
    members = {PurePosixPath(member.name).name: member for member in inner if member.isfile()}
    return inner.extractfile(members[path[1]]) or io.BytesIO()
