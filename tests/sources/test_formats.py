"""A table gives the same result in each format, or a message that names the cause."""

import gzip
import json
import zipfile

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_tables import passengers, said, write_table
from wsdg.sources import grids, load_source, read_text_table
from wsdg.sources.formats import original_table
from wsdg.sources.source import as_label

FORMATS = ["csv", "tsv", "jsonl", "json", "xlsx", "parquet", "csv.gz"]
PACKED = ["tsv.bz2", "jsonl.xz", "csv.zip"]
TABLE = passengers()

TEXT = st.text(st.sampled_from([*"ab7é语 ,;|\t\n\"'.-#\\"]), max_size=12)
NUMBERS = st.floats(-1e9, 1e9, width=32) | st.integers(-9999, 9999).map(lambda n: n / 1000)
ROWS = st.tuples(NUMBERS, NUMBERS | st.none(), TEXT, TEXT)


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(st.lists(ROWS, min_size=1, max_size=3), st.sampled_from(FORMATS), st.permutations(range(4)))
def test_what_pandas_writes_is_read_back_the_same(tmp_path_factory, rows, suffix, order):
    table = pd.DataFrame([(0.5, 0.25, "x", "y"), *rows], columns=["u", "v", "label", "caption"])
    path = write_table(table.iloc[:, order], tmp_path_factory.mktemp("table") / f"t.{suffix}")
    source = load_source(path)
    np.testing.assert_allclose(source.cells[["u", "v"]], table[["u", "v"]], 1e-12, 1e-15)
    assert source.labels == list(map(as_label, table.label))
    assert source.captions == list(map(as_label, table.caption))


@pytest.mark.parametrize("suffix", FORMATS + PACKED)
def test_each_format_gives_the_same_source(tmp_path, suffix):
    path = write_table(TABLE, tmp_path / f"t.{suffix}")
    source, expected = load_source(path), load_source(TABLE)
    for field in ("ids", "labels", "captions", "columns"):
        assert getattr(source, field) == getattr(expected, field)
    np.testing.assert_allclose(source.features, expected.features)
    assert (
        list(original_table([path])["name"]) == list(read_text_table(path)["name"]) == [*TABLE.name]
    )


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "csv.gz", *PACKED, "jsonl"])
def test_a_file_that_is_cut_short_is_refused(tmp_path, suffix):
    path = write_table(TABLE, tmp_path / f"t.{suffix}")
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(ValueError, match="damaged|line 60: this is not JSON"):
        load_source(path)


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xlsx"])
@pytest.mark.parametrize("cell", [np.ndarray.tolist, np.asarray, lambda v: [v.tolist()]])
def test_vectors_in_cells(tmp_path, suffix, cell):
    vectors = np.random.default_rng(0).normal(size=(6, 12)).round(4)
    table = pd.DataFrame({"v": list(map(cell, vectors)), "label": ["a", "b"] * 3})
    for source in load_source(write_table(table, tmp_path / f"t.{suffix}")), load_source(table):
        np.testing.assert_allclose(source.features, vectors)


def test_vectors_of_one_row_in_parquet_and_vectors_cut_short(tmp_path):
    rows = "SELECT [[i, 0.5]]::FLOAT[][] AS v, i % 2 AS label FROM range(3) t(i)"
    duckdb.sql(rows).write_parquet(str(tmp_path / "t.parquet"))
    assert load_source(tmp_path / "t.parquet").features.tolist() == [[0, 0.5], [1, 0.5], [2, 0.5]]
    table = pd.DataFrame({"v": [np.full(2000, 0.5)] * 2, "label": ["a", "b"], "u": [0.5, 1]})
    with pytest.raises(ValueError, match="cut short by NumPy"):
        load_source(write_table(table, tmp_path / "t.csv"))
    assert load_source(tmp_path / "t.csv", ignore=["v"]).columns == ["u"]


def test_json_records_keep_their_types(tmp_path):
    records = [{"id": 2**60 + 1, "meta": {"label": 1, "u": 0.5}}, {"id": 7, "meta": {"u": 2}}]
    (path := tmp_path / "t.jsonl").write_text("\n\n".join(map(json.dumps, records)))
    source = load_source(path, label="meta.label")
    assert (source.ids, source.labels) == ([str(2**60 + 1), "7"], ["1", ""])
    assert source.features.tolist() == [[0.5], [2]]


def test_workbook_as_people_lay_it_out(tmp_path):
    book = openpyxl.Workbook()
    for row in (["My crawl"], [], [None, "label", "u"], [None, "a", 0.5], [None, None, "1.5"]):
        book.active.append(row)
    book.active.append([None, 7, "#N/A"])
    book.active.append([None, 7, 1])
    book.active.merge_cells("B4:B5")
    other = book.create_sheet("Notes")
    book.save(path := tmp_path / "t.xlsx")
    source = load_source(path)
    assert (source.labels, source.features[:, 0].tolist()) == (
        ["a", "a", "7", "7"],
        [0.5, 1.5, 1, 1],
    )
    assert "Read the sheet 'Sheet'" in said(source)

    other.append(["seen"])
    book.save(path)
    assert load_source(path).labels == source.labels
    other.append(["seen", "twice"])
    book.save(path)
    with pytest.raises(ValueError, match="'Sheet', 'Notes'. Name one with --sheet"):
        load_source(path)
    assert load_source(path, sheet="sheet").labels == source.labels


def test_limits(tmp_path, monkeypatch):
    (wide := tmp_path / "wide.csv").write_text(
        ",".join(f"c{i}" for i in range(999)) + "\n1" * 99_999
    )
    (keys := tmp_path / "keys.jsonl").write_text("".join(f'{{"{i}": 1}}\n' for i in range(9_999)))
    for path in (wide, keys):
        with pytest.raises(ValueError, match="cells are not written"):
            load_source(path)
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "label", 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(ValueError, match="1,048,576 rows of 16,384 columns"):
        load_source(tmp_path / "far.xlsx")

    monkeypatch.setattr(grids, "MAX_UNPACKED_TABLE_BYTES", 1000)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 999))
    for path in (tmp_path / "t.csv.gz", write_table(TABLE, tmp_path / "t.xlsx")):
        with pytest.raises(ValueError, match="unpacks to over"):
            load_source(path)


def test_the_original_table_is_as_written(tmp_path):
    (tmp_path / "t.csv").write_text("Title\nid;u\n007;0,50\n\n8;\n")
    table = original_table([tmp_path / "t.csv"])
    assert table.to_numpy().tolist() == [["007", "0,50"], ["8", ""]]
    assert table.attrs["delimiter"] == ";"


def test_a_zip_of_two_tables_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.csv.zip", "w") as archive:
        archive.writestr("a.csv", "u,label\n1,a")
        archive.writestr("b.csv", "u,label\n1,a")
    with pytest.raises(ValueError, match="must hold one file"):
        load_source(tmp_path / "t.csv.zip")
