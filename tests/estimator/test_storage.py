"""Model files."""

import inspect
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import wsdg
from crawls import crawl
from scipy import sparse
from wsdg import WSDGClassifier
from wsdg.storage.schema import RECORDS

DATA = crawl(n=60, d=5, classes=3, wrong=0.1, apart=5)
LABELS = np.array(["007", "NA", "é=猫"], object)[DATA.given]
KINDS = {
    "default": lambda: WSDGClassifier().fit(DATA.X, LABELS),
    "adapted": lambda: WSDGClassifier().fit(DATA.X, LABELS).adapt(DATA.X_test + 2),
    "published": lambda: WSDGClassifier.published(eta=np.full(3, 0.8)).fit(DATA.X, DATA.given),
    "sparse": lambda: WSDGClassifier().fit(sparse.csr_array(DATA.X), LABELS.astype(str)),
}


@pytest.fixture
def path(tmp_path):
    wsdg.save(KINDS["adapted"](), tmp_path / "model.wsdg")
    return tmp_path / "model.wsdg"


def rewrite(path, change):
    arrays = dict(np.load(path))
    manifest = json.loads(arrays["manifest"].tobytes())
    change(manifest, arrays)
    arrays["manifest"] = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
    with path.with_name("changed").open("wb") as file:
        np.savez(file, **arrays)
    return path.with_name("changed")


@pytest.mark.parametrize("kind", KINDS)
def test_a_loaded_model_is_the_saved_one(kind, path):
    model = KINDS[kind]()
    model.metadata_ = {"encoder": {"size": [224, 224]}, "columns": None}
    wsdg.save(model, path)
    loaded = wsdg.load(path)
    assert vars(loaded).keys() == vars(model).keys() and loaded.metadata_ == model.metadata_
    for method in ("predict", "predict_proba", "in_scope_proba"):
        np.testing.assert_array_equal(*(getattr(m, method)(DATA.X_test) for m in (loaded, model)))
    pd.testing.assert_frame_equal(loaded.label_issues(), model.label_issues())


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([f"row {i}" for i in range(60)], name="id"),
        pd.date_range("2020", periods=60),
        pd.MultiIndex.from_product([["a", "b"], range(30)]),
    ],
)
def test_a_frames_keys_and_columns_are_kept(index, path):
    model = WSDGClassifier().fit(pd.DataFrame(DATA.X, index, list("abcde")), LABELS)
    wsdg.save(model, path)
    pd.testing.assert_frame_equal(wsdg.load(path).label_issues(), model.label_issues())
    assert wsdg.load(path).feature_names_in_.tolist() == list("abcde")


def test_the_schema_has_every_field_of_every_record():
    for kind, fields in RECORDS.values():
        assert set(inspect.signature(kind).parameters) == set(fields.values())


@pytest.mark.parametrize(
    "edit", [{"n_jobs": float("nan")}, {"n_jobs": 0}, {"kernel": "poly"}, {"C2": 1}, {"tol": []}]
)
def test_an_edited_parameter_is_refused(path, edit):
    with pytest.raises(ValueError, match="damaged"):
        wsdg.load(rewrite(path, lambda manifest, _: manifest["parameters"].update(edit)))


def test_a_newer_or_foreign_file_is_refused(path):
    with pytest.raises(ValueError, match="format 3, from a newer wsdg"):
        wsdg.load(rewrite(path, lambda manifest, _: manifest.update(version=3)))
    with pytest.raises(ValueError, match="not a wsdg model"):
        wsdg.load(rewrite(path, lambda manifest, _: manifest.update(format="other")))


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_pickle_is_refused_without_being_run(path):
    marker = path.with_name("ran")
    inside = rewrite(path, lambda _, arrays: arrays.update(a0=np.array([Touch(marker)])))
    path.write_bytes(pickle.dumps(Touch(marker)))
    for file in (inside, path):
        with pytest.raises(ValueError, match="not a wsdg model"):
            wsdg.load(file)
    assert not marker.exists()


def test_cut_and_altered_copies_are_refused_or_unharmed(path):
    content, expected = path.read_bytes(), wsdg.load(path).predict_proba(DATA.X)
    rng = np.random.default_rng(0)
    for length in rng.integers(0, len(content), 60):
        path.write_bytes(content[:length])
        with pytest.raises(ValueError, match="damaged"):
            wsdg.load(path)
    for place in rng.integers(0, len(content), 400):
        altered = bytearray(content)
        altered[place] ^= rng.integers(1, 256)
        path.write_bytes(altered)
        try:
            model = wsdg.load(path)
        except ValueError as error:
            assert "damaged" in str(error)
        else:  # the byte was a time stamp or padding
            np.testing.assert_array_equal(model.predict_proba(DATA.X), expected)


def test_any_missing_or_misshapen_array_is_refused(path):
    for name in set(np.load(path)) - {"manifest"}:
        for change in (
            lambda _, arrays, name=name: arrays.pop(name),
            lambda _, arrays, name=name: arrays.update({name: np.zeros((7, 11, 2))}),
        ):
            with pytest.raises(ValueError, match="damaged"):
                wsdg.load(rewrite(path, change))


def test_a_model_that_cannot_be_saved_leaves_the_old_file(path):
    before = path.read_bytes()
    with pytest.raises(ValueError, match="callable kernel"):
        wsdg.save(WSDGClassifier(kernel=lambda A, B: A @ B.T).fit(DATA.X, LABELS), path)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("fill", [np.nan, "text", 1j])
def test_an_array_of_other_things_than_numbers_is_refused_or_harmless(path, fill):
    expected = wsdg.load(path).predict_proba(DATA.X)
    for name in set(np.load(path)) - {"manifest"}:

        def refill(_, arrays, name=name):
            arrays[name] = np.full(arrays[name].shape, fill)

        try:
            model = wsdg.load(rewrite(path, refill))
        except ValueError as error:
            assert "damaged" in str(error)
        else:
            np.testing.assert_array_equal(model.predict_proba(DATA.X), expected)
            assert model.label_issues()["quality"].between(0, 1).all()


@pytest.mark.parametrize("edit", [{"scope": 0}, {"verdicts": {"list": []}}, {"name_prior": 1}])
def test_a_part_of_another_kind_is_refused(path, edit):
    with pytest.raises(ValueError, match="damaged"):
        wsdg.load(rewrite(path, lambda manifest, _: manifest["state"].update(edit)))


def test_an_array_serves_once(path):
    def repeat(manifest, _):
        manifest["state"]["metadata"] = manifest["state"]["classes"]

    with pytest.raises(ValueError, match="damaged"):
        wsdg.load(rewrite(path, repeat))


def test_a_missing_number_is_refused(path):
    def clear(manifest, _):
        manifest["state"]["source"]["source_summary"]["spread"] = None

    with pytest.raises(ValueError, match="damaged"):
        wsdg.load(rewrite(path, clear))
