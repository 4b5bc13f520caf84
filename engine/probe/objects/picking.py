"""Which object is at a pixel, and where on the screen the objects are."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from .bounds import PLACE_NAMES, Box, box_of, pair_in, paired_name
from .camera import Camera, Lens, Screen, box_at, is_camera_name, sounds_like_a_camera
from .children import Found, walk
from .paths import PathError, as_between_frames, lasting_path
from .sampling import sample
from .scope import Scope
from .type_adapters import Step, as_number, is_scalar, numbers_in, view_of

MAX_WALKED = 30_000
MAX_WALKED_IN_PLAY = 5000
MAX_OUTLINED = 1000

_POINT_SIDE = 16
_MAX_PICKED = 10
_FRAMES_BETWEEN_WALKS, _FRAMES_BETWEEN_CHOICES = 60, 300


class Picker:
    def __init__(self, screen: Callable[[], Screen]) -> None:
        self._screen = screen
        self._camera = Camera()
        self._chosen_at: int | None = None
        self._centres: dict[Any, tuple[float, float]] = {}  # in the world, just before a frame
        self._centres_frame = -1
        self._holders: set[tuple[Step, ...]] | None = None  # all that lies on the way to an object with a place

    def pick(self, x: float, y: float, camera: str, scope: Scope) -> list[str]:
        """The likeliest first: what is seen to be drawn there, then whole objects, then the smallest."""
        scope = scope.outer  # A path from a line stop's own locals would be of no use after it.
        screen, placed = self._screen(), self._survey(scope, MAX_WALKED, chooses=True, wants_points=True)
        lens, hits = self._lens(camera, scope), []
        for order, (found, box) in enumerate(placed):
            shown = _place(found.value, box, lens, screen)
            if shown.x <= x + 0.5 <= shown.x + shown.width and shown.y <= y + 0.5 <= shown.y + shown.height:
                is_backdrop = shown.width * shown.height > screen.size[0] * screen.size[1] / 4
                rank = is_backdrop, _is_bare(found), not screen.shows(found.value, shown), shown.width * shown.height
                hits.append(((*rank, order), found))
        paths = [(found.value, found.path(scope)) for _, found in sorted(hits)[:_MAX_PICKED]]
        return [lasting_path(value, path) if "[" in path else path for value, path in paths]

    def remember(self, frame: int, wanted: dict[str, Any], scope: Scope) -> None:
        if wanted["velocities"] and self._centres_frame != frame:
            placed = self._survey(scope, MAX_WALKED_IN_PLAY, chooses=False, is_brief=wanted["is_playing"])
            self._centres, self._centres_frame = {_identity(each): _centre(box) for each, box in placed}, frame

    def forget(self) -> None:
        self._centres, self._centres_frame, self._chosen_at = {}, -1, None

    def outlines(self, frame: int, wanted: dict[str, Any], scope: Scope) -> dict[str, Any]:
        """In the screen's pixels. A velocity is how far the last frame moved an object's centre."""
        screen, is_for_all = self._screen(), wanted["rects"] or wanted["velocities"]
        line_scope, scope = scope, scope.outer
        is_due = self._chosen_at is None or abs(frame - self._chosen_at) > _FRAMES_BETWEEN_CHOICES
        chooses = is_due or self._camera.is_in_doubt(scope)
        self._chosen_at = frame if chooses else self._chosen_at
        is_brief = wanted["is_playing"] and not chooses and frame % _FRAMES_BETWEEN_WALKS > 0
        placed = self._survey(scope, MAX_WALKED_IN_PLAY, chooses, is_brief) if chooses or is_for_all else []
        lens = self._lens(wanted["camera"], scope)
        answer: dict[str, Any] = {"lens": lens, "selected": None, "rects": [], "velocities": []}
        with suppress(PathError):  # It does not exist at this frame.
            path = wanted["selected"] and as_between_frames(wanted["selected"], line_scope)
            value, box = box_at(path, line_scope) if path else (None, None)
            answer["selected"] = box and _place(value, box, lens, screen)
        for found, box in placed if is_for_all else ():
            shown = lens.on_screen(box)
            if len(answer["rects"]) < MAX_OUTLINED and _is_near(shown, screen):
                answer["rects"] += [_place(found.value, box, lens, screen)] * wanted["rects"]
                (x, y), before = _centre(box), self._centres.get(_identity(found))
                if wanted["velocities"] and before and self._centres_frame == frame and before != (x, y):
                    moved = (x - before[0]) * lens.zoom, (y - before[1]) * lens.zoom
                    answer["velocities"].append([*_centre(_place(found.value, box, lens, screen)), *moved])
        return answer

    def _survey(
        self, scope: Scope, most: int, chooses: bool, is_brief: bool = False, wants_points: bool = False
    ) -> list[tuple[Found, Box]]:
        """One that IS_BRIEF looks only in groups, and where the last whole one found something."""
        placed, cameras, owners, holders = [], [], set(), self._holders if is_brief else None

        def may_enter(found: Found) -> bool:
            return holders is None or view_of(found.value).shape == "group" or found.steps in holders

        for found in walk(scope, most, _may_be_a_place, may_enter):
            value, parent = found.value, found.parent
            if chooses and is_camera_name(found):
                cameras.append(found)
            if parent is not None and id(parent.value) in owners and (is_scalar(value) or _is_own_place(found)):
                continue
            if as_number(value) is not None:
                is_paired = parent is not None and found.step[0] == "attr" and paired_name(found.step[1])
                box = pair_in(parent.value, found.step[1]) if is_paired and parent is not None else None
            elif (box := box_of(value)) is not None:
                owners.add(id(value))
            if box is not None and abs(sum(box)) < 1e9 and not is_camera_name(found):
                placed.append((found, box))
        whole = [(found, box) for found, box in placed if box.width or not _is_bare(found)]
        if holders is None:
            ways = {found.parent.steps for found, _ in whole if found.parent is not None}
            self._holders = {way[:length] for way in ways for length in range(1, len(way) + 1)}
        if chooses:
            witnesses = [(found.value, box) for found, box in whole]
            self._camera.choose(cameras, witnesses, self._screen(), scope)
        return placed if wants_points else whole

    def _lens(self, expression: str, scope: Scope) -> Lens:
        if not expression:
            return self._camera.lens(scope)
        (given,) = sample([["value", expression]], scope.variables_named, 0.1)
        if type(given) is list and len(given) in (2, 3):
            return Lens(*given)
        return Lens(*given[:2]) if type(given) is list else Lens(as_number(given) or 0)


@lru_cache(maxsize=4096)
def _may_be_a_place(name: Any) -> bool:
    return type(name) is str and (bool(paired_name(name)) or sounds_like_a_camera(name))


def _is_own_place(found: Found) -> bool:
    return found.step[0] != "attr" or found.step[1] in PLACE_NAMES


def _is_bare(found: Found) -> bool:
    """Numbers that may be a place, and belong to no object that has one."""
    return is_scalar(found.value) or numbers_in(found.value) is not None


def _identity(found: Found) -> Any:
    return (id(found.parent and found.parent.value), found.step) if _is_bare(found) else id(found.value)


def _centre(box: Box) -> tuple[float, float]:
    return box.x + box.width / 2, box.y + box.height / 2


def _is_near(box: Box, screen: Screen) -> bool:
    return -box.width - 50 < box.x < screen.size[0] + 50 and -box.height - 50 < box.y < screen.size[1] + 50


def _place(value: Any, box: Box, lens: Lens, screen: Screen) -> Box:
    shown = lens.on_screen(box)
    if lens != Lens() and not screen.shows(value, shown) and screen.shows(value, box) and box.width:
        return box  # As a score does, it stays put while the world scrolls.
    if box.width or box.height:
        return shown
    return screen.fit(shown) or Box(shown.x - _POINT_SIDE / 2, shown.y - _POINT_SIDE / 2, _POINT_SIDE, _POINT_SIDE)
