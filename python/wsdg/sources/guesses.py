"""Give each of a table's columns its part, and say what was guessed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wsdg.sources import roles
from wsdg.sources.columns import (
    PATH_NAMES,
    Kind,
    cells_as_text,
    find_column,
    is_picture_name,
    points_at_pictures,
)
from wsdg.sources.locating import Located, Locator
from wsdg.sources.roles import Table
from wsdg.sources.source import Source, listed

# Beside file names, a few numeric columns are details like width and height. Many are features.
_FEATURES_BESIDE_PATHS = 16
_SEARCH_DEPTH = 3


@dataclass
class Roles:
    """The columns that have a part, and the `free` ones that have none so far."""

    free: list[str]
    labels: list[str] = field(default_factory=list)
    text: str | None = None
    id: str | None = None
    ids: list[str] = field(default_factory=list)  # any of which could be the id
    features: list[str] = field(default_factory=list)
    files: str | None = None

    def take(self, *names: str | None) -> None:
        taken = set(names)
        self.free = [name for name in self.free if name not in taken]


def named_roles(
    table: Table,
    label: str | None,
    text: str | None,
    id: str | None,
    fixed: list[str],
    ignore: Sequence[str],
    added: Sequence[str],
    labelled: bool,
) -> Roles:
    """The parts that the options give, and those that follow from the columns' names."""
    chosen = Roles(list(table.columns))
    ignored = table.with_parts(ignore)
    chosen.features = table.match(fixed) if fixed else list(dict.fromkeys(table.with_parts(added)))
    if needed := [name for name in ignored if name in chosen.features]:
        raise ValueError(f"{listed(needed)} cannot be ignored: the model uses it as a feature.")
    chosen.text, chosen.id = (table.match([name])[0] if name else None for name in (text, id))
    chosen.take(chosen.text, chosen.id, *ignored, *chosen.features)
    if labelled or not fixed:
        chosen.labels = roles.label_columns(table, label, chosen.free)
    if both := [name for name in chosen.labels if name in chosen.features and not fixed]:
        raise ValueError(f"{listed(both)} cannot be both the label and a feature.")
    chosen.take(*chosen.labels)
    if not chosen.text and (labelled or not fixed):
        chosen.text = roles.caption_column(table, chosen.free)
    elif chosen.text in chosen.features:
        chosen.text = None
    chosen.take(chosen.text)
    chosen.ids = roles.id_columns(table, chosen.free)
    if fixed:
        chosen.files = _path_column(table, chosen.free)
    return chosen


def guess_roles(
    table: Table, chosen: Roles, labels: list[str] | None, locator: Locator, numbers_only: bool
) -> Located | None:
    """Choose the features, or else return the pictures that the rows stand for."""
    table.left_out |= dict.fromkeys(chosen.ids, "an id or a row number")
    others = [name for name in chosen.free if name not in table.left_out]
    label = chosen.labels[0] if len(chosen.labels) == 1 else "label"
    guessed, restating = roles.feature_columns(table, others, labels, label)
    numeric = table.of_kind(guessed, Kind.NUMBER)
    chosen.files = _path_column(table, chosen.free)
    is_told = locator.pictures is not None
    if not chosen.features and (is_told or len(numeric) < _FEATURES_BESIDE_PATHS):
        if located := _pictures(table, chosen, locator, guessed):
            table.left_out |= dict.fromkeys(guessed, "details of the pictures")
            return located
    elif is_told and not isinstance(locator.pictures, Mapping):
        raise ValueError("Give --pictures or --feature: a model learns from one or the other.")

    wanted = {*chosen.features, *(numeric if numbers_only else guessed)}
    if not chosen.features and not numbers_only and not any(map(table.varies, wanted)):
        texts = table.of_kind(others, Kind.TEXT)
        if chosen.text and table.kind(chosen.text) not in (Kind.EMPTY, Kind.CONSTANT):
            texts, chosen.text = [*texts, chosen.text], None
        wanted = set(texts) or wanted
        table.left_out |= dict.fromkeys(set(guessed) - wanted, Kind.CONSTANT)
    chosen.features = [name for name in table.columns if name in (wanted or restating)]
    if not chosen.features:
        raise ValueError(
            f"{table.name} has no columns of features or of file paths, only "
            f"{listed(list(table.columns))}. Ids, labels, dates and values that seldom repeat are "
            "features only with --feature. If a column names pictures, give their folder with "
            "--pictures. If the names are split wrongly, give --delimiter."
        )
    return None


