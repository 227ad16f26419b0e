#!/usr/bin/env python3
"""Compiles and runs the code in the manual.

With no marker, a `c` or `sprat` block must compile as a .sprat file with no warning, and a `cpp` block as C++. Either
is also run if it has a `main`. A `cuda` block must compile where there is a toolkit, and a `sh` or `python` block must
parse. Any other block that looks like C is refused. Markers are HTML comments on the lines before a block:

<!-- test: file NAME -->        The block is the file NAME, which any block on the page may use. A later block of the
                                same name replaces it from there on. If no command names it, it is compiled alone.
<!-- test: run [NAME=VALUE] --> Run this sh, python, c or cpp block, with those variables set. It must succeed. If lines
                                start with "$ ", they are the commands, and the others what those must print.
<!-- test: output -->           The block is what the last run printed, standard error included. "..." is any text.
<!-- test: error TEXT -->       Compiling or running the block must fail and say TEXT.
<!-- test: warning TEXT -->     Compiling it must succeed and say TEXT.
<!-- test: excerpt PATH -->     The block is copied from this file, given from the page's folder, apart from spacing
                                and lines of "...". It is not compiled.
<!-- test: skip REASON -->      Leave the block alone.
<!-- test: within               The block is a fragment, and takes the place of @@ in this text. With several @@, lines
void f(float *x) { @@ }         of "..." divide the block among them.
-->
<!-- test: shell COMMANDS -->   Needs no block: commands, on any number of lines, that the reader does not see.

Each page has a scratch folder that looks like a built checkout, with spratc and sprat on the PATH. There, spratc makes
no GPU code. $SOURCE and $BUILD are the real folders, and Python can import sprat.
"""

from __future__ import annotations

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from markdown import LIKE_C, ROOT, Block, PageError, blocks, manual_pages

MARKERS = {"file", "run", "output", "error", "warning", "excerpt", "skip", "within"}
SUFFIXES = {"c": ".sprat", "sprat": ".sprat", "cpp": ".cpp", "c++": ".cpp", "cuda": ".cu"}
SUFFIXES |= {"sh": ".sh", "bash": ".sh", "python": ".py"}
GAP = re.compile(r"^[ \t]*\.\.\.[ \t]*\n", re.MULTILINE)
MAIN = re.compile(r"^int main\(", re.MULTILINE)
NEEDS_NUMPY = re.compile(r"^(import|from) (numpy|sprat)\b", re.MULTILINE)
EIGEN = "/usr/include/eigen3"


def source_of(block: Block) -> str:
    if "within" not in block.markers:
        return block.code
    first, *rest = block.markers["within"].split("@@")
    parts = GAP.split(block.code) if len(rest) > 1 else [block.code]
    if len(parts) != len(rest):
        raise PageError(block.line, f"the block has {len(parts)} parts for {len(rest)} places marked @@")
    return first + "".join(f"\n{part}{after}" for part, after in zip(parts, rest)) + "\n"


def trimmed(text: str) -> str:
    return "".join(" ".join(line.split()) + "\n" for line in text.splitlines() if line.strip())


def pattern_of(shown: str) -> str:
    """Matches trimmed text."""
    return re.escape(trimmed(shown)).replace(re.escape("...\n"), r"(?:.*\n)?").replace(re.escape("..."), r"[^\n]*")


