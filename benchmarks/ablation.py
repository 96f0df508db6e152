"""The scoreboard and the ordinary data sets, with each part of the default taken out in turn.

python benchmarks/ablation.py --data DIR [--only "PART" ...]
"""

import argparse
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import ordinary
import ordinary_tasks
import pandas as pd
from joblib import Parallel, delayed
from scoreboard import score_model, summary
from tasks import data_sets, tasks
from wsdg import WSDGClassifier
from wsdg.features.near_duplicates import Copies

# What to replace inside wsdg, for each part that is taken out.
VARIANTS: dict[str, dict[str, Any]] = {
    "the default": {},
    "one round": {"constants.ROUNDS": 1},
    "two rounds": {"constants.ROUNDS": 2},
    "copies not merged": {"held_out.fit.find_copies": lambda rows, *_: Copies.none(len(rows))},
    "no cautious reading": {"constants.CAUTIOUS_SHARE": 1.0},
    "class sizes not evened": {"constants.SIZE_SLACK": 0.0},
    "no linear correction": {"constants.CORRECTION_ROWS": 1e9},
    "no prior for wrong labels": {"constants.WRONG_ROWS": 0.0},
    "no prior for few classes": {"constants.FEW_CLASS_ROWS": 0.0},
}


@contextmanager
def variant(name: str) -> Iterator[None]:
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        for target, value in VARIANTS[name].items():
            stack.enter_context(patch(f"wsdg.{target}", value))
        yield


def run(folder: Path, name: str) -> dict[str, Any]:
    """One variant's means on both benchmarks, on seed 0."""
    with variant(name):
        scores = pd.DataFrame(
            {"method": name, **score_model(task, WSDGClassifier().fit(task.X, task.given))}
            for data in data_sets(folder)
            for task in tasks(folder, data, 0)
        )
        plain = pd.concat(
            ordinary.score_all(ordinary.run_own, folder, data, 0)
            for data in ordinary_tasks.names(folder)
        )
    return {
        **summary(scores, "accuracy").loc[name, ["NOISY", "CLEAN"]],
        "AUC": summary(scores, "auc").loc[name, "NOISY"],
        "ordinary accuracy": plain["accuracy"].mean(),
        "ordinary F1": plain["f1"].mean(),
        "most right labels flagged": max(
            plain["flagged"].max(), scores.loc[scores["noise"] == "clean", "flagged"].max()
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the feature sets and tables/")
    parser.add_argument("--only", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    args = parser.parse_args()
    rows = Parallel(-1)(delayed(run)(args.data, name) for name in args.only)
    print(pd.DataFrame(rows, args.only).round(1).to_string())


if __name__ == "__main__":
    main()
