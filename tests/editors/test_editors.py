"""Checks the highlighting of both editors. Usage: test_editors.py Vim|TextMate. Status 77: the engine is missing."""

import importlib.util
import re
import shutil
import sys
import unittest
from pathlib import Path

from highlighters import COMMENT, ERROR, KEYWORD, NUMBER, ROOT, SPRAT, STRING, TYPE, by_textmate, by_vim


def marked(text, kinds):
    """Puts guillemets around each word or pair of brackets that is shown as SPRAT's."""
    pieces = re.compile(r"\w+|\[\[|\]\]|\S")
    return re.sub(
        r"(?:\0[^\0])+",
        lambda run: pieces.sub(r"«\g<0>»", run[0].replace("\0", "")),
        "".join("\0" + letter if kind == SPRAT else letter for letter, kind in zip(text, kinds)),
    )


class Highlighting:
    maxDiff = None

    def test_words_are_special_only_in_their_places(self):
        expected = Path(__file__).with_name("marked.txt").read_text(encoding="utf-8")
        text = re.sub("[«»]", "", expected)
        (kinds,) = self.highlight([text])
        self.assertEqual(marked(text, kinds), expected)
        self.assertNotIn(ERROR, kinds)

    def test_each_call_of_the_compiler_is_known(self):
        calls = set(re.findall(r'"(stream[A-Z]\w+)"', (ROOT / "grammar/stream_calls.h").read_text()))
        self.assertGreater(len(calls), 10)
        text = "".join(f"{call}();\n" for call in calls)
        self.assertEqual(set(re.findall("«(.*?)»", marked(text, *self.highlight([text])))), calls)

    def test_c_is_highlighted_inside_kernels_and_out(self):
        body = '(int n) { double d = 1.5e-3; /* note */ if (puts("text")) return; }\n'
        expected = {"int": TYPE, "double": TYPE, "1.5e-3": NUMBER, "note": COMMENT, "text": STRING, "return": KEYWORD}
        texts = ["void f" + body, "kernel map f" + body]
        for text, kinds in zip(texts, self.highlight(texts)):
            shown = {word: "".join(set(kinds[text.index(word) :][: len(word)])) for word in expected}
            self.assertEqual(shown, expected)

    def test_the_examples(self):
        paths = [*ROOT.glob("examples/*/*.sprat"), *ROOT.glob("examples/*/*.c")]
        texts = [path.read_text(encoding="utf-8") for path in paths]
        self.assertGreater(len(texts), 10)
        for path, text, kinds in zip(paths, texts, self.highlight(texts)):
            with self.subTest(path.name):
                self.assertNotIn(ERROR, kinds)
                self.assertEqual(SPRAT in kinds, path.suffix == ".sprat")
                for word in re.finditer(r"\b(kernel (map|reduce)|stream<|indexof\(|reduce\()|\[\[", text):
                    self.assertIn(kinds[word.start()], (SPRAT, COMMENT), text[word.start() :][:60])


class Vim(Highlighting, unittest.TestCase):
    highlight = staticmethod(by_vim)


class TextMate(Highlighting, unittest.TestCase):
    highlight = staticmethod(by_textmate)


if __name__ == "__main__":
    engine, found = ("vim", shutil.which) if sys.argv[1] == "Vim" else ("babi", importlib.util.find_spec)
    if not found(engine):
        print(f"skipped: {engine} is not installed; see editors/README.md")
        sys.exit(77)
    unittest.main()
