"""Sources of evidence, one a file. Each scores a row by a fit that never saw that row's label."""

from typing import Protocol

import numpy as np

from wsdg.features.blocks import Block
from wsdg.features.decision import Term
from wsdg.held_out.ridge import Targets


class Evidence(Protocol):
    """A source starts out fitted to the given labels."""

    def learn(self, targets: Targets) -> None:
        """Fit to new soft labels."""

    def held_out(self, block: Block, targets: np.ndarray) -> np.ndarray:
        """Centred scores of shape (rows, states), given the rows' own soft labels."""

    def term(self) -> tuple[Term, np.ndarray]:
        """What scores a new row, and its intercept."""


def held_out_scores(evidence: list[Evidence], targets: Targets, block: Block) -> np.ndarray:
    """Every source's scores of some rows, of shape (sources, rows, states)."""
    values = targets(block)
    scores = [
        source.held_out(block, values).astype(values.dtype, copy=False) for source in evidence
    ]
    return scores[0][None] if len(scores) == 1 else np.stack(scores)
