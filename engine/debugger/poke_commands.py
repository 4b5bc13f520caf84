"""The commands that poke a value into a game's object, list the pokes, and remove one."""

import re
from typing import Any

from ..core.commands.registry import Call, Expression, Source, command
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.game import Answer
from ..core.jobs import Job, Yield
from ..core.journal.journal import Edit
from ..core.query import answers
from ..probe.line_request import LinePoke
from ..probe.objects.paths import MAX_PATH_LENGTH, PathError, parse_path
from ..probe.objects.poking import MAX_LITERAL_LENGTH
from ..probe.objects.type_adapters import PathStep
from ..probe.questions import Origins
from ..systems.config.undo import UndoStack
from .line_seeker import LineSeeker
from .object_commands import path_text, steps_of
from .poke_offers import PokeOffers
from .pokes import Placed, PokeChange, Pokes
from .queries import PokesQuery, PokeView
from .selection import Selection


def _path_and_literal(text: str) -> tuple[list[PathStep], str]:
    """Split the argument of `poke`. Each gap is tried, because a path may have spaces between brackets."""
    for gap in re.finditer(r"\s*=\s*|\s+", text[: MAX_PATH_LENGTH + 1]):
        if literal := text[gap.end() :].strip():
            try:
                return parse_path(text[: gap.start()]), literal
            except PathError:
                continue
    steps_of(text.split(maxsplit=1)[0] if text.strip() else "")
    raise CommandError("VALUE is missing; usage: poke PATH VALUE")


def _edit(steps: list[PathStep], literal: str) -> Edit:
    return Edit("poke", path_text(steps), {"steps": steps, "literal": literal})


def _listing(rows: list[dict[str, Any]]) -> str:
    lines = [
        f"frame {row['frame']}: {row['path']} = {row['value']}"
        + (f" ({row['place']})" if "place" in row else "")
        + (f" (failed: {row['error']})" if row["error"] else "")
        for row in rows
    ]
    return "\n".join(lines) or "nothing is poked"


