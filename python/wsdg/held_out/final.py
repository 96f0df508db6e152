"""The classifier that a fit keeps: a squared loss on the soft labels, summed over the bases."""

from dataclasses import replace
from functools import reduce

import numpy as np

from wsdg.features.basis import Basis
from wsdg.features.decision import DecisionFunction, Term
from wsdg.features.maps import FeatureMap
from wsdg.held_out import priors
from wsdg.held_out.evidence.diagonal_ridge import DiagonalRidge
from wsdg.held_out.noise import NoiseModel
from wsdg.held_out.posterior import LabelPosterior
from wsdg.held_out.ridge import Block, Ridge, Rule, Targets, measure
from wsdg.held_out.spaces import significantly_better

RULE = Rule(1.5, least=0.1)  # a new domain wants a larger penalty than a new row does
DROP_MARGIN = 2.0  # standard errors
BALANCING = 10.0  # class sizes within a factor of 1 + this × the noise rate count as equal
IMBALANCE_RANGE = (0.17, 0.25)  # over which that fades out; 0 is equal sizes, and 1 is one class
LOGIT_SHRINKAGE = 0.85  # the noise model reads some overlap as noise, so its logits are too sharp
UNSURE_SCALE = 0.05  # turns scores into logits when there is no signal
NO_JUNK = -20.0


class FinalClassifier:
    """A source of evidence like the others, which can also score new rows."""

    view = "features"
    influence: np.ndarray

    def __init__(
        self,
        bases: list[Basis],
        rare_columns: DiagonalRidge | None,
        posterior: LabelPosterior,
        sample: np.ndarray,
        C1: float | None,
    ) -> None:
        self._bases, self._rare_columns, self._C1 = bases, rare_columns, C1
        self._posterior, self._sample = posterior, sample

    @property
    def objective(self) -> float:
        return sum(ridge.objective() for ridge in self._ridges)

    def learn(self, targets: Targets) -> None:
        self._ridges = self._regress(targets)
        self.influence = reduce(np.add, (ridge.influence for ridge in self._ridges))
        if self._rare_columns is not None:
            self._rare_columns.learn(targets)
            self.influence = np.r_[self.influence, self._rare_columns.influence]
        self._slack, self._evening = self._even_sizes()

    def held_out(self, block: Block, targets: np.ndarray) -> np.ndarray:
        scores = reduce(np.add, (ridge.held_out(block, targets) for ridge in self._ridges))
        if self._rare_columns is not None:
            scores = np.r_[scores, self._rare_columns.held_out(block, targets)]
        scores *= self._evening
        return scores

    def even_offsets(self, noise: NoiseModel) -> NoiseModel:
        """Take out the differences between the classes' offsets that noise could explain."""
        middle = np.median(noise.offsets[:-1])
        deviations = noise.offsets[:-1] - middle
        deviations -= np.clip(deviations, -self._slack, self._slack)
        offsets = middle + priors.trust(self._posterior) * deviations
        return replace(noise, offsets=np.r_[offsets, noise.offsets[-1]])

    def decision(self, noise: NoiseModel | None) -> DecisionFunction:
        """Calibrated by `noise`. Without one it ranks the classes, but is never confident."""
        dtype, n_states = self._evening.dtype, len(self._evening)
        if noise is None:
            weights = np.outer([UNSURE_SCALE, 0], np.ones(n_states))
            offsets = np.r_[np.zeros(n_states - 1), NO_JUNK]
        else:
            weights = LOGIT_SHRINKAGE * noise.weights * self._evening
            offsets = LOGIT_SHRINKAGE * self.even_offsets(noise).offsets
        terms = []
        for ridge in self._ridges:
            coef, intercept = ridge.coefficients()
            terms.append(Term(ridge.basis.map, (coef * weights[0]).astype(dtype)))
            offsets = offsets + intercept * weights[0]
        if self._rare_columns is not None:
            terms.append(Term(FeatureMap(), (self._rare_columns.coef * weights[1]).astype(dtype)))
        return DecisionFunction(self._bases[0].rows.scaler, tuple(terms), offsets)

    def _regress(self, targets: Targets) -> list[Ridge]:
        posterior, sample = self._posterior, self._sample
        ridges = []
        for basis in self._bases:
            moments = measure(basis, targets, posterior.n_states)
            setting = RULE.setting(basis, moments) if self._C1 is None else (0.5 / self._C1, 1)
            ridges.append(Ridge(basis, [setting], posterior.pooled))
            ridges[-1].fit(moments)
        if len(ridges) == 1:
            return ridges
        linear, curved = (r.held_out(sample, targets(sample))[0, :, :-1] for r in ridges)
        alone, both = (
            s.argmax(axis=1) == posterior.labels[sample] for s in (curved, curved + linear)
        )
        # Where classes are curved, the linear part only blurs what the Gaussian one has learnt.
        return ridges[1:] if significantly_better(alone, both, DROP_MARGIN) else ridges

    def _even_sizes(self) -> tuple[float, np.ndarray]:
        """How far the classes' log sizes are in doubt, and a factor for each state's scores.

        Wrong labels move rows between classes, so sizes are known only up to the noise rate. A
        difference that noise could explain is evened out, and a larger one is kept.
        """
        posterior, sizes = self._posterior, self._ridges[0].moments.mean[:-1]
        wrong = 1 - np.average(posterior.quality(), weights=posterior.weights)
        # With the given sizes, so that a class that another has swallowed is not taken as rare.
        middling = (sizes + posterior.frequencies) / 2
        imbalance = np.abs(middling - middling.mean()).sum() / (2 - 2 / len(sizes))
        slack = np.log1p(BALANCING * wrong) * np.interp(imbalance, IMBALANCE_RANGE, (1, 0))
        factors = np.exp(-np.clip(np.log(sizes * len(sizes) + 1e-12), -slack, slack))
        return slack, np.r_[factors, 1].astype(posterior.chances.dtype)
