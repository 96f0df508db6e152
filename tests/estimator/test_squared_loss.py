"""The squared-loss solver and the noise model against independent oracles."""

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime
from sklearn.metrics.pairwise import rbf_kernel
from wsdg import constants
from wsdg.features.basis import Basis
from wsdg.features.blocks import WIDE
from wsdg.features.rows import Rows
from wsdg.features.scaling import describe_columns
from wsdg.held_out.bags import held_out_bags, stack_bags
from wsdg.held_out.likelihood import Likelihood, Noise
from wsdg.held_out.noise import fit_noise
from wsdg.held_out.ridge import Ridge, choose_penalty, measure

SHAPES = [(40, 6, "linear"), (20, 35, "linear"), (30, 4, "rbf")]


def problem(n, d, kernel, seed, penalty=0.7):
    """A fitted ridge, with explicit feature vectors that are built without the product."""
    rng = np.random.default_rng(seed)
    X, targets = rng.standard_normal((n, d)), rng.dirichlet(np.ones(3), n)
    weights, index = rng.uniform(0.2, 2, n), np.arange(n)
    rows = Rows(X, index, describe_columns(X, index, weights).centring())
    basis = Basis(rows, weights, index, kernel, 0.2)
    ridge = Ridge(basis, penalty, weights)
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
def test_held_out_scores_match_refits_without_the_row(shape):
    ridge, features, targets, weights = problem(*shape, seed=3)
    held_out = ridge.held_out(slice(None), targets)
    for row in range(len(features)):
        others = np.where(np.arange(len(weights)) == row, 0, weights)
        design, smoother = refit(features, np.eye(len(weights)), others)
        influence = design[row] @ smoother - others / others.sum()
        np.testing.assert_allclose(held_out[row], influence @ targets, atol=1e-8)


@pytest.mark.parametrize("shape", SHAPES)
def test_held_out_scores_match_refits_without_the_bag(shape):
    ridge, features, targets, weights = problem(*shape, seed=4)
    bags = np.random.default_rng(0).integers(0, 8, len(weights))
    stacks = stack_bags(bags, np.zeros(len(bags), int))
    assert sum(stack.size for stack in stacks) == (np.bincount(bags)[bags] > 1).sum()
    for stack in stacks:
        held_out = held_out_bags(ridge, stack, targets[stack.ravel()])
        for row, scores in zip(stack.ravel(), held_out, strict=True):
            others = np.where(bags == bags[row], 0, weights)
            design, coef = refit(features, targets, others)
            expected = design[row] @ coef - np.average(targets, axis=0, weights=others)
            np.testing.assert_allclose(scores, expected, atol=1e-8)


def test_the_chosen_penalty_is_the_largest_that_cross_validates_nearly_best():
    rng = np.random.default_rng(0)
    ridge, features, _, weights = problem(80, 20, "linear", 0)
    targets = features @ rng.standard_normal((20, 3)) + 4 * rng.standard_normal((80, 3))
    moments = measure(ridge.basis, targets.__getitem__, 3)
    chosen = choose_penalty(ridge.basis, moments, targets.__getitem__, weights)

    def error(penalty):
        design, smoother = refit(features, np.eye(80), weights, penalty)
        hat = design @ smoother
        left_out = (targets - hat @ targets) / (1 - hat.diagonal()[:, None])
        return weights @ (left_out**2).sum(axis=1)

    least = min(map(error, np.logspace(-2, 3, 60)))
    allowed = least + constants.PENALTY_SLACK * (moments.total - least)
    assert error(chosen) <= 1.001 * allowed and error(1.6 * chosen) > allowed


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


@pytest.mark.parametrize("noise", [Noise.RANDOM, Noise.FULL])
@pytest.mark.parametrize("classes", [2, 5, 40])
def test_the_likelihood_has_the_gradient_of_finite_differences(classes, noise):
    rng = np.random.default_rng(classes)
    labels = np.arange(80) % classes
    scores = rng.standard_normal((2, 80, classes + 1))
    frequencies = rng.dirichlet(np.full(classes, 9))
    likelihood = Likelihood(scores, labels, rng.uniform(0.5, 2, 80), frequencies, noise)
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
    transition = (noise.floor + noise.excess.toarray()[:, :-1]).T
    np.testing.assert_allclose(transition, planted, atol=0.04)
