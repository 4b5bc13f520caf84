"""Saves and restores GL state, so that the engine's drawing and a `uses_gl` game's do not affect each other."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from .gl import gl, integer, integers

_SWITCHES = ("BLEND", "DEPTH_TEST", "CULL_FACE", "SCISSOR_TEST", "STENCIL_TEST", "RASTERIZER_DISCARD")
_ROW_SETTINGS = ("ROW_LENGTH", "SKIP_ROWS", "SKIP_PIXELS")


@contextmanager
def default_state() -> Iterator[None]:
    """Put what the renderer relies on to GL's defaults, and give the game its own settings back afterwards."""
    with ExitStack() as undo:
        for name in _SWITCHES:
            switch = getattr(gl, "GL_" + name)
            undo.callback(gl.glEnable if gl.glIsEnabled(switch) else gl.glDisable, switch)
            gl.glDisable(switch)
        undo.callback(gl.glActiveTexture, integer(gl.GL_ACTIVE_TEXTURE))
        gl.glActiveTexture(gl.GL_TEXTURE0)
        undo.callback(gl.glBindTexture, gl.GL_TEXTURE_2D, integer(gl.GL_TEXTURE_BINDING_2D))
        undo.callback(gl.glBindSampler, 0, integer(gl.GL_SAMPLER_BINDING))
        gl.glBindSampler(0, 0)
        undo.callback(gl.glUseProgram, integer(gl.GL_CURRENT_PROGRAM))
        undo.callback(gl.glBindVertexArray, integer(gl.GL_VERTEX_ARRAY_BINDING))
        for name in ("ARRAY_BUFFER", "PIXEL_PACK_BUFFER", "PIXEL_UNPACK_BUFFER"):
            target = getattr(gl, "GL_" + name)
            undo.callback(gl.glBindBuffer, target, integer(getattr(gl, f"GL_{name}_BINDING")))
            gl.glBindBuffer(target, 0)
        for direction in ("PACK", "UNPACK"):
            for name, default in (("ALIGNMENT", 4), *((name, 0) for name in _ROW_SETTINGS)):
                setting = getattr(gl, f"GL_{direction}_{name}")
                undo.callback(gl.glPixelStorei, setting, integer(setting))
                gl.glPixelStorei(setting, default)
        factors = (gl.GL_BLEND_SRC_RGB, gl.GL_BLEND_DST_RGB, gl.GL_BLEND_SRC_ALPHA, gl.GL_BLEND_DST_ALPHA)
        undo.callback(gl.glBlendFuncSeparate, *map(integer, factors))
        equations = (gl.GL_BLEND_EQUATION_RGB, gl.GL_BLEND_EQUATION_ALPHA)
        undo.callback(gl.glBlendEquationSeparate, *map(integer, equations))
        gl.glBlendEquation(gl.GL_FUNC_ADD)
        undo.callback(gl.glPolygonMode, gl.GL_FRONT_AND_BACK, integer(gl.GL_POLYGON_MODE))
        gl.glPolygonMode(gl.GL_FRONT_AND_BACK, gl.GL_FILL)
        undo.callback(gl.glColorMask, *integers(gl.GL_COLOR_WRITEMASK, 4))
        gl.glColorMask(True, True, True, True)
        yield
