"""Flags and predictions on data that is unlike a crawl: rare classes, overlap, copies, tables."""

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.svm import SVC
from wsdg import WSDGClassifier
from wsdg.classifier import UncertainNoiseWarning
from wsdg.held_out.spaces import ALWAYS_GAUSSIAN_ROWS, EXACT_GAUSSIAN_ROWS, LANDMARKS


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def flip(y, share, rng):
    n_classes = y.max() + 1
    moved = (y + rng.integers(1, n_classes, len(y))) % n_classes
    return np.where(rng.random(len(y)) < share, moved, y)


def flagged(X, y, **more):
    return WSDGClassifier().fit(X, y, **more).label_quality_ < 0.5


def clips(rng, count, frames, jitter):
    """Unit rows in five classes, the clip of each row, and each clip's right and given label."""
    y, clip = np.arange(count) % 5, rng.permutation(np.repeat(np.arange(count), frames))
    X = normalize(0.6 * rng.normal(size=(5, 200))[y] + rng.normal(size=(count, 200)))
    return (
        X[clip] + jitter * normalize(rng.normal(size=(len(clip), 200))),
        clip,
        y,
        flip(y, 0.25, rng),
    )


@pytest.mark.parametrize("noise", [0.02, 0.1])
def test_wrong_labels_are_found_beside_a_rare_class(rng, noise):
    y = (rng.random(1000) < 0.05).astype(int)
    X, given = rng.normal(size=(1000, 10)) + 6 * np.outer(y, np.eye(10)[0]), flip(y, noise, rng)
    found = flagged(X, given)
    assert found[given != y].mean() > 0.85 and found[given == y].mean() < 0.01


@pytest.mark.parametrize(("frames", "jitter"), [(8, 0.2), (3, 0.45), (25, 0.2), (8, 0)])
def test_frames_of_one_clip_do_not_vouch_for_each_other(rng, frames, jitter):
    X, clip, y, given = clips(rng, 120, frames, jitter)
    found, wrong = flagged(X, given[clip]), (given != y)[clip]
    assert found[wrong].mean() > 0.85 and found[~wrong].mean() < 0.05


def test_rows_of_a_bag_do_not_vouch_for_each_other(rng):
    X, clip, y, given = clips(rng, 120, 6, jitter=1.0)
    wrong = (given != y)[clip]
    assert flagged(X, given[clip], bags=clip)[wrong].mean() > 0.8


def test_a_bag_that_is_a_whole_class_is_not_held_out(rng):
    y = np.arange(150) % 3
    X, given = 6 * np.eye(3)[y] + rng.normal(size=(150, 3)), flip(y, 0.1, rng)
    np.testing.assert_array_equal(flagged(X, given, bags=given), given != y)


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("form", ["one-hot", "beside noise", "embedded"])
def test_equal_rows_of_a_category_are_separate_observations(rng, form, noise):
    level = rng.integers(0, 30, 600)
    X = rng.normal(size=(30, 40))[level] if form == "embedded" else np.eye(30)[level]
    X = np.c_[X, rng.normal(size=600)] if form == "beside noise" else X
    given = flip(level % 3, noise, rng)
    model = WSDGClassifier().fit(X, given)
    assert ((model.label_quality_ < 0.5) == (given != level % 3)).mean() > 0.97
    assert model.score(X, level % 3) > 0.99


@pytest.mark.parametrize("table", ["categories", "measurements"])
def test_overlap_is_not_taken_for_noise_in_any_sample(rng, table):
    if table == "categories":
        X = np.c_[rng.choice([1, 2, 3, 3], 900), rng.poisson(0.5, (900, 2))]
        y = rng.random(900) < 0.85 - 0.2 * X[:, 0]
    else:
        y = np.arange(900) % 3
        X = rng.normal(size=(900, 6)) + 0.8 * np.eye(6)[y]
    samples = (rng.permutation(900)[:800] for _ in range(5))
    shares = [flagged(X[rows], y[rows]).mean() for rows in samples]
    assert max(shares) < 0.15 and np.ptp(shares) < 0.1


