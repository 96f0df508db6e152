"""A table of features, or one that points at pictures and videos."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from wsdg.sources import roles
from wsdg.sources.columns import (
    LABEL_NAMES,
    PATH_NAMES,
    Kind,
    cells_as_text,
    find_column,
    folded,
    is_id_name,
    is_picture_name,
    points_at_pictures,
)
from wsdg.sources.formats import TABLE_SUFFIXES, as_file, from_frame, is_table, read_shards
from wsdg.sources.grids import check_names
from wsdg.sources.labels import decides_labels
from wsdg.sources.locating import Located, Locator
from wsdg.sources.members import File, Member
from wsdg.sources.nested import flatten
from wsdg.sources.numbers import (
    GAPS,
    LIKELY_DOT,
    UNKNOWN_MARK,
    checked,
    ends_with_totals,
    shown_mark,
)
from wsdg.sources.roles import Table
from wsdg.sources.schema import Schema
from wsdg.sources.source import Source, as_text, listed, lookalike_notes

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["TABLE_SUFFIXES", "is_table", "load_table"]

# Beside file names, a few numeric columns are details like width and height. Many are features.
_FEATURES_BESIDE_PATHS = 16
_SEARCH_DEPTH = 3


@dataclass
class _Roles:
    """The columns that have a part, and the `free` ones that have none so far."""

    free: list[str]
    labels: list[str] = field(default_factory=list)
    text: str | None = None
    id: str | None = None
    ids: list[str] = field(default_factory=list)  # any of which could be the id
    features: list[str] = field(default_factory=list)
    files: str | None = None

    def take(self, *names: str | None) -> None:
        taken = set(names)
        self.free = [name for name in self.free if name not in taken]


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
    chosen = _named_roles(data, label, text, id, fixed, ignore, features, labelled)
    labels = roles.read_labels(data, chosen.labels) if labelled else None
    located = None
    if not fixed:
        locator = Locator(path, pictures)
        located = _guess_roles(data, chosen, labels, locator, numbers_only=schema is not None)
    elif not known:  # Predictions by a model of 0.1.0 keep their ids.
        chosen.ids += roles.rising_columns(data, chosen.free)

    id_column, ids = roles.read_ids(data, chosen.id, chosen.ids, chosen.files)
    source = Source(ids, labels, label_columns=chosen.labels, notes=notes)
    if id_column is None and (keys := _index_keys(table)):
        source = replace(source, ids=keys)
    if labels is not None and chosen.text and (captions := data.text(chosen.text)).any():
        source = replace(source, captions=captions.tolist())
    if not fixed:
        notes += _guesses(data, chosen, source, id_column, located)
    if labels is not None:
        notes += _label_notes(labels)
    if located:
        return replace(source, paths=located.paths)
    if fixed or schema is not None:
        return _as_before(data, source, chosen.features, known)
    source = _encoded(data, source, chosen)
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
    is_file = isinstance(table, str | os.PathLike | Member)
    if is_file or (isinstance(table, list | tuple) and table):
        files = [as_file(file) for file in ([table] if is_file else table)]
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


def _named_roles(
    table: Table,
    label: str | None,
    text: str | None,
    id: str | None,
    fixed: list[str],
    ignore: Sequence[str],
    added: Sequence[str],
    labelled: bool,
) -> _Roles:
    """The parts that the options give, and those that follow from the columns' names."""
    chosen = _Roles(list(table.columns))
    ignored = table.with_parts(ignore)
    chosen.features = table.match(fixed) if fixed else list(dict.fromkeys(table.with_parts(added)))
    if needed := [name for name in ignored if name in chosen.features]:
        raise ValueError(f"{listed(needed)} cannot be ignored: the model uses it as a feature.")
    chosen.text, chosen.id = (table.match([name])[0] if name else None for name in (text, id))
    chosen.take(chosen.text, chosen.id, *ignored, *chosen.features)
    if labelled or not fixed:
        chosen.labels = roles.label_columns(table, label, chosen.free)
    if both := [name for name in chosen.labels if name in chosen.features and not fixed]:
        raise ValueError(f"{listed(both)} cannot be both the label and a feature.")
    chosen.take(*chosen.labels)
    if not chosen.text and (labelled or not fixed):
        chosen.text = roles.caption_column(table, chosen.free)
    elif chosen.text in chosen.features:
        chosen.text = None
    chosen.take(chosen.text)
    chosen.ids = roles.id_columns(table, chosen.free)
    if fixed:
        chosen.files = _path_column(table, chosen.free)
    return chosen


