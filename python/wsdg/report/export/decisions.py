"""Which items are kept, and under which label: a person's verdict, or else the model's."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from wsdg.report.findings import VERDICTS
from wsdg.review import Review
from wsdg.review.files import Entry
from wsdg.review.fingerprints import fingerprints, parts_of
from wsdg.review.matching import Matcher
from wsdg.review.spelling import Spellings
from wsdg.sources import Source
from wsdg.sources.source import listed
from wsdg.spreadsheet import unmarked

NOT_LISTED = "not in labels.csv: unreadable in the fit, or added or changed since"

_NEEDED = ("id", "label", "quality", "verdict", "suggested", "fingerprint")
_OPTIONAL = ("new_label", "reason", "duplicate_of")


def findings_by_row(labels: pd.DataFrame, source: Source, origin: str) -> pd.DataFrame:
    """The text of labels.csv for each item that is as the fit saw it, by its row in `source`."""
    assert source.labels is not None
    labels = labels.rename(columns=str.lower)
    if missing := [name for name in _NEEDED if name not in labels]:
        raise ValueError(
            f"{origin} has no column {listed(missing)}. --labels takes the labels.csv of "
            "`wsdg fit`, and --reviewed the file that the page saves."
        )
    labels = labels.reindex(columns=[*_NEEDED, *_OPTIONAL], fill_value="")
    codes = fingerprints(source)
    matcher = Matcher(source, codes)
    entries = [
        Entry(id, "", "", code.lower()) for id, code in labels[["id", "fingerprint"]].to_numpy()
    ]
    followed = matcher.follow(entries)

    def row_of(entry: Entry) -> int:
        try:
            row = matcher.row(entry, followed)
        except ValueError as error:
            raise ValueError(f"{origin}: {entry.id!r} {error}") from None
        parts = parts_of(entry.fingerprint)
        return -1 if row is None or (parts and parts.label != matcher.label_code(row)) else row

    found = labels.set_axis(pd.Index(list(map(row_of, entries)), dtype=int))
    found = found[(found.index >= 0) & ~found.index.duplicated()].sort_index()
    if found.empty:
        raise ValueError(
            f"{origin} is about other data: none of its items is in this source with the same "
            "content and label. Give the source, and the reading options, that the fit had."
        )
    spellings = Spellings([*source.labels, *map(unmarked, found["new_label"].unique())])

    def class_of(cell: str) -> str:
        try:
            return cell and spellings.class_of(Entry("", "", cell, is_vouched=True))
        except ValueError:
            raise ValueError(
                f"{origin} names the class {cell[:60]!r}, which a spreadsheet seems to have "
                "rewritten (007 as 7, say). Fit again with this file as --reviewed, and export "
                "from the new labels.csv."
            ) from None

    for name in ("label", "suggested"):
        found[name] = found[name].map({cell: class_of(cell) for cell in found[name].unique()})
    return found


def merged_labels(found: pd.DataFrame, source: Source) -> dict[str, str]:
    """What the fit's --merge made of the source's labels. It changed every item of a label."""
    own = np.array(source.labels, object)[found.index]
    merged = {}
    for label, names in found["label"].groupby(own).unique().items():
        if len(names) > 1 or (label and not names[0]):
            raise ValueError(
                f"Items labelled {label!r} have the labels {listed(list(names))} in labels.csv. "
                "To correct a label there, leave 'label' as it was and fill in 'new_label'."
            )
        if names[0] != label:
            merged[str(label)] = names[0]
    return merged


def decide(found: pd.DataFrame, review: Review, unique: bool) -> pd.DataFrame:
    """For each row of the source: its id, given label, label, who decided, and why it is left out.

    `copies` is shared by a set of copies. With `unique`, only the surest item of each set is kept.
    """
    found = found.reindex(range(len(review.given)), fill_value="")
    verdict, given = found["verdict"].str.lower(), np.array(review.given, object)
    if odd := sorted(set(verdict) - {"", *VERDICTS}):
        raise ValueError(
            f"labels.csv has the verdict {listed(odd)}. Your own verdicts go under 'review'."
        )
    corrected = (verdict == "mislabelled") & (found["suggested"] != "")
    items = pd.DataFrame({"id": review.source.ids, "given_label": given}, dtype=object)
    items["label"] = np.select([verdict == "ok", corrected], [given, found["suggested"]], "")
    items["decided_by"] = np.where(verdict == "", "", "model")
    why = verdict.str.replace("-", " ") + (": " + found["reason"]).where(found["reason"] != "", "")
    items["left_out"] = why.where(verdict != "", NOT_LISTED).where(items["label"] == "", "")

    rows, verdicts = list(review.verdicts), review.verdicts.items()
    labels = ["" if action == "drop" else new or given[row] for row, (action, new) in verdicts]
    items.loc[rows, "label"] = labels
    items.loc[rows, "decided_by"] = "you"
    items.loc[rows, "left_out"] = ["" if label else "you dropped it" for label in labels]

    items["copies"] = _copy_sets(found, review)
    if unique:
        quality = pd.to_numeric(found["quality"].str.replace(",", "."), errors="coerce")
        sureness = quality.where(items["decided_by"] != "you", 2)
        kept = items.loc[sureness.sort_values(ascending=False, kind="stable").index]
        kept = kept[kept["label"] != ""]
        surest = kept.groupby("copies")["id"].transform("first")[kept.duplicated("copies")]
        items.loc[surest.index, "label"] = ""
        items.loc[surest.index, "left_out"] = "a copy of " + surest
    return items


def _copy_sets(found: pd.DataFrame, review: Review) -> np.ndarray:
    """Join each item to the one in its `duplicate_of`, and to any file of the same content."""
    n = len(found)
    original = found["duplicate_of"].where(found["duplicate_of"] != "", found["id"])
    own = np.arange(n)
    names = np.where(original == "", own, n + pd.factorize(original)[0])
    contents = (
        own if review.source.digests is None else pd.factorize(np.array(review.source.digests))[0]
    )
    links = np.r_[own, own], np.r_[names, 2 * n + contents]
    graph = sparse.coo_array((np.ones(2 * n), links), shape=(3 * n, 3 * n))
    return connected_components(graph, directed=False)[1][:n]
