"""Answers all questions about a game's objects and code, for native and hosted games alike."""

from __future__ import annotations

import base64
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from types import FrameType
from typing import Any, Protocol

from .debugging.evaluate import EvaluationError, evaluate
from .debugging.line_tracer import Tracer, TraceRequest
from .errors import summarise
from .objects import tree
from .objects.camera import Screen
from .objects.following import Follower
from .objects.paths import PathError
from .objects.picking import Picker
from .objects.poking import poke
from .objects.sampling import SampleRequest, sample
from .objects.scope import Scope
from .profiling.calls import CallCounter
from .profiling.meter import Embedding, Meter
from .profiling.sampling import StackSampler
from .reload.codebase import Codebase, ReloadError
from .watchdog import call_with_deadline

# What is request of one frame. Each part is optional: `samples`, `outlines`, `follow`, `tree` with `spare`, `lines`,
# and in a replay that is thrown away `draws` or `calls`. The engine adds `extra_seconds` to the time that it may take.
FrameRequest = dict[str, Any]

CHANGING_QUESTIONS = ("eval", "poke", "reload")  # These may change the game. All others only read it.

_SHORTEST_TIMEOUT_SECONDS = 5  # for questions that run only our own, bounded code


class Capture(Protocol):
    """Records the draw calls of one frame."""

    def finish(self, scope: Scope) -> dict[str, Any]: ...


class Subject(Protocol):
    """Gives the probe access to the game. The host implements it, and so does the adapter for native games."""

    def variables(self) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        """Return the game's globals, extra names that its locals hide, and extra names that hide all others."""

    def stack(self) -> Sequence[FrameType]: ...

    def screen(self) -> Screen: ...

    def capture_draws(self, request: dict[str, Any], scope: Scope) -> Capture: ...

    def stopped(self, where: dict[str, Any]) -> TraceRequest | None: ...


