"""Both kinds of discovery as one scikit-learn estimator."""

from __future__ import annotations

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils import Tags, check_random_state, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from wsdg.domains.discovery import discover_domains, gate_for
from wsdg.domains.distinctive import distinctive_domains
from wsdg.domains.gaussian import median_gamma
from wsdg.domains.learnability import domainwise_accuracy
from wsdg.features.rows import Rows
from wsdg.features.scaling import Scaler, describe_columns
from wsdg.features.threads import threads
from wsdg.held_out import class_posteriors

MAX_KERNEL_ROWS = 10_000
FEATURES: dict[str, Any] = {"accept_sparse": "csr", "dtype": [np.float64, np.float32]}


class LatentDomains(ClusterMixin, BaseEstimator):
    """Find the styles, sources or conditions that cut across the classes of a data set.

    Parameters
    ----------
    n_domains : int or "auto"
        "auto" counts the domains, and answers 1 where there is only one. The published method
        chooses by domain-wise cross-validation, from 2 upwards.
    method : {"residual", "distinctive"}
        "residual" clusters each row's offset from its class, allows for wrong labels and takes
        time linear in the rows. "distinctive" is the published objective.
    kernel : {"rbf", "linear"}
        For "distinctive". "rbf" takes at most 10,000 rows.
    gamma : float, optional
        Of the "rbf" kernel. By default its bandwidth is twice the median distance.
    delta : float
        For "distinctive": how far a class's share of a domain may differ from its overall share.
    rows_per_class : float, optional
        For "distinctive": the fewest rows that may carry a class in a domain. By default 1, as
        published, or `folds` under "auto", which could not cross-validate a class of one row.
    folds : int
        For "distinctive": the folds of domain-wise cross-validation.
    random_state : int, RandomState or None

    Attributes
    ----------
    n_domains_ : int
    labels_ : (n,) each row's domain.
    probabilities_ : (n, n_domains_) each row's chance of belonging to each domain.
    typicality_ : (n,) larger for rows that are more typical of their domain.
    cv_scores_ : for "distinctive", the accuracy for each number of domains that "auto" tried.
    """

    def __init__(
        self,
        n_domains: int | str = "auto",
        *,
        method: str = "residual",
        kernel: str = "rbf",
        gamma: float | None = None,
        delta: float = 0.01,
        rows_per_class: float | None = None,
        folds: int = 5,
        random_state: Any = 0,
    ) -> None:
        self.n_domains = n_domains
        self.method = method
        self.kernel = kernel
        self.gamma = gamma
        self.delta = delta
        self.rows_per_class = rows_per_class
        self.folds = folds
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the domains of rows X with class labels y. Without y, all rows are one class."""
        self._check_parameters()
        if y is None:
            X = validate_data(self, X, **FEATURES)
            y = np.zeros(X.shape[0], dtype=int)
        else:
            X, y = validate_data(self, X, y, **FEATURES)
            check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        rng = check_random_state(self.random_state)
        if self.method == "distinctive":
            weights = self._distinctive(X, codes, rng)
            self.probabilities_ = weights / weights.sum(axis=1, keepdims=True)
            self.typicality_ = weights.max(axis=1)
            self.scaler_: Scaler | None = None
            self.gate_ = gate_for(X, codes, self.probabilities_, rng)
        else:
            one_class = np.ones((len(codes), 1))
            with threads(None):
                posteriors = class_posteriors(X, codes, len(classes)) if codes.any() else one_class
                self.scaler_ = describe_columns(X, np.arange(len(codes)), one_class[:, 0]).scaler()
                points = self._points(X)
                found = discover_domains(points, posteriors, self.n_domains, random_state=rng)
            self.probabilities_, self.typicality_, self.gate_ = found
        self.n_domains_ = self.probabilities_.shape[1]
        self.labels_ = self.probabilities_.argmax(axis=1)
        return self

    def fit_predict(self, X: Any, y: Any = None) -> np.ndarray:
        """Fit with the labels, which other clusterers ignore, and return each row's domain."""
        return self.fit(X, y).labels_

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each new row's chance of belonging to each domain. No label is needed."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **FEATURES)
        return self.gate_.memberships(self._points(X))

    def predict(self, X: Any) -> np.ndarray:
        """Each new row's domain."""
        return self.predict_proba(X).argmax(axis=1)

    def _points(self, X: Any) -> Any:
        return X if self.scaler_ is None else Rows.of(X, self.scaler_).points()

    def _distinctive(self, X: Any, codes: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
        """The weights B for the given number of domains, or for the most learnable number."""
        gaussian = self.kernel == "rbf"
        if gaussian and len(codes) > MAX_KERNEL_ROWS:
            raise ValueError(
                f"The Gaussian kernel takes at most {MAX_KERNEL_ROWS:,} rows, not {len(codes):,}. "
                'Use kernel="linear" or method="residual".'
            )
        data = X
        if gaussian:
            data = X.astype(float, copy=False)
            data = rbf_kernel(data, gamma=self.gamma or median_gamma(data))
        per_class = self.rows_per_class or (self.folds if self.n_domains == "auto" else 1)

        def solve(count: int) -> np.ndarray:
            return distinctive_domains(
                data,
                codes,
                count,
                precomputed=gaussian,
                delta=self.delta,
                rows_per_class=per_class,
                random_state=rng,
            )

        self.cv_scores_: dict[int, float] = {}
        if self.n_domains != "auto":
            return solve(int(self.n_domains))
        n_classes = int(codes.max()) + 1
        best, best_score = solve(1), 0.0
        most = int(len(codes) / (max(self.folds, per_class) * n_classes))
        for count in range(2, min(most, n_classes) + 1):
            weights = solve(count)
            score = self.cv_scores_[count] = domainwise_accuracy(
                X, codes, weights.argmax(axis=1), folds=self.folds, random_state=rng
            )
            if score > best_score:
                best, best_score = weights, score
        return best

    def _check_parameters(self) -> None:
        if self.method not in ("residual", "distinctive"):
            raise ValueError(f'method must be "residual" or "distinctive", not {self.method!r}.')
        if self.kernel not in ("rbf", "linear"):
            raise ValueError(f'kernel must be "rbf" or "linear", not {self.kernel!r}.')
        count = self.n_domains
        if count != "auto" and not (isinstance(count, Integral) and int(count) >= 1):
            raise ValueError(f'n_domains must be "auto" or a positive integer, not {count!r}.')
        check_scalar(self.delta, "delta", Real, min_val=0, max_val=1)
        check_scalar(self.folds, "folds", Integral, min_val=2)
        if self.rows_per_class is not None:
            check_scalar(self.rows_per_class, "rows_per_class", Real, min_val=1)
        if self.gamma is not None:
            check_scalar(self.gamma, "gamma", Real, min_val=0, include_boundaries="neither")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
