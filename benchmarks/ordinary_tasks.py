"""Ordinary data sets, each with planted wrong labels, unequal classes and groups of near copies.

Every task is a pure function of (data set, seed). Training and test rows come from one source.
"""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import euclidean_distances

ITEMS, TEST_ROWS = 600, 1500
NOISES = (0, 2, 10, 30)  # percent of the items, each moved to another class at random
IMBALANCES = (1, 20)  # the largest class over the smallest
GROUP_SIZES = (1, 1, 2, 3, 6)
JITTER = 0.2  # a copy's distance from its item, against that of the nearest different item

Data = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Task:
    data: str
    noise: int
    imbalance: int
    copies: bool
    one_unit: bool
    """Whether the columns share a unit, so that a peer does better not to standardise them."""
    X: np.ndarray
    given: np.ndarray
    truth: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray


def _table(file: str, label: str, columns: list[str] | None, folder: Path) -> Data:
    frame = pd.read_csv(folder / "tables" / file, sep=None, engine="python")
    y = frame.pop(label)
    frame = pd.get_dummies(frame[columns or frame.columns], dtype=float)
    return frame.fillna(frame.median()).to_numpy(float), y.to_numpy()


def _wine_quality(folder: Path) -> Data:
    X, quality = _table("winequality-red.csv", "quality", None, folder)
    return X, quality > 5


def _questions(folder: Path) -> Data:
    frame = pd.read_csv(folder / "tables/trec.csv")
    frame = frame[frame.groupby("true_label")["id"].transform("size") > 200]
    X = TfidfVectorizer(max_features=400).fit_transform(frame["text"]).toarray()
    return X, frame["true_label"].to_numpy()


def _features(name: str, folder: Path) -> Data:
    data = np.load(folder / f"{name}.npz")
    X = data["X"].astype(np.float32)
    if data["kind"] == "measurements":
        return X, data["y"]
    X = np.sqrt(X) if data["kind"] == "counts" else X
    return X / np.linalg.norm(X, axis=1, keepdims=True), data["y"]


def _categories() -> Data:
    """Two columns of categories that decide the class together: few different rows."""
    first, second = np.random.default_rng(0).integers(0, (6, 4), (3000, 2)).T
    return np.c_[np.eye(6)[first], np.eye(4)[second]], (first + (second > 1)) % 3


def _heavy_tails() -> Data:
    X = np.random.default_rng(0).standard_t(2, (3000, 8))
    return X, X[:, :3].argmax(axis=1)


_PASSENGERS = ["pclass", "sex", "age", "sibsp", "parch", "fare", "embarked"]
_MADE: dict[str, Any] = {"n_samples": 3000, "random_state": 0}
BUILT_IN: dict[str, Callable[[], Data]] = {
    "iris": partial(datasets.load_iris, return_X_y=True),
    "wine": partial(datasets.load_wine, return_X_y=True),
    "breast cancer": partial(datasets.load_breast_cancer, return_X_y=True),
    "digits": partial(datasets.load_digits, return_X_y=True),
    "blobs": partial(datasets.make_blobs, n_features=6, centers=4, cluster_std=4.0, **_MADE),
    "moons": partial(datasets.make_moons, noise=0.2, **_MADE),
    "clusters": partial(
        datasets.make_classification, n_informative=6, n_classes=3, flip_y=0, class_sep=1.5, **_MADE
    ),
    "categories": _categories,
    "heavy tails": _heavy_tails,
}
FROM_FILES: dict[str, Callable[[Path], Data]] = {
    "titanic": partial(_table, "titanic.csv", "survived", _PASSENGERS),
    "penguins": partial(_table, "penguins.csv", "species", None),
    "credit": partial(_table, "credit.csv", "default", None),
    "wine quality": _wine_quality,
    "questions": _questions,
    "gas": partial(_features, "gas_drift"),
    "pacs": partial(_features, "pacs_dinov2"),
    "cifar": partial(_features, "cifar10n_dinov2"),
}
ONE_UNIT = {"digits", "questions", "pacs", "cifar"}


def names(folder: Path | None) -> list[str]:
    """Without a folder, only the data that scikit-learn ships or makes."""
    return [*BUILT_IN, *(FROM_FILES if folder else ())]


def tasks(folder: Path, name: str, seed: int) -> Iterator[Task]:
    """One data set under each imbalance, with and without copies, at each rate of noise."""
    X, y = BUILT_IN[name]() if name in BUILT_IN else FROM_FILES[name](folder)
    y = np.unique(y, return_inverse=True)[1]
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    one_unit, n_classes = name in ONE_UNIT, y.max() + 1
    for imbalance, copies in product(IMBALANCES, (False, True)):
        items = _draw(y, imbalance, ITEMS // 2 if copies else ITEMS, rng)
        test = rng.permutation(np.setdiff1d(np.arange(len(y)), items))[:TEST_ROWS]
        rows, item = X[items], np.arange(len(items))
        if copies:
            rows, item = _with_copies(rows, 1 if one_unit else X.std(axis=0), rng)
        for noise in NOISES:
            given, moved = y[items], rng.permutation(len(items))[: round(len(items) * noise / 100)]
            given[moved] = (given[moved] + rng.integers(1, n_classes, len(moved))) % n_classes
            labels = given[item], y[items][item]
            yield Task(name, noise, imbalance, copies, one_unit, rows, *labels, X[test], y[test])


def _draw(y: np.ndarray, imbalance: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `count` rows whose class sizes fall geometrically, leaving a third of each class."""
    order = np.argsort(-np.bincount(y), kind="stable")
    shares = np.geomspace(imbalance, 1, len(order))
    unit = min(count / shares.sum(), (2 / 3 * np.bincount(y)[order] / shares).min())
    sizes = np.maximum(np.round(unit * shares).astype(int), 5)
    parts = [rng.permutation(np.flatnonzero(y == c))[:n] for c, n in zip(order, sizes, strict=True)]
    return rng.permutation(np.concatenate(parts))


def _with_copies(X: np.ndarray, units: Any, rng: np.random.Generator) -> Data:
    """The rows and their copies in random order, and the item that each one shows."""
    item = rng.permutation(np.repeat(np.arange(len(X)), rng.choice(GROUP_SIZES, len(X))))
    distances = euclidean_distances(X / units)
    nearest = np.where(distances > 1e-3 * distances.mean(), distances, np.inf).min(axis=1)
    steps = (rng.standard_normal((len(item), len(X))) @ (X - X.mean(axis=0))).astype(X.dtype)
    steps *= (JITTER * nearest[item] / np.linalg.norm(steps / units, axis=1))[:, None]
    return X[item] + steps, item
