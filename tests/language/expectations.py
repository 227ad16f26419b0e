"""What a language test says of itself, in comments.

// output: TEXT             the next line of standard output
// same-bits                more output follows the stated lines, the same under every placement
// compile-error: WORD      ends the line that must be rejected; the message names WORD, if given
// compile-warning: WORD    likewise for a warning, and compile-note for a note; with none, the compiler is silent
// runtime-error: WORD      ends the line at which the program must stop, with status 1
// flags: FLAGS             more for the compiler; {here} is the program's folder
// explain: TEXT            --explain says this
// cpu-only                 no call need reach the GPU under the policy gpu
// one-rank: REASON          it cannot run on several ranks
"""

from __future__ import annotations

import re
import shlex
from pathlib import Path

KINDS = "output|same-bits|compile-error|compile-warning|compile-note|runtime-error|flags|explain|cpu-only|one-rank"
DIRECTIVE = re.compile(rf"// ({KINDS})(?::|$) ?(.*)")


class MismatchError(Exception):
    """A program did not do what it states."""


class Program:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = f"{path.parent.name}/{path.stem}"
        self.stated: dict[str, list[tuple[int, str]]] = {}
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if found := DIRECTIVE.search(line):
                self.stated.setdefault(found[1], []).append((number, found[2]))

    def texts(self, kind: str) -> list[str]:
        return [text for _, text in self.stated.get(kind, [])]

    def flags(self) -> list[str]:
        words = [word.replace("{here}", str(self.path.parent)) for word in shlex.split(" ".join(self.texts("flags")))]
        return [*words, "--explain"] if "explain" in self.stated else words

    def require_messages(self, kind: str, stderr: str) -> None:
        stage, severity = kind.split("-")
        column = r"\d+:" if stage == "compile" else ""
        for line, word in self.stated.get(kind, []):
            # The word must be in the message itself: the quoted source line always has it.
            named = rf".*(?<!\w){re.escape(word.strip())}(?!\w)" if word.strip() else ""
            if not re.search(rf"{re.escape(self.path.name)}:{line}:{column} {severity}{named}", stderr):
                raise MismatchError(f"expected a {kind} at line {line} naming {word!r}, got {stderr[:2000]!r}")

    def check_compilation(self, status: int, stdout: str, stderr: str) -> None:
        if status != (1 if "compile-error" in self.stated else 0):
            raise MismatchError(f"the compiler gave status {status}:\n{stderr[:4000]}")
        kinds = [kind for kind in self.stated if kind.startswith("compile-")]
        for kind in kinds:
            self.require_messages(kind, stderr)
        if not kinds and re.search(r":\d+: (warning|note)", stderr):
            raise MismatchError(f"the compiler was not silent:\n{stderr[:4000]}")
        for text in self.texts("explain"):
            if text not in stdout:
                raise MismatchError(f"--explain did not say {text!r}:\n{stdout}")

    def check_run(self, status: int, stderr: str) -> None:
        if status != (1 if "runtime-error" in self.stated else 0):
            raise MismatchError(f"status {status}: {stderr[:2000]}")
        self.require_messages("runtime-error", stderr)

    def check_output(self, lines: list[str], reference: list[str]) -> None:
        expected = self.texts("output")
        if "same-bits" in self.stated:
            if len(reference) <= len(expected):
                raise MismatchError("printed nothing to compare between placements")
            expected += reference[len(expected) :]
        for number, (wanted, got) in enumerate(zip([*expected, None], [*lines, None]), 1):
            if wanted != got:
                raise MismatchError(f"output line {number}: expected {wanted!r}, got {got!r}")
