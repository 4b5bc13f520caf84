"""How Ember runs and jumps."""

import math

from framescope.engine import GameEngine

from . import level, tuning

WIDTH, HEIGHT = 16, 20
_JUMP_KEYS = ("space", "up", "w")
_FASTEST_FALL = 900.0


class Player:
    def __init__(self) -> None:
        x, y = level.places("@")[0]
        self.x, self.y = float(x), float(y + level.TILE - HEIGHT)
        self.vx = self.vy = 0.0
        self.facing = 1
        self.on_ground = True
        self.air_jumps_used = 0
        self.since_ground = 0.0
        self.since_press = math.inf

    def update(self, engine: GameEngine) -> bool:
        """Say whether Ember jumped or landed, either of which throws sparks."""
        self._run(engine)
        jumped = self._jump(engine)
        rising = self.vy < 0 and any(map(engine.input.held, _JUMP_KEYS))
        pull = tuning.gravity.value * (1 if rising else tuning.fall_boost.value)
        self.vy = min(self.vy + pull * engine.dt, _FASTEST_FALL)
        was_on_ground = self.on_ground
        self._move(self.vx * engine.dt, self.vy * engine.dt)
        return jumped or (self.on_ground and not was_on_ground)

    def touches(self, x: float, y: float, width: float, height: float) -> bool:
        return x - WIDTH < self.x < x + width and y - HEIGHT < self.y < y + height

    def _run(self, engine: GameEngine) -> None:
        held = engine.input.held
        direction = (held("right") or held("d")) - (held("left") or held("a"))
        self.facing = direction or self.facing
        most = tuning.acceleration.value * (1 if self.on_ground else tuning.air_control.value) * engine.dt
        self.vx += max(-most, min(most, direction * tuning.run_speed.value - self.vx))

    def _jump(self, engine: GameEngine) -> bool:
        pressed = any(map(engine.input.pressed, _JUMP_KEYS))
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

    def _move(self, dx: float, dy: float) -> None:
        # In hops shorter than a tile, so that no setting lets Ember pass through a wall.
        hops = int(max(abs(dx), abs(dy)) // (level.TILE / 2)) + 1
        for _ in range(hops):
            self.x += dx / hops
            if level.hits_ground(self.x, self.y, WIDTH, HEIGHT):
                self.x, self.vx, dx = _against_tile(self.x, WIDTH, dx), 0.0, 0.0
            self.y += dy / hops
            if level.hits_ground(self.x, self.y, WIDTH, HEIGHT):
                self.y, self.vy, dy = _against_tile(self.y, HEIGHT, dy), 0.0, 0.0
        self.on_ground = self.vy >= 0 and level.hits_ground(self.x, self.y + 0.01, WIDTH, HEIGHT)


def _against_tile(position: float, size: int, direction: float) -> float:
    if direction > 0:
        return float((position + size) // level.TILE * level.TILE - size)
    return float(math.ceil(position / level.TILE) * level.TILE)
