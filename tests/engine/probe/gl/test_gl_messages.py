"""OpenGL's errors and the logs of shaders."""

import pytest
from marks import IS_WINDOWS
from toolkit_games import WITH_TOOLKITS, opengl_game

UNCHECKED = "import OpenGL\nOpenGL.ERROR_CHECKING = False\nfrom OpenGL.GL import *\n"
VERTEX = '"#version 330\\nvoid main() { gl_Position = vec4(0); }"'
DOUBTFUL = '"#version 330\\nout vec4 color; void main() { vec4 unset; color = unset; }"'
BROKEN = '"#version 330\\nvoid main() { nonsense; }"'


@pytest.fixture(autouse=True)
def no_shader_cache(monkeypatch):
    """Mesa gives no warnings for a shader that it has compiled before."""
    monkeypatch.setenv("MESA_SHADER_CACHE_DISABLE", "true")


def site(source, text):
    return f"game.py:{next(number for number, line in enumerate(source.splitlines(), 1) if text in line)}"


def shader_rows(rig):
    return {step.name: step.state for step in rig.engine.game.own_startup() if step.name.startswith("shader")}


def test_an_error_is_logged_once_with_its_line_and_the_game_still_reads_it(start):
    loop = """
        glClear(GL_COLOR_BUFFER_BIT)
        glEnable(12345)
        glRectf(0, 0, 1, 1)
        seen = [int(glGetError()), int(glGetError())]
        glDrawArrays(GL_TRIANGLES, 0, -1)
        glRectf(-1, -1, 0, 0)
        seen += [int(glGetError())]
        glColor3f(1, seen == [0x500, 0, 0x501], 0); glRectf(-1, 0, 0, 1)
    """
    source = opengl_game(loop, UNCHECKED)
    rig = start(source, WITH_TOOLKITS)
    rig.ok("step 3; seek 1; step 2")
    assert rig.pixels()[2, 2].tolist() == [255, 255, 0]
    # The capture's picture is checked against that one.
    assert [row.get("error") for row in rig.ok("draws")] == [None, None, "GL_INVALID_VALUE", None, None]
    first, second = rig.logged("warning")
    assert first.startswith(f"{site(source, 'glEnable')}: OpenGL error: ")
    assert second.startswith(f"{site(source, 'glDrawArrays')}: OpenGL error: ")


def test_with_no_debug_output_each_kind_of_error_is_found_at_the_present_and_left_for_the_game(start):
    header = f"""{UNCHECKED}glDisable(GL_DEBUG_OUTPUT)
def overflow():
    for _ in range(200): glPushMatrix()
def incomplete():
    glBindFramebuffer(GL_FRAMEBUFFER, glGenFramebuffers(1)); glClear(0x4000); glBindFramebuffer(GL_FRAMEBUFFER, 0)
mistakes = [lambda: glEnable(1), lambda: glLineWidth(-1), glEnd, glPopMatrix, overflow, incomplete, int]
seen = []
"""
    rig = start(opengl_game("seen.append(int(glGetError())); mistakes[n - 1]()", header), WITH_TOOLKITS)
    assert rig.ok("step 7; eval seen") == [0, 0x500, 0x501, 0x502, 0x504, 0x503, 0x506]
    assert len(rig.logged("warning")) == 6
    assert "GL_INVALID_ENUM. With no debug output, its line is not known" in rig.logged("warning")[0]


def test_pyopengl_still_raises_by_its_own_callback_and_its_shaders_are_logged(start):
    header = f"""from OpenGL.GL import *
from OpenGL.GL.shaders import compileProgram, compileShader
import OpenGL.raw.GL._errors as errors
try: glEnable(12345)
except GLError as error: caught = int(error.err)
vertex = compileShader({VERTEX}, GL_VERTEX_SHADER)
doubtful = compileShader({DOUBTFUL}, GL_FRAGMENT_SHADER)
broken = glCreateShader(GL_FRAGMENT_SHADER); glShaderSource(broken, {BROKEN}); glCompileShader(broken)
program = glCreateProgram(); glAttachShader(program, broken); glLinkProgram(program)
"""
    source = opengl_game("", header)
    rig = start(source, WITH_TOOLKITS)
    assert rig.ok("step; eval [caught, bool(glLinkProgram)]") == [0x500, True]
    assert IS_WINDOWS or rig.ok("eval errors._error_checker.readsDebugOutput")  # There it calls `glGetError`.
    log = "\n".join(rig.logged("warning"))
    assert f"{site(source, 'glEnable')}: OpenGL error" in log
    assert f"{site(source, 'doubtful =')}: the fragment shader has warnings" in log
    assert f"{site(source, 'broken =')}: the fragment shader does not compile" in log
    assert f"{site(source, 'program =')}: the shader program does not link" in log
    assert "nonsense" in log
    assert list(shader_rows(rig).values()) == ["ok", "ok", "failed", "failed"]


def test_moderngls_shaders_are_logged_also_when_the_game_catches_the_error(start):
    header = f"""import moderngl
ctx = moderngl.create_context()
doubtful = ctx.program({VERTEX}, {DOUBTFUL})
try: broken = ctx.program({VERTEX}, {BROKEN})
except moderngl.Error: pass
ctx.enable_direct(12345)
"""
    source = opengl_game("", header)
    rig = start(source, WITH_TOOLKITS)
    assert rig.ok("step; eval ctx.error") == "GL_INVALID_ENUM"
    lines = [line.partition(": ")[0] for line in rig.logged("warning") if line.startswith("game.py")]
    assert lines == [site(source, text) for text in ("doubtful =", "broken =", "enable_direct")]
    assert shader_rows(rig) == {f"shader {lines[0]}": "ok", f"shader {lines[1]}": "failed"}
