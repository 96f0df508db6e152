"""Refuse a model whose parts do not fit together, before a later call trips over them."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from wsdg.estimator import BaseClassifier
from wsdg.storage.schema import RECORDS
from wsdg.verdicts import Verdicts

_FIELDS = {record.kind: record.fields.values() for record in RECORDS.values()}


def check_parts(model: BaseClassifier) -> None:
    """Raise some exception if the model is damaged."""
    scope, prior = getattr(model, "scope_", None), getattr(model, "name_prior_", None)
    _check_numbers((model.decision_, model.adaptation_, model.source_, scope, prior))
    _check_findings(model)
    n_classes, n_features, source = len(model.classes_), model.n_features_in_, model.source_
    _check_shapes(
        (model.classes_, (n_classes,)),
        (model.decision_.scaler.centre, (n_features,)),
        (getattr(model, "feature_names_in_", model.decision_.scaler.centre), (n_features,)),
        (source.sizes, (n_classes,)),
        (source.means, (n_classes, n_features)),
        (source.spread, ()),
    )
    if not np.isfinite(source.shares @ np.square(source.means, dtype=float) + source.spread).all():
        raise ValueError("its summary of the training rows is not finite")

    # Predicting uses every other part. Three rows show an array that broadcasts against one.
    rows = np.zeros((3, n_features), model.decision_.scaler.centre.dtype)
    logits = model._unadapted_logits(rows)
    if model.adaptation_ is not None:
        logits = model.adaptation_.apply(rows, logits)
    results = [
        (logits, (3, n_classes)),
        (model.decision_.in_scope(rows, n_classes), (3,)),
        (np.zeros(3) if scope is None else scope.in_scope(rows), (3,)),
        (logits if prior is None else prior.logits(rows), (3, n_classes)),
    ]
    _check_shapes(*results)
    if not all(np.isfinite(values).all() for values, _ in results):
        raise ValueError("its predictions are not finite")


def _check_findings(model: BaseClassifier) -> None:
    verdicts, n_classes, n_rows = model.verdicts_, len(model.classes_), len(model.label_quality_)
    if not isinstance(verdicts, Verdicts) or not isinstance(verdicts.keys, pd.Index | None):
        raise ValueError("its verdicts are of another kind")
    by_row = [model.label_quality_, model.selection_, model.domain_typicality_, *verdicts[:2]]
    by_row += [] if verdicts.reasons is None else [verdicts.reasons]
    if not all(isinstance(array, np.ndarray) for array in (*by_row, model.classes_)):
        raise ValueError("one of its arrays is of another kind")
    _check_shapes(
        *((array, (n_rows,)) for array in by_row),
        (model.label_quality_ if verdicts.keys is None else verdicts.keys, (n_rows,)),
        (model.domain_probabilities_[:, 0], (n_rows,)),
        (model.domain_names_, model.domain_probabilities_.shape[1:]),
        (model.noise_rate_, (n_classes,)),
        (model.confusion_, (n_classes, n_classes + 1)),
    )
    _check_numbers((model.label_quality_, model.domain_probabilities_))
    codes = verdicts.alternatives
    if codes.dtype.kind != "i" or codes.min() < 0 or codes.max() > n_classes:
        raise ValueError("its verdicts name classes that it does not have")
    if len(set(model.classes_.tolist())) < n_classes:
        raise ValueError("two of its classes have one name")


def _check_shapes(*pairs: tuple[Any, tuple[int, ...]]) -> None:
    if any(np.shape(array) != shape for array, shape in pairs):
        raise ValueError("the shapes of its arrays do not match")


def _check_numbers(part: Any) -> None:
    """All that a record holds must be real numbers, but for the name of a kernel."""
    if type(part) in _FIELDS:
        part = tuple(getattr(part, name) for name in _FIELDS[type(part)] if name != "kernel")
    if isinstance(part, tuple):
        for each in part:
            _check_numbers(each)
    elif part is not None:
        values = np.asarray(part.data if sparse.issparse(part) else part)
        if isinstance(part, list) or values.dtype.kind not in "biuf" or np.isnan(values).any():
            raise ValueError("it holds something else in place of numbers")
