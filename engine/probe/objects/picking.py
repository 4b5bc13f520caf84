"""Finds the outlines of objects on the screen, and the objects whose bounds hold a pixel."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from ..frame_request import LocateRequest, OutlineRequest
from ..observations import Location, OutlineReport
from ..questions import PickQuestion
from ..transform import Transform
from ..view_rules import View
from .bounds import POSITION_NAMES, Box, box_of, pair_in, paired_name
from .camera import Camera, ProjectedScreen, Screen, box_at, is_camera_name, on_screen, suggests_camera
from .children import Found, walk
from .labels import label_of
from .paths import PathError, as_between_frames, stable_path
from .scope import Scope
from .type_adapters import PathStep, adapter_of, as_number, is_scalar, numbers_in
from .viewpoint import Viewpoint, users_transform

MAX_WALKED = 30_000
MAX_WALKED_IN_PLAY = 5000
MAX_OUTLINED = 1000

_POINT_SIDE = 16
_MAX_PICKED = 10
_LEAST_OVERLAP = 0.25  # as a share of the larger box
_FRAMES_BETWEEN_FULL_WALKS = 60  # While playing, the walks in between are partial.
_FRAMES_BETWEEN_CHOICES = 300  # of a camera


class Picker:
    """Maps between the game's objects and the pixels of its screen."""

    def __init__(self, screen: Callable[[], Screen]) -> None:
        self.viewpoint = Viewpoint()
        self._screen = screen
        self._camera = Camera()
        self._chosen_at: int | None = None
        self._centres: dict[Any, tuple[float, float]] = {}  # in the world, just before a frame
        self._centres_frame = -1
        self._ancestors: set[tuple[PathStep, ...]] | None = None  # the steps to every ancestor of a positioned object

    def pick(self, question: PickQuestion, scope: Scope) -> list[str]:
        """Return the paths of the objects at a pixel, the likeliest first.

        Backdrops come last. Otherwise objects precede bare coordinates, then those visibly drawn there, then the
        smallest.
        """
        scope = scope.outer  # A path from a line stop's own locals would be of no use after it.
        screen = self._screen()
        view = question["view"]
        x, y = question["x"], question["y"]
        takes_all = not question["is_drawing_known"] or bool(view["camera"])
        positioned = self._find_positioned(scope, MAX_WALKED, self._given(view, scope) is None, False, takes_all)
        transform = self._given(view, scope) or self._camera.transform(scope)
        hits = []
        for order, (found, box) in enumerate(positioned):
            shown = _screen_box(found.value, box, transform, screen)
            if shown.x <= x + 0.5 <= shown.x + shown.width and shown.y <= y + 0.5 <= shown.y + shown.height:
                is_backdrop = shown.width * shown.height > screen.size[0] * screen.size[1] / 4
                if not takes_all and (is_backdrop or not (box.width or screen.fit(on_screen(box, transform)))):
                    continue
                if question["like"] and not any(_is_much_like(shown, Box(*other)) for other in question["like"]):
                    continue
                rank = (
                    is_backdrop,
                    _is_bare_numbers(found),
                    not screen.shows(found.value, shown),
                    shown.width * shown.height,
                )
                hits.append(((*rank, order), found))
        paths = [(found.value, found.path(scope)) for _, found in sorted(hits)[:_MAX_PICKED]]
        return [lasting_path(value, path) for value, path in paths]

    def remember(self, frame: int, request: OutlineRequest, scope: Scope) -> None:
        """Record the centre of each object before a frame, if the request asks for velocities."""
        if request["velocities"] and self._centres_frame != frame:
            positioned = self._find_positioned(
                scope, MAX_WALKED_IN_PLAY, chooses_camera=False, is_partial=request["is_playing"]
            )
            self._centres = {_identity(found): _centre(box) for found, box in positioned}
            self._centres_frame = frame

    def forget(self) -> None:
        """Discard the recorded centres, and choose the camera again next time."""
        self._centres = {}
        self._centres_frame = -1
        self._chosen_at = None
        self.viewpoint.forget()

    def outlines(self, frame: int, request: OutlineRequest, scope: Scope) -> OutlineReport:
        """Return the outlines that the request asks for, in pixels.

        A velocity is how far the last frame moved a centre.
        """
        screen = self._screen()
        is_for_all = request["rects"] or request["velocities"]
        line_scope = scope
        scope = scope.outer
        view = request["view"]
        given = self._given(view, scope)
        chooses_camera = given is None and self._is_time_to_choose(frame, scope)
        is_partial = request["is_playing"] and not chooses_camera and frame % _FRAMES_BETWEEN_FULL_WALKS > 0
        positioned = (
            self._find_positioned(scope, MAX_WALKED_IN_PLAY, chooses_camera, is_partial)
            if chooses_camera or is_for_all
            else []
        )
        transform = given or self._camera.transform(scope)
        rule = None if view["camera"] else view["rule"]
        answer: OutlineReport = {
            "transform": transform,
            "selected": None,
            "label": "",
            "is_in_doubt": rule is not None and (given is None or self.viewpoint.is_in_doubt(rule, scope)),
            "rects": [],
            "velocities": [],
        }
        with suppress(PathError):  # It does not exist at this frame.
            if request["selected"]:
                path = as_between_frames(request["selected"], line_scope)
                value, _, answer["selected"] = self._find(path, view, transform, line_scope)
                answer["label"] = label_of(value)
        if not is_for_all:
            return answer
        for found, box in positioned:
            shown = on_screen(box, transform)
            if len(answer["rects"]) < MAX_OUTLINED and _is_near(shown, screen):
                if request["rects"]:
                    answer["rects"].append(_screen_box(found.value, box, transform, screen))
                x, y = _centre(box)
                before = self._centres.get(_identity(found))
                if request["velocities"] and before and self._centres_frame == frame and before != (x, y):
                    moved = (x - before[0]) * transform.scale_x, (y - before[1]) * transform.scale_y
                    answer["velocities"].append((*_centre(_screen_box(found.value, box, transform, screen)), *moved))
        return answer

    def locate(self, frame: int, request: LocateRequest, scope: Scope) -> Location:
        """Return where an object is in the world, and how the world maps to the screen."""
        view = request["view"]
        outline_request = OutlineRequest(selected="", rects=False, velocities=False, view=view, is_playing=True)
        transform = Transform(*self.outlines(frame, outline_request, scope)["transform"])
        with suppress(PathError):  # It does not exist at this frame.
            if request["path"]:
                _, box, shown = self._find(request["path"], view, transform, scope)
                if box is not None and shown is not None:
                    return {"transform": transform, "position": _centre(box), "box": transform.rect_to_world(shown)}
        return {"transform": transform, "position": None, "box": None}

    def _find(self, path: str, view: View, transform: Transform, scope: Scope) -> tuple[Any, Box | None, Box | None]:
        """Return the value at PATH, its bounds in the world, and the rectangle on the screen to outline for it."""
        tracking = None if view["camera"] else view["tracking"]
        value, box = box_at(path, scope, tracking["anchor"] if tracking else "")
        if box is None:
            return value, None, None
        if tracking and (own := self.viewpoint.transform(tracking["rule"], scope.outer)):
            return value, box, on_screen(self.viewpoint.drawn_box(value, box, tracking), own)
        return value, box, _screen_box(value, box, transform, self._screen())

    def _is_time_to_choose(self, frame: int, scope: Scope) -> bool:
        """Return whether the camera should be guessed again, and if so, note that it has been."""
        is_due = self._chosen_at is None or abs(frame - self._chosen_at) > _FRAMES_BETWEEN_CHOICES
        if is_due or self._camera.is_in_doubt(scope):
            self._chosen_at = frame
            return True
        return False

    def _find_positioned(
        self, scope: Scope, budget: int, chooses_camera: bool, is_partial: bool = False, includes_points: bool = False
    ) -> list[tuple[Found, Box]]:
        """Return the values that have a position, each with its bounds in the world.

        A partial search looks only in groups, and where the last full one found something.
        """
        positioned = []
        cameras = []
        owners = set()  # the ids of the objects that have a position
        ancestors = self._ancestors if is_partial else None

        def may_enter(found: Found) -> bool:
            return ancestors is None or adapter_of(found.value).shape == "group" or found.steps in ancestors

        for found in walk(scope, budget, _may_be_a_coordinate, may_enter):
            value = found.value
            parent = found.parent
            if chooses_camera and is_camera_name(found):
                cameras.append(found)
            if parent is not None and id(parent.value) in owners and (is_scalar(value) or _is_position_field(found)):
                continue
            if as_number(value) is not None:
                is_paired = parent is not None and found.step[0] == "attr" and paired_name(found.step[1])
                box = pair_in(parent.value, found.step[1]) if is_paired and parent is not None else None
            elif (box := box_of(value)) is not None:
                owners.add(id(value))
            if box is not None and abs(sum(box)) < 1e9 and not is_camera_name(found):
                positioned.append((found, box))
        complete = [(found, box) for found, box in positioned if box.width or not _is_bare_numbers(found)]
        if ancestors is None:
            routes = {found.parent.steps for found, _ in complete if found.parent is not None}
            self._ancestors = {route[:length] for route in routes for length in range(1, len(route) + 1)}
        if chooses_camera:
            objects = [(found.value, box) for found, box in complete]
            self._camera.choose(cameras, objects, self._screen(), scope)
        return positioned if includes_points else complete

    def _given(self, view: View, scope: Scope) -> Transform | None:
        """Return the transform that the user's expression, the measured rule or the library gives, if any does."""
        if view["rule"] is not None and not view["camera"]:
            return self.viewpoint.transform(view["rule"], scope)
        screen = self._screen()
        if not view["camera"]:
            return screen.transform() if isinstance(screen, ProjectedScreen) else None
        given = users_transform(view["camera"], scope)
        is_y_up = isinstance(screen, ProjectedScreen)
        return given._replace(scale_y=-given.scale_y, offset_y=-given.offset_y) if is_y_up else given


