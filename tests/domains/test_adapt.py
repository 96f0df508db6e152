import numpy as np
import pytest
from domains.shifted import World
from scipy import sparse
from wsdg import WSDGClassifier, load, save


def trained(model=None, n_classes=6, form=np.asarray, **settings):
    world = World(n_classes, **{"separation": 0.6, "shift": 1.2, **settings})
    X, y, _ = world.draw(600)
    given = np.where(world.rng.random(600) < 0.2, world.rng.integers(0, n_classes, 600), y)
    return world, (model or WSDGClassifier()).fit(form(X), given)


@pytest.fixture(scope="module")
def fitted():
    return trained()


def target(world, n, domains=(1,), shares=None):
    world.rng = np.random.default_rng(n)
    return world.draw(n, domains, shares)[:2]


def test_gains_on_new_rows_of_a_shifted_domain_and_leaves_the_original(fitted):
    world, model = fitted
    X, y = target(world, 1500)
    before = model.predict_proba(X)
    adapted = model.adapt(X[:500])
    assert adapted.score(X[500:], y[500:]) > model.score(X[500:], y[500:]) + 0.05
    np.testing.assert_array_equal(model.predict_proba(X), before)


def test_predicts_each_row_on_its_own_and_survives_saving(fitted, tmp_path):
    world, model = fitted
    X, _ = target(world, 300)
    save(model, tmp_path / "plain")
    save(load(tmp_path / "plain").adapt(X), tmp_path / "adapted")
    one_by_one = np.vstack([*map(load(tmp_path / "adapted").predict_proba, X[:5, None])])
    np.testing.assert_allclose(one_by_one, model.adapt(X).predict_proba(X)[:5], atol=1e-9)


def test_adapting_again_starts_from_the_original(fitted):
    world, model = fitted
    first, second = target(world, 200)[0], target(world, 300, (2,))[0]
    again, once = model.adapt(first).adapt(second), model.adapt(second)
    np.testing.assert_array_equal(again.predict_proba(second), once.predict_proba(second))


def test_is_no_more_confident_than_before(fitted):
    world, model = fitted
    X, _ = target(world, 500)
    before, after = (m.predict_proba(X).max(axis=1).mean() for m in (model, model.adapt(X)))
    assert after <= before + 1e-3


@pytest.mark.parametrize("case", ["no shift", "20 rows", "one row", "copies"])
def test_changes_nothing_without_evidence(fitted, case):
    world, model = fitted
    X, _ = target(world, 500, (0,) if case == "no shift" else (1,))
    seen = {"no shift": X, "20 rows": X[:20], "one row": X[:1], "copies": X[[0] * 100]}[case]
    np.testing.assert_allclose(model.adapt(seen).predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize("domain", [0, 1, 2])
@pytest.mark.parametrize("weights", [[35, 3, 3, 3, 3, 3], [1, 1, 1, 0, 0, 0], [0, 1, 0, 0, 0, 0]])
def test_other_class_proportions_cost_little(fitted, domain, weights):
    world, model = fitted
    X, y = target(world, 1000, (domain,), np.divide(weights, sum(weights)))
    assert model.adapt(X).score(X, y) >= model.score(X, y) - 0.01


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.9, 0.1], [1, 0]])
def test_two_classes_are_never_evened_out(shares):
    world, model = trained(n_classes=2, shift=0.5)
    X, y = target(world, 1000, shares=shares)
    assert model.adapt(X).score(X, y) >= model.score(X, y) - 0.01


@pytest.mark.parametrize(
    "settings",
    [
        {"model": WSDGClassifier.published()},
        {"form": sparse.csr_array},
        {"form": sparse.csr_array, "n_features": 2100, "separation": 0.13, "shift": 3},
        {"form": lambda X: (X + 1000).astype(np.float32)},
    ],
    ids=["published", "sparse", "wide", "far from the origin"],
)
def test_other_models_and_matrices_gain_too(settings):
    world, model = trained(**settings)
    gains = []
    for domain in 1, 2, 3:
        X, y = target(world, 600, (domain,))
        X = settings.get("form", np.asarray)(X)
        gains.append(model.adapt(X).score(X, y) - model.score(X, y))
    assert np.mean(gains) > 0.02
    assert min(gains) > -0.01


def test_classes_that_the_target_lacks_stop_taking_its_rows(fitted):
    world, model = fitted
    X, _ = target(world, 1000, shares=[1 / 3] * 3 + [0] * 3)
    before, after = ((m.predict(X) > 2).sum() for m in (model, model.adapt(X)))
    assert after < before / 2
