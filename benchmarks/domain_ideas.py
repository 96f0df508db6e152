"""Three ways to use domains in the classifier, on the noisy tasks whose true domains are known.

python benchmarks/domain_ideas.py --data DIR [--seeds 0 1]

Each starts from a plain form of the default: a linear plus a Gaussian kernel ridge regression on
its soft labels. Each is tried with the discovered domains and with the true ones.
"""

import argparse
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel
from sklearn.preprocessing import KernelCenterer, normalize
from tasks import Task, data_sets, tasks
from wsdg import LatentDomains
from wsdg.held_out import class_posteriors

KERNELS = ((linear_kernel, 1.5), (lambda A, B: rbf_kernel(A, B, gamma=1.0), 0.3))
Fit = Callable[[np.ndarray, np.ndarray, float, np.ndarray], np.ndarray]


def plain(K: np.ndarray, targets: np.ndarray, penalty: float, _: np.ndarray) -> np.ndarray:
    """Dual coefficients."""
    return np.linalg.solve(K + penalty * np.eye(len(K)), targets)


def shared_part(
    K: np.ndarray, targets: np.ndarray, penalty: float, domains: np.ndarray
) -> np.ndarray:
    """w_cm = w_c + v_cm, with v at 0.3 of w's prior variance. A new domain gets w_c alone."""
    return plain(K + 0.3 * (K + 1) * (domains[:, None] == domains), targets, penalty, domains)


def held_out_domain(
    K: np.ndarray, targets: np.ndarray, penalty: float, domains: np.ndarray
) -> np.ndarray:
    """The penalty with the least squared error on each domain when trained on the others."""

    def error(tried: float) -> float:
        inverse = np.linalg.inv(K + tried * np.eye(len(K)))
        dual, parts = inverse @ targets, [domains == d for d in np.unique(domains)]
        return sum((np.linalg.solve(inverse[np.ix_(p, p)], dual[p]) ** 2).sum() for p in parts)

    best = min(penalty * np.logspace(-1, 1, 5), key=error) if np.ptp(domains) else penalty
    return plain(K, targets, best, domains)


def accuracy(task: Task, soft: np.ndarray, domains: np.ndarray, fit: Fit, damp: float = 0) -> float:
    """`damp` takes that share out of the directions between the domains' mean residuals."""
    residuals = task.X - soft @ (soft.T @ task.X / soft.sum(axis=0)[:, None])
    means = np.array([residuals[domains == d].mean(axis=0) for d in np.unique(domains)])
    directions = np.linalg.svd(means, full_matrices=False)[2][: len(means) - 1]
    X, test = (normalize(A - damp * A @ directions.T @ directions) for A in (task.X, task.X_test))
    targets = soft + (1 - soft.sum(axis=1, keepdims=True)) / soft.shape[1]
    targets, scores = targets / targets.mean(axis=0) - 1, 0
    for kernel, penalty in KERNELS:
        centring = KernelCenterer().fit(K := kernel(X, X))
        dual = fit(centring.transform(K), targets, penalty, domains)
        scores = scores + centring.transform(kernel(test, X)) @ dual
    return 100 * np.mean(np.argmax(scores, axis=1) == task.y_test)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder of .npz data sets")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    ideas = {
        "shared part": (shared_part, 0.0),
        "held-out domain": (held_out_domain, 0.0),
        "damped directions": (plain, 0.8),
    }
    rows = []
    every = (t for s in args.seeds for n in data_sets(args.data) for t in tasks(args.data, n, s))
    for task in (task for task in every if task.domain is not None and task.noise != "clean"):
        soft = class_posteriors(task.X, task.given, task.given.max() + 1).astype(float)
        found = LatentDomains(n_domains="auto").fit(task.X, task.given).labels_
        true = np.unique(task.domain, return_inverse=True)[1]
        base = accuracy(task, soft, found, plain)
        for kind, domains in (("discovered", found), ("true", true)):
            for idea, settings in ideas.items():
                gain = accuracy(task, soft, domains, *settings) - base
                rows.append({"data": task.data, "domains": kind, "idea": idea, "gain": gain})
    table = pd.DataFrame(rows).pivot_table("gain", ["idea", "domains"], "data")
    print(table.assign(mean=table.mean(axis=1)).round(2).to_string())


if __name__ == "__main__":
    main()
