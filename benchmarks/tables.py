"""Tables: wrong labels found from text beside cleanlab, and what each reader costs.

python benchmarks/tables.py text trec.csv     # with the columns text, noisy_label and true_label
python benchmarks/tables.py growth [ROWS]     # each format at ROWS rows, and at ten times as many
python benchmarks/tables.py limits            # files past a limit, under a cap of 2 GiB
"""

from __future__ import annotations

import gzip
import io
import resource
import subprocess
import sys
import tempfile
import time
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from wsdg.sources import load_source

FORMATS = ["csv", "csv.gz", "jsonl", "xlsx", "parquet"]
MEMORY_CAP = 2 << 30


def text(path: str) -> None:
    """The file's own noisy labels, and then its true ones with a fifth changed at random."""
    source = load_source(path, label="noisy_label")
    truth, random = pd.read_csv(path)["true_label"].to_numpy(), np.random.default_rng(0)
    shifts = random.integers(1, truth.max() + 1, len(truth)) * (random.random(len(truth)) < 0.2)
    for y in np.array(source.labels).astype(int), (truth + shifts) % (truth.max() + 1):
        with warnings.catch_warnings(action="ignore"):  # One class has a single row.
            _compare(source.features, y, y != truth)


def _compare(X: Any, y: np.ndarray, wrong: np.ndarray) -> None:
    from cleanlab.filter import find_label_issues
    from cleanlab.rank import get_label_quality_scores
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import f1_score, log_loss, roc_auc_score
    from sklearn.model_selection import cross_val_predict
    from wsdg import WSDGClassifier

    print(f"{X.shape[0]:,} rows, {X.shape[1]:,} terms, {wrong.mean():.1%} of the labels wrong")

    def ours() -> tuple[np.ndarray, np.ndarray]:
        model = WSDGClassifier().fit(X, y)
        return model.label_quality_, model.label_issues().sort_index()["verdict"] != "ok"

    def cleanlab(*grid: float) -> tuple[np.ndarray, np.ndarray]:
        models = (LogisticRegression(C=C, max_iter=300) for C in grid)
        tried = (cross_val_predict(model, X, y, cv=5, method="predict_proba") for model in models)
        chances = min(tried, key=lambda chances: log_loss(y, chances))
        return get_label_quality_scores(y, chances), find_label_issues(y, chances, n_jobs=1)

    methods = {
        "wsdg": ours,
        "cleanlab": lambda: cleanlab(1),
        "cleanlab + logistic cv": lambda: cleanlab(0.1, 0.3, 1, 3, 10, 30, 100, 1000),
    }
    print(f"{'':24}{'AUC':>7}{'F1':>7}{'flagged':>9}{'precision':>11}{'CPU s':>7}")
    for name, method in methods.items():
        start = time.process_time()
        quality, flagged = map(np.asarray, method())
        print(
            f"{name:24}{roc_auc_score(wrong, -quality):7.3f}{f1_score(wrong, flagged):7.3f}"
            f"{flagged.sum():9}{wrong[flagged].sum() / max(flagged.sum(), 1):11.3f}"
            f"{time.process_time() - start:7.1f}"
        )


def growth(rows: str = "10000") -> None:
    print(f"{'':16}{'CPU s':>8}{'at 10x':>8}{'MB':>8}{'at 10x':>8}")
    with tempfile.TemporaryDirectory() as folder:
        sizes = [_files(Path(folder, str(n)), n) for n in (int(rows), 10 * int(rows))]
        for small, large in zip(*sizes, strict=True):
            (seconds, memory, _), (later, more, _) = _measured(small), _measured(large)
            print(f"{small.name:16}{seconds:8.2f}{later:8.2f}{memory:8.0f}{more:8.0f}")


def limits() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for path in _past_limits(Path(folder)):
            seconds, memory, outcome = _measured(path, MEMORY_CAP)
            print(f"{path.name:14}{seconds:5.1f} CPU s {memory:5.0f} MB {outcome[len(folder) :]}")


