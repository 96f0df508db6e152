"""DINOv2 and SigLIP as OpenVINO graphs, built from their published weights.

Both are pre-norm transformers. Each layer does x += attention(norm(x)), then x += mlp(norm(x)).
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from wsdg.embedding import int8
from wsdg.embedding.checkpoint import Checkpoint, Weights
from wsdg.embedding.runtime import openvino

Node = Any

_ACTIVATIONS = {"gelu": "erf", "gelu_pytorch_tanh": "tanh"}


class Affine(NamedTuple):
    """A linear layer, whose weight is (outputs, inputs), or the scale and shift of a norm."""

    weight: np.ndarray
    bias: np.ndarray


class Layer(NamedTuple):
    attention_norm: Affine
    query: Affine
    key: Affine
    value: Affine
    output: Affine
    mlp_norm: Affine
    expand: Affine
    contract: Affine


@dataclass(frozen=True)
class Sizes:
    """A transformer's configuration. The defaults are those of both families in transformers."""

    hidden_act: str
    hidden_size: int = 768
    num_hidden_layers: int = 12
    num_attention_heads: int = 12
    layer_norm_eps: float = 1e-6

    @classmethod
    def of(cls, config: dict[str, Any], tower: str = "vision_config") -> Sizes:
        is_dino = config["model_type"] == "dinov2"
        given: dict[str, Any] = {"hidden_act": "gelu" if is_dino else "gelu_pytorch_tanh"}
        given |= config if is_dino else config.get(tower) or {}
        return cls(**{key: given[key] for key in cls.__dataclass_fields__ if key in given})


def can_build(checkpoint: Checkpoint) -> bool:
    config = checkpoint.config
    first = {"dinov2": "embeddings.cls_token", "siglip": "vision_model.head.probe"}
    if config.get("model_type") not in first or not checkpoint.is_safetensors:
        return False
    return (
        Weights(checkpoint).is_readable(first[config["model_type"]])
        and not config.get("use_swiglu_ffn")
        and config.get("qkv_bias", True)
        and all(
            Sizes.of(config, f"{t}_config").hidden_act in _ACTIVATIONS for t in ("vision", "text")
        )
    )


def picture_graph(checkpoint: Checkpoint, size: tuple[int, int], in_int8: bool) -> Any:
    """From one (1, 3, height, width) input to its (1, features) row."""
    build = _Builder(Sizes.of(checkpoint.config), Weights(checkpoint), in_int8)
    pixels = build.ops.parameter([1, 3, size[1], size[0]], np.float32)
    is_dino = checkpoint.config["model_type"] == "dinov2"
    return build.graph(pixels, build.dino(pixels) if is_dino else build.siglip_picture(pixels))


def text_graph(checkpoint: Checkpoint, prompts: int, tokens: int) -> Any:
    """From (prompts, tokens, width) rows of SigLIP's table of tokens to (prompts, features)."""
    build = _Builder(Sizes.of(checkpoint.config, "text_config"), Weights(checkpoint))
    rows = build.ops.parameter([prompts, tokens, build.sizes.hidden_size], np.float32)
    return build.graph(rows, build.siglip_text(rows))


