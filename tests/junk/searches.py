"""A made-up vision-language space, and search results in it with junk that is tied to its query."""

import zlib
from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import normalize
from wsdg.names import ClassNames

WIDTH = 256


def direction(words):
    vector = np.random.default_rng(zlib.crc32(words.encode())).standard_normal(WIDTH)
    return vector / np.linalg.norm(vector)


class Text:
    """Each prompt has a direction of its own, which "a photo of" and a full stop do not change."""

    columns, scale = slice(0, WIDTH), 25.0

    def __call__(self, prompts):
        return np.array([direction(p.removeprefix("a photo of ").rstrip(".")) for p in prompts])


def pictures(rng, count, subject, style="a photo"):
    """Like SigLIP's features, they share a cone; like DINOv2's beside them, they do not."""
    meaning = direction(subject) + 0.5 * direction(style)
    noise = rng.standard_normal((2, count, WIDTH)) / WIDTH**0.5
    parts = meaning + 0.5 * noise[0] + 1.3 * direction("cone"), meaning + 0.7 * noise[1]
    return np.hstack([normalize(part) for part in parts]).astype(np.float32)


class Search(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    kinds: np.ndarray


def search(classes=("jaguar", "lion", "tiger"), each=50, extra=(), seed=0):
    """`extra` has (label, count, subject, style) for each group beyond the right photos."""
    rng = np.random.default_rng(seed)
    groups = [(name, each, name, "a photo") for name in classes] + list(extra)
    X = np.concatenate([pictures(rng, *group[1:]) for group in groups])
    kinds = ["right"] * len(classes) + [f"{subject}, {style}" for _, _, subject, style in extra]
    counts, order = [group[1] for group in groups], rng.permutation(len(X))
    labels = np.repeat([group[0] for group in groups], counts)
    return Search(X[order], labels[order], np.repeat(kinds, counts)[order])


def names(anonymous=False, **words):
    return ClassNames(words, Text(), anonymous)
