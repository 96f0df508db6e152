"""Fit the weights of the junk model on crawls with a key, and score them leaving one crawl out.

    python benchmarks/junk_weights.py --data DIR

DIR is as in crawls.py. Each crawl counts twice, with its names and with codes for names, and its
depictions count as right.
"""

import argparse
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
from crawls import detection, naming, read_key, unpack
from scipy.optimize import minimize
from scipy.special import expit
from wsdg import WSDGClassifier
from wsdg.embedding import embed, text_half
from wsdg.held_out import class_posteriors
from wsdg.junk import CrawlScope
from wsdg.names import ClassNames
from wsdg.sources import Source, load_source

WEIGHTS = [
    *("crawl.INTERCEPT", "typicality.DISTANCE_WEIGHT", "style.DOCUMENT_WEIGHT"),
    *("style.DEPICTION_WEIGHT", "names.MARGIN_WEIGHT", "names.TRUSTED_WEIGHT"),
]
PRECISION = np.array([0.001, 0.001, 1, 0.1, 1, 0.1])  # a weak pull of each weight towards 0
DEPICTION_COST = 2.0  # whether they stay is the user's choice, so flagging one costs more
LEAN = 1.0  # log-odds added under a trusted name, where flags are precise enough to spend some


class Case(NamedTuple):
    crawl: str
    kind: str
    source: Source
    names: ClassNames
    key: pd.DataFrame
    cues: np.ndarray  # (rows, weights)
    labelled_right: np.ndarray  # each label's chance before the cues


def cases_of(crawl: str, root: Path) -> list[Case]:
    embedding = embed(load_source(root / "search"))
    source, text = embedding.source, text_half(embedding.record)
    X, key = source.features, read_key(root).loc[source.ids]
    classes, labels = np.unique(source.labels, return_inverse=True)
    posterior = class_posteriors(X, labels, len(classes))
    rows, codes, result = np.arange(len(X)), posterior.argmax(axis=1), []
    for kind in ("given", "codes"):
        names = ClassNames(naming(kind, crawl, key).get("describe", {}), text)
        scope, odds = CrawlScope.of(X, codes, classes, names)
        others = (scope.style.log_odds(X) + scope.names.log_odds(X))[rows, codes] + scope.intercept
        lead, depicted = scope.style.measure(X)
        trust = scope.names.trust[codes]
        cues = np.c_[
            np.ones(len(X)),
            (odds - others) / scope.typicality.weights[0],
            np.maximum(lead - scope.style.allowances[codes], 0),
            depicted,
            trust * scope.names.margins(X)[rows, codes],
            trust,
        ]
        right = np.clip(posterior[rows, labels], 1e-4, 1 - 1e-4)
        result.append(Case(crawl, kind, source, names, key, cues, right))
    return result


def fit_weights(cases: list[Case]) -> np.ndarray:
    """By the likelihood of the key, where a label is right if it passes both tests."""
    judged = np.concatenate([case.key["verdict"] != "unsure" for case in cases])
    cues, right, bad = (
        np.concatenate(parts)[judged]
        for parts in zip(*((c.cues, c.labelled_right, c.key["bad"]) for c in cases), strict=True)
    )

    kinds = np.concatenate([case.key["verdict"] for case in cases])[judged]
    costs = np.where(kinds == "depiction", DEPICTION_COST, 1)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = cues @ weights
        quality = right * expit(-odds)
        value = costs @ np.where(bad, -np.log1p(-quality), np.logaddexp(0, odds))
        slopes = costs * expit(odds) * np.where(bad, -quality / (1 - quality), 1)
        return value + PRECISION @ weights**2, cues.T @ slopes + 2 * PRECISION * weights

    return (
        minimize(loss, np.zeros(len(WEIGHTS)), jac=True, method="L-BFGS-B").x
        + LEAN * np.eye(len(WEIGHTS))[-1]
    )


def score(case: Case, weights: np.ndarray) -> dict[str, object]:
    with ExitStack() as stack:
        for name, value in zip(WEIGHTS, weights, strict=True):
            stack.enter_context(patch(f"wsdg.junk.{name}", value))
        model = WSDGClassifier().fit(case.source.features, case.source.labels, names=case.names)
    found = detection(case.key, pd.Series(model.label_quality_, case.source.ids))
    return {"names": case.kind, "crawl": case.crawl, **found}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    with tempfile.TemporaryDirectory() as work:
        crawls = unpack(parser.parse_args().data, Path(work))
        keyed = {name: root for name, root in crawls.items() if read_key(root)["bad"].any()}
        cases = [case for name, root in keyed.items() for case in cases_of(name, root)]
    print(pd.Series(fit_weights(cases), WEIGHTS).round(2).to_string(), end="\n\n")
    table = pd.DataFrame(
        score(case, fit_weights([other for other in cases if other.crawl != case.crawl]))
        for case in cases
    ).set_index(["names", "crawl"])
    print(f"Each crawl with the weights of the others\n{table.sort_index().round(1)}\n")
    print(table.groupby("names").mean().round(1))


if __name__ == "__main__":
    main()
