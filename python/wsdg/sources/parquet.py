"""Read a Parquet file, leaving any pictures in it until they are asked for."""

from __future__ import annotations

import errno
import glob
import io
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from wsdg.sources.archives import check_size, reading
from wsdg.sources.members import Member
from wsdg.sources.nested import picture_suffix

if TYPE_CHECKING:
    import pandas as pd

_KEPT_BYTES = 256 << 20  # of row groups, since the pictures in one are unpacked together
_FILE = "read_parquet($file, hive_partitioning = false)"
_NUMBERED = "read_parquet($file, hive_partitioning = false, file_row_number = true)"

_kept: dict[tuple[Any, ...], tuple[int, list[bytes]]] = {}
_READING = threading.Lock()


@dataclass(frozen=True, slots=True)
class PictureCell(Member):
    """The picture in row `content` of a column."""

    column: str  # as SQL
    group: tuple[int, int]  # the first row of its row group, and that of the next

    def open(self, mode: str = "r", **decoding: Any) -> IO[Any]:
        assert isinstance(self.content, int)
        try:
            cells = _row_group(self.archive, self.column, self.group)
            return io.BytesIO(cells[self.content - self.group[0]])
        except (ValueError, IndexError) as error:
            raise OSError(errno.EIO, "damaged in its Parquet file") from error


def read_parquet(path: Path, leave_pictures: bool = True) -> pd.DataFrame:
    """Read a table. A column of pictures, bare or as {bytes, path}, gives `PictureCell`s."""
    import pandas as pd

    with _opened(path) as query:
        chunks = query(
            "SELECT row_group_id AS id, row_group_num_rows AS n, path_in_schema AS leaf, "
            "greatest(4 * num_values, total_uncompressed_size) AS size FROM parquet_metadata($file)"
        ).df()
        check_size(path, chunks.groupby("id")["size"].sum().max() if len(chunks) else 0)
        types = {name: kind for name, kind, *_ in query(f"DESCRIBE FROM {_FILE}").fetchall()}
        pictures = _picture_columns(query, types) if leave_pictures else {}
        is_left = chunks["leaf"].isin([*pictures, *(f"{name}, bytes" for name in pictures)])
        check_size(path, chunks["size"][~is_left].sum())
        selected = [
            f"octet_length({pictures[name][0]}) AS {quoted(name)}"
            if name in pictures
            else quoted(name)
            for name in types
        ]
        table = query(f"SELECT {', '.join(selected)} FROM {_FILE}").df()
        starts = np.r_[0, chunks.groupby("id")["n"].first().cumsum()].tolist()
        groups = list(zip(starts, starts[1:], strict=False))
        file = path.absolute()
        for name, (column, suffix) in pictures.items():
            sizes = table[name].fillna(0).tolist()
            cells = [
                PictureCell(file, f"{row}{suffix}", int(sizes[row]), row, column, group)
                for group in groups
                for row in range(*group)
            ]
            table[name] = pd.Series(cells, dtype=object)
            if "path VARCHAR" in types[name].replace('"', ""):
                names = query(f"SELECT {quoted(name)}.path AS name FROM {_FILE}").df()
                table[f"{name}.path"] = names["name"]
        if pictures:
            table = table.assign(**_named_classes(query, table))
    table.index += 1
    return table


def connect() -> Any:
    """A DuckDB connection that downloads nothing, prints nothing and leaves no file."""
    import duckdb

    database = duckdb.connect(
        config={"autoinstall_known_extensions": "false", "temp_directory": ""}
    )
    return database.execute("SET enable_progress_bar = false")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """Give a function that runs a query, in which $file is the path."""
    import duckdb

    values = {"file": glob.escape(str(path.absolute()))}
    with reading(path, "Parquet"), connect() as database:
        try:
            yield lambda sql: database.execute(sql, values)
        except duckdb.OutOfMemoryException as error:
            raise MemoryError from error


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _picture_columns(query: Any, types: dict[str, str]) -> dict[str, tuple[str, str]]:
    """The SQL for each column's bytes, and the suffix of its first picture."""
    found = {}
    for name, kind in types.items():
        is_struct = kind.startswith("STRUCT(") and kind.endswith(")") and "bytes BLOB" in kind
        if kind == "BLOB" or is_struct:
            column = quoted(name) + ".bytes" * is_struct
            cells = query(f"SELECT {column} FROM {_FILE} WHERE {column} NOT NULL LIMIT 5")
            if suffix := next(filter(None, (picture_suffix(c) for (c,) in cells.fetchall())), ""):
                found[name] = column, suffix
    return found


def _named_classes(query: Any, table: pd.DataFrame) -> dict[str, Any]:
    """Hugging Face stores a label as a number, -1 for none, and the names in the file's footer."""
    named = {}
    footer = "SELECT value FROM parquet_kv_metadata($file) WHERE key = 'huggingface'::BLOB"
    for (text,) in query(footer).fetchall():
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            for name, feature in json.loads(text)["info"]["features"].items():
                if isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
                    named[name] = table[name].map(dict(enumerate(feature["names"])))
    return named


def _row_group(path: Path, column: str, group: tuple[int, int]) -> list[bytes]:
    key = path, path.stat().st_mtime_ns, column, group
    with _READING:
        if key not in _kept:
            rows = f"file_row_number >= {group[0]} AND file_row_number < {group[1]}"
            with _opened(path) as query:
                found = query(f"SELECT {column} FROM {_NUMBERED} WHERE {rows}").fetchall()
            while sum(size for size, _ in _kept.values()) > _KEPT_BYTES:
                del _kept[next(iter(_kept))]
            cells = [cell or b"" for (cell,) in found]
            _kept[key] = sum(map(len, cells)), cells
        return _kept[key][1]
