import io
from pathlib import Path

import av
import numpy as np
import pytest
from made_media import BLUE, RED, WHITE, blotches, quadrants, save_png_header, save_video
from PIL import Image, ImageCms, ImageOps
from wsdg.sources import jpeg, media, videos
from wsdg.sources.media import as_picture, open_frames, open_picture


def assert_looks_like(picture, expected, tolerance=6):
    assert (picture.mode, picture.size) == ("RGB", expected.size)
    assert np.abs(np.asarray(picture, float) - np.asarray(expected, float)).mean() < tolerance


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("a.JPG", "RGB"),
        ("a.jpg", "CMYK"),
        ("a.png", "P"),
        ("a.png", "RGBA"),
        ("a.webp", "RGB"),
        ("a.avif", "RGB"),
        ("a.bmp", "RGB"),
        ("a.tif", "CMYK"),
    ],
)
def test_formats_and_colour_modes(tmp_path, name, mode):
    quadrants().convert(mode).save(tmp_path / name)
    assert_looks_like(open_picture(tmp_path / name), quadrants())


def test_content_decides_the_format(tmp_path):
    quadrants().save(tmp_path / "a.jpg", "WEBP", lossless=True)
    assert_looks_like(open_picture(tmp_path / "a.jpg"), quadrants(), 1e-9)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(tmp_path, name, orientation):
    stored = quadrants()
    stored.getexif()[0x0112] = orientation
    stored.save(tmp_path / name, exif=stored.getexif())
    assert_looks_like(open_picture(tmp_path / name), ImageOps.exif_transpose(stored))


def test_damaged_exif_and_profile_are_passed_over(tmp_path):
    exif = b"Exif\0\0II*\0\x08\0\0\0\xff\xff\x01"
    quadrants().save(tmp_path / "a.jpg", exif=exif, icc_profile=b"no profile")
    assert_looks_like(open_picture(tmp_path / "a.jpg"), quadrants())


def test_colour_profile_is_applied(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace("sRGB".encode("utf-16-be"), "swap".encode("utf-16-be"))
    profile = profile.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    Image.new("RGB", (8, 8), RED).save(tmp_path / "a.png", icc_profile=profile)
    assert_looks_like(open_picture(tmp_path / "a.png"), Image.new("RGB", (8, 8), BLUE))


@pytest.mark.parametrize(
    ("name", "level"),
    [
        ("a.jpg", np.uint8(100)),
        ("a.png", np.uint16(100 * 257)),
        ("a.tif", np.uint16(100 * 257)),
        ("a.pgm", np.uint16(100 * 257)),
        ("a.tif", np.float32(100.5 / 255)),
    ],
)
def test_grey_of_any_depth(tmp_path, name, level):
    Image.fromarray(np.full((8, 8), level)).save(tmp_path / name)
    assert open_picture(tmp_path / name).getpixel((4, 4)) == (100, 100, 100)


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [("a.png", "RGBA", {}), ("a.png", "LA", {}), ("a.gif", "P", {"transparency": 0})],
)
def test_transparency_shows_white(tmp_path, name, mode, options):
    Image.new(mode, (8, 8)).save(tmp_path / name, **options)
    assert open_picture(tmp_path / name).getpixel((4, 4)) == WHITE


def test_animation_shows_its_first_frame(tmp_path):
    quadrants().save(tmp_path / "a.gif", save_all=True, append_images=[blotches(0, (96, 64))])
    assert_looks_like(open_picture(tmp_path / "a.gif"), quadrants())


@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_reduced_decoding(tmp_path, name):
    quadrants(1600, 800).save(tmp_path / name)
    assert_looks_like(open_picture(tmp_path / name, at_least=100), quadrants(200, 100))


@pytest.mark.parametrize("kind", [{}, {"restart_marker_rows": 1}])
def test_a_large_progressive_jpeg_needs_only_its_coarse_scans(kind):
    noise = np.random.default_rng(0).normal(0, 8, (600, 800, 1))
    picture = Image.fromarray((blotches(0, (800, 600)) + noise).clip(0, 255).astype("u1"))
    picture.save(file := io.BytesIO(), "JPEG", quality=90, progressive=True, **kind)
    data = file.getvalue()
    assert len(jpeg._coarse_scans(data)) < len(data) / 2
    assert_looks_like(as_picture(data, 150), as_picture(data).reduce(4), 1.5)


