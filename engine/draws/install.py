"""Adds the capture of draw calls to an engine."""

from typing import Any

from ..core.engine import Engine
from ..debugger.debugger import Debugger
from ..debugger.queries import Questions
from ..history.history import History
from ..native.services import NativeCapture
from ..probe.objects.scope import Scope
from .capture import Captures
from .commands import DrawCommands
from .queries import DrawQuestions


def install(engine: Engine, history: History, debugger: Debugger, questions: Questions) -> None:
    captures = Captures(engine, debugger, history)
    DrawQuestions(captures, history).add_to(questions)
    engine.features.add(commands=[DrawCommands(engine, debugger.selection, captures)], services=[captures])


def new_native_capture(wanted: dict[str, Any], scope: Scope) -> NativeCapture:
    """Begin to record a native game's draw calls. The code for that is imported on first use."""
    from .record_native import DrawCapture

    return DrawCapture(wanted, scope)
