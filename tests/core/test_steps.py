"""Each step of the published method against something independent of it."""

import itertools

import cvxpy as cp
import numpy as np
import pytest
from core.oracle import FORMS, random_case, wide_case
from numpy.testing import assert_allclose
from wsdg import _core


def random_multipliers(case, rng):
    return rng.random(case.rivals.shape) * (rng.random(case.rivals.shape) < 0.6) * case.rivals


def search(case, form, rng):
    alpha = random_multipliers(case, rng)
    r = (alpha + random_multipliers(case, rng) - case.C4) * case.rivals
    n = len(case.X)
    h, value = _core.search_selection(
        case.problem(form), case.quotas, np.full(n, np.nan), alpha, r, rng.random(n)
    )
    assert np.array_equal(np.bincount(case.bags, h), case.quotas)
    assert value == pytest.approx(case.violation(h, alpha, r))
    return h, value, lambda other: case.violation(other, alpha, r)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("seed", range(15))
def test_hessian_matches_explicit_feature_vectors(seed, form):
    case, rng = random_case(seed), np.random.default_rng(seed)
    planes = np.array([case.random_selection(rng), rng.random(len(case.X))])
    alpha, rivals = random_multipliers(case, rng), case.rivals
    product, curvatures, norms = _core.apply_hessian(case.problem(form), planes, [0.3, 0.7], alpha)

    each = [case.psi(h, case.X) @ case.psi(h, case.X).T for h in planes]
    Q = 0.3 * each[0] + 0.7 * each[1]
    assert_allclose(product[rivals], Q @ alpha[rivals], atol=1e-11)
    assert_allclose(norms, [alpha[rivals] @ part @ alpha[rivals] for part in each], atol=1e-11)
    for bag, (a, b) in enumerate(curvatures):
        own = np.nonzero(rivals)[0] == bag
        assert_allclose(Q[np.ix_(own, own)], a + b * np.eye(own.sum()), atol=1e-12)


@pytest.mark.parametrize("width", [15, 16, 70])
def test_hessian_of_many_planes_that_agree_on_some_bags(width):
    case, rng = wide_case(35, width), np.random.default_rng(0)
    planes, d = [case.random_selection(rng) for _ in range(11)], rng.dirichlet(np.ones(11))
    alpha, rivals = random_multipliers(case, rng), case.rivals
    product, _, norms = _core.apply_hessian(case.problem("dense"), planes, d, alpha)

    psis = [case.psi(h, case.X) for h in planes]
    each = np.array([psi @ (alpha[rivals] @ psi) for psi in psis])
    assert_allclose(product[rivals], d @ each, atol=1e-11)
    assert_allclose(norms, each @ alpha[rivals], atol=1e-10)


@pytest.mark.parametrize("scale", [1, 1000], ids=["single", "too long for single"])
def test_the_gap_holds_in_either_precision(scale):
    case, rng = wide_case(9, 37), np.random.default_rng(0)
    case.X[0] *= scale
    case.C2 = 0
    planes = np.array([case.random_selection(rng) for _ in range(6)])
    expected, _ = case.minimum(planes)
    found = _core.solve_planes(case.problem("dense", tol=1e-3), planes)
    assert found["gap"] <= 1e-3 * found["objective"]
    assert found["objective"] - found["gap"] - 1e-6 <= expected <= found["objective"] + 1e-6


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("seed", range(15))
def test_smo_meets_the_kkt_conditions(seed, form):
    case = random_case(seed)
    h = case.random_selection(np.random.default_rng(seed))
    alpha = _core.solve_planes(case.problem(form, tol=1e-11), h[None])["alpha"]

    psi, limits = case.psi(h, case.X), case.C1 * case.bag_weights
    margins = np.full(alpha.shape, np.inf)
    margins[case.rivals] = psi @ (alpha[case.rivals] @ psi)
    shortfall = case.required(h)[:, None] - margins
    xi = np.maximum(shortfall.max(axis=1), 0)
    assert alpha.min() >= 0
    assert not alpha[~case.rivals].any()
    assert np.all(alpha.sum(axis=1) <= limits + 1e-12)
    assert np.abs(shortfall - xi[:, None])[alpha > 1e-4].max() < 1e-5
    assert_allclose(xi * (limits - alpha.sum(axis=1)), 0, atol=1e-8)


@pytest.mark.parametrize("privileged", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_mixture_of_given_planes_matches_a_conic_solver(seed, privileged):
    case, rng = random_case(seed, privileged=privileged), np.random.default_rng(seed)
    planes = np.array([case.random_selection(rng) for _ in range(4)])
    expected, _ = case.minimum(planes)
    for form in FORMS:
        found = _core.solve_planes(case.problem(form, tol=1e-7), planes)
        assert found["objective"] == pytest.approx(expected, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("form", FORMS)
def test_a_plane_that_changes_nothing_is_solved_by_the_warm_start(form):
    case = random_case(0, privileged=True)
    h = case.random_selection(np.random.default_rng(0))
    first, second = _core.solve_planes(case.problem(form), np.array([h, h]))["iterations"]
    assert first > 3
    assert second == first


@pytest.mark.parametrize("seed", range(12))
def test_plane_weights_match_a_direct_minimisation(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(1, 8)
    norms, spreads = rng.random(count), rng.random(count) * 10.0 ** rng.integers(-1, 3)
    if seed % 2:
        norms[spreads.argmax()] = 0
    d = cp.Variable(count, nonneg=True)
    cost = sum(cp.quad_over_lin(norm, d[t]) for t, norm in enumerate(norms) if norm) / 2
    expected = cp.Problem(cp.Minimize(cost - spreads @ d), [cp.sum(d) == 1]).solve(cp.CLARABEL)

    found = _core.best_plane_weights(norms, spreads)
    assert found.min() >= 0
    assert found.sum() == pytest.approx(1)
    value = np.sum(norms[norms > 0] ** 2 / found[norms > 0]) / 2 - spreads @ found
    assert value == pytest.approx(expected, rel=1e-6)


def test_the_widest_plane_takes_the_rest_when_tau_has_no_root():
    assert_allclose(_core.best_plane_weights([1, 0], [0, 8]), [0.25, 0.75])


@pytest.mark.parametrize("privileged", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_search_in_one_bag_matches_brute_force(seed, privileged):
    case = random_case(seed, sizes=[8, 1, 1, 1], privileged=privileged)
    for form in FORMS:
        _, value, violation = search(case, form, np.random.default_rng(seed))
        assert value == pytest.approx(max(map(violation, case.selections())))


@pytest.mark.parametrize("privileged", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_no_change_to_any_one_bag_beats_the_search(seed, privileged):
    case = random_case(seed, sizes=[4, 3, 5, 2], privileged=privileged)
    h, value, violation = search(case, FORMS[seed % 3], np.random.default_rng(seed))
    for other in case.selections():
        if len(np.unique(case.bags[other != h])) == 1:
            assert violation(other) <= value * (1 + 1e-9)


@pytest.mark.parametrize(("seed", "size"), [(0, 20), (4, 30), (5, 64), (1, 200)])
def test_no_swap_in_a_large_bag_beats_the_search(seed, size):
    case, rng = random_case(seed, sizes=[size, 1, 1, 1]), np.random.default_rng(seed)
    h, value, violation = search(case, FORMS[seed % 3], rng)
    rows = case.members[0]
    swaps = list(itertools.product(rows[h[rows] == 1], rows[h[rows] == 0]))
    for leaving, entering in rng.permutation(swaps)[:100]:
        other = h.copy()
        other[[leaving, entering]] = 0, 1
        assert violation(other) <= value * (1 + 1e-9)
