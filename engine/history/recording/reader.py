"""Reads a recording. It holds only data, and each row is checked against these types before it is used."""

import json
import re
import zlib
from pathlib import Path
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import msgspec
from msgspec import Meta

from ...core.errors import CommandError
from ...core.events import CAPACITY, Event, EventKind
from ...core.journal.journal import BY_FRAME, Edit, EditKind, Ending, EndingState, Journal, Table
from ...core.keys import SCANCODES, canonical_key
from ...core.window_requests import LARGEST_SIDE
from ...native.saves import as_save
from ...probe.numbers.catalog import Recorded
from ...probe.objects.paths import MAX_PATH_LENGTH
from ...probe.objects.poking import MAX_LITERAL_LENGTH
from ...systems.storage.file_io import as_text, read_bytes
from .writer import FIRST_WORDS, FORMAT_VERSION, LARGEST

_Count = Annotated[int, Meta(ge=0, lt=2**32)]
_Small = Annotated[int, Meta(ge=0, lt=256)]
_Signed = Annotated[int, Meta(ge=-(2**31), lt=2**31)]
_Ms = Annotated[float, Meta(ge=0, le=1e12)]
_Dt = Annotated[float, Meta(ge=0, lt=2**32)]
_Number = bool | int | float
_CvarValue = _Number | str | Annotated[list[int | float], Meta(max_length=16)]


class _Event(msgspec.Struct, forbid_unknown_fields=True):
    kind: EventKind
    key: str = ""
    text: str = ""
    repeat: bool = False
    button: Literal["", "left", "middle", "right", "back", "forward"] = ""
    x: _Signed = 0
    y: _Signed = 0
    wheel: _Signed = 0
    action: str = ""
    pad: _Small = 0
    control: _Small = 0
    value: Annotated[float, Meta(ge=-1, le=1)] = 0.0
    scancode: Annotated[int, Meta(ge=0, lt=SCANCODES)] = 0
    locks: Literal["", "none", "caps", "num", "both"] = ""
    wheel_x: _Signed = 0


_ROWS: dict[str, Any] = {
    "run": tuple[_Count, Annotated[int, Meta(ge=0, lt=2**47)]],
    "frame": tuple[_Dt, _Count, bool, Annotated[list[_Event], Meta(max_length=2 * CAPACITY)]],
    "hash": tuple[_Count, _Ms],
    "edit": tuple[_Count, EditKind, str, Any, bool, str],
    "edits": tuple[_Count, list[list[Any]]],
    "note": tuple[Table, str, Any],
    "seen": tuple[_Count, str, str],
    "forget": tuple[_Count, str],
    "cut": tuple[_Count],
    "ending": tuple[Annotated[int, Meta(ge=1, lt=2**32)], EndingState, str, str],
    "end": tuple[()],
}
_AnswerRun = Annotated[list[Annotated[int, Meta(ge=-(2**31), lt=2**31)]], Meta(min_length=4, max_length=4)]


class _Answers(TypedDict, total=False):
    calls: dict[str, list[_AnswerRun]]
    seconds: Annotated[int, Meta(ge=0, le=3600)]
    private: Annotated[str, Meta(max_length=80)]
    private_use: Annotated[str, Meta(max_length=400)]


_NOTES: dict[str, Any] = {
    "answers": _Answers,
    "starting": _CvarValue,
    "setup": bool | _Small,
    "spikes": tuple[_Ms, str],
    "numbers": Recorded,
}
_Step = tuple[Literal["name", "object", "attr", "item", "member", "value"], Any]


class _PokePlace(TypedDict):
    module: str
    line: _Count
    anchor: str
    hit: _Count


class _Poke(TypedDict):
    steps: Annotated[list[_Step], Meta(min_length=1, max_length=MAX_PATH_LENGTH)]
    literal: Annotated[str, Meta(max_length=MAX_LITERAL_LENGTH)]
    at: NotRequired[_PokePlace]
    is_loading: NotRequired[bool]


_EDITS: dict[str, Any] = {
    "set": _CvarValue, "focus": bool, "notice": str, "menu": str | None, "poke": _Poke, "reload": list[str],
    "asset": str,
}  # fmt: skip


