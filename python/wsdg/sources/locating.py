"""Find the pictures that a table's cells name."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from wsdg.sources.listing import list_files
from wsdg.sources.media import MEDIA_SUFFIXES
from wsdg.sources.members import File
from wsdg.sources.source import listed

# A table may lie in a home folder, so a search gives up after this many names and 20 for each row.
MAX_NAMES_SEARCHED = 100_000

_PICTURE_FOLDER = re.compile(r"(?i)(jpeg)?(image|img|photo|picture|video)s?")
_LEVELS = 8  # of a cell's or a file's folders that are compared


class Located(NamedTuple):
    paths: list[File]  # A row whose file is missing gets a path that does not exist.
    place: str  # where they were found, if not where the cells say


class Locator:
    """Looks in `pictures`, a folder, an archive or their listing, or else near the table."""

    def __init__(
        self, table: Path | None, pictures: str | os.PathLike[str] | Mapping[str, File] | None
    ) -> None:
        self.table, self.pictures = table, pictures
        self.root = table.absolute().parent if table else Path.cwd()
        if isinstance(pictures, str | os.PathLike):
            self.root = Path(pictures).absolute()
            if not self.root.exists():
                raise ValueError(f"--pictures {pictures} does not exist.")
        self._indexes: dict[int, list[_Index]] = {}

    def find(self, column: str, cells: list[str], are_paths: bool, depth: int) -> Located | None:
        """Match cells that `are_paths`, or that may be names without a suffix or a folder.

        Unless `pictures` says where to look, the search goes `depth` folders below the table's.
        """
        names = [_spelled(cell) for cell in cells]
        absent = [self.root / name.replace("\0", "") for name in names]
        direct = [self._existing(name) if are_paths else None for name in names]
        found, place = direct, ""
        if 2 * _count(direct) < len(names):
            least = 1 if self.pictures is not None and are_paths else len(names) / 2
            for index in self._places(depth, len(names)):
                matched, where = index.match(column, names)
                if _count(matched) >= max(least, _count(direct) + 1):
                    found, place = matched, where
                    break
        if place in ("", "'.'") and isinstance(self.pictures, str | os.PathLike):
            place = repr(os.fspath(self.pictures))
        if not _count(found):
            return None
        return Located([file or path for file, path in zip(found, absent, strict=True)], place)

    def _existing(self, name: str) -> File | None:
        # macOS stores an accent as a separate character, and a table seldom does.
        forms = name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)
        for form in dict.fromkeys(forms):
            if isinstance(self.pictures, Mapping):
                if file := self.pictures.get(form.removeprefix("./")):
                    return file
            elif os.path.isfile(self.root / form):  # noqa: PTH113 (it takes any text for a name)
                return self.root / form
        return None

    def _places(self, depth: int, rows: int) -> list[_Index]:
        depth *= self.pictures is None
        if depth not in self._indexes:
            self._indexes[depth] = list(map(_Index, self._listings(depth, rows)))
        return self._indexes[depth]

    def _listings(self, depth: int, rows: int) -> Iterator[Mapping[str, File]]:
        """The sets of files to try, likeliest first."""
        if isinstance(self.pictures, Mapping):
            yield self.pictures
        elif self.pictures is not None:
            yield list_files(self.root).files
        elif self.table is not None:
            most = MAX_NAMES_SEARCHED + 20 * rows
            stem = self.table.name.partition(".")[0]  # train.csv beside train/, or 00000.tar
            yield _media_below(self.root / stem, f"{stem}/", depth - 1, most)
            if depth > 1 and (shard := self.root / f"{stem}.tar").is_file():
                yield {f"{shard.name}/{n}": file for n, file in list_files(shard).files.items()}
            yield _media_below(self.root, "", depth, most)
            with suppress(OSError):  # annotations/labels.csv beside images/
                for folder in self.root.parent.iterdir() if depth > 1 else ():
                    if _PICTURE_FOLDER.fullmatch(folder.name):
                        yield _media_below(folder, f"../{folder.name}/", depth - 1, most)


class _Index:
    """Files by each ending of their path, with and without the suffix, in any letter case."""

    def __init__(self, files: Mapping[str, File]) -> None:
        self.by_ending: dict[str, list[tuple[str, File]]] = defaultdict(list)
        for name, file in files.items():
            if name.lower().endswith(MEDIA_SUFFIXES):
                parts = name.split("/")
                for start in range(max(0, len(parts) - _LEVELS), len(parts)):
                    place, ending = "/".join(parts[:start]), _key("/".join(parts[start:]))
                    for spelling in (ending, ending.rpartition(".")[0]):
                        self.by_ending[spelling].append((place, file))

    def match(self, column: str, names: list[str]) -> tuple[list[File | None], str]:
        """The best match, where the names may start with folders of another computer."""
        best: list[list[tuple[str, File]]] = []
        parts = [_key(name).split("/") for name in names] if self.by_ending else []
        distinct = len(set(map(tuple, parts)))
        for kept in range(min(_LEVELS, max(map(len, parts), default=0)), 0, -1):
            endings = ["/".join(part[-kept:]) for part in parts]
            if len(set(endings)) < distinct:  # cat/1.jpg is not dog/1.jpg
                break
            matches = [self.by_ending.get(ending, []) for ending in endings]
            best = max(best, matches, key=_count)
        if 2 * _count(best) >= len(names) or all(len(files) < 2 for files in best):
            return _settled(column, best)
        return [], ""


def _settled(column: str, matches: list[list[tuple[str, File]]]) -> tuple[list[File | None], str]:
    """Take each row's only file, or the only folder that holds most of them."""
    distinct = {id(files): files for files in matches if files}.values()
    counts = Counter(place for files in distinct for place in {place for place, _ in files})
    places = sorted(counts, key=lambda place: (-counts[place], place))
    shown = [place or "." for place in places]
    if len(places) > 1 and any(len(files) > 1 for files in distinct):
        if 2 * counts[places[1]] > counts[places[0]] or 2 * counts[places[0]] < len(distinct):
            raise ValueError(
                f"The names in {column!r} fit pictures in {listed(shown, 4)}. Name their folder "
                "with --pictures."
            )
        matches = [[match for match in files if match[0] == places[0]] for files in matches]
        shown = shown[:1]
    if twice := next((files for files in matches if len(files) > 1), None):
        raise ValueError(
            f"A name in {column!r} fits both {twice[0][1]} and {twice[1][1]}. Write the files' "
            "names in full."
        )
    return [files[0][1] if files else None for files in matches], listed(shown, 3)


def _media_below(folder: Path, prefix: str, depth: int, most: int) -> dict[str, File]:
    """The pictures and videos down to `depth` subfolders; none, if there are over `most` names."""
    files: dict[str, File] = {}
    waiting = [(folder, prefix, depth)]
    while waiting:
        folder, prefix, depth = waiting.pop()
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if (most := most - 1) < 0:
                    return {}
                if entry.name.startswith((".", "__MACOSX")):
                    continue
                if entry.name.lower().endswith(MEDIA_SUFFIXES):
                    files[prefix + entry.name] = folder / entry.name
                elif depth > 0 and entry.is_dir():
                    waiting.append((folder / entry.name, f"{prefix}{entry.name}/", depth - 1))
    return dict(sorted(files.items()))


def _spelled(cell: str) -> str:
    """A cell as a path. Of an address, that is the part between its scheme and any query."""
    scheme, _, rest = cell.partition("://")
    is_address = bool(rest) and scheme.isalnum()
    return (unquote(rest.partition("?")[0]) if is_address else cell).replace("\\", "/")


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _count(found: list) -> int:
    return sum(map(bool, found))