def plain_environment(folder: Path) -> dict[str, str]:
    """Without the settings, profile and cache of whoever runs the tests."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SPRAT_")}
    return inherited | {"XDG_CONFIG_HOME": str(folder / ".config"), "XDG_CACHE_HOME": str(folder / ".cache")}


def python_with_numpy() -> str | None:
    for python in [sys.executable, *(shutil.which("python3", path=folder) for folder in os.get_exec_path())]:
        if python and subprocess.run([python, "-c", "import numpy"], capture_output=True, check=False).returncode == 0:
            return python
    return None


class Project:
    """The scratch folder in which one page's blocks meet."""

    def __init__(self, page: Path, build: Path, folder: Path) -> None:
        self.page, self.build, self.folder = page, build, folder
        self.commands = ""
        self.printed: str | None = None
        self.skipped_last_run = False
        self.checked = 0
        self.imitate_checkout()
        self.variables = plain_environment(folder) | {
            "PATH": f"{folder}/build/bin:{os.environ['PATH']}",
            "PYTHONPATH": str(ROOT / "python"),
            "SPRAT_HOME": str(folder / "build"),
            "PYTHONDONTWRITEBYTECODE": "1",
            "SOURCE": str(ROOT),
            "BUILD": str(build),
        }

    def imitate_checkout(self) -> None:
        (self.folder / "build/bin").mkdir(parents=True)
        for name in ("editors", "examples", "profiles"):
            (self.folder / name).symlink_to(ROOT / name)
        for entry in [self.build / "include", self.build / "lib", *self.build.glob("bin/*")]:
            if entry.name != "spratc":
                (self.folder / "build" / entry.relative_to(self.build)).symlink_to(entry)
        compiler = self.folder / "build/bin/spratc"
        compiler.write_text(f'#!/bin/sh\nexec {shlex.quote(str(self.build / "bin/spratc"))} --no-cuda "$@"\n')
        compiler.chmod(0o755)

    def save(self, block: Block) -> Path:
        name = block.markers.get("file") or f"line-{block.line}{SUFFIXES.get(block.language, '')}"
        path = self.folder / name
        if self.folder.resolve() not in path.resolve().parents:
            raise PageError(block.line, f"'{name}' is outside the scratch folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source_of(block), encoding="utf-8")
        return path

    def execute(self, block: Block, command: list[str]) -> str:
        settings = dict(word.split("=", 1) for word in shlex.split(block.markers.get("run", "")))
        try:
            done = subprocess.run(
                command,
                cwd=self.folder,
                env=self.variables | settings,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
                timeout=300,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise PageError(block.line, str(error)) from error
        if (done.returncode != 0) != ("error" in block.markers):
            raise PageError(block.line, f"the block gave status {done.returncode}:\n{done.stdout}")
        for kind in block.markers.keys() & {"error", "warning"}:
            if block.markers[kind] not in done.stdout:
                raise PageError(block.line, f"no {kind} says '{block.markers[kind]}':\n{done.stdout}")
        self.checked += 1
        return done.stdout

    def compiler(self, block: Block, path: Path) -> list[str]:
        strict = [] if "warning" in block.markers else ["-Werror"]
        standard = ["-std=c++20"] if path.suffix == ".cpp" else []
        return ["spratc", *strict, *standard, "-I.", "-isystem", EIGEN]

    def compile(self, block: Block) -> None:
        path = self.save(block)
        if path.suffix in (".h", ".hpp", ".cuh"):
            path = self.save(Block(block.line, block.language, f'#include "{block.markers["file"]}"\n', {}))
        if path.suffix in (".sprat", ".c", ".cpp"):
            self.execute(block, [*self.compiler(block, path), "-O0", "-c", str(path), "-o", "block.o"])
        elif path.suffix == ".cu" and shutil.which("nvcc"):
            self.execute(block, ["nvcc", "-Ibuild/include", "-c", str(path), "-o", "block.o"])
        elif path.suffix == ".cu":
            print(f"{self.page}:{block.line}: skipped: there is no nvcc")
        elif path.suffix == ".sh":
            self.execute(block, ["bash", "-n", str(path)])
        elif path.suffix == ".py":
            self.execute(block, [sys.executable, "-m", "ast", str(path)])

    def run(self, block: Block) -> None:
        self.skipped_last_run = False
        suffix = SUFFIXES.get(block.language)
        prompted = re.compile(r"^\$ (.*\n)", re.MULTILINE)
        typed = "".join(prompted.findall(block.code))
        if typed or suffix == ".sh":
            script = typed or source_of(block)
            self.commands += script
            command = ["bash", "-e", "-o", "pipefail", "-c", script]
        elif suffix == ".py":
            self.commands += block.code
            python = python_with_numpy() if NEEDS_NUMPY.search(block.code) else sys.executable
            if not python:
                print(f"{self.page}:{block.line}: skipped: no Python here has NumPy")
                self.skipped_last_run = True
                return
            command = [python, str(self.save(block))]
        elif suffix in (".sprat", ".cpp"):
            path = self.save(block)
            command = [*self.compiler(block, path), "--run", str(path)]
        else:
            raise PageError(block.line, f"a block of '{block.language}' cannot be run")
        self.printed = self.execute(block, command)
        if typed:
            self.compare(block, prompted.sub("", block.code))

    def compare(self, block: Block, shown: str) -> None:
        if self.printed is None:
            raise PageError(block.line, "nothing has been run before this output")
        if not re.fullmatch(pattern_of(shown), trimmed(self.printed), re.DOTALL):
            raise PageError(block.line, f"the output is really:\n{self.printed}")

    def find_excerpt(self, block: Block) -> None:
        origin = self.page.parent / block.markers["excerpt"]
        text = trimmed(origin.read_text(encoding="utf-8")) if origin.is_file() else ""
        if not re.search("^" + pattern_of(block.code), text, re.DOTALL | re.MULTILINE):
            raise PageError(block.line, f"the block is not in {origin}")
        self.checked += 1

    def follow(self, block: Block) -> None:
        if "file" in block.markers:
            self.save(block)
        if "run" in block.markers:
            self.run(block)
        if "output" in block.markers and not self.skipped_last_run:
            self.compare(block, block.code)
        if "excerpt" in block.markers:
            self.find_excerpt(block)

    def needs_compiling(self, block: Block) -> bool:
        if block.markers.keys() & {"run", "output", "excerpt"}:
            return False
        if "file" in block.markers:
            return not re.search(rf"(?<![\w.-]){re.escape(block.markers['file'])}(?!\w)", self.commands)
        return block.language in SUFFIXES

    def check(self) -> None:
        shown = [block for block in blocks(self.page.read_text(encoding="utf-8")) if not block.markers.get("skip")]
        for block in reversed(shown):
            if unknown := block.markers.keys() - MARKERS:
                raise PageError(block.line, f"unknown marker '{unknown.pop()}'; see {__file__}")
            if block.language not in SUFFIXES and not block.markers and LIKE_C.search(block.code):
                raise PageError(block.line, f"the block looks like C; label it c, cpp or cuda, or see {__file__}")
            if not block.markers and SUFFIXES.get(block.language) in (".sprat", ".cpp") and MAIN.search(block.code):
                block.markers["run"] = ""
            if "file" in block.markers:
                self.save(block)
        for block in shown:
            self.follow(block)
        # Last, because a block may include a header that a command makes.
        for block in filter(self.needs_compiling, shown):
            self.compile(block)


def check_page(page: Path, build: Path) -> int:
    """Returns how many blocks were tried."""
    with tempfile.TemporaryDirectory() as folder:
        project = Project(page, build, Path(folder))
        project.check()
        return project.checked


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pages", nargs="*", type=Path, default=manual_pages(), help="default: all")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--omit", type=Path, help="a page that another test checks")
    options = parser.parse_args()
    checked = failed = 0
    for page in options.pages:
        if options.omit and page.samefile(options.omit):
            continue
        try:
            checked += check_page(page, options.build.resolve())
        except PageError as error:
            failed += 1
            print(f"{page}:{error}", flush=True)
    print(f"{checked} blocks passed, {failed} pages failed")
    return 1 if failed or not checked else 0


if __name__ == "__main__":
    sys.exit(main())