@pytest.mark.parametrize("kind", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_may_lack_its_end_marker_but_no_pixels(kind):
    blotches(0, (400, 300)).save(file := io.BytesIO(), "JPEG", **kind)
    data = file.getvalue()
    for lost in (1, 2):
        assert as_picture(data[:-lost]) == as_picture(data)
    for lost in (200, 3000):
        for at_least in (None, 1):
            with pytest.raises(ValueError, match="truncated"):
                as_picture(data[:-lost], at_least)


@pytest.mark.parametrize(
    ("kind", "scale"),
    [("u2", 1), ("u2", 4), ("u2", 16), ("u2", 257), ("f4", 1), ("f4", 0.01), ("i4", 1 << 20)],
)
def test_any_range_of_levels_keeps_its_contrast(tmp_path, kind, scale):
    levels = np.arange(256).reshape(16, 16)
    Image.fromarray((levels * scale).astype(kind)).save(tmp_path / "a.tif")
    assert_looks_like(
        open_picture(tmp_path / "a.tif"), as_picture(Image.fromarray(levels.astype("u1"))), 1
    )


def test_signed_levels_with_gaps():
    picture = as_picture(Image.fromarray(np.array([[-1000, 0, 1000, np.nan, np.inf]], "f4")))
    assert np.asarray(picture)[0, :, 0].tolist() == [0, 127, 255, 0, 255]


@pytest.mark.parametrize("codec", ["png", "tiff"])
@pytest.mark.parametrize("scale", [1, 16, 257])
def test_colour_of_any_depth_in_a_16_bit_file(codec, scale):
    encoder = av.CodecContext.create(codec, "w")
    encoder.width, encoder.height = 64, 48
    encoder.pix_fmt = {"png": "rgb48be", "tiff": "rgb48le"}[codec]
    levels = np.asarray(blotches(0)).astype("u2") * scale
    [packet] = encoder.encode(av.VideoFrame.from_ndarray(levels, "rgb48le")) + encoder.encode()
    assert as_picture(bytes(packet)) == blotches(0)


def test_heic_is_upright_and_leaves_pillow_as_it_was():
    """The file is `quadrants()`, stored on its side with the rotation that phones write."""
    assert_looks_like(open_picture(Path(__file__).with_name("quadrants.heic")), quadrants())
    assert "HEIF" not in Image.OPEN


def test_heic_with_a_damaged_item_type_does_not_crash_the_decoder():
    data = Path(__file__).with_name("quadrants.heic").read_bytes()
    with pytest.raises(ValueError, match="HEIC picture that is damaged"):
        as_picture(data.replace(b"Exif", b"\xffxif", 1))


def test_a_pillow_image_is_not_changed(tmp_path):
    quadrants(1600, 800).save(tmp_path / "a.jpg", comment="mine")
    with Image.open(tmp_path / "a.jpg") as picture:
        assert as_picture(picture, 100).size == (200, 100)
        assert (picture.size, picture.info["comment"]) == ((1600, 800), b"mine")


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.jpg", b"", "empty"),
        ("a.mp4", b"", "empty"),
        ("a.jpg", b"\n<!DOCTYPE html><p>Not found", "web page"),
        ("a.jpg", b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a picture"),
        ("a.heic", b"\0\0\0\x18ftypheic" + bytes(40), "a HEIC picture that is damaged"),
        ("a.mp4", b"<html>Not found</html>", "not a video"),
    ],
)
def test_reasons(tmp_path, name, content, reason):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=reason):
        open_picture(tmp_path / name)


@pytest.mark.parametrize("side", [13_000, 100_000])
def test_pixel_limit_comes_before_decoding(tmp_path, side):
    with pytest.raises(ValueError, match="more than 150,000,000 pixels"):
        open_picture(save_png_header(tmp_path / "a.png", side, side))


def test_pixel_limit_of_a_video(tmp_path, monkeypatch):
    path = save_video(tmp_path / "a.mp4", [quadrants()] * 3)
    monkeypatch.setattr(media, "MAX_PIXELS", 1000)
    with pytest.raises(ValueError, match="more than 1,000 pixels"):
        open_picture(path)


