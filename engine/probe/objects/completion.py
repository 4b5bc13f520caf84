"""Completes the name, attribute or dict key that an unfinished expression ends in. It runs none of the game's code."""

from __future__ import annotations

import ast
import builtins
import keyword
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from ..questions import CompletedWords
from .paths import PathError, follow, parse_path, resolve
from .scope import Scope, Variables
from .type_adapters import adapter_of, bases_of, fields_of, is_literal_key, library_constants, members_of

_MAX_WORDS = 200
_MAX_KEYS = 50_000  # that are looked at. A native game is asked in the window's own thread.

_TOKEN = re.compile(
    r"""(?P<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
      | (?P<unclosed>["'].*)
      | (?P<number>\d[\w.]*)
      | (?P<name>\w+)
      | .""",
    re.VERBOSE | re.DOTALL,
)
_LITERAL_START = ("'", '"', "(", "-", *"0123456789")


class _Bracket(NamedTuple):
    """A bracket that is still open."""

    position: int
    operand_start: int  # of what it subscripts or calls; its own position if that is nothing


def complete(text: str, scope: Scope) -> CompletedWords:
    """Return the words that can take the place of the unfinished one at the end of TEXT, the likeliest first."""
    operand_start, brackets = _scan(text)
    for bracket in reversed(brackets[-2:]):  # A key that is a tuple has a bracket of its own.
        typed = text[bracket.position + 1 :]
        if text[bracket.position] == "[" and (not typed or typed.startswith(_LITERAL_START)):
            keys = _keys_of(_value_or_none(text[bracket.operand_start : bracket.position], scope), typed[:1])
            if words := _matching(keys, typed):
                return {"start": bracket.position + 1, "words": words}
    owner, dot, typed = text[operand_start:].rpartition(".")
    if not f"_{typed}".isidentifier():
        names: list[str] = []
    elif dot:
        names = _attributes_of(_value_or_none(owner, scope))
    else:
        names = _variable_names(scope.variables, includes_builtins=bool(typed))
    hidden = "__" if typed.startswith("_") else "_"
    shown = (
        name
        for name in names
        if name.isidentifier() and not keyword.iskeyword(name) and (typed[:2] == "__" or not name.startswith(hidden))
    )
    return {"start": len(text) - len(typed), "words": _matching(shown, typed)}


def _scan(text: str) -> tuple[int, list[_Bracket]]:
    """Return where the last operand of TEXT starts, such as `a.b[0].c` in `1 + f(a.b[0].c`, and the open brackets."""
    start = 0
    brackets: list[_Bracket] = []
    for token in _TOKEN.finditer(text):
        if token[0] in ("(", "[", "{"):
            brackets.append(_Bracket(token.start(), start))
            start = token.end()
        elif token[0] in (")", "]", "}") and brackets:
            start = brackets.pop().operand_start
        elif token.lastgroup is None and token[0] != ".":
            start = token.end()
    return start, brackets


def _value_or_none(text: str, scope: Scope) -> Any:
    """Return the value of TEXT, or None if that cannot be had without running code."""
    with suppress(PathError, SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return _value_of(ast.parse(text, mode="eval").body, scope)
    return None


def _value_of(node: ast.expr, scope: Scope) -> Any:
    """Follow a path. Unlike other paths, it may have a variable for an index, as `enemies[i]` does."""
    with suppress(PathError):
        return resolve(parse_path(ast.unparse(node)), scope)
    match node:
        case ast.Name(id=name) if name in vars(builtins):
            return vars(builtins)[name]
        case ast.Attribute(value=owner, attr=name):
            return follow(_value_of(owner, scope), ("attr", name), scope)
        case ast.Subscript(value=owner, slice=index) if is_literal_key(key := _value_of(index, scope)):
            return follow(_value_of(owner, scope), ("item", key), scope)
    return ast.literal_eval(node)


def _variable_names(variables: Mapping[str, Any], includes_builtins: bool) -> list[str]:
    """Return the game's own names, then what `import *` brought in from a toolkit, and then Python's."""
    own = _sorted(name for name in variables if name not in library_constants)
    return own + _sorted(variables) + (_sorted(vars(builtins)) if includes_builtins else [])


def _attributes_of(value: Any) -> list[str]:
    """Return the names of VALUE's own fields, and then those of its class's members, which are not read."""
    if value is None:
        return []
    kind = value if issubclass(type(value), type) else type(value)
    bases = () if kind is Variables else bases_of(kind)
    return _sorted(fields_of(value)) + _sorted(name for base in bases for name in members_of(base))


def _keys_of(value: Any, quote: str) -> list[str]:
    """Return a dict's keys, each with the closing bracket. Strings are written with QUOTE, if that is one."""
    if adapter_of(value).shape != "{:}":
        return []
    keys = [repr(key) for key in list(islice(dict.keys(value), _MAX_KEYS)) if is_literal_key(key)]
    if quote == '"':
        keys = [f'"{key[1:-1]}"' if key[0] == "'" and '"' not in key else key for key in keys]
    return [f"{key}]" for key in keys]


def _sorted(names: Iterable[object]) -> list[str]:
    return sorted((name for name in names if type(name) is str), key=str.lower)


def _matching(candidates: Iterable[str], typed: str) -> list[str]:
    """Return the CANDIDATES that begin with TYPED, or if there are none, those that do so in another case."""
    unique = list(dict.fromkeys(candidates))
    words = [word for word in unique if word.startswith(typed)]
    words = words or [word for word in unique if word.lower().startswith(typed.lower())]
    if len(words) > _MAX_WORDS:  # With these two, the shorter list has the same common prefix as the whole one.
        words = list(dict.fromkeys([*words[: _MAX_WORDS - 2], min(words), max(words)]))
    return words