class PokeCommands:
    """Provides `poke`, `pokes` and `unpoke`."""

    def __init__(
        self, engine: Engine, pokes: Pokes, selection: Selection, undo: UndoStack, offers: PokeOffers, lines: LineSeeker
    ) -> None:
        self._lines = lines
        self._offers = offers
        self._engine = engine
        self._pokes = pokes
        self._selection = selection
        self._undo = undo

    @command("poke", at_line=True)
    def poke(self, call: Call, path_value: Expression) -> Job[None]:
        """Write a literal into a variable, attribute or item: `poke player.rect.x 40`. In a loop, at its start."""
        engine = self._engine
        steps, literal = _path_and_literal(path_value)
        if len(literal) > MAX_LITERAL_LENGTH:
            raise CommandError(f"a VALUE has at most {MAX_LITERAL_LENGTH:,} characters")
        engine.require_no_failure()
        if engine.stop is not None:
            yield from self._poke_at_line(steps, literal)
            return
        is_users = call.source is not Source.GAME
        loop = engine.replay.loop
        origins: list[Answer[Origins]] = []
        if is_users:  # Answers come in order, so no frame runs between this one and the poke's.
            engine.require_game().ask({"kind": "origins", "steps": steps}, origins.append, holds=True)
        if is_users and loop is not None and loop[0] < engine.frame:
            frame = loop[0]
            path = yield from self._poke_earlier(frame, steps, literal)
        else:
            frame = engine.frame
            path = path_text(steps)
            before = self._pokes.of(path)
            yield from self._write(_edit(steps, literal), is_journalled=True)
            if is_users:
                self._remember(path, before, self._pokes.of(path))
        for answer in origins:
            yield from self._offers.poked(path, frame, literal, None if "error" in answer else answer["value"])

    @command("pokes", at_line=True, show=_listing)
    def list_pokes(self) -> list[dict[str, Any]]:
        """List the pokes in the history, each with the frame that it follows."""
        rows = [poke._asdict() for poke in self._pokes.listed()]
        return [{key: value for key, value in row.items() if value or key != "place"} for row in rows]

    @command("unpoke")
    def unpoke(self, frame_path: Expression) -> Job[None]:
        """Remove a path's pokes, and recompute without them: `unpoke player.x`. `unpoke 40 player.x`: at that frame."""
        numbered = re.fullmatch(r"\s*(\d{1,18})\s+(.+)", frame_path, re.DOTALL)
        path = path_text(steps_of(numbered[2] if numbered else frame_path))
        before = self._pokes.of(path)
        frames = [frame for frame in before if not numbered or frame == int(numbered[1])]
        if not frames:
            where = f" at frame {int(numbered[1])}" if numbered else ""
            raise CommandError(f"{path} is not poked{where}; `pokes` lists the pokes")
        removed: Placed = dict.fromkeys(frames, ())
        if change := self._pokes.change_between(path, before, before | removed):
            self._undo.push(change)
        yield from self._pokes.rewrite(path, removed)

    @answers(PokesQuery)
    def pokes(self, query: PokesQuery) -> tuple[PokeView, ...]:
        return tuple(self._pokes.listed())

    def _poke_at_line(self, steps: list[PathStep], literal: str) -> Job[None]:
        """Poke at the line that the game is stopped at, and journal the poke with that place."""
        engine = self._engine
        path = path_text(steps)
        assert engine.stop is not None
        if engine.stop.route and engine.stop.route[-1].kind == "raise":
            raise CommandError("the game is in the middle of a line that has raised; `stepBack` goes to its start")
        if not engine.stop.hit:  # A replay must know which run of the line this is.
            yield from self._lines.go_again(self._lines.now(), counts_lines=True)
        is_loading = engine.stop.frame == 0
        before = self._pokes.of(path)
        replies: list[Answer[LinePoke]] = []

        def take(answer: Answer[LinePoke]) -> None:
            if "value" in answer:
                done = answer["value"]
                value = {"steps": done["steps"], "literal": literal, "at": done["at"], "is_loading": is_loading}
                engine.replay.record_at_line(Edit("poke", path, value))
                engine.notify_game_changed(is_ready=False)
            replies.append(answer)

        engine.require_game().ask({"kind": "line_poke", "steps": steps, "literal": literal}, take, holds=True)
        while not replies:
            yield Yield.WAITING
        if "error" in replies[0]:
            raise CommandError(f"{path}: {replies[0]['error']}")
        self._remember(path, before, self._pokes.of(path))

    def _poke_earlier(self, frame: int, steps: list[PathStep], literal: str) -> Job[str]:
        """Poke at the loop's first FRAME, in place of the pokes of that path from there on. Return the path there."""
        engine = self._engine
        edit = _edit(self._steps_at(frame, steps), literal)
        path = edit.name
        yield from self._write(_edit(steps, literal), is_journalled=False)  # Most mistakes show here, with no replay.
        before = self._pokes.of(path)
        placed: Placed = {later: () for later in before if later > frame}
        placed[frame] = ((len(engine.journal.edits.get(frame, ())), edit),)
        try:
            yield from self._pokes.rewrite(path, placed)
        finally:  # Even if the replay stopped short, the poke is in the history.
            error = engine.replay.redo_errors.get((frame, path))
            if error is None:
                self._remember(path, before, self._pokes.of(path))
        if error is not None:
            yield from self._pokes.rewrite(path, {at: before.get(at, ()) for at in placed})
            raise CommandError(f"{path}: {error} at frame {frame}, where the loop starts. `loop` alone ends the loop")
        return path

    def _steps_at(self, frame: int, steps: list[PathStep]) -> list[PathStep]:
        """Return the path as it was at FRAME. The selected object may have had another index in its list then."""
        selected = self._selection.path
        if not selected or steps[: len(prefix := steps_of(selected))] != prefix:
            return steps
        earlier = self._selection.paths.path_at(frame)
        if earlier == "":
            raise CommandError(f"{selected} is not there yet at frame {frame}, where the loop starts")
        return steps if earlier is None else [*steps_of(earlier), *steps[len(prefix) :]]

    def _write(self, edit: Edit, is_journalled: bool) -> Job[None]:
        """Apply the poke EDIT to the game as it stands."""
        engine = self._engine
        replies: list[Answer[None]] = []

        def take(answer: Answer[None]) -> None:
            if "value" in answer and is_journalled:
                engine.record_edit(edit)
                engine.replay.redo_errors.pop((engine.frame, edit.name), None)
            replies.append(answer)

        steps, literal = edit.value["steps"], edit.value["literal"]
        engine.require_game().ask({"kind": "poke", "steps": steps, "literal": literal}, take, holds=True)
        while not replies:
            yield Yield.WAITING
        if "error" in replies[0]:
            raise CommandError(f"{edit.name}: {replies[0]['error']}")

    def _remember(self, path: str, before: Placed, after: Placed) -> None:
        """Put a poke on the undo stack. It merges with the last change, if that poked PATH at the same frame."""
        change = self._pokes.change_between(path, before, after)
        if change is None:
            return
        last = self._undo.last
        is_same_place = isinstance(last, PokeChange) and (last.run, last.path) == (change.run, path)
        if isinstance(last, PokeChange) and is_same_place and last.frame == change.frame and last.after[last.frame]:
            self._undo.undoable.pop()
            change.before |= last.before
            change.after = last.after | change.after
        self._undo.push(change)
