"""Keep finished features on disk, by file content, in one SQLite database for each encoder."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

_KEYS_PER_QUERY = 500
_LOCK_WAIT_SECONDS = 60


def default_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("WSDG_CACHE") or user_cache_path("wsdg", appauthor=False))


class Cache:
    """Each `put` is one transaction, so kills and concurrent runs leave only whole entries.

    A cache that cannot be read or written never stops a run. `trouble` then says what happened.
    """

    def __init__(self, folder: Path, encoder_key: str, dtype: str = "<f4") -> None:
        self.dtype = dtype
        self.path = folder / f"{encoder_key}.sqlite"
        self.trouble: str | None = None

    def get(self, keys: Sequence[bytes]) -> Iterator[tuple[bytes, np.ndarray]]:
        """Yield those of the keys that are here, with their features."""
        try:
            with self._open() as database:
                for start in range(0, len(keys), _KEYS_PER_QUERY):
                    some = keys[start : start + _KEYS_PER_QUERY]
                    marks = ",".join("?" * len(some))
                    query = f"SELECT key, vector FROM features WHERE key IN ({marks})"
                    for key, vector in database.execute(query, some).fetchall():
                        yield key, np.frombuffer(vector, self.dtype)
        except (OSError, sqlite3.Error) as error:
            self._note(error)

    def put(self, entries: Sequence[tuple[bytes, np.ndarray]]) -> None:
        rows = [(key, vector.astype(self.dtype).tobytes()) for key, vector in entries]
        try:
            with self._open() as database:
                database.executemany("INSERT OR IGNORE INTO features VALUES (?, ?)", rows)
        except (OSError, sqlite3.Error) as error:
            self._note(error)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        # The default journal, unlike a write-ahead log, can be read on a full disk.
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path, timeout=_LOCK_WAIT_SECONDS)) as database, database:
            database.execute("PRAGMA page_size = 16384")  # Less of each page is left empty.
            database.execute("CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, vector)")
            yield database

    def _note(self, error: Exception) -> None:
        self.trouble = (
            f"The cache {self.path} failed ({error}), so the next run will embed some files again. "
            "Free some space, delete the file if it is damaged, or choose a folder with --cache."
        )
