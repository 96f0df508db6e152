"""What the page shows of an item: a thumbnail or the start of its row, and its caption."""

import base64
import functools
import io
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
from PIL.Image import Resampling
from scipy import sparse

from wsdg.sources import Source
from wsdg.sources.media import open_picture

# These bound the page's size, however many items there are.
MAX_THUMBNAILS = 2_000
MAX_DETAILS = 20_000
THUMBNAIL_PIXELS = 176
CAPTION_CHARACTERS = 280
ROW_VALUES = 6


def previews(source: Source, rows: list[int], urgent: list[int], folder: Path) -> dict[str, Any]:
    """Previews for a page in `folder` that lists `rows`. Where not all fit, `urgent` rows lead."""
    detailed = urgent[:MAX_DETAILS]
    shown: dict[str, Any] = {"captions": {}}
    if source.captions is not None:
        captions = source.captions
        shown["captions"] = {row: _shortened(captions[row]) for row in detailed if captions[row]}
    if source.paths is None:
        return shown | _row_starts(source, detailed)
    pictured = urgent[:MAX_THUMBNAILS]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        thumbnails = list(pool.map(_thumbnail, [source.paths[row] for row in pictured]))
    return shown | {
        "thumbnails": dict(zip(pictured, thumbnails, strict=True)),
        "links": _links([source.paths[row] for row in rows], folder),
    }


def by_urgency(items: pd.DataFrame, first: list[int]) -> list[int]:
    """Order rows: `first`, then by turns the worst of all and the worst of each class."""
    by_class = items.groupby("label").cumcount().sort_values(kind="stable").index
    by_turns = np.column_stack([items.index, by_class]).ravel().tolist()
    return list(dict.fromkeys(first + by_turns))


def _shortened(caption: str) -> str:
    return caption if len(caption) <= CAPTION_CHARACTERS else caption[:CAPTION_CHARACTERS] + "…"


def _thumbnail(path: Any) -> str:
    try:
        picture = open_picture(path, at_least=THUMBNAIL_PIXELS // 2)
    except (ValueError, OSError):  # changed since it was embedded: no reason to lose the fit
        return ""
    picture.thumbnail((THUMBNAIL_PIXELS, THUMBNAIL_PIXELS), Resampling.HAMMING)
    picture.info.clear()  # comments in the original stay out of the page
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=72, optimize=True)
    return "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode()


def _links(paths: list[Any], folder: Path) -> list[str]:
    """Each file's address as seen from `folder`, so that the two can be moved together.

    A member of an archive has none.
    """
    address = functools.cache(functools.partial(_address, folder=folder))
    return [
        f"{address(path.parent)}/{quote(os.fsencode(path.name))}" if isinstance(path, Path) else ""
        for path in paths
    ]


def _address(target: Path, folder: Path) -> str:
    target, folder = target.resolve(), folder.resolve()
    if target.anchor != folder.anchor:  # another drive
        return target.as_uri()
    return quote(os.fsencode(Path(os.path.relpath(target, folder)).as_posix()))


def _row_starts(source: Source, rows: list[int]) -> dict[str, Any]:
    """Each row's first values; of a sparse row, its first stored ones, with their columns."""
    if source.cells is not None:
        start = source.cells.iloc[rows, :ROW_VALUES]
        cells = [list(map(_cell, values)) for values in start.to_numpy(object).tolist()]
        return {"header": list(start), "values": dict(zip(rows, cells, strict=True))}
    features: Any = source.features
    names = source.columns or [f"x{column}" for column in range(features.shape[1])]
    if sparse.issparse(features):
        chosen = sparse.csr_array(features)[rows]
        starts = [
            slice(start, min(stop, start + ROW_VALUES))
            for start, stop in zip(chosen.indptr, chosen.indptr[1:], strict=False)
        ]
        header = ["first values that are not 0"]
        cells = [
            [", ".join(map(_pair, [names[i] for i in chosen.indices[at]], chosen.data[at]))]
            for at in starts
        ]
    else:
        header = names[:ROW_VALUES]
        cells = [list(map(_number, values)) for values in features[rows, :ROW_VALUES].tolist()]
    return {"header": header, "values": dict(zip(rows, cells, strict=True))}


def _cell(value: str | float) -> str:
    if isinstance(value, str):
        return _shortened(value)
    return "" if np.isnan(value) else _number(value)


def _number(value: float) -> str:
    return f"{value:.4g}" if abs(value) < 1000 or abs(value) >= 1e9 else f"{value:.0f}"


def _pair(name: str, value: float) -> str:
    return f"{name} = {_number(value)}"
