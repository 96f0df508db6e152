"""Pictures and videos for tests."""

import struct
import zlib
from fractions import Fraction

import numpy as np
from PIL import Image

RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)


def quadrants(width=96, height=64):
    """Return a picture that is red, green above and blue, white below."""
    corners = np.array([[RED, GREEN], [BLUE, WHITE]], np.uint8)
    return Image.fromarray(corners).resize((width, height), Image.Resampling.NEAREST)


def blotches(seed, size=(64, 48)):
    """Return a smooth picture that differs for each seed."""
    coarse = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
    return Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC)


def save_pictures(folder, count, start=0):
    """Save different pictures in the classes a and b, and return the folder."""
    for seed in range(start, start + count):
        (folder / "ab"[seed % 2]).mkdir(parents=True, exist_ok=True)
        blotches(seed).save(folder / "ab"[seed % 2] / f"{seed}.png")
    return folder


def make(root, *names):
    """Save a tiny picture under each name, and return `root`."""
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        quadrants(4, 4).save(root / name, "PNG")
    return root


def save_video(
    path, frames, codec="libx264", rotation=0, pixel_shape=1, mirrored=False, ticks=None, **options
):
    """Save pictures as a video, each at its tick of 1/25 s.

    Players turn it by `rotation` degrees, anticlockwise, then swap left and right if `mirrored`.
    """
    import av

    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=25)
        settings = stream.codec_context
        settings.width, settings.height = frames[0].size
        settings.pix_fmt = "rgb24" if codec == "png" else "yuv420p"
        settings.gop_size = 12
        settings.sample_aspect_ratio = Fraction(pixel_shape)
        if rotation or mirrored:
            stream.set_display_rotation(rotation, hflip=mirrored)
        for tick, picture in zip(ticks or range(len(frames)), frames, strict=True):
            frame = av.VideoFrame.from_image(picture)
            frame.pts, frame.time_base = tick, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def save_png_header(path, width, height):
    """Save a PNG file that states this size, and has no pixels."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", b""))
    return path
