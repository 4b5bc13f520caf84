"""The draws of pygame games that use PyOpenGL, moderngl and zengl: their list, their verdicts and their owners."""

import numpy as np
import pytest
from drawn_games import rebuilt_picture
from marks import needs_linux
from toolkit_games import WITH_TOOLKITS, opengl_game

PYOPENGL = """from OpenGL.GL import *
glOrtho(0, 64, 0, 48, -1, 1)
class Box:
    def __init__(self, x, y, color, side=8): self.x, self.y, self.color, self.side = x, y, color, side
    def draw(self):
        glColor4f(*self.color)
        glBegin(GL_QUADS)  # begins
        for x, y in (0, 0), (1, 0), (1, 1), (0, 1): glVertex2f(self.x + x * self.side, self.y + y * self.side)
        glEnd()
hero, under, lid = Box(4, 4, (1, 0, 0, 1)), Box(40, 30, (0, 1, 0, 1)), Box(38, 28, (1, 1, 1, 1), 12)
far, spare = Box(900, 0, (1, 1, 0, 1)), Box(20, 30, (1, 1, 0, 1))
veiled, veil = Box(40, 4, (0, 1, 0, 1)), Box(38, 2, (1, 1, 1, 0.5), 12)
"""
BOXES = """
    hero.x += 1
    screen_sized = pygame.Surface((64, 48)); screen_sized.fill("white")
    glClearColor(0, 0, 1, 1); glClear(GL_COLOR_BUFFER_BIT)
    glNewList(1, GL_COMPILE); glColor3f(0, 1, 1); glRectf(0, 44, 2, 48); glEndList()
    for box in hero, under, lid, far, veiled: box.draw()
    glEnable(GL_BLEND); glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA); veil.draw(); glDisable(GL_BLEND)
    glCallList(1)
"""
SHADERS = """
VERTEX = '''#version 330
uniform vec4 box; out vec2 uv;
void main() { uv = vec2(gl_VertexID % 2, gl_VertexID / 2); gl_Position = vec4(box.xy + uv * box.zw, 0, 1); }'''
FLAT = "#version 330\\nuniform vec4 color; out vec4 result; void main() { result = color; }"
DIMMED = '''#version 330
uniform sampler2D source; in vec2 uv; out vec4 result; void main() { result = texture(source, uv) * 0.8; }'''
"""
MODERNGL = f"""import moderngl
from pyglm import glm
{SHADERS}
ctx = moderngl.create_context()
flat, dimmed = (ctx.program(vertex_shader=VERTEX, fragment_shader=each) for each in (FLAT, DIMMED))
quad, cover = ctx.vertex_array(flat, []), ctx.vertex_array(dimmed, [])
dimmed["box"] = -1, -1, 2, 2
texture = ctx.texture((32, 24), 4); texture.filter = moderngl.NEAREST, moderngl.NEAREST
canvas = ctx.framebuffer([texture])
class Ship:
    def __init__(self, x, y, color):
        self.position, self.color, self.turn = glm.vec2(x, y), color, glm.mat2()
        self.speed = 0.0625
    def render(self):
        flat["box"], flat["color"] = (*self.position, 0.25, 1 / 3), self.color
        quad.render(moderngl.TRIANGLE_STRIP, vertices=4)
ship, under, veiled = Ship(-1, 1 / 3, (1, 0, 0, 1)), Ship(0.5, -1, (0, 1, 0, 1)), Ship(0, -1, (0, 1, 0, 1))
lids = [Ship(0.5, -1, (0, 1, 0, 1)), Ship(0, -1, (1, 1, 1, 0.5))]
"""
THROUGH_A_CANVAS = """
    ship.position.x += ship.speed
    canvas.use(); ctx.clear(0, 0, 1); ctx.enable(moderngl.BLEND)
    for each in ship, under, veiled, *lids: each.render()
    ctx.screen.use(); ctx.disable(moderngl.BLEND); texture.use()
    cover.render(moderngl.TRIANGLE_STRIP, vertices=4)
"""


def line_of(source, text):
    return next(number for number, line in enumerate(source.splitlines(), 1) if text in line)


def verdicts(rig, *paths):
    return [rig.ok(f"whyHidden {path}")["verdict"] for path in paths]


