"""`wsdg predict` and `wsdg evaluate`: a saved model on new items."""

from pathlib import Path
from typing import Any

import click

from wsdg.cli.console import say
from wsdg.cli.inputs import EXISTING, EXISTING_FILE, label_option, reading_options
from wsdg.messages import counted
from wsdg.outputs import check_replaceable, csv_signature, write_together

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

    SOURCE is anything that `fit` takes. Also gives each class's accuracy, a confusion table, and
    for pictures the accuracy of the class names alone.

    \b
      wsdg evaluate out/model.wsdg checked-photos/
    """
    from wsdg.cli.evaluation import summary
    from wsdg.workflow import evaluating

    for line in summary(evaluating.evaluate(model_path, origin, label, encoder, **reading)):
        say(line)
