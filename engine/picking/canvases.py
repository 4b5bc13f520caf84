"""Works out how a surface that the game draws on, its *canvas*, is scaled and moved on its way to the screen."""

import math

from ..draws.model import DrawCall, FrameCapture
from ..probe.area import Area
from ..probe.draw_report import DrawOwners
from ..probe.view_rules import AxisRule, Term

_NO_TURN = 1e-6


class Canvases:
    """Follows calls to the screen. A copy's place may come from a variable, as with screen shake or a large map."""

    def __init__(self, frame: FrameCapture, report: DrawOwners) -> None:
        self._frame = frame
        self._variables = report["variables"]
        self._uses = dict(report["copy_uses"])
        self._routes: dict[int, tuple[list[DrawCall], Area] | None] = {}

    def route(self, call: DrawCall) -> tuple[list[DrawCall], Area] | None:
        """Return the copies that take what CALL drew to the screen, and its bounds there."""
        if call.number not in self._routes:
            x, y, width, height = call.rect
            area = Area(round(x), round(y), math.ceil(width), math.ceil(height))
            self._routes[call.number] = self._frame.route(call.surface, area, call.number)
        return self._routes[call.number]

    def rule(self, call: DrawCall) -> tuple[AxisRule, AxisRule] | None:
        """Return the map from CALL's surface to the screen, or None if it is turned or never gets there."""
        route = self.route(call)
        if route is None:
            return None
        rules = AxisRule(scale=1, shift=0, terms=[]), AxisRule(scale=1, shift=0, terms=[])
        for copy in route[0]:
            assert copy.link is not None
            a, b, c, d, e, f = copy.link.back
            if abs(b) + abs(d) > _NO_TURN or not (a and e):
                return None
            self._extend(rules[0], copy, 0, 1 / a, -c / a)
            self._extend(rules[1], copy, 1, 1 / e, -f / e)
        return rules

    def _extend(self, rule: AxisRule, copy: DrawCall, axis: int, scale: float, shift: float) -> None:
        """Add to RULE one COPY, which maps a coordinate to `coordinate * SCALE + SHIFT`."""
        rule["scale"] *= scale
        rule["shift"] = rule["shift"] * scale + shift
        for term in rule["terms"]:
            term["weight"] *= scale
        taken = {term["path"] for term in rule["terms"]}
        for index, is_direct in self._uses.get(copy.number - 1, ()):
            variable = self._variables[index]
            values = variable["values"]
            part = axis if len(values) > 1 else 0
            is_guess = abs(shift) < 1
            if variable["path"] in taken or not (is_direct or variable["suggests_camera"]):
                continue
            if is_guess and not (variable["suggests_camera"] and is_direct and (len(values) > 1 or axis == 0)):
                continue
            weights = (1, -scale, -1) if "shake" in variable["name"].lower() else (-scale, -1, 1)
            for weight in weights:
                if abs(values[part] * weight - shift) <= abs(weight):  # pygame drops the fraction.
                    term = Term(path=variable["path"], part=part, weight=weight, is_zoomed=False, is_guess=is_guess)
                    rule["terms"].append(term)
                    rule["shift"] -= values[part] * weight
                    return
