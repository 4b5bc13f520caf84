"""Ember: collect the gems, and reach the door. Its keys, art, sounds, entities, menus and texts are in base/."""

import math
from collections import deque
from typing import Any

import numpy as np

from framescope.engine import Decl, Draw, Game, GameEngine

from . import player, tuning
from .entity import Entity
from .level import Level
from .sky import draw_sky

SCALE = 2
SPARK_SECONDS = 0.5


class Ember(Game):
    """The game. It holds the level, the player, the entities, the camera and the sparks."""

    size = (640, 360)
    framescope_api = 2

    def start(self, engine: GameEngine) -> None:
        self.engine = engine  # `render` looks up its materials through this.

    def start_map(self, engine: GameEngine, map: Decl) -> None:
        self.map = map
        self.level = Level(engine.read_text(map.get("file", "")))
        self.player = player.Player(self.level)
        kinds = engine.decls("entityDef")
        self.entities = [Entity(kind, *place) for kind in kinds for place in self.level.places(kind.get("letter", ""))]
        self.total_gems = len(self.gems)
        self.has_left = False
        self.camera = self.time = self.run_time = 0.0
        self.trail: deque[tuple[float, float]] = deque(maxlen=70)
        self.sparks = np.zeros((0, 5))  # x, y, vx, vy, age
        if music := map.get("music", ""):
            engine.play(music)

    @property
    def gems(self) -> list[Entity]:
        return [entity for entity in self.entities if entity.touch == "collect"]

    def save_state(self) -> dict[str, Any]:
        return {
            "player": vars(self.player),
            "entities": [(entity.kind.name, entity.x, entity.y) for entity in self.entities],
            "times": (self.time, self.run_time),
            "camera": self.camera,
        }

    def load_state(self, engine: GameEngine, state: dict[str, Any]) -> None:
        vars(self.player).update(state["player"])
        self.entities = [Entity(engine.decl("entityDef", name), x, y) for name, x, y in state["entities"]]
        self.time, self.run_time = state["times"]
        self.camera = state["camera"]

    def frame(self, engine: GameEngine) -> None:
        if engine.input.pressed("_again"):
            self.start_map(engine, self.map)
        ember = self.player
        self.time += engine.dt
        if self.gems and not self.has_left:
            self.run_time += engine.dt
        sound = ember.update(engine, self.level)
        if sound:
            engine.play(sound)
            self.throw_sparks(engine, ember.x + player.WIDTH / 2, ember.y + player.HEIGHT, 8)
        self.trail.append((ember.x + player.WIDTH / 2 - 1, ember.y + player.HEIGHT / 2))
        for entity in [entity for entity in self.entities if ember.touches(*entity.box)]:
            self.touch(engine, entity)
        if self.player.y > self.level.height + 60:
            self.fall(engine, "hurt")
        self.sparks[:, :2] += self.sparks[:, 2:4] * engine.dt
        self.sparks[:, 3:] += (300 * engine.dt, engine.dt)
        self.sparks = self.sparks[self.sparks[:, 4] < SPARK_SECONDS]
        camera_target = max(min(self.player.x - self.size[0] * 0.45, self.level.width - self.size[0]), 0)
        self.camera += (camera_target - self.camera) * min(1, 7 * engine.dt)

    def touch(self, engine: GameEngine, entity: Entity) -> None:
        """Apply the effect of an entity that the player is touching."""
        sound = entity.kind.get("sound", "gem")
        if entity.touch == "collect":
            self.entities.remove(entity)
            engine.play(sound)
            self.throw_sparks(engine, entity.x + 12, entity.y + 12, 30)
            print(f"Gem {self.total_gems - len(self.gems)} of {self.total_gems}, after {self.run_time:.2f} s")
        elif entity.touch == "hurt":
            self.fall(engine, sound)
        elif entity.touch == "leave" and not self.has_left:
            self.has_left = True
            engine.play(sound)
            if next_map := self.map.get("next", ""):
                engine.command(f'map "{next_map}"')

    def fall(self, engine: GameEngine, sound: str) -> None:
        """Put the player back at the start of the level."""
        engine.play(sound)
        self.throw_sparks(engine, self.player.x, min(self.player.y, self.level.height), 60)
        self.player = player.Player(self.level)

    def throw_sparks(self, engine: GameEngine, x: float, y: float, count: int) -> None:
        spread = engine.random.uniform
        self.sparks = np.vstack([self.sparks, [(x, y, spread(-90, 90), spread(-150, 10), 0) for _ in range(count)]])

    def render(self, draw: Draw) -> None:
        left = round(self.camera)
        material = self.engine.material
        scroll = np.array([left, 0])
        draw_sky(draw, tuning.sky.value, self.size, self.camera)
        draw.sprites(material("grass"), self.level.grass - scroll, scale=SCALE)
        draw.sprites(material("soil"), self.level.soil - scroll, scale=SCALE)
        for kind, x, y in self.entities:
            right, down = kind.get("offset", (0.0, 0.0))
            down += round(kind.get("bob", 0.0) * math.sin(4 * self.time + x + right))
            draw.sprite(material(kind.get("material", kind.name)), x + right - left, y + down, scale=SCALE)
        if tuning.show_trail.value and self.trail:
            draw.sprites(material("spark"), np.array(self.trail) - scroll, color=(255, 255, 255, 130))
        self.draw_player(draw, left)
        fading = np.tile([*tuning.spark_color.value, 0], (len(self.sparks), 1))
        fading[:, 3] = 255 * (1 - self.sparks[:, 4] / SPARK_SECONDS)
        draw.sprites(material("spark"), self.sparks[:, :2] - scroll, scale=1.5, color=fading)
        if tuning.show_boxes.value:
            boxes = [entity.box for entity in self.entities]
            for box_x, box_y, width, height in [*boxes, (self.player.x, self.player.y, player.WIDTH, player.HEIGHT)]:
                outline(draw, round(box_x) - left, round(box_y), width, height)
        self.fill_in_hud()

    def draw_player(self, draw: Draw, left: int) -> None:
        ember = self.player
        if not ember.on_ground:
            pose = "stride"
        elif abs(ember.vx) > 10:
            pose = "pass" if int(ember.x / 14) % 2 else "stride"
        else:
            pose = "stand"
        stretch = 1 + min(0.25, abs(ember.vy) / 2000)
        scale = (SCALE / stretch, SCALE * stretch)
        x, y = ember.x + player.WIDTH / 2 - 6 * scale[0], ember.y + player.HEIGHT - 12 * scale[1]
        draw.sprite(self.engine.material(pose), round(x) - left, round(y), scale=scale, flip_x=ember.facing < 0)

    def fill_in_hud(self) -> None:
        """Set the values that the HUD's gui shows."""
        remaining = len(self.gems)
        banner = ""
        if self.has_left:
            banner = "#str_132"
        elif not remaining:
            banner = "#str_131"
        self.engine.hud.update(
            gems=self.total_gems - remaining,
            total=self.total_gems,
            seconds=f"{self.run_time:.1f}",
            hint="#str_130" if remaining == self.total_gems and self.map.get("next", "") else self.map.get("title", ""),
            banner=banner,
        )


def outline(draw: Draw, x: int, y: int, width: float, height: float) -> None:
    """Draw the edges of a hitbox."""
    corners = [(x, y), (x + width - 1, y), (x + width - 1, y + height - 1), (x, y + height - 1)]
    for start, end in zip(corners, corners[1:] + corners[:1], strict=True):
        draw.line(*start, *end, "lime")
