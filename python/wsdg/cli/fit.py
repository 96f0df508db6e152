"""`wsdg fit`: from a source to a model, labels.csv and the review page."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from wsdg.cli.console import counted, remark, say
from wsdg.cli.inputs import (
    EXISTING,
    EXISTING_FILE,
    Reader,
    label_option,
    list_skipped,
    reading_options,
)
from wsdg.cli.outputs import check_replaceable, csv_signature, write_together

if TYPE_CHECKING:
    from wsdg.report.findings import Findings
    from wsdg.review import Review

MODEL, LABELS, PAGE = "model.wsdg", "labels.csv", "report.html"
MODEL_SIGNATURE = "PK"  # a zip archive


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
@click.option("--text", metavar="COLUMN", help="The column of captions, used only in training.")
@click.option("--no-text", is_flag=True, help="Do not learn from the captions beside pictures.")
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
    help="A Hugging Face name or a folder.  [default: facebook/dinov2-small]",
)
@click.option("--domains", metavar="N", type=click.IntRange(1), help="How many.  [default: auto]")
@click.option("--kernel", type=click.Choice(["linear", "rbf"]), help="[default: auto]")
@click.option("--seed", metavar="N", type=click.IntRange(0, 2**32 - 1), help="The random seed.")
@click.option("-j", "--jobs", metavar="N", type=click.IntRange(1), help="Threads for training.")
@reading_options
def fit(
    origin: Path,
    output: Path,
    label: str | None,
    text: str | None,
    no_text: bool,
    reviewed: tuple[Path, ...],
    target: Path | None,
    encoder: str | None,
    domains: int | None,
    kernel: str | None,
    seed: int | None,
    jobs: int | None,
    **reading: Any,
) -> None:
    """Train on labels that may be wrong, and report the suspects.

    SOURCE is a folder with a subfolder of pictures or videos for each class; a table (CSV, TSV,
    Parquet) of features or of paths; or a .npz, .mat or .npy file.

    \b
      wsdg fit photos/ -o out/
      wsdg fit products.csv --label category --id sku --text title -o out/
      wsdg fit photos/ -o out/ --reviewed photos-review.csv
    """
    from wsdg import WSDGClassifier, save
    from wsdg.report.findings import COLUMNS, collect
    from wsdg.report.page import SIGNATURE, report_html
    from wsdg.review import Review, read_review

    signatures = {MODEL: MODEL_SIGNATURE, LABELS: csv_signature(COLUMNS), PAGE: SIGNATURE}
    for name, signature in signatures.items():
        check_replaceable(output / name, signature, [origin, target, *reviewed])
    reader = Reader(**reading)
    reviews = [(path, read_review(path)) for path in reviewed]
    source = reader.load(origin, label=label, text=text)
    _check_classes(source.labels or [], f"{origin} has")
    if encoder and source.features is not None:
        raise ValueError(f"--encoder is for pictures and videos, and {origin} holds features.")
    output.mkdir(parents=True, exist_ok=True)  # a folder that cannot be made fails before the work

    source, record = reader.embed(source, encoder)
    list_skipped(source, limit=5)
    metadata: dict[str, Any] = {"encoder": record, "columns": source.columns}
    metadata |= _names(origin, label=label, id=reading["id"])
    review = Review(source)
    for path, entries in reviews:
        if gone := review.pin(entries, path):
            remark(f"{path}: {counted(len(gone), 'item')} no longer there, such as {gone[0]}.")
    _check_classes(review.labels(), "After skipped files and verdicts, there is")
    unlabelled = None
    if target:
        width = source.features.shape[1]
        unlabelled = reader.load_like(target, metadata, width, labelled=False, id=None, ignore=())

    reader.note(f"Training on {counted(len(review.rows()), 'item')}.")
    settings = {"n_domains": domains, "kernel": kernel, "random_state": seed, "n_jobs": jobs}
    model = WSDGClassifier()
    model.set_params(**{name: value for name, value in settings.items() if value is not None})
    _train(model, review, use_text=not no_text)
    if (source.captions or source.privileged is not None) and not no_text:
        reader.note("Used the captions." if model.used_text_ else "The captions added nothing.")
    findings = collect(model, review)
    if unlabelled is not None:
        model = model.adapt(unlabelled.features)
        items = counted(len(unlabelled), "item")
        if model.adaptation_ is not None and model.adaptation_.projection.any():
            reader.note(f"Adapted to {items}.")
        else:
            reader.note(f"Not adapted to {items}: too few, or like the training items.")
    model.metadata_ = metadata

    write_together(
        {
            output / MODEL: lambda path: save(model, path),
            output / LABELS: lambda path: path.write_bytes(findings.labels_csv()),
            output / PAGE: lambda path: path.write_bytes(report_html(findings, origin, output)),
        }
    )
    _summarise(findings, output)


def _names(origin: Path, **names: str | None) -> dict[str, str | None]:
    """The columns or arrays to look for again. A file of labels or ids fits only these items."""
    from wsdg.sources.arrays import ARRAY_SUFFIXES

    suffix = origin.suffix.lower()
    if suffix in ARRAY_SUFFIXES:
        names = {role: name for role, name in names.items() if name and not Path(name).is_file()}
    return {"format": suffix, **names}


def _check_classes(labels: Iterable[str], subject: str) -> None:
    classes = set(labels)
    if len(classes) < 2:
        found = f"only one class, {classes.pop()!r}" if classes else "no item"
        raise ValueError(f"{subject} {found}. Training needs two classes or more.")


def _train(model: Any, review: Review, use_text: bool) -> None:
    from wsdg.classifier import NoSignalWarning

    warnings.simplefilter("ignore", NoSignalWarning)  # the summary and the page say it
    source = review.source
    kept = source if len(review.rows()) == len(source) else source.take(review.rows())
    privileged = (kept.captions or kept.privileged) if use_text else None
    model.fit(kept.features, review.labels(), privileged=privileged, verified=review.verified())


def _summarise(findings: Findings, output: Path) -> None:
    items = findings.items
    verdicts, reviews = items["verdict"].value_counts(), items["review"].value_counts()
    say(
        f"{len(items):,} items in {items['label'].nunique():,} classes and "
        f"{counted(items['domain'].nunique(), 'domain')}: {verdicts.get('ok', 0):,} look right, "
        f"{verdicts.get('mislabelled', 0):,} mislabelled, "
        f"{verdicts.get('out-of-scope', 0):,} out of scope."
    )
    if (items["review"] != "").any():
        say(
            f"Your review: {reviews.get('keep', 0):,} kept, "
            f"{reviews.get('relabel', 0):,} relabelled, {reviews.get('drop', 0):,} dropped."
        )
    if not findings.found_signal:
        remark(
            "Warning: the model found no signal. It predicts these labels no better than chance, "
            "or has too few items to tell. Do not rely on its verdicts or its predictions."
        )
    say(f"  {output / PAGE}  open in a browser to review the suspects")
    say(f"  {output / LABELS}   every item, worst first")
    say(f"  {output / MODEL}   for `wsdg predict`")
