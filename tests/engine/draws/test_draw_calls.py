"""A frame's draw calls are captured, listed, traced to pixels and rebuilt into a picture."""

from pathlib import Path

import numpy as np
import pytest
from drawn_games import drawing, kinds, rebuilt_picture
from support import answer_to, free_port, native
from timed_games import each_kind, look, walker

from framescope.engine.draws import model
from framescope.engine.draws.queries import CallPreviewsQuery, CaptureQuery
from framescope.engine.remote.client import RemoteTarget, connect

RING = """
    ring = pygame.Surface((10, 10), pygame.SRCALPHA)
    ring.fill("red"); ring.fill((0, 0, 0, 0), (3, 3, 4, 4))
    keyed = pygame.Surface((10, 10)); keyed.fill("blue", (0, 0, 5, 10)); keyed.set_colorkey("black")
    """
EVERYTHING = drawing(
    """
    screen.fill((9, 9, 9))
    screen.blit(ring, (-2, 0))
    screen.blits([(keyed, (20, 0)), (keyed, pygame.Rect(30, 0, 1, 1), (2, 0, 8, 4))])
    group.draw(screen)
    pygame.draw.rect(screen, "green", (0, 20, 10, 10), 1)
    pygame.draw.circle(surface=screen, color=(9, 9, 9), center=(20, 25), radius=5)
    pygame.draw.line(screen, "white", (30, 20), (39, 29))
    pygame.draw.polygon(screen, "white", [(100, 0), (110, 0), (105, 9)])
    screen.subsurface((40, 30, 10, 10)).fill("yellow", (2, 2, 20, 20))
    screen.fill((40, 0, 0), (0, 40, 8, 8), pygame.BLEND_ADD)
    screen.fill("black", (63, 47, 1, 1))
    """,
    RING
    + """
    group = pygame.sprite.Group()
    for x in (40, 52):
        sprite = pygame.sprite.Sprite(group); sprite.image, sprite.rect = ring, pygame.Rect(x, 0, 10, 10)
    """,
)


def test_every_kind_of_pygame_call_is_listed_in_order_with_its_line(start):
    rig = start(EVERYTHING)
    assert "step a frame first" in rig.fails("draws")
    rows = rig.ok("step 3; draws")
    assert [(row["kind"], row["rect"]) for row in rows[:-1]] == [
        ("fill", [0, 0, 64, 48]), ("blit", [-2, 0, 10, 10]), ("blits", [20, 0, 10, 10]), ("blits", [30, 0, 8, 4]),
        ("blit", [40, 0, 10, 10]), ("blit", [52, 0, 10, 10]), ("draw.rect", [0, 20, 10, 10]),
        ("draw.circle", [15, 20, 10, 10]), ("draw.line", [30, 20, 10, 10]), ("draw.polygon", [100, 0, 11, 10]),
        ("fill", [42, 32, 20, 20]), ("fill", [0, 40, 8, 8]),
    ]  # fmt: skip
    assert {Path(row["file"]).name for row in rows} == {"game.py"}
    assert "group.draw" in EVERYTHING.splitlines()[rows[4]["line"] - 1]
    assert [(row["size"], row["uses"]) for row in rig.ok("textures")] == [([10, 10], 3), ([10, 10], 2)]
    assert (rebuilt_picture(rig, len(rows)) == rig.pixels())[:-2, :-2].all()


def test_a_pixel_lists_only_the_calls_that_touched_it(start):
    rig = start(EVERYTHING)
    rig.ok("step 2")
    expected = {
        "0 0": ["blit"], "3 5": [], "22 5": ["blits"], "27 5": [], "0 25": ["draw.rect"], "5 25": [],
        "20 25": ["draw.circle"], "15 20": [], "35 25": ["draw.line"], "38 21": [], "45 35": ["fill"], "52 35": [],
    }  # fmt: skip
    assert {at: kinds(rig, f"pixel {at}")[1:] for at in expected} == expected
    assert "outside the 64x48 picture" in rig.fails("pixel 64 0")
    assert (
        rebuilt_picture(rig, None, overdraw=True)[0, 0].tolist()
        != rebuilt_picture(rig, None, overdraw=True)[5, 3].tolist()
    )


