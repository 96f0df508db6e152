"""Tables that point at pictures, or hold them."""

import io
import json
import pickle
import tarfile
import unicodedata

import duckdb
import pandas as pd
import pytest
from made_tables import said, write_table
from PIL import Image
from wsdg.sources import load_source

LABELS = ["a", "b"] * 3
KEYS = [f"{i:04}" for i in range(6)]


def touch(folder, names):
    paths = [folder / name for name in names]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return paths


def labels(path, /, **columns):
    path.parent.mkdir(exist_ok=True)
    return write_table(pd.DataFrame({**columns, "label": LABELS}), path)


def picture(shade):
    Image.new("L", (8, 8), shade).save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


@pytest.mark.parametrize(
    ("column", "cell", "file", "table"),
    [
        ("id", "{}", "train/{}.jpg", "labels.csv"),
        ("image_name", "{}", "{}.JPG", "labels.csv"),
        ("file", "{}.jpg", "data/images/{}.jpg", "labels.csv"),
        ("file", "{}.jpg", "images/{}.jpg", "annotations/labels.csv"),
        ("path", "C:\\Users\\me\\set\\{}.jpg", "set/{}.jpg", "labels.csv"),
        ("image", "s3://bucket/my%20{}.jpg?v=1", "saved/my {}.jpg", "labels.csv"),
        ("file", "caf\u00e9{}.png", "cafe\u0301{}.png", "labels.csv"),
        ("id", "cafe\u0301{}", "train/caf\u00e9{}.png", "labels.csv"),
    ],
)
def test_pictures_are_found_where_one_place_fits(tmp_path, column, cell, file, table):
    files = touch(tmp_path, map(file.format, KEYS))
    source = load_source(labels(tmp_path / table, **{column: list(map(cell.format, KEYS))}))
    assert [path.resolve() for path in source.paths] == files
    assert f"named by {column!r}" in said(source)


def test_two_places_take_an_option(tmp_path):
    train = touch(tmp_path, (f"train/{key}.jpg" for key in KEYS))
    touch(tmp_path, (f"test/{key}.jpg" for key in KEYS))
    with pytest.raises(ValueError, match="'test', 'train'. Name their folder with --pictures"):
        load_source(labels(tmp_path / "labels.csv", id=KEYS))
    assert load_source(tmp_path / "labels.csv", pictures=tmp_path / "train").paths == train
    assert load_source(labels(tmp_path / "train.csv", id=KEYS)).paths == train


def test_a_missing_picture_is_not_taken_from_another_folder(tmp_path):
    names = [f"{label}/{i // 2}.jpg" for i, label in enumerate(LABELS)]
    files = touch(tmp_path / "images", names[1:])
    paths = load_source(labels(tmp_path / "labels.csv", file=names)).paths
    assert (paths[0].exists(), paths[1:]) == (False, files)


def test_row_numbers_beside_features_name_no_pictures(tmp_path):
    touch(tmp_path, (f"plots/{i}.png" for i in range(6)))
    table = labels(tmp_path / "t.csv", id=range(6), u=[0.5, 1.5, 2] * 2)
    assert load_source(table).columns == ["u"]
    assert len(load_source(table, pictures=tmp_path / "plots").paths) == 6


def test_addresses_are_refused(tmp_path):
    addresses = [f"s3://bucket/{key}.jpg" for key in KEYS]
    table = labels(tmp_path / "t.csv", data=addresses, lead_time=[0.5, 1.5, 2] * 2)
    with pytest.raises(ValueError, match="nothing is downloaded.*--ignore data"):
        load_source(table)
    assert load_source(table, ignore=["data"]).columns == ["lead_time"]


@pytest.mark.parametrize("packed", [False, True])
def test_img2dataset_table_beside_its_pictures(tmp_path, packed):
    sizes = {"width": range(256, 280, 4), "original_width": [640, 480, 800] * 2}
    urls = [f"https://example.org/photo?n={key}" for key in KEYS]
    table = labels(tmp_path / "00000.parquet", url=urls, key=KEYS, **sizes)
    with pytest.raises(ValueError, match="addresses of pictures"):
        load_source(table)
    files = touch(tmp_path / "00000", (f"{key}.jpg" for key in KEYS[1:]))  # One download failed.
    if packed:
        with tarfile.open(tmp_path / "00000.tar", "w") as archive:
            for file in files:
                archive.add(file, file.name)
                file.unlink()
    source = load_source(table)
    assert source.ids == KEYS
    assert [path.name for path in source.paths if path.is_file()] == [f.name for f in files]


@pytest.mark.parametrize("cell", ["jpg", "{'bytes': jpg, 'path': key || '.png'}"])
def test_parquet_with_pictures_is_read_in_place(tmp_path, cell):
    pictures = [picture(i % 256) for i in range(256)] * 9 + [None]
    rows = pd.DataFrame(
        {"jpg": pictures, "key": map(str, range(2305)), "n": [0, 1, 1, 0, -1] * 461}
    )
    features = {"label": {"_type": "ClassLabel", "names": ["cat", "dog"]}}
    footer = json.dumps({"info": {"features": features}})
    database = duckdb.connect()
    database.register("rows", rows)
    database.sql(
        f"COPY (SELECT {cell} AS image, n AS label, 8.5 AS width FROM rows) "
        f"TO '{tmp_path}/t.parquet' (ROW_GROUP_SIZE 2048, KV_METADATA {{huggingface: '{footer}'}})"
    )
    source = load_source(tmp_path / "t.parquet")
    assert source.labels[:5] == ["cat", "dog", "dog", "cat", ""]
    assert source.ids[1] == ("1" if cell == "jpg" else "1.png")
    assert len(pickle.dumps(source.paths[2300])) < 500
    assert [path.read_bytes() for path in source.paths] == [data or b"" for data in pictures]
    assert list(tmp_path.iterdir()) == [tmp_path / "t.parquet"]


def test_a_dataframe_of_pictures_or_of_paths(tmp_path, monkeypatch):
    cells = [picture(9), Image.new("L", (8, 8), 200)]
    source = load_source(pd.DataFrame({"image": cells, "label": ["a", "b"]}))
    shades = [Image.open(path.open("rb")).convert("L").getpixel((0, 0)) for path in source.paths]
    assert shades == [9, 200]
    monkeypatch.chdir(tmp_path)
    files = touch(tmp_path, ["a.jpg", unicodedata.normalize("NFD", "é.jpg")])
    table = pd.DataFrame({"file": [files[0], "é.jpg"], "label": ["a", "b"]})
    assert load_source(table).paths == files
