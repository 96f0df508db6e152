"""Whole fits against a conic solver, liblinear and brute force."""

from dataclasses import replace

import numpy as np
import pytest
from core.oracle import FORMS, Case, random_case, wide_case
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits, load_iris, load_wine
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits
from wsdg.published import margin


def weights_of(solution, case, form):
    coef = solution.coef @ case.X if form == "kernel" else solution.coef
    return np.dstack([coef, solution.intercept]).ravel()


def digits(n, bag_size=1, n_domains=1):
    X, labels = load_digits(return_X_y=True)
    return in_bags(X[:n] / 16, labels[:n], bag_size, n_domains)


def in_bags(X, labels, bag_size, n_domains):
    n = len(X)
    rank = np.array([np.sum(labels[:i] == labels[i]) for i in range(n)])
    bags = np.unique(rank // bag_size * 10 + labels, return_inverse=True)[1]
    B = np.eye(n_domains)[np.arange(n) % n_domains]
    return Case(X, labels, bags, B, labels.max() + 1, np.ones(n), C1=1.0)


@pytest.mark.parametrize("privileged", [False, True])
@pytest.mark.parametrize("seed", range(15))
def test_fixed_selection_matches_a_conic_solver(seed, privileged):
    case, rng = random_case(seed, privileged=privileged), np.random.default_rng(seed)
    h = case.random_selection(rng)
    if seed % 3 == 0:
        h = rng.random(len(h)) * rng.choice([0, 1e-12, 1, 1], len(case.members))[case.bags]
    expected, w = case.minimum([h])
    for form in FORMS:
        solution = case.solve(form, selection=h, tol=1e-9)
        assert solution.converged
        assert solution.objective == pytest.approx(expected, rel=1e-6, abs=1e-7)
        assert_allclose(weights_of(solution, case, form), w, atol=2e-3)
        assert_array_equal(solution.selection, h)
        rough = case.solve(form, selection=h, tol=1e-2)
        assert rough.objective - rough.duality_gap - 1e-6 <= expected <= rough.objective + 1e-6


@pytest.mark.parametrize("privileged", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_cutting_planes_reach_the_optimum_over_every_selection(seed, privileged, monkeypatch):
    monkeypatch.setattr(margin, "_SMALL_GRAM_ROWS", 0)
    case = random_case(seed, sizes=[3, 3, 2, 3], privileged=privileged)
    expected, _ = case.minimum(list(case.selections()))
    for form in FORMS:
        solution = case.solve(form)
        assert solution.converged
        assert solution.objective == pytest.approx(expected, rel=1e-2)
        assert_allclose(np.bincount(case.bags, solution.selection), case.quotas)


# scikit-learn 1.6 warns at random about Crammer–Singer fits that converge well within the limit.
liblinear = pytest.mark.filterwarnings("ignore:Liblinear failed to converge")


@liblinear
@pytest.mark.parametrize("form", FORMS)
def test_bags_of_one_are_the_crammer_singer_svm(form):
    case = digits(120)
    peer = LinearSVC(multi_class="crammer_singer", tol=1e-6, max_iter=10**5, random_state=0)
    peer.fit(case.X, case.labels)
    solution = case.solve(form, tol=1e-8)
    expected = np.c_[peer.coef_, peer.intercept_].ravel()
    assert_allclose(weights_of(solution, case, form), expected, atol=1e-3)
    assert solution.start_scores is None


@liblinear
def test_the_first_plane_keeps_the_best_rows_of_a_plain_svm():
    case = digits(120, bag_size=5, n_domains=2)
    peer = LinearSVC(multi_class="crammer_singer", tol=1e-4, max_iter=10**5, random_state=0)
    expected = peer.fit(case.X, case.labels).decision_function(case.X)[range(120), case.labels]
    solution = case.solve(max_planes=1)
    assert_allclose(solution.start_scores, expected, atol=0.15)
    for rows, quota in zip(case.members, case.quotas, strict=True):
        best = rows[np.argsort(-solution.start_scores[rows])[:quota]]
        assert set(rows[solution.selection[rows] == 1]) == set(best)


def test_more_planes_lower_the_objective_and_the_result_repeats():
    case = digits(120, bag_size=5, n_domains=2)
    one, three, many = (case.solve(max_planes=count) for count in (1, 3, 50))
    assert (one.n_planes, three.n_planes) == (1, 3)
    assert one.objective > three.objective > many.objective
    assert_array_equal(many.coef, case.solve().coef)


def test_more_planes_than_a_bag_has_choices_give_one_answer_in_every_form(monkeypatch):
    monkeypatch.setattr(margin, "_SMALL_GRAM_ROWS", 0)
    case = wide_case(60, 40)
    dense, *others = (case.solve(form) for form in FORMS)
    assert dense.n_planes > 10
    for other in others:
        assert dense.objective == pytest.approx(other.objective, rel=1e-2)
    for threads in (1, 2):
        with threadpool_limits(threads):
            assert_array_equal(case.solve().coef, dense.coef)


@pytest.mark.parametrize("shape", [(40, 5), (12, 1500)], ids=["tall", "wide"])
def test_every_layout_of_the_features_gives_one_answer(shape):
    rng = np.random.default_rng(0)
    X = rng.integers(-3, 4, shape)
    labels = np.arange(len(X)) % 3
    case = Case(X * 1.0, labels, np.arange(len(X)), np.ones((len(X), 1)), 3, np.ones(len(X)))
    expected = case.solve("kernel", tol=1e-10).coef @ X
    long_indices = sparse.csr_array(X.astype(np.float32))
    long_indices.indices = long_indices.indices.astype(np.int64)
    layouts = [
        X, X.astype(np.float32), X.astype(">f8"), np.asfortranarray(X * 1.0),
        np.repeat(X * 1.0, 2, axis=1)[:, ::2], sparse.csc_matrix(X), long_indices,
    ]  # fmt: skip
    for features in layouts:
        assert_allclose(case.solve(features=features, tol=1e-10).coef, expected, atol=1e-4)
    assert_allclose(case.solve(gram=X @ X.T, tol=1e-10).coef, expected, atol=1e-4)


def test_a_weight_counts_as_repeating_the_row():
    case = digits(60)
    counts = np.arange(60) % 3
    rows = np.repeat(np.arange(60), counts)
    repeated = replace(
        case, X=case.X[rows], labels=case.labels[rows], bags=np.arange(len(rows)),
        B=case.B[rows], weights=np.ones(len(rows)), C1=0.05,
    )  # fmt: skip
    weighted = case.solve(sample_weight=counts, C1=0.05, tol=1e-10)
    assert_allclose(weighted.coef, repeated.solve(tol=1e-10).coef, atol=1e-4)


def test_verified_rows_are_pinned_and_the_quota_gives_way():
    case = random_case(0, sizes=[5, 5, 5, 5])
    verified = np.full(20, np.nan)
    verified[case.members[0][:4]] = 1
    verified[case.members[1]] = 0
    verified[case.members[2][:2]] = 0, 1
    known = ~np.isnan(verified)
    h = case.solve(verified=verified).selection
    assert_allclose(h[known], verified[known])
    assert_allclose(np.bincount(case.bags, h), [4, 0, 3, 3])
    fixed = case.solve(verified=verified, selection=np.full(20, 0.5)).selection
    assert_array_equal(fixed, np.where(known, verified, 0.5))


def test_each_class_may_have_its_own_eta():
    case = digits(120, bag_size=5)
    eta = np.linspace(0.1, 1, 10)
    h = case.solve(eta=eta, max_planes=2).selection
    for rows in case.members:
        assert h[rows].sum() == pytest.approx(max(1, round(eta[case.labels[rows[0]]] * len(rows))))


@pytest.mark.parametrize("name", ["iris", "wine", "offset", "separable"])
def test_badly_scaled_features_converge(name):
    rng = np.random.default_rng(2)
    X, labels = {
        "iris": load_iris(return_X_y=True),
        "wine": load_wine(return_X_y=True),
        "offset": (rng.normal(100, 1, (100, 2)), rng.integers(0, 2, 100)),
        "separable": (rng.uniform(0, 100, (40, 2)), np.arange(40) % 2),
    }[name]
    case = in_bags(X, labels, 5, 1 if name == "separable" else 2)
    assert case.solve(eta=0.8, C1=10 if name == "separable" else 1, C2=1).converged


def test_running_out_of_iterations_is_reported():
    solution = digits(120, bag_size=5).solve(max_iter=1)
    assert not solution.converged
    assert solution.n_iter == 1
    assert solution.duality_gap > 0
