"""The page in a real browser, on findings that are known exactly."""

import numpy as np
import pytest
from report.samples import AWKWARD, findings_of, read_csv, table_source, write_pictures
from scipy import sparse
from selenium.webdriver import Keys
from wsdg.report import previews
from wsdg.report.page import report_html
from wsdg.review import Review, Verdict, read_review
from wsdg.sources import Skipped


@pytest.fixture
def show(page, tmp_path):
    def open_page(source, verdicts=None, origin="data.csv", view="suspects", **options):
        findings = findings_of(source, Review(source, verdicts or {}), **options)
        path = tmp_path / "report.html"
        path.write_bytes(report_html(findings, tmp_path / origin, tmp_path))
        page.open(path)
        page.find(f"#view-{view}").click()
        return path

    return open_page


def test_the_overview_and_the_filters(page, show):
    show(table_source(60, skipped=[Skipped("broken.jpg", "cut short")]))
    assert page.texts("#totals button") == ["look right48", "mislabelled6", "out of scope6"]
    assert page.texts("#noise button") == ["ant20 · 22%", "bee20 · 21%", "cat20 · 19%"]
    assert page.texts(".skip > *") == ["broken.jpg", "cut short"]
    assert page.texts("#no-signal") == []
    assert page.listed() == [f"item{row}" for row in range(12)]

    page.choose_class("bee")
    assert page.listed() == ["item1", "item4", "item7", "item10"]
    page.find("#search").send_keys("a car")
    assert page.listed() == ["item1", "item7"]
    page.find("#confusions button").click()
    assert page.listed() == ["item0", "item6"]
    assert page.texts("#items .labelling") == ["ant → bee"] * 2
    page.press(Keys.ESCAPE)
    assert page.listed() == ["item1", "item7"]


def test_a_group_takes_one_verdict_and_keeps_its_exceptions(page, show):
    source = table_source(90)
    source.features[[*range(1, 18, 2), 70]] += 20  # the junk looks alike
    show(source, view="groups")
    assert page.texts(".group h2")[:2] == [
        "9 under 3 classes that look like a car",
        "3 under ant that look like bee",
    ]
    page.find(".group button.similar").click()
    assert page.listed()[0] == "item70"
    page.find("#narrowed").click()
    page.use("keep", "item3")
    page.find(".group button.drop").click()
    assert page.ids(".item.drop") == [f"item{row}" for row in range(1, 18, 2) if row != 3]
    page.find(".group button.relabel").click()
    page.press("car", Keys.ENTER)
    page.find(".group button.accept").click()
    saved = read_csv(page.save())[["review", "new_label", "new_class"]].T.to_dict("list")
    assert len(saved) == 12 and saved["item3"] == ["keep", "", ""]
    assert (saved["item1"], saved["item0"]) == (["relabel", "car", "yes"], ["relabel", "bee", ""])
    page.press("uuu")
    assert page.find("#progress").text.startswith("1 reviewed")


def test_a_whole_domain_is_dropped_though_only_part_is_drawn(page, show):
    show(table_source(100), view="domains")
    assert page.texts(".group h2") == ["Photos", "Drawings"]
    assert page.texts(".group header .hint") == ["80 items, 80%", "20 items, 20%"]
    assert page.ids(".group:last-child .item")[:3] == ["item95", "item90", "item85"]
    page.find(".group:last-child button.drop").click()
    assert set(read_csv(page.save()).index) == {f"item{row}" for row in range(0, 100, 5)}


def test_selection_by_click_shift_and_drag(page, show, tmp_path):
    paths = sorted(write_pictures(tmp_path / "photos", each=20).glob("*/*"))
    show(table_source(60, paths=paths), view="all")
    fortieth = page.item("item39").rect
    assert fortieth["y"] + fortieth["height"] < 650  # on a laptop's screen

    page.item("item1").click()
    page.pointer().key_down(Keys.SHIFT).click(page.item("item4")).key_up(Keys.SHIFT).perform()
    page.item("item2").click()
    assert page.ids(".selected") == ["item1", "item3", "item4"]
    page.press("d")
    page.pointer().drag_and_drop(page.item("item5"), page.item("item7")).perform()
    page.find("#selection [data-do=keep]").click()
    assert page.ids(".item.drop") == ["item1", "item3", "item4"]
    assert page.ids(".item.keep") == ["item5", "item6", "item7"]

    page.use("acceptAbove", "item9")
    assert page.ids(".item.relabel") == ["item0", "item2", "item8"]
    assert page.ids(".item.drop") == ["item1", "item3", "item4", "item9"]
    page.find("#undo").click()
    assert page.ids(".item.relabel") == []

    page.pointer().double_click(page.item("item12")).perform()
    page.press("d")
    assert page.find("#viewer a").text == "item13" and "item12" in page.ids(".item.drop")


def test_similar_items_are_the_nearest(page, show):
    source = table_source(200)
    source.features[[3, 50, 170]] += 9
    show(source)
    page.use("similar", "item3")
    assert page.listed()[0] == "item3" and set(page.listed()[1:3]) == {"item50", "item170"}


