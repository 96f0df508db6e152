"""A short code for each item, so that a verdict finds the item that was judged, and no other.

A fingerprint is `CONTENT-LABEL`: hashes of the item's content and of its given label. Items of the
same content add `-RANK-COUNT`: which copy it is, from 0, and of how many. The id, the encoder and
the other items play no part.
"""

import hashlib
import re
import string
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from wsdg.sources import Source
from wsdg.sources.contents import as_first_release, row_contents

_CONTENT_LETTERS = 12
_LABEL_LETTERS = 4
_FORM = re.compile(r"([a-z]{12})-([a-z]{4})(?:-([0-9]{1,12})-([0-9]{1,12}))?")
FIRST_RELEASE_FORM = re.compile(r"[a-z]{12}")

# Letters only: a spreadsheet takes hexadecimal such as 12e45 for a number.
_TO_LETTERS = (string.ascii_lowercase * 10).encode()[:256]


class Parts(NamedTuple):
    content: str
    label: str
    rank: int
    copies: int


def fingerprints(source: Source) -> list[str]:
    """Return each item's fingerprint. No two are the same."""
    assert source.labels is not None
    contents = [_letters(content, _CONTENT_LETTERS) for content in _contents(source)]
    labels = {label: label_code(label) for label in set(source.labels)}
    copies = Counter(contents)
    seen: Counter[str] = Counter()
    codes = []
    for content, label in zip(contents, source.labels, strict=True):
        code = f"{content}-{labels[label]}"
        if copies[content] > 1:
            code += f"-{seen[content]}-{copies[content]}"
            seen[content] += 1
        codes.append(code)
    return codes


def label_code(label: str) -> str:
    return _letters(label.encode(errors="backslashreplace"), _LABEL_LETTERS)


def parts_of(fingerprint: str) -> Parts | None:
    found = _FORM.fullmatch(fingerprint)
    return found and Parts(found[1], found[2], int(found[3] or 0), int(found[4] or 1))


def first_release_fingerprints(source: Source) -> tuple[list[str], list[str]]:
    """Return the ids and fingerprints of release 0.1.0: one hash of id, label and content."""
    if source.digests is None:
        source = as_first_release(source)
    assert source.labels is not None
    codes = []
    for name, label, content in zip(source.ids, source.labels, _contents(source), strict=True):
        label = label or name.partition("/")[0]  # It took a folder `unlabelled` for a class.
        start = f"{name}\0{label}\0".encode(errors="backslashreplace")
        codes.append(_letters(start + content, _CONTENT_LETTERS))
    return source.ids, codes


def _contents(source: Source) -> Iterable[bytes]:
    return row_contents(source) if source.digests is None else map(str.encode, source.digests)


def _letters(data: bytes, length: int) -> str:
    return hashlib.sha256(data).digest()[:length].translate(_TO_LETTERS).decode()
