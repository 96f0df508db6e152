import shutil
from pathlib import Path

import numpy as np
import pytest
from report.samples import write_pictures, wsdg
from wsdg import WSDGClassifier


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("fit missing.csv -o out", 2, "does not exist"),
        ("fit data.csv", 2, "--output"),
        ("fit data.csv -o data.csv", 2, "is a file"),
        ("fit data.csv -o data.csv/out", 1, "data.csv"),
        ("fit data.csv -o out --label colour", 1, "colour"),
        ("fit data.csv -o out --reviewed data.csv", 1, "no column 'review'"),
        ("fit data.csv -o out --encoder some/name", 1, "--encoder is for pictures"),
        ("predict data.csv data.csv", 1, "data.csv"),
    ],
)
def test_a_mistake_gets_a_message(data, arguments, status, message):
    assert message in wsdg(*arguments.split(), status=status).stderr.split("Error: ")[1]
    assert not list(Path().glob("out/*"))


def test_features_of_another_width(data, fitted):
    np.save("X.npy", np.ones((50, 7)))
    message = "X.npy gives 7 features an item, but the model takes 4."
    assert message in wsdg("predict", fitted / "model.wsdg", "X.npy", status=1).stderr
    said = wsdg("fit", data, "-o", "out", "--target", "X.npy", status=1).stderr
    assert message in said and "Training" not in said


def test_a_review_that_drops_everything(data):
    Path("review.csv").write_text("id,review\n" + "".join(f"item{i},drop\n" for i in range(90)))
    said = wsdg("fit", data, "-o", "out", "--reviewed", "review.csv", status=1).stderr
    assert "there is no item" in said


def test_a_models_column_cannot_be_ignored(data, fitted):
    said = wsdg("predict", fitted / "model.wsdg", data, "--ignore", "b", status=1).stderr
    assert "'b' cannot be ignored" in said


def test_pictures_for_a_model_of_features(fitted, tmp_path):
    photos = write_pictures(tmp_path / "photos", each=1)
    assert "holds pictures" in wsdg("predict", fitted / "model.wsdg", photos, status=1).stderr


@pytest.mark.parametrize("name", ["labels.csv", "report.html", "model.wsdg"])
def test_fit_keeps_a_file_of_the_users(data, name):
    Path(name).write_text("id,label\nmine,own\n")
    assert "not written by wsdg" in wsdg("fit", data, "-o", ".", status=1).stderr
    assert Path(name).read_text() == "id,label\nmine,own\n"


def test_labels_csv_without_verdicts_is_no_review(data, fitted):
    shutil.copytree(fitted, "out")
    said = wsdg("fit", data, "-o", "out", "--reviewed", "out/labels.csv", status=1).stderr
    assert "holds no verdict" in said


@pytest.mark.parametrize("output", ["data.csv", "link.csv", "model.wsdg", "notes.txt"])
def test_predict_keeps_the_users_files(data, fitted, output):
    shutil.copy(fitted / "model.wsdg", ".")
    Path("link.csv").symlink_to(data)
    Path("notes.txt").write_text("mine")
    before = Path(output).read_bytes()
    assert "overwritten" in wsdg("predict", "model.wsdg", data, "-o", output, status=1).stderr
    assert Path(output).read_bytes() == before


def test_control_characters_do_not_reach_the_terminal(data, fitted):
    data.write_text(data.read_text().replace("cat", "c\x1b[2Jat"))
    assert r"c\x1b[2Jat" in wsdg("evaluate", fitted / "model.wsdg", data).stdout


def test_ctrl_c_ends_quietly(data, monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(WSDGClassifier, "fit", interrupted)
    assert wsdg("fit", data, "-o", "out", "-q", status=130).stderr.strip() == "Interrupted."
    assert not list(Path().glob("out/*"))
