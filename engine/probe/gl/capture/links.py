"""Finds where a draw puts a target that the frame drew on earlier, as in post-processing or scaling up a canvas.

A shader may do anything with a texture. So a few plain placings are tried, and one is taken only if the result
resembles the source.
"""

from __future__ import annotations

import ctypes
import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from ...area import Area
from ..functions import gl
from .targets import TEXTURE_2D, TEXTURE_BINDING_2D, TEXTURE_BINDING_2D_MULTISAMPLE, is_enabled, queried

_CURRENT_PROGRAM, _ACTIVE_UNIFORMS, _ACTIVE_TEXTURE, _TEXTURE0 = 0x8B8D, 0x8B86, 0x84E0, 0x84C0
_SAMPLER_BINDINGS = {0x8B5E: TEXTURE_BINDING_2D, 0x9108: TEXTURE_BINDING_2D_MULTISAMPLE}  # by the uniform's type
_GRID, _EDGE_GRID = 40, 120  # samples each way
_MAX_EDGES = 600
_STEP = 3  # pixels of the source, between the two samples of an edge
_LEAST_LIKENESS = 0.3
_LEAST_DEVIATIONS = 5  # standard ones
_BETTER = 0.02  # by which a later placing must beat an earlier one


class Picture(NamedTuple):
    """All the BGRA pixels of a target."""

    area: Area
    pixels: bytes

    def brightness(self, x: float, y: float) -> int:
        start = (int(y) * self.area.width + int(x)) * 4
        blue, green, red = self.pixels[start : start + 3]
        return 3 * red + 6 * green + blue


class Placing(NamedTuple):
    """Where the whole of a source lies on a target."""

    area: Area
    is_flipped: bool

    def back(self, source: Area, target: Area) -> list[float]:
        """Return the affine map from the target to the source, with y counted from the top in both."""
        x, y, width, height = self.area.from_top(target.height)
        across, down = source.width / width, source.height / height
        if self.is_flipped:
            return [across, 0, -x * across, 0, -down, (y + height) * down]
        return [across, 0, -x * across, 0, down, -y * down]


def sampled_textures() -> list[int]:
    """Return the names of the 2D textures that a draw would read at present."""
    program = gl.integer(_CURRENT_PROGRAM)
    if not program:
        return [gl.integer(TEXTURE_BINDING_2D)] if is_enabled(TEXTURE_2D) else []
    textures = []
    active = gl.integer(_ACTIVE_TEXTURE)
    name, size, kind = ctypes.create_string_buffer(256), ctypes.c_int(), ctypes.c_uint()
    for index in range(queried(gl.glGetProgramiv, program, _ACTIVE_UNIFORMS)):
        gl.glGetActiveUniform(program, index, len(name), None, ctypes.byref(size), ctypes.byref(kind), name)
        if kind.value in _SAMPLER_BINDINGS:
            gl.glActiveTexture(_TEXTURE0 + queried(gl.glGetUniformiv, program, gl.glGetUniformLocation(program, name)))
            textures.append(gl.integer(_SAMPLER_BINDINGS[kind.value]))
    gl.glActiveTexture(active)
    return textures


def find_placing(source: Picture, result: Picture, areas: Iterable[Area], marks: Sequence[Area]) -> Placing | None:
    """Return the one of AREAS in which RESULT shows SOURCE, if any does. MARKS are where things are in SOURCE."""
    points = _grid(source.area, _GRID)
    points += [point for mark in marks for point in _grid(mark, 3)]  # The grid alone may miss a few small sprites.
    values = [source.brightness(*point) for point in points]
    edges = _edges_in(source)
    best, least = None, _LEAST_LIKENESS
    for placing in (Placing(area, is_flipped) for area in dict.fromkeys(areas) if area for is_flipped in (False, True)):
        shown = partial(_shown, source.area, result, placing)
        likeness = max(_correlation(values, [shown(*point) for point in points]), _edge_agreement(edges, shown))
        if likeness > least:
            best, least = placing, likeness + _BETTER
    return best


def _grid(area: Area, count: int) -> list[tuple[float, float]]:
    shares = [(index + 0.5) / count for index in range(count)]
    return [(area.x + across * area.width, area.y + up * area.height) for across in shares for up in shares]


def _edges_in(source: Picture) -> list[tuple[float, float, int]]:
    """Return the points at which the brightness changes most over a short step to the right, and by how much."""
    points = ((x, y) for x, y in _grid(source.area, _EDGE_GRID) if x + _STEP < source.area.width)
    edges = {(int(x) + 0.5, int(y) + 0.5, source.brightness(x + _STEP, y) - source.brightness(x, y)) for x, y in points}
    return sorted(edges, key=lambda edge: (-abs(edge[2]), edge[1]))[:_MAX_EDGES]


def _shown(source: Area, result: Picture, placing: Placing, x: float, y: float) -> int | None:
    """Return the brightness of RESULT where PLACING puts a point of the source, or None if that is outside it."""
    area = placing.area
    up = y / source.height
    x, y = area.x + x / source.width * area.width, area.y + (1 - up if placing.is_flipped else up) * area.height
    return result.brightness(x, y) if 0 <= x < result.area.width and 0 <= y < result.area.height else None


def _correlation(values: list[int], shown: list[int | None]) -> float:
    """Return the size of Pearson's correlation of VALUES with what is SHOWN. A shader may invert colours."""
    pairs = [(value, each) for value, each in zip(values, shown, strict=True) if each is not None]
    if pairs and all(value == each for value, each in pairs):
        return 1
    count, first, second = len(pairs), sum(pair[0] for pair in pairs), sum(pair[1] for pair in pairs)
    together = count * sum(value * each for value, each in pairs) - first * second
    spread = count * sum(value * value for value, _ in pairs) - first * first
    spread *= count * sum(each * each for _, each in pairs) - second * second
    return abs(together) / math.sqrt(spread) if spread else 0  # It is 0 if either is all one colour.


def _edge_agreement(edges: list[tuple[float, float, int]], shown: Callable[[float, float], int | None]) -> float:
    """Return how often the result grows brighter or darker along with the source's EDGES. Lighting keeps those."""
    steps = ((shown(x, y), shown(x + _STEP, y), change) for x, y, change in edges)
    products = [(end - start) * change for start, end, change in steps if start is not None and end is not None]
    agreeing, opposed = sum(product > 0 for product in products), sum(product < 0 for product in products)
    is_chance = abs(agreeing - opposed) <= _LEAST_DEVIATIONS * math.sqrt(agreeing + opposed)
    return 0 if is_chance else abs(agreeing - opposed) / (agreeing + opposed)
