"""Score `wsdg.fit` on real search results, beside stored peers.

    python benchmarks/crawls.py --data DIR [--only NAME ...] [--names KIND] [--review] [--target]

DIR holds NAME.zip or NAME/, each with search/CLASS/, key.csv and perhaps test/CLASS/. key.csv has
the columns file and verdict (right, junk, other, depiction or unsure). DIR/peers.csv, if it is
there, has the peers' figures. All are in percent, but for the effort:

ap, recall, precision, f1   finding the bad pictures (junk, or of another class)
false, depictions           right pictures, and drawings or toys of the class, that are flagged
calibration                 the expected calibration error of `quality`, over ten bins
kept, strangers             new right pictures that are in scope, and other subjects' that are not
accuracy                    on test/, photos from another source
effort (--review)           pictures looked at for each bad one, to find 90% of them

Depictions and unsure pictures are trained on, and count in no other figure.
"""

import argparse
import json
import shutil
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import wsdg
from sklearn.metrics import average_precision_score

# Crawls on one subject, which are not strangers to each other.
RELATED = [{"animals", "bigcats"}, {"waste", "fruit", "tomato"}]
POOR_NAMES = json.loads(Path(__file__).with_name("poor_names.json").read_bytes())
ROUND = 20


def unpack(data: Path, work: Path) -> dict[str, Path]:
    """Copy each crawl into `work`."""
    crawls = {}
    for path in sorted(p for p in data.iterdir() if p.suffix == ".zip" or p.is_dir()):
        crawls[path.stem] = root = work / path.stem
        if path.is_dir():
            shutil.copytree(path, root)
        else:
            with zipfile.ZipFile(path) as archive:
                archive.extractall(root)
    return crawls


def read_key(root: Path) -> pd.DataFrame:
    """The search results' rows of the key, by their id in labels.csv."""
    key = pd.read_csv(root / "key.csv")
    key = key[key["file"].str.startswith("search/")]
    key.index = pd.Index(key["file"].str.removeprefix("search/"), name="id")
    bad = key["verdict"].isin(["junk", "other"])
    label = key.index.str.split("/").str[0]
    return key.assign(label=label, bad=bad, known=bad | (key["verdict"] == "right"))


def naming(kind: str, crawl: str, key: pd.DataFrame) -> dict[str, Any]:
    """The options of `wsdg.fit` that give the classes this kind of name."""
    classes = sorted(set(key["label"]))
    if kind in ("given", "none"):
        return {"no_names": kind == "none"}
    codes = [f"c{number}" for number in range(len(classes))]
    words = codes if kind == "codes" else POOR_NAMES[kind].get(crawl, classes)
    return {"describe": dict(zip(classes, words, strict=True))}


def detection(key: pd.DataFrame, quality: pd.Series) -> dict[str, float]:
    """How well the qualities, by id, find the key's bad pictures."""
    bad, known = key["bad"][key["known"]], quality[key.index[key["known"]]]
    flagged = known < 0.5
    hits, bins = (flagged & bad).sum(), np.minimum(10 * known, 9).astype(int)
    shares = {
        "ap": average_precision_score(bad, -known),
        "recall": hits / bad.sum(),
        "precision": hits / max(flagged.sum(), 1),
        "f1": 2 * hits / (flagged.sum() + bad.sum()),
        "false": flagged[~bad].mean(),
        "depictions": (quality[key.index[key["verdict"] == "depiction"]] < 0.5).mean(),
        "calibration": (known - ~bad).groupby(bins).sum().abs().sum() / len(bad),
    }
    return {name: 100 * share for name, share in shares.items()}


def effort(bad: pd.Series, rank: Callable[[pd.Series], pd.Series]) -> float:
    """Review the worst ROUND pictures, refit, and repeat. `rank(verdicts)` gives the qualities."""
    seen: list[str] = []
    while True:
        unseen = rank(bad[seen])[bad.index].drop(seen)
        for id in unseen.sort_values(kind="stable").index[:ROUND]:
            seen.append(id)
            if bad[seen].sum() >= 0.9 * bad.sum():
                return len(seen) / bad.sum()


def score(name: str, crawls: dict[str, Path], args: argparse.Namespace) -> dict[str, float]:
    root, key, scores = crawls[name], read_key(crawls[name]), {}
    options = naming(args.names, name, key) | {"encoder": args.encoder, "quiet": True}
    has_test = (root / "test").exists()

    def in_scope(model: Any, folder: Path) -> pd.Series:
        return wsdg.predict(model, folder).set_index("id")["in_scope"] >= 0.5

    def reviewed(bad: pd.Series) -> pd.Series:
        again = run
        if len(bad):
            bad.map({True: "drop", False: "keep"}).rename("review").to_csv(root / "review.csv")
            again = wsdg.fit(root / "search", reviewed=root / "review.csv", **options)
        return again.labels.set_index("id")["quality"]

    target = root / "test" if has_test and args.target else None
    run = wsdg.fit(root / "search", target=target, **options)
    if has_test:
        predicted = wsdg.predict(run.model, root / "test")
        truth = predicted["id"].str.split("/").str[0]
        scores["accuracy"] = 100 * (predicted["label"] == truth).mean()
    if not key["bad"].any():
        return scores

    scores |= detection(key, run.labels.set_index("id")["quality"])
    noise = key[key["known"]].groupby("label")["bad"].mean().rename("key").to_frame()
    noise["estimated"] = pd.Series(run.model.noise_rate_, run.model.classes_)
    print(f"Noise in {name}, %\n{(100 * noise.T).round().to_string()}\n")
    rejected = []
    for other, path in crawls.items():
        right = read_key(path).query("verdict == 'right'").index
        if len(right) and other != name and not any({name, other} <= group for group in RELATED):
            rejected.append(1 - in_scope(run.model, path / "search")[right].mean())
    scores["strangers"] = 100 * np.mean(rejected) if rejected else np.nan
    if args.review:
        scores["effort"] = effort(key["bad"][key["known"]], reviewed)

    shutil.copytree(root / "search", root / "rest")
    aside = key.query("verdict == 'right'").index[::5]
    for id in aside:
        (root / "rest" / id).unlink()
    model = wsdg.fit(root / "rest", **options).model
    scores["kept"] = 100 * in_scope(model, root / "search")[aside].mean()
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--names", default="given", choices=["given", "none", "codes", *POOR_NAMES])
    parser.add_argument("--encoder")
    parser.add_argument("--review", action="store_true", help="also measure the effort of a review")
    parser.add_argument("--target", action="store_true", help="adapt to the test photos")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        crawls = unpack(args.data, Path(work))
        names = args.only or list(crawls)
        table = pd.DataFrame({"crawl": n, "method": "wsdg"} | score(n, crawls, args) for n in names)
    print(table.drop(columns="method").round(1).to_string(index=False, na_rep=""), end="\n\n")
    if (args.data / "peers.csv").exists():
        peers = pd.read_csv(args.data / "peers.csv")
        table = pd.concat([table, peers[peers["crawl"].isin(names)]])
    means = table.drop(columns="crawl").groupby("method", sort=False).mean()
    print(means.round(1).to_string(na_rep=""))


if __name__ == "__main__":
    main()
