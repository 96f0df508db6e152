"""Links resolve, and the reference pages agree with the code."""

import inspect
import json
import pkgutil
import re
from urllib.parse import unquote

import numpy as np
import pytest
from crawls import crawl
from docs.examples import FENCED, ROOT, page, sections
from wsdg import LatentDomains, PublishedClassifier, WSDGClassifier, save
from wsdg.adaptation import GeodesicFlowKernel, MultiSourceClassifier, conditional_reshaping
from wsdg.embedding import Embedding, embed
from wsdg.held_out.spaces import LANDMARKS
from wsdg.sources import Source, load_source
from wsdg.storage.schema import RECORDS

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
UNITS = {"": 1, "million": 10**6, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}

# The constant behind each row of the table of limits, in its order.
LIMITS = [
    "sources.media:MAX_PIXELS",
    "embedding.encoder:_MAX_ASPECT_RATIO",
    "sources.sidecars:MAX_CAPTION_BYTES",
    "sources.sidecars:MAX_JSON_BYTES",
    "sources.packed:MAX_ZIP_MEMBERS",
    "sources.packed:MAX_TAR_MEMBERS",
    "sources.packed:MAX_ZIP_DIRECTORY_BYTES",
    "sources.packed:MAX_TAR_HEADER_BYTES",
    "sources.packed:MAX_EXPANSION",
    "sources.packed:FREE_UNPACKED_BYTES",
    "sources.packed:MAX_HELD_BYTES",
    "sources.listing:MAX_NAME_CHARACTERS",
    "sources.listing:MAX_FOLDER_DEPTH",
    "sources.archives:MAX_UNPACKED_BYTES",
    "sources.grids:MAX_UNPACKED_TABLE_BYTES",
    "sources.grids:MAX_COLUMNS",
    "sources.grids:MAX_UNWRITTEN_CELLS",
    "sources.delimited:MAX_LINE_CHARACTERS",
    "sources.schema:MAX_CATEGORIES",
    "sources.schema:MAX_TERMS",
    "sources.locating:MAX_NAMES_SEARCHED",
    "arguments:MAX_CLASSES",
    "arguments:MAX_DOMAINS",
    "domains.mixture:MAX_DOMAINS",
    "held_out.spaces:EXACT_GAUSSIAN_ROWS",
    "held_out.spaces:LANDMARKS",
    "held_out.bags:MAX_ROWS",
    "features.text:MAX_WORDS",
    "features.text:PUBLISHED_WORDS",
    "junk.verdicts:MAX_VERDICTS",
    "published.planes:MAX_KERNEL_BYTES",
    "domains.estimator:MAX_KERNEL_ROWS",
    "adaptation.evidence:MIN_ROWS",
    "adaptation.correction:SAMPLE_ROWS",
    "adaptation.reshaping:MAX_ROWS",
    "report.previews:MAX_THUMBNAILS",
    "report.previews:MAX_DETAILS",
    "report.previews:CAPTION_CHARACTERS",
    "report.similarity:EXACT_ROWS",
    "report.summary:MAX_CLASSES_LISTED",
    "review.spelling:MAX_NEW_CLASSES",
    "review.spelling:MAX_NAME_CHARACTERS",
    "report.export.naming:MAX_NAME_BYTES",
    "storage:MAX_BYTES",
]


def anchors(text):
    """The names that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.+)$", FENCED.sub("", text), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", PAGES)
def test_relative_links_resolve(name):
    prose = re.sub(r"`[^`\n]*`|^    .*", "", FENCED.sub("", page(name)), flags=re.MULTILINE)
    broken = []
    for link in re.findall(r'(?:\]\(|src="|href=")(?![a-z]+:)([^)"\s]+)', prose):
        file, _, anchor = unquote(link).partition("#")
        target = (ROOT / name).parent / file if file else ROOT / name
        if not target.exists() or (
            anchor and target.suffix == ".md" and anchor not in anchors(page(target))
        ):
            broken.append(link)
    assert broken == []


def test_the_stated_limits_are_the_codes():
    table = sections(page("docs/limits.md"))["Limits"]
    stated = re.findall(r"^\| .+ \| ([\d,]+) ?(\w*) \|", table, re.MULTILINE)
    values = [int(number.replace(",", "")) * UNITS[unit] for number, unit in stated]
    assert dict(zip(LIMITS, values, strict=True)) == {
        name: pkgutil.resolve_name(f"wsdg.{name}") for name in LIMITS
    }


def test_the_reference_names_every_parameter_and_field():
    public = [
        WSDGClassifier,
        PublishedClassifier,
        WSDGClassifier.fit,
        LatentDomains,
        MultiSourceClassifier,
    ]
    public += [GeodesicFlowKernel, conditional_reshaping, load_source, Source, embed, Embedding]
    names = {name for each in public for name in inspect.signature(each).parameters} - {"self"}
    assert names - set(re.findall(r"\w+", page("docs/api.md"))) == set()


@pytest.mark.parametrize(
    ("model", "rows_held"),
    [
        (WSDGClassifier(), LANDMARKS),
        (WSDGClassifier(kernel="linear"), 0),
        (WSDGClassifier.published(1, n_domains=1), 0),
        (WSDGClassifier.published(1, n_domains=1, kernel="rbf"), 1600),
    ],
)
def test_a_model_file_holds_what_its_page_says(tmp_path, model, rows_held):
    data = crawl(n=1600, wrong=0)
    save(model.fit(data.X, data.given), tmp_path / "model.wsdg")
    with np.load(tmp_path / "model.wsdg") as archive:
        manifest = json.loads(archive["manifest"].tobytes())
        held = {row.tobytes() for array in archive.values() for row in np.atleast_2d(array)}
    assert sum(row.tobytes() in held for row in data.X) == rows_held

    text = page("docs/limits.md")
    assert f"| `version` | `{manifest['version']}` |" in text
    assert all(f"`{name}`" in text for name in [*manifest, *RECORDS])
