"""Cuts a long piece of MML into short ones that sound the same when they are played in turn."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

_TOKEN = re.compile(
    r"(?P<effect>@(?:ENV|VIB|GLI))\d+(?P<definition>\{[^}]*\})?|[@TQVKYO]-?\d+|L\d*\.*|[<>\[]|\]\d*"
    r"|(?P<note>[A-GR][#+-]?\d*\.*(?:&\d+\.*)*&?)"
)
_ENDLESS_SECONDS = 120  # of a part that repeats for ever after an introduction
_MAX_STEPS = 200_000


class _Step(NamedTuple):
    text: str
    setting: str = ""  # which of the channel's settings it changes; "" for a note, a rest or a bracket


def pieces_of(code: str, seconds_of: Callable[[str], float], piece_seconds: float, max_seconds: float) -> Iterator[str]:
    """Yield pieces of about PIECE_SECONDS. CODE is valid, and SECONDS_OF measures a piece of code.

    If all of CODE repeats for ever, the pieces are one pass of it.
    """
    measure = cache(seconds_of)
    steps = _steps_in(code)
    settings: dict[str, str] = {}  # the most recently changed last
    repeats: list[tuple[int, int, float]] = []  # each with its first step, its passes so far, and when it began
    piece: list[str] = []
    seconds = piece_began = 0.0
    index = 0
    for _ in range(_MAX_STEPS):
        if index == len(steps) or seconds >= max_seconds:
            break
        text, setting = steps[index]
        index += 1
        if text == "[":
            repeats.append((index, 1, seconds))
        elif text[0] == "]":
            first, passes, began = repeats.pop()
            count = int(text[1:] or 0)
            if passes < count or (not count and 0 < began < seconds < _ENDLESS_SECONDS):
                repeats.append((first, passes + 1, began))
                index = first
            elif not count:
                break
        elif setting:
            piece.append(text)
            settings.pop(setting, None)
            settings[setting] = text
        else:
            piece.append(text)
            seconds += measure(settings.get("T", "") + text.removesuffix("&"))
            if seconds - piece_began >= piece_seconds and not text.endswith("&"):
                yield " ".join(piece)
                piece, piece_began = list(settings.values()), seconds
    if seconds > piece_began:
        yield " ".join(piece).removesuffix("&")


def _steps_in(code: str) -> list[_Step]:
    """Return the steps of CODE. Each note has its own octave, length and gate, which pyxel fixes as it parses."""
    steps = []
    octave, length, gate = 4, "L4", "Q80"
    for token in _TOKEN.finditer("".join(code.upper().split())):
        text = token[0]
        if token["note"]:
            steps.append(_Step(f"O{octave}{length}{gate}{text}"))
        elif token["effect"]:
            if token["definition"]:
                steps.append(_Step(text, text.partition("{")[0]))
            steps.append(_Step(text.partition("{")[0], token["effect"]))
        elif text[0] in "O<>":
            octave = int(text[1:]) if text[0] == "O" else octave + (1 if text == ">" else -1)
        elif text[0] == "L":
            length = text if text[1:2].isdigit() else length + text
        elif text[0] == "Q":
            gate = text
        else:
            steps.append(_Step(text, "" if text[0] in "[]" else text[0]))
    return steps