def read_recording(path: Path, only_its_start: bool = False) -> Journal:
    """Return the journal in the recording PATH. That of an older file has its version as "format" in `about`.

    Raise `CommandError` if it is no recording, is damaged, is too large or is from a later version.
    """
    first, *lines = _text(path).split("\n", 2 if only_its_start else -1)
    if not (found := re.fullmatch(rf"{FIRST_WORDS} ([1-9]\d{{0,8}})\s*", first)):
        raise CommandError(f"{path} is not a Framescope recording")
    if int(found[1]) > FORMAT_VERSION:
        raise CommandError(f"{path} is from a newer Framescope (format {found[1]}; this one reads {FORMAT_VERSION})")
    journal = None
    checksum = 0
    kind = ""
    for number, line in enumerate(lines[:1] if only_its_start else lines, 2):
        if not (line := line.strip()):
            continue
        checksum = zlib.crc32(line[9:].encode(), checksum)
        is_whole = line[:9] == f"{checksum:08x} "
        if not is_whole and number == len(lines) + 1:
            break  # It was cut off in its last line.
        try:
            if not is_whole:
                raise ValueError("its checksum is wrong")
            kind, *fields = json.loads(line[9:])
            journal = _add_row(journal, kind, fields)
        except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
            raise CommandError(f"{path} is damaged at line {number:,}: {str(error)[:200]}") from None
    if journal is None:
        raise CommandError(f"{path} is cut off before its first frame")
    if int(found[1]) < FORMAT_VERSION:
        journal.note("about", "format", found[1])
    if kind != "end" and journal.ending is None:
        is_last_frame_whole = len(journal.hashes) == len(journal)
        journal.ending = Ending(len(journal) + 1 if is_last_frame_whole else len(journal), "cut")
    return journal


def _text(path: Path) -> str:
    # A power cut can leave zeros at the end. Elsewhere they must fail their line's checksum, not the whole file.
    data = read_bytes(path, LARGEST)
    if data.startswith(FIRST_WORDS.encode()):
        return data.rstrip(b"\0\x1a").decode("latin-1").replace("\r\n", "\n").replace("\r", "\n")
    try:
        return as_text(data, str(path))
    except CommandError:
        return ""


def _add_row(journal: Journal | None, kind: str, given: list[Any]) -> Journal:
    """Check one row, and add it to JOURNAL. The first row makes the journal."""
    if kind not in _ROWS or (journal is None) != (kind == "run"):
        raise ValueError(f"a row of the kind {kind!r} has no place there")
    fields = msgspec.convert(_with_place(given) if kind == "edit" else given, _ROWS[kind])
    if journal is None:
        return Journal(*fields)
    is_past_the_end = kind == "hash" and len(journal.hashes) >= len(journal)
    if is_past_the_end or (kind in ("edit", "edits", "forget", "cut") and fields[0] > len(journal)):
        raise ValueError("it is about a frame that is not there")
    match kind:
        case "frame":
            journal.record_input(fields[0], fields[1], fields[2], tuple(map(_as_event, fields[3])))
        case "hash":
            journal.record_hash(*fields)
        case "edit":
            journal.record_edit(fields[0], _checked(Edit(*fields[1:])))
        case "edits":
            rows = [msgspec.convert(_with_place([0, *edit]), _ROWS["edit"]) for edit in fields[1]]
            journal.replace_edits(fields[0], tuple(_checked(Edit(*row[1:])) for row in rows))
        case "note":
            table, key, value = fields
            key = str(abs(int(key))) if table in BY_FRAME else key
            journal.note(
                table,
                key,
                value if table == "spikes" and value == [] else msgspec.convert(value, _NOTES.get(table, str)),
            )
        case "seen":
            journal.record_external_text(*fields)
        case "forget":
            journal.forget(*fields)
        case "cut":
            journal.cut(*fields)
        case "ending":
            journal.record_ending(Ending(*fields))
    return journal


def _with_place(fields: list[Any]) -> list[Any]:
    """Return the FIELDS of a row "edit" with the last one, which is left out when it is empty."""
    return [*fields, ""] if len(fields) == len(Edit._fields) else fields


def _as_event(given: _Event) -> Event:
    event = Event(*msgspec.structs.astuple(given))
    has_key = event.kind in ("keydown", "keyup", "mousedown", "mouseup")
    is_valid = event.kind != "own" and (not has_key or canonical_key(event.key) == event.key)
    is_valid &= event.kind != "resize" or 0 < min(event.x, event.y) <= max(event.x, event.y) <= LARGEST_SIDE
    if not is_valid or (event.kind in ("mousedown", "mouseup") and not event.button):
        raise ValueError(f"there is no such event as {event.plain()}")
    return event


def _checked(edit: Edit) -> Edit:
    if edit.kind == "load":
        as_save(edit.value)
    return edit._replace(value=msgspec.convert(edit.value, _EDITS.get(edit.kind, Any)))
