"""The interface to a pretrained network, and the choice of the runtime behind it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np

from wsdg.embedding.checkpoint import Checkpoint
from wsdg.embedding.graphs import can_build
from wsdg.embedding.on_openvino import OpenVinoPictures, OpenVinoText
from wsdg.embedding.on_torch import TorchPictures, TorchText, torch_device
from wsdg.embedding.preprocessing import Preprocessing

if TYPE_CHECKING:
    from PIL.Image import Image

RUNTIMES = ("openvino", "torch")


class PictureNetwork(Protocol):
    side: int | None  # what a picture's shorter side is resized to, if that is known
    batch_size: int  # 1 if each thread had best run its own pictures, and not wait for a batch

    def prepare(self, picture: Image) -> np.ndarray:
        """Return a picture's input."""

    def forward(self, inputs: Sequence[np.ndarray]) -> np.ndarray:
        """Return a row of features for each input."""


class TextNetwork(Protocol):
    def forward(self, prompts: Sequence[str]) -> np.ndarray:
        """Return a row of features for each prompt."""


def picture_network(checkpoint: Checkpoint, streams: int) -> PictureNetwork:
    """`streams` is the number of threads that may call it at once."""
    preprocessing = Preprocessing.of(checkpoint.preprocessing)
    if preprocessing and _suits_openvino(checkpoint):
        return OpenVinoPictures(checkpoint, preprocessing, streams)
    return TorchPictures(checkpoint, preprocessing)


def text_network(checkpoint: Checkpoint) -> TextNetwork:
    if (checkpoint.folder / "tokenizer.json").is_file() and _suits_openvino(checkpoint):
        return OpenVinoText(checkpoint)
    return TorchText(checkpoint)


def _suits_openvino(checkpoint: Checkpoint) -> bool:
    asked = os.environ.get("WSDG_RUNTIME", "").strip().lower()
    if asked and asked not in RUNTIMES:
        raise ValueError(f"WSDG_RUNTIME is {asked!r}. It takes {' or '.join(RUNTIMES)}.")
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
