"""What `adapt` gains on a shifted target, beside skada, and what it costs on awkward targets.

python benchmarks/adaptation.py --data DIR --seed 7
"""

from __future__ import annotations

import argparse
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score
from tasks import Task, tasks
from wsdg import LatentDomains, WSDGClassifier
from wsdg.classifier import NoSignalWarning, UncertainNoiseWarning

DATA_SETS = ["gas_drift", "pacs_dinov2", "office_caltech_surf", "amazon_reviews"]


def flipped(folder: Path, name: str, seed: int) -> Iterator[Task]:
    return (task for task in tasks(folder, name, seed) if task.noise == "flip")


def unshifted(folder: Path, name: str, seed: int) -> Task:
    """A task whose test rows are a random half of the same domains."""
    data = dict(np.load(folder / f"{name}.npz"))
    del data["domain"]
    with tempfile.TemporaryDirectory() as scratch:
        np.savez(Path(scratch) / name, **data)
        return next(flipped(Path(scratch), name, seed))


def awkward(y: np.ndarray, rng: np.random.Generator) -> Iterator[tuple[str, np.ndarray]]:
    """Target rows in other class proportions."""
    classes = rng.permutation(np.unique(y))
    main, rest = np.flatnonzero(y == classes[0]), rng.permutation(np.flatnonzero(y != classes[0]))
    yield "one class is 70%", np.r_[main, rest[: len(main) * 3 // 7]]
    yield "half the classes absent", np.flatnonzero(np.isin(y, classes[len(classes) // 2 :]))


def gain(model: Any, seen: np.ndarray, X: np.ndarray, y: np.ndarray) -> float:
    return 100 * (model.adapt(seen).score(X, y) - model.score(X, y))


def safety(model: Any, task: Task, rng: np.random.Generator) -> Iterator[tuple[str, float]]:
    X, y = task.X_test, task.y_test
    for _ in range(3):
        for size in (20, 100):
            yield f"{size} rows", gain(model, rng.permutation(X)[:size], X, y)
        for case, rows in awkward(y, rng):
            yield case, gain(model, X[rows], X[rows], y[rows])


def through_skada(adapter: Any, task: Task) -> float:
    """Accuracy of the same classifier, trained again on features that the adapter aligned."""
    source = np.r_[np.ones(len(task.X), bool), np.zeros(len(task.X_test), bool)]
    both, sides = np.r_[task.X, task.X_test], np.where(source, 1, -2)
    aligned = adapter.fit_transform(both, sample_domain=sides)
    return WSDGClassifier().fit(aligned[source], task.given).score(aligned[~source], task.y_test)


def methods(model: Any, task: Task, peers: bool) -> Iterator[tuple[str, float]]:
    yield "adapt", model.adapt(task.X_test).score(task.X_test, task.y_test)
    if peers:
        from skada import CORALAdapter, SubspaceAlignmentAdapter

        yield "CORAL", through_skada(CORALAdapter(), task)
        for count in (30, 100):
            adapter = SubspaceAlignmentAdapter(count, random_state=0)
            yield f"subspace alignment, {count}", through_skada(adapter, task)


def show(title: str, records: list[tuple[str, str, float]], digits: int) -> None:
    frame = pd.DataFrame(records, columns=["case", "data", "value"])
    table = frame.pivot_table("value", "case", "data", sort=False)
    print(f"\n{title}\n{table.assign(mean=table.mean(axis=1)).round(digits).to_string()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder of .npz data sets")
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--no-peers", action="store_true", help="skip skada, which takes minutes")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", NoSignalWarning)
    warnings.simplefilter("ignore", UncertainNoiseWarning)
    rng = np.random.default_rng(arguments.seed)
    indices, before, gains, seconds, costs = [], [], [], [], []
    for name in DATA_SETS:
        for task in flipped(arguments.data, name, arguments.seed):
            found = LatentDomains().fit_predict(task.X, task.given)
            indices.append(("auto", name, adjusted_rand_score(task.domain, found)))
            model = WSDGClassifier().fit(task.X, task.given)
            base = model.score(task.X_test, task.y_test)
            before.append(("unadapted", name, 100 * base))
            clock = time.process_time()
            for method, accuracy in methods(model, task, not arguments.no_peers):
                gains.append((method, name, 100 * (accuracy - base)))
                seconds.append((method, name, time.process_time() - clock))
                clock = time.process_time()
            costs += [(case, name, value) for case, value in safety(model, task, rng)]
        task = unshifted(arguments.data, name, arguments.seed)
        model = WSDGClassifier().fit(task.X, task.given)
        costs.append(("no shift", name, gain(model, task.X_test, task.X_test, task.y_test)))
        costs += [(f"no shift, {case}", name, value) for case, value in safety(model, task, rng)]
    show("Adjusted Rand index of the discovered domains", indices, 2)
    show("Accuracy (%)", before, 1)
    show("Points gained", gains, 1)
    show("CPU seconds to adapt and predict", seconds, 3)
    show("Points gained by adapt on awkward targets", costs, 1)


if __name__ == "__main__":
    main()
