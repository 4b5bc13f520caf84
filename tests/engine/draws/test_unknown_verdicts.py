"""`whyHidden` and `pixel` answer "not known" where the captured calls do not account for the picture."""

import pytest
from drawn_games import drawing, kinds
from support import hosted, native

THINGS = """
    import numpy, threading
    red = pygame.Surface((8, 8)); red.fill("red")
    canvas = pygame.Surface((64, 48))
    class Thing:
        def __init__(self, x, y, image=red): self.image, self.rect = image, pygame.Rect(x, y, 8, 8)
    class Point:
        def __init__(self, x, y): self.x, self.y = x, y
    it, point, shot_x, shot_y = Thing(5, 5), Point(20, 20), 30, 10
    def show(x, y): screen.blit(red, (x + 8, y))
    def pass_on(across, down): show(across, down)
    def show_far(owner):
        left = owner.x + 500
        screen.blit(red, (left, 0))
    """
CLEAR = "screen.fill('navy')\n"
ON_CANVAS = "canvas.fill('navy'); canvas.blit(it.image, it.rect)\n"

# The set-up code, the frame's code, the path to ask about, and the verdict.
CASES = {
    "passed under another name": ("", CLEAR + "show(shot_x, shot_y)", "shot_x", "visible"),
    "passed on twice": ("", CLEAR + "pass_on(shot_x, shot_y)", "shot_x", "visible"),
    "passed, and off screen": ("shot_y = -50", CLEAR + "show(shot_x, shot_y)", "shot_x", "off screen"),
    "not passed": ("", CLEAR, "shot_x", "never drawn"),
    "another variable of its name": ("x, y = 200, 200", CLEAR + "show(shot_x, shot_y)", "x", "never drawn"),
    "another object's field": (
        "far = Point(300, 300)",
        CLEAR + "screen.blit(red, (point.x, 5))",
        "far.x",
        "never drawn",
    ),
    "worked into another variable": (
        "",
        CLEAR + "left = shot_x + 500\nscreen.blit(red, (left, 0))",
        "shot_x",
        "not known",
    ),
    "an object worked into a local": ("", CLEAR + "show_far(point)", "point", "not known"),
    "a list of what is drawn": ("things = [it]", CLEAR + "screen.blit(it.image, it.rect)", "things", "not known"),
    "near its place": ("copy = [24, 24]", CLEAR + "screen.blit(red, copy)", "point", "not known"),
    "a shared image at an unknown offset": (
        "twin = Thing(40, 5); spots = [(9, 30)]",
        CLEAR + "for spot in spots: screen.blit(red, spot)",
        "it",
        "not known",
    ),
    "a shape in place of its image": ("", CLEAR + "pygame.draw.rect(screen, 'red', it.rect)", "it", "not known"),
    "drawn once and left": ("screen.fill('red', (20, 20, 3, 3))", "", "point", "not known"),
    "by way of chop": (
        "",
        ON_CANVAS + "screen.blit(pygame.transform.chop(canvas, (0, 0, 0, 0)), (0, 0))",
        "it",
        "not known",
    ),
    "by way of an array": (
        "",
        ON_CANVAS + "pygame.surfarray.blit_array(screen, pygame.surfarray.array3d(canvas))",
        "it",
        "not known",
    ),
    "by way of a PixelArray": (
        "",
        ON_CANVAS + "pygame.PixelArray(screen)[:] = pygame.PixelArray(canvas)",
        "it",
        "not known",
    ),
    "wiped through an array": (
        "",
        CLEAR + "screen.blit(it.image, it.rect); pygame.surfarray.pixels3d(screen)[:] = 0",
        "it",
        "not known",
    ),
    "wiped on a canvas": (
        "",
        ON_CANVAS + "pygame.PixelArray(canvas)[:] = 0\nscreen.blit(canvas, (0, 0))",
        "it",
        "not known",
    ),
    "beside an array's pixels": (
        "",
        CLEAR + "screen.blit(it.image, it.rect); pygame.PixelArray(screen)[40, 40] = 255",
        "it",
        "visible",
    ),
    "drawn through an array": ("", CLEAR + "pygame.PixelArray(screen)[20, 20] = 0xFFFFFF", "point", "not known"),
    "drawn in another thread": (
        "",
        CLEAR + "t = threading.Thread(target=lambda: screen.blit(red, (5, 30))); t.start(); t.join()",
        "it",
        "not known",
    ),
    "drawn by a function in a tuple": (
        "tools = (pygame.draw.circle,)",
        CLEAR + "tools[0](screen, 'red', (20, 20), 3)",
        "point",
        "not known",
    ),
    "a frame late": ("", CLEAR + "screen.blit(canvas, (0, 0)); canvas.blit(it.image, it.rect)", "it", "not known"),
    "too late and then wiped": (
        "",
        "canvas.fill(0); screen.blit(canvas, (0, 0)); canvas.blit(it.image, it.rect)",
        "it",
        "never shown",
    ),
    "wrapped round by scroll": (
        "",
        CLEAR + "screen.blit(it.image, it.rect); screen.scroll(60, 0, pygame.SCROLL_REPEAT)",
        "it",
        "not known",
    ),
    "on a canvas that goes nowhere": ("", ON_CANVAS, "it", "never shown"),
    "more calls than are followed": (
        "",
        CLEAR + "for n in range(30): screen.blit(it.image, (n, 0))\nscreen.fill(0, (1, 0, 63, 9))",
        "it",
        "not known",
    ),
}


