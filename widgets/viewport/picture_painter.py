"""Draws the game's finished picture, its outlines and its overlays. It never runs game code."""

from array import array
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from PySide6.QtCore import QRect
from PySide6.QtGui import QColor, QImage

from framescope.engine.compare.queries import AttemptTrail
from framescope.engine.render.gl import address_of, delete, generate, gl, new_texture
from framescope.engine.render.screen import gamma_ramp
from framescope.engine.render.shaders import link_program
from framescope.engine.target.protocol import Display, Outlines, Picture

from .outline_layer import OutlineLayer
from .outlines import trail_triangles, triangles, viewport_points, world_to_viewport
from .overlay import paint_console, paint_corner
from .placement import Placement
from .trail_labels import paint_label, place_label

T = TypeVar("T")


@dataclass
class _Layer:
    """One textured layer of what is shown."""

    texture: int
    painted: object = None
    size: tuple[int, int] = (0, 0)


class PicturePainter:
    """Owns the GL objects that draw the viewport. The context that it was made in must be current for each call."""

    def __init__(self) -> None:
        self._area = (0, 0)  # the size of what is being drawn, in device pixels
        self._pixel_ratio = 1.0
        self._vertex_array = generate(gl.glGenVertexArrays)
        self._programs: dict[str, tuple[int, int]] = {}  # by shader: the program and its `top_row_first` uniform
        self._ramp = new_texture()
        self._ramp_settings: tuple[float, float] | None = None
        self._outlines: OutlineLayer | None = None
        self._layers: dict[object, _Layer] = {}
        self._upload_texture = new_texture()  # for pictures that come as bytes
        self._uploaded_serial = 0
        self._upload_size = (0, 0)

    def resize(self, area: tuple[int, int], pixel_ratio: float) -> None:
        """Set the size to draw at, in device pixels."""
        self._area = area
        self._pixel_ratio = pixel_ratio

    def draw(self, picture: Picture | None, placed: Placement | None, backdrop: QColor, display: Display) -> None:
        """Draw the picture, its outlines and the overlays into the framebuffer that is bound."""
        gl.glBindVertexArray(self._vertex_array)
        gl.glBlendFuncSeparate(gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA, gl.GL_ZERO, gl.GL_ONE)
        gl.glClearColor(backdrop.redF(), backdrop.greenF(), backdrop.blueF(), 1)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        if picture is not None and placed is not None:
            self._use("ramp" if self._bind_ramp(display) else "picture", top_row_first=picture.pixels is not None)
            self._bind(picture)
            smoothing = (
                gl.GL_LINEAR if placed.width % picture.width and placed.width < 3 * picture.width else gl.GL_NEAREST
            )
            for parameter in (gl.GL_TEXTURE_MIN_FILTER, gl.GL_TEXTURE_MAG_FILTER):
                gl.glTexParameteri(gl.GL_TEXTURE_2D, parameter, smoothing)
            gl.glViewport(placed.left, self._area[1] - placed.top - placed.height, placed.width, placed.height)
            gl.glDrawArrays(gl.GL_TRIANGLE_STRIP, 0, 4)
            if display.outlines is not None:
                self._draw_outlines(display.outlines, display.trails, picture[:2], placed)
        self._draw_overlay(display.console, paint_console)
        self._draw_overlay(display.corner_text, paint_corner)

    def delete(self) -> None:
        """Delete the GL objects."""
        for program, _ in self._programs.values():
            gl.glDeleteProgram(program)
        for texture in (self._upload_texture, self._ramp, *(layer.texture for layer in self._layers.values())):
            delete(gl.glDeleteTextures, texture)
        if self._outlines is not None:
            self._outlines.delete()
        delete(gl.glDeleteVertexArrays, self._vertex_array)

    def _use(self, shader: str, top_row_first: bool) -> None:
        if shader not in self._programs:
            program = link_program("picture", shader)
            gl.glUseProgram(program)
            gl.glUniform1i(gl.glGetUniformLocation(program, b"ramp"), 1)
            self._programs[shader] = program, gl.glGetUniformLocation(program, b"top_row_first")
        program, flip_uniform = self._programs[shader]
        gl.glUseProgram(program)
        gl.glUniform1i(flip_uniform, top_row_first)

    def _bind_ramp(self, display: Display) -> bool:
        """Update the gamma ramp's texture. Return whether the picture needs the ramp."""
        settings = (display.gamma, display.brightness)
        if settings != self._ramp_settings:
            self._ramp_settings = settings
            ramp = array("H", gamma_ramp(*settings))
            gl.glActiveTexture(gl.GL_TEXTURE1)
            gl.glBindTexture(gl.GL_TEXTURE_2D, self._ramp)
            gl.glTexImage2D(
                gl.GL_TEXTURE_2D, 0, gl.GL_R16, 256, 1, 0, gl.GL_RED, gl.GL_UNSIGNED_SHORT, address_of(ramp)
            )
            gl.glActiveTexture(gl.GL_TEXTURE0)
        return settings != (1, 1)

    def _draw_outlines(
        self, outlines: Outlines, trails: tuple[AttemptTrail, ...], game: tuple[int, int], placed: Placement
    ) -> None:
        """Draw the attempts' trails, the debugger's outlines over them, and then the trails' labels."""
        area = self._area
        vertices = triangles(outlines, game, placed, area)
        self._outlines = self._outlines or OutlineLayer()
        if not trails:
            self._outlines.draw(vertices, area)
            return
        to_viewport = world_to_viewport(outlines.transform, game, placed)
        self._outlines.draw(trail_triangles(trails, to_viewport) + vertices, area)
        taken: list[QRect] = []
        for index, trail in enumerate(reversed(trails)):  # The present attempt's label has the first choice.
            layer = self._bind_layer(index, paint_label, trail.label, trail.color, trail.is_present, self._pixel_ratio)
            x, y = map(round, viewport_points(trail.label_at, to_viewport))
            is_in_view = 0 <= x < area[0] and 0 <= y < area[1]
            if is_in_view and (place := place_label((x, y), layer.size, taken)) is not None:
                taken.append(place)
                self._draw_layer(layer, place.left(), place.top())

    def _draw_overlay(self, content: T | None, paint: Callable[[T, tuple[int, int]], QImage]) -> None:
        """Draw the overlay in the top right corner."""
        if content:
            area = self._area
            layer = self._bind_layer(paint, paint, content, area)
            self._draw_layer(layer, area[0] - layer.size[0], 0)

    def _bind_layer(self, key: object, paint: Callable[..., QImage], *arguments: object) -> _Layer:
        """Bind the texture of the layer KEY. It is painted again only when the ARGUMENTS for PAINT change."""
        if key not in self._layers:
            self._layers[key] = _Layer(new_texture())
        layer = self._layers[key]
        gl.glBindTexture(gl.GL_TEXTURE_2D, layer.texture)
        if layer.painted != arguments:
            image = paint(*arguments)
            layout = (gl.GL_RGBA, gl.GL_UNSIGNED_BYTE)
            layer.painted = arguments
            layer.size = (image.width(), image.height())
            gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA8, *layer.size, 0, *layout, address_of(image.bits()))
        return layer

    def _draw_layer(self, layer: _Layer, left: int, top: int) -> None:
        self._use("picture", top_row_first=True)
        gl.glViewport(left, self._area[1] - top - layer.size[1], *layer.size)
        gl.glEnable(gl.GL_BLEND)
        gl.glDrawArrays(gl.GL_TRIANGLE_STRIP, 0, 4)
        gl.glDisable(gl.GL_BLEND)

    def _bind(self, picture: Picture) -> None:
        for texture in (
            0,
            picture.texture or self._upload_texture,
        ):  # Binding afresh shows the other context's drawing.
            gl.glBindTexture(gl.GL_TEXTURE_2D, texture)
        if picture.pixels is not None and picture.serial != self._uploaded_serial:
            size = (picture.width, picture.height)
            layout = (gl.GL_RGBA, gl.GL_UNSIGNED_BYTE)
            if size != self._upload_size:
                gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA8, *size, 0, *layout, None)
                # The bytes are BGRX. Reordering them as they are read spares a software driver a conversion.
                for channel, source in (("R", gl.GL_BLUE), ("B", gl.GL_RED), ("A", gl.GL_ONE)):
                    gl.glTexParameteri(gl.GL_TEXTURE_2D, getattr(gl, f"GL_TEXTURE_SWIZZLE_{channel}"), source)
            gl.glTexSubImage2D(gl.GL_TEXTURE_2D, 0, 0, 0, *size, *layout, address_of(picture.pixels))
            self._uploaded_serial = picture.serial
            self._upload_size = size
