"""What the debugger's panels ask. Unlike commands, questions change nothing, are not logged, and wait for no queue."""

import base64
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

from ..core.commands.buffer import Reply
from ..core.engine import Engine
from ..core.errors import CommandError, FatalError
from ..core.jobs import Job, Yield, finished
from ..core.service import Service
from ..history.background_replay import BackgroundReplay
from ..probe.source.anchors import text_of
from ..systems.storage.file_io import read_bytes
from .debugger import Debugger
from .hot_reload import LARGEST_SOURCE
from .watch_commands import describe_watch

MAX_NODES = 500
MAX_PLOTS = 4

_MAX_WAITING = 200
_MAX_COLUMNS = 2000


class Questions(Service):
    def __init__(self, engine: Engine, debugger: Debugger, background: BackgroundReplay) -> None:
        self._background = background
        self._engine = engine
        self._debugger = debugger
        self._waiting: list[tuple[Job[Any], Callable[[Reply], None]]] = []
        self._pixels: tuple[int, tuple[int, int, bytes]] | None = None
        self._answers: dict[str, Callable[..., Any]] = {
            "rows": self._rows, "search": self._search, "describe": self._describe, "stack": self._stack,
            "source": self._source, "files": self._files, "overview": self._overview, "plots": self._plots,
            "pixel": self._pixel, "names": self._names,
        }  # fmt: skip

    def add(self, question: str, answer: Callable[..., Any]) -> None:
        """ANSWER takes the question's fields. It returns plain data, or is a job that does."""
        self._answers[question] = answer

    def ask(self, question: str, fields: dict[str, Any], on_reply: Callable[[Reply], None]) -> None:
        if len(self._waiting) >= _MAX_WAITING:
            on_reply(Reply(False, self._engine.frame, error="too many questions are waiting"))
        else:
            self._waiting.append((self._answer(question, fields), on_reply))

    def tick_ended(self) -> None:
        waiting, self._waiting = self._waiting, []
        for job, on_reply in waiting:
            try:
                next(job)
                self._waiting.append((job, on_reply))
            except StopIteration as done:
                on_reply(Reply(True, self._engine.frame, done.value))
            except (CommandError, FatalError) as error:
                on_reply(Reply(False, self._engine.frame, error=str(error)))
            except Exception as error:  # It may have come over a socket, and must not stop the ticks.
                on_reply(Reply(False, self._engine.frame, error=f"the question cannot be answered: {error!r}"))

    def _answer(self, question: str, fields: dict[str, Any]) -> Job[Any]:
        answer = self._answers[question](**fields)
        return (yield from answer if isinstance(answer, Generator) else finished(answer))

    def _of_probe(self, question: str, **fields: Any) -> Job[Any]:
        yield from self._arrival()
        return (yield from self._engine.require_game().answer_to(question, holds=False, **fields))

    def _arrival(self) -> Job[None]:
        """The frames that a seek passes through are not for showing."""
        while self._engine.control.seek_target is not None or self._engine.boot.busy:
            yield Yield.WAITING

    def _rows(self, nodes: list[Any], paths: list[str], marks: bool) -> Job[Any]:
        nodes = [[str(path), int(start), stop and int(stop)] for path, start, stop in nodes[:MAX_NODES]]
        if marks:
            self._debugger.follow_tree([node for node in nodes if node[0]])
        return self._of_probe("rows", nodes=nodes, paths=paths[:MAX_NODES])

    def _search(self, text: str) -> Job[Any]:
        return self._of_probe("search", text=text)

    def _describe(self, path: str, side: int) -> Job[Any]:
        return self._of_probe("describe", path=path, side=min(side, 512))

    def _stack(self) -> Job[Any]:
        return self._of_probe("stack")

    def _files(self) -> list[str]:
        return self._engine.game.sources() if self._engine.game else []

    def _source(self, file: str, known: str) -> Job[dict[str, Any]]:
        """As the game has it at the cursor. The text is left out if its stamp is the KNOWN one."""
        try:
            in_force = yield from self._of_probe("source", files=[file])
        except CommandError:
            in_force = {}
        try:
            on_disk = read_bytes(Path(file), LARGEST_SOURCE)
        except CommandError:
            if file not in in_force:
                raise
            on_disk = base64.b64decode(in_force[file])
        source = base64.b64decode(in_force[file]) if file in in_force else on_disk
        stamp = f"{file} {hash(source)}"
        return {"stamp": stamp, "text": None if stamp == known else text_of(source), "is_outdated": source != on_disk}

    def _overview(self) -> Job[dict[str, Any]]:
        debugger = self._debugger
        debugger.recall()
        yield from self._arrival()
        newest, watches = self._engine.journal.newest, debugger.watches
        return {
            "watches": [describe_watch(watch, self._engine.frame) for watch in watches],
            "breakpoints": [each.described() for each in debugger.breakpoints],
            "has_gaps": any(not watch.endless and watch.first_unknown() < newest for watch in watches),
        }

    def _plots(self, first: int, last: int, columns: int) -> list[dict[str, Any]]:
        self._debugger.recall()
        plotted = [watch for watch in self._debugger.watches if watch.style == "plot" and watch.parts]
        frame = self._background.cursor
        columns = max(1, columns)
        columns = min(columns, _MAX_COLUMNS, last - first + 1)
        return [
            {
                **describe_watch(watch, frame),
                "span": [first, last, columns],
                "ranges": watch.ranges(first, last, columns),
            }
            for watch in plotted[-MAX_PLOTS:]
        ]

    def _pixel(self, x: int, y: int) -> Job[list[int] | None]:
        yield from self._arrival()
        if self._pixels is None or self._pixels[0] != self._engine.revision:
            self._pixels = self._engine.revision, self._engine.require_game().read_pixels()
        width, height, pixels = self._pixels[1]
        return [pixels[3 * (y * width + x) + part] for part in range(3)] if 0 <= x < width and 0 <= y < height else None

    def _names(self) -> Job[dict[str, Any]]:
        if not self._engine.is_on_its_way and not self._engine.boot.busy:
            yield from self._engine.sync_cvars()
        return {
            "commands": [[each.name, each.usage, each.help] for each in self._engine.commands],
            "cvars": [[each.name, each.help or each.text[:80]] for each in self._engine.cvars],
        }
