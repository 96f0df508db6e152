"""Edit model files, and feed them to load, predict, evaluate and export.

    python benchmarks/fuzz_models.py [CPU seconds for each kind] [seed]

A case changes values in the manifest, or swaps, reshapes or refills arrays. It fails as in
fuzz_layouts.py, and also if it needs over 4 GiB more memory, or predicts a chance that is none.
"""

import json
import os
import random
import resource
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, suppress
from pathlib import Path
from typing import Any

os.environ["HF_HUB_OFFLINE"] = "1"  # An edited record names encoders that do not exist.

import numpy as np
import pandas as pd
import wsdg
from fuzz_layouts import TESTS, fuzz
from report.samples import write_pictures
from tiny_encoder import save_tiny_siglip
from wsdg.workflow.evaluating import evaluate

KEPT = TESTS / "estimator/models"
VALUES = [
    *(None, True, -1, 0, 1, 3, 0.5, 10**9, 10**30, 1e308, float("nan"), float("inf")),
    *("", "x", "auto", "rbf", "precomputed", "a+b", "\ud800", "\0", [], [1], [["x"]], {}),
    *({"list": []}, {"list": [1]}, {"list": ["x", "x"]}, {"tuple": [None]}, {"dict": {}}),
    {"dict": {"x": {"list": [{"dict": {}}]}}},
]
CHANGES: list[Callable[[np.ndarray], Any]] = [
    *(np.ravel, np.transpose, np.zeros_like, lambda a: a[None], lambda a: a[..., None]),
    *(lambda a: a[:0], lambda a: a[:1], lambda a: a[1:], lambda a: a[..., :1], lambda a: a.flat[0]),
    *(lambda a: np.r_[a, a], lambda a: a[::-1]),
    *(lambda a, n=n: np.full(a.shape, n) for n in (np.nan, np.inf, 1e300, -1, 2**40)),
    *(lambda a, t=t: np.ones(a.shape, t) for t in ("?", "u1", "f2", "c8", "U2", "S2", "M8[s]")),
]


def places(node: Any) -> Iterator[tuple[Any, Any]]:
    """Each container and key of a manifest, but only the start of a long list."""
    for key in list(node) if isinstance(node, dict) else range(min(len(node), 4)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def edit(original: Path, path: Path) -> list[str]:
    """Write a changed copy, and say what was changed."""
    with np.load(original) as archive:
        arrays = dict(archive)
    manifest, done = json.loads(arrays.pop("manifest").tobytes()), []
    for _ in range(random.choice([1, 1, 1, 2])):
        if random.random() < 0.35:
            name, other = random.sample(list(arrays), 2)
            with suppress(IndexError):
                change = random.choice([*CHANGES, *[lambda _, other=other: arrays[other]] * 4])
                arrays[name] = array = np.asarray(change(arrays[name]))
                done.append(f"{name} = {array.dtype} {array.shape} {array.ravel()[:1]}")
            continue
        spots = list(places(manifest))
        (node, key), (donor, other) = random.sample(spots, 2)
        if random.random() < 0.1:
            del node[key]
            done.append(f"no {key}")
        else:
            value = donor[other] if random.random() < 0.3 else random.choice(VALUES)
            node[key] = json.loads(json.dumps(value))
            done.append(f"{key} = {value!r:.60}")
    with path.open("wb") as file:
        np.savez(file, manifest=np.frombuffer(json.dumps(manifest).encode(), np.uint8), **arrays)
    return done


def use(path: Path, source: Path, labels: Path | None) -> None:
    model = wsdg.load(path)
    model.label_issues()
    with suppress(ValueError, OSError):
        chances = wsdg.predict(model, source, quiet=False)[["confidence", "in_scope"]].to_numpy()
        assert (abs(chances - 0.5) < 0.501).all()
    with suppress(ValueError, OSError):
        evaluate(path, source, None, None)
    if labels:
        wsdg.export(source, shutil.copy(labels, path.with_name("labels.csv")), path.parent / "e")


def edits_of(samples: list[tuple[Path, Path, Path | None]]) -> Callable[[Path], None]:
    def case(root: Path) -> None:
        model, source, labels = random.choice(samples)
        done = edit(model, root / "model.wsdg")
        try:
            with Path(os.devnull).open("w") as nowhere, redirect_stderr(nowhere):
                use(root / "model.wsdg", source, labels)
        except BaseException as error:
            error.add_note(f"{model.name}: {done}")
            raise

    return case


def pictures(made: Path) -> Callable[[Path], None]:
    os.environ["WSDG_CACHE"] = str(made / "cache")
    photos, encoder = write_pictures(made / "photos", each=6), save_tiny_siglip(made / "encoder")
    wsdg.fit(photos, output=made, encoder=encoder, merge="red,blue=both", quiet=True)
    return edits_of([(made / "model.wsdg", photos, made / "labels.csv")])


def tables(made: Path) -> Callable[[Path], None]:
    rng, truth = np.random.default_rng(0), np.arange(90) % 3
    columns = {
        "sku": [f"A{row}" for row in range(90)],
        "size": np.where(rng.random(90) < 0.1, np.nan, rng.normal(5 * truth)),
        "colour": np.array(["red", "green", "blue"])[(truth + (rng.random(90) < 0.3)) % 3],
        "title": [f"a {kind} number {rng.integers(30)}" for kind in truth],
        "note": "none",
        "kind": np.array(["a", "b", "c"])[truth],
    }
    pd.DataFrame(columns).to_csv(table := made / "table.csv", index=False, sep=";")
    options: dict[str, Any] = {"label": "kind", "id": "sku", "ignore": "note", "delimiter": ";"}
    wsdg.fit(table, output=made / "text", features="title", merge="a,b=d", quiet=True, **options)
    wsdg.fit(table, output=made / "dense", text="title", target=table, quiet=True, **options)
    outs = made / "text", made / "dense"
    return edits_of([(out / "model.wsdg", table, out / "labels.csv") for out in outs])


def format_1(made: Path) -> Callable[[Path], None]:
    os.environ["WSDG_CACHE"] = str(made / "cache")
    X = np.load(KEPT / "v1-expected.npz")["X"]
    np.savez(made / "rows.npz", X=X, y=np.arange(len(X)) % 3)
    sources = {"v1-table": KEPT / "table.csv", "v1-pictures": KEPT / "pictures"}
    wsdg.predict(KEPT / "v1-pictures.wsdg", KEPT / "pictures")  # Fill the cache.
    wsdg.fit(KEPT / "table.csv", output=made, label="category", id="sku", quiet=True)
    labels = {"v1-table": made / "labels.csv"}
    return edits_of(
        [
            (model, sources.get(model.stem, made / "rows.npz"), labels.get(model.stem))
            for model in sorted(KEPT.glob("*.wsdg"))
        ]
    )


if __name__ == "__main__":
    held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (held + (4 << 30), resource.RLIM_INFINITY))
    sys.exit(fuzz((pictures, tables, format_1), *map(float, sys.argv[1:])))
