"""Keep a compiled graph on disk, since it loads in a third of the time that compiling takes."""

import hashlib
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np

from wsdg.atomic import replacing

_CHECKSUM_BYTES = 4
_LEAST_BYTES = 2**22  # A smaller graph compiles in no time.


def path_for(folder: Path, *identity: object) -> Path:
    """The name also covers the code that builds graphs, so an upgrade never reads an old file."""
    digest = hashlib.sha256(repr(identity).encode())
    for module in ("graphs.py", "int8.py"):
        digest.update(Path(__file__).with_name(module).read_bytes())
    return folder / f"network-{digest.hexdigest()[:32]}.bin"


def read(path: Path) -> np.ndarray | None:
    """Return the bytes, or None if they are missing or damaged."""
    try:
        stored = np.memmap(path, np.uint8, mode="c")
    except (OSError, ValueError):
        return None
    data, checksum = stored[:-_CHECKSUM_BYTES], stored[-_CHECKSUM_BYTES:]
    return data if data.size and _checksum(data.data) == checksum.tobytes() else None


def write(path: Path, data: memoryview) -> None:
    """A full or read-only disk only means compiling again."""
    if len(data) < _LEAST_BYTES:
        return
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(path) as temporary, temporary.open("wb") as file:
            file.write(data)
            file.write(_checksum(data))


def _checksum(data: memoryview) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)
