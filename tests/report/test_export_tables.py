"""An exported table's cells are those of its source."""

import json
import zipfile

import duckdb
import numpy as np
import pandas as pd
import pytest
import wsdg

RANDOM = np.random.default_rng(0)
RECORDS = [
    {
        "id": 1000 + row,
        "x": RANDOM.normal(20 * (row % 2)),
        "tiny": RANDOM.random() * 1e-12,
        "count": None if row == 1 else row % 5,
        "label": row % 2,
    }
    for row in range(40)
]
TABLE = pd.DataFrame(RECORDS)


def exported(source, name):
    """The file that export writes, when every row is kept."""
    labels = wsdg.fit(source, quiet=True).labels.assign(review="keep")
    wsdg.export(source, labels, source.with_name("clean"))
    return source.with_name("clean") / name


def test_json_lines_keep_every_digit(tmp_path):
    (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, RECORDS)))
    lines = exported(tmp_path / "t.jsonl", "data.jsonl").read_text().splitlines()
    assert list(map(json.loads, lines)) == RECORDS


def test_a_workbooks_whole_numbers_stay_whole(tmp_path):
    TABLE.to_excel(tmp_path / "t.xlsx", index=False)
    table = pd.read_csv(exported(tmp_path / "t.xlsx", "data.csv"), dtype=str).fillna("")
    cells = table[["id", "count", "label"]].head(2).to_numpy().tolist()
    assert cells == [["1000", "0", "0"], ["1001", "", "1"]]


def test_parquet_shards_keep_their_types(tmp_path):
    (shards := tmp_path / "shards [1]").mkdir()
    more = "*, 12345678901234567.89::DECIMAL(20, 2) AS price, DATE '2020-01-02' AS day"
    whole = duckdb.from_df(TABLE).project(more)
    for number in (0, 1):
        whole.limit(20, 20 * number).write_parquet(str(shards / f"{number}.parquet"))
    written = duckdb.read_parquet(str(exported(shards, "data.parquet")))
    assert (written.types, written.fetchall()) == (whole.types, whole.fetchall())


@pytest.mark.parametrize("inner", ["t.csv", "t.tsv"])
def test_a_table_in_an_archive(tmp_path, inner):
    text = TABLE.to_csv(index=False, sep="," if inner == "t.csv" else "\t")
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as archive:
        archive.writestr(inner, text)
        archive.writestr("README.md", "About the table.")
    assert exported(tmp_path / "download.zip", f"data{inner[1:]}").read_text() == text
