"""Adds the capture of draw calls to an engine."""

from ..core.engine import Engine
from ..debugger.debugger import Debugger
from ..history.history import History
from ..native.services import NativeCapture
from ..probe.frame_request import DrawRequest
from ..probe.objects.scope import Scope
from .answers import DrawAnswers
from .capture import Captures
from .commands import DrawCommands


def install(engine: Engine, history: History, debugger: Debugger) -> Captures:
    """Register the commands and queries for draw calls."""
    captures = Captures(engine, debugger, history)
    engine.features.add(
        commands=[DrawCommands(engine, debugger.selection, captures)],
        queries=[DrawAnswers(captures, history)],
        services=[captures],
    )
    return captures


def new_native_capture(request: DrawRequest, scope: Scope) -> NativeCapture:
    """Begin to record a native game's draw calls. The code for that is imported on first use."""
    from .record_native import DrawCapture

    return DrawCapture(request, scope)
