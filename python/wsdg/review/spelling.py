"""Tell a new class's name from a slip in typing an old one."""

import difflib
import re
import unicodedata
from collections.abc import Iterable

from wsdg.review.files import Entry
from wsdg.review.matching import by_spelling
from wsdg.sources.source import as_label
from wsdg.spreadsheet import unmarked

MAX_NEW_CLASSES = 1_000
MAX_NAME_CHARACTERS = 200

# What a spreadsheet makes of a formula, or of a name that it takes for a date: #NAME?, 4-Mar.
_REWRITTEN = re.compile(
    r"(?i)#[a-z/0]+[!?]|#n/a|err:\d+|#+|\d+[-/.]\d+[-/.]\d+( .*)?|\d+[-. ]+[^\W\d]{3}|.*\ufffd.*"
)
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_NUMBER = re.compile(r"[-+]?\d+([.,]\d*)?(e[-+]?\d+)?", re.IGNORECASE)


class Spellings:
    """The classes that a relabel may name, which grow by those that it brings in."""

    def __init__(self, classes: Iterable[str]) -> None:
        self._known: dict[str, str] = {}
        self._folded: dict[str, str] = {}
        self._numbers: dict[float, str] = {}
        self.new: list[str] = []
        self._add(sorted(set(classes) - {""}))

    def class_of(self, entry: Entry) -> str:
        written = as_label(entry.new_label)
        if written not in self._known:
            name = unmarked(written)
            if name not in self._known:
                self._check(name, entry.is_vouched, is_marked=name != written)
                self.new.append(name)
                self._add([name])
            return self._known[name]
        return self._known[written]

    def _add(self, names: list[str]) -> None:
        self._known |= {spelt: names[index] for spelt, index in by_spelling(names).items()}
        self._folded |= {_folded(name): name for name in names}
        self._numbers |= {_number(name): name for name in names if _NUMBER.fullmatch(name)}

    def _check(self, name: str, is_vouched: bool, is_marked: bool) -> None:
        fault = f"has the new_label {name[:60]!r}, which is not one of the classes"
        if len(name) > MAX_NAME_CHARACTERS:
            raise ValueError(f"{fault}, and has over {MAX_NAME_CHARACTERS} characters.")
        if not is_vouched and _CONTROL.search(name):
            raise ValueError(
                f"{fault}, and holds a line break, a tab or another control character."
            )
        if len(self.new) >= MAX_NEW_CLASSES:
            raise ValueError(f"{fault}. A review can add {MAX_NEW_CLASSES:,} at most.")
        if not (is_marked and is_vouched):
            same = self._numbers.get(_number(name)) if _NUMBER.fullmatch(name) else None
            if same or _REWRITTEN.fullmatch(name):
                raise ValueError(
                    f"{fault}. A spreadsheet may have rewritten it (007 as 7, say): type the "
                    f"class with an apostrophe before it, as in '{same or '007'}."
                )
        if not is_vouched and (meant := self._likely_meant(name)):
            raise ValueError(
                f"{fault}. Did you mean {meant!r}? If it is a new class, add a column new_class "
                "with yes in this row."
            )

    def _likely_meant(self, name: str) -> str | None:
        if name.lower() in ("keep", "drop", "relabel"):
            raise ValueError(f"has {name!r} under new_label. It belongs under review.")
        folded = _folded(name)
        # Names that are numbered, like grade1 and grade2, are alike on purpose.
        rivals = [
            other
            for other in self._folded
            if abs(len(other) - len(folded)) <= 2 and _digits(other) == _digits(folded)
        ]
        # At these ratios, one wrong letter in three or four is a slip, and two in five are not.
        close = difflib.get_close_matches(folded, rivals, 1, 0.75 if len(folded) > 3 else 0.65)
        return self._folded[close[0]] if close else None


def _folded(name: str) -> str:
    """Leave out letter case, accents, spaces and punctuation."""
    letters = unicodedata.normalize("NFKD", name).casefold()
    return "".join(filter(str.isalnum, letters)) or name


def _digits(name: str) -> list[str]:
    return re.findall(r"\d+", name)


def _number(name: str) -> float:
    return float(name.replace(",", "."))
