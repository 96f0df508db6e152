"""Junk in search results, which a classifier of the given labels would learn."""

import numpy as np
import pytest
import wsdg
from junk.searches import WIDTH, names, pictures, search
from wsdg import WSDGClassifier

CARS = ("jaguar", 20, "a car", "a photo")
DRAWINGS = [(name, 12, name, "a drawing") for name in ("jaguar", "lion", "tiger")]


def fit(data, **arguments):
    model = WSDGClassifier(crawl=True).fit(data.X, data.y, **{"names": names()} | arguments)
    return model, model.label_issues().sort_index()


def test_junk_under_one_label_is_out_of_scope_with_its_reason():
    data = search(
        extra=[CARS, ("lion", 8, "an infographic", "a chart"), ("lion", 4, "tiger", "a photo")]
    )
    model, found = fit(data)
    said = found.groupby(data.kinds)[["verdict", "reason"]].agg(set).T.to_dict("list")
    assert said == {
        "right": [{"ok"}, {""}],
        "a car, a photo": [{"out-of-scope"}, {"looks like a car"}],
        "an infographic, a chart": [{"out-of-scope"}, {"an infographic"}],
        "tiger, a photo": [{"mislabelled"}, {"looks like tiger"}],
    }
    np.testing.assert_allclose(model.noise_rate_, [20 / 70, 12 / 62, 0], atol=0.03)


def test_a_trusted_name_finds_junk_that_is_most_of_its_class():
    data = search(extra=[("jaguar", 90, "a car", "a photo")])
    assert ((fit(data)[1]["verdict"] != "ok") == (data.kinds != "right")).all()


@pytest.mark.parametrize("words", [names(jaguar="c0"), names(anonymous=True), None])
def test_without_a_good_name_typicality_finds_the_junk_and_nothing_floods(words):
    data = search(extra=[CARS])
    X = data.X if words else data.X[:, WIDTH:]
    model, found = fit(data._replace(X=X), names=words)
    assert model.name_trust_[0] == 0
    assert ((found["verdict"] != "ok") == (data.kinds != "right")).all()


@pytest.mark.parametrize("name", ["a car", "a chart"])
def test_a_class_may_be_an_everyday_thing_or_a_document(name):
    data = search(classes=(name, "lion", "tiger"))
    model, found = fit(data)
    assert (model.name_trust_ == 1).all() and (found["verdict"] == "ok").all()


def test_drawings_stay_until_a_person_drops_some():
    data = search(extra=DRAWINGS)
    drawn = data.kinds != "right"
    assert (fit(data)[1]["verdict"] == "ok").all()
    dropped = np.isin(np.arange(len(drawn)), np.flatnonzero(drawn & (data.y != "tiger"))[:8])
    _, found = fit(data, sample_weight=~dropped, verified=np.where(dropped, False, None))
    assert ((found["verdict"] != "ok") == drawn).all()
    assert set(found["reason"][drawn]) == {"like ones you dropped"}


def test_keeping_some_suspects_raises_their_like():
    data = search(extra=[("jaguar", 20, "panther", "a photo")])
    panthers = np.flatnonzero(data.kinds != "right")
    assert (fit(data)[1]["verdict"][panthers] != "ok").all()
    verified = np.full(len(data.y), None)
    verified[panthers[:4]] = True
    assert (fit(data, verified=verified)[1]["verdict"] == "ok").all()


@pytest.mark.parametrize("classes", [("jaguar",), ("jaguar", "lion")])
def test_a_saved_model_knows_what_is_in_scope_even_with_one_class(classes, tmp_path):
    data, rng = search(classes, extra=[CARS]), np.random.default_rng(1)
    model, found = fit(data)
    assert ((found["verdict"] == "out-of-scope") == (data.kinds != "right")).all()
    wsdg.save(model, tmp_path / "model.wsdg")
    model = wsdg.load(tmp_path / "model.wsdg")
    assert (model.predict(pictures(rng, 20, "jaguar")) == "jaguar").all()
    assert model.in_scope_proba(pictures(rng, 20, "jaguar")).min() > 0.9
    for subject in ("a car", "tulip"):
        assert model.in_scope_proba(pictures(rng, 20, subject)).max() < 0.5


@pytest.mark.filterwarnings("ignore::wsdg.classifier.NoSignalWarning")
@pytest.mark.parametrize("each", [1, 2, 5])
def test_tiny_classes_are_not_called_junk(each):
    assert (fit(search(each=each))[1]["verdict"] == "ok").all()


def test_a_given_eta_overrides_the_junk_model():
    data = search(extra=[CARS])
    model = WSDGClassifier(eta=[0.9, 1, 0.8]).fit(data.X, data.y, names=names())
    np.testing.assert_allclose(model.noise_rate_, [0.1, 0, 0.2], atol=1e-3)
