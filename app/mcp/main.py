"""The `framescope mcp` subcommand."""

import sys
from collections.abc import Sequence
from importlib import metadata

from ..arguments import UsageError
from ..clients.streams import take_standard_streams

_SDK_VERSIONS = "mcp>=2.4,<3"
_HELP = """usage: framescope mcp

Speak the Model Context Protocol on standard input and output, so that a coding
agent can run, rewind and inspect a game. Give this command to the agent as an
MCP server. It then opens a game, or attaches to one, with its open_game tool."""


def run_mcp(words: Sequence[str]) -> int:
    """Serve until the client closes our standard input, and return the exit status."""
    if list(words) in (["-h"], ["--help"]):
        print(_HELP)
        return 0
    if words:
        raise UsageError("mcp takes no arguments. The agent opens a game with its open_game tool.")
    try:
        from .server import serve
    except ImportError as error:
        raise UsageError(_why_no_sdk(error)) from None
    serve(*take_standard_streams())
    return 0


def _why_no_sdk(error: ImportError) -> str:
    try:
        problem = f"its version {metadata.version('mcp')} does not work here ({error})"
    except metadata.PackageNotFoundError:
        problem = "it is not installed"
    return (
        f"mcp needs the official MCP SDK, which is Framescope's `mcp` extra, but {problem}. "
        f'Run: {sys.executable} -m pip install "{_SDK_VERSIONS}"'
    )
