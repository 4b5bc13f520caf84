"""Answers all questions about a game's objects and code, for native and hosted games alike."""

from __future__ import annotations

import base64
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from itertools import dropwhile, takewhile
from types import CodeType, FrameType
from typing import TYPE_CHECKING, Any, Protocol

from .causes.finder import CauseFinder
from .debugging.evaluate import EvaluationError, evaluate
from .debugging.hover import Running, pointed_at
from .debugging.inspecting import inspect
from .debugging.line_pokes import LinePokes
from .debugging.line_tracer import Helpers, Tracer, is_traced, stack_of
from .draw_report import DrawReport
from .errors import summarise
from .frame_request import DrawRequest, FrameRequest, NodeRequest, SampleMode, SampleRequest
from .line_report import StopReport
from .line_request import LinePoke, TraceRequest
from .objects import tree
from .objects.camera import Screen
from .objects.completion import complete
from .objects.following import Follower
from .objects.names_at_line import variables_at
from .objects.paths import PathError, spelt
from .objects.picking import Picker
from .objects.poking import poke
from .objects.sampling import sample
from .objects.scope import Scope
from .objects.type_adapters import PathStep
from .observations import CallsResult, Cost, FollowReport, Observations, SampleResult
from .profiling.calls import CallCounter
from .profiling.instructions import InstructionTracer
from .profiling.meter import Embedding, Meter
from .profiling.places import Places
from .profiling.sampling import LineSampler, StackSampler
from .protocol import assert_never
from .questions import (
    AssetError,
    AssetQuestion,
    AssetResult,
    CompletedWords,
    CompleteQuestion,
    ErrorAnswer,
    HoverQuestion,
    InspectQuestion,
    LinePokeQuestion,
    PlainQuestion,
    ProbeAnswer,
    Question,
    ReloadResult,
    Result,
    Sources,
    StackRow,
    TreeRow,
    TreeRows,
    may_change_game,
)
from .reload.codebase import Codebase, ReloadError
from .snapshots.digest import Digest, timed_digest
from .source.anchors import lines_in
from .tunables.origins import origins_of
from .tunables.ranking import rank
from .tunables.tuner import Constants, Tuner
from .watchdog import call_with_deadline

if TYPE_CHECKING:
    from .problems.diagnosis import Diagnosis

_CONDITION_TIMEOUT_SECONDS = 1
_MIN_TIMEOUT_SECONDS = 5  # for questions that run only our own, bounded code


class Capture(Protocol):
    """Records the draw calls of one frame."""

    def presented(self, scope: Scope) -> None:
        """Take note of the game's values, because it is showing its picture."""

    def finish(self, scope: Scope) -> DrawReport: ...


class Subject(Protocol):
    """Gives the probe access to the game. The host implements it, and so does the adapter for native games."""

    def variables(self) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        """Return the game's globals, extra names that its locals hide, and extra names that hide all others."""

    def stack(self) -> Sequence[FrameType]: ...

    def screen(self) -> Screen: ...

    def capture_draws(self, request: DrawRequest, scope: Scope) -> Capture:
        """Begin to record the draw calls of the frame that is about to run."""

    def swap_asset(self, question: AssetQuestion, scope: Scope) -> AssetResult:
        """Swap in a saved image or sound."""

    def digest(self) -> Digest | None:
        """Hash the game's own state, if that can be done now."""

    def stopped(self, stop: StopReport) -> TraceRequest | None:
        """Tell the engine that the frame has stopped at a line, and wait until it says how to go on."""


