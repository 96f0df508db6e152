"""Folders as crawlers, hubs and competitions lay them out."""

import json
import shutil

import pytest
from made_media import make
from wsdg.sources import load_source


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return root


def labelled(source):
    return dict(zip(source.ids, source.labels, strict=True))


def said(source):
    return " ".join(source.notes)


@pytest.mark.parametrize(
    ("train", "others"),
    [
        ("train", ["test/a/1.jpg", "test/b/1.jpg"]),
        ("train", ["val/1.jpg"]),
        ("train", ["predict/1.jpg"]),
        ("training_set", ["test_set/a/1.jpg", "single_prediction/1.jpg"]),
        ("Training Data", ["Validation Data/a/1.jpg"]),
        ("train2017", ["val2017/a/1.jpg"]),
        ("seg_train/seg_train", ["seg_test/seg_test/a/1.jpg", "seg_pred/1.jpg"]),
        ("archive/data/TRAIN", ["archive/data/TEST/a/1.jpg"]),
    ],
)
def test_the_training_part_is_read(tmp_path, train, others):
    source = load_source(make(tmp_path, f"{train}/a/1.jpg", f"{train}/b/1.jpg", *others))
    assert labelled(source) == {f"{train}/a/1.jpg": "a", f"{train}/b/1.jpg": "b"}
    assert "as one part of a data set" in said(source)
    assert len(load_source(tmp_path, labelled=False)) == 2 + len(others)


def test_the_test_part_is_read_on_request(tmp_path):
    make(tmp_path, *(f"{part}/{name}/1.jpg" for part in ("val", "test", "train") for name in "ab"))
    assert load_source(tmp_path, part="test").ids == ["test/a/1.jpg", "test/b/1.jpg"]


@pytest.mark.parametrize("parts", [("train", "test"), ("val", "test")])
def test_parts_without_labels_are_refused(tmp_path, parts):
    with pytest.raises(ValueError, match="parts of a data set, not classes"):
        load_source(make(tmp_path, *(f"{part}/1.jpg" for part in parts)))


@pytest.mark.parametrize(
    "classes", [("bus", "test", "train"), ("00000", "00001"), ("n014", "n015"), ("test1", "test2")]
)
def test_classes_that_only_look_like_parts_or_shards(tmp_path, classes):
    source = load_source(make(tmp_path, *(f"{name}/1.jpg" for name in classes)))
    assert source.labels == list(classes) and source.notes == []


def test_a_train_that_may_be_a_class_or_a_part_is_pointed_out(tmp_path):
    source = load_source(make(tmp_path, "bus/1.jpg", "train/steam/1.jpg", "train/diesel/1.jpg"))
    assert source.labels == ["bus", "train", "train"] and "'train' is taken for" in said(source)


def test_folders_by_site_are_pointed_out(tmp_path):
    sites = ("bing", "flickr")
    make(tmp_path, *(f"{site}/Search/{name}/1.jpg" for site in sites for name in ("cat", "dog")))
    assert "'cat', 'dog', give --label parent" in said(load_source(tmp_path))
    assert load_source(tmp_path, label="parent").labels == ["cat", "dog"] * 2


@pytest.mark.parametrize("name", ["unlabeled", "Unlabelled", "_unsorted", "unlabeled_images"])
def test_a_folder_of_unlabelled_items(tmp_path, name):
    source = load_source(make(tmp_path, "cat/1.jpg", "dog/unsorted/1.jpg", f"{name}/1.jpg"))
    assert labelled(source) == {
        "cat/1.jpg": "cat",
        "dog/unsorted/1.jpg": "dog",
        f"{name}/1.jpg": "",
    }


def test_unlabelled_items_beside_a_folder_of_classes(tmp_path):
    make(tmp_path, "labelled/cat/1.jpg", "labelled/dog/1.jpg", "unlabelled/1.jpg")
    assert load_source(tmp_path).labels == ["cat", "dog", ""]


