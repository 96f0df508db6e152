"""What is left of a fit for prediction: a sum of linear functions of feature maps."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from wsdg.features.blocks import blocks
from wsdg.features.maps import FeatureMap
from wsdg.features.rows import Rows
from wsdg.features.scaling import Scaler
from wsdg.features.threads import for_each


@dataclass(frozen=True)
class Term:
    """Scores a scaled row as map(row) @ coef."""

    map: FeatureMap
    coef: np.ndarray


@dataclass(frozen=True)
class DecisionFunction:
    """Its columns run over the states (the classes, then "none of these"), and within a state
    over `n_domains` classifiers, of which the highest counts."""

    scaler: Scaler
    terms: tuple[Term, ...]
    intercept: np.ndarray
    n_domains: int = 1

    def logits(self, X: Any) -> np.ndarray:
        """Each row's score for each state."""
        rows = Rows.of(X, self.scaler)
        result = np.empty((len(rows), len(self.intercept) // self.n_domains))
        width = max(
            rows.width if h.map.landmarks is None else h.map.width(rows) for h in self.terms
        )

        def fill(block: slice) -> None:
            scores = self.intercept + sum(_score(term, rows.take(block)) for term in self.terms)
            result[block] = scores.reshape(len(scores), -1, self.n_domains).max(axis=2)

        for_each(fill, blocks(len(rows), max(width, len(self.intercept))))
        return result

    def in_scope(self, X: Any, n_classes: int) -> np.ndarray:
        """The chance of any state but "none of these"; 1 if there is no such state."""
        return 1 - softmax(self.logits(X), axis=1)[:, n_classes:].sum(axis=1)


def _score(term: Term, rows: Rows) -> np.ndarray:
    return (rows if term.map.landmarks is None else term.map(rows)) @ term.coef
