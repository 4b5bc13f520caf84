"""Formulas that give any frame's `Transform` from the game's variables.

The engine fits them to one frame's draw calls. The probe then evaluates them in each frame, with no capture.
"""

from typing import TypedDict

Four = tuple[float, float, float, float]


class Term(TypedDict):
    """One of the game's numbers that moves the picture, such as a camera's x."""

    path: str
    part: int  # its index in the vector or rect at `path`; 0 for a plain number
    weight: float  # pixels for each unit of it
    is_zoomed: bool  # whether the zoom multiplies it too
    is_guess: bool  # It was about 0, so the frame could not prove it.


class AxisRule(TypedDict):
    """Gives a screen coordinate as `world * scale * zoom + shift`, plus the terms."""

    scale: float
    shift: float
    terms: list[Term]


class ViewRule(TypedDict):
    """Maps the world to the screen."""

    x: AxisRule
    y: AxisRule
    zoom: str  # the path of a number, or "" for 1


class Tracking(TypedDict):
    """Says how to find where one object is drawn."""

    anchor: str  # which of its fields gives its position, as `positions_of` names them
    margins: Four  # how far its picture reaches beyond the left, top, right and bottom of that, in world units
    rule: ViewRule


class View(TypedDict):
    """What is known of how a game draws its world."""

    camera: str  # the user's expression, which overrides every rule, or ""
    rule: ViewRule | None  # With none, the camera is guessed from the names of variables.
    tracking: Tracking | None  # of the object that the request is about
