"""List the files of a folder or an archive by their relative names, in natural order."""

import os
import re
from collections import deque
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from wsdg.sources.media import MEDIA_SUFFIXES
from wsdg.sources.members import File, Member
from wsdg.sources.packed import ARCHIVE_SUFFIX, is_archive, list_archive
from wsdg.sources.source import Skipped

# Of an archive's member:
MAX_NAME_CHARACTERS = 4096
MAX_FOLDER_DEPTH = 64

# Besides these, every name that starts with a dot is left out.
_CLUTTER = {
    "__macosx",
    "__pycache__",
    "@eadir",
    "$recycle.bin",
    "system volume information",
    "thumbs.db",
    "desktop.ini",
    "icon\r",
    "report.html",
}
_DIGITS = re.compile(r"([0-9]{1,100})")


@dataclass
class Listing:
    files: dict[str, File] = field(default_factory=dict)  # by name, with "/" between folders
    skipped: list[Skipped] = field(default_factory=list)
    archives: set[str] = field(default_factory=set)  # the folders in `files` that are archives


def list_files(path: Path) -> Listing:
    """List a folder or an archive.

    In a folder of archives, such as WebDataset's shards, each is listed as a subfolder with its
    name less the suffix. An archive among loose pictures is most likely a copy, and stays a file.
    """
    listing = Listing()
    path = path.absolute()
    if path.is_dir():
        _walk(path, listing)
        archives = [name for name in listing.files if ARCHIVE_SUFFIX.search(name)]
        if len(archives) > sum(name.lower().endswith(MEDIA_SUFFIXES) for name in listing.files):
            _open_archives(sorted(archives), listing)
    elif is_archive(path):
        _add_members(path, "", listing, 0)
    else:
        raise ValueError(f"{path} is not a folder, nor a zip or tar archive.")
    order = _NaturalOrder()
    listing.files = {name: listing.files[name] for name in sorted(listing.files, key=order)}
    listing.skipped.sort(key=lambda skipped: order(skipped.id))
    return listing


def printable(name: str) -> str:
    """Escape the bytes of a file name that are not UTF-8, which no output could hold."""
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def _walk(root: Path, listing: Listing) -> None:
    """Follow links, but list a folder once under each top folder, and no top folder in another."""
    tops = _scan(root, "", listing)
    real = root.resolve()
    above = {real, *real.parents}
    barred = above | {folder.resolve() for _, folder in tops}
    for top, folder in tops:
        if folder.resolve() in above:
            continue
        seen: set[Path] = set()
        waiting = deque([(top, folder)])
        while waiting:
            name, folder = waiting.popleft()
            real = folder.resolve()
            if name != top and (real in seen or real in barred):
                if real not in above:
                    listing.skipped.append(Skipped(name, "a link to a folder that is read anyway"))
                continue
            seen.add(real)
            try:
                for child in _scan(folder, name + "/", listing):
                    # Links wait, so that a folder is listed under its own name if it has one.
                    (waiting.append if child[1].is_symlink() else waiting.appendleft)(child)
            except OSError as error:
                listing.skipped.append(Skipped(name, error.strerror or str(error)))


def _scan(folder: Path, prefix: str, listing: Listing) -> list[tuple[str, Path]]:
    """Add a folder's own files to the listing, and return its subfolders."""
    folders = []
    with os.scandir(folder) as entries:
        for entry in entries:
            if _is_clutter(entry.name):
                continue
            name = prefix + printable(entry.name)
            try:
                if entry.is_dir():
                    folders.append((name, folder / entry.name))
                elif entry.is_file():
                    listing.files[name] = folder / entry.name
                else:
                    listing.skipped.append(Skipped(name, "a broken link, or not a regular file"))
            except OSError as error:
                listing.skipped.append(Skipped(name, error.strerror or str(error)))
    return sorted(folders)


def _open_archives(names: list[str], listing: Listing) -> None:
    held = 0
    for name in names:
        path = listing.files.pop(name)
        assert isinstance(path, Path)
        folder = ARCHIVE_SUFFIX.sub("", name)
        if folder in listing.archives:
            raise ValueError(f"{path} has the name of another archive beside it. Give one of them.")
        listing.archives.add(folder)
        held += _add_members(path, folder + "/", listing, held)


def _add_members(archive: Path, prefix: str, listing: Listing, held: int) -> int:
    """Return how many bytes of the members are kept in memory."""
    added = 0
    for written, member in list_archive(archive, held):
        if len(written) > MAX_NAME_CHARACTERS:
            raise ValueError(f"{archive} has a name of over {MAX_NAME_CHARACTERS:,} characters.")
        if written.count("/") > MAX_FOLDER_DEPTH:
            raise ValueError(f"{archive} has folders nested over {MAX_FOLDER_DEPTH} deep.")
        parts = [part for part in printable(written).split("/") if part not in ("", ".", "..")]
        if not parts or any(map(_is_clutter, parts)):
            continue
        name = prefix + "/".join(parts)
        if not isinstance(member, Member):
            listing.skipped.append(Skipped(name, member))
            continue
        if name in listing.files:
            listing.skipped.append(Skipped(name, "the archive has a later file of this name"))
        listing.files[name] = member
        added += member.size if isinstance(member.content, bytes) else 0
    return added


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _CLUTTER


class _NaturalOrder:
    """A sort key that puts 2.jpg before 10.jpg, in each folder."""

    def __init__(self) -> None:
        self._of_folder = cache(lambda folder: tuple(map(_natural, folder.split("/"))))

    def __call__(self, name: str) -> tuple:
        folder, _, last = name.rpartition("/")
        return (*self._of_folder(folder), _natural(last)) if folder else (_natural(last),)


def _natural(name: str) -> tuple[list[str | int], str]:
    parts: list = _DIGITS.split((name.rpartition(".")[0] or name).casefold())
    parts[1::2] = map(int, parts[1::2])
    return parts, name
