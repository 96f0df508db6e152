import io
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from report.samples import CLASSES, read_csv, write_pictures, write_table, wsdg
from wsdg import WSDGClassifier, load, save


@pytest.fixture
def fits(monkeypatch):
    """The arguments that reach the estimator."""
    calls, real_fit = [], WSDGClassifier.fit

    def fit(self, X, y, weights, **options):
        calls.append({"X": X, "y": y, "weights": weights, **options})
        return real_fit(self, X, y, weights, **options)

    monkeypatch.setattr(WSDGClassifier, "fit", fit)
    return calls


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "wsdg", "fit", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--reviewed" in result.stdout
    assert not re.search(r"\b(numpy|pandas|sklearn|jinja2|PIL|torch)\b", result.stderr)


def test_demo_beats_the_plain_svms():
    output = wsdg("demo").stdout
    linear, gaussian, ours = map(float, re.findall(r"([\d.]+)%", output))
    assert ours > max(linear, gaussian)
    given, true = (re.search(rf"^{row} (.*)", output, re.M)[1].split() for row in ("given", "true"))
    assert len(given) == 7
    assert all(label != digit for label, digit in zip(given, true, strict=True))


def test_fit_finds_the_wrong_labels(fitted):
    assert {path.name for path in fitted.iterdir()} == {"model.wsdg", "labels.csv", "report.html"}
    labels = read_csv(fitted / "labels.csv")
    assert len(labels) == 90
    suggested = labels["suggested"][labels["verdict"] != "ok"].to_dict()
    assert suggested == {"item0": "ant", "item1": "bee", "item2": "cat", "item3": "ant"}


def test_predict_matches_columns_by_name(fitted, data):
    pd.read_csv(data)[["d", "id", "c", "b", "a"]].to_csv("new.csv", index=False)
    printed = wsdg("predict", fitted / "model.wsdg", "new.csv").stdout_bytes
    predictions = read_csv(io.BytesIO(printed))
    assert list(predictions) == ["label", "confidence", "in_scope"]
    assert predictions["label"].tolist() == list(CLASSES) * 30
    for _ in range(2):  # its own earlier output may be replaced
        wsdg("predict", fitted / "model.wsdg", "new.csv", "-o", "results/new.csv")
        assert Path("results/new.csv").read_bytes() == printed


def test_evaluate_counts_what_is_right(fitted, data):
    output = wsdg("evaluate", fitted / "model.wsdg", data).stdout
    assert "Accuracy: 95.6% (86 of 90)" in output
    assert re.search(r"93.5% +31  bee", output)


def test_evaluate_refuses_labels_of_another_task(fitted, data):
    data.write_text(data.read_text().upper().replace("A,B,C,D", "a,b,c,d"))
    assert "None of the labels" in wsdg("evaluate", fitted / "model.wsdg", data, status=1).stderr


def test_a_model_saved_from_python_serves(data):
    table = pd.read_csv(data)
    model = WSDGClassifier().fit(table[["c", "a", "b"]], np.arange(90) % 3)
    save(model, "model.wsdg")
    table.assign(label=np.arange(90) % 3).to_csv(data, index=False)
    assert "Accuracy: 100.0%" in wsdg("evaluate", "model.wsdg", data).stdout


@pytest.mark.parametrize("classes", [[0.0, 1.0, 2.0], [" ant", "bee ", "cafe\u0301"]])
def test_a_python_model_may_spell_its_columns_and_classes_another_way(data, classes):
    table = pd.read_csv(data).assign(label=classes * 30)
    model = WSDGClassifier().fit(table[["a", "b", "c"]].add_prefix(" "), table["label"])
    model.metadata_ = {"id": 5, "encoder": "mine", "columns": 3}
    save(model, "model.wsdg")
    table["label"] = [0, 1, 2] * 30 if classes[0] == 0 else table["label"]
    table.rename(columns=str.upper).to_csv(data, index=False)
    assert "Accuracy: 100.0%" in wsdg("evaluate", "model.wsdg", data).stdout
    assert re.search("\nitem0,(0|ant),", wsdg("predict", "model.wsdg", data).stdout)


@pytest.mark.filterwarnings("ignore:The label -1")
@pytest.mark.parametrize(("trained", "checked"), [(int, float), (float, int)])
def test_evaluate_takes_2_and_2_point_0_as_one_class(data, trained, checked):
    table = pd.read_csv(data).assign(label=np.arange(90) % 3 - 1)
    table.astype({"label": trained}).to_csv(data, index=False)
    table.astype({"label": checked}).to_csv("checked.csv", index=False)
    wsdg("fit", data, "-o", "out")
    assert "(90 of 90)" in wsdg("evaluate", "out/model.wsdg", "checked.csv").stdout


