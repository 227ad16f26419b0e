"""Provokes the run-time errors that docs/errors.md lists, and finds each in its tables. Usage: test_errors.py SPRATC"""

import itertools
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from check_code import plain_environment
from markdown import ROOT


def quoted_messages():
    page = (ROOT / "docs/errors.md").read_text(encoding="utf-8")
    tables = re.findall(r"^\| The message says .*\n((?:\|.*\n)+)", page, re.MULTILINE)
    cells = [row.split("|")[1] for table in tables for row in table.splitlines()]
    return [quote for cell in cells for quote in re.findall("`(.*?)`", cell)]


def provoked_messages(folder):
    program = folder / "mistakes"
    source = Path(__file__).with_name("mistakes.sprat")
    subprocess.run([sys.argv[1], "--no-cuda", "--check", "-O0", source, "-o", program], check=True)
    for number in itertools.count():
        done = subprocess.run([program, str(number)], env=plain_environment(folder), capture_output=True, text=True)
        if done.returncode == 0:
            return
        yield done.stderr


class Errors(unittest.TestCase):
    def test_the_page_and_the_runtime_agree(self):
        with tempfile.TemporaryDirectory() as folder:
            messages = list(provoked_messages(Path(folder)))
        patterns = [re.escape(quote).replace(re.escape("..."), ".*") for quote in quoted_messages()]
        self.assertGreater(len(patterns), 20)
        self.assertEqual([p for p in patterns if not any(re.search(p, m) for m in messages)], [], "never printed")
        self.assertEqual([m for m in messages if not any(re.search(p, m) for p in patterns)], [], "not on the page")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
