"""A picture that is more like an everyday thing than like its class's name is junk.

A name is trusted only if it plainly describes a good part of its class, which codes, vague words
and words that the encoder does not know fail to do.
"""

from typing import NamedTuple, Self

import numpy as np

from wsdg.junk.classes import by_class
from wsdg.junk.style import DOCUMENTS
from wsdg.names import PHOTO, ClassNames, text_products

THINGS = (
    *("a person", "a crowd of people", "a building", "a landscape", "a street", "a room", "a car"),
    *("a machine", "a product package", "a sign", "an abstract pattern", "the sky", "a plant"),
    *("an animal", "food", "clothing", "furniture", "a tool", "a sports match", "an object"),
)

MARGIN_WEIGHT = -0.49  # log-odds of junk for each logit by which the name leads the things
TRUSTED_WEIGHT = 1.76  # the log-odds where it leads by nothing
BEST_SHARE = 0.75  # a class is judged at this quantile, so that most of it may be junk
SYNONYMS = 2  # so many things may be the class itself, as "an animal" is for "dog"
TRUST_RANGE = (5.0, 7.0)  # the name's lead over the other things, from no trust to full trust
LEAST_LEAD = 6.0  # a thing that is closer than this to a class's name is set back to it
CLEAR_EXCESS = 2.5  # over a thing's usual logit in the class, from which it is given as a reason


class NameMargin(NamedTuple):
    """The log-odds of each class's name against everyday things."""

    columns: tuple[int, int]
    names: np.ndarray  # (classes, features)
    things: np.ndarray
    allowances: np.ndarray  # (classes, things)
    usual: np.ndarray  # (classes, things): the logits of a class's median row
    trust: np.ndarray  # (classes,) from 0 to 1
    weights: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray, codes: np.ndarray, classes: np.ndarray, names: ClassNames) -> Self:
        vectors = names.text.scale * names.of_classes(classes)
        things = names.scaled([*map(PHOTO.format, THINGS), *(f"{kind}." for kind in DOCUMENTS)])
        own = text_products(X, names.span, vectors)[np.arange(len(X)), codes]
        rivals = text_products(X, names.span, things)
        leads, usual = own[:, None] - rivals, by_class(rivals, codes, len(classes), 0.5)
        lead = by_class(np.sort(leads)[:, SYNONYMS], codes, len(classes), BEST_SHARE)
        trust = np.interp(lead, TRUST_RANGE, (0, 1)) * vectors.any(axis=1)
        allowances = np.maximum(LEAST_LEAD - by_class(leads, codes, len(classes), BEST_SHARE), 0)
        weights = np.array([MARGIN_WEIGHT, TRUSTED_WEIGHT])
        return cls(names.span, vectors, things, allowances, usual, trust, weights)

    def margins(self, X: np.ndarray) -> np.ndarray:
        """(rows, classes)"""
        things = text_products(X, self.columns, self.things).astype(float)
        top = things.max(axis=1, keepdims=True)
        rivals = top + np.log(np.exp(things - top) @ np.exp(-self.allowances.T))
        return text_products(X, self.columns, self.names) - rivals

    def log_odds(self, X: np.ndarray) -> np.ndarray:
        return self.trust * (self.weights[0] * self.margins(X) + self.weights[1])

    def reasons(self, X: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """The thing that a row is most like, if its class is not, or ""."""
        things = text_products(X, self.columns, self.things[: len(THINGS)])
        best = things.argmax(axis=1)
        excess = things.max(axis=1) - self.usual[codes, best]
        words = np.array([f"looks like {thing}" for thing in THINGS], object)[best]
        return np.where(excess > CLEAR_EXCESS, words, "")
