"""A table's labels, in one column or one for each class, and the columns that give them away."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence

import numpy as np

from wsdg.sources.columns import folded
from wsdg.sources.source import as_label, listed

_RESTATING_ROWS = 15  # beyond one a class; with fewer, a column could follow the labels by chance


def one_hot_groups(numbers: Mapping[str, np.ndarray]) -> list[list[str]]:
    """The runs of 0/1 columns in which each row has exactly one 1."""
    names = [name for name, values in numbers.items() if _is_binary(values)]
    groups, start = [], 0
    while start < len(names):
        ones, stop = numbers[names[start]].copy(), start + 1
        while stop < len(names) and ones.any() and not (ones * numbers[names[stop]]).any():
            ones, stop = ones + numbers[names[stop]], stop + 1
        is_group = stop - start > 1 and ones.all()
        groups += [names[start:stop]] * int(is_group)
        start = stop if is_group else start + 1
    return groups


def one_hot_classes(names: Sequence[str]) -> list[str]:
    """The columns' names, less what they start with: `is_cat` and `is_dog` give cat and dog."""
    shared = re.match(r".*[ _=:\[.]|", os.path.commonprefix(list(names)))
    start = shared.end() if shared else 0
    closing = "]" * names[0][:start].endswith("[")
    classes = [as_label(name[start:].removesuffix(closing)) for name in names]
    return classes if all(classes) and len(set(classes)) == len(names) else list(names)


def one_hot_labels(
    name: object, numbers: Mapping[str, np.ndarray], rows: Sequence[int]
) -> list[str]:
    """Each row's class. A row without a 1 has no label."""
    names, marks = list(numbers), np.nan_to_num(np.column_stack(list(numbers.values())))
    if (faulty := ~np.isin(marks, (0, 1)).all(axis=1) | (marks.sum(axis=1) > 1)).any():
        raise ValueError(
            f"{name}, row {rows[int(faulty.argmax())]}: of {listed(names)}, one at most may be 1, "
            "and the others must be 0. An item has one class."
        )
    classes = np.array([*one_hot_classes(names), ""], dtype=object)
    return classes[np.where(marks.any(axis=1), marks.argmax(axis=1), -1)].tolist()


def restating_labels(
    columns: Mapping[str, np.ndarray], labels: Sequence[str], label: str
) -> list[str]:
    """Return the columns that hold the label in another form, and would vouch for wrong ones.

    Such a column has one value in each class. Either each class has its own, as with a code, or the
    column is named after the label's, as with one-hot columns.
    """
    rows, codes, n_classes = _labelled(labels)
    if n_classes < 2 or len(rows) - n_classes < _RESTATING_ROWS:
        return []
    firsts = rows[np.unique(codes, return_index=True)[1]]
    found = []
    for name, values in columns.items():
        by_class = values[firsts]
        parts = slice(99), slice(None)
        if all((values[rows[part]] == by_class[codes[part]]).all() for part in parts):
            is_code = len(set(by_class)) == n_classes
            if is_code or folded(name).startswith(folded(label)):
                found.append(name)
    return found


def decides_labels(values: np.ndarray, labels: Sequence[str]) -> bool:
    """Whether all the rows of each category have one label."""
    import pandas as pd

    rows, codes, n_classes = _labelled(labels)
    categories, distinct = pd.factorize(values[rows])
    if n_classes < 2 or len(rows) - len(distinct) < _RESTATING_ROWS:
        return False
    by_category = np.empty(len(distinct), codes.dtype)
    by_category[categories] = codes
    return bool((by_category[categories] == codes).all())


def _labelled(labels: Sequence[str]) -> tuple[np.ndarray, np.ndarray, int]:
    """The rows that have a label, the number of each one's class, and the count of classes."""
    import pandas as pd

    given = np.array(labels, dtype=object)
    rows = np.flatnonzero(given != "")
    codes, classes = pd.factorize(given[rows])
    return rows, codes, len(classes)


def _is_binary(values: np.ndarray) -> bool:
    return all(((part == 0) | (part == 1)).all() for part in (values[:20], values))
