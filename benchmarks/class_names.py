"""What the class names add to the classifier, on photos from another source and on a crawl's own.

python benchmarks/class_names.py --data DIR [--only pairs own poor settings]

DIR holds unpacked crawls: NAME/search/CLASS/, NAME/key.csv and perhaps NAME/test/CLASS/.
"""

import argparse
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.model_selection import StratifiedKFold
from wsdg import WSDGClassifier
from wsdg.classifier import UncertainNoiseWarning
from wsdg.embedding import DEFAULT_ENCODER, embed, text_half
from wsdg.names import ClassNames, prior
from wsdg.sources import load_source

TOLLS = (0, 0.01, 0.03, 0.1)
Row = tuple[str, str, float]


@dataclass(frozen=True)
class Task:
    name: str
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray

    def fit(self, names: ClassNames) -> WSDGClassifier:
        return WSDGClassifier(verbose=False).fit(self.X, self.y, names=names)

    def accuracy(self, model: WSDGClassifier) -> float:
        return 100 * model.score(self.X_test, self.y_test)


@dataclass(frozen=True)
class Crawl:
    pair: Task  # with no test rows if the crawl has none
    verdicts: np.ndarray  # of the search results; a crawl without a key counts as right

    @classmethod
    def read(cls, root: Path) -> "Crawl":
        search = embed(load_source(root / "search"), DEFAULT_ENCODER).source
        test = search.take(np.arange(0))
        if (root / "test").exists():
            test = embed(load_source(root / "test"), DEFAULT_ENCODER).source
        key = pd.read_csv(root / "key.csv", index_col="file")["verdict"]
        verdicts = key[[f"search/{id}" for id in search.ids]].to_numpy(object)
        if (verdicts == "unsure").all():
            verdicts[:] = "right"
        sides = search.features, np.array(search.labels), test.features, np.array(test.labels)
        return cls(Task(root.name, *sides), verdicts)

    def split(self, name: str, held_out: np.ndarray, tested: np.ndarray) -> Task:
        X, y = self.pair.X, self.pair.y
        return Task(name, X[~held_out], y[~held_out], X[tested], y[tested])

    def other_shifts(self) -> Iterator[Task]:
        """From the test photos back to the crawl, and from the photos to the drawings and toys."""
        pair, depictions = self.pair, self.verdicts == "depiction"
        if len(pair.y_test):
            rows = (self.verdicts == "right") & np.isin(pair.y, pair.y_test)
            yield Task(f"{pair.name} back", pair.X_test, pair.y_test, pair.X[rows], pair.y[rows])
        if depictions.sum() >= 40:
            yield self.split(f"{pair.name} drawn", depictions, depictions)


def calibration_error(chances: np.ndarray, right: np.ndarray) -> float:
    """Between confidence and accuracy, over ten bins of equal size, in points."""
    excess = (chances.max(axis=1) - right)[np.argsort(chances.max(axis=1))]
    return 100 * sum(abs(part.sum()) for part in np.array_split(excess, 10)) / len(right)


def pairs(tasks: list[Task], names: ClassNames) -> Iterator[Row]:
    for task in tasks:
        plain, named = task.fit(replace(names, anonymous=True)), task.fit(names)
        chances = {
            "no names": plain.predict_proba(task.X_test),
            "no names, adapted": plain.adapt(task.X_test).predict_proba(task.X_test),
            "names alone": softmax(named.name_prior_.logits(task.X_test), axis=1),
            "default": named.predict_proba(task.X_test),
            "default, adapted": named.adapt(task.X_test).predict_proba(task.X_test),
        }
        for method, each in chances.items():
            right = named.classes_[each.argmax(axis=1)] == task.y_test
            yield f"accuracy: {method}", task.name, 100 * right.mean()
            yield f"calibration error: {method}", task.name, calibration_error(each, right)
        yield "weight of the classifier, %", task.name, 100 * named.name_prior_.classifier_weight
        yield "weight of the names, %", task.name, 100 * named.name_prior_.name_weight


def own(crawls: list[Crawl], names: ClassNames) -> Iterator[Row]:
    for crawl in crawls:
        y = crawl.pair.y
        for _, fold in StratifiedKFold(5, shuffle=True, random_state=0).split(y, y):
            held_out = np.isin(np.arange(len(y)), fold)
            task = crawl.split(crawl.pair.name, held_out, held_out & (crawl.verdicts == "right"))
            yield "no names", task.name, task.accuracy(task.fit(replace(names, anonymous=True)))
            yield "default", task.name, task.accuracy(task.fit(names))


def poor(tasks: list[Task], names: ClassNames) -> Iterator[Row]:
    for task in tasks:
        classes = np.unique(task.y).tolist()
        codes = {label: f"c{number}" for number, label in enumerate(classes)}
        words = [names.of(label) for label in classes]
        cases = [
            ("codes", codes),
            *(("a third are codes", dict(list(codes.items())[at::3])) for at in range(3)),
            ("each is the next class's", dict(zip(classes, words[1:] + words[:1], strict=True))),
            ("first four letters", {c: w[:4] for c, w in zip(classes, words, strict=True)}),
        ]
        yield "no names", task.name, task.accuracy(task.fit(replace(names, anonymous=True)))
        for case, given in cases:
            yield case, task.name, task.accuracy(task.fit(replace(names, words=given)))


def settings(tasks: list[Task], names: ClassNames) -> Iterator[Row]:
    def at_random(points: np.ndarray, _: Any) -> np.ndarray:
        return np.random.default_rng(0).integers(4, size=len(points))

    for task in tasks:
        for held_out, quarters in (("domains", prior.quarters), ("random rows", at_random)):
            for toll in TOLLS:
                with patch.multiple(prior, TOLL=toll, quarters=quarters):
                    yield f"{held_out}, toll {toll}", task.name, task.accuracy(task.fit(names))


def show(title: str, rows: Iterator[Row]) -> None:
    frame = pd.DataFrame(rows, columns=["case", "task", "value"])
    table = frame.pivot_table("value", "case", "task", sort=False)
    print(f"\n{title}\n{table.assign(mean=table.mean(axis=1)).round(1).to_string()}", flush=True)


def main() -> None:
    parts = ["pairs", "own", "poor", "settings"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder of unpacked crawls")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UncertainNoiseWarning)
    crawls = [Crawl.read(key.parent) for key in sorted(arguments.data.glob("*/key.csv"))]
    real = [crawl.pair for crawl in crawls if len(crawl.pair.y_test)]
    others = [task for crawl in crawls for task in crawl.other_shifts()]
    names = ClassNames({}, text_half(DEFAULT_ENCODER))
    tables = [
        ("pairs", "Photos from another source", pairs(real, names)),
        ("pairs", "Other shifts", pairs(others, names)),
        ("own", "Accuracy on a crawl's held-out right pictures", own(crawls, names)),
        ("poor", "Accuracy with poor names", poor(real, names)),
        ("settings", "Accuracy by what is held out", settings(real, names)),
        ("settings", "The same on other shifts", settings(others, names)),
    ]
    for part, title, rows in tables:
        if part in arguments.only:
            show(title, rows)


if __name__ == "__main__":
    main()