def test_separate_classes_with_many_wrong_labels_are_not_taken_for_overlap(rng):
    y = np.arange(600) % 2
    X, given = rng.normal(size=(600, 5)) + 3 * y[:, None], flip(y, 0.3, rng)
    assert (flagged(X, given) == (given != y)).mean() > 0.97


def test_mostly_wrong_labels_are_warned_of(rng):
    X, y = load_digits(return_X_y=True)
    with pytest.warns(UncertainNoiseWarning):
        WSDGClassifier().fit(X[:900], flip(y[:900], 0.8, rng))


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_one_item_under_two_labels_is_ok_at_most_once(rng, jitter):
    y = rng.integers(2, size=400)
    X = 0.25 * rng.normal(size=(2, 32))[y] + rng.normal(size=(400, 32))
    found = flagged(np.r_[X, X[:30] + jitter * rng.normal(size=(30, 32))], np.r_[y, 1 - y[:30]])
    assert (found[:30] | found[400:]).all()


def test_a_small_difference_of_large_columns_is_learnt(rng):
    prices = 100 * rng.normal(size=(3000, 1)) + 3 * rng.normal(size=(3000, 2))
    X, y = np.c_[prices, rng.normal(size=(3000, 4))], (prices[:, 0] > prices[:, 1]).astype(int)
    given, models = flip(y[:1000], 0.1, rng), (WSDGClassifier(), RidgeClassifierCV())
    own, peer = (m.fit(X[:1000], given).score(X[1000:], y[1000:]) for m in models)
    assert own > peer - 0.03


@pytest.mark.parametrize("seed", range(3))
def test_heavy_tails_cost_no_more_than_they_cost_logistic_regression(seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_t(2, size=(3000, 8))
    y = X[:, :3].argmax(axis=1)
    given = flip(y[:1000], 0.1, rng)
    models = WSDGClassifier(), make_pipeline(StandardScaler(), LogisticRegression())
    own, peer = (m.fit(X[:1000], given).score(X[1000:], y[1000:]) for m in models)
    assert own > peer - 0.03


@pytest.mark.parametrize("switch", [EXACT_GAUSSIAN_ROWS, LANDMARKS, ALWAYS_GAUSSIAN_ROWS])
def test_one_more_row_does_not_lose_a_rare_curved_class(rng, switch):
    X = rng.normal(size=(10_000, 6)).astype(np.float32)
    radius = (X[:, :3] ** 2).sum(axis=1)
    y = radius > np.quantile(radius, 0.97)
    before, after = (
        balanced_accuracy_score(y[6000:], WSDGClassifier().fit(X[:n], y[:n]).predict(X[6000:]))
        for n in (switch, switch + 1)
    )
    assert after > before - 0.03
    assert after > 0.7 or switch <= LANDMARKS  # with under 50 of its rows, little of it is learnt


def test_columns_that_stir_only_in_use_cost_no_more_than_they_cost_an_svm(rng):
    X, y = load_digits(return_X_y=True)
    size = np.where(np.arange(len(X)) < 900, 0.001, 2)[:, None]
    X = np.c_[X, size * rng.exponential(size=(len(X), 36))]
    own, peer = (m.fit(X[:900], y[:900]).score(X[900:], y[900:]) for m in (WSDGClassifier(), SVC()))
    assert own > peer - 0.02


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_the_columns_does_not_matter(seed):
    rng, y = np.random.default_rng(seed), np.arange(90) % 3
    X = np.c_[4 * y + rng.normal(size=90), rng.normal(size=90), np.eye(3)[rng.integers(3, size=90)]]
    found = flagged(X, y)
    assert found.mean() < 0.07 and (found != flagged(X[:, ::-1], y)).sum() <= 1
