"""The requests about the game's stack, and the source that its functions run."""

import itertools
from contextlib import suppress
from typing import Generic, NamedTuple, TypeVar

from framescope.engine.core.errors import CommandError
from framescope.engine.core.jobs import Job
from framescope.engine.debugger.queries import CurrentLineQuery, SourceQuery, SourceView, StackQuery
from framescope.engine.target.protocol import StackEntry

from .arguments import GetSource, StackTrace, handles
from .editor import Editor
from .game import Game
from .wire import Json

T = TypeVar("T")


class Handles(Generic[T]):
    """Numbers the things that the editor may ask about. No number is used twice, so an expired one is an error."""

    def __init__(self, what: str) -> None:
        self._what = what
        self._numbers = itertools.count(1)
        self._items: dict[int, T] = {}

    def add(self, item: T) -> int:
        number = next(self._numbers)
        self._items[number] = item
        return number

    def get(self, number: int) -> T:
        if number not in self._items:
            raise CommandError(f"there is no {self._what} {number}; the game may have moved since")
        return self._items[number]

    def clear(self) -> None:
        self._items.clear()


class Frame(NamedTuple):
    """One function on the stack."""

    entry: StackEntry
    level: int | None = None  # None if the game cannot be asked about it
    texts: tuple[tuple[str, str], ...] = ()  # its variables as a traceback has them, in that case


class Stack:
    """Handles `stackTrace` and `source`, and knows the frame that each id stands for."""

    def __init__(self, editor: Editor, game: Game) -> None:
        self.frames: Handles[Frame] = Handles("stack frame")
        self._editor = editor
        self._game = game
        self._ids: dict[Frame, int] = {}
        self._loaded: dict[str, SourceView] = {}  # by file: the version that the game was last seen to run
        self._old_texts: Handles[str] = Handles("source")
        self._old_references: dict[str, int] = {}  # by stamp

    def forget(self) -> None:
        self.frames.clear()
        self._ids.clear()

    def level_of(self, frame_id: int | None) -> int | None:
        return None if frame_id is None else self.frames.get(frame_id).level

    @handles("stackTrace")
    def stack_trace(self, arguments: StackTrace) -> Job[Json]:
        frames = (yield from self._frames())[::-1]
        shown = frames[arguments.start_frame :][: arguments.levels or None]
        sources = {}
        for file in dict.fromkeys(frame.entry.file for frame in shown):
            sources[file] = yield from self._source(file)
        rows = []
        for frame in shown:
            file, line, function, _ = frame.entry
            self._ids[frame] = self._ids.get(frame) or self.frames.add(frame)
            row = {"id": self._ids[frame], "name": function, "line": 0, "column": 0}
            column = int(self._editor.abilities.columns_start_at1)
            place = {"source": sources[file], "line": self._editor.line_to_theirs(line), "column": column}
            rows.append(row | place if file else row)
        return {"stackFrames": rows, "totalFrames": len(frames)}

    @handles("source")
    def source(self, arguments: GetSource) -> Json:
        reference = arguments.source_reference or (arguments.source.source_reference if arguments.source else 0)
        return {"content": self._old_texts.get(reference), "mimeType": "text/x-python"}

    def _frames(self) -> Job[list[Frame]]:
        """Return the stack, outermost first."""
        status = self._game.status
        entries = status.stop.stack if status.stop else ()
        if not entries and status.state != "hung":
            with suppress(CommandError):  # Its process has died.
                entries = yield from self._game.ask(StackQuery())
        if entries:
            return [Frame(entry, level) for level, entry in enumerate(entries)]
        if status.failure is not None:
            traceback = status.failure.frames
            return [Frame(StackEntry(each.file, each.line, each.function, ""), None, each.locals) for each in traceback]
        # None of a native game's code runs between frames, but an editor shows variables only for a stack frame.
        file, line = (yield from self._game.ask(CurrentLineQuery())) or ("", 0)
        return [Frame(StackEntry(file, line, f"(after frame {status.frame:,})", ""))]

    def _source(self, file: str) -> Job[Json]:
        """Return the `Source` for FILE. If the game runs another version of it, the editor is given that text."""
        source = self._editor.source(file)
        known = self._loaded.get(file)
        try:
            view = yield from self._game.ask(SourceQuery(file, known.stamp if known else ""))
        except CommandError:
            return source
        view = self._loaded[file] = view._replace(text=known.text) if known and view.text is None else view
        if not view.is_outdated:
            return source
        if view.stamp not in self._old_references:
            self._old_references[view.stamp] = self._old_texts.add(view.text or "")
        origin = "as the game ran it at this frame"
        return {"name": source["name"], "sourceReference": self._old_references[view.stamp], "origin": origin}
