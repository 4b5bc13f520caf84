"""`pick` goes by what was drawn, and the outline and trails follow the game's own transform."""

import textwrap

import pytest
from drawn_games import rebuilt_picture
from support import hosted, native
from timed_games import NOISE

from framescope.engine.debugger.queries import RowsQuery, TreeNode

THINGS = """
class Thing:
    def __init__(self, x, y, color="red"):
        self.pos, self.size = [x, y], (4, 4)
        self.art = [pygame.Surface((4, 4), pygame.SRCALPHA)]
        self.art[0].fill(color)
    def draw(self, surface, left=0, top=0):
        surface.blit(pygame.transform.flip(self.art[0], True, False), (self.pos[0] - left, self.pos[1] - top))
hero, rock, n = Thing(110, 56), Thing(120, 60, "green"), 0
things = [rock, hero]
"""


def game(drawing, header="", after=""):
    """Return a game whose red hero walks right by one unit in each frame, and which DRAWING draws."""
    parts = ["pygame.event.get()\nn += 1\nhero.pos[0] += 1\nscreen.fill('navy')", drawing, "pygame.display.flip()"]
    loop = "\n".join(map(textwrap.dedent, [*parts, after, "clock.tick(50)"]))
    return hosted(loop, THINGS + textwrap.dedent(header))


def red_rect(rig):
    """Return the bounds of the picture's red pixels."""
    pixels = rig.pixels()
    rows, columns = ((pixels[..., 0] == 255) & (pixels[..., 1] == 0)).nonzero()
    return columns.min(), rows.min(), columns.max() + 1 - columns.min(), rows.max() + 1 - rows.min()


def pick_red(rig):
    x, y, width, height = red_rect(rig)
    return rig.do(f"pick {x + width // 2} {y + height // 2}")


def outlines(rig):
    rig.ok("eval 0")  # The game sends the outline before it answers this.
    return rig.target.display().outlines


CANVAS = "canvas = pygame.Surface((32, 24))\n"
CAMERAS = {
    "scaled canvas": (
        """
        scroll[0] += 0.5
        canvas.fill("navy")
        for thing in things: thing.draw(canvas, scroll[0], scroll[1])
        shake = (n % 3, n % 2)
        screen.blit(pygame.transform.scale(canvas, (64, 48)), shake)
        """,
        CANVAS + "scroll = [100, 50]",
    ),
    "unnamed variables": ("a += 2\nfor thing in things: thing.draw(screen, a, b)", "a, b = 70, 40"),
    "moved after the present": (
        "for thing in things: thing.draw(screen, cam_x, 40)",
        "cam_x = 70",
        "cam_x += 2",
    ),
    "camera object": (
        "camera.box.x -= 2\nfor thing in things: screen.blit(thing.art[0], camera.apply(thing))",
        """
        class Camera:
            def __init__(self): self.box = pygame.Rect(-70, -40, 64, 48)
            def apply(self, thing): return pygame.Rect(thing.pos, thing.size).move(self.box.topleft)
        camera = Camera()
        """,
    ),
    "centred on the hero": ("for thing in things: thing.draw(screen, hero.pos[0] - 32, hero.pos[1] - 24)",),
    "large map": (
        """
        view.x += 2
        world.fill("navy")
        for thing in things: thing.draw(world)
        screen.blit(world, (0, 0), view)
        """,
        "world, view = pygame.Surface((200, 100)), pygame.Rect(70, 40, 64, 48)",
    ),
    "scaled straight onto the screen": (
        """
        canvas.fill("navy")
        for thing in things: thing.draw(canvas, 100, 50)
        pygame.transform.scale(canvas, (64, 48), screen)
        """,
        CANVAS,
    ),
    "group that sorts and offsets": (
        "hero.rect.topleft = hero.pos\nvisible.custom_draw(hero)",
        """
        class Sorted(pygame.sprite.Group):
            def custom_draw(self, followed):
                self.offset.x = followed.rect.centerx - 20
                self.offset.y = followed.rect.centery - 30
                for sprite in sorted(self.sprites(), key=lambda sprite: sprite.rect.centery):
                    place = sprite.rect.topleft - self.offset
                    screen.blit(sprite.image, place)
        visible = Sorted()
        visible.offset = pygame.Vector2()
        def as_sprite(thing):
            sprite = pygame.sprite.Sprite(visible)
            sprite.image, sprite.rect, sprite.pos = thing.art[0], pygame.Rect(thing.pos, thing.size), thing.pos
            return sprite
        hero, rock = as_sprite(hero), as_sprite(rock)
        """,
    ),
    "helper that converts": (
        "camera_x += 2\nfor thing in things: screen.blit(thing.art[0], to_screen(thing.pos))",
        "camera_x, camera_y = 70, 40\ndef to_screen(pos): return pos[0] - camera_x, pos[1] - camera_y",
    ),
    "zoom": (
        """
        cam.x += 2
        for thing in things:
            place = (thing.pos[0] - cam.x) * zoom, (thing.pos[1] - cam.y) * zoom
            screen.blit(pygame.transform.scale(thing.art[0], (8, 8)), place)
        """,
        "cam, zoom = pygame.Vector2(85, 50), 2",
    ),
}


