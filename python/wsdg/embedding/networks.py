"""The interface to a pretrained network, and the choice of the runtime behind it."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from wsdg.embedding.checkpoint import Checkpoint
from wsdg.embedding.graphs import can_build
from wsdg.embedding.on_openvino import OpenVinoPictures, OpenVinoText
from wsdg.embedding.on_torch import TorchPictures, TorchText, torch_device
from wsdg.embedding.preprocessing import Preprocessing
from wsdg.embedding.record import Part, choice

if TYPE_CHECKING:
    from PIL.Image import Image

RUNTIMES = ("openvino", "torch")

_loading_torch = threading.Lock()  # transformers changes global settings while it loads.


class PictureNetwork(Protocol):
    side: int | None  # what a picture's shorter side is resized to, if that is known
    batch_size: int  # 1 if each thread had best run its own pictures, and not wait for a batch

    def prepare(self, picture: Image) -> Any:
        """Return a picture's input."""

    def forward(self, inputs: Sequence[Any]) -> np.ndarray:
        """Return a row of features for each input."""


class TextNetwork(Protocol):
    def forward(self, prompts: Sequence[str]) -> np.ndarray:
        """Return a row of features for each prompt."""


def picture_network(part: Part, precision: str, streams: int, cache: Path) -> PictureNetwork:
    """`streams` is the number of threads that may call it at once. `cache` is a folder."""
    checkpoint = part.checkpoint()
    preprocessing = Preprocessing.of(checkpoint.preprocessing)
    if preprocessing and _suits_openvino(checkpoint):
        return OpenVinoPictures(checkpoint, preprocessing, precision, streams, cache)
    with _loading_torch:
        return TorchPictures(checkpoint, preprocessing, precision)


def text_network(checkpoint: Checkpoint, precision: str) -> TextNetwork:
    if (checkpoint.folder / "tokenizer.json").is_file() and _suits_openvino(checkpoint):
        return OpenVinoText(checkpoint, precision)
    with _loading_torch:
        return TorchText(checkpoint)


def _suits_openvino(checkpoint: Checkpoint) -> bool:
    asked = choice("WSDG_RUNTIME", RUNTIMES)
    if asked == "torch" or not can_build(checkpoint):
        return False
    if asked or not (find_spec("torch") and find_spec("transformers")):
        return True
    # Importing PyTorch takes seconds, so it is asked for a GPU only where there is a driver.
    drivers = (
        "/dev/nvidiactl",
        "/dev/kfd",
        "/dev/dxg",
        "/System/Library/Frameworks/Metal.framework",
    )
    has_gpu = any(Path(driver).exists() for driver in drivers) and torch_device() != "cpu"
    return bool(find_spec("openvino")) and not has_gpu
