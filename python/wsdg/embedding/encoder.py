"""Run a record's networks over pictures and videos on this machine."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from wsdg.ahead import map_ahead
from wsdg.embedding.cache import default_folder
from wsdg.embedding.files import File, Outcome, digest_of
from wsdg.embedding.networks import picture_network
from wsdg.embedding.record import VIDEO_FRAMES, Record
from wsdg.embedding.runtime import usable_cores
from wsdg.sources.media import open_frames

if TYPE_CHECKING:
    from PIL.Image import Image

Item = TypeVar("Item")
# For each network, an item's inputs (one for each frame), or else its features.
Work = list[list[Any] | np.ndarray]

# Scaling the short side of a 1 x 10,000 divider line to the input size would take gigabytes.
_MAX_ASPECT_RATIO = 20
_MAX_DECODING_THREADS = 16
_LEAST_BATCH = 8
_MOST_KEPT = 2

_loading = threading.Lock()
_kept: dict[tuple[Record, int], Encoder] = {}  # The least recently used is first.


class Encoder:
    """One or more networks, which share the decoding of each file.

    With `streams`, that many threads each decode a file and run it on a core of their own. With
    one stream, all cores work on one picture, which answers sooner.
    """

    def __init__(self, record: Record, streams: int = 1, cache: Path | None = None) -> None:
        cache = cache or default_folder()
        load = partial(picture_network, precision=record.precision, streams=streams, cache=cache)
        self.networks = list(map_ahead(load, record.parts, usable_cores(), len(record.parts)))
        batch_size = max(network.batch_size for network in self.networks)
        self._batch_size = max(batch_size, _LEAST_BATCH)
        self._threads = streams if batch_size == 1 else min(usable_cores(), _MAX_DECODING_THREADS)
        # Decoding at twice the input size is close to decoding in full, and far cheaper.
        sides = [network.side or 0 for network in self.networks]
        self.decoded_side = 2 * max(sides) if all(sides) else None

    def embed(self, files: Iterable[File]) -> Iterator[list[Outcome]]:
        """Yield the outcomes a batch at a time, in order."""
        return self.map(self._decode, files)

    def map(
        self, decode: Callable[[Item], Sequence[Image] | str], items: Iterable[Item]
    ) -> Iterator[list[tuple[Item, np.ndarray | str]]]:
        """`decode` gives an item's frames, or the reason why it has none."""

        def start(item: Item) -> tuple[Item, Work | str]:
            frames = decode(item)
            return item, frames if isinstance(frames, str) else self._start(frames)

        batch, size = [], 0
        for item, work in map_ahead(start, items, self._threads, self._batch_size + self._threads):
            batch.append((item, work))
            size += max([1, *(len(part) for part in work if isinstance(part, list))])
            if size >= self._batch_size:
                yield self._finish(batch)
                batch, size = [], 0
        if batch:
            yield self._finish(batch)

    def _decode(self, file: File) -> Sequence[Image] | str:
        try:
            frames = open_frames(file.path, VIDEO_FRAMES, self.decoded_side)
            if digest_of(file.path) != file.digest:  # The cache must not pair old with new.
                return "the file changed while it was being read"
        except (ValueError, OSError) as error:
            return str(error)
        return frames

    def _start(self, frames: Sequence[Image]) -> Work:
        frames = [_not_too_thin(frame) for frame in frames]
        work: Work = []
        for network in self.networks:
            inputs = [network.prepare(frame) for frame in frames]
            work.append(network.forward(inputs).mean(axis=0) if network.batch_size == 1 else inputs)
        return work

    def _finish(self, batch: list[tuple[Item, Work | str]]) -> list[tuple[Item, np.ndarray | str]]:
        """Run the networks that wait for a batch, and join each item's features."""
        started = [work for _, work in batch if not isinstance(work, str)]
        for n, network in enumerate(self.networks):
            if started and network.batch_size > 1:
                rows = network.forward([pixels for work in started for pixels in work[n]])
                ends = np.cumsum([len(work[n]) for work in started])
                for work, frames in zip(started, np.split(rows, ends[:-1]), strict=True):
                    work[n] = frames.mean(axis=0)
        return [(item, work if isinstance(work, str) else _joined(work)) for item, work in batch]


def streams_for(items: int) -> int:
    cores = usable_cores()
    return cores if items >= 2 * cores else 1


def kept_encoder(record: Record, streams: int = 1, cache: Path | None = None) -> Encoder:
    """Return an encoder that stays loaded for the next call."""
    with _loading:
        encoder = _kept.pop((record, streams), None) or Encoder(record, streams, cache)
        _kept[record, streams] = encoder
        if len(_kept) > _MOST_KEPT:
            del _kept[next(iter(_kept))]
        return encoder


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), np.float32(1e-30))


def _joined(work: Work) -> np.ndarray:
    """Several encoders' features each have unit length, so that they weigh alike."""
    parts = [np.asarray(part) for part in work]
    return parts[0] if len(parts) == 1 else np.concatenate([unit(part) for part in parts])


def _not_too_thin(picture: Image) -> Image:
    longest = _MAX_ASPECT_RATIO * min(picture.size)
    if max(picture.size) <= longest:
        return picture
    width, height = (min(side, longest) for side in picture.size)
    left, top = (picture.width - width) // 2, (picture.height - height) // 2
    return picture.crop((left, top, left + width, top + height))
