"""The large-margin problem of the published method, solved by the compiled core."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils.extmath import safe_sparse_dot

from wsdg import _core

TOL = 1e-3
"""The duality gap at which a solve stops, as a share of the objective."""
MAX_ITER = 2000
"""An iteration checks every bag, takes about ten sweeps of SMO and moves the plane weights."""
MAX_PLANES = 50
"""The objective usually stops falling after 10 to 45 planes, which ends the search sooner."""

# Up to this many rows, a search over planes is faster on the Gram matrix if the features are
# sparse, or outnumber the bag means.
_SMALL_GRAM_ROWS = 3000
_GRAM_BLOCK_CELLS = 2**19


@dataclass(frozen=True)
class Privileged:
    """Features known only in training, with the settings of WSDG-PI (`penalty` is its γ)."""

    features: Any
    is_gram: bool = False
    C3: float = 1.0
    C4: float = 0.1
    penalty: float = 10.0


@dataclass(frozen=True)
class MarginSolution:
    """Class c and domain m score a row x as ``x @ coef[c, m] + intercept[c, m]``.

    After a fit on a Gram matrix, x is the row's kernel values against the training rows.
    """

    selection: NDArray[np.float64]
    """h̄, the weight that each row had in training."""
    coef: NDArray[np.float64]
    intercept: NDArray[np.float64]
    start_scores: NDArray[np.float64] | None
    """A plain SVM's score of each row's own label; None if there was no selection to make."""
    objective: float
    duality_gap: float
    """Exact for one plane. With more it includes the last search's violation, which is local."""
    n_iter: int
    n_planes: int
    converged: bool
    """False if `max_iter` was reached."""


def solve_margin(
    features: Any,
    labels: ArrayLike,
    *,
    n_classes: int,
    bags: ArrayLike,
    domain_weights: ArrayLike,
    is_gram: bool = False,
    gram: NDArray[np.floating] | None = None,
    eta: ArrayLike = 1.0,
    C1: float = 1.0,
    C2: float = 1.0,
    max_planes: int = MAX_PLANES,
    tol: float = TOL,
    max_iter: int = MAX_ITER,
    sample_weight: ArrayLike | None = None,
    selection: ArrayLike | None = None,
    verified: ArrayLike | None = None,
    privileged: Privileged | None = None,
    progress: Callable[[int, int, float], object] | None = None,
) -> MarginSolution:
    """Select rows in each bag and learn a classifier for each class and domain.

    Parameters
    ----------
    features : dense or sparse (n, d), or an (n, n) kernel if `is_gram`
        Without a constant: the core appends a 1 to every row for the bias. C-ordered and CSR
        matrices of float32 or float64 are not copied.
    labels, bags : (n,) integer codes from 0
        Every bag code is used, and a bag has one label.
    domain_weights : (n, M)
        B or β̂. Its normalised rows give β̂, and its normalised columns give B.
    gram : (n, n), optional
        The result of `gram_if_faster`, if the caller has it already.
    eta : float or (n_classes,)
        The share of each bag to select.
    sample_weight : (n,), optional
        A bag's losses are scaled by the mean weight of its rows.
    selection : (n,) in [0, 1], optional
        A fixed h, in place of `eta` and the search.
    verified : (n,), optional
        1 pins a row in the selection, 0 pins it out, and NaN leaves it free.
    progress : callable, optional
        Called about every 50 ms with the iterations, the planes and the relative gap so far.
    """
    labels, bags = np.asarray(labels, np.intp), np.asarray(bags, np.intp)
    n = labels.size
    weights = np.ones(n) if sample_weight is None else sample_weight
    pins = np.full(n, np.nan) if verified is None else np.asarray(verified, float)
    grouping = _core.Bags(bags, labels, n_classes, domain_weights, weights)
    sizes = np.bincount(bags)
    shares = np.empty(len(sizes))
    shares[bags] = np.broadcast_to(eta, n_classes)[labels]
    quotas = np.maximum(1, np.rint(np.clip(shares, 0, 1) * sizes)).astype(np.intp)
    searching = selection is None and max_planes > 1 and bool((quotas < sizes).any())
    n_means = len(sizes) * np.shape(domain_weights)[1] if searching else None

    space, uses_gram = _feature_space(features, is_gram, n_means, gram)
    text = privileged or Privileged(None)
    problem = _core.Problem(
        space,
        grouping,
        _feature_space(text.features, text.is_gram, n_means)[0] if privileged else None,
        C1=C1,
        C2=C2,
        C3=text.C3,
        C4=text.C4,
        privileged_penalty=text.penalty,
        tol=tol,
        max_iter=max_iter,
        max_planes=max_planes,
    )
    if selection is None:
        result = _core.fit(problem, quotas, pins, progress)
    else:
        fixed = np.where(np.isnan(pins), np.asarray(selection, float), pins)
        result = _core.fit_fixed(problem, fixed, progress)

    coef, intercept = np.hsplit(result.weights, [-1])
    if uses_gram and not is_gram:
        coef = _expand(coef, features)
    intercept = intercept.reshape(n_classes, -1).copy()
    return MarginSolution(
        selection=result.selection,
        coef=np.array(coef, order="C").reshape(*intercept.shape, -1),
        intercept=intercept,
        start_scores=result.start_scores if result.start_scores.size else None,
        objective=result.objective,
        duality_gap=result.duality_gap,
        n_iter=result.n_iter,
        n_planes=result.n_planes,
        converged=result.converged,
    )


