"""What is known about a label apart from the features, as a shift of its log-odds."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit

from wsdg import constants
from wsdg.features.training import Training
from wsdg.held_out.posterior import LabelPosterior


def too_few(posterior: LabelPosterior) -> np.ndarray:
    """From 0 to 1: whether a class lacks the distinct rows to judge one of them by the others."""
    sizes = np.bincount(posterior.labels, posterior.weights / posterior.pooled)
    return np.exp(-((np.maximum(sizes - 1, 0) / constants.FEW_ROWS) ** 2))


def verified_log_odds(training: Training) -> np.ndarray:
    """+∞ for rows verified as right, −∞ for those verified as wrong, and 0 for the rest."""
    if training.verified is None:
        return np.zeros(len(training.labels))
    return np.select([training.verified == 1, training.verified == 0], [np.inf, -np.inf])


def prior_log_odds(
    training: Training, posterior: LabelPosterior, sample: np.ndarray, eta: np.ndarray | None
) -> np.ndarray:
    """Search rank and bag where they help, the benefit of the doubt for tiny classes, then the
    user's own `eta` and `verified`."""
    labels, weights = posterior.labels, posterior.weights
    odds = evidence = posterior.log_odds()
    right = expit(odds)
    rates = (np.bincount(labels, weights * right) / np.bincount(labels, weights))[labels]

    covariates = [(training.ranks + 0.5) / np.bincount(labels)[labels] - 0.5]
    if training.bags is not None:
        surplus, bags = right - rates, training.bags
        mates = np.bincount(bags)[bags] - 1
        covariates.append(
            (np.bincount(bags, surplus)[bags] - surplus) / (mates + constants.COLUMN_ROWS)
        )
    for covariate in covariates:
        odds = odds + covariate * _slope(
            covariate[sample], odds[sample], rates[sample], weights[sample]
        )

    usual = logit(np.clip(np.average(right, weights=weights), 0.75, 0.99))
    odds = odds + too_few(posterior)[labels] * np.maximum(usual - odds, 0)
    verified = verified_log_odds(training)
    if eta is not None:
        odds = odds + eta_shifts(odds + verified, labels, weights, eta)[labels]
    return np.where(verified != 0, verified, odds - evidence)


def without_signal(training: Training, posterior: LabelPosterior) -> np.ndarray:
    """A prior that keeps the labels' order, and calls none wrong unless it is verified as wrong."""
    odds, verified = posterior.log_odds(), verified_log_odds(training)
    return np.where(verified != 0, verified, 0.2 + 0.1 * np.tanh(odds / 4) - odds)


def _slope(
    covariate: np.ndarray, odds: np.ndarray, rates: np.ndarray, weights: np.ndarray
) -> float:
    """The likeliest effect of a covariate on the prior log-odds, or 0 if chance explains it."""
    right = expit(odds)

    def loss(slope: float) -> float:
        lift = np.expm1(slope * covariate)
        return float(weights @ (np.log1p(rates * lift) - np.log1p(right * lift)))

    best = minimize_scalar(loss, bounds=(-15, 15), method="bounded", options={"xatol": 0.01})
    return float(best.x) if -best.fun > constants.SIGNIFICANT_GAIN else 0.0


def eta_shifts(
    odds: np.ndarray, labels: np.ndarray, weights: np.ndarray, eta: np.ndarray
) -> np.ndarray:
    """For each class, the shift that makes its mean chance of being right equal eta."""
    wanted = eta * np.bincount(labels, weights)
    shifts = np.zeros(len(wanted))
    for step in 20 / 2 ** np.arange(20):
        reached = np.bincount(labels, weights * expit(odds + shifts[labels]))
        shifts += np.where(reached < wanted, step, -step)
    return np.where(eta >= 1, np.inf, shifts)
