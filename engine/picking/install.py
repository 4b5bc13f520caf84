"""Adds picking to an engine."""

from ..core.engine import Engine
from ..debugger.debugger import Debugger
from ..draws.capture import Captures
from ..history.history import History
from .commands import PickCommands
from .measurer import Measurer


def install(engine: Engine, history: History, debugger: Debugger, captures: Captures) -> None:
    """Register `pick` and `select`, and the service that keeps the outlines in their places."""
    measurer = Measurer(engine, history.seeker, debugger.selection, captures)
    engine.features.add(commands=[PickCommands(engine, debugger, measurer)], services=[measurer])
