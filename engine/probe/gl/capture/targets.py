"""Reads the framebuffers that a frame draws on. Each function leaves the game's OpenGL state as it was."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ...area import Area
from ..error_flags import take_errors
from ..functions import DRAW_FRAMEBUFFER, DRAW_FRAMEBUFFER_BINDING, READ_FRAMEBUFFER, READ_FRAMEBUFFER_BINDING, gl
from ..readback import read_framebuffer
from .pixels import cropped, difference_bounds, differences, either, inverted

TEXTURE, TEXTURE_2D, TEXTURE_BINDING_2D = 0x1702, 0x0DE1, 0x8069
TEXTURE_2D_MULTISAMPLE, TEXTURE_BINDING_2D_MULTISAMPLE = 0x9100, 0x9104
COPY_READ_BUFFER = 0x8F36
BLEND, DEPTH_TEST, STENCIL_TEST = 0x0BE2, 0x0B71, 0x0B90

_VIEWPORT, _SCISSOR_BOX, _SCISSOR_TEST, _COLOR_WRITEMASK = 0x0BA2, 0x0C10, 0x0C11, 0x0C23
_DRAW_BUFFER0, _READ_BUFFER, _COLOR_ATTACHMENT0, _DEPTH_ATTACHMENT = 0x8825, 0x0C02, 0x8CE0, 0x8D00
_OBJECT_TYPE, _OBJECT_NAME, _LEVEL, _COMPONENT_TYPE = 0x8CD0, 0x8CD1, 0x8CD2, 0x8211
_RENDERBUFFER, _RENDERBUFFER_BINDING, _COMPLETE = 0x8D41, 0x8CA7, 0x8CD5
_RENDERBUFFER_SHAPE, _TEXTURE_SHAPE = (0x8D42, 0x8D43, 0x8D44), (0x1000, 0x1001, 0x1003)  # width, height and format
_INTEGERS = (0x1404, 0x1405)
_SAMPLE_BUFFERS, _RGBA8, _COLOR, _COLOR_BUFFER_BIT, _NEAREST = 0x80A8, 0x8058, 0x1800, 0x4000, 0x2600
_RASTERIZER_DISCARD, _TRANSFORM_FEEDBACK_ACTIVE, _SHADER_STORAGE_BUFFER_BINDING = 0x8C89, 0x8E24, 0x90D3
_COUNTING_QUERIES, _CURRENT_QUERY = (0x8914, 0x8C2F, 0x8C87), 0x8865
_MAX_PIXELS = 4096 * 4096
_BLACK, _WHITE = b"\0\0\0\xff", b"\xff" * 4


class Target(NamedTuple):
    """A framebuffer that is drawn on."""

    framebuffer: int
    image: tuple[int, ...]  # the type, name and level of what is attached, which two framebuffers may share
    area: Area
    attachment: int = 0
    resolved_format: int = 0  # if it has several samples, which must be merged before they can be read
    why_unreadable: str = ""


class Coverage(NamedTuple):
    """What a draw makes of an area that is black, and of one that is white. Depth and stencil tests are ignored."""

    on_black: bytes
    on_white: bytes

    @classmethod
    def filling(cls, area: Area, part: Area) -> Coverage:
        """Return the coverage of AREA by a draw that hides all of PART."""
        x, y, width, height = (part & area) or area._replace(width=0, height=0)
        row = _BLACK * (x - area.x) + _WHITE * width + _BLACK * (area.x + area.width - x - width)
        above = area.y + area.height - y - height
        on_black = _BLACK * (area.width * (y - area.y)) + row * height + _BLACK * (area.width * above)
        return cls(on_black, _WHITE * (area.width * area.height))

    def bounds(self, area: Area) -> Area:
        """Return the bounds of what the draw touches in AREA, which is the one that was read."""
        count = area.width * area.height
        lit = difference_bounds(_BLACK * count, self.on_black, area)
        return lit if lit == area else lit | difference_bounds(_WHITE * count, self.on_white, area)

    def masks(self, area: Area, part: Area) -> tuple[bytes, bytes]:
        """Return the pixels of a PART of AREA that the draw touches, and those that it leaves no trace of."""
        on_black, on_white = (cropped(each, area, part) for each in self)
        count = part.width * part.height
        touched = either(differences(_BLACK * count, on_black), differences(_WHITE * count, on_white))
        return touched, inverted(differences(on_black, on_white))


def is_enabled(capability: int) -> bool:
    return bool(gl.glIsEnabled(capability) & 0xFF)


def queried(get: Any, *arguments: int) -> int:
    """Return the number that the GL function GET writes through its last parameter, or 0."""
    value = ctypes.c_int()
    get(*arguments, ctypes.byref(value))
    return value.value


def viewport() -> Area:
    return Area(*_four(_VIEWPORT))


def scissor_in(target: Target) -> Area:
    """Return the part of TARGET that the scissor test lets through."""
    return target.area & Area(*_four(_SCISSOR_BOX)) if is_enabled(_SCISSOR_TEST) else target.area


def is_rasterising() -> bool:
    """Return whether a draw makes pixels at all, and does not only fill a buffer."""
    return not is_enabled(_RASTERIZER_DISCARD)


def may_repeat_draws() -> bool:
    """Return whether a draw has no effect but its pixels at present, so that it can be made again elsewhere."""
    is_counted = any(queried(gl.glGetQueryiv, query, _CURRENT_QUERY) for query in _COUNTING_QUERIES)
    fills_buffers = gl.integer(_TRANSFORM_FEEDBACK_ACTIVE) or gl.integer(_SHADER_STORAGE_BUFFER_BINDING)
    return not is_counted and not fills_buffers and all(_four(_COLOR_WRITEMASK)[:3])


class Targets:
    """Describes and reads framebuffers, with the help of a few of its own. Those end with the replay's process."""

    def __init__(self, window_size: Callable[[], tuple[int, int]]) -> None:
        self._window_size = window_size
        self._spares: dict[tuple[Area, int], int] = {}
        self._buffer = bytearray()
        self._last_read = b""

    def target(self, framebuffer: int | None) -> Target:
        """Describe FRAMEBUFFER, or with None the one that is bound for drawing."""
        if framebuffer is None:
            framebuffer = gl.integer(DRAW_FRAMEBUFFER_BINDING)
        if not framebuffer:
            return Target(0, (), Area(0, 0, *self._window_size()))
        with bound(DRAW_FRAMEBUFFER, framebuffer):
            return _bound_target(framebuffer)

    def read(self, target: Target, area: Area) -> bytes:
        """Return the BGRA pixels of AREA."""
        if not target.framebuffer:
            return self._read(0, area)
        with bound(READ_FRAMEBUFFER, target.framebuffer):
            read_buffer = gl.integer(_READ_BUFFER)
            gl.glReadBuffer(target.attachment)
            source = target.framebuffer
            if target.resolved_format:
                source = self._spare(target.area, target.resolved_format)
                corners = (area.x, area.y, area.x + area.width, area.y + area.height)
                with bound(DRAW_FRAMEBUFFER, source), _scissored(area):
                    gl.glBlitFramebuffer(*corners, *corners, _COLOR_BUFFER_BIT, _NEAREST)
            pixels = self._read(source, area)
            gl.glReadBuffer(read_buffer)
        return pixels

    def coverage(self, target: Target, area: Area, draw: Callable[[], object]) -> Coverage:
        """Call DRAW on black and on white, in place of TARGET, and return what it does to AREA."""
        spare = self._spare(target.area, _RGBA8)
        results = []
        with bound(DRAW_FRAMEBUFFER, spare), _scissored(area):
            for level in (0, 1):
                gl.glClearBufferfv(_COLOR, 0, (ctypes.c_float * 4)(level, level, level, 1))
                draw()
                results.append(self._read(spare, area))
        return Coverage(*results)

    def _read(self, framebuffer: int, area: Area) -> bytes:
        """Read through a buffer that is kept. Fresh memory for each read would take longer than the read."""
        size = area.width * area.height * 4
        if len(self._buffer) != size:
            self._buffer = bytearray(size)
        if size:
            read_framebuffer(framebuffer, self._buffer, area)
        if self._buffer != self._last_read:  # What one draw has left is usually what the next begins with.
            self._last_read = bytes(self._buffer)
        return self._last_read

    def _spare(self, area: Area, internal_format: int) -> int:
        if (area, internal_format) not in self._spares:
            framebuffer, renderbuffer = ctypes.c_uint(), ctypes.c_uint()
            gl.glGenFramebuffers(1, ctypes.byref(framebuffer))
            gl.glGenRenderbuffers(1, ctypes.byref(renderbuffer))
            with bound(DRAW_FRAMEBUFFER, framebuffer.value), bound(_RENDERBUFFER, renderbuffer.value):
                gl.glRenderbufferStorage(_RENDERBUFFER, internal_format, area.width, area.height)
                gl.glFramebufferRenderbuffer(DRAW_FRAMEBUFFER, _COLOR_ATTACHMENT0, _RENDERBUFFER, renderbuffer)
            self._spares[area, internal_format] = framebuffer.value
        return self._spares[area, internal_format]


