import itertools
import json
import os
import sys
import unicodedata

import pytest
from made_media import make
from wsdg.sources import load_source


def test_natural_order_is_search_rank(tmp_path):
    ids = ["c2/1.JPG", "c2/1-b.jpg", "c2/2.jpg", "c2/10.jpg", "c10/a9.png", "c10/A10.png"]
    source = load_source(make(tmp_path, *reversed(ids)))
    assert source.ids == ids
    assert source.labels == ["c2"] * 4 + ["c10"] * 2
    assert source.paths == [tmp_path / id for id in ids]
    assert source.captions is None


def test_clutter_is_never_a_class_or_an_item(tmp_path):
    make(tmp_path, "cat/1.jpg", "cat/more/deep/2.jpg", "dog/1.jpg")
    make(tmp_path, ".DS_Store", "cat/Thumbs.db", "cat/._1.jpg", "__MACOSX/cat/1.jpg")
    make(tmp_path, ".ipynb_checkpoints/1.jpg", "dog/.ipynb_checkpoints/1.jpg")
    make(tmp_path, "out/model.wsdg", "out/labels.csv", "out/report.html")
    (tmp_path / "empty").mkdir()
    source = load_source(tmp_path)
    assert source.ids == ["cat/1.jpg", "cat/more/deep/2.jpg", "dog/1.jpg"]
    assert source.labels == ["cat", "cat", "dog"]
    assert source.skipped == []


def test_other_files_are_listed(tmp_path):
    make(tmp_path, "cat/image.php", "loose.jpg")
    (tmp_path / "cat/paper.pdf").write_text("%PDF")
    source = load_source(tmp_path)
    assert source.ids == ["cat/image.php"]
    assert source.skipped == [
        ("cat/paper.pdf", "not a picture or a video"),
        ("loose.jpg", "not inside a class's subfolder"),
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, pipes and any bytes in names")
def test_odd_names_and_links(tmp_path):
    labels = ["007", "<b>", "=1+1", unicodedata.normalize("NFD", "café"), "NA", "猫 と 犬"]
    root = make(tmp_path / "in", *(f"{label}/1.jpg" for label in labels))
    make(root, os.fsdecode(b"NA/\xe9.jpg"))
    (root / "zoo").symlink_to(make(tmp_path / "elsewhere", "1.jpg"))
    (root / "NA/loop").symlink_to(root)
    (root / "NA/gone.jpg").symlink_to(tmp_path / "gone")
    os.mkfifo(root / "NA/pipe.jpg")
    source = load_source(root)
    assert source.labels == ["007", "<b>", "=1+1", "café", "NA", "NA", "zoo", "猫 と 犬"]
    assert source.ids[5] == r"NA/\xe9.jpg"
    assert [skipped.id for skipped in source.skipped] == ["NA/gone.jpg", "NA/pipe.jpg"]


def test_captions_beside_pictures(tmp_path):
    make(tmp_path, *(f"cat/{i}.jpg" for i in range(5)))
    (tmp_path / "cat/0.TXT").write_text("=un <b>chat</b> âgé\n", encoding="utf-8-sig")
    (tmp_path / "cat/1.json").write_text(json.dumps({"caption": "猫", "tags": ["a", "b"]}))
    (tmp_path / "cat/2.json").write_text(json.dumps({"caption": None}))
    (tmp_path / "cat/3.json").write_text('{"caption": "cut sho')
    source = load_source(tmp_path)
    assert source.captions == ["=un <b>chat</b> âgé", "猫", "", "", ""]
    assert ["cat/3.jpg" in note for note in source.notes] == [True]
    assert load_source(tmp_path, text="tags").captions == ["", "a b", "", "", ""]
    assert load_source(tmp_path, labelled=False).captions is None
    with pytest.raises(ValueError, match="has text under 'title'"):
        load_source(tmp_path, text="title")


def test_a_flat_folder_or_a_single_file_to_predict(tmp_path):
    make(tmp_path, "10.jpg", "2.jpg")
    source = load_source(tmp_path, labelled=False)
    assert (source.ids, source.labels) == (["2.jpg", "10.jpg"], None)
    assert load_source(tmp_path / "2.jpg", labelled=False).paths == [tmp_path / "2.jpg"]
    with pytest.raises(ValueError, match="subfolder for each class"):
        load_source(tmp_path / "2.jpg")


def test_a_flat_folder_is_one_class_if_its_name_can_be_one(tmp_path):
    source = load_source(make(tmp_path / "crow", "1.jpg", "2.jpg", "unsorted/1.jpg"))
    assert source.labels == ["crow", "crow", ""] and "one class, 'crow'" in source.notes[0]
    for name in ("train", "unlabelled", "00000"):
        with pytest.raises(ValueError, match="subfolder for each class"):
            load_source(make(tmp_path / name, "1.jpg"))


def test_missing_and_unknown_sources(tmp_path):
    with pytest.raises(ValueError, match="does not exist"):
        load_source(tmp_path / "gone")
    (tmp_path / "photos.rar").write_bytes(b"Rar!")
    with pytest.raises(ValueError, match="Unpack another kind of archive"):
        load_source(tmp_path / "photos.rar")


@pytest.mark.parametrize("option", [{"label": "kind"}, {"id": "sku"}, {"ignore": ["size"]}])
def test_a_folder_has_no_columns_to_name(tmp_path, option):
    with pytest.raises(ValueError, match=f"--{next(iter(option))} names a table's column"):
        load_source(make(tmp_path, "cat/1.jpg", "dog/1.jpg"), **option)


def test_linked_class_folders_are_each_read_once(tmp_path):
    make(tmp_path, *(f"c{c}/1.png" for c in range(7)))
    for c, other in itertools.permutations(range(7), 2):
        (tmp_path / f"c{c}/see{other}").symlink_to(f"../c{other}")
    source = load_source(tmp_path)
    assert source.ids == [f"c{c}/1.png" for c in range(7)]
    assert len(source.skipped) == 42


def test_links_within_a_class_and_out_of_the_folder_add_no_copies(tmp_path):
    root = make(tmp_path / "in", "cat/pages/z/1.jpg", "dog/1.jpg")
    make(tmp_path, "private/1.jpg")
    (root / "cat/latest").symlink_to("pages/z")
    (root / "cat/up").symlink_to(tmp_path)
    assert load_source(root).ids == ["cat/pages/z/1.jpg", "dog/1.jpg"]
