"""A made-up vision-language space, in which each word is a direction."""

import zlib

import numpy as np
from sklearn.preprocessing import normalize
from wsdg.domains.styles import STYLES
from wsdg.names import ClassNames

WIDTH, EXTRA = 64, 8
CLASSES = np.array(["ant", "bee", "cat", "dog", "eel", "fox"])
STYLE_OF = {prompt: style for style, prompts in STYLES.items() for prompt in prompts}


def direction(word):
    return normalize(np.random.default_rng(zlib.crc32(word.encode())).normal(size=(1, WIDTH)))[0]


class Text:
    """Its columns come after those of a second encoder."""

    columns, scale, bias = slice(EXTRA, EXTRA + WIDTH), 50.0, 0.0

    def __call__(self, prompts):
        words = (STYLE_OF.get(p) or p.removeprefix("a photo of ").rstrip(".") for p in prompts)
        return np.array([direction(word) for word in words], np.float32)


def names(**words):
    return ClassNames(words, Text())


def pictures(n, backdrops=None, styles=("photos",), seed=0, noise=0.13):
    """Rows, classes and styles. Class c has the backdrop numbered c + `backdrops`."""
    rng = np.random.default_rng(seed)
    codes, style = np.arange(n) % len(CLASSES), rng.choice(styles, n)
    X = np.array([direction(c) + direction(s) for c, s in zip(CLASSES[codes], style, strict=True)])
    if backdrops is not None:
        behind = CLASSES[(codes + backdrops) % len(CLASSES)]
        X += 1.2 * np.array([direction(f"behind {word}") for word in behind])
    X = np.c_[np.zeros((n, EXTRA)), X] + noise * rng.normal(size=(n, EXTRA + WIDTH))
    return X.astype(np.float32), CLASSES[codes], style
