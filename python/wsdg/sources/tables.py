"""A table of features, or one that points at pictures and videos."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wsdg.sources import roles
from wsdg.sources.columns import LABEL_NAMES, folded, is_id_name, is_picture_name
from wsdg.sources.encoding import encode_as_before, encode_new
from wsdg.sources.formats import TABLE_SUFFIXES, as_file, from_frame, is_table, read_shards
from wsdg.sources.grids import check_names
from wsdg.sources.guesses import guess_roles, named_roles, said
from wsdg.sources.locating import Locator
from wsdg.sources.members import File, Member
from wsdg.sources.nested import flatten
from wsdg.sources.numbers import GAPS, shown_mark
from wsdg.sources.roles import Table
from wsdg.sources.schema import Schema
from wsdg.sources.source import Source, as_text, lookalike_notes

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["TABLE_SUFFIXES", "is_table", "load_table"]


def load_table(
    table: str | os.PathLike[str] | Member | Sequence[Path] | pd.DataFrame,
    *,
    label: str | None = None,
    text: str | None = None,
    id: str | None = None,
    labelled: bool = True,
    columns: Sequence[str] | None = None,
    schema: Mapping[str, Any] | None = None,
    ignore: Sequence[str] = (),
    features: Sequence[str] = (),
    pictures: str | os.PathLike[str] | Mapping[str, File] | None = None,
    **writing: Any,
) -> Source:
    """Load a table's file, its shards, or a DataFrame.

    `label`, `text` and `id` name columns, where the usual names do not find them. The features are
    the other numbers and categories, with `features` and less `ignore`. New rows for a model are
    read by the `schema` of its source, or as exactly the numeric `columns`; with no columns and an
    empty schema, as all their numbers. `pictures` says where the files are that the table names.
    `sheet`, `header`, `delimiter`, `decimal` and `encoding` say how the file is written.
    """
    known = Schema.of(schema) if schema else None
    if not known and not all(isinstance(name, str) for name in columns or ()):
        raise ValueError("The names of the model's columns must be text.")
    fixed = known.columns if known else list(columns or ())
    verbatim = [label, text, id, *([*known.categories, *known.terms] if known else ())]
    data, path, notes = _read(table, verbatim, fixed, ignore, bool(label), writing)
    if not fixed and path and _is_headerless(list(data.columns)):
        raise ValueError(
            f"{data.name} starts with numbers. Add a header row that names the columns, or give "
            "the names with --header."
        )
    chosen = named_roles(data, label, text, id, fixed, ignore, features, labelled)
    labels = roles.read_labels(data, chosen.labels) if labelled else None
    located = None
    if not fixed:
        locator = Locator(path, pictures)
        located = guess_roles(data, chosen, labels, locator, numbers_only=schema is not None)
    elif not known:  # Predictions by a model of 0.1.0 keep their ids.
        chosen.ids += roles.rising_columns(data, chosen.free)

    id_column, ids = roles.read_ids(data, chosen.id, chosen.ids, chosen.files)
    source = Source(
        ids, labels, label_columns=chosen.labels, table_files=_files(table), notes=notes
    )
    if id_column is None and (keys := _index_keys(table)):
        source = replace(source, ids=keys)
    if labels is not None and chosen.text and (captions := data.text(chosen.text)).any():
        source = replace(source, captions=captions.tolist())
    if not fixed:
        notes += said(data, chosen, source, id_column, located)
    if labels is not None:
        notes += _label_notes(labels)
    if located:
        return replace(source, paths=located.paths)
    if fixed or schema is not None:
        return encode_as_before(data, source, chosen.features, known)
    source = encode_new(data, replace(source, id_column=id_column), chosen.features)
    if (rising := roles.rising_columns(data, chosen.features)) and not chosen.id:
        former_ids = roles.read_ids(data, None, chosen.ids + rising, chosen.files)[1]
        source = replace(source, former_ids=former_ids)
    return source


def _read(
    table: Any,
    verbatim: list[str | None],
    fixed: list[str],
    ignore: Sequence[str],
    has_label: bool,
    writing: dict[str, Any],
) -> tuple[Table, Path | None, list[str]]:
    """The table, the path that its file names start from, and the notes of its reader."""
    if files := _files(table):
        usual = () if has_label else (*LABEL_NAMES, "y")
        texts = {folded(name) for name in (*verbatim, *usual) if name}

        def is_text(name: str) -> bool:
            return folded(name) in texts or is_id_name(name) or is_picture_name(name)

        frame = read_shards(files, is_text, **writing)
        name = str(files[0]) + f" and {len(files) - 1} more" * (len(files) > 1)
        path = files[0] if isinstance(files[0], Path) else files[0].archive / files[0].inner
    elif hasattr(table, "columns"):
        frame, name, path = from_frame(table), "The DataFrame", None
    else:
        raise TypeError(f"A table is a path or a DataFrame, not {type(table).__name__}.")
    if frame.empty:
        raise ValueError(f"{name} has no rows below its header.")
    mark = frame.attrs.get("decimal") or writing.get("decimal") or _mark_in_text(frame)
    notes, frame.attrs = frame.attrs.get("notes", []), {}
    unused = set(map(folded, ignore))
    wanted = {folded(column.partition("[")[0]) for column in fixed if "[" in column}

    def spreads(column: str) -> bool:
        return folded(column) in wanted if fixed else folded(column) not in unused

    frame = flatten(name, frame, spreads)
    check_names(name, list(frame))
    return Table(name, dict(frame.items()), frame.index.tolist(), mark), path, notes


def _files(table: Any) -> list[File]:
    if isinstance(table, str | os.PathLike | Member):
        return [as_file(table)]
    return list(map(as_file, table)) if isinstance(table, list | tuple) else []


def _mark_in_text(frame: pd.DataFrame) -> str:
    """The decimal mark of the numbers that a workbook or a DataFrame holds as text."""
    rows = frame.head(50).select_dtypes(exclude="number").to_numpy(dtype=object).tolist()
    return shown_mark([[cell if type(cell) is str else "" for cell in row] for row in rows], "")


def _is_headerless(names: list[str]) -> bool:
    """Whether the names are all numbers, other than the 0, 1, 2 that pandas gives columns."""
    counting = [list(map(str, range(start, start + len(names)))) for start in (0, 1)]
    return names not in counting and all(re.fullmatch(r"[-+.,\deE]*\d", name) for name in names)


def _index_keys(table: Any) -> list[str] | None:
    """A DataFrame's index as text, if it tells the rows apart."""
    index = getattr(table, "index", None) if hasattr(table, "columns") else None
    keys = [] if index is None else list(map(as_text, index))
    return keys if len(set(keys) - {""}) == len(keys) else None


def _label_notes(labels: list[str]) -> list[str]:
    notes = lookalike_notes(labels)
    if empty := labels.count(""):
        notes.append(f"Rows without a label: {empty:,}.")
    for label in sorted({label for label in set(labels) if label and label.lower() in GAPS})[:3]:
        notes.append(f"{label!r} is a class. If it stands for no label, empty those cells.")
    return notes
