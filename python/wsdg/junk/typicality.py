"""A picture far from the typical pictures of its class is junk, however many are like it.

The distance is one less the cosine to the mean of the class's better half. It is not centred or
scaled by the crawl: unrelated pictures are about as far apart in any crawl, and a clean one should
have nothing flagged.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from wsdg.junk.classes import by_class

DISTANCE_WEIGHT = 10.6  # log-odds of junk for each unit of distance
# A vision-language encoder keeps its pictures in a narrow cone, where unrelated ones are only this
# far apart. Beside an encoder of pictures alone, it has this share of the distance.
CONE, CONE_SHARE = 0.4, 0.2
USUAL_SHARE, USUAL_DISTANCE = 0.3, 0.55  # in a varied class, this share is moved to this distance
FEW_ROWS = 10  # a smaller class has no better half


class Typicality(NamedTuple):
    """The distance from each class's mean, summed over one or two groups of columns."""

    groups: np.ndarray  # (groups, features): 1 on a group's columns
    shares: np.ndarray  # (groups,)
    sums: np.ndarray  # (classes, features), of the unit rows in each class's better half
    allowances: np.ndarray  # (classes,)
    weights: np.ndarray

    @classmethod
    def of(
        cls,
        X: np.ndarray,
        codes: np.ndarray,
        n_classes: int,
        doubt: np.ndarray,
        cone: tuple[int, int] | None,
    ) -> tuple[Self, np.ndarray]:
        """The cue, and each row's log-odds for its own class without its vote on the mean.

        `doubt` is the other cues' log-odds, and `cone` the columns of a vision-language encoder.
        """
        in_cone = np.zeros(X.shape[1], bool)
        in_cone[slice(*cone or (0, 0))] = True
        groups = np.array([group for group in (in_cone, ~in_cone) if group.any()])
        shares = np.array([CONE_SHARE, 1 - CONE_SHARE]) if len(groups) == 2 else np.ones(1)
        shares[0] /= CONE if cone else 1
        weights = np.array([DISTANCE_WEIGHT])
        cue = cls(groups, shares, np.zeros(0), np.zeros(n_classes), weights)
        rows = cue._unit(X)
        members = np.ones(len(X), bool)
        for _ in range(2):  # from the whole class, then from its better half
            counted = members, (codes, np.arange(len(X)))
            cue = cue._replace(sums=sparse.csr_array(counted, (n_classes, len(X))) @ rows)
            others = cue._unit(cue.sums[codes] - rows * members[:, None])
            distances = shares.sum() - (rows * others) @ (shares @ groups).astype(rows.dtype)
            odds = doubt + DISTANCE_WEIGHT * distances
            members = odds <= by_class(odds, codes, n_classes, 0.5)[codes]
            members |= np.bincount(codes)[codes] < FEW_ROWS
        distances[np.bincount(codes)[codes] == 1] = USUAL_DISTANCE / 2  # nothing to compare with
        usual = by_class(distances, codes, n_classes, USUAL_SHARE)
        allowances = np.maximum(usual - USUAL_DISTANCE, 0)
        own = DISTANCE_WEIGHT * (distances - allowances[codes])
        return cue._replace(allowances=allowances), own

    def log_odds(self, X: np.ndarray) -> np.ndarray:
        means = self._unit(self.sums) * (self.shares @ self.groups).astype(np.float32)
        return self.weights[0] * (self.shares.sum() - self._unit(X) @ means.T - self.allowances)

    def _unit(self, X: np.ndarray) -> np.ndarray:
        lengths = np.sqrt(np.square(X, dtype=np.float32) @ self.groups.T.astype(np.float32))
        return (X / np.maximum(lengths @ self.groups, 1e-30)).astype(np.float32)
