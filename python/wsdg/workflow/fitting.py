"""`wsdg.fit`: from a source to a model and its findings."""

import os
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wsdg.classifier import NoSignalWarning, WSDGClassifier
from wsdg.embedding import text_half
from wsdg.messages import counted, remark
from wsdg.names import ClassNames
from wsdg.outputs import LABELS
from wsdg.report.copies import Likeness, compare
from wsdg.report.findings import collect
from wsdg.report.merging import Merges, read_merges
from wsdg.review import Review, pin_all, read_review
from wsdg.sources import Source
from wsdg.workflow.naming import Descriptions, parse_descriptions, trust_report
from wsdg.workflow.reading import (
    PathLike,
    Reader,
    as_paths,
    checked_options,
    column_names,
    list_skipped,
)
from wsdg.workflow.run import Run, check_outputs

FEW_COPIES = 5  # so many drops of copies are taken as a search for copies, and not for junk


def fit(
    source: PathLike | pd.DataFrame,
    *,
    output: PathLike | None = None,
    label: str | None = None,
    text: str | None = None,
    no_text: bool = False,
    describe: Descriptions | None = None,
    no_names: bool = False,
    merge: Merges | None = None,
    reviewed: PathLike | Sequence[PathLike] | None = None,
    target: PathLike | pd.DataFrame | None = None,
    encoder: PathLike | None = None,
    domains: int | None = None,
    kernel: str | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    **reading: Any,
) -> Run:
    """Train on a source whose labels may be wrong. The keywords are the options of `wsdg fit`."""
    origin = Path(source if isinstance(source, str | os.PathLike) else "DataFrame")
    inputs = tuple(Path(p) for p in (source, target) if isinstance(p, str | os.PathLike))
    reviews = as_paths(reviewed)
    out = None if output is None else Path(output)

    # What can be refused is refused before the embedding, which may take hours.
    if out:
        check_outputs(out, inputs)
    for path in reviews:
        read_review(path)
    reader = Reader(**reading)
    items = reader.load(
        origin if isinstance(source, str | os.PathLike) else source, label=label, text=text
    )
    is_crawl = items.features is None
    merged = read_merges(merge, items.labels or [])
    classes = _classes(
        (merged.get(name, name) for name in set(items.labels or [])), is_crawl, f"{origin} has"
    )
    for option, value in (("--encoder", encoder), ("--describe", describe)):
        if value and not is_crawl:
            raise ValueError(f"{option} is for pictures and videos, and {origin} holds features.")
    if describe and no_names:
        raise ValueError("--describe gives words for the names that --no-names turns off.")
    words = parse_descriptions(describe or (), classes)
    if out:
        out.mkdir(parents=True, exist_ok=True)

    items, record = reader.embed(items, encoder)
    list_skipped(items, limit=5)
    likeness = compare(items, reading.get("cache"))
    metadata = _how_read(origin, items, label, reader.loading | checked_options({"text": text}))
    metadata |= {"encoder": record, "signatures": likeness.signatures, "merged": merged}
    review = Review(items, merged=merged)
    pin_all(review, reviews, out and out / LABELS)
    for note in review.notes:
        remark(note)
    _classes(review.labels(), is_crawl, "After skipped files and verdicts, there is")
    unlabelled = None
    if target is not None:
        width = items.features.shape[1]
        unlabelled = reader.load_target(target, metadata, width)

    half = text_half(record, reading.get("cache")) if record else None
    names = ClassNames(words, half, anonymous=no_names) if half else None
    if is_crawl and not half and not no_names:
        (remark if words else reader.note)("The encoder has no text half, so names are not used.")
    reader.note(f"Training on {counted(len(review.rows()), 'item')}.")
    settings = {"n_domains": domains, "kernel": kernel, "random_state": seed, "n_jobs": jobs}
    model = WSDGClassifier(crawl=is_crawl, verbose=False if reader.quiet else "auto")
    model.set_params(**{name: value for name, value in settings.items() if value is not None})
    _train(model, review, _dropped_as_wrong(review, likeness), names, use_text=not no_text)
    if names and not no_names:
        reader.note(trust_report(model))
    if (items.captions or items.privileged is not None) and not no_text:
        reader.note("Used the captions." if model.used_text_ else "The captions added nothing.")
    findings = collect(model, review, likeness)
    if unlabelled is not None:
        model = _adapt(model, unlabelled, reader)
    model.metadata_ = metadata

    run = Run(model, findings, review, origin, inputs)
    if out:
        run.write(out)
    return run


def _how_read(
    origin: Path, items: Source, label: str | None, options: dict[str, Any]
) -> dict[str, Any]:
    """What the other commands need in order to read a source as this fit did."""
    again = {name: value for name, value in options.items() if value and name != "id"}
    roles = column_names(origin, label=label, id=options.get("id") or items.id_column)
    return {"columns": items.columns, "schema": items.schema, "reading": again, **roles}


def _classes(labels: Iterable[str], is_crawl: bool, subject: str) -> set[str]:
    classes = set(labels) - {""}
    if not classes:
        raise ValueError(f"{subject} no item with a label.")
    if len(classes) == 1 and not is_crawl:
        raise ValueError(
            f"{subject} only one class, {classes.pop()!r}. Training on features needs two or more."
        )
    return classes


def _dropped_as_wrong(review: Review, likeness: Likeness) -> np.ndarray:
    """The dropped rows that say something about their like, which a spare copy does not."""
    dropped = np.array([row for row in review.dropped() if review.given[row]], np.intp)
    spare = likeness.has_copy(dropped, review.rows())
    if spare.sum() < FEW_COPIES:
        spare = likeness.has_copy(
            dropped, np.intersect1d(review.rows(), list(review.verdicts)).astype(np.intp)
        )
    return dropped[~spare]


def _train(
    model: WSDGClassifier,
    review: Review,
    dropped: np.ndarray,
    names: ClassNames | None,
    use_text: bool,
) -> None:
    """Dropped items come last, with no weight: they teach only what else to flag."""
    rows = review.rows()
    order = np.r_[rows, dropped]
    source = review.source
    source = source if len(rows) == len(source) else source.take(order)
    labels = np.r_[review.labels(), np.array(review.given, object)[dropped]]
    verified = review.verified()
    with warnings.catch_warnings(action="ignore", category=NoSignalWarning):
        model.fit(
            source.features,
            labels,
            np.arange(len(order)) < len(rows) if len(dropped) else None,
            privileged=(source.captions or source.privileged) if use_text else None,
            verified=None if verified is None else np.r_[verified, [False] * len(dropped)],
            names=names,
        )
    if not model.found_signal_:
        remark(
            "Warning: the model found no signal. It predicts these labels no better than chance, "
            "or has too few items to tell. Do not rely on its verdicts or its predictions."
        )


def _adapt(model: WSDGClassifier, target: Source, reader: Reader) -> WSDGClassifier:
    model, count = model.adapt(target.features), counted(len(target), "item")
    if model.adaptation_ is not None and model.adaptation_.projection.any():
        reader.note(f"Adapted to {count}.")
    else:
        reader.note(f"Not adapted to {count}: too few, or like the training items.")
    return model
