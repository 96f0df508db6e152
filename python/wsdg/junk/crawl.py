"""The chance that a picture from a web search is of no class: a logistic model of the cues.

Its weights were fitted on real crawls by `benchmarks/junk_weights.py`.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit

from wsdg.features.blocks import blocks
from wsdg.junk.names import NameMargin
from wsdg.junk.style import Style
from wsdg.junk.typicality import Typicality
from wsdg.names import ClassNames

INTERCEPT = -8.3
# A new picture may be from another domain, which is far from the crawl but still fits the name.
NEW_DOMAIN_LOG_ODDS = 2.0
UNLIKE = "unlike its class"


class CrawlScope(NamedTuple):
    """Judges training pictures and new ones alike. Without a text half it has only typicality."""

    typicality: Typicality
    style: Style | None
    names: NameMargin | None
    intercept: float
    leeway: np.ndarray  # (classes,) taken from a new picture's log-odds

    @classmethod
    def of(
        cls, X: np.ndarray, codes: np.ndarray, classes: np.ndarray, names: ClassNames | None
    ) -> tuple[Self, np.ndarray]:
        """The model, and each row's held-out log-odds of being junk under the class in `codes`."""
        style = Style.of(X, codes, len(classes), names) if names else None
        margin = NameMargin.of(X, codes, classes, names) if names else None
        own = np.arange(len(X)), codes
        doubt = sum((cue.log_odds(X)[own] for cue in (style, margin) if cue), np.zeros(len(X)))
        cone = names.span if names else None
        typicality, unlike = Typicality.of(X, codes, len(classes), doubt, cone)
        leeway = NEW_DOMAIN_LOG_ODDS * margin.trust if margin else np.zeros(len(classes))
        return cls(typicality, style, margin, INTERCEPT, leeway), INTERCEPT + doubt + unlike

    def log_odds(self, X: np.ndarray) -> np.ndarray:
        """(rows, classes): of being junk, for a row that is otherwise of that class."""
        cues = self.typicality, self.style, self.names
        return sum((cue.log_odds(X) for cue in cues if cue), np.array(self.intercept))

    def in_scope(self, X: Any) -> np.ndarray:
        """The chance that each row is of the class that suits it best."""
        parts = blocks(X.shape[0], max(X.shape[1], len(self.typicality.sums)))
        best = [(self.leeway - self.log_odds(dense(X[b]))).max(axis=1) for b in parts]
        return expit(np.concatenate(best))

    def reasons(self, X: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """A few words on why each row would be junk."""
        result = np.full(len(X), UNLIKE, object)
        for words in [cue.reasons(X, codes) for cue in (self.names, self.style) if cue]:
            result = np.where(words != "", words, result)
        return result


def dense(X: Any) -> np.ndarray:
    return np.asarray(X.toarray() if hasattr(X, "toarray") else X, np.float32)
