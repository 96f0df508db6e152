"""A table as people save it gives the clean file's result, or a message that names the cause."""

import csv

import numpy as np
import pandas as pd
import pytest
from wsdg.sources import load_source, read_text_table

TABLE = pd.DataFrame(
    {
        "width": [1.5, 0.25, -2.75, 1200.5],
        "label": ["NA", "None", "007", "café"],
        "height": [3, 13, 25, 17],
        "caption": ["a cat, sitting; still", '=say "hi"', "<b>né</b>\nin 2020", ""],
    }
)
CLEAN = TABLE.to_csv(index=False, lineterminator="\n")
HEADER, BODY = CLEAN.split("\n", 1)

SAME = {
    "clean": CLEAN,
    "semicolons": TABLE.to_csv(index=False, sep=";"),
    "decimal commas": TABLE.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": TABLE.to_csv(index=False, decimal=","),
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "all quoted": TABLE.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "pandas index": TABLE.to_csv(),
    "pandas index twice": TABLE.reset_index(names="Unnamed: 0").to_csv(),
    "byte-order mark": "\ufeff" + CLEAN,
    "byte-order mark, quoted": "\ufeff" + TABLE.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank rows": f"\n{HEADER}\n\n  \n,,,\n{BODY},,,\n\n",
    "title": f"My crawl\n\n{CLEAN}",
    "padded title": f"My crawl,,,\n,,,\n{CLEAN}",
    "title with a comma": "Crawl, March\n" + TABLE.to_csv(index=False, sep=";", decimal=","),
    "sep line": "sep=;\n" + TABLE.to_csv(index=False, sep=";"),
    "header case and spaces": f"width , LABEL , height , Caption\n{BODY}",
    "trailing separator": TABLE.assign(**{"": ""}).to_csv(index=False),
    "separate accents": CLEAN.replace("é", "e\u0301"),
    "thousands": CLEAN.replace("1200.5", '"1,200.5"'),
    "thousands, with decimal commas": TABLE.to_csv(index=False, sep=";", decimal=",").replace(
        "1200", "1.200"
    ),
    "currency": CLEAN.replace("1.5", "$1.50").replace("-2.75", "-$2.75"),
    "brackets": CLEAN.replace("-2.75", "(2.75)"),
    "header twice": CLEAN.replace("0.25", f"{HEADER}\n0.25"),
    "typographic minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
}

REFUSED = {
    "is empty": "",
    "no rows below": HEADER,
    "row 3: 'width' holds 'wide'": CLEAN.replace("0.25", "wide"),
    "row 3: 'width' holds 'inf'": CLEAN.replace("0.25", "inf"),
    "row 3: 'width' holds '0,25'": CLEAN.replace("0.25", '"0,25"'),
    "row 2: 'width' holds 'cm'": f"{HEADER}\ncm,,cm,\n{BODY}",
    "row 2 has no features": f"{HEADER}\n-,,-,\n{BODY}",
    "row 6 has no features": "label,a,b\n" + "x,1,2\ny,2,3\n" * 2 + "Source: my crawl",
    "row 2: 'a' holds '1,234'.*--decimal": "a;label\n1,234;x\n2,500;y\n",
    "row 3: 'views' holds '2.549'.*--decimal": "views;label\n698;x\n2.549;y\n",
    "row 3: 'hits' holds '2.549'": "hits\tlabel\n698\tx\n2.549\ty\n",
    "row 2: 'a' holds '1.234'": 'a,sizes,label\n1.234,"1,2",x\n2.125,"3,4",y\n',
    "row 2: 'c' holds '2.549'": "a;b;c;label\n0,5;1.5;2.549;x\n2,5;;698;y\n",
    "quote in row 4 is not": 'label,text\na,b\nb,c\na,"d\n' + "a,e\nb,f, g\n" * 4 + 'b,12"\n',
    "row 20002: 'late' holds '2.549'": "late;label\n" + "698;x\n" * 20_000 + "2.549;y\n",
    "row 2 has more cells": "a,label\n1,5,x\n2,5,y\n",
    "two columns named 'a'": "a,a,label\n1,2,x\n",
    "starts with numbers": "0.5,1.5,1\n2.5,3.5,0\n",
    "no column of labels.*--label": "a,b,kind\n0.5,1.5,x\n",
    "row 6: this is a row of totals": "label,a\nx,1.5\ny,2\nx,3\ny,4\nTotal,10.5\n",
    "quote in row 2 is not closed": 'a,label,text\n1,x,"Big\n2,y,z\n3,y,a "b" c\n',
    "quote in row 3 is not closed": 'a,label,text\n0,x,z\n1,x,"Big\n2,y,z\n3,y,a 12"\n',
    "--delimiter": "a b label\n1 2 x\n",
}


