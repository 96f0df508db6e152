"""The domains that a fit reports, under names that a person knows.

An encoder with a text half can tell photos from drawings without being shown any, so those styles
are the domains of a crawl that mixes them. Otherwise the domains are discovered.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.special import softmax
from sklearn.preprocessing import normalize

from wsdg.domains.discovery import discover_domains
from wsdg.domains.mixture import MIN_ROWS, MIN_SHARE
from wsdg.features.rows import Rows
from wsdg.features.scaling import Scaler
from wsdg.features.training import Training

STYLES = {
    "photos": (
        "a photo.",
        "a snapshot.",
        "a close-up photo.",
        "a photo taken indoors.",
        "a photo taken outdoors.",
    ),
    "drawings": ("a drawing.", "clip art.", "a cartoon.", "a vector illustration."),
    "product shots": (
        "a product photo on a white background.",
        "an object isolated on a white background.",
    ),
    "charts and text": ("a chart.", "a page of text.", "an infographic."),
}


class NamedDomains(NamedTuple):
    memberships: np.ndarray  # (rows, domains), each row summing to 1
    typicality: np.ndarray  # (rows,) in [0, 1]
    names: list[str]


def named_domains(
    training: Training, scaler: Scaler, posterior: np.ndarray, n_domains: int | None, seed: int
) -> NamedDomains:
    """The given domains, else the pictures' styles, else those that discovery finds.

    `posterior` is (rows, classes). With `n_domains`, that many are discovered whatever the styles.
    """
    styles = None if training.names is None else _style_logits(training)
    if training.domains is not None:
        memberships, typicality = training.domains, training.domains.max(axis=1)
    elif styles is not None and n_domains is None and len(common := _common(styles)) > 1:
        memberships = softmax(styles[:, common], axis=1)
        names = [list(STYLES)[style] for style in common]
        return NamedDomains(memberships, posterior.max(axis=1) * memberships.max(axis=1), names)
    else:
        points = Rows(training.X, training.index, scaler).points()
        memberships, typicality, _ = discover_domains(
            points, posterior, n_domains or "auto", random_state=seed
        )
    names = numbered(memberships.shape[1]) if styles is None else _name(memberships, styles)
    return NamedDomains(memberships, typicality, names)


def numbered(n_domains: int) -> list[str]:
    """Names for domains of which nothing is known."""
    return [f"domain {number}" for number in range(n_domains)]


def _style_logits(training: Training) -> np.ndarray:
    """(rows, styles)"""
    names = training.names
    vectors = normalize([names.text(prompts).mean(axis=0) for prompts in STYLES.values()])
    return names.text.scale * names.cosines(training.X, vectors)[training.index]


def _common(styles: np.ndarray) -> np.ndarray:
    """The styles with enough rows to be a domain, largest first."""
    enough = max(MIN_ROWS, MIN_SHARE * len(styles))
    common = np.flatnonzero(np.bincount(styles.argmax(axis=1)) >= enough)
    if not len(common):
        return common
    sizes = np.bincount(styles[:, common].argmax(axis=1))
    return common[np.argsort(-sizes, kind="stable")]


def _name(memberships: np.ndarray, styles: np.ndarray) -> list[str]:
    """Each domain's commonest style, with the domain's number if another has that style too."""
    votes = memberships.T @ softmax(styles, axis=1)
    names = [list(STYLES)[style] for style in votes.argmax(axis=1)]
    counts = Counter(names)
    return [f"{name} {at}" if counts[name] > 1 else name for at, name in enumerate(names)]
