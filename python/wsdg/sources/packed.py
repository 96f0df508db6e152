"""List the files of a zip or tar archive, to be read in place. Nothing is written to disk."""

import bz2
import gzip
import lzma
import re
import stat
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from wsdg.sources.archives import RefusedError, reading
from wsdg.sources.members import File, Member

MAX_ZIP_MEMBERS = 1_000_000
MAX_TAR_MEMBERS = 250_000  # Lower, since a tar archive has no directory to count them in.
MAX_ZIP_DIRECTORY_BYTES = 256 << 20
MAX_TAR_HEADER_BYTES = 64 << 10
# Pictures hardly shrink. An archive may unpack to this many times its size, or to this much.
MAX_EXPANSION = 100
FREE_UNPACKED_BYTES = 256 << 20
# A compressed tar archive can be read only from its start, so its files are kept in memory.
MAX_HELD_BYTES = 2 << 30

ARCHIVE_SUFFIX = re.compile(r"(?i)\.(zip|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz))\Z")
_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7z": lzma.open}
_ZIP_ENTRY = b"PK\x01\x02"
_ZIP_ENCRYPTED, _ZIP_UTF8 = 0x1, 0x800
_UNPACK = "Unpack it, and give the folder."

# A member's name, with the member or with the reason why it cannot be read.
Entry = tuple[str, Member | str]


def is_archive(path: File) -> bool:
    return ARCHIVE_SUFFIX.search(path.name) is not None


def list_archive(path: Path, already_held: int = 0) -> list[Entry]:
    """Return the archive's files in its own order. Damage and excess raise ValueError."""
    path = path.absolute()
    is_zip = path.suffix.lower() == ".zip"
    most = max(FREE_UNPACKED_BYTES, MAX_EXPANSION * path.stat().st_size)
    with path.open("rb") as file, reading(path, "zip" if is_zip else "tar"):
        if is_zip:
            return list(_zip_entries(path, file, most))
        return _tar_entries(path, file, most, MAX_HELD_BYTES - already_held)


def _zip_entries(path: Path, file: IO[bytes], most: int) -> Iterator[Entry]:
    with zipfile.ZipFile(_Guarded(path, file, MAX_ZIP_DIRECTORY_BYTES)) as archive:
        infos = archive.infolist()
    if sum(info.file_size for info in infos) > most:
        raise _expands(path)
    for info in infos:
        name = info.filename
        if not info.flag_bits & _ZIP_UTF8:  # macOS and Linux write UTF-8 without saying so.
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        name = name.replace("\\", "/")  # as PowerShell writes them
        if name.endswith("/"):
            continue
        if info.flag_bits & _ZIP_ENCRYPTED:
            raise RefusedError(f"{path} needs a password. {_UNPACK}")
        # zipfile holds only these two methods to the size that the member states.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise RefusedError(f"{path} is compressed by another method than Deflate. {_UNPACK}")
        if stat.S_ISLNK(info.external_attr >> 16):
            yield name, "a link inside an archive"
        else:
            yield name, Member(path, name, info.file_size, info)


def _tar_entries(path: Path, file: IO[bytes], most: int, room: int) -> list[Entry]:
    start = file.read(4)
    file.seek(0)
    unpack = next((how for mark, how in _DECOMPRESSORS.items() if start.startswith(mark)), None)
    with ExitStack() as opened:
        stream = opened.enter_context(unpack(file)) if unpack else file
        entries: list[Entry] = []
        members: dict[str, Member] = {}
        guarded: Any = _Guarded(path, stream, MAX_TAR_HEADER_BYTES)
        archive = opened.enter_context(tarfile.open(fileobj=guarded, mode="r:", encoding="utf-8"))
        for count, info in enumerate(archive, 1):
            if count > MAX_TAR_MEMBERS:
                raise _too_many(path, MAX_TAR_MEMBERS)
            if archive.offset > most:
                raise _expands(path)
            if unpack and archive.offset > room:
                raise RefusedError(
                    f"{path}: compressed tar archives are read into memory, up to "
                    f"{MAX_HELD_BYTES / 2**30:g} GiB in all. Decompress it to a plain .tar file, "
                    "which has no such limit."
                )
            if info.isreg() and not info.issparse() and info.size >= 0:
                members[info.name] = Member(path, info.name, info.size, info.offset_data)
                entries.append((info.name, members[info.name]))
            elif info.islnk() and info.linkname in members:
                most -= members[info.linkname].size  # It is read once more.
                entries.append((info.name, replace(members[info.linkname], inner=info.name)))
            elif not info.isdir():
                entries.append((info.name, "a link inside an archive, or not a regular file"))
        # tarfile takes a damaged header for the end, and would lose the rest in silence.
        stream.seek(archive.offset)
        end = stream.read(1 << 20)
        if not end or end.strip(b"\0"):
            raise ValueError("it is cut short, has a bad header, or is several archives joined")
        return _held(entries, stream) if unpack else entries


def _held(entries: list[Entry], stream: IO[bytes]) -> list[Entry]:
    contents: dict[Any, bytes] = {}
    held: list[Entry] = []
    for name, member in entries:
        if isinstance(member, Member):
            if isinstance(member.content, int) and member.content not in contents:
                stream.seek(member.content)
                contents[member.content] = stream.read(member.size)
            member = replace(member, content=contents[member.content])
        held.append((name, member))
    return held


class _Guarded:
    """Stops zipfile and tarfile before they take in an index or a header of any size."""

    def __init__(self, path: Path, stream: IO[bytes], most: int) -> None:
        self._path, self._stream, self._most = path, stream, most
        self.seek, self.tell = stream.seek, stream.tell

    def read(self, size: int = -1) -> bytes:
        if size > self._most:
            raise RefusedError(
                f"{self._path} has an index or header of over {self._most:,} bytes. {_UNPACK}"
            )
        data = self._stream.read(size)
        if data.count(_ZIP_ENTRY) > MAX_ZIP_MEMBERS:
            raise _too_many(self._path, MAX_ZIP_MEMBERS)
        return data


def _too_many(path: Path, limit: int) -> RefusedError:
    return RefusedError(f"{path} has more than {limit:,} members. {_UNPACK}")


def _expands(path: Path) -> RefusedError:
    return RefusedError(
        f"{path} unpacks to more than {MAX_EXPANSION} times its size. If you trust it, unpack it "
        "and give the folder."
    )
