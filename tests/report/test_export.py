"""`wsdg export`, on findings that are known exactly. See `findings_of`."""

import json
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pytest
import wsdg as library
from PIL import Image
from report.samples import findings_of, read_csv, write_pictures, write_table, wsdg
from wsdg.embedding.files import digest_of
from wsdg.report.export import pictures
from wsdg.report.export.splitting import in_test
from wsdg.sources import load_source


def labels_of(path):
    source = load_source(path)
    if source.paths:
        features = np.random.default_rng(0).normal(size=(len(source), 4))
        source = replace(source, features=features, digests=list(map(digest_of, source.paths)))
    labels = path.with_name("labels.csv")
    labels.write_bytes(findings_of(source).labels_csv())
    return labels


def reviewed(folder, **verdicts):
    rows = [(id, *verdict.partition(":")[::2], "yes") for id, verdict in verdicts.items()]
    table = pd.DataFrame(rows, columns=["id", "review", "new_label", "new_class"])
    table.to_csv(folder / "review.csv", index=False)
    return folder / "review.csv"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.fixture
def photos(tmp_path):
    """Of blue's, the model moves 1, 3 and 5 to green, and takes 2, 4 and 6 for junk."""
    return write_pictures(tmp_path / "photos", each=10)


def test_a_persons_verdicts_win_and_the_manifest_says_why(photos, tmp_path):
    (photos / "red/1.txt").write_text("a red one")
    (photos / "red/broken.zzz").write_text("?")
    before, clean = contents(photos), tmp_path / "clean"
    verdicts = {"blue/2.png": "keep", "blue/3.png": "drop", "red/9.png": "relabel:pink"}
    review = reviewed(tmp_path, **verdicts)
    wsdg("export", photos, "--labels", labels_of(photos), "--reviewed", review, "-o", clean)

    written, manifest = contents(clean), read_csv(clean / "manifest.csv")
    assert contents(photos) == before
    assert manifest.loc[manifest["file"] == "", "left_out"].to_dict() == {
        "blue/3.png": "you dropped it",
        "blue/4.png": "out of scope: looks like a car",
        "blue/6.png": "out of scope: looks like a car",
        "red/broken.zzz": "not a picture or a video",
    }
    files = manifest.loc[manifest["file"] != "", "file"]
    assert files[files != files.index].to_dict() == {
        "blue/1.png": "green/1-2.png",
        "blue/5.png": "green/5-2.png",
        "red/9.png": "pink/9.png",
    }
    assert set(written) == {*files, "manifest.csv", "red/1.txt"}
    assert all(written[file] == before[id] for id, file in files.items())
    assert load_source(clean).labels == sorted(manifest["label"][files.index])


def test_verdicts_typed_into_the_labels_count(photos, tmp_path):
    labels = read_csv(labels_of(photos))
    labels.loc["red/1.png", "review"] = "drop"
    labels.loc["blue/2.png", "new_label"] = "red"
    labels.to_csv(tmp_path / "labels.csv", sep=";")
    for number, given in enumerate([tmp_path / "labels.csv", labels.reset_index()]):
        manifest = library.export(photos, given, tmp_path / str(number)).set_index("id")
        assert manifest["label"][["red/1.png", "blue/2.png"]].tolist() == ["", "red"]


@pytest.mark.parametrize(
    ("label", "message"), [("7", "spreadsheet seems"), ("", "leave 'label' as it was")]
)
def test_labels_that_were_damaged_are_refused(photos, tmp_path, label, message):
    (photos / "red").rename(photos / "007")
    labels = read_csv(labels_of(photos)).reset_index().replace({"label": {"007": label}})
    with pytest.raises(ValueError, match=message):
        library.export(photos, labels, tmp_path / "clean")


def test_class_names_stay_inside_and_apart(photos, tmp_path):
    names = ["../out", "/tmp/x", "..", "a/b", "a_b", "A_B", "manifest.csv", "CON", ".x", "é" * 150]
    review = reviewed(tmp_path, **{f"red/{n}.png": f"relabel:{x}" for n, x in enumerate(names, 1)})
    clean = tmp_path / "deep" / "clean"
    manifest = library.export(photos, labels_of(photos), clean, reviewed=review)
    folders = dict(zip(manifest["label"], manifest["file"].str.split("/"), strict=True))
    assert list(clean.parent.iterdir()) == [clean] and folders["A_B"][0] == "A_B"
    assert len({folders[name][0].lower() for name in names}) == len(names)
    assert all(len(folders[name]) == 2 and folders[name][0][0] != "." for name in names)


def test_files_that_torchvision_would_miss_get_a_suffix_that_it_reads(photos, tmp_path):
    picture = Image.open(photos / "red/1.png")
    picture.save(photos / "red/image.php", "JPEG")
    picture.save(photos / "red/moving.gif")
    library.export(photos, labels_of(photos), tmp_path / "clean")
    assert (tmp_path / "clean/red/image.jpg").read_bytes() == (
        photos / "red/image.php"
    ).read_bytes()
    with Image.open(tmp_path / "clean/red/moving.png") as converted:
        assert (converted.format, converted.size) == ("PNG", picture.size)


