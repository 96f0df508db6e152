"""Write pictures and videos in a folder for each class."""

import shutil
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from wsdg.ahead import map_ahead
from wsdg.report.export.naming import distinct_names, safe_name
from wsdg.sources import Source
from wsdg.sources.media import is_video, open_picture

# torchvision's ImageFolder silently passes over files with any other suffix.
READABLE = (".jpg", ".jpeg", ".png", ".ppm", ".bmp", ".pgm", ".tif", ".tiff", ".webp")
_SUFFIX_BY_START = {b"\xff\xd8\xff": ".jpg", b"\x89PNG": ".png", b"RIFF": ".webp"}
_COPYING_THREADS = 4


def write_pictures(source: Source, kept: pd.DataFrame, folder: Path, reserved: str) -> pd.Series:
    """Copy the `kept` rows to SPLIT/CLASS/NAME, and return these paths. No class is `reserved`."""
    assert source.paths is not None
    paths, captions = source.paths, source.captions
    classes = sorted(set(kept["label"]))
    plain = [at for at, name in enumerate(classes) if safe_name(name) == name]
    folders = dict(
        zip(classes, distinct_names(classes, [""] * len(classes), plain, [reserved]), strict=True)
    )
    files = pd.Series("", kept.index, dtype=object)
    for (split, label), members in kept.groupby(["split", "label"]):
        place = PurePosixPath(split, folders[label])
        (folder / place).mkdir(parents=True)
        stems, suffixes = zip(*(_name(paths[row]) for row in members.index), strict=True)
        # An item that was here before keeps its name against one that is moved in.
        resident = (members["given_label"] == label).to_numpy().nonzero()[0].tolist()
        files[members.index] = [
            f"{place}/{name}" for name in distinct_names(stems, suffixes, resident)
        ]
    stem_counts = files.str.rpartition(".")[0].str.casefold().value_counts().to_dict()

    def write(job: tuple[int, str]) -> None:
        row, name = job
        _copy(paths[row], folder / name)
        if captions and captions[row]:
            stem = name.rpartition(".")[0]
            beside = folder / f"{stem if stem_counts[stem.casefold()] == 1 else name}.txt"
            beside.write_text(captions[row], encoding="utf-8", errors="replace")

    for _ in map_ahead(write, files.items(), _COPYING_THREADS, 4 * _COPYING_THREADS):
        pass
    return files


def _name(path: Any) -> tuple[str, str]:
    """The stem and the suffix of a file's copy."""
    stem = path.name.removesuffix(path.suffix)
    if path.suffix.lower() in READABLE or is_video(path):
        return stem, path.suffix
    return stem, _suffix_of_content(path) or ".png"


def _suffix_of_content(path: Any) -> str | None:
    with path.open("rb") as file:
        start = file.read(4)
    return next((end for mark, end in _SUFFIX_BY_START.items() if start.startswith(mark)), None)


def _copy(path: Any, target: Path) -> None:
    with target.open("xb") as copy:
        if target.suffix != path.suffix and not _suffix_of_content(path):
            open_picture(path).save(copy, "PNG")
        else:
            with path.open("rb") as original:
                shutil.copyfileobj(original, copy)
