"""The step from a source to its features."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from wsdg.messages import counted, remark
from wsdg.sources import Source, load_source
from wsdg.sources.arrays import ARRAY_SUFFIXES
from wsdg.sources.formats import WRITING

PathLike = str | os.PathLike[str]

# The options that say how to read a source.
_SEVERAL = ("ignore", "features", "header")
OPTIONS = ("label", "text", "id", "pictures", *WRITING, "ignore", "features")


class Reader:
    """Reads sources as the options say, and tells the user what happened to them."""

    def __init__(
        self,
        *,
        cache: str | os.PathLike[str] | None = None,
        scheduler: str | None = None,
        quiet: bool = False,
        **loading: Any,
    ) -> None:
        self.embedding: dict[str, Any] = {"cache": cache, "scheduler": scheduler}
        self.quiet = quiet
        if "feature" in loading:  # as the command spells it
            loading["features"] = loading.pop("feature")
        self.loading = checked_options(loading)

    def note(self, message: str) -> None:
        if not self.quiet:
            remark(message)

    def load(self, path: Any, **options: Any) -> Source:
        if not isinstance(path, str | os.PathLike) and not hasattr(path, "columns"):
            raise TypeError(
                f"A source is a path or a DataFrame, not {type(path).__name__}. Put files and "
                "labels in a DataFrame, and give a matrix of features to WSDGClassifier."
            )
        options |= checked_options({name: options[name] for name in OPTIONS if name in options})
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

    def load_like(self, items: Any, metadata: dict[str, Any], width: int, **options: Any) -> Source:
        """Read new items into the same `width` features as a model's training items.

        They are a source's path, a DataFrame, or a list of paths, bytes and Pillow images.
        """
        is_path = isinstance(items, str | os.PathLike)
        is_list = not is_path and not hasattr(items, "columns")
        name = items if is_path else "The list" if is_list else "The DataFrame"
        encoder: Any = metadata.get("encoder")
        if is_list:
            items = _as_list(items)
            if not encoder and metadata.get("columns"):
                raise ValueError(
                    "The model learnt from a table, so it takes a table's path or a DataFrame "
                    "with the same columns, not a list."
                )
            ids = [os.fspath(i) if isinstance(i, str | os.PathLike) else None for i in items]
            source = Source([id or str(position) for position, id in enumerate(ids)])
        else:
            source = self._load_by_columns(items, metadata, options)
        if source.features is None and not encoder:
            raise ValueError(
                f"{name} holds pictures or videos, but the model learns from ready-made features. "
                "If an encoder made those, name it with --encoder in predict or evaluate."
            )
        if is_list:
            from wsdg.embedding import embed_items

            features = embed_items(items, encoder) if items else np.empty((0, width), np.float32)
            source = replace(source, features=features)
        source, _ = self.embed(source, encoder)
        if source.features.shape[1] != width:
            from_files = encoder and not (source.paths or is_list)
            raise ValueError(
                f"{name} gives {counted(source.features.shape[1], 'feature')} an item, but the "
                f"model takes {width:,}{', from pictures or videos' if from_files else ''}."
            )
        list_skipped(source)
        return source

    def load_target(self, items: Any, metadata: dict[str, Any], width: int) -> Source:
        """Read unlabelled items, without the options that are about the training table alone."""
        unset = dict.fromkeys(["id", "pictures", "sheet", "header"]) | {
            "ignore": (),
            "features": (),
        }
        return self.load_like(items, metadata, width, labelled=False, **unset)

    def _load_by_columns(
        self, path: Any, metadata: dict[str, Any], options: dict[str, Any]
    ) -> Source:
        # A model without a schema learnt from numbers alone, which an empty one asks for.
        options |= {"columns": metadata.get("columns"), "schema": metadata.get("schema") or {}}
        if metadata.get("id") and not self.loading.get("id"):
            with suppress(ValueError):  # New rows need not have the column that named the old.
                return self.load(path, **options | {"id": metadata["id"]})
        return self.load(path, **options)


def checked_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are set, as the command would give them: text, or lists of text."""
    if unknown := sorted(options.keys() - OPTIONS):
        raise TypeError(
            f"Unexpected keyword {unknown[0]!r}. The keywords are the command's long options."
        )
    checked: dict[str, Any] = {}
    for name, value in options.items():
        if value is None:
            continue
        if name in _SEVERAL and isinstance(value, Iterable) and not isinstance(value, str):
            checked[name] = [_as_option(name, each) for each in value]
        elif name in ("ignore", "features"):
            checked[name] = [_as_option(name, value)]
        else:
            checked[name] = _as_option(name, value)
    return checked


def _as_option(name: str, value: Any) -> str:
    """A DataFrame's columns may be numbered, and an array's labels may be in a file."""
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, bool) or not isinstance(value, str | int | np.integer):
        raise TypeError(f"{name}= takes a name, not {type(value).__name__}.")
    return str(value)


def _as_list(items: Any) -> list[Any]:
    """One picture counts as a list of one."""
    is_bytes = isinstance(items, bytes | bytearray | memoryview)
    if is_bytes or hasattr(items, "getbands") or hasattr(items, "read"):
        return [items]
    if (
        isinstance(items, Mapping)
        or not isinstance(items, Iterable)
        or getattr(items, "ndim", 1) > 1
    ):
        raise TypeError(
            "The items must be a path, a DataFrame, or a list of paths, bytes or Pillow images, "
            f"not {type(items).__name__}. For a matrix of features, call the model's own predict."
        )
    return list(items)


def as_paths(given: PathLike | Sequence[PathLike] | None) -> list[Path]:
    """The value of a repeatable option: none, one path or several."""
    return [*map(Path, [given] if isinstance(given, str | os.PathLike) else given or ())]


def list_skipped(source: Source, limit: int | None = None) -> None:
    for skipped in source.skipped[:limit]:
        remark(f"Skipped {skipped.id}: {skipped.reason}")
    if limit is not None and len(source.skipped) > limit:
        remark(f"Skipped {len(source.skipped) - limit:,} more, which the page lists.")


def column_names(origin: Path, **names: str | None) -> dict[str, str | None]:
    """The columns or arrays to look for again. A file of labels or ids fits only these items."""
    suffix = origin.suffix.lower()
    names |= checked_options(names)
    if suffix in ARRAY_SUFFIXES:
        names = {role: name for role, name in names.items() if name and not Path(name).is_file()}
    return {"format": suffix, **names}