class Probe:
    """Answers the engine's questions between frames, and makes the observations that a frame's request asks for."""

    def __init__(self, subject: Subject, codebase: Codebase, embedding: Embedding, constants: Constants | None) -> None:
        self.meter = Meter(embedding)
        self._call_recorder: CallCounter | StackSampler | LineSampler | InstructionTracer | None = None
        self._calls_result: CallsResult | None = None
        self._causes = CauseFinder(codebase, self._scope_with)
        self._line_pokes = LinePokes(codebase, self._poke_again)
        helpers = Helpers(self._stack_rows, subject.stopped, self._causes.watch, self._sample_at_line)
        self.tracer = Tracer(codebase, self._line_pokes, helpers)
        self.diagnosis: Diagnosis | None = None  # only in a process that checks a replay
        self._subject = subject
        self._codebase = codebase
        self._tuner = Tuner(codebase, constants)
        self._capture: Capture | None = None
        self._tree = tree.Tree()
        self._picker = Picker(subject.screen)
        self._follower = Follower()
        self._outer_codes: list[CodeType] = []  # of the stack that the frame began with

    def answer(self, question: Question, seconds: float) -> ProbeAnswer:
        """Answer QUESTION within SECONDS."""
        try:
            if question["kind"] == "observe":
                return {"value": self.after_frame(question["frame"], question["request"])}
            if question["kind"] == "digest":
                return {"value": timed_digest(self._subject.digest)}
            if may_change_game(question):
                self._picker.viewpoint.forget()
            with self._scope() as scope:
                if question["kind"] == "eval":
                    return {
                        "value": evaluate(question["expression"], self._variables(scope, question["level"]), seconds)
                    }
                timeout = seconds if may_change_game(question) else max(seconds, _MIN_TIMEOUT_SECONDS)
                return {"value": call_with_deadline(timeout, lambda: self._result_of(question, scope))}
        except ReloadError as error:
            return {"error": str(error), "file": error.file, "line": error.line}
        except (AssetError, EvaluationError, PathError) as error:
            return {"error": str(error)}
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # A game's metaclass or property may refuse a write.
            return {"error": summarise(error)}

    def before_frame(self, frame: int, request: FrameRequest) -> None:
        """Prepare the observations in REQUEST that must begin before the frame runs."""
        self._tree.forget()
        self._follower.forget()
        self._picker.viewpoint.forget()
        if request and wants_presents(request):
            self._outer_codes = [outer.f_code for outer in self._subject.stack()]
        if "checks" in request and self.diagnosis is not None:
            self.diagnosis.frame_began(frame, request["checks"])
        if "follow" in request:
            with self._scope() as scope, suppress(Exception):
                self._follower.begin(request["follow"], scope)
        if "draws" in request:
            with self._scope() as scope:
                self._capture = self._subject.capture_draws(request["draws"], scope)
        if "tree" in request or ("outlines" in request and request["outlines"]["velocities"]):
            with self._scope() as scope, suppress(Exception):  # Such as a dict that one of its threads is changing.
                if "tree" in request:
                    self._tree.remember(request["tree"], request["spare"], scope)
                if "outlines" in request:
                    self._picker.remember(frame, request["outlines"], scope)

    def presented(self, request: FrameRequest) -> None:
        """Note the values that the picture was drawn with. The game may change them before the frame ends."""
        pairs = zip(self._subject.stack(), self._outer_codes, strict=False)
        outer = [frame for frame, _ in takewhile(lambda pair: pair[0].f_code is pair[1], pairs)]
        viewpoint = self._picker.viewpoint
        with self._scope_with(outer) as scope, suppress(Exception):
            if self._capture is not None:
                self._capture.presented(scope)
            if "outlines" in request:
                path = request["follow"]["path"] if "follow" in request else request["outlines"]["selected"]
                viewpoint.note_presented(request["outlines"]["view"], path, scope)
            if "locate" in request:
                viewpoint.note_presented(request["locate"]["view"], request["locate"]["path"], scope)

    def start_timing(self, frame: int, request: FrameRequest) -> None:
        """Start the profiler, just before the game's code. A frame that is traced or captured is too slow to time.

        If the engine calls the game for each frame, it must do so from within the function that calls this.
        """
        if self.meter.embedding.engine_calls_frames:
            self.meter.stack_root = sys._getframe(1).f_code
        if "causes" in request:
            self._line_pokes.begin(request.get("pokes", []))
            self._causes.begin(request["causes"], self._subject.stack(), self._line_pokes)
        elif "calls" in request:
            self.meter.zones = []
            calls = request["calls"]
            places = Places(self.meter, self._codebase.current_line)
            if "interval" in calls:
                self._call_recorder = StackSampler(self.meter, calls["interval"], calls["phase"])
            elif "line_interval" in calls:
                self._call_recorder = LineSampler(self.meter, places, calls["line_interval"], calls["phase"])
            elif "points" in calls:
                self._call_recorder = InstructionTracer(places, calls["points"], calls["max_seconds"])
            else:
                self._call_recorder = CallCounter(self.meter, calls["max_seconds"])
        elif not is_traced(request) and "draws" not in request:
            self.meter.begin(frame)

    def stop_timing(self) -> Cost | None:
        """Stop the profiler, and return the frame's cost if it was timed."""
        if self._causes.trace is not None:
            self._causes.trace.end()
        calls, self._call_recorder = self._call_recorder, None
        self._calls_result = None if calls is None else calls.finish()
        cost = self.meter.end()
        self.meter.stop()
        return cost

    def after_frame(self, frame: int, request: FrameRequest) -> Observations:
        """Return the observations that REQUEST asks for."""
        observations: Observations = {}
        if "calls" in request and self._calls_result is not None:
            observations["calls"] = self._calls_result
        if "causes" in request and (report := self._causes.take_report(self._subject.stack())) is not None:
            observations["causes"] = report
        capture, self._capture = self._capture, None
        if capture is not None and "draws" in request:
            with self._scope() as scope:
                observations["draws"] = capture.finish(scope)
        if "checks" in request and self.diagnosis is not None:
            with self._scope() as scope:
                if checks := self.diagnosis.frame_ended(request["checks"], scope, self._subject.screen().size):
                    observations["checks"] = checks
        if (followed := self._follow(request)) is not None:
            observations["followed"] = followed
            if "outlines" in request:
                request = {**request, "outlines": {**request["outlines"], "selected": followed["path"]}}
            if "locate" in request:
                request = {**request, "locate": {**request["locate"], "path": followed["path"]}}
        if "samples" in request or "outlines" in request:
            with self._scope() as scope:
                if "samples" in request:
                    observations["samples"] = _sample_in(
                        scope, request["samples"], request["seconds"], request.get("anchors")
                    )
                if "outlines" in request:
                    with suppress(Exception):
                        observations["outlines"] = self._picker.outlines(frame, request["outlines"], scope)
        if "locate" in request:
            with self._scope() as scope, suppress(Exception):
                observations["located"] = self._picker.locate(frame, request["locate"], scope)
        return observations

    def forget(self) -> None:
        """Drop all references to the game's objects, because they have been replaced."""
        self._tree.forget()
        self._picker.forget()
        self._follower.forget()

    def _result_of(self, question: PlainQuestion, scope: Scope) -> Result:  # noqa: RET503
        match question["kind"]:
            case "rows":
                return self._rows(question["nodes"], question["paths"], scope)
            case "search":
                return tree.search(question["text"], scope)
            case "describe":
                return tree.describe(question["path"], question["side"], scope)
            case "complete":
                return self._complete(question, scope)
            case "pick":
                return self._picker.pick(question, scope)
            case "stack":
                return self._stack_rows()
            case "line_counts":
                return self.tracer.counts_in(question["file"]) if self.tracer.stack is not None else []
            case "hover":
                return self._hover(question, scope)
            case "source":
                return self._source(question["files"])
            case "check":
                return _first_compile_error(question["sources"])
            case "reload":
                return self._reload(question["sources"], scope)
            case "asset":
                return self._subject.swap_asset(question, scope)
            case "numbers":
                return self._tuner.state(question["known"])
            case "tune":
                game = self._tuner.live_game(scope, self._stack())
                return self._tuner.tune(question, game)
            case "tunables":
                return rank(question["path"], scope, self._tuner.live_game(scope, self._stack()), self._tuner)
            case "origins":
                game = self._tuner.live_game(scope, self._stack())
                return origins_of(_steps(question["steps"]), scope, game, self._tuner)
            case "value":
                return self._causes.value_now(question["expression"], question["may_evaluate"], scope)
            case "poke":
                poke(_steps(question["steps"]), question["literal"], scope)
                return None
            case "line_poke":
                return self._poke_at_line(question, scope)
            case "inspect":
                return self._inspect(question, scope)
            case "lasting_path":
                return self._causes.lasting_path(question["path"], scope)
            case _:
                assert_never(question)

    def _poke_at_line(self, question: LinePokeQuestion, scope: Scope) -> LinePoke:
        """Poke at the line that the frame is stopped at, and return what a replay needs in order to do the same."""
        frame = self._stack()[-1]
        module = next(module for module in self._codebase.modules if module.file == frame.f_code.co_filename)
        line = self._codebase.current_line(frame.f_code, frame.f_lineno)
        steps = _steps(question["steps"])
        path = reduce(spelt, steps, "")
        if steps[0] == ("name", "_stack") and steps[1:] and type(index := steps[1][1]) is int and index >= 0:
            steps[1] = "item", index - len(scope.frames)  # A replay may have other functions under the game's.
        anchor = "".join(lines_in(module.source)[line - 1 : line])
        done: LinePoke = {
            "path": path,
            "steps": list(steps),
            "literal": question["literal"],
            "at": {"module": module.name, "line": line, "anchor": anchor, "hit": self.tracer.hit_of(frame)},
        }
        self._poke_again(done, frame)
        return done

    def _poke_again(self, edit: LinePoke, frame: FrameType) -> None:
        own = {module.file for module in self._codebase.modules}
        stack = list(dropwhile(lambda outer: outer.f_code.co_filename not in own, stack_of(frame)))
        with self._scope_with(stack) as scope:
            poke(_steps(edit["steps"]), edit["literal"], scope)

    def _sample_at_line(
        self, outer_stack: Sequence[FrameType], stack: Sequence[FrameType], expression: str, mode: SampleMode
    ) -> SampleResult:
        with self._scope_with(stack) as scope:
            scope.stopped_inside(outer_stack)
            return _sample_in(scope, [(mode, expression)], _CONDITION_TIMEOUT_SECONDS, None)[0]

    def _inspect(self, question: InspectQuestion, scope: Scope) -> TreeRow:
        """The function's own names hide those of the rest of the game, which the paths of its objects begin with."""
        level = question["level"]
        variables = {**scope.variables, **self._variables(scope, level)}
        homes = []
        if level is not None:
            frame = self._own_stack()[level]
            for unset in set(frame.f_code.co_varnames) - set(scope.locals_of(frame)):
                variables.pop(unset, None)
            row = self._stack_rows()[level]
            name = next(module.name for module in self._codebase.modules if module.file == row["file"])
            variables["_globals"] = scope.modules[name]
            homes = [row["variables"], f"_modules[{name!r}]"]
        return inspect(question["expression"], variables, homes, scope)

    def _follow(self, request: FrameRequest) -> FollowReport | None:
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
        scope = self._scope_with(self._stack())
        scope.current_line = self._codebase.current_line
        if self.tracer.stack is not None:
            scope.stopped_inside(self.tracer.outer_stack)
        return scope

    def _scope_with(self, stack: Sequence[FrameType]) -> Scope:
        namespace, *layers = self._subject.variables()
        return Scope(namespace, stack, self._codebase.modules, *layers)

    def _stack(self) -> Sequence[FrameType]:
        return self.tracer.stack or self._subject.stack()

    def _own_stack(self) -> list[FrameType]:
        own = {module.file for module in self._codebase.modules}
        return [frame for frame in self._stack() if frame.f_code.co_filename in own]

    def _variables(self, scope: Scope, level: int | None) -> dict[str, Any]:
        """Return the names that an `eval` sees: those of the function at LEVEL, or with None those of them all."""
        extras = {} if self.tracer.exception is None else {"_exception": self.tracer.exception}
        if level is not None:
            return {**scope.variables_in(self._own_stack()[level]), **extras}
        if self.tracer.stack is not None:
            return {**self.tracer.stack[-1].f_globals, **scope.variables, **extras}
        return scope.variables

    def _complete(self, question: CompleteQuestion, scope: Scope) -> CompletedWords:
        file, line = question["line"] or ("", 0)
        module = next((module for module in self._codebase.modules if module.file == file), None)
        scope.variables = variables_at(module, line, scope) if module else self._variables(scope, question["level"])
        return complete(question["text"], scope)

    def _hover(self, question: HoverQuestion, scope: Scope) -> TreeRow | None:
        file = question["file"]
        module = next((module for module in self._codebase.modules if module.file == file), None)
        if module is None:
            return None
        calls = list(zip(self._own_stack(), self._stack_rows(), strict=True))
        running = [
            Running(row["function"], row["line"], row["variables"], frozenset(scope.locals_of(frame)))
            for frame, row in [*calls[question["level"] :][:1], *reversed(calls)]
            if row["file"] == file
        ]
        pointed = pointed_at(module.source, question["line"], question["column"], f"_modules[{module.name!r}]", running)
        if pointed is None:
            return None
        why = pointed.why_unknown
        if pointed.path:
            try:
                return {**tree.describe(pointed.path, 0, scope), "name": pointed.text}
            except PathError as error:
                if "." not in pointed.text and "[" not in pointed.text:  # It is built in, or not yet defined.
                    return None
                why = f"{error}. A property is not run, so use `eval` for one"
        return {"name": pointed.text, "path": "", "type": "", "text": why}

    def _stack_rows(self) -> list[StackRow]:
        """Return the stack in the game's own files, outermost first, each entry with the path of its variables."""
        with self._scope() as scope:
            paths = {id(frame): f"_stack[{index}]" for index, frame in enumerate(scope.frames)}
        modules = {id(module.namespace): module.name for module in self._codebase.modules}
        return [
            {
                "file": frame.f_code.co_filename,
                "line": self._codebase.current_line(frame.f_code, frame.f_lineno or frame.f_code.co_firstlineno),
                "function": frame.f_code.co_name,
                "variables": paths.get(id(frame)) or f"_modules[{modules.get(id(frame.f_globals))!r}]",
            }
            for frame in self._own_stack()
        ]

    def _rows(self, nodes: list[NodeRequest], paths: list[str], scope: Scope) -> TreeRows:
        """Return a page for each of NODES, or why there is none, and one row for each of PATHS."""
        pages: list[list[TreeRow] | str] = []
        for node in nodes:
            try:
                pages.append(self._tree.rows(node, scope))
            except PathError as error:
                pages.append(str(error))
        return {"pages": pages, "rows": [self._tree.row_at(path, scope) for path in paths]}

    def _source(self, files: list[str]) -> Sources:
        """Return the source of FILES as the game is running it, in base 64."""
        sources = {file: self._codebase.source_of(file) for file in files}
        return {file: base64.b64encode(source).decode() for file, source in sources.items() if source is not None}

    def _reload(self, sources: Sources, scope: Scope) -> ReloadResult:
        changed = {file: base64.b64decode(text) for file, text in sources.items()}
        changed = {
            file: source for file, source in changed.items() if self._codebase.source_of(file) not in (None, source)
        }
        before = {module: module.numbers for module in self._codebase.modules if module.file in changed}
        result = self._codebase.reload(changed, list(self._stack()))
        self._tuner.follow_reload(before, self._tuner.live_game(scope, self._stack()))
        return result


