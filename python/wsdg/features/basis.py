"""The eigenbasis of the centred, weighted features, in which every ridge problem is diagonal."""

import numpy as np
from scipy import linalg

from wsdg.features.blocks import WIDE, Block, blocks
from wsdg.features.maps import FeatureMap, Kernel
from wsdg.features.rows import Rows
from wsdg.features.threads import each, for_each

CACHE_BYTES = 2**26
KERNEL_CACHE_BYTES = 2**29  # kernel values cost far more to work out again than scaled rows do


class Basis:
    """Coordinates U = (map(rows) − mean) @ rotation, with U' diag(weights) U = I.

    A kernel is exact when every row is a landmark, and the Nyström approximation otherwise, so
    time and memory are linear in the rows. Coordinates are kept only while they fit in a cache.
    """

    def __init__(
        self,
        rows: Rows,
        weights: np.ndarray,
        landmarks: np.ndarray,
        kernel: Kernel = "linear",
        gamma: float = 1.0,
    ) -> None:
        self.rows, self.weights = rows, weights.astype(rows.dtype)
        self._stored: np.ndarray | None = None
        if kernel == "linear" and rows.shape[1] <= min(len(rows), WIDE):
            self.map = FeatureMap()
            self._decompose_features(np.zeros(rows.shape[1], rows.dtype), None, CACHE_BYTES)
            return
        self.map = FeatureMap.against(rows.take(landmarks), kernel, gamma)
        among_landmarks = self.map(rows.take(landmarks))
        pivots, factor = _partial_cholesky(among_landmarks)
        if len(landmarks) == len(rows) and 2 * len(pivots) > len(rows):
            self._decompose_kernel(among_landmarks)
        else:
            self.map = FeatureMap.against(rows.take(landmarks[pivots]), kernel, gamma)
            whitening = linalg.get_lapack_funcs("trtri", (factor,))(factor)[0]
            origin = among_landmarks.mean(axis=0)[pivots]
            self._decompose_features(origin, whitening, KERNEL_CACHE_BYTES)

    @property
    def width(self) -> int:
        return self.map.width(self.rows)

    def coordinates(self, block: Block) -> np.ndarray:
        """U[block]."""
        if self._stored is not None:
            return self._stored[block]
        return self._centred(block) @ self.rotation

    def rotated(self, matrix: np.ndarray) -> np.ndarray:
        """Readies a matrix over the basis for `times`."""
        matrix = matrix.astype(self.rows.dtype)
        return matrix if self._stored is not None else self.rotation @ matrix

    def times(self, block: Block, matrix: np.ndarray) -> np.ndarray:
        """U[block] @ M, where `matrix` is `rotated(M)`."""
        return self._stored_or_centred(block) @ matrix

    def raw_moments(self, block: slice, targets: np.ndarray) -> np.ndarray:
        """One block's part of U' diag(weights) targets, for `moments` once they are summed."""
        return self._stored_or_centred(block).T @ (targets * self.weights[block, None])

    def moments(self, summed: np.ndarray) -> np.ndarray:
        """U' diag(weights) targets."""
        return summed if self._stored is not None else self.rotation.T @ summed

    def diagonal(self, factors: np.ndarray) -> np.ndarray:
        """The diagonal of U diag(factors) U'."""
        factors = factors.astype(self.rows.dtype)
        parts = blocks(len(self.rows), self.width)
        return np.concatenate(list(each(lambda b: np.square(self.coordinates(b)) @ factors, parts)))

    def _stored_or_centred(self, block: Block) -> np.ndarray:
        return self._centred(block) if self._stored is None else self._stored[block]

    def _centred(self, block: Block) -> np.ndarray:
        features = self.map(self.rows.take(block))
        features -= self.mean
        return features

    def _decompose_kernel(self, kernel: np.ndarray) -> None:
        shares, roots = self.weights / self.weights.sum(), np.sqrt(self.weights)
        self.mean = shares @ kernel
        kernel -= self.mean
        kernel -= (kernel @ shares)[:, None]
        kernel *= roots
        kernel *= roots[:, None]
        self.eigenvalues, vectors = _spectrum(kernel)
        self._stored = vectors / roots[:, None]
        rotation = vectors * roots[:, None]
        rotation -= np.outer(shares, rotation.sum(axis=0))
        self.rotation = rotation / self.eigenvalues.astype(rotation.dtype)

    def _decompose_features(
        self, origin: np.ndarray, whitening: np.ndarray | None, budget: int
    ) -> None:
        """`origin` is near the features' mean, so that their scatter loses no precision."""
        rows, size, total = self.rows, len(origin), float(self.weights.sum(dtype=float))
        fits = len(rows) * size * rows.dtype.itemsize <= budget
        stored = np.empty((len(rows), size), rows.dtype) if fits else None
        shift, scatter = np.zeros(size), np.zeros((size, size))

        def sums(block: slice) -> tuple[np.ndarray, np.ndarray]:
            features = self.map(rows.take(block))
            features -= origin
            first = self.weights[block] @ features
            features = features if whitening is None else features @ whitening
            if stored is not None:
                stored[block] = features
            features *= np.sqrt(self.weights[block, None])
            return first, features.T @ features

        for first, second in each(sums, blocks(len(rows), self.width)):
            shift += first / total
            scatter += second
        self.mean = (origin + shift).astype(rows.dtype)
        shift = shift if whitening is None else shift @ whitening
        scatter -= total * np.outer(shift, shift)
        self.eigenvalues, vectors = _spectrum(scatter.astype(rows.dtype))
        vectors /= np.sqrt(self.eigenvalues)
        self.rotation = vectors if whitening is None else whitening @ vectors
        if stored is not None:
            self._stored = kept = stored[:, : vectors.shape[1]]

            def rotate(block: slice) -> None:
                kept[block] = (stored[block] - shift.astype(rows.dtype)) @ vectors

            for_each(rotate, blocks(len(rows), size))


def _precision(dtype: np.dtype) -> float:
    """The share of a matrix's largest eigenvalue below which there is only rounding error."""
    return max(10 * float(np.finfo(dtype).eps), 1e-9)


def _partial_cholesky(kernel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows that span the others, and the triangular R for which R'R is the kernel among them."""
    tolerance = 10 * _precision(kernel.dtype) * max(float(kernel.diagonal().max()), 0)
    factor, pivots, rank, _ = linalg.get_lapack_funcs("pstrf", (kernel,))(kernel.T, tol=tolerance)
    if rank == 0:  # a kernel of zeros, which any one row spans
        return np.zeros(1, np.intp), np.ones((1, 1), kernel.dtype)
    return pivots[:rank] - 1, np.triu(factor[:rank, :rank])


def _spectrum(symmetric: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues that stand clear of rounding error, and their vectors as columns."""
    values, vectors = linalg.eigh(symmetric.T, driver="evd", overwrite_a=True, check_finite=False)
    least = max(float(values[-1]) * _precision(values.dtype), 1e-30)
    first = np.searchsorted(values, least, side="right")
    return values[first:].astype(float), np.ascontiguousarray(vectors[:, first:])
