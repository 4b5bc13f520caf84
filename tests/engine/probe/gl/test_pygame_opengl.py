"""pygame games with an OpenGL window, through PyOpenGL, moderngl and zengl."""

import ctypes.util

import pytest
from marks import HAS_FORKS, needs_linux
from support import xdotool
from toolkit_games import WITH_TOOLKITS, opengl_game, pictures

RED, GREEN, BLUE = [255, 0, 0], [0, 255, 0], [0, 0, 255]
PYOPENGL = "from OpenGL.GL import *\n"
# The square's place is known only to OpenGL, so no copy of the game's objects could bring it back.
SLIDING = """
    glClearColor(0, 0, 1, 1); glClear(GL_COLOR_BUFFER_BIT)
    glTranslatef(1 / 256, 0, 0)
    glColor3f(1, 0, 0); glRectf(-1, 0.5, -0.5, 1)
"""
MODES = [pytest.param(mode, marks=needs_linux("EGL")) for mode in ("software", "gpu")] + ["window"]


@pytest.mark.parametrize("mode", MODES)
def test_it_is_shown_the_right_way_up_and_goes_back_exactly(start, mode):
    rig = start(opengl_game(SLIDING, PYOPENGL), WITH_TOOLKITS, sets=[f"r_gameGL {mode}"])
    first = pictures(rig, "step")
    assert [rig.pixels()[y, x].tolist() for x, y in ((2, 2), (2, 45), (60, 2))] == [RED, BLUE, BLUE]
    forwards = first + pictures(rig, "step 149", "step 100")
    assert len(set(forwards)) == 3
    assert pictures(rig, "seek 150", "seek 1", "seek 250") == [forwards[1], forwards[0], forwards[2]]
    history = rig.ok("history")
    if mode == "software":
        assert (history["method"], history["restarts"]) == ("checkpoints", 0)
    else:
        assert history["method"] == "restart"
    assert rig.logged("error") == []
    assert any(step.name == "GL context" and "OpenGL" in step.detail for step in rig.engine.game.own_startup())


def test_a_snapshot_is_refused_because_it_would_miss_the_matrix(start):
    rig = start(opengl_game(SLIDING, PYOPENGL), WITH_TOOLKITS, sets=["com_rewind snapshot"])
    at_20, _ = pictures(rig, "step 20", "step 20")
    assert pictures(rig, "seek 20") == [at_20]
    assert "OpenGL" in str(rig.ok("history"))


@pytest.mark.parametrize("mode", MODES[1:])
def test_a_restart_mutes_the_window_but_not_the_games_own_framebuffers(start, mode):
    header = f"""{PYOPENGL}import ctypes, os
trail = glGenFramebuffers(1); glBindFramebuffer(GL_FRAMEBUFFER, trail)
texture = glGenTextures(1); glBindTexture(GL_TEXTURE_2D, texture)
glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 64, 48, 0, GL_RGBA, GL_UNSIGNED_BYTE, bytes(64 * 48 * 4))
glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST)
glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0)
def is_muted():
    read = getattr(__import__("OpenGL.GL").GL, "glRead" + "Pixels")
    return list(read(40, 40, 1, 1, GL_RGB, GL_UNSIGNED_BYTE)[:3]) != [0, n % 256, 255]
"""
    loop = """
        glBindFramebuffer(GL_FRAMEBUFFER, trail); glDisable(GL_TEXTURE_2D)
        glColor3f(1, 0, 0); glRectf(n / 200 - 1, -1, n / 200 - 0.95, 0)
        glBindFramebuffer(GL_FRAMEBUFFER, 0); glEnable(GL_TEXTURE_2D); glColor3f(1, 1, 1)
        glClearColor(0, n % 256 / 255, 1, 1); glClear(GL_COLOR_BUFFER_BIT)
        glBegin(GL_QUADS)
        for x, y in (0, 0), (1, 0), (1, 1), (0, 1): glTexCoord2f(x, y); glVertex2f(x * 2 - 1, y - 1)
        glEnd()
        if is_muted(): os.environ["MUTED"] = "yes"
    """
    rig = start(opengl_game(loop, header), WITH_TOOLKITS, sets=[f"r_gameGL {mode}"])
    at_290, _ = pictures(rig, "step 290", "step 10")
    assert rig.ok("eval os.environ.get('MUTED')") is None
    assert pictures(rig, "seek 290") == [at_290]
    assert rig.ok("eval os.environ.get('MUTED')") == "yes"
    assert rig.ok("history")["restarts"] == 1


