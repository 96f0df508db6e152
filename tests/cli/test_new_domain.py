"""What `predict` and `evaluate` say about items from another source."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from domains.worded import names, pictures
from report.samples import wsdg
from wsdg import WSDGClassifier, save
from wsdg.cli.evaluation import summary


def write(path, X, y):
    np.savez(path, X=X, y=y)
    return path


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("named") / "model.wsdg"
    save(WSDGClassifier().fit(*pictures(240)[:2], names=names()), path)
    return path


def test_a_shifted_batch_gets_a_command_that_adapts_and_no_adaptation(model):
    batch = write("my camera.npz", *pictures(120, styles=["dusk"], seed=1)[:2])
    told, quiet = wsdg("predict", model, batch), wsdg("predict", model, batch, "-q")
    assert (told.stdout, "") == (quiet.stdout, quiet.stderr)
    command = told.stderr.splitlines()[-1].replace("SOURCE", write("a.npz", *pictures(240)[:2]))
    assert "Adapted to 120 items" in wsdg(*shlex.split(command)[1:]).stderr
    assert "--target" not in wsdg("predict", "DIR/model.wsdg", batch).stderr


@pytest.mark.parametrize("case", ["same source", "one class", "few"])
def test_other_batches_get_no_notice(model, case):
    X, y, _ = pictures(300, styles=["dusk" if case == "few" else "photos"], seed=1)
    rows = {"same source": slice(None), "one class": y == "cat", "few": slice(20)}[case]
    assert "--target" not in wsdg("predict", model, write("new.npz", X[rows], y[rows])).stderr


def test_evaluate_gives_the_names_alone_and_a_confusion_table(model):
    X, y, _ = pictures(60, seed=1)
    y[[0, 6]], y[5] = "bee", ""
    result = wsdg("evaluate", model, write("new.npz", X, y))
    assert "Left out: 1 item without a label" in result.stderr
    assert re.search(r"names alone.*\(57 of 59\)", result.stdout)
    assert re.search(r"\n +8( +\.){5} +1 ant\n +2 +10( +\.){4} +2 bee\n", result.stdout)


def test_copies_are_counted_and_scored_apart():
    items = pd.DataFrame({"truth": [*"aabb"], "predicted": [*"aaba"], "copy": [1, 1, 0, 0]})
    said = "\n".join(summary(items.astype({"copy": bool})))
    assert "training pictures: 2 of 4. Accuracy without them: 50.0% (1 of 2)" in said
    assert "names alone" not in said


def test_many_classes_get_their_commonest_confusions():
    truth = [f"k{number}" for number in range(30)] * 2
    items = pd.DataFrame({"truth": truth, "predicted": truth}).replace({"predicted": {"k7": "k9"}})
    assert list(summary(items))[-1].split() == ["2", "k7,", "taken", "for", "k9"]
