"""Time fits beside their peers on the same data and threads, each in a process of its own.

python benchmarks/speed.py [--only default published-5000 ...] [--data DIR] [--seed 0] [--csv FILE]

The ratio is the time of a table's first method over the time of the row's own.
"""

import argparse
import multiprocessing
import resource
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.svm import LinearSVC
from tasks import Task, data_sets, synthetic, tasks
from threadpoolctl import threadpool_limits
from wsdg import WSDGClassifier

ENOUGH_SECONDS, MOST_REPEATS = 4.0, 5


def cleanlab(**options: Any) -> Any:
    from cleanlab.classification import CleanLearning

    return CleanLearning(LogisticRegression(max_iter=300), seed=0, **options)


MODELS: dict[str, Callable[[], Any]] = {
    "wsdg": WSDGClassifier,
    "wsdg + captions": WSDGClassifier,
    "wsdg + vectors": WSDGClassifier,
    "cleanlab": cleanlab,
    "cleanlab, one process": partial(cleanlab, find_label_issues_kwargs={"n_jobs": 1}),
    "RidgeClassifierCV": RidgeClassifierCV,
    "published, bags of one": partial(WSDGClassifier.published, eta=1, bag_size=1, n_domains=1),
    "published": WSDGClassifier.published,
    "LinearSVC": partial(LinearSVC, multi_class="crammer_singer", tol=1e-2),
}
DEFAULT = ("wsdg", "cleanlab", "RidgeClassifierCV")
PUBLISHED = ("published", "LinearSVC")
TEXT = ("wsdg", "wsdg + captions", "wsdg + vectors")


class Work(NamedTuple):
    shape: tuple[Any, ...]  # the arguments of tasks.synthetic, or a data set's name
    methods: tuple[str, ...]
    threads: int | None = None

    @property
    def is_real(self) -> bool:
        return isinstance(self.shape[0], str)


WORK = {
    "default": [Work((20_000, 384, 20), DEFAULT), Work((100_000, 384, 100), DEFAULT)],
    "published": [
        Work((20_000, 384, 20), ("published, bags of one", "LinearSVC")),
        Work((600, 4096, 30, 0.2), PUBLISHED),
    ],
    "published-5000": [Work((5000, 384, 10, 0.2), PUBLISHED)],
    "published-20000": [Work((20_000, 384, 10, 0.2), PUBLISHED)],
    "published-shapes": [
        Work((*shape, 0.2), PUBLISHED)
        for shape in ((500, 384, 10), (2500, 768, 20), (4000, 128, 50), (10_000, 64, 3))
    ],
    "classes": [Work((20_000, 384, 1000, 0.2), ("wsdg", "RidgeClassifierCV"))],
    "cifar10n": [Work(("cifar10n_dinov2",), ("wsdg", "cleanlab, one process"), threads=1)],
    "million": [Work((1_000_000, 384, 100), ("wsdg",))],
    "text": [Work((1000, 384, 10), TEXT), Work((100_000, 384, 100), TEXT)],
    "shapes": [
        Work(shape, DEFAULT) for shape in ((500, 384, 5), (5000, 768, 50), (50_000, 64, 10))
    ],
}


def text_for(task: Task, method: str) -> dict[str, Any]:
    """Captions of the query, three words on the subject and eight on nothing; or 300 numbers."""
    rng, n = np.random.default_rng(0), len(task.truth)
    if method == "wsdg + vectors":
        centres = rng.standard_normal((task.truth.max() + 1, 300), np.float32) / 5
        return {"privileged": centres[task.truth] + rng.standard_normal((n, 300), np.float32)}
    if method == "wsdg + captions":
        about = 10_000 + 30 * task.truth[:, None] + rng.integers(0, 30, (n, 3))
        words = np.c_[-1 - task.given, about, rng.zipf(1.3, (n, 8)) % 10_000].tolist()
        return {"privileged": [" ".join(f"w{word + 1000}" for word in row) for row in words]}
    return {}


def primal_objective(model: Any, task: Task) -> float:
    """Crammer and Singer's at C = 1, with the bias penalised, as both solvers have it."""
    weights = np.c_[model.coef_.reshape(len(model.classes_), -1), model.intercept_.ravel()]
    scores, own = task.X @ weights[:, :-1].T + weights[:, -1], (np.arange(len(task.X)), task.given)
    losses = scores + 1 - scores[own][:, None]
    losses[own] = 0
    return float((weights**2).sum() / 2 + losses.max(axis=1).sum())


def measure(work: Work, method: str, seed: int, data: Path) -> dict[str, Any]:
    """The best of a few fits, and the peak memory of the whole process, X included."""
    warnings.simplefilter("ignore")
    if work.is_real:
        task = next(t for t in tasks(data, work.shape[0], seed) if t.noise in ("flip", "real"))
    else:
        task = synthetic(*work.shape, seed=seed)
    extra, seconds = text_for(task, method), []
    while len(seconds) < MOST_REPEATS and sum(seconds) < ENOUGH_SECONDS:
        model = MODELS[method]()
        with threadpool_limits(work.threads):
            start = time.perf_counter()
            model.fit(task.X, task.given, **extra)
            seconds.append(time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    same_problem = "published, bags of one" in work.methods
    return {
        "work": f"{task.data} {len(task.X):,} x {task.X.shape[1]}, {task.given.max() + 1} classes",
        "method": method,
        "seconds": min(seconds),
        "peak MB": peak / (2**20 if sys.platform == "darwin" else 2**10),
        "X MB": task.X.nbytes / 2**20,
        "accuracy": 100 * np.mean(model.predict(task.X_test) == task.y_test),
        "objective": primal_objective(model, task) if same_problem else np.nan,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=[*WORK, "data"], help="the tables to time")
    parser.add_argument("--data", type=Path, help="the data sets, for 'cifar10n' and 'data'")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--csv", type=Path)
    args = parser.parse_args()
    real = [Work((name,), DEFAULT) for name in data_sets(args.data)] if args.data else []
    groups = WORK | {"data": real}
    works = [work for name in args.only or groups for work in groups[name]]
    if not args.data:
        if {"cifar10n", "data"} & set(args.only or ()):
            parser.error("'cifar10n' and 'data' need --data")
        works = [work for work in works if not work.is_real]
    tables = []
    for work in works:
        rows = []
        for method in work.methods:
            with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
                rows.append(process.submit(measure, work, method, args.seed, args.data).result())
        table = pd.DataFrame(rows)
        table.insert(3, "ratio", table["seconds"][0] / table["seconds"])
        print(table.round(3).to_string(index=False, header=not tables, na_rep=""), flush=True)
        tables.append(table)
    if args.csv:
        pd.concat(tables).to_csv(args.csv, index=False)


if __name__ == "__main__":
    main()
