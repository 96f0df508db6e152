"""What Python programs pass to `wsdg.fit`, `wsdg.predict` and `wsdg.export`."""

import io

import numpy as np
import pandas as pd
import pytest
import wsdg
from PIL import Image
from report import samples
from tiny_encoder import save_tiny_encoder
from wsdg.sources import load_source


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = samples.write_table(tmp_path_factory.mktemp("table") / "data.csv")
    frame = pd.read_csv(path)[["a", "b", "c", "label"]].rename(columns={"label": "kind"})
    frame.insert(0, "sku", [f"{row:04}" for row in range(len(frame))])
    frame.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def run(table):
    return wsdg.fit(table, label="kind", ignore="c", output=table.with_name("out"))


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return samples.write_pictures(tmp_path_factory.mktemp("photos") / "photos")


@pytest.fixture(scope="module")
def model(photos):
    encoder = save_tiny_encoder(photos.with_name("encoder"))
    return wsdg.fit(photos, encoder=encoder, cache=photos.with_name("cache")).model


def test_a_misspelt_keyword_is_refused_whatever_the_source(photos, model, run, table, tmp_path):
    for call in (
        lambda: wsdg.fit(photos, out=tmp_path),
        lambda: wsdg.predict(model, [photos / "red/1.png"], out=tmp_path),
        lambda: wsdg.export(table, run, tmp_path, out=None),
        lambda: load_source(photos, out=tmp_path),
    ):
        with pytest.raises(TypeError, match="'out'"):
            call()


def test_an_argument_of_another_kind_is_named(run, table, photos):
    for call, message in (
        (lambda: wsdg.fit(table, label=[0, 1, 1]), "label= takes a name"),
        (lambda: wsdg.fit([photos / "red/1.png"]), "not list"),
        (lambda: wsdg.predict(run, table), "run.model"),
    ):
        with pytest.raises(TypeError, match=message):
            call()
    with pytest.raises(ValueError, match="learnt from a table"):
        wsdg.predict(run.model, [{"a": 1, "b": 2}])


def test_an_upload_may_be_an_open_file(photos, model):
    content = (photos / "green/1.png").read_bytes()
    for upload in (content, memoryview(content), io.BytesIO(content), [io.BytesIO(content)]):
        assert wsdg.predict(model, upload)["label"].tolist() == ["green"]
    for upload in (io.BytesIO(b"text"), io.StringIO("text"), Image.new("RGB", (0, 0))):
        with pytest.raises(ValueError, match="Cannot read item 0"):
            wsdg.predict(model, upload)


def test_export_reads_as_the_run_or_its_folder_did(run, table, tmp_path):
    by_run = wsdg.export(table, run, tmp_path / "a", reviewed=None)
    pd.testing.assert_frame_equal(
        by_run, wsdg.export(table, table.with_name("out"), tmp_path / "b")
    )
    assert len(by_run) == len(run.labels)


def test_export_refuses_a_damaged_record_of_the_options(run, table, tmp_path):
    run.write(tmp_path)
    model = wsdg.load(tmp_path / "model.wsdg")
    model.metadata_["reading"]["ignore"] = True
    wsdg.save(model, tmp_path / "model.wsdg")
    with pytest.raises(ValueError, match="damaged"):
        wsdg.export(table, tmp_path, tmp_path / "clean")


def test_guessed_ids_keep_their_leading_zeros(run, table):
    assert "0007" in set(run.labels["id"])
    assert wsdg.predict(run.model, table)["id"][7] == "0007"


def test_a_column_may_be_a_number_and_a_file_of_labels_a_path(table, tmp_path):
    frame = pd.read_csv(table).set_axis(range(5), axis=1)
    run = wsdg.fit(frame, label=4, id=0, ignore=[3])
    assert run.model.metadata_["columns"] == ["1", "2"]
    assert len(wsdg.export(frame, run, tmp_path / "clean")) == len(frame)
    np.save(tmp_path / "X.npy", frame[[1, 2]].to_numpy())
    np.save(tmp_path / "y.npy", frame[4].to_numpy(str))
    by_path = wsdg.fit(tmp_path / "X.npy", label=tmp_path / "y.npy", output=tmp_path / "out")
    assert by_path.model.classes_.tolist() == run.model.classes_.tolist()


def test_one_new_row_or_none(run, table, model):
    row = pd.read_csv(table, dtype={"sku": str})[7:8]
    assert wsdg.predict(run.model, row)["id"].tolist() == ["0007"]
    assert wsdg.predict(model, []).shape == (0, 4)
