"""`wsdg fit`: from a source to a model, labels.csv and the review page."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from wsdg.cli.console import say
from wsdg.cli.inputs import EXISTING, EXISTING_FILE, feature_option, label_option, reading_options
from wsdg.messages import counted
from wsdg.outputs import LABELS, MODEL, PAGE

if TYPE_CHECKING:
    from wsdg.report.findings import Findings


@click.command()
@click.argument("origin", metavar="SOURCE", type=EXISTING)
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help=f"The folder for {MODEL}, {LABELS} and {PAGE}.",
)
@label_option
@feature_option
@click.option("--text", metavar="COLUMN", help="The column of captions, used only in training.")
@click.option("--no-text", is_flag=True, help="Do not learn from the captions beside pictures.")
@click.option(
    "--describe",
    metavar="CLASS=WORDS",
    multiple=True,
    help='Better words for a class, such as "jaguar=a jaguar, the big cat". Repeatable.',
)
@click.option("--no-names", is_flag=True, help="Do not take the classes' names as evidence.")
@click.option(
    "--merge",
    metavar="A,B=CLASS",
    multiple=True,
    help="Join these labels into one class. Repeatable.",
)
@click.option(
    "--reviewed",
    multiple=True,
    type=EXISTING_FILE,
    help="Pin the verdicts saved from the page. Repeatable; later files win.",
)
@click.option("--target", metavar="SOURCE", type=EXISTING, help="Unlabelled items to adapt to.")
@click.option(
    "--encoder",
    metavar="NAME",
    help="A Hugging Face name or a folder.  [default: SigLIP 2 beside DINOv2]",
)
@click.option("--domains", metavar="N", type=click.IntRange(1), help="How many.  [default: auto]")
@click.option("--kernel", type=click.Choice(["linear", "rbf"]), help="[default: auto]")
@click.option("--seed", metavar="N", type=click.IntRange(0, 2**32 - 1), help="The random seed.")
@click.option("-j", "--jobs", metavar="N", type=click.IntRange(1), help="Threads for training.")
@reading_options
def fit(origin: Path, output: Path, **options: Any) -> None:
    """Train on labels that may be wrong, and report the suspects.

    SOURCE is a folder, zip or tar with a subfolder of pictures or videos for each class; a table
    (CSV, Excel, JSON Lines, Parquet) of features or of paths; or a .npz, .mat or .npy file.

    \b
      wsdg fit photos/ -o out/
      wsdg fit products.csv --label category --id sku --text title -o out/
      wsdg fit photos/ -o out/ --reviewed photos-review.csv
    """
    import wsdg

    _summarise(wsdg.fit(origin, output=output, **options).findings, output)


def _summarise(findings: Findings, output: Path) -> None:
    from wsdg.domains.styles import numbered
    from wsdg.report.summary import advice, class_table

    items = findings.items
    verdicts, reviews = items["verdict"].value_counts(), items["review"].value_counts()
    classes = f"{len(findings.classes):,} class{'es' * (len(findings.classes) > 1)}"
    domains = counted(items["domain"].nunique(), "domain")
    if findings.domain_names != numbered(len(findings.domain_names)):
        domains += f" ({', '.join(findings.domain_names)})"
    say(
        f"{len(items):,} items in {classes} and {domains}: {verdicts.get('ok', 0):,} look right, "
        f"{verdicts.get('mislabelled', 0):,} mislabelled, "
        f"{verdicts.get('out-of-scope', 0):,} out of scope"
        + (f", {verdicts['unlabelled']:,} without a label." if "unlabelled" in verdicts else ".")
    )
    if (items["review"] != "").any():
        say(
            f"Your review: {reviews.get('keep', 0):,} kept, "
            f"{reviews.get('relabel', 0):,} relabelled, {reviews.get('drop', 0):,} dropped."
        )
    for line in [*class_table(findings), *advice(findings)]:
        say(line)
    say(f"  {output / PAGE}  open in a browser to review the suspects")
    say(f"  {output / LABELS}   every item, worst first")
    say(f"  {output / MODEL}   for `wsdg predict`")
