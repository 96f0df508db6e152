"""Join the evidence of junk and a person's verdicts to the posterior of a fit."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, softmax

from wsdg.features.blocks import blocks, row_argmax
from wsdg.features.rows import Rows
from wsdg.features.training import Training
from wsdg.held_out.priors import eta_shifts
from wsdg.junk.classes import sample_by_class
from wsdg.junk.crawl import UNLIKE, CrawlScope, dense
from wsdg.junk.distance import Neighbourhood, far_log_odds
from wsdg.junk.verdicts import taught_log_odds
from wsdg.solution import Solution

ROWS_PER_CLASS, PICTURES_PER_CLASS = 9, 60  # the least that a sample takes, where there are so many
LABEL_ODDS = 20.0  # in favour of a given label that the held-out evidence did not judge
RIVAL_WEIGHT = 0.5  # of the cues, in choosing between the classes
LEAST_WEIGHT = 0.05  # of a picture in training, so that it still gets a posterior of its own
FLOOR = 1e-6
TAUGHT = "like ones you dropped"


class Revision(NamedTuple):
    scope: CrawlScope | Neighbourhood
    """Says whether new rows are in scope."""
    reasons: np.ndarray
    """For each row, why it would be junk."""
    depicted: np.ndarray
    """Each row's chance of being a drawing or toy, where that is known, and otherwise 0."""


def picture_weights(training: Training, rng: np.random.Generator) -> np.ndarray:
    """The training weights with likely junk discounted, so that no class learns it."""
    rows, labels = np.arange(len(training.index)), training.labels
    sample = sample_by_class(rows, labels, PICTURES_PER_CLASS, rng)
    pictures = dense(training.X[training.index[sample]])
    scope, sampled = CrawlScope.of(pictures, labels[sample], training.classes, training.names)
    odds = np.empty(len(rows))
    odds[sample] = sampled
    rest = np.delete(rows, sample)
    for block in blocks(len(rest), max(training.X.shape[1], len(training.classes))):
        some = rest[block]
        by_class = scope.log_odds(dense(training.X[training.index[some]]))
        odds[some] = by_class[np.arange(len(some)), labels[some]]
    if training.verified is not None:
        odds[training.verified == 1] = -np.inf
    return training.weights * np.clip(2 * expit(-odds), LEAST_WEIGHT, 1)


def revise(
    solution: Solution,
    training: Training,
    codes: np.ndarray,
    verified: np.ndarray,
    crawl: bool,
    eta: np.ndarray | None,
    rng: np.random.Generator,
) -> Revision:
    """Change `solution.posterior` in place. It, `codes` and `verified` cover every row of X."""
    posterior, rows = solution.posterior, Rows.of(training.X, solution.decision.scaler)
    verified = np.where(codes >= 0, verified, np.nan)
    judged = ~np.isnan(verified)
    _unpin(solution, rows, codes, np.flatnonzero(judged | (crawl and not solution.found_signal)))
    likeliest = np.where(verified == 1, codes, row_argmax(posterior[:, :-1]))
    usable = training.index[verified[training.index] != 0]
    least = PICTURES_PER_CLASS if crawl else ROWS_PER_CLASS
    sample = sample_by_class(usable if len(usable) else training.index, likeliest, least, rng)
    if crawl:
        revision = _revise_pictures(posterior, training, likeliest, sample)
    else:
        revision = _revise_rows(solution, rows, likeliest, sample, rng)
    if not judged.any() and eta is None:
        return revision

    odds = logit(np.clip(posterior[np.arange(len(codes)), codes].astype(float), FLOOR, 1 - FLOOR))
    if judged.any() and not rows.stays_sparse:
        revision.reasons[(posterior[:, -1] < 0.5) & (revision.reasons == UNLIKE)] = TAUGHT
        odds = taught_log_odds(rows, likeliest, sample, revision.depicted, codes, odds, verified)
    odds[judged] = np.where(verified[judged] == 1, np.inf, -np.inf)
    if eta is not None:
        shifts = eta_shifts(odds[training.index], training.labels, training.weights, eta)
        odds[~judged] += shifts[codes[~judged]]
    _set_quality(posterior, codes, expit(odds))
    return revision


def _revise_pictures(
    posterior: np.ndarray, training: Training, likeliest: np.ndarray, sample: np.ndarray
) -> Revision:
    X = training.X
    scope, own = CrawlScope.of(
        dense(X[sample]), likeliest[sample], training.classes, training.names
    )
    held_out = np.full(len(posterior), np.nan)
    held_out[sample] = own
    revision = Revision(scope, np.empty(len(posterior), object), np.zeros(len(posterior)))
    for block in blocks(len(posterior), max(X.shape[1], posterior.shape[1])):
        pictures, codes = dense(X[block]), likeliest[block]
        odds, sampled = scope.log_odds(pictures), np.flatnonzero(~np.isnan(held_out[block]))
        odds[sampled, codes[sampled]] = held_out[block][sampled]
        classes = posterior[block, :-1]
        shares = softmax(np.log(classes + FLOOR) - RIVAL_WEIGHT * odds, axis=1)
        classes[:] = shares * classes.sum(axis=1, keepdims=True)
        _add_junk(posterior[block], odds)
        revision.reasons[block] = scope.reasons(pictures, codes)
        if scope.style:
            revision.depicted[block] = scope.style.measure(pictures)[1]
    return revision


def _revise_rows(
    solution: Solution,
    rows: Rows,
    likeliest: np.ndarray,
    sample: np.ndarray,
    rng: np.random.Generator,
) -> Revision:
    posterior = solution.posterior
    if solution.found_signal and not rows.stays_sparse:
        odds = far_log_odds(rows, likeliest, sample, posterior.shape[1] - 1)
        for block in blocks(*posterior.shape):
            _add_junk(posterior[block], odds[block, None])
    inside = sample[posterior[sample, -1] < 0.5]
    inside = rng.permutation(inside if len(inside) else sample)
    scope = Neighbourhood.of(rows.take(inside), likeliest[inside])
    return Revision(scope, np.full(len(rows), UNLIKE, object), np.zeros(len(rows)))


def _unpin(solution: Solution, rows: Rows, codes: np.ndarray, chosen: np.ndarray) -> None:
    """Give rows the chances that the classifier and their label give, whatever a person said."""
    for block in blocks(len(chosen), rows.width):
        some = chosen[block]
        logits = solution.decision.logits(rows.X[some])
        logits[np.arange(len(some)), codes[some]] += np.log(LABEL_ODDS * logits.shape[1])
        solution.posterior[some] = softmax(logits, axis=1)


def _add_junk(chances: np.ndarray, log_odds: np.ndarray) -> None:
    """Move the chance of being junk out of each class, given (rows, classes or 1) log-odds."""
    lost = chances[:, :-1] * expit(log_odds).astype(chances.dtype)
    chances[:, :-1] -= lost
    chances[:, -1] += lost.sum(axis=1)


def _set_quality(posterior: np.ndarray, codes: np.ndarray, quality: np.ndarray) -> None:
    """Give each label this chance, and the other states the rest in their present proportions."""
    for block in blocks(*posterior.shape):
        known = np.flatnonzero(codes[block] >= 0) + block.start
        others = posterior[known].astype(float)
        others[np.arange(len(known)), codes[known]] = 0
        others[:, -1] += FLOOR
        posterior[known] = others * ((1 - quality[known]) / others.sum(axis=1))[:, None]
        posterior[known, codes[known]] = quality[known]
