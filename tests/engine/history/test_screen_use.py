"""A replay may skip a game's drawing only if the source shows that nothing depends on it."""

import pytest

from framescope.engine.history.screen_use import ScreenUse

OPENING = "import pygame\nscreen, clock = pygame.display.set_mode((64, 48)), None\n"
HARMLESS = [
    "screen.fill('red'); screen.blit(image, screen.get_rect().center); pygame.display.update()",
    "pygame.draw.rect(screen, 'red', box); group.draw(screen)",
    "class Hud:\n def __init__(self, font, target): self.to = target\n def show(self): self.to.blit(a, b)\n"
    "Hud(font, screen).show()",
    "def paint(on, other): on.fill(other.get_at((0, 0)))\npaint(screen, image)",
    "def shade(screen): return screen.copy()\nshade(image)",
    "import math, numpy, helpers\nif screen is not None: getattr(player, 'x')",
    "class Window: pass\nWindow()",
]
MATTERS = [
    "hit = screen.get_at((1, 1))",
    "button = screen.blit(image, (1, 1))",
    "button = pygame.draw.circle(screen, 'red', (1, 1), 3)",
    "paused = screen.copy()",
    "paused.blit(screen, (0, 0))",
    "half = screen.subsurface(box)",
    "screen.set_clip(box)",
    "pygame.transform.scale(screen, (1, 1))",
    "def scale(a, b): pass\ntransform.scale(screen, (1, 1))",
    "pygame.display.get_surface().get_at((0, 0))",
    "fetch = pygame.display.get_surface",
    "from pygame.display import get_surface as fetch",
    "other = screen; game.view = other; game.view.get_at((0, 0))",
    "game.view = screen; getattr(game, 'view').copy()",
    "getattr(game, name)",
    "from game import screen as view\nview.copy()",
    "def look(at): return at.get_at((0, 0))\nlook(screen)",
    "def look(a, *, at): at.copy()\nlook(1, at=screen)",
    "def look(*all): pass\nlook(screen)",
    "def look(a, b): b.copy()\nlook(*some, screen)",
    "def same(a): return a\nsame(screen)",
    "def outer(a):\n def inner(): a.copy()\nouter(screen)",
    "class A:\n def draw(self, on): self.box = on.blit(a, b)\nthing.draw(screen)",
    "class A:\n def draw(self, on): on.copy()\nA.draw(thing, screen)",
    "class A:\n @staticmethod\n def draw(on): on.copy()\nthing.draw(screen)",
    "class A:\n def __init__(self, on): on.copy()\nA(screen)",
    "class A(Base): pass\nA(screen)",
    "thing.draw = look; thing.draw(screen)",
    "sprite.image = screen",
    "surfaces = [screen]",
    "group.clear(screen, background)",
    "pygame.display.update(box)",
    "group = pygame.sprite.RenderUpdates()",
    "globals()['screen'].copy()",
    "import pygame_gui",
]


def why(text):
    return ScreenUse().why_drawing_matters([("game.py", (OPENING + text).encode()), ("helpers.py", b"")])


@pytest.mark.parametrize("text", HARMLESS)
def test_drawing_that_only_writes_can_be_skipped(text):
    assert why(text) == ""


@pytest.mark.parametrize("text", MATTERS)
def test_any_other_use_of_the_screen_is_named_by_its_line(text):
    assert why(text).startswith("game.py:")


def test_source_that_says_nothing_is_refused():
    assert why("def (") == "the game's source cannot be parsed"
    assert "does not open the screen" in ScreenUse().why_drawing_matters([("game.py", b"screen.fill(1)")])
