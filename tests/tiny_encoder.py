"""Encoders with random weights, for tests in which the real ones are not the point."""

import json
import string

import numpy as np
from safetensors.numpy import save_file

PREPROCESSING = {
    "image_processor_type": "BitImageProcessor",
    "size": {"shortest_edge": 32},
    "crop_size": {"height": 28, "width": 28},
}
WIDTH = 32


def save_tiny_encoder(folder, seed=0, layers=1):
    """Save a DINOv2 with 32 features in `folder`, and return the folder."""
    shapes = {
        "embeddings.cls_token": (1, 1, WIDTH),
        "embeddings.mask_token": (1, WIDTH),
        "embeddings.position_embeddings": (1, 10, WIDTH),
        **_affine("embeddings.patch_embeddings.projection", WIDTH, 3, 14, 14),
        **_affine("layernorm", WIDTH),
    }
    attention = [f"attention.attention.{name}" for name in ("query", "key", "value")]
    for at in (f"encoder.layer.{number}" for number in range(layers)):
        shapes |= _layer(at, ["norm1", "norm2"], [*attention, "attention.output.dense"])
        shapes |= {f"{at}.layer_scale{n}.lambda1": (WIDTH,) for n in (1, 2)}
    config = {"model_type": "dinov2", "image_size": 42, "patch_size": 14, **_sizes(layers)}
    return _save(folder, _random(shapes, seed), config, PREPROCESSING)


def save_tiny_siglip(folder, seed=0, layers=1):
    """Save a SigLIP with 32 features and a text half that reads letters, and return the folder."""
    letters = ["<pad>", "<eos>", "<unk>", *string.ascii_lowercase, " "]
    head = "vision_model.head"
    shapes = {
        "text_model.embeddings.token_embedding.weight": (len(letters), WIDTH),
        "text_model.embeddings.position_embedding.weight": (48, WIDTH),
        "vision_model.embeddings.position_embedding.weight": (4, WIDTH),
        f"{head}.probe": (1, 1, WIDTH),
        f"{head}.attention.in_proj_weight": (3 * WIDTH, WIDTH),
        f"{head}.attention.in_proj_bias": (3 * WIDTH,),
        **_layer(head, ["layernorm"], ["attention.out_proj"]),
        **_affine("text_model.final_layer_norm", WIDTH),
        **_affine("text_model.head", WIDTH, WIDTH),
        **_affine("vision_model.embeddings.patch_embedding", WIDTH, 3, 16, 16),
        **_affine("vision_model.post_layernorm", WIDTH),
    }
    attention = [f"self_attn.{name}_proj" for name in ("q", "k", "v", "out")]
    for tower in ("text_model", "vision_model"):
        for at in (f"{tower}.encoder.layers.{number}" for number in range(layers)):
            shapes |= _layer(at, ["layer_norm1", "layer_norm2"], attention)
    weights = _random(shapes, seed)
    weights |= {"logit_scale": np.float32([np.log(100)]), "logit_bias": np.float32([-15])}
    sizes = _sizes(layers) | {"intermediate_size": 4 * WIDTH}
    text = {"vocab_size": len(letters), "max_position_embeddings": 48}
    text |= {"pad_token_id": 0, "eos_token_id": 1, "bos_token_id": 2}
    config = {
        "model_type": "siglip",
        "text_config": sizes | text,
        "vision_config": sizes | {"image_size": 32, "patch_size": 16},
    }
    processor = {"image_processor_type": "SiglipImageProcessor", "resample": 2}
    _save(folder, weights, config, processor | {"size": {"height": 32, "width": 32}})
    _save_tokenizer(folder, letters)
    return folder


def _save_tokenizer(folder, letters):
    from tokenizers import Tokenizer, models, processors

    tokenizer = Tokenizer(models.BPE({c: i for i, c in enumerate(letters)}, [], unk_token="<unk>"))
    tokenizer.post_processor = processors.TemplateProcessing("$A <eos>", None, [("<eos>", 1)])
    tokenizer.enable_padding(pad_id=0, pad_token="<pad>", length=48)
    tokenizer.save(str(folder / "tokenizer.json"))
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "pad_token": "<pad>"}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))


def _sizes(layers):
    return {"hidden_size": WIDTH, "num_hidden_layers": layers, "num_attention_heads": 2}


def _affine(name, *shape):
    return {f"{name}.weight": shape, f"{name}.bias": shape[:1]}


def _layer(at, norms, projections):
    shapes = _affine(f"{at}.mlp.fc1", 4 * WIDTH, WIDTH) | _affine(f"{at}.mlp.fc2", WIDTH, 4 * WIDTH)
    for name in norms:
        shapes |= _affine(f"{at}.{name}", WIDTH)
    for name in projections:
        shapes |= _affine(f"{at}.{name}", WIDTH, WIDTH)
    return shapes


def _random(shapes, seed):
    """Scales are near 1, and the other vectors near 0. Products keep their inputs' variance."""
    random, weights = np.random.default_rng(seed), {}
    for name, shape in shapes.items():
        spread = np.prod(shape[1:]) ** -0.5 if len(shape) > 1 else 0.05
        centre = len(shape) == 1 and not name.endswith("bias")
        weights[name] = random.normal(centre, spread, shape).astype(np.float32)
    return weights


def _save(folder, weights, config, preprocessing):
    folder.mkdir(parents=True, exist_ok=True)
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "preprocessor_config.json").write_text(json.dumps(preprocessing))
    return folder
