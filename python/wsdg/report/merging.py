"""Join several labels into one class, and find the classes that ought to be joined."""

import csv
import io
import shlex
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from wsdg.report.similarity import nearest
from wsdg.sources.source import as_label, listed

Merges = str | Iterable[str] | Mapping[str, Iterable[str]]

# Two classes are compared if their items' neighbours are in the other one at least MIN_MIXING as
# often as if they were one class, and in either one MIN_COHESION of the way from chance to always.
NEIGHBOURS = 3
MIN_MIXING = 0.5
MIN_COHESION = 0.3
MIN_ITEMS = 15
# They cannot be told apart if a linear classifier's held-out area under the ROC curve is lower.
MAX_AUC = 0.65
SAMPLE_ROWS = 200
MAX_COMPARISONS = 50
_PENALTIES = np.logspace(-2, 2, 5)


def read_merges(merges: Merges | None, labels: Iterable[str]) -> dict[str, str]:
    """Each merged label's class, from "A,B=CLASS" texts or from {CLASS: [A, B]}."""
    if not merges:
        return {}
    known = dict.fromkeys(filter(None, labels))
    if isinstance(merges, Mapping):
        wanted = [([old] if isinstance(old, str) else old, new) for new, old in merges.items()]
    else:
        wanted = [_parsed(text) for text in ([merges] if isinstance(merges, str) else merges)]
    merged: dict[str, str] = {}
    for names, written in wanted:
        if not (new := as_label(written)):
            raise ValueError('--merge needs the joined class\'s name, as in "boar,wild pig=boar".')
        for name in map(as_label, names):
            if name not in known:
                raise ValueError(
                    f"--merge names {name!r}, which is not among the labels {listed(list(known))}. "
                    "A label that holds a comma goes in double quotes."
                )
            if merged.setdefault(name, new) != new:
                raise ValueError(f"--merge puts {name!r} in both {merged[name]!r} and {new!r}.")
    for new in merged.values():
        if merged.get(new, new) != new:
            raise ValueError(
                f"--merge makes the class {new!r}, and also puts it in {merged[new]!r}. "
                "List all the labels of a class in one --merge."
            )
    return merged


def _parsed(text: str) -> tuple[list[str], str]:
    names, equals, new = text.rpartition("=")
    if not equals or not names.strip():
        raise ValueError(f'--merge takes "A,B=CLASS", such as "boar,wild pig=boar"; got {text!r}.')
    return next(csv.reader(io.StringIO(names), skipinitialspace=True)), new


def merge_option(classes: list[str]) -> str:
    """The option that joins these classes under the first one's name, quoted for a shell."""
    names = io.StringIO()
    csv.writer(names, lineterminator="").writerow(classes)
    joined = shlex.quote(f"{names.getvalue()}={classes[0].replace('=', ' ')}")
    return f"--merge {joined}"


def alike_classes(
    labels: np.ndarray, points: np.ndarray, features: Any, rows: np.ndarray
) -> list[list[str]]:
    """Sets of classes that differ from the rest but not from each other, the largest class first.

    `labels` are those of `rows`, which index `points` and `features`.
    """
    codes, classes = pd.factorize(labels)
    sizes = np.bincount(codes)
    if len(classes) < 3:
        return []
    pairs = []
    for one, other in _mixed_pairs(codes, points[rows])[:MAX_COMPARISONS]:
        rng = np.random.default_rng(0)
        both = [rng.permutation(rows[codes == code])[:SAMPLE_ROWS] for code in (one, other)]
        chosen, is_other = np.concatenate(both), np.repeat([0, 1], list(map(len, both)))
        spaces = points, sparse.csr_array(features) if sparse.issparse(features) else features
        if all(_held_out_auc(space[chosen], is_other) < MAX_AUC for space in spaces):
            pairs.append((one, other))
    links = np.array(pairs, int).reshape(-1, 2).T
    graph = sparse.coo_array((np.ones(len(pairs)), tuple(links)), shape=(len(classes),) * 2)
    sets = connected_components(graph, directed=False)[1]
    by_size = np.argsort(-sizes, kind="stable")
    return [classes[by_size[sets[by_size] == each]].tolist() for each in np.unique(sets[links[0]])]


def _mixed_pairs(codes: np.ndarray, points: np.ndarray) -> list[tuple[int, int]]:
    """The pairs of classes whose items lie among each other, the most mixed first."""
    sizes = np.bincount(codes)
    neighbours = codes[nearest(points, NEIGHBOURS)]
    edges = np.repeat(codes, neighbours.shape[1]), neighbours.ravel()
    counts = sparse.csr_array((np.ones(neighbours.size), edges), shape=(len(sizes),) * 2)
    across = sparse.triu(counts + counts.T, k=1).tocoo()
    one, other = across.coords
    together = sizes[one] + sizes[other]
    within = across.data + counts.diagonal()[one] + counts.diagonal()[other]
    mixing = across.data / within / (2 * sizes[one] * sizes[other] / together**2)
    chance = together / len(codes)
    cohesion = (within / (neighbours.shape[1] * together) - chance) / (1 - chance)
    large = np.minimum(sizes[one], sizes[other]) >= MIN_ITEMS
    mixed = np.flatnonzero(large & (mixing >= MIN_MIXING) & (cohesion >= MIN_COHESION))
    return [(one[at], other[at]) for at in mixed[np.argsort(-mixing[mixed])]]


def _held_out_auc(rows: Any, is_other: np.ndarray) -> float:
    """The best of ridge regressions at several penalties, with each row left out in turn."""
    gram = rows.astype(float) @ rows.T
    gram = gram.toarray() if sparse.issparse(gram) else gram
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(gram / (gram.diagonal().mean() or 1))
    target = is_other - is_other.mean()
    best = 0.0
    for penalty in _PENALTIES:
        inverse = 1 / (values + penalty)
        diagonal = vectors**2 @ inverse - 1 / (len(target) * penalty)  # the intercept is free
        held_out = target - vectors @ (inverse * (target @ vectors)) / diagonal
        best = max(best, np.mean(held_out[is_other == 1, None] > held_out[is_other == 0]))
    return best
