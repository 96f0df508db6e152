"""The published method: discover domains, then select rows by cutting planes on a hinge loss."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax
from tqdm import tqdm

from wsdg.domains import distinctive_domains
from wsdg.features.blocks import blocks, working_type
from wsdg.features.decision import DecisionFunction, Term
from wsdg.features.maps import FeatureMap, Kernel
from wsdg.features.rows import Rows
from wsdg.features.scaling import Scaler, describe_columns
from wsdg.features.text import term_frequencies
from wsdg.features.training import Training
from wsdg.held_out import fit_held_out
from wsdg.published.margin import Privileged, gram_if_faster, solve_margin
from wsdg.settings import Settings
from wsdg.solution import Solution

BAG_SIZE, DOMAINS = 5, 2
MAX_KERNEL_BYTES = 2**32


def fit_planes(
    training: Training, settings: Settings, rng: np.random.Generator, bar: tqdm
) -> Solution:
    """Solve the relaxed problem (19) on X as it was given."""
    labels, n_classes = training.labels, len(training.classes)
    scaler, feature_map, features = _space(
        training.X, training.index, settings.kernel, settings.gamma
    )
    is_gram = feature_map.landmarks is not None
    gram = features if is_gram else gram_if_faster(features)
    domains = training.domains
    if domains is None:
        count, seed = settings.n_domains or DOMAINS, int(rng.integers(2**31))
        domains = distinctive_domains(
            features if gram is None else gram,
            labels,
            count,
            precomputed=gram is not None,
            random_state=seed,
        )

    solution = solve_margin(
        features,
        labels,
        n_classes=n_classes,
        bags=training.bags_in_order(BAG_SIZE) if training.bags is None else training.bags,
        domain_weights=domains,
        is_gram=is_gram,
        gram=gram,
        eta=_estimate_eta(training, settings, rng) if settings.eta is None else settings.eta,
        sample_weight=training.weights,
        verified=training.verified,
        privileged=None if training.privileged is None else _privileged(training, settings),
        progress=lambda n_iter, _planes, _gap: bar.update(n_iter - bar.n),
        **settings.given("C1", "C2", "max_planes", "tol", "max_iter"),
    )
    coef = solution.coef.reshape(solution.intercept.size, -1).T
    term = Term(feature_map, coef.astype(scaler.centre.dtype))
    decision = DecisionFunction(scaler, (term,), solution.intercept.ravel(), domains.shape[1])
    memberships = domains / domains.sum(axis=1, keepdims=True)
    return Solution(
        decision,
        _posterior(decision, training, solution.selection),
        solution.selection,
        domains=memberships,
        typicality=memberships.max(axis=1),
        objective=solution.objective,
        duality_gap=solution.duality_gap,
        n_iter=solution.n_iter,
        converged=solution.converged,
        used_text=training.privileged is not None,
    )


def _space(
    X: Any, index: np.ndarray, kernel: Kernel, gamma: float | None
) -> tuple[Scaler, FeatureMap, Any]:
    """The rows themselves for a linear kernel, and otherwise their kernel matrix."""
    dtype = working_type(X)
    rows = Rows(X, index, Scaler(np.zeros(X.shape[1], dtype), np.ones(X.shape[1], dtype)))
    if kernel == "auto":
        kernel = "linear" if gamma is None else "rbf"
    if kernel == "linear":
        return rows.scaler, FeatureMap(), rows.raw().astype(dtype, copy=False)
    if kernel == "precomputed" and len(index) == X.shape[0] and not sparse.issparse(X):
        return rows.scaler, FeatureMap.against(rows, kernel), X
    size = len(index) ** 2 * dtype.itemsize
    if size > MAX_KERNEL_BYTES:
        raise ValueError(
            f"A kernel matrix on {len(index):,} rows would take {size / 2**30:.1f} GiB, and the "
            f"limit is {MAX_KERNEL_BYTES // 2**30} GiB. Use kernel='linear', or the default "
            "WSDGClassifier(), which approximates the kernel."
        )
    if kernel == "rbf":
        columns = describe_columns(X, index, np.ones(len(index)))
        rows = Rows(X, index, columns.centring())
        gamma = gamma or 1 / (float(columns.deviation @ columns.deviation) or 1.0)
    feature_map = FeatureMap.against(rows, kernel, gamma or 1.0)
    matrix = np.empty((len(index), len(index)), dtype)
    for block in blocks(len(index), len(index) // 8):
        matrix[block] = feature_map(rows.take(block))
    return rows.scaler, feature_map, matrix


def _privileged(training: Training, settings: Settings) -> Privileged:
    text, kernel = training.privileged, settings.privileged_kernel
    if isinstance(text, list):
        text = term_frequencies(text)
    if kernel == "precomputed":
        if text.shape[1] != training.X.shape[0]:
            raise ValueError("With privileged_kernel='precomputed', privileged must be square.")
        text = text[:, training.index]
    _, feature_map, features = _space(text, np.arange(text.shape[0]), kernel, None)
    given = settings.given("C3", "C4", penalty="privileged_penalty")
    return Privileged(features, is_gram=feature_map.landmarks is not None, **given)


def _estimate_eta(training: Training, settings: Settings, rng: np.random.Generator) -> np.ndarray:
    judged = fit_held_out(training, Settings(**settings.given("kernel", "gamma")), rng)
    labels = training.labels
    right = judged.posterior[np.arange(len(labels)), labels]
    return np.bincount(labels, right) / np.bincount(labels)


def _posterior(decision: DecisionFunction, training: Training, selection: np.ndarray) -> np.ndarray:
    """h̄ on the given label, and the rest shared among the other classes by their scores."""
    own = np.arange(len(selection)), training.labels
    posterior = np.zeros((len(selection), len(training.classes) + 1), np.float32)
    doubted = np.flatnonzero(selection < 1)
    for block in blocks(len(doubted), training.X.shape[1]):
        rows = doubted[block]
        logits = decision.logits(training.X[training.index[rows]])
        logits[np.arange(len(rows)), training.labels[rows]] = -np.inf
        posterior[rows, :-1] = softmax(logits, axis=1) * (1 - selection[rows, None])
    posterior[own] = selection
    return posterior
