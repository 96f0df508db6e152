"""`wsdg.export`: from a source and a fit's labels to a clean data set."""

import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from wsdg.ahead import map_ahead
from wsdg.embedding.files import digest_of
from wsdg.messages import counted, remark
from wsdg.outputs import LABELS, MODEL
from wsdg.report.export.decisions import NOT_LISTED, decide, findings_by_row, merged_labels
from wsdg.report.export.pictures import write_pictures
from wsdg.report.export.splitting import in_test
from wsdg.report.export.tables import write_arrays, write_table
from wsdg.review import Review, read_review
from wsdg.review.files import Entry, read_entries
from wsdg.sources import Skipped, Source, read_text_table
from wsdg.sources.columns import cells_as_text
from wsdg.sources.formats import WRITING, from_frame, original_table
from wsdg.sources.source import listed
from wsdg.spreadsheet import csv_bytes
from wsdg.storage import load
from wsdg.workflow.reading import OPTIONS, PathLike, Reader, as_paths, checked_options
from wsdg.workflow.run import Run

MANIFEST = "manifest.csv"
MANIFEST_COLUMNS = ["id", "given_label", "label", "split", "file", "decided_by", "left_out"]
_READING_THREADS = 8


def export(
    source: PathLike | pd.DataFrame,
    labels: PathLike | pd.DataFrame | Run,
    output: PathLike,
    *,
    test: float | None = None,
    reviewed: PathLike | Sequence[PathLike] | None = (),
    unique: bool = False,
    seed: int = 0,
    **reading: Any,
) -> pd.DataFrame:
    """Write the kept items, under their corrected labels, in a new folder. Return its manifest.

    `labels` is a fit's labels.csv or its folder, a `Run`, or `run.labels`. The keywords are the
    options of `wsdg export`.
    """
    if test is not None and not 0 < test < 1:
        raise ValueError(f"--test takes a share between 0 and 1, such as 0.2; got {test}.")
    origin = Path(source) if isinstance(source, str | os.PathLike) else None
    out = Path(output)
    _check_output(out, origin)
    labels_file = Path(labels) if isinstance(labels, str | os.PathLike) else None
    if labels_file and labels_file.is_dir():
        labels_file /= LABELS
    options = _options_of_fit(labels.model if isinstance(labels, Run) else labels_file)
    labels = labels.labels if isinstance(labels, Run) else labels
    listing = _as_text(labels) if labels_file is None else read_text_table(labels_file)
    given = Reader(**reading).loading
    options |= {name: value for name, value in given.items() if value}
    # The fit has said how the source is read.
    items = _with_digests(Reader(quiet=True, **options).load(origin or source))

    name = str(labels_file or "The table of labels")
    found = findings_by_row(listing, items, name)
    review = Review(items, merged=merged_labels(found, items))
    entries = _entries(listing) if labels_file is None else read_entries(labels_file)[0]
    review.pin(entries, Path(name), must_match=False)
    for path in as_paths(reviewed):
        if gone := review.pin(read_review(path), path):
            remark(f"Warning: {path} names {counted(len(gone), 'item')} no longer there.")
    decided = decide(found, review, unique).assign(split="", file="")
    if unlisted := int((decided["left_out"] == NOT_LISTED).sum()):
        remark(f"Warning: left out {counted(unlisted, 'item')} {NOT_LISTED}.")
    kept = decided[decided["label"] != ""]
    if kept.empty:
        raise ValueError("No item is kept, so there is nothing to export.")
    if test is not None:
        kept = _split(kept, test, seed)

    with _new_folder(out) as folder:
        if items.paths is not None:
            written = write_pictures(items, kept, folder, reserved=MANIFEST)
        elif not items.label_columns:
            written = write_arrays(items, kept, folder)
        elif origin is None:
            written = write_table(from_frame(source), items, kept, folder)
        else:
            table = original_table(items.table_files, **{k: options.get(k) for k in WRITING})
            written = write_table(table, items, kept, folder)
        decided.loc[kept.index, ["split", "file"]] = kept.assign(file=written)[["split", "file"]]
        skipped = pd.DataFrame(items.skipped, columns=["id", "left_out"])
        manifest = pd.concat([decided[MANIFEST_COLUMNS], skipped], ignore_index=True).fillna("")
        (folder / MANIFEST).write_bytes(csv_bytes(manifest))
    return manifest


