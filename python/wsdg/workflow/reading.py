"""The step from a source to its features."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from wsdg.messages import counted, remark
from wsdg.sources import Source, load_source
from wsdg.sources.arrays import ARRAY_SUFFIXES


class Reader:
    """Reads sources as the options say, and tells the user what happened to them."""

    def __init__(
        self,
        *,
        cache: str | os.PathLike[str] | None = None,
        scheduler: str | None = None,
        quiet: bool = False,
        ignore: str | Sequence[str] = (),
        **loading: Any,
    ) -> None:
        self.embedding: dict[str, Any] = {"cache": cache, "scheduler": scheduler}
        self.quiet = quiet
        self.loading = loading | {"ignore": [ignore] if isinstance(ignore, str) else ignore}

    def note(self, message: str) -> None:
        if not self.quiet:
            remark(message)

    def load(self, path: Path, **options: Any) -> Source:
        source = load_source(path, **self.loading | options)
        for note in source.notes:
            self.note(f"Note: {note}")
        return source

    def embed(self, source: Source, encoder: Any) -> tuple[Source, dict[str, Any] | None]:
        """The source with features, and the record of the encoder if one was needed."""
        if source.features is not None:
            return source, None
        from wsdg.embedding import DEFAULT_ENCODER, embed

        done = embed(source, encoder or DEFAULT_ENCODER, progress=not self.quiet, **self.embedding)
        for note in done.source.notes[len(source.notes) :]:
            remark(f"Warning: {note}")
        self.note(f"Embedded {counted(done.n_embedded, 'file')}; {done.n_cached:,} were cached.")
        return done.source, done.record

    def load_like(self, path: Any, metadata: dict[str, Any], width: int, **options: Any) -> Source:
        """Read new items into the same `width` features as a model's training items."""
        path = Path(path)
        options["columns"] = metadata.get("columns")
        source = None
        if metadata.get("id") and not self.loading.get("id"):
            with suppress(ValueError):  # New rows need not have the column that named the old.
                source = self.load(path, **options | {"id": metadata["id"]})
        if source is None:
            source = self.load(path, **options)
        if source.features is None and not metadata.get("encoder"):
            raise ValueError(
                f"{path} holds pictures or videos, but the model learns from ready-made features. "
                "If an encoder made those, name it with --encoder in predict or evaluate."
            )
        source, _ = self.embed(source, metadata.get("encoder"))
        if source.features.shape[1] != width:
            from_files = metadata.get("encoder") and not source.paths
            raise ValueError(
                f"{path} gives {counted(source.features.shape[1], 'feature')} an item, but the "
                f"model takes {width:,}{', from pictures or videos' if from_files else ''}."
            )
        list_skipped(source)
        return source


def list_skipped(source: Source, limit: int | None = None) -> None:
    for skipped in source.skipped[:limit]:
        remark(f"Skipped {skipped.id}: {skipped.reason}")
    if limit is not None and len(source.skipped) > limit:
        remark(f"Skipped {len(source.skipped) - limit:,} more, which the page lists.")


def column_names(origin: Path, **names: str | None) -> dict[str, str | None]:
    """The columns or arrays to look for again. A file of labels or ids fits only these items."""
    suffix = origin.suffix.lower()
    if suffix in ARRAY_SUFFIXES:
        names = {role: name for role, name in names.items() if name and not Path(name).is_file()}
    return {"format": suffix, **names}
