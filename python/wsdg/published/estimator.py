"""The scikit-learn estimator of the published method."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from wsdg.domains.styles import numbered
from wsdg.estimator import BaseClassifier
from wsdg.features.maps import Kernel
from wsdg.features.training import Training
from wsdg.published.margin import MAX_ITER, MAX_PLANES, TOL, Privileged
from wsdg.published.planes import BAG_SIZE, DOMAINS, fit_planes
from wsdg.settings import Settings
from wsdg.solution import Solution


class PublishedClassifier(BaseClassifier):
    """WSDG and WSDG-PI: select rows by cutting planes on a hinge loss, on X as it is given.

    `WSDGClassifier.published` returns one. Its `predict_proba` is an uncalibrated softmax.

    Parameters
    ----------
    eta : float in (0, 1], one for each class, or "auto"
        The share of each bag to select. "auto" takes the default method's estimate.
    C1, C2 : float
        The weight of the loss against ½‖w‖², and the reward for distinctive domains.
    kernel, privileged_kernel : {"linear", "rbf", "precomputed"} or callable(A, B)
    gamma : float or "auto"
        The Gaussian kernel is exp(−gamma·‖x − x'‖²). "auto" is 1 over the total variance.
    n_domains, bag_size, max_planes : int
    C3, C4, privileged_penalty : float
        C₃, C₄ and γ of WSDG-PI.
    tol, max_iter : float, int
        The duality gap, as a share of the objective, and the iterations at which a solve stops.
    random_state, n_jobs, verbose
        As in `WSDGClassifier`.

    Attributes
    ----------
    label_quality_, selection_ : (n_samples,)
        h̄, the weight that each given label had in training.
    coef_, intercept_ : (n_classes, n_domains, n_features), (n_classes, n_domains)
        Only with a linear kernel.
    objective_, duality_gap_, n_iter_ : float, float, int
    """

    def __init__(
        self,
        *,
        eta: Any = 0.8,
        C1: float = 1.0,
        C2: float = 1.0,
        kernel: Kernel = "linear",
        gamma: float | str = "auto",
        n_domains: int = DOMAINS,
        bag_size: int = BAG_SIZE,
        max_planes: int = MAX_PLANES,
        C3: float = Privileged.C3,
        C4: float = Privileged.C4,
        privileged_penalty: float = Privileged.penalty,
        privileged_kernel: Kernel = "linear",
        tol: float = TOL,
        max_iter: int = MAX_ITER,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool | str = "auto",
    ) -> None:
        self.eta = eta
        self.C1 = C1
        self.C2 = C2
        self.kernel = kernel
        self.gamma = gamma
        self.n_domains = n_domains
        self.bag_size = bag_size
        self.max_planes = max_planes
        self.C3 = C3
        self.C4 = C4
        self.privileged_penalty = privileged_penalty
        self.privileged_kernel = privileged_kernel
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def coef_(self) -> np.ndarray:
        return self._hyperplanes()[0]

    @property
    def intercept_(self) -> np.ndarray:
        return self._hyperplanes()[1]

    def _solve(
        self, training: Training, settings: Settings, rng: np.random.Generator, bar: tqdm
    ) -> Solution:
        solution = fit_planes(training, settings, rng, bar)
        self.domain_names_ = numbered(solution.domains.shape[1])
        return solution

    def _hyperplanes(self) -> tuple[np.ndarray, np.ndarray]:
        check_is_fitted(self)
        (term,), shape = self.decision_.terms, (len(self.classes_), self.decision_.n_domains)
        if term.map.landmarks is not None:
            raise AttributeError("coef_ and intercept_ exist only for kernel='linear'.")
        return term.coef.T.reshape(*shape, -1), self.decision_.intercept.reshape(shape)