def _path_column(table: Table, names: list[str]) -> str | None:
    holding = table.of_kind(names, Kind.PATH)
    others = [name for name in names if table.kind(name) not in (Kind.NUMBER, Kind.ADDRESS)]
    return find_column(holding or others, *PATH_NAMES[: None if holding else 3], *holding)


def _pictures(table: Table, chosen: Roles, locator: Locator, features: list[str]) -> Located | None:
    """Find the files that a column holds or names. Refuse a table about pictures without them."""
    if held := table.of_kind(chosen.free, Kind.PICTURE):
        chosen.ids += [name for name in chosen.free if name == f"{held[0]}.path"]
        chosen.files = None
        table.left_out.pop(held[0], None)
        return Located(table.columns[held[0]].tolist(), f"the column {held[0]!r}")

    def find(name: str, are_paths: bool, depth: int) -> Located | None:
        found = locator.find(name, cells_as_text(table.columns[name]), are_paths, depth)
        chosen.files = name if found else chosen.files
        return found

    if chosen.files:
        if found := find(chosen.files, True, _SEARCH_DEPTH):
            return found
        example = next(filter(None, cells_as_text(table.columns[chosen.files])), "")
        raise ValueError(
            f"None of the files in {chosen.files!r} exists, such as {locator.root / example}. "
            "Paths start from the table's folder; --pictures names another. If the table holds "
            "the features, name this column with --id."
        )
    addresses = table.of_kind(chosen.free, Kind.ADDRESS)
    is_img2dataset = {"key", "url", "original_width"} <= table.columns.keys()
    addresses = [n for n in addresses if is_img2dataset or points_at_pictures(table.columns[n])]
    is_expected = bool(addresses or locator.pictures is not None or not features)
    named = [name for name in chosen.free if is_picture_name(name)]
    unique = table.of_kind(chosen.free, Kind.NAME) if is_expected else []
    for name in dict.fromkeys(filter(None, [chosen.id, *named, *chosen.ids, *addresses, *unique])):
        is_path = table.kind(name) == Kind.PATH
        if is_expected or (is_picture_name(name) and name != chosen.id):
            found = find(name, is_path or is_picture_name(name), _SEARCH_DEPTH)
        else:  # Beside features, 1, 2 and 3 may match 1.jpg, 2.jpg and 3.jpg by chance.
            is_telling = is_path or (table.kind(name) != Kind.NUMBER and name != chosen.id)
            found = find(name, is_path, 0 if is_path else 1) if is_telling else None
        if found:
            return found
    if addresses:
        raise ValueError(
            f"{addresses[0]!r} in {table.name} holds the addresses of pictures, and nothing is "
            "downloaded. Download them, and give their folder with --pictures. To learn from the "
            f"other columns instead, give --ignore {addresses[0]}."
        )
    if locator.pictures is not None:
        raise ValueError(
            f"No column of {table.name} names the pictures in {locator.root}. It has "
            f"{listed(list(table.columns))}; --id names the one to try first."
        )
    return None


def said(
    table: Table, chosen: Roles, source: Source, id: str | None, located: Located | None
) -> list[str]:
    """Say which column has which part, and why the others have none."""
    parts = []
    if source.labels is not None:
        kind = "label is" if len(chosen.labels) == 1 else "labels are the 0/1 columns"
        parts.append(f"the {kind} {listed(chosen.labels)}")
    parts.append(f"the id is {id!r}" if id else "the id is the row's number or key")
    if source.captions:
        parts.append(f"the caption is {chosen.text!r}" + " (not a feature)" * (not located))
    if located:
        named = [f"named by {chosen.files!r}"] * bool(chosen.files)
        place = [f"in {located.place}"] * bool(located.place)
        parts.append(f"the pictures are {', '.join(named + place)}")
    notes = [f"{Path(table.name).name}: {'; '.join(parts)}."]
    used = {id, *chosen.features, chosen.files if located else None}
    reasons: dict[str, list[str]] = defaultdict(list)
    for name, reason in table.left_out.items():
        reasons[reason] += [name] * (name not in used)
    left = [f"{listed(names)} ({reason})" for reason, names in reasons.items() if names]
    if left:
        hint = "" if located or source.labels is None else " --feature takes one in."
        notes.append(f"Not features: {'; '.join(left)}.{hint}")
    return notes
