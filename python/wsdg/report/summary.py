"""The lines that tell what a fit found."""

from wsdg.report.findings import Findings
from wsdg.report.merging import merge_option
from wsdg.sources.source import listed

MAX_CLASSES_LISTED = 40
_NAME_CHARACTERS = 40


def class_table(findings: Findings) -> list[str]:
    """Each class with its size and estimated noise. Of very many, the noisiest."""
    classes = findings.classes
    shown = classes.nlargest(MAX_CLASSES_LISTED, "noise").sort_index()
    names = [name[:_NAME_CHARACTERS] for name in shown.index]
    width = max(map(len, ["class", *names]))
    lines = [f"  {'class':<{width}}  {'items':>7}  {'flagged':>7}  {'noise':>5}"]
    for name, (size, flagged, noise) in zip(names, shown.itertuples(index=False), strict=True):
        lines.append(f"  {name:<{width}}  {size:>7,}  {flagged:>7,}  {noise:>5.0%}")
    if len(classes) > len(shown):
        lines.append(f"  and {len(classes) - len(shown):,} with less noise, which the page lists")
    return lines


def advice(findings: Findings) -> list[str]:
    """What to do about classes that cannot be told apart, and about copies."""
    lines = [
        f"The classes {listed(classes)} cannot be told apart, so flags between them mean little. "
        f"If they are one class, fit again with {merge_option(classes)}"
        for classes in findings.alike_classes
    ]
    items = findings.items.sort_index()
    copies = items["duplicate_of"] != ""
    if count := int(copies.sum()):
        labels = items["label"].to_numpy()
        first = labels[findings.likeness.first]
        across = int(((labels != first) & (labels != "") & (first != "")).sum())
        found = (
            f"{count:,} items are copies of others" if count > 1 else "1 item is a copy of another"
        )
        lines.append(found + (f", {across:,} under another class." if across else "."))
    return lines
