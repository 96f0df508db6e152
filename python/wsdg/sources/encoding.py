"""Check the cells of a table's feature columns, and encode them by a new or an earlier schema."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from wsdg.sources import roles
from wsdg.sources.columns import Kind
from wsdg.sources.labels import decides_labels
from wsdg.sources.numbers import LIKELY_DOT, UNKNOWN_MARK, checked, ends_with_totals
from wsdg.sources.roles import Table
from wsdg.sources.schema import Schema
from wsdg.sources.source import Source, listed


def encode_new(table: Table, source: Source, names: list[str]) -> Source:
    """Learn how to encode the features, and do so."""
    numeric = table.of_kind(names, Kind.NUMBER)
    others = [name for name in names if table.kind(name) != Kind.NUMBER]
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


def encode_as_before(
    table: Table, source: Source, names: list[str], schema: Schema | None
) -> Source:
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
