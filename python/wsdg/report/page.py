"""report.html: one offline file. Python supplies the data, and the page's scripts draw it."""

import base64
import hashlib
import os
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from wsdg.report.findings import VERDICTS, Findings
from wsdg.report.merging import merge_option
from wsdg.report.previews import by_urgency, previews
from wsdg.spreadsheet import BEFORE_FORMULA, FRAGILE

SIGNATURE = "<!doctype html><!-- wsdg review page -->"
TYPICAL_ITEMS = 8

# "Show similar" compares a byte for each coordinate. Large pages keep only the leading ones.
COORDINATE_BYTES = 2_400_000
MIN_COORDINATES = 24


def report_html(findings: Findings, origin: Path, folder: Path) -> bytes:
    """The review page for the source at `origin`, to be saved in `folder`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("wsdg.report", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters["count"] = "{:,}".format
    environment.filters["merge_option"] = merge_option
    page = environment.get_template("report.html.j2").render(
        signature=SIGNATURE,
        name=origin.resolve().name,
        findings=findings,
        counts=findings.items["verdict"].value_counts().reindex(VERDICTS, fill_value=0),
        data=_page_data(findings, origin, folder),
    )
    return page.encode(errors="backslashreplace")


def _page_data(findings: Findings, origin: Path, folder: Path) -> dict[str, Any]:
    # What an earlier round settled goes last, so that each round opens on what is left to judge.
    items = findings.items.sort_values("review", key=lambda review: review != "", kind="stable")
    named = {*items["label"].tolist(), *items["suggested"].tolist()} - {""}
    classes = pd.Index(sorted(named), dtype=object)
    domains = _domains(items, findings.domain_names)
    urgent = by_urgency(items, first=[row for domain in domains for row in domain["typical"]])
    rows = items.index.tolist()
    pinned = items[items["review"] != ""]
    reason_codes, reasons = pd.factorize(items["reason"])
    first = findings.likeness.first
    return {
        # Browsers share storage between local files, so verdicts are filed under their source.
        "storageKey": hashlib.sha256(os.fsencode(origin.resolve())).hexdigest()[:12],
        "name": origin.resolve().stem,
        "fragile": FRAGILE.pattern,
        "beforeFormula": BEFORE_FORMULA.pattern,
        "classes": classes.tolist(),
        "given": list(findings.classes[["size", "noise"]].itertuples(name=None)),
        "verdicts": VERDICTS,
        "reasons": reasons.tolist(),
        "items": {
            "row": rows,
            "id": items["id"].tolist(),
            "fingerprint": items["fingerprint"].tolist(),
            "label": classes.get_indexer(items["label"]).tolist(),
            "suggested": classes.get_indexer(items["suggested"]).tolist(),
            "verdict": pd.Index(VERDICTS).get_indexer(items["verdict"]).tolist(),
            "reason": reason_codes.tolist(),
            "percent": (100 * items["quality"].fillna(items["confidence"])).astype(int).tolist(),
            "domain": items["domain"].fillna(-1).tolist(),
            "group": items["group"].fillna(0).tolist(),
            "copies": np.where(np.bincount(first)[first] > 1, first + 1, 0)[rows].tolist(),
        },
        "coordinates": _packed(findings.likeness.points),
        "pinned": {
            code: action + (f":{label}" if label else "")
            for code, action, label in pinned[["fingerprint", "review", "new_label"]].to_numpy()
        },
        "domains": domains,
        "skipped": [[skipped.id, skipped.reason] for skipped in findings.source.skipped],
        **previews(findings.source, rows, urgent, folder),
    }


def _packed(points: np.ndarray) -> str:
    """Signed bytes, row by row, in base 64. A few far values are clipped, to keep the rest fine."""
    points = points[:, : max(MIN_COORDINATES, COORDINATE_BYTES // len(points))]
    scale = 127 / (np.quantile(np.abs(points).max(axis=1), 0.99) or 1)
    levels = (scale * points).round().clip(-127, 127).astype(np.int8)
    return base64.b64encode(levels.tobytes()).decode()


def _domains(items: pd.DataFrame, names: list[str]) -> list[dict[str, Any]]:
    """Each domain's name and typical items: trusted ones, taken from the classes in turn."""
    ranked = items.sort_values("typicality", ascending=False, kind="stable")
    ranked = ranked.assign(doubted=ranked["verdict"] != "ok")
    ranked = ranked.assign(turn=ranked.groupby(["domain", "doubted", "label"]).cumcount())
    ranked = ranked.sort_values(["doubted", "turn"], kind="stable")
    return [
        {
            "id": int(number),
            "name": names[number],
            "typical": members.index[:TYPICAL_ITEMS].tolist(),
        }
        for number, members in ranked.groupby("domain")
    ]
