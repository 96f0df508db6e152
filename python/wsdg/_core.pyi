from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Progress = Callable[[int, int, float], object] | None

class Features: ...

class Bags:
    def __init__(
        self,
        bags: ArrayLike,
        labels: ArrayLike,
        n_classes: int,
        domain_weights: ArrayLike,
        sample_weight: ArrayLike,
    ) -> None: ...

class Problem:
    def __init__(
        self,
        features: Features,
        bags: Bags,
        privileged: Features | None,
        *,
        C1: float,
        C2: float,
        C3: float,
        C4: float,
        privileged_penalty: float,
        tol: float,
        max_iter: int,
        max_planes: int,
    ) -> None: ...

class Result:
    @property
    def selection(self) -> NDArray[np.float64]: ...
    @property
    def weights(self) -> NDArray[np.float64]: ...
    @property
    def start_scores(self) -> NDArray[np.float64]: ...
    @property
    def objective(self) -> float: ...
    @property
    def duality_gap(self) -> float: ...
    @property
    def n_iter(self) -> int: ...
    @property
    def n_planes(self) -> int: ...
    @property
    def converged(self) -> bool: ...

def dense_features(rows: NDArray[np.floating], is_kernel: bool) -> Features: ...
def sparse_features(
    values: NDArray[np.floating],
    columns: NDArray[np.integer],
    row_starts: NDArray[np.integer],
    dimension: int,
) -> Features: ...
def fit(problem: Problem, quotas: ArrayLike, pins: ArrayLike, progress: _Progress) -> Result: ...
def fit_fixed(problem: Problem, selection: ArrayLike, progress: _Progress) -> Result: ...
def apply_hessian(
    problem: Problem, planes: ArrayLike, weights: ArrayLike, alpha: ArrayLike
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]: ...
def solve_planes(problem: Problem, planes: ArrayLike) -> dict[str, Any]: ...
def best_plane_weights(norms: ArrayLike, spreads: ArrayLike) -> NDArray[np.float64]: ...
def search_selection(
    problem: Problem,
    quotas: ArrayLike,
    pins: ArrayLike,
    alpha: ArrayLike,
    privileged_alpha: ArrayLike,
    start_scores: ArrayLike,
) -> tuple[NDArray[np.float64], float]: ...
def leave_out(
    scores: NDArray[np.floating],
    targets: NDArray[np.floating],
    leverages: NDArray[np.floating],
    shares: NDArray[np.float64],
) -> None: ...
