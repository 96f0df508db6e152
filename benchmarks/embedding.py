"""Time whole `wsdg` commands, from a cold cache, beside the bare forward pass of transformers.

    python benchmarks/embedding.py CRAWL [--instructions AVX512_CORE_VNNI] [--release PYTHON]

CRAWL holds class folders of pictures. The peer runs in float32 on tensors that are ready, on the
same cores, at the better of two batch sizes. Its rate on a sample is scaled to the whole crawl.

--instructions limits both sides to an instruction set, to stand in for an older processor:
AVX512_CORE_VNNI has integer products but no bfloat16, as has AVX2_VNNI; AVX2 has neither.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from wsdg.embedding.hub import DINO, SIGLIP
from wsdg.embedding.record import Record
from wsdg.sources import load_source

PARTS = ("fit", "predict", "large", "videos")
# PyTorch's own kernels, and those of its BLAS, have limits of their own.
TORCH_LIMITS = {
    "AVX2": {"ATEN_CPU_CAPABILITY": "avx2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"},
    "AVX2_VNNI": {"ATEN_CPU_CAPABILITY": "avx2", "MKL_ENABLE_INSTRUCTIONS": "AVX2_E1"},
    "AVX512_CORE_VNNI": {"MKL_ENABLE_INSTRUCTIONS": "AVX512_E1"},
}


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def peer_seconds(name: str, sample: int) -> float:
    """Return the seconds for each picture."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model = transformers.AutoModel.from_pretrained(Record.of(name).parts[0].checkpoint().folder)
    run, pixels = getattr(model, "get_image_features", model), torch.randn(sample, 3, 224, 224)

    def forward(batches: list[torch.Tensor]) -> None:
        for batch in batches:
            run(pixel_values=batch)

    with torch.inference_mode():
        forward([pixels[:2]])
        return min(seconds(partial(forward, pixels.split(size))) for size in (8, 32)) / sample


class Command:
    """The `wsdg` of one Python. Each fit starts from an empty cache."""

    def __init__(self, python: str, scratch: Path, path: str | None = None) -> None:
        self.python, self.scratch = python, scratch
        self.environment = os.environ | ({"PYTHONPATH": path} if path else {})

    def __call__(self, *words: object) -> float:
        command = [self.python, "-m", "wsdg", *map(str, words), "-q", "--cache", self.cache]

        def run() -> None:
            done = subprocess.run(command, capture_output=True, text=True, env=self.environment)
            if done.returncode:
                raise SystemExit(done.stderr)

        return seconds(run)

    def fit(self, source: Path, *options: str) -> tuple[float, Path]:
        self.cache = tempfile.mkdtemp(dir=self.scratch)
        output = Path(tempfile.mkdtemp(dir=self.scratch))
        return self("fit", source, "-o", output, *options), output / "model.wsdg"


def made_pictures(size: tuple[int, int]) -> Iterator[np.ndarray]:
    """Smooth colours with some grain, which compress about as photographs do."""
    random = np.random.default_rng(0)
    grain = random.normal(0, 6, (size[1], size[0], 1)).astype(np.int16)
    while True:
        coarse = Image.fromarray(random.integers(0, 256, (12, 16, 3), np.uint8))
        smooth = np.asarray(coarse.resize(size, Image.Resampling.BILINEAR))
        yield (smooth + grain).clip(0, 255).astype(np.uint8)


def save_photo(path: Path) -> None:
    Image.fromarray(next(made_pictures((4000, 3000)))).save(path, quality=90)


def save_video(path: Path) -> None:
    """A minute of a slow pan, at 1280 x 720 and 25 frames a second, in H.264."""
    import av

    scene = next(made_pictures((1280 + 1500, 720)))
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 25, options={"preset": "ultrafast"})
        stream.codec_context.width, stream.codec_context.height = 1280, 720
        for left in range(1500):
            view = np.ascontiguousarray(scene[:, left : left + 1280])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(view, "rgb24")))
        container.mux(stream.encode())


def copies(folder: Path, suffix: str, save: Callable[[Path], object], count: int) -> Path:
    """Fill two classes with one file. A different last byte keeps the cache from sharing work."""
    original = folder.with_suffix(suffix)
    save(original)
    for number in range(count):
        (folder / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        path = folder / "ab"[number % 2] / f"{number}{suffix}"
        path.write_bytes(original.read_bytes() + bytes([number]))
    return folder


def show(work: str, ours: float, peer: str, theirs: float) -> None:
    print(f"{work:38}{ours:8.2f} s   {peer:26}{theirs:8.2f} s{theirs / ours:7.2f}x", flush=True)


def time_predictions(ours: Command, model: Path, pictures: list[Path]) -> float:
    """Each is a new process and a new picture, with the cache as the fit left it."""
    return min(ours("predict", model, picture) for picture in pictures)


def time_further_predictions(model: Path, picture: Path) -> None:
    import wsdg
    from wsdg.embedding.encoder import kept_encoder
    from wsdg.sources.media import open_picture

    fitted = wsdg.load(model)
    predict = partial(wsdg.predict, fitted, [picture])
    predict()
    networks = kept_encoder(Record.of(fitted.metadata_["encoder"])).networks
    passes = [partial(one.forward, [one.prepare(open_picture(picture))]) for one in networks]
    whole, *bare = (np.median([seconds(work) for _ in range(15)]) for work in (predict, *passes))
    print(
        f"A further wsdg.predict takes {whole * 1e3:.0f} ms; its networks, {sum(bare) * 1e3:.0f}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("crawl", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--instructions", choices=TORCH_LIMITS)
    parser.add_argument("--sample", type=int, default=32, help="pictures for the peer")
    parser.add_argument("--release", help="a Python that has wsdg 0.1.0, to time that too")
    parser.add_argument("--release-path", help="its PYTHONPATH, if it needs one")
    options = parser.parse_args()
    if limit := options.instructions:
        os.environ.update(TORCH_LIMITS[limit], ONEDNN_MAX_CPU_ISA=limit)

    paths = load_source(options.crawl).paths
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        ours = Command(sys.executable, scratch)
        old = options.release and Command(options.release, scratch, options.release_path)
        siglip = peer_seconds(SIGLIP, options.sample) if options.only != ["predict"] else 0

        def compare(work: str, source: Path, pictures: int) -> None:
            taken, _ = ours.fit(source)
            show(work, taken, "SigLIP 2, bare", pictures * siglip)
            if old:
                show("", taken, "0.1.0's default fit", old.fit(source)[0])

        if "fit" in options.only:
            compare(f"Default fit, {len(paths)} pictures", options.crawl, len(paths))
            taken, _ = ours.fit(options.crawl, "--encoder", DINO)
            bare = len(paths) * peer_seconds(DINO, options.sample)
            show(f"--encoder {DINO}", taken, "DINOv2 small, bare", bare)
        if "large" in options.only:
            photos = copies(scratch / "photos", ".jpg", save_photo, 64)
            compare("Default fit, 64 photos of 12 MP", photos, 64)
        if "videos" in options.only:
            videos = copies(scratch / "videos", ".mp4", save_video, 8)
            compare("Default fit, 8 videos of a minute", videos, 8 * 8)
        if "predict" in options.only:
            few = copies(scratch / "few", paths[0].suffix, partial(shutil.copy, paths[0]), 6)
            _, model = ours.fit(few)
            taken = time_predictions(ours, model, paths[1:3])
            before = time_predictions(old, old.fit(few)[1], paths[1:3]) if old else np.nan
            show("wsdg predict, one picture", taken, "0.1.0's", before)
            time_further_predictions(model, paths[1])


if __name__ == "__main__":
    main()
