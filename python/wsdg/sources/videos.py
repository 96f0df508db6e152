"""Take frames from a video, evenly spaced in time."""

from __future__ import annotations

import re
import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from wsdg.sources.extras import import_extra
from wsdg.sources.members import File, size_of

if TYPE_CHECKING:
    from PIL.Image import Image

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi"),
    *(".mpg", ".mpeg", ".mts", ".m2ts", ".flv", ".wmv", ".ogv"),
)
# A key frame stands in for a frame that is more than this many pixels of decoding away from one.
EXACT_PIXELS = 10_000_000

# FFmpeg goes by content, and would follow a playlist to other files and addresses.
_CONTAINERS = "mov,matroska,avi,mpeg,mpegvideo,mpegts,flv,asf,ogg,gif"
# These may start and end anywhere, and their clock may jump.
_BROADCASTS = ("mpeg", "mpegvideo", "mpegts")
_CLOCK_JUMP_SECONDS = 10
_MATROSKA_SEGMENT = re.compile(rb"\x1a\x45\xdf\xa3.{1,80}?\x18\x53\x80\x67(.{8})", re.DOTALL)


class _Place(NamedTuple):
    run: int  # the number of key frames up to here
    offset: int  # the frame in that run


def video_frames(path: File, count: int, at_least: int | None, max_pixels: int) -> list[Image]:
    """Return a frame from each of `count` equal spans of time, or every frame of a shorter video.

    Headers often lack the length or misstate it, and seeking is inexact in several containers.
    So one pass lists the packets, and another decodes only from the key frames that are needed.
    """
    with _video_stream(path, max_pixels) as stream:
        places, times = _timeline(stream)
        pixels = max(1, stream.codec_context.width * stream.codec_context.height)
        if _stated_size(path, stream) > size_of(path):
            raise ValueError("the video is cut short")
    wanted = defaultdict(list)
    for run, offset in sorted(_choose(places, times, count, EXACT_PIXELS // pixels)):
        wanted[run].append(offset)

    pictures: list[Image] = []
    with _video_stream(path, max_pixels) as stream:
        placed = _placed(stream.container.demux(stream))
        for run, packets in groupby(placed, key=lambda pair: pair[0].run):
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
    av = import_extra("av", "video")
    limit = {"max_pixels": str(max_pixels)}
    with ExitStack() as opened:
        file = f"file:{path}" if isinstance(path, Path) else opened.enter_context(path.open("rb"))
        allowed = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
        try:
            container = av.open(file, options=limit, container_options=allowed)
        except (av.FFmpegError, EOFError) as error:
            if isinstance(error, (PermissionError, FileNotFoundError)):
                raise
            raise ValueError("not a video in a known format, or cut short") from error
        opened.enter_context(container)
        cover = av.stream.Disposition.attached_pic
        streams = [container.streams.best("video"), *container.streams.video]
        stream = next((s for s in streams if s is not None and not s.disposition & cover), None)
        if stream is None and container.streams.video:
            raise ValueError("sound with a cover picture, not a video")
        if stream is None or stream.codec_context is None:
            raise ValueError("the file has no video track that can be decoded")
        if stream.codec_context.width * stream.codec_context.height > max_pixels:
            raise ValueError(f"more than {max_pixels:,} pixels")
        stream.codec_context.options = limit
        stream.codec_context.thread_count = 1  # Files are decoded side by side.
        yield stream


def _timeline(stream: Any) -> tuple[list[_Place], np.ndarray]:
    """Return the frames' places in the order of showing, the time of each, and then the end.

    Without a usable clock, the frames count as equally long.
    """
    is_broadcast = stream.container.format.name in _BROADCASTS
    packets = stream.container.demux(stream) if is_broadcast else _whole_packets(stream)
    places, shown, decoded, last_length = [], [], [], 0
    for place, packet in _placed(packets):
        if not packet.is_discard:
            places.append(place)
            shown.append(packet.pts)
            decoded.append(packet.dts)
            last_length = packet.duration
    if not places:
        raise ValueError("the video has no frames")
    stamps = decoded if None in shown else shown
    if len(places) > 1 and None not in stamps:
        starts = np.sort(np.array(stamps, float))
        gaps = np.diff(starts)
        has_jumps = gaps.min() == 0 or gaps.max() * stream.time_base > _CLOCK_JUMP_SECONDS
        if gaps.any() and not (is_broadcast and has_jumps):
            return places, np.append(starts, starts[-1] + max(last_length or 0, gaps[-1]))
    return places, np.arange(len(places) + 1.0)


def _whole_packets(stream: Any) -> Iterator[Any]:
    """Yield the stream's packets. A download that broke off ends inside one, of any stream."""
    is_cut = False
    for packet in stream.container.demux():
        if packet.size:
            is_cut = packet.is_corrupt
            if packet.stream_index == stream.index:
                yield packet
    if is_cut:
        raise ValueError("the video is cut short")


def _stated_size(path: File, stream: Any) -> int:
    """How long the file says that it is, at least. FFmpeg ends one that is shorter quietly."""
    if stream.container.format.name.startswith("mov") and len(stream.index_entries):
        last = stream.index_entries[len(stream.index_entries) - 1]
        return int(last.pos + last.size)
    with path.open("rb") as file:
        found = _MATROSKA_SEGMENT.match(file.read(128))
    if not found or (width := 9 - found[1][0].bit_length()) > 8:
        return 0
    unknown = (1 << 7 * width) - 1  # All ones: a live recording.
    size = int.from_bytes(found[1][:width]) & unknown
    return 0 if size == unknown else found.start(1) + width + size


def _choose(places: list[_Place], times: np.ndarray, count: int, reach: int) -> Iterator[_Place]:
    """Yield the middle frame of each span.

    If that is over `reach` frames after its key frame, the span's nearest key frame stands in.
    """
    if len(places) <= count:
        yield from places
        return
    keys = np.flatnonzero([place.offset == 0 for place in places])
    length = (times[-1] - times[0]) / count
    for span in range(count):
        middle = times[0] + (span + 0.5) * length
        frame = min(int(np.searchsorted(times, middle, "right")), len(places)) - 1
        by_number = (2 * span + 1) * len(places) // (2 * count)
        if by_number == frame + 1 and times[by_number] - middle < 0.1 * np.ptp(times[frame:][:2]):
            frame = by_number  # The middle falls between two frames, but for rounded time stamps.
        if places[frame].offset > reach:
            distances = np.abs(times[keys] - middle)
            if distances.min() < length / 2:
                frame = keys[distances.argmin()]
        yield places[frame]


def _placed(packets: Iterable[Any]) -> Iterator[tuple[_Place, Any]]:
    run = offset = 0
    for packet in packets:
        if packet.size:
            if packet.is_keyframe:
                run, offset = run + 1, 0
            yield _Place(run, offset), packet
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
    from PIL.Image import Transpose

    pixel_shape = float(stream.sample_aspect_ratio or 1)
    width, height = frame.width * min(max(pixel_shape, 0.25), 4), frame.height
    scale = min(1, at_least / min(width, height)) if at_least else 1
    size = {"width": max(1, round(width * scale)), "height": max(1, round(height * scale))}
    picture = frame.to_image(**size, interpolation="AREA")
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is not None:
        a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
        if a * d < b * c:  # A mirror image. `rotation` is what remains after this flip.
            picture = picture.transpose(Transpose.FLIP_TOP_BOTTOM)
    return picture.rotate(frame.rotation, expand=True)
