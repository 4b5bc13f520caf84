"""Goes back through the history until it finds a frame, or an edit, that changed a value."""

from collections.abc import Sequence
from typing import NamedTuple

from ..core.errors import CommandError
from ..core.journal.journal import Edit
from ..core.journal.replay import Replay
from ..probe.cause_report import Change, Explanation, LineRun, ScanReport, ScanRequest, Shown, Subject
from .replays import MAX_TRACE_SECONDS, Looked, Pass, Plan, Traced

_LENGTHS = (
    1,
    8,
    32,
    128,
    256,
)  # of the passes, in frames, since the last change is usually recent. Then the last again.


class Question(NamedTuple):
    """Asks for the last changes to a value, up to a moment."""

    subject: Subject
    frame: int  # the last that counts
    is_typed: bool = False  # If not, the path is one that we have chosen, and it is its object that matters.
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
    is_where_asked = question.is_typed
    lengths = iter(_LENGTHS)
    if subject["until"] is not None and subject["until"][2] == 0:  # That line began in the frame before.
        subject = {**subject, "until": None}
        last -= 1
    while last > 0 or (last == 0 and replay.history.edits.get(0)):
        first = max(min(last, 1), last + 1 - next(lengths, _LENGTHS[-1]))
        each = _scan(subject, last if subject["call"] else first, last, is_where_asked)
        yield each
        is_where_asked = False
        found = _latest_in(each, checksum, replay)
        if isinstance(found, _Renamed):
            subject, last, checksum = found.subject, found.frame, None
            lengths = iter(_LENGTHS)
        elif found is not None:
            if (moved := _moved_from(found, question.is_typed)) is None:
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


def explanation_of(frame: int, line: LineRun) -> Plan[Explanation]:
    """List what LINE reads as it runs in FRAME."""
    each = Pass(frame, frame, lambda _: {"line": line})
    yield each
    report = each.results[-1].report if each.results and isinstance(each.results[-1], Traced) else None
    if report is None or "reads" not in report or not report["function"]:
        raise CommandError(f"not known, because a replay of frame {frame} did not come to that line")
    return report


class _Renamed(NamedTuple):
    """From the end of FRAME backwards, the value has to be named in another way."""

    subject: Subject
    frame: int


def _scan(subject: Subject, first: int, last: int, is_where_asked: bool) -> Pass:
    def request_for(frame: int) -> ScanRequest:
        return {
            "subject": subject if frame == last else {**subject, "until": None},
            "max_seconds": MAX_TRACE_SECONDS,
            "is_where_asked": is_where_asked,
        }

    expression = "" if subject["call"] else subject["expression"]
    return Pass(first, last, request_for, expression, includes_last_edits=subject["until"] is None)


def _latest_in(each: Pass, checksum: int | None, replay: Replay) -> Finding | _Renamed | None:
    """Look through the results of EACH from its end, where the value should have CHECKSUM."""
    for frame in range(each.last, each.first - 1, -1):
        results = [result for result in each.results if result.frame == frame]
        report = _scan_report(results)
        looks = [result for result in results if isinstance(result, Looked)]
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


def _scan_report(results: list[Traced | Looked]) -> ScanReport | None:
    reports = (result.report for result in results if isinstance(result, Traced))
    return next((report for report in reports if "changes" in report), None)


def _first_checksum(each: Pass) -> int | None:
    report = _scan_report(each.results)
    return None if report is None else report["first_checksum"]


def _moved_from(found: Finding, is_typed: bool) -> Subject | None:
    """If the last change only gave the object another index, return the subject to go on with."""
    change = found.changes[-1]
    if isinstance(change, EditChange) or not change["is_move"] or not change["earlier"]:
        return None
    return None if is_typed and change["old"] != change["new"] else change["earlier"][0]["subject"]


def _why_unexplained(frame: int, replay: Replay) -> str:
    evaluated = max((each for each in replay.evaluated if each <= frame), default=None)
    if evaluated is not None:
        return (
            f"not known, because an `eval` at frame {evaluated} may have changed it, and the history does not hold that"
        )
    return f"not known, because it changed just after frame {frame}, while none of the game's lines was running"
