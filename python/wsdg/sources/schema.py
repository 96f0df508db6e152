"""Encode a table's numbers, categories and text as features, in the same way for later rows."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from wsdg.sources.source import listed
from wsdg.sources.words import words

MAX_CATEGORIES = 1_000  # in one column
MAX_TERMS = 50_000  # in one column

_DENSE_CATEGORIES = 256  # in all; with more, or with text, the features are sparse
_MEDIAN_ROWS = 1_000

Columns = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Schema:
    """The features are the numbers, a 0/1 mark for each column of `gaps`, the one-hot categories,
    and the terms' frequencies. A model keeps the fields as JSON values, under these names.

    A category or a term that only one row has is left out: it teaches nothing, and may be private.
    """

    numbers: dict[str, float]  # the value that fills each column's gaps
    units: dict[str, str]  # of the columns whose numbers were written with one
    gaps: list[str]
    categories: dict[str, list[str]]
    terms: dict[str, list[str]]  # words and pairs of words

    @classmethod
    def learn(
        cls, numbers: Columns, units: dict[str, str], categories: Columns, texts: Columns
    ) -> Self:
        fills, gaps = {}, []
        for name, values in numbers.items():
            if (missing := np.isnan(values)).any():
                gaps.append(name)
                fills[name] = float(np.median(values[~missing]))
            else:  # Only later rows may need it.
                fills[name] = float(np.median(values[:: len(values) // _MEDIAN_ROWS + 1]))
        common = {}
        for name, cells in categories.items():
            codes, spellings = _spelled(cells)
            counts: Counter[str] = Counter()
            for spelling, count in zip(spellings, np.bincount(codes).tolist(), strict=True):
                counts[spelling] += count
            ranked = sorted((-count, value) for value, count in counts.items() if count > 1)
            if ranked:
                common[name] = sorted(value for _, value in ranked[:MAX_CATEGORIES])
        terms = {}
        for name, cells in texts.items():
            try:
                fitted = _vectorizer(min_df=2, max_features=MAX_TERMS).fit(cells)
            except ValueError:  # No word is in two rows.
                continue
            terms[name] = fitted.get_feature_names_out().tolist()
        return cls(fills, units, gaps, common, terms)

    @classmethod
    def of(cls, record: Mapping[str, Any]) -> Self:
        """Check what a model file holds."""
        try:
            schema = cls(**{field.name: record[field.name] for field in fields(cls)})
            lists = [*schema.categories.values(), *schema.terms.values(), schema.columns]
            is_whole = (
                all(type(names) is list and 0 < len(set(names)) == len(names) for names in lists)
                and all(type(n) is str for names in [*lists, schema.units.values()] for n in names)
                and all(
                    type(n) in (int, float) and abs(n) < np.inf for n in schema.numbers.values()
                )
                and all(name in schema.numbers for name in schema.gaps)
            )
        except (KeyError, TypeError, AttributeError):
            is_whole = False
        if not is_whole:
            raise ValueError("The model's record of its table's columns is damaged.")
        return schema

    def record(self) -> dict[str, Any]:
        return dict(vars(self))

    @property
    def columns(self) -> list[str]:
        """The table's columns that are read."""
        return [*self.numbers, *self.categories, *self.terms]

    @property
    def feature_names(self) -> list[str]:
        return [
            *self.numbers,
            *(f"{name} is empty" for name in self.gaps),
            *(f"{name}={value}" for name, values in self.categories.items() for value in values),
            *(f"{name}: {term}" for name, terms in self.terms.items() for term in terms),
        ]

    def encode(self, numbers: np.ndarray, others: Columns) -> Any:
        """The features of rows whose `numbers`, NaN at a gap, are in this schema's order."""
        from scipy import sparse

        dense = [numbers]
        if (missing := np.isnan(numbers)).any():
            dense = [np.where(missing, np.array([*self.numbers.values()], numbers.dtype), numbers)]
        positions = {name: i for i, name in enumerate(self.numbers)}
        dense += [missing[:, [positions[name] for name in self.gaps]]] * bool(self.gaps)
        parts = [self._one_hot(name, others[name]) for name in self.categories]
        for name, terms in self.terms.items():
            parts.append(_vectorizer(vocabulary=terms).fit_transform(others[name]))
        if self.terms or sum(part.shape[1] for part in parts) > _DENSE_CATEGORIES:
            blocks = [sparse.csr_array(block) for block in dense + parts]
            return sparse.hstack(blocks, format="csr", dtype=numbers.dtype)
        blocks = dense + [part.toarray() for part in parts]
        return np.hstack(blocks, dtype=numbers.dtype) if len(blocks) > 1 else blocks[0]

    def notes_on_new_rows(self, others: Columns) -> list[str]:
        notes = []
        for name, known in self.categories.items():
            if new := sorted(set(_spelled(others[name])[1]) - {"", *known}):
                notes.append(
                    f"In {name!r}, the model has not learnt {listed(new, 4)}. Such rows are "
                    "judged by their other columns."
                )
        return notes

    def _one_hot(self, name: str, cells: np.ndarray) -> Any:
        from sklearn.preprocessing import OneHotEncoder

        known = np.array(self.categories[name], dtype=object)
        encoder = OneHotEncoder(categories=[known], handle_unknown="ignore", dtype=np.float32)
        codes, spellings = _spelled(cells)
        return encoder.fit(known[:, None]).transform(spellings[:, None])[codes]


def _spelled(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's number among the distinct ones, and the category that each of those is."""
    import pandas as pd

    codes, distinct = pd.factorize(cells)
    return codes, np.array(list(map(_category, distinct)), dtype=object)


def _category(cell: str) -> str:
    """Letter case tells only short codes apart, such as Aa and aa. Spreadsheets write 2.0 as 2."""
    cell = unicodedata.normalize("NFKC", cell).rstrip(".")
    if (whole := cell.removesuffix(".0")).isdecimal():
        return whole
    return cell.casefold() if len(cell) > 2 else cell


def _vectorizer(**settings: Any) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(
        tokenizer=words,
        token_pattern=None,
        lowercase=False,
        ngram_range=(1, 2),
        sublinear_tf=True,
        use_idf=False,  # The classifier scales each column by its spread, which favours rare terms.
        dtype=np.float32,
        **settings,
    )
