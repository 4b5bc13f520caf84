"""What the renderer draws, checked pixel by pixel, and how it starts."""

import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image
from support import native
from window_driver import area_of

from framescope.app.runners.headless_gl import headless_context
from framescope.engine.core.errors import FatalError
from framescope.engine.render.batches import batches_of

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
def test_a_sprite_is_flipped_turned_tinted_and_scaled(draw, call, expected):
    assert np.array_equal(draw(f"draw.sprite({call})")[:2, :2], expected)


def test_bulk_sprites_match_single_ones(draw):
    rows = "(1, 2), 2, 0, (255, 255, 0)), ((20, 9), 5, 90, (255, 0, 255)"
    single = draw(f"[draw.sprite(FOUR, *p, scale=s, angle=a, color=c) for p, s, a, c in [({rows})]]")
    bulk = draw(f"p, s, a, c = map(np.array, zip(({rows}))); draw.sprites(FOUR, p, scale=s, angle=a, color=c)")
    assert single.any()
    assert np.array_equal(single, bulk)


@pytest.mark.parametrize("samples", [0, 4])
@pytest.mark.parametrize("color", ["'white'", "g.integers(0, 256, (300, 4))"])
def test_the_shaders_for_many_whole_images_change_no_pixel(draw, samples, color):
    calls = (
        "g = np.random.default_rng(0); draw.sprites(Image(g.integers(0, 256, (7, 5, 4))), "
        "g.integers(-20, 128, (300, 2)) / 2, scale=g.choice([0.3, 1, 1.5, -2], 300), "
        f"angle=g.choice([0, 90, 33], 300), color={color})"
    )
    sets = [f"r_multiSamples {samples}"]
    general = draw(calls + "; draw.rect(0, 0, 0, 0)", sets=sets)
    assert list(draw.rig.session.graphics.renderer()._programs) == ["quad"]
    assert np.array_equal(draw(calls, sets=sets), general)


def test_an_image_file_is_found_beside_the_game(start, write, tmp_path):
    body = "def start(self, e): self.hero = e.image('hero.png')\ndef render(self, draw): draw.sprite(self.hero, 5, 6)"
    game = write(native(body), "inside/game.py")
    Image.new("RGB", (3, 2), GREEN).save(tmp_path / "inside" / "hero.png")
    assert area_of(start(words=[game]).pixels(), GREEN) == (5, 6, 3, 2)


def test_text_is_aligned_and_has_its_accents(draw):
    def text_area(arguments):
        return area_of(draw(f"draw.text({arguments})").any(axis=2)[..., None], (True,))

    plain, accented, right = text_area("'E', 4, 10"), text_area("'É', 4, 10"), text_area("'E', 60, 10, align='right'")
    assert 4 <= plain[0] <= 6
    assert accented[1] < plain[1]
    assert 58 <= right[0] + right[2] <= 60
    assert text_area("'E\\nE', 4, 10")[3] == plain[3] + 20


def test_a_batch_ends_only_where_the_texture_changes(draw):
    draw("[(draw.rect(i, 0, 1, 1), draw.sprite(FOUR.region(i % 2, 0, 1, 1), i, 9)) for i in range(50)]; "
         "[(draw.text(i, 0, 0), draw.circle(i, 0, 1)) for i in range(50)]")  # fmt: skip
    assert draw.rig.session.graphics.renderer().batches == 2


@pytest.mark.parametrize(
    ("calls", "expected"),
    [("pass", []), ("draw.text(' ', 0, 0)", []),
     ("draw.rect(0, 0, 1, 1); draw.circle(0, 0, 1)", [(0, 2, False, "")]),
     ("draw.rect(0, 0, 1, 1); draw.sprites(FOUR, [(0, 0)] * 3); draw.sprite(Image([[(1, 2, 3)]]), 0, 0)",
      [(0, 4, True, ""), (4, 5, True, "another texture")]),
     ("draw.sprite(FOUR, 0, 0); draw.text('ab', 0, 0); draw.rect(0, 0, 1, 1); draw.sprite(FOUR, 0, 0)",
      [(0, 1, True, ""), (1, 3, False, "text after a sprite"), (3, 4, True, "a sprite after text")]),
     ("draw.sprite(FOUR, 0, 0); draw.text('', 0, 0); draw.sprite(FOUR, 0, 0)", [(0, 3, True, "")]),
     ("draw.text('ABCDEGHK', 0, 0, size=256)", [(0, 1, False, ""), (0, 1, False, "another page of glyphs")])],
)  # fmt: skip
def test_the_listed_batches_are_the_draws_that_reach_gl(draw, monkeypatch, calls, expected):
    from framescope.engine.render.gl import gl

    draw(calls)
    draws = []
    monkeypatch.setattr(gl, "glDrawArrays", lambda *arguments: draws.append(arguments))
    draw.rig.ok("step")
    draw.rig.pixels()
    batches = batches_of(draw.rig.engine.game.drawn)
    assert [(batch.first, batch.end, batch.sheet is not None, batch.reason) for batch in batches] == expected
    assert len(draws) == len(batches)