@pytest.mark.parametrize("camera", CAMERAS)
def test_the_outline_stays_on_what_was_picked_with_any_camera(start, camera):
    rig = start(game(*CAMERAS[camera]))
    rig.ok("step 4")
    reply = pick_red(rig)
    assert (reply.result, reply.text) == ("hero", "hero")
    for command in ("eval 0", "step 2", "step 8", "seek 8", "seek 14"):  # The newest frame has a checkpoint.
        rig.ok(command)
        assert outlines(rig).selected == pytest.approx(red_rect(rig), abs=0.01), command


def test_with_a_camera_that_cannot_be_read_the_outline_is_left_out_and_not_guessed(start):
    header = """
        def show():
            camera_x = hero.pos[0] - 20
            for thing in things: screen.blit(thing.art[0], (thing.pos[0] - camera_x, thing.pos[1] - 40))
        """
    rig = start(game("show()", header))
    rig.ok("step 4")
    assert pick_red(rig).result == "hero"
    assert outlines(rig).selected == (20, 16, 4, 4)
    rig.ok("step 2")
    assert outlines(rig).selected is None
    rig.ok('set com_camera "hero.pos[0] - 20, 40"')
    assert outlines(rig).selected == (20, 16, 4, 4)


def test_a_trail_stays_on_the_ground_that_was_walked(start):
    rig = start(game(*CAMERAS["centred on the hero"]))
    rig.ok("step 4; trail hero; step 6")
    (trail,) = outlines(rig).trails
    assert trail == tuple((34 - behind, 26) for behind in range(10, -1, -1))


def test_a_location_gives_the_place_in_the_world_and_the_frames_transform(start):
    rig = start(game(*CAMERAS["scaled canvas"]))
    rig.ok("step 4; select hero; step 2")
    request = rig.session.parts.debugger.selection.locate_request("hero")
    answers = []
    rig.engine.game.ask({"kind": "observe", "frame": 6, "request": request}, answers.append)
    rig.until(lambda: answers)
    located = answers[0]["value"]["located"]
    assert located == {"transform": [2, 2, -206, -100], "position": [118, 58], "box": [116, 56, 4, 4]}


def test_a_camera_that_has_not_moved_yet_is_measured_again_once_it_has(start):
    drawing = "if n > 4: scroll += 4\nhero.pos = [20, 40]\nhero.draw(screen, 0, scroll)"
    rig = start(game(drawing, "scroll = 0"))
    rig.ok("step 2")
    pick_red(rig)
    outlines(rig)
    rig.ok("step 8")

    def is_right():
        rig.now += 100
        shown = rig.target.display().outlines
        return shown is not None and shown.selected == (20, 16, 4, 4) and not rig.target.status().seeking

    rig.until(is_right)
    rig.ok("step 2")
    assert outlines(rig).selected == red_rect(rig) == (20, 8, 4, 4)