def _check_output(out: Path, origin: Path | None) -> None:
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise ValueError(f"{out} exists, and export overwrites nothing. Choose another -o.")
    if origin and out.resolve().is_relative_to(origin.resolve()):
        raise ValueError(
            f"{out} is inside the source, which export never changes. Choose another -o."
        )
    if out.resolve() == Path.cwd():
        raise ValueError("Export makes its folder in one step, so -o cannot be the current one.")


def _options_of_fit(fitted: Any) -> dict[str, Any]:
    """How the fit read its source, by its model, or by the one beside its labels.csv."""
    if isinstance(fitted, Path) and fitted.with_name(MODEL).is_file():
        fitted = load(fitted.with_name(MODEL))
    metadata = getattr(fitted, "metadata_", None)
    if not isinstance(metadata, dict):
        return {}
    reading = metadata.get("reading")
    options = metadata | (reading if isinstance(reading, dict) else {})
    try:
        return checked_options({name: options.get(name) for name in OPTIONS})
    except TypeError as error:
        raise ValueError(
            f"The model's record of how it read its source is damaged. {error}"
        ) from None


def _as_text(labels: Any) -> pd.DataFrame:
    columns = {name: cells_as_text(column) for name, column in from_frame(labels).items()}
    return pd.DataFrame(columns, dtype=object)


def _entries(listing: pd.DataFrame) -> list[Entry]:
    cells = listing.reindex(columns=["id", "review", "new_label", "fingerprint"], fill_value="")
    return [
        Entry(id, review.lower() or "relabel", new_label, code, is_vouched=True)
        for id, review, new_label, code in cells.to_numpy()
        if review or new_label
    ]


def _with_digests(source: Source) -> Source:
    """Hash the files, as embedding does. Those that cannot be read move to `skipped`."""
    if source.paths is None:
        return source

    def digest(path: Any) -> str | OSError:
        try:
            return digest_of(path)
        except OSError as error:
            return error

    outcomes = list(map_ahead(digest, source.paths, _READING_THREADS, 8 * _READING_THREADS))
    digests = {row: outcome for row, outcome in enumerate(outcomes) if isinstance(outcome, str)}
    skipped = [
        Skipped(id, outcome.strerror or str(outcome))
        for id, outcome in zip(source.ids, outcomes, strict=True)
        if isinstance(outcome, OSError)
    ]
    return replace(
        source.take(digests), digests=list(digests.values()), skipped=source.skipped + skipped
    )


def _split(kept: pd.DataFrame, share: float, seed: int) -> pd.DataFrame:
    test = in_test(kept["label"].to_numpy(), kept["copies"].to_numpy(), share, seed)
    if absent := sorted(set(kept["label"]) - set(kept["label"][test])):
        remark(
            f"Warning: too few items to put any in the test set for {listed(absent)}. torchvision "
            "numbers the classes by folder, so its numbers will differ between the two sets."
        )
    return kept.assign(split=["test" if chosen else "train" for chosen in test])


@contextmanager
def _new_folder(path: Path) -> Iterator[Path]:
    """Yield a hidden folder that takes this name when it is complete. Nothing is replaced."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    unfinished = target.with_name(f".wsdg-unfinished-{secrets.token_hex(6)}")
    try:
        unfinished.mkdir()
        yield unfinished
        if target.is_dir():
            shutil.copymode(target, unfinished)
            target.rmdir()  # fails unless it is still empty
        unfinished.rename(target)
    except OSError as error:
        if error.filename and not str(error.filename).startswith(str(unfinished)):
            raise
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)
