"""A table's columns, and the rules that find its labels, ids, caption and features."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from wsdg.sources.columns import (
    CAPTION_NAMES,
    LABEL_NAMES,
    SPLIT_NAMES,
    Kind,
    cells_as_labels,
    cells_as_text,
    counts_rows,
    examine,
    find_column,
    folded,
    is_id_name,
    is_label_name,
    only_rises,
)
from wsdg.sources.labels import one_hot_classes, one_hot_groups, one_hot_labels, restating_labels
from wsdg.sources.numbers import Numbers, checked, read_numbers
from wsdg.sources.source import listed

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class Table:
    """A table's columns, each examined at most once, and why some are no features."""

    name: str
    columns: dict[str, pd.Series]
    rows: Sequence[int]  # as the user would count them
    mark: str  # the decimal mark
    left_out: dict[str, str] = field(default_factory=dict)
    _examined: dict[str, tuple[Kind, Numbers | None]] = field(default_factory=dict)
    _texts: dict[str, np.ndarray] = field(default_factory=dict)

    def kind(self, name: str) -> Kind:
        if name not in self._examined:
            self._examined[name] = examine(self.columns[name], self.mark)
        return self._examined[name][0]

    def of_kind(self, names: Iterable[str], *kinds: Kind) -> list[str]:
        return [name for name in names if self.kind(name) in kinds]

    def numbers(self, name: str) -> Numbers:
        examined = self._examined.get(name, (None, None))[1]
        return examined or read_numbers(self.columns[name], self.mark)

    def varies(self, name: str) -> bool:
        return self.columns[name].nunique(dropna=False) > 1

    def text(self, name: str) -> np.ndarray:
        if name not in self._texts:
            self._texts[name] = cells_as_labels(self.columns[name])
        return self._texts[name]

    def match(self, wanted: Sequence[str]) -> list[str]:
        """Return the table's spelling of each name. No column stands in for two."""
        exact = set(wanted)
        if exact <= self.columns.keys():
            return list(wanted)
        alike = {folded(name): name for name in self.columns if name not in exact}
        found = [name if name in self.columns else alike.pop(folded(name), "") for name in wanted]
        if missing := [name for name, match in zip(wanted, found, strict=True) if not match]:
            hint = " If it has no header, give --header." * (len(missing) == len(wanted) > 1)
            raise ValueError(
                f"{self.name} has no column {listed(missing)}. "
                f"It has {listed([*self.columns])}.{hint}"
            )
        return found

    def with_parts(self, wanted: Sequence[str]) -> list[str]:
        """Match names that may also stand for a vector's numbers or a record's fields."""
        found = []
        for name in wanted:
            parts = [] if name in self.columns else self._parts.get(folded(name), [])
            found += parts or self.match([name])
        return found

    @cached_property
    def _parts(self) -> dict[str, list[str]]:
        parts: dict[str, list[str]] = defaultdict(list)
        for name in self.columns:
            whole, is_part, _ = name.replace("[", ".").partition(".")
            parts[folded(whole)] += [name] * bool(is_part)
        return parts


def label_columns(table: Table, label: str | None, free: list[str]) -> list[str]:
    """The column of labels, or a 0/1 column for each class. None, if there is no telling."""
    if label:
        if find_column(table.columns, label):
            return table.match([label])
        if "," in label:
            return table.match([name.strip() for name in label.split(",")])
        starts = tuple(label.casefold() + mark for mark in " _=:[.")
        group = [name for name in free if name.casefold().startswith(starts)]
        return group if len(group) > 1 else table.match([label])
    # Beside a column x, y is a coordinate.
    usual = *LABEL_NAMES, *(() if find_column(table.columns, "x") else ("y",))
    if found := find_column(free, *usual):
        return [found]
    if len(named := [name for name in free if is_label_name(name)]) == 1:
        return named
    groups = _one_hot_groups(table, free)
    named_groups = [group for group in groups if is_label_name(_shared_start(group))]
    if len(named_groups) == 1:
        return named_groups[0]
    if len(groups) != 1:
        return []
    # `sex_male` and `sex_female` beside `species` are features, and the label's name is unusual.
    is_dummies = _shared_start(groups[0]) and table.of_kind(free, Kind.CATEGORY)
    return [] if is_dummies else groups[0]


