"""Connects the tools to the SDK's server."""

import base64
import itertools
import time
from collections.abc import Callable
from typing import Any, BinaryIO, NamedTuple

import anyio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from framescope.engine.core.errors import CommandError, near_matches
from framescope.engine.core.spec import VERSION
from framescope.engine.target.protocol import Failure, Status, counted

from .answers import failure_lines, paginate, position_text, shortened, take_output
from .definitions import Answer, Tool, tools_of
from .streams import message_file
from .tools import GameTools

_INSTRUCTIONS = (
    "Framescope runs a Python game frame by frame, and keeps its whole history, so that you can go back to any frame. "
    "To find a bug: open_game, step until it has happened, find its first frame with when, and seek there. "
    "Then who_changed names the line that stored a wrong value, source shows which lines ran in that frame, "
    "and log_at prints what a line saw over the whole past. "
    "Edit the file yourself, and reload with restart to replay the same input on the fix. "
    "Expressions are Python, among the game's variables, which objects lists. "
    "Each answer ends with the frame that the game is at."
)
_PROGRESS_SECONDS = 1


class _PagedAnswer(NamedTuple):
    """The last answer, kept so that asking for its next page does not run the tool again."""

    tool: Tool
    arguments: dict[str, Any]
    pages: list[str]


class ToolServer:
    """Runs the tools one at a time, in a thread, so that the SDK can take a cancellation meanwhile."""

    def __init__(self, game_tools: GameTools) -> None:
        self._game_tools = game_tools
        self._tools = tools_of(game_tools)
        self._turn = anyio.Lock(fast_acquire=True)
        self._last: _PagedAnswer | None = None
        self._told_failure: Failure | None = None

    async def list_tools(
        self, context: ServerRequestContext[Any], request: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool.listing for tool in self._tools.values()])

    async def call_tool(
        self, context: ServerRequestContext[Any], request: types.CallToolRequestParams
    ) -> types.CallToolResult:
        tool = self._tools.get(request.name)
        if tool is None:
            name = request.name[:100]
            hint = near_matches(name, self._tools) or f"; there are: {', '.join(self._tools)}"
            raise MCPError(types.INVALID_PARAMS, f"there is no tool named {name!a}{hint}")
        async with self._turn:
            self._game_tools.on_waiting = _progress_reporter(context)
            return await anyio.to_thread.run_sync(self._call, tool, request.arguments or {})

    def _call(self, tool: Tool, given: dict[str, Any]) -> types.CallToolResult:
        try:
            answer = self._answer(tool, given)
            is_error = False
        except CommandError as error:
            answer = Answer(shortened(str(error)))
            is_error = True
        text = "\n".join(filter(None, [answer.text, *self._footer()]))
        text = text.encode(errors="backslashreplace").decode()  # A game's text may have lone surrogates.
        content: list[types.ContentBlock] = [types.TextContent(text=text)]
        if answer.png:
            content.append(types.ImageContent(data=base64.b64encode(answer.png).decode(), mime_type="image/png"))
        return types.CallToolResult(content=content, is_error=is_error)

    def _answer(self, tool: Tool, given: dict[str, Any]) -> Answer:
        """Return the page that is asked for. Raise `CommandError`, with advice, if the tool fails."""
        arguments, number = tool.split_page(given)
        png = b""
        if number == 1 or self._last is None or self._last[:2] != (tool, arguments):
            call = tool.bind(arguments)
            self._last = None
            try:
                answer = call()
            except CommandError as error:
                raise CommandError(f"{error}\n{self._game_tools.advice_instead() or tool.options.advice}") from None
            text, png = Answer(answer) if isinstance(answer, str) else answer
            self._last = _PagedAnswer(tool, arguments, paginate(text) if tool.options.is_paged else [shortened(text)])
        pages = self._last.pages
        if number > len(pages):
            raise CommandError(f"there is no page {number}; the answer has {counted(len(pages), 'page')}")
        more = f"\n(Page {number} of {len(pages)}. For more, call again with page={number + 1}.)"
        return Answer(pages[number - 1] + (more if number < len(pages) else ""), png)

    def _footer(self) -> list[str]:
        """Return what has happened since the last answer, and where the game stands."""
        script = self._game_tools.script
        if script is None:
            return []
        script.connection.target.poll()  # The game may have been moved from its window.
        lines = take_output(script)
        status = script.status
        if status.failure != self._told_failure:
            self._told_failure = status.failure
            lines += failure_lines(status)
        return lines if script.why_closed else [*lines, position_text(status)]


def _progress_reporter(context: ServerRequestContext[Any]) -> Callable[[Status], None]:
    """Return what a tool's thread calls while it waits. That raises once the client has cancelled the call."""
    counts = itertools.count(1)  # A call may have several stages, and its progress must only grow.
    reported_at = time.monotonic()

    def report(status: Status) -> None:
        nonlocal reported_at
        anyio.from_thread.check_cancelled()
        if time.monotonic() - reported_at >= _PROGRESS_SECONDS:
            reported_at = time.monotonic()
            anyio.from_thread.run(context.session.report_progress, next(counts), None, _activity(status))

    return report


def _activity(status: Status) -> str:
    if status.wants_line:
        return "The game is waiting for a line to be typed in Framescope's console"
    if status.search is not None:
        return f"{status.search[0]}: {status.search[1]:.0%}"
    if status.diagnosing is not None:
        return f"Looking for problems: {status.diagnosing:.0%}"
    return "Loading" if status.loading else f"At frame {status.frame}"


def serve(reader: BinaryIO, writer: BinaryIO) -> None:
    """Speak the protocol until READER ends. Then end the game, unless it was running already."""
    game_tools = GameTools()

    async def run() -> None:
        tools = ToolServer(game_tools)
        server = Server(
            "framescope",
            version=VERSION,
            instructions=_INSTRUCTIONS,
            on_list_tools=tools.list_tools,
            on_call_tool=tools.call_tool,
        )
        lines = message_file(reader, writer)
        async with stdio_server(lines, lines) as (requests, responses):
            await server.run(requests, responses, server.create_initialization_options())

    try:
        anyio.run(run)
    finally:
        game_tools.close()