class Probe:
    """Answers the engine's questions between frames, and makes the observations that a frame's request asks for."""

    def __init__(self, subject: Subject, codebase: Codebase, embedding: Embedding) -> None:
        self.meter = Meter(embedding)
        self._calls: CallCounter | StackSampler | None = None
        self._traced: dict[str, Any] | None = None
        self.tracer = Tracer(codebase, lambda where: subject.stopped({**where, "stack": self._places()}))
        self._subject = subject
        self._codebase = codebase
        self._capture: Capture | None = None
        self._tree = tree.Tree()
        self._picker = Picker(subject.screen)
        self._follower = Follower()
        self._answers: dict[str, Callable[..., Any]] = {
            "rows": self._rows,
            "search": tree.search,
            "describe": tree.describe,
            "pick": self._picker.pick,
            "poke": lambda steps, literal, scope: poke([(how, _frozen(what)) for how, what in steps], literal, scope),
            "source": self._source,
            "reload": self._reload,
            "check": _check,
            "stack": lambda scope: self._places(),
        }

    def answer(self, kind: str, seconds: float, fields: dict[str, Any]) -> dict[str, Any]:
        """Answer a question within SECONDS. The result has either a `value` or an `error`."""
        try:
            if kind == "look":
                return {"value": self.after_frame(**fields)}
            with self._scope() as scope:
                if kind == "eval":
                    return {"value": evaluate(fields["expression"], scope.variables, seconds)}
                timeout = seconds if kind in ("poke", "reload") else max(seconds, _SHORTEST_TIMEOUT_SECONDS)
                return {"value": call_with_deadline(timeout, lambda: self._answers[kind](**fields, scope=scope))}
        except ReloadError as error:
            return {"error": str(error), "file": error.file, "line": error.line}
        except (EvaluationError, PathError) as error:
            return {"error": str(error)}
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # A game's metaclass or property may refuse a write.
            return {"error": summarise(error)}

    def before_frame(self, frame: int, request: FrameRequest) -> None:
        """Prepare the observations in REQUEST that must begin before the frame runs."""
        self._tree.forget()
        self._follower.forget()
        if "follow" in request:
            with self._scope() as scope, suppress(Exception):
                self._follower.begin(request["follow"], scope)
        if "draws" in request:
            with self._scope() as scope:
                self._capture = self._subject.capture_draws(request["draws"], scope)
        if "tree" in request or request.get("outlines", {}).get("velocities"):
            with self._scope() as scope, suppress(Exception):  # Such as a dict that one of its threads is changing.
                if "tree" in request:
                    self._tree.remember(request["tree"], request["spare"], scope)
                if "outlines" in request:
                    self._picker.remember(frame, request["outlines"], scope)

    def start_timing(self, frame: int, request: FrameRequest) -> None:
        """Start the profiler, just before the game's code. A frame that is traced or captured is too slow to time.

        If the engine calls the game for each frame, it must do so from within the function that calls this.
        """
        if self.meter.embedding.engine_calls_frames:
            self.meter.stack_root = sys._getframe(1).f_code
        if "calls" in request:
            self.meter.zones = []
            kind = StackSampler if "interval" in request["calls"] else CallCounter
            self._calls = kind(self.meter, **request["calls"])
        elif "lines" not in request and "draws" not in request:
            self.meter.begin(frame)

    def stop_timing(self) -> dict[str, Any] | None:
        """Stop the profiler, and return the frame's cost if it was timed."""
        calls, self._calls = self._calls, None
        self._traced = None if calls is None else calls.finish()
        cost = self.meter.end()
        self.meter.stop()
        return cost

    def after_frame(self, frame: int, request: FrameRequest) -> dict[str, Any]:
        """Return the observations that REQUEST asks for."""
        observations: dict[str, Any] = {}
        if "calls" in request:
            observations["calls"] = self._traced
        capture, self._capture = self._capture, None
        if capture is not None and "draws" in request:
            with self._scope() as scope:
                observations["draws"] = capture.finish(scope)
        if (followed := self._follow(request)) is not None:
            observations["followed"] = followed
            if "outlines" in request:
                request = {**request, "outlines": {**request["outlines"], "selected": followed["path"]}}
        if "samples" in request or "outlines" in request:
            with self._scope() as scope:
                if "samples" in request:
                    observations["samples"] = _sample_in(scope, request["samples"], request["seconds"])
                if "outlines" in request:
                    with suppress(Exception):
                        observations["outlines"] = self._picker.outlines(frame, request["outlines"], scope)
        return observations

    def forget(self) -> None:
        """Drop all references to the game's objects, because they have been replaced."""
        self._tree.forget()
        self._picker.forget()
        self._follower.forget()

    def _follow(self, request: FrameRequest) -> dict[str, Any] | None:
        """Return where the selected object is, at the end of a frame or at a line."""
        is_at_line = self.tracer.stack is not None
        if not ("follow" in request if is_at_line else self._follower.is_following()):
            return None
        followed = None
        with self._scope() as scope, suppress(Exception):  # Such as a list that one of its threads is changing.
            if is_at_line and not self._follower.is_following(request["follow"]["serial"]):
                self._follower.begin(request["follow"], scope)  # It was selected at this line.
            followed = self._follower.report(scope)
        if not is_at_line:
            self._follower.forget()
        return followed

    def _scope(self) -> Scope:
        namespace, *layers = self._subject.variables()
        scope = Scope(namespace, self._stack(), self._codebase.modules, *layers)
        if self.tracer.stack is not None:
            scope.stopped_inside(self.tracer.outer_stack)
        return scope

    def _stack(self) -> Sequence[FrameType]:
        return self.tracer.stack or self._subject.stack()

    def _places(self) -> list[dict[str, Any]]:
        """Return the stack in the game's own files, outermost first, each entry with the path of its variables."""
        with self._scope() as scope:
            paths = {id(frame): f"_stack[{index}]" for index, frame in enumerate(scope.frames)}
        modules = {id(module.namespace): module.name for module in self._codebase.modules}
        own = {module.file for module in self._codebase.modules}
        return [
            {
                "file": code.co_filename,
                "line": self._codebase.current_line(code, frame.f_lineno or code.co_firstlineno),
                "function": code.co_name,
                "variables": paths.get(id(frame)) or f"_modules[{modules.get(id(frame.f_globals))!r}]",
            }
            for frame in self._stack()
            if (code := frame.f_code).co_filename in own
        ]

    def _rows(self, nodes: list[tree.Node], paths: list[str], scope: Scope) -> dict[str, Any]:
        """Return a page for each of NODES, or why there is none, and one row for each of PATHS."""
        pages: list[Any] = []
        for node in nodes:
            try:
                pages.append(self._tree.rows(node, scope))
            except PathError as error:
                pages.append(str(error))
        return {"pages": pages, "rows": [self._tree.row_at(path, scope) for path in paths]}

    def _source(self, files: list[str], scope: Scope) -> dict[str, str]:
        """Return the source of FILES as the game is running it, in base 64."""
        sources = {file: self._codebase.source_of(file) for file in files}
        return {file: base64.b64encode(source).decode() for file, source in sources.items() if source is not None}

    def _reload(self, sources: dict[str, str], scope: Scope) -> dict[str, Any]:
        changed = {file: base64.b64decode(text) for file, text in sources.items()}
        changed = {
            file: source for file, source in changed.items() if self._codebase.source_of(file) not in (None, source)
        }
        return self._codebase.reload(changed, list(self._stack()))


def _sample_in(scope: Scope, request: list[SampleRequest], seconds: float) -> list[Any]:
    """Evaluate watch expressions. At a line stop, one sees that line's locals only if it fails without them."""
    results = sample(request, scope.outer.variables_named, seconds)
    if scope.outer is scope:
        return results
    for index, result in enumerate(results):
        if type(result) is dict and "error" in result and not result.get("is_endless"):
            (results[index],) = sample([request[index]], scope.variables_named, seconds)
    return results


def _check(sources: dict[str, str], scope: Scope) -> dict[str, Any] | None:
    """Return the error of the first source that does not compile in the game's own Python, or None."""
    for file, text in sources.items():
        try:
            compile(base64.b64decode(text), file, "exec", dont_inherit=True)
        except (SyntaxError, ValueError) as error:
            line = getattr(error, "lineno", None) or 1
            return {"error": f"{os.path.basename(file)}:{line}: {summarise(error)}", "file": file, "line": line}
    return None


def _frozen(key: Any) -> Any:
    return tuple(map(_frozen, key)) if type(key) is list else key
