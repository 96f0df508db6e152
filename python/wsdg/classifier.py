"""The scikit-learn estimator of the default method."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np
from tqdm import tqdm

from wsdg.arguments import check_verified
from wsdg.domains.styles import named_domains
from wsdg.estimator import BaseClassifier
from wsdg.features.maps import Kernel
from wsdg.features.training import Training
from wsdg.held_out.fit import STEPS, fit_held_out
from wsdg.junk import CrawlScope, picture_weights, revise
from wsdg.junk.one_class import one_class_solution
from wsdg.names import ClassNames
from wsdg.names.prior import fit_name_prior
from wsdg.published.estimator import PublishedClassifier
from wsdg.settings import Settings
from wsdg.solution import Solution


class NoSignalWarning(UserWarning):
    """The features predict the labels no better than chance would."""


class UncertainNoiseWarning(UserWarning):
    """The data cannot tell wrong labels from classes that overlap."""


class WSDGClassifier(BaseClassifier):
    """A classifier that learns from partly wrong labels, and says which ones are wrong.

    With no arguments every setting comes from the data, and the result is repeatable.
    `published` gives the method of Niu, Li and Xu (2015) as they print it.

    Parameters
    ----------
    eta : float in (0, 1], or one for each class
        The share of right labels.
    C1 : float
        The weight of the loss against ½‖w‖².
    kernel : {"auto", "linear", "rbf", "precomputed"} or callable(A, B)
        "auto" sums a linear and a Gaussian classifier.
    gamma : float
        The Gaussian kernel is exp(−gamma·‖x − x'‖²). Giving it turns feature scaling off.
    n_domains : int
        How many latent domains to discover.
    bag_size : int
        Cut each class, in row order, into bags of this size, unless `fit` is given `bags`.
    crawl : bool
        X holds an encoder's features of pictures from a search, so that a picture unlike its class
        counts as junk. Giving `names` to `fit` implies it.
    tol, max_iter : float, int
        When the noise model's fit stops.
    random_state : int, RandomState or None
        Seeds the sampling of rows. None is the same as 0.
    n_jobs : int or None
        Threads. None is as many as BLAS is set to use, normally one a core.
    verbose : bool or "auto"
        Show progress. "auto" does so on a terminal, once a fit has taken two seconds.

    Attributes
    ----------
    classes_ : (n_classes,)
    label_quality_ : (n_samples,)
        The chance that each given label is right.
    selection_ : (n_samples,)
        h̄, the weight that each given label had in training.
    noise_rate_ : (n_classes,)
        The estimated share of wrong labels among the rows given each label.
    confusion_ : (n_classes, n_classes + 1)
        Expected counts of given label by right class. The last column is out of scope.
    name_trust_ : (n_classes,)
        From 0 to 1, how well each class's name describes its pictures.
    found_signal_, used_text_ : bool
        Whether anything predicted the labels, and whether `privileged` was used.
    domain_probabilities_, domain_typicality_ : (n_samples, n_domains), (n_samples,)
    domain_names_ : list of str
        With `names`, styles such as "drawings". Otherwise "domain 0", "domain 1" and so on.
    objective_, duality_gap_, n_iter_ : float, float, int
    """

    def __init__(
        self,
        *,
        eta: Any = "auto",
        C1: float | str = "auto",
        kernel: Kernel = "auto",
        gamma: float | str = "auto",
        n_domains: int | str = "auto",
        bag_size: int | str = "auto",
        crawl: bool = False,
        tol: float | str = "auto",
        max_iter: int | str = "auto",
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool | str = "auto",
    ) -> None:
        self.eta = eta
        self.C1 = C1
        self.kernel = kernel
        self.gamma = gamma
        self.n_domains = n_domains
        self.bag_size = bag_size
        self.crawl = crawl
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @staticmethod
    def published(eta: Any = 0.8, **overrides: Any) -> PublishedClassifier:
        """The paper's method: bags of 5 in row order, 2 domains, C1 = C2 = 1, linear."""
        return PublishedClassifier(eta=eta, **overrides)

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        bags: Any = None,
        domains: Any = None,
        privileged: Any = None,
        verified: Any = None,
        names: ClassNames | None = None,
    ) -> Self:
        """As `BaseClassifier.fit`. With `names`, what the classes are called is evidence too."""
        by_row = sample_weight, bags, domains, privileged, verified
        return self._fit(X, y, by_row, names, least_classes=1 if self._is_crawl(names) else 2)

    def _is_crawl(self, names: ClassNames | None) -> bool:
        return bool(self.crawl or names) and self.kernel != "precomputed"

    def _solve(
        self, training: Training, settings: Settings, rng: np.random.Generator, bar: tqdm
    ) -> Solution:
        bar.total = STEPS
        if self._is_crawl(training.names):
            training = replace(training, weights=picture_weights(training, rng))
        if len(training.classes) == 1:
            solution = one_class_solution(training)
        else:
            solution = fit_held_out(training, settings, rng, bar.update)
        self.found_signal_ = bool(solution.found_signal)
        scaler, seed = solution.decision.scaler, int(rng.integers(2**31))
        classes = solution.posterior[:, :-1]
        found = named_domains(training, scaler, classes, settings.n_domains, seed)
        self.domain_names_ = found.names
        return replace(solution, domains=found.memberships, typicality=found.typicality)

    @property
    def name_trust_(self) -> np.ndarray:
        names = self.scope_.names if isinstance(self.scope_, CrawlScope) else None
        return names.trust if names else np.zeros(len(self.classes_))

    def _revise(
        self,
        solution: Solution,
        training: Training,
        settings: Settings,
        codes: np.ndarray,
        verified: Any,
        rng: np.random.Generator,
    ) -> np.ndarray | None:
        self.scope_ = self.name_prior_ = None
        if settings.kernel == "precomputed":
            return None
        known = np.full(len(codes), np.nan)
        known = known if verified is None else check_verified(verified, len(codes))
        crawl = self._is_crawl(training.names)
        self.scope_, reasons, _ = revise(solution, training, codes, known, crawl, settings.eta, rng)
        if training.names and not training.names.anonymous:
            posterior = solution.posterior[training.index]
            self.name_prior_ = fit_name_prior(training, solution.decision, posterior)
        return reasons

    def _in_scope(self, X: Any) -> np.ndarray:
        chances = super()._in_scope(X)
        return chances if self.scope_ is None else np.minimum(chances, self.scope_.in_scope(X))

    def _unadapted_logits(self, X: Any) -> np.ndarray:
        logits = super()._unadapted_logits(X)
        return logits if self.name_prior_ is None else self.name_prior_.apply(X, logits)

    def _warnings(self, solution: Solution) -> Iterator[Warning]:
        yield from super()._warnings(solution)
        if solution.uncertain:
            yield UncertainNoiseWarning(
                "Cannot tell how many labels are wrong: the features separate the classes too "
                "poorly. Only the most doubtful labels are flagged, and more may be wrong."
            )
        if not solution.found_signal:
            yield NoSignalWarning(
                "Found no signal: the features predict the labels no better than chance, or there "
                "are too few rows to tell. They flag no label, and make no prediction confident."
            )
