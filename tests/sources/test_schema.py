"""Gaps, categories and text become features, and later rows become the same ones."""

import json

import numpy as np
import pandas as pd
import pytest
import wsdg
from made_tables import passengers, said, write_table
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from wsdg.sources import load_source
from wsdg.sources.contents import row_contents

TABLE = passengers()


def test_gaps_and_categories():
    source = load_source(TABLE)
    cells = TABLE[["port", "deck"]].fillna("").assign(port=TABLE.port.str.lower())
    expected = pd.get_dummies(cells, prefix_sep="=", dtype=float)
    expected.insert(0, "age is empty", TABLE.age.isna() * 1.0)
    expected.insert(0, "age", TABLE.age.fillna(TABLE.age.median()))
    assert source.columns == list(expected)
    np.testing.assert_array_equal(source.features, expected)
    assert source.captions == list(TABLE.description)
    assert "'name' (text)" in said(source)


@pytest.mark.parametrize(
    "values",
    [
        ["< 0 DM", "1 - 200 DM", "> 200 DM"],
        ["0", "1", "3+"],
        ["4G", "5G", "3G"],
        ["Aa", "aa", "AA"],
    ],
)
def test_bands_and_codes_are_categories(values):
    source = load_source(TABLE[["label"]].assign(band=values * 20).iloc[:, ::-1])
    assert source.features.tolist() == np.eye(3)[np.argsort(np.argsort(values))].tolist() * 20


def test_tickets_are_no_broken_numbers():
    tickets = [f"PC {i}" if i % 4 == 0 else str(7 * i) for i in range(60)]
    assert "'ticket' (values that seldom repeat)" in said(load_source(TABLE.assign(ticket=tickets)))


def test_later_rows_get_the_same_features(tmp_path):
    source = load_source(TABLE)
    later = TABLE.iloc[[7, 1, 2], ::-1].drop(columns="label")
    later["port"] = [" CHERBOURG", "Cherbourg", "Lisbon"]
    schema = json.loads(json.dumps(source.schema))
    read = load_source(write_table(later, tmp_path / "t.csv"), schema=schema, labelled=False)
    expected = source.features[[7, 1, 2]]
    expected[2, source.columns.index("port=southampton")] = 0
    np.testing.assert_array_equal(read.features, expected)
    assert "has not learnt 'lisbon'" in said(read)


def test_another_unit_is_refused():
    table = pd.DataFrame({"weight": ["12 kg", "3 kg"], "label": ["a", "b"]})
    with pytest.raises(ValueError, match="'weight' is in lb, and was in kg"):
        load_source(table.assign(weight="3 lb"), schema=load_source(table).schema)


def test_a_model_without_a_schema_takes_numbers_only():
    with pytest.raises(ValueError, match="row 0: 'age' is empty"):
        load_source(TABLE, columns=["age"])
    assert load_source(TABLE.fillna({"age": 1}), schema={}).columns == ["age"]


def test_text_is_a_feature_where_there_is_no_other():
    table = TABLE[["description", "label"]].assign(label_text=TABLE.label.str.upper(), weight=1)
    source = load_source(table)
    peer = TfidfVectorizer(token_pattern=r"\w+", ngram_range=(1, 2), min_df=2, use_idf=False)
    expected = peer.fit_transform(TABLE.description)
    assert sparse.issparse(source.features) and source.captions is None
    np.testing.assert_allclose(source.features.toarray(), expected.toarray(), rtol=1e-6)
    # What only one row says stays out of the model.
    assert source.schema["terms"] == {
        "description": ["one", "short", "short one", "tall", "tall one"]
    }
    beside = load_source(TABLE, features=["description"])
    assert {"age", "port=cork", "description: tall"} <= set(beside.columns)


def test_a_category_that_decides_every_label_is_pointed_out():
    table = TABLE.assign(query=TABLE.label + np.tile(["1", "2"], 30))
    assert "Each value of 'query' has one label" in said(load_source(table))


def test_a_row_is_known_by_its_own_cells(tmp_path):
    whole = list(row_contents(load_source(TABLE)))
    part = load_source(write_table(TABLE[1:50], tmp_path / "t.xlsx"))
    assert list(row_contents(part)) == whole[1:50]
    assert len(set(whole)) > 50


@pytest.mark.parametrize(
    "damage",
    [{"numbers": {"age": "x"}}, {"gaps": ["other"]}, {"categories": {"port": []}}, {"terms": None}],
)
def test_a_damaged_schema_is_refused(damage):
    with pytest.raises(ValueError, match="damaged"):
        load_source(TABLE, schema=load_source(TABLE).schema | damage)


@pytest.mark.parametrize("features", [(), "description"])
def test_a_saved_model_takes_the_raw_table(tmp_path, features):
    table = passengers(120).set_index(np.arange(120) * 2)
    run = wsdg.fit(table, feature=features, quiet=True)
    assert set(run.labels["id"][:3]) == {"0", "2", "4"}
    wsdg.save(run.model, tmp_path / "model.wsdg")
    later = table[3:9].drop(columns="label")
    for items in (later, write_table(later, tmp_path / "later.jsonl")):
        assert list(wsdg.predict(tmp_path / "model.wsdg", items)["label"]) == list("abcabc")
