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
    shrunk by the share of its gain that Akaike's criterion charges for the coefficients.
    """
    weights, n_classes = posterior.weights[sample], len(noise.frequencies)
    free = (len(linear.eigenvalues) + 1) * (n_classes - 1)
    informative = 2 * weights.sum() * (1 - noise.frequencies @ noise.frequencies)
    if linear.map.landmarks is not None or informative < constants.CORRECTION_ROWS * free:
        return decision
    unit = np.sqrt(posterior.weights.sum())
    inputs = np.c_[unit * linear.coordinates(sample), np.ones(len(sample))]
    rest = noise.logits(scores), noise.transitions(posterior.labels[sample], inputs.dtype), weights
    # What a new scale and new offsets alone would gain is no reason to move a boundary.
    (plain, offsets), (best, move) = (_likeliest(part, *rest) for part in (inputs[:, -1:], inputs))
    move[-1] -= offsets[0]
    charge = free * np.sqrt(len(posterior.labels) / len(sample))  # the ridge saw every row
    move *= 1 - charge / max(best - plain, charge)
    coef, first = unit * linear.rotation @ move[:-1], decision.terms[0]
    first = replace(first, coef=first.coef + coef.astype(first.coef.dtype))
    intercept = decision.intercept + move[-1] - linear.mean @ coef
    return replace(decision, terms=(first, *decision.terms[1:]), intercept=intercept)


def _likeliest(
    inputs: np.ndarray, logits: np.ndarray, transitions: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """The highest penalised log-likelihood of scale · (logits + inputs @ move), and that move."""
    shape = inputs.shape[1], logits.shape[1]

    def loss(vector: np.ndarray) -> tuple[float, np.ndarray]:
        scale, move = np.exp(vector[0]), vector[1:].reshape(shape)
        moved = scale * (logits + inputs @ move)
        prior = softmax(moved, axis=1)
        evidence = (prior * transitions).sum(axis=1, keepdims=True)
        by_logit = (prior - prior * transitions / evidence) * weights[:, None]
        by_move = scale * inputs.T @ by_logit
        by_move[:, -1] = 0  # junk stays as it is
        penalty = constants.WEAK_PRECISION * vector
        value = penalty @ vector / 2 - weights @ np.log(evidence[:, 0])
        return value, np.append(np.vdot(by_logit, moved), by_move) + penalty

    start = np.zeros(1 + shape[0] * shape[1])
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-5})
    return -best.fun, best.x[1:].reshape(shape)
