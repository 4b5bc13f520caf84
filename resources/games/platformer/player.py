"""How Ember runs and jumps."""

import math

from framescope.engine import GameEngine

from . import tuning
from .level import TILE, Level

WIDTH, HEIGHT = 16, 20
_MAX_FALL_SPEED = 900.0


class Player:
    """Ember's position, speed and jump timers."""

    def __init__(self, level: Level) -> None:
        x, y = level.start
        self.x, self.y = float(x), float(y + TILE - HEIGHT)
        self.vx = self.vy = 0.0
        self.facing = 1
        self.on_ground = True
        self.air_jumps_used = 0
        self.since_ground = 0.0
        self.since_press = math.inf

    def update(self, engine: GameEngine, level: Level) -> str:
        """Move by one frame. Return the sound to play: "jump", "land" or ""."""
        self._run(engine)
        jumped = self._jump(engine)
        rising = self.vy < 0 and engine.input.held("_jump")
        pull = tuning.gravity.value * (1 if rising else tuning.fall_boost.value)
        self.vy = min(self.vy + pull * engine.dt, _MAX_FALL_SPEED)
        was_on_ground = self.on_ground
        self._move(level, self.vx * engine.dt, self.vy * engine.dt)
        if jumped:
            return "jump"
        return "land" if self.on_ground and not was_on_ground else ""

    def touches(self, x: float, y: float, width: float, height: float) -> bool:
        """Return whether Ember overlaps a box."""
        return x - WIDTH < self.x < x + width and y - HEIGHT < self.y < y + height

    def _run(self, engine: GameEngine) -> None:
        direction = engine.input.held("_right") - engine.input.held("_left")
        self.facing = direction or self.facing
        max_change = tuning.acceleration.value * (1 if self.on_ground else tuning.air_control.value) * engine.dt
        self.vx += max(-max_change, min(max_change, direction * tuning.run_speed.value - self.vx))

    def _jump(self, engine: GameEngine) -> bool:
        """Jump if the key was pressed recently and Ember is, or just was, on the ground, or has an air jump."""
        pressed = engine.input.pressed("_jump")
        self.since_press = 0.0 if pressed else self.since_press + engine.dt
        self.since_ground = 0.0 if self.on_ground else self.since_ground + engine.dt
        if self.on_ground:
            self.air_jumps_used = 0
        if self.since_ground * 1000 > tuning.coyote_ms.value or self.since_press * 1000 > tuning.buffer_ms.value:
            if not pressed or self.air_jumps_used >= tuning.air_jumps.value:
                return False
            self.air_jumps_used += 1
        self.vy = -tuning.jump_speed.value
        self.since_ground = self.since_press = math.inf
        return True

    def _move(self, level: Level, dx: float, dy: float) -> None:
        # In hops shorter than a tile, so that no setting lets Ember pass through a wall.
        hops = int(max(abs(dx), abs(dy)) // (TILE / 2)) + 1
        for _ in range(hops):
            self.x += dx / hops
            if level.hits_ground(self.x, self.y, WIDTH, HEIGHT):
                self.x = _against_tile(self.x, WIDTH, dx)
                self.vx = dx = 0.0
            self.y += dy / hops
            if level.hits_ground(self.x, self.y, WIDTH, HEIGHT):
                self.y = _against_tile(self.y, HEIGHT, dy)
                self.vy = dy = 0.0
        self.on_ground = self.vy >= 0 and level.hits_ground(self.x, self.y + 0.01, WIDTH, HEIGHT)


def _against_tile(position: float, size: int, direction: float) -> float:
    if direction > 0:
        return float((position + size) // TILE * TILE - size)
    return float(math.ceil(position / TILE) * TILE)
