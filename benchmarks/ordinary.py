"""Flags and accuracy on ordinary data, beside cleanlab and tuned scikit-learn.

python benchmarks/ordinary.py [--data DIR] [--seeds 0 1] [--peers FILE] [--only NAME ...]

DIR holds the feature sets and tables/. The peers' scores are kept in FILE, so that they run once.
"""

import argparse
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from ordinary_tasks import Task, names, tasks
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from wsdg import WSDGClassifier

KEYS = ["data", "seed", "imbalance", "copies", "noise"]
Results = dict[str, tuple[np.ndarray, np.ndarray | None]]
"""For each method, its test labels, and its flags on the training rows if it gives any."""


def run_own(task: Task) -> Results:
    model = WSDGClassifier().fit(task.X, task.given)
    return {"wsdg": (model.predict(task.X_test), model.label_quality_ < 0.5)}


def run_peers(task: Task) -> Results:
    """On standardised columns, or on columns of one unit that are scaled together."""
    from cleanlab.classification import CleanLearning

    scaler = StandardScaler(with_std=not task.one_unit).fit(task.X)
    X, test, y = scaler.transform(task.X), scaler.transform(task.X_test), task.given
    if task.one_unit:
        X, test = (rows / np.sqrt(X.var(axis=0).sum()) for rows in (X, test))
    logistic, gamma = LogisticRegression(max_iter=300), 1 / X.var(axis=0).sum()
    cleanlab = CleanLearning(logistic, seed=0, find_label_issues_kwargs={"n_jobs": 1}).fit(X, y)
    grid = {"C": [0.01, 0.1, 1, 10, 100]}
    tuned = GridSearchCV(logistic, grid, cv=3, scoring="neg_log_loss").fit(X, y)
    svm = GridSearchCV(SVC(kernel="precomputed"), {"C": [0.3, 1, 3, 10, 100]}, cv=3)
    svm.fit(rbf_kernel(X, gamma=gamma), y)
    return {
        "cleanlab": (cleanlab.predict(test), cleanlab.label_issues_df["is_label_issue"].to_numpy()),
        "logistic cv": (tuned.predict(test), None),
        "ridge cv": (RidgeClassifierCV(np.logspace(-2, 3, 11)).fit(X, y).predict(test), None),
        "rbf svm cv": (svm.predict(rbf_kernel(test, X, gamma=gamma)), None),
    }


def score(task: Task, predicted: np.ndarray, flags: np.ndarray | None) -> dict[str, float]:
    """In percent. Accuracy weighs the classes as the training set does, and `balanced` equally."""
    recalls = 100 * np.bincount(task.y_test, predicted == task.y_test) / np.bincount(task.y_test)
    scores = {
        "accuracy": np.average(recalls, weights=np.bincount(task.truth)),
        "balanced": recalls.mean(),
    }
    wrong = task.given != task.truth
    if flags is not None and wrong.any():
        scores["f1"] = 200 * (flags & wrong).sum() / (flags.sum() + wrong.sum())
    elif flags is not None:
        scores["flagged"] = 100 * flags.mean()
    return scores


def score_all(run: Callable[[Task], Results], folder: Path, name: str, seed: int) -> pd.DataFrame:
    """A row for each task of one data set and each method."""
    rows: list[dict[str, Any]] = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for task in tasks(folder, name, seed):
            key = dict(
                zip(KEYS, (name, seed, task.imbalance, task.copies, task.noise), strict=True)
            )
            rows += [key | {"method": m} | score(task, *found) for m, found in run(task).items()]
    return pd.DataFrame(rows)


def peer_scores(folder: Path, name: str, seed: int, store: Path | None) -> pd.DataFrame:
    """Stored scores where there are any; fresh ones are added to the store."""
    stored = pd.read_csv(store) if store and store.exists() else pd.DataFrame(columns=KEYS)
    found = stored[(stored["data"] == name) & (stored["seed"] == seed)]
    if found.empty:
        found = score_all(run_peers, folder, name, seed)
        if store:
            found.to_csv(store, mode="a", header=not store.exists(), index=False)
    return found


def compare(own: pd.DataFrame, peers: pd.DataFrame) -> pd.DataFrame:
    """For each task, wsdg's scores and its lead: over cleanlab's flags, and the best accuracy."""
    table = own.set_index(KEYS)[["f1", "flagged", "accuracy", "balanced"]]
    leads = table - peers.groupby(KEYS)[table.columns].max()
    return table.join(leads.add_suffix(" lead"))


def report(table: pd.DataFrame) -> str:
    """The means by data set and by condition, then the mean and the worst case of all tasks."""
    means = [table.groupby(by, sort=False).mean() for by in ("data", "noise", KEYS[2:4])]
    worst = table.min().where(~table.columns.str.startswith("flagged"), table.max())
    misses = {
        "F1 more than 10 below cleanlab's": table["f1 lead"].dropna() < -10,
        "flags 2 points more than cleanlab": table["flagged lead"].dropna() > 2,
        "flags over 15% of right labels": table["flagged"].dropna() > 15,
        "accuracy more than 3 below the best peer's": table["accuracy lead"] < -3,
    }
    parts = [*means, pd.DataFrame({"mean": table.mean(), "worst": worst}).T]
    counts = (f"{what}: {missed.sum()} of {len(missed)} tasks" for what, missed in misses.items())
    return "\n\n".join([*(part.round(1).to_string(na_rep="") for part in parts), "\n".join(counts)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--csv", type=Path, help="write every task's scores here")
    args = parser.parse_args()
    every = [(args.data, n, seed) for seed in args.seeds for n in args.only or names(args.data)]
    peers = pd.concat(peer_scores(*one, args.peers) for one in every)
    table = compare(pd.concat(score_all(run_own, *one) for one in every), peers)
    print(report(table))
    if args.csv:
        table.to_csv(args.csv)


if __name__ == "__main__":
    main()
