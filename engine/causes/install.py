"""Adds `whoChanged` and the questions that follow from it to an engine."""

from ..core.engine import Engine
from ..debugger.line_seeker import LineSeeker
from ..history.history import History
from .commands import CauseCommands
from .replays import TracedReplays


def install(engine: Engine, history: History, lines: LineSeeker) -> None:
    """Register the commands and the query."""
    replays = TracedReplays(engine, history.background, lines)
    commands = CauseCommands(engine, replays)
    engine.features.add(commands=[commands], queries=[commands], services=[replays])
