"""A table of features, or of paths to pictures and videos."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from wsdg.sources.columns import (
    CAPTION_NAMES,
    LABEL_NAMES,
    PATH_NAMES,
    cells_as_text,
    counts_rows,
    find_column,
    folded,
    holds_numbers,
    holds_paths,
    is_id_name,
    is_label_name,
    restating_labels,
)
from wsdg.sources.delimited import read_delimited
from wsdg.sources.numbers import ends_with_totals, feature_matrix
from wsdg.sources.parquet import read_parquet
from wsdg.sources.source import Source, as_label, listed, lookalike_notes

if TYPE_CHECKING:
    import pandas as pd

_PARQUET_SUFFIXES = (".parquet", ".pq")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *_PARQUET_SUFFIXES)

# Beside file names, a few numeric columns are details like width and height. Many are features.
_FEATURES_BESIDE_PATHS = 16


def load_table(
    path: str | os.PathLike[str],
    *,
    label: str | None = None,
    text: str | None = None,
    id: str | None = None,
    columns: Sequence[str] | None = None,
    labelled: bool = True,
    ignore: Sequence[str] = (),
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Source:
    """Load a CSV, TSV or Parquet file.

    `label`, `text` and `id` name columns, where the usual names do not find them. The features are
    the other numeric columns, less `ignore`; or exactly `columns`, in that order. `delimiter`,
    `decimal` and `encoding` say how a text file is written, where that cannot be told from it.
    """
    path = Path(path)
    if path.suffix.lower() in _PARQUET_SUFFIXES:
        table = read_parquet(path)
    else:
        named = {folded(name) for name in (label, text, id) if name}
        usual = set() if label else {folded(name) for name in (*LABEL_NAMES, "y")}
        table = read_delimited(
            path,
            lambda name: folded(name) in named | usual or is_id_name(name),
            delimiter=delimiter,
            decimal=decimal,
            encoding=encoding,
        )
    if table.empty:
        raise ValueError(f"{path} has no rows below its header.")
    if columns is None and _is_headerless(list(table)):
        raise ValueError(f"{path} starts with numbers. Add a header row that names the columns.")
    columns = None if columns is None else _match(path, table, columns)
    ignored = _match(path, table, ignore)
    if needed := [name for name in ignored if name in (columns or ())]:
        raise ValueError(f"{listed(needed)} cannot be ignored: the model uses it as a feature.")
    label, text, id = (name and _match(path, table, [name])[0] for name in (label, text, id))
    taken = {label, text, id, *ignored, *(columns or ())}
    free = [name for name in table if name not in taken]
    # Beside a column x, y is a coordinate.
    label = label or find_column(free, *LABEL_NAMES, *(() if find_column(table, "x") else ("y",)))
    free = [name for name in free if name != label]
    numeric = {name for name in free if holds_numbers(table[name])}
    text = text or find_column((name for name in free if name not in numeric), *CAPTION_NAMES)
    free = [name for name in free if name != text]

    id_columns = [name for name in free if is_id_name(name)]
    id_columns += [name for name in free if not is_id_name(name) and counts_rows(table[name])]
    features = columns or [
        name
        for name in free
        if name in numeric and name not in id_columns and not is_label_name(name)
    ]
    if label and not columns:
        restating = set(restating_labels(table, features, label))
        features = [name for name in features if name not in restating] or features
    files = _path_column(table, [name for name in free if name not in numeric])
    if id and not files and holds_paths(table[id]):
        files = id if not features or any(map(os.path.isfile, _paths(path, table[id]))) else None
    if files and not columns and len(features) < _FEATURES_BESIDE_PATHS:
        features = []
    elif not features:
        raise ValueError(
            f"{path} has no columns of features or of file paths, only {listed(list(table))}. "
            "Features are numbers other than ids and labels: text is not encoded, and addresses "
            "are not downloaded. If the names are split wrongly, give --delimiter."
        )

    id, ids = _ids(path, table, id, id_columns, files)
    source = Source(ids)
    if labelled:
        labels = _labels(path, table, label)
        captions = list(map(as_label, cells_as_text(table[text]))) if text else []
        notes = lookalike_notes(labels)
        source = Source(ids, labels, captions=captions if any(captions) else None, notes=notes)
    used = {id, files, *features}
    unused = [name for name in free if name not in used and table[name].notna().any()]
    if unused and not columns:
        source.notes.append(f"Columns of {path.name} that are not features: {listed(unused)}.")
    if files and not features:
        paths = _paths(path, table[files])
        if not any(map(os.path.isfile, paths)):
            raise ValueError(
                f"None of the files in {files!r} exists, such as {paths[0]}. Paths start from the "
                "table's folder. If the table holds the features, name this column with --id."
            )
        return replace(source, paths=paths)
    matrix = feature_matrix(path, table, features, required=bool(columns))
    if ends_with_totals(matrix):
        raise ValueError(f"{path}, row {table.index[-1]}: this is a row of totals. Remove it.")
    return replace(source, features=matrix, columns=features)


def _is_headerless(names: list[str]) -> bool:
    """Whether the names are all numbers, other than the 0, 1, 2 that pandas gives columns."""
    counting = [list(map(str, range(start, start + len(names)))) for start in (0, 1)]
    return names not in counting and all(re.fullmatch(r"[-+.,\deE]*\d", name) for name in names)


def _match(path: Path, table: pd.DataFrame, wanted: Sequence[str]) -> list[str]:
    """Return the table's spelling of each name. No column stands in for two."""
    exact = set(wanted)
    alike = {folded(name): name for name in table if name not in exact}
    found = [name if name in table else alike.pop(folded(name), "") for name in wanted]
    if missing := [name for name, match in zip(wanted, found, strict=True) if not match]:
        raise ValueError(f"{path} has no column {listed(missing)}. It has {listed(list(table))}.")
    return found


