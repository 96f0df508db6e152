"""Resize, crop and normalize a picture as an encoder's preprocessor_config.json says."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from PIL.Image import Image

_CLIP_COLOURS = {
    "image_mean": (0.48145466, 0.4578275, 0.40821073),
    "image_std": (0.26862954, 0.26130258, 0.27577711),
}
_IMAGENET_COLOURS = {"image_mean": (0.485, 0.456, 0.406), "image_std": (0.229, 0.224, 0.225)}
_USUAL = {"do_resize": True, "do_rescale": True, "do_normalize": True, "rescale_factor": 1 / 255}
# What transformers assumes where the file is silent, for the processors that are written here.
_DEFAULTS: dict[str, dict[str, Any]] = {
    "BitImageProcessor": {"do_center_crop": True, "resample": 3, **_CLIP_COLOURS},
    # transformers has no Pillow backend for DINOv3, and resizes it in floats with torchvision.
    "DINOv3ViTImageProcessor": {"resample": 2, **_IMAGENET_COLOURS},
    "SiglipImageProcessor": {"resample": 3, "image_mean": 0.5, "image_std": 0.5},
}


@dataclass(frozen=True)
class Preprocessing:
    """It gives the pixels of transformers' Pillow backend."""

    size: tuple[int, int]  # the input's width and height
    shortest_edge: int | None  # before the centre is cropped; None stretches the whole picture
    resample: int
    gain: np.ndarray  # for each channel
    offset: np.ndarray

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> Preprocessing | None:
        """Return None for settings that need the encoder's own processor."""
        defaults = _DEFAULTS.get(str(config.get("image_processor_type")).removesuffix("Fast"))
        if defaults is None:
            return None
        given: dict[str, Any] = (
            _USUAL | defaults | {k: v for k, v in config.items() if v is not None}
        )
        if not all(given[step] for step in _USUAL) or given.get("do_pad"):
            return None
        match given.get("do_center_crop", False), given.get("size"), given.get("crop_size"):
            case False, {"width": int(width), "height": int(height)}, _:
                edge = None
            case True, {"shortest_edge": int(edge)}, {"width": int(width), "height": int(height)}:
                if edge < max(width, height) or given["size"].get("longest_edge"):
                    return None
            case _:
                return None
        mean, deviation = (np.broadcast_to(given[key], 3) for key in ("image_mean", "image_std"))
        gain, offset = np.array([given["rescale_factor"] / deviation, -mean / deviation], "f4")
        return cls((width, height), edge, given["resample"], gain, offset)

    @property
    def side(self) -> int:
        """The length that a picture's shorter side may be resized to."""
        return self.shortest_edge or max(self.size)

    def __call__(self, picture: Image) -> np.ndarray:
        """Return the (3, height, width) input."""
        if self.shortest_edge is None:
            picture = picture.resize(self.size, self.resample)
        else:
            width, height = (self.shortest_edge * n // min(picture.size) for n in picture.size)
            left, top = (width - self.size[0]) // 2, (height - self.size[1]) // 2
            picture = picture.resize((width, height), self.resample)
            picture = picture.crop((left, top, left + self.size[0], top + self.size[1]))
        channels = np.ascontiguousarray(np.asarray(picture).transpose(2, 0, 1))
        return channels * self.gain[:, None, None] + self.offset[:, None, None]


def trial_picture() -> Image:
    """Smooth colours, on which to try a network out."""
    from PIL import Image

    coarse = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
    return Image.fromarray(coarse).resize((320, 240), Image.Resampling.BICUBIC)
