"""The requests that launch a game or attach to one, move it, and leave it."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from framescope.engine.core.errors import CommandError
from framescope.engine.core.jobs import Job, Yield
from framescope.engine.target.protocol import Reply, Source

from ..clients.connection import attach, launch
from .arguments import Arguments, Attach, Cancel, Disconnect, Initialize, Launch, Restart, handles
from .breakpoints import EXCEPTION_FILTERS, Breakpoints
from .editor import THREAD, Editor
from .game import Game
from .stops import Stops
from .wire import Json

_CAPABILITIES = {
    "supportsConfigurationDoneRequest": True,
    "supportsConditionalBreakpoints": True,
    "supportsHitConditionalBreakpoints": True,
    "supportsLogPoints": True,
    "supportsDataBreakpoints": True,
    "exceptionBreakpointFilters": EXCEPTION_FILTERS,
    "supportsExceptionFilterOptions": True,
    "supportsExceptionInfoRequest": True,
    "supportsStepBack": True,
    "supportsRestartRequest": True,
    "supportsTerminateRequest": True,
    "supportsEvaluateForHovers": True,
    "supportsSetVariable": True,
    "supportsSetExpression": True,
    "supportsCompletionsRequest": True,
    "supportsDelayedStackTraceLoading": True,
    "supportsCancelRequest": True,
}
_DETACH_TIMEOUT_SECONDS = 30  # for a game that is in a slow frame


def command_line(launched: Launch) -> list[str]:
    """Return the `framescope` command line that opens the game of a launch request, paused."""
    if (launched.program is None) == (launched.module is None):
        raise CommandError("give either `program`, which is the game's script, or `module`")
    replay = launched.replay and os.path.join(launched.cwd or "", launched.replay)
    options = {"--cwd": launched.cwd, "--python": launched.python, "--replay": replay, "--seed": launched.seed}
    options["--toolkit"] = launched.toolkit
    words = ["--paused", *(f"{name}={value}" for name, value in options.items() if value not in (None, ""))]
    if launched.program is None:
        words.append(f"-m={launched.module}")
    else:
        words.append(os.path.join(".", launched.program) if launched.program[:1] in "+-" else launched.program)
    if launched.headless:
        words += ["--headless", "+status"]  # With any command, a native game skips its menu, which nobody could see.
    return [*words, "--", *launched.args]


class Session:
    """Handles the requests about the session's life, and those that move the game."""

    def __init__(
        self, editor: Editor, game: Game, breakpoints: Breakpoints, stops: Stops, start: Callable[[Job[None]], None]
    ) -> None:
        """START runs a job once the present request has been answered."""
        self.is_over = False
        self._editor = editor
        self._game = game
        self._breakpoints = breakpoints
        self._stops = stops
        self._start = start
        self._launched: Launch | None = None
        self._is_configured = False
        stops.on_ended = self._end

    @handles("initialize", ordered=True)
    def initialize(self, arguments: Initialize) -> Json:
        def announce() -> Job[None]:
            yield from ()
            self._editor.event("initialized")

        self._editor.abilities = arguments
        self._start(announce())
        return _CAPABILITIES

    @handles("launch", ordered=True)
    def launch(self, arguments: Launch) -> Job[None]:
        self._require_no_game()
        yield from self._launch(arguments)

    @handles("attach", ordered=True)
    def attach(self, arguments: Attach) -> Job[None]:
        self._require_no_game()
        self._game.connection = attach(arguments.port, Path(arguments.token_file) if arguments.token_file else None)
        yield from self._follow_new_game()

    @handles("configurationDone", ordered=True)
    def configuration_done(self, _: Arguments) -> None:
        self._is_configured = True

    @handles("restart", ordered=True)
    def restart(self, arguments: Restart) -> Job[None]:
        launched = self._launched
        wanted = arguments.arguments or launched
        if launched is None or wanted is None or (wanted == launched and not launched.replay and self._game.connection):
            self._move(self._load("restart"))
        else:  # Its settings have changed, it has ended, or `restart` would drop its recording.
            command_line(wanted)
            self.leave_game()
            yield from self._launch(wanted)

    @handles("terminate")
    def terminate(self, _: Arguments) -> None:
        self.leave_game()
        self._editor.event("terminated")

    @handles("disconnect")
    def disconnect(self, arguments: Disconnect) -> None:
        self.leave_game(resumes=not arguments.suspend_debuggee)
        self.is_over = True

    @handles("threads")
    def threads(self, _: Arguments) -> Json:
        return {"threads": [{"id": THREAD, "name": "Game"}]}

    @handles("continue", ordered=True)
    def resume(self, _: Arguments) -> Json:
        self._go_forwards("resume")
        return {"allThreadsContinued": True}

    @handles("next", ordered=True)
    def step_over(self, _: Arguments) -> None:
        self._go_forwards("stepOver")

    @handles("stepIn", ordered=True)
    def step_into(self, _: Arguments) -> None:
        self._go_forwards("stepInto")

    @handles("stepOut", ordered=True)
    def step_out(self, _: Arguments) -> None:
        self._go_forwards("stepOut")

    @handles("stepBack", ordered=True)
    def step_back(self, _: Arguments) -> None:
        self._move(self._transport("stepBackOver"))

    @handles("reverseContinue", ordered=True)
    def reverse_continue(self, _: Arguments) -> None:
        self._move(self._transport("reverseContinue"))

    @handles("pause")
    def pause(self, _: Arguments) -> None:
        self._move(self._transport("pause"))

    @handles("cancel")
    def cancel(self, arguments: Cancel) -> Job[None]:
        if arguments.progress_id is not None and self._game.status.search is not None:
            yield from self._transport("pause")

    def leave_game(self, resumes: bool = True) -> None:
        """End a game that we have launched. One that we attached to loses our breakpoints, and RESUMES."""
        connection, self._game.connection = self._game.connection, None
        if connection is None:
            return
        with connection, suppress(TimeoutError):
            if connection.child is None:
                target = connection.target
                commands: list[tuple[str, ...]] = [("unbreak", str(number)) for number in self._breakpoints.numbers()]
                if resumes and target.status().state == "paused":
                    commands.append(("resume",))
                replies: list[Reply] = []
                for words in commands:  # As a panel's, they wait for none of our own commands that are under way.
                    target.send(*words, source=Source.PANELS, on_reply=replies.append)
                connection.wait_until(lambda: len(replies) == len(commands), _DETACH_TIMEOUT_SECONDS)

    def _require_no_game(self) -> None:
        if self._game.connection is not None:
            raise CommandError("this session has a game already")

    def _launch(self, launched: Launch) -> Job[None]:
        try:
            words = command_line(launched)
            self._game.connection = launch(words, real_time=True, configures=True, variables=launched.env)
        except ValueError as error:  # Such as a null character in a path.
            raise CommandError(f"cannot launch the game: {error}") from None
        self._launched = launched
        self._breakpoints.are_ignored = launched.no_debug
        yield from self._follow_new_game()

    def _follow_new_game(self) -> Job[None]:
        def begin() -> Job[None]:
            while not self._is_configured:
                yield Yield.WAITING
            if self._launched is not None:
                yield from self._load("beginLoading")

        self._stops.follow_new_game()
        with self._stops.held():
            yield from self._breakpoints.set_in_new_game()
            self._move(begin())

    def _load(self, command: str) -> Job[None]:
        """Load the game by COMMAND, and let it run unless it has stopped or is to."""
        launched = self._launched or Launch()
        # No frame may run before it is known whether one should. A stuck frame would keep the reply waiting.
        self._game.target.send("pause", source=Source.PANELS)
        yield from self._transport(command)
        status = self._game.status
        if status.stop is not None or status.state != "paused":
            return
        if launched.stop_on_entry and not launched.no_debug:
            self._stops.rename_stop()
        elif launched.replay:  # It plays as fast as it can, up to a breakpoint or its last whole frame.
            yield from self._transport("step", str(status.newest))
            if self._game.status.stop is None:
                self._stops.rename_stop()
        else:
            yield from self._transport("resume")

    def _go_forwards(self, command: str) -> None:
        def end() -> Job[None]:
            yield from ()
            self._end(1)

        self._move(end() if self._game.status.state == "crashed" else self._transport(command))

    def _transport(self, *words: str) -> Job[None]:
        yield from self._game.do(*words, source=Source.TRANSPORT)

    def _move(self, job: Job[None]) -> None:
        """Run JOB after the response. The editor then hears where the game stops, even if it has not moved."""
        connection = self._game.connection
        target = self._game.target
        failure = target.status().failure

        def move() -> Job[None]:
            with self._stops.held():
                try:
                    yield from job
                except CommandError as error:
                    has_just_failed = target.status().failure not in (None, failure)  # That is reported as a stop.
                    if self._game.connection is connection and target.is_open and not has_just_failed:
                        self._editor.output("important", str(error))

        self._stops.expect_stop()
        self._start(move())

    def _end(self, exit_code: int) -> None:
        self.leave_game()
        self._editor.event("exited", {"exitCode": exit_code})
        self._editor.event("terminated")