def test_a_pixel_that_was_drawn_for_no_object_is_answered_with_its_line(start):
    rig = start(game("pygame.draw.rect(screen, 'red', (40, 30, 4, 4))"))
    rig.ok("step 2")
    reply = pick_red(rig)
    assert reply.result is None
    assert "no object was found for call 2 (draw.rect at game.py:" in reply.text
    assert rig.do("pick 1 1").text == rig.do("pick -5 900").text == "nothing is there"


def test_a_stale_rect_is_passed_over_for_the_fields_that_were_drawn_from(start):
    header = "hero.rect = pygame.Rect(0, 0, 4, 4)\nhero.pos = [30, 30]"
    rig = start(game("hero.draw(screen)", header))
    assert rig.ok("step 2; pick 1 1") is None
    assert pick_red(rig).result == "hero"
    rig.ok("trail hero; step 2")
    assert outlines(rig).selected == (34, 30, 4, 4)
    assert outlines(rig).trails[0][-3:] == ((34, 32), (35, 32), (36, 32))


def test_a_pick_takes_the_topmost_that_coloured_the_pixel_and_then_those_beneath(start):
    header = """
        ring, wall = Thing(10, 10, "green"), Thing(10, 10, "blue")
        ring.art[0].set_at((1, 1), (0, 0, 0, 0))
        sky = Thing(0, 0)
        sky.art = [pygame.Surface((64, 48))]
        trigger = pygame.Rect(8, 8, 9, 9)
        """
    rig = start(game("for thing in (sky, wall, ring): thing.draw(screen)", header))
    rig.ok("step 2")
    assert [rig.ok("pick 10 10") for _ in range(5)] == ["ring", "wall", "trigger", "sky", "ring"]
    assert rig.ok("select; pick 12 11") == "wall"
    assert "going by its rect" in rig.do("pick 8 8").text


def test_an_undrawn_rect_is_taken_for_what_was_drawn_only_if_it_fits(start):
    header = "trigger, hitbox = pygame.Rect(2, 2, 24, 24), pygame.Rect(41, 31, 6, 6)"
    rig = start(game("screen.fill('red', (10, 10, 4, 4)); screen.fill('red', (40, 30, 8, 8))", header))
    rig.ok("step 2")
    assert "no object was found for" in rig.do("pick 11 11").text
    assert [rig.ok("pick 11 11") for _ in range(2)] == ["trigger", None]
    assert rig.ok("pick 44 34") == "hitbox"


def test_records_pairs_cells_and_objects_with_no_position_are_picked(start):
    header = """
        class Body:
            def __init__(self, where): self.where = lambda: where + n
        bodies, shots = [Body(0), Body(10)], [[[30, 2], "up"], [[40, 2], "up"]]
        tiles = [{"pos": (1, 4)}, {"pos": (3, 4)}]
        ball_x, ball_y, CELL = 50, 20, 8
        """
    drawing = """
        for body in bodies: screen.fill("red", (body.where(), 2, 4, 4))
        for shot in shots: screen.fill("white", (shot[0][0], shot[0][1], 4, 4))
        for tile in tiles: screen.fill("grey", (tile["pos"][0] * CELL, tile["pos"][1] * CELL, CELL, CELL))
        pygame.draw.circle(screen, "gold", (ball_x, ball_y), 5)
        """
    rig = start(game(drawing, header))
    rig.ok("step 2")
    picks = [rig.ok(f"pick {place}") for place in ("41 3", "25 35", "52 21", "13 3")]
    assert picks == ["shots[1]", "tiles[1]", "ball_x", "bodies[1]"]
    assert outlines(rig).selected == (12, 2, 4, 4)
    rig.ok("step")
    assert outlines(rig).selected is None  # It is not known until the frame has been measured.


