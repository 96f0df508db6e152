"""Feed odd folders, and damaged archives, review files and media, to their readers.

    python benchmarks/fuzz_layouts.py [CPU seconds for each kind] [seed]

A case fails if it takes over 5 CPU seconds, warns, or raises anything that the commands would not
print as a plain message.
"""

import random
import shutil
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from wsdg.review import Review, read_review
from wsdg.sources import Source, load_source
from wsdg.sources.media import open_frames

TESTS = Path(__file__).parents[1] / "tests"
sys.path.insert(0, str(TESTS))
from made_media import blotches, save_pictures, save_video  # noqa: E402

FOLDERS = ["cat", "dog", "train", "test", "val", "00000", "part1", "unsorted", "é", "x.jpg", " "]
FILES = {
    **dict.fromkeys(["1.jpg", "2.PNG", "1.mp4", "²9.jpg", "none", "\udce9.jpg", "a.zip"], b"x"),
    "1.txt": b"a caption",
    "1.cls": b"3",
    "1.json": b'{"key": "1", "label": ["cat"], "caption": {"a": [1e999, "\\ud800"]}}',
    "2.json": b'{"label": 2.5, "caption": "\\ud800", "cls": null}',
    "1.info.json": b'{"_type": "playlist", "title": 1, "tags": [[1], null]}',
    "00000.parquet": b"PAR1",
    "metadata.csv": b"file_name,label,text\n1.jpg,cat,a\ncat/1.jpg,dog,\n../2.PNG,,b\n",
    "metadata.jsonl": b'{"file_name": "1.jpg", "label": 1}\n{"file_name": "dog/2.PNG"}\n',
    "labels.csv": b"id,breed\n1,cat\n2,dog\n",
}
PIECES = [b",", b";", b'"', b"\n", b"\0", b"\xff\xff\xff\x7f", b"-", b"'", b"drop", b"-0-9", b"["]


def damaged(data: bytes) -> bytes:
    changed = bytearray(data)
    for _ in range(random.choice([1, 1, 2, 8])):
        near = random.choice([len(changed), 200, 600])  # Headers lie at either end.
        at = random.randrange(min(near, len(changed)) + 1)
        at = random.choice([at, len(changed) - at])
        piece = random.choice([*PIECES, b"", random.randbytes(1), random.randbytes(4)])
        changed[at : at + random.choice([len(piece)] * 8 + [0, 40, 1 << 20])] = piece
    return bytes(changed)


def load(path: Path) -> None:
    label, text = (random.choice([None, None, None, name, "parent"]) for name in ("label", "text"))
    options = {"labelled": random.random() < 0.9, "part": random.choice(["train", "test"])}
    for file in load_source(path, label=label, text=text, **options).paths or ():
        with suppress(OSError):
            file.read_bytes()


def folders(_: Path) -> Callable[[Path], None]:
    def case(root: Path) -> None:
        names = random.sample(FOLDERS, 3)
        for _ in range(random.randrange(1, 25)):
            folder = root.joinpath("data", *random.choices(names, k=random.randrange(4)))
            name = random.choice([*FILES, "1.jpg", "1.jpg", "2.PNG", "2.PNG"])
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                if random.random() < 0.05:
                    (folder / names[0]).symlink_to(random.choice([".", "..", *names]))
                else:
                    data = FILES[name]
                    (folder / name).write_bytes(damaged(data) if random.random() < 0.2 else data)
        load(root / "data")

    return case


def copies_of(samples: list[Path], read: Callable[[Path], object]) -> Callable[[Path], None]:
    def case(root: Path) -> None:
        sample = random.choice(samples)
        (root / sample.name).write_bytes(damaged(sample.read_bytes()))
        read(root / sample.name)

    return case


def archives(made: Path) -> Callable[[Path], None]:
    folder = save_pictures(made / "photos", 2)
    (folder / "a" / ("é" * 99 + ".txt")).write_text("a long name")
    (folder / "a/0.json").write_bytes(FILES["2.json"])
    (folder / "metadata.csv").write_text("file_name,text\na/0.png,x\n")
    kinds = ["zip", "zip", "tar", "gztar", "bztar", "xztar"]
    return copies_of([Path(shutil.make_archive(str(made / "a"), k, folder)) for k in kinds], load)


def reviews(made: Path) -> Callable[[Path], None]:
    ids = list(map(str, range(8)))
    source = Source(ids, ["cat", "007", "", "é"] * 2, np.arange(8.0)[:, None] % 3)
    verdicts = ["keep,", "relabel,cat", "drop,", "relabel,zebra"] * 2
    lines = map("{},{},{}\n".format, ids, verdicts, Review(source).fingerprints)
    (made / "r.csv").write_text("id,review,new_label,fingerprint\n" + "".join(lines))

    def pin(path: Path) -> None:
        review = Review(source.take(random.sample(range(8), random.randint(1, 8))))
        review.pin(read_review(path), path)
        assert all(review.labels())

    return copies_of([made / "r.csv"], pin)


def media(made: Path) -> Callable[[Path], None]:
    blotches(0).save(made / "a.jpg", progressive=True, quality=95)
    blotches(0).convert("F").save(made / "a.tif")
    videos = [save_video(made / n, [blotches(0)] * 14) for n in ("a.mp4", "a.mkv", "a.mts")]
    samples = [made / "a.jpg", made / "a.tif", TESTS / "sources/quadrants.heic", *videos]
    return copies_of(samples, lambda path: open_frames(path, 8, 8))


class Hung(BaseException):
    pass


def hung(*_: object) -> None:
    raise Hung


def fuzz(kinds: Iterable[Any], seconds: float = 30, seed: float = 0) -> int:
    """Each kind makes its samples in a folder, and returns a function that runs one case."""
    random.seed(seed)
    warnings.simplefilter("error")
    signal.signal(signal.SIGPROF, hung)
    failures = {}  # one for each line that raises
    for kind in kinds:
        counts: Counter[str] = Counter()
        with tempfile.TemporaryDirectory() as made:
            case, end = kind(Path(made)), time.process_time() + seconds
            while time.process_time() < end:
                signal.setitimer(signal.ITIMER_PROF, 5)
                try:
                    with tempfile.TemporaryDirectory() as root:
                        case(Path(root))
                    counts["read"] += 1
                except (ValueError, OSError):
                    counts["refused"] += 1
                except (Exception, Hung) as error:
                    counts["failed"] += 1
                    failures[traceback.extract_tb(error.__traceback__)[-1][:2]] = (
                        traceback.format_exc(-3)
                    )
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(kind.__name__, dict(counts), flush=True)
    print(*failures.values(), sep="\n")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(fuzz((folders, archives, reviews, media), *map(float, sys.argv[1:])))