def _bound_target(framebuffer: int) -> Target:
    attachment = gl.integer(_DRAW_BUFFER0)

    def parameter(name: int) -> int:
        return queried(gl.glGetFramebufferAttachmentParameteriv, DRAW_FRAMEBUFFER, attachment, name)

    why = ""
    if not attachment or not parameter(_OBJECT_TYPE):
        attachment, why = _DEPTH_ATTACHMENT, "has no colours"
    elif parameter(_COMPONENT_TYPE) in _INTEGERS:
        why = "holds integers"
    if gl.glCheckFramebufferStatus(DRAW_FRAMEBUFFER) != _COMPLETE:
        why = "is incomplete"
    kind, name = parameter(_OBJECT_TYPE), parameter(_OBJECT_NAME)
    has_samples = bool(gl.integer(_SAMPLE_BUFFERS))
    level = parameter(_LEVEL) if kind == TEXTURE else 0
    take_errors()
    if kind == TEXTURE:
        point = TEXTURE_2D_MULTISAMPLE if has_samples else TEXTURE_2D
        with bound(point, name):
            shape = [queried(gl.glGetTexLevelParameteriv, point, level, each) for each in _TEXTURE_SHAPE]
    else:
        with bound(_RENDERBUFFER, name):
            shape = [queried(gl.glGetRenderbufferParameteriv, _RENDERBUFFER, each) for each in _RENDERBUFFER_SHAPE]
    if take_errors():  # It cannot be bound as a plain texture.
        shape, why = [*viewport()[2:], 0], why or "is a layer or a face of a texture"
    width, height, internal_format = shape
    if width * height > _MAX_PIXELS:
        why = why or "is too large"
    area = Area(0, 0, width, height)
    return Target(framebuffer, (kind, name, level), area, attachment, internal_format if has_samples else 0, why)


