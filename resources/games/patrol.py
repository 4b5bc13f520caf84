"""A robot patrols between crates. It has a bug, for docs/find-a-bug.md to find: it gets through the left one."""

from dataclasses import dataclass

from framescope.engine import Draw, Game, GameEngine

SPEED = 180.0


@dataclass
class Box:
    x: float
    width: float

    @property
    def right(self) -> float:
        return self.x + self.width

    def overlaps(self, other: "Box") -> bool:
        return self.x < other.right and other.x < self.right


class Robot:
    def __init__(self) -> None:
        self.x, self.y, self.width, self.height = 300.0, 360.0, 30, 40
        self.direction = 1

    def walk(self, dt: float, crates: list[Box]) -> None:
        """Take a step. At a crate, stop against it and turn round."""
        body = Box(self.x + self.direction * SPEED * dt, self.width)
        for crate in crates:
            if body.overlaps(crate):
                if self.direction > 0:
                    body.x = crate.x - body.width
                else:
                    body.x = crate.x + body.width
                self.direction = -self.direction
        self.x = body.x


class Patrol(Game):
    size = (640, 480)

    def start(self, engine: GameEngine) -> None:
        self.robot, self.crates = Robot(), [Box(60, 100), Box(500, 80)]

    def frame(self, engine: GameEngine) -> None:
        self.robot.walk(engine.dt, self.crates)

    def render(self, draw: Draw) -> None:
        draw.clear("#1d2433")
        draw.rect(0, 400, 640, 80, "#39445c")
        for crate in self.crates:
            draw.rect(crate.x, 320, crate.width, 80, "peru")
        draw.rect(self.robot.x, self.robot.y, self.robot.width, self.robot.height, "lightskyblue")
