"""Write the kept rows of a table, or of arrays, with their corrected labels."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from wsdg.sources import Source

# Any other table, a workbook too, is written as CSV.
_FORMATS = {".tsv": ".tsv", ".parquet": ".parquet", ".pq": ".parquet"}
_FORMATS |= dict.fromkeys((".json", ".jsonl", ".ndjson"), ".jsonl")


def write_table(
    table: pd.DataFrame, suffixes: list[str], source: Source, kept: pd.DataFrame, folder: Path
) -> pd.Series:
    """Write a file for each split, in the format that `suffixes` name. Return each row's file."""
    suffix = next(
        (_FORMATS[end] for end in map(str.lower, suffixes[-2:]) if end in _FORMATS), ".csv"
    )
    separator = table.attrs.get("delimiter", "\t" if suffix == ".tsv" else ",")
    corrected = _relabelled(table, source, kept["label"])
    files = _files(kept, suffix)
    for name, rows in corrected.groupby(files):
        path = folder / str(name)
        if suffix == ".parquet":
            import duckdb

            with duckdb.connect() as database:
                database.from_df(rows).write_parquet(str(path))
        elif suffix == ".jsonl":
            rows.to_json(path, orient="records", lines=True, force_ascii=False, double_precision=15)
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
