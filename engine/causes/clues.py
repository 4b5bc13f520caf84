"""Turns what the replays have found into clues, adding what only the engine knows: cvars, and the journal's input."""

import base64
import os
from contextlib import suppress
from importlib.util import decode_source

from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.errors import counted
from ..core.events import Event
from ..core.jobs import Job
from ..core.journal.journal import Edit
from ..core.keys import canonical_key
from ..probe.cause_report import Change, Explanation, InputRead, Read
from ..tuning.listing import numbers_in
from .inquiry import Inquiry
from .queries import Occurrence
from .search import EditChange, Finding, Question

_MAX_SOURCE_LENGTH = 200
_EVENT_VERBS = {"keydown": "pressed", "keyup": "released", "mousedown": "pressed", "mouseup": "released"}


def edit_text(edit: Edit) -> str:
    """Return an edit as the command that would make it."""
    if edit.kind == "poke":
        return f"poke {edit.name} {edit.value['literal']}"
    return f"set {edit.name} {edit.value}" if edit.kind == "set" else f"{edit.kind} {edit.name}".strip()


def occurrence_of(frame: int, change: Change) -> Occurrence:
    file, line, _ = change["stack"][-1]
    return Occurrence(frame, file, line, change["hit"])


class ClueWriter:
    """Adds clues to one inquiry."""

    def __init__(self, engine: Engine, inquiry: Inquiry) -> None:
        self._engine = engine
        self._inquiry = inquiry

    def add_finding(self, parent: int, finding: Finding) -> int:
        """Add a clue for each change, and return the number of the last."""
        add = self._inquiry.add
        frame = finding.frame
        if finding.unlisted:
            add(parent, "note", f"{counted(finding.unlisted, 'earlier change')} in this frame")
        number = parent
        for change in finding.changes:
            if isinstance(change, EditChange):
                cvar = change.edit.name if change.edit.kind == "set" else ""
                value = f"{change.old['text']} → {change.new['text']}"
                number = add(parent, "edit", edit_text(change.edit), value, moment=Occurrence(frame), cvar=cvar)
            elif change["poke"]:
                value = f"{change['old']['text']} → {change['new']['text']}"
                number = add(parent, "edit", change["poke"], value, moment=occurrence_of(frame, change))
            else:
                number = self._add_change(parent, frame, change)
        return number

    def add_line(self, parent: int, moment: Occurrence) -> Job[int]:
        """Add a clue for a line that has changed nothing of note, such as the one that the game is stopped at."""
        lines = yield from self._lines_of(moment.file)
        return self._inquiry.add(
            parent, "line", _shortened("".join(lines[moment.line - 1 : moment.line])), moment=moment
        )

    def add_explanation(self, parent: int, moment: Occurrence, explanation: Explanation) -> Job[None]:
        """Add a clue for each thing that the line at MOMENT reads."""
        yield from self._engine.sync_cvars()
        lines = yield from self._lines_of(moment.file)
        reads = explanation["reads"]
        callers = [read for read in reads if read["role"] == "caller"]
        for read in reads:
            if read not in callers:
                self._add_read(parent, moment.frame, read)
        for read in reads:
            variables = filter(None, map(self._engine.cvars.get, read["cvars"]))
            if (variable := next((each for each in variables if repr(each.value) == read["value"]), None)) is not None:
                self._add_cvar(parent, variable, None)
        for line, text in explanation["lines"]:
            if lines[line - 1 : line] != [text]:  # A reload has changed or moved it since, with its numbers.
                continue
            for variable, span in numbers_in(self._engine.cvars, moment.file, range(line, line + 1)):
                if not _is_index(text, span[1], span[3]):
                    self._add_cvar(parent, variable, Occurrence(moment.frame, moment.file, line))
        for read in callers:
            self._add_read(parent, moment.frame, read)
        self._inquiry.close(parent)

    def add_no_change(self, parent: int, origins: list[str]) -> None:
        """Say that a value has not changed, and which cvars it may have come from."""
        self._inquiry.add(parent, "note", "It has not changed since the game was loaded")
        for variable in filter(None, map(self._engine.cvars.get, origins)):
            self._add_cvar(parent, variable, None)

    def _add_cvar(self, parent: int, variable: Variable, place: Occurrence | None) -> None:
        text = variable.label or variable.name
        self._inquiry.add(parent, "number", text, variable.text, detail=variable.name, moment=place, cvar=variable.name)

    def _add_change(self, parent: int, frame: int, change: Change) -> int:
        moment = occurrence_of(frame, change)
        stack = (f"{os.path.basename(file)}:{line} in {function}" for file, line, function in change["stack"])
        remarks = [
            change["part"] and f"It changed {change['part']}.",
            change["is_move"] and "The path now leads to another object.",
            change["thread"] and f"This ran in the thread {change['thread']}.",
            change["busy_thread"] and f"The thread {change['busy_thread']} was running too, and may have done it.",
        ]
        old, new = change["old"]["text"], change["new"]["text"]
        value = change["part"] if old == new and change["part"] else f"{old} → {new}"
        detail = "\n".join([*(remark for remark in remarks if remark), *stack])
        if change["thread"]:  # Only the loop's own lines can be gone to.
            moment = moment._replace(hit=-1)
        follow_up = None if change["thread"] else moment
        number = self._inquiry.add(
            parent, "change", _shortened(change["source"]), value, detail=detail, moment=moment, follow_up=follow_up
        )
        for remark in remarks[1:]:
            if remark:
                self._inquiry.add(number, "note", remark)
        for read in change["earlier"]:
            self._add_read(number, frame, read)
        return number

    def _add_read(self, parent: int, frame: int, read: Read) -> None:
        add = self._inquiry.add
        if read["input"] is not None:
            found = self._last_event(read["input"], frame)
            value = "no such input yet" if found is None else _event_text(found[1])
            add(parent, "input", read["text"], value, moment=found and Occurrence(found[0]))
        elif read["line"] is not None:
            moment = Occurrence(frame, *read["line"])
            add(parent, read["role"], _shortened(read["text"]), read["value"], moment=moment, follow_up=moment)
        elif (subject := read["subject"]) is not None:
            detail = "" if subject["expression"] == read["text"] else subject["expression"]
            add(parent, read["role"], read["text"], read["value"], detail=detail, follow_up=Question(subject, frame))

    def _last_event(self, read: InputRead, frame: int) -> tuple[int, Event] | None:
        """Return the last event up to FRAME that fits READ, with its frame."""
        keys = {name.lower() for name in read["keys"]}
        for name in read["keys"]:
            with suppress(ValueError):
                keys.add(canonical_key(name))
        events = self._engine.replay.history.events
        for at in sorted((at for at in events if at <= frame), reverse=True):
            for event in reversed(events[at]):
                if event.kind in read["kinds"] and (not keys or not keys.isdisjoint((event.key, event.action))):
                    return at, event
        return None

    def _lines_of(self, file: str) -> Job[list[str]]:
        """Return the source of FILE as the game is running it at the cursor."""
        sources = yield from self._engine.require_game().answer_to({"kind": "source", "files": [file]})
        return decode_source(base64.b64decode(sources.get(file, ""))).split("\n")


def _shortened(source: str) -> str:
    return source.strip()[:_MAX_SOURCE_LENGTH]


def _is_index(text: str, start: int, end: int) -> bool:
    """Return whether the number from START to END of TEXT stands alone in square brackets, as in `pos[0]`."""
    return text[:start].endswith("[") and text[end:].startswith("]") and text[: start - 1][-1:] not in "=(, "


def _event_text(event: Event) -> str:
    if event.kind in _EVENT_VERBS:
        return f"{event.key} {_EVENT_VERBS[event.kind]}"
    return " ".join(str(value) for value in event.plain().values())