def _files(folder: Path, rows: int) -> Iterator[Path]:
    """Ten numbers with gaps and two categories in each format; then text, vectors and pictures."""
    import duckdb
    from PIL import Image

    folder.mkdir()
    random = np.random.default_rng(0)
    numbers = random.normal(size=(rows, 10)).round(4)
    table = pd.DataFrame(np.where(numbers > 2, np.nan, numbers)).add_prefix("x")
    for name in ("colour", "town", "label"):
        table[name] = random.choice([f"{name} {letter}" for letter in "abcdefgh"], rows)
    for suffix in FORMATS:
        path = folder / f"t.{suffix}"
        if suffix == "parquet":
            duckdb.from_df(table).write_parquet(str(path))
        elif suffix == "xlsx":
            table.to_excel(path, index=False)
        elif suffix == "jsonl":
            table.to_json(path, orient="records", lines=True)
        else:
            table.to_csv(path, index=False)
        yield path
    labels = table[["label"]]
    words = np.char.add("w", random.zipf(1.3, (rows, 12)).astype(str)).tolist()
    labels.assign(text=list(map(" ".join, words))).to_csv(folder / "text.csv", index=False)
    yield folder / "text.csv"
    labels.assign(v=numbers.tolist()).to_csv(folder / "vectors.csv", index=False)
    yield folder / "vectors.csv"
    Image.effect_noise((32, 32), 64).save(picture := io.BytesIO(), "PNG")
    pictures = labels.assign(image=[picture.getvalue() + bytes(i % 999) for i in range(rows)])
    duckdb.from_df(pictures).write_parquet(str(folder / "images.parquet"), row_group_size=2048)
    yield folder / "images.parquet"


def _past_limits(folder: Path) -> Iterator[Path]:
    import duckdb
    import openpyxl

    block = b"0,a\n" * (1 << 22)
    (folder / "large.csv.gz").write_bytes(gzip.compress(block) * 640)  # 10 GiB
    with (
        zipfile.ZipFile(folder / "large.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("xl/sharedStrings.xml", "w") as member,
    ):
        for _ in range(65):
            member.write(block)
    (folder / "short.csv").write_text(",".join(map("c{}".format, range(9999))) + "\n1" * 10**6)
    (folder / "wide.csv").write_text(",".join(map("c{}".format, range(10**6))) + "\n1")
    (folder / "keys.jsonl").write_text("".join(f'{{"c{i}": 1}}\n' for i in range(50_000)))
    for name, cell in (("far.xlsx", "XFD1048576"), ("stray.xlsx", "AD1000000")):
        sheets = openpyxl.Workbook()
        sheets.active["A1"], sheets.active[cell] = "label", 1
        sheets.save(folder / name)
    nulls = ", ".join(f"NULL::INTEGER AS c{i}" for i in range(500))
    duckdb.sql(f"SELECT {nulls} FROM range(9000000)").write_parquet(str(folder / "large.parquet"))
    yield from sorted(folder.iterdir())


def _measured(path: Path, cap: int = 0) -> tuple[float, float, str]:
    """The CPU seconds, the added megabytes and the outcome of loading, in a process of its own."""
    command = [sys.executable, __file__, "load", str(path), str(cap)]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    seconds, memory, outcome = printed.strip().split(" ", 2)
    return float(seconds), float(memory), outcome


def load(path: str, cap: str) -> None:
    def peak() -> int:
        lines = Path("/proc/self/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM"))

    for module in ("clevercsv", "duckdb", "sklearn.feature_extraction.text"):
        __import__(module)
    if int(cap):
        resource.setrlimit(resource.RLIMIT_DATA, (int(cap), int(cap)))
    before, start = peak(), time.process_time()
    try:
        outcome = repr(load_source(path))
    except ValueError as error:
        outcome = str(error)
    print(time.process_time() - start, (peak() - before) / 1024, outcome)


if __name__ == "__main__":
    {"text": text, "growth": growth, "limits": limits, "load": load}[sys.argv[1]](*sys.argv[2:])
