"""Goes back through the history until it finds a frame, or an edit, that changed a value."""

from collections.abc import Sequence
from typing import NamedTuple

from ..core.errors import CommandError
from ..core.journal.journal import Edit
from ..core.journal.replay import Replay
from ..probe.cause_report import Change, Explanation, LineHit, ScanReport, ScanRequest, Shown, Subject
from .replays import MAX_TRACE_SECONDS, EditedValue, FrameTrace, Plan, ReplayRange

_LENGTHS = (
    1,
    8,
    32,
    128,
    256,
)  # of the ranges, in frames, since the last change is usually recent. Then the last again.


class Question(NamedTuple):
    """Asks for the last changes to a value, up to a moment."""

    subject: Subject
    frame: int  # the last that counts
    is_typed: bool = False  # by the user at that moment, so that it may be faulty, or use that line's locals
    checksum: int | None = None  # of the value at that moment, if that is known


class EditChange(NamedTuple):
    """A change that the user made between two frames."""

    edit: Edit
    old: Shown
    new: Shown


class Finding(NamedTuple):
    """The changes that one frame made to a value, and those of the edits that followed it."""

    frame: int
    changes: Sequence[Change | EditChange]  # in the order of time
    unlisted: int  # how many more came before those


def last_changes(question: Question, replay: Replay) -> Plan[Finding | None]:
    """Find the last frame that changed the value, or return None if none has since the game was loaded."""
    subject = question.subject
    last = question.frame
    checksum = question.checksum
    may_use_locals = question.is_typed
    lengths = iter(_LENGTHS)
    if subject["until"] is not None and subject["until"][2] == 0:  # That line began in the frame before.
        subject = {**subject, "until": None}
        last -= 1
    while last > 0 or (last == 0 and replay.history.edits.get(0)):
        first = max(min(last, 1), last + 1 - next(lengths, _LENGTHS[-1]))
        each = _scan(subject, last if subject["call"] else first, last, may_use_locals)
        yield each
        if may_use_locals:
            _require_value(each)
        may_use_locals = False
        found = _latest_in(each, checksum, replay)
        if isinstance(found, _Renamed):
            subject, last, checksum = found.subject, found.frame, None
            lengths = iter(_LENGTHS)
        elif found is not None:
            if (moved := _moved_from(found, subject)) is None:
                return found
            last, checksum = found.frame - (moved["until"] is not None and moved["until"][2] == 0), None
            subject = moved if last == found.frame else {**moved, "until": None}
            lengths = iter(_LENGTHS)
        elif subject["call"] is not None:
            raise CommandError(
                f"not known, because {subject['expression']} uses a function's own variables, and did not change "
                "during that call"
            )
        else:
            subject = {**subject, "until": None}
            last = each.first - 1
            checksum = _first_checksum(each)
    return None


def explanation_of(frame: int, line: LineHit) -> Plan[Explanation]:
    """List what LINE reads as it runs in FRAME."""
    each = ReplayRange(frame, frame, lambda _: {"line": line})
    yield each
    report = each.results[-1].report if each.results and isinstance(each.results[-1], FrameTrace) else None
    if report is None or "reads" not in report or not report["function"]:
        raise CommandError(f"not known, because a replay of frame {frame} could not read that line")
    return report


class _Renamed(NamedTuple):
    """From the end of FRAME backwards, the value has to be named in another way."""

    subject: Subject
    frame: int


def _scan(subject: Subject, first: int, last: int, may_use_locals: bool) -> ReplayRange:
    def request_for(frame: int) -> ScanRequest:
        return {
            "subject": subject if frame == last else {**subject, "until": None},
            "max_seconds": MAX_TRACE_SECONDS,
            "may_use_locals": may_use_locals,
        }

    expression = "" if subject["call"] else subject["expression"]
    return ReplayRange(first, last, request_for, expression, includes_last_edits=subject["until"] is None)


def _latest_in(each: ReplayRange, checksum: int | None, replay: Replay) -> Finding | _Renamed | None:
    """Look through the results of EACH from its end, where the value should have CHECKSUM."""
    for frame in range(each.last, each.first - 1, -1):
        results = [result for result in each.results if result.frame == frame]
        report = _scan_report(results)
        looks = [result for result in results if isinstance(result, EditedValue)]
        if report is None and (frame or not looks or looks[0].edit is not None):
            raise CommandError(f"not known, because frame {frame} did not run to its end in a replay")
        if report is not None and report["problem"]:
            raise CommandError(f"not known, because {report['problem']}")
        if report is not None and report["renamed"] is not None:
            return _Renamed(report["renamed"], frame)
        value = looks.pop(0).value if report is None else report["last"]
        changes: list[Change | EditChange] = [] if report is None else list(report["changes"])
        unlisted = 0 if report is None else report["count"] - len(changes)
        for look in looks:
            if look.edit is not None and look.value["checksum"] != value["checksum"]:
                changes.append(EditChange(look.edit, value["shown"], look.value["shown"]))
            value = look.value
        if checksum not in (None, value["checksum"]):
            raise CommandError(_why_unexplained(frame, replay))
        if changes:
            return Finding(frame, changes, unlisted)
        checksum = None if report is None else report["first_checksum"]
    return None


def _require_value(each: ReplayRange) -> None:
    """Raise the error of an expression that has one at the end of EACH, where it was asked about."""
    report = _scan_report([result for result in each.results if result.frame == each.last])
    if report is not None and report["renamed"] is None and report["last"]["error"] and not report["last"]["is_gone"]:
        raise CommandError(report["last"]["error"])


def _scan_report(results: list[FrameTrace | EditedValue]) -> ScanReport | None:
    reports = (result.report for result in results if isinstance(result, FrameTrace))
    return next((report for report in reports if "changes" in report), None)


def _first_checksum(each: ReplayRange) -> int | None:
    report = _scan_report(each.results)
    return None if report is None else report["first_checksum"]


def _moved_from(found: Finding, subject: Subject) -> Subject | None:
    """If the last change only made the path lead to another object, return the subject to go on with.

    A path that the user has typed means whatever is there, so it has changed if its value has.
    """
    change = found.changes[-1]
    if isinstance(change, EditChange) or not change["is_move"] or not change["earlier"]:
        return None
    return change["earlier"][0]["subject"] if subject["object_steps"] or change["old"] == change["new"] else None


def _why_unexplained(frame: int, replay: Replay) -> str:
    evaluated = max((each for each in replay.evaluated if each <= frame), default=None)
    if evaluated is not None:
        return (
            f"not known, because an `eval` at frame {evaluated} may have changed it, and the history does not hold that"
        )
    return f"not known, because it changed just after frame {frame}, while none of the game's lines was running"
