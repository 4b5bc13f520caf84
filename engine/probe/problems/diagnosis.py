"""Runs the checks on each frame of a replay, and gathers what they find."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ..objects.scope import Scope
from ..problem_report import ChecksReport, ChecksRequest, Finding
from ..reload.codebase import Codebase
from ..source.anchors import anchored_line
from .census import Census
from .check import Check
from .frame_rate import FrameRateMovement
from .growth import EndlessGrowth
from .loops import ListChangedInLoop
from .observer import Observer, Place
from .repeats import LoadedEveryFrame, SoundEveryFrame
from .rewrite import SourceHooks
from .sharing import SharedVector

_MAX_OF_A_KIND = 20


class Diagnosis:
    """Installs the checks. It must be made before any of the game is compiled, and cannot be undone."""

    def __init__(self, codebase: Codebase) -> None:
        self.observer = observer = Observer(codebase)
        self.hooks = hooks = SourceHooks(observer)
        self.loads = LoadedEveryFrame(observer, hooks)
        self.sounds = SoundEveryFrame(observer)
        self.growth = EndlessGrowth(observer, hooks)
        self._sharing = SharedVector(observer, hooks)
        self._frame_rate = FrameRateMovement(observer, hooks)
        self.checks: list[Check] = [
            ListChangedInLoop(observer, hooks),
            self._sharing,
            self.growth,
            self.loads,
            self.sounds,
            self._frame_rate,
        ]
        self._next_census = 1
        self._reloaded_at = 0

    def frame_began(self, frame: int, request: ChecksRequest) -> None:
        observer = self.observer
        observer.frame = frame
        observer.last_frame = request["last"]
        observer.has_hitches = request["has_hitches"]
        if observer.follow_reloads():
            self._reloaded_at = frame - 1

    def frame_ended(self, request: ChecksRequest, scope: Scope, size: tuple[int, int]) -> ChecksReport | None:
        """Let each check see the end of the frame, and return the report if REQUEST wants one."""
        observer = self.observer
        observer.size = size
        observer.follow_reloads()  # The frame may have imported a module.
        checks = [self._frame_rate] if request["has_hitches"] else self.checks
        for check in checks:
            self._safely(check.frame_ended)
        if not request["has_hitches"] and observer.frame >= min(self._next_census, request["last"]):
            self._safely(partial(self._take_census, scope))
        if not request["wants_report"]:
            return None
        report = ChecksReport(findings=[], movers=[], failures=[])
        for check in checks:
            self._safely(partial(self._add_findings, check, report))
        self._safely(partial(self._add_movers, report))
        report["failures"] = list(observer.failures)
        return report

    def _safely(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception:
            self.observer.failed()

    def _take_census(self, scope: Scope) -> None:
        try:
            census = Census(self.observer, scope)
        except RuntimeError:  # One of the game's threads has changed a dict.
            return
        self._next_census = self.observer.frame + census.frames_to_next
        self._sharing.take(census)
        self.growth.take(census)

    def _add_movers(self, report: ChecksReport) -> None:
        report["movers"] = [(place.file, place.line, frame) for place, frame in self._frame_rate.movers()]

    def _add_findings(self, check: Check, report: ChecksReport) -> None:
        by_place: dict[Place, Finding] = {}
        # After a reload, a line may have been seen under two numbers. The latest counts.
        for old_place, seen, first, last in sorted(check.sightings(), key=lambda sighting: -sighting.last):
            lines = self.observer.lines_of(old_place.file)
            place = self.observer.place_at(old_place.file, anchored_line(old_place.line, old_place.anchor, lines))
            if place.anchor != old_place.anchor or place in by_place:  # It has been edited since.
                continue
            if last <= self._reloaded_at and self._reloaded_at:
                seen += f" That has not been seen since the reload after frame {self._reloaded_at:,}."
            by_place[place] = Finding(
                kind=check.kind,
                seen=seen,
                why=check.why,
                fix=check.fix,
                file=place.file,
                line=place.line,
                anchor=place.anchor,
                frame=first,
            )
        report["findings"] += sorted(by_place.values(), key=lambda finding: finding["frame"])[:_MAX_OF_A_KIND]
