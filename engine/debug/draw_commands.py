"""The commands that say what a frame drew."""

from ..core.engine import Engine
from ..debugger.debugger import Debugger
from ..history.history import History
from ..render.graphics import Graphics
from .questions import Questions


class DrawCommands:
    def __init__(
        self, engine: Engine, debugger: Debugger, history: History, graphics: Graphics, questions: Questions
    ) -> None:
        self._engine = engine
