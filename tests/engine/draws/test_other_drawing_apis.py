"""Draw calls other than `blit` and `pygame.draw` are captured: gfxdraw, freetype, surfarray, `set_at` and `scroll`."""

import pytest
from drawn_games import drawing, kinds, rebuilt_picture

HEADER = "import numpy, pygame.gfxdraw as gfx, pygame.freetype\npygame.freetype.init()\n"
TRIANGLE = "[(5, 5), (50, 9), (20, 40)]"
SHAPES = {
    "pixel": "9, 8", "hline": "30, 4, 7", "vline": "7, 30, 4", "line": "3, 40, 50, 2", "box": "(-3, 5, 20, 9)",
    "rectangle": "(3, 5, 20, 9)", "arc": "30, 20, 12, 0, 200", "pie": "30, 20, 12, 0, 200",
    "bezier": f"{TRIANGLE}, 5",
    **dict.fromkeys(("circle", "aacircle", "filled_circle"), "30, 20, 12"),
    **dict.fromkeys(("ellipse", "aaellipse", "filled_ellipse"), "30, 20, 25, 9"),
    **dict.fromkeys(("trigon", "aatrigon", "filled_trigon"), "5, 5, 50, 9, 20, 40"),
    **dict.fromkeys(("polygon", "aapolygon", "filled_polygon"), TRIANGLE),
}  # fmt: skip
CALLS = {
    **{f"gfx.{name}(screen, {arguments}, color)": f"gfxdraw.{name}" for name, arguments in SHAPES.items()},
    f"gfx.textured_polygon(screen, {TRIANGLE}, tile, 0, 0)": "gfxdraw.textured_polygon",
    "screen.set_at((9, 8), color)": "set_at",
    "font.render_to(screen, (4, 9), 'Ag', color)": "render_to",
    "font.render_to(screen, (4, 9, 1, 1), text='Ag', fgcolor=color, bgcolor='red', rotation=30)": "render_to",
    "on_baseline((9, 30), 'Ag', color)": "render_to",
    "pygame.surfarray.blit_array(screen, numpy.full((64, 48, 3), 200))": "surfarray.blit_array",
}


@pytest.mark.parametrize("alpha", [255, 120])
def test_each_call_is_listed_and_rebuilds_the_pixels_that_it_drew(start, alpha):
    header = f"""{HEADER}
import functools
color, tile = (250, 200, 90, {alpha}), pygame.Surface((4, 4))
font, based = pygame.freetype.Font(None, 20), pygame.freetype.Font(None, 20)
tile.fill("red"); based.origin = True
on_baseline = functools.partial(based.render_to, screen)
calls = iter([{", ".join(f"lambda: {call}" for call in CALLS)}])
"""
    rig = start(drawing("screen.fill((9, 9, 60))\nnext(calls, int)()", header))
    for call, kind in CALLS.items():
        rows = rig.ok("step; draws")
        assert [row["kind"] for row in rows] == ["fill", kind], call
        picture = rig.pixels().astype(int)
        x, y, width, height = rows[1]["rect"]
        overdraw = rebuilt_picture(rig, None, overdraw=True)
        is_drawn = (picture != (9, 9, 60)).any(axis=2)
        assert is_drawn.any(), call
        assert (overdraw[is_drawn] == (32, 140, 110)).all(), call  # the colour of two calls
        inside = slice(max(0, y), y + height), slice(max(0, x), x + width)
        assert is_drawn[inside].sum() >= 0.8 * is_drawn.sum(), call  # Smoothing goes a pixel beyond.
        assert abs(rebuilt_picture(rig, 2) - picture)[inside].max() <= 6, call


def test_objects_that_are_drawn_by_these_calls_get_their_verdicts(start):
    header = f"""{HEADER}
font = pygame.freetype.Font(None, 12)
class Ball:
    def __init__(self, x, y, alpha=255): self.x, self.y, self.color = x, y, (255, 0, 0, alpha)
    def draw(self): gfx.filled_circle(screen, self.x, self.y, 3, self.color)
class Spark(Ball):
    def draw(self): screen.set_at((self.x, self.y), self.color)
class Caption(Ball):
    def draw(self): font.render_to(screen, (self.x, self.y), "hi", self.color)
things = [Ball(5, 5), Ball(99, 5), Ball(25, 5), Ball(45, 5), Ball(5, 20, 0), Spark(1, 30), Spark(-1, 30), Spark(25, 5)]
things += [Caption(9, 30), Caption(9, 300)]
"""
    body = """
        screen.fill("navy")
        for thing in things:
            thing.draw()
        gfx.box(screen, (20, 0, 12, 12), (0, 90, 0))
        gfx.box(screen, (40, 0, 12, 12), (0, 90, 0, 128))
        """
    rig = start(drawing(body, header))
    rig.ok("step 2")
    assert [rig.ok(f"whyHidden things[{index}]")["verdict"] for index in range(10)] == [
        "visible",
        "off screen",
        "covered",
        "visible",
        "transparent",
        "visible",
        "off screen",
        "covered",
        "visible",
        "off screen",
    ]


def test_what_is_scrolled_is_followed_to_its_new_place(start):
    body = """
        screen.fill("navy")
        pygame.draw.rect(screen, "red", kept)
        pygame.draw.rect(screen, "red", lost)
        screen.scroll(20, dy=5)
        """
    rig = start(drawing(body, "kept, lost = pygame.Rect(22, 10, 4, 4), pygame.Rect(55, 10, 4, 4)"))
    rig.ok("step 2")
    assert kinds(rig, "pixel 43 16")[-2:] == ["draw.rect", "scroll"]
    assert rig.pixels()[16, 43].tolist() == rebuilt_picture(rig, 4)[16, 43].tolist() == [255, 0, 0]
    assert [rig.ok(f"whyHidden {name}")["verdict"] for name in ("kept", "lost")] == ["visible", "covered"]


def test_a_picture_that_is_set_pixel_by_pixel_leaves_room_for_the_other_calls(start):
    body = "for at in range(60_000): screen.set_at((at % 64, at % 47), 'red')\nscreen.fill('blue', box)"
    rig = start(drawing(body, "box = pygame.Rect(0, 0, 5, 5)"))
    assert kinds(rig, "step 2; draws") == ["set_at"] * 10_000 + ["fill"]
    (hint,) = rig.ok("hints")
    assert hint["text"].startswith("60,000 calls set one pixel each; only the first 10,000 are listed")
    assert "Only 10,000 of the single pixels" in rig.ok("whyHidden box")["detail"]


def test_wrong_arguments_fail_as_they_do_without_a_capture(start):
    body = """
        for wrong in (
            lambda: gfx.box(screen, "here", "red"), lambda: gfx.pixel(screen), lambda: screen.set_at(1, 2),
            lambda: screen.scroll("a"), lambda: pygame.freetype.Font(None, 9).render_to(screen, (0, 0), 5),
            lambda: pygame.surfarray.blit_array(screen, numpy.zeros((2, 2), int)),
        ):
            try: wrong()
            except (TypeError, ValueError): screen.fill("red")
        """
    assert kinds(start(drawing(body, HEADER)), "step 2; draws") == ["fill"] * 6
