#!/usr/bin/env python3
"""Checks that the manual's relative links arrive, and that it gives a fix for each of the compiler's messages."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown import ROOT, anchors, links, manual_pages


def broken_links(page: Path) -> Iterator[str]:
    for line, link in links(page.read_text(encoding="utf-8")):
        url = urlsplit(link)
        if url.scheme:
            continue
        target = page.parent / unquote(url.path) if url.path else page
        if not target.exists():
            yield f"{page}:{line}: error: there is no {url.path}"
        elif url.fragment and target.suffix == ".md" and url.fragment not in anchors(target.read_text("utf-8")):
            yield f"{page}:{line}: error: {target.name} has no heading #{url.fragment}"


def unexplained_diagnostics(definitions: str, manual: str) -> Iterator[str]:
    defined = set(re.findall(r"^SPRAT_DIAGNOSTIC\(\s*(\w+)", definitions, re.MULTILINE))
    rows = re.findall(r"^\| ([A-Z]\w+) \|(.*?)(?<!\\)\|(.*)\|$(?!\n\|-)", manual, re.MULTILINE)  # not headings
    listed = {name for name, _, _ in rows}
    explained = {name for name, cause, fix in rows if cause.strip() and fix.strip()}
    for name in sorted(defined - explained):
        yield f"docs/diagnostics.md: error: {name} needs a row with its cause and its fix"
    for name in sorted(listed - defined):
        yield f"docs/diagnostics.md: error: {name} is not in frontend/diagnostics.def"


def main() -> int:
    faults = [fault for page in manual_pages() for fault in broken_links(page)]
    faults += unexplained_diagnostics(
        (ROOT / "frontend/diagnostics.def").read_text(encoding="utf-8"),
        (ROOT / "docs/diagnostics.md").read_text(encoding="utf-8"),
    )
    print(*faults, f"{len(faults)} faults in {len(manual_pages())} pages", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
