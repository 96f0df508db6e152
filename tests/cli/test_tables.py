"""Raw tables, through the commands."""

import numpy as np
import pytest
import wsdg as library
from made_tables import passengers, write_table
from PIL import Image
from report.samples import read_csv, write_pictures, wsdg


def test_workbook_with_gaps_categories_and_empty_labels(tmp_path):
    table = passengers(120)
    table.loc[100:, "label"] = None
    path = write_table(table, tmp_path / "t.xlsx")
    said = wsdg("fit", path, "-o", "out", "--feature", "description").stderr
    assert "the label is 'label'" in said and "the words in 'description'" in said
    found = read_csv("out/labels.csv")
    assert set(found["verdict"][["0", "1", "2"]]) == {"mislabelled"}
    assert list(found["suggested"][["100", "101", "102"]]) == ["b", "c", "a"]
    assert "(97 of 100)" in wsdg("evaluate", "out/model.wsdg", path).stdout


def test_a_folder_of_pictures_is_named_and_a_list_is_predicted(tmp_path, encoder):
    files = sorted(write_pictures(tmp_path / "elsewhere" / "photos").glob("*/*.png"))
    (table := tmp_path / "tables" / "t.csv").parent.mkdir()
    rows = "".join(f"{file.parent.name}/{file.stem},{file.parent.name}\n" for file in files)
    table.write_text(f"id,label\n{rows}")
    assert "--pictures" in wsdg("fit", table, "-o", "out", status=1).stderr
    wsdg("fit", table, "-o", "out", "--pictures", "elsewhere/photos", "--encoder", encoder)

    with Image.open(files[-1]) as picture:
        found = library.predict("out/model.wsdg", [files[0], files[0].read_bytes(), picture])
    assert list(found["id"]) == [str(files[0]), "1", "2"]
    assert list(found["label"]) == [file.parent.name for file in (files[0], files[0], files[-1])]
    with pytest.raises(TypeError, match="the model's own predict"):
        library.predict("out/model.wsdg", np.zeros((2, 32)))
