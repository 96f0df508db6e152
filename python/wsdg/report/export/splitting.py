"""A test split with each class's share, and with every set of copies on one side."""

import numpy as np
import pandas as pd


def in_test(labels: np.ndarray, copies: np.ndarray, share: float, seed: int) -> np.ndarray:
    """Whether each item goes to the test set. Items with the same `copies` go together.

    Each class gets an item on both sides, if its copies allow.
    """
    codes = pd.factorize(labels)[0]
    sizes = np.bincount(codes)
    wanted = np.clip(np.rint(share * sizes), 1, None).clip(None, sizes - 1)
    taken = np.zeros(len(sizes), int)
    order = np.argsort(copies, kind="stable")
    sets = np.split(order, np.flatnonzero(np.diff(copies[order])) + 1)
    shuffled = [sets[at] for at in np.random.default_rng(seed).permutation(len(sets))]
    test = np.zeros(len(labels), bool)
    # A class whose sets are all too large for its share takes one in the second pass.
    for overshoot in (False, True):
        for rows in shuffled:
            if test[rows[0]] or taken[codes[rows[0]]] >= (
                1 if overshoot else wanted[codes[rows[0]]]
            ):
                continue
            classes, counts = np.unique(codes[rows], return_counts=True)
            if (taken[classes] + counts <= (sizes - 1 if overshoot else wanted)[classes]).all():
                test[rows] = True
                taken[classes] += counts
    return test
