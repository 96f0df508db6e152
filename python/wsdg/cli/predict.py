"""`wsdg predict` and `wsdg evaluate`: a saved model on new items."""

from pathlib import Path
from typing import Any

import click

from wsdg.cli.console import say
from wsdg.cli.inputs import EXISTING, EXISTING_FILE, label_option, reading_options
from wsdg.messages import counted
from wsdg.outputs import check_replaceable, csv_signature, write_together

CLASSES_SHOWN = 20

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
    from wsdg.spreadsheet import csv_bytes
    from wsdg.workflow import predicting

    check_replaceable(output, csv_signature(predicting.COLUMNS), [model_path, origin])
    predictions = predicting.predict(model_path, origin, encoder=encoder, **reading)
    table = csv_bytes(predictions)
    if output == Path("-"):
        click.echo(table, nl=False)
    else:
        output.parent.mkdir(parents=True, exist_ok=True)
        write_together({output: lambda path: path.write_bytes(table)})
        say(f"Wrote {counted(len(predictions), 'prediction')} to {output}.")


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
    from wsdg.workflow import evaluating

    items = evaluating.evaluate(model_path, origin, label, encoder, **reading)
    truth, right = items["truth"], items["truth"] == items["predicted"]
    by_class = right.groupby(truth).agg(["mean", "size"]).sort_values("mean", kind="stable")
    say(f"Accuracy: {right.mean():.1%} ({right.sum():,} of {len(right):,})")
    say(f"Balanced accuracy: {by_class['mean'].mean():.1%}")
    say(f"\n{'right':>7} {'items':>8}  class, worst first")
    for name, share, size in by_class.head(CLASSES_SHOWN).itertuples():
        say(f"{share:7.1%} {size:8,}  {name}")
    if len(by_class) > CLASSES_SHOWN:
        say(f"and {len(by_class) - CLASSES_SHOWN:,} more")
