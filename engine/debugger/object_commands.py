"""The commands that look at a game's objects, and pick one."""

import re
from typing import Any

from ..core.commands.registry import Expression, command
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.jobs import Job
from ..probe.frame_request import NodeRequest
from ..probe.objects.paths import PathError, parse_path
from ..probe.objects.type_adapters import PathStep
from ..probe.questions import TreeRow
from .debugger import MAX_NODES, Debugger
from .path_history import PathHistory


def _listed(row: TreeRow) -> dict[str, Any]:
    """Return ROW as the commands list it. The path of a range of items ends in that range."""
    path = row["path"] + row["name"] if "items" in row else row["path"]
    return {"name": row["name"], "path": path, "type": row["type"], "text": row["text"]}


def _listing(rows: list[dict[str, Any]]) -> str:
    width = min(40, max((len(row["name"]) for row in rows), default=0))
    return "\n".join(f"{row['name']:<{width}}  {row['text'] or row['type']}".rstrip() for row in rows) or "nothing"


def _node(path: str) -> NodeRequest:
    """Return the tree node for PATH, which may end in a range of items such as `[100:200]`."""
    items = re.fullmatch(r"(.+)\[(\d{1,18}):(\d{1,18})\]", path)
    return (items[1], int(items[2]), int(items[3])) if items else (path, 0, None)


def steps_of(path: str) -> list[PathStep]:
    """Parse PATH, or raise `CommandError`."""
    try:
        return parse_path(path)
    except PathError as error:
        raise CommandError(str(error)) from None


class ObjectCommands:
    """The commands that list, find and select objects."""

    def __init__(self, engine: Engine, debugger: Debugger) -> None:
        self._engine = engine
        self._debugger = debugger
        self._selection = debugger.selection
        self._sampler = debugger.sampler

    @command("objects", at_line=True, show=_listing)
    def objects(self, path: Expression = "") -> Job[list[dict[str, Any]]]:
        """List what is in the object at PATH, or the places to start from. It runs none of the game's code."""
        answer = yield from self._engine.require_game().answer_to({"kind": "rows", "nodes": [_node(path)], "paths": []})
        (rows,) = answer["pages"]
        if isinstance(rows, str):
            raise CommandError(rows)
        return [_listed(row) for row in rows]

    @command("markChanges", any_time=True)
    def mark_changes(self, *paths: str) -> None:
        """For the next 120 frames, let the Objects panel mark what each frame changes in the objects at PATHS."""
        self._debugger.follow_tree([_node(path) for path in paths[:MAX_NODES] if path])

    @command("find", at_line=True, show=_listing)
    def find(self, *text: str) -> Job[list[dict[str, Any]]]:
        """List the game's values whose name or type, or whose text, has TEXT in it."""
        found = yield from self._engine.require_game().answer_to({"kind": "search", "text": " ".join(text)})
        if not found["is_whole"]:
            self._engine.log.warning("only a part of the game's values was searched, so there may be more")
        return [_listed(row) for row in found["rows"]]

    @command("pick", at_line=True, show=lambda path: path or "nothing is there")
    def pick(self, x: float, y: float) -> Job[str | None]:
        """Select the object at a pixel, and give its path. Again at the same place, it takes the one beneath."""
        selection = self._selection
        game = self._engine.require_game()
        paths = yield from game.answer_to({"kind": "pick", "x": x, "y": y, "camera": selection.camera.value})
        selection.pixel = int(min(max(-1, x), 1 << 20)), int(min(max(-1, y), 1 << 20))
        after = paths.index(selection.path) + 1 if selection.path in paths else 0
        yield from self._select(paths[after % len(paths)] if paths else "")
        return selection.path or None

    @command("select", at_line=True)
    def select(self, path: Expression = "") -> Job[None]:
        """Outline the object at PATH, at every frame. Alone: select nothing."""
        if path:
            steps_of(path)
        yield from self._select(path)

    def _select(self, path: str) -> Job[None]:
        engine = self._engine
        edits_done = len(engine.journal.edits.get(engine.frame, ()))
        self._selection.select(PathHistory(path, engine.frame, edits_done, is_at_line=engine.stop is not None))
        if engine.stop is not None:  # The probe must find the object before the frame goes on.
            yield from self._sampler.sample_and_wait()
