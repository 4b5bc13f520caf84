"""Decides whether an unknown name is a typo for one of the game's values, or a new name that the user chose."""

import ast
import difflib
import itertools
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ...core.cvars.names import last_part, matching
from ...core.errors import near_matches
from ...probe.numbers.numbers import Numbers
from ...probe.source.instrument import instrument

_MAX_FOLDERS = 200
_MAX_FILES = 500
_MAX_FILE_BYTES = 1 << 20
_MIN_SIMILARITY = 0.85  # to a number's name. A game has many of those, so this is stricter than for cvars.
_UNREADABLE = (SyntaxError, ValueError, RecursionError)


def near_miss(name: str, cvars: Iterable[str], numbers: Iterable[str], sources: Mapping[str, bytes]) -> str:
    """Return a "did you mean" ending for an error if the unknown NAME looks mistyped, else "".

    CVARS and NUMBERS are the names of the game's cvars and of its named numbers. SOURCES are its loaded files, by path.
    """
    with warnings.catch_warnings(action="ignore"):  # Compiling the game's files again would repeat their warnings.
        hint = near_matches(name, cvars) or _near_number(name, numbers)
        return "" if not hint or _is_declared_later(name, sources) else hint


def _near_number(name: str, numbers: Iterable[str]) -> str:
    by_last_part = {last_part(number): number for number in numbers}
    close = difflib.get_close_matches(last_part(name), by_last_part, n=1, cutoff=_MIN_SIMILARITY)
    return f"; did you mean {by_last_part[close[0]]}?" if close else ""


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
        instrumented, tree = instrument(source, file, module, 0)
    except _UNREADABLE:
        return
    yield from (found.name for found in instrumented.declarations)
    yield from Numbers().number(tree, source, module, file, None).numbers.index_of
    for node in ast.walk(tree):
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
