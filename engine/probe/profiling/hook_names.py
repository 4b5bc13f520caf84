"""Names a call into Framescope's code after the function that the game believes it has called."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import FrameType, FunctionType, MethodType, ModuleType
from typing import Any

from .stacks import function_key, origin_of

_PROBE_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + os.sep


def is_hook(filename: str) -> bool:
    """Whether code in this file stands in for something, unlike a native game's API or Python's own importer."""
    return filename.startswith(_PROBE_FOLDER)


class HookNames:
    """Finds every function of ours that has been put in another module, or in one of its classes."""

    def __init__(self) -> None:
        self._installed: dict[int, list[tuple[str, FunctionType]]] = {}  # by the id of their code
        seen: set[int] = set()
        for name, value in _public_members():
            function = _function_in(value)
            if function is not None and is_hook(function.__code__.co_filename) and id(value) not in seen:
                seen.add(id(value))
                self._installed.setdefault(id(function.__code__), []).append((name, function))

    def of(self, frame: FrameType) -> str:
        """The name for the call that FRAME has just begun, or "" if the game never asked for it."""
        code = frame.f_code
        if code.co_filename.startswith("<frozen "):
            return "import"
        if not is_hook(code.co_filename):
            name = function_key(code)[0]
            return "" if code.co_name in ("__enter__", "__exit__") or name.startswith("_") or "<" in name else name
        candidates = self._installed.get(id(code), [])
        if len(candidates) > 1:  # One wrapper serves several functions, and its closure says which this is.
            candidates = [each for each in candidates if _has_closure_of(frame, each[1])]
        return candidates[0][0] if candidates else ""


def _public_members() -> Iterator[tuple[str, Any]]:
    """Those of the libraries' modules and classes. A member comes first under the name that it gives itself."""
    members: list[tuple[str, Any]] = []
    aliases: list[tuple[str, Any]] = []
    for module_name, module in list(sys.modules.items()):
        namespace = vars(module) if type(module) is ModuleType else {}
        if "__file__" in namespace and _is_not_a_library(str(namespace["__file__"])):
            continue
        prefix = "" if module_name == "builtins" else f"{module_name}."
        for name, value in list(namespace.items()):
            if name.startswith("_"):
                continue
            if issubclass(type(value), type):
                members += _methods_of(name if value.__name__.startswith("_") else value.__name__, value)
            elif _function_in(value) is not None:
                is_at_home = getattr(value, "__module__", None) == module_name or not prefix
                (members if is_at_home else aliases).append((prefix + name, value))
    yield from members
    yield from sorted(aliases, key=lambda alias: alias[0].startswith("_"))


def _is_not_a_library(filename: str) -> bool:
    return origin_of(filename) != "library"


def _methods_of(class_name: str, kind: type) -> Iterator[tuple[str, Any]]:
    for base in type.mro(kind)[:-1] if type(kind) is type else [kind]:
        for name, value in list(vars(base).items()):
            if name in ("__init__", "__new__"):
                yield class_name, value
            elif not name.startswith("_"):
                yield f"{class_name}.{name}", value


def _function_in(value: Any) -> FunctionType | None:
    while type(value) is not FunctionType:
        if issubclass(type(value), (staticmethod, classmethod, MethodType)):
            value = value.__func__
        elif type(value) is partial:
            value = value.func
        else:
            return None
    return value


def _has_closure_of(frame: FrameType, function: FunctionType) -> bool:
    variables = frame.f_locals
    with suppress(ValueError):  # A cell is empty.
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        return all(variables.get(name) is cell.cell_contents for name, cell in cells)
    return False
