"""A whole game on one screen. Copy it, and make it yours."""

import math

from framescope.engine import Cvar, Draw, Game, GameEngine

gravity = Cvar("g_gravity", 900.0, min=0, max=3000, help="Downward pull, in px/s².")
flap = Cvar("g_flap", 360.0, min=0, max=1000, help="Upward speed of a flap, in px/s.")
color = Cvar("g_color", (255, 99, 71), help="The ball's colour.")

RADIUS, FLOOR = 16, 440


class Starter(Game):
    size = (640, 480)

    def start(self, engine: GameEngine) -> None:
        self.x, self.y, self.vy = 320.0, 120.0, 0.0
        self.coin = (480.0, 240.0)
        self.score = 0

    def frame(self, engine: GameEngine) -> None:
        self.x = (self.x + 240 * (engine.input.held("right") - engine.input.held("left")) * engine.dt) % 640
        self.vy = -flap.value if engine.input.pressed("space") else self.vy + gravity.value * engine.dt
        self.y += self.vy * engine.dt
        if self.y > FLOOR - RADIUS:
            self.y = FLOOR - RADIUS
            self.vy *= -0.6
        if math.dist((self.x, self.y), self.coin) < RADIUS + 10:
            self.coin = engine.random.uniform(40, 600), engine.random.uniform(80, 400)
            self.score += 1

    def render(self, draw: Draw) -> None:
        draw.clear("#1d2433")
        draw.line(0, FLOOR, 640, FLOOR, "slategray", width=2)
        draw.circle(*self.coin, 10, "gold")
        draw.circle(self.x, self.y, RADIUS, color.value)
        draw.text(f"Coins: {self.score}", 16, 12, size=20)
        draw.text("Arrows to move, Space to flap", 320, 452, "slategray", align="center")
