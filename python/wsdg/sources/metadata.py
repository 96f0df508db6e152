"""Tables that lie among pictures and describe them: metadata.csv, labels.csv and the like."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress

from wsdg.sources.columns import CAPTION_NAMES, PATH_NAMES, find_column
from wsdg.sources.formats import read_text_table
from wsdg.sources.layouts import Layout, part_of
from wsdg.sources.members import File
from wsdg.sources.source import as_label

_TABLE = re.compile(r"(?i)(.*/)?([^/]*?)\.(csv|tsv|jsonl|ndjson|xlsx|parquet)(\.gz)?")
_LABEL_TABLE = re.compile(r"(?i)metadata|_?classes|_?annotations|.*labels?")
_OUR_OUTPUTS = (b"id,label,quality,verdict", b"id,label,confidence", b"id,label,review")


class Metadata:
    """The rows of Hugging Face's metadata files, by the id of the picture that each names."""

    def __init__(self, files: Mapping[str, File], ids: Iterable[str], options: dict) -> None:
        self.rows: dict[str, dict[str, str]] = {}
        self.columns: dict[str, None] = {}
        self.notes: list[str] = []
        self.names: list[str] = []
        tables = [name for name in files if "metadata." in name.lower()]
        tables = [name for name in tables if stem_of_table(name).lower() == "metadata"]
        by_name = {_composed(id): id for id in ids} if tables else {}
        folders = {id[: slash.end()] for id in by_name for slash in re.finditer("/", id)} | {""}
        for name in tables:
            folder = _composed(name[: name.rfind("/") + 1])
            if folder in folders:
                try:
                    self._add(name, files[name], folder, by_name, options)
                except ValueError as error:
                    self.notes.append(f"{name} was left out. {error}")

    def column(self, *names: str) -> str | None:
        return find_column(self.columns, *names)

    def caption_column(self) -> str | None:
        return self.column(*CAPTION_NAMES)

    def cell(self, id: str, column: str | None) -> str:
        return as_label(self.rows[id].get(column)) if column and id in self.rows else ""

    def _add(self, name: str, file: File, folder: str, by_name: dict, options: dict) -> None:
        table = read_text_table(file, **options)
        column = find_column(table.columns, "file_name", *PATH_NAMES)
        if column is None:
            raise ValueError("It has no column file_name.")
        before = len(self.rows)
        for row in table.to_dict("records"):
            path = posixpath.normpath(folder + _composed(row[column]).replace("\\", "/"))
            if path in by_name:
                self.rows[by_name[path]] = row
        if len(self.rows) == before:
            raise ValueError(f"None of the paths in {column!r} leads from there to a picture.")
        self.columns |= dict.fromkeys(table.columns)
        self.names.append(name)


def label_tables(files: Mapping[str, File], layout: Layout, part: str) -> list[str]:
    """The tables that may label the pictures: the best named, and among those the innermost."""
    homes = {home: depth for depth, home in enumerate(layout.homes)}
    for name, ids in layout.folders().items():  # a folder `images`, with the table inside
        homes[ids[0].removesuffix(layout.inner[ids[0]]) + name + "/"] = -1
    ranked: dict[str, tuple[bool, int]] = {}
    for name, file in files.items():
        home = name[: name.rfind("/") + 1]
        stem = stem_of_table(name) if home in homes else ""
        if not stem or stem.isdecimal():  # img2dataset logs each shard in 00000.parquet.
            continue
        is_other_part = part_of(stem) in ({"test", "val"} if part == "train" else {"train"})
        if not (is_other_part or "submission" in stem.lower() or _is_ours(file)):
            ranked[name] = is_named_for_labels(name), homes[home]
    top = max(ranked.values(), default=None)
    return [name for name, rank in ranked.items() if rank == top]


def is_named_for_labels(name: str) -> bool:
    stem = stem_of_table(name)
    return bool(_LABEL_TABLE.fullmatch(stem) or part_of(stem))


def stem_of_table(name: str) -> str:
    found = _TABLE.fullmatch(name)
    return found[2] if found else ""


def _is_ours(file: File) -> bool:
    """Whether wsdg wrote this table. Its labels would be those of an earlier layout, or guesses."""
    with suppress(OSError), file.open("rb") as stream:
        return stream.read(64).removeprefix(b"\xef\xbb\xbf").startswith(_OUR_OUTPUTS)
    return False


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)
