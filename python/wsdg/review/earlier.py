"""The verdicts in the labels.csv that a fit is about to replace, which may exist nowhere else."""

import re
import shutil
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from wsdg.messages import remark
from wsdg.outputs import PAGE
from wsdg.review.files import Entry, read_entries, read_review
from wsdg.review.pinning import Review

_UNREVIEWED = re.compile(rb",,,[a-z]{12}-[a-z]{4}[-,]")  # review, new_label, fingerprint


def pin_all(review: Review, reviewed: Sequence[Path], earlier: Path | None = None) -> None:
    """Pin the review files in order, and the verdicts of `earlier`, the last fit's labels.csv.

    A review file from the page repeats all the verdicts that still stand. So beside one, only the
    verdicts typed into `earlier` count, and where two files disagree the newer one wins.
    """
    files = [(path, read_review(path), True) for path in reviewed]
    if earlier and not any(map(earlier.samefile, reviewed if earlier.is_file() else ())):
        entries = [entry for entry in _entries(earlier) if not (reviewed and entry.is_settled)]
        if entries:
            saved = earlier.stat().st_mtime_ns
            position = sum(path.stat().st_mtime_ns < saved for path in reviewed)
            files.insert(position, (earlier, entries, False))
    for path, entries, is_asked_for in files:
        if not is_asked_for:
            entries = _about_this_source(review, entries, path)
        gone = review.pin(entries, path, must_match=is_asked_for)
        if not is_asked_for and len(entries) > len(gone):
            review.notes.append(
                f"Kept {len(entries) - len(gone):,} of your verdicts from {path}. To start "
                "afresh, choose another -o."
            )
        if gone and (is_asked_for or len(entries) > len(gone)):
            review.notes.append(
                f"{path}: passed over {len(gone):,} of the verdicts, such as on {gone[0]!r}. Their "
                "items are no longer there, or have another content or class."
            )


def keep_earlier_verdicts(path: Path, review: Review) -> None:
    """Copy the labels.csv at `path` aside, if replacing it could lose a person's work."""
    if not path.is_file() or not (_is_edited(path) or _has_other_verdicts(path, review)):
        return
    for number in count(1):
        copy = path.with_name(f"{path.stem}-earlier-{number}{path.suffix}")
        if not copy.is_symlink() and not copy.exists():
            break
    shutil.copy2(path, copy)
    remark(f"The earlier {path} has edits or verdicts of yours. It is kept as {copy.name}.")


def _is_edited(path: Path) -> bool:
    """A fit writes the page last. Any cell may have been changed, not only the verdicts."""
    page = path.with_name(PAGE)
    return page.is_file() and path.stat().st_mtime_ns > page.stat().st_mtime_ns


def _has_other_verdicts(path: Path, review: Review) -> bool:
    try:
        placed = review.place(_entries(path), path)
        return any(
            v is None or row is None or review.verdicts.get(row) != v for _, row, v in placed
        )
    except ValueError:  # What cannot be understood may still be somebody's work.
        return True


def _entries(path: Path) -> list[Entry]:
    data = path.read_bytes() if path.is_file() else b""
    n_rows = len(data.splitlines()) - 1
    # Most files have no verdict, which this tells at a tenth of the cost of parsing them.
    return read_entries(path)[0] if len(_UNREVIEWED.findall(data)) < n_rows else []


def _about_this_source(review: Review, entries: list[Entry], path: Path) -> list[Entry]:
    """Leave out what an earlier fit pinned if it no longer applies. Nobody asked for it."""
    try:
        for _ in review.place([entry for entry in entries if entry.is_settled], path):
            pass
    except ValueError:
        return [entry for entry in entries if not entry.is_settled]
    return entries
