"""`wsdg.predict`: a model on new items."""

import os
from collections.abc import Sequence
from typing import Any

import pandas as pd

from wsdg.estimator import BaseClassifier
from wsdg.sources import Source
from wsdg.sources.source import as_label
from wsdg.storage import load
from wsdg.workflow.reading import Reader

COLUMNS = ("id", "label", "confidence", "in_scope")
RECORDED = {
    "encoder": dict,
    "columns": list,
    "format": str,
    "label": str,
    "id": str,
    "schema": dict,
}


def predict(
    model: BaseClassifier | str | os.PathLike[str],
    items: str | os.PathLike[str] | pd.DataFrame | Sequence[Any],
    *,
    encoder: str | None = None,
    quiet: bool = True,
    **reading: Any,
) -> pd.DataFrame:
    """Label new items: a source's path, a DataFrame, or a list of paths, bytes or PIL images."""
    fitted = model if isinstance(model, BaseClassifier) else load(model)
    metadata = recorded(fitted, encoder)
    reader = Reader(quiet=quiet, **reading)
    source = reader.load_like(items, metadata, fitted.n_features_in_, labelled=False)
    features = features_for(fitted, source)
    chances = fitted.predict_proba(features)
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
