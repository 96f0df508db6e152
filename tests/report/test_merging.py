"""--merge, its suggestion, and the table of classes."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from report.samples import read_csv, wsdg
from wsdg.report.merging import merge_option, read_merges

LABELS = ["boar", "wild pig", "a, b", 'say "x=y"', "crow"]


@pytest.fixture
def queries(tmp_path):
    """Three kinds of animal, of which the first was searched for under two names."""
    names = np.repeat(["boar", "wild pig", "crow", "monkey"], [70, 50, 60, 60])
    kinds = np.repeat([0, 1, 2], [120, 60, 60])
    table = pd.DataFrame(np.random.default_rng(0).normal(6 * np.eye(3, 8)[kinds])).add_prefix("f")
    table.assign(label=names).to_csv(tmp_path / "data.csv", index=False)
    return tmp_path / "data.csv"


def test_the_suggested_merge_ends_the_false_flags(queries, tmp_path):
    out = tmp_path / "out"
    printed = wsdg("fit", queries, "-o", out).output
    assert re.search(r"^  wild pig +50 +\d+ +\d+%$", printed, re.MULTILINE)
    [option] = re.findall("--merge .*", printed)
    assert shlex.split(option) == ["--merge", "boar,wild pig=boar"]
    assert "cannot be told apart" in (out / "report.html").read_text(encoding="utf-8")

    review = tmp_path / "review.csv"
    labels = read_csv(out / "labels.csv")
    labels[labels["label"] == "wild pig"].tail(1).assign(review="drop").to_csv(review)
    printed = wsdg("fit", queries, "-o", out, *shlex.split(option), "--reviewed", review).output
    assert "--merge" not in printed and re.search(r"boar +120 +1 +\d%", printed)

    wsdg("export", queries, "--labels", out / "labels.csv", "-o", tmp_path / "clean")
    sizes = pd.read_csv(tmp_path / "clean/data.csv")["label"].value_counts()
    assert sizes.to_dict() == {"boar": 119, "crow": 60, "monkey": 60}


def test_merges_are_read_as_typed_and_as_suggested():
    merged = {"boar": "pig", "wild pig": "pig"}
    assert read_merges(" boar, wild pig = pig", LABELS) == merged
    assert read_merges({"pig": ["boar", "wild pig"]}, LABELS) == merged
    option = shlex.split(merge_option(LABELS[1:4]))
    assert read_merges(option[1:], LABELS) == dict.fromkeys(LABELS[1:4], "wild pig")


@pytest.mark.parametrize(
    ("merges", "message"),
    [
        (["boar,wild pig"], "A,B=CLASS"),
        (["boar,wild pig="], "class's name"),
        (["boar,pig=boar"], "'pig', which is not among"),
        (["boar=x", "boar=y"], "both 'x' and 'y'"),
        (["wild pig=boar", "boar=crow"], "in one --merge"),
    ],
)
def test_a_wrong_merge_is_explained(merges, message):
    with pytest.raises(ValueError, match=message):
        read_merges(merges, LABELS)