def brightening(count):
    return [Image.new("RGB", (64, 48), (5 * i,) * 3) for i in range(count)]


def frame_numbers(frames):
    return [round(np.mean(frame) / 5) for frame in frames]


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.MP4", "libx264"),
        ("a.mkv", "libx264"),
        ("a.mts", "libx264"),
        ("a.avi", "mpeg4"),
        ("a.webm", "libvpx-vp9"),
        ("a.mpg", "mpeg2video"),
        ("a.flv", "flv"),
        ("a.wmv", "wmv2"),
    ],
)
def test_frames_are_evenly_spaced(tmp_path, name, codec):
    frames = open_frames(save_video(tmp_path / name, brightening(48), codec), 8)
    assert frame_numbers(frames) == pytest.approx(list(range(3, 48, 6)), abs=1)


@pytest.mark.parametrize("count", [1, 3])
def test_short_video_gives_every_frame(tmp_path, count):
    frames = open_frames(save_video(tmp_path / "a.mp4", brightening(30)[::10][:count]), 8)
    assert frame_numbers(frames) == [0, 10, 20][:count]


@pytest.mark.parametrize("rotation", [90, 180, -90])
def test_phone_video_is_upright(tmp_path, rotation):
    stored = quadrants().rotate(-rotation, expand=True)
    path = save_video(tmp_path / "a.mov", [stored] * 3, rotation=rotation)
    assert_looks_like(open_picture(path), quadrants())


def test_video_with_wide_pixels(tmp_path):
    path = save_video(tmp_path / "a.mp4", [quadrants(48, 64)] * 3, pixel_shape=2)
    assert_looks_like(open_picture(path), quadrants())


def test_playlist_is_not_followed(tmp_path):
    save_video(tmp_path / "other.mp4", brightening(3))
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(ValueError, match="not a video"):
        open_picture(tmp_path / "a.mp4")


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_frames_are_even_in_time(tmp_path, name):
    ticks = [*range(32), *range(32, 256, 14)]  # a quick eighth, then a slow rest
    frames = open_frames(save_video(tmp_path / name, brightening(48), ticks=ticks), 8)
    assert [ticks[n] for n in frame_numbers(frames)] == pytest.approx(range(16, 256, 32), abs=14)


def test_key_frames_stand_in_where_decoding_is_dear(tmp_path, monkeypatch):
    monkeypatch.setattr(videos, "EXACT_PIXELS", 0)
    path = save_video(tmp_path / "a.mp4", brightening(48), "mpeg4", sc_threshold="1000000000")
    assert frame_numbers(open_frames(path, 3)) == [12, 24, 36]


@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_mirrored_video(tmp_path, rotation):
    stored = ImageOps.mirror(quadrants()).rotate(-rotation, expand=True)
    path = save_video(tmp_path / "a.mov", [stored] * 3, rotation=rotation, mirrored=True)
    assert_looks_like(open_picture(path), quadrants())


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mkv", "libx264", {}),
        ("a.webm", "libvpx", {}),
        ("a.mp4", "libx264", {"movflags": "faststart"}),
        ("a.avi", "mpeg4", {}),
    ],
)
def test_a_video_that_is_cut_short(tmp_path, name, codec, options):
    path = save_video(tmp_path / name, [blotches(i) for i in range(9)], codec, **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(ValueError, match="cut short"):
        open_frames(path, 8)


def test_a_live_recording_states_no_size(tmp_path):
    assert len(open_frames(save_video(tmp_path / "a.mkv", brightening(20), live="1"), 8)) == 8


def test_sound_with_a_cover_is_no_video(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        sound, cover = container.add_stream("aac", rate=8000), container.add_stream("png")
        settings = cover.codec_context
        settings.width, settings.height, settings.pix_fmt = 96, 64, "rgb24"
        cover.disposition = av.stream.Disposition.attached_pic
        container.mux(cover.encode(av.VideoFrame.from_image(quadrants())) + cover.encode())
        silence = av.AudioFrame.from_ndarray(np.zeros((2, 4096), "f4"), "fltp", "stereo")
        silence.sample_rate = 8000
        container.mux(sound.encode(silence) + sound.encode())
    with pytest.raises(ValueError, match="sound with a cover"):
        open_picture(tmp_path / "a.mp4")
