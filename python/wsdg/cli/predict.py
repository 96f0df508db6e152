"""`wsdg predict` and `wsdg evaluate`: a saved model on new items."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from wsdg.cli.console import counted, remark, say
from wsdg.cli.inputs import EXISTING, EXISTING_FILE, Reader, label_option, reading_options
from wsdg.cli.outputs import check_replaceable, csv_signature, write_together

if TYPE_CHECKING:
    from wsdg.sources import Source

COLUMNS = ("id", "label", "confidence", "in_scope")
CLASSES_SHOWN = 20
RECORDED = {"encoder": dict, "columns": list, "format": str, "label": str, "id": str}

model_argument = click.argument("model_path", metavar="MODEL", type=EXISTING_FILE)
source_argument = click.argument("origin", metavar="SOURCE", type=EXISTING)
encoder_option = click.option(
    "--encoder", metavar="NAME", help="Where the model's encoder is now, if it has moved."
)


@click.command()
@model_argument
@source_argument
@click.option(
    "-o",
    "--output",
    default="-",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="The CSV file to write.  [default: standard output]",
)
@encoder_option
@reading_options
def predict(
    model_path: Path, origin: Path, output: Path, encoder: str | None, **reading: Any
) -> None:
    """Label new items, as CSV with the columns id, label, confidence and in_scope.

    SOURCE is anything that `fit` takes, a flat folder, or one picture or video. `confidence` is
    the chance of the label, and `in_scope` the chance that the item is of any of the classes.

    \b
      wsdg predict out/model.wsdg new-photos/ -o predictions.csv
    """
    import pandas as pd

    from wsdg import load
    from wsdg.spreadsheet import csv_bytes

    check_replaceable(output, csv_signature(COLUMNS), [model_path, origin])
    reader = Reader(**reading)
    model = load(model_path)
    metadata = _metadata(model, encoder)
    source = reader.load_like(origin, metadata, model.n_features_in_, labelled=False)
    features = _features(model, source)
    chances = model.predict_proba(features)
    labels = _spelled(model.classes_[chances.argmax(axis=1)])
    values = [source.ids, labels, chances.max(axis=1), model.in_scope_proba(features)]
    table = csv_bytes(pd.DataFrame(dict(zip(COLUMNS, values, strict=True))))
    if output == Path("-"):
        click.echo(table, nl=False)
    else:
        output.parent.mkdir(parents=True, exist_ok=True)
        write_together({output: lambda path: path.write_bytes(table)})
        say(f"Wrote {counted(len(source), 'prediction')} to {output}.")


@click.command()
@model_argument
@source_argument
@label_option
@encoder_option
@reading_options
def evaluate(
    model_path: Path, origin: Path, label: str | None, encoder: str | None, **reading: Any
) -> None:
    """Measure a model's accuracy on items whose labels are right.

    SOURCE is anything that `fit` takes.

    \b
      wsdg evaluate out/model.wsdg checked-photos/
    """
    import pandas as pd

    from wsdg import load

    model = load(model_path)
    metadata = _metadata(model, encoder)
    if label is None and origin.suffix.lower() == metadata.get("format"):
        label = metadata.get("label")
    source = Reader(**reading).load_like(origin, metadata, model.n_features_in_, label=label)
    classes = _spelled(model.classes_)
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
    right = truth == _spelled(model.predict(_features(model, source)))
    by_class = right.groupby(truth).agg(["mean", "size"]).sort_values("mean", kind="stable")
    say(f"Accuracy: {right.mean():.1%} ({right.sum():,} of {len(right):,})")
    say(f"Balanced accuracy: {by_class['mean'].mean():.1%}")
    say(f"\n{'right':>7} {'items':>8}  class, worst first")
    for name, share, size in by_class.head(CLASSES_SHOWN).itertuples():
        say(f"{share:7.1%} {size:8,}  {name}")
    if len(by_class) > CLASSES_SHOWN:
        say(f"and {len(by_class) - CLASSES_SHOWN:,} more")


def _metadata(model: Any, encoder: str | None) -> dict[str, Any]:
    """What `fit` recorded. A model saved from Python may know its columns, or nothing."""
    columns = list(getattr(model, "feature_names_in_", [])) or None
    metadata: dict[str, Any] = {"columns": columns}
    recorded = getattr(model, "metadata_", None)
    if isinstance(recorded, dict):  # From Python, it may hold anything under these names.
        metadata |= {k: v for k, v in recorded.items() if isinstance(v, RECORDED.get(k, ()))}
    if encoder:  # The record's digest makes sure that it is still the same encoder.
        record = metadata.get("encoder")
        metadata["encoder"] = record | {"name": encoder} if record else encoder
    return metadata


def _features(model: Any, source: Source) -> Any:
    """The source's features, named if the model was fitted to named ones."""
    import pandas as pd

    if hasattr(model, "feature_names_in_") and source.columns:
        return pd.DataFrame(source.features, columns=model.feature_names_in_, copy=False)
    return source.features


def _spelled(labels: Any) -> list[str]:
    """Labels as the loaders spell them: a model from Python may have 2.0 where a file has 2."""
    from wsdg.sources.source import as_label

    return [as_label(label) for label in labels.tolist()]


def _other_spelling(label: str) -> str:
    whole = label.removesuffix(".0")
    if not whole.removeprefix("-").isdecimal():
        return label
    return f"{whole}.0" if whole == label else whole
