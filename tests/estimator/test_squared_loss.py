"""The squared-loss solver and the noise model against independent oracles."""

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime
from sklearn.metrics.pairwise import rbf_kernel
from wsdg.features.basis import Basis
from wsdg.features.blocks import WIDE
from wsdg.features.rows import Rows
from wsdg.features.scaling import describe_columns
from wsdg.held_out.noise import _Likelihood, fit_noise
from wsdg.held_out.ridge import Ridge, Rule, measure

SHAPES = [(40, 6, "linear"), (20, 35, "linear"), (30, 4, "rbf")]


def problem(n, d, kernel, seed, penalty=0.7):
    """A fitted ridge, with explicit feature vectors that are built without the product."""
    rng = np.random.default_rng(seed)
    X, targets = rng.standard_normal((n, d)), rng.dirichlet(np.ones(3), n)
    weights, index = rng.uniform(0.2, 2, n), np.arange(n)
    rows = Rows(X, index, describe_columns(X, index, weights).centring())
    basis = Basis(rows, weights, index, kernel, 0.2)
    ridge = Ridge(basis, [(penalty, 1)], weights)
    ridge.fit(measure(basis, targets.__getitem__, 3))
    features = X if kernel == "linear" else np.linalg.cholesky(rbf_kernel(X, gamma=0.2))
    return ridge, features, targets, weights


def refit(features, targets, weights, penalty=0.7):
    design = np.c_[features, np.ones(len(features))]
    penalties = np.diag(np.r_[np.full(features.shape[1], penalty), 0])
    return design, np.linalg.solve(
        design.T * weights @ design + penalties, design.T * weights @ targets
    )


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("shape", SHAPES)
def test_objective_and_scores_match_a_conic_solver(shape, seed):
    ridge, features, targets, weights = problem(*shape, seed)
    w, b = cp.Variable((features.shape[1], 3)), cp.Variable((1, 3))
    fitted = features @ w + np.ones((len(features), 1)) @ b
    loss = cp.sum_squares(np.diag(np.sqrt(weights)) @ (targets - fitted))
    best = cp.Problem(cp.Minimize(loss + 0.7 * cp.sum_squares(w))).solve(solver=cp.CLARABEL)
    assert ridge.objective() == pytest.approx(best, rel=1e-6)
    coef, intercept = ridge.coefficients()
    scores = ridge.basis.map(ridge.basis.rows) @ coef + intercept + ridge.moments.mean
    np.testing.assert_allclose(scores, fitted.value, atol=1e-5)


@pytest.mark.parametrize("shape", SHAPES)
def test_held_out_scores_and_echoes_match_refits_without_the_row(shape):
    ridge, features, targets, weights = problem(*shape, seed=3)
    held_out = ridge.held_out(slice(None), targets)[0]
    for row in range(len(features)):
        others = np.where(np.arange(len(weights)) == row, 0, weights)
        design, smoother = refit(features, np.eye(len(weights)), others)
        influence = design[row] @ smoother - others / others.sum()
        np.testing.assert_allclose(held_out[row], influence @ targets, atol=1e-8)
        echo = np.sqrt(weights[row] * (influence**2 / weights).sum())
        assert ridge.influence[0, row] == pytest.approx(echo, abs=1e-5)


def test_the_chosen_penalty_minimises_generalised_cross_validation():
    rng = np.random.default_rng(0)
    ridge, features, _, weights = problem(80, 20, "linear", 0)
    targets = features @ rng.standard_normal((20, 3)) + 4 * rng.standard_normal((80, 3))
    chosen, _ = Rule(1.0, 0.0).setting(ridge.basis, measure(ridge.basis, targets.__getitem__, 3))

    def error(penalty):
        design, smoother = refit(features, np.eye(80), weights, penalty)
        hat = design @ smoother
        residual = weights @ ((targets - hat @ targets) ** 2).sum(axis=1)
        return residual / (1 - np.trace(hat) / weights.sum()) ** 2

    assert error(chosen) <= 1.001 * min(map(error, np.logspace(-2, 3, 60)))


def test_landmarks_that_span_the_rows_give_the_exact_kernel():
    rng = np.random.default_rng(0)
    X = np.tile(rng.standard_normal((30, 3)), (2, 1))
    index, ones = np.arange(60), np.ones(60)
    rows = Rows(X, index, describe_columns(X, index, ones).centring())
    exact, approximate = (Basis(rows, ones, index[:count], "rbf") for count in (60, 30))
    np.testing.assert_allclose(approximate.eigenvalues, exact.eigenvalues, rtol=1e-6)


def test_wide_sparse_rows_have_the_products_of_their_dense_form():
    X = sparse.random_array((30, WIDE + 1), density=0.05, format="csr", random_state=0)
    index, ones = np.arange(30), np.ones(30)
    scaler = describe_columns(X, index, ones).scaler()
    dense = describe_columns(X.toarray(), index, ones).scaler().transform(X)
    rows = Rows.of(X, scaler)
    np.testing.assert_allclose(rows.inner(rows)[0], dense @ dense.T, atol=1e-10)
    np.testing.assert_allclose(rows @ dense.T, dense @ dense.T, atol=1e-10)


@pytest.mark.parametrize("classes", [2, 5, 40])
def test_the_likelihood_has_the_gradient_of_finite_differences(classes):
    rng = np.random.default_rng(classes)
    labels = np.arange(80) % classes
    scores = rng.standard_normal((2, 80, classes + 1))
    likelihood = _Likelihood(scores, labels, rng.uniform(0.5, 2, 80), np.bincount(labels) / 80)
    point = likelihood.first_guess(None)
    point += rng.uniform(0, 0.3, len(point))
    numeric = approx_fprime(point, lambda p: likelihood.evaluate(p)[0], 1e-6)
    np.testing.assert_allclose(likelihood.evaluate(point)[1], numeric, atol=2e-3)


def test_the_noise_model_recovers_a_planted_transition_matrix():
    rng = np.random.default_rng(0)
    planted = np.array([[0.7, 0.3, 0.0], [0.0, 1.0, 0.0], [0.1, 0.1, 0.8]])
    truth = rng.integers(0, 3, 6000)
    labels = (rng.random(6000)[:, None] > planted.cumsum(axis=1)[truth]).sum(axis=1)
    scores = (3 * np.eye(4)[truth] + rng.standard_normal((6000, 4)) * [1, 1, 1, 0])[None]
    noise = fit_noise(scores, labels, np.ones(6000), np.bincount(labels) / 6000)
    np.testing.assert_allclose(noise.transition[:3], planted, atol=0.04)
