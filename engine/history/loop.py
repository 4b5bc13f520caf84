"""Plays a range of frames over and over. A `set` or a `poke` meanwhile applies at the range's start."""

from collections.abc import Callable

from ..core.engine import Engine
from ..core.service import Service
from .seek import Seeker


class Loop(Service):
    """Seeks back to the loop's start whenever the game reaches its end."""

    def __init__(self, engine: Engine, seeker: Seeker) -> None:
        self.attempt = 0  # One drag of a slider is one attempt.
        self.is_sliding: Callable[[], bool] = lambda: False  # whether a slider is still being dragged
        self._engine = engine
        self._seeker = seeker

    def forget(self, frame: int) -> None:
        """Restore the game after an edit at FRAME has changed the frames that it has already run."""
        engine = self._engine
        if engine.replay.loop is None:
            return
        if not self.is_sliding():
            self.attempt += 1
        if frame < engine.frame and engine.replay.divergence is None:
            target = engine.control.seek_target
            self._seeker.go(engine.frame if target is None else target, must_restore=True)

    def needs_every_turn(self) -> bool:
        return self._engine.replay.loop is not None

    def between_frames(self) -> None:
        engine = self._engine
        loop = self._engine.replay.loop
        wants_frames = engine.control.steps_left or (engine.real_time and not engine.control.paused)
        is_moving = engine.control.seek_target is not None or self._seeker.detour is not None
        if loop is None or not wants_frames or is_moving:
            return
        if engine.frame >= loop[1] or (engine.state == "ended" and engine.frame > loop[0]):
            self._seeker.go(loop[0])
