"""Embed prompts into the space of the pictures, for an encoder that has a text half."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from wsdg.embedding.cache import Cache, default_folder
from wsdg.embedding.checkpoint import Checkpoint, Weights, quick_digest
from wsdg.embedding.encoder import unit
from wsdg.embedding.hub import TOKENIZER, fetch_tokenizer
from wsdg.embedding.networks import TextNetwork, picture_network, text_network
from wsdg.embedding.preprocessing import trial_picture
from wsdg.embedding.record import EncoderLike, Part, Record

# The weights that project into the shared space, which have a row for each feature.
_PROJECTIONS = {"siglip": "text_model.head.weight", "clip": "text_projection.weight"}


class TextHalf:
    """Call it with prompts for their unit rows. The network is loaded for the first new prompt.

    The logit of a picture and a prompt is `scale` times their cosine, plus `bias`. The picture's
    side of that cosine is in the features' `columns`.
    """

    def __init__(
        self, checkpoint: Checkpoint, first_column: int, precision: str, cache: Path
    ) -> None:
        weights = Weights(checkpoint)
        self.width = len(weights[_PROJECTIONS[checkpoint.config["model_type"]]])
        self.columns = slice(first_column, first_column + self.width)
        self.scale = float(np.exp(weights["logit_scale"].item()))
        self.bias = float(weights["logit_bias"].item()) if "logit_bias" in weights else 0.0
        self._checkpoint, self._precision = checkpoint, precision
        key = (
            f"{checkpoint.fingerprint} {quick_digest(_tokenizer_files(checkpoint)[0])} {precision}"
        )
        self._cache = Cache(cache, f"text-{hashlib.sha256(key.encode()).hexdigest()[:32]}")
        self._network: TextNetwork | None = None

    def __call__(self, prompts: Sequence[str]) -> np.ndarray:
        # These models learnt from lower case. A folder's name may hold bytes that are not UTF-8.
        keys = [" ".join(prompt.lower().split()).encode(errors="replace") for prompt in prompts]
        distinct = list(dict.fromkeys(keys))
        rows = dict(self._cache.get(distinct))
        if new := [key for key in distinct if key not in rows]:
            self._network = self._network or text_network(self._checkpoint, self._precision)
            vectors = unit(self._network.forward([key.decode() for key in new]))
            entries = list(zip(new, vectors, strict=True))
            self._cache.put(entries)
            rows.update(entries)
        return np.array([rows[key] for key in keys], np.float32).reshape(len(keys), self.width)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_network": None}


def text_half(record: EncoderLike, cache: str | os.PathLike[str] | None = None) -> TextHalf | None:
    """Return the text half of the first of the record's encoders that has one."""
    encoders = Record.of(record)
    for number, part in enumerate(encoders.parts):
        checkpoint = part.checkpoint()
        if _has_text_half(part, checkpoint):
            folder = Path(cache or default_folder())
            first_column = sum(_width(earlier, folder) for earlier in encoders.parts[:number])
            return TextHalf(checkpoint, first_column, encoders.precision, folder)
    return None


def _has_text_half(part: Part, checkpoint: Checkpoint) -> bool:
    projection = _PROJECTIONS.get(checkpoint.config.get("model_type", ""))
    if not (projection and checkpoint.is_safetensors):
        return False
    if not Weights(checkpoint).is_readable(projection):
        return False
    if part.revision and not Path(part.name).is_dir() and not _tokenizer_files(checkpoint):
        fetch_tokenizer(part.name, part.revision)
    return bool(_tokenizer_files(checkpoint))


def _tokenizer_files(checkpoint: Checkpoint) -> list[Path]:
    files = (checkpoint.folder / name for name in TOKENIZER if "config" not in name)
    return [file for file in files if file.is_file()]


def _width(part: Part, cache: Path) -> int:
    """Only running a network tells, for every family, how many features it gives."""
    network = picture_network(part, "float32", 1, cache)
    return network.forward([network.prepare(trial_picture())]).shape[1]
