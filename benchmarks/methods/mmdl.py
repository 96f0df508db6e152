"""MMDL (Wang, Wang, Bai, Liu and Tu 2013): several codes for a class, learnt from bags.

    min over z, W:  ½ Σ_k ‖w_k‖² + Σ Cᵢ max(0, 1 + max_{k ≠ zᵢ} w_k·xᵢ − w_zᵢ·xᵢ)
    s.t.  zᵢ = 0 in negative bags, and each positive bag has a row with zᵢ > 0

Each round samples a share of every positive bag by its rows' "positiveness", the sigmoid of
max_k (w_k − w_0)·x, trains a Crammer–Singer SVM, and moves each row to its best code.

Departures: costs are balanced. The paper pools the codes' responses over an image's patches and
trains another SVM on them; a row here is one vector, so its score is its best code's response.
"""

import numpy as np
from scipy.special import log_expit
from wsdg.published.margin import solve_margin

from methods.problem import (
    BAG_SIZE,
    KERNELS,
    Method,
    Problem,
    balanced,
    best_in_bags,
    heights,
    one_against_rest,
)
from methods.sub_cate import first_clusters

ROUNDS = 5
SOFTNESS = 0.5  # σ


def fit(problem: Problem, positive: np.ndarray, C: float, share: float) -> np.ndarray:
    """The codes, as planes w_k − w_0."""
    rng = np.random.default_rng(problem.seed)
    codes, response = np.zeros(len(positive), int), np.zeros(len(positive))
    codes[positive] = 1 + first_clusters(problem, positive)
    for _ in range(ROUNDS):
        # The largest of these keys are a weighted sample without replacement.
        keys = log_expit(response / SOFTNESS) + rng.gumbel(size=len(positive))
        rows = ~positive | best_in_bags(keys, round(share * BAG_SIZE))
        planes = _crammer_singer(problem, rows, codes[rows], C)
        responses = heights(problem.X, planes)
        codes, response = positive * (1 + responses.argmax(axis=1)), responses.max(axis=1)
    return planes


def _crammer_singer(problem: Problem, rows: np.ndarray, codes: np.ndarray, C: float) -> np.ndarray:
    used, codes = np.unique(codes, return_inverse=True)
    solution = solve_margin(
        problem.gram[rows][:, rows], codes, is_gram=True, n_classes=len(used),
        bags=np.arange(len(codes)), domain_weights=np.ones((len(codes), 1)),
        sample_weight=balanced(codes > 0, C), tol=0.01,
    )  # fmt: skip
    planes = np.c_[solution.coef[:, 0] @ problem.X[rows], solution.intercept]
    return planes[1:] - planes[0]


GRID = {"kernel": KERNELS, "C": [3, 10, 30, 100, 300], "share": [0.6, 0.8]}
METHODS = {"MMDL": Method(one_against_rest(fit), GRID)}