class _Builder:
    def __init__(self, sizes: Sizes, weights: Weights, in_int8: bool = False) -> None:
        self.sizes, self.weights, self.in_int8 = sizes, weights, in_int8
        self._quantized: dict[str, int8.Quantized] = {}  # Query, key and value share their input.
        self.ops = openvino().opset13

    def graph(self, inputs: Node, outputs: Node) -> Any:
        return openvino().Model([self.reshape(outputs, outputs.shape[0], -1)], [inputs])

    def dino(self, pixels: Node) -> Node:
        patches, grid = self.patches(pixels, self.affine("embeddings.patch_embeddings.projection"))
        positions = self.weights["embeddings.position_embeddings"]
        first = self.weights["embeddings.cls_token"] + positions[:, :1]
        patches = self.ops.add(patches, _resized_positions(positions[0, 1:], grid)[None])
        x = self.ops.concat([self.ops.constant(first), patches], 1)
        x = self.layers(x, self.dino_layers(), only=0)
        # OpenVINO keeps all that follows the last product in float32. Unless the graph ends with
        # one, that is the whole residual stream, which it would convert to and fro in each layer.
        last = self.affine("layernorm")
        return self.linear(self.standardize(x), Affine(np.diag(last.weight), last.bias))

    def dino_layers(self) -> Iterator[Layer]:
        attention = [f"attention.attention.{name}" for name in ("query", "key", "value")]
        names = ("norm1", *attention, "attention.output.dense", "norm2", "mlp.fc1", "mlp.fc2")
        for number in range(self.sizes.num_hidden_layers):
            at = f"encoder.layer.{number}"
            layer = Layer(*(self.affine(f"{at}.{name}") for name in names))
            for n, last in ((1, layer.output), (2, layer.contract)):  # Fold in the layer scales.
                scale = self.weights[f"{at}.layer_scale{n}.lambda1"]
                last.weight[:] *= scale[:, None]
                last.bias[:] *= scale
            yield layer

    def siglip_picture(self, pixels: Node) -> Node:
        at = "vision_model"
        patches, grid = self.patches(pixels, self.affine(f"{at}.embeddings.patch_embedding"))
        positions = self.weights[f"{at}.embeddings.position_embedding.weight"]
        x = self.ops.add(patches, _resized_positions(positions, grid)[None])
        x = self.norm(self.layers(x, self.siglip_layers(at)), self.affine(f"{at}.post_layernorm"))

        # A learnt probe attends to the patches.
        at += ".head"
        joint = (np.split(self.weights[f"{at}.attention.in_proj_{p}"], 3) for p in Affine._fields)
        query, key, value = map(Affine, *joint)
        probe = self.ops.constant(self.weights[f"{at}.probe"] @ query.weight.T + query.bias)
        x = self.attend(probe, self.linear(x, key), self.linear(x, value))
        x = self.linear(x, self.affine(f"{at}.attention.out_proj"))
        return self.mlp(x, *(self.affine(f"{at}.{n}") for n in ("layernorm", "mlp.fc1", "mlp.fc2")))

    def siglip_text(self, rows: Node) -> Node:
        at, tokens = "text_model", rows.shape[1]
        x = self.ops.add(rows, self.weights[f"{at}.embeddings.position_embedding.weight"][None])
        x = self.layers(x, self.siglip_layers(at), only=tokens - 1)
        x = self.norm(x, self.affine(f"{at}.final_layer_norm"))
        return self.linear(x, self.affine(f"{at}.head"))

    def siglip_layers(self, tower: str) -> Iterator[Layer]:
        attention = [f"self_attn.{name}_proj" for name in ("q", "k", "v", "out")]
        names = ("layer_norm1", *attention, "layer_norm2", "mlp.fc1", "mlp.fc2")
        for number in range(self.sizes.num_hidden_layers):
            yield Layer(*(self.affine(f"{tower}.encoder.layers.{number}.{n}") for n in names))

    def layers(self, x: Node, layers: Iterator[Layer], only: int | None = None) -> Node:
        """If `only` one token's output is wanted, the last layer computes no other."""
        for number, layer in enumerate(layers, 1):
            asking = normed = self.norm(x, layer.attention_norm)
            if only is not None and number == self.sizes.num_hidden_layers:
                x, asking = (self.ops.gather(node, [only], 1) for node in (x, normed))
            key, value = self.linear(normed, layer.key), self.linear(normed, layer.value)
            attended = self.attend(self.linear(asking, layer.query), key, value)
            x = self.ops.add(x, self.linear(attended, layer.output))
            x = self.mlp(x, layer.mlp_norm, layer.expand, layer.contract)
        return x

    def patches(self, pixels: Node, projection: Affine) -> tuple[Node, tuple[int, int]]:
        """Return a token for each patch, and the rows and columns of patches."""
        width, *_, side = projection.weight.shape
        rows, columns = (length // side for length in list(pixels.shape)[2:])
        x = self.ops.slice(pixels, [0, 0], [rows * side, columns * side], [1, 1], [2, 3])
        x = self.ops.transpose(self.reshape(x, 3, rows, side, columns, side), [1, 3, 0, 2, 4])
        x = self.product(
            self.reshape(x, 1, rows * columns, -1), projection.weight.reshape(width, -1)
        )
        return self.ops.add(x, projection.bias), (rows, columns)

    def attend(self, query: Node, key: Node, value: Node) -> Node:
        ops, heads = self.ops, self.sizes.num_attention_heads
        q, k, v = (
            ops.transpose(self.reshape(x, x.shape[0], x.shape[1], heads, -1), [0, 2, 1, 3])
            for x in (query, key, value)
        )
        scores = ops.multiply(ops.matmul(q, k, False, True), np.float32(q.shape[3] ** -0.5))
        mixed = ops.matmul(ops.softmax(scores, 3), v, False, False)
        return self.reshape(ops.transpose(mixed, [0, 2, 1, 3]), *query.shape)

    def mlp(self, x: Node, norm: Affine, expand: Affine, contract: Affine) -> Node:
        hidden = self.linear(self.norm(x, norm), expand)
        hidden = self.ops.gelu(hidden, _ACTIVATIONS[self.sizes.hidden_act])
        return self.ops.add(x, self.linear(hidden, contract))

    def norm(self, x: Node, affine: Affine) -> Node:
        scaled = self.ops.multiply(self.standardize(x), affine.weight[None, None])
        return self.ops.add(scaled, affine.bias[None, None])

    def standardize(self, x: Node) -> Node:
        return self.ops.mvn(x, [2], True, self.sizes.layer_norm_eps, "inside_sqrt")

    def linear(self, x: Node, affine: Affine) -> Node:
        if self.in_int8 and int8.suits(x):
            if x.name not in self._quantized:
                self._quantized[x.name] = int8.quantize(x)
            product = int8.product(self._quantized[x.name], affine.weight)
        else:
            product = self.product(x, affine.weight)
        return self.ops.add(product, affine.bias[None, None])

    def product(self, x: Node, weight: np.ndarray) -> Node:
        return self.ops.matmul(x, self.ops.constant(weight, shared_memory=True), False, True)

    def reshape(self, x: Node, *shape: int) -> Node:
        return self.ops.reshape(x, list(shape), False)

    def affine(self, name: str) -> Affine:
        return Affine(self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])


def _resized_positions(positions: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    """Resample a square grid's position vectors, as PyTorch's bicubic interpolation does."""
    side = round(len(positions) ** 0.5)
    down, across = (_cubic_weights(side, length) for length in grid)
    resized = across @ np.tensordot(down, positions.reshape(side, side, -1), 1)
    return resized.reshape(grid[0] * grid[1], -1)


def _cubic_weights(old: int, new: int, a: float = -0.75) -> np.ndarray:
    """Return the (new, old) matrix of Keys's cubic convolution, with the edges repeated."""
    centres = (np.arange(new) + 0.5) * old / new - 0.5
    taps = np.floor(centres).astype(int)[:, None] + np.arange(-1, 3)
    d = np.abs(centres[:, None] - taps)
    kernel = np.where(d <= 1, ((a + 2) * d - a - 3) * d * d + 1, a * (((d - 5) * d + 8) * d - 4))
    matrix = np.zeros((new, old), np.float32)
    np.add.at(matrix, (np.arange(new)[:, None], taps.clip(0, old - 1)), kernel)
    return matrix
