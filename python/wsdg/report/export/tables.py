"""Write the kept rows of a table, or of arrays, with their corrected labels."""

import glob
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from wsdg.sources import Source
from wsdg.sources.parquet import connect, quoted

# Any other table, a workbook too, is written as CSV.
_FORMATS = {".tsv": ".tsv", ".parquet": ".parquet", ".pq": ".parquet"}
_FORMATS |= dict.fromkeys((".json", ".jsonl", ".ndjson"), ".jsonl")


def write_table(table: pd.DataFrame, source: Source, kept: pd.DataFrame, folder: Path) -> pd.Series:
    """Write a file for each split, in the source's format. Return each row's file."""
    suffixes = Path(source.table_files[0].name).suffixes if source.table_files else []
    suffix = next(
        (_FORMATS[end] for end in map(str.lower, suffixes[-2:]) if end in _FORMATS), ".csv"
    )
    separator = table.attrs.get("delimiter", "\t" if suffix == ".tsv" else ",")
    corrected = _relabelled(table, source, kept["label"])
    files = _files(kept, suffix)
    for name, rows in corrected.groupby(files):
        path = folder / str(name)
        if suffix == ".parquet":
            _write_parquet(rows, source, set(table) - set(source.label_columns), path)
        elif suffix == ".jsonl":
            _write_json_lines(rows, path)
        else:
            rows.to_csv(path, sep=separator, index=False)
    return files


def write_arrays(source: Source, kept: pd.DataFrame, folder: Path) -> pd.Series:
    """Write X, y and id for each split: in an .npz file, or a .mat file if X is sparse."""
    is_sparse = sparse.issparse(source.features)
    files = _files(kept, ".mat" if is_sparse else ".npz")
    for name, rows in kept.groupby(files):
        part = source.take(rows.index.tolist())
        texts = {"y": rows["label"].tolist(), "id": part.ids, "captions": part.captions}
        kind = object if is_sparse else str  # a .mat file would pad a matrix of characters
        arrays: dict[str, Any] = {key: np.array(text, kind) for key, text in texts.items() if text}
        arrays["X"] = part.features
        if part.privileged is not None:
            arrays["Z"] = part.privileged
        if is_sparse:
            from scipy.io import savemat

            savemat(folder / str(name), arrays)
        else:
            np.savez(folder / str(name), **arrays)
    return files


def _write_parquet(rows: pd.DataFrame, source: Source, unchanged: set[str], path: Path) -> None:
    """The `unchanged` columns are copied from the shards: pandas has no decimals or plain dates."""
    columns = [f"{'old' if name in unchanged else 'new'}.{quoted(name)}" for name in rows]
    changed = rows[[name for name in rows if name not in unchanged]].assign(__row=rows.index + 1)
    shards = [glob.escape(str(file.absolute())) for file in source.table_files]
    with connect() as database:
        old = database.read_parquet(shards, hive_partitioning=False, union_by_name=True)
        database.register("old", old.project("*, row_number() OVER () AS __row"))
        database.register("new", changed)
        query = f"SELECT {', '.join(columns)} FROM old JOIN new USING (__row) ORDER BY __row"
        database.sql(query).write_parquet(str(path))


def _write_json_lines(rows: pd.DataFrame, path: Path) -> None:
    """pandas' own writer rounds to 15 decimal places."""
    # A JSON string may hold a lone surrogate, and Python's escape for it is JSON's too.
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        for record in rows.astype(object).where(rows.notna(), None).to_dict("records"):
            print(json.dumps(record, ensure_ascii=False), file=file)


def _files(kept: pd.DataFrame, suffix: str) -> pd.Series:
    return kept["split"].replace("", "data") + suffix


def _relabelled(table: pd.DataFrame, source: Source, labels: pd.Series) -> pd.DataFrame:
    """A changed label is copied from a row that has it, so it keeps the table's type and form."""
    assert source.labels is not None
    columns, rows = source.label_columns, table.loc[labels.index]
    example = {label: row for row, label in enumerate(source.labels)}
    if not set(labels) <= set(example):  # a new class
        if len(columns) == 1:
            return rows.assign(**{columns[0]: labels})
        rows = rows.drop(columns=columns)
        return rows.assign(**{"class" if "label" in rows else "label": labels})
    origins = [
        row if source.labels[row] == label else example[label] for row, label in labels.items()
    ]
    return rows.assign(**{name: table[name].iloc[origins].set_axis(rows.index) for name in columns})
