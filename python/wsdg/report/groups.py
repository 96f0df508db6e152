"""Gather look-alike suspects into groups, each of which can take one verdict."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.preprocessing import normalize

from wsdg.report.similarity import leaves

MIN_SIZE = 3
# Two groups of junk are joined while the mean cosine between their items is above 0, which is that
# of unrelated items. The cosine of two items is lowered by this for a different reason, and again
# for a different label.
DIFFERENCE = 0.15
MAX_CLUSTERED = 1_000


def find_groups(items: pd.DataFrame, points: np.ndarray) -> pd.Series:
    """Number the groups from 1, largest first. `items` is indexed by the row of `points`.

    Items that look like one other class are grouped by that class and their label. Junk is
    grouped by look, since one kind of it may lie under several labels.
    """
    open_items = items[(items["review"] == "") & (items["verdict"] != "ok")]
    is_stranger = (open_items["verdict"] == "unlabelled") & (open_items["reason"] != "")
    suggested = open_items[(open_items["suggested"] != "") & ~is_stranger]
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
        for codes in (reasons[part], labels[part]):
            apart += DIFFERENCE * (codes[:, None] != codes)
        tree = linkage(squareform(apart.clip(0), checks=False), "average")
        clusters = fcluster(tree, 1, "distance")
        yield from (rows[part[clusters == cluster]] for cluster in np.unique(clusters))
