"""Captions as evidence, kept from repeating the label that they came with.

A search result's caption nearly always holds the query, right or wrong. Words and columns that
go with the given label too closely are dropped, and text that still sides with labels that the
features doubt is not used at all.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from wsdg import constants
from wsdg.features.basis import Basis
from wsdg.features.rows import Rows
from wsdg.features.scaling import Scaler, describe_columns
from wsdg.features.text import word_presence
from wsdg.features.training import Training
from wsdg.held_out.evidence import Evidence
from wsdg.held_out.evidence.diagonal_ridge import DiagonalRidge
from wsdg.held_out.evidence.ridge import RidgeEvidence
from wsdg.held_out.posterior import LabelPosterior
from wsdg.sources.words import words

MIN_WORD_COLUMNS = 256  # narrower sparse matrices count as measurements


def caption_evidence(
    training: Training, posterior: LabelPosterior, landmarks: np.ndarray
) -> Evidence:
    """The source that suits the form of `training.privileged`. Near duplicates share a caption."""
    text = training.privileged
    if isinstance(text, list):
        present, vocabulary = word_presence(text)
        names = {word for name in training.classes for word in words(str(name))}
        named = np.array([word in names for word in vocabulary])
    elif sparse.issparse(text) and text.shape[1] >= MIN_WORD_COLUMNS:
        present, named = sparse.csr_array(text != 0, dtype=np.float32), np.zeros(1, bool)
    else:
        return RidgeEvidence(_column_basis(text, posterior, landmarks), posterior)
    independent = ~(named | _query_words(present, posterior.labels))
    # Not centred, so that a row without text gets no vote.
    scaler = Scaler(np.zeros(len(independent)), independent.astype(float), softness=1.0)
    return DiagonalRidge(Rows(present, posterior.representatives, scaler), posterior)


def repeats_label(scores: np.ndarray, labels: np.ndarray, quality: np.ndarray) -> bool:
    """Whether the text backs doubted labels far more often than such labels are right."""
    doubted = (quality <= max(0.5, np.quantile(quality, 0.05))) & scores.any(axis=1)
    agrees = scores[:, :-1].argmax(axis=1) == labels
    return (agrees - quality)[doubted].sum() > constants.EXCESS_AGREEMENT * doubted.sum()


def _query_words(present: Any, labels: np.ndarray) -> np.ndarray:
    """Mask the words that nearly all of one class's captions hold."""
    captioned = np.flatnonzero(np.diff(present.indptr))
    members = sparse.csr_array(
        (np.ones(len(captioned)), (labels[captioned], captioned)), (labels.max() + 1, len(labels))
    )
    counts = (members @ present).tocoo()
    common = (counts.data >= constants.QUERY_RATE * members.sum(axis=1)[counts.row]) & (
        counts.data > 2
    )
    return np.bincount(counts.col[common], minlength=present.shape[1]) > 0


def _column_basis(text: Any, posterior: LabelPosterior, landmarks: np.ndarray) -> Basis:
    """A linear basis over the columns that the given label does not all but decide."""
    index, weights, labels = posterior.representatives, posterior.weights, posterior.labels
    columns = describe_columns(text, index, weights)
    shares = weights / np.bincount(labels, weights)[labels]
    class_means = sparse.csr_array((shares, (labels, index)), (labels.max() + 1, len(index))) @ text
    offsets = (class_means.toarray() if sparse.issparse(text) else class_means) - columns.centre
    independent = posterior.frequencies @ offsets**2 < constants.QUERY_RATE * columns.deviation**2
    scaler = columns.scaler(one_unit=False)
    scaler = replace(scaler, scale=scaler.scale * independent)
    return Basis(Rows(text, index, scaler, single=True), weights, landmarks)
