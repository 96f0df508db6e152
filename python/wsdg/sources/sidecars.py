"""Captions and labels in the files beside a picture, as crawlers and hubs write them."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from wsdg.sources.members import File, size_of
from wsdg.sources.source import as_label
from wsdg.sources.videos import VIDEO_SUFFIXES

MAX_CAPTION_BYTES = 1 << 20
MAX_JSON_BYTES = 16 << 20  # yt-dlp lists every format and subtitle of a video.

CLASS_FILE = "cls"  # WebDataset's suffix for a label
_YT_DLP = ".info.json"
_YT_DLP_FIELDS = ("title", "description", "tags")
_YT_DLP_NAME = re.compile(r" \[[\w-]{11}\]\Z")


class Sidecars:
    """Reads the files that share an item's name. Those that cannot be read go to `faults`."""

    def __init__(self, files: Mapping[str, File]) -> None:
        self._files = files
        self._last: tuple[str, dict[str, Any]] = ("", {})
        self.faults: dict[str, str] = {}

    def has_any(self, id: str) -> bool:
        return any(self._beside(id, suffix) for suffix in (".txt", ".json", f".{CLASS_FILE}"))

    def fields(self, id: str) -> dict[str, Any]:
        """The object in the item's JSON file."""
        if self._last[0] != id:
            file = self._beside(id, ".json") or self._beside(id, _YT_DLP)
            fields = None
            if text := self._read(id, file, MAX_JSON_BYTES):
                try:
                    fields = json.loads(text)
                except (ValueError, RecursionError) as error:
                    self.faults[id] = str(error)
            self._last = id, fields if isinstance(fields, dict) else {}
        return self._last[1]

    def caption(self, id: str, field: str | None) -> str:
        if field:
            return _words(self.fields(id).get(field))
        if caption := _words(self._read(id, self._beside(id, ".txt"), MAX_CAPTION_BYTES)):
            return caption
        names = _YT_DLP_FIELDS if self._beside(id, _YT_DLP) else ()
        return " ".join(filter(None, (_words(self.fields(id).get(n)) for n in ("caption", *names))))

    def label(self, id: str, field: str) -> str:
        if field == CLASS_FILE and (file := self._beside(id, f".{CLASS_FILE}")):
            return _words(self._read(id, file, MAX_CAPTION_BYTES))
        value = self.fields(id).get(field)
        if isinstance(value, list) and len(value) < 2:
            value = value[0] if value else None
        if isinstance(value, list | dict):
            raise ValueError(
                f"{field!r} beside {id!r} holds several values. An item has one label."
            )
        return _words(value)

    def _beside(self, id: str, suffix: str) -> File | None:
        for name in (id, _stem(id)):
            if file := self._files.get(name + suffix) or self._files.get(name + suffix.upper()):
                return file
        return None

    def _read(self, id: str, file: File | None, limit: int) -> str:
        if file is None:
            return ""
        try:
            if size_of(file) > limit:
                raise ValueError(f"it is larger than {limit:,} bytes")
            with file.open(encoding="utf-8-sig") as stream:
                return stream.read()
        except (OSError, ValueError) as error:
            self.faults[id] = str(error)
            return ""


def thumbnails(ids: Iterable[str], files: Mapping[str, File]) -> set[str]:
    """The pictures that yt-dlp saved beside a video, or for the playlist that it came from."""
    videos = {_stem(id) for id in ids if id.lower().endswith(VIDEO_SUFFIXES)}
    found = set()
    for id in ids if videos else ():
        stem = _stem(id)
        if id.lower().endswith(VIDEO_SUFFIXES):
            continue
        if stem in videos:
            if stem + _YT_DLP in files or _YT_DLP_NAME.search(stem):
                found.add(id)
        elif stem + _YT_DLP in files and Sidecars(files).fields(id).get("_type") == "playlist":
            found.add(id)
    return found


def _stem(id: str) -> str:
    stem, _, suffix = id.rpartition(".")
    return stem if stem and "/" not in suffix else id


def _words(value: Any) -> str:
    """Spell a JSON value, or a list of them, as text."""
    values = value if isinstance(value, list) else [value]
    words = " ".join(as_label(one) for one in values if not isinstance(one, list | dict))
    return words.strip().encode(errors="replace").decode()  # JSON allows half an emoji
