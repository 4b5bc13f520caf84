"""The requests that read and change the game's values."""

import ast
import warnings
from contextlib import suppress
from dataclasses import dataclass, field

from framescope.engine.core.errors import CommandError
from framescope.engine.core.jobs import Job
from framescope.engine.debugger.queries import InspectQuery, LastingPathQuery, ObjectRow, RowsQuery, TreeNode
from framescope.engine.probe.objects.tree import PAGE
from framescope.engine.target.queries import CompletionsQuery, ExpressionCompletionsQuery

from .arguments import (
    Completions,
    DataBreakpointInfo,
    Evaluate,
    Scopes,
    SetExpression,
    SetVariable,
    Variables,
    handles,
)
from .editor import Editor
from .game import Game
from .stack import Handles, Stack
from .stops import Stops
from .wire import Json

_MAX_ITEMS = 10_000  # in one response
_PAST_THE_ITEMS = 2**62  # A node that starts here has only its fields.


@dataclass
class _Container:
    """Something that the editor can open."""

    node: TreeNode | None  # None if its rows are all known already
    item_count: int = 0  # if the editor is to ask for its items a page at a time
    is_property: bool = False  # If so, opening it runs the property.
    rows: dict[str, ObjectRow] = field(default_factory=dict)  # those that the editor has been sent, by name


def _assignment(text: str) -> tuple[str, str] | None:
    """Return the two sides of TEXT if it is a statement such as `x = 3`."""
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings(action="ignore"):
        match ast.parse(text.strip()).body:
            case [ast.Assign(targets=[target], value=value)]:
                return ast.unparse(target), ast.unparse(value)
    return None


