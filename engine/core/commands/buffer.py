"""Queues commands and runs them as the engine ticks.

Each source has a queue of its own, so a command that takes time holds up only its own queue.
"""

import json
import traceback
from collections import deque
from collections.abc import Callable, Generator, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..cvars.registry import Cvars
from ..errors import CommandError, FatalError, UnknownNameError
from ..jobs import Job, Yield
from ..log import Log
from . import parser
from .parser import CvarReference, Statement
from .registry import Call, Client, Commands, Shown, Source

MAX_QUEUED = 65536
_STATEMENTS_PER_SLICE = 200
_MAX_ERRORS_IN_A_REPLY = 20
_PRIORITY_QUEUES = ((Source.GAME, None), (Source.BINDS, None))
_SHOWN_SOURCES = (Source.CONSOLE, Source.COMMAND_LINE, Source.BINDS)


@dataclass(frozen=True)
class Reply:
    """The outcome of one request."""

    ok: bool
    frame: int
    result: Any = None
    error: str = ""
    text: str = ""  # the result, for people


@dataclass
class _Request:
    """Statements that run in order and share one reply."""

    statements: Sequence[Statement]
    call: Call
    on_reply: Callable[[Reply], None] | None
    begun: Job[None] | None = None  # a job from `adopt`, which runs in place of statements


@dataclass
class _Queue:
    """The requests of one source, and the progress of the first."""

    requests: deque[_Request] = field(default_factory=deque)
    job: Job[Reply] | None = None  # of the first request
    pause: Yield | None = None


