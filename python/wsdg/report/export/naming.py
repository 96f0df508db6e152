"""Names for folders and files that stay inside their folder, and differ on any file system."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

MAX_NAME_BYTES = 200

_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|\ud800-\udfff]')
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")  # reserved on Windows


def safe_name(name: str) -> str:
    """Loaders pass over names that start with a dot or two underscores, so none does."""
    name = _FORBIDDEN.sub("_", name).encode()[:MAX_NAME_BYTES].decode(errors="ignore")
    name = re.sub(r"^[._]{2,}|^\.", "_", name.rstrip(". "))
    return f"_{name}" if not name or _DEVICE.match(name) else name


def distinct_names(
    stems: Sequence[str],
    suffixes: Sequence[str],
    first: Iterable[int] = (),
    taken: Iterable[str] = (),
) -> list[str]:
    """Each stem, made safe, with its suffix; and with a number where another has taken the name.

    The positions in `first` choose before the rest. A numbered name never displaces a plain one.
    """
    safe = list(map(safe_name, stems))
    used = set(map(_folded, taken))
    names = [""] * len(safe)
    last_number: dict[str, int] = {}
    order = list(dict.fromkeys([*first, *range(len(safe))]))
    for may_number in (False, True):
        for at in order:
            if names[at]:
                continue
            name = plain = safe[at] + suffixes[at]
            while may_number and _folded(name) in used:
                number = last_number[_folded(plain)] = last_number.get(_folded(plain), 1) + 1
                name = f"{safe[at]}-{number}{suffixes[at]}"
            if _folded(name) not in used:
                used.add(_folded(name))
                names[at] = name
    return names


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
