"""Matrix products in 8-bit integers, with no calibration on sample pictures.

    x Wᵀ = (x H) (W H / n)ᵀ,   where H Hᵀ = n I

A few channels of a transformer are tens of times as large as the rest, and would use up the 256
levels. H, which is block-diagonal with Hadamard blocks, spreads each over n channels (Ashkboos et
al., "QuaRot", 2024). Each token of x H and each row of W H is then scaled by its own largest
value, so a picture's features depend on no other picture.
"""

from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np

from wsdg.embedding.runtime import Compiled, has_bfloat16, openvino

BLOCK = 32  # n
_LEAST_WIDTH = 256  # Narrower products gain nothing.


class Quantized(NamedTuple):
    """Graph nodes, whose product is x H."""

    levels: Any  # between -1 and 1
    scale: Any  # for each token


@cache
def is_fast() -> bool:
    """Whether OpenVINO has its `brgemm` kernel for integers here: with AVX-512 or AVX-VNNI.

    Its other kernels, as for plain AVX2, are slower than float32.
    """
    x = openvino().opset13.parameter([1, 64, _LEAST_WIDTH], np.float32)
    y = product(quantize(x), np.eye(_LEAST_WIDTH, dtype=np.float32))
    kernels = Compiled(lambda: openvino().Model([y], [x]), 1, "float32").kernels()
    return any(name.startswith("brgemm") and name.endswith("i8") for name in kernels)


def suits(x: Any) -> bool:
    """Whether products with this (batch, tokens, width) node are faster in integers."""
    _, tokens, width = x.shape
    return tokens > 1 and width >= _LEAST_WIDTH and width % BLOCK == 0


def quantize(x: Any) -> Quantized:
    ops = openvino().opset13
    blocks = ops.reshape(x, [1, -1, BLOCK], False)
    rotated = ops.matmul(blocks, ops.constant(_hadamard().T.copy()), False, True)
    rotated = ops.reshape(rotated, list(x.shape), False)
    scale = ops.maximum(ops.reduce_max(ops.abs(rotated), [2], True), np.float32(1e-20))
    scaled = ops.multiply(rotated, ops.divide(np.float32(1), scale))
    ends = np.float32(-128 / 127), np.float32(1)
    return Quantized(ops.fake_quantize(scaled, *ends, *ends, 256), scale)


def product(x: Quantized, weight: np.ndarray) -> Any:
    """Return x Wᵀ. OpenVINO recognizes this pattern of nodes, and multiplies the integers."""
    ops = openvino().opset13
    # Without VNNI, pairs of products are added in 16 bits, which 8-bit weights would overflow.
    # OpenVINO does not say whether there is VNNI, but every processor with bfloat16 has it.
    top = 127 if has_bfloat16() else 63
    rows = (weight.reshape(-1, BLOCK) @ (_hadamard() / BLOCK)).reshape(weight.shape)
    step = np.maximum(rows.max(axis=1), -rows.min(axis=1)).clip(1e-20)[:, None] / top
    rows *= 1 / step
    levels = ops.constant(np.rint(rows, out=rows).astype(np.int8), shared_memory=True)
    restored = ops.multiply(ops.convert(levels, np.float32), step)
    return ops.multiply(ops.matmul(x.levels, restored, False, True), x.scale)


@cache
def _hadamard() -> np.ndarray:
    """The rows have fixed random signs, or a block's mean would pile up in one channel."""
    matrix = reduce(np.kron, [np.array([[1, 1], [1, -1]])] * (BLOCK.bit_length() - 1))
    signs = 1 - 2 * (0x9E3779B9 >> np.arange(BLOCK) & 1)
    return (signs[:, None] * matrix).astype(np.float32)
