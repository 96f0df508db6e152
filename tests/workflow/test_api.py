"""`wsdg.fit` and `wsdg.predict`."""

import pandas as pd
import pytest
import wsdg
from PIL import Image
from report import samples
from tiny_encoder import save_tiny_encoder, save_tiny_siglip
from wsdg.workflow.naming import parse_descriptions


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WSDG_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def photos(tmp_path):
    return samples.write_pictures(tmp_path / "photos")


def test_a_run_holds_and_writes_what_the_command_does(tmp_path):
    data = samples.write_table(tmp_path / "data.csv")
    samples.wsdg("fit", data, "-o", "command", "--ignore", "d")
    run = wsdg.fit("data.csv", ignore="d")
    run.write("python")
    written = (tmp_path / "python/labels.csv").read_bytes()
    assert written == (tmp_path / "command/labels.csv").read_bytes()
    table = pd.read_csv("python/labels.csv")
    assert list(run.labels) == list(table) and run.labels["id"].tolist() == table["id"].tolist()
    by_path, by_frame = (
        wsdg.predict("python/model.wsdg", data),
        wsdg.predict(run.model, pd.read_csv(data)),
    )
    pd.testing.assert_frame_equal(by_path, by_frame)
    assert by_path["label"].tolist() == list(samples.CLASSES) * 30


def test_a_guessed_id_column_names_a_single_new_row(tmp_path):
    table = pd.read_csv(samples.write_table(tmp_path / "data.csv")).rename(
        columns={"id": "item_id"}
    )
    model = wsdg.fit(table, reviewed=None).model
    assert wsdg.predict(model, table[5:6])["id"].tolist() == ["item5"]


@pytest.mark.parametrize(("copies", "kept", "taught"), [(1, 0, 1), (1, 1, 0), (6, 0, 0)])
def test_dropped_spare_copies_teach_nothing(tmp_path, copies, kept, taught):
    table = pd.read_csv(samples.write_table(tmp_path / "data.csv", wrong=()))
    spare = table[:copies].assign(id=[f"copy{row}" for row in range(copies)])
    verdicts = dict.fromkeys(spare["id"], "drop") | dict.fromkeys(table["id"][:kept], "keep")
    pd.Series(verdicts, name="review").rename_axis("id").to_csv("review.csv")
    model = wsdg.fit(pd.concat([table, spare], ignore_index=True), reviewed="review.csv").model
    assert len(model.label_quality_) == len(table) + taught


def test_predict_takes_paths_bytes_and_images_and_caches_none(photos, tmp_path):
    model = wsdg.fit(photos, encoder=save_tiny_encoder(tmp_path / "encoder")).model
    new = samples.write_pictures(tmp_path / "new", each=1, seed=1)
    cached = {path: path.read_bytes() for path in (tmp_path / "cache").rglob("*.sqlite")}
    with Image.open(new / "blue/1.png") as picture:
        found = wsdg.predict(
            model, [new / "red/1.png", (new / "green/1.png").read_bytes(), picture]
        )
    assert list(found) == ["id", "label", "confidence", "in_scope"]
    assert found["label"].tolist() == ["red", "green", "blue"]
    assert wsdg.predict(model, []).shape == (0, 4)
    assert {path: path.read_bytes() for path in (tmp_path / "cache").rglob("*.sqlite")} == cached


def test_fit_says_which_names_it_trusted(photos, tmp_path):
    encoder = save_tiny_siglip(tmp_path / "siglip")
    said = samples.wsdg("fit", photos, "-o", "out", "--encoder", encoder).stderr
    assert "Did not trust the names 'blue', 'green', 'red'" in said
    assert (
        "names"
        not in samples.wsdg("fit", photos, "-o", "out", "--encoder", encoder, "--no-names").stderr
    )
    without = save_tiny_encoder(tmp_path / "encoder")
    assert "no text half" in samples.wsdg("fit", photos, "-o", "out", "--encoder", without).stderr


def test_a_crawl_of_one_class(photos, tmp_path):
    encoder = save_tiny_siglip(tmp_path / "siglip")
    assert (
        "12 items in 1 class "
        in samples.wsdg("fit", photos / "red", "-o", "out", "--encoder", encoder).stdout
    )
    assert set(wsdg.predict("out/model.wsdg", photos)["label"]) == {"red"}


def test_descriptions_find_their_class():
    given = ["Jaguar = a jaguar, the big cat", "e=mc2=an equation"]
    expected = {"jaguar": "a jaguar, the big cat", "e=mc2": "an equation"}
    assert parse_descriptions(given, {"jaguar", "e=mc2", "e"}) == expected
    for entry in ("jagaur=a cat", "jaguar", "jaguar="):
        with pytest.raises(ValueError, match="one of 'jaguar'"):
            parse_descriptions([entry], {"jaguar"})


def test_a_refit_forgets_how_the_earlier_features_were_made(photos, tmp_path):
    model = wsdg.fit(photos, encoder=save_tiny_encoder(tmp_path / "encoder")).model
    model.metadata_["mine"] = 1
    table = pd.read_csv(samples.write_table(tmp_path / "data.csv"))
    model.set_params(crawl=False).fit(table[["a", "b"]].to_numpy(), table["label"])
    assert model.metadata_ == {"mine": 1}
    with pytest.raises(ValueError, match="ready-made features"):
        wsdg.predict(model, photos)
