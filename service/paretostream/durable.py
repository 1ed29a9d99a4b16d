"""Writing a file so that a crash or a full disk leaves either the old one or the new."""

import os
from pathlib import Path


def write_atomically(path: Path, data: bytes | bytearray, partial: Path) -> None:
    """By way of `partial`, which must be in the same folder."""
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
