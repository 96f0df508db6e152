"""Time every public call and command on a small and a large input.

python benchmarks/calls.py [--rows 1000 100000]
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
import wsdg
from tasks import synthetic
from wsdg.sources import load_source


def python(*arguments: object) -> Callable[[], object]:
    command = [sys.executable, *map(str, arguments)]
    return partial(subprocess.run, command, check=True, capture_output=True)


def calls(n_rows: int, folder: Path) -> dict[str, Callable[[], object]]:
    """In an order in which each finds the files that it needs."""
    task = synthetic(n_rows, 384, 20)
    model = wsdg.WSDGClassifier().fit(task.X, task.given)
    table, saved, out = folder / "table.csv", folder / "model.wsdg", folder / "out"
    frame = pd.DataFrame(task.X).add_prefix("x").assign(label=task.given)
    frame.to_csv(table, index=False, float_format="%.5f")
    command = partial(python, "-m", "wsdg")
    run, exports = wsdg.fit(frame, quiet=True), (folder / f"clean{n}" for n in itertools.count())
    return {
        "fit": lambda: wsdg.WSDGClassifier().fit(task.X, task.given),
        "predict": partial(model.predict, task.X),
        "predict, one row": partial(model.predict, task.X[:1]),
        "predict_proba": partial(model.predict_proba, task.X),
        "in_scope_proba": partial(model.in_scope_proba, task.X),
        "label_issues": model.label_issues,
        "adapt": partial(model.adapt, task.X_test[:n_rows]),
        "LatentDomains.fit": lambda: wsdg.LatentDomains().fit(task.X, task.given),
        "save": partial(wsdg.save, model, saved),
        "load": partial(wsdg.load, saved),
        "load_source, CSV": partial(load_source, table),
        "wsdg.fit, DataFrame": partial(wsdg.fit, frame, quiet=True),
        "Run.write": partial(run.write, folder / "written"),
        "wsdg.predict, DataFrame": partial(wsdg.predict, run.model, frame),
        "wsdg.predict, one row": partial(wsdg.predict, run.model, frame[:1]),
        "import wsdg": python("-c", "import wsdg"),
        "import WSDGClassifier": python("-c", "from wsdg import WSDGClassifier"),
        "wsdg --help": command("--help"),
        "wsdg fit, CSV": command("fit", table, "-o", out),
        "wsdg predict, CSV": command("predict", out / "model.wsdg", table, "-o", folder / "p.csv"),
        "wsdg evaluate, CSV": command("evaluate", out / "model.wsdg", table),
        "wsdg export, CSV": lambda: command(
            "export", table, "--labels", out / "labels.csv", "-o", next(exports), "--test", 0.2
        )(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 100_000])
    seconds = {}
    for n_rows in parser.parse_args().rows:
        with tempfile.TemporaryDirectory() as folder:
            timed = calls(n_rows, Path(folder)).items()
            seconds[n_rows] = {name: min(timeit.repeat(f, number=1, repeat=2)) for name, f in timed}
    print(pd.DataFrame(seconds).round(4).to_string())


if __name__ == "__main__":
    main()
