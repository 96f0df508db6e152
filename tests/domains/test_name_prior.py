import numpy as np
import pytest
from domains.worded import CLASSES, names, pictures
from scipy.special import log_softmax, softmax
from sklearn.linear_model import Ridge
from wsdg import WSDGClassifier, load, save
from wsdg.domains.held_out import PENALTY, centred, held_out_logits, quarters
from wsdg.features.threads import threads
from wsdg.names.prior import TOLL, _weigh

# In the crawl each class has its own backdrop. In the new domain it has the next class's.
X, y, _ = pictures(240, backdrops=0)
X_new, y_new, _ = pictures(240, backdrops=1, seed=1)
X_own, y_own, _ = pictures(240, backdrops=0, seed=2)


def without_names(model):
    with threads(1):  # as in a prediction: BLAS rounds differently on more threads
        return softmax(model.decision_.logits(X_new)[:, :6], axis=1)


@pytest.fixture(scope="module")
def plain():
    return WSDGClassifier().fit(X, y)


@pytest.fixture(scope="module")
def named():
    return WSDGClassifier().fit(X, y, names=names())


def test_names_carry_a_model_to_a_new_domain_at_no_cost_on_its_own(plain, named):
    assert plain.name_prior_ is None
    assert plain.score(X_new, y_new) < 0.5
    assert named.score(X_new, y_new) > 0.9
    assert named.score(X_own, y_own) >= plain.score(X_own, y_own) - 0.005


@pytest.mark.parametrize("words", [[f"c{i}" for i in range(6)], np.roll(CLASSES, 1), ["ant"] * 6])
def test_codes_and_wrong_names_leave_the_classifier_as_it_is(words):
    model = WSDGClassifier().fit(X, y, names=names(**dict(zip(CLASSES, words, strict=True))))
    assert not model.name_prior_.used.any()
    own = without_names(model)
    np.testing.assert_allclose(model.predict_proba(X_new), own)


def test_a_poor_name_takes_no_part_and_its_class_keeps_its_chance():
    model = WSDGClassifier().fit(X, y, names=names(cat="c2"))
    assert CLASSES[~model.name_prior_.used].tolist() == ["cat"]
    own = without_names(model)
    np.testing.assert_allclose(model.predict_proba(X_new)[:, 2], own[:, 2], atol=1e-9)
    assert model.score(X_own, y_own) > 0.99


def test_pictures_correct_names_that_make_a_few_mistakes():
    rough, labels, _ = pictures(480, backdrops=0, noise=0.3)
    model = WSDGClassifier().fit(rough[:240], labels[:240], names=names())
    by_name = CLASSES[model.name_prior_.logits(rough[240:]).argmax(axis=1)]
    assert np.mean(by_name == labels[240:]) < 0.97
    assert model.score(rough[240:], labels[240:]) > 0.99


def test_a_saved_model_predicts_and_adapts_without_the_text_half(named, tmp_path):
    save(named, tmp_path / "model")
    loaded = load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba(X_new), named.predict_proba(X_new))
    shifted = X_new + np.random.default_rng(0).normal(0, 0.1, X.shape[1])
    adapted = loaded.adapt(shifted)
    assert adapted.adaptation_.projection.any()
    assert adapted.score(shifted, y_new) > 0.9


def test_rows_without_weight_have_no_say(named):
    both, labels = np.r_[X_new[:30], X], np.r_[np.roll(y_new[:30], 1), y]
    model = WSDGClassifier().fit(both, labels, np.arange(270) >= 30, names=names())
    np.testing.assert_allclose(model.name_prior_[-2:], named.name_prior_[-2:], atol=1e-3)


def test_held_out_logits_are_those_of_a_ridge_trained_on_the_other_quarters():
    points, codes = X - X.mean(axis=0, dtype=float), np.arange(240) % 6
    groups = quarters(points, codes)
    assert np.histogram2d(groups, codes, (4, 6))[0].min() > 0
    scaled = np.c_[points / np.sqrt((points**2).sum(axis=1).mean()), np.ones(240)]
    ridge, targets = Ridge(PENALTY, fit_intercept=False), 6 * np.eye(6)[codes] - 1
    logits = 3 * ridge.fit(scaled, targets).predict(scaled)
    found = held_out_logits(points, np.eye(6)[codes], logits, groups)
    expected = ridge.fit(scaled[groups != 2], targets[groups != 2]).predict(scaled[groups == 2])
    np.testing.assert_allclose(found[groups == 2], 3 * centred(expected), atol=1e-6)


def test_the_weights_are_the_best_on_a_grid():
    rng = np.random.default_rng(0)
    labels, weights = rng.integers(4, size=200), rng.random(200)
    scores = 2 * np.eye(4)[labels] + rng.normal(0, [[[1.6]], [[2.0]]], (2, 200, 4))

    def objective(a, w):
        losses = -log_softmax(a * scores[0] + w * scores[1], axis=1)[np.arange(200), labels]
        return np.average(losses, weights=weights) + TOLL * a * scores[0].std(axis=1).mean()

    pair, value = _weigh(scores, labels, weights, TOLL, max_name_weight=1.0)
    grid = np.linspace(0, 1, 21)
    assert value == pytest.approx(objective(*pair))
    assert value <= min(objective(a, w) for a in grid for w in grid)
