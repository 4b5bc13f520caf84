"""Plays a range of frames round and round. A cvar that is set meanwhile is set at its start."""

from collections.abc import Callable

from ..core.engine import Engine
from ..core.service import Service
from .seek import Seeker


class Loop(Service):
    def __init__(self, engine: Engine, seeker: Seeker) -> None:
        self.attempt = 0  # One drag of a slider is one attempt.
        self.is_sliding: Callable[[], bool] = bool  # whether the change before this one left a slider held
        self._engine = engine
        self._seeker = seeker

    def forget(self, frame: int) -> None:
        engine = self._engine
        if engine.replay.loop is None:
            return
        self.attempt += not self.is_sliding()
        if frame < engine.frame and engine.replay.divergence is None:
            self._seeker.go(
                engine.frame if engine.control.seek_target is None else engine.control.seek_target, must_restore=True
            )

    def needs_every_turn(self) -> bool:
        return self._engine.replay.loop is not None

    def between_frames(self) -> None:
        engine, loop = self._engine, self._engine.replay.loop
        wants_frames = engine.control.steps_left or (engine.real_time and not engine.control.paused)
        if loop is None or not wants_frames or engine.control.seek_target is not None:
            return
        if engine.frame >= loop[1] or (engine.state == "ended" and engine.frame > loop[0]):
            self._seeker.go(loop[0])