def _path_column(table: pd.DataFrame, names: list[str]) -> str | None:
    holding = [name for name in names if holds_paths(table[name])]
    return find_column(holding or names, *PATH_NAMES[: None if holding else 3], *holding)


def _ids(
    path: Path, table: pd.DataFrame, chosen: str | None, candidates: list[str], files: str | None
) -> tuple[str | None, list[str]]:
    """Return the column that tells the rows apart, with its cells, or else the row numbers."""
    if chosen and chosen != files:
        ids = cells_as_text(table[chosen])
        seen = {""}
        for row, id in zip(table.index, ids, strict=True):
            if id in seen:
                fault = f"repeats {id!r}" if id else "is empty"
                raise ValueError(f"{path}, row {row}: the id in {chosen!r} {fault}.")
            seen.add(id)
        return chosen, ids
    best = find_column(candidates, "id")
    named_first = sorted(candidates, key=lambda name: name.startswith("Unnamed"))
    for name in filter(None, [best, *([] if files else named_first)]):
        ids = cells_as_text(table[name])
        if len(set(ids) - {""}) == len(ids):
            return name, ids
    if not files:
        return None, list(map(str, range(len(table))))
    # A search may return one file for two queries.
    ids = []
    counts: Counter[str] = Counter()
    for row, file in zip(table.index, cells_as_text(table[files]), strict=True):
        counts[file] += 1
        ids.append(f"{file}#{counts[file]}" if counts[file] > 1 and file else file or f"row {row}")
    return files, ids


def _labels(path: Path, table: pd.DataFrame, column: str | None) -> list[str]:
    if not column:
        raise ValueError(
            f"{path} has no column of labels among {listed(list(table))}. Name it with --label. "
            "If these are not the columns' names, make the header the first row."
        )
    labels = [as_label(cell) for cell in cells_as_text(table[column])]
    if "" in labels:
        row = table.index[labels.index("")]
        raise ValueError(
            f"{path}, row {row}: {column!r} is empty. Give it a label, or remove the row if it "
            "holds units, totals or a remark."
        )
    return labels


def _paths(path: Path, column: pd.Series) -> list[Path]:
    folder = path.absolute().parent
    return [folder / cell.replace("\\", "/") for cell in cells_as_text(column)]


def is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES
