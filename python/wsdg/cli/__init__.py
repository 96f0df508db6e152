"""The `wsdg` command. Each command imports what it needs when it runs, so --help is instant."""

import click

from wsdg.cli.console import PlainErrors
from wsdg.cli.demo import demo
from wsdg.cli.export import export
from wsdg.cli.fit import fit
from wsdg.cli.predict import evaluate, predict


@click.group(
    cls=PlainErrors,
    commands=[demo, fit, export, predict, evaluate],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="wsdg")
def main() -> None:
    """Learn a classifier from data with wrong labels, and see which items were wrong.

    \b
      wsdg demo                                try it, with no download
      wsdg fit photos/ -o out/                 one subfolder a class; then open out/report.html
      wsdg export photos/ --labels out/labels.csv -o clean/
      wsdg predict out/model.wsdg new-photos/
    """
