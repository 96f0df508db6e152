"""Other families of encoders against transformers used directly, and those that must be refused."""

import json
import shutil
import sys

import numpy as np
import pytest
import torch
import transformers
from made_media import blotches, save_pictures, save_video
from PIL import Image
from safetensors.torch import load_file
from tiny_encoder import PREPROCESSING, save_tiny_encoder
from wsdg.embedding import embed, embed_items
from wsdg.sources import load_source

SMALL = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
TEXT = {**SMALL, "num_attention_heads": 2}
VISION = {**TEXT, "image_size": 28, "patch_size": 14}


def test_video_is_the_mean_of_its_frames(tmp_path, tiny):
    frames = [blotches(seed) for seed in range(3)]
    for i, frame in enumerate(frames):
        frame.save(tmp_path / f"{i}.png")
    save_video(tmp_path / "3.mov", frames, "png")
    features = embed(load_source(tmp_path, labelled=False), tiny).source.features
    np.testing.assert_allclose(features[3], features[:3].mean(axis=0), atol=1e-5)


@pytest.mark.parametrize("family", ["classifier", "convolutional", "image and text"])
def test_other_families(tmp_path, family):
    torch.manual_seed(0)
    if family == "classifier":  # It has no pooler, which AutoModel would fill at random.
        model = transformers.ViTForImageClassification(transformers.ViTConfig(**VISION))
    elif family == "convolutional":
        model = transformers.ResNetModel(transformers.ResNetConfig(hidden_sizes=[16], depths=[1]))
    else:
        config = transformers.CLIPConfig(text_config=TEXT, vision_config=VISION)
        model = transformers.CLIPModel(config)
    model.eval().save_pretrained(tmp_path / "encoder", max_shard_size="20KB")
    (tmp_path / "encoder/preprocessor_config.json").write_text(json.dumps(PREPROCESSING))
    source = load_source(save_pictures(tmp_path / "in", 1))

    processor = transformers.AutoImageProcessor.from_pretrained(tmp_path / "encoder", backend="pil")
    pixels = processor(blotches(0), return_tensors="pt").pixel_values
    with torch.inference_mode():
        if family == "classifier":
            expected = model.vit(pixels).last_hidden_state[:, 0]
        elif family == "convolutional":
            expected = model(pixels).last_hidden_state.mean(dim=(2, 3))
        else:
            expected = model.visual_projection(model.vision_model(pixels).pooler_output)
    features = embed(source, tmp_path / "encoder").source.features
    np.testing.assert_allclose(features, expected.numpy(), atol=1e-4)


def test_pictures_of_extreme_shapes(tmp_path, tiny):
    for i, size in enumerate([(40, 40), (1, 1), (3, 3), (50, 1), (1, 3), (2_000_000, 1)]):
        Image.new("RGB", size, (200, 30, 90)).save(tmp_path / f"{i}.png")
    features = embed(load_source(tmp_path, labelled=False), tiny).source.features
    np.testing.assert_allclose(features, features[[0] * 6], atol=1e-5)


def altered(tiny, folder, **settings):
    config = shutil.copytree(tiny, folder) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | settings))
    return folder


def test_code_in_an_encoder_is_never_run(tmp_path, tiny):
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    encoder = altered(tiny, tmp_path / "encoder", model_type="own", auto_map=classes)
    (encoder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(ValueError, match="its own code"):
        embed(load_source(save_pictures(tmp_path / "in", 1)), encoder)
    assert not (tmp_path / "ran").exists()


def test_encoder_does_not_choose_its_attention_kernel(tmp_path, tiny, monkeypatch):
    monkeypatch.setenv("WSDG_RUNTIME", "torch")
    encoder = altered(tiny, tmp_path / "encoder", attn_implementation="its own")
    source = load_source(save_pictures(tmp_path / "in", 1))
    expected = embed(source, tiny).source.features
    np.testing.assert_allclose(embed(source, encoder).source.features, expected, atol=1e-5)


def test_incomplete_encoders(tmp_path, tiny):
    source = load_source(save_pictures(tmp_path / "in", 1))
    with pytest.raises(ValueError, match="lacks weights"):
        embed(source, altered(tiny, tmp_path / "encoder", num_hidden_layers=2))
    with pytest.raises(ValueError, match="not an image encoder"):
        embed(source, tmp_path / "in")
    with pytest.raises(ValueError, match="does not exist"):
        embed(source, tmp_path / "gone")
    with pytest.raises(ValueError, match="Check the name"):
        embed(source, "not a/valid/name")


@pytest.mark.parametrize(
    ("module", "extra"),
    [
        ("safetensors", "vision"),
        ("torch", "torch"),
        ("av", "video"),
        ("distributed", "distributed"),
    ],
)
def test_missing_extra_gives_the_install_command(tmp_path, tiny, monkeypatch, module, extra):
    save_video(tmp_path / "a.mp4", [blotches(0)])
    source = load_source(tmp_path, labelled=False)
    encoder = altered(
        tiny, tmp_path / "encoder", hidden_act="relu" if module == "torch" else "gelu"
    )
    monkeypatch.setitem(sys.modules, module, None)
    scheduler = "inproc://unused" if module == "distributed" else None
    with pytest.raises(ModuleNotFoundError, match=rf'pip install "\.\[{extra}\]"'):
        embed(source, encoder, scheduler=scheduler)


def saved(model, folder, preprocessing=PREPROCESSING):
    model.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps(preprocessing))
    return folder