def test_files_of_labels_and_ids_are_not_reused_for_other_items():
    truth = np.arange(60) % 3
    X = np.random.default_rng(0).normal(8 * np.eye(3)[truth])
    np.savez("old.npz", X=X, tags=np.eye(3)[truth])
    np.savez("new.npz", X=X[::-1], y=truth[::-1])
    np.save("y.npy", truth)
    Path("ids.txt").write_text("\n".join(f"old{row}" for row in range(60)))
    said = wsdg("fit", "old.npz", "--label", "y.npy", "--id", "ids.txt", "-o", "out").stderr
    assert "captions" in said
    assert "old" not in wsdg("predict", "out/model.wsdg", "new.npz").stdout
    assert "(60 of 60)" in wsdg("evaluate", "out/model.wsdg", "new.npz").stdout


def test_named_columns_and_verdicts_reach_the_estimator(data, fits):
    table = pd.read_csv(data).rename(columns={"id": "sku", "label": "kind"})
    table.assign(title="about " + table["sku"]).to_csv(data, index=False)
    Path("review.csv").write_text("id,review,new_label\nitem0,drop,\nitem1,relabel,bee\n")
    table[["a", "b", "c"]].to_csv("new.csv", index=False)
    options = ["--label", "kind", "--id", "sku", "--text", "title", "--ignore", "d"]
    wsdg("fit", data, "-o", "out", *options, "--reviewed", "review.csv", "--target", "new.csv")
    assert fits[0]["X"].shape == (90, 3)
    assert (fits[0]["y"][0], fits[0]["privileged"][0]) == ("bee", "about item1")
    assert fits[0]["verified"][[0, 1, -1]].tolist() == [True, None, False]
    assert fits[0]["weights"].tolist() == [1] * 89 + [0]
    assert read_csv("out/labels.csv").loc["item0", "review"] == "drop"
    assert "(86 of 90)" in wsdg("evaluate", "out/model.wsdg", data).stdout
    assert "\nitem0,ant," in wsdg("predict", "out/model.wsdg", data).stdout
    assert "\n0,ant," in wsdg("predict", "out/model.wsdg", "new.csv").stdout


def test_target_adapts_the_saved_model(data, fitted, tmp_path):
    target = pd.read_csv(write_table(tmp_path / "target.csv", 300, seed=1))[["a", "b", "c", "d"]]
    (target + [3, 0, 0, 3]).to_csv("target.csv", index=False)
    assert "Not adapted to 90" in wsdg("fit", data, "-o", "out", "--target", data).stderr
    assert "Adapted to 300" in wsdg("fit", data, "-o", "out", "--target", "target.csv").stderr
    shifted = pd.read_csv("target.csv").to_numpy()
    plain, adapted = (load(Path(out, "model.wsdg")) for out in (fitted, "out"))
    assert adapted.score(shifted, list(CLASSES) * 100) > 0.98
    assert not np.allclose(adapted.decision_function(shifted), plain.decision_function(shifted))


def test_noise_is_called_noise(data):
    table = pd.read_csv(data)
    table["label"] = np.random.default_rng(0).permutation(table["label"].to_numpy())
    table.to_csv(data, index=False)
    assert "found no signal" in wsdg("fit", data, "-o", "out").stderr
    assert 'id="no-signal"' in Path("out/report.html").read_text(encoding="utf-8")


def test_from_a_folder_with_captions_to_predictions(tmp_path, encoder, fits):
    photos = write_pictures(tmp_path / "photos")
    (photos / "blue/10.txt").write_text("the tenth")
    (photos / "red/99.jpg").write_text("<html>")
    before = {path: path.read_bytes() for path in photos.glob("*/*")}

    for embedded in ("Embedded 36 files; 0 were", "Embedded 0 files; 36 were"):
        said = wsdg("fit", photos, "-o", photos / "out", "--encoder", encoder).stderr
        assert embedded in said and "Skipped red/99.jpg" in said
    assert fits[0]["privileged"].index("the tenth") == 9  # after 9.png, not after 1.png
    assert len(read_csv(photos / "out/labels.csv")) == 36
    assert "the tenth" in (photos / "out/report.html").read_text(encoding="utf-8")
    assert b"tenth" not in (photos / "out/model.wsdg").read_bytes()
    assert all(path.read_bytes() == content for path, content in before.items())

    new = write_pictures(tmp_path / "new", each=2, seed=1)
    assert "(6 of 6)" in wsdg("evaluate", photos / "out/model.wsdg", new).stdout
    assert "1.png,red," in wsdg("predict", photos / "out/model.wsdg", new / "red/1.png").stdout

    moved = [photos / "out/model.wsdg", new, "--encoder", shutil.copytree(encoder, "moved")]
    assert "(6 of 6)" in wsdg("evaluate", *moved, "--cache", "empty").stdout
    Path("moved/config.json").write_text("{}")
    assert "moved is not the one" in wsdg("evaluate", *moved, "--cache", "none", status=1).stderr
