"""Adds the renderer to an engine. GL itself is loaded only by the boot step "gl"."""

from collections.abc import Callable
from typing import NamedTuple

from ..core.engine import Engine
from ..systems.content.search_path import SearchPath
from .call_log import CallLog
from .commands import RenderCommands
from .graphics import GLContext, Graphics


class Rendering(NamedTuple):
    """The parts that other features use."""

    graphics: Graphics
    call_log: CallLog


def install(engine: Engine, files: SearchPath, new_context: Callable[[], GLContext], standalone: bool) -> Rendering:
    """Register the renderer's commands, cvars and call log with ENGINE."""
    graphics = Graphics(engine, new_context)
    call_log = CallLog(engine, files)
    engine.features.add(
        commands=[RenderCommands(engine, graphics, standalone)],
        cvars=[graphics.cvars, call_log.cvars],
        services=[call_log],
    )
    return Rendering(graphics, call_log)
