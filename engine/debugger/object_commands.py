"""The commands that look at a game's objects."""

import re
from typing import Any

from ..core.commands.registry import Expression, command
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.jobs import Job
from ..probe.frame_request import NodeRequest
from ..probe.objects.paths import PathError, parse_path, spelt
from ..probe.objects.type_adapters import PathStep
from ..probe.questions import TreeRow
from .debugger import MAX_NODES, Debugger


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


def path_text(steps: list[PathStep]) -> str:
    """Return the path that STEPS spell."""
    path = ""
    for step in steps:
        path = spelt(path, step)
    return path


def steps_of(path: str) -> list[PathStep]:
    """Parse PATH, or raise `CommandError`."""
    try:
        return parse_path(path)
    except PathError as error:
        raise CommandError(str(error)) from None


class ObjectCommands:
    """The commands that list and find objects."""

    def __init__(self, engine: Engine, debugger: Debugger) -> None:
        self._engine = engine
        self._debugger = debugger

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
