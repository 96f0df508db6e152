"""Sources of evidence, one a file. Each scores a row by a fit that never saw that row's label."""

from typing import Protocol

import numpy as np

from wsdg.held_out.ridge import Block, Targets


class Evidence(Protocol):
    """A source starts out fitted to the given labels."""

    view: str
    """What it reads of an item: "features" or "captions"."""
    influence: np.ndarray
    """(scores, rows): see `Ridge.influence`."""

    def learn(self, targets: Targets) -> None:
        """Fit to new soft labels."""

    def held_out(self, block: Block, targets: np.ndarray) -> np.ndarray:
        """Centred scores of shape (scores, rows, states), given the rows' own soft labels."""


def held_out_scores(evidence: list[Evidence], targets: Targets, block: Block) -> np.ndarray:
    """Every source's scores of some rows, stacked."""
    values = targets(block)
    scores = [source.held_out(block, values) for source in evidence]
    return scores[0] if len(scores) == 1 else np.concatenate(scores, dtype=values.dtype)
