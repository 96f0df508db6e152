"""`wsdg.fit`: from a source to a model, its findings and the three files."""

import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from wsdg.classifier import NoSignalWarning, WSDGClassifier
from wsdg.messages import counted, remark
from wsdg.outputs import LABELS, MODEL, PAGE, check_replaceable, csv_signature, write_together
from wsdg.report.findings import COLUMNS, Findings, collect
from wsdg.report.page import SIGNATURE, report_html
from wsdg.review import Review, read_review
from wsdg.storage import save
from wsdg.workflow.reading import Reader, column_names, list_skipped

PathLike = str | os.PathLike[str]

MODEL_SIGNATURE = "PK"  # a zip archive


@dataclass(frozen=True, repr=False)
class Run:
    """What `fit` returns."""

    model: WSDGClassifier
    findings: Findings
    origin: Path
    inputs: tuple[Path, ...]

    @property
    def labels(self) -> pd.DataFrame:
        """The content of labels.csv."""
        return self.findings.items[list(COLUMNS)].reset_index(drop=True)

    def write(self, folder: PathLike) -> None:
        """Write the model, labels.csv and the review page. Only earlier outputs are replaced."""
        out, findings = Path(folder), self.findings
        _check_outputs(out, self.inputs)
        out.mkdir(parents=True, exist_ok=True)
        write_together(
            {
                out / MODEL: lambda path: save(self.model, path),
                out / LABELS: lambda path: path.write_bytes(findings.labels_csv()),
                out / PAGE: lambda path: path.write_bytes(report_html(findings, self.origin, out)),
            }
        )


def fit(
    source: PathLike | pd.DataFrame,
    *,
    output: PathLike | None = None,
    label: str | None = None,
    text: str | None = None,
    no_text: bool = False,
    reviewed: PathLike | Sequence[PathLike] = (),
    target: PathLike | pd.DataFrame | None = None,
    encoder: PathLike | None = None,
    domains: int | None = None,
    kernel: str | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    **reading: Any,
) -> Run:
    """Train on a source whose labels may be wrong. The keywords are the options of `wsdg fit`."""
    is_frame = isinstance(source, pd.DataFrame)
    origin = Path("DataFrame" if is_frame else source)
    review_files = [
        Path(p) for p in ([reviewed] if isinstance(reviewed, str | os.PathLike) else reviewed)
    ]
    inputs = tuple(
        Path(p) for p in (source, target, *review_files) if isinstance(p, str | os.PathLike)
    )
    if output is not None:
        _check_outputs(Path(output), inputs)
    reader = Reader(**reading)
    reviews = [(path, read_review(path)) for path in review_files]
    items = reader.load(source if is_frame else origin, label=label, text=text)
    _check_classes(items.labels or [], f"{origin} has")
    if encoder and items.features is not None:
        raise ValueError(f"--encoder is for pictures and videos, and {origin} holds features.")
    if output is not None:  # a folder that cannot be made fails before the work
        Path(output).mkdir(parents=True, exist_ok=True)

    items, record = reader.embed(items, encoder)
    list_skipped(items, limit=5)
    metadata: dict[str, Any] = {"encoder": record, "columns": items.columns}
    metadata["schema"] = getattr(items, "schema", None)
    metadata |= column_names(origin, label=label, id=reading.get("id"))
    review = Review(items)
    for path, entries in reviews:
        if gone := review.pin(entries, path):
            remark(f"{path}: {counted(len(gone), 'item')} no longer there, such as {gone[0]}.")
    _check_classes(review.labels(), "After skipped files and verdicts, there is")
    unlabelled = None
    if target is not None:
        width = items.features.shape[1]
        unlabelled = reader.load_like(target, metadata, width, labelled=False, id=None, ignore=())

    reader.note(f"Training on {counted(len(review.rows()), 'item')}.")
    settings = {"n_domains": domains, "kernel": kernel, "random_state": seed, "n_jobs": jobs}
    model = WSDGClassifier(verbose=False if reader.quiet else "auto")
    model.set_params(**{name: value for name, value in settings.items() if value is not None})
    _train(model, review, use_text=not no_text)
    if (items.captions or items.privileged is not None) and not no_text:
        reader.note("Used the captions." if model.used_text_ else "The captions added nothing.")
    findings = collect(model, review)
    if unlabelled is not None:
        model = model.adapt(unlabelled.features)
        count = counted(len(unlabelled), "item")
        if model.adaptation_ is not None and model.adaptation_.projection.any():
            reader.note(f"Adapted to {count}.")
        else:
            reader.note(f"Not adapted to {count}: too few, or like the training items.")
    model.metadata_ = metadata

    run = Run(model, findings, origin, inputs)
    if output is not None:
        run.write(output)
    return run


def _check_outputs(folder: Path, inputs: Sequence[Path]) -> None:
    signatures = {MODEL: MODEL_SIGNATURE, LABELS: csv_signature(COLUMNS), PAGE: SIGNATURE}
    for name, signature in signatures.items():
        check_replaceable(folder / name, signature, inputs)


def _check_classes(labels: Iterable[str], subject: str) -> None:
    classes = set(labels)
    if len(classes) < 2:
        found = f"only one class, {classes.pop()!r}" if classes else "no item"
        raise ValueError(f"{subject} {found}. Training needs two classes or more.")


def _train(model: WSDGClassifier, review: Review, use_text: bool) -> None:
    source = review.source
    kept = source if len(review.rows()) == len(source) else source.take(review.rows())
    privileged = (kept.captions or kept.privileged) if use_text else None
    with warnings.catch_warnings(action="ignore", category=NoSignalWarning):
        model.fit(kept.features, review.labels(), privileged=privileged, verified=review.verified())
    if not model.found_signal_:
        remark(
            "Warning: the model found no signal. It predicts these labels no better than chance, "
            "or has too few items to tell. Do not rely on its verdicts or its predictions."
        )
