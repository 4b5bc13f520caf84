"""Keeps answers short: it cuts them into pages, and sums up the game's state and output in a few lines."""

import os

from framescope.engine.target.protocol import Status, counted

from ..clients.scripted import Script, line_text

PAGE_LINES = 60
PAGE_CHARACTERS = 4000

_OUTPUT_LINES = 10
_OUTPUT_WIDTH = 300
_TRACEBACK_FRAMES = 5


def paginate(text: str) -> list[str]:
    """Cut TEXT into pages, between lines where it can. There is always at least one."""
    pages: list[list[str]] = [[]]
    size = 0
    for line in text.split("\n"):
        for start in range(0, len(line) or 1, PAGE_CHARACTERS):
            piece = line[start : start + PAGE_CHARACTERS]
            if pages[-1] and (len(pages[-1]) == PAGE_LINES or size + len(piece) > PAGE_CHARACTERS):
                pages.append([])
                size = 0
            pages[-1].append(piece)
            size += len(piece) + 1
    return ["\n".join(page) for page in pages]


def shortened(text: str, length: int = PAGE_CHARACTERS) -> str:
    """Return TEXT, without its middle if it is longer than LENGTH."""
    return text if len(text) <= length else f"{text[: length // 2]} ... {text[-(length // 2) :]}"


def place_text(file: str | None, line: int | None) -> str:
    """Return a short FILE:LINE, which the tools take back. It is empty if there is no file."""
    return f"{os.path.basename(file)}:{line}" if file else ""


def take_output(script: Script) -> list[str]:
    """Return the last of what the game has printed since this was last called, and the engine's warnings."""
    lines = list(script.lines)
    script.lines.clear()
    if not lines:
        return []
    # A warning may say that an answer is incomplete, so a talkative game must not crowd it out.
    warnings = [line for line in lines[:-_OUTPUT_LINES] if line.channel == "warning"][-_OUTPUT_LINES:]
    shown = [*warnings, *lines[-_OUTPUT_LINES:]]
    left_out = f", without {counted(len(lines) - len(shown), 'earlier line')}" if len(shown) < len(lines) else ""
    return [f"Output, by frame{left_out}:", *(shortened(line_text(line), _OUTPUT_WIDTH) for line in shown)]


def position_text(status: Status) -> str:
    """Return one line that says where the game stands."""
    parts = [f"frame {status.frame} of {status.newest}", status.state]
    if status.stop is not None:
        parts.append(f"stopped at {place_text(status.stop.stack[-1].file, status.stop.stack[-1].line)}")
    if status.held_keys:
        parts.append(f"holding {' '.join(status.held_keys)}")
    return f"[{', '.join(parts)}]"


def failure_lines(status: Status) -> list[str]:
    """Return how the game has crashed or hung, with the end of its stack. There are none if it has not."""
    if status.failure is None:
        return []
    frames = status.failure.frames[-_TRACEBACK_FRAMES:]
    stack = [f"  {frame.file}:{frame.line} in {frame.function}" for frame in frames]
    return [f"The game {status.state}: {shortened(status.failure.summary, 2 * _OUTPUT_WIDTH)}", *stack]
