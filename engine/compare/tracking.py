"""Chooses the object whose trail an attempt leaves, and follows it through that attempt's frames."""

import ast
from typing import NamedTuple

from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.jobs import Job
from ..debugger.debugger import Debugger
from ..debugger.selection import Selection
from ..debugger.selection_follower import learn_path
from ..history.seek import Seeker
from ..probe.frame_request import FrameRequest
from ..probe.observations import Observations
from .queries import Point

_MAX_CANDIDATES = 8
_FOLLOW_SERIAL = 0  # No selection has this one.


class Subject(NamedTuple):
    """The object to leave a trail."""

    path: str = ""  # or "" for none
    frame: int = 0  # the one after which it has that path
    is_selected: bool = False  # If not, the trail is of whatever has that path in each frame.


class Tracker:
    """Finds a subject in each frame of one attempt."""

    def __init__(self, selection: Selection, subject: Subject) -> None:
        self._selection = selection
        self._subject = subject
        self._path = subject.path

    def request_for(self, frame: int) -> FrameRequest:
        """Return what to ask the probe for in FRAME."""
        if not self._path or frame <= self._subject.frame:
            return {}
        is_selected = self._subject.is_selected
        # What was measured of the selection is known by the path that it was chosen under.
        request = self._selection.locate_request(self._selection.paths.chosen if is_selected else self._path)
        request["locate"]["path"] = self._path
        if is_selected and not self._selection.paths.is_fixed:
            request["follow"] = {"serial": _FOLLOW_SERIAL, "path": self._path, "all": False}
        return request

    def position_in(self, observations: Observations) -> Point | None:
        """Take in a frame's OBSERVATIONS, and return where in the world the subject was."""
        if "followed" in observations:
            self._path = observations["followed"]["path"]
        position = observations["located"]["position"] if "located" in observations else None
        return position and (position[0], position[1])


def choose_subject(
    engine: Engine, seeker: Seeker, debugger: Debugger, loop: tuple[int, int], expression: str
) -> Job[Subject]:
    """Return the selected object, or else the one that EXPRESSION reads from, or else an empty subject."""
    selection = debugger.selection
    first, last = loop
    if selection.paths.path_at(first) is None:
        yield from learn_path(engine, seeker, debugger, first)
    for frame in range(first, last):
        if path := selection.paths.path_at(frame):
            return Subject(path, frame, is_selected=True)
    points = []
    for path in paths_in(expression)[:_MAX_CANDIDATES]:
        try:
            observations = yield from engine.require_game().answer_to(
                {"kind": "observe", "frame": engine.frame, "request": selection.locate_request(path)}, holds=True
            )
        except CommandError:
            break
        if "located" in observations and (box := observations["located"]["box"]) is not None:
            if box[2] and box[3]:  # Any two numbers pass for a point, even a velocity, so a size counts for more.
                return Subject(path, first)
            points.append(path)
    return Subject(points[-1] if points else "", first)


def paths_in(expression: str) -> list[str]:
    """Return the paths that EXPRESSION reads, each followed by those of its owners: `a.b[1]`, `a.b`, `a`."""
    paths: list[str] = []

    def visit(node: ast.AST) -> None:
        if _is_path(node):
            paths.append(ast.unparse(node))
        for child in ast.iter_child_nodes(node):
            visit(child)

    if expression:
        visit(ast.parse(expression, mode="eval"))
    return list(dict.fromkeys(paths))


def _is_path(node: ast.AST) -> bool:
    if isinstance(node, ast.Subscript):
        return isinstance(node.slice, ast.Constant) and _is_path(node.value)
    return _is_path(node.value) if isinstance(node, ast.Attribute) else isinstance(node, ast.Name)
