"""The options that say how to read a source."""

from collections.abc import Callable
from pathlib import Path

import click

EXISTING = click.Path(exists=True, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

label_option = click.option(
    "--label", metavar="COLUMN", help="The table column, or .npz or .mat array, of labels."
)
feature_option = click.option(
    "--feature",
    "features",
    metavar="COLUMN",
    multiple=True,
    help="Also learn from this column, such as a text beside numbers. Repeatable.",
)

_READING_OPTIONS = [
    click.option("--id", metavar="COLUMN", help="The column that names each row."),
    click.option("--ignore", metavar="COLUMN", multiple=True, help="Not a feature. Repeatable."),
    click.option(
        "--pictures",
        metavar="FOLDER",
        type=click.Path(exists=True),
        help="Where the files are that a table names.",
    ),
    click.option("--sheet", metavar="NAME", help="The workbook's sheet, if it has several."),
    click.option("--header", metavar="A,B,...", help="The columns of a table that has no header."),
    click.option("--delimiter", metavar="CHAR", help="A table's separator.  [default: detected]"),
    click.option("--decimal", metavar="CHAR", help="A table's decimal mark.  [default: detected]"),
    click.option("--encoding", metavar="NAME", help="A table's text encoding, such as cp1252."),
    click.option(
        "--cache",
        type=click.Path(file_okay=False, path_type=Path),
        help="Where embeddings are kept.  [default: $WSDG_CACHE, or your cache folder]",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Embed on this Dask cluster."),
    click.option("-q", "--quiet", is_flag=True, help="Show no progress or notes."),
]


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that `Reader` takes."""
    for option in reversed(_READING_OPTIONS):
        command = option(command)
    return command
