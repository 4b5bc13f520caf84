"""`whyHidden` finds the reason why an object is not on the screen."""

import pytest
from support import hosted, native

# A game with one object for each way of being hidden.
PLANTED = hosted(
    """
    pygame.event.get()
    screen.fill("black")
    group.draw(screen)
    screen.set_clip((0, 0, 5, 5)); clipped.draw(screen); screen.set_clip(None)
    lost.draw(spare)
    layer.fill((0, 0, 0, 0))
    for each in (layered, under_layer, beyond_layer):
        each.draw(layer)
    screen.blit(layer, (0, 30))
    screen.fill("blue", (20, 0, 10, 10))
    screen.fill("blue", (10, 30, 10, 10))
    pygame.draw.rect(screen, "green", (missing.rect.x, missing.rect.y - 2, 8, 1))
    pygame.draw.rect(screen, "white", paddle)
    pygame.draw.circle(screen, "white", (ball_x, ball_y), 3)
    pygame.display.flip()
    late.draw(screen)
    clock.tick(50)
    """,
    """
    def square(color="red", size=8, flags=0, alpha=255, key=None):
        image = pygame.Surface((size, size), flags)
        image.fill(color); image.set_alpha(alpha); image.set_colorkey(key)
        return image
    class Thing(pygame.sprite.Sprite):
        def __init__(self, x, y, image, *groups):
            super().__init__(*groups)
            self.image, self.rect = image, image.get_rect(topleft=(x, y))
        def draw(self, surface): surface.blit(self.image, (self.rect.x, self.rect.y))
    shared, group = square(), pygame.sprite.Group()
    seen, away, under = Thing(0, 0, shared, group), Thing(200, 0, shared, group), Thing(21, 1, shared, group)
    half = Thing(26, 1, shared, group)
    missing, clipped, lost, late = Thing(0, 0, shared), Thing(40, 0, shared), Thing(0, 0, shared), Thing(9, 9, shared)
    tiny, faded = Thing(0, 10, square(size=0), group), Thing(10, 10, square(alpha=0), group)
    keyed = Thing(20, 10, square(key="red"), group)
    blank, black = Thing(30, 10, square((0, 0, 0, 0), flags=pygame.SRCALPHA), group), Thing(40, 10, square(0), group)
    layered, under_layer, beyond_layer = Thing(0, 0, shared), Thing(11, 1, shared), Thing(40, 0, shared)
    spare, layer = pygame.Surface((20, 20)), pygame.Surface((30, 10), pygame.SRCALPHA)
    paddle, ball_x, ball_y = pygame.Rect(50, 40, 0, 5), -30, 20
    """,
)


def verdicts(rig, paths):
    return {path: rig.ok(f"whyHidden {path}")["verdict"] for path in paths}


def test_each_planted_pygame_sprite_gets_its_verdict(start):
    rig = start(PLANTED)
    rig.ok("step 3")
    expected = {
        "seen": "visible", "half": "visible", "away": "off screen", "under": "covered", "missing": "never drawn",
        "clipped": "clipped", "lost": "never shown", "late": "never shown", "tiny": "zero size", "faded": "transparent",
        "keyed": "colour-keyed away", "blank": "blank image", "black": "blank image", "layered": "visible",
        "under_layer": "covered", "beyond_layer": "clipped", "paddle": "zero size", "ball_x": "off screen",
    }  # fmt: skip
    assert verdicts(rig, expected) == expected
    answer = rig.ok("select under; whyHidden")
    assert rig.ok("draws")[answer["call"] - 1]["rect"] == [20, 0, 10, 10]
    assert f"covered by call {answer['call']}" in answer["detail"]
    rig.ok("step 2; verify")


