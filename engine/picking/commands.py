"""The commands that select an object."""

import math
from contextlib import suppress

from ..core.commands.registry import Expression, Shown, command
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.jobs import Job
from ..debugger.debugger import Debugger
from ..debugger.object_commands import steps_of
from ..debugger.path_history import PathHistory
from ..probe.view_rules import Four
from .measurer import Measurer
from .scene import Scene


class PickCommands:
    """Selects an object by a pixel or by its path."""

    def __init__(self, engine: Engine, debugger: Debugger, measurer: Measurer) -> None:
        self._engine = engine
        self._selection = debugger.selection
        self._sampler = debugger.sampler
        self._measurer = measurer

    @command("pick", at_line=True)
    def pick(self, x: float, y: float) -> Job[Shown]:
        """Select the object that was drawn at a pixel, and give its path. Again there, it takes the one beneath."""
        selection = self._selection
        self._engine.require_game()
        pixel = math.floor(min(max(-1, x), 1 << 20)), math.floor(min(max(-1, y), 1 << 20))
        scene, why_unknown = yield from self._measurer.capture(is_for_pick=True)
        self._measurer.publish()
        by_bounds = yield from self._paths_by_bounds(x, y, scene, like=[])
        paths = by_bounds if scene is None else scene.paths_at(*pixel, by_bounds)
        calls = [] if scene is None else scene.calls_at(*pixel)
        if scene is not None and calls and paths and not scene.has_drawn(paths[0]):
            # No object was found for what is drawn there. A rect stands in for one only if it fits that drawing.
            fitting = yield from self._paths_by_bounds(x, y, scene, like=[area[:] for _, area in calls])
            first = [path for path in fitting if path in paths] or [""]  # With none, the first click selects nothing.
            paths = list(dict.fromkeys([*first, *paths]))
        current = selection.path if scene is None else scene.usual_path(selection.path)
        is_again = current in paths and bool(current or selection.pixel == pixel)
        after = paths.index(current) + 1 if is_again else 0
        path = paths[after % len(paths)] if paths else ""
        selection.pixel = pixel
        self._choose(path)
        self._measurer.publish()
        yield from self._find_at_line()
        text = (yield from self._described(path)) if path else "nothing is there"
        if scene is None:
            text += f", going by rects, because {why_unknown}"
        elif path and not scene.has_drawn(path):
            text += ", going by its rect, because no draw call of this frame was made for it"
        elif not path and calls:
            text = f"no object was found for {calls[0][0]}, which drew that pixel"
        return Shown(selection.path or None, text)

    @command("select", at_line=True)
    def select(self, path: Expression = "") -> Job[None]:
        """Outline the object at PATH, at every frame. Alone: select nothing."""
        if path:
            steps_of(path)
        self._choose(path)
        yield from self._find_at_line()
        if path:
            yield from self._measurer.measure()

    def _paths_by_bounds(self, x: float, y: float, scene: Scene | None, like: list[Four]) -> Job[list[str]]:
        """Ask for the objects whose own rects hold a pixel. With areas in LIKE, a rect must also fit one of those."""
        view = self._selection.view_of("")
        return self._engine.require_game().answer_to(
            {"kind": "pick", "x": x, "y": y, "view": view, "is_drawing_known": scene is not None, "like": like}
        )

    def _choose(self, path: str) -> None:
        engine = self._engine
        edits_done = len(engine.journal.edits.get(engine.frame, ()))
        self._selection.select(PathHistory(path, engine.frame, edits_done, is_at_line=engine.stop is not None))

    def _find_at_line(self) -> Job[None]:
        if self._engine.stop is not None:  # The probe must find the object before the frame goes on.
            yield from self._sampler.sample_and_wait()

    def _described(self, path: str) -> Job[str]:
        """Return PATH, after the object's label if the path does not name it."""
        with suppress(CommandError):
            row = yield from self._engine.require_game().answer_to({"kind": "describe", "path": path, "side": 1})
            if "label" in row:
                return f"{row['label']}: {path}"
        return path
