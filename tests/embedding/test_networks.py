"""The graphs, the preprocessing and the text half, against transformers' own."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from made_media import blotches, save_pictures
from PIL import Image
from sklearn.datasets import load_sample_images
from tiny_encoder import save_tiny_encoder
from wsdg.embedding import DEFAULT_ENCODER, compiled_files, embed_items, int8, text_half
from wsdg.embedding.encoder import unit
from wsdg.embedding.networks import picture_network
from wsdg.embedding.on_openvino import OpenVinoPictures
from wsdg.embedding.preprocessing import Preprocessing
from wsdg.embedding.record import Record
from wsdg.embedding.runtime import Compiled, openvino

FLOORS = {"float32": 0.9999, "bfloat16": 0.999, "int8": 0.995}
PROMPTS = ["a photo of a jaguar.", "Ein Foto von Äpfeln", "word " * 100, "猫", "text"]


def cosines(a, b):
    return (unit(np.asarray(a)) * unit(np.asarray(b))).sum(axis=1)


def load(folder):
    model = transformers.AutoModel.from_pretrained(folder)
    return model, transformers.AutoImageProcessor.from_pretrained(folder, backend="pil")


@torch.inference_mode()
def picture_features(model, processor, pictures):
    pixels = processor(pictures, return_tensors="pt").pixel_values
    return getattr(model, "get_image_features", model)(pixels).pooler_output.numpy()


@torch.inference_mode()
def text_features(model, folder, prompts):
    length = model.config.text_config.max_position_embeddings
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(folder / "tokenizer.json"), pad_token="<pad>"
    )
    lower = [prompt.lower().strip() for prompt in prompts]
    tokens = tokenizer(lower, padding="max_length", truncation=True, max_length=length)
    return model.get_text_features(torch.tensor(tokens["input_ids"])).pooler_output.numpy()


@pytest.mark.parametrize("number", [0, 1], ids=["SigLIP 2", "DINOv2"])
def test_default_encoders_at_each_precision(tmp_path, number, monkeypatch):
    part = Record.of(DEFAULT_ENCODER).parts[number]
    assert len(part.revision) == 40
    pictures = [Image.fromarray(pixels) for pixels in load_sample_images().images]
    pictures[1] = pictures[1].rotate(90, expand=True)
    folder = part.checkpoint().folder
    model, processor = load(folder)
    expected = picture_features(model, processor, pictures)
    for precision, floor in FLOORS.items():
        network = picture_network(part, precision, 1, tmp_path)
        features = network.forward([network.prepare(picture) for picture in pictures])
        assert cosines(features, expected).min() >= floor, precision
        np.testing.assert_allclose(*np.linalg.norm([features, expected], axis=2), rtol=0.02)

    if number == 1 and int8.is_fast():  # The compiled graph is kept, and ignored if it is damaged.
        [file] = tmp_path.glob("network-*")
        with monkeypatch.context() as patch:
            patch.setattr("wsdg.embedding.on_openvino.picture_graph", lambda *_: pytest.fail())
            again = picture_network(part, "int8", 2, tmp_path)
        np.testing.assert_allclose(again.forward([again.prepare(pictures[0])]), features[:1])
        damaged = bytearray(file.read_bytes())
        damaged[len(damaged) // 2] ^= 1
        (tmp_path / "damaged").write_bytes(damaged)
        assert compiled_files.read(tmp_path / "damaged") is None
    if number == 0:
        monkeypatch.delenv("WSDG_PRECISION")
        text = text_half(DEFAULT_ENCODER)
        assert (text.columns, round(text.scale), round(text.bias)) == (slice(0, 768), 113, -17)
        assert cosines(text(PROMPTS[:4]), text_features(model, folder, PROMPTS[:4])).min() >= 0.999


@pytest.mark.parametrize("runtime", ["openvino", "torch"])
def test_both_runtimes_give_the_features_of_transformers(tmp_path, siglip, monkeypatch, runtime):
    monkeypatch.setenv("WSDG_RUNTIME", runtime)
    pictures = [blotches(0, (50, 37)), blotches(1, (33, 61))]
    for folder in (save_tiny_encoder(tmp_path / "dino", layers=2), siglip):
        model, processor = load(folder)
        network = picture_network(Record.of(folder).parts[0], "float32", 1, tmp_path)
        assert isinstance(network, OpenVinoPictures) == (runtime == "openvino")
        features = network.forward([network.prepare(picture) for picture in pictures])
        np.testing.assert_allclose(
            features, picture_features(model, processor, pictures), atol=1e-4
        )
    expected = unit(text_features(model, siglip, PROMPTS))
    np.testing.assert_allclose(text_half(siglip)(PROMPTS), expected, atol=1e-5)


@pytest.mark.parametrize("size", [(224, 224), (301, 500), (999, 301), (17, 23)])
def test_preprocessing_gives_the_pixels_of_transformers(size):
    picture = Image.fromarray(np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8))
    for part in Record.of(DEFAULT_ENCODER).parts:
        folder = part.checkpoint().folder
        processor = transformers.AutoImageProcessor.from_pretrained(folder, backend="pil")
        expected = processor(picture, return_tensors="np").pixel_values[0]
        np.testing.assert_allclose(
            Preprocessing.of(part.preprocessing)(picture), expected, atol=1e-5
        )


def test_int8_product_with_outlying_channels_and_tokens():
    random = np.random.default_rng(0)
    x, weight = random.normal(size=(1, 20, 256)), random.normal(size=(64, 256))
    x[..., 7] *= 40
    weight[:, 7] /= 40
    x[0, 3] *= 1000
    x[0, 4] = 0
    node = openvino().opset13.parameter(list(x.shape), np.float32)
    output = int8.product(int8.quantize(node), weight.astype(np.float32))
    got = Compiled(lambda: openvino().Model([output], [node]), 1, "float32")(x.astype(np.float32))
    exact = x @ weight.T
    assert (np.linalg.norm(got - exact, axis=2) <= 0.07 * np.linalg.norm(exact, axis=2)).all()


def test_text_half_finds_its_columns_and_keeps_its_prompts(tmp_path, tiny, siglip, monkeypatch):
    assert text_half(tiny) is None
    text = text_half(f"{tiny}+{siglip}")
    assert (text.columns, text.scale, text.bias) == (slice(32, 64), pytest.approx(100), -15)
    both, alone = (embed_items([blotches(0)], name) for name in (f"{tiny}+{siglip}", siglip))
    np.testing.assert_allclose(both[:, text.columns], unit(alone), atol=1e-6)
    rows = text(["a cat", "a dog", " A  Cat", "\udcff"])
    assert (rows[0] == rows[2]).all() and (rows[0] != rows[1]).any()
    assert text([]).shape == (0, 32)

    monkeypatch.setattr("wsdg.embedding.text.text_network", None)
    for again in (text_half(siglip), pickle.loads(pickle.dumps(text))):
        np.testing.assert_array_equal(again(["a dog", "a cat"]), rows[[1, 0]])


def test_default_fit_needs_no_torch_opens_no_socket_and_writes_nothing_at_home(tmp_path):
    code = """
import sys
events = []
sys.addaudithook(lambda event, _: event.startswith("socket.") and events.append(event))
import wsdg
run = wsdg.fit(sys.argv[1], quiet=True)
print(len(run.labels), events, {"openvino_telemetry", "torch", "transformers"} & set(sys.modules))
"""
    from huggingface_hub.constants import HF_HUB_CACHE

    Record.of(DEFAULT_ENCODER)
    (tmp_path / "home").mkdir()
    settings = {"HOME": str(tmp_path / "home"), "HF_HUB_CACHE": HF_HUB_CACHE}
    settings |= {"WSDG_PRECISION": "bfloat16", "CI": ""}  # OpenVINO reports nothing under CI.
    command = [sys.executable, "-c", code, save_pictures(tmp_path / "in", 6)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | settings)
    assert done.stdout == "6 [] set()\n", done.stderr
    assert not list((tmp_path / "home").iterdir())
