import numpy as np
import pytest
from PIL import Image
from support import native
from window_driver import area_of

from framescope.engine.core.errors import FatalError
from framescope.engine.render.egl import EglContext

RED, GREEN, BLUE, WHITE, BLACK = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255), (0, 0, 0)
HEADER = f"import numpy as np\nFOUR = Image([[{RED}, {GREEN}], [{BLUE}, {WHITE}]])"


@pytest.fixture
def draw(start):
    def draw(calls, **options):
        draw.rig = start(native(f"def render(self, draw): {calls}", HEADER), **options)
        draw.rig.ok("step")
        return draw.rig.pixels()

    return draw


@pytest.mark.parametrize(
    ("calls", "area"),
    [("draw.rect(3, 5, 10, 2, 'red')", (3, 5, 10, 2)), ("draw.rect(10, 20, 10, 2, '#f00', angle=90)", (14, 16, 2, 10)),
     ("draw.line(2, 7, 9, 7, (255, 0, 0))", (2, 7, 8, 1)),
     ("draw.line(4, 9, 4, 3, [300, -1, 0.2], width=3)", (3, 3, 3, 7)),
     ("draw.rect(0, 0, 9, 9, 'red'); draw.clear('red')", (0, 0, 64, 48))],
)  # fmt: skip
def test_shapes_cover_exactly_their_pixels(draw, calls, area):
    pixels = draw(calls)
    assert area_of(pixels, RED) == area
    assert pixels.any(axis=2).sum() == area[2] * area[3]


def test_a_circle_has_its_area_and_centre(draw):
    cover = draw("draw.circle(30, 20, 10)")[..., 0] / 255
    assert cover.sum() == pytest.approx(np.pi * 100, rel=0.01)
    assert [np.average(index + 0.5, weights=cover) for index in np.indices(cover.shape)] == pytest.approx([20, 30])


def test_later_calls_go_on_top_and_alpha_blends(draw):
    pixels = draw("draw.rect(0, 0, 4, 4, 'red'); draw.rect(0, 0, 2, 4, (0, 0, 255, 128))")
    assert pixels[0, [0, 3]] == pytest.approx(np.array([(127, 0, 128), RED]), abs=1)


@pytest.mark.parametrize(
    ("call", "expected"),
    [("FOUR, 0, 0", [[RED, GREEN], [BLUE, WHITE]]), ("FOUR, 0, 0, flip_x=True", [[GREEN, RED], [WHITE, BLUE]]),
     ("FOUR, 0, 0, angle=90", [[BLUE, RED], [WHITE, GREEN]]), ("FOUR, 0, 0, color='red'", [[RED, BLACK], [BLACK, RED]]),
     ("FOUR.region(1, 0, 1, 2).region(0, 0, 1, 1), 0, 0, scale=2", [[GREEN] * 2] * 2)],
)  # fmt: skip
def test_sprites(draw, call, expected):
    assert np.array_equal(draw(f"draw.sprite({call})")[:2, :2], expected)


def test_bulk_sprites_match_single_ones(draw):
    each = "(1, 2), 2, 0, (255, 255, 0)), ((20, 9), 5, 90, (255, 0, 255)"
    single = draw(f"[draw.sprite(FOUR, *p, scale=s, angle=a, color=c) for p, s, a, c in [({each})]]")
    bulk = draw(f"p, s, a, c = map(np.array, zip(({each}))); draw.sprites(FOUR, p, scale=s, angle=a, color=c)")
    assert single.any()
    assert np.array_equal(single, bulk)


def test_an_image_file_is_found_beside_the_game(start, write, tmp_path):
    body = "def start(self, e): self.hero = e.image('hero.png')\ndef render(self, draw): draw.sprite(self.hero, 5, 6)"
    game = write(native(body), "inside/game.py")
    Image.new("RGB", (3, 2), GREEN).save(tmp_path / "inside" / "hero.png")
    assert area_of(start(words=[game]).pixels(), GREEN) == (5, 6, 3, 2)


def test_text_is_aligned_and_has_its_accents(draw):
    def ink(arguments):
        return area_of(draw(f"draw.text({arguments})").any(axis=2)[..., None], (True,))

    plain, accented, right = ink("'E', 4, 10"), ink("'É', 4, 10"), ink("'E', 60, 10, align='right'")
    assert 4 <= plain[0] <= 6
    assert accented[1] < plain[1]
    assert 58 <= right[0] + right[2] <= 60
    assert ink("'E\\nE', 4, 10")[3] == plain[3] + 20


