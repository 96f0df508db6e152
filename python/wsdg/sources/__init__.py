"""Load users' files: folders of pictures and videos, tables, and arrays."""

import inspect
import os
from pathlib import Path
from typing import Any

from wsdg.sources.arrays import ARRAY_SUFFIXES, load_arrays
from wsdg.sources.columns import find_column
from wsdg.sources.folders import load_folder, refuse_columns
from wsdg.sources.formats import WRITING, read_text_table
from wsdg.sources.media import is_media
from wsdg.sources.packed import is_archive
from wsdg.sources.source import Skipped, Source
from wsdg.sources.tables import TABLE_SUFFIXES, is_table, load_table

__all__ = [
    "Skipped",
    "Source",
    "find_column",
    "load_arrays",
    "load_folder",
    "load_source",
    "load_table",
    "read_text_table",
]


def load_source(
    path: str | os.PathLike[str] | Any,
    *,
    label: str | None = None,
    text: str | None = None,
    id: str | None = None,
    labelled: bool = True,
    part: str = "train",
    **table_options: Any,
) -> Source:
    """Load a folder, archive, picture, video, table or array file with the loader for its kind.

    `labelled=False` loads items to predict, without labels or captions. The other arguments are
    those of `load_table`, `load_arrays` and `load_folder`.
    """
    known = {*inspect.signature(load_table).parameters, *WRITING}
    if unknown := sorted(table_options.keys() - known):
        raise TypeError(f"load_source() got an unexpected keyword argument {unknown[0]!r}")
    options: dict[str, Any] = {"label": label, "text": text, "id": id, "labelled": labelled}
    if not isinstance(path, str | os.PathLike):
        return load_table(path, **options, **table_options)
    path = Path(path)
    if not path.exists():
        raise ValueError(f"{path} does not exist.")
    if not path.is_dir():
        if path.suffix.lower() in ARRAY_SUFFIXES:
            refuse_columns(path, "a file of arrays", table_options)
            return load_arrays(path, **options)
        if is_table(path):
            return load_table(path, **options, **table_options)
        if not (is_archive(path) or is_media(path)):
            kinds = ", ".join([*TABLE_SUFFIXES, *ARRAY_SUFFIXES])
            raise ValueError(
                f"{path} is not a folder, a zip or tar archive, a picture, a video or one of "
                f"{kinds}. Unpack another kind of archive first, and save a spreadsheet as CSV."
            )
    return load_folder(path, part=part, **options, **table_options)
