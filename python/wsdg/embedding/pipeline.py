"""From a source's files to its features, through the cache."""

import os
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from wsdg.ahead import map_ahead
from wsdg.embedding.cache import Cache, default_folder
from wsdg.embedding.cluster import embed_on_cluster
from wsdg.embedding.encoder import kept_encoder, streams_for
from wsdg.embedding.files import File, Outcome, digest_of
from wsdg.embedding.record import DEFAULT_ENCODER, EncoderLike, Record
from wsdg.sources.extras import import_extra
from wsdg.sources.media import is_video, open_picture
from wsdg.sources.members import Member
from wsdg.sources.source import Skipped, Source

_READING_THREADS = 8
_FILES_PER_READ = 64
_ENTRIES_PER_COPY = 1000


@dataclass(frozen=True)
class Embedding:
    """What `embed` returns. The two counts add up to the number of items."""

    source: Source  # with features, and with unreadable files moved to `skipped`
    record: dict[str, Any]  # JSON-able; pass it as `encoder` to get features of the same kind
    n_embedded: int
    n_cached: int


def embed(
    source: Source,
    encoder: EncoderLike = DEFAULT_ENCODER,
    *,
    cache: str | os.PathLike[str] | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Embedding:
    """Give each picture or video of `source` a row of float32 features.

    `encoder` is a name on Hugging Face, a folder, or an earlier result's `record`. "A+B" puts two
    encoders' features side by side, each of unit length. `cache` is the folder that keeps finished
    features. `scheduler` is the address of a Dask cluster to embed on.
    """
    from tqdm import tqdm

    if source.paths is None:
        raise ValueError("This source has no pictures or videos to embed.")
    record = Record.of(encoder)
    folder = default_folder() if cache is None else Path(cache)
    store = Cache(folder, record.key)
    with tqdm(desc="Reading", total=len(source), unit="file", delay=1, disable=not progress) as bar:
        files = _identify(source.paths, bar)

    # Copies of a file share the row of the first, and are embedded once.
    table = _Table(files)
    for key, vector in store.get(list(table.rows)):
        table.fill(key, vector)
    if record.first_key:
        _inherit(Cache(folder, record.first_key), store, table)
    cached = table.filled.copy()
    missing = [file for row, file in table.originals() if not cached[row]]
    with (
        (
            tqdm(
                desc="Embedding",
                total=len(missing),
                unit="file",
                disable=not (progress and missing),
            )
        ) as bar,
        closing(_compute(record, missing, scheduler, folder)) as batches,
    ):
        for batch in batches:
            store.put([(file.key, got) for file, got in batch if not isinstance(got, str)])
            for file, got in batch:
                table.fill(file.key, got)
            bar.update(len(batch))

    reasons = [table.reasons.get(f.key) if isinstance(f, File) else f for f in files]
    skipped = [Skipped(id, why) for id, why in zip(source.ids, reasons, strict=True) if why]
    kept = {i: file for i, file in enumerate(files) if isinstance(file, File) and not reasons[i]}
    if not kept:
        first = f" {skipped[0].id}: {skipped[0].reason}." if skipped else ""
        raise ValueError(f"None of the {len(source)} files can be read.{first}")
    rows = [table.rows[file.key] for file in kept.values()]
    embedded = replace(
        source.take(kept),
        features=table.gather(rows),
        digests=[file.digest for file in kept.values()],
        skipped=source.skipped + skipped,
        notes=source.notes + ([store.trouble] if store.trouble else []),
    )
    n_cached = int(cached[rows].sum())
    return Embedding(embedded, record.as_dict(), len(rows) - n_cached, n_cached)


class _Table:
    """The features or the fault of each distinct content, in the row of its first file."""

    def __init__(self, files: list[File | str]) -> None:
        self.files = files
        self.rows: dict[bytes, int] = {}
        for row, file in enumerate(files):
            if isinstance(file, File):
                self.rows.setdefault(file.key, row)
        self.features = np.empty((0, 0), np.float32)
        self.filled = np.zeros(len(files), bool)
        self.reasons: dict[bytes, str] = {}

    def originals(self) -> list[tuple[int, File]]:
        return [(r, file) for r in self.rows.values() if isinstance(file := self.files[r], File)]

    def fill(self, key: bytes, outcome: np.ndarray | str) -> None:
        if isinstance(outcome, str):
            self.reasons[key] = outcome
            return
        if not self.features.size:
            self.features = np.empty((len(self.files), len(outcome)), np.float32)
        self.features[self.rows[key]] = outcome
        self.filled[self.rows[key]] = True

    def gather(self, rows: list[int]) -> np.ndarray:
        """Return `features[rows]` in the same memory, since a crawl's features may fill it."""
        places = np.arange(len(self.files))  # where each row's features are now
        is_moved = np.zeros(len(self.files), bool)
        for target, row in enumerate(rows):
            self.features[target] = self.features[places[row]]
            if not is_moved[row]:
                places[row], is_moved[row] = target, True
        return self.features[: len(rows)]


def _inherit(old: Cache, store: Cache, table: _Table) -> None:
    """Take over the features in a cache of 0.1.0, but for files that it decoded wrongly."""
    if not old.path.is_file():
        return
    wanted = {file.key: file for row, file in table.originals() if not table.filled[row]}
    found = (entry for entry in old.get(list(wanted)) if _decodes_as_before(wanted[entry[0]]))
    while entries := list(islice(found, _ENTRIES_PER_COPY)):
        store.put(entries)
        for key, vector in entries:
            table.fill(key, vector)


def _decodes_as_before(file: File) -> bool:
    """0.1.0 spaced a video's frames by their number, and lost the contrast of deep pictures."""
    from PIL import Image, UnidentifiedImageError

    if is_video(file.path):
        return False
    try:
        with file.path.open("rb") as stream:  # Only these formats have more than 8 bits.
            return Image.open(stream, formats=("PNG", "TIFF", "PPM")).mode[0] not in "IF"
    except (OSError, Image.DecompressionBombError) as error:
        return isinstance(error, UnidentifiedImageError)


def _identify(paths: Sequence[Path | Member], bar: Any) -> list[File | str]:
    """Return each file with its digest, or the reason why it cannot be read."""

    def identify(path: Path | Member) -> File | str:
        try:
            return File(path.absolute(), digest_of(path))
        except OSError as error:
            return error.strerror or str(error)

    # Pictures go to the threads in groups, which costs less. A video is work enough alone.
    size = 1 if any(map(is_video, paths)) else _FILES_PER_READ
    groups = (paths[start : start + size] for start in range(0, len(paths), size))
    files: list[File | str] = []
    threads = _READING_THREADS
    for group in map_ahead(lambda some: list(map(identify, some)), groups, threads, threads):
        files += group
        bar.update(len(group))
    return files


def _compute(
    record: Record, files: list[File], scheduler: str | None, cache: Path
) -> Generator[list[Outcome], None, None]:
    """Yield batches of outcomes. Files that are all unreadable start no encoder or cluster."""
    if any(is_video(file.path) for file in files):
        import_extra("av", "video")  # Say so now, not hours into the run.
    for position, file in enumerate(files):
        try:
            open_picture(file.path, at_least=1)
        except ValueError as error:
            yield [(file, str(error))]
            continue
        if scheduler:
            yield from embed_on_cluster(record, files[position:], scheduler)
        else:
            for part in record.parts:
                part.checkpoint()  # An encoder that is still loaded may have changed on disk.
            encoder = kept_encoder(record, streams_for(len(files) - position), cache)
            yield from encoder.embed(files[position:])
        return