@pytest.mark.parametrize("method", ["checkpoints", "snapshot"])
def test_references_that_the_game_took_earlier_are_captured_and_then_put_back(start, method):
    source = """
        import pygame
        from pygame.draw import circle
        screen = pygame.display.set_mode((64, 48))
        class Painter:
            line = pygame.draw.line
            def __init__(self): self.fill = screen.fill
        def dot(rect=pygame.draw.rect): rect(screen, "red", (1, 1, 2, 2))
        def main():
            blit, painter, image = screen.blit, Painter(), pygame.Surface((4, 4))
            while True:
                pygame.event.get()
                painter.fill("blue"); blit(image, (0, 0)); circle(screen, "red", (9, 9), 3); dot()
                painter.line(screen, "red", (0, 0), (5, 5))
                try: blit(image, "nowhere")
                except TypeError: screen.fblits([(image, (9, 9))])
                pygame.display.flip()
        main()
        """
    rig = start(source, sets=[f"com_rewind {method}"])
    held = "circle, Painter.line, painter.fill, dot.__defaults__, blit, pygame.Surface.blit, pygame.draw.rect"
    held = f"eval repr(({held}, pygame.PixelArray, id(pygame.PixelArray), pygame.font.Font.render))"
    before = rig.ok(f"step; {held}")
    for _ in range(2):
        assert kinds(rig, "step 3; draws") == ["fill", "blit", "draw.circle", "draw.rect", "draw.line", "fblits"]
        assert rig.ok(held) == before
    assert rig.ok("history")["restarts"] == 0


@pytest.mark.parametrize(
    "onto",
    ["screen.blit(pygame.transform.scale(low, (64, 48)), (0, 0))", "pygame.transform.scale(low, (64, 48), screen)"],
)
def test_an_off_screen_surface_is_followed_onto_the_screen(start, onto):
    rig = start(drawing(f"low.fill('blue')\nlow.blit(ring, (4, 2))\n{onto}", RING + "low = pygame.Surface((32, 24))"))
    blit = rig.ok("step 2; draws")[1]
    assert blit["target"] == "a 32x24 surface"
    assert blit["rect"] == [4, 2, 10, 10]
    assert blit["screen_rect"] == [8, 4, 20, 20]
    assert kinds(rig, "pixel 9 5")[:3] == ["fill", "blit", "transform.scale"]
    assert kinds(rig, "pixel 18 14")[:2] == kinds(rig, "pixel 7 5")[:2] == ["fill", "transform.scale"]
    assert rebuilt_picture(rig, 1)[5, 9].tolist() == [0, 0, 255]
    assert rebuilt_picture(rig, 2)[5, 9].tolist() == [255, 0, 0]


@pytest.mark.parametrize("transform", ["rotate(low, 90)", "flip(low, True, False)", "rotozoom(low, 30, 1.5)"])
def test_a_rotated_or_flipped_surface_is_followed(start, transform):
    body = f"""
        low.fill('blue')
        pygame.draw.rect(low, 'red', (2, 2, 6, 6))
        screen.blit(pygame.transform.{transform}, (0, 0))
        """
    rig = start(drawing(body, "low = pygame.Surface((24, 16))"))
    rig.ok("step 2")
    y, x = np.argwhere((rig.pixels() == (255, 0, 0)).all(axis=2)).mean(axis=0)
    assert "draw.rect" in kinds(rig, f"pixel {x} {y}")


def test_what_comes_after_the_last_present_is_not_on_the_picture(start):
    rig = start(drawing("screen.fill('red')", end="pygame.display.flip()\nscreen.fill('blue')"))
    assert [row.get("after_present") for row in rig.ok("step 3; draws")] == [None, True]
    assert [row["number"] for row in rig.ok("pixel 1 1")] == [1]


SHAPES = native(
    """
    def render(self, draw):
        draw.clear("navy")
        draw.rect(2, 2, 10, 6, "red")
        draw.circle(20, 10, 5, (0, 255, 0, 128))
        draw.line(0, 20, 9, 29)
        draw.sprite(RING, 30, 2, scale=2, flip_x=True)
        draw.text("Hi", 2, 30, size=12)
        draw.sprites(RING, [(40, 20), (50.3, 30.6)], color="yellow")
        draw.rect(20, 30, 10, 4, angle=30)
        draw.rect(63, 47, 1, 1)
    """,
    "import numpy as np\npixels = np.full((6, 6, 4), 255)\npixels[2:4, 2:5] = 0\nRING = Image(pixels)",
)


