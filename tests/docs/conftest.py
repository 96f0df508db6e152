"""The files that the examples name. An item's true class is its number modulo 3."""

import shutil

import numpy as np
import pandas as pd
import pytest
from made_media import blotches
from PIL import Image

CLASSES = np.array(["bicycle", "canoe", "tent"])
COLOURS = ("red", "lime", "blue")
WORDS = (["saddle", "pedals", "road"], ["paddling", "river", "lake"], ["camp", "pegs", "night"])


def labels(n):
    """Of every seven items, the second is given the next class."""
    return CLASSES[(np.arange(n) + (np.arange(n) % 7 == 1)) % 3]


def save_pictures(folder, subfolders, seed, tint=0.5, haze=0.0):
    """Blotches, tinted with their true class's colour."""
    for number, subfolder in enumerate(subfolders):
        picture = blotches([seed, number])
        for colour, share in ((COLOURS[number % 3], tint), ("orange", haze)):
            picture = Image.blend(picture, Image.new("RGB", picture.size, colour), share)
        (folder / subfolder).mkdir(parents=True, exist_ok=True)
        picture.save(folder / subfolder / f"{number}.jpg")


def products(n, seed):
    random, truth = np.random.default_rng(seed), np.arange(n) % 3
    columns = {
        "sku": [f"A-{number + 1}" for number in range(n)],
        "title": "For sale",
        "price": random.normal(np.array([400, 1000, 350])[truth], 60).round(2),
        "grams": random.normal(np.array([14_000, 30_000, 4000])[truth], 1000).round(),
    }
    return pd.DataFrame(columns)


@pytest.fixture(scope="session")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    products(150, 0).assign(category=labels(150)).to_csv(folder / "products.csv", index=False)
    products(30, 1).to_csv(folder / "new-products.csv", index=False)
    X = np.random.default_rng(0).normal(8 * np.eye(3, 16)[np.arange(2000) % 3])
    np.save(folder / "X.npy", X.astype(np.float32))
    np.save(folder / "y.npy", labels(2000))
    return folder


@pytest.fixture(scope="session")
def pictures(tmp_path_factory):
    pytest.importorskip("openvino")
    from tiny_encoder import save_tiny_encoder, save_tiny_siglip
    from wsdg.embedding import DEFAULT_ENCODER

    folder = tmp_path_factory.mktemp("pictures")
    siglip, dino = DEFAULT_ENCODER.split("+")  # a folder of that name comes before a download
    save_tiny_siglip(folder / siglip)
    save_tiny_encoder(folder / dino)
    save_pictures(folder / "photos", labels(90), seed=0)
    save_pictures(folder / "new-photos", [""] * 30, seed=1)
    save_pictures(folder / "checked-photos", np.tile(CLASSES, 5), seed=2)
    save_pictures(folder / "camera", [""] * 90, seed=3, haze=0.35)
    review = "id,review,new_label\nbicycle/0.jpg,drop,\ntent/1.jpg,relabel,canoe\n"
    (folder / "photos-review.csv").write_text(review)

    save_pictures(folder / "crawl", labels(150), seed=4, tint=0.15)
    random = np.random.default_rng(0)
    for number, label in enumerate(labels(140)):
        caption = " ".join([label, *random.choice(WORDS[number % 3], 2)])
        (folder / "crawl" / label / f"{number}.txt").write_text(caption)
    return folder


def _work_beside(files, tmp_path, monkeypatch):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WSDG_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def with_tables(tables, tmp_path, monkeypatch):
    _work_beside(tables, tmp_path, monkeypatch)


@pytest.fixture
def with_pictures(pictures, tmp_path, monkeypatch):
    _work_beside(pictures, tmp_path, monkeypatch)
