"""Two rounds of review, from the command line through the browser and back."""

from report.samples import read_csv, write_table, wsdg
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