class Values:
    """Handles scopes, variables, expressions and their completion."""

    def __init__(self, editor: Editor, game: Game, stack: Stack, stops: Stops) -> None:
        self._editor = editor
        self._game = game
        self._stack = stack
        self._stops = stops
        self._containers: Handles[_Container] = Handles("variables reference")
        stops.on_moved += [self._containers.clear, stack.forget]

    @handles("scopes")
    def scopes(self, arguments: Scopes) -> Job[Json]:
        frame = self._stack.frames.get(arguments.frame_id)
        scopes = {}
        if frame.level is not None:
            module = (yield from self._game.ask(InspectQuery("_globals", frame.level))).path
            if frame.entry.variables != module:
                scopes["Locals"] = _Container(TreeNode(frame.entry.variables))
            scopes["Globals"] = _Container(TreeNode(module))
        if frame.level is None and self._game.status.failure is not None:
            scopes["Locals"] = _Container(
                None, rows={name: ObjectRow(name, "", "", text) for name, text in frame.texts}
            )
        else:
            scopes["Game"] = _Container(TreeNode(""))
        return {
            "scopes": [
                {"name": name, "variablesReference": self._containers.add(container), "expensive": False}
                | ({"presentationHint": "locals"} if name == "Locals" else {})
                for name, container in scopes.items()
            ]
        }

    @handles("variables")
    def variables(self, arguments: Variables) -> Job[Json]:
        container = self._containers.get(arguments.variables_reference)
        rows = yield from self._rows(container, arguments)
        container.rows |= {row.name: row for row in rows}
        return {"variables": [self._variable(row) for row in rows]}

    @handles("setVariable", ordered=True)
    def set_variable(self, arguments: SetVariable) -> Job[Json]:
        path = yield from self._path_of(arguments.variables_reference, arguments.name)
        yield from self._poke(path, arguments.value)
        return self._value((yield from self._game.ask(InspectQuery(path))), "value")

    @handles("setExpression", ordered=True)
    def set_expression(self, arguments: SetExpression) -> Job[Json]:
        return self._value(
            (yield from self._assign(arguments.expression, arguments.value, arguments.frame_id)), "value"
        )

    @handles("evaluate")
    def evaluate(self, arguments: Evaluate) -> Job[Json]:
        text = arguments.expression.strip()
        if arguments.context == "repl" and text[:1] == "+" and text[1:2].isalpha():
            with self._stops.held():
                return {"result": (yield from self._game.run(text[1:])), "variablesReference": 0}
        if arguments.context == "repl" and (sides := _assignment(text)) is not None:
            return self._value((yield from self._assign(*sides, arguments.frame_id)), "result")
        if arguments.context == "hover" and ("(" in text or ":=" in text):
            raise CommandError("pointing at a call does not run it")
        row = yield from self._game.ask(InspectQuery(text, self._stack.level_of(arguments.frame_id)))
        return self._value(row, "result")

    @handles("completions")
    def completions(self, arguments: Completions) -> Job[Json]:
        index = 0 if arguments.line is None else self._editor.line_to_ours(arguments.line) - 1
        units = "".join(arguments.text.split("\n")[index : index + 1]).encode("utf-16-le", "replace")
        length = max(0, arguments.column - self._editor.abilities.columns_start_at1)
        text = units[: 2 * length].decode("utf-16-le", "replace")
        query = CompletionsQuery(text[1:]) if text.startswith("+") else ExpressionCompletionsQuery(text)
        return {"targets": [{"label": word} for word in (yield from self._game.ask(query)).words]}

    @handles("dataBreakpointInfo")
    def data_breakpoint_info(self, arguments: DataBreakpointInfo) -> Job[Json]:
        try:
            if arguments.variables_reference:
                path = yield from self._path_of(arguments.variables_reference, arguments.name)
            else:
                path = yield from self._path_in(arguments.name, arguments.frame_id)
            lasting = yield from self._game.ask(LastingPathQuery(path))
        except CommandError as error:
            return {"dataId": None, "description": str(error)}
        return {"dataId": lasting, "description": lasting, "accessTypes": ["write"], "canPersist": False}

    def _rows(self, container: _Container, wanted: Variables) -> Job[list[ObjectRow]]:
        node = container.node
        end = wanted.start + wanted.count if wanted.count else None
        if node is None:
            return list(container.rows.values())[wanted.start : end]
        if container.is_property:
            return [(yield from self._game.ask(InspectQuery(node.path)))]
        has_items = container.item_count > 0
        if wanted.filter == "indexed" or (has_items and wanted.filter is None and end is not None):
            end = min(end or container.item_count, container.item_count)
            if end - wanted.start > _MAX_ITEMS:
                raise CommandError(f"at most {_MAX_ITEMS:,} items are listed at once")
            nodes = [TreeNode(node.path, first, min(first + PAGE, end)) for first in range(wanted.start, end, PAGE)]
            return (yield from self._pages(nodes))
        if wanted.filter == "named" and has_items:
            node = TreeNode(node.path, _PAST_THE_ITEMS)
        return (yield from self._pages([node]))[wanted.start : end]

    def _pages(self, nodes: list[TreeNode]) -> Job[list[ObjectRow]]:
        pages = (yield from self._game.ask(RowsQuery(tuple(nodes)))).pages
        if error := next((page.error for page in pages if page.error), ""):
            raise CommandError(error)
        return [row for page in pages for row in page.rows]

    def _variable(self, row: ObjectRow) -> Json:
        variable = {"name": row.name, **self._value(row, "value")}
        if row.type == "property" and not row.text:
            reference = self._containers.add(_Container(TreeNode(row.path), is_property=True))
            variable |= {"variablesReference": reference, "presentationHint": {"lazy": True}}
        return variable | {"evaluateName": row.path} if row.path and row.items is None else variable

    def _value(self, row: ObjectRow, key: str) -> Json:
        """Describe ROW, with its text under KEY. An editor that cannot page gets long lists in ranges."""
        value = {key: row.text or row.label or row.type, "type": row.type, "variablesReference": 0}
        if not row.has_children:
            return value
        container = _Container(TreeNode(row.path, *(row.items or ())), row.item_count)
        pages = row.item_count and self._editor.abilities.supports_variable_paging
        counts = {"indexedVariables": min(row.item_count, 2**31 - 1)} if pages else {}
        return {**value, "variablesReference": self._containers.add(container), **counts}

    def _path_of(self, reference: int, name: str) -> Job[str]:
        container = self._containers.get(reference)
        if name not in container.rows and container.node is not None:
            container.rows |= {row.name: row for row in (yield from self._pages([container.node]))}
        row = container.rows.get(name)
        if row is None or not row.path or row.items is not None:
            raise CommandError(f"{name} is not one of the game's values")
        return row.path

    def _path_in(self, expression: str, frame_id: int | None) -> Job[str]:
        row = yield from self._game.ask(InspectQuery(expression, self._stack.level_of(frame_id)))
        if not row.path:
            raise CommandError(f"{expression} is not a path: a name, and then .attribute or [literal] steps")
        return row.path

    def _assign(self, expression: str, literal: str, frame_id: int | None) -> Job[ObjectRow]:
        path = yield from self._path_in(expression, frame_id)
        yield from self._poke(path, literal)
        return (yield from self._game.ask(InspectQuery(path)))

    def _poke(self, path: str, literal: str) -> Job[None]:
        stop = self._game.status.stop
        with self._stops.held():
            try:
                yield from self._game.do("poke", f"{path} = {literal}")
            finally:
                now = self._game.status.stop
                if stop is not None and now is not None and (stop.frame, stop.stack) == (now.frame, now.stack):
                    self._stops.forget_detour()
        if self._editor.abilities.supports_invalidated_event:  # The value may be shown in several places.
            self._editor.event("invalidated", {"areas": ["variables"]})
