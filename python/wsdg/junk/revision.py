"""Join the evidence of junk and a person's verdicts to the posterior of a fit."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, logit, softmax

from wsdg.features.blocks import blocks, sample_rows
from wsdg.features.rows import Rows
from wsdg.features.training import Training
from wsdg.junk.classes import split_by_class
from wsdg.junk.crawl import UNLIKE, CrawlScope, dense
from wsdg.junk.distance import Neighbourhood, far_log_odds
from wsdg.junk.verdicts import taught_log_odds
from wsdg.solution import Solution

SAMPLE_ROWS, SAMPLE_ROWS_PER_CLASS = 3000, 9
SAMPLE_PICTURES_PER_CLASS = 60
LABEL_ODDS = 20.0  # in favour of a given label that the held-out evidence did not judge
RIVAL_WEIGHT = 0.5  # of the cues, in choosing between the classes
FLOOR = 1e-6
TAUGHT = "like ones you dropped"


class Revision(NamedTuple):
    scope: CrawlScope | Neighbourhood | None
    """Says whether new rows are in scope."""
    reasons: np.ndarray
    """For each row that is likelier junk than not, why."""


def revise(
    solution: Solution,
    training: Training,
    codes: np.ndarray,
    verified: np.ndarray,
    crawl: bool,
    rng: np.random.Generator,
) -> Revision:
    """Change `solution.posterior` in place. It, `codes` and `verified` cover every row of X."""
    posterior, X = solution.posterior, training.X
    rows = Rows.of(X, solution.decision.scaler)
    judged = ~np.isnan(verified) & (codes >= 0)
    _unpin(solution, X, codes, np.flatnonzero(judged | (crawl and not solution.found_signal)))
    likeliest = np.where(judged & (verified == 1), codes, posterior[:, :-1].argmax(axis=1))
    usable = training.index[verified[training.index] != 0]
    usable = usable if len(usable) else training.index
    n_classes, reasons = len(training.classes), np.full(len(codes), UNLIKE, object)
    depicted = np.zeros(len(codes))
    scope: CrawlScope | Neighbourhood
    if crawl:
        sample = _sample(usable, likeliest, n_classes, SAMPLE_PICTURES_PER_CLASS, rng)
        scope, own = CrawlScope.of(
            dense(X[sample]), likeliest[sample], training.classes, training.names
        )
        held_out = np.full(len(codes), np.nan)
        held_out[sample] = own
        for block in blocks(len(codes), max(X.shape[1], n_classes)):
            pictures = dense(X[block])
            odds, known = scope.log_odds(pictures), np.flatnonzero(~np.isnan(held_out[block]))
            odds[known, likeliest[block][known]] = held_out[block][known]
            _add_junk(posterior[block], odds)
            reasons[block] = scope.reasons(pictures, likeliest[block])
            if scope.style and judged.any():
                depicted[block] = scope.style.measure(pictures)[1]
    else:
        sample = _sample(usable, likeliest, n_classes, SAMPLE_ROWS_PER_CLASS, rng)
        if solution.found_signal and not rows.stays_sparse:
            far = far_log_odds(rows, likeliest, sample, n_classes)
            for block in blocks(*posterior.shape):
                _add_junk(posterior[block], far[block, None])
        inside = sample[(posterior[sample, -1] < 0.5) | (verified[sample] == 1)]
        inside = rng.permutation(inside if len(inside) else sample)
        scope = Neighbourhood.of(rows.take(inside), likeliest[inside])
    if judged.any():
        before = posterior[:, -1] > 0.5
        _teach(posterior, rows, codes, likeliest, sample, depicted, np.where(judged, verified, np.nan))
        reasons[~before & (reasons == UNLIKE)] = TAUGHT
    return Revision(scope, reasons)


def _sample(
    rows: np.ndarray, codes: np.ndarray, n_classes: int, least: int, rng: np.random.Generator
) -> np.ndarray:
    """An equal share of SAMPLE_ROWS from each class, or `least` rows if that is more."""
    count, parts = (
        max(SAMPLE_ROWS // n_classes, least),
        split_by_class(rows, codes[rows], n_classes),
    )
    return np.sort(np.concatenate([sample_rows(part, count, rng) for part in parts]))


def _unpin(solution: Solution, X: np.ndarray, codes: np.ndarray, rows: np.ndarray) -> None:
    """Give rows the chances that the classifier and their label give, whatever a person said."""
    for block in blocks(len(rows), X.shape[1]):
        some = rows[block]
        logits = solution.decision.logits(X[some])
        logits[np.arange(len(some)), codes[some]] += np.log(LABEL_ODDS * logits.shape[1])
        solution.posterior[some] = softmax(logits, axis=1)


def _add_junk(chances: np.ndarray, log_odds: np.ndarray) -> None:
    """Move the chance of being junk out of each class, given (rows, classes or 1) log-odds."""
    classes = chances[:, :-1]
    if log_odds.shape[1] > 1:
        shares = softmax(np.log(classes + FLOOR) - RIVAL_WEIGHT * log_odds, axis=1)
        classes[:] = shares * classes.sum(axis=1, keepdims=True)
    lost = classes * expit(log_odds).astype(chances.dtype)
    classes -= lost
    chances[:, -1] += lost.sum(axis=1)


def _teach(
    posterior: np.ndarray,
    rows: Rows,
    codes: np.ndarray,
    likeliest: np.ndarray,
    sample: np.ndarray,
    depicted: np.ndarray,
    verified: np.ndarray,
) -> None:
    """Pin the judged labels, and move the others by what those teach."""
    own = np.arange(len(codes)), codes
    log_odds = logit(np.clip(posterior[own].astype(float), FLOOR, 1 - FLOOR))
    if not rows.stays_sparse:
        shape = posterior.shape[1] - 1, len(sample)
        members = sparse.csr_array(
            (np.ones(len(sample)), (likeliest[sample], np.arange(len(sample)))), shape
        )
        means = (members @ rows[sample] / np.maximum(members.sum(axis=1), 1)[:, None]).astype(
            rows.dtype
        )
        log_odds = taught_log_odds(
            lambda some: rows[some] - means[likeliest[some]], depicted, codes, log_odds, verified
        )
    quality = np.where(np.isnan(verified), expit(log_odds), verified)
    for block in blocks(*posterior.shape):
        known = np.flatnonzero(codes[block] >= 0) + block.start
        others = posterior[known] + FLOOR * np.eye(posterior.shape[1])[-1]
        others[np.arange(len(known)), codes[known]] = 0
        posterior[known] = others * ((1 - quality[known]) / others.sum(axis=1))[:, None]
        posterior[known, codes[known]] = quality[known]
