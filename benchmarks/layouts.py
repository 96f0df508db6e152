"""Time the readers of folders, archives, review files, large pictures and videos.

    python benchmarks/layouts.py [scaling] [limits] [media]

It makes its own files. Times are CPU time. `limits` runs with the address space capped.
"""

import io
import os
import resource
import subprocess
import sys
import tarfile
import tempfile
import time
import tracemalloc
import zipfile
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path

import numpy as np
from PIL import Image

MEMORY_CAP = 1 << 30
SIZES = (2_000, 20_000)


def members(count: int) -> Iterator[tuple[str, bytes]]:
    for i in range(count):
        yield f"class{i % 10}/{i}.jpg", os.urandom(600)
        yield f"class{i % 10}/{i}.txt", b"a caption"


def save(path: Path, files: Iterator[tuple[str, bytes]]) -> Path:
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in files:
                archive.writestr(name, data)
    elif path.suffix:
        with tarfile.open(path, "w:gz" if path.suffix == ".tgz" else "w") as tar:
            for name, data in files:
                info = tarfile.TarInfo(name)
                info.size = len(data)
                tar.addfile(info, io.BytesIO(data))
    else:
        for name, data in files:
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_bytes(data)
    return path


def cost(work: Callable[[], object]) -> str:
    """CPU seconds, and the peak of Python's allocations in a second run."""
    start = time.process_time()
    work()
    seconds = time.process_time() - start
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{seconds:6.3f} s {peak / 2**20:6.1f} MiB"


def scaling(folder: Path) -> None:
    from wsdg.review import Review, read_review
    from wsdg.sources import Source, load_source

    def reading(suffix: str, count: int) -> str:
        path = save(folder / f"{count}{suffix}", members(count))
        return cost(lambda: [file.read_bytes() and None for file in load_source(path).paths])

    def reviewing(count: int) -> str:
        """Every row has a verdict and many copies, and the first row has been deleted."""
        ids = list(map(str, range(count)))
        source = Source(ids, ["a"] * count, np.arange(count)[:, None] % 30)
        lines = map("{},keep,{}\n".format, ids, Review(source).fingerprints)
        (path := folder / "review.csv").write_text("id,review,fingerprint\n" + "".join(lines))
        now = Source(ids[:-1], ["a"] * (count - 1), source.features[1:])
        return cost(lambda: Review(now).pin(read_review(path), path))

    reviewing(100)  # for the imports
    print(f"{'items':12}", *(f"{count:>19,}" for count in SIZES))
    for suffix in ("", ".zip", ".tar", ".tgz"):
        print(f"{suffix or 'folder':12}", *(reading(suffix, count) for count in SIZES))
    print(f"{'review file':12}", *map(reviewing, SIZES))


def limits(folder: Path) -> None:
    import gzip

    def header(size: int, kind: bytes = tarfile.REGTYPE) -> bytes:
        info = tarfile.TarInfo("a/1.jpg")
        info.size, info.type = size, kind
        return info.tobuf(tarfile.GNU_FORMAT)

    zeros = bytes(1 << 24)
    save(folder / "bomb.zip", ((f"a/{i}.jpg", zeros) for i in range(20)))
    (folder / "bomb.tgz").write_bytes(gzip.compress(header(len(zeros)) + zeros) * 500)
    (folder / "long-header.tgz").write_bytes(gzip.compress(header(7 << 30, tarfile.XHDTYPE)))
    (folder / "many.tar").write_bytes(header(0) * 250_001)
    one = save(folder / "many.zip", iter([("a/1.jpg", b"")])).read_bytes()
    start, end = one.index(b"PK\x01\x02"), one.index(b"PK\x05\x06")
    directory = one[start:end] * 1_000_001
    size = len(directory).to_bytes(4, "little")
    closing = one[end : end + 12] + size + one[end + 16 :]
    (folder / "many.zip").write_bytes(one[:start] + directory + closing)
    for path in sorted(folder.iterdir()):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run(
            [
                sys.executable,
                "-c",
                "import sys, wsdg.sources as s; s.load_source(sys.argv[1])",
                path,
            ],
            capture_output=True,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP)),
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        print(f"{seconds:5.2f} s", done.stderr.rpartition(f"{folder}{os.sep}")[2].strip())


def media(folder: Path) -> None:
    import av
    from wsdg.sources.media import open_frames

    random = np.random.default_rng(0)
    coarse = Image.fromarray(random.integers(0, 256, (60, 80, 3), np.uint8))
    scene = coarse.resize((4032, 3024)) + random.normal(0, 4, (3024, 4032, 1)).astype("f4")
    scene = scene.clip(0, 255).astype(np.uint8)
    for name, is_progressive in [("baseline.jpg", False), ("progressive.jpg", True)]:
        Image.fromarray(scene).save(folder / name, quality=92, progressive=is_progressive)
    for seconds in (1, 5):  # between key frames: a phone's, and a video site's
        with av.open(str(folder / f"key-frame-each-{seconds}s.mp4"), "w") as container:
            stream = container.add_stream("libx264", rate=30, options={"preset": "ultrafast"})
            stream.codec_context.width, stream.codec_context.height = 1280, 720
            stream.codec_context.gop_size = 30 * seconds
            packets = []
            for i in range(30 * seconds):
                frame = av.VideoFrame.from_ndarray(scene[i : i + 720, 2 * i : 2 * i + 1280].copy())
                packets += stream.encode(frame)
            contents = [(bytes(p), p.is_keyframe) for p in packets + stream.encode()]
            for i, (content, is_key) in enumerate(contents * (60 // seconds)):
                packet = av.Packet(content)
                packet.stream, packet.is_keyframe = stream, is_key
                packet.pts, packet.dts, packet.time_base = i, i, Fraction(1, 30)
                container.mux(packet)
    for path in sorted(folder.iterdir()):
        times = []
        for _ in range(3):
            start = time.process_time()
            open_frames(path, 8, 448)
            times.append(time.process_time() - start)
        print(f"{path.name:24} {1000 * min(times):6.0f} ms")


if __name__ == "__main__":
    for part in (scaling, limits, media):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as made:
                part(Path(made))