@pytest.mark.parametrize(("header", "body", "path", "verdict"), CASES.values(), ids=CASES)
def test_a_verdict_is_given_only_where_the_calls_support_it(start, header, body, path, verdict):
    rig = start(drawing(body, THINGS + header))
    answer = rig.ok(f"step 3; whyHidden {path}")
    assert answer["verdict"] == verdict, answer
    assert ("because" in answer["detail"]) == (verdict == "not known"), answer


def test_what_a_renderer_shows_is_not_known(start):
    source = """
        import pygame
        from pygame._sdl2.video import Renderer, Texture, Window
        renderer, sheet = Renderer(Window(size=(64, 48))), pygame.Surface((64, 48))
        box, other = pygame.Rect(5, 5, 8, 8), pygame.Rect(50, 40, 4, 4)
        while True:
            pygame.event.get()
            sheet.fill("red", box)
            Texture.from_surface(renderer, sheet).draw()
            renderer.fill_rect(other)
            renderer.present()
        """
    rig = start(source)
    rig.ok("step 2")
    assert [rig.ok(f"whyHidden {path}")["verdict"] for path in ("box", "other")] == ["not known"] * 2
    assert "Renderer" in rig.ok("pixel 6 6")[-1]["detail"]


def test_what_a_native_game_draws_with_gl_is_not_known(start):
    rig = start(native("uses_gl = True\ndef render(self, draw): pass", "box = (5, 5)"))
    assert "own GL calls" in rig.ok("step 2; whyHidden box")["detail"]


HERO = """
    class Hero:
        def __init__(self):
            self.pos, self.body, self.sword = [10, 5], pygame.Surface((8, 8)), pygame.Surface((4, 2))
            self.body.fill("red"); self.sword.fill("white")
        def draw(self, surface):
            surface.blit(self.body, self.pos)
            surface.blit(self.sword, (self.pos[0] + 8, 8))
    hero, canvas = Hero(), pygame.Surface((32, 24))
    """


@pytest.mark.parametrize(
    ("line", "verdict", "words"),
    [
        ("pass", "visible", ""),
        ("hero.body.set_alpha(0)", "partly visible", "One of its 2 calls is transparent: Call 2"),
        ("hero.sword.set_colorkey('white')", "partly visible", "One of its 2 calls is colour-keyed away: Call 3"),
        ("canvas.fill('blue', (10, 5, 8, 8))", "visible", "One of its 2 calls is covered: Call 2"),
    ],
)
def test_a_hidden_call_is_reported_though_another_of_the_objects_calls_is_visible(start, line, verdict, words):
    body = f"canvas.fill('navy')\nhero.draw(canvas)\n{line}\nscreen.blit(pygame.transform.scale2x(canvas), (0, 0))"
    answer = start(drawing(body, HERO)).ok("step 3; whyHidden hero")
    assert answer["verdict"] == verdict
    assert words in answer["detail"]
    assert ("One of" in answer["detail"]) == bool(words)


def test_a_pixel_outside_the_updated_rectangles_is_left_from_an_earlier_frame(start):
    loop = "pygame.event.get(); puck.x += 2; screen.fill('navy')\n"
    loop += "pygame.display.update(pygame.draw.rect(screen, 'gold', puck)); clock.tick(50)"
    rig = start(hosted(loop, "puck = pygame.Rect(0, 10, 8, 8)"))
    (row,) = rig.ok("step 10; pixel 5 12")
    assert rig.pixels()[12, 5].tolist() == [255, 215, 0]
    assert row["kind"] == "earlier frame"
    assert rig.do("pixel 5 12").text.startswith("left from an earlier frame: call 1 (fill")
    assert kinds(rig, "pixel 22 12") == ["fill", "draw.rect"]


def test_a_pixel_shows_what_was_there_when_its_own_rectangle_was_updated(start):
    body = "screen.fill('red', box); pygame.display.update(box)\nscreen.fill('blue')"
    rig = start(drawing(body, "box = pygame.Rect(0, 0, 8, 8)", end="pygame.display.update((30, 30, 4, 4))"))
    rig.ok("step 4")
    assert [[row["number"] for row in rig.ok(f"pixel {at} {at}")] for at in (2, 31)] == [[1], [2]]
    assert rig.pixels()[2, 2].tolist() == [255, 0, 0]
    assert rig.ok("whyHidden box")["verdict"] == "not known"


def test_a_pixel_that_was_written_through_an_array_says_so(start):
    rig = start(drawing("screen.fill('navy')\npygame.PixelArray(screen)[3, 3] = 0xFFFFFF"))
    rig.ok("step 2")
    assert kinds(rig, "pixel 3 3") == ["fill", "not known"]
    assert kinds(rig, "pixel 4 4") == ["fill"]
    assert "PixelArray at game.py:" in rig.ok("pixel 3 3")[-1]["detail"]
