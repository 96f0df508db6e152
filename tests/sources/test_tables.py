"""Which columns are features, labels, ids, captions and paths."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from made_media import save_pictures
from made_tables import said, write_table
from wsdg.sources import load_source
from wsdg.sources.contents import as_first_release, row_contents

N = 24
RANDOM = np.random.default_rng(0)
BASE = pd.DataFrame(
    {"size": RANDOM.normal(size=N), "grid": RANDOM.integers(0, 5, N), "label": ["a", "b"] * 12}
)


@pytest.fixture(params=["csv", "parquet"])
def save(request, tmp_path):
    return lambda table: write_table(table, tmp_path / f"table.{request.param}")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("ID", RANDOM.permutation(1000)[:N]),
        ("image_id", RANDOM.permutation(1000)[:N]),
        ("photoId", RANDOM.permutation(1000)[:N]),
        ("index", np.arange(N) % 12),
        ("__index_level_0__", np.arange(N) * 3),
        ("No.", RANDOM.permutation(1000)[:N]),
        ("lfd", RANDOM.permutation(N) + 1),
        ("ticket", np.sort(RANDOM.permutation(1000)[:N])),
        ("lfd", np.delete(np.arange(N + 2), [4, 9])),
        ("split", ["train", "train", "test"] * 8),
        ("name", [f"Person {chr(65 + i)}" for i in range(N)]),
        ("site", [f"https://example.org/{i % 3}" for i in range(N)]),
        ("spelt", ["first", "second"] * 12),
        ("since", ["17 Mar 2024", "Mar 18, 2024", "17/03/2024 09:30"] * 8),
        ("class_id", [0, 1] * 12),
        ("true_label", [0, 1] * 12),
        ("code", [7, 3] * 12),
        ("is_a", [True, False] * 12),
        ("remark", ["seen"] * N),
        ("day", ["2024-03-17"] * N),
    ],
)
def test_ids_row_numbers_and_dates_are_no_features(save, name, values):
    source = load_source(save(BASE.assign(**{name: values})))
    assert source.columns == ["size", "grid"]
    assert len(set(source.ids)) == N
    assert source.ids == list(map(str, values)) or repr(name) in source.notes[1]


def test_named_columns(save):
    codes = [f"{i:03}" for i in range(N)]
    table = BASE.assign(Kind=["01", "1"] * 12, code=codes, words="hello", fold=[0, 0, 1] * 8)
    source = load_source(save(table), label="kind", id="code", text="words", ignore=["fold"])
    assert (source.ids, source.labels) == (codes, ["01", "1"] * 12)
    assert (source.captions, source.columns) == (["hello"] * N, ["size", "grid"])
    with pytest.raises(ValueError, match="no column 'sort'. It has 'size'"):
        load_source(save(table), label="sort")
    with pytest.raises(ValueError, match="the id in 'words' repeats 'hello'"):
        load_source(save(table), id="words")


def test_y_is_the_label_unless_it_is_a_coordinate(save):
    assert load_source(save(BASE.rename(columns={"label": "y"}))).labels == list(BASE.label)
    points = BASE.rename(columns={"grid": "x", "size": "y"})
    np.testing.assert_allclose(load_source(save(points)).features, points[["y", "x"]])


def test_booleans_are_features(save):
    source = load_source(save(BASE.assign(new=BASE.grid > 2)))
    np.testing.assert_array_equal(source.features[:, 2], BASE.grid > 2)


def test_labels_that_look_alike_are_pointed_out(save):
    source = load_source(save(BASE.assign(label=["Cat", "cat", "dog"] * 8)))
    assert "'Cat', 'cat' are different classes" in said(source)


def test_prediction_matches_columns_by_name(save):
    table = pd.DataFrame({"extra": 0.5, "GRID": np.arange(N), "size": BASE["size"]})
    source = load_source(save(table), columns=["size", "grid"], labelled=False)
    np.testing.assert_allclose(source.features, table[["size", "GRID"]])
    assert source.labels is None
    with pytest.raises(ValueError, match="no column 'Size'"):
        load_source(save(table), columns=["size", "Size"], labelled=False)


def test_table_of_paths(save, tmp_path):
    save_pictures(tmp_path, 2)
    files = ["a/0.png", "b\\1.png", "a/0.png"]
    table = pd.DataFrame({"Picture": files, "Class": ["x", "y", "y"], "width": [64.5, 64, 64]})
    source = load_source(save(table.assign(title=["one", None, "three"])))
    assert source.paths == [tmp_path / name for name in ("a/0.png", "b/1.png", "a/0.png")]
    assert source.ids == ["a/0.png", "b\\1.png", "a/0.png#2"]
    assert (source.features, source.captions) == (None, ["one", "", "three"])
    assert load_source(save(table), id="picture").features is None
    assert load_source(save(table), ignore=["picture"]).columns == ["width"]


def test_file_names_beside_features(save):
    table = BASE.assign(file=[f"{i}.jpg" for i in range(N)])
    with pytest.raises(ValueError, match="None of the files in 'file' exists.*--id"):
        load_source(save(table))
    assert load_source(save(table), id="file").columns == ["size", "grid"]
    wide = table.join(pd.DataFrame(RANDOM.normal(size=(N, 20))).add_prefix("f"))
    source = load_source(save(wide))
    assert (source.ids, source.features.shape) == (list(table.file), (N, 22))


def test_parquet_column_of_vectors(tmp_path):
    path = tmp_path / "label=z" / "part[1].parquet"
    path.parent.mkdir()
    rows = "SELECT [i, 0.5]::FLOAT[] AS v, i % 2 AS label, ['a', 'b'] AS tags FROM range(3) t(i)"
    duckdb.sql(rows).write_parquet(str(path))
    source = load_source(path)
    assert source.features.tolist() == [[0, 0.5], [1, 0.5], [2, 0.5]]
    assert source.features.dtype == np.float32
    assert (source.labels, source.captions) == (["0", "1", "0"], ["a b"] * 3)

    duckdb.sql(f"{rows} UNION ALL SELECT NULL, 1, NULL").write_parquet(str(path))
    with pytest.raises(ValueError, match="row 4: 'v' is not 2 numbers"):
        load_source(path)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(ValueError, match="no Parquet file"):
        load_source(path)


def test_one_hot_labels_are_no_features_but_a_trait_of_some_classes_is(save):
    table = BASE.assign(label=["a", "b", "c"] * 8, wings=[1, 1, 0] * 8)
    source = load_source(save(table.join(pd.get_dummies(table[["label"]], dtype=int))))
    assert source.columns == ["size", "grid", "wings"]
    assert "'label_a', 'label_b', 'label_c'" in said(source)


def test_a_column_that_the_table_is_sorted_by_is_a_feature(save):
    income = np.sort(RANDOM.permutation(1000)[:N])
    source = load_source(save(BASE.assign(income=income, colour=["red", "red", "blue"] * 8)))
    assert source.columns[:3] == ["size", "grid", "income"]
    assert "'income' only rises" in said(source)
    # 0.1.0 took it for the id, and its review files hash that id and the other numbers.
    former = as_first_release(source)
    assert former.ids == list(map(str, income))
    assert list(row_contents(former)) == [
        row.astype("<f4").tobytes() for row in BASE[["size", "grid"]].to_numpy()
    ]


def test_every_guess_is_said(save):
    table = BASE.rename(columns={"label": "class"})
    source = load_source(save(table.assign(key=range(N), title="a b", day="2024-03-17")))
    assert source.notes[0].endswith(
        "the label is 'class'; the id is 'key'; the caption is 'title' (not a feature)."
    )
    assert "'day' (dates)" in source.notes[1]
    assert source.notes[2] == "Features: the numbers in 'size', 'grid'."


def test_empty_labels(save):
    table = BASE.assign(label=["a", "b"] * 10 + [None] * 4, code=[7, 3] * 10 + [0] * 4)
    source = load_source(save(table))
    assert source.labels == ["a", "b"] * 10 + [""] * 4
    assert source.columns == ["size", "grid"]
    assert "without a label: 4" in said(source)


@pytest.mark.parametrize("prefix", ["", "is_", "label="])
def test_a_column_for_each_class(save, prefix):
    labels = pd.Series(["cat", "dog", "eel"] * 8)
    marks = pd.get_dummies(labels, dtype=int).add_prefix(prefix)
    table = BASE[["size"]].assign(new=[1, 1, 0, 0] * 6).join(marks)
    source = load_source(save(table))
    assert (source.labels, source.columns) == (list(labels), ["size", "new"])
    assert f"0/1 columns '{prefix}cat'" in said(source)

    table.loc[0, marks.columns] = 0
    with pytest.raises(ValueError, match="no column of labels"):
        load_source(save(table))
    assert load_source(save(table), label=",".join(marks)).labels == ["", *labels[1:]]
    table.loc[0, marks.columns] = 1
    with pytest.raises(ValueError, match="one at most may be 1"):
        load_source(save(table), label=",".join(marks))


def test_dummies_beside_a_label_of_an_unusual_name_are_no_labels(save):
    table = BASE.rename(columns={"label": "species"}).assign(sex=["f", "f", "m"] * 8)
    path = save(pd.get_dummies(table, columns=["sex"]))
    with pytest.raises(ValueError, match="--label sex_f,sex_m"):
        load_source(path)
    assert load_source(path, label="sex").labels == list(table.sex)