def _four(name: int) -> list[int]:
    values = (ctypes.c_int * 4)()
    gl.glGetIntegerv(name, values)
    return list(values)


# For each point that something can be bound to: the function that binds, and the name of what is bound.
_BINDINGS = {
    COPY_READ_BUFFER: ("glBindBuffer", COPY_READ_BUFFER),
    DRAW_FRAMEBUFFER: ("glBindFramebuffer", DRAW_FRAMEBUFFER_BINDING),
    READ_FRAMEBUFFER: ("glBindFramebuffer", READ_FRAMEBUFFER_BINDING),
    _RENDERBUFFER: ("glBindRenderbuffer", _RENDERBUFFER_BINDING),
    TEXTURE_2D: ("glBindTexture", TEXTURE_BINDING_2D),
    TEXTURE_2D_MULTISAMPLE: ("glBindTexture", TEXTURE_BINDING_2D_MULTISAMPLE),
}


@contextmanager
def bound(point: int, name: int) -> Iterator[None]:
    """Bind the object NAME to POINT for a while."""
    function, binding = _BINDINGS[point]
    previous = gl.integer(binding)
    getattr(gl, function)(point, name)
    try:
        yield
    finally:
        getattr(gl, function)(point, previous)


@contextmanager
def _scissored(area: Area) -> Iterator[None]:
    was_enabled, box = is_enabled(_SCISSOR_TEST), _four(_SCISSOR_BOX)
    gl.glEnable(_SCISSOR_TEST)
    gl.glScissor(*area)
    try:
        yield
    finally:
        gl.glScissor(*box)
        if not was_enabled:
            gl.glDisable(_SCISSOR_TEST)
