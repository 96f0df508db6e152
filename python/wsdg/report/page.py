"""report.html: one offline file. Python supplies the data, and the page's scripts draw it."""

import hashlib
import os
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from wsdg.report.findings import Findings
from wsdg.report.previews import by_urgency, previews
from wsdg.spreadsheet import FRAGILE
from wsdg.verdicts import VERDICTS

SIGNATURE = "<!doctype html><!-- wsdg review page -->"
TYPICAL_ITEMS = 8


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
    data = _page_data(findings, origin, folder)
    page = environment.get_template("report.html.j2").render(
        signature=SIGNATURE,
        name=origin.resolve().name,
        found_signal=findings.found_signal,
        counts=findings.items["verdict"].value_counts().reindex(VERDICTS, fill_value=0),
        data=data,
    )
    return page.encode(errors="backslashreplace")


def _page_data(findings: Findings, origin: Path, folder: Path) -> dict[str, Any]:
    # What an earlier round settled goes last, so that each round opens on what is left to judge.
    items = findings.items.sort_values("review", key=lambda review: review != "", kind="stable")
    classes = pd.Index(sorted(set(items["label"].tolist())), dtype=object)
    domains = _domains(items)
    urgent = by_urgency(items, first=[row for domain in domains for row in domain["typical"]])
    rows = items.index.tolist()
    pinned = items[items["review"] != ""]
    return {
        # Browsers share storage between local files, so verdicts are filed under their source.
        "storageKey": hashlib.sha256(os.fsencode(origin.resolve())).hexdigest()[:12],
        "name": origin.resolve().stem,
        "fragile": FRAGILE.pattern,
        "classes": classes.tolist(),
        "noise": [findings.noise_rate.get(name) for name in classes],
        "verdicts": VERDICTS.tolist(),
        "items": {
            "row": rows,
            "id": items["id"].tolist(),
            "fingerprint": items["fingerprint"].tolist(),
            "label": classes.get_indexer(items["label"]).tolist(),
            "suggested": classes.get_indexer(items["suggested"]).tolist(),
            "verdict": pd.Index(VERDICTS).get_indexer(items["verdict"]).tolist(),
            "percent": (100 * items["quality"]).astype(int).tolist(),
            "domain": items["domain"].fillna(-1).tolist(),
        },
        "pinned": {
            code: action + (f":{label}" if label else "")
            for code, action, label in pinned[["fingerprint", "review", "new_label"]].to_numpy()
        },
        "domains": domains,
        "skipped": [[skipped.id, skipped.reason] for skipped in findings.source.skipped],
        **previews(findings.source, rows, urgent, folder),
    }


def _domains(items: pd.DataFrame) -> list[dict[str, Any]]:
    """Each domain's size and typical items: trusted ones, taken from the classes in turn."""
    ranked = items.sort_values("typicality", ascending=False, kind="stable")
    ranked = ranked.assign(doubted=ranked["verdict"] != "ok")
    ranked = ranked.assign(turn=ranked.groupby(["domain", "doubted", "label"]).cumcount())
    ranked = ranked.sort_values(["doubted", "turn"], kind="stable")
    return [
        {"id": int(name), "size": len(members), "typical": members.index[:TYPICAL_ITEMS].tolist()}
        for name, members in ranked.groupby("domain")
    ]
