import codecs
import csv
import io
import re

import pandas as pd
import pytest
from report.samples import findings_of, table_source
from wsdg.spreadsheet import csv_bytes, unmarked


def written(cell):
    text = csv_bytes(pd.DataFrame({"id": [cell], "quality": [0.5]})).decode("utf-8-sig")
    header, row = csv.reader(io.StringIO(text, newline=""))
    return row[0]


@pytest.mark.parametrize("cell", ["=1+2", "+A1", "-2+3", "@SUM(A1)", " =A1", "\tx", "\rx", "＝1"])
def test_a_formula_is_marked_as_text(cell):
    assert written(cell) == "'" + cell


@pytest.mark.parametrize("cell", ["-1", "+1", "007", "NA", "a=b", 'a,"b"\nc', "ñandú 鳥", ""])
def test_other_text_is_unchanged(cell):
    assert written(cell) == cell


def test_byte_order_mark_comes_only_with_text_that_needs_it():
    assert csv_bytes(pd.DataFrame({"id": ["é"]})) == codecs.BOM_UTF8 + "id\r\né\r\n".encode()
    assert csv_bytes(pd.DataFrame({"id": ["e"]})) == b"id\r\ne\r\n"


@pytest.mark.parametrize(
    "cell", ["0;=1+2;x", "a; @B1", "a\t-A1", 'a;"=1', "a\n=1", "=1;=2", "a,b;+1"]
)
@pytest.mark.parametrize("separator", ";\t")
def test_no_formula_appears_under_another_separator(cell, separator):
    text = csv_bytes(pd.DataFrame({"id": ["x"], "label": [cell]})).decode("utf-8-sig")
    pieces = re.split(f"[{separator}\r\n]", text)
    assert not [piece for piece in pieces if re.match('[ "]*[=+@-]', piece)]
    assert unmarked(written(cell)) == cell


def test_labels_csv_lists_the_worst_first():
    lines = findings_of(table_source(10)).labels_csv().decode().splitlines()
    assert [",".join(line.split(",")[:8]) for line in lines[:4]] == [
        "id,label,quality,verdict,suggested,domain,review,new_label",
        "item0,ant,0.125,mislabelled,bee,1,,",
        "item1,bee,0.375,out-of-scope,,0,,",
        "item2,cat,0.625,ok,,0,,",
    ]
