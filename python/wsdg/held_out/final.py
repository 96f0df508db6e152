"""The classifier that a fit keeps: the last round's evidence, weighed by its noise model."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax, softmax

from wsdg import constants
from wsdg.features.basis import Basis
from wsdg.features.decision import DecisionFunction
from wsdg.features.scaling import Scaler
from wsdg.held_out.evidence import Evidence
from wsdg.held_out.noise import NoiseModel
from wsdg.held_out.posterior import LabelPosterior


def decision_function(
    sources: list[Evidence], noise: NoiseModel, scaler: Scaler
) -> DecisionFunction:
    """The logits of P(state | x) for new rows."""
    terms, intercepts = [], noise.offsets
    for source, weights in zip(sources, noise.weights, strict=True):
        term, intercept = source.term()
        terms.append(replace(term, coef=(term.coef * weights).astype(scaler.centre.dtype)))
        intercepts = intercepts + intercept * weights
    return DecisionFunction(scaler, tuple(terms), intercepts)


def softened(decision: DecisionFunction, factor: float) -> DecisionFunction:
    """The same order of the classes, with the logits multiplied by `factor`."""
    terms = tuple(replace(term, coef=term.coef * float(factor)) for term in decision.terms)
    return replace(decision, terms=terms, intercept=factor * decision.intercept)


def confidence(
    noise: NoiseModel, scores: np.ndarray, posterior: LabelPosterior, sample: np.ndarray
) -> float:
    """The factor that leaves the logits no sharper than the sample's final soft labels bear out."""
    logits = noise.logits(scores)[:, :-1]
    targets = posterior.of(sample)[:, :-1] * posterior.weights[sample, None].astype(logits.dtype)

    def loss(factor: float) -> float:
        return -float(np.vdot(targets, log_softmax(float(factor) * logits, axis=1)))

    bounds = 0, constants.LOGIT_SHRINKAGE
    return minimize_scalar(loss, bounds=bounds, method="bounded", options={"xatol": 0.02}).x


def corrected(
    decision: DecisionFunction,
    linear: Basis,
    noise: NoiseModel,
    scores: np.ndarray,
    posterior: LabelPosterior,
    sample: np.ndarray,
) -> DecisionFunction:
    """With the linear term moved to raise the likelihood of the given labels.

    A squared loss lets rows far from a boundary tilt it, and a likelihood does not. The move is
    shrunk by the share of its gain that chance would give, as in the James-Stein estimator.
    """
    weights, n_classes = posterior.weights[sample], len(noise.frequencies)
    free = (len(linear.eigenvalues) + 1) * (n_classes - 1)
    informative = 2 * weights.sum() * (1 - noise.frequencies @ noise.frequencies)
    if linear.map.landmarks is not None or informative < constants.CORRECTION_ROWS * free:
        return decision
    unit = np.sqrt(posterior.weights.sum())
    inputs = np.c_[unit * linear.coordinates(sample), np.ones(len(sample))]
    logits, transitions = (
        noise.logits(scores),
        noise.transitions(posterior.labels[sample], inputs.dtype),
    )

    def loss(move: np.ndarray) -> tuple[float, np.ndarray]:
        prior = softmax(logits + np.pad(inputs @ move.reshape(-1, n_classes), ((0, 0), (0, 1))), 1)
        evidence = (prior * transitions).sum(axis=1, keepdims=True)
        by_logit = (prior - prior * transitions / evidence)[:, :-1] * weights[:, None]
        penalty = constants.WEAK_PRECISION * move
        return penalty @ move / 2 - weights @ np.log(evidence[:, 0]), (
            inputs.T @ by_logit
        ).ravel() + penalty

    none = np.zeros(inputs.shape[1] * n_classes)
    best = minimize(loss, none, jac=True, method="L-BFGS-B", options={"ftol": 1e-5})
    gain = max(loss(none)[0] - best.fun, 1e-9)
    move = np.pad(best.x.reshape(-1, n_classes), ((0, 0), (0, 1))) * max(1 - free / 2 / gain, 0)
    coef, first = unit * linear.rotation @ move[:-1], decision.terms[0]
    first = replace(first, coef=first.coef + coef.astype(first.coef.dtype))
    intercept = decision.intercept + move[-1] - linear.mean @ coef
    return replace(decision, terms=(first, *decision.terms[1:]), intercept=intercept)
