"""Whether two miniatures show one picture: lay one over the other, and compare their detail."""

import numpy as np

from wsdg.report.copies.miniatures import SIDE

# The part that is compared, in half-widths from the centre. The margin allows for a crop.
_GRID = np.linspace(-0.8, 0.8, 24, dtype=np.float32)
_PIXELS = (2 * np.arange(SIDE, dtype=np.float32) + 1) / SIDE - 1
_PIXEL = 2 / SIDE
_MAX_CROP = 0.15  # the most that each picture is shifted or stretched towards the other

# Blurs, in pixels, for the steps of the alignment. Detail is the last less the first.
_BLURS = (2.0, 1.5, 1.0, 0.6, 0.6)
MIN_OUTLINE = 0.5
MAX_COLOUR_DIFFERENCE = 10  # root mean square, in levels of 255
_PAIRS_PER_BLOCK = 256


def agreement(small: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """For each pair of rows of `small`, the correlation of their detail, or 0 if far apart."""
    scores = np.zeros(len(pairs), np.float32)
    for start in range(0, len(pairs), _PAIRS_PER_BLOCK):
        one, other = small[pairs[start : start + _PAIRS_PER_BLOCK].T]
        for turn in (slice(None), slice(None, None, -1)):
            greys = one["grey"].astype(np.float32), other["grey"][..., turn].astype(np.float32)
            tints = one["colour"].astype(np.float32) - other["colour"][..., turn]
            close = np.square(tints).mean(axis=(1, 2, 3)) <= MAX_COLOUR_DIFFERENCE**2
            still = np.zeros((1, 2, 2), np.float32)
            outlines = (_sampled(grey, still, _BLURS[0]) for grey in greys)
            close = np.flatnonzero(close & (_correlation(*outlines) >= MIN_OUTLINE))
            aligned = _aligned_detail(greys[0][close], greys[1][close])
            scores[start + close] = np.maximum(scores[start + close], aligned)
    return scores


def _aligned_detail(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Fit a shift and a stretch on each axis by Gauss-Newton steps (Lucas and Kanade, 1981)."""
    n, cells = len(one), len(_GRID) ** 2
    warp = np.zeros((n, 2, 2), np.float32)  # pair, axis, (shift, stretch)
    for blur in _BLURS:
        first, second = _sampled(one, warp, blur), _sampled(other, -warp, blur)
        down, across = np.gradient(first + second, float(_GRID[1] - _GRID[0]), axis=(1, 2))
        slopes = np.stack([down, down * _GRID[:, None], across, across * _GRID], axis=1)
        slopes = slopes.reshape(n, 4, cells)
        normal = slopes @ slopes.mT + np.eye(4, dtype=np.float32)
        step = np.linalg.solve(normal, slopes @ (second - first).reshape(n, cells, 1))
        warp = np.clip(warp + step.reshape(n, 2, 2), -_MAX_CROP, _MAX_CROP)
    return _correlation(_detail(one, warp), _detail(other, -warp))


def _detail(grey: np.ndarray, warp: np.ndarray) -> np.ndarray:
    return _sampled(grey, warp, _BLURS[-1]) - _sampled(grey, warp, _BLURS[0])


def _sampled(grey: np.ndarray, warp: np.ndarray, blur: float) -> np.ndarray:
    """The blurred levels at the points of the warped grid, less their mean."""
    shift, stretch = warp[..., :1], 1 + warp[..., 1:]
    offsets = ((shift + stretch * _GRID)[..., None] - _PIXELS) / (
        blur * _PIXEL * stretch[..., None]
    )
    weights = np.exp(-0.5 * np.minimum(np.square(offsets), 60))
    weights /= weights.sum(axis=-1, keepdims=True)
    levels = weights[:, 0] @ grey @ weights[:, 1].mT
    return levels - levels.mean(axis=(1, 2), keepdims=True)


def _correlation(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Of centred levels. Blank pictures give 0."""
    pairs = (one, other), (one, one), (other, other)
    both, first, second = (np.einsum("nij,nij->n", *pair) for pair in pairs)
    return both / (np.sqrt(first * second) + 1)
