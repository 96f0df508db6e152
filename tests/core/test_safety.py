"""Nothing crashes the interpreter, holds it up, or copies the features."""

import _thread
import contextlib
import threading
import tracemalloc

import numpy as np
import pytest
from core.oracle import FORMS, Case, random_case, wide_case
from scipy import sparse
from wsdg import _core
from wsdg.published.margin import Privileged

CASE = random_case(0, sizes=[5, 4, 3, 5, 1, 2])
N = len(CASE.X)


def noise(n, width):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, width))
    return Case(X, np.arange(n) % 3, np.arange(n), np.ones((n, 1)), 3, np.ones(n))


def altered(array, value):
    array = np.array(array)
    array.flat[1] = value
    return array


def broken_csr(part, value):
    matrix = sparse.csr_array(CASE.X)
    getattr(matrix, part)[1] = value
    return matrix


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"features": CASE.X[1:]}, "one row for each"),
        ({"features": CASE.X[:, 0]}, "two-dimensional"),
        ({"features": altered(CASE.X, np.nan)}, "not finite"),
        ({"features": altered(CASE.X, np.nan), "eta": 1}, "not finite"),
        ({"features": altered(CASE.X, 1e200), "eta": 1}, "not finite"),
        ({"features": broken_csr("indices", 10**6)}, "outside its shape"),
        ({"features": broken_csr("indices", -1)}, "outside its shape"),
        ({"features": broken_csr("indptr", 10**6)}, "outside its shape"),
        ({"is_gram": True}, "square"),
        ({"gram": np.eye(3)}, "one row for each"),
        ({"labels": altered(CASE.labels, -1)}, "label is out of range"),
        ({"labels": np.arange(N) % 2}, "two labels"),
        ({"labels": [], "bags": []}, "no items"),
        ({"n_classes": 1}, "two classes"),
        ({"n_classes": 2**62}, "too many"),
        ({"bags": CASE.bags + 1}, "bag is empty"),
        ({"bags": altered(CASE.bags, 2**40)}, "bag is out of range"),
        ({"domain_weights": CASE.B[:, :0]}, "one domain"),
        ({"domain_weights": altered(CASE.B, np.nan)}, "domain weights"),
        ({"sample_weight": -np.ones(N)}, "sample weights"),
        ({"selection": np.full(N, 2.0)}, "from 0 to 1"),
        ({"selection": np.full(N, np.nan)}, "from 0 to 1"),
        ({"verified": np.full(N, 0.5)}, "pinned at 0 or 1"),
        ({"verified": np.ones(3)}, "pinned at 0 or 1"),
        ({"C1": np.inf}, "finite"),
        ({"tol": -1}, "not negative"),
        ({"privileged": Privileged(CASE.X[1:])}, "one row for each"),
        ({"privileged": Privileged(CASE.X, penalty=0)}, "positive"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        CASE.solve(**arguments)


@pytest.mark.parametrize("seed", range(60))
def test_extreme_values_give_a_finite_answer_or_an_error(seed):
    rng = np.random.default_rng(seed)
    case = random_case(seed, privileged=seed % 4 == 0)
    extremes = [0, 1e-300, 1e-20, 1, 1, 1e20, 1e300]
    case.C1, case.C2, case.C3, case.C4 = rng.choice(extremes, 4)
    case.X = case.X * rng.choice([0, 1e-160, 1, 1, 1e100])
    arguments = {"max_iter": 3, "tol": rng.choice([0, 1e-3, 10])}
    if seed % 7 == 0:  # neither symmetric nor positive
        arguments |= {"features": rng.normal(size=(len(case.X),) * 2), "is_gram": True}
    try:
        solution = case.solve(FORMS[seed % 3], **arguments)
    except ValueError as error:
        assert "finite" in str(error)  # noqa: PT017
    else:
        assert np.isfinite(solution.objective)
        assert np.isfinite(solution.coef).all()
        assert np.all((solution.selection >= 0) & (solution.selection <= 1))


def test_no_features_leave_only_the_bias():
    solution = CASE.solve(features=np.empty((N, 0)))
    assert solution.objective == pytest.approx(CASE.solve(features=np.zeros((N, 2))).objective)


def test_single_steps_refuse_wrong_shapes():
    problem, good, bad = CASE.problem("dense"), np.ones((1, N)), np.ones((2, 2))
    calls = [
        lambda: _core.apply_hessian(problem, good, [1], bad),
        lambda: _core.apply_hessian(problem, good, [], CASE.rivals * 1.0),
        lambda: _core.solve_planes(problem, bad),
        lambda: _core.best_plane_weights([], []),
        lambda: _core.search_selection(problem, [1], good[0], bad, bad, good[0]),
        lambda: _core.fit(problem, [1], good[0], None),
        lambda: _core.fit_fixed(None, good[0], None),
    ]
    for call in calls:
        with pytest.raises((ValueError, TypeError)):
            call()


@pytest.mark.parametrize("case", [noise(3000, 40), wide_case(600, 40)], ids=["svm", "planes"])
def test_ctrl_c_stops_a_fit_and_other_threads_run_meanwhile(case):
    # The fit is endless, and the timer can only interrupt it if it has released the GIL.
    timer = threading.Timer(0.2, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        case.solve(C1=1e6, tol=0, max_iter=10**9)
    timer.join()


def test_progress_reports_a_falling_gap_and_may_stop_the_fit():
    reports = []

    def watch(n_iter, n_planes, gap):
        reports.append((n_iter, n_planes, gap))
        if n_iter > 5:
            raise StopIteration

    with contextlib.suppress(StopIteration):
        noise(100, 40).solve(tol=0, max_iter=10**9, progress=watch)
    assert reports[-1][0] > 5
    assert reports[-1][1] == 1
    assert reports[-1][2] < reports[0][2]


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_features_are_not_copied(dtype, layout):
    case = noise(2000, 300)
    features = layout(case.X.astype(dtype))
    tracemalloc.start()
    case.solve(features=features, max_iter=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < case.X.size


@pytest.mark.slow
def test_more_than_two_billion_cells():
    case = noise(2**20 + 8, 1)
    X = np.zeros((len(case.X), 2048), np.float32)
    X[np.arange(len(X)), 2045 + case.labels] = 1
    X[-3:] = np.eye(3, 2048)  # only the rows past 2³¹ cells use the first columns
    solution = case.solve(features=X)
    scores = X[-6:] @ solution.coef[:, 0].T + solution.intercept[:, 0]
    assert np.array_equal(scores.argmax(axis=1), case.labels[-6:])