@pytest.mark.parametrize("shards", [1, 2])
def test_img2dataset_takes_labels_from_its_json_files(tmp_path, shards):
    for i in range(4):
        stem = f"{i % shards:05}/{i:09}"
        fields = {"key": stem[6:], "query": "ab"[i // 2], "caption": f"c{i}"}
        write(make(tmp_path, f"{stem}.jpg"), {f"{stem}.json": fields})
    with pytest.raises(ValueError, match="are shards, not classes.*'query'"):
        load_source(tmp_path)
    source = load_source(tmp_path, label="Query")
    assert sorted(zip(source.captions, source.labels, strict=True)) == [
        (f"c{i}", "ab"[i // 2]) for i in range(4)
    ]


def test_a_label_field_is_found_and_said(tmp_path):
    make(tmp_path, "1.jpg", "2.jpg", "3.jpg")
    write(tmp_path, {"1.json": {"label": 0}, "2.json": {"label": ["b"]}, "3.json": {"label": None}})
    source = load_source(tmp_path)
    assert source.labels == ["0", "b", ""] and "'label' in the JSON file" in said(source)
    with pytest.raises(ValueError, match="holds several values"):
        load_source(write(tmp_path, {"3.json": {"label": ["a", "b"]}}))


def test_class_folders_inside_parts_of_a_download(tmp_path):
    make(tmp_path, "part1/cat/1.jpg", "part1/dog/1.jpg", "part2/cat/2.jpg")
    assert load_source(tmp_path).labels == ["cat", "dog", "cat"]


def test_metadata_gives_captions_beside_class_folders(tmp_path):
    make(tmp_path, "cat/1.jpg", "cat/2.jpg", "dog/1.jpg")
    rows = "file_name;text;label;url\ndog\\1.jpg;a dog;1;u\n./cat/1.jpg;a cat;0;v\n"
    source = load_source(write(tmp_path, {"metadata.csv": rows}))
    assert (source.labels, source.captions) == (["cat", "cat", "dog"], ["a cat", "", "a dog"])
    assert load_source(tmp_path, text="url").captions == ["v", "", "u"]


def test_metadata_labels_that_the_folders_do_not_restate_win(tmp_path):
    make(tmp_path, "monday/1.jpg", "monday/2.jpg", "friday/1.jpg")
    rows = "file_name,label\nmonday/1.jpg,cat\nmonday/2.jpg,dog\nfriday/1.jpg,cat\n"
    source = load_source(write(tmp_path, {"metadata.csv": rows}))
    assert source.labels == ["cat", "cat", "dog"] and "--label parent" in said(source)


def test_a_label_table_beside_class_folders_is_mentioned_unless_it_is_ours(tmp_path):
    make(tmp_path, "cat/1.jpg", "dog/1.jpg")
    assert "labels.csv was not read" in said(load_source(write(tmp_path, {"labels.csv": "a,b\n"})))
    assert not said(load_source(write(tmp_path, {"labels.csv": "id,label,quality,verdict\n"})))


def test_a_video_from_yt_dlp_is_one_item(tmp_path):
    make(tmp_path, "cat/A v1.2.webp", "cat/list.jpg", "dog/B [dQw4w9WgXcQ].jpg", "dog/1.jpg")
    files = {
        "cat/A v1.2.info.json": {"title": "Cats", "description": "Purr", "tags": ["x", "y"]},
        "cat/list.info.json": {"_type": "playlist"},
        **dict.fromkeys(["cat/A v1.2.mp4", "cat/A v1.2.en.vtt", "cat/A v1.2.description"], "."),
        **dict.fromkeys(["dog/B [dQw4w9WgXcQ].webm", "dog/1.mp4", "dog/C.mp4.part"], "."),
    }
    source = load_source(write(tmp_path, files))
    assert source.ids == ["cat/A v1.2.mp4", "dog/1.jpg", "dog/1.mp4", "dog/B [dQw4w9WgXcQ].webm"]
    assert source.captions == ["Cats Purr x y", "", "", ""]
    assert source.skipped == [("dog/C.mp4.part", "an unfinished download")]


def by_file(source):
    return {path.name: label for path, label in zip(source.paths, source.labels, strict=True)}


JSON_LINES = '{"file_name": "1.jpg", "label": "cat"}\n{"file_name": "2.jpg", "label": "dog"}\n'
TABLES = {
    "flat": (["1.jpg", "2.jpg"], {"metadata.jsonl": JSON_LINES}),
    "inside the only folder": (["x/1.jpg", "x/2.jpg"], {"x/metadata.jsonl": JSON_LINES}),
    "one in each part": (
        ["train/1.jpg", "train/2.jpg", "test/1.jpg"],
        {"train/metadata.jsonl": JSON_LINES, "test/metadata.csv": "file_name,label\n1.jpg,fox\n"},
    ),
    "one-hot in each part": (
        ["train/1.jpg", "train/2.jpg", "valid/3.jpg"],
        {"train/_classes.csv": "filename, cat, dog\n1.jpg, 1, 0\n2.jpg, 0, 1\n"},
    ),
    "one in each shard": (
        ["part1/1.jpg", "part2/2.jpg"],
        {"part1/metadata.jsonl": JSON_LINES, "part2/metadata.jsonl": JSON_LINES},
    ),
    "above the pictures": (
        ["images/1.jpg", "images/2.jpg"],
        {"metadata.csv": "file_name,label\nimages/1.jpg,cat\nimages/2.jpg,dog\n"},
    ),
    "a competition's": (
        ["train/1.jpg", "train/2.jpg", "test/1.jpg", "test/2.jpg"],
        {
            "labels.csv": "id,label\n1,cat\n2,dog\n",
            "sample_submission.csv": "id,label\n1,x\n2,x\n",
            "test.csv": "id\n1\n2\n",
        },
    ),
}


@pytest.mark.parametrize("kind", ["folder", "zip", "gztar"])
@pytest.mark.parametrize("layout", TABLES)
def test_a_table_labels_flat_pictures(tmp_path, layout, kind):
    pictures, tables = TABLES[layout]
    path = write(make(tmp_path / "data", *pictures), tables)
    if kind != "folder":
        path = shutil.make_archive(path, kind, tmp_path, "data")
    source = load_source(path)
    assert by_file(source) == {"1.jpg": "cat", "2.jpg": "dog"} and not source.skipped
    assert not [file for file in source.paths if "test/" in str(file)]


def test_a_picture_that_the_table_leaves_out_is_listed(tmp_path):
    write(make(tmp_path, "1.jpg", "2.jpg", "3.jpg"), {"metadata.jsonl": JSON_LINES})
    assert load_source(tmp_path).skipped == [("3.jpg", "not listed in metadata.jsonl")]


def test_rival_label_tables_are_named(tmp_path):
    write(make(tmp_path, "1.jpg"), {"labels.csv": "a\n", "new_labels.csv": "a\n"})
    with pytest.raises(ValueError, match="could be in 'labels.csv', 'new_labels.csv'"):
        load_source(tmp_path)


def test_a_hubs_parquet_shards(tmp_path):
    import duckdb

    picture = (make(tmp_path / "made", "1.png") / "1.png").read_bytes()
    (tmp_path / "hub/data").mkdir(parents=True)
    for name in ("train-00000-of-00002", "train-00001-of-00002", "test-00000-of-00001"):
        row = "SELECT {'bytes': $1, 'path': NULL::TEXT} AS image, $2 AS label"
        duckdb.sql(row, params=[picture, name]).write_parquet(f"{tmp_path}/hub/data/{name}.parquet")
    source = load_source(tmp_path / "hub")
    assert source.labels == ["train-00000-of-00002", "train-00001-of-00002"]
    assert [file.read_bytes() for file in source.paths] == [picture] * 2
    assert load_source(tmp_path / "hub", part="test").labels == ["test-00000-of-00001"]