def test_each_planted_native_sprite_gets_its_verdict(start):
    header = """
        import numpy as np
        RED, CLEAR = Image(np.full((8, 8, 3), (255, 0, 0))), Image(np.zeros((8, 8, 4)))
        class Thing:
            def __init__(self, x, y, image=RED, **how): self.x, self.y, self.image, self.how = x, y, image, how
        class Dot:
            def __init__(self, x, y, radius): self.x, self.y, self.radius = x, y, radius
            def draw(self, draw): draw.circle(self.x, self.y, self.radius)
        seen, away, under, missing, wiped = Thing(0, 0), Thing(0, -50), Thing(21, 1), Thing(0, 0), Thing(9, 9)
        tiny, faded, blank = Thing(0, 9, scale=0), Thing(9, 9, color=(9, 9, 9, 0)), Thing(30, 9, CLEAR)
        gems = [("ruby", 40, 20), ("ruby", 400, 20), ("opal", 40, 20)]
        dot, speck, crowd = Dot(50, 40, 3), Dot(40, 40, 0), [Thing(0, 30), Thing(300, 30), Thing(20, 30)]
        crowd += [Thing(16, 30), Thing(24, 30)]
        """
    body = """
        def render(self, draw):
            draw.sprite(wiped.image, wiped.x, wiped.y)
            draw.clear()
            for each in (seen, away, under, tiny, faded, blank):
                draw.sprite(each.image, each.x, each.y, **each.how)
            draw.rect(20, 0, 10, 10, "blue")
            for kind, x, y in gems[:2]: draw.rect(x + 4, y + 4, 3, 3)
            dot.draw(draw); speck.draw(draw)
            draw.sprites(RED, [(one.x, one.y) for one in crowd])
        """
    rig = start(native(body, header))
    rig.ok("step 2")
    expected = {
        "seen": "visible", "away": "off screen", "under": "covered", "missing": "never drawn", "wiped": "covered",
        "tiny": "zero size", "faded": "transparent", "blank": "blank image", "dot": "visible", "speck": "zero size",
        "crowd[0]": "visible", "crowd[1]": "off screen", "crowd[2]": "covered", "gems[0]": "visible",
        "gems[1]": "off screen", "gems[2]": "never drawn",
    }  # fmt: skip
    assert verdicts(rig, expected) == expected
    assert "nothing is selected" in rig.fails("whyHidden")
    assert "does not exist" in rig.fails("whyHidden nobody")
    assert "not a path" in rig.fails("whyHidden 1 +")


SCROLLING = """
    class Thing:
        def __init__(self, x): self.image, self.rect = image, pygame.Rect(x, 5, 8, 8)
    image = pygame.Surface((8, 8)); image.fill("red")
    near, far, missing, camera = Thing(510), Thing(40), Thing(530), pygame.Vector2(500, 0)
    things = [near, far]
    """


@pytest.mark.parametrize(
    "draw",
    [
        "screen.blits([(each.image, each.rect.move(-camera)) for each in things])",
        "for each in things: at = each.rect.move(-camera); screen.blit(pygame.transform.flip(image, 1, 0), at)",
    ],
)
def test_sprites_that_share_an_image_are_told_apart_in_a_scrolled_world(start, draw):
    rig = start(hosted(f"pygame.event.get()\nscreen.fill(0)\n{draw}\npygame.display.flip()", SCROLLING))
    rig.ok("step 2")
    expected = {"near": "visible", "far": "off screen", "missing": "never drawn"}
    assert verdicts(rig, expected) == expected


def test_a_sprite_outside_the_updated_rectangles_is_never_shown(start):
    header = SCROLLING + "near.rect.x = 20; screen.blit(image, near.rect); pygame.display.flip()"
    rig = start(
        hosted("pygame.event.get()\nscreen.blit(far.image, far.rect)\npygame.display.update((0, 0, 4, 4))", header)
    )
    rig.ok("step 3")
    assert verdicts(rig, ["near", "far"]) == {"near": "visible", "far": "never shown"}


def test_a_tile_that_was_drawn_into_the_background_earlier_is_visible(start):
    header = SCROLLING + "backdrop = pygame.Surface((64, 48)); backdrop.blit(image, far.rect)"
    rig = start(hosted("pygame.event.get()\nscreen.blit(backdrop, (0, 0))\npygame.display.flip()", header))
    rig.ok("step 3")
    assert verdicts(rig, ["far", "missing"]) == {"far": "visible", "missing": "never drawn"}


