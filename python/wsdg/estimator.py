"""What the two scikit-learn estimators share: checking, predicting, reporting and adapting."""

import copy
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from wsdg.adaptation import Correction, SourceSummary, fit_correction
from wsdg.arguments import check_features, check_training
from wsdg.features.blocks import sample_rows
from wsdg.features.maps import Kernel
from wsdg.features.rows import Rows
from wsdg.features.threads import threads
from wsdg.features.training import Training
from wsdg.names import ClassNames
from wsdg.settings import Settings, check_settings
from wsdg.solution import Solution
from wsdg.verdicts import Verdicts, confusion

SUMMARY_ROWS = 10_000
PROGRESS_DELAY = 2.0
# The keys of `metadata_` that say how files became the features of one fit.
SOURCE_RECORDS = (
    "encoder",
    "columns",
    "format",
    "label",
    "id",
    "schema",
    "signatures",
    "merged",
    "reading",
)


class BaseClassifier(ClassifierMixin, BaseEstimator):
    """A subclass gives its parameters and `_solve`."""

    kernel: Kernel
    random_state: Any
    n_jobs: int | None
    verbose: bool | str
    verdicts_: Verdicts
    domain_names_: list[str]
    metadata_: dict[str, Any]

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
    ) -> Self:
        """Learn from rows whose order within a class may be their search rank.

        Parameters
        ----------
        bags : (n_samples,), optional
            An id for each row. Rows of a bag share a label, and may tend to be wrong together.
        domains : (n_samples,) or (n_samples, n_domains), optional
            An id for each row, or its chance of each domain, in place of discovery.
        privileged : (n_samples, k) matrix or n_samples strings, optional
            Text that is known only in training.
        verified : (n_samples,), optional
            True where the label is known to be right, False where wrong, and None or NaN elsewhere.
        """
        return self._fit(X, y, (sample_weight, bags, domains, privileged, verified))

    def _fit(
        self,
        X: Any,
        y: Any,
        by_row: tuple[Any, Any, Any, Any, Any],
        names: ClassNames | None = None,
        least_classes: int = 2,
    ) -> Self:
        index = X.index if isinstance(X, pd.DataFrame) else None
        fitted = copy.copy(self)  # a fit that fails or is interrupted leaves the earlier one whole
        X = check_features(fitted, X, reset=True)
        training, y = check_training(X, y, *by_row, least_classes=least_classes)
        training = replace(training, names=names)
        settings = check_settings(self.get_params(), len(training.classes))
        if settings.kernel == "precomputed" and X.shape[0] != X.shape[1]:
            raise ValueError(f"A precomputed kernel must be a square matrix; got {X.shape}.")
        if training.bags is None and settings.bag_size:
            training = replace(training, bags=training.bags_in_order(settings.bag_size))
        state = check_random_state(0 if self.random_state is None else self.random_state)
        rng = np.random.default_rng(state.randint(2**31 - 1))
        with threads(self.n_jobs), self._progress() as bar:
            solution = fitted._solve(training, settings, rng, bar)
            solution = solution.over_all_rows(training)
            codes = _codes(y, training)
            reasons = fitted._revise(solution, training, settings, codes, by_row[-1], rng)
            fitted._keep(solution, training, codes, rng)
            fitted.verdicts_ = Verdicts.of(solution.posterior, codes, y, index, reasons)
        metadata = getattr(self, "metadata_", None)
        if self.__sklearn_is_fitted__() and isinstance(metadata, dict):
            fitted.metadata_ = {k: v for k, v in metadata.items() if k not in SOURCE_RECORDS}
        self.__dict__ = fitted.__dict__
        for warning in self._warnings(solution):
            warnings.warn(warning, stacklevel=3)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """A score for each class; with two classes, the second's less the first's."""
        scores = self._logits(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class of each row."""
        scores = self._logits(X)
        return self.classes_[scores.argmax(axis=1)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """The chance of each class being the right one, for a row that is in scope."""
        return softmax(self._logits(X), axis=1)

    def in_scope_proba(self, X: Any) -> np.ndarray:
        """The chance that each row belongs to any of the classes."""
        check_is_fitted(self)
        X = check_features(self, X, reset=False)
        with threads(self.n_jobs):
            return self._in_scope(X)

    def label_issues(self) -> pd.DataFrame:
        """Every training row, worst first, keyed by X's index.

        The columns are label, quality, verdict (ok, mislabelled or out-of-scope), suggested (only
        for mislabelled rows), domain and reason.
        """
        check_is_fitted(self)
        return self.verdicts_.table(self.classes_, self.label_quality_, self.domain_probabilities_)

    def adapt(self, X: Any) -> Self:
        """A new model, fitted to unlabelled rows from the data that it will meet."""
        check_is_fitted(self)
        if self.kernel == "precomputed":
            raise ValueError("adapt needs features, and cannot use kernel='precomputed'.")
        X = check_features(self, X, reset=False)
        rng = np.random.default_rng(0)
        rows = Rows(X, sample_rows(np.arange(X.shape[0]), SUMMARY_ROWS, rng), self.decision_.scaler)
        adapted = copy.deepcopy(self)
        with threads(self.n_jobs):
            logits = self._unadapted_logits(rows.raw())
            adapted.adaptation_ = fit_correction(rows.points()[:], logits, self.source_)
        return adapted

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "decision_")

    def _solve(
        self, training: Training, settings: Settings, rng: np.random.Generator, bar: tqdm
    ) -> Solution:
        raise NotImplementedError

    def _revise(
        self,
        solution: Solution,
        training: Training,
        settings: Settings,
        codes: np.ndarray,
        verified: Any,
        rng: np.random.Generator,
    ) -> np.ndarray | None:
        """Change the posterior of all rows in place, and say why each would be of no class."""
        return None

    def _warnings(self, solution: Solution) -> Iterator[Warning]:
        if not solution.converged:
            yield ConvergenceWarning(
                f"The fit stopped at max_iter={solution.n_iter} before it converged."
            )

    def _keep(
        self,
        solution: Solution,
        training: Training,
        codes: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self.classes_, self.decision_ = training.classes, solution.decision
        self.adaptation_: Correction | None = None
        self.objective_, self.duality_gap_ = solution.objective, solution.duality_gap
        self.n_iter_ = solution.n_iter
        self.used_text_ = solution.used_text
        whole = len(training.index) == len(codes)
        posterior = solution.posterior if whole else solution.posterior[training.index]
        self.confusion_ = confusion(posterior, training.labels)
        self.noise_rate_ = 1 - self.confusion_.diagonal() / self.confusion_.sum(axis=1)
        sample = sample_rows(np.arange(len(training.index)), SUMMARY_ROWS, rng)
        rows = Rows(training.X, training.index[sample], self.decision_.scaler)
        self.source_ = SourceSummary.of(rows.points()[:], posterior[sample, :-1])
        self.selection_ = solution.selection
        own = solution.posterior[np.arange(len(codes)), codes] * (codes >= 0)
        self.label_quality_ = np.clip(own.astype(float), 0, 1)
        self.domain_probabilities_, self.domain_typicality_ = solution.domains, solution.typicality

    def _logits(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = check_features(self, X, reset=False)
        with threads(self.n_jobs):
            logits = self._unadapted_logits(X)
            if self.adaptation_ is not None:
                logits = self.adaptation_.apply(Rows.of(X, self.decision_.scaler).points(), logits)
        return logits

    def _in_scope(self, X: Any) -> np.ndarray:
        return self.decision_.in_scope(X, len(self.classes_))

    def _unadapted_logits(self, X: Any) -> np.ndarray:
        return self.decision_.logits(X)[:, : len(self.classes_)]

    def _progress(self) -> tqdm:
        if self.verbose == "auto":
            return tqdm(desc="Fitting", disable=None, delay=PROGRESS_DELAY, leave=False)
        return tqdm(desc="Fitting", disable=not self.verbose)


def _codes(y: np.ndarray, training: Training) -> np.ndarray:
    """Every row's class, or −1 for a label that only rows of zero weight have."""
    if len(training.index) == len(y):
        return training.labels
    return pd.Index(training.classes).get_indexer(y)
