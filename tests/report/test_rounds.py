"""Rounds of review, from the command line through the browser and back."""

import pytest
from report.samples import read_csv, write_pictures, write_table, wsdg
from selenium.webdriver import Keys


def test_filter_relabel_save_reload_and_refit(page, tmp_path):
    data, out = write_table(tmp_path / "data.csv"), tmp_path / "out"
    wsdg("fit", data, "-o", out)
    page.open(out / "report.html")
    assert sorted(page.listed()) == ["item0", "item1", "item2", "item3"]

    page.choose_class("cat")
    assert page.listed() == ["item1"]
    page.use("relabel", "item1")
    page.press("bee", Keys.ENTER)
    page.driver.refresh()
    assert page.texts("#items .item.relabel .labelling") == ["cat → bee"]

    assert "1 relabelled" in wsdg("fit", data, "-o", out, "--reviewed", page.save()).stdout
    item = read_csv(out / "labels.csv").loc["item1"]
    assert item[["label", "review", "new_label"]].tolist() == ["cat", "relabel", "bee"]

    # The second round is in a browser that remembers nothing of the first.
    page.driver.execute_script("localStorage.clear()")
    page.open(out / "report.html")
    page.choose_class("ant")
    page.use("keep", "item2")
    wsdg("fit", data, "-o", out, "--reviewed", page.save())
    labels = read_csv(out / "labels.csv")
    reviewed = labels[labels["review"] != ""]
    assert reviewed[["review", "verdict"]].T.to_dict("list") == {
        "item1": ["relabel", "mislabelled"],
        "item2": ["keep", "ok"],
    }


def test_drop_a_group_with_an_exception_then_undo_save_refit_and_export(page, tmp_path):
    pytest.importorskip("openvino")
    from tiny_encoder import save_tiny_encoder

    photos, out, clean = (
        write_pictures(tmp_path / "photos", each=24),
        tmp_path / "out",
        tmp_path / "clean",
    )
    strays = [f"red/stray{rank}.png" for rank in range(1, 6)]
    for rank, id in enumerate(strays, 1):
        (photos / f"blue/{rank}.png").rename(photos / id)
    fit = "fit", photos, "-o", out, "--encoder", save_tiny_encoder(tmp_path / "encoder")
    wsdg(*fit)
    assert sorted(read_csv(out / "labels.csv").query("group == '1'").index) == strays

    page.open(out / "report.html")
    assert page.texts(".group h2")[0] == "5 under red that look like blue"
    page.find(".group button.drop").click()
    page.use("keep", strays[0])
    page.find(".group button.accept").click()
    assert sorted(page.ids(".item.relabel")) == strays[1:]
    page.find("#undo").click()
    assert sorted(page.ids(".item.drop")) == strays[1:]

    assert "1 kept, 0 relabelled, 4 dropped" in wsdg(*fit, "--reviewed", page.save()).stdout
    wsdg("export", photos, "--labels", out / "labels.csv", "-o", clean, "--test", "0.25")
    assert [path.parts[-2:] for path in clean.rglob("stray*")] == [("red", "stray1.png")]
    assert set(read_csv(clean / "manifest.csv")["left_out"][strays[1:]]) == {"you dropped it"}
    assert len(list(clean.glob("*/green/*"))) == 4 * len(list(clean.glob("test/green/*"))) == 24
