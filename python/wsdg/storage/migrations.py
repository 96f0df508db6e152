"""Bring an older model file's manifest up to date, one version at a time.

A step spells out the names of its two versions, and uses nothing that later code could change.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

Manifest = dict[str, Any]
Arrays = dict[str, np.ndarray]


def migrate(manifest: Manifest, arrays: Arrays, version: int) -> Manifest:
    """The manifest as `version` would have written it."""
    for older in range(manifest["version"], version):
        manifest = _STEPS[older](manifest, arrays)
    return manifest


def _from_1(manifest: Manifest, arrays: Arrays) -> Manifest:
    """Version 1 had one estimator for both methods, and named things as its Python code did."""
    parameters = dict(manifest["parameters"])
    selection = parameters.pop("selection")
    planes = {"C2": 1.0, "max_planes": 50, "C3": 1.0, "C4": 0.1, "privileged_penalty": 10.0}
    planes_only = {**planes, "privileged_kernel": "linear"}
    published = selection == "planes" or any(parameters[name] != "auto" for name in planes_only)
    if published:
        kernel = "linear" if parameters["gamma"] == "auto" else "rbf"
        shared = {"C1": 1.0, "n_domains": 2, "bag_size": 5, "tol": 1e-3, "max_iter": 2000}
        meant = {**planes_only, **shared, "kernel": kernel}
        parameters |= {name: value for name, value in meant.items() if parameters[name] == "auto"}
    else:
        parameters = {name: value for name, value in parameters.items() if name not in planes_only}

    state = {name.removesuffix("_"): value for name, value in manifest["state"].items()}
    scorer = state.pop("scorer")["Scorer"]
    heads = [head["Head"] for head in scorer["heads"]["tuple"]]
    terms = [{"map": {"feature_map": h["map"]["FeatureMap"]}, "coef": h["coef"]} for h in heads]
    decision = {
        "scaler": {"scaler": scorer["scaler"]["Scaler"]},
        "terms": {"tuple": [{"term": term} for term in terms]},
        "intercept": scorer["intercept"],
        "n_domains": scorer["n_domains"],
    }
    n_domains = arrays[state["domain_probabilities"]["array"]].shape[1]
    state |= {
        "decision": {"decision": decision},
        "adaptation": state["adaptation"] and {"correction": state["adaptation"]["Correction"]},
        "source": {"source_summary": state["source"]["SourceSummary"]},
        "verdicts": {"verdicts": state["verdicts"]["Verdicts"] | {"reasons": None}},
        "scope": None,
        "name_prior": None,
        "domain_names": {"list": [f"domain {number}" for number in range(n_domains)]},
    }
    estimator = "published" if published else "default"
    return {"estimator": estimator, "parameters": parameters, "state": state}


_STEPS: dict[int, Callable[[Manifest, Arrays], Manifest]] = {1: _from_1}