def test_a_batch_ends_only_where_the_texture_changes(draw):
    draw("[(draw.rect(i, 0, 1, 1), draw.sprite(FOUR.region(i % 2, 0, 1, 1), i, 9)) for i in range(50)]; "
         "[(draw.text(i, 0, 0), draw.circle(i, 0, 1)) for i in range(50)]")  # fmt: skip
    assert draw.rig.session.graphics.renderer().batches == 2


@pytest.mark.parametrize(
    ("calls", "reason"),
    [("draw.rect(0, 0, 1, 1, 'tomatoe')", "expected a colour"), ("draw.sprite('a.png', 0, 0)", "needs an Image"),
     ("draw.sprites(FOUR, [1, 2, 3])", "shape (N, 2)"), ("draw.text(0, 0, 'swapped')", "must be numbers"),
     ("draw.text('a', 0, 0, size=999)", "from 1 to 256"), ("Image([1, 2])", "height x width")],
)  # fmt: skip
def test_a_wrong_call_is_blamed_on_the_games_line(start, calls, reason):
    rig = start(native(f"def render(self, draw): {calls}", HEADER))
    assert reason in rig.fails("step")
    assert [frame.function for frame in rig.engine.failure.frames] == ["render"]


def test_headless_gl_starts_only_when_a_picture_is_wanted(start):
    rig = start(native())
    assert [step["state"] for step in rig.ok("step 5; subsystems") if step["name"] == "gl"] == ["skipped"]
    assert [step["state"] for step in rig.ok("hash; subsystems") if step["name"] == "gl"] == ["ok"]
    config = rig.ok("glConfig")
    assert (config["colorBits"], config["depthBits"], config["stencilBits"]) == ("24", "24", "8")


def test_multisampling_smooths_edges(draw):
    calls = "draw.rect(10, 10, 20, 20, angle=20)"
    assert len(np.unique(draw(calls))) == 2 < len(np.unique(draw(calls, sets=["r_multiSamples 4"])))


def test_refused_settings_fall_back_to_safe_mode(draw):
    assert area_of(draw("draw.rect(0, 0, 2, 2, 'red')", sets=["r_multiSamples 64"]), RED) == (0, 0, 2, 2)
    step = draw.rig.engine.boot.steps["gl"]
    assert (step.state, draw.rig.ok("get r_multiSamples")) == ("degraded", 0)
    assert "not 64" in step.detail


def test_when_safe_mode_fails_too_the_step_says_how_to_mend_it_and_a_restart_recovers(start):
    refusals = ["no driver", "no driver"]

    def new_context():
        if refusals:
            raise FatalError(refusals.pop())
        return EglContext()

    rig = start(native(), live=True, new_context=new_context)
    assert rig.fails("step").startswith("gl failed to start: no driver. Framescope needs OpenGL 3.3. Install")
    assert [step["state"] for step in rig.ok("subsystems")[-4:]] == ["failed", "pending", "pending", "pending"]
    assert rig.ok("restart; step; eval game.count") == 1


def test_a_gl_game_keeps_its_state_and_the_draw_list_goes_on_top(start):
    body = """
        uses_gl = True
        def start(self, engine):
            GL.glClearColor(0, 0, 1, 1); GL.glClear(GL.GL_COLOR_BUFFER_BIT)
            GL.glEnable(GL.GL_SCISSOR_TEST); GL.glScissor(0, 0, 64, 8); GL.glClearColor(0, 1, 0, 1)
            GL.glEnable(GL.GL_DEPTH_TEST); GL.glDepthFunc(GL.GL_NEVER); GL.glPixelStorei(GL.GL_PACK_ROW_LENGTH, 3)
        def render(self, draw): draw.rect(1, 1, 2, self.count, "red")
    """
    rig = start(native(body, "from OpenGL import GL"))
    rig.ok("step 2")
    areas = [area_of(rig.pixels(), color) for color in (RED, GREEN, BLUE)]
    assert areas == [(1, 1, 2, 2), (0, 40, 64, 8), (0, 0, 64, 40)]
    assert rig.ok("eval bool(GL.glIsEnabled(GL.GL_DEPTH_TEST))") is True
    assert len(set(rig.engine.journal.hashes)) == 2
