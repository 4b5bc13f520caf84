"""Traces one frame of a replay, to count its calls and to name the built-ins that samples cannot see into.

Tracing makes small calls many times slower, so the durations that it notes are shown only if samples cannot be had.
Otherwise they help to divide a late sample among the calls that it may belong to (see `profiler/profiles.py`).
"""

from __future__ import annotations

import dis
import gc
import sys
from functools import lru_cache
from time import perf_counter
from types import CodeType, FrameType
from typing import Any

from ..observations import CallCounts, CallKind, CountedCall
from ..ownership import is_standard_library
from .hook_names import HookNames, is_hook
from .meter import Meter
from .stacks import function_key, origin_of, shown_frames
from .tree import DEEPEST
from .usage import usage

_LONG_SECONDS = 20e-6  # Tracing adds little to a stretch this long with no event and no loop in it.
_MAX_NODES = 50_000


class _Node:
    """The calls of one function from one place in the tree."""

    def __init__(self, parent: int, key: tuple[str, str, int], kind: CallKind, index: int) -> None:
        self.parent = parent
        self.key = key
        self.index = index
        self.kind = kind
        self.children: dict[Any, _Node] = {}
        self.offsets: set[int] = set()  # in its caller's bytecode; not for a function or a zone
        self.calls = 0
        self.stretches = 0  # between two events, spent in this function itself
        self.seconds = 0.0  # of those; for a hook, only what the real function would have taken too
        self.long_tails = 0.0  # long operations just before it returns, or its last callee does
        self.other_tails = 0.0  # all other stretches that end in its return
        self.waited = 0.0  # on the virtual clock


class _HookCall:
    """A call into our code that is under way. It counts as one call, of the function that it stands in for."""

    def __init__(self, frame: FrameType, node: _Node | None, waited_before: float) -> None:
        self.frame = frame
        self.node = node
        self.waited_before = waited_before
        self.real_name = node.key[0].rpartition(".")[2] if node is not None else ""
        self.real_frame: FrameType | None = None  # while the function that it wraps is running
        self.is_real_a_builtin = False
        self.real_seconds: float | None = None  # None if it has wrapped no call that could be seen
        self.long_seconds = self.all_seconds = 0.0

    def begin_real_call(self, frame: FrameType, is_builtin: bool) -> None:
        """Only the last counts: a hook may first call the same function for its own ends, as to copy a file."""
        self.real_frame = frame
        self.is_real_a_builtin = is_builtin
        self.real_seconds = 0.0