def lasting_path(value: Any, path: str) -> str:
    """Return the path to select VALUE by: its serial number, if PATH has an index that may shift."""
    return stable_path(value, path) if "[" in path.removeprefix("_stack[") else path


@lru_cache(maxsize=4096)
def _may_be_a_coordinate(name: Any) -> bool:
    return type(name) is str and (bool(paired_name(name)) or suggests_camera(name))


def _is_position_field(found: Found) -> bool:
    """Return whether FOUND is its parent's position, not an object of its own."""
    return found.step[0] != "attr" or found.step[1] in POSITION_NAMES


def _is_bare_numbers(found: Found) -> bool:
    """Return whether FOUND is just numbers, not an object with a position."""
    return is_scalar(found.value) or numbers_in(found.value) is not None


def _identity(found: Found) -> Any:
    return (id(found.parent and found.parent.value), found.step) if _is_bare_numbers(found) else id(found.value)


def _centre(box: Box) -> tuple[float, float]:
    return box.x + box.width / 2, box.y + box.height / 2


def _is_much_like(one: Box, other: Box) -> bool:
    """Return whether two boxes overlap as much as a thing's hitbox and its picture do."""
    width = min(one.x + one.width, other.x + other.width) - max(one.x, other.x)
    height = min(one.y + one.height, other.y + other.height) - max(one.y, other.y)
    return max(0, width) * max(0, height) >= _LEAST_OVERLAP * max(one.width * one.height, other.width * other.height)


def _is_near(box: Box, screen: Screen) -> bool:
    return -box.width - 50 < box.x < screen.size[0] + 50 and -box.height - 50 < box.y < screen.size[1] + 50


def _screen_box(value: Any, box: Box, transform: Transform, screen: Screen) -> Box:
    """Return the rectangle on the screen to outline for VALUE."""
    shown = on_screen(box, transform)
    if transform != Transform() and not screen.shows(value, shown) and screen.shows(value, box) and box.width:
        return box  # It is fixed to the screen, like a score.
    if box.width or box.height:
        return shown
    return screen.fit(shown) or Box(shown.x - _POINT_SIDE / 2, shown.y - _POINT_SIDE / 2, _POINT_SIDE, _POINT_SIDE)