def outline(rig):
    rig.ok("eval 0")  # The game sends the outline before it answers this.
    return rig.target.display().outlines.selected


@pytest.mark.parametrize("mode", [pytest.param("software", marks=needs_linux("EGL")), "window"])
def test_pyopengls_draws_are_listed_with_their_pixels_and_build_the_picture(start, mode):
    source = opengl_game(BOXES, PYOPENGL)
    rig = start(source, WITH_TOOLKITS, sets=[f"r_gameGL {mode}"])
    rig.ok("step 4")
    picture = rig.pixels().copy()
    rows = rig.ok("draws")
    assert [row["kind"] for row in rows] == ["glClear", *["glBegin"] * 6, "glCallList"]
    assert [(row["rect"], row["pixels"]) for row in rows[1:5]] == [
        ([8, 36, 8, 8], 64),
        ([40, 10, 8, 8], 64),
        ([38, 8, 12, 12], 144),
        ([0, 0, 0, 0], 0),
    ]
    assert [entry["line"] for entry in rows[1]["stack"]] == [line_of(source, "in hero,"), line_of(source, "# begins")]
    assert [row["number"] for row in rig.ok("pixel 42 12")] == [1, 3, 4]
    assert [rebuilt_picture(rig, count)[12, 42].tolist() for count in (2, 3, 4)] == [
        [0, 0, 255],
        [0, 255, 0],
        [255] * 3,
    ]
    assert (rebuilt_picture(rig, None)[6:] == picture[6:]).all()  # The last call is outlined.
    assert (rig.pixels() == picture).all()
    assert rig.ok("eval type(glBegin).__name__") != "_StandIn"

    assert rig.ok("pick 10 40") == "hero"
    rig.ok("step 3")
    assert outline(rig) == (11, 36, 8, 8)
    assert rig.logged("error") == rig.logged("warning") == []


def test_an_object_that_draws_itself_gets_a_verdict_or_an_honest_doubt(start):
    rig = start(opengl_game(BOXES, PYOPENGL), WITH_TOOLKITS)
    rig.ok("step 2")
    assert verdicts(rig, "hero", "under", "spare", "far") == ["visible", "covered", "never drawn", "not known"]
    assert "blended over all of" in rig.ok("whyHidden veiled")["detail"]
    names = [row["name"] for row in rig.ok("objects _modules['game']")]
    assert "hero" in names
    assert not any(name.lower().startswith("gl") for name in names)
    assert "a texture that has it" in rig.ok("whyHidden screen_sized")["detail"]


def test_moderngls_draws_are_followed_through_a_framebuffer(start):
    rig = start(opengl_game(THROUGH_A_CANVAS, MODERNGL), WITH_TOOLKITS)
    rig.ok("step 4")
    rows = rig.ok("draws")
    assert [row["kind"] for row in rows] == ["Context.clear", *["VertexArray.render"] * 6]
    assert [row["target"] for row in rows] == ["a 32x24 framebuffer"] * 6 + ["screen"]
    assert (rows[1]["rect"], rows[1]["screen_rect"], rows[1]["pixels"]) == ([4, 4, 4, 4], [8, 8, 8, 8], 16)
    assert [row["number"] for row in rig.ok("pixel 10 10")] == [1, 2, 7]
    # The lid has the colour of what it hides, so it changes no pixel.
    assert verdicts(rig, "ship", "under", "veiled") == ["visible", "covered", "visible"]

    assert rig.ok("pick 10 10") == "ship"
    assert rig.ok("tunables ship")[0]["name"].endswith("Ship.speed")
    rig.ok("trail ship; step 4")
    assert outline(rig) == pytest.approx((16, 8, 8, 8))
    assert rig.target.display().outlines.trails[0][-1] == pytest.approx((16, 16))

    texts = {row["name"]: row["text"] for path in ("_modules['game']", "ship") for row in rig.ok(f"objects {path}")}
    assert texts["texture"].endswith(": 32x24, 4 x f1>")
    assert "box, color" in texts["flat"]
    assert (texts["position"], texts["turn"]) == ("vec2(-0.5, 0.3333333)", "mat2x2(1, 0 | 0, 1)")
    rig.ok("poke ship.position (0, 0); poke ship.position.y 0.5; poke ship.turn[1][0] 3")
    assert rig.ok("eval ship.position == glm.vec2(0, 0.5) and ship.turn == glm.mat2(1, 0, 3, 1)") is True


