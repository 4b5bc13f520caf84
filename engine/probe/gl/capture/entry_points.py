"""The functions through which each library draws. They are hooked only while a frame is captured."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

from ..functions import READ_FRAMEBUFFER_BINDING, gl

# What a call does. One that `draws` can be made again with no other effect, and one that `draws once` cannot.
# All that lies between a call that `opens` and one that `closes` is one draw.
Action = Literal["draws", "draws once", "clears", "copies", "opens", "closes"]

_COLOR_BUFFER_BIT = 0x4000
_GL_MODULES = ("OpenGL.GL", "OpenGL.GLU", "OpenGL.GLUT", "pyglet.gl.gl", "pyglet.gl.gl_compat")
# By how their names begin. The first that fits counts.
_GL_FUNCTIONS: dict[Action, tuple[str, ...]] = {
    "draws": ("glDrawArrays", "glDrawElements", "glDrawRangeElements", "glMultiDraw", "glDrawTransformFeedback"),
    "draws once": (
        *("glCallList", "glRect", "glDrawPixels", "glCopyPixels", "glBitmap", "glEvalMesh"),
        *("glClearBufferf", "glClearBufferi", "glClearBufferui"),
        *("gluSphere", "gluCylinder", "gluDisk", "gluPartialDisk", "gluTessEndPolygon", "gluEndSurface"),
        *("glutSolid", "glutWire", "glutBitmapCharacter", "glutBitmapString", "glutStrokeCharacter"),
        "glutStrokeString",
    ),
}
_WHOLE_NAMES: dict[str, Action] = {
    "glClear": "clears",
    "glBlitFramebuffer": "copies",
    "glBegin": "opens",
    "glEnd": "closes",
    "glNewList": "opens",
    "glEndList": "closes",
}


class Draw(NamedTuple):
    """Says what one call is about to do."""

    action: Action
    framebuffer: int | None = None  # None for the one that is bound
    source: int | None = None  # the framebuffer that it copies
    area: tuple[int, ...] = ()  # where it puts that, if the call says so


class EntryPoint(NamedTuple):
    """A function of a module or a method of a class."""

    owner: Any
    name: str
    describe: Callable[..., Draw | None]  # It is given the call's arguments. None says that it is no draw.


def entry_points() -> Iterator[EntryPoint]:
    """Yield the entry points of the libraries that the game has imported."""
    for module in filter(None, map(sys.modules.get, _GL_MODULES)):
        for name, function in list(vars(module).items()):
            prefixed = (action for action, starts in _GL_FUNCTIONS.items() if name.startswith(starts))
            if (action := _WHOLE_NAMES.get(name) or next(prefixed, None)) and function:  # The driver may lack it.
                yield EntryPoint(module, name, _describer(action))
    if moderngl := sys.modules.get("moderngl"):
        yield from _of_moderngl(moderngl)
    if zengl := sys.modules.get("zengl"):
        yield from _of_zengl(zengl)


def _describer(action: Action) -> Callable[..., Draw]:
    def describe(*given: Any, **named: Any) -> Draw:
        if action == "copies":
            (left, right), (bottom, top) = sorted(given[4:8:2]), sorted(given[5:8:2])
            area = int(left), int(bottom), int(right - left), int(top - bottom)
            return Draw(action, None, gl.integer(READ_FRAMEBUFFER_BINDING), area)
        if action == "clears" and not int([*given, *named.values()][0]) & _COLOR_BUFFER_BIT:
            return Draw("draws once")
        return Draw(action)

    return describe


def _of_moderngl(moderngl: Any) -> Iterator[EntryPoint]:
    def render(array: Any, *_: Any, **__: Any) -> Draw:
        if not array.scope:
            return Draw("draws")
        framebuffer = array.scope._framebuffer or array.ctx.screen  # The call binds this for itself.
        return Draw("draws once", framebuffer.glo)

    def copy(_: Any, dst: Any, src: Any) -> Draw | None:
        return Draw("copies", dst.glo, src.glo) if isinstance(dst, moderngl.Framebuffer) else None

    yield EntryPoint(moderngl.VertexArray, "render", render)
    yield EntryPoint(moderngl.VertexArray, "render_indirect", render)
    yield EntryPoint(moderngl.Framebuffer, "clear", lambda framebuffer, *_, **__: Draw("clears", framebuffer.glo))
    yield EntryPoint(moderngl.Context, "clear", lambda *_, **__: Draw("clears"))
    yield EntryPoint(moderngl.Context, "copy_framebuffer", copy)


def _of_zengl(zengl: Any) -> Iterator[EntryPoint]:
    def framebuffer_of(value: Any) -> int:
        if value is None:
            return int(zengl.context().screen)
        return int(zengl.inspect(value.face() if isinstance(value, zengl.Image) else value)["framebuffer"])

    def blit(image: Any, target: Any = None, offset: Any = None, size: Any = None, *_: Any, **__: Any) -> Draw:
        area = (*(offset or (0, 0)), *(size or image.size)) if offset or size else ()
        return Draw("copies", framebuffer_of(target), framebuffer_of(image), area)

    def new_frame(_: Any, reset: bool = True, clear: bool = True, **__: Any) -> Draw | None:
        return Draw("clears", framebuffer_of(None)) if clear else None

    yield EntryPoint(zengl.Pipeline, "render", lambda pipeline: Draw("draws", framebuffer_of(pipeline)))
    yield EntryPoint(zengl.Context, "new_frame", new_frame)
    for kind in filter(None, (zengl.Image, getattr(zengl, "ImageFace", None))):
        yield EntryPoint(kind, "clear", lambda image: Draw("clears", framebuffer_of(image)))
        yield EntryPoint(kind, "blit", blit)
