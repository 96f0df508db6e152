"""A saved model's predictions beside labels that are known to be right."""

from pathlib import Path
from typing import Any

import pandas as pd

from wsdg.messages import counted, remark
from wsdg.storage import load
from wsdg.workflow.predicting import features_for, recorded, spelled
from wsdg.workflow.reading import Reader


def evaluate(
    model_path: Path, origin: Path, label: str | None, encoder: str | None, **reading: Any
) -> pd.DataFrame:
    """Each item's `truth` and `predicted` label."""
    model = load(model_path)
    metadata = recorded(model, encoder)
    if label is None and origin.suffix.lower() == metadata.get("format"):
        label = metadata.get("label")
    source = Reader(**reading).load_like(origin, metadata, model.n_features_in_, label=label)
    classes = spelled(model.classes_)
    # pandas writes the class 2 as 2.0 in one table and as 2 in the next.
    by_spelling = {_other_spelling(name): name for name in classes} | {
        name: name for name in classes
    }
    truth = pd.Series([by_spelling.get(name, name) for name in source.labels or []], dtype=object)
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
    predicted = spelled(model.predict(features_for(model, source)))
    return pd.DataFrame({"truth": truth, "predicted": predicted})


def _other_spelling(label: str) -> str:
    whole = label.removesuffix(".0")
    if not whole.removeprefix("-").isdecimal():
        return label
    return f"{whole}.0" if whole == label else whole