def gram_if_faster(features: Any, n_means: int | None = None) -> Any:
    """``features @ features.T`` if the solver is faster on it than on the features, or None.

    `n_means` is the number of bags times the number of domains, if planes are to be searched for.
    """
    n, width = features.shape
    suits_search = n_means is not None and (sparse.issparse(features) or n_means <= width)
    if n * n > features.size and not (suits_search and n <= _SMALL_GRAM_ROWS):
        return None
    return sum(
        safe_sparse_dot(block, block.T, dense_output=True) for block in _column_blocks(features)
    )


def _feature_space(
    features: Any, is_gram: bool, n_means: int | None, gram: NDArray[np.floating] | None = None
) -> tuple[_core.Features, bool]:
    """Hand the core the features or their Gram matrix, whichever is faster, and say which."""
    if is_gram:
        return _wrap(features, True), True
    space = _wrap(features, False)  # checks a sparse matrix's indices before SciPy follows them
    if gram is None:
        gram = gram_if_faster(features, n_means)
    return (space, False) if gram is None else (_wrap(gram, True), True)


def _wrap(matrix: Any, is_gram: bool) -> _core.Features:
    dtype = np.float32 if matrix.dtype == np.float32 else np.float64
    if is_gram and sparse.issparse(matrix):
        matrix = matrix.toarray()
    if not sparse.issparse(matrix):
        return _core.dense_features(np.require(matrix, dtype, ["C", "A"]), is_gram)
    rows = matrix.tocsr()
    return _core.sparse_features(
        np.require(rows.data, dtype, ["C", "A"]),
        np.require(rows.indices, None, ["C", "A"]),
        np.require(rows.indptr, rows.indices.dtype, ["C", "A"]),
        rows.shape[1],
    )


def _column_blocks(features: Any) -> Any:
    """The features in double precision, a few columns at a time where that avoids a whole copy."""
    if sparse.issparse(features) or features.dtype == np.float64:
        yield features.astype(np.float64, copy=False)
        return
    width = max(512, _GRAM_BLOCK_CELLS // len(features))
    for first in range(0, max(features.shape[1], 1), width):
        yield features[:, first : first + width].astype(np.float64)


def _expand(row_coef: NDArray[np.float64], features: Any) -> NDArray[np.float64]:
    return np.hstack([row_coef @ block for block in _column_blocks(features)])
