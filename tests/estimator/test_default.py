"""What the default promises about labels and predictions."""

import numpy as np
import pytest
from crawls import crawl
from sklearn.datasets import make_circles
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import LinearSVC
from wsdg import WSDGClassifier
from wsdg.classifier import NoSignalWarning
from wsdg.held_out import spaces


def verdicts(model):
    return model.label_issues().sort_index()


def test_it_finds_and_corrects_wrong_labels():
    data = crawl(wrong=0.35)
    model = WSDGClassifier().fit(data.X, data.given)
    assert data.auc(model) > 0.98
    assert data.accuracy(model) > data.accuracy(LinearSVC().fit(data.X, data.given)) + 0.03
    assert model.label_issues()["quality"].is_monotonic_increasing
    table = verdicts(model)
    flagged = (table["verdict"] == "mislabelled").to_numpy()
    assert (table["suggested"][flagged] == data.truth[flagged]).mean() > 0.9
    assert table["suggested"][~flagged].isna().all()
    wrong_by_class = np.bincount(data.given, ~data.right) / np.bincount(data.given)
    np.testing.assert_allclose(model.noise_rate_, wrong_by_class, atol=0.07)


def test_items_of_no_class_are_out_of_scope_with_no_suggestion():
    data = crawl(n=600, classes=6, wrong=0.15, junk=0.25, apart=6)
    model = WSDGClassifier().fit(data.X, data.given)
    table, junk = verdicts(model), data.truth < 0
    called = (table["verdict"] == "out-of-scope").to_numpy()
    assert called[junk].mean() > 0.85 and junk[called].mean() > 0.85
    assert table["suggested"][called].isna().all()
    assert model.in_scope_proba(data.X[junk]).mean() < 0.3
    assert model.in_scope_proba(data.X_test).mean() > 0.9


@pytest.mark.parametrize("d", [2, 24, 400])
def test_right_labels_are_left_alone(d):
    data = crawl(d=d, classes=3, wrong=0, apart=9, seed=4)
    model = WSDGClassifier().fit(data.X, data.given)
    assert (model.label_quality_ < 0.5).mean() <= 0.02
    assert data.accuracy(model) >= data.accuracy(LinearSVC().fit(data.X, data.given)) - 0.01


@pytest.mark.parametrize("classes", [2, 4, 10])
def test_shuffled_labels_give_no_signal_and_no_confidence(classes):
    data = crawl(classes=classes)
    with pytest.warns(NoSignalWarning, match="no signal"):
        model = WSDGClassifier().fit(data.X, np.random.default_rng(1).permutation(data.given))
    assert not model.found_signal_
    assert model.predict_proba(data.X_test).max() < 1 / classes + 0.1
    assert (abs(model.label_quality_ - 0.55) < 0.05).all()


def test_probabilities_are_calibrated_for_the_right_label():
    data = crawl(n=1200, wrong=0.3, apart=2.2)
    model = WSDGClassifier().fit(data.X, data.given)
    confidence = model.predict_proba(data.X_test).max(axis=1).mean()
    assert confidence == pytest.approx(data.accuracy(model), abs=0.05)
    for low, high in ((0, 0.2), (0.2, 0.8), (0.8, 1.01)):
        rows = (model.label_quality_ >= low) & (model.label_quality_ < high)
        assert model.label_quality_[rows].mean() == pytest.approx(data.right[rows].mean(), abs=0.1)


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("wrong", [0, 0.25])
def test_a_tiny_class_is_kept_and_can_be_predicted(count, wrong):
    data, rng = crawl(wrong=wrong), np.random.default_rng(1)
    centre = 1.5 * rng.standard_normal(24)
    rare = centre + rng.standard_normal((count, 24))
    model = WSDGClassifier().fit(np.r_[data.X, rare], np.r_[data.given, [9] * count])
    assert (model.label_quality_[-count:] > 0.5).all()
    assert (model.predict(rare) == 9).all()
    assert data.accuracy(model) > 0.93


@pytest.mark.parametrize("apart", [2.5, 5])
def test_a_class_a_hundred_times_smaller_is_not_flagged_wholesale(apart):
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], [1200, 12])
    X = rng.standard_normal((len(y), 16)) + apart * np.outer(y, np.eye(16)[0])
    model = WSDGClassifier().fit(X, y)
    assert (model.label_quality_[y == 1] > 0.5).mean() > 0.5
    assert model.score(X, y) > 0.985


def test_two_unequal_classes_keep_their_sizes_under_noise():
    rng = np.random.default_rng(0)
    y = (rng.random(4000) < 0.2).astype(int)
    X = rng.standard_normal((4000, 10)) + 2.5 * np.outer(y, np.eye(10)[0])
    given = np.where(rng.random(1000) < 0.2, 1 - y[:1000], y[:1000])
    model = WSDGClassifier().fit(X[:1000], given)
    assert (model.label_quality_ < 0.5).mean() > 0.1
    assert model.score(X[1000:], y[1000:]) > 0.9


@pytest.mark.parametrize("jitter", [0, 0.03])
def test_a_copy_does_not_vouch_for_its_twin(jitter):
    data = crawl(d=200, wrong=0.2, apart=6)
    copied = np.tile(np.flatnonzero(~data.right)[:20], 5)
    copies = data.X[copied] + jitter * np.random.default_rng(1).standard_normal((100, 200))
    model = WSDGClassifier().fit(np.r_[data.X, copies], np.r_[data.given, data.given[copied]])
    assert (model.label_quality_[-100:] < 0.5).mean() >= 0.9


