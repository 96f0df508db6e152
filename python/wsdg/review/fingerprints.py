"""A short code for each item, so that a verdict can only ever reach the item that was judged."""

import hashlib
import string
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from wsdg.sources import Source

LENGTH = 12

# Letters only: a spreadsheet takes hexadecimal such as 12e45 for a number.
_TO_LETTERS = (string.ascii_lowercase * 10).encode()[:256]


def fingerprints(source: Source) -> list[str]:
    """Hash each item's id, given label and content. The encoder and other items play no part."""
    assert source.labels is not None
    codes = []
    for name, label, content in zip(source.ids, source.labels, _contents(source), strict=True):
        digest = hashlib.sha256(f"{name}\0{label}\0".encode(errors="backslashreplace"))
        digest.update(content)
        codes.append(digest.digest()[:LENGTH].translate(_TO_LETTERS).decode())
    return codes


def _contents(source: Source) -> Iterator[bytes]:
    if source.digests is not None:
        yield from map(str.encode, source.digests)
    elif sparse.issparse(source.features):
        rows = sparse.csr_array(source.features)
        for start, stop in zip(rows.indptr, rows.indptr[1:], strict=False):
            yield rows.indices[start:stop].astype("<i8").tobytes() + _rounded(rows.data[start:stop])
    else:
        yield from map(_rounded, np.asarray(source.features))


def _rounded(values: np.ndarray) -> bytes:
    """Single precision hides the last digits, which change when a table is saved again."""
    return values.astype("<f4").tobytes()
