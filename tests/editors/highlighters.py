"""Runs the editors' real engines. Each gives, for each text, the kind of every character: a string of these letters."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SPRAT, COMMENT, STRING, NUMBER, TYPE, KEYWORD, ERROR, OTHER = "Scsntk!."

VIM_KINDS = {"Comment": COMMENT, "String": STRING, "Number": NUMBER, "Float": NUMBER, "Type": TYPE}
VIM_KINDS |= {"Statement": KEYWORD, "Error": ERROR}
VIM_SCRIPT = """
function Group(line, column)
  let id = synID(a:line, a:column, 1)
  let name = synIDattr(id, 'name')
  if name =~# '^sprat' && synIDtrans(id) != id
    return 'sprat'
  endif
  " Literals all take the colour of Constant, so they are told apart by name.
  let literal = matchstr(name, 'String\\|Number\\|Float')
  return empty(literal) ? synIDattr(synIDtrans(id), 'name') : literal
endfunction
for name in argv()
  execute 'edit' name
  let groups = []
  for line in range(1, line('$'))
    call add(groups, map(range(1, len(getline(line))), 'Group(line, v:val)'))
  endfor
  call writefile([json_encode(groups)], name . '.json')
endfor
qall!
"""
TEXTMATE_KINDS = {"comment": COMMENT, "string": STRING, "constant.numeric": NUMBER, "storage.type": TYPE}
TEXTMATE_KINDS |= {"keyword.control": KEYWORD}


def by_vim(texts):
    """With the plugin installed as editors/README.md says, and the file type found from the name."""
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        (home / ".vim/pack/sprat/start").mkdir(parents=True)
        (home / ".vim/pack/sprat/start/sprat").symlink_to(ROOT / "editors/vim")
        (home / ".vimrc").write_text("syntax on\nfiletype plugin indent on\n")
        (home / "dump.vim").write_text(VIM_SCRIPT)
        files = [f"{number}.sprat" for number in range(len(texts))]
        for file, text in zip(files, texts):
            (home / file).write_text(text, encoding="ascii", errors="replace")
        command = ["vim", "-u", ".vimrc", "-N", "-n", "-i", "NONE", "-es", "-S", "dump.vim", *files]
        subprocess.run(command, cwd=home, env={"HOME": name, "PATH": os.environ["PATH"]}, check=True, timeout=300)
        dumps = [json.loads((home / f"{file}.json").read_text()) for file in files]
    kinds = VIM_KINDS | {"sprat": SPRAT}
    return ["".join("".join(kinds.get(group, OTHER) for group in line) + OTHER for line in dump) for dump in dumps]


def textmate_kind(scopes):
    if any(scope.endswith(".sprat") for scope in scopes[1:]):
        return SPRAT
    return next((kind for scope in scopes for start, kind in TEXTMATE_KINDS.items() if scope.startswith(start)), OTHER)


def by_textmate(texts):
    """With the grammar that the extension's manifest names. A rule still open at the end is an error."""
    from babi.highlight import Grammars, highlight_line

    extension = ROOT / "editors/vscode"
    (grammar,) = json.loads((extension / "package.json").read_text())["contributes"]["grammars"]
    compiler = Grammars(str((extension / grammar["path"]).parent)).compiler_for_scope(grammar["scopeName"])
    results = []
    for text in texts:
        state, kinds = compiler.root_state, ""
        for number, line in enumerate(text.splitlines(keepends=True)):
            state, regions = highlight_line(compiler, state, line, first_line=number == 0)
            kinds += "".join(textmate_kind(region.scope) * (region.end - region.start) for region in regions)
        results.append(kinds if len(state.entries) == 1 else kinds[:-1] + ERROR)
    return results
