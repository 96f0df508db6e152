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
    def open_page(source, verdicts=None, origin="data.csv", **options):
        findings = findings_of(source, Review(source, verdicts or {}), **options)
        path = tmp_path / "report.html"
        path.write_bytes(report_html(findings, tmp_path / origin, tmp_path))
        page.open(path)
        return path

    return open_page


def test_the_overview_and_the_filters(page, show):
    show(table_source(60, skipped=[Skipped("broken.jpg", "cut short")]))
    assert page.texts(".totals dd") == ["60", "48", "6", "6", "1"]
    assert page.texts("#noise button") == ["cat30%", "bee20%", "ant10%"]
    assert page.texts("#domains .heading .hint") == ["48 items, 80%", "12 items, 20%"]
    assert page.texts("#domains .domain:last-child .id")[:3] == ["item55", "item50", "item45"]
    assert page.texts(".skip > *") == ["broken.jpg", "cut short"]
    assert page.texts("#no-signal") == []
    assert page.listed() == [f"item{row}" for row in range(12)]

    page.choose_class("bee")
    assert page.listed() == ["item1", "item4", "item7", "item10"]
    page.find("#view-out-of-scope").click()
    assert page.listed() == ["item1", "item7"]
    page.find("#confusions button").click()
    assert page.listed() == ["item0", "item6"]
    assert page.texts("#items .labelling") == ["ant → bee"] * 2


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
    assert page.find("#progress").text == "1 reviewed"
    show(table_source(seed=1))  # the same file name, ids and labels
    assert page.find("#progress").text == "0 reviewed"
    show(table_source(), origin="other.csv")
    assert page.find("#progress").text == "0 reviewed"
    show(table_source(33))  # the first data set, grown
    assert page.texts("#items .drop.item .id") == ["item0"]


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
    show(source, origin="<b>&.csv")
    page.find("#view-all").click()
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
    path = show(table_source(12, paths=paths))
    assert path.read_text(encoding="utf-8").count("data:image/jpeg") == 4
    page.find("#view-all").click()
    widths = page.driver.execute_script(
        "return Promise.all([...document.querySelectorAll('#items img')]"
        ".map(image => image.decode().then(() => image.naturalWidth)))"
    )
    assert widths == [48] * 12


def test_sparse_rows_show_their_stored_values(page, show):
    show(table_source(features=sparse.csr_array(2.5 * np.eye(30))))
    assert page.texts("#items td.value")[:2] == ["x0 = 2.5", "x1 = 2.5"]


def test_a_large_job_gives_a_small_document(page, show):
    path = show(table_source(100_000, classes=[f"class {number}" for number in range(1000)]))
    assert path.stat().st_size < 8e6
    assert page.driver.execute_script("return document.querySelectorAll('*').length") < 3500
    page.find("#next").click()
    assert page.find("#range").text == "61–120 of 20,000"
    page.press("r", "999", Keys.ENTER)
    assert page.texts("#items .labelling")[0] == "class 60 → class 999"


def test_a_narrow_window_needs_no_sideways_scrolling(page, show):
    size = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": False}
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    try:
        show(table_source(classes=["long" * 30, "b"], captions=["word" * 90] * 30))
        assert page.driver.execute_script("return document.documentElement.scrollWidth") <= 360
    finally:
        page.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
