"""The result of `wsdg.fit`, and its three files."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from wsdg.classifier import WSDGClassifier
from wsdg.outputs import LABELS, MODEL, PAGE, check_replaceable, labels_signature, write_together
from wsdg.report.findings import COLUMNS, Findings
from wsdg.report.page import SIGNATURE, report_html
from wsdg.review import Review, keep_earlier_verdicts
from wsdg.storage import save

MODEL_SIGNATURE = "PK"  # a zip archive


@dataclass(frozen=True, repr=False)
class Run:
    """A fitted model, and what it found in its source."""

    model: WSDGClassifier
    findings: Findings
    review: Review
    origin: Path
    inputs: tuple[Path, ...]

    @property
    def labels(self) -> pd.DataFrame:
        """The content of labels.csv."""
        return self.findings.items[list(COLUMNS)].reset_index(drop=True)

    def write(self, folder: str | os.PathLike[str]) -> None:
        """Write the model, labels.csv and the review page. Only earlier outputs are replaced."""
        out, findings = Path(folder), self.findings
        check_outputs(out, self.inputs)
        out.mkdir(parents=True, exist_ok=True)
        write_together(
            {
                out / MODEL: lambda path: save(self.model, path),
                out / LABELS: lambda path: path.write_bytes(findings.labels_csv()),
                out / PAGE: lambda path: path.write_bytes(report_html(findings, self.origin, out)),
            },
            last=lambda: keep_earlier_verdicts(out / LABELS, self.review),
        )


def check_outputs(folder: Path, inputs: Sequence[Path]) -> None:
    """Refuse a folder in which a name is taken by an input, or by a file that is not ours."""
    check_replaceable(folder / MODEL, MODEL_SIGNATURE, inputs)
    check_replaceable(folder / LABELS, labels_signature(COLUMNS), inputs)
    check_replaceable(folder / PAGE, SIGNATURE, inputs)