def save(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "table [1].CSV"
    path.write_bytes(text.encode(encoding))
    return path


def assert_is_the_table(source):
    assert source.ids == ["0", "1", "2", "3"]
    assert source.labels == list(TABLE.label)
    assert source.captions == list(TABLE.caption)
    assert source.columns == ["width", "height"]
    np.testing.assert_array_equal(source.features, TABLE[["width", "height"]])


@pytest.mark.parametrize("variant", SAME)
def test_same_as_the_clean_file(tmp_path, variant):
    assert_is_the_table(load_source(save(tmp_path, SAME[variant])))


@pytest.mark.parametrize("message", REFUSED)
def test_message_names_the_cause(tmp_path, message):
    with pytest.raises(ValueError, match=message):
        load_source(save(tmp_path, REFUSED[message]))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_take_an_option(tmp_path, encoding):
    path = save(tmp_path, CLEAN, encoding)
    with pytest.raises(ValueError, match="--encoding"):
        load_source(path)
    assert_is_the_table(load_source(path, encoding=encoding))


def test_options_settle_what_is_ambiguous(tmp_path):
    path = save(tmp_path, "a label\n1,234 x\n2,500 y\n")
    assert load_source(path, delimiter=" ", decimal=",").features.tolist() == [[1.234], [2.5]]


@pytest.mark.parametrize("width", [1, 3, 700])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize(("sep", "decimal"), [",.", ";,", ";.", "\t,", "\t.", "|."])
def test_dialects_at_any_width(tmp_path, width, quoting, sep, decimal):
    features = np.random.default_rng(0).normal(size=(40, width)).round(5)
    table = pd.DataFrame(features).assign(label="a, b")
    text = table.to_csv(sep=sep, decimal=decimal, quoting=quoting, index=False)
    source = load_source(save(tmp_path, text))
    np.testing.assert_allclose(source.features, features)
    assert source.labels == ["a, b"] * 40


def test_fault_far_below_the_start(tmp_path):
    rows = "0.5,x\n" * 300_000
    with pytest.raises(ValueError, match="row 300002: 'a' holds 'oops'"):
        load_source(save(tmp_path, f"a,label\n{rows}oops,y\n"))
    with pytest.raises(ValueError, match="line 300002"):
        load_source(save(tmp_path, f"a,label\n{rows}1,y,2\n"))


def test_text_table_after_a_spreadsheet(tmp_path):
    text = "\ufeffReview;;\r\nID ;quality;new_label;\r\n007;0,50;\r\n;;\r\n1e3;1; NA\r\n"
    table = read_text_table(save(tmp_path, text))
    assert table.to_dict("index") == {
        3: {"ID": "007", "quality": "0,50", "new_label": ""},
        5: {"ID": "1e3", "quality": "1", "new_label": "NA"},
    }
    empty = read_text_table(save(tmp_path, "id,review\n"))
    assert (list(empty), len(empty)) == (["id", "review"], 0)


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("a;b;label\n0,5;1.234;x\n2,5;17;y\n", [[0.5, 1234], [2.5, 17]]),
        ("a;b;label\n0.5;1.234;x\n2.5;17;y\n", [[0.5, 1.234], [2.5, 17]]),
        ("a\tlabel\n1.234\tx\n5.678\ty\n", [[1.234], [5.678]]),
        ('a,note,label\n1.234,"1,2",x\n17,see above,y\n3.125,fine,y\n', [[1.234], [17], [3.125]]),
        ("a,b,label\n15%,12 kg,x\n7.5%,3 kg,y\n", [[0.15, 12], [0.075, 3]]),
        ("a;label\n1 234,5;x\n17;y\n", [[1234.5], [17]]),
    ],
)
def test_numbers_as_people_write_them(tmp_path, text, numbers):
    assert load_source(save(tmp_path, text)).features.tolist() == numbers


def test_one_cell_with_a_comma_leaves_the_other_columns_alone(tmp_path):
    text = "a,sizes,label\n" + "1.234,,x\n2.125,,y\n" * 3 + '3.375,"1,2",x\n'
    assert load_source(save(tmp_path, text)).cells["a"].tolist() == [1.234, 2.125] * 3 + [3.375]


@pytest.mark.parametrize("gap", ["", "NA", "n/a", "?", "NULL", "#N/A"])
def test_gaps_among_numbers(tmp_path, gap):
    source = load_source(save(tmp_path, CLEAN.replace("0.25", gap)))
    assert source.columns == ["width", "height", "width is empty"]
    assert source.features[:, [0, 2]].tolist() == [[1.5, 0], [1.5, 1], [-2.75, 0], [1200.5, 0]]
    assert source.labels == list(TABLE.label)


@pytest.mark.parametrize("closing", ['a 12"', 'a "b" c', "none"])
def test_quotes_in_a_tsv_swallow_no_rows(tmp_path, closing):
    captions = ["plain", '"open', "plain", closing, "plain"]
    rows = "".join(f"0.{i + 1}\t{'ab'[i % 2]}\t{text}\n" for i, text in enumerate(captions))
    source = load_source(save(tmp_path, "u\tlabel\tcaption\n" + rows))
    assert source.captions == captions
    assert "row 3" in source.notes[0]


def test_prose_with_commas_on_each_line_is_one_cell(tmp_path):
    prose = "Well, yes, maybe\nbut then, no, never"
    table = TABLE[["width", "label"]].assign(text=prose)
    assert load_source(save(tmp_path, table.to_csv(index=False))).captions == [prose] * 4


def test_a_poem_is_one_cell(tmp_path):
    poems = ["".join(f"line {word} of {i},\n" for word in "abcdef") + "end, now" for i in (1, 2)]
    table = pd.DataFrame({"label": ["a", "b"], "text": poems})
    assert list(load_source(save(tmp_path, table.to_csv(index=False))).cells["text"]) == poems


def test_messages_without_a_header_or_with_cells_that_spill(tmp_path):
    rows = ["ham,see you at lunch", "spam,win cash now"] * 15
    source = load_source(save(tmp_path, "\n".join(rows)), header="label,text")
    assert source.labels == ["ham", "spam"] * 15
    spilt = "v1,v2,,,\n" + ",,,\n".join(rows) + ", and, more, words\n"
    assert load_source(save(tmp_path, spilt), label="v1").labels == source.labels
