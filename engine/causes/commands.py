"""The commands that ask which line changed a value, and what a line reads."""

import os
from contextlib import suppress
from typing import Any

from ..core.commands.registry import Expression, command
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.jobs import Job
from ..core.query import answers
from ..debugger.object_commands import steps_of
from ..debugger.samples import checked
from ..probe.cause_report import Change, Explanation, Subject
from .clues import ClueWriter, edit_text, occurrence_of
from .inquiry import Inquiry
from .queries import Clue, InquiryQuery, InquiryView, Occurrence
from .replays import Plan, TracedReplays
from .search import EditChange, Finding, Question, explanation_of, last_changes

_EVALUATED_HINT = (
    ". The expression was evaluated after every line of that replay, which may have changed the game. "
    "Ask about a stored value instead"
)


def _clue_rows(clues: list[Clue]) -> list[dict[str, Any]]:
    rows = []
    for clue in clues:
        moment = clue.moment or Occurrence(0)
        rows.append(
            {
                "number": clue.number,
                "parent": clue.parent,
                "role": clue.role,
                "text": clue.text,
                "value": clue.value,
                "frame": clue.moment and moment.frame,
                "file": moment.file or None,
                "line": moment.line or None,
                "cvar": clue.cvar or None,
                "can_ask": clue.can_ask,
            }
        )
    return rows


def _clues_text(rows: list[dict[str, Any]]) -> str:
    """List clues as a tree. Those that `askAbout` can follow have their numbers."""
    depths: dict[int, int] = {}
    lines = []
    for row in rows:
        depth = depths[row["number"]] = depths.get(row["parent"], -1) + 1
        is_moment = row["role"] not in ("number", "note") and row["frame"] is not None
        place = f"{os.path.basename(row['file'])}:{row['line']}" if row["file"] else ""
        where = ", ".join(filter(None, [f"frame {row['frame']}" if is_moment else "", place]))
        number = f"[{row['number']}] " if row["can_ask"] else ""
        role = "" if row["role"] in ("change", "note", "line") else f"{row['role']}: "
        cvar = f"cvar {row['cvar']}" if row["cvar"] and row["cvar"] not in row["text"] else ""
        parts = [f"{number}{role}{row['text']}", row["value"], where and f"({where})", cvar]
        lines.append("  " * depth + "   ".join(filter(None, parts)))
    return "\n".join(lines) or "nothing more is known of it"


def _change_row(frame: int, change: Change | EditChange) -> dict[str, Any]:
    if isinstance(change, EditChange):
        values = {"old": change.old["plain"], "new": change.new["plain"]}
        place = {"file": None, "line": None, "function": change.edit.kind}
        return {"frame": frame, **place, **values, "stack": [], "edit": edit_text(change.edit)}
    stack = [{"file": file, "line": line, "function": function} for file, line, function in change["stack"]]
    row = {"frame": frame, **stack[-1], "old": change["old"]["plain"], "new": change["new"]["plain"], "stack": stack}
    extras = {
        "hit": change["hit"],
        "edit": change["poke"],
        "part": change["part"],
        "thread": change["thread"],
        "busy_thread": change["busy_thread"],
    }
    return row | {name: value for name, value in extras.items() if value}


def _answer_text(answer: dict[str, Any] | None) -> str:
    return "it has not changed since the game was loaded" if answer is None else _clues_text(answer["clues"])


