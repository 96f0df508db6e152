"""No run overwrites verdicts that exist nowhere else."""

import os
import threading
import time
from pathlib import Path

import pandas as pd
import pytest
from report.samples import read_csv, write_table, wsdg
from wsdg.outputs import write_together

LABELS = Path("out/labels.csv")


@pytest.fixture
def refit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(Path("t.csv"), n=45)

    def fit(*options, **expected):
        return wsdg("fit", "t.csv", "-o", "out", "--domains", 1, *options, **expected).stderr

    fit()
    return fit


def edit(sep=",", column="review", **cells):
    labels = read_csv(LABELS)
    for id, cell in cells.items():
        labels.loc[id, column] = cell
    labels.to_csv(LABELS, sep=sep)
    later = Path("out/report.html").stat().st_mtime + 0.001
    os.utime(LABELS, (later, later))


def verdicts(path=LABELS):
    return {id: review for id, review in read_csv(path)["review"].items() if review}


def copies():
    return sorted(Path("out").glob("labels-earlier-*"))


@pytest.mark.parametrize("sep", ",;")
def test_typed_verdicts_survive_every_refit(refit, sep):
    edit(sep, item0="Drop", item9="keep")
    for _ in range(2):
        assert "Kept 2 of your verdicts" in refit()
        assert verdicts() == {"item0": "drop", "item9": "keep"}
    assert len(copies()) == 1


def test_a_mistyped_verdict_stops_the_refit(refit):
    edit(item0="dorp")
    assert "'item0' has the review 'dorp'" in refit(status=1)
    assert verdicts() == {"item0": "dorp"}


def test_a_review_file_joins_typed_verdicts_and_replaces_pinned_ones(refit):
    Path("r.csv").write_text("id,review\nitem1,drop\nitem2,drop\n")
    refit("--reviewed", "r.csv")
    assert not copies()
    edit(item3="drop", item4="drop")
    Path("r.csv").write_text("id,review\nitem1,drop\nitem4,keep\n")
    os.utime("r.csv", (time.time() + 9,) * 2)
    refit("--reviewed", "r.csv")
    assert verdicts() == {"item1": "drop", "item3": "drop", "item4": "keep"}
    assert verdicts(copies()[0]) == {f"item{i}": "drop" for i in (1, 2, 3, 4)}


def test_a_fit_of_other_data_keeps_the_earlier_verdicts_aside(refit):
    Path("r.csv").write_text("id,review\nitem1,drop\n")
    refit("--reviewed", "r.csv")
    write_table(Path("t.csv"), n=45, seed=1)
    assert "kept as labels-earlier-1.csv" in refit()
    assert (verdicts(), verdicts(copies()[0])) == ({}, {"item1": "drop"})


def test_any_other_edit_is_kept_aside_too(refit):
    edit(column="label", item0="ant")
    refit()
    assert read_csv(copies()[0]).loc["item0", "label"] == "ant"


def test_a_column_of_the_users_own_stops_the_refit(refit):
    edit(column="remarks", item0="blurred")
    assert "has been edited" in refit(status=1)


def test_verdicts_follow_rows_when_another_is_deleted(refit):
    table = pd.read_csv("t.csv").drop(columns="id")
    table.to_csv("t.csv", index=False)
    refit()
    edit(**{"20": "drop", "30": "drop"})
    table[1:].to_csv("t.csv", index=False)
    refit()
    assert verdicts() == {"19": "drop", "29": "drop"}


@pytest.mark.skipif(os.name != "posix", reason="needs a lock on a folder")
def test_two_runs_into_one_folder_take_turns(tmp_path):
    def run(text, last):
        write_together({tmp_path / name: lambda path: path.write_text(text) for name in "ab"}, last)

    second = threading.Thread(target=run, args=("second", lambda: None))

    def let_the_second_try():
        second.start()
        second.join(0.2)

    run("first", let_the_second_try)
    second.join()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["second"] * 2