def test_native_calls_are_listed_with_their_batches_and_need_no_gl(start):
    def no_gl():
        raise AssertionError("GL was started")

    rig = start(SHAPES, new_context=no_gl, sets=["com_skipRenderer 1"])
    rows = rig.ok("step; draws")
    assert [row["kind"] for row in rows[:7]] == ["clear", "rect", "circle", "line", "sprite", "text", "sprites"]
    assert [rows[index]["rect"] for index in (1, 2, 4)] == [[2, 2, 10, 6], [15, 5, 10, 10], [30, 2, 12, 12]]
    assert "draw.circle" in SHAPES.splitlines()[rows[2]["line"] - 1]
    expected = {
        "2 2": ["rect"],
        "12 2": [],
        "15 5": [],
        "30 2": ["sprite"],
        "33 7": [],
        "40 20": ["sprites"],
        "47 27": [],
    }
    assert {at: kinds(rig, f"pixel {at}")[1:] for at in expected} == expected
    batches = rig.ok("batches")
    assert (batches[0]["calls"][0], batches[-1]["calls"][1]) == (2, 9)
    assert all(batch["reason"] for batch in batches[1:])
    assert [row["uses"] for row in rig.ok("textures")] == [3]


def test_the_picture_built_of_native_calls_is_the_one_that_gl_makes(start):
    rig = start(SHAPES)
    count = len(rig.ok("step; draws"))
    difference = abs(rebuilt_picture(rig, count) - rig.pixels())[:-2, :-2].max(axis=2)
    assert (difference > 12).sum() <= 4


@each_kind
@pytest.mark.parametrize("method", ["checkpoints", "snapshot", "restart"])
def test_a_capture_is_cached_and_leaves_the_game_as_it_was(start, kind, method):
    rig = start(walker(kind), sets=[f"com_rewind {method}"])
    rig.ok("step 20")
    expected = look(rig)
    rig = start(walker(kind), sets=[f"com_rewind {method}"])
    rig.ok("step 10")
    before = look(rig)
    assert len(rig.ok("draws")) == 1
    frames_run = rig.engine.frames_seen
    rig.ok("pixel 1 1; textures; hints")
    assert rig.engine.frames_seen == frames_run
    empty_picture = rebuilt_picture(rig, 0)
    if kind == "native":  # A pygame game draws over its previous picture.
        assert not empty_picture.any()
    assert look(rig) == before
    rig.ok("step 10")
    assert look(rig) == expected
    assert rig.target.screen.stand_in() is None
    rig.ok("verify; seek 10")
    assert rig.target.screen.stand_in() is None


@each_kind
def test_too_many_calls_are_refused_and_the_game_goes_on(start, kind, monkeypatch):
    monkeypatch.setattr(model, "MAX_CALLS", 5)
    rig = start(EVERYTHING if kind == "pygame" else SHAPES)
    assert "more than 5 draw calls" in rig.fails("step 2; draws")
    rig.ok("step 2; verify")


def test_hints_name_the_work_that_a_pygame_game_repeats(start):
    header = """
        pygame.image.save(pygame.Surface((8, 8), 0, 24), "tile.bmp")
        kept, n = pygame.font.Font(None, 12), 0
        """
    body = """
        n += 1
        tile = pygame.image.load("tile.bmp")
        screen.blit(tile, (0, 0))
        pygame.font.Font(None, 20)
        kept.render("same", True, "white")
        kept.render(str(n), True, "white")
        pygame.transform.scale(tile, (16, 16))
        pygame.transform.rotate(tile, n)
        for _ in range(5): screen.fill("red")
        """
    source = drawing(body, header)
    hints = start(source).ok("step 3; hints")
    assert sorted((hint["kind"], source.splitlines()[hint["line"] - 1].strip()[:20]) for hint in hints) == [
        ("font loaded every frame", "pygame.font.Font(Non"), ("heavy overdraw", "for _ in range(5): s"),
        ("image loaded every frame", "tile = pygame.image."), ("text rendered again", 'kept.render("same", '),
        ("transform redone", "pygame.transform.sca"), ("unconverted surface", "screen.blit(tile, (0"),
    ]  # fmt: skip
    assert start(EVERYTHING).ok("step 3; hints") == []


