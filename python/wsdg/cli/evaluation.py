"""The lines that `wsdg evaluate` prints."""

from collections.abc import Iterator

import pandas as pd

from wsdg.messages import counted

CLASSES_SHOWN = 20


def summary(items: pd.DataFrame) -> Iterator[str]:
    """From the table that `workflow.evaluating.evaluate` returns."""
    truth, right = items["truth"], items["truth"] == items["predicted"]
    by_class = right.groupby(truth).agg(["mean", "size"]).sort_values("mean", kind="stable")
    yield f"Accuracy: {_share(right)}"
    yield f"Balanced accuracy: {by_class['mean'].mean():.1%}"
    if "by_name" in items:
        yield f"The class names alone, with no training: {_share(items['by_name'] == truth)}"
    if "copy" in items and items["copy"].any():
        new = right[~items["copy"]]
        yield (
            f"Copies of training pictures: {items['copy'].sum():,} of {len(items):,}. "
            + (f"Accuracy without them: {_share(new)}" if len(new) else "Test on new ones.")
        )

    yield f"\n{'right':>7} {'items':>8}  class, worst first"
    for name, share, size in by_class.head(CLASSES_SHOWN).itertuples():
        yield f"{share:7.1%} {size:8,}  {name}"
    if len(by_class) > CLASSES_SHOWN:
        yield f"and {len(by_class) - CLASSES_SHOWN:,} more"

    classes = sorted({*truth, *items["predicted"]})
    if len(classes) <= CLASSES_SHOWN:
        yield from _confusion_table(items, classes)
    elif not right.all():
        yield from _commonest_confusions(items[~right])


def _share(right: pd.Series) -> str:
    return f"{right.mean():.1%} ({right.sum():,} of {len(right):,})"


def _confusion_table(items: pd.DataFrame, classes: list[str]) -> Iterator[str]:
    """Columns are numbered and names come last, so that names of any length leave it aligned."""
    counts = pd.crosstab(items["truth"], items["predicted"]).reindex(classes, columns=classes)
    counts = counts.fillna(0).astype(int)
    width = len(str(max(counts.max(axis=None), len(classes)))) + 2
    yield "\nConfusion table: a row for each true class, a column for each predicted one"
    yield "".join(f"{number:>{width}}" for number in range(1, len(classes) + 1))
    for number, (name, *row) in enumerate(counts.itertuples(), 1):
        cells = "".join(f"{count or '.':>{width}}" for count in row)
        yield f"{cells if any(row) else ' ' * len(cells)}  {number:>2} {name}"


def _commonest_confusions(wrong: pd.DataFrame) -> Iterator[str]:
    pairs = wrong.groupby(["truth", "predicted"]).size().sort_values(ascending=False, kind="stable")
    yield f"\n{'items':>8}  confusion, commonest first"
    for (truth, predicted), count in pairs.head(CLASSES_SHOWN).items():
        yield f"{count:8,}  {truth}, taken for {predicted}"
    if len(pairs) > CLASSES_SHOWN:
        yield f"and {counted(len(pairs) - CLASSES_SHOWN, 'more pair')}"
