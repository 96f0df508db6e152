"""`wsdg.predict`: a model on new items."""

import os
import shlex
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from wsdg.adaptation import plainly_shifted
from wsdg.estimator import BaseClassifier
from wsdg.features.blocks import sample_rows
from wsdg.features.rows import Rows
from wsdg.sources import Source
from wsdg.sources.source import as_label
from wsdg.storage import load
from wsdg.workflow.reading import Reader

COLUMNS = ("id", "label", "confidence", "in_scope")
SHIFT_ROWS = 2000
RECORDED = {
    "encoder": dict,
    "columns": list,
    "format": str,
    "label": str,
    "id": str,
    "schema": dict,
    "merged": dict,
    "signatures": np.ndarray,
}


def predict(
    model: BaseClassifier | str | os.PathLike[str],
    items: str | os.PathLike[str] | pd.DataFrame | Sequence[Any],
    *,
    encoder: str | None = None,
    quiet: bool = True,
    **reading: Any,
) -> pd.DataFrame:
    """Label new items: a source's path, a DataFrame, or a list of paths, bytes or PIL images.

    Unless `quiet`, a note says so when the items are plainly unlike the training ones.
    """
    fitted = model if isinstance(model, BaseClassifier) else load(model)
    metadata = recorded(fitted, encoder)
    reader = Reader(quiet=quiet, **reading)
    source = reader.load_like(items, metadata, fitted.n_features_in_, labelled=False)
    if not len(source):
        return pd.DataFrame(columns=COLUMNS)
    features = features_for(fitted, source)
    chances = fitted.predict_proba(features)
    if not quiet and _worth_adapting(fitted, source.features, chances):
        reader.note(_shift_notice(items))
    labels = spelled(fitted.classes_[chances.argmax(axis=1)])
    values = [source.ids, labels, chances.max(axis=1), fitted.in_scope_proba(features)]
    return pd.DataFrame(dict(zip(COLUMNS, values, strict=True)))


def recorded(model: Any, encoder: str | None) -> dict[str, Any]:
    """What `fit` recorded. A model saved from Python may know its columns, or nothing."""
    columns = list(getattr(model, "feature_names_in_", [])) or None
    metadata: dict[str, Any] = {"columns": columns}
    saved = getattr(model, "metadata_", None)
    if isinstance(saved, dict):  # From Python, it may hold anything under these names.
        metadata |= {k: v for k, v in saved.items() if isinstance(v, RECORDED.get(k, ()))}
    if encoder:  # The record's digest makes sure that it is still the same encoder.
        record = metadata.get("encoder")
        metadata["encoder"] = record | {"name": encoder} if record else encoder
    return metadata


def features_for(model: Any, source: Source) -> Any:
    """The source's features, named if the model was fitted to named ones."""
    if hasattr(model, "feature_names_in_") and source.columns:
        return pd.DataFrame(source.features, columns=model.feature_names_in_, copy=False)
    return source.features


def spelled(labels: Any) -> list[str]:
    """Labels as the loaders spell them: a model from Python may have 2.0 where a file has 2."""
    return [as_label(label) for label in labels.tolist()]


def _worth_adapting(model: BaseClassifier, X: Any, chances: np.ndarray) -> bool:
    """An adapted model is never told to adapt: these may be the very items that it adapted to."""
    adapted = model.adaptation_ is not None and model.adaptation_.projection.any()
    if adapted or model.kernel == "precomputed" or len(model.classes_) < 2:
        return False
    sample = sample_rows(np.arange(X.shape[0]), SHIFT_ROWS, np.random.default_rng(0))
    points = Rows(X, sample, model.decision_.scaler).points()[:]
    return plainly_shifted(points, chances[sample], model.source_)


def _shift_notice(items: Any) -> str:
    if isinstance(items, str | os.PathLike):
        how = f"\n  wsdg fit SOURCE -o DIR --target {shlex.quote(os.fspath(items))}"
    else:
        how = " wsdg.fit(source, target=items)"
    return (
        "Note: these items differ from the training ones as a group, as they would from another "
        "camera or place. Adapting to them needs no labels, and often gains accuracy. "
        f"Repeat the fit with them as its target:{how}"
    )
