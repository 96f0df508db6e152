"""A file that lies inside another: an archive's member, or the bytes in a table's cell."""

from __future__ import annotations

import errno
import io
import struct
import zipfile
import zlib
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self

# A zip member's own header, which ends with the lengths of the two fields before its data.
_ZIP_HEADER = struct.Struct("<26xHH")


@dataclass(frozen=True, slots=True)
class Member:
    """Reads like a `Path`. It holds no open file, so threads and other processes can share it."""

    archive: Path
    inner: str  # its name in the archive
    size: int
    # Where its bytes start in the archive, its entry in a zip archive, or the bytes themselves.
    content: int | zipfile.ZipInfo | bytes = field(repr=False, compare=False)

    @classmethod
    def holding(cls, data: bytes, archive: Path, inner: str) -> Self:
        """A member whose bytes have been read already."""
        return cls(archive.absolute(), inner, len(data), data)

    def __str__(self) -> str:
        return f"{self.archive}/{self.inner}"

    @property
    def name(self) -> str:
        return self.inner.rpartition("/")[2]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    def absolute(self) -> Self:
        return self

    def is_file(self) -> bool:
        return isinstance(self.content, bytes) or self.archive.is_file()

    def open(self, mode: str = "r", **decoding: Any) -> IO[Any]:
        """Open it for reading. Damage raises OSError, as a bad disk does."""
        stream: IO[bytes]
        if isinstance(self.content, bytes):
            stream = io.BytesIO(self.content)
        else:
            stream = io.BufferedReader(_Window(self.archive, self.content, self.size))
        return stream if mode == "rb" else io.TextIOWrapper(stream, **decoding)

    def read_bytes(self) -> bytes:
        with self.open("rb") as stream:
            return stream.read()


File = Path | Member


def size_of(file: File) -> int:
    return file.stat().st_size if isinstance(file, Path) else file.size


class _Window(io.RawIOBase):
    """One member's bytes, read from the archive as they are asked for."""

    def __init__(self, archive: Path, place: int | zipfile.ZipInfo, size: int) -> None:
        self._opened = ExitStack()
        self._stream: Any = self._opened.enter_context(archive.open("rb"))
        self._place, self._size, self._position = place, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        wanted = min(len(buffer), self._size - self._position)
        if wanted <= 0:
            return 0
        try:
            start = self._start()  # This may replace the stream.
            self._stream.seek(start + self._position)
            data = self._stream.read(wanted)
            if len(data) < wanted:
                raise EOFError
        except (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError) as error:
            raise OSError(errno.EIO, "damaged in its archive") from error
        buffer[:wanted] = data
        self._position += wanted
        return wanted

    def close(self) -> None:
        self._opened.close()
        super().close()

    def _start(self) -> int:
        """Where the member starts in the stream, which a zip member first has to unpack."""
        if isinstance(self._place, zipfile.ZipInfo):
            # ZipFile.open would read the archive's whole directory again for each member.
            self._stream.seek(self._place.header_offset)
            lengths = _ZIP_HEADER.unpack(self._stream.read(_ZIP_HEADER.size))
            self._stream.seek(sum(lengths), io.SEEK_CUR)
            self._stream = zipfile.ZipExtFile(self._stream, "r", self._place)
            self._place = 0
        return self._place
