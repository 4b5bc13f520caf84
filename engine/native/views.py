"""Tells the probe how to show the engine's own types, and where a native game's draw list put things."""

import base64
from typing import Any

import numpy as np

from ..core.cvars.variable import Cvar
from ..core.events import Event
from ..probe.cause_report import InputRead
from ..probe.causes.inputs import BUTTON_EVENTS, KEY_EVENTS, recognisers
from ..probe.objects.bounds import Box
from ..probe.objects.type_adapters import TypeAdapter, register
from ..probe.questions import EncodedPicture
from ..probe.toolkits.registry import register_type_adapters
from ..render.draw import DISC, QUAD, DrawList
from ..render.image import Image
from .api import Decl, GameEngine
from .input import Input

_NEAR = 6  # pixels between an object's place and a corner or the centre of what is drawn for it
_INPUT_KINDS = {
    "held": KEY_EVENTS + BUTTON_EVENTS,
    "pressed": ["keydown", "mousedown", "wheel"],
    "released": ["keyup", "mouseup"],
    "last_key": ["keydown", "mousedown"],
    "text": ["keydown", "text"],
    "mouse": ["mousemove"],
    "wheel": ["wheel"],
}


def _picture(image: Image, most: int) -> EncodedPicture:
    (left, top), step = image._corner, -(-max(image.width, image.height) // most)
    pixels = image._sheet.pixels[top : top + image.height : step, left : left + image.width : step]
    return pixels.shape[1], pixels.shape[0], base64.b64encode(pixels.tobytes()).decode()


def _input_read(owner: Any, name: str, argument: Any) -> InputRead | None:
    if type(owner) is Event:
        return {"kinds": [owner.kind], "keys": [owner.key] if owner.key else []}
    if type(owner) is not Input or name not in _INPUT_KINDS:
        return None
    return {"kinds": _INPUT_KINDS[name], "keys": [argument] if type(argument) is str else []}


register_type_adapters()  # A native game may use pygame's rectangles and vectors too.
register(
    Image, TypeAdapter("image", Image.__repr__, picture=_picture, hidden=("_sheet", "_has_regions", "_corner", "_uv"))
)
register(
    Cvar, TypeAdapter("setting", Cvar.__repr__, lambda cvar: {"value": cvar._variable.value}, hidden=("_variable",))
)
recognisers.append(_input_read)
register(Decl, TypeAdapter("", Decl.__repr__))
register(GameEngine, TypeAdapter("", lambda _: "<the engine>"))


class NativeScreen:
    """Matches an object's position against the quads that were drawn."""

    def __init__(self, drawn: DrawList, size: tuple[int, int]) -> None:
        quads = np.frombuffer(bytes(drawn.quads), QUAD)
        self.size = size
        self._centres, self._sides = quads["centre"], abs(quads["size"]) - 2 * (quads["shape"] == DISC)[:, None]
        self._corners = self._centres - self._sides / 2

    def shows(self, value: Any, box: Box) -> bool:
        """Return whether a quad was drawn at BOX's corner or centre."""
        middle = (box.x + box.width / 2, box.y + box.height / 2)
        return bool(
            (_distances(self._corners, box[:2]) <= _NEAR).any() or (_distances(self._centres, middle) <= _NEAR).any()
        )

    def fit(self, point: Box) -> Box | None:
        """Return the box of the quad that was drawn for an object at POINT, if there is one."""
        distances = np.minimum(_distances(self._corners, point[:2]), _distances(self._centres, point[:2]))
        near = np.flatnonzero((distances <= 2 * _NEAR) & (self._sides.min(axis=1, initial=np.inf) > _NEAR))
        near = near[self._sides[near].prod(axis=1) < self.size[0] * self.size[1] / 4]
        if not len(near):
            return None
        best = near[::-1][(distances[near][::-1] // _NEAR).argmin()]  # Of those as near, the topmost.
        return Box(*self._corners[best].tolist(), *self._sides[best].tolist())


def _distances(points: Any, place: tuple[float, ...]) -> Any:
    return abs(points - place).max(axis=1, initial=0)
