"""The checked arguments of a fit."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Training:
    """Everything but X is given for the rows X[index], which are those of positive weight."""

    X: Any
    index: np.ndarray
    labels: np.ndarray
    """Codes into `classes`, every one of which occurs."""
    classes: np.ndarray
    weights: np.ndarray
    bags: np.ndarray | None = None
    domains: np.ndarray | None = None
    """(rows, domains), each row summing to 1."""
    privileged: Any = None
    """A list of strings, or a dense or CSR matrix."""
    verified: np.ndarray | None = None
    """1 where the label is known to be right, 0 where known to be wrong, and NaN elsewhere."""
    names: Any = None
    """A `wsdg.names.ClassNames`, if X comes from a vision-language encoder."""

    @cached_property
    def ranks(self) -> np.ndarray:
        """Each row's place among the rows with its label, from 0: its search rank."""
        return ranks_within(self.labels)

    def bags_in_order(self, size: int) -> np.ndarray:
        """Bag codes that cut each class, in row order, into bags of `size`."""
        keys = self.labels * len(self.labels) + self.ranks // min(size, len(self.labels))
        return np.unique(keys, return_inverse=True)[1]


def ranks_within(codes: np.ndarray) -> np.ndarray:
    """Each row's place among the rows with its code, from 0."""
    order, counts = np.argsort(codes, kind="stable"), np.bincount(codes)
    ranks = np.empty(len(order), np.intp)
    ranks[order] = np.arange(len(order)) - np.repeat(np.cumsum(counts) - counts, counts)
    return ranks
