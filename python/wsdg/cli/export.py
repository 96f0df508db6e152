"""`wsdg export`: from a source and a fit's labels to a clean data set."""

from pathlib import Path
from typing import Any

import click

from wsdg.cli.console import say
from wsdg.cli.inputs import EXISTING, EXISTING_FILE, label_option, reading_options
from wsdg.messages import counted


@click.command()
@click.argument("origin", metavar="SOURCE", type=EXISTING)
@click.option("--labels", required=True, type=EXISTING_FILE, help="The labels.csv of `wsdg fit`.")
@click.option(
    "-o", "--output", required=True, type=click.Path(path_type=Path), help="A new or empty folder."
)
@click.option("--test", metavar="SHARE", type=float, help="Set this share aside, such as 0.2.")
@click.option(
    "--reviewed",
    multiple=True,
    type=EXISTING_FILE,
    help="Verdicts saved from the page since the fit. Repeatable; later files win.",
)
@click.option("--unique", is_flag=True, help="Keep one item of each set of copies.")
@click.option("--seed", metavar="N", type=click.IntRange(0), default=0, help="For the split.")
@label_option
@reading_options
def export(origin: Path, labels: Path, output: Path, **options: Any) -> None:
    """Write the kept items, under their corrected labels.

    Pictures and videos go in a folder for each class, and a table keeps all its columns. Your
    verdicts win over the model's. SOURCE is never changed.

    \b
      wsdg export photos/ --labels out/labels.csv -o clean/ --test 0.2
    """
    from wsdg.workflow import exporting

    manifest = exporting.export(origin, labels, output, **options)
    kept = manifest[manifest["label"] != ""]
    classes, tested = kept["label"].nunique(), (kept["split"] == "test").sum()
    written = f"{counted(len(kept), 'item')} of {classes:,} class{'es' * (classes > 1)}"
    say(f"Wrote {written} to {output}" + (f", {tested:,} of them to test on." if tested else "."))
    say(
        f"Relabelled {(kept['label'] != kept['given_label']).sum():,}, and left out "
        f"{len(manifest) - len(kept):,}: {output / exporting.MANIFEST} says which, and why."
    )
