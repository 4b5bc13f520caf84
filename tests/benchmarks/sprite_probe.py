"""One library's side of the sprite benchmark: `sprite_probe.py LIBRARY COUNT SIDE`.

For each number that it reads, it draws that many frames and prints their times. For a path, it saves its picture there.
Only numpy and that library are imported, since the others run in an environment that has no Framescope.
"""

import itertools
import json
import sys
import time

import numpy as np

WIDTH, HEIGHT = 1280, 720
BACKGROUND = (20, 30, 40, 255)


def ball(side):
    """RGBA rows, top first. Its soft edge must be blended, and it differs from each of its mirror images."""
    y, x = (np.indices((side, side)) + 0.5) / side
    alpha = np.clip((0.5 - np.hypot(x - 0.5, y - 0.5)) * side + 0.5, 0, 1)
    return (np.dstack([x, y, 1 - x * y, alpha]) * 255).round().astype(np.uint8)


def motion(count, side):
    """Each frame's top left corners. They are whole pixels, which all the libraries round alike."""
    numbers, room = np.random.default_rng(0), np.array([WIDTH - side, HEIGHT - side], np.int32)
    corners = numbers.integers(0, room, (count, 2), np.int32)
    velocities, rooms = numbers.integers(-3, 4, (count, 2), np.int32), np.tile(room, (count, 1))
    while True:
        corners += velocities
        corners %= rooms
        yield corners


def rows(data, channels):
    return np.frombuffer(data, np.uint8).reshape(HEIGHT, WIDTH, channels)[..., :3]


class Framescope:
    """`draw.sprites`, then what the engine does with a frame's list: hash it and rasterise it."""

    def __init__(self, count, pixels):
        from framescope.app.runners.headless_gl import headless_context

        self.context = headless_context()
        from framescope.engine import Image
        from framescope.engine.render.draw import Draw
        from framescope.engine.render.framebuffer import Framebuffer
        from framescope.engine.render.renderer import Renderer

        self.image, self.new_draw = Image(pixels), Draw
        self.renderer, self.target = Renderer(), Framebuffer(WIDTH, HEIGHT, 0, with_depth=False)

    def render(self, draw, corners):
        draw.sprites(self.image, corners)

    def frame(self, corners):
        draw = self.new_draw()
        draw.clear(BACKGROUND)
        self.render(draw, corners)
        draw._list.digest()
        self.renderer.rasterise(draw._list, self.target, clear=True)  # It ends with glFinish.

    def picture(self):
        return rows(self.target.read(), 3)


class FramescopeByCall(Framescope):
    def render(self, draw, corners):
        image = self.image
        for x, y in zip(*corners.T.tolist(), strict=True):
            draw.sprite(image, x, y)


class Arcade:
    """A `SpriteList` of `BasicSprite`s, the lighter of its two kinds."""

    def __init__(self, count, pixels):
        import pyglet

        pyglet.options.debug_gl = False
        import arcade
        from PIL import Image

        self.arcade, self.half = arcade, len(pixels) / 2
        self.window = arcade.Window(WIDTH, HEIGHT, antialiasing=False, vsync=False)
        texture = arcade.Texture(Image.fromarray(pixels))
        self.sprites = [arcade.BasicSprite(texture) for _ in range(count)]
        self.list = arcade.SpriteList(capacity=count)
        self.list.extend(self.sprites)

    def frame(self, corners):
        xs, ys = (corners[:, 0] + self.half).tolist(), (HEIGHT - self.half - corners[:, 1]).tolist()
        for sprite, centre in zip(self.sprites, zip(xs, ys, strict=True), strict=True):
            sprite.position = centre
        self.window.clear(BACKGROUND)
        self.list.draw(pixelated=True)
        self.window.ctx.finish()

    def picture(self):
        return np.asarray(self.arcade.get_image())[..., :3]


class Pyglet:
    """`Sprite`s in one `Batch`, with GL's error checks off."""

    def __init__(self, count, pixels):
        import pyglet

        pyglet.options.debug_gl = False
        from pyglet import gl

        self.pyglet, self.gl, self.side = pyglet, gl, len(pixels)
        self.window = pyglet.window.Window(WIDTH, HEIGHT, vsync=False, config=gl.Config(double_buffer=True))
        pyglet.image.Texture.default_min_filter = pyglet.image.Texture.default_mag_filter = gl.GL_NEAREST
        texture = pyglet.image.ImageData(self.side, self.side, "RGBA", pixels[::-1].tobytes()).get_texture()
        self.batch = pyglet.graphics.Batch()
        self.sprites = [pyglet.sprite.Sprite(texture, batch=self.batch) for _ in range(count)]
        gl.glClearColor(*(channel / 255 for channel in BACKGROUND))

    def frame(self, corners):
        xs, ys = corners[:, 0].tolist(), (HEIGHT - self.side - corners[:, 1]).tolist()
        for sprite, position in zip(self.sprites, zip(xs, ys, itertools.repeat(0)), strict=True):
            sprite.position = position
        self.window.clear()
        self.batch.draw()
        self.gl.glFinish()

    def picture(self):
        data = self.pyglet.image.get_buffer_manager().get_color_buffer().get_image_data()
        return rows(data.get_bytes("RGBA", WIDTH * 4), 4)[::-1]


class Pygame:
    """`Surface.fblits` of a converted surface. It uses no GL."""

    def __init__(self, count, pixels):
        import pygame

        self.pygame, self.screen = pygame, pygame.display.set_mode((WIDTH, HEIGHT))
        self.image = pygame.image.frombytes(pixels.tobytes(), pixels.shape[:2], "RGBA").convert_alpha()

    def frame(self, corners):
        self.screen.fill(BACKGROUND)
        self.screen.fblits(zip(itertools.repeat(self.image), zip(*corners.T.tolist(), strict=True)))

    def picture(self):
        return rows(self.pygame.image.tobytes(self.screen, "RGB"), 3)


LIBRARIES = {
    "draw.sprites": Framescope,
    "draw.sprite": FramescopeByCall,
    "arcade": Arcade,
    "pyglet": Pyglet,
    "pygame-ce": Pygame,
}


def main(name, count, side):
    if not name.startswith("draw."):
        np.empty(20 << 20, np.uint8)  # Our renderer's cure for llvmpipe's page faults, so that the others have it too.
    library, frames = LIBRARIES[name](count, ball(side)), motion(count, side)

    def frame_ms():
        began = time.perf_counter()
        library.frame(next(frames))
        return (time.perf_counter() - began) * 1000

    for line in sys.stdin:
        if isinstance(order := json.loads(line), str):
            np.save(order, library.picture())
            order = 0
        print(json.dumps([frame_ms() for _ in range(order)]), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