@pytest.mark.parametrize(
    ("loop", "why"),
    [
        ("glColor3f(1, 0, 0); glRectf(n / 200 - 1, -1, n / 200 - 0.95, 0)", "came out differently"),  # It never clears.
        (SLIDING + "    glReadPixels(0, 0, 1, 1, GL_RGB, GL_UNSIGNED_BYTE)", "may read the window"),
    ],
)
def test_a_game_that_depends_on_its_window_is_replayed_with_its_draws(start, loop, why):
    rig = start(
        opengl_game(loop, PYOPENGL + "glClear(GL_COLOR_BUFFER_BIT)"), WITH_TOOLKITS, sets=["com_rewind restart"]
    )
    at_290, _ = pictures(rig, "step 290", "step 10")
    assert pictures(rig, "seek 290") == [at_290]
    assert why in str(rig.ok("history"))
    assert rig.logged("error") == []


def test_reading_the_picture_leaves_the_games_state_alone(start):
    header = f"""{PYOPENGL}
other = glGenFramebuffers(1); glBindFramebuffer(GL_READ_FRAMEBUFFER, other)
glBindBuffer(GL_PIXEL_PACK_BUFFER, buffer := glGenBuffers(1))
glPixelStorei(GL_PACK_ALIGNMENT, 8); glPixelStorei(GL_PACK_ROW_LENGTH, 3); glPixelStorei(GL_PACK_SKIP_ROWS, 2)
names = GL_READ_FRAMEBUFFER_BINDING, GL_PIXEL_PACK_BUFFER_BINDING, GL_PACK_ALIGNMENT, GL_PACK_ROW_LENGTH
def state(): return [int(glGetIntegerv(name)) for name in (*names, GL_PACK_SKIP_ROWS)] + [int(glGetError())]
before = state()
"""
    rig = start(opengl_game(SLIDING + "    now = state()", header), WITH_TOOLKITS)
    assert rig.ok("step 2; eval now") == rig.ok("eval before")
    assert [rig.pixels()[y, x].tolist() for x, y in ((2, 2), (2, 45))] == [RED, BLUE]
    assert rig.ok("eval [int(glGetIntegerv(name)) for name in (GL_RED_BITS, GL_DEPTH_BITS)]") == [8, 24]


def test_the_surface_follows_a_larger_mode_and_the_users_resizing(start):
    loop = """
        if n == 3: pygame.display.set_mode((90, 70), pygame.OPENGL | pygame.DOUBLEBUF | pygame.RESIZABLE)
        glColor3f(0, 1, 0); glRectf(-1, -1, 1, 1)
        if n == 9: pygame.display.set_mode((20, 10)).fill("red")
    """
    rig = start(opengl_game(loop, PYOPENGL), WITH_TOOLKITS)
    for script, size, color in (
        ("step 3", (70, 90), GREEN),
        ("resize 120 100; step 2", (100, 120), GREEN),
        ("seek 2", (48, 64), GREEN),
        ("seek 5; step 4", (10, 20), RED),
    ):
        rig.ok(script)
        assert rig.pixels().shape[:2] == size
        assert (rig.pixels() == color).all()


def test_changing_sdls_driver_keeps_what_the_game_has_set(start):
    source = f"""import pygame
{PYOPENGL}pygame.init()
pygame.display.set_caption("mine"); pygame.key.set_repeat(7, 9); pygame.event.set_blocked(pygame.MOUSEMOTION)
first = pygame.event.custom_type()
pygame.display.gl_set_attribute(pygame.GL_CONTEXT_MAJOR_VERSION, 3)
pygame.display.gl_set_attribute(pygame.GL_CONTEXT_MINOR_VERSION, 3)
pygame.display.gl_set_attribute(pygame.GL_CONTEXT_PROFILE_MASK, pygame.GL_CONTEXT_PROFILE_CORE)
pygame.display.set_mode((64, 48), pygame.OPENGL | pygame.DOUBLEBUF | pygame.FULLSCREEN)
kept = [pygame.display.get_caption()[0], pygame.key.get_repeat(), pygame.event.get_blocked(pygame.MOUSEMOTION),
        pygame.event.custom_type() - first, int(glGetIntegerv(GL_CONTEXT_PROFILE_MASK)), pygame.display.is_fullscreen()]
while True: pygame.event.get(); pygame.display.flip()
"""
    assert start(source, WITH_TOOLKITS).ok("step; eval kept") == ["mine", [7, 9], True, 1, 1, True]


