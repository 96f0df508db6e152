"""The examples of the README and the guide give what their text says."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from docs.examples import FENCED, page, run, sections
from report.samples import wsdg
from wsdg import WSDGClassifier, fit, load

CLASSES = np.array(["bicycle", "canoe", "tent"])
GUIDE = sections(page("docs/guide.md"))


def numbers(ids):
    """Pictures count from 0, and products from A-1."""
    return np.array([int(re.search(r"\d+", id)[0]) - id.startswith("A-") for id in ids])


def accuracy(predicted):
    """Of a label for each id."""
    predicted = pd.Series(predicted)
    return (predicted == CLASSES[numbers(predicted.index) % 3]).mean()


def table(file):
    return pd.read_csv(file, dtype={"id": str}, index_col="id")


def misjudged(findings):
    """How many verdicts differ from what was planted."""
    return ((findings["verdict"] != "ok") != (numbers(findings.index) % 7 == 1)).sum()


def test_readme(with_pictures):
    readme = page("README.md")
    ran = run(readme)
    [variables] = ran.scripts
    models = [value for value in variables.values() if isinstance(value, WSDGClassifier)]
    assert models and all(model.found_signal_ for model in models)
    assert any((model.label_quality_ < 0.5).any() for model in models)

    assert misjudged(table("out/labels.csv")) <= 1
    assert Path("out/report.html").is_file()
    assert {path.name for path in Path("clean/test").iterdir()} == set(CLASSES)
    written = re.search(r"Wrote .* to (.+)\.$", ran.printed["predict"])
    printed = io.StringIO(ran.printed["predict"][ran.printed["predict"].find("id,label") :])
    assert accuracy(table(written[1] if written else printed)["label"]) == 1


def test_every_section_of_the_guide_has_a_test():
    assert not FENCED.search(page("docs/guide.md").split("\n## ")[0])
    assert all("test_" + title.lower().replace(" ", "_") in globals() for title in GUIDE)


def test_a_folder_of_pictures(with_pictures):
    ran = run(GUIDE["A folder of pictures"])
    assert misjudged(table("out/labels.csv")) <= 1
    assert accuracy(table("predictions.csv")["label"]) == 1
    assert "(15 of 15)" in ran.printed["evaluate"]


def test_a_clean_data_set(with_pictures):
    ran = run(GUIDE["A clean data set"])
    assert "0 kept, 1 relabelled, 1 dropped" in ran.printed["fit"]
    files = sorted(path.relative_to("clean") for path in Path("clean").glob("*/*/*"))
    assert accuracy({file.name: file.parent.name for file in files}) > 0.98
    assert len(files) >= 85 and sum(file.parts[0] == "test" for file in files) == 18
    assert table("clean/manifest.csv").loc["bicycle/0.jpg", "left_out"] == "you dropped it"
    assert set(ran.scripts[0]["manifest"]["file"]) == {"", *(file.as_posix() for file in files)}


def test_a_web_service(with_pictures):
    pytest.importorskip("flask")
    wsdg("fit", "photos", "-o", "out")
    [(_, code), *_] = FENCED.findall(GUIDE["A web service"])
    assert len([line for line in code.splitlines() if line]) <= 10
    client = run(GUIDE["A web service"]).scripts[0]["app"].test_client()

    def post(content):
        return client.post("/", data={"picture": (io.BytesIO(content), "upload.jpg")})

    answer = post(Path("new-photos/1.jpg").read_bytes()).json
    assert answer["label"] == "canoe" and answer["confidence"] > 0.5
    assert post(b"no picture").status_code == 400


def test_a_table(with_tables):
    [variables] = run(GUIDE["A table"]).scripts
    assert misjudged(table("out/labels.csv")) == 0
    assert accuracy(table("predictions.csv")["label"]) == 1
    assert accuracy(pd.read_csv("clean/data.csv", index_col="sku")["category"]) == 1
    suspects = variables["suspects"]
    assert sorted(numbers(suspects.index)) == list(range(1, 150, 7))
    assert accuracy(suspects["suggested"]) == 1 and suspects["title"].notna().all()


def test_captions(with_pictures):
    ran = run(GUIDE["Captions"])
    [variables] = ran.scripts
    assert "Used the captions." in ran.printed["fit"] and variables["model"].used_text_
    without = fit("crawl", no_text=True).labels.set_index("id")
    assert misjudged(table("out/labels.csv")) < misjudged(without)

    predicted = table("predictions.csv")["label"]
    assert accuracy(predicted) > 0.9
    in_python = dict(variables["predictions"].set_index("id")["label"])
    assert in_python == dict(predicted) == dict(table("from-python.csv")["label"])
    assert b"paddling" not in Path("out/model.wsdg").read_bytes()


def test_known_labels(with_tables):
    ran = run(GUIDE["Known labels"])
    assert ran.scripts[0]["model"].label_quality_[:2] == pytest.approx([1, 0], abs=1e-9)


def test_adaptation(with_pictures):
    ran = run(GUIDE["Adaptation"])
    [variables] = ran.scripts
    camera = variables["camera"]
    before = dict(zip(camera.ids, variables["model"].predict(camera.features), strict=True))
    assert "Adapted to 90 items." in ran.printed["fit"]
    assert variables["predicted"] == dict(table("predictions.csv")["label"])
    assert accuracy(variables["predicted"]) >= max(0.97, accuracy(before))


def test_large_data(with_tables):
    [variables] = run(GUIDE["Large data"]).scripts
    assert misjudged(table("out/labels.csv")) == 0
    assert variables["flagged"].tolist() == list(range(1, 2000, 7))
    assert load("out/model.wsdg").score(variables["X"], np.resize(CLASSES, 2000)) == 1
