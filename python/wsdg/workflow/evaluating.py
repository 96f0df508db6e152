"""A saved model's predictions beside labels that are known to be right."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wsdg.messages import counted, remark
from wsdg.report.copies import copies_of_training
from wsdg.storage import load
from wsdg.workflow.predicting import features_for, recorded, spelled
from wsdg.workflow.reading import Reader


def evaluate(
    model_path: Path, origin: Path, label: str | None, encoder: str | None, **reading: Any
) -> pd.DataFrame:
    """Each labelled item's `truth` and `predicted` label.

    Where the model can tell, `by_name` is what the class names alone predict, and `copy` marks
    the copies of training pictures.
    """
    model = load(model_path)
    metadata = recorded(model, encoder)
    if label is None and origin.suffix.lower() == metadata.get("format"):
        label = metadata.get("label")
    reader = Reader(**reading)
    source = reader.load_like(origin, metadata, model.n_features_in_, label=label, part="test")
    labelled = np.flatnonzero([name != "" for name in source.labels or []])
    if not len(labelled):
        raise ValueError(f"No item in {origin} has a label to compare with.")
    if len(labelled) < len(source):
        remark(f"Left out: {counted(len(source) - len(labelled), 'item')} without a label.")
        source = source.take(labelled)

    merged = {k: v for k, v in metadata.get("merged", {}).items() if isinstance(v, str)}
    labels = [merged.get(name, name) for name in source.labels or []]
    items = pd.DataFrame({"truth": _as_classes(labels, model.classes_, origin)})
    items["predicted"] = spelled(model.predict(features_for(model, source)))
    if len(model.classes_) == 1:
        share = (model.in_scope_proba(source.features) >= 0.5).mean()
        remark(
            f"The model has one class, so it gives every item that label. In scope: {share:.1%}."
        )
    if (prior := getattr(model, "name_prior_", None)) is not None:
        by_name = prior.logits(source.features).argmax(axis=1)
        items["by_name"] = spelled(model.classes_[by_name])
    copies = copies_of_training(source, metadata.get("signatures"), reading.get("cache"))
    if copies is not None:
        items["copy"] = copies
    return items


def _as_classes(labels: list[str], model_classes: np.ndarray, origin: Path) -> pd.Series:
    """The labels as the model spells them."""
    classes = spelled(model_classes)
    # pandas writes the class 2 as 2.0 in one table and as 2 in the next.
    by_spelling = {_other_spelling(name): name for name in classes} | {
        name: name for name in classes
    }
    truth = pd.Series([by_spelling.get(name, name) for name in labels], dtype=object)
    unknown = truth[~truth.isin(classes)]
    if len(unknown) == len(truth):
        raise ValueError(
            f"None of the labels in {origin}, such as {truth[0]!r}, is one of the model's "
            f"classes, such as {classes[0]!r}."
        )
    if len(unknown):
        remark(
            f"Counted as wrong: {counted(len(unknown), 'item')} of classes that the model does "
            f"not have, such as {unknown.iloc[0]!r}."
        )
    return truth


def _other_spelling(label: str) -> str:
    whole = label.removesuffix(".0")
    if not whole.removeprefix("-").isdecimal():
        return label
    return f"{whole}.0" if whole == label else whole
