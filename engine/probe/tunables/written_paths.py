"""Finds the files that the game's source plainly opens for writing, as patterns for the ends of their paths."""

from __future__ import annotations

import ast
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..dataflow.program import Program, has_decorator, parameters_of
from ..numbers.sites import last_name
from ..reload.modules import OwnModule
from ..source.instrument import FUNCTIONS, written_defaults

_UNKNOWN = "\0"  # in a pattern, for a part that is computed
_MAY_WRITE = re.compile(rb"""["'][bt]?(?:[wax]|r[bt]?\+)[bt+]*["']|write_text|write_bytes|os\.replace|\.rename\(""")
_WRITING_MODE = re.compile(r"[bt]?(?:[wax]|r[bt]?\+)[bt+]*")
_JOINERS = frozenset(("join", "joinpath", "Path", "PurePath"))
_KEEPERS = frozenset(("str", "fspath", "abspath", "realpath", "normpath", "expanduser", "resolve", "absolute"))
_MAX_DEPTH = 6
_MAX_PATTERNS = 16  # for one expression


class WrittenPaths:
    """Tells from the modules that have been imported so far whether the game writes a file."""

    def __init__(self, modules: Sequence[OwnModule]) -> None:
        """MODULES grows as the game imports more."""
        self._modules = modules
        self._searched: list[OwnModule] = []
        self._patterns: list[re.Pattern[str]] = []
        self._verdicts: dict[str, bool] = {}

    def __contains__(self, path: str) -> bool:
        if self._modules != self._searched:
            self._searched = list(self._modules)
            self._patterns = [_compiled(text) for text in _Search(self._searched).patterns() if _is_specific(text)]
            self._verdicts = {}
        if path not in self._verdicts:
            self._verdicts[path] = any(pattern.search(path.replace(os.sep, "/")) for pattern in self._patterns)
        return self._verdicts[path]


