"""The default fit: gather the evidence, run the rounds, and keep the last one's classifier."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from wsdg import constants
from wsdg.features.basis import Basis
from wsdg.features.near_duplicates import Copies, coarse_columns, find_copies
from wsdg.features.rows import Rows
from wsdg.features.scaling import Columns, describe_columns
from wsdg.features.training import Training
from wsdg.held_out import priors
from wsdg.held_out.calibration import Calibrator
from wsdg.held_out.caution import cautious_shift, mostly_contradicted
from wsdg.held_out.evidence import Evidence, held_out_scores
from wsdg.held_out.evidence.captions import caption_evidence, repeats_label
from wsdg.held_out.evidence.diagonal_ridge import DiagonalRidge
from wsdg.held_out.evidence.ridge import RidgeEvidence
from wsdg.held_out.final import confidence, corrected, decision_function, softened
from wsdg.held_out.likelihood import Noise
from wsdg.held_out.posterior import LabelPosterior
from wsdg.held_out.rounds import Outcome, calibrate_evenly, run_round
from wsdg.held_out.spaces import choose_bases, choose_landmarks
from wsdg.settings import Settings
from wsdg.solution import Solution

STEPS = 1 + constants.ROUNDS
EXACT_ROWS = 256  # up to which float32 would save no time, so X keeps its precision


class _Start(NamedTuple):
    """The evidence as fitted to the given labels."""

    posterior: LabelPosterior
    calibrate: Calibrator
    basis: Basis
    """That of the first source, which is linear unless the user chose another kernel."""
    features: list[Evidence]
    captions: list[Evidence]
    screened: Outcome
    """With wrong labels taken as random."""

    @property
    def has_signal(self) -> bool:
        return bool(self.screened.noise.gain > constants.SIGNIFICANT_GAIN)


def fit_held_out(
    training: Training,
    settings: Settings,
    rng: np.random.Generator,
    step: Callable[[], object] = lambda: None,
) -> Solution:
    """Judge every label and learn the classifier. `step` is called up to STEPS times."""
    columns = describe_columns(training.X, training.index, training.weights)
    rows = Rows(
        training.X, training.index, columns.scaler(), single=len(training.index) > EXACT_ROWS
    )
    coarse = coarse_columns(rows)
    copies = find_copies(rows, training.labels, coarse)
    start = _start(training, settings, rows, columns, copies, rng)
    if not start.has_signal and start.posterior.nearly_all_repeat():
        # New rows will be repeats too, so these are separate observations and not copies.
        start = _start(training, settings, rows, columns, Copies.none(len(rows)), rng)
    posterior, calibrate, basis, features, captions, screened = start
    sample, last = calibrate.sample, None
    step()

    kind = Noise.FULL if start.has_signal else Noise.RANDOM
    for _ in range(constants.ROUNDS if start.has_signal else 1):
        in_training = posterior.quality()
        last = run_round([*features, *captions], posterior, calibrate, kind, last)
        posterior.prior_log_odds = priors.prior_log_odds(training, posterior, sample, settings.eta)
        step()
    assert last is not None

    shift = 0.0
    if settings.eta is None and start.has_signal:
        shift = cautious_shift(
            posterior, calibrate, screened, last, has_categories=bool(coarse.any())
        )
        posterior.prior_log_odds += shift
    elif settings.eta is None:
        posterior.prior_log_odds = priors.without_signal(training, posterior)
    uncertain = start.has_signal and (shift > 0 or mostly_contradicted(posterior, sample, last))

    scores, noise = last.scores[: len(features)], last.noise  # new rows have no captions
    if start.has_signal:
        noise = calibrate_evenly(scores, posterior, calibrate, None) if captions else noise
        decision = decision_function(features, noise, basis.rows.scaler)
        decision = corrected(decision, basis, noise, scores, posterior, sample)
        decision = softened(decision, confidence(noise, scores, posterior, sample))
    else:
        decision = decision_function(features, calibrate(scores, Noise.NONE), basis.rows.scaler)
        decision = softened(decision, constants.UNSURE_SHRINKAGE)
    return Solution(
        decision,
        posterior.settle(one_state_a_group=start.has_signal),
        selection=in_training,
        objective=sum(f.ridge.objective() for f in features if isinstance(f, RidgeEvidence)),
        duality_gap=0.0,
        n_iter=calibrate.n_iter,
        converged=calibrate.converged,
        found_signal=start.has_signal,
        used_text=bool(captions),
        uncertain=uncertain,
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


def _start(
    training: Training,
    settings: Settings,
    rows: Rows,
    columns: Columns,
    copies: Copies,
    rng: np.random.Generator,
) -> _Start:
    """Fit every source, and keep the captions only if they add to the features."""
    posterior = LabelPosterior(training, copies, rows.dtype)
    posterior.prior_log_odds = priors.verified_log_odds(training)
    rows, landmarks = rows.take(copies.representatives), choose_landmarks(posterior, rng)
    bases = choose_bases(rows, columns, posterior, landmarks, settings.kernel, settings.gamma, rng)
    penalty = None if settings.C1 is None else 0.5 / settings.C1
    features: list[Evidence] = [RidgeEvidence(basis, posterior, penalty) for basis in bases]
    rows, sampled = bases[0].rows, len(posterior.distinct) > len(landmarks)
    if rows.stays_sparse and sampled and bases[0].map.kernel == "linear":
        features.append(DiagonalRidge(rows, posterior))

    calibrate = Calibrator(posterior, rng, **settings.given("tol", "max_iter"))
    sample, targets = calibrate.sample, posterior.targets(0.0)
    scores = held_out_scores(features, targets, sample)
    noise = calibrate(scores, Noise.RANDOM)
    start = _Start(posterior, calibrate, bases[0], features, [], Outcome(noise, scores))
    if training.privileged is None:
        return start
    captions, labels = [caption_evidence(training, posterior, landmarks)], posterior.labels[sample]
    quality = noise.posterior(scores, labels)[np.arange(len(sample)), labels]
    both = np.concatenate([scores, held_out_scores(captions, targets, sample)])
    if repeats_label(both[-1], labels, quality):
        return start
    helped = calibrate(both, Noise.RANDOM)
    if helped.gain < (1 + constants.CAPTION_SHARE) * noise.gain + constants.SIGNIFICANT_GAIN:
        return start
    return start._replace(captions=captions, screened=Outcome(helped, both))