def test_no_copy_crosses_the_split(photos, tmp_path):
    for rank in range(1, 11):
        Image.open(photos / f"red/{rank}.png").transpose(0).save(photos / f"red/m{rank}.png")
    labels = labels_of(photos)
    manifest = library.export(photos, labels, tmp_path / "clean", test=0.3).set_index("id")
    red = manifest["split"][manifest["label"] == "red"]
    assert (red == "test").sum() == 6
    assert all(red[f"red/{rank}.png"] == red[f"red/m{rank}.png"] for rank in range(1, 11))
    assert {path.name for path in (tmp_path / "clean").iterdir()} == {
        "train",
        "test",
        "manifest.csv",
    }
    unique = library.export(photos, labels, tmp_path / "unique", unique=True).set_index("id")
    assert (unique["label"] == "red").sum() == 10
    assert unique["left_out"]["red/m1.png"] == "a copy of red/1.png"


def test_the_split_gives_each_class_its_share_and_both_sides():
    labels = np.repeat(list("abcd"), [100, 2, 1, 10])
    copies = np.r_[np.arange(103), [200] * 5, [201] * 5]
    test = in_test(labels, copies, 0.2, seed=1)
    assert [test[labels == name].sum() for name in "abcd"] == [20, 1, 0, 5]
    assert (test != in_test(labels, copies, 0.2, seed=2)).any()


def test_nothing_is_overwritten_and_a_failure_leaves_nothing(photos, tmp_path, monkeypatch):
    labels, before = labels_of(photos), contents(photos)
    for output, message in [(photos, "exists"), (labels, "exists"), (photos / "new", "inside")]:
        with pytest.raises(ValueError, match=message):
            library.export(photos, labels, output)
    (tmp_path / "parent").mkdir()
    names_while_writing = set()

    def fail(path, target):
        names_while_writing.update(path.name[:16] for path in (tmp_path / "parent").iterdir())
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(pictures, "_copy", fail)
    printed = wsdg("export", photos, "--labels", labels, "-o", tmp_path / "parent/clean", status=1)
    assert "clean: No space left" in printed.output and names_while_writing == {".wsdg-unfinished"}
    assert not any((tmp_path / "parent").iterdir()) and contents(photos) == before


def test_items_that_changed_since_the_fit_take_no_old_verdict(photos, tmp_path):
    labels = labels_of(photos)
    Image.new("RGB", (9, 9)).save(photos / "red/1.png")
    (photos / "blue/2.png").rename(photos / "blue/renamed.png")
    printed = wsdg("export", photos, "--labels", labels, "-o", tmp_path / "clean").output
    why = read_csv(tmp_path / "clean/manifest.csv")["left_out"]
    assert "left out 1 item not in labels.csv" in printed and "changed since" in why["red/1.png"]
    assert why["blue/renamed.png"].startswith("out of scope")
    with pytest.raises(ValueError, match="other data"):
        library.export(write_pictures(tmp_path / "other", seed=1), labels, tmp_path / "none")


def test_a_table_keeps_its_columns_as_written(tmp_path):
    table = pd.read_csv(write_table(tmp_path / "data.csv"), dtype=str)
    table = table.rename(columns={"label": "kind", "id": "sku"}).assign(zip="007", note='a, "b"')
    table.to_csv(tmp_path / "data.csv", index=False)
    options = "--label", "kind", "--id", "sku", "--ignore", "zip", "--ignore", "note"
    wsdg("fit", tmp_path / "data.csv", "-o", tmp_path / "out", *options)
    labels, clean = tmp_path / "out/labels.csv", tmp_path / "clean"
    wsdg("export", tmp_path / "data.csv", "--labels", labels, "-o", clean, "--test", "0.2")
    train, test = (pd.read_csv(clean / f"{name}.csv", dtype=str) for name in ("train", "test"))
    written = pd.concat([train, test]).set_index("sku").loc[table["sku"]].reset_index()
    assert len(test) == 18
    assert written.equals(table.assign(kind=["ant", "bee", "cat"] * 30))


@pytest.mark.parametrize("suffix", [".parquet", ".jsonl", ".npz"])
def test_other_formats_keep_their_types(tmp_path, suffix):
    X, y = np.random.default_rng(0).normal(size=(30, 2)).round(3), np.arange(30) % 3
    table, path = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "label": y}), tmp_path / f"t{suffix}"
    if suffix == ".npz":
        np.savez(path, X=X, y=y)
    elif suffix == ".jsonl":
        table.to_json(path, orient="records", lines=True)
    else:
        duckdb.from_df(table).write_parquet(str(path))
    library.export(path, labels_of(path), tmp_path / "clean")
    written = load_source(tmp_path / f"clean/data{suffix}")
    assert written.labels[:4] == ["1", "0", "2", "0"]
    assert np.allclose(written.features, np.delete(X, [1, 3, 5], axis=0))
    if suffix == ".jsonl":
        first = (tmp_path / "clean/data.jsonl").read_text().splitlines()[0]
        assert json.loads(first) == {"a": X[0, 0], "b": X[0, 1], "label": 1}
