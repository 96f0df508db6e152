"""The words for each class, and their vectors in the space of the pictures' features."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from sklearn.preprocessing import normalize

from wsdg.features.blocks import blocks

PHOTO = "a photo of {}."


class TextHalf(Protocol):
    """The half of a vision-language encoder that reads text."""

    @property
    def columns(self) -> slice:
        """The features that share the text's space."""

    @property
    def scale(self) -> float:
        """Turns a cosine into a logit."""

    def __call__(self, prompts: Sequence[str]) -> np.ndarray:
        """A row of unit length for each prompt."""


@dataclass(frozen=True)
class ClassNames:
    """`words` describes some or all of the classes. The others go by their own names."""

    words: Mapping[Any, str]
    text: TextHalf
    anonymous: bool = False
    """Use no class's name, and the text half only for what any class may hold, such as charts."""

    @property
    def span(self) -> tuple[int, int]:
        """The first and one past the last of the features that share the text's space."""
        return self.text.columns.start, self.text.columns.stop

    def of(self, label: Any) -> str:
        """The words for a class: `hockey_puck` and `HockeyPuck` are "hockey puck"."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[_+\s]+|%20", " ", str(label))
        return self.words.get(label) or spaced.strip().lower()

    def vectors(self, classes: Iterable[Any], template: str = PHOTO) -> np.ndarray:
        """A unit vector for each class's words in `template`."""
        return self.text([template.format(self.of(label)) for label in classes])

    def of_classes(self, classes: Sequence[Any] | np.ndarray) -> np.ndarray:
        """The unit vector that stands for each class, or zeros if the names are not to be used."""
        if self.anonymous:
            return np.zeros((len(classes), self.span[1] - self.span[0]), np.float32)
        return normalize(self.vectors(classes) + self.vectors(classes, "{}"))

    def scaled(self, prompts: Iterable[str]) -> np.ndarray:
        """Vectors whose products with a picture of unit length are logits."""
        return self.text.scale * self.text(list(prompts))

    def cosines(self, X: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """(rows, vectors)"""
        return text_products(X, self.span, vectors.astype(np.float32))


def text_products(X: np.ndarray, span: tuple[int, int], vectors: np.ndarray) -> np.ndarray:
    """(rows, vectors): cosines with unit vectors, and logits with those that carry the scale."""
    columns = slice(*span)
    return np.concatenate([normalize(X[b, columns]) @ vectors.T for b in blocks(*X.shape)])
