"""Describe the encoders that give a model its features."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from wsdg.embedding.checkpoint import Checkpoint
from wsdg.embedding.hub import DINO, SIGLIP, locate

DEFAULT_ENCODER = f"{SIGLIP}+{DINO}"

# Raise this whenever decoding or pooling changes the features of the same file and encoder.
RECIPE = 1
VIDEO_FRAMES = 8
# The fastest comes first. Each is the least that is allowed: a processor that lacks it uses more.
PRECISIONS = ("int8", "bfloat16", "float32")

# One or more names or folders joined by "+", or a saved record.
EncoderLike = str | os.PathLike[str] | Mapping[str, Any]

_DAMAGED = "The model's record of its encoder is damaged."


@dataclass(frozen=True)
class Part:
    """One pretrained encoder."""

    name: str  # on Hugging Face, or a folder's absolute path
    revision: str | None  # the commit on Hugging Face
    fingerprint: str  # of the weights, their configuration and the preprocessing
    preprocessing: dict[str, Any] = field(compare=False)  # for people; the fingerprint covers it

    @classmethod
    def named(cls, name: str) -> Part:
        found = locate(name, None)[0]
        is_local = Path(name).is_dir()
        return cls(
            name=str(found.folder) if is_local else name,
            revision=None if is_local else found.folder.name,
            fingerprint=found.fingerprint,
            preprocessing=found.preprocessing,
        )

    @classmethod
    def saved(cls, saved: Any) -> Part:
        kinds: dict[str, Any] = {"name": str, "revision": str | None, "fingerprint": str}
        if not isinstance(saved, Mapping) or not all(
            isinstance(saved.get(key), kind) for key, kind in kinds.items()
        ):
            raise ValueError(_DAMAGED)
        values: dict[str, Any] = {key: saved.get(key) for key in kinds}
        return cls(**values, preprocessing=saved.get("preprocessing", {}))

    def checkpoint(self) -> Checkpoint:
        """Return exactly the recorded files, downloading them if need be."""
        for found in locate(self.name, self.revision):
            if found.fingerprint == self.fingerprint:
                return found
        raise ValueError(
            f"The encoder {self.name} is not the one that the model's features came from: "
            "its weights or settings differ. Restore it, or fit the model again."
        )


@dataclass(frozen=True)
class Record:
    """All that decides a file's features. A saved model keeps it as a dict."""

    parts: tuple[Part, ...]
    precision: str

    @classmethod
    def of(cls, encoder: EncoderLike) -> Record:
        """Describe the encoders with these names or folders, or check a saved record."""
        if isinstance(encoder, Mapping):
            return cls._saved(encoder)
        precision = choice("WSDG_PRECISION", PRECISIONS) or PRECISIONS[0]
        return cls(tuple(map(Part.named, _split(os.fspath(encoder)))), precision)

    @classmethod
    def _saved(cls, saved: Mapping[str, Any]) -> Record:
        if (saved.get("recipe"), saved.get("video_frames")) != (RECIPE, VIDEO_FRAMES):
            raise ValueError(
                "This model's features came from a version of wsdg that embeds differently. "
                "Use that version, or fit the model again."
            )
        parts, name = saved.get("parts", [saved]), saved.get("name")
        # A record without a precision is from 0.1.0.
        precision = choice("WSDG_PRECISION", PRECISIONS) or saved.get("precision", "float32")
        if not (
            parts and isinstance(parts, list) and isinstance(name, str) and precision in PRECISIONS
        ):
            raise ValueError(_DAMAGED)
        record = cls(tuple(map(Part.saved, parts)), precision)
        if name == record.name:
            return record
        names = _split(name)  # The caller has said where the same encoders are now.
        if len(names) != len(parts):
            raise ValueError(
                f"The model's features came from {len(parts)} encoders, {record.name}. "
                'Give a name or folder for each, joined by "+".'
            )
        moved = (replace(part, name=n) for part, n in zip(record.parts, names, strict=True))
        return cls(tuple(moved), precision)

    @property
    def name(self) -> str:
        return "+".join(part.name for part in self.parts)

    @property
    def key(self) -> str:
        """The same for any two records that give the same features."""
        encoders = "+".join(part.fingerprint for part in self.parts)
        return _key(f"{encoders} {self.precision}")

    @property
    def first_key(self) -> str | None:
        """The key under which 0.1.0 kept these features, in float32."""
        return _key(self.parts[0].fingerprint) if len(self.parts) == 1 else None

    def as_dict(self) -> dict[str, Any]:
        parts = [asdict(part) for part in self.parts]
        encoders = parts[0] if len(parts) == 1 else {"name": self.name, "parts": parts}
        return encoders | {
            "precision": self.precision,
            "video_frames": VIDEO_FRAMES,
            "recipe": RECIPE,
        }


def choice(variable: str, options: tuple[str, ...]) -> str:
    """Return the option that an environment variable names, or "" if it is not set."""
    asked = os.environ.get(variable, "").strip().lower()
    if asked and asked not in options:
        raise ValueError(f"{variable} is {asked!r}. It takes {' or '.join(options)}.")
    return asked


def _key(encoders: str) -> str:
    return hashlib.sha256(f"{encoders} {VIDEO_FRAMES} {RECIPE}".encode()).hexdigest()[:32]


def _split(name: str) -> list[str]:
    """Split at each "+" that is not within the path of a folder."""
    pieces, names = name.split("+"), []
    while pieces:
        ends = range(len(pieces), 1, -1)
        end = next((n for n in ends if os.path.isdir("+".join(pieces[:n]))), 1)  # noqa: PTH112
        names.append("+".join(pieces[:end]).strip() if end == 1 else "+".join(pieces[:end]))
        pieces = pieces[end:]
    if not all(names):
        raise ValueError(f'The encoder {name!r} lacks a name. Join names with "+", as in A+B.')
    return names