def test_drawing_a_field_does_not_draw_its_object_and_a_negative_width_is_zero_size(start):
    loop = """
        pygame.event.get(); screen.fill(0)
        screen.blit(font.render(f"{missing.score}", True, "white"), (5, 5))
        pygame.draw.rect(screen, "white", hollow, -1)
        pygame.display.flip()
        """
    header = SCROLLING + "missing.score, font, hollow = 3, pygame.font.Font(None, 20), pygame.Rect(30, 30, 9, 9)"
    rig = start(hosted(loop, header))
    rig.ok("step 2")
    assert verdicts(rig, ["missing", "hollow"]) == {"missing": "never drawn", "hollow": "zero size"}


def test_the_calls_of_a_one_line_loop_are_attributed_to_each_item(start):
    header = """
        class Thing:
            def __init__(self, x): self.x, self.y = x, 5
        away, seen = Thing(-500), Thing(5)
        """
    rig = start(native("def render(self, draw):\n    for each in (away, seen): draw.rect(each.x, 5, 8, 8)", header))
    rig.ok("step 2")
    assert verdicts(rig, ["away", "seen"]) == {"away": "off screen", "seen": "visible"}


THING = """
    class Thing:
        def __init__(self, x, y, color="red", size=8):
            self.image, self.rect = pygame.Surface((size, size)), pygame.Rect(x, y, size, size)
            self.image.fill(color)
        def draw(self, surface): surface.blit(self.image, self.rect)
    """


@pytest.mark.parametrize(
    ("header", "body", "verdict"),
    [
        ("it = Thing(5, 5, 'black'); screen.fill('white')", "it.draw(screen)", "visible"),
        ("it = Thing(5, 5, 'black')", "screen.fill('green', (0, 13, 64, 9)); it.draw(screen)", "blank image"),
        (
            "it, layer = Thing(500, 5), pygame.Surface((900, 300), pygame.SRCALPHA)",
            "it.draw(layer); screen.blit(layer, (0, 0))",
            "off screen",
        ),
        (
            "it = Thing(0, 0, size=300); it.image.fill(0, (0, 0, 99, 99)); it.image.set_colorkey(0)",
            "it.draw(screen)",
            "off screen",
        ),
        ("it = Thing(0, 0, size=300); it.image.set_colorkey('red')", "it.draw(screen)", "colour-keyed away"),
        (
            "it, world = Thing(101, 101, size=2), pygame.Surface((640, 480))",
            "it.draw(world); pygame.transform.scale(world, (64, 48), screen)",
            "zero size",
        ),
        ("it = Thing(5, 5)", "for n in range(30): screen.blit(it.image, it.rect.move(100 * n, 0))", "visible"),
    ],
)
def test_a_verdict_is_not_misled_by_what_lies_round_a_sprite(start, header, body, verdict):
    rig = start(hosted(f"pygame.event.get()\n{body}\npygame.display.flip()", THING + header))
    assert rig.ok("step 3; whyHidden it")["verdict"] == verdict


def test_a_loop_that_presents_first_is_judged_by_the_next_picture(start):
    loop = "pygame.event.get(); pygame.display.flip(); under.draw(screen); screen.fill('blue'); seen.draw(screen)"
    rig = start(hosted(loop + "; clock.tick(50)", THING + "seen, under = Thing(5, 5), Thing(20, 5)"))
    rig.ok("step 3")
    assert verdicts(rig, ["seen", "under"]) == {"seen": "visible", "under": "covered"}
    assert "next frame's picture" in rig.ok("whyHidden seen")["detail"]


def test_a_native_sprite_that_is_very_far_or_very_small_gets_its_verdict(start):
    header = """
        import numpy as np
        class Thing:
            def __init__(self, y, scale): self.x, self.y, self.scale = 5, y, scale
        RED, fallen, speck = Image(np.full((8, 8, 3), 255)), Thing(1e12, 1), Thing(5, 0.01)
        """
    body = (
        "def render(self, draw):\n    for each in (fallen, speck): draw.sprite(RED, each.x, each.y, scale=each.scale)"
    )
    rig = start(native(body, header))
    rig.ok("step")
    assert verdicts(rig, ["fallen", "speck"]) == {"fallen": "off screen", "speck": "zero size"}
