"""A fitted model's view of its training items, joined with the user's own verdicts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from wsdg.review import Review
from wsdg.sources import Source
from wsdg.spreadsheet import FRAGILE, as_text, csv_bytes

COLUMNS = (
    *("id", "label", "quality", "verdict", "suggested", "domain"),
    *("review", "new_label", "fingerprint"),
)

# What a person's verdict makes of the label as it was given: its quality, and its verdict.
_SETTLED = {"keep": (1.0, "ok"), "relabel": (0.0, "mislabelled"), "drop": (0.0, "out-of-scope")}


@dataclass(frozen=True)
class Findings:
    source: Source
    items: pd.DataFrame  # COLUMNS and typicality, worst first, indexed by the row in `source`
    noise_rate: dict[str, float]  # by class
    found_signal: bool

    def labels_csv(self) -> bytes:
        new_label = [as_text(label, FRAGILE) for label in self.items["new_label"].tolist()]
        return csv_bytes(self.items[list(COLUMNS)].assign(new_label=new_label))


def collect(model: Any, review: Review) -> Findings:
    """List every item of the source, given the model that was fitted to `review.rows()`."""
    issues = model.label_issues().sort_index().set_axis(review.rows())
    items = pd.DataFrame({"id": review.source.ids, "label": review.given}, dtype=object).assign(
        quality=issues["quality"].astype(float),
        verdict=issues["verdict"].astype(object),
        suggested=issues["suggested"].astype(object),
        domain=issues["domain"].astype("Int64"),
        review="",
        new_label="",
        fingerprint=review.fingerprints,
        typicality=pd.Series(model.domain_typicality_, index=issues.index),
    )
    items["suggested"] = items["suggested"].where(items["suggested"].notna(), "")
    if review.verdicts:
        rows = list(review.verdicts)
        actions, new_labels = map(list, zip(*review.verdicts.values(), strict=True))
        items.loc[rows, "quality"] = [_SETTLED[action][0] for action in actions]
        items.loc[rows, "verdict"] = [_SETTLED[action][1] for action in actions]
        items.loc[rows, "review"] = actions
        items.loc[rows, "suggested"] = new_labels
        items.loc[rows, "new_label"] = new_labels
    return Findings(
        source=review.source,
        items=items.sort_values("quality", kind="stable"),
        noise_rate=dict(zip(model.classes_, np.asarray(model.noise_rate_).tolist(), strict=True)),
        found_signal=bool(model.found_signal_),
    )