class CallCounter:
    """Builds the tree of all the calls in one frame, with `sys.setprofile`."""

    def __init__(self, meter: Meter, max_seconds: float) -> None:
        """Start to trace. After MAX_SECONDS, the rest of the frame runs untraced."""
        self._meter = meter
        self._names = HookNames()
        self._is_whole = True
        self._is_collecting = False
        self._deadline = perf_counter() + max_seconds
        self._previous = sys.getprofile()
        self._overhead = self._measure_overhead()
        self._reset()
        for frame in shown_frames(sys._getframe(), meter.stack_root):
            self._enter(frame)
        gc.callbacks.append(self._collecting)
        self._last = perf_counter()
        sys.setprofile(self._on_event)

    def finish(self) -> CallCounts:
        """Stop tracing, and return the nodes of the tree."""
        sys.setprofile(self._previous)
        gc.callbacks.remove(self._collecting)
        if (hook := self._hook) is not None and hook.node is not None and self._is_whole:
            hook.node.waited += self._meter.waited_seconds - hook.waited_before  # The frame ends inside this one.
        rows: list[CountedCall] = [
            {
                "parent": node.parent,
                "key": node.key,
                "kind": node.kind,
                "offsets": sorted(node.offsets),
                "calls": node.calls,
                "waited": node.waited,
                "at_most": node.seconds,
                "long_tails": node.long_tails,
                "own": max(0.0, node.seconds - node.stretches * self._overhead),
                "other_tails": max(0.0, node.other_tails - node.calls * self._overhead),
            }
            for node in self._nodes
        ]
        self._reset()
        return {"nodes": rows, "is_whole": self._is_whole}

    def _reset(self) -> None:
        self._top = _Node(-1, ("", "", 0), "function", 0)
        self._nodes = [self._top]
        # For each open call: the node round it, what will end it, and the offset that its caller goes on from.
        self._open: list[tuple[_Node, object, int]] = []
        self._hook: _HookCall | None = None
        self._outer_hooks: list[tuple[_HookCall, FrameType]] = []  # those that have called the game back
        self._resumed_at = 0  # the offset at which the running function's current stretch began
        self._long_tail = 0.0  # of the functions that have just returned, one after the other
        self._depth = 0
        self._usage = usage()
        self._last = perf_counter()

    def _measure_overhead(self) -> float:
        """How long the stretch between two events is when the game does nothing in it."""
        nothing = eval(compile("lambda: None", "<nothing>", "eval"))
        tries = []
        for _ in range(5):
            self._reset()
            sys.setprofile(self._on_event)
            for _ in range(50):
                nothing()
            sys.setprofile(None)
            tries += [node.seconds / node.stretches for node in self._nodes[1:] if node.stretches]
        return min(tries, default=0.0)

    def _on_event(self, frame: FrameType, event: str, function: Any) -> None:
        now = perf_counter()
        seconds = now - self._last
        if seconds > _LONG_SECONDS:
            seconds = self._games_part_of(seconds)
        if now > self._deadline:
            self._is_whole = False
            sys.setprofile(None)
        elif self._hook is not None:
            self._in_hook(self._hook, frame, event, function, seconds)
        else:
            top = self._top
            top.seconds += seconds
            top.stretches += 1
            if event == "return":
                self._returned(frame, seconds)
            elif event == "call":
                self._long_tail = 0.0
                if origin_of(frame.f_code.co_filename) != "ours" and (self._open or _may_be_root(frame)):
                    self._enter(frame)
                elif self._open:
                    self._enter_hook(frame)
            elif event == "c_call":
                self._long_tail = 0.0
                if origin_of(frame.f_code.co_filename) != "ours" and self._open:
                    name = function.__qualname__
                    node = top.children.get(name) or self._add(name, (name, "", 0), "builtin")
                    node.offsets.add(frame.f_lasti)
                    self._push(node, None, frame.f_lasti)
            elif self._open and self._open[-1][1] is None:  # From 3.12 on, FUNCTION is not the object that was called.
                self._top, _, self._resumed_at = self._open.pop()
        self._last = perf_counter()

    def _games_part_of(self, seconds: float) -> float:
        """Return SECONDS without the time that the collector and other programs took."""
        earlier, self._usage = self._usage, usage()
        return 0.0 if self._is_collecting else max(0.0, seconds - self._usage.lost_since(earlier))

    def _add(self, identity: object, key: tuple[str, str, int], kind: CallKind) -> _Node:
        """A new child of the top node. Where the tree may grow no more, one that is counted but not reported."""
        node = _Node(self._top.index, key, kind, -1)
        if len(self._nodes) < _MAX_NODES and self._top.index >= 0 and self._depth <= DEEPEST:
            node.index = len(self._nodes)
            self._nodes.append(node)
            self._top.children[identity] = node
        return node

    def _push(self, node: _Node, ended_by: object, caller_offset: int) -> None:
        node.calls += 1
        self._open.append((self._top, ended_by, caller_offset))
        self._top = node

    def _enter(self, frame: FrameType) -> None:
        code = frame.f_code
        caller = frame.f_back
        self._depth += 1
        node = self._top.children.get(id(code)) or self._add(id(code), function_key(code), "function")
        self._push(node, frame, caller.f_lasti if caller is not None else 0)
        self._resumed_at = frame.f_lasti

    def _returned(self, frame: FrameType, seconds: float) -> None:
        opened = self._open
        while len(opened) > 1 and type(opened[-1][1]) is tuple and opened[-1][1][1] is frame:  # It yields in a zone.
            self._top = opened.pop()[0]
        if not opened or opened[-1][1] is not frame:
            return
        top = self._top
        is_long = seconds > _LONG_SECONDS
        if (is_long or self._long_tail) and _is_straight(frame.f_code, self._resumed_at, frame.f_lasti):
            self._long_tail += seconds if is_long else 0.0
            top.long_tails += self._long_tail
        else:
            self._long_tail = 0.0
            top.other_tails += seconds
        self._top, _, self._resumed_at = opened.pop()
        self._depth -= 1
        if self._outer_hooks and self._outer_hooks[-1][1] is frame:
            self._hook = self._outer_hooks.pop()[0]

    def _enter_hook(self, frame: FrameType) -> None:
        node = None
        offset = frame.f_back.f_lasti if frame.f_back is not None else 0
        if name := self._names.of(frame):
            kind: CallKind = "hook" if is_hook(frame.f_code.co_filename) else "api"
            node = self._top.children.get(name) or self._add(name, (name, "", 0), kind)
            node.offsets.add(offset)
            self._push(node, frame, offset)
        self._hook = _HookCall(frame, node, self._meter.waited_seconds)

    def _in_hook(self, hook: _HookCall, frame: FrameType, event: str, function: Any, seconds: float) -> None:
        hook.all_seconds += seconds
        if hook.real_frame is not None:
            hook.real_seconds = (hook.real_seconds or 0.0) + seconds
        elif seconds > _LONG_SECONDS:
            hook.long_seconds += seconds
        if event == "call":
            origin = origin_of(frame.f_code.co_filename)
            if origin == "game":
                self._outer_hooks.append((hook, frame))
                self._hook = None
                self._enter(frame)
            elif origin == "library" and hook.real_frame is None and frame.f_code.co_name == hook.real_name:
                hook.begin_real_call(frame, is_builtin=False)
        elif event == "c_call":
            if hook.real_frame is None and function.__name__ == hook.real_name and _is_of_a_module(function):
                hook.begin_real_call(frame, is_builtin=True)
        elif frame is hook.frame and event == "return":
            self._leave_hook(hook)
        elif frame is hook.real_frame and (event != "return") == hook.is_real_a_builtin:
            hook.real_frame = None

    def _leave_hook(self, hook: _HookCall) -> None:
        self._hook = None
        if (node := hook.node) is not None:
            # With no wrapped call to go by, as for a constructor, long stretches are taken for the real work.
            real_seconds = hook.long_seconds if hook.real_seconds is None else hook.real_seconds
            node.seconds += real_seconds if node.kind == "hook" else hook.all_seconds
            node.waited += self._meter.waited_seconds - hook.waited_before
            self._top, _, self._resumed_at = self._open.pop()
            return
        zones = self._meter.zones
        innermost = self._open[-1][1]
        if hook.frame.f_code.co_name == "__enter__" and zones and zones[-1][1] is hook.frame.f_back:
            name = zones[-1][0]
            self._push(self._top.children.get(name) or self._add(name, (name, "", 0), "zone"), zones[-1], 0)
        elif type(innermost) is tuple and not any(each is innermost for each in zones):
            self._top = self._open.pop()[0]

    def _collecting(self, phase: str, info: dict[str, int]) -> None:
        self._is_collecting = phase == "start"


def _may_be_root(frame: FrameType) -> bool:
    """Whether a call that we make, outside all of the game's, is one into the game."""
    return not is_standard_library(frame.f_code.co_filename) and frame in shown_frames(frame)


def _is_of_a_module(function: Any) -> bool:
    """Return False for methods such as `dict.get`, which a hook on `pygame.event.get` does not wrap."""
    return type(getattr(function, "__self__", None)) not in (dict, list, set, str, bytes)


@lru_cache(maxsize=4096)
def _is_straight(code: CodeType, start: int, end: int) -> bool:
    """Whether there is no loop and no call between those offsets, and so no place for a sample to be taken."""
    between = [each.opname for each in dis.get_instructions(code) if start < each.offset < end]
    is_checked = (
        name.startswith(("FOR_ITER", "JUMP_ABSOLUTE", "CALL")) or "BACKWARD" in name
        for name in between
        if "INTRINSIC" not in name
    )
    return start <= end and not any(is_checked)