def test_zengls_draws_are_followed_through_a_multisampled_image(start):
    header = f"""import zengl
{SHADERS}
ctx = zengl.context()
image, depth = ctx.image((64, 48), "rgba8unorm", samples=4), ctx.image((64, 48), "depth24plus", samples=4)
counts = ctx.image((8, 8), "r32uint")
class Ship:
    def __init__(self, box, color):
        self.pipeline = ctx.pipeline(
            vertex_shader=VERTEX, fragment_shader=FLAT, uniforms=dict(box=box, color=color), framebuffer=[image, depth],
            topology="triangle_strip", vertex_count=4,
        )
    def render(self): self.pipeline.render()
ship = Ship([-1, 0.5, 0.25, 0.5], [1, 0, 0, 1])
"""
    loop = "ctx.new_frame(); image.clear(); depth.clear(); counts.clear()\nship.render()\nimage.blit(); ctx.end_frame()"
    rig = start(opengl_game(loop, header), WITH_TOOLKITS)
    rig.ok("step 2")
    rows = rig.ok("draws")
    assert [(row["kind"], row["target"], row["pixels"]) for row in rows] == [
        ("Context.new_frame", "screen", 96),
        ("Image.clear", "a 64x48 framebuffer", 96),
        ("Image.clear", "a 64x48 framebuffer that has no colours", None),
        ("Image.clear", "a 8x8 framebuffer that holds integers", None),
        ("Pipeline.render", "a 64x48 framebuffer", 96),
        ("Image.blit", "screen", 96),
    ]
    assert rows[4]["screen_rect"] == [0, 0, 8, 12]
    assert rig.ok("pick 3 3") == "ship"
    assert rig.ok("whyHidden ship")["detail"].endswith("shows in 96 pixels.")
    assert np.count_nonzero(rig.pixels()) == 96
    assert [step.state for step in rig.engine.game.own_startup() if step.name.startswith("shader game.py")] == ["ok"]


def test_a_click_reaches_what_was_drawn_on_a_surface_that_is_shown_as_a_texture(start):
    header = f"""{MODERNGL}
class Hero:
    x, y = 0, 0
    def draw(self, surface): pygame.draw.rect(surface, "red", (self.x, self.y, 4, 4))
hero, display = Hero(), pygame.Surface((32, 24))
hero.y = 2
"""
    loop = """
        hero.x += 1 / 100
        display.fill("blue")
        hero.draw(display)
        texture.write(pygame.image.tobytes(display, "RGBA", True)); texture.use()
        cover.render(moderngl.TRIANGLE_STRIP, vertices=4)
    """
    rig = start(opengl_game(loop, header), WITH_TOOLKITS, sets=["com_rewind restart"])
    rig.ok("step 650")  # Further than a game without OpenGL is replayed for a click.
    assert [row["kind"] for row in rig.ok("draws")] == ["VertexArray.render"]
    assert rig.ok("pick 14 6") == "hero"
    rig.ok("step 100")
    assert outline(rig) == pytest.approx((14, 4, 8, 8), abs=1)


def test_in_3d_the_nearer_object_is_picked_and_no_flat_formula_is_taken_for_its_place(start):
    header = """from OpenGL.GL import *
glEnable(GL_DEPTH_TEST); glMatrixMode(GL_PROJECTION); glFrustum(-1, 1, -1, 1, 1, 99); glMatrixMode(GL_MODELVIEW)
class Card:
    def __init__(self, z, color): self.position, self.color = [0, 0, z], color
    def draw(self):
        glLoadIdentity(); glTranslatef(*self.position); glColor3f(*self.color); glRectf(-1, -1, 1, 1)
near, behind = Card(-4, (1, 0, 0)), Card(-8, (0, 1, 0))
"""
    loop = "glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT)\nfor card in near, behind: card.draw()"
    rig = start(opengl_game(loop, header), WITH_TOOLKITS)
    assert rig.ok("step 2; pick 32 24") == "near"
    assert outline(rig) == (24, 18, 16, 12)
    rig.ok("trail near; poke near.position[0] 1; step 2")
    assert outline(rig) in (None, (32, 18, 16, 12))  # It is measured again once the game has rested.
    assert rig.target.display().outlines.trails == ((),)
