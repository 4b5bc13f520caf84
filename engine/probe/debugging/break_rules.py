"""Decides whether a breakpoint that the frame has come to stops it: by its condition, its hit count and its message."""

from __future__ import annotations

from collections.abc import Callable

from ..frame_request import SampleMode
from ..line_report import CONDITION_FAILED, Passes
from ..line_request import BreakOptions, HitRule, TraceRequest
from ..observations import SampleResult

MAX_MESSAGES = 1000  # between two reports

Evaluate = Callable[[str, SampleMode], SampleResult]


class BreakRules:
    """Applies the breakpoints' options through one frame."""

    def __init__(self) -> None:
        self._options: dict[int, BreakOptions] = {}
        self._only_counts = False
        self._hits: dict[int, int] = {}  # in this frame, by counter
        self._messages: list[str] = []
        self._dropped_messages = 0

    def take_request(self, request: TraceRequest) -> None:
        self._options = {options["id"]: options for options in request.get("options", ())}
        self._only_counts = request.get("only_counts", False)
        for options in self._options.values():
            if options["hits"] is not None:
                self._hits.setdefault(options["hits"][0], 0)

    def why_stop(self, id: int, condition: str, evaluate: Evaluate, why: str = "breakpoint") -> str:
        """Take note that the breakpoint ID has been come to. Return WHY if it stops the frame, and "" if not.

        A CONDITION that raises stops the frame too, with that as the reason.
        """
        result = evaluate(condition, "truth") if condition else True
        if isinstance(result, dict) and "error" in result:
            return "" if self._only_counts else f"{CONDITION_FAILED}: {result['error']}"
        options = self._options.get(id)
        if not result or (options is not None and not self._is_due(options)) or self._only_counts:
            return ""
        if options is not None and options["message"]:
            self._add_message(options["message"], evaluate)
            return ""
        return why

    def take_passes(self) -> Passes:
        """Return the hits of this frame so far, and the messages since the last call."""
        messages, self._messages = self._messages, []
        if self._dropped_messages:
            messages.append(f"({self._dropped_messages:,} more messages of this frame are left out)")
            self._dropped_messages = 0
        return {"hits": list(self._hits.items()), "messages": messages}

    def _is_due(self, options: BreakOptions) -> bool:
        if options["hits"] is None:
            return True
        rule = HitRule(*options["hits"])
        self._hits[rule.counter] += 1
        return rule.allows(rule.before + self._hits[rule.counter])

    def _add_message(self, expression: str, evaluate: Evaluate) -> None:
        if len(self._messages) >= MAX_MESSAGES:
            self._dropped_messages += 1
            return
        result = evaluate(expression, "value")
        if isinstance(result, dict) and "error" in result:
            result = f"a breakpoint's message failed: {result['error']}"
        self._messages.append(str(result))