def _guess_roles(
    table: Table, chosen: _Roles, labels: list[str] | None, locator: Locator, numbers_only: bool
) -> Located | None:
    """Choose the features, or else return the pictures that the rows stand for."""
    others = [name for name in chosen.free if name not in set(chosen.ids)]
    table.left_out |= dict.fromkeys(chosen.ids, "an id or a row number")
    label = chosen.labels[0] if len(chosen.labels) == 1 else "label"
    guessed, restating = roles.feature_columns(table, others, labels, label)
    numeric = table.of_kind(guessed, Kind.NUMBER)
    chosen.files = _path_column(table, chosen.free)
    is_told = locator.pictures is not None
    if not chosen.features and (is_told or len(numeric) < _FEATURES_BESIDE_PATHS):
        if located := _pictures(table, chosen, locator, guessed):
            table.left_out |= dict.fromkeys(guessed, "details of the pictures")
            return located
    elif is_told and not isinstance(locator.pictures, Mapping):
        raise ValueError("Give --pictures or --feature: a model learns from one or the other.")

    wanted = {*chosen.features, *(numeric if numbers_only else guessed)}
    if not chosen.features and not numbers_only and not any(map(table.varies, wanted)):
        texts = table.of_kind(others, Kind.TEXT)
        if chosen.text and table.kind(chosen.text) not in (Kind.EMPTY, Kind.CONSTANT):
            texts, chosen.text = [*texts, chosen.text], None
        wanted = set(texts) or wanted
        table.left_out |= dict.fromkeys(set(guessed) - wanted, Kind.CONSTANT)
    chosen.features = [name for name in table.columns if name in (wanted or restating)]
    if not chosen.features:
        raise ValueError(
            f"{table.name} has no columns of features or of file paths, only "
            f"{listed(list(table.columns))}. Ids, labels, dates and values that seldom repeat are "
            "features only with --feature. If a column names pictures, give their folder with "
            "--pictures. If the names are split wrongly, give --delimiter."
        )
    return None


def _path_column(table: Table, names: list[str]) -> str | None:
    holding = table.of_kind(names, Kind.PATH)
    others = [name for name in names if table.kind(name) not in (Kind.NUMBER, Kind.ADDRESS)]
    return find_column(holding or others, *PATH_NAMES[: None if holding else 3], *holding)


def _pictures(
    table: Table, chosen: _Roles, locator: Locator, features: list[str]
) -> Located | None:
    """Find the files that a column holds or names. Refuse a table about pictures without them."""
    if held := table.of_kind(chosen.free, Kind.PICTURE):
        chosen.ids += [name for name in chosen.free if name == f"{held[0]}.path"]
        chosen.files = None
        table.left_out.pop(held[0], None)
        return Located(table.columns[held[0]].tolist(), f"the column {held[0]!r}")

    def find(name: str, are_paths: bool, depth: int) -> Located | None:
        found = locator.find(name, cells_as_text(table.columns[name]), are_paths, depth)
        chosen.files = name if found else chosen.files
        return found

    if chosen.files:
        if found := find(chosen.files, True, _SEARCH_DEPTH):
            return found
        example = next(filter(None, cells_as_text(table.columns[chosen.files])), "")
        raise ValueError(
            f"None of the files in {chosen.files!r} exists, such as {locator.root / example}. "
            "Paths start from the table's folder; --pictures names another. If the table holds "
            "the features, name this column with --id."
        )
    addresses = table.of_kind(chosen.free, Kind.ADDRESS)
    is_img2dataset = {"key", "url", "original_width"} <= table.columns.keys()
    addresses = [n for n in addresses if is_img2dataset or points_at_pictures(table.columns[n])]
    is_expected = bool(addresses or locator.pictures is not None or not features)
    named = [name for name in chosen.free if is_picture_name(name)]
    unique = table.of_kind(chosen.free, Kind.NAME) if is_expected else []
    for name in dict.fromkeys(filter(None, [chosen.id, *named, *chosen.ids, *addresses, *unique])):
        is_path = table.kind(name) == Kind.PATH
        if is_expected or (is_picture_name(name) and name != chosen.id):
            found = find(name, is_path or is_picture_name(name), _SEARCH_DEPTH)
        else:  # Beside features, 1, 2 and 3 may match 1.jpg, 2.jpg and 3.jpg by chance.
            is_telling = is_path or (table.kind(name) != Kind.NUMBER and name != chosen.id)
            found = find(name, is_path, 0 if is_path else 1) if is_telling else None
        if found:
            return found
    if addresses:
        raise ValueError(
            f"{addresses[0]!r} in {table.name} holds the addresses of pictures, and nothing is "
            "downloaded. Download them, and give their folder with --pictures. To learn from the "
            f"other columns instead, give --ignore {addresses[0]}."
        )
    if locator.pictures is not None:
        raise ValueError(
            f"No column of {table.name} names the pictures in {locator.root}. It has "
            f"{listed(list(table.columns))}; --id names the one to try first."
        )
    return None