class _Search:
    """Works out what text each path that is opened for writing may have."""

    def __init__(self, modules: Sequence[OwnModule]) -> None:
        self._program = Program(modules)
        self._entered: dict[
            ast.AST, ast.Call
        ] = {}  # the functions whose result is being worked out, and for which call

    def patterns(self) -> set[str]:
        trees = (self._program.index(each).tree for each in self._program.modules if _MAY_WRITE.search(each.source))
        calls = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call))
        targets = filter(None, map(_written_by, calls))
        return {_tidied(text) for target in targets for text in self._texts(target, _MAX_DEPTH)}

    def _texts(self, node: Any, depth: int) -> list[str]:
        match node:
            case ast.Constant(value=str(text)):
                return [text]
            case ast.JoinedStr():
                return self._joined(
                    "",
                    [
                        getattr(part, "value", None) if isinstance(part, ast.FormattedValue) else part
                        for part in node.values
                    ],
                    depth,
                )
            case ast.BinOp(op=ast.Add() | ast.Div()):
                return self._joined("/" if isinstance(node.op, ast.Div) else "", [node.left, node.right], depth)
            case ast.BinOp(op=ast.Mod()):
                return [re.sub(r"%\d*[sd]", _UNKNOWN, text) for text in self._texts(node.left, depth)]
            case ast.Call():
                return self._texts_of_call(node, depth)
            case ast.Name() | ast.Attribute() if depth:
                texts = (text for value in self._values_of(node) for text in self._texts(value, depth - 1))
                return list(dict.fromkeys(itertools.islice(texts, _MAX_PATTERNS))) or [_UNKNOWN]
        return [_UNKNOWN]

    def _texts_of_call(self, call: ast.Call, depth: int) -> list[str]:
        name = last_name(call.func)
        receiver = getattr(call.func, "value", None)
        if name in _JOINERS:
            return self._joined("/", [receiver, *call.args] if name == "joinpath" else [*call.args], depth)
        if name in _KEEPERS:
            return self._texts(call.args[0] if call.args else receiver, depth)
        if name == "format":
            return [re.sub(r"\{.*?\}", _UNKNOWN, text) for text in self._texts(receiver, depth)]
        program = self._program
        named = [*program.definitions_named(call.func), *program.methods_named(name)] if depth else []
        bodies = ((function, node) for function in named if isinstance(function, FUNCTIONS) for node in function.body)
        results = [(function, node.value) for function, node in bodies if isinstance(node, ast.Return)]
        if len(results) != 1 or results[0][0] in self._entered:  # such as a library's `user_path("save.json")`
            texts = self._joined("/", [None, *call.args[-1:]], depth)
            return [text for text in texts if "." in text] or [_UNKNOWN]
        function, result = results[0]
        self._entered[function] = call
        texts = self._texts(result, depth - 1)
        del self._entered[function]
        return texts

    def _joined(self, separator: str, parts: list[Any], depth: int) -> list[str]:
        choices = itertools.product(*(self._texts(part, depth) for part in parts))
        return list(map(separator.join, itertools.islice(choices, _MAX_PATTERNS)))

    def _values_of(self, node: ast.Name | ast.Attribute) -> Iterator[ast.expr]:
        """Yield what may have been assigned or passed to the variable that NODE reads."""
        program = self._program
        name = last_name(node)
        variable = program.variable_of(node) if isinstance(node, ast.Name) else None
        owner = program.class_of_self(node.value) if isinstance(node, ast.Attribute) else None
        for mention in program.mentions(name):
            statement = program.parent(mention)
            is_assigned = isinstance(statement, (ast.Assign, ast.AnnAssign)) and isinstance(mention.ctx, ast.Store)
            if not is_assigned or statement.value is None:
                continue
            stored = program.variable_of(mention) if isinstance(mention, ast.Name) else None
            if variable is not None:
                is_own = variable.kind != "global" or name in program.assigned_in(variable.owner)
                is_same = stored == variable if is_own else stored is not None and stored.kind == "global"
            elif owner is not None:
                holder = program.class_of_self(mention.value) if isinstance(mention, ast.Attribute) else None
                is_same = (holder or (stored and stored.owner)) in program.lineage(owner)
            else:
                is_same = stored is None or stored.kind != "local"
            if is_same:
                yield statement.value
        if variable is not None and isinstance(variable.owner, FUNCTIONS):
            yield from self._arguments_for(variable.owner, name)

    def _arguments_for(self, function: ast.FunctionDef | ast.AsyncFunctionDef, name: str) -> Iterator[ast.expr]:
        program = self._program
        if name in (defaults := written_defaults(function.args)):
            yield defaults[name]
        scope = program.scope_of(function)
        is_method = isinstance(scope, ast.ClassDef) and not has_decorator(function, "staticmethod")
        parameters = parameters_of(function)[is_method:]
        is_constructor = is_method and function.name == "__init__"
        calls = program.calls_of(scope.name if is_constructor else function.name)
        for call in [self._entered[function]] if function in self._entered else calls:
            yield from (keyword.value for keyword in call.keywords if keyword.arg == name)
            yield from (argument for each, argument in zip(parameters, call.args, strict=False) if each == name)


def _written_by(call: ast.Call) -> ast.expr | None:
    """Return the expression for the path that CALL writes, or None."""
    name = last_name(call.func)
    receiver: Any = getattr(call.func, "value", None)
    if name in ("write_text", "write_bytes"):
        return receiver  # type: ignore[no-any-return]
    if call.args and (name == "rename" or (name == "replace" and last_name(receiver) == "os")):
        return call.args[-1]
    if name != "open":
        return None
    if any(_is_writing_mode(argument) for argument in call.args[:1]):
        return receiver  # type: ignore[no-any-return]
    modes = [*call.args[1:2], *(keyword.value for keyword in call.keywords if keyword.arg == "mode")]
    return (call.args[0] if call.args else receiver) if any(map(_is_writing_mode, modes)) else None


def _is_writing_mode(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str) and bool(_WRITING_MODE.fullmatch(node.value))


def _tidied(text: str) -> str:
    """Return the end of a path, after the last part that says nothing of where the file is."""
    *folders, name = text.replace("\\", "/").split("/")
    known = itertools.takewhile(lambda part: part.strip(_UNKNOWN + ".~"), reversed(folders))
    return "/".join([*reversed(list(known)), name])


def _is_specific(text: str) -> bool:
    """Return whether TEXT says more than which ending a file has."""
    if not text.rpartition("/")[2].strip(_UNKNOWN):  # A game keeps much else in a folder such as `data`.
        return "save" in text.lower()
    stem = text.rpartition(".")[0] or text
    return bool(stem.strip(_UNKNOWN + "/._-"))


def _compiled(text: str) -> re.Pattern[str]:
    return re.compile("/" + "[^/]*".join(map(re.escape, re.split(f"{_UNKNOWN}+", text))) + "$")
