"""Ember: collect the gems. Arrows or A and D run, Space jumps, and R starts again."""

import math
from collections import deque

import numpy as np

from framescope.engine import Draw, Game, GameEngine

from . import level, player, tuning
from .art import SCALE, SKIES, SPRITES

GRASS = np.array([(x, y) for x, y in level.places("#") if not level.is_solid(x // level.TILE, y // level.TILE - 1)])
SOIL = np.array([(x, y) for x, y in level.places("#") if level.is_solid(x // level.TILE, y // level.TILE - 1)])
SPIKES = [(x + 2, y + 14, 20, 10) for x, y in level.places("^")]
GEMS = [(x + 4, y + 5, 16, 14) for x, y in level.places("*")]
SPARK_SECONDS = 0.5
SKY_BANDS = 18


class Ember(Game):
    size = (640, 360)

    def start(self, engine: GameEngine) -> None:
        self.player = player.Player()
        self.gems = list(GEMS)
        self.camera = 0.0
        self.time = self.run_time = 0.0
        self.trail: deque[tuple[float, float]] = deque(maxlen=70)
        self.sparks = np.zeros((0, 5))  # x, y, vx, vy, age

    def frame(self, engine: GameEngine) -> None:
        if engine.input.pressed("r"):
            self.start(engine)
        ember = self.player
        self.time += engine.dt
        self.run_time += engine.dt if self.gems else 0
        if ember.update(engine):
            self.throw_sparks(engine, ember.x + player.WIDTH / 2, ember.y + player.HEIGHT, 8)
        self.trail.append((ember.x + player.WIDTH / 2 - 1, ember.y + player.HEIGHT / 2))
        for gem in [gem for gem in self.gems if ember.touches(*gem)]:
            self.gems.remove(gem)
            self.throw_sparks(engine, gem[0] + 8, gem[1] + 7, 30)
            print(f"Gem {len(GEMS) - len(self.gems)} of {len(GEMS)}, after {self.run_time:.2f} s")
        if ember.y > level.HEIGHT + 60 or any(ember.touches(*spikes) for spikes in SPIKES):
            self.throw_sparks(engine, ember.x, min(ember.y, level.HEIGHT), 60)
            self.player = player.Player()
        self.sparks[:, :2] += self.sparks[:, 2:4] * engine.dt
        self.sparks[:, 3:] += (300 * engine.dt, engine.dt)
        self.sparks = self.sparks[self.sparks[:, 4] < SPARK_SECONDS]
        wanted = min(max(self.player.x - self.size[0] * 0.45, 0), level.WIDTH - self.size[0])
        self.camera += (wanted - self.camera) * min(1, 7 * engine.dt)

    def throw_sparks(self, engine: GameEngine, x: float, y: float, count: int) -> None:
        spread = engine.random.uniform
        self.sparks = np.vstack([self.sparks, [(x, y, spread(-90, 90), spread(-150, 10), 0) for _ in range(count)]])

    def render(self, draw: Draw) -> None:
        left = round(self.camera)
        scroll = np.array([left, 0])
        self.draw_sky(draw)
        draw.sprites(SPRITES["grass"], GRASS - scroll, scale=SCALE)
        draw.sprites(SPRITES["soil"], SOIL - scroll, scale=SCALE)
        for x, y, _, _ in SPIKES:
            draw.sprite(SPRITES["spikes"], x - 2 - left, y, scale=SCALE)
        for x, y, _, _ in self.gems:
            draw.sprite(SPRITES["gem"], x - left, y + round(2 * math.sin(4 * self.time + x)), scale=SCALE)
        if tuning.show_trail.value and self.trail:
            draw.sprites(SPRITES["spark"], np.array(self.trail) - scroll, color=(255, 255, 255, 130))
        self.draw_player(draw, left)
        fading = np.tile([*tuning.spark_color.value, 0], (len(self.sparks), 1))
        fading[:, 3] = 255 * (1 - self.sparks[:, 4] / SPARK_SECONDS)
        draw.sprites(SPRITES["spark"], self.sparks[:, :2] - scroll, scale=1.5, color=fading)
        if tuning.show_boxes.value:
            for box_x, box_y, width, height in [
                *SPIKES,
                *self.gems,
                (self.player.x, self.player.y, player.WIDTH, player.HEIGHT),
            ]:
                outline(draw, round(box_x) - left, round(box_y), width, height)
        self.draw_hud(draw)

    def draw_sky(self, draw: Draw) -> None:
        top, horizon, far, near, sun = SKIES[tuning.sky.value]
        band = self.size[1] // SKY_BANDS
        for index in range(SKY_BANDS):
            blend = min(1.0, index / (SKY_BANDS - 5))
            color = tuple(high + (low - high) * blend for high, low in zip(top, horizon, strict=True))
            draw.rect(0, index * band, self.size[0], band, color)
        draw.circle(500 - self.camera * 0.04, 150, 34, sun)
        for color, pace, base, swell in ((far, 0.15, 225, 26), (near, 0.35, 270, 18)):
            first, shift = divmod(round(self.camera * pace), 16)
            for index in range(self.size[0] // 16 + 1):
                along = first + index + base
                ridge = base + 4 * round(swell * (math.sin(along * 0.23) + 0.5 * math.sin(along * 0.61)) / 4)
                draw.rect(index * 16 - shift, ridge, 16, self.size[1] - ridge, color)

    def draw_player(self, draw: Draw, left: int) -> None:
        ember = self.player
        running = ember.on_ground and abs(ember.vx) > 10
        pose = ("stride", "pass")[int(ember.x / 14) % 2] if running else "stand" if ember.on_ground else "stride"
        stretch = 1 + min(0.25, abs(ember.vy) / 2000)
        scale = (SCALE / stretch, SCALE * stretch)
        x, y = ember.x + player.WIDTH / 2 - 6 * scale[0], ember.y + player.HEIGHT - 12 * scale[1]
        draw.sprite(SPRITES[pose], round(x) - left, round(y), scale=scale, flip_x=ember.facing < 0)

    def draw_hud(self, draw: Draw) -> None:
        draw.sprite(SPRITES["gem"], 12, 13, scale=SCALE)
        draw.text(f"{len(GEMS) - len(self.gems)} / {len(GEMS)}", 34, 10)
        draw.text(f"{self.run_time:.1f} s", 628, 10, align="right")
        if not self.gems:
            draw.text("Every gem!\nPress R to go again", 320, 110, "#fff6e5", size=28, align="center")
        elif len(self.gems) == len(GEMS):
            draw.text("Arrows to run, Space to jump", 320, 10, (255, 255, 255, 190), align="center")


def outline(draw: Draw, x: int, y: int, width: int, height: int) -> None:
    corners = [(x, y), (x + width - 1, y), (x + width - 1, y + height - 1), (x, y + height - 1)]
    for start, end in zip(corners, corners[1:] + corners[:1], strict=True):
        draw.line(*start, *end, "lime")