def _guesses(
    table: Table, chosen: _Roles, source: Source, id: str | None, located: Located | None
) -> list[str]:
    """Say which column has which part, and why the others have none."""
    parts = []
    if source.labels is not None:
        kind = "label is" if len(chosen.labels) == 1 else "labels are the 0/1 columns"
        parts.append(f"the {kind} {listed(chosen.labels)}")
    parts.append(f"the id is {id!r}" if id else "the id is the row's number or key")
    if source.captions:
        parts.append(f"the caption is {chosen.text!r}" + " (not a feature)" * (not located))
    if located:
        named = [f"named by {chosen.files!r}"] * bool(chosen.files)
        place = [f"in {located.place}"] * bool(located.place)
        parts.append(f"the pictures are {', '.join(named + place)}")
    notes = [f"{Path(table.name).name}: {'; '.join(parts)}."]
    used = {id, *chosen.features, chosen.files if located else None}
    reasons = defaultdict(list)
    for name, reason in table.left_out.items():
        reasons[reason] += [name] * (name not in used)
    left = [f"{listed(names)} ({reason})" for reason, names in reasons.items() if names]
    if left:
        hint = "" if located else " --feature takes one in."
        notes.append(f"Not features: {'; '.join(left)}.{hint}")
    return notes


def _label_notes(labels: list[str]) -> list[str]:
    notes = lookalike_notes(labels)
    if empty := labels.count(""):
        notes.append(f"Rows without a label: {empty:,}.")
    for label in sorted({label for label in set(labels) if label and label.lower() in GAPS})[:3]:
        notes.append(f"{label!r} is a class. If it stands for no label, empty those cells.")
    return notes


def _encoded(table: Table, source: Source, chosen: _Roles) -> Source:
    """Learn how to encode the features, and do so."""
    numeric = table.of_kind(chosen.features, Kind.NUMBER)
    others = [name for name in chosen.features if table.kind(name) != Kind.NUMBER]
    # A column of names or dates that the user asks for has words too: its year, say.
    categories = table.of_kind(others, Kind.CATEGORY, Kind.CONSTANT)
    cells = {name: table.text(name) for name in others}
    numbers = {name: table.numbers(name) for name in numeric}
    values = {n: checked(table.name, table.columns[n], numbers[n], False) for n in numeric}
    schema = Schema.learn(
        values,
        {name: read.unit for name, read in numbers.items() if read.unit},
        {name: cells[name] for name in categories},
        {name: cells[name] for name in others if name not in categories},
    )
    if not schema.columns:
        raise ValueError(
            f"{table.name} has no features: no word of {listed(others)} is in two rows."
        )
    matrix = _matrix(list(values.values()), len(source))
    _check_totals(table, matrix)
    if not schema.terms:
        _check_ends(
            table, matrix, [source.labels or [""], *(cells[n].tolist() for n in categories)]
        )

    groups = (schema.numbers, "numbers"), (schema.categories, "categories"), (schema.terms, "words")
    said = "; ".join(f"the {kind} in {listed(list(names))}" for names, kind in groups if names)
    source.notes.append(f"Features: {said}.")
    if unused := [name for name in others if name not in schema.columns]:
        source.notes.append(f"Not features: {listed(unused)} (no word is in two rows).")
    if schema.gaps:
        source.notes.append(f"Gaps in {listed(schema.gaps)} are marked, and filled by the median.")
    if rising := roles.rising_columns(table, numeric):
        source.notes.append(f"{listed(rising)} only rises. If it is a serial number, --ignore it.")
    if deciding := [n for n in categories if decides_labels(cells[n], source.labels or [])]:
        source.notes.append(
            f"Each value of {listed(deciding)} has one label. If the labels were made from it, it "
            "hides the wrong ones: --ignore it."
        )
    return _with_features(source, schema, matrix, cells)


