"""Read a table of any format into a DataFrame, whose index is the row that a user would look at."""

from __future__ import annotations

import bz2
import gzip
import io
import json
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TextIO

from wsdg.sources.columns import cells_as_text
from wsdg.sources.delimited import MAX_LINE_CHARACTERS, read_delimited
from wsdg.sources.grids import check_names, check_unpacked
from wsdg.sources.members import File, Member
from wsdg.sources.nested import flatten, from_records
from wsdg.sources.parquet import read_parquet
from wsdg.sources.source import as_text, listed
from wsdg.sources.workbooks import read_workbook

if TYPE_CHECKING:
    import pandas as pd

_JSON = (".jsonl", ".ndjson", ".json")
_TEXT = (".csv", ".tsv", ".txt", *_JSON)
_WORKBOOK = (".xlsx", ".xlsm")
_PARQUET = (".parquet", ".pq")
TABLE_SUFFIXES = (*_TEXT, *_WORKBOOK, *_PARQUET)
WRITING = ("sheet", "header", "delimiter", "decimal", "encoding")  # how a file is written

_UNPACKERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": None}
_DAMAGE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, lzma.LZMAError, zlib.error)


def is_table(path: File) -> bool:
    """Whether the name is that of a table, which may be compressed if it is text."""
    suffix, packing = _suffixes(path)
    return suffix in (_TEXT if packing else TABLE_SUFFIXES)


def as_file(path: str | os.PathLike[str] | Member) -> File:
    return path if isinstance(path, Member) else Path(path)


