"""Ridge scores by fits that leave out a whole bag, so that its rows do not vouch for each other.

With H the hat matrix among a bag's rows and r their residuals, the residuals of the fit without
the bag are (I − H)⁻¹ r.
"""

import numpy as np

from wsdg.features.blocks import BLOCK_CELLS
from wsdg.features.training import ranks_within
from wsdg.held_out.ridge import Ridge

MAX_ROWS = 1024  # a larger bag is cut up in row order, since the cost is cubic in a bag's rows


def stack_bags(bags: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    """Row numbers of shape (bags, size), for the bags of several rows that can be held out."""
    eligible = _leave_half(bags, labels)
    pieces = np.unique(ranks_within(bags) // MAX_ROWS * len(bags) + bags, return_inverse=True)[1]
    sizes = np.bincount(pieces)[pieces] * eligible
    order = np.lexsort((pieces, sizes))
    present, starts = np.unique(sizes[order], return_index=True)
    stacks = []
    for size, rows in zip(present, np.split(order, starts[1:]), strict=True):
        if size > 1:
            count = -(-len(rows) * MAX_ROWS // BLOCK_CELLS)
            stacks += np.array_split(rows.reshape(-1, size), min(count, len(rows) // size))
    return stacks


def held_out_bags(ridge: Ridge, stack: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Centred scores for the rows of `stack`, flattened, given their soft labels."""
    basis, shape = ridge.basis, (*stack.shape, -1)
    total, weights = basis.weights.sum(dtype=float), basis.weights[stack][:, None, :]
    coordinates = basis.coordinates(stack.ravel()).reshape(shape)
    smoothed = coordinates * ridge.filter.astype(coordinates.dtype)
    hat = (smoothed @ coordinates.transpose(0, 2, 1) + 1 / total) * weights
    centred = (targets - ridge.moments.mean).reshape(shape)
    residuals = centred - ridge.fitted(stack.ravel()).reshape(shape)
    predicted = centred - np.linalg.solve(np.eye(stack.shape[1]) - hat, residuals)
    # The mean is taken without the bag too, or its label would leak back.
    predicted += weights @ centred / (total - weights.sum(axis=2, keepdims=True))
    return predicted.reshape(targets.shape)


def _leave_half(bags: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Mask the rows whose bag leaves at least half of every class behind to be judged by."""
    _, pair, counts = np.unique(bags * len(labels) + labels, False, True, True)
    return np.bincount(bags, 2 * counts[pair] > np.bincount(labels)[labels])[bags] == 0
