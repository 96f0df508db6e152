"""Pictures and videos in a folder or an archive, with their labels and captions."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from wsdg.sources.columns import LABEL_NAMES, find_column
from wsdg.sources.layouts import Layout, choose_part, find_layout, is_unlabelled, part_of
from wsdg.sources.listing import Listing, list_files, printable
from wsdg.sources.media import MEDIA_SUFFIXES, is_media
from wsdg.sources.metadata import Metadata, is_named_for_labels, label_tables, stem_of_table
from wsdg.sources.packed import ARCHIVE_SUFFIX, is_archive
from wsdg.sources.sidecars import CLASS_FILE, Sidecars, thumbnails
from wsdg.sources.source import Skipped, Source, as_label, listed, lookalike_notes
from wsdg.sources.tables import load_table

PARENT = "parent"  # as `label`: the name of the folder that a picture itself is in

# Captions, labels, subtitles, crawlers' logs and this program's outputs lie among the pictures.
_COMPANIONS = (
    *(".txt", ".json", ".jsonl", ".csv", ".tsv", ".parquet", ".md", ".wsdg", f".{CLASS_FILE}"),
    *(".description", ".vtt", ".srt"),
)
_TABLE_ONLY = ("id", "ignore", "features", "pictures", "sheet", "header")
_SAMPLE = 100  # items whose JSON files are searched for a field's name


def load_folder(
    path: str | os.PathLike[str],
    *,
    label: str | None = None,
    text: str | None = None,
    labelled: bool = True,
    part: str = "train",
    **table_options: Any,
) -> Source:
    """List the pictures and videos of a folder or archive in natural order, without decoding them.

    An item's id is its path inside the folder, and its label is its class folder. Pictures without
    class folders take their labels from a table among them, or from the file beside each. `label`
    and `text` name a column of that table, or a field of the JSON files. Of a data set in parts,
    `part` is read: "train" or "test". With `labelled=False`, every picture is read, and `path` may
    be a single one.
    """
    root = Path(path).absolute()
    if not root.is_dir() and not is_archive(root):
        refuse_columns(path, "a picture or video", table_options | {"label": label})
        if labelled:
            raise ValueError(f"{path} has no label. Give a folder with a subfolder for each class.")
        return Source([printable(root.name)], paths=[root])
    listing = list_files(root)
    ids = _media(listing)
    options = {"label": label, "text": text, "labelled": labelled, **table_options}
    if not ids:
        inside = [file for id, file in listing.files.items() if stem_of_table(id)]
        if is_archive(root) and len(inside) == 1 and inside[0].suffix.lower() != ".parquet":
            return load_table(inside[0], **options)
        return _from_parquet(path, listing, part, options)
    if not labelled:
        refuse_columns(path, "a folder", table_options)
        return Source(ids, paths=[listing.files[id] for id in ids], skipped=listing.skipped)

    try:
        layout = find_layout(ids, listing, part)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    reading = {name: table_options.get(name) for name in ("delimiter", "encoding")}
    chosen = [*layout.inner, *layout.unlabelled]
    metadata, sidecars = Metadata(listing.files, chosen, reading), Sidecars(listing.files)
    labels = _labels(layout, label, metadata, sidecars)
    tables = label_tables(listing.files, layout, part)
    if labels is None:
        if len(tables) > 1:
            raise ValueError(f"The labels of {path} could be in {listed(tables)}. Give that file.")
        if tables:
            return _from_table(tables[0], listing, layout, options)
        labels = _without_classes(path, layout, label, sidecars)
    elif tables and not metadata.names and is_named_for_labels(tables[0]):
        layout.notes.append(f"{tables[0]} was not read. If the labels are there, give that file.")
    refuse_columns(path, "a folder", table_options)

    labels |= dict.fromkeys(layout.unlabelled, "")
    loose = [id for id in layout.inner if id not in labels]
    ids = [id for id in ids if id in labels]
    captions = _captions(path, ids, text, metadata, sidecars)
    notes = layout.notes + metadata.notes + _fault_notes(sidecars)
    if layout.unlabelled:
        notes.append(
            f"The items in a folder such as {layout.unlabelled[0].rpartition('/')[0]!r} have no "
            "label. They teach no class, and get a suggested one."
        )
    return Source(
        ids,
        [labels[id] for id in ids],
        paths=[listing.files[id] for id in ids],
        captions=captions,
        skipped=listing.skipped + [Skipped(id, "not inside a class's subfolder") for id in loose],
        notes=notes + lookalike_notes(labels.values()),
    )


def refuse_columns(path: object, kind: str, options: dict[str, Any]) -> None:
    """Passing over an option that names a column would give another result than was asked for."""
    for name in ("label", *_TABLE_ONLY):
        if options.get(name):
            raise ValueError(f"--{name} names a table's column, and {path} is {kind}.")


def _media(listing: Listing) -> list[str]:
    """Return the ids of the pictures and videos, and add the other files to those skipped."""
    ids = []
    for id, file in listing.files.items():
        name = id.lower()
        if name.endswith(_COMPANIONS):
            continue
        if name.endswith((".part", ".ytdl", ".crdownload")):
            listing.skipped.append(Skipped(id, "an unfinished download"))
        elif name.endswith(MEDIA_SUFFIXES) or is_media(file):
            ids.append(id)
        elif ARCHIVE_SUFFIX.search(name):
            listing.skipped.append(Skipped(id, "an archive among pictures, or inside another"))
        else:
            listing.skipped.append(Skipped(id, "not a picture or a video"))
    left_out = thumbnails(ids, listing.files)
    return [id for id in ids if id not in left_out]


def _labels(
    layout: Layout, label: str | None, metadata: Metadata, sidecars: Sidecars
) -> dict[str, str] | None:
    """Each item's label, from its folder or from what names it there. None if nothing does."""
    if label == PARENT:
        parents = {id: id.split("/")[-2] for id in layout.inner if "/" in id}
        return {id: "" if is_unlabelled(name) else as_label(name) for id, name in parents.items()}
    folders = layout.folders()
    by_folder = {id: as_label(name) for name, ids in folders.items() for id in ids}
    has_classes = len(folders) > 1
    if has_classes and (column := metadata.column(label or "label")):
        by_table = {id: metadata.cell(id, column) for id in layout.inner}
        pairs = {(by_folder.get(id), name) for id, name in by_table.items() if name}
        is_alike = len(pairs) == len(dict(pairs)) == len({name for _, name in pairs})
        if label or not is_alike:
            layout.notes.append(
                f"The labels are {column!r} in {metadata.names[0]}, and not the folders' names. "
                f"For those, give --label {PARENT}."
            )
            return by_table
    if has_classes and not label:
        layout.notes += _shared_subfolders(layout, folders)
        return by_folder
    if column := metadata.column(*([label] if label else LABEL_NAMES)):
        if len(metadata.names) == 1:
            return None  # One table is read as any table is, with all the options.
        layout.notes.append(f"The labels are {column!r} in {listed(metadata.names, 3)}.")
        return {id: metadata.cell(id, column) for id in layout.inner}
    sample = list(layout.inner)[:: len(layout.inner) // _SAMPLE + 1]
    field = find_column(
        _fields(sample, sidecars), *([label] if label else [CLASS_FILE, *LABEL_NAMES])
    )
    if field is None:
        return None
    where = f"the .{field} file" if field == CLASS_FILE else f"{field!r} in the JSON file"
    layout.notes.append(f"The labels are {where} beside each picture.")
    return {id: sidecars.label(id, field) for id in layout.inner}


def _fields(ids: list[str], sidecars: Sidecars) -> list[str]:
    names = dict.fromkeys(name for id in ids for name in sidecars.fields(id))
    return [*names, *([CLASS_FILE] if any(sidecars.label(id, CLASS_FILE) for id in ids) else [])]


def _shared_subfolders(layout: Layout, folders: dict[str, list[str]]) -> list[str]:
    """A crawler may file by site first, as in flickr/Search/cat. Only the user can tell."""
    if not all(inner.count("/") != 1 for inner in layout.inner.values()):
        return []
    inside = [{id.split("/")[-2] for id in ids} for ids in folders.values()]
    shared = [name for name, n in Counter(n for names in inside for n in names).items() if n > 1]
    if len(shared) < 2:
        return []
    return [
        f"The classes are {listed(list(folders))}. If they should be the folders inside, "
        f"{listed(sorted(shared))}, give --label {PARENT}."
    ]


def _without_classes(
    path: str | os.PathLike[str], layout: Layout, label: str | None, sidecars: Sidecars
) -> dict[str, str]:
    """Take the pictures for one class, or say why they have no labels."""
    fields = _fields(list(layout.inner)[:_SAMPLE], sidecars)
    has = f" Their JSON files have {listed(fields, 16)}." if fields else ""
    if label:
        raise ValueError(
            f"--label names a table's column, and {path} is a folder with no table of labels, nor "
            f"a field {label!r} in JSON files beside its pictures.{has}"
        )
    if folders := layout.folders():
        return {id: as_label(name) for name, ids in folders.items() for id in ids}
    if layout.outer:
        raise ValueError(
            f"The folders in {path}, such as {layout.homes[-1]!r}, are {layout.outer}, not "
            "classes, and their pictures have no labels. Make a subfolder for each class, add a "
            f"metadata.csv, or name a JSON field with --label.{has} If these folders are the "
            "classes, rename them."
        )
    name = as_label(printable(ARCHIVE_SUFFIX.sub("", Path(path).name or Path.cwd().name)))
    if layout.inner and name and not (part_of(name) or is_unlabelled(name) or name.isdecimal()):
        layout.notes.append(f"{path} has no class folders, so it is one class, {name!r}.{has}")
        return dict.fromkeys(layout.inner, name)
    raise ValueError(
        f"{path} has no labelled pictures or videos. Make a subfolder for each class, or add a "
        f"metadata.csv with the columns file_name and label.{has}"
    )


def _captions(
    path: object, ids: list[str], text: str | None, metadata: Metadata, sidecars: Sidecars
) -> list[str] | None:
    column = metadata.column(text) if text else metadata.caption_column()
    if column:
        metadata.notes.append(f"The captions are {column!r} in {metadata.names[0]}.")
    captions = [metadata.cell(id, column) or sidecars.caption(id, text) for id in ids]
    if text is not None and not any(captions):
        raise ValueError(f"No .json file beside a picture in {path} has text under {text!r}.")
    return captions if any(captions) else None


def _fault_notes(sidecars: Sidecars) -> list[str]:
    notes = [
        f"The file beside {id!r} cannot be read as UTF-8 or JSON: {fault}"
        for id, fault in sidecars.faults.items()
    ]
    return notes if len(notes) < 4 else [*notes[:3], f"{len(notes) - 3} more were left out."]


def _from_table(name: str, listing: Listing, layout: Layout, options: dict[str, Any]) -> Source:
    folder = name[: name.rfind("/") + 1]
    chosen = {id: listing.files[id] for id in [*layout.inner, *layout.unlabelled]}
    pictures = {id.removeprefix(folder): file for id, file in chosen.items()}
    options = {**options, "pictures": options.get("pictures") or pictures}
    source = load_table(listing.files[name], **options)
    named = set(source.paths or chosen.values())
    unnamed = [Skipped(id, f"not listed in {name}") for id in chosen if chosen[id] not in named]
    return replace(
        source,
        skipped=listing.skipped + source.skipped + unnamed,
        notes=[*layout.notes, f"The items and their labels are those in {name}.", *source.notes],
    )


def _from_parquet(path: object, listing: Listing, part: str, options: dict[str, Any]) -> Source:
    """A hub's data set, or img2dataset's, with the pictures inside Parquet shards."""
    shards = {
        name: file
        for name, file in listing.files.items()
        if name.lower().endswith(".parquet") and isinstance(file, Path)
    }
    if not shards:
        raise ValueError(
            f"{path} has no pictures or videos. For a table or arrays, give the file itself"
            f"{', unpacked' if is_archive(Path(str(path))) else ''}."
        )
    words = {name: name.rpartition(".")[0].split("/") for name in shards}
    parts = {name: next(filter(part_of, words[name]), "") for name in shards}
    notes = []
    if options["labelled"] and all(parts.values()):
        names = list(dict.fromkeys(parts.values()))
        chosen = choose_part(names, part)
        shards = {name: file for name, file in shards.items() if parts[name] in chosen}
        if others := [name for name in names if name not in chosen]:
            notes = [f"Read {listed(chosen)}, as one part of a data set, and not {listed(others)}."]
    source = load_table(list(shards.values()), **options)
    return replace(source, notes=notes + source.notes)