def test_a_pick_in_a_running_game_changes_nothing_and_lets_it_run_on(start):
    source = game(*CAMERAS["centred on the hero"], "import random", "rolls = random.random()")
    expected = start(source).ok("step 40; eval rolls, hero.pos")
    rig = start(source, live=True)
    rig.ok("resume")

    def run_to(frame):
        def has_arrived():
            rig.now += 5
            return rig.engine.frame >= frame

        rig.until(has_arrived)

    run_to(10)
    assert rig.ok("pick 33 25") == "hero"
    assert rig.target.status().state == "running"
    run_to(20)
    rig.ok("pause")
    assert rig.ok(f"step {40 - rig.engine.frame}; eval rolls, hero.pos") == expected
    rig.ok("verify")


def test_a_game_that_does_not_repeat_is_picked_by_rects_and_left_as_it_was(start):
    drawing = """
        noise = color()
        screen.fill(noise, (0, 0, 9, 9))
        hero.pos = [20, 20]
        hero.draw(screen)
        """
    header = f"def color(): return {NOISE}"
    rig = start(game(drawing, header))
    before = rig.ok("step 6; eval n, noise")
    reply = rig.do("pick 21 21")
    assert reply.result == "hero"
    assert "going by rects, because" in reply.text
    assert rig.ok("eval n, noise") == before
    assert not rig.target.status().divergence
    assert rig.ok("step 2; eval n") == 8


def test_a_native_pick_follows_the_camera_and_says_when_it_goes_by_rects(start):
    body = """
        def start(self, engine): self.hero, self.scroll_x = Hero(), 80
        def frame(self, engine):
            self.hero.pos[0] += 1
            self.scroll_x += 2
        def render(self, draw):
            hero = self.hero
            x, y = hero.pos
            draw.rect(x - self.scroll_x - 3, y - 6, 6, 6, "red")
        """
    header = "class Hero:\n    def __init__(self): self.pos = [130, 20]"
    rig = start(native(body, header))
    rig.ok("step 3")
    assert pick_red(rig).result == "game.hero"
    rig.ok("step 5")
    assert outlines(rig).selected == red_rect(rig)
    rig.ok("select; set com_rewind restart")
    assert "going by rects, because seeing the draw calls would take a restart" in pick_red(rig).text


def test_an_object_is_labelled_by_its_class_and_a_telling_field(start):
    header = """
        class Foe(pygame.sprite.Sprite):
            def __init__(self, x, name):
                super().__init__(foes)
                self.image, self.rect, self.name = pygame.Surface((8, 8)), pygame.Rect(x, 20, 8, 8), name
        foes = pygame.sprite.Group()
        Foe(10, "imp"), Foe(30, None)
        """
    rig = start(game("foes.draw(screen)", header))
    rig.ok("step 2")
    reply = rig.do("pick 12 22")
    assert reply.text == f"Foe 'imp': {reply.result}"
    outlines(rig)
    assert rig.target.status().selected_label == "Foe 'imp'"
    (page,) = rig.query(RowsQuery((TreeNode("foes"),))).pages
    assert [row.label for row in page.rows] == ["Foe 'imp'", "Foe at 30, 20"]


def test_stepping_through_a_transparent_canvas_shows_the_canvas_behind_it_and_not_the_last_frame(start):
    loop = """
        pygame.event.get()
        back.fill("navy")
        front.fill((0, 0, 0, 0))
        hero.draw(front, 100, 50)
        rock.draw(front, 100, 50)
        back.blit(front, (0, 0))
        screen.blit(pygame.transform.scale(back, (64, 48)), (0, 0))
        pygame.display.flip()
        clock.tick(50)
        """
    canvases = "back, front = pygame.Surface((32, 24)), pygame.Surface((32, 24), pygame.SRCALPHA)"
    rig = start(hosted(loop, THINGS + canvases))
    rig.ok("step 3; captureDraws")
    picture = rebuilt_picture(rig, 4)
    assert picture[15, 23].tolist() == [255, 0, 0]
    assert picture[23, 43].tolist() == [0, 255, 0]
    assert rebuilt_picture(rig, 3)[23, 43].tolist() == [0, 0, 128]