class CauseCommands:
    """Provides `whoChanged`, `reads` and `askAbout`, and the query for their answers."""

    def __init__(self, engine: Engine, replays: TracedReplays) -> None:
        self._engine = engine
        self._replays = replays
        self._inquiry: Inquiry | None = None

    @command("whoChanged", at_line=True, show=_answer_text)
    def who_changed(self, expression: Expression) -> Job[dict[str, Any] | None]:
        """Find the line that last changed a path or an expression, and list what it read. The cursor stays."""
        engine = self._engine
        expression = checked(expression)
        moment = yield from self._replays.cursor()
        game = engine.require_game()
        now = yield from game.answer_to({"kind": "value", "expression": expression, "may_evaluate": False})
        if now is not None and now["error"] and not now["is_gone"]:
            raise CommandError(now["error"])
        subject: Subject = {
            "expression": expression,
            "call": None,
            "until": (moment.file, moment.line, moment.hit) if moment.file else None,
            "includes_callees": False,
            "object_steps": 0,
        }
        inquiry = Inquiry(engine.run, engine.journal, engine.frame)
        root = inquiry.add(0, "question", expression, now["shown"]["text"] if now else "", moment=moment)
        question = Question(subject, moment.frame, True, now and now["checksum"])
        finding = yield from self._search(inquiry, root, question, _EVALUATED_HINT if now is None else "")
        if finding is None and now is not None and now["error"]:
            raise CommandError(f"{now['error']}, and has had none since the game was loaded")
        self._show(inquiry)
        if finding is None:
            return None
        changes = [_change_row(finding.frame, change) for change in finding.changes]
        return {**changes[-1], "changes": changes, "clues": _clue_rows(inquiry.under(root))}

    @command("reads", at_line=True, show=_clues_text)
    def reads(self) -> Job[list[dict[str, Any]]]:
        """List the values that the line where the game is stopped reads, so that `askAbout` can follow each."""
        engine = self._engine
        if engine.stop is None:
            raise CommandError("the game is not stopped at a line; `stepInto` stops at the next one")
        moment = yield from self._replays.cursor()
        inquiry = Inquiry(engine.run, engine.journal, engine.frame)
        root = yield from ClueWriter(engine, inquiry).add_line(0, moment)
        yield from self._explain(inquiry, root, moment)
        self._show(inquiry)
        return _clue_rows(inquiry.under(0))

    @command("askAbout", at_line=True, show=_clues_text)
    def ask_about(self, number: int) -> Job[list[dict[str, Any]]]:
        """Follow a numbered row of the last `whoChanged` or `reads`: who changed that value, or what that line read."""
        engine = self._engine
        inquiry = self._inquiry
        if inquiry is None:
            raise CommandError("nothing has been asked yet; begin with `whoChanged PATH`")
        if inquiry.is_outdated(engine.run, engine.journal):
            raise CommandError("the history has been changed since that was asked; ask again with `whoChanged`")
        inquiry.clue(number)
        follow_up = inquiry.follow_up_of(number)
        if isinstance(follow_up, Question):
            yield from self._search(inquiry, number, follow_up)
        elif follow_up is not None:
            yield from self._explain(inquiry, number, follow_up)
        self._show(inquiry)
        return _clue_rows(inquiry.under(number))

    @answers(InquiryQuery)
    def inquiry(self, query: InquiryQuery) -> InquiryView:
        engine = self._engine
        return InquiryView() if self._inquiry is None else self._inquiry.view(engine.run, engine.replay.history)

    def _show(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self._engine.views_changed()

    def _search(self, inquiry: Inquiry, parent: int, question: Question, hint: str = "") -> Job[Finding | None]:
        """Add the value's last changes under PARENT, and under the last of those, what its line read."""
        expression = question.subject["expression"]

        def plan() -> Plan[tuple[Finding | None, Explanation | None]]:
            finding = yield from last_changes(question, self._engine.replay)
            change = finding and finding.changes[-1]
            if finding is None or not isinstance(change, dict) or change["thread"] or change["poke"]:
                return finding, None
            return finding, (yield from explanation_of(finding.frame, occurrence_of(finding.frame, change)[1:]))

        finding, explanation = yield from self._replays.run(
            f"Searching for a change in {expression}", question.frame, plan(), hint
        )
        writer = ClueWriter(self._engine, inquiry)
        if finding is None:
            writer.add_no_change(parent, (yield from self._origins(expression)))
        else:
            last = writer.add_finding(parent, finding)
            if explanation is not None and (moment := inquiry.clue(last).moment) is not None:
                yield from writer.add_explanation(last, moment, explanation)
        inquiry.close(parent)
        return finding

    def _explain(self, inquiry: Inquiry, parent: int, moment: Occurrence) -> Job[None]:
        title = f"Reading line {moment.line} of {os.path.basename(moment.file)}"
        explanation = yield from self._replays.run(title, 1, explanation_of(moment.frame, moment[1:]))
        yield from ClueWriter(self._engine, inquiry).add_explanation(parent, moment, explanation)

    def _origins(self, expression: str) -> Job[list[str]]:
        """Return the cvars that an unchanged value may have come from."""
        with suppress(CommandError):  # It is no path, or its object is gone.
            origins = yield from self._engine.require_game().answer_to(
                {"kind": "origins", "steps": steps_of(expression)}
            )
            yield from self._engine.sync_cvars()
            return origins["names"]
        return []
