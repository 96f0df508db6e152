"""Gather look-alike suspects into groups, each of which can take one verdict."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.preprocessing import normalize

from wsdg.report.similarity import leaves

MIN_SIZE = 3
# Junk is joined while the mean cosine between two groups is above MIN_COSINE, where unrelated
# items have 0. Having the same reason, and the same label, each count as some likeness.
MIN_COSINE = 0.5
SAME_REASON = 0.3
SAME_LABEL = 0.1
MAX_CLUSTERED = 1_000


def find_groups(items: pd.DataFrame, points: np.ndarray) -> pd.Series:
    """Number the groups from 1, largest first. `items` is indexed by the row of `points`.

    Items that look like one other class are grouped by that class and their label. Junk is
    grouped by look, since one kind of it may lie under several labels.
    """
    open_items = items[(items["review"] == "") & (items["verdict"] != "ok")]
    suggested = open_items[open_items["suggested"] != ""]
    found = [rows.to_numpy() for rows in suggested.groupby(["label", "suggested"]).groups.values()]
    found += _look_alikes(open_items[open_items["verdict"] == "out-of-scope"], points)
    found = sorted((rows for rows in found if len(rows) >= MIN_SIZE), key=len, reverse=True)
    numbers = np.zeros(len(points), int)
    for number, rows in enumerate(found, 1):
        numbers[rows] = number
    return pd.Series(numbers, dtype="Int64").mask(numbers == 0)


def _look_alikes(junk: pd.DataFrame, points: np.ndarray) -> Iterator[np.ndarray]:
    if len(junk) < MIN_SIZE:
        return
    rows = junk.index.to_numpy()
    directions = normalize(points[rows])
    reasons, labels = (pd.factorize(junk[name])[0] for name in ("reason", "label"))
    for part in leaves(directions, MAX_CLUSTERED, np.random.default_rng(0)):
        apart = 1 - directions[part] @ directions[part].T
        for codes, worth in ((reasons[part], SAME_REASON), (labels[part], SAME_LABEL)):
            apart += worth * (codes[:, None] != codes)
        tree = linkage(squareform(apart.clip(0), checks=False), "average")
        clusters = fcluster(tree, 1 - MIN_COSINE + SAME_REASON + SAME_LABEL, "distance")
        yield from (rows[part[clusters == cluster]] for cluster in np.unique(clusters))
