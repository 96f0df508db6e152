"""The default fit: gather the evidence, run the rounds, and keep the last one's classifier."""

from collections.abc import Callable
from typing import Any

import numpy as np

from wsdg.features.basis import Basis
from wsdg.features.blocks import blocks
from wsdg.features.near_duplicates import find_representatives
from wsdg.features.rows import Rows
from wsdg.features.scaling import describe_columns
from wsdg.features.training import Training
from wsdg.held_out import priors
from wsdg.held_out.calibration import Calibrator
from wsdg.held_out.evidence import Evidence, held_out_scores
from wsdg.held_out.evidence.captions import caption_evidence, repeats_label
from wsdg.held_out.evidence.diagonal_ridge import DiagonalRidge
from wsdg.held_out.evidence.ridge import RidgeEvidence
from wsdg.held_out.final import FinalClassifier
from wsdg.held_out.posterior import LabelPosterior
from wsdg.held_out.rounds import Round, run_round
from wsdg.held_out.spaces import choose_bases, choose_landmarks
from wsdg.settings import Settings
from wsdg.solution import Solution

STEPS = 5
MIN_GAIN = 6.0  # in log-likelihood, below which there is no signal
MIN_CAPTION_SHARE = 0.05  # of the features' gain; captions that add less mostly add variance
MIN_DISTINCT = 3  # rows a class; with fewer, equal rows are repeated measurements, not copies


def fit_held_out(
    training: Training,
    settings: Settings,
    rng: np.random.Generator,
    step: Callable[[], object] = lambda: None,
) -> Solution:
    """Judge every label and learn the classifier. `step` is called up to STEPS times."""
    posterior, bases, landmarks = _prepare(training, settings, rng)
    step()
    calibrate = Calibrator(posterior, rng, **settings.given("tol", "max_iter"))
    rows = bases[0].rows
    rare_columns = None
    if rows.stays_sparse and len(rows) > len(landmarks) and bases[0].map.kernel == "linear":
        rare_columns = DiagonalRidge(rows, posterior)
    features: list[Evidence] = [RidgeEvidence(basis, posterior) for basis in bases]
    features += [rare_columns] if rare_columns else []
    captions, found_signal = _screen(training, features, posterior, calibrate, landmarks)
    classifier = FinalClassifier(bases, rare_columns, posterior, calibrate.sample, settings.C1)
    step()

    rounds = [
        Round([*features, *captions], given_share=0.0, step=1.0),
        Round([*features, *captions], given_share=0.3, step=0.5),
        Round([classifier, *captions], given_share=0.1, step=0.7, adjust=classifier.even_offsets),
    ]
    calibrate.confusions = found_signal
    outcome = None
    for this in rounds if found_signal else rounds[:1]:
        in_training = posterior.quality()
        outcome = run_round(this, posterior, calibrate, outcome)
        posterior.prior_log_odds = priors.prior_log_odds(
            training, posterior, calibrate.sample, settings.eta
        )
        step()

    if found_signal and outcome:
        own = outcome.scores[: len(classifier.influence)]  # new items have no captions
        decision = classifier.decision(calibrate(own, outcome.noise) if captions else outcome.noise)
    else:
        in_training = posterior.quality()
        classifier.learn(posterior.targets(1.0))
        decision = classifier.decision(None)
        if settings.eta is None:
            posterior.prior_log_odds = priors.without_signal(training, posterior)
    for block in blocks(*posterior.chances.shape):
        posterior.chances[block] = posterior.of(block)
    return Solution(
        decision,
        posterior.chances,
        selection=in_training,
        objective=classifier.objective,
        duality_gap=0.0,
        n_iter=calibrate.n_iter,
        converged=calibrate.converged,
        found_signal=found_signal,
        used_text=bool(captions),
    )


def class_posteriors(
    X: Any, codes: np.ndarray, n_classes: int, settings: Settings | None = None
) -> np.ndarray:
    """Each row's chance of each class. What a row lacks of 1 is its chance of being in none."""
    present, labels = np.unique(codes, return_inverse=True)
    training = Training(X, np.arange(len(labels)), labels, present, np.ones(len(labels)))
    result = np.zeros((len(labels), n_classes), np.float32)
    if len(present) > 1:
        solution = fit_held_out(training, settings or Settings(), np.random.default_rng(0))
        result[:, present] = solution.posterior[:, :-1]
    else:
        result[:, present] = 1
    return result


def _prepare(
    training: Training, settings: Settings, rng: np.random.Generator
) -> tuple[LabelPosterior, list[Basis], np.ndarray]:
    """The posterior that trusts every label, the bases to learn in, and their landmarks."""
    columns = describe_columns(training.X, training.index, training.weights)
    rows = Rows(training.X, training.index, columns.scaler())
    representatives = find_representatives(rows)
    if (representatives == np.arange(len(rows))).sum() < MIN_DISTINCT * len(training.classes):
        representatives = np.arange(len(rows))
    posterior = LabelPosterior(training.labels, training.weights, representatives, rows.dtype)
    posterior.prior_log_odds = priors.verified_log_odds(training)
    landmarks = choose_landmarks(posterior, rng)
    rows = rows.take(representatives)
    bases = choose_bases(rows, columns, posterior, landmarks, settings.kernel, settings.gamma, rng)
    return posterior, bases, landmarks


def _screen(
    training: Training,
    features: list[Evidence],
    posterior: LabelPosterior,
    calibrate: Calibrator,
    landmarks: np.ndarray,
) -> tuple[list[Evidence], bool]:
    """The captions' evidence, if it adds to the features', and whether anything has signal."""
    sample, targets = calibrate.sample, posterior.targets(0.0)
    scores = held_out_scores(features, targets, sample)
    noise = calibrate(scores)
    if training.privileged is not None:
        captions = caption_evidence(training, posterior, landmarks)
        labels = posterior.labels[sample]
        quality = noise.posterior(scores, labels)[np.arange(len(sample)), labels]
        caption_scores = captions.held_out(sample, targets(sample)).astype(scores.dtype)
        if not repeats_label(caption_scores, labels, quality):
            gain = calibrate(np.r_[scores, caption_scores], noise).gain
            if gain > (1 + MIN_CAPTION_SHARE) * noise.gain + MIN_GAIN:
                return [captions], gain > MIN_GAIN
    return [], noise.gain > MIN_GAIN