class CommandBuffer:
    """Holds the command queues, and executes their statements."""

    def __init__(
        self, commands: Commands, cvars: Cvars, log: Log, frame: Callable[[], int], may_run: Callable[[bool], bool]
    ) -> None:
        """MAY_RUN returns whether a command can run now. Its argument says whether the command works at a line."""
        self._commands = commands
        self._cvars = cvars
        self._log = log
        self._frame = frame
        self._may_run = may_run
        self._queues: dict[Hashable, _Queue] = {}
        self._cancelling = False
        self.served = 0
        self.serial = 0  # goes up for each statement, and each time that a long script yields to the engine
        self.source: Source | None = None  # of the request that is being advanced
        self.is_catching_up = False  # A long script has yielded, and goes on in the next tick.
        self.hold_for_game: Callable[[Call, str, str], bool] = lambda call, name, text: False
        self.closed = False  # After `quit`, no further statement runs.

    @property
    def busy(self) -> bool:
        """Whether anything is under way that will finish by itself."""
        return any(queue.pause is not Yield.WAIT_FRAMES for queue in self._queues.values())

    @property
    def queue_count(self) -> int:
        return len(self._queues)

    def is_serving(self, source: Source) -> bool:
        """Return whether SOURCE has a request that is not finished."""
        return (source, None) in self._queues

    def parse(self, text: str) -> list[Statement]:
        """Split TEXT into statements. A text that is too long becomes one statement with an error."""
        if len(text) > parser.LONGEST_SCRIPT:
            return [Statement((), error=f"the text is longer than {parser.LONGEST_SCRIPT:,} characters")]
        return list(parser.parse(text, self._commands.expression_index))

    def submit(
        self,
        statements: Sequence[Statement],
        source: Source,
        on_reply: Callable[[Reply], None] | None = None,
        *,
        own_queue: bool = False,
        client: Client | None = None,
    ) -> None:
        """Queue STATEMENTS as one request, with one reply."""
        request = _Request(statements, Call(source, client), on_reply)
        queue = self._queues.get((source, client))
        if queue is not None and len(queue.requests) >= MAX_QUEUED:
            self._reply(request, Reply(False, self._frame(), error=f"the {source} queue is full"))
            return
        # An interrupting command such as `pause` skips a blocked queue, except on the command line, which is a script.
        overtakes = queue is not None and queue.job is not None and source is not Source.COMMAND_LINE
        key = object() if own_queue or (overtakes and self._interrupts(statements)) else (source, client)
        self._queues.setdefault(key, _Queue()).requests.append(request)

    def adopt(self, job: Job[None], source: Source) -> None:
        """Queue a JOB that was started elsewhere and now has to wait."""
        self._queues.setdefault((source, None), _Queue()).requests.append(_Request((), Call(source), None, job))

    def drop(self, client: Client) -> None:
        """Discard CLIENT's requests. Do not call this from inside a command."""
        self._drop(lambda call: call.client is client)

    def drop_games(self) -> None:
        """Discard the game's requests, unless one of them is running."""
        if self.source is not Source.GAME:
            self._drop(lambda call: call.source is Source.GAME)

    def cancel_waiting(self) -> None:
        """Cancel every other request as soon as the current one is done."""
        self._cancelling = True

    def run(self) -> bool:
        """Advance each queue as far as it goes. Return whether the next tick should come without delay."""
        more = False
        self.is_catching_up = False
        # Commands from the last frame's game code and binds run before a script that waited for that frame.
        for key, queue in sorted(self._queues.items(), key=lambda entry: entry[0] not in _PRIORITY_QUEUES):
            more |= self._advance(queue)
            self.source = None
            if not queue.requests:
                self._queues.pop(key, None)
        return more

    def names(self) -> list[str]:
        """Return the names of all commands and cvars, which are what a statement can begin with."""
        return [*(command.name for command in self._commands), *self._cvars.names()]

    def unknown(self, name: str) -> CommandError:
        """Return the error for a NAME that is neither a command nor a cvar."""
        return UnknownNameError("command or cvar", name, self.names)

    def execute(self, statement: Statement, call: Call) -> Job[tuple[Any, str]]:
        """Run one statement without queueing it. Return its result, and that result as text."""
        if statement.error:
            raise CommandError(statement.error)
        name = self._expand(statement.words[0])
        found = self._commands.find(name)
        # A config runs before the game is loaded, and that is what it would be waiting for.
        any_time = found.options.any_time if found is not None else call.source is Source.CONFIG
        while not any_time and not self._may_run(found is None or found.options.at_line):
            yield Yield.WAITING
        words = [self._expand(word) for word in statement.words[1:]]
        if found is None:
            # A cvar's name alone is `help`, and with words after it `set`.
            if self._cvars.find(name) is None:
                if words and self.hold_for_game(call, name, " ".join(words)):
                    return None, ""
                raise self.unknown(name)
            return (yield from self.execute(Statement(("set" if words else "help", name, *words)), call))
        result = found.invoke(call, words)
        if isinstance(result, Generator):
            result = yield from result
        if isinstance(result, Shown):
            return result.result, result.text
        return result, (found.options.show or _as_text)(result)

    def execute_all(
        self, statements: Sequence[Statement], call: Call, on_error: Callable[[Call, Exception], None]
    ) -> Job[tuple[Any, str]]:
        """Run STATEMENTS without queueing them, going on after any that fails.

        Return the last one's result and text. The texts of the others are logged.
        """
        result = None
        text = ""
        for count, statement in enumerate(statements, 1):
            if self.closed or (call.client is not None and call.client.has_quit):
                break
            self.serial += 1
            call = replace(call, line=statement.line) if call.file else call
            if text:
                self._log.write("result", text)
            try:
                result, text = yield from self.execute(statement, call)
            except (CommandError, FatalError) as error:
                result = None
                text = ""
                on_error(call, error)
            if count % _STATEMENTS_PER_SLICE == 0:
                self.serial += 1
                yield Yield.RESCHEDULE
        return result, text

    def execute_appended(self, call: Call, on_error: Callable[[Call, Exception], None]) -> Job[None]:
        """Run the statements that `vstr` has appended to CALL's request."""
        while call.scripting.appended:
            _, text = yield from self.execute_all(*call.scripting.appended.popleft(), on_error)
            if text:
                self._log.write("result", text)
            if call.scripting.scripts_run % _STATEMENTS_PER_SLICE == 0:
                yield Yield.RESCHEDULE

    def _advance(self, queue: _Queue) -> bool:
        progressed = False
        while queue.requests and not self.closed:
            self.source = queue.requests[0].call.source
            if queue.job is None:
                queue.job = self._serve(queue.requests[0])
            try:
                queue.pause = next(queue.job)
                is_rescheduled = queue.pause is Yield.RESCHEDULE
                self.is_catching_up |= is_rescheduled
                return is_rescheduled or progressed
            except StopIteration as done:
                queue.job = None
                queue.pause = None
                progressed = True
                self._reply(queue.requests.popleft(), done.value)
            if self._cancelling:
                self._cancel_all()
        return progressed

    def _serve(self, request: _Request) -> Job[Reply]:
        errors: dict[str, None] = {}
        result = None
        text = ""

        def record_error(call: Call, error: Exception) -> None:
            if len(errors) < _MAX_ERRORS_IN_A_REPLY:
                errors[f"{call.where}: {error}" if call.where else str(error)] = None

        try:
            if request.begun is not None:
                yield from request.begun
            result, text = yield from self.execute_all(request.statements, request.call, record_error)
            if text and request.call.scripting.appended:
                self._log.write("result", text)
                text = ""
            yield from self.execute_appended(request.call, record_error)
        except Exception as error:
            self._log.error(traceback.format_exc().rstrip())
            errors[f"a bug in Framescope: {error!r}"] = None
        return Reply(not errors, self._frame(), result, "; ".join(errors), text)

    def _reply(self, request: _Request, reply: Reply) -> None:
        self.served += 1
        if reply.text and request.call.source in _SHOWN_SOURCES:
            self._log.write("result", reply.text)
        if not reply.ok:
            self._log.error(reply.error)
        if request.on_reply is not None:
            request.on_reply(reply)

    def _drop(self, is_dropped: Callable[[Call], bool]) -> None:
        for key, queue in list(self._queues.items()):
            if queue.requests and is_dropped(queue.requests[0].call):
                if queue.job is not None:
                    queue.job.close()
                queue.requests.clear()
                del self._queues[key]

    def _cancel_all(self) -> None:
        self._cancelling = False
        for queue in list(self._queues.values()):
            if queue.job is not None:
                queue.job.close()
            queue.job = None
            dropped = list(queue.requests)
            queue.requests.clear()
            for request in dropped:
                if request.on_reply is not None:
                    request.on_reply(Reply(False, self._frame(), error="cancelled"))

    def _interrupts(self, statements: Sequence[Statement]) -> bool:
        if len(statements) != 1 or not statements[0].words:
            return False
        found = self._commands.find(statements[0].words[0])
        return found is not None and found.options.interrupts

    def _expand(self, word: str) -> str:
        if not isinstance(word, CvarReference):
            return word
        variable = self._cvars.find(word)
        return "" if variable is None else variable.text


def value_text(value: Any) -> str:
    """Return a string as it is, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _as_text(result: Any) -> str:
    return "" if result is None else value_text(result)