def test_hints_report_many_batches(start):
    body = "def render(self, draw):\n    for image in IMAGES * 2: draw.sprite(image, 1, 1)"
    rig = start(native(body, "import numpy as np\nIMAGES = [Image(np.full((1, 1, 3), n)) for n in range(200)]"))
    assert kinds(rig, "step; hints") == ["many batches"]


@each_kind
def test_an_attached_inspector_gets_the_same_calls(start, home, kind):
    rig = start(EVERYTHING if kind == "pygame" else SHAPES, live=True, home=home, standalone=True, listen=free_port())
    target = RemoteTarget(*connect(home, None, None), home)
    replies = []

    def until(condition):
        def poll():
            rig.now += 50
            target.poll()
            return condition()

        rig.until(poll)

    try:
        until(lambda: target.is_welcome)
        for words in (["step", "3"], ["captureDraws"], ["pixel", "2", "2"]):
            target.send(*words, on_reply=replies.append)
        until(lambda: len(replies) == 3)
        capture = answer_to(CaptureQuery(), target, until)
        previews = answer_to(CallPreviewsQuery((1, 2, 6), 16), target, until)
    finally:
        target.close()
    assert [reply.error for reply in replies] == ["", "", ""]
    assert replies[2].result == rig.ok("pixel 2 2")
    assert capture == rig.query(CaptureQuery())
    assert [list(call.rect) for call in capture.lists.calls] == [row["rect"] for row in rig.ok("draws")]
    assert previews == rig.query(CallPreviewsQuery((1, 2, 6), 16))


@pytest.mark.parametrize(
    ("kind", "onto"),
    [
        ("transform.grayscale", "screen.blit(pygame.transform.grayscale(low), (0, 0))"),
        ("transform.box_blur", "pygame.transform.box_blur(low, 1, True, screen)"),
        ("transform.invert", "pygame.transform.invert(low, dest_surface=screen)"),
        ("copy", "screen.blit(copy.copy(low), (0, 0))"),
    ],
)
def test_a_filtered_or_copied_surface_is_followed(start, kind, onto):
    header = RING + "import copy; low = pygame.Surface((64, 48))"
    rig = start(drawing(f"low.fill('blue')\nlow.blit(ring, (4, 2))\n{onto}", header))
    assert kinds(rig, "step 2; pixel 5 3")[:3] == ["fill", "blit", kind]


def test_a_split_screen_places_a_call_in_the_view_that_has_it(start):
    body = """
        world.blit(ring, (305, 5))
        screen.blit(world, (0, 0), (0, 0, 32, 48)); screen.blit(world, (32, 0), (300, 0, 32, 48))
        for x in (100, 20): scratch.fill("red"); screen.blit(scratch, (x, 30))
        """
    rig = start(drawing(body, RING + "world, scratch = pygame.Surface((500, 48)), pygame.Surface((4, 4))"))
    places = [row["screen_rect"] for row in rig.ok("step 2; draws") if "screen_rect" in row]
    assert places == [[37, 5, 10, 10], [100, 30, 4, 4], [20, 30, 4, 4]]


def test_a_screen_that_is_blitted_on_itself_keeps_the_order(start):
    rig = start(drawing("screen.fill('blue')\nscreen.fill('red', (5, 5, 8, 8))\nscreen.blit(screen, (10, 0))"))
    rig.ok("step 2")
    assert [[row["number"] for row in rig.ok(f"pixel {x} 6")] for x in (11, 16, 30)] == [[1, 2, 3], [1, 2, 3], [1, 3]]


