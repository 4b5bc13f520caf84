"""Decides whether an unknown name is a typo for one of the game's values, or a new name that the user chose."""

import ast
import difflib
import functools
import itertools
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ...core.cvars.names import last_part, matching
from ...core.errors import near_matches
from ...probe.source.instrument import instrument

_MAX_FOLDERS = 200
_MAX_FILES = 500
_MAX_FILE_BYTES = 1 << 20
_MIN_SIMILARITY = 0.85  # to an attribute. A game has many of those, so this is stricter than for cvars.
_UNREADABLE = (SyntaxError, ValueError, RecursionError)


def near_miss(name: str, cvars: Iterable[str], sources: Mapping[str, bytes]) -> str:
    """Return a "did you mean" ending for an error if the unknown NAME looks mistyped, else "".

    CVARS are the names of the game's cvars. SOURCES are the files that it has loaded, by path.
    """
    with warnings.catch_warnings(action="ignore"):  # Compiling the game's files again would repeat their warnings.
        hint = near_matches(name, cvars) or _near_attribute(name, sources)
        return "" if not hint or _is_declared_later(name, sources) else hint


def _near_attribute(name: str, sources: Mapping[str, bytes]) -> str:
    """Return a hint if NAME is close to an attribute. A user may take `self.jump = 9.0` for a cvar."""
    places = {attribute.lower(): place for file in sources for attribute, place in _attributes(file, sources[file])}
    if last_part(name) in places:
        return ""  # Not mistyped: a script may want a user cvar of that name.
    close = difflib.get_close_matches(last_part(name), places, n=1, cutoff=_MIN_SIMILARITY)
    return f"; did you mean {places[close[0]]}? That is an attribute, which `poke` changes" if close else ""


@functools.lru_cache(maxsize=_MAX_FILES)
def _attributes(file: str, source: bytes) -> list[tuple[str, str]]:
    """Return each attribute that a class sets to a number, with a description of where it does."""
    found = []
    classes = [node for node in _nodes(source) if isinstance(node, ast.ClassDef)]
    for owner in classes:
        for node in ast.walk(owner):
            if not isinstance(node, (ast.Assign, ast.AnnAssign)) or not _is_number(node.value):
                continue
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            for target in targets:
                if isinstance(target, ast.Attribute):
                    found.append((target.attr, f"{owner.name}.{target.attr} ({os.path.basename(file)}:{node.lineno})"))
    return found


def _is_number(node: ast.expr | None) -> bool:
    node = node.operand if isinstance(node, ast.UnaryOp) else node
    return isinstance(node, ast.Constant) and type(node.value) in (int, float)


def _is_declared_later(name: str, sources: Mapping[str, bytes]) -> bool:
    """Whether NAME is a cvar in code that has not run yet, such as a level's module."""
    last_name = last_part(name).encode()
    for file, source in itertools.chain(sources.items(), _files_beside(sources)):
        if last_name in source.lower() and matching(name, _declared_names(file, source)):
            return True
    return False


def _declared_names(file: str, source: bytes) -> Iterator[str]:
    path = Path(file).with_suffix("")
    module = ".".join(path.parent.parts if path.name == "__init__" else path.parts)  # A name may be any suffix of it.
    try:
        yield from (found.name for found in instrument(source, file, module, 0).declarations)
    except _UNREADABLE:
        return
    for node in _nodes(source):
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("Cvar"):
            arguments = [*node.args[:1], *(keyword.value for keyword in node.keywords if keyword.arg == "name")]
            yield from (str(found.value) for found in arguments if isinstance(found, ast.Constant))


def _files_beside(loaded: Mapping[str, bytes]) -> Iterator[tuple[str, bytes]]:
    for file in itertools.islice(_python_files({os.path.dirname(path) for path in loaded}), _MAX_FILES):
        try:
            if file not in loaded and os.path.isfile(file) and os.path.getsize(file) <= _MAX_FILE_BYTES:
                yield file, Path(file).read_bytes()
        except OSError:
            continue


def _python_files(folders: set[str]) -> Iterator[str]:
    walks = itertools.chain.from_iterable(map(os.walk, sorted(folders)))
    for folder, subfolders, names in itertools.islice(walks, _MAX_FOLDERS):
        is_environment = "pyvenv.cfg" in names
        subfolders[:] = [] if is_environment else sorted(name for name in subfolders if name.isidentifier())
        yield from (os.path.join(folder, name) for name in sorted(names) if name.endswith(".py"))


def _nodes(source: bytes) -> Iterator[ast.AST]:
    try:
        return ast.walk(ast.parse(source))
    except _UNREADABLE:
        return iter(())