def _as_before(table: Table, source: Source, names: list[str], schema: Schema | None) -> Source:
    """Read the features as a model's training rows were read. With no schema, they are numbers."""
    if schema is None and table.mark == UNKNOWN_MARK:
        table.mark = LIKELY_DOT
    spelled = dict(zip(schema.columns if schema else names, names, strict=True))
    values = []
    for known in schema.numbers if schema else names:
        column, read = table.columns[spelled[known]], table.numbers(spelled[known])
        values.append(checked(table.name, column, read, True))
        unit = schema.units.get(known, "") if schema else read.unit
        if read.unit and unit and read.unit != unit:
            raise ValueError(f"{table.name}: {known!r} is in {read.unit}, and was in {unit}.")
    matrix = _matrix(values, len(source))
    _check_totals(table, matrix)
    gapped = np.isnan(matrix).any(axis=0)
    if schema is None:
        if gapped.any():
            row, name = np.argwhere(np.isnan(matrix))[0]
            raise ValueError(
                f"{table.name}, row {table.rows[row]}: {names[name]!r} is empty, and this model "
                "holds no value to fill it with. Fill it in, or fit the model again from a table."
            )
        return replace(source, features=matrix, columns=names)
    if gapped.any():
        filled = [name for name, has_gaps in zip(schema.numbers, gapped, strict=True) if has_gaps]
        source.notes.append(f"Gaps in {listed(filled)} are filled by the median from training.")
    cells = {name: table.text(spelled[name]) for name in [*schema.categories, *schema.terms]}
    source.notes.extend(schema.notes_on_new_rows(cells))
    return _with_features(source, schema, matrix, cells)


def _with_features(
    source: Source, schema: Schema, numbers: np.ndarray, texts: dict[str, np.ndarray]
) -> Source:
    import pandas as pd

    cells = pd.DataFrame(numbers, columns=list(schema.numbers), copy=False)
    if texts:
        cells = pd.concat([pd.DataFrame(texts, dtype=object), cells], axis=1)
    features, names = schema.encode(numbers, texts), schema.feature_names
    return replace(source, features=features, columns=names, cells=cells, schema=schema.record())


def _matrix(columns: list[np.ndarray], rows: int) -> np.ndarray:
    """Return the columns as float64, or as float32 if that is all that the file holds."""
    matrix = np.empty((rows, len(columns)), np.result_type("f4", *{c.dtype for c in columns}))
    for start in range(0, rows * bool(columns), 4096):  # Transposing a block stays in the cache.
        block = slice(start, start + 4096)
        matrix[block] = np.array([column[block] for column in columns]).T
    return matrix


def _check_totals(table: Table, numbers: np.ndarray) -> None:
    if ends_with_totals(numbers):
        raise ValueError(f"{table.name}, row {table.rows[-1]}: this is a row of totals. Remove it.")


def _check_ends(table: Table, numbers: np.ndarray, others: list[list[str]]) -> None:
    """Refuse a first or last row with no number, and no label or category that another row has."""
    for row in (0, -1) if len(numbers) > 2 else ():
        is_shared = (cells[row] and cells.count(cells[row]) > 1 for cells in others)
        if np.isnan(numbers[row]).all() and not any(is_shared):
            raise ValueError(
                f"{table.name}, row {table.rows[row]} has no features. Remove it if it holds "
                "units or a remark."
            )
