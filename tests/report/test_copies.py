"""Copies among pictures and rows, and the neighbour search that proposes them."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps
from report.samples import findings_of, table_source
from scipy.spatial import KDTree
from wsdg.report import similarity
from wsdg.report.copies import compare, copies_of_training, miniatures

CHANGES = {
    "same.png": lambda picture: picture,
    "resized.png": lambda picture: picture.resize((70, 52)),
    "recompressed.jpg": lambda picture: picture,
    "mirrored.jpg": ImageOps.mirror,
    "cropped.png": lambda picture: picture.crop((11, 4, 154, 110)),
}


def scene(seed):
    coarse = np.random.default_rng(seed).integers(0, 256, (9, 12, 3), np.uint8)
    return Image.fromarray(coarse).resize((160, 120), Image.Resampling.BICUBIC)


def saved(folder, pictures):
    """A source whose features, as an encoder's would, tell the mean colour and little else."""
    folder.mkdir()
    for name, picture in pictures.items():
        picture.save(folder / name, quality=30)
    colours = [np.asarray(picture).mean(axis=(0, 1)) for picture in pictures.values()]
    paths = [folder / name for name in pictures]
    return table_source(len(paths), ids=list(pictures), paths=paths, features=np.array(colours))


@pytest.fixture
def originals():
    return {f"{seed}.png": scene(seed) for seed in range(12)}


def test_each_kind_of_copy_is_listed_and_nothing_else(tmp_path, originals):
    copies = {name: change(scene(seed)) for seed, (name, change) in enumerate(CHANGES.items())}
    blanks = {f"{colour}.png": Image.new("RGB", (9, 9), colour) for colour in ("white", "snow")}
    items = findings_of(saved(tmp_path / "photos", originals | copies | blanks)).items
    listed = items[items["duplicate_of"] != ""].set_index("id")["duplicate_of"]
    assert listed.to_dict() == {name: f"{seed}.png" for seed, name in enumerate(CHANGES)}


def test_plain_pictures_do_not_chain_into_one_set(tmp_path):
    random, pictures = np.random.default_rng(0), {}
    for number in range(60):
        pictures[f"{number}.png"] = picture = Image.new("RGB", (96, 96), "white")
        corners = np.array([[20, 20], [76, 20], [76, 76], [20, 76]]) + random.normal(0, 3, (4, 2))
        ImageDraw.Draw(picture).polygon(corners.ravel().tolist(), "black")
    assert np.bincount(compare(saved(tmp_path / "squares", pictures)).first).max() <= 6


def test_a_second_fit_decodes_no_picture(tmp_path, originals, monkeypatch):
    source = saved(tmp_path / "photos", originals)
    first = compare(source)
    monkeypatch.delattr(miniatures, "open_picture")
    assert (compare(source).signatures == first.signatures).all()


def test_signatures_know_copies_of_training_pictures(tmp_path, originals):
    trained = compare(saved(tmp_path / "train", originals)).signatures
    new = {name: change(scene(3)) for name, change in list(CHANGES.items())[:4]}
    test = saved(tmp_path / "test", new | {"other.png": scene(99)})
    assert copies_of_training(test, trained).tolist() == [True] * 4 + [False]
    assert copies_of_training(test, None) is copies_of_training(table_source(), trained) is None


def test_equal_rows_are_copies_unless_most_rows_are_equal():
    source = table_source()
    source.features[9] = source.features[2]
    assert np.flatnonzero(compare(source).first != np.arange(30)).tolist() == [9]
    answers = table_source(features=np.random.default_rng(0).integers(0, 2, (30, 2)))
    assert (compare(answers).first == np.arange(30)).all()


def test_neighbours_are_exact_for_few_points_and_find_close_pairs_among_many():
    random = np.random.default_rng(0)
    points = random.normal(size=(300, 16)).astype(np.float32)
    assert (similarity.nearest(points, 3) == KDTree(points).query(points, 4)[1][:, 1:]).all()
    points = random.normal(size=(3000, 32)).astype(np.float32)
    found = similarity.nearest(np.vstack([points, points + random.normal(0, 0.2, points.shape)]), 2)
    assert (found[3000:, 0] == np.arange(3000)).mean() > 0.99
    assert (found[:, 0] != found[:, 1]).all()
