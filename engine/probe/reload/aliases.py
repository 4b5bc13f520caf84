"""Says which constants have been made anew while the game still holds the old object somewhere else."""

from __future__ import annotations

import inspect
import os
from itertools import islice
from types import FrameType
from typing import Any

from ..ownership import is_plumbing
from .changes import class_name
from .heap import Heap
from .reachability import reachable
from .modules import OwnModule
from .purity import is_mutable
from .report import ReloadReport

_MAX_VISITED = 500_000


def note_aliases(modules: list[OwnModule], stack: list[FrameType], heap: Heap, progress: ReloadReport) -> None:
    """Such as `self.area = ARENA`, which was one rect with ARENA and is now another."""

    latest_first = reversed(progress.remade)  # So that of two names for one object, the first is reported.

    remade = {id(old): (module, line, name) for module, line, name, old in latest_first if is_mutable(old)}

    if not remade:
        return

    instances = heap.instances_from({module.namespace.get("__name__") for module in modules})

    roots = [
        *_variables(modules, stack),
        *((each, f"an object of class {class_name(type(each))}") for each in instances),
    ]

    batches = reachable((([value], label) for value, label in roots), modules)
    labelled = ((value, label) for batch, label in batches for value in batch)
    for value, root in islice(labelled, _MAX_VISITED):
        if id(value) in remade:
            module, line, name = remade.pop(id(value))

            why = f"{name} is a new object now, but the old one is still held in {root}"

            progress.needs_restart(module, line, why)

        if not remade:
            return


def _variables(modules: list[OwnModule], stack: list[FrameType]) -> list[tuple[Any, str]]:

    found = [
        (value, f"{os.path.basename(module.file)}'s {name}")
        for module in modules
        for name, value in module.namespace.items()
        if not str(name).startswith("__")
    ]

    for frame in stack:
        code = frame.f_code

        if code.co_flags & inspect.CO_OPTIMIZED and not is_plumbing(code.co_filename):
            found += [(value, f"{code.co_name}()'s {name}") for name, value in frame.f_locals.items()]

            _let_go_of_locals(frame)

    return found


def _let_go_of_locals(frame: FrameType) -> None:
    """Before Python 3.13 a frame keeps the copy of its locals that was read, and with it objects that it drops."""

    code, variables = frame.f_code, frame.f_locals

    if type(variables) is dict and frame.f_trace is None:
        for name in code.co_varnames + code.co_cellvars + code.co_freevars:
            variables.pop(name, None)
