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

    def of(self, label: Any) -> str:
        """The words for a class: `hockey_puck` and `HockeyPuck` are "hockey puck"."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[_+\s]+|%20", " ", str(label))
        return self.words.get(label) or spaced.strip().lower()

    def vectors(self, classes: Iterable[Any], template: str = PHOTO) -> np.ndarray:
        """A unit vector for each class's words in `template`."""
        return self.text([template.format(self.of(label)) for label in classes])

    def cosines(self, X: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """(rows, vectors)"""
        columns, vectors = self.text.columns, vectors.astype(np.float32)
        return np.concatenate([normalize(X[b, columns]) @ vectors.T for b in blocks(*X.shape)])
