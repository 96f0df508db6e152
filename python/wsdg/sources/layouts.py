"""Tell class folders from the folders around them: wrappers, parts of a data set, and shards."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from wsdg.sources.listing import Listing
from wsdg.sources.sidecars import Sidecars
from wsdg.sources.source import listed

_PARTS = {
    "train": "train(ing)?",
    "test": "test(ing)?",
    "val": "val|valid|validation|dev|eval(uation)?|holdout",
    "new": "pred(ict(ion)?s?)?|inference",
}
_FILLER = r"set|data|dataset|split|images?|imgs?|photos|videos?|files|labels?|seg|public|private"
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")
_UNLABELLED = re.compile(rf"(?i)[\W_]*(un-?labell?ed|unsorted)([\W_]*({_FILLER}))?[\W_]*")
_SHARD = re.compile(r"(?i)(shard|part|batch|chunk)[-_ ]?[0-9]+")
_NUMBERED = re.compile(r"[0-9]{3}\Z")


@dataclass
class Layout:
    """Which pictures to read, and where their classes are."""

    inner: dict[str, str]  # by id, its path from the level of the class folders
    unlabelled: list[str] = field(default_factory=list)
    homes: list[str] = field(default_factory=lambda: [""])  # the folders passed on the way in
    outer: str = ""  # what the last of those are, if their names are surely no classes
    notes: list[str] = field(default_factory=list)

    def folders(self) -> dict[str, list[str]]:
        """The ids in each of the folders at the present level."""
        found = defaultdict(list)
        for id, inner in self.inner.items():
            if "/" in inner:
                found[inner.partition("/")[0]].append(id)
        return found

    def enter(self, ids: Iterable[str]) -> None:
        """Keep these items, and go one level further in."""
        self.inner = {id: self.inner[id].partition("/")[2] for id in ids}
        self.homes += dict.fromkeys(id.removesuffix(inner) for id, inner in self.inner.items())


def find_layout(ids: list[str], listing: Listing, part: str) -> Layout:
    """Go in to the class folders. Of a split data set, read the part "train" or "test"."""
    layout = Layout({id: id for id in ids})
    while True:
        folders = layout.folders()
        for name in list(filter(is_unlabelled, folders)):
            for id in folders.pop(name):
                layout.unlabelled.append(id)
                del layout.inner[id]
        in_folders = sum(map(len, folders.values()))
        if 2 * in_folders <= len(layout.inner) and len(folders) < 2:
            return layout
        nested = {name for name, ids in folders.items() if _is_nested(layout, ids)}
        if _are_parts(folders, nested):
            chosen = choose_part(list(folders), part)
            layout.outer = "parts of a data set"
            if others := [name for name in folders if name not in chosen]:
                layout.notes.append(
                    f"Read {listed(chosen)}, as one part of a data set, and not {listed(others)}."
                )
        elif all(_is_shard(layout, name, ids, listing) for name, ids in folders.items()):
            chosen, layout.outer = list(folders), "shards"
        elif len(folders) == len(nested) == 1:
            chosen, layout.outer = list(folders), ""
            layout.notes.append(
                f"Read the folders inside {chosen[0]!r}, the only one at its level."
            )
        else:
            layout.notes += [
                f"{name!r} is taken for a class. If it is the training part, give that folder."
                for name in sorted(nested)
                if part_of(name) == "train"
            ]
            return layout
        layout.enter(id for name in chosen for id in folders[name])


def is_unlabelled(folder: str) -> bool:
    return _UNLABELLED.fullmatch(folder) is not None


def part_of(name: str) -> str | None:
    """The part that a name stands for: `train2017`, `seg_test`, `val-00000-of-00004`."""
    words = "".join(_WORDS.findall(re.sub(r"[0-9]-of-[0-9]+(-[0-9a-f]+)?", "", name))).lower()
    for part, spellings in _PARTS.items():
        if re.fullmatch(f"({_FILLER})?({spellings})({_FILLER})?", words):
            return part
    return None


def choose_part(names: list[str], part: str) -> list[str]:
    """The names of the wanted part. A part that is alone is the one that was meant."""
    by_part = defaultdict(list)
    for name in names:
        by_part[part_of(name)].append(name)
    for wanted in ("train",) if part == "train" else ("test", "val"):
        if wanted in by_part:
            return by_part[wanted]
    if len(by_part) > 1:
        raise ValueError(
            f"{listed(names)} are parts of a data set, not classes, and none is for {part}ing. "
            "Give one of them."
        )
    return names


def _are_parts(folders: dict[str, list[str]], nested: set[str]) -> bool:
    """Beside `bus`, `train` is a class, unless it has subfolders and there is a `test` too."""
    parts = {name: part_of(name) for name in folders}
    if None not in parts.values():
        # Flat folders of one kind, such as `test1` and `test2`, may well be classes.
        return len(set(parts.values())) > 1 or bool(nested) or _are_numbered(folders)
    has_training = any(parts[name] == "train" for name in nested)
    return has_training and len(set(parts.values()) - {None}) > 1


def _are_numbered(names: Iterable[str]) -> bool:
    return all(map(_NUMBERED.search, names))


def _is_nested(layout: Layout, ids: list[str]) -> bool:
    return any(layout.inner[id].count("/") > 1 for id in ids)


def _is_shard(layout: Layout, name: str, ids: list[str], listing: Listing) -> bool:
    """A number alone is not enough: many a data set has the classes 00000, 00001 and so on."""
    if _SHARD.fullmatch(name):
        return True
    if not _NUMBERED.search(name):
        return False
    folder = ids[0].removesuffix(layout.inner[ids[0]]) + name
    sidecars = Sidecars(listing.files)
    if folder in listing.archives and (_is_nested(layout, ids) or sidecars.has_any(ids[0])):
        return True
    has_log = any(folder + end in listing.files for end in ("_stats.json", ".parquet"))
    return name.isdecimal() and (has_log or "key" in sidecars.fields(ids[0]))
