"""Take evenly spaced frames from a video."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import TYPE_CHECKING, Any

from wsdg.sources.extras import import_extra
from wsdg.sources.members import File

if TYPE_CHECKING:
    from PIL.Image import Image

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi"),
    *(".mpg", ".mpeg", ".mts", ".m2ts", ".flv", ".wmv", ".ogv"),
)
# FFmpeg goes by content, and would follow a playlist to other files and addresses.
_CONTAINERS = "mov,matroska,avi,mpeg,mpegvideo,mpegts,flv,asf,ogg,gif"


def video_frames(path: File, count: int, at_least: int | None, max_pixels: int) -> list[Image]:
    """Return the middle frame of each of `count` equal parts, or every frame of a shorter video.

    Headers often lack the length or misstate it, and seeking is inexact in several containers.
    So one pass counts the packets, and another decodes only from the key frames that are needed.
    """
    with _video_stream(path, max_pixels) as stream:
        places = [place for place, packet in _packets(stream) if not packet.is_discard]
    if not places:
        raise ValueError("the video has no frames")
    count = min(count, len(places))
    wanted = defaultdict(list)
    for part in range(count):
        run, offset = places[(2 * part + 1) * len(places) // (2 * count)]
        wanted[run].append(offset)

    pictures: list[Image] = []
    with _video_stream(path, max_pixels) as stream:
        for run, packets in groupby(_packets(stream), key=lambda placed: placed[0][0]):
            if run in wanted:
                frames = _decode(stream.codec_context, (packet for _, packet in packets))
                pictures += (_as_shown(f, stream, at_least) for f in _pick(frames, wanted.pop(run)))
            if not wanted:
                break
    if not pictures:
        raise ValueError("no frame of the video can be decoded")
    return pictures


@contextmanager
def _video_stream(path: File, max_pixels: int) -> Iterator[Any]:
    with path.open("rb") as file, _stream_of(file, max_pixels) as stream:
        yield stream


@contextmanager
def _stream_of(file: Any, max_pixels: int) -> Iterator[Any]:
    av = import_extra("av", "video")
    limit = {"max_pixels": str(max_pixels)}
    try:
        container = av.open(
            file,
            options=limit,
            container_options={"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"},
        )
    except (av.FFmpegError, EOFError) as error:
        if isinstance(error, (PermissionError, FileNotFoundError)):
            raise
        raise ValueError("not a video in a known format, or cut short") from error
    with container:
        stream = container.streams.best("video")
        if stream is None or stream.codec_context is None:
            raise ValueError("the file has no video track that can be decoded")
        if stream.codec_context.width * stream.codec_context.height > max_pixels:
            raise ValueError(f"more than {max_pixels:,} pixels")
        stream.codec_context.options = limit
        stream.codec_context.thread_count = 1  # Files are decoded side by side.
        yield stream


def _packets(stream: Any) -> Iterator[tuple[tuple[int, int], Any]]:
    """Yield each packet with its place: its run between key frames, and its frame in that run."""
    run = offset = 0
    for packet in stream.container.demux(stream):
        if packet.size:
            if packet.is_keyframe:
                run, offset = run + 1, 0
            yield (run, offset), packet
            offset += not packet.is_discard  # A trimmed clip keeps frames that are never shown.


def _decode(decoder: Any, packets: Iterable[Any]) -> Iterator[Any]:
    decoder.flush_buffers()
    for packet in packets:
        yield from decoder.decode(packet)
    yield from decoder.decode(None)


def _pick(frames: Iterator[Any], offsets: list[int]) -> Iterator[Any]:
    """Yield the frames at these rising offsets, or the last frame where the run ends early."""
    frame, position = None, -1
    for offset in offsets:
        while position < offset:
            frame, position = next(frames, frame), position + 1
        if frame is not None:
            yield frame


def _as_shown(frame: Any, stream: Any, at_least: int | None) -> Image:
    pixel_shape = float(stream.sample_aspect_ratio or 1)
    width, height = frame.width * min(max(pixel_shape, 0.25), 4), frame.height
    scale = min(1, at_least / min(width, height)) if at_least else 1
    size = {"width": max(1, round(width * scale)), "height": max(1, round(height * scale))}
    return frame.to_image(**size, interpolation="AREA").rotate(frame.rotation, expand=True)
