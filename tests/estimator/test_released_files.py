"""Models and reviews that a release saved give what they gave then. Never remake these files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import wsdg

KEPT = Path(__file__).with_name("models")
SOURCES = {
    "pictures": (KEPT / "pictures", {"encoder": "facebook/dinov2-small"}),
    "table": (KEPT / "table.csv", {"label": "category", "id": "sku"}),
}


@pytest.fixture(params=SOURCES)
def kind(request, tmp_path, monkeypatch):
    monkeypatch.setenv("WSDG_CACHE", str(tmp_path))
    if request.param == "pictures":
        pytest.importorskip("safetensors")
    return request.param


def test_a_model_of_format_1_gives_its_predictions_and_verdicts(kind, tmp_path):
    model = wsdg.load(KEPT / f"v1-{kind}.wsdg")
    wsdg.save(model, tmp_path / "again.wsdg")
    expected = pd.read_csv(KEPT / f"v1-{kind}-predictions.csv", dtype={"id": str})
    for each in (model, tmp_path / "again.wsdg"):
        found = wsdg.predict(each, SOURCES[kind][0])
        pd.testing.assert_frame_equal(found, expected, check_dtype=False, atol=1e-3)
    issues = pd.read_csv(KEPT / f"v1-{kind}-issues.csv", index_col=0, keep_default_na=False)
    pd.testing.assert_frame_equal(
        model.label_issues()[list(issues)].fillna(""), issues, check_dtype=False
    )


def test_a_first_review_file_pins_its_verdicts(kind):
    source, options = SOURCES[kind]
    path = KEPT / f"v1-{kind}-review.csv"
    labels = wsdg.fit(source, reviewed=path, **options).labels.query("review != ''")
    expected = pd.read_csv(path, dtype=str).fillna("").replace("^'", "", regex=True)
    columns = ["id", "label", "review", "new_label"]
    assert sorted(labels[columns].to_numpy().tolist()) == sorted(
        expected[columns].to_numpy().tolist()
    )


@pytest.mark.parametrize("name", ["default", "adapted", "published", "sparse"])
def test_python_models_of_format_1_still_open(name):
    model, expected = wsdg.load(KEPT / f"v1-{name}.wsdg"), np.load(KEPT / "v1-expected.npz")
    np.testing.assert_allclose(model.predict_proba(expected["X"]), expected[name], atol=1e-9)
    assert len(model.label_issues()) == 60
    assert model.adapt(expected["X"]).predict(expected["X"]).shape == (50,)


def test_a_published_model_of_format_1_loads_as_its_own_class_with_real_defaults():
    model = wsdg.load(KEPT / "v1-published.wsdg")
    assert type(model) is wsdg.PublishedClassifier and model.coef_.shape == (3, 2, 5)
    assert model.get_params() | {"eta": 0.8} == wsdg.WSDGClassifier.published().get_params()