def test_encoder_that_masks_at_random_sees_the_whole_picture(tmp_path):
    model = transformers.ViTMAEModel(transformers.ViTMAEConfig(**VISION))
    encoder = saved(model, tmp_path / "encoder")
    features = embed_items([blotches(0)] * 3 + [blotches(1)], encoder)
    np.testing.assert_allclose(features[:3], features[[0, 0, 0]], atol=1e-5)
    assert np.abs(features[3] - features[0]).max() > 1e-2


def test_encoder_that_varies_is_refused(tmp_path, monkeypatch):
    model = transformers.ViTModel(transformers.ViTConfig(**VISION, hidden_dropout_prob=0.5))
    encoder = saved(model, tmp_path / "encoder")
    monkeypatch.setattr(torch.nn.Dropout, "forward", lambda _, x: torch.dropout(x, 0.5, True))
    with pytest.raises(ValueError, match="other features each time"):
        embed_items([blotches(0)], encoder)


def test_encoder_that_takes_more_than_pixels(tmp_path):
    vision = {**TEXT, "patch_size": 16, "num_patches": 16}
    config = transformers.Siglip2Config(text_config=TEXT, vision_config=vision)
    model = transformers.Siglip2Model(config).eval()
    settings = {"image_processor_type": "Siglip2ImageProcessor", "max_num_patches": 16}
    encoder = saved(model, tmp_path / "encoder", settings)
    pictures = [blotches(0, (90, 30)), blotches(1, (40, 50))]
    processor = transformers.AutoImageProcessor.from_pretrained(encoder, backend="pil")
    with torch.inference_mode():
        expected = model.get_image_features(**processor(pictures, return_tensors="pt"))
    np.testing.assert_allclose(embed_items(pictures, encoder), expected.pooler_output, atol=1e-4)


def test_encoder_of_whole_videos_is_refused_with_the_cause(tmp_path):
    model = transformers.VideoMAEModel(transformers.VideoMAEConfig(**VISION))
    settings = PREPROCESSING | {"image_processor_type": "VideoMAEImageProcessor"}
    with pytest.raises(ValueError, match=r"\(videomae\) cannot embed a single picture"):
        embed(
            load_source(save_pictures(tmp_path / "in", 1)), saved(model, tmp_path / "e", settings)
        )


def test_dinov3(tmp_path):
    model = transformers.DINOv3ViTModel(transformers.DINOv3ViTConfig(**VISION)).eval()
    settings = {"image_processor_type": "DINOv3ViTImageProcessorFast", "resample": 2}
    encoder = saved(model, tmp_path / "encoder", settings | {"size": {"height": 28, "width": 28}})
    picture = blotches(0, (28, 28))
    pixels = (np.asarray(picture) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.inference_mode():
        expected = model(torch.tensor(pixels.transpose(2, 0, 1)[None]).float()).pooler_output
    np.testing.assert_allclose(embed_items([picture], encoder), expected, atol=1e-4)


def test_encoder_that_gains_safetensors_beside_its_bin_still_predicts(tmp_path, tiny):
    encoder = shutil.copytree(tiny, tmp_path / "encoder")
    torch.save(load_file(encoder / "model.safetensors"), encoder / "pytorch_model.bin")
    (encoder / "model.safetensors").unlink()
    source = load_source(save_pictures(tmp_path / "in", 2))
    first = embed(source, encoder)
    shutil.copy(save_tiny_encoder(tmp_path / "other", seed=1) / "model.safetensors", encoder)
    moved = first.record | {"name": str(encoder.rename(tmp_path / "moved"))}
    again = embed(source, moved, cache=tmp_path / "second")
    np.testing.assert_allclose(again.source.features, first.source.features, atol=1e-6)
