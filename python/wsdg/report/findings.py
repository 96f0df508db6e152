"""A fitted model's view of its training items, joined with the user's own verdicts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from wsdg.report.copies import Likeness, compare
from wsdg.report.groups import find_groups
from wsdg.report.merging import alike_classes
from wsdg.review import Review
from wsdg.review.files import SETTLED
from wsdg.sources import Source
from wsdg.spreadsheet import FRAGILE, as_text, csv_bytes

COLUMNS = (
    *("id", "label", "quality", "verdict", "suggested", "domain"),
    *("review", "new_label", "fingerprint", "reason", "group", "duplicate_of"),
)
VERDICTS = ("ok", "mislabelled", "out-of-scope", "unlabelled")

_OWN_REASONS = {"keep": "", "relabel": "you relabelled it", "drop": "you dropped it"}


@dataclass(frozen=True)
class Findings:
    source: Source
    items: pd.DataFrame
    """COLUMNS, typicality and confidence; worst first, and indexed by the row in `source`."""
    classes: pd.DataFrame
    """By class, as given: its size, how many items are flagged, and its estimated noise."""
    alike_classes: list[list[str]]
    domain_names: list[str]
    likeness: Likeness
    found_signal: bool

    def labels_csv(self) -> bytes:
        new_label = [as_text(label, FRAGILE) for label in self.items["new_label"].tolist()]
        quality = ["" if np.isnan(value) else f"{value:.6g}" for value in self.items["quality"]]
        return csv_bytes(self.items[list(COLUMNS)].assign(new_label=new_label, quality=quality))


def collect(model: Any, review: Review, likeness: Likeness | None = None) -> Findings:
    """List every item of the source.

    The model was fitted to `review.rows()`. Any rows after those were dropped ones.
    """
    source, rows = review.source, review.rows()
    likeness = likeness or compare(source)
    issues = model.label_issues().sort_index().iloc[: len(rows)].set_axis(rows)
    items = pd.DataFrame({"id": source.ids, "label": review.given}, dtype=object).assign(
        quality=issues["quality"].astype(float),
        verdict=issues["verdict"].astype(object),
        suggested=issues["suggested"].astype(object),
        domain=issues["domain"].astype("Int64"),
        review="",
        new_label="",
        fingerprint=review.fingerprints,
        reason=issues["reason"].astype(object),
        typicality=pd.Series(model.domain_typicality_[: len(rows)], index=rows),
        confidence=np.nan,
    )
    for name in ("suggested", "reason"):
        items[name] = items[name].where(items[name].notna(), "")
    _suggest_missing_labels(items, model, source)
    _settle(items, review)
    items["group"] = find_groups(items, likeness.points)
    originals = items["id"].to_numpy()[likeness.first]
    items["duplicate_of"] = np.where(likeness.first == items.index, "", originals)
    return Findings(
        source=source,
        items=items.sort_values(["quality", "confidence"], ascending=[True, False], kind="stable"),
        classes=_classes(items),
        alike_classes=alike_classes(review.labels(), likeness.points, source.features, rows),
        domain_names=list(model.domain_names_),
        likeness=likeness,
        found_signal=bool(model.found_signal_),
    )


def _suggest_missing_labels(items: pd.DataFrame, model: Any, source: Source) -> None:
    rows = np.flatnonzero(items["label"] == "")
    if not len(rows):
        return
    features = source.take(rows.tolist()).features
    chances, in_scope = model.predict_proba(features), model.in_scope_proba(features)
    items.loc[rows, "verdict"] = "unlabelled"
    items.loc[rows, "quality"] = np.nan
    items.loc[rows, "confidence"] = chances.max(axis=1) * in_scope
    items.loc[rows, "suggested"] = model.classes_[chances.argmax(axis=1)]
    items.loc[rows[in_scope < 0.5], "reason"] = "unlike any class"


def _settle(items: pd.DataFrame, review: Review) -> None:
    if not review.verdicts:
        return
    rows = list(review.verdicts)
    actions, new_labels = map(list, zip(*review.verdicts.values(), strict=True))
    for at, name in enumerate(("quality", "verdict")):
        items.loc[rows, name] = [SETTLED[action][at] for action in actions]
    items.loc[rows, "reason"] = [_OWN_REASONS[action] for action in actions]
    items.loc[rows, "review"] = actions
    items.loc[rows, "suggested"] = new_labels
    items.loc[rows, "new_label"] = new_labels


def _classes(items: pd.DataFrame) -> pd.DataFrame:
    """The noise is the expected share of wrong labels, which counts a person's verdicts too."""
    labelled = items[items["label"] != ""]
    by_class = labelled.assign(flagged=labelled["verdict"] != "ok").groupby("label")
    noise = 1 - by_class["quality"].mean()
    return pd.DataFrame(
        {"size": by_class.size(), "flagged": by_class["flagged"].sum(), "noise": noise}
    )