@pytest.mark.parametrize(
    ("header", "loop"),
    [
        ("import moderngl\nmoderngl.create_context()\nctx = moderngl.create_context(330)", "ctx.clear(n / 255, 1, 0)"),
        (
            "import zengl\nctx = zengl.context()\nimage = ctx.image((64, 48), 'rgba8unorm')",
            "ctx.new_frame(); image.clear_value = (n / 255, 1, 0, 1); image.clear(); image.blit(); ctx.end_frame()",
        ),
    ],
    ids=["moderngl", "zengl"],
)
def test_moderngl_and_zengl_draw_in_a_fork_of_a_fork(start, header, loop):
    rig = start(opengl_game(loop, header), WITH_TOOLKITS)
    for script, frame in (("step 60", 60), ("seek 30; step 20", 50), ("seek 45", 45)):
        rig.ok(script)
        assert rig.pixels()[5, 5].tolist() == [frame, 255, 0]
    assert (rig.ok("history")["restarts"] == 0) == HAS_FORKS


def test_a_window_object_with_opengl_is_shown(start):
    source = f"""import pygame
{PYOPENGL}window = pygame.Window("mine", (30, 20), opengl=True)
while True: pygame.event.get(); glClearColor(0, 1, 0, 1); glClear(GL_COLOR_BUFFER_BIT); window.flip()
"""
    rig = start(source, WITH_TOOLKITS)
    rig.ok("step 2")
    assert rig.pixels().shape[:2] == (20, 30)
    assert (rig.pixels() == GREEN).all()


@pytest.mark.skipif(not ctypes.util.find_library("glut"), reason="this machine has no freeglut")
def test_gluts_shapes_text_and_clock_work_with_no_display(start, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    loop = """
        glClear(GL_COLOR_BUFFER_BIT); glColor3f(1, 0, 0); glutSolidSphere(0.3, 9, 9)
        glColor3f(0, 1, 0); glRasterPos2f(-1, -1); glutBitmapCharacter(GLUT_BITMAP_8_BY_13, ord("M"))
        elapsed = glutGet(GLUT_ELAPSED_TIME)
    """
    rig = start(opengl_game(loop, PYOPENGL + "from OpenGL.GLUT import *\nglutInit([])"), WITH_TOOLKITS)
    assert rig.ok("step 6; eval elapsed") == pytest.approx(100, abs=1)
    assert rig.pixels()[24, 32].tolist() == RED
    assert (rig.pixels() == GREEN).all(axis=2).any()
    assert "a GLUT window" in rig.fails("eval glutCreateWindow(b'x')")


@needs_linux("xdotool")
def test_a_hidden_window_stays_hidden_and_has_a_clipboard_of_its_own(start):
    source = f"""import pygame
{PYOPENGL}window = pygame.Window("never to be seen", (30, 20), opengl=True)
window.show(); window.maximize(); window.restore(); window.focus()
pygame.scrap.put_text("mine")
while True: pygame.event.get(); window.flip()
"""
    rig = start(source, WITH_TOOLKITS, sets=["r_gameGL window"])
    assert rig.ok("step 2; eval pygame.scrap.get_text(), pygame.display.get_driver()") == ["mine", "x11"]
    assert xdotool("search", "--pid", rig.engine.game.pid)
    assert not xdotool("search", "--onlyvisible", "--pid", rig.engine.game.pid, check=False)


def test_a_screen_that_becomes_a_texture_is_no_problem_and_is_drawn_in_a_restart(start):
    loop = """
        screen.fill("blue"); screen.fill("red", (n % 60, 0, 4, 48))
        glDrawPixels(64, 48, GL_RGB, GL_UNSIGNED_BYTE, pygame.image.tobytes(screen, "RGB"))
    """
    rig = start(opengl_game(loop, PYOPENGL), WITH_TOOLKITS, sets=["com_rewind restart"])
    assert rig.ok("step 100; diagnose") == []
    rig.ok("seek 90")
    assert [rig.pixels()[5, x].tolist() for x in (29, 30)] == [BLUE, RED]


def test_a_splash_screens_surface_is_still_the_screen_and_many_samples_are_no_error(start):
    source = f"""import pygame
{PYOPENGL}pygame.init()
splash = pygame.display.set_mode((20, 10))
if {HAS_FORKS}:  # Elsewhere it does not draw with `software`.
    pygame.display.gl_set_attribute(pygame.GL_MULTISAMPLEBUFFERS, 1)
    pygame.display.gl_set_attribute(pygame.GL_MULTISAMPLESAMPLES, 16)
screen = pygame.display.set_mode((64, 48), pygame.OPENGL | pygame.DOUBLEBUF)
seen = [splash is screen is pygame.display.get_surface(), splash.get_size(), bool(splash.get_flags() & pygame.OPENGL)]
while True: pygame.event.get(); glClearColor(0, 1, 0, 1); glClear(GL_COLOR_BUFFER_BIT); pygame.display.flip()
"""
    rig = start(source, WITH_TOOLKITS)
    assert rig.ok("step 2; eval seen") == [True, [64, 48], True]
    assert (rig.pixels() == GREEN).all()
