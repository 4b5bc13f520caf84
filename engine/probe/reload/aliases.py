"""Reports each constant that a reload has replaced while the game still holds the old object elsewhere."""

from __future__ import annotations

import inspect
import os
from itertools import islice
from types import FrameType
from typing import Any

from ..ownership import is_plumbing
from .changes import class_name
from .heap import Heap
from .modules import OwnModule
from .purity import is_mutable
from .reachability import reachable
from .report import ReloadReport

_MAX_VISITED = 500_000


def note_aliases(modules: list[OwnModule], stack: list[FrameType], heap: Heap, report: ReloadReport) -> None:
    """Add a restart note for each mutable constant whose old object is still reachable.

    After `self.area = ARENA`, both names meant one rect. Once ARENA is replaced, they mean two.
    """
    latest_first = reversed(report.replaced_constants)  # So that of two names for one object, the first is reported.
    replaced_constants = {id(old): (module, line, name) for module, line, name, old in latest_first if is_mutable(old)}
    if not replaced_constants:
        return
    instances = heap.instances_from({module.namespace.get("__name__") for module in modules})
    roots = [
        *_variables(modules, stack),
        *((instance, f"an object of class {class_name(type(instance))}") for instance in instances),
    ]
    batches = reachable((([value], label) for value, label in roots), modules)
    labelled = ((value, label) for batch, label in batches for value in batch)
    for value, root in islice(labelled, _MAX_VISITED):
        if id(value) in replaced_constants:
            module, line, name = replaced_constants.pop(id(value))
            why = f"{name} is a new object now, but the old one is still held in {root}"
            report.needs_restart(module, line, why)
        if not replaced_constants:
            return


def _variables(modules: list[OwnModule], stack: list[FrameType]) -> list[tuple[Any, str]]:
    """Return the value of each global and local variable, with a description of where it is."""
    variables = [
        (value, f"{os.path.basename(module.file)}'s {name}")
        for module in modules
        for name, value in module.namespace.items()
        if not str(name).startswith("__")
    ]
    for frame in stack:
        code = frame.f_code
        if code.co_flags & inspect.CO_OPTIMIZED and not is_plumbing(code.co_filename):
            variables += [(value, f"{code.co_name}()'s {name}") for name, value in frame.f_locals.items()]
            _clear_locals_copy(frame)
    return variables


def _clear_locals_copy(frame: FrameType) -> None:
    """Empty the copy of its locals that FRAME stores before Python 3.13, which would keep objects alive."""
    code = frame.f_code
    variables = frame.f_locals
    if type(variables) is dict and frame.f_trace is None:
        for name in code.co_varnames + code.co_cellvars + code.co_freevars:
            variables.pop(name, None)
