"""Small sources, and a stand-in for a fitted model whose findings are known exactly."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
from click.testing import CliRunner
from PIL import Image
from wsdg.cli import main
from wsdg.embedding.files import digest_of
from wsdg.report.findings import collect
from wsdg.review import Review
from wsdg.sources import Source

CLASSES = ("ant", "bee", "cat")
AWKWARD = (
    "</script><script>document.title='ran'</script>",
    "<img src=x onerror=\"document.title='ran'\">",
    "=1+2",
    'say "hi", {{ 7 * 7 }}',
    "007",
    "7",
    "NA",
    "ñandú 鳥",
    "relabel:__proto__",
    "'quoted",
)


def table_source(n=30, classes=CLASSES, seed=0, **fields):
    defaults = {
        "ids": [f"item{row}" for row in range(n)],
        "labels": [classes[row % len(classes)] for row in range(n)],
        "features": np.random.default_rng(seed).normal(size=(n, 8)),
    }
    if "paths" in fields:
        defaults["digests"] = list(map(digest_of, fields["paths"]))
    return Source(**defaults | fields)


def findings_of(source, review=None, found_signal=True):
    """Quality rises with the row. Of the first fifth, even rows are mislabelled, odd are junk."""
    review = review or Review(source)
    labels, rows = review.labels(), review.rows()
    classes = np.unique(labels)
    quality = np.minimum(0.99, 2.5 * (rows + 0.5) / len(source))
    verdict = np.where(quality >= 0.5, "ok", np.where(rows % 2, "out-of-scope", "mislabelled"))
    following = classes[(np.searchsorted(classes, labels) + 1) % len(classes)]
    issues = pd.DataFrame(
        {
            "label": labels,
            "quality": quality,
            "verdict": verdict,
            "suggested": np.where(verdict == "mislabelled", following, None),
            "domain": (rows % 5 == 0).astype(int),
            "reason": np.where(verdict == "out-of-scope", "looks like a car", ""),
        }
    )
    model = SimpleNamespace(
        label_issues=lambda: issues.sort_values("quality"),
        classes_=classes,
        predict_proba=lambda X: np.tile(0.9 * np.eye(len(classes))[0], (len(X), 1)),
        in_scope_proba=lambda X: np.ones(len(X)),
        domain_names_=["photos", "drawings"],
        domain_typicality_=rows.astype(float),
        found_signal_=found_signal,
    )
    return collect(model, review)


def write_table(path, n=90, wrong=(0, 1, 2, 3), seed=0):
    """Three clear clusters, where each row in `wrong` has the next class's label."""
    truth = np.arange(n) % 3
    given = truth.copy()
    given[list(wrong)] += 1
    features = 8 * np.eye(3, 4)[truth] + np.random.default_rng(seed).normal(size=(n, 4))
    table = pd.DataFrame(features.round(4), columns=["a", "b", "c", "d"])
    table.insert(0, "id", [f"item{row}" for row in range(n)])
    table.assign(label=np.array(CLASSES)[given % 3]).to_csv(path, index=False)
    return path


def write_pictures(folder, each=12, seed=0):
    """Reddish, greenish and bluish noise, a subfolder each."""
    random = np.random.default_rng(seed)
    for channel, name in enumerate(("red", "green", "blue")):
        (folder / name).mkdir(parents=True, exist_ok=True)
        for rank in range(1, each + 1):
            pixels = random.integers(0, 60, (40, 48, 3), dtype=np.uint8)
            pixels[..., channel] += 180
            Image.fromarray(pixels).save(folder / name / f"{rank}.png")
    return folder


def wsdg(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def read_csv(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False).set_index("id")
