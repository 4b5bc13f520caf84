"""Captures the cursor's frame to see which objects it drew, and tells the selection how to follow them."""

import math
from typing import TYPE_CHECKING

from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.jobs import Job
from ..core.service import Service
from ..debugger.selection import Measurement, Selection
from ..draws.capture import Captures
from ..history.divergence_causes import suspect_code
from ..history.seek import Seeker

if TYPE_CHECKING:
    from .scene import Scene

MAX_FRAMES_FROM_START = 600  # that are replayed for a pick, in a game that has no checkpoints
# The same for a click in a game that draws with OpenGL. It has no checkpoints on a GPU, and its rects may say nothing.
MAX_GL_FRAMES_FROM_START = 18_000

_FRAMES_TRUSTED = 30  # Further from the measured frame, a paused game is measured again.
_REST_MS = 400  # It must have been paused at one frame for this long, so that scrubbing stays quick.
_MAX_MEASURES_IN_PLAY = 2  # for one selection, since each interrupts the game for a moment


class Measurer(Service):
    """Measures on request, and again by itself when what is shown over the game may have drifted."""

    def __init__(self, engine: Engine, seeker: Seeker, selection: Selection, captures: Captures) -> None:
        self._engine = engine
        self._seeker = seeker
        self._selection = selection
        self._captures = captures
        self._scene: Scene | None = None
        self._why_unknown = ""
        self._version: tuple[int, int, int] | None = None  # of the last capture, even if it failed
        self._asked: list[str] = []  # the paths that it looked out for
        self._other_path = ""  # that a feature wants followed, besides the selection and the trails
        self._job: Job[None] | None = None
        self._rest: tuple[object, float] = None, math.inf  # where the game is resting, and since when
        self._measures_in_play = 0
        selection.measure = self.measure

    def capture(self, is_for_pick: bool = False) -> Job[tuple["Scene | None", str]]:
        """Return the cursor's frame as a scene, or else None and the reason why its drawing is not known."""
        if why := self._why_not_replay(is_for_pick):
            return None, why
        wanted = self._wanted_paths()
        scene = self._scene
        lacks_a_path = scene is not None and any(not (path in self._asked or scene.has_drawn(path)) for path in wanted)
        is_dropped = scene is None and not self._why_unknown
        if self._version != self._captures.version or lacks_a_path or is_dropped:
            self._scene = None
            self._selection.drop_drawn_rect()
            try:
                self._scene = yield from self._replay(wanted)
            except CommandError as error:
                self._why_unknown = str(error)
            self._version = self._captures.version
            self._asked = wanted
        return self._scene, self._why_unknown

    def measure(self, path: str = "") -> Job[None]:
        """Learn how the world maps to the screen, and where the selection, the trails and PATH are drawn."""
        self._other_path = path or self._other_path
        self._measures_in_play = 0
        yield from self.capture()
        self.publish()

    def publish(self) -> None:
        """Give the selection what the capture of the cursor's frame shows, if there is one."""
        scene = self._scene
        selection = self._selection
        if scene is None or self._version != self._captures.version or self._why_not_replay(is_for_pick=True):
            return
        paths = self._wanted_paths()
        trackings = {path: tracking for path in paths if (tracking := scene.tracking(path)) is not None}
        rect = scene.drawn_rect(selection.path)
        previous = selection.measurement
        selected = trackings.get(selection.path)
        if rect is None and previous is not None:  # It is not drawn just now, so what is known of it still holds.
            selected = previous.selected
        rule = next((tracking["rule"] for tracking in trackings.values()), selected and selected["rule"])
        is_untracked = rect is not None and selected is None
        frame = self._captures.version[0]
        in_3d = frozenset(filter(scene.has_depth, paths))
        selection.set_measurement(
            Measurement(frame, rule or scene.common_rule(), trackings, selected, rect, is_untracked, in_3d)
        )

    def tick_ended(self) -> None:
        if self._scene is not None and self._version != self._captures.version:
            self._selection.drop_drawn_rect()
            self._scene = None

    def between_frames(self) -> None:
        if self._job is None and self._selection.is_shown and self._is_due():
            self._job = self._measure_again()
        if self._job is not None:
            try:
                next(self._job)
            except StopIteration:
                self._job = None

    def _measure_again(self) -> Job[None]:
        self._measures_in_play += self._engine.is_running_freely
        yield from self.capture()
        self.publish()

    def _is_due(self) -> bool:
        """Return whether to measure now, unasked."""
        engine = self._engine
        selection = self._selection
        if not selection.has_outlines() or selection.camera.value:
            return False
        version = self._captures.version
        if version == self._version and self._scene is not None:
            return False
        is_busy = engine.buffer.queue_count or engine.control.steps_left or engine.control.seek_target is not None
        has_failed = self._why_unknown and self._version is not None and self._version[1] == engine.run
        if is_busy or has_failed or self._seeker.detour or self._seeker.why_restarts or self._why_not_replay():
            return False
        measurement = selection.measurement
        is_urgent = measurement is None or selection.is_in_doubt
        if not engine.control.paused:
            return is_urgent and engine.is_running_freely and self._measures_in_play < _MAX_MEASURES_IN_PLAY
        now = engine.time.real_ms()
        if self._rest[0] != version:
            self._rest = version, now
        is_stale = measurement is not None and (
            measurement.is_untracked or abs(engine.frame - measurement.frame) > _FRAMES_TRUSTED
        )
        return (is_urgent or is_stale) and now - self._rest[1] >= _REST_MS

    def _wanted_paths(self) -> list[str]:
        """Return the paths to follow. The first that can be followed decides what the world is."""
        paths = [*self._selection.trailed_expressions(), self._selection.path, self._other_path]
        return [path for path in dict.fromkeys(paths) if path]

    def _why_not_replay(self, is_for_pick: bool = False) -> str:
        """Return why the cursor's frame cannot be run again without harm, or ""."""
        engine = self._engine
        seeker = self._seeker
        game = engine.game
        if game is None or engine.boot.failure or engine.failure is not None:
            return "the game has stopped"
        if engine.stop is not None:
            return "a frame is stopped at a line"
        if not engine.frame:
            return "no frame has run yet"
        if seeker.found is not None or engine.replay.divergence is not None:
            return "the game does not replay the same"
        is_poked = any(edit.kind == "poke" for edit in engine.journal.edits.get(engine.frame, ()))
        if is_poked and game.capabilities.has_draw_lists:
            return "a poke has changed the picture since the frame ran"
        if seeker.why_restarts:  # Only a game in a process of its own can be set aside meanwhile.
            can_wait = game.capabilities.has_own_process and not suspect_code(engine)
            limit = MAX_GL_FRAMES_FROM_START if is_for_pick and "renderer" in game.facts() else MAX_FRAMES_FROM_START
            if not can_wait or engine.frame > limit:
                return f"seeing the draw calls would take a restart, as {seeker.why_restarts}"
        return ""

    def _replay(self, paths: list[str]) -> Job["Scene"]:
        from .scene import Scene  # Most runs pick nothing, and start sooner without it.

        self._why_unknown = ""
        frame = yield from self._captures.replay(self._engine.frame, "", paths)
        if frame.owners is None or not frame.calls:
            raise CommandError(f"the picture is made by {frame.hidden_by or 'no draw calls that could be followed'}")
        return Scene(frame, frame.owners)
