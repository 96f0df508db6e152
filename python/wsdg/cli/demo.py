"""`wsdg demo`: wrong labels and a shifted test set, planted in scikit-learn's digits."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import click

from wsdg.cli.console import say
from wsdg.messages import counted

if TYPE_CHECKING:
    import numpy as np

DOUBTS_SHOWN = 7
SHADES = " .:+#"


class Task(NamedTuple):
    train: np.ndarray
    given: np.ndarray
    truth: np.ndarray
    test: np.ndarray
    test_truth: np.ndarray


@click.command()
@click.option(
    "--wrong",
    metavar="SHARE",
    default=0.4,
    show_default=True,
    type=click.FloatRange(0, 1),
    help="The share of training labels to make wrong.",
)
@click.option("--seed", metavar="N", default=0, type=click.IntRange(0), help="Plant other ones.")
def demo(wrong: float, seed: int) -> None:
    """Train on handwritten digits with planted wrong labels. Needs no download."""
    from sklearn.svm import SVC

    from wsdg import WSDGClassifier

    task = planted_digits(wrong, seed)
    planted = task.given != task.truth
    say(f"Training: {len(planted):,} handwritten digits, {planted.sum():,} with a wrong label.")
    say(f"Test: {len(task.test):,} other digits, blurred and slanted.\n")

    model = WSDGClassifier()
    models = {
        "plain SVM, linear": SVC(kernel="linear", C=0.1),
        "plain SVM, Gaussian": SVC(),
        "wsdg": model,
    }
    say("Test accuracy")
    for name, each in models.items():
        say(f"  {name:<21}{each.fit(task.train, task.given).score(task.test, task.test_truth):.1%}")

    flagged = model.label_quality_ < 0.5
    say(
        f"\nwsdg flags {counted(flagged.sum(), 'label')}, {(flagged & planted).sum():,} of them "
        "planted. It doubts these most:\n"
    )
    doubts = model.label_issues().head(DOUBTS_SHOWN)
    rows = doubts.index.to_numpy()
    for line in task.train[rows].reshape(-1, 8, 8).transpose(1, 0, 2):
        _say_across("", ["".join(SHADES[round(4 * ink)] for ink in pixels) for pixels in line])
    _say_across("given", task.given[rows].tolist())
    _say_across("suggested", ["none" if label is None else label for label in doubts["suggested"]])
    _say_across("true", task.truth[rows].tolist())
    say("\nNext, on your own pictures or table: wsdg fit SOURCE -o out/")


def planted_digits(wrong: float, seed: int) -> Task:
    """Split the digits, give a share of the first part other labels, and distort the second."""
    import numpy as np
    from scipy import ndimage
    from sklearn.datasets import load_digits

    digits = load_digits()
    random = np.random.default_rng(seed)
    train, test = np.split(random.permutation(len(digits.target)), [1200])
    given = digits.target[train]
    changed = random.choice(len(train), round(wrong * len(train)), replace=False)
    given[changed] = (given[changed] + random.integers(1, 10, len(changed))) % 10

    images = digits.images / 16
    slant = [[1, 0, 0], [0, 1, 0], [0, 0.1, 1]]
    shifted = ndimage.affine_transform(images[test], slant, offset=[0, 0, -0.35], order=1)
    shifted = ndimage.gaussian_filter(shifted, sigma=(0, 0.5, 0.5))
    return Task(
        train=images[train].reshape(-1, 64),
        given=given,
        truth=digits.target[train],
        test=shifted.reshape(-1, 64),
        test_truth=digits.target[test],
    )


def _say_across(heading: str, cells: list) -> None:
    say(f"{heading:<10}" + "  ".join(f"{cell!s:^8}" for cell in cells).rstrip())
