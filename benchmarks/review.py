"""Measure the review page and the search for copies.

    python benchmarks/review.py actions CRAWLS    clicks that remove the junk, in Chromium
    python benchmarks/review.py copies CRAWLS     the share of planted copies that are listed
    python benchmarks/review.py speed             time against the number of items

CRAWLS has a folder for each crawl, with search/CLASS/ and key.csv.
"""

import argparse
import hashlib
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import wsdg
from PIL import Image, ImageOps
from selenium import webdriver
from selenium.webdriver import Keys
from wsdg.embedding import embed
from wsdg.report.copies import compare
from wsdg.report.findings import collect
from wsdg.report.page import report_html
from wsdg.review import Review
from wsdg.sources import Source, load_source

PLANTED = 15  # of each kind, in each crawl


@contextmanager
def chromium() -> Iterator[webdriver.Chrome]:
    options = webdriver.ChromeOptions()
    options.binary_location = str(shutil.which("chromium"))
    for argument in ("headless", "no-sandbox", "disable-background-networking"):
        options.add_argument(f"--{argument}")
    options.add_argument("--window-size=1366,800")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


def ids(driver: webdriver.Chrome, selector: str, within: Any = None) -> list[str]:
    script = "return [...(arguments[1] ?? document).querySelectorAll(arguments[0])]"
    return driver.execute_script(script + ".map(item => item.dataset.id)", selector, within)


def click(driver: webdriver.Chrome, target: Any, over: Any = None) -> None:
    driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", target)
    webdriver.ActionChains(driver, duration=0).move_to_element(over or target).click(
        target
    ).perform()


def use(driver: webdriver.Chrome, tool: str, id: str) -> None:
    tile = driver.find_element("css selector", f'.item[data-id="{id}"]')
    click(driver, tile.find_element("css selector", f"[data-do={tool}]"), over=tile)


def remove(driver: webdriver.Chrome, unwanted: set[str], right: set[str], share: float) -> int:
    """Act as a person who knows each picture on sight, and return the number of clicks.

    Groups are taken in the page's order. One is dropped, with a click on each right picture in
    it, if that takes fewer clicks than dropping its unwanted ones. Then come the suspects in no
    group, and the rest of the items, worst first, a click for each unwanted one.
    """
    left, clicks = set(unwanted), 0

    def is_done() -> bool:
        return len(left) <= (1 - share) * len(unwanted)

    for group in driver.find_elements("css selector", ".group:has(button.drop)"):
        members = ids(driver, ".item", group)
        exceptions = right.intersection(members)
        if is_done() or 1 + len(exceptions) >= len(left.intersection(members)):
            continue
        for id in exceptions:
            use(driver, "keep", id)
        click(driver, group.find_element("css selector", "button.drop"))
        clicks += 1 + len(exceptions)
        left -= set(members)
    if not is_done():
        click(driver, driver.find_element("id", "view-all"))
        clicks += 1
    for id in ids(driver, ".item"):
        if id in left and not is_done():
            use(driver, "drop", id)
            clicks += 1
            left.remove(id)
    return clicks


def actions(crawls: Path, scratch: Path) -> None:
    tasks = [("bigcats", "kind == 'car'", 1.0), ("animals", "verdict == 'junk'", 0.9)]
    with chromium() as driver:
        for name, query, share in tasks:
            wsdg.fit(crawls / name / "search", output=scratch / name, quiet=True)
            key = pd.read_csv(crawls / name / "key.csv")
            key.index = key["file"].str.removeprefix("search/")
            unwanted, right = (
                set(key.query(query).index),
                set(key.query("verdict == 'right'").index),
            )
            driver.get((scratch / name / "report.html").as_uri())
            clicks = remove(driver, unwanted, right, share)
            click(driver, driver.find_element("id", "view-reviewed"))
            dropped = set(ids(driver, ".item.drop"))
            print(
                f"{name}: {clicks} clicks drop {len(dropped & unwanted)} of {len(unwanted)} with "
                f"{query}, {len(dropped & right)} of {len(right)} right pictures, and "
                f"{len(dropped - right - unwanted)} others"
            )