def test_twins_with_different_labels_are_each_judged_by_the_rest():
    data = crawl(wrong=0, apart=5)
    model = WSDGClassifier().fit(
        np.r_[data.X, data.X[:40]], np.r_[data.given, (data.given[:40] + 1) % 4]
    )
    assert (model.label_quality_[:40] > 0.5).mean() > 0.9
    assert (model.label_quality_[-40:] < 0.5).mean() > 0.9


def test_row_order_does_not_matter_where_it_says_nothing():
    data = crawl()
    order = np.argsort(data.given, kind="stable")
    converged = {"tol": 1e-10, "max_iter": 5000}
    shuffled = WSDGClassifier(**converged).fit(data.X, data.given)
    ordered = WSDGClassifier(**converged).fit(data.X[order], data.given[order])
    np.testing.assert_allclose(ordered.label_quality_, shuffled.label_quality_[order], atol=0.01)


def test_search_rank_helps_where_late_results_are_worse():
    data = crawl(n=800, wrong=0.3, apart=2)
    order = np.argsort(~data.right + np.random.default_rng(0).normal(0, 0.5, 800))
    ranked = data._replace(X=data.X[order], given=data.given[order], truth=data.truth[order])
    before = data.auc(WSDGClassifier().fit(data.X, data.given))
    assert ranked.auc(WSDGClassifier().fit(ranked.X, ranked.given)) > before + 0.04


def test_bags_help_where_they_are_wrong_together_and_cost_nothing_otherwise():
    data = crawl(n=800, wrong=0.3, apart=2)
    plain = WSDGClassifier().fit(data.X, data.given)
    lots = np.random.default_rng(0).integers(0, 12, 800) * 4 + data.given
    pure = WSDGClassifier().fit(data.X, data.given, bags=lots * 2 + data.right)
    assert data.auc(pure) > data.auc(plain) + 0.04
    mixed = WSDGClassifier().fit(data.X, data.given, bags=lots)
    assert data.auc(mixed) == pytest.approx(data.auc(plain), abs=0.01)


@pytest.mark.parametrize("model", [WSDGClassifier(), WSDGClassifier.published()])
def test_verified_rows_are_pinned(model):
    data = crawl()
    verified = np.full(300, None)
    kept, dropped = np.flatnonzero(~data.right)[:3], np.flatnonzero(data.right)[:3]
    verified[kept], verified[dropped] = True, False
    model.fit(data.X, data.given, verified=verified)
    np.testing.assert_allclose(model.label_quality_[kept], 1)
    np.testing.assert_allclose(model.label_quality_[dropped], 0)


def test_given_settings_are_respected():
    data = crawl()

    def fit(**settings):
        return WSDGClassifier(**settings).fit(data.X, data.given)

    np.testing.assert_allclose(
        fit(eta=[0.5, 0.6, 0.9, 1]).noise_rate_, [0.5, 0.4, 0.1, 0], atol=1e-3
    )
    assert fit(n_domains=3).domain_probabilities_.shape == (300, 3)
    assert fit(C1=0.01).objective_ > 2 * fit(C1=10).objective_
    line = np.linspace(data.X[0], data.X[1], 3)
    scores = fit(kernel="linear", gamma=1).decision_function(line)
    np.testing.assert_allclose(scores[1], scores.mean(axis=0), atol=1e-8)


@pytest.mark.parametrize("make", [WSDGClassifier, WSDGClassifier.published])
def test_the_three_ways_to_give_a_gaussian_kernel_agree(make):
    data = crawl(n=120)

    def kernel(A, B):
        return rbf_kernel(A, B, gamma=0.02)

    named = make(kernel="rbf", gamma=0.02).fit(data.X, data.given)
    called = make(kernel=kernel).fit(data.X, data.given)
    computed = make(kernel="precomputed").fit(kernel(data.X, data.X), data.given)
    expected = named.predict(data.X_test)
    assert data.accuracy(named) > 0.85
    assert (called.predict(data.X_test) == expected).mean() > 0.98
    assert (computed.predict(kernel(data.X_test, data.X)) == expected).mean() > 0.98


@pytest.mark.parametrize("n", [500, spaces.LANDMARKS + 1, spaces.ALWAYS_GAUSSIAN_ROWS + 1])
def test_curved_classes_are_learnt_on_both_sides_of_each_switch(n):
    X, y = make_circles(n + 500, noise=0.06, factor=0.6, random_state=0)
    given = np.where(np.random.default_rng(0).random(n) < 0.2, 1 - y[:n], y[:n])
    X = X.astype(np.float32)
    assert WSDGClassifier().fit(X[:n], given).score(X[n:], y[n:]) > 0.97


def test_the_bandwidth_narrows_for_fine_structure():
    X = np.random.default_rng(0).uniform(0, 6, (1800, 2)).astype(np.float32)
    y = X.astype(int).sum(axis=1) % 2
    assert WSDGClassifier().fit(X[:1200], y[:1200]).score(X[1200:], y[1200:]) > 0.85
