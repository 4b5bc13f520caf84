"""Reads from a function's bytecode which variables a line uses, and where their values come from."""

from __future__ import annotations

import dis
from functools import lru_cache
from types import CodeType, FrameType

from ..source.loops import enclosing_loops

Chain = list[str]  # a variable and its attributes, such as `self.player.image`

_VARIABLE_KINDS = ("FAST", "NAME", "GLOBAL", "DEREF")
_LOADS = tuple(f"LOAD_{kind}" for kind in _VARIABLE_KINDS)
_STORES = tuple(f"STORE_{kind}" for kind in _VARIABLE_KINDS)
_MAX_SOURCES = 40


@lru_cache(maxsize=256)
def _instructions(code: CodeType) -> list[tuple[int | None, dis.Instruction]]:
    """Return each instruction of CODE with its line."""
    starts = dict(dis.findlinestarts(code))
    line = None
    numbered = []
    for instruction in dis.get_instructions(code):
        line = starts.get(instruction.offset, line)
        numbered.append((line, instruction))
    return numbered


def chains_at(code: CodeType, line: int | None) -> list[Chain]:
    """Return the chains that the statement at LINE reads, including any arguments on the following lines."""
    instructions = _instructions(code)
    indices = [index for index, (instruction_line, _) in enumerate(instructions) if instruction_line == line]
    if not indices:
        return []
    chains: list[Chain] = []
    is_open = False  # whether an attribute would extend the last chain
    for instruction_line, instruction in instructions[indices[0] : indices[-1] + 1]:
        name = instruction.opname
        value = instruction.argval
        if not 0 <= (instruction_line or 0) - (line or 0) < 10 or name == "LOAD_FAST_AND_CLEAR":
            continue
        if name.startswith(_LOADS):
            chains += [[variable] for variable in (value if type(value) is tuple else [value])]
            is_open = True
        elif name == "STORE_FAST_LOAD_FAST":
            chains.append([value[1]])
            is_open = True
        elif name == "LOAD_ATTR" and is_open:
            chains[-1].append(value)
        elif name == "FOR_ITER":  # In a loop on one line, the iterable is not an argument of the call.
            chains = []
            is_open = False
        else:
            is_open &= name == "EXTENDED_ARG"
    return chains


def sources_of(code: CodeType, line: int | None, chains: list[Chain]) -> list[Chain]:
    """Return the chains from which earlier lines of the function computed CHAINS, directly or not."""
    variables = {chain[0] for chain in chains}
    sources: list[Chain] = []
    for earlier, assigned in reversed(_assignments(code)):
        if earlier < (line or 0) and not variables.isdisjoint(assigned) and len(sources) < _MAX_SOURCES:
            sources += [chain for chain in chains_at(code, earlier) if chain not in sources]
            variables.update(chain[0] for chain in sources)
    return sources


@lru_cache(maxsize=256)
def _assignments(code: CodeType) -> list[tuple[int, set[str]]]:
    """Return each line in order, with the variables that it assigns or sets an attribute of."""
    lines: dict[int, set[str]] = {}
    loaded = ""
    for line, instruction in _instructions(code):
        name = instruction.opname
        value = instruction.argval
        names = value if type(value) is tuple else (value,)
        if name.startswith(_STORES):
            lines.setdefault(line or 0, set()).update(names[: name.count("STORE")])
        elif name == "STORE_ATTR":
            lines.setdefault(line or 0, set()).add(loaded)
        if name.startswith(_LOADS) or name == "STORE_FAST_LOAD_FAST":
            loaded = names[-1]
    return sorted(lines.items())


def loop_variables(frame: FrameType) -> list[list[str]]:
    """Return the variables of each `for` loop that FRAME is in, innermost first."""
    loops: list[list[str]] = []
    for _, start, _ in sorted(loop for loop in enclosing_loops(frame) if loop[2]):
        loops.append([])
        for _, instruction in _instructions(frame.f_code):
            name = instruction.opname
            value = instruction.argval
            if instruction.offset < start or name.startswith(("FOR_ITER", "UNPACK", "EXTENDED")):
                continue
            if not name.startswith("STORE"):
                break
            loops[-1] += value[: name.count("STORE")] if type(value) is tuple else [value]
            if "LOAD" in name:
                break
    return loops