def changes(random: np.random.Generator) -> dict[str, tuple[Callable, int]]:
    """Each kind of copy, with the JPEG quality that it is saved at."""

    def cropped(picture: Image.Image) -> Image.Image:
        cuts = random.uniform(0, 0.1, 4) * [1, 1, -1, -1] + [0, 0, 1, 1]
        return picture.crop(tuple(cuts * (picture.size * 2)))

    return {
        "resized": (lambda picture: ImageOps.scale(picture, random.uniform(0.4, 0.8)), 85),
        "recompressed": (lambda picture: picture, 25),
        "mirrored": (ImageOps.mirror, 85),
        "cropped": (cropped, 85),
    }


def copies(crawls: Path, scratch: Path) -> None:
    random, found = np.random.default_rng(0), []
    for crawl in sorted(crawls.glob("*/search")):
        folder = shutil.copytree(crawl, scratch / crawl.parent.name, copy_function=shutil.copyfile)
        originals, planted = load_source(folder).ids, {}
        (folder / "planted").mkdir()
        for kind, (change, quality) in changes(random).items():
            for number, id in enumerate(random.choice(originals, PLANTED, replace=False)):
                planted[copy := f"planted/{kind}-{number}.jpg"] = kind, id
                with Image.open(folder / id) as picture:
                    change(picture.convert("RGB")).save(folder / copy, quality=quality)
        source = embed(load_source(folder)).source
        first = dict(zip(source.ids, compare(source).first, strict=True))
        found += [(kind, first[copy] == first[id]) for copy, (kind, id) in planted.items()]
        print(f"{folder.name}: {len(originals) - len({first[id] for id in originals})} own copies")
    print(
        pd.DataFrame(found, columns=["kind", "listed"])
        .groupby("kind")["listed"]
        .agg(["sum", "size"])
    )


def drawn_source(n: int, folder: Path) -> Source:
    """Small pictures in 20 classes, with a fifth of the labels wrong, and made-up features."""
    random = np.random.default_rng(0)
    truth = random.integers(20, size=n)
    labels = np.where(random.random(n) < 0.2, random.integers(20, size=n), truth)
    features = random.standard_normal((n, 256), np.float32) + 6 * np.eye(20, 256, dtype="f4")[truth]
    paths = [folder / f"{row}.jpg" for row in range(n)]
    for path in paths:
        if not path.exists():
            Image.fromarray(random.integers(256, size=(6, 8, 3), dtype="u1")).resize((96, 72)).save(
                path
            )
    digests = [hashlib.sha256(f"{n} {path}".encode()).hexdigest() for path in paths]
    names = [path.name for path in paths]
    return Source(names, [f"class {label}" for label in labels], features, paths, digests)


def speed(scratch: Path) -> None:
    def timed(name: str, work: Callable[[], Any]) -> Any:
        start = time.perf_counter()
        result = work()
        print(f"  {name:<28}{time.perf_counter() - start:7.2f} s")
        return result

    for n in (10_000, 100_000):
        source, page = drawn_source(n, scratch), scratch / "report.html"
        model = wsdg.WSDGClassifier(kernel="linear").fit(source.features, source.labels)
        print(f"{n:,} pictures")
        timed("copies", partial(compare, source, scratch / "cache"))
        likeness = timed("copies, from the cache", partial(compare, source, scratch / "cache"))
        findings = timed("groups and merges", partial(collect, model, Review(source), likeness))
        page.write_bytes(
            timed("writing the page", partial(report_html, findings, scratch, scratch))
        )
        print(f"  {'its size':<28}{page.stat().st_size / 1e6:7.1f} MB")
        with chromium() as driver:
            timed("opening it", partial(driver.get, page.as_uri()))
            timed("listing all", driver.find_element("id", "view-all").click)
            keys = {
                "one verdict": "d",
                "dropping all": "gd",
                "undoing that": "u",
                "show similar": "f",
            }
            for name, pressed in (keys | {"going back": Keys.ESCAPE}).items():
                timed(name, webdriver.ActionChains(driver).send_keys(pressed).perform)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("measure", choices=["actions", "copies", "speed"])
    parser.add_argument("crawls", type=Path, nargs="?")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.measure == "speed":
            speed(Path(scratch))
        elif arguments.crawls is None:
            parser.error("give the folder of crawls")
        else:
            {"actions": actions, "copies": copies}[arguments.measure](
                arguments.crawls, Path(scratch)
            )


if __name__ == "__main__":
    main()
