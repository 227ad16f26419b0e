"""Keeps compiled libraries between runs.

An entry is a folder for one compiler, set of flags and list of paths. It holds the latest library, named by its own
digest, and a manifest with the digest of each file that the compiler read.
"""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ._compiler import Compilation

_FORMAT = "python-1"
_KEPT_SECONDS = 30 * 24 * 3600


@contextmanager
def cached_library(compilation: Compilation) -> Iterator[Path]:
    """The compilation's library, which no other process removes until the block ends."""
    with ExitStack() as stack:
        entry = None
        if root := _root():
            with suppress(OSError):  # a cache that cannot be written is no cache
                entry = stack.enter_context(_locked(root / _digest(json.dumps(compilation.identity()).encode())))
        if entry is None:
            yield _build(compilation, Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sprat-"))))
        elif library := _current_library(entry):
            yield library
        else:
            _prune(entry.parent)
            yield _build(compilation, entry)


def _root() -> Path | None:
    """The runtime's own cache folder has a place for these."""
    if named := os.environ.get("SPRAT_CACHE", "").strip():
        return None if named.lower() == "off" else Path(named, _FORMAT).absolute()
    if (caches := os.environ.get("XDG_CACHE_HOME", "")).startswith("/"):
        return Path(caches, "sprat", _FORMAT)
    return Path(user, ".cache/sprat", _FORMAT) if (user := os.environ.get("HOME")) else None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


@contextmanager
def _locked(entry: Path, how: int = fcntl.LOCK_EX) -> Iterator[Path]:
    while True:
        entry.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (entry / "lock").open("w") as lock:  # which also dates the entry's last use
            fcntl.flock(lock, how)
            try:
                if os.fstat(lock.fileno()).st_nlink > 0:  # or it was pruned while this waited
                    yield entry
                    return
            finally:
                fcntl.flock(lock, fcntl.LOCK_UN)  # a child that was forked meanwhile keeps the file open


def _current_library(entry: Path) -> Path | None:
    try:
        manifest = json.loads((entry / "manifest.json").read_bytes())
        library = entry / f"{manifest['library']}.so"
        digests = {**manifest["read"], library: library.stem}
        return library if all(_digest(Path(file).read_bytes()) == digests[file] for file in digests) else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _build(compilation: Compilation, entry: Path) -> Path:
    work = entry / "work"
    shutil.rmtree(work, ignore_errors=True)  # that of a process which was killed
    work.mkdir()
    try:
        started = time.time_ns()
        read = compilation.run(work / "library.so")
        library = entry / f"{_digest((work / 'library.so').read_bytes())}.so"
        for old in [entry / "manifest.json", *entry.glob("*.so")]:
            old.unlink(missing_ok=True)
        (work / "library.so").rename(library)
    finally:
        shutil.rmtree(work, ignore_errors=True)

    # A file that changed or went while the compiler ran may not be what it read, so the next load compiles again.
    with suppress(OSError):
        digests = {str(file): _digest(file.read_bytes()) for file in read}
        if all(file.stat().st_ctime_ns <= started for file in read):
            (entry / "manifest.json").write_text(json.dumps({"library": library.stem, "read": digests}))
    return library


def _prune(root: Path) -> None:
    for lock in root.glob("*/lock"):
        with suppress(OSError):
            if lock.stat().st_mtime < time.time() - _KEPT_SECONDS:
                with _locked(lock.parent, fcntl.LOCK_EX | fcntl.LOCK_NB):
                    shutil.rmtree(lock.parent)
