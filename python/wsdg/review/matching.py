"""Find the item that each row of a review file is about."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from wsdg.review.files import Entry
from wsdg.review.fingerprints import (
    FIRST_RELEASE_FORM,
    Parts,
    first_release_fingerprints,
    parts_of,
)
from wsdg.sources import Source
from wsdg.sources.source import as_label
from wsdg.spreadsheet import FRAGILE, as_text


def by_spelling(names: list[str]) -> dict[str, int]:
    """Index names as they are, and as they are written for a spreadsheet."""
    spellings = [[as_text(name, FRAGILE) for name in names], names]
    return {as_label(name): index for spelt in spellings for index, name in enumerate(spelt)}


class _Shifts:
    """How far the rows of a table without ids have moved, as told by those that have no copy."""

    def __init__(self, moves: Iterable[tuple[str, int]]) -> None:
        self._moves = sorted((int(id), row) for id, row in moves if _is_row_number(id))

    def only_fit(self, id: str, rows: list[int]) -> int | None:
        """The one of `rows` that has moved as its neighbours have, if only one has."""
        if not _is_row_number(id):
            return None
        after = bisect(self._moves, (int(id), 0))
        neighbours = self._moves[max(0, after - 1) : after + 1] + [(0, 0)] * (after == 0)
        ends = [int(id) + now - then for then, now in neighbours]
        first, stop = bisect(rows, min(ends) - 1), bisect(rows, max(ends))
        return rows[first] if stop == first + 1 else None


class Matcher:
    """Matches by fingerprint where a row has one, and otherwise by id."""

    def __init__(self, source: Source, fingerprints: list[str]) -> None:
        self._source, self._fingerprints = source, fingerprints
        self._by_id = by_spelling(source.ids)
        # Row numbers pass to other rows when one is deleted, so they tell no copies apart.
        self._has_names = not any(_counts_from(start, source.ids) for start in (0, 1))

    def named(self, entry: Entry) -> int | None:
        """The row that has the entry's id today."""
        return self._by_id.get(as_label(entry.id))

    def follow(self, entries: Iterable[Entry]) -> dict[str, int]:
        """Return the row of each of these fingerprints whose item is still there."""
        wanted: dict[str, dict[Parts, Entry]] = defaultdict(dict)
        for entry in entries:
            if parts := parts_of(entry.fingerprint):
                wanted[parts.content][parts] = entry
        copies = defaultdict(list)
        for row, fingerprint in enumerate(self._fingerprints):
            if (content := fingerprint.partition("-")[0]) in wanted:
                copies[content].append(row)
        shifts = _Shifts(
            (entry.id, rows[0])
            for content, rows in copies.items()
            for parts, entry in wanted[content].items()
            if parts.copies == len(rows) == 1
        )
        return {
            wanted[content][parts].fingerprint: row
            for content, rows in copies.items()
            for parts, row in self._among_copies(wanted[content], rows, shifts).items()
        }

    def row(self, entry: Entry, followed: dict[str, int]) -> int | None:
        """The entry's item, or None if it is no longer there. `followed` comes from `follow`."""
        if parts_of(entry.fingerprint):
            return followed.get(entry.fingerprint)
        if FIRST_RELEASE_FORM.fullmatch(entry.fingerprint):
            return self._first_release_row(entry)
        if entry.fingerprint:
            raise ValueError(
                f"has a damaged fingerprint, {entry.fingerprint[:40]!r}. To match by the id alone, "
                "clear it."
            )
        if (row := self.named(entry)) is None:
            raise ValueError(
                "is not the id of any item. A spreadsheet may have rewritten it (007 as 7, say)."
            )
        return row

    def label_code(self, row: int) -> str:
        return self._fingerprints[row].split("-")[1]

    def _among_copies(
        self, wanted: dict[Parts, Entry], rows: list[int], shifts: _Shifts
    ) -> dict[Parts, int]:
        """Share out the items of one content among the verdicts on it, each to one at most."""
        found: dict[Parts, int] = {}
        free = set(rows)

        def claim(parts: Parts, row: int | None) -> None:
            if row in free and parts not in found and self.label_code(row) == parts.label:
                free.remove(row)
                found[parts] = row

        for parts, entry in wanted.items():
            if self._has_names:
                claim(parts, self.named(entry))
            elif parts.copies > len(rows):
                claim(parts, shifts.only_fit(entry.id, rows))
        labels = {self.label_code(row) for row in rows}
        left = [parts for parts in wanted if parts not in found]
        left.sort(key=lambda parts: (parts.label in labels, wanted[parts].review != "drop"))
        # A person who drops one copy, and then deletes it, has not dropped the others.
        n_deleted = max(0, max(parts.copies for parts in wanted) - len(rows))
        left[:n_deleted] = [
            parts
            for parts in left[:n_deleted]
            if not self._has_names and wanted[parts].review != "drop"
        ]
        if self._has_names and self._source.paths is None:  # Equal rows, such as two customers.
            left = [parts for parts in left if parts.copies == len(rows)]
        for parts in left:
            claim(parts, rows[parts.rank] if parts.rank < len(rows) else None)
        by_label = defaultdict(list)
        for row in sorted(free, reverse=True):
            by_label[self.label_code(row)].append(row)
        for parts in left:
            if parts not in found and by_label[parts.label]:
                claim(parts, by_label[parts.label].pop())
        for parts in left:  # What remains has another label now.
            is_same_copy = parts.rank < parts.copies == len(rows) and rows[parts.rank] in free
            if is_same_copy and parts not in found:
                found[parts] = rows[parts.rank]
                free.remove(rows[parts.rank])
        return found

    @cached_property
    def _first_release(self) -> tuple[dict[str, int], dict[str, int]]:
        ids, codes = first_release_fingerprints(self._source)
        return by_spelling(ids), {code: row for row, code in enumerate(codes)}

    def _first_release_row(self, entry: Entry) -> int | None:
        by_id, by_fingerprint = self._first_release
        named, row = by_id.get(as_label(entry.id)), by_fingerprint.get(entry.fingerprint)
        if named is not None and named != row:
            raise ValueError(
                "is not the item that was reviewed: the review is of other data, or the item's "
                "content or label has changed. To apply the verdict anyway, clear its fingerprint."
            )
        return row


def _is_row_number(id: str) -> bool:
    return id.isdecimal() and len(id) < 13


def _counts_from(start: int, ids: list[str]) -> bool:
    return all(id == str(number) for number, id in enumerate(ids, start))
