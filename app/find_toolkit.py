"""Finds which toolkit a game is written for, by following its imports. None of the game is run."""

import ast
import codecs
import re
import subprocess
import sys
import warnings
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from framescope.engine.probe.ownership import is_in_copy_of_toolkit
from framescope.engine.probe.toolkit_table import OTHER_TOOLKITS, TOOLKITS
from framescope.engine.systems.storage.file_io import reason

from .arguments import UsageError

_MAX_SOURCE_BYTES = 32 << 20
_MAX_FILES = 300
_LOOKUP_SECONDS = 20
_IMPORT_LINE = re.compile(rb"^[ \t]*(?:from|import)[ \t]+(\w[\w.]*)", re.MULTILINE)
_OPENS_PYGAME_WINDOW = re.compile(rb"display\.set_mode\(|\bpgzrun\b|(?:pygame|pg)\.Window\(")
# pygame games use pyglet too, for its sound, its video or its vectors.
_OPENS_PYGLET_WINDOW = re.compile(rb"\bpyglet\.(?:window|app)\b|\bfrom +pyglet +import .*\b(?:window|app)\b")
_BUILT_ON = {"moderngl_window": "pyglet", "cocos": "pyglet"}
_PRINT_LOCATION = "import importlib.util, sys; print(ascii(importlib.util.find_spec(sys.argv[1]).origin))"


def is_native(entry_file: Path) -> bool:
    """Return whether the game's entry file imports Framescope."""
    source = _read(entry_file)
    if b"framescope" not in source:
        return False
    return any(level == 0 and name.partition(".")[0] == "framescope" for level, name in _imports(source))


def toolkit_of(entry_file: Path, folder: Path, package: Path | None = None) -> str:
    """Return a key of `TOOLKITS` or of `OTHER_TOOLKITS`, by which one seems to open the window.

    The game's own modules are those in FOLDER, and those of its installed PACKAGE.
    """
    waiting = deque([entry_file])
    seen = {entry_file}
    libraries: dict[str, None] = {}  # in the order of their first imports
    opens_pyglet_window = False
    while waiting and len(seen) - len(waiting) < _MAX_FILES:
        file = waiting.popleft()
        source = _read(file) if file == entry_file else _read_if_possible(file)
        if _OPENS_PYGAME_WINDOW.search(source):
            return "pygame"
        imported: dict[str, None] = {}
        for level, name in _imports(source):
            top = name.partition(".")[0]
            if level:
                start = file.parents[min(level, len(file.parents)) - 1]
            else:
                start = package.parent if package is not None and top == package.name else folder
            own_files = [each for each in _files_of(start, name) if not is_in_copy_of_toolkit(str(each.parent))]
            waiting += [each for each in own_files if each not in seen]
            seen.update(own_files)
            if not (own_files or level):
                imported[top] = None
        for name in imported:
            if name in ("arcade", "pyxel", *_BUILT_ON):
                return _BUILT_ON.get(name, name)
        opens_pyglet_window |= "pyglet" in imported and bool(_OPENS_PYGLET_WINDOW.search(source))
        libraries |= imported
    if opens_pyglet_window:
        return "pyglet"
    # An editor's auto-import has left `from turtle import speed` in many a pygame game.
    if not libraries.keys() <= sys.stdlib_module_names:
        libraries.pop("turtle", None)
    return next((name for name in (*TOOLKITS, *OTHER_TOOLKITS) if name in libraries), "pygame")


def package_folder(python: Path, package: str, cwd: Path) -> Path | None:
    """Return the folder in which the interpreter PYTHON finds the top-level module PACKAGE, if it does."""
    try:
        command = [str(python), "-c", _PRINT_LOCATION, package]
        done = subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, timeout=_LOOKUP_SECONDS)
        origin = Path(ast.literal_eval(done.stdout.splitlines()[-1].decode()))
    except (OSError, subprocess.TimeoutExpired, LookupError, ValueError, SyntaxError, TypeError):
        return None  # Starting the game will say what is wrong.
    return origin.parents[1 if origin.stem == "__init__" else 0] if origin.is_absolute() else None


def _files_of(folder: Path, module: str) -> Iterator[Path]:
    """Yield the files in FOLDER that importing MODULE runs."""
    path = folder
    for part in filter(None, module.split(".")):
        path /= part
        yield from (file for file in (path / "__init__.py", path.with_name(f"{part}.py")) if file.is_file())


def _imports(source: bytes) -> Iterator[tuple[int, str]]:
    """Yield the level and the dotted name of all that SOURCE may import."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):  # Loading it will show the error, or its Python is newer.
        yield from ((0, name.decode()) for name in _IMPORT_LINE.findall(source.removeprefix(codecs.BOM_UTF8)))
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.level, f"{node.module or ''}.{alias.name}".strip(".*")) for alias in node.names)


def _read(file: Path) -> bytes:
    try:
        if file.stat().st_size > _MAX_SOURCE_BYTES:
            raise UsageError(f"{file} is larger than {_MAX_SOURCE_BYTES >> 20} MB, so it cannot be a game's source.")
        return file.read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read {file}: {reason(error)}.") from None


def _read_if_possible(file: Path) -> bytes:
    try:
        return _read(file)
    except UsageError:  # The game may never import it.
        return b""
