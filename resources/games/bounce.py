"""Keep the ball up. It has a bug, for docs/find-a-bug.md to find: now and then the ball goes through the paddle."""

from framescope.engine import Draw, Game, GameEngine

GRAVITY = 1500.0
KICK = 1.08  # Each bounce is this much faster than the last.
FASTEST = 1100.0


class Ball:
    def __init__(self) -> None:
        self.x, self.y, self.radius = 320.0, 320.0, 6
        self.vy = 0.0

    def fall(self, dt: float, paddle: "Paddle") -> bool:
        """Move the ball by one frame, and return whether it bounced."""
        self.vy += GRAVITY * dt
        before = self.y
        self.y += self.vy * dt
        if self.vy > 0 and paddle.is_hit(self.x, before, self.y):
            self.y, self.vy = paddle.y - self.radius, -min(self.vy * KICK, FASTEST)
            return True
        return False


class Paddle:
    def __init__(self) -> None:
        self.x, self.y, self.width, self.height = 260.0, 420.0, 120, 12

    def is_hit(self, x: float, before: float, after: float) -> bool:
        """Return whether a ball at X hits the paddle as its y goes from BEFORE to AFTER."""
        is_above = self.x <= x <= self.x + self.width
        return is_above and self.y <= after <= self.y + self.height


class Bounce(Game):
    size = (640, 480)

    def start(self, engine: GameEngine) -> None:
        self.ball, self.paddle = Ball(), Paddle()
        self.bounces = self.lost = 0

    def frame(self, engine: GameEngine) -> None:
        self.paddle.x += 300 * (engine.input.held("right") - engine.input.held("left")) * engine.dt
        self.bounces += self.ball.fall(engine.dt, self.paddle)
        if self.ball.y > self.size[1] + 200:
            self.ball = Ball()
            self.lost += 1

    def render(self, draw: Draw) -> None:
        draw.clear("#1d2433")
        draw.rect(self.paddle.x, self.paddle.y, self.paddle.width, self.paddle.height, "lightskyblue")
        draw.circle(self.ball.x, self.ball.y, self.ball.radius, "gold")
        draw.text(f"Bounces: {self.bounces}    Lost: {self.lost}", 16, 12, size=20)