def test_a_call_with_odd_arguments_is_listed_as_it_was_asked_for(start):
    body = """
        screen.blit(ring, pygame.Vector2(float("nan"), 3))
        screen.blit(ring, ((30, 10),))
        pygame.draw.rect(screen, ((0, 255, 0),), (1, 2, 3, 4))
        pygame.draw.line(screen, "red", (-50, 5), (10, 5))
        """
    rects = [row["rect"] for row in start(drawing(body, RING)).ok("step 2; draws")]
    assert abs(rects[0][0]) > 64 or rects[0][0] == 0  # What a NaN becomes depends on the processor.
    assert rects[1:] == [[30, 10, 10, 10], [1, 2, 3, 4], [-50, 5, 61, 1]]


def test_the_built_picture_is_right_for_unusual_surfaces(start):
    header = """
        def half(flags, depth, color):
            image = pygame.Surface((8, 8), flags, depth); image.fill("red"); image.fill(color, (0, 0, 4, 8))
            return image
        indexed = pygame.Surface((8, 8), 0, 8); indexed.set_palette([(0, 0, 0)] * 2)
        indexed.fill(1, (0, 0, 4, 8)); indexed.set_colorkey(0)
        short = half(0, 16, (13, 77, 250)); short.set_colorkey((13, 77, 250))
        faded = half(0, 32, "blue"); faded.set_colorkey("blue", pygame.RLEACCEL); faded.set_alpha(128, pygame.RLEACCEL)
        clear = half(pygame.SRCALPHA, 32, "blue"); clear.set_colorkey("blue", pygame.RLEACCEL)
        low = pygame.Surface((4, 4)); screen.fill("orange")
        """
    body = """
        low.fill("green"); pygame.transform.scale(low, (8, 8), screen.subsurface((0, 20, 8, 8)))
        screen.fill("white", (0, 0, 64, 10))
        for x, image in enumerate((short, faded, clear)): screen.blit(image, (10 * x, 0))
        for x, color in ((30, (0, 0, 0)), (40, (0, 255, 0))):
            indexed.set_palette_at(1, color); screen.blit(indexed, (x, 0))
        screen.fill("black", (63, 47, 1, 1))
        """
    rig = start(drawing(body, header))
    count = len(rig.ok("step 3; draws"))
    assert abs(rebuilt_picture(rig, count) - rig.pixels())[:-2, :-2].max() <= 8


def test_a_capture_does_not_decode_a_faded_run_length_surface(start):
    header = RING + "keyed.set_colorkey('black', pygame.RLEACCEL); keyed.set_alpha(128, pygame.RLEACCEL)"
    body = "screen.fill('white'); pygame.transform.flip(keyed, True, False); screen.blit(keyed, (0, 0))"
    assert kinds(start(drawing(body, header)), "step 2; pixel 1 1") == ["fill", "blit"]


def test_a_mode_that_is_set_in_the_middle_of_a_frame_has_its_own_calls(start):
    body = "screen.fill('red')\nn += 1\nif n == 3: pygame.display.set_mode((100, 60))\nscreen.fill('blue')"
    rig = start(drawing(body, "n = 0"))
    assert [row["target"] for row in rig.ok("step 3; draws")] == ["a 64x48 surface", "screen"]
    assert rebuilt_picture(rig, 2).shape == (60, 100, 3)


def test_a_game_may_look_up_and_name_a_drawing_function(start):
    body = "pygame.draw.rect(screen, 'red', (0, 0, WIDTHS[pygame.draw.rect], len(pygame.draw.rect.__name__)))"
    assert start(drawing(body, "WIDTHS = {pygame.draw.rect: 7}")).ok("step 2; draws")[0]["rect"] == [0, 0, 7, 4]


def test_hints_tell_one_stream_from_another_and_name_the_text(start):
    body = """
        n += 1; image.fill((n, 0, 0)); stream = io.BytesIO(); pygame.image.save(image, stream, "x.bmp")
        pygame.image.load(io.BytesIO(stream.getvalue()))
        font.render(antialias=False, text="Score", color="red")
        """
    rig = start(drawing(body, "import io\nn, image, font = 0, pygame.Surface((4, 4)), pygame.font.Font(None, 12)"))
    assert [hint["text"].partition(",")[0] for hint in rig.ok("step 3; hints")] == ["Font.render renders 'Score'"]


def test_an_empty_native_text_is_listed_at_its_place(start):
    assert start(native("def render(self, draw): draw.text('', 7, 9)")).ok("step; draws")[0]["rect"] == [7, 9, 0, 0]
