"""Reads the stack that `faulthandler` writes for a game that is dying, or stuck."""

import itertools
import linecache
import os
import re

from ..core.game import Failure, SourceFrame
from ..probe.debugging.tracebacks import with_source
from ..probe.ownership import is_plumbing

_FRAME = re.compile(r'  File "(.*)", line (\d+) in (.*)')
_THREAD = re.compile(r"^(?=(?:Current thread|Thread) 0x)", re.MULTILINE)
_ESCAPE = re.compile(r"\\x([0-9a-f]{2})|\\u([0-9a-f]{4})|\\U(00(?:0[0-9a-f]|10)[0-9a-f]{4})")
_MAX_PATH_GUESSES = 64


def is_whole(dump: str) -> bool:
    """Return whether DUMP is complete. The main thread comes last, and ends at the launcher unless it is too deep."""
    return dump.endswith("...\n") or bool(re.search(r'launch\.py", line \d+ in <module>\n', dump))


def failure_with_stack(summary: str, dump: str, is_fatal: bool) -> Failure:
    """Return a failure with a stack from DUMP: that of the crashed thread, or for a hang that of the main one."""
    threads = _THREAD.split(dump)[1:] or [dump]
    chosen = next((thread for thread in threads if is_fatal and thread.startswith("Current")), threads[-1])
    places = [(_unescaped_path(file), int(line), _unescaped(name)) for file, line, name in _FRAME.findall(chosen)]
    linecache.checkcache()
    frames = tuple(
        SourceFrame.from_probe(with_source(*place)) for place in reversed(places) if not is_plumbing(place[0])
    )
    lines = [
        f'  File "{frame.file}", line {frame.line}, in {frame.function}\n    '
        + linecache.getline(frame.file, frame.line).strip()
        for frame in frames
    ]
    return Failure(
        summary, "\n".join(["The game was here (most recent call last):", *lines, summary]) if frames else "", frames
    )


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1] or match[2] or match[3], 16)), text)


def _unescaped_path(text: str) -> str:
    r"""Return the path that TEXT stands for. A dump does not escape backslashes, so `\x86` may be a folder's name."""
    if os.path.exists(path := _unescaped(text)):
        return path
    parts = re.split(r"(?=\\)", text)
    guesses = itertools.product(*(dict.fromkeys((part, _unescaped(part))) for part in parts))
    return next(filter(os.path.exists, map("".join, itertools.islice(guesses, _MAX_PATH_GUESSES))), path)
