"""Find copies and near copies, which must be held out together so that none vouches for another."""

import numpy as np
from sklearn.utils.extmath import row_norms

from wsdg.features.rows import Rows

SKETCH_COLUMNS = 32
HASH_TABLES = 8
FAR_LAG = 8
NEARNESS = 0.04  # squared distance of duplicates, against that of rows FAR_LAG apart in a table
SAME = 1e-9  # squared distance that is rounding error, against the mean squared length


def find_representatives(rows: Rows) -> np.ndarray:
    """For each row, the row that stands for it: itself, unless it has a near duplicate.

    Rows are sorted by hashes of a random sketch, which puts duplicates side by side in n log n.
    A row joins only a representative that is itself near it, so chains do not collapse.
    """
    rng = np.random.default_rng(0)
    sketch = rows @ rng.standard_normal((rows.shape[1], SKETCH_COLUMNS)).astype(rows.dtype)
    sketch = (sketch / (np.abs(sketch).max() or 1)).astype(np.float32)
    representatives = np.arange(len(rows))
    bits = int(np.log2(len(rows))) + 1
    radius = SAME * float(row_norms(sketch, squared=True).mean())
    for table in range(HASH_TABLES + 1):
        free = np.flatnonzero(representatives == np.arange(len(rows)))
        projections = sketch @ rng.standard_normal((SKETCH_COLUMNS, bits + 1), np.float32)
        keys = np.arctan(projections[:, 0], dtype=float) / 4
        keys += (projections[:, 1:] > 0) @ 2 ** np.arange(bits, dtype=np.float32)
        order = free[np.argsort(keys[free])]
        points = sketch[order]
        # The first table merges exact copies, which would otherwise set the scale.
        if table == 1 and len(order) > FAR_LAG:
            far = row_norms(points[FAR_LAG:] - points[:-FAR_LAG], squared=True)
            radius = max(radius, NEARNESS * float(np.median(far)))
        follows = np.r_[False, row_norms(np.diff(points, axis=0), squared=True) <= radius]
        starts = np.maximum.accumulate(np.where(follows, 0, np.arange(len(order))))
        joining = np.flatnonzero(follows)
        near = row_norms(points[joining] - points[starts[joining]], squared=True) <= radius
        representatives[order[joining[near]]] = order[starts[joining[near]]]
        representatives = representatives[representatives]
    return representatives