def wants_presents(request: FrameRequest) -> bool:
    """Return whether `Probe.presented` should be called in the frame of REQUEST."""
    is_placing = "outlines" in request or "locate" in request or "draws" in request
    return is_placing and "trace" not in request and "calls" not in request


def _sample_in(
    scope: Scope, request: list[SampleRequest], seconds: float, anchors: dict[str, str] | None
) -> list[SampleResult]:
    """Evaluate watch expressions. At a line stop, that line's locals are used only if one fails without them."""
    results = sample(request, scope.outer.variables_named, seconds, anchors)
    if scope.outer is scope:
        return results
    for index, result in enumerate(results):
        if isinstance(result, dict) and "error" in result and not result.get("is_fatal"):
            (results[index],) = sample([request[index]], scope.variables_named, seconds, anchors)
    return results


def _first_compile_error(sources: Sources) -> ErrorAnswer | None:
    """Return the error of the first source that does not compile in the game's own Python, or None."""
    for file, text in sources.items():
        try:
            compile(base64.b64decode(text), file, "exec", dont_inherit=True)
        except (SyntaxError, ValueError) as error:
            line = getattr(error, "lineno", None) or 1
            return {"error": f"{os.path.basename(file)}:{line}: {summarise(error)}", "file": file, "line": line}
    return None


def _steps(sent: list[tuple[str, object]]) -> list[PathStep]:
    return [(step_kind, _with_tuples(key)) for step_kind, key in sent]


def _with_tuples(key: Any) -> Any:
    """Turn the lists in a dictionary's KEY back into the tuples that they were before they were sent as JSON."""
    return tuple(map(_with_tuples, key)) if type(key) is list else key