def read_table(
    path: File,
    is_text: Callable[[str], bool] = lambda _: True,
    *,
    leave_pictures: bool = True,
    sheet: str | None = None,
    header: str | Sequence[str] | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a file. Of a CSV file's columns, those whose names `is_text` picks stay as written.

    `attrs` may hold the file's "delimiter" and "decimal" mark, and "notes" for the user.
    """
    suffix = _suffixes(path)[0]
    header = header.split(",") if isinstance(header, str) else header
    if decimal not in (None, ".", ","):
        raise ValueError(f"--decimal takes '.' or ',', not {decimal!r}.")
    if sheet and suffix not in _WORKBOOK:
        raise ValueError(f"--sheet is for workbooks, and {path} is none.")
    if header and suffix in _JSON + _PARQUET:
        raise ValueError(f"--header is for tables without one, and {path} names its columns.")
    if suffix in _PARQUET:
        if not isinstance(path, Path):
            raise ValueError(f"{path} cannot be read inside an archive. Unpack it first.")
        table = read_parquet(path, leave_pictures)
    elif suffix in _WORKBOOK:
        table = read_workbook(path, sheet, header)
    else:
        with _opened(path, encoding) as (file, extent):
            if suffix in _JSON:
                table = _read_json(path, file, extent[1])
            else:
                table = read_delimited(
                    path, file, extent, is_text, header=header, delimiter=delimiter, decimal=decimal
                )
    if decimal:
        table.attrs["decimal"] = decimal
    return table


def read_shards(paths: Sequence[File], *arguments: Any, **options: Any) -> pd.DataFrame:
    """Read files with the same columns as one table, whose rows are counted through them all."""
    import pandas as pd

    tables = [read_table(path, *arguments, **options) for path in paths]
    for path, table in zip(paths, tables, strict=True):
        if odd := sorted(set(table) ^ set(tables[0])):
            raise ValueError(f"Of {paths[0]} and {path}, only one has the column {listed(odd)}.")
    if len(tables) == 1:
        return tables[0]
    joined = pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)
    joined.index += 1
    return joined


def from_frame(frame: Any) -> pd.DataFrame:
    """A pandas or polars DataFrame, with text for names and rows counted from 0."""
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        if not hasattr(frame, "get_columns"):
            raise TypeError(f"A table is a pandas or polars DataFrame, not {type(frame).__name__}.")
        frame = pd.DataFrame({name: frame[name].to_list() for name in frame.columns})
    names = [" ".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in frame.columns]
    check_names("The DataFrame", names := [name.strip() for name in names])
    table = frame.set_axis(names, axis=1).reset_index(drop=True)
    table.attrs = {}
    return table


def original_table(files: Sequence[File], **options: Any) -> pd.DataFrame:
    """All the shards' columns, with a row for each item. A CSV file's cells are as written."""
    table = read_shards(files, leave_pictures=False, **options).reset_index(drop=True)
    suffix = _suffixes(files[0])[0]
    if suffix in _WORKBOOK:  # It holds every number as a float, and shows 7.0 as 7.
        return table.map(lambda cell: as_text(cell) if isinstance(cell, float) else cell)
    return table if suffix in _JSON + _PARQUET else table.fillna("")


def read_text_table(path: str | os.PathLike[str] | Member, **options: Any) -> pd.DataFrame:
    """Read a table with every cell as stripped text. The index is the row in a spreadsheet."""
    import pandas as pd

    table = read_table(as_file(path), **options)
    table.attrs = {}
    table = flatten(path, table, spreads=lambda _: False)
    columns = {name: cells_as_text(column) for name, column in table.items()}
    return pd.DataFrame(columns, table.index, dtype=object)


def _suffixes(path: File) -> tuple[str, str]:
    """The suffix of the format, and that of any compression."""
    name = Path(path.name.lower())
    return (Path(name.stem).suffix, name.suffix) if name.suffix in _UNPACKERS else (name.suffix, "")


@contextmanager
def _opened(path: File, encoding: str | None) -> Iterator[tuple[TextIO, tuple[int, int]]]:
    """Give the unpacked text, and how many lines and bytes it has."""
    packing = _suffixes(path)[1]
    with ExitStack() as stack:
        stream: Any = stack.enter_context(path.open("rb"))
        try:
            if packing:
                stream = stack.enter_context((_UNPACKERS[packing] or _only_member)(stream))
            lines, size, last = 0, 0, b""
            while block := stream.read(1 << 20):
                lines += block.count(b"\n") or block.count(b"\r")
                size, last = size + len(block), block[-2:]
                check_unpacked(path, size if packing else 0)
            lines += not last.rstrip(b"\0").endswith((b"\n", b"\r"))
            stream.seek(0)
        except _DAMAGE as error:
            raise ValueError(
                f"{path} is damaged, or is no {packing or 'text'} file: {error}"
            ) from None
        try:
            file = io.TextIOWrapper(stream, encoding=encoding or "utf-8-sig")
        except LookupError as error:
            raise ValueError(f"Cannot read {path}: {error}") from None
        try:
            yield stack.enter_context(file), (lines, size)
        except UnicodeError:
            raise ValueError(
                f'{path} is not {encoding or "UTF-8"} text. Save it as "CSV UTF-8", or name its '
                "encoding: --encoding cp1252 for Excel's plain CSV in Western Europe and the "
                'Americas, --encoding utf-16 for its "Unicode Text".'
            ) from None
        except MemoryError:
            raise ValueError(f"{path} needs more than the memory that is free.") from None


@contextmanager
def _only_member(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    try:
        archive = zipfile.ZipFile(stream)
        files = [i for i in archive.infolist() if not i.filename.startswith("__MACOSX/")]
        [member] = [info for info in files if not info.filename.endswith("/")]
        # zipfile unpacks the other methods with no bound on a block's size.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError
        unpacked = archive.open(member)
    except ValueError:
        raise zipfile.BadZipFile("it must hold one file, stored or deflated") from None
    with archive, unpacked:
        yield unpacked


def _read_json(path: File, file: TextIO, size: int) -> pd.DataFrame:
    """JSON Lines, or one list of records."""
    import pandas as pd

    is_list = file.read(1024).lstrip("\ufeff \t\n").startswith("[")
    file.seek(0)
    texts = [file.read()] if is_list else iter(lambda: file.readline(MAX_LINE_CHARACTERS), "")
    rows, records = [], []
    for row, text in enumerate(texts, 1):
        if text := text.strip("\ufeff \t\n"):
            try:
                records.append(json.loads(text))
            except (ValueError, RecursionError) as error:
                raise ValueError(
                    f"{path}, line {row + getattr(error, 'lineno', 1) - 1}: this is not JSON "
                    f"({getattr(error, 'msg', error)}). Write a record on each line, or one list "
                    "of records."
                ) from None
            rows.append(row)
    if is_list:
        records, rows = records[0], list(range(1, len(records[0]) + 1))
    for row, record in zip(rows, records, strict=True):
        if not isinstance(record, dict):
            raise ValueError(f'{path}, row {row}: this is no record such as {{"label": "cat"}}.')
    return from_records(path, records, size).set_axis(pd.Index(rows, dtype=int))
