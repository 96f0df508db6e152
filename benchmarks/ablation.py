"""The scoreboard with each part of the default taken out in turn.

python benchmarks/ablation.py --data DIR [--seeds 0 1]
"""

import argparse
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scoreboard import score_model, summary
from tasks import Task, data_sets, tasks
from wsdg import WSDGClassifier
from wsdg.held_out.ridge import Rule

# name: (the estimator's settings, what to replace inside wsdg)
VARIANTS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "the default": ({}, {}),
    "given labels, not soft ones": ({}, {"solvers.squared.GIVEN_SHARE": 1.0}),
    "no second round": ({}, {"selection.rounds.SECOND_SHARE": 0.0}),
    "no last round": ({}, {"solvers.squared.LAST_SHARE": 0.0}),
    "no echo correction": ({}, {"selection.rounds.ECHO_OVERLAP": 0.0}),
    "no junk state": ({}, {"selection.noise.IN_SCOPE_ROWS": 1e6}),
    "wrong labels taken as random": ({}, {"selection.noise.TRANSITION_ROWS": 1e4}),
    "no sharp filter": ({}, {"selection.witnesses.RULES": (Rule(1.0, 1.0),)}),
    "linear only": ({"kernel": "linear"}, {}),
    "Gaussian only": ({"kernel": "rbf"}, {}),
    "class sizes not evened": ({}, {"solvers.squared.BALANCING": 0.0}),
    "cross-validated penalty as it is": ({}, {"solvers.squared.RULE": Rule(1.0, 0.0)}),
    "copies not merged": ({}, {"selection.rounds.find_leaders": lambda r: np.arange(len(r))}),
    "no rank prior": ({}, {"selection.priors.MIN_GAIN": np.inf}),
    "one domain": ({"n_domains": 1}, {}),
}


def run(task: Task) -> list[dict[str, Any]]:
    """Every variant on one task, in single precision for speed."""
    warnings.simplefilter("ignore")
    rows = []
    for name, (settings, replaced) in VARIANTS.items():
        with ExitStack() as stack:
            for target, value in replaced.items():
                stack.enter_context(patch(f"wsdg.{target}", value))
            model = WSDGClassifier(**settings).fit(task.X.astype(np.float32), task.given)
        rows.append({"method": name, **score_model(task, model)})
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder of .npz data sets")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    args = parser.parse_args()
    every = (t for s in args.seeds for n in data_sets(args.data) for t in tasks(args.data, n, s))
    scores = pd.DataFrame(sum(Parallel(-1)(delayed(run)(task) for task in every), []))
    table = summary(scores, "accuracy")[["NOISY", "CLEAN"]]
    for value in ("auc", "quality error", "junk recall"):
        table[value] = summary(scores, value)["NOISY"]
    print(table.round(1).to_string())


if __name__ == "__main__":
    main()