def read_labels(table: Table, names: list[str]) -> list[str]:
    if not names:
        groups = _one_hot_groups(table, list(table.columns))
        example = ",".join(groups[0][:20] if groups else ["A", "B", "C"])
        raise ValueError(
            f"{table.name} has no column of labels among {listed(list(table.columns))}. Name it "
            f"with --label, or a 0/1 column for each class with --label {example}. If these are "
            "not the columns' names, make the header the first row, or give it with --header."
        )
    if len(names) == 1:
        return table.text(names[0]).tolist()
    marks = {n: checked(table.name, table.columns[n], table.numbers(n), True) for n in names}
    return one_hot_labels(table.name, marks, table.rows)


def caption_column(table: Table, free: list[str]) -> str | None:
    named = [name for name in free if folded(name) in CAPTION_NAMES]
    texts = (name for name in named if table.kind(name) != Kind.NUMBER or table.numbers(name).odd)
    return find_column(texts, *CAPTION_NAMES)


def id_columns(table: Table, free: list[str]) -> list[str]:
    """The columns that name or count the rows, and so are no features."""
    named = [name for name in free if is_id_name(name)]
    others = table.of_kind((name for name in free if not is_id_name(name)), Kind.NUMBER)
    return named + [name for name in others if counts_rows(name, table.numbers(name).values)]


def feature_columns(
    table: Table, free: list[str], labels: list[str] | None, label: str
) -> tuple[list[str], list[str]]:
    """The numbers and categories among `free`, and apart from them those that restate the label."""
    features = []
    for name in free:
        if is_label_name(name):
            table.left_out[name] = "another label"
        elif table.kind(name) == Kind.CATEGORY and folded(name) in SPLIT_NAMES:
            table.left_out[name] = "a split"
        elif table.kind(name) in (Kind.NUMBER, Kind.CATEGORY):
            features.append(name)
        else:
            table.left_out[name] = table.kind(name)
    values = {
        name: table.numbers(name).values if table.kind(name) == Kind.NUMBER else table.text(name)
        for name in features
    }
    restating = restating_labels(values, labels, label) if labels else []
    table.left_out |= dict.fromkeys(restating, "the label in another form")
    return [name for name in features if name not in table.left_out], restating


def read_ids(
    table: Table, chosen: str | None, candidates: list[str], files: str | None
) -> tuple[str | None, list[str]]:
    """Return the column that tells the rows apart, with its cells, or else the row numbers."""
    if chosen and chosen != files:
        ids = cells_as_text(table.columns[chosen])
        seen = {""}
        for row, id in zip(table.rows, ids, strict=True):
            if id in seen:
                fault = f"repeats {id!r}" if id else "is empty"
                raise ValueError(f"{table.name}, row {row}: the id in {chosen!r} {fault}.")
            seen.add(id)
        return chosen, ids
    best = find_column(candidates, "id")
    named_first = sorted(candidates, key=lambda name: name.startswith("Unnamed"))
    for name in filter(None, [best, *([] if files else named_first)]):
        ids = cells_as_text(table.columns[name])
        if len(set(ids) - {""}) == len(ids):
            return name, ids
    if not files:
        return None, list(map(str, range(len(table.rows))))
    # A search may return one file for two queries.
    ids = []
    counts: Counter[str] = Counter()
    for row, file in zip(table.rows, cells_as_text(table.columns[files]), strict=True):
        counts[file] += 1
        ids.append(f"{file}#{counts[file]}" if counts[file] > 1 and file else file or f"row {row}")
    return files, ids


def rising_columns(table: Table, names: list[str]) -> list[str]:
    numeric = table.of_kind(names, Kind.NUMBER)
    return [name for name in numeric if only_rises(table.numbers(name).values)]


def _one_hot_groups(table: Table, names: list[str]) -> list[list[str]]:
    numeric = table.of_kind((name for name in names if not is_id_name(name)), Kind.NUMBER)
    return one_hot_groups({name: table.numbers(name).values for name in numeric})


def _shared_start(names: list[str]) -> str:
    return names[0].rpartition(one_hot_classes(names)[0] or " ")[0].strip(" _=:[.")
