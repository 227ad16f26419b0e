"""Reads what the tests need from a Markdown page: its fenced blocks with their markers, its links and its anchors."""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# A comment ends at the first "-->", and a block at the first fence like the one that opened it.
PIECE = re.compile(
    r"<!--\s*test:[ \t]*(?P<word>\S*?)(?:[ \t]+(?P<argument>[^\n]*?))?[ \t]*(?:\n(?P<body>.*?))?-->"
    r"|^[ \t]*(?P<fence>`{3,}|~{3,})(?P<language>[^\s`]*)[^\n`]*\n(?P<code>.*?)^[ \t]*(?P=fence)[ \t]*$",
    re.MULTILINE | re.DOTALL,
)
COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
LIKE_C = re.compile(r"^\s*#include\b|(?:[\w)\]];|\) \{|; \})[ \t]*(?://.*)?$", re.MULTILINE)
INDENTED = re.compile(r"(?<=\n\n)(?:(?: {4}|\t).*\n)+")
CODE_SPAN = re.compile(r"(`+)[^`].*?\1", re.DOTALL)
LINK = re.compile(r"\]\(<?([^)\s>]+)[^)]*\)|^\[[^\]]+\]:[ \t]+(\S+)|<(?:a|img)\b[^>]*\b(?:href|src)=\"([^\"]+)", re.M)


class PageError(Exception):
    """A page says something untrue, or marks a block wrongly."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(f"{line}: error: {message}")


@dataclass
class Block:
    line: int
    language: str
    code: str
    markers: dict[str, str]


def manual_pages() -> list[Path]:
    patterns = ["*.md", "docs/**/*.md", "examples/**/*.md", "editors/**/*.md", "python/*.md", "tests/*/*.md"]
    return sorted(page for pattern in patterns for page in ROOT.glob(pattern))


def line_of(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start()) + 1


def blocks(text: str) -> list[Block]:
    found = []
    markers: dict[str, str] = {}
    for piece in PIECE.finditer(text):
        line = line_of(piece)
        if piece["fence"]:
            found.append(Block(line, piece["language"].lower(), textwrap.dedent(piece["code"]), markers))
            markers = {}
            continue
        value = "\n".join(part for part in (piece["argument"], piece["body"]) if part)
        if piece["word"] == "shell":
            found.append(Block(line, "sh", value, {"run": ""}))
        elif re.match(r"\s*(<!--\s*test:|```|~~~)", text[piece.end() :]):
            markers[piece["word"]] = value
        else:
            raise PageError(line, f"no block follows the marker '{piece['word']}'")
    for indented in INDENTED.finditer(without(PIECE, text)):
        found.append(Block(line_of(indented), "", indented[0], {}))
    return found


def without(pattern: re.Pattern[str], text: str) -> str:
    """Keeps the numbers of the lines."""
    return pattern.sub(lambda match: "\n" * match[0].count("\n"), text)


def links(text: str) -> list[tuple[int, str]]:
    prose = without(CODE_SPAN, without(COMMENT, without(PIECE, text)))
    return [(line_of(link), link[1] or link[2] or link[3]) for link in LINK.finditer(prose)]


def anchors(text: str) -> set[str]:
    """As GitHub names them."""
    prose = without(PIECE, text)
    found = set(re.findall(r"<a\b[^>]*\b(?:id|name)=\"([^\"]+)", prose))
    for heading in re.findall(r"^#{1,6} +(.*?) *$", prose, re.MULTILINE):
        name = re.sub(r"\]\([^)]*\)|[^\w\- ]", "", heading.lower()).replace(" ", "-")
        unique, repeats = name, 0
        while unique in found:
            repeats += 1
            unique = f"{name}-{repeats}"
        found.add(unique)
    return found