def test_batches_are_listed_without_gl():
    code = "import sys, framescope.engine.render.batches; sys.exit('OpenGL' in sys.modules)"
    assert subprocess.call([sys.executable, "-P", "-c", code]) == 0


def test_a_list_longer_than_the_drivers_buffer_texture_is_drawn_whole(draw):
    whole = draw("[(draw.sprites(FOUR, [(i, 0), (i, 3)]), draw.text('abcd', i, 9)) for i in range(0, 40, 9)]")
    draw.rig.session.graphics.renderer()._most_quads = 5
    draw.rig.ok("step")
    assert np.array_equal(draw.rig.pixels(), whole)


def test_the_drivers_time_is_in_milliseconds(draw):
    draw("draw.sprites(FOUR, np.zeros((2000, 2)), scale=32)")
    draw.rig.ok("step")
    began = time.perf_counter()
    draw.rig.pixels()
    assert 0.001 < draw.rig.session.graphics.renderer().gpu_ms < (time.perf_counter() - began) * 1000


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
    rig.ok("step 5")
    assert [step["state"] for step in rig.ok("subsystems") if step["name"] == "gl"] == ["skipped"]
    rig.ok("hash")
    assert [step["state"] for step in rig.ok("subsystems") if step["name"] == "gl"] == ["ok"]
    config = rig.ok("glConfig")
    assert config["colorBits"] == "24"
    assert config["depthBits"] == "24"
    assert config["stencilBits"] == "8"


def test_multisampling_smooths_edges(draw):
    calls = "draw.rect(10, 10, 20, 20, angle=20)"
    assert len(np.unique(draw(calls))) == 2 < len(np.unique(draw(calls, sets=["r_multiSamples 4"])))


def test_refused_settings_fall_back_to_safe_mode(draw):
    assert area_of(draw("draw.rect(0, 0, 2, 2, 'red')", sets=["r_multiSamples 64"]), RED) == (0, 0, 2, 2)
    step = draw.rig.engine.boot.steps["gl"]
    assert step.state == "degraded"
    assert draw.rig.ok("get r_multiSamples") == 0
    assert "not 64" in step.detail


def test_when_safe_mode_fails_too_the_step_says_how_to_mend_it_and_a_restart_recovers(start):
    refusals = ["no driver", "no driver"]

    def new_context():
        if refusals:
            raise FatalError(refusals.pop())
        return headless_context()

    rig = start(native(), live=True, new_context=new_context)
    assert rig.fails("step").startswith("gl failed to start: no driver. Framescope needs OpenGL 3.3. Install")
    assert [step["state"] for step in rig.ok("subsystems")[-4:]] == ["failed", "pending", "pending", "pending"]
    rig.ok("restart; step")
    assert rig.ok("eval game.count") == 1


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


def test_a_gl_game_keeps_its_timer_query_and_its_buffer_texture(start):
    body = """
        uses_gl = True
        def start(self, engine):
            GL.glBeginQuery(GL.GL_TIME_ELAPSED, int(np.ravel(GL.glGenQueries(1))[0]))
            GL.glActiveTexture(GL.GL_TEXTURE1); GL.glBindTexture(GL.GL_TEXTURE_BUFFER, GL.glGenTextures(1))
            self.before = self.bound()
        def bound(self):
            texture, unit = map(GL.glGetIntegerv, (GL.GL_TEXTURE_BINDING_BUFFER, GL.GL_ACTIVE_TEXTURE))
            return int(GL.glGetQueryiv(GL.GL_TIME_ELAPSED, GL.GL_CURRENT_QUERY)), int(texture), int(unit)
        def render(self, draw): draw.rect(1, 1, 2, 2, "red")
    """
    rig = start(native(body, "import numpy as np\nfrom OpenGL import GL"))
    rig.ok("step 2")
    assert rig.ok("eval all(game.before) and game.bound() == game.before") is True
    assert area_of(rig.pixels(), RED) == (1, 1, 2, 2)
    renderer = rig.session.graphics.renderer()
    assert renderer.gpu_ms > 0
    rig.ok("eval GL.glBindBuffer(GL.GL_QUERY_BUFFER, GL.glGenBuffers(1)); step")
    assert renderer.gpu_ms is None