def test_copies_under_different_classes_come_first(page, show):
    source = table_source()
    source.features[[3, 28]] = source.features[[0, 20]]
    show(source, view="copies")
    assert page.texts(".group h2") == ["Under cat and bee", "2 copies"]
    assert page.listed() == ["item20", "item28", "item0", "item3"]


def test_unlabelled_items_take_their_suggestions(page, show):
    source = table_source()
    source.labels[-3:] = [""] * 3
    show(source, view="unlabelled")
    assert page.texts(".group h2") == ["3 without a label that look like ant"]
    page.press("k")
    page.find(".group button.accept").click()
    assert read_csv(page.save())["new_label"].tolist() == ["ant"] * 3


def test_closing_warns_only_of_verdicts_that_no_file_holds(page, show):
    show(table_source())
    assert not page.warns_on_closing()
    page.press("d")
    page.driver.refresh()
    assert page.warns_on_closing()
    page.save()
    page.driver.refresh()
    assert not page.warns_on_closing()
    page.press("k")
    assert page.warns_on_closing()
    show(table_source(), {0: Verdict("keep")})
    assert not page.warns_on_closing()


def test_no_signal_is_stated(page, show):
    show(table_source(), found_signal=False)
    assert "found no signal" in page.find("#no-signal").text


def test_review_by_keyboard_survives_a_reload(page, show):
    show(table_source())
    page.press("k", "d", "a", Keys.RIGHT, "r", "C", Keys.ENTER, "d", "u")
    page.driver.refresh()
    assert read_csv(page.save())[["review", "new_label"]].T.to_dict("list") == {
        "item0": ["keep", ""],
        "item1": ["drop", ""],
        "item2": ["relabel", "ant"],
        "item4": ["relabel", "cat"],
    }


def test_verdicts_stay_with_their_data_set(page, show):
    show(table_source())
    page.press("d")
    assert page.find("#progress").text == "1 reviewed · not saved"
    show(table_source(seed=1))  # the same file name, ids and labels
    assert page.find("#progress").text == "0 reviewed"
    show(table_source(), origin="other.csv")
    assert page.find("#progress").text == "0 reviewed"
    show(table_source(33))  # the first data set, grown
    assert page.ids(".item.drop") == ["item0"]


def test_pinned_verdicts_are_saved_again_and_outrank_older_ones(page, show):
    show(table_source())
    page.press("d")
    show(table_source(), {0: Verdict("keep"), 1: Verdict("drop")})
    assert page.listed()[0] == "item2"
    page.press("k")
    saved = read_csv(page.save())["review"].to_dict()
    assert saved == {"item0": "keep", "item1": "drop", "item2": "keep"}


def test_awkward_text_stays_text_and_comes_back(page, show):
    texts = list(AWKWARD)
    skipped = [Skipped(text, text) for text in texts]
    source = table_source(
        10, classes=texts, ids=texts, captions=texts, columns=texts[:8], skipped=skipped
    )
    show(source, origin="<b>&.csv", view="all")
    page.find("#skipped .more").click()
    assert page.driver.title == "<b>&.csv · wsdg review"
    assert page.listed() == page.texts(".caption") == page.texts(".skip code") == texts
    assert page.texts("img") == []
    for row in range(10):
        page.press("r", texts[row - 1], Keys.ENTER)
    path, review = page.save(), Review(source)
    review.pin(read_review(path), path)
    assert review.labels().tolist() == [texts[row - 1] for row in range(10)]
    assert '"=' not in path.read_text(encoding="utf-8")


def test_pictures_past_the_embedded_ones_come_from_their_files(page, show, tmp_path, monkeypatch):
    monkeypatch.setattr(previews, "MAX_THUMBNAILS", 4)
    paths = sorted(write_pictures(tmp_path / "photos #1 é", each=4).glob("*/*"))
    path = show(table_source(12, paths=paths), view="all")
    assert path.read_text(encoding="utf-8").count("data:image/jpeg") == 4
    widths = page.driver.execute_script(
        "return Promise.all([...document.querySelectorAll('#items img')]"
        ".map(image => image.decode().then(() => image.naturalWidth)))"
    )
    assert widths == [48] * 12


def test_sparse_rows_show_their_stored_values(page, show):
    show(table_source(features=sparse.csr_array(2.5 * np.eye(30))))
    assert page.texts("#items td.value")[:2] == ["x0 = 2.5", "x1 = 2.5"]


def test_a_large_job_gives_a_small_document(page, show):
    path = show(table_source(20_000, classes=[f"class {number}" for number in range(1000)]))
    assert path.stat().st_size < 4e6
    assert page.driver.execute_script("return document.querySelectorAll('*').length") < 5000
    page.find("#next").click()
    assert page.find("#range").text == "101–200 of 4,000"
    page.press("r", "999", Keys.ENTER)
    assert page.texts("#items .labelling")[0] == "class 100 → class 999"


def test_a_narrow_window_needs_no_sideways_scrolling(page, show):
    size = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": False}
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    try:
        show(table_source(classes=["long" * 30, "b"], captions=["word" * 90] * 30))
        assert page.driver.execute_script("return document.documentElement.scrollWidth") <= 360
    finally:
        page.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
