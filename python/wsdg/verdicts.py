"""From a posterior over the states to what is said about each label."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from wsdg.features.blocks import blocks
from wsdg.junk.crawl import UNLIKE

VERDICTS = np.array(["ok", "mislabelled", "out-of-scope"], object)


class Verdicts(NamedTuple):
    """Each training row's label as given, and the likeliest state if that label is wrong."""

    labels: np.ndarray
    alternatives: np.ndarray
    """A class's code, or the number of classes for "none of these"."""
    keys: Any
    """X's index, if it had one."""
    reasons: np.ndarray | None = None
    """For each row, why it would be of no class."""

    @classmethod
    def of(
        cls,
        posterior: np.ndarray,
        codes: np.ndarray,
        labels: np.ndarray,
        keys: Any,
        reasons: np.ndarray | None,
    ) -> Self:
        """`codes` are the given labels' columns in the posterior, or −1 where there is none."""
        alternatives = np.empty(len(codes), np.int32)
        for block in blocks(*posterior.shape):
            others = posterior[block, :-1].copy()
            known = np.flatnonzero(codes[block] >= 0)
            others[known, codes[block][known]] = 0
            junk = posterior[block, -1] > others.max(axis=1)
            alternatives[block] = np.where(junk, others.shape[1], others.argmax(axis=1))
        return cls(labels.copy(), alternatives, keys, reasons)

    def table(self, classes: np.ndarray, quality: np.ndarray, domains: np.ndarray) -> pd.DataFrame:
        """One row for each training row, worst first."""
        order = np.argsort(quality, kind="stable")
        alternatives = self.alternatives[order]
        kinds = np.where(quality[order] >= 0.5, 0, 1 + (alternatives == len(classes)))
        names = np.array([*classes.tolist(), None], object)
        index = pd.Index(order) if self.keys is None else self.keys[order]
        suggested = names[np.where(kinds == 1, alternatives, -1)]
        reasons = np.full(len(order), "", object)
        reasons[kinds == 1] = [f"looks like {label}" for label in suggested[kinds == 1]]
        reasons[kinds == 2] = UNLIKE if self.reasons is None else self.reasons[order[kinds == 2]]
        columns = {
            "label": self.labels[order],
            "quality": quality[order],
            "verdict": VERDICTS[kinds],
            "suggested": pd.Series(suggested, index, dtype=object),
            "domain": domains.argmax(axis=1)[order],
            "reason": pd.Series(reasons, index, dtype=object),
        }
        return pd.DataFrame(columns, index=index)


def confusion(posterior: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Expected counts of (given label, state)."""
    ones = np.ones(len(codes), posterior.dtype)
    return (sparse.csr_array((ones, (codes, np.arange(len(codes))))) @ posterior).astype(float)
