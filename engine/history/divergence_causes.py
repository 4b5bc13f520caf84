"""Names the likely causes when a replay differs from what was recorded."""

import ast
import contextlib
from collections.abc import Iterator
from pathlib import Path

from ..core.engine import Engine

_LARGEST_SOURCE = 2 << 20
_MAX_NAMED = 3
_RACE = "a thread, which may race with the game's loop for what they share"
# The names of calls that a replay cannot repeat, and how the message describes each.
_SUSPECTS = {
    "id": "id(), which differs in every process",
    **dict.fromkeys(("Thread", "Timer", "ThreadPoolExecutor", "start_new_thread", "to_thread"), _RACE),
    **dict.fromkeys(("socket", "create_connection", "create_server", "open_connection", "urlopen"), "a socket"),
    **dict.fromkeys(("Popen", "check_output", "popen", "Process", "Pool"), "another process"),
    "getpid": "the process's number",
}
_CLOCK_SUSPECTS = dict.fromkeys(
    ("time.time", "time_ns", "perf_counter", "monotonic", "datetime.now", "date.today"), "real time; use engine.time"
)
_UNKNOWN_CAUSE = (
    "something that is not in the journal, such as a file that has changed, a library's own clock, or a thread"
)


def suspect_evals(engine: Engine, frame: int) -> list[str]:
    """Return the last `eval` before FRAME as a cause, if there was one."""
    earlier = [evaluated for evaluated in engine.replay.evaluated if evaluated < frame]
    if not earlier:
        return []
    return [f"the `eval` at frame {max(earlier)} may have changed the game, and is not journalled"]


def suspect_watches(engine: Engine) -> list[str]:
    """Return each watch or condition that calls something, newest first."""
    return [f"evaluating {text[:80]} may have changed the game" for text in reversed(engine.replay.watched)]


def suspect_code(engine: Engine) -> list[str]:
    """Return the first place in the game's source that uses each thing that a replay cannot repeat."""
    assert engine.game is not None
    suspects = _SUSPECTS if engine.game.capabilities.has_virtual_clocks else _SUSPECTS | _CLOCK_SUSPECTS
    uses: dict[str, str] = {}
    for file in engine.game.sources():
        for line, what in sorted(_uses(Path(file), suspects)):
            uses.setdefault(what, f"{Path(file).name}:{line} uses {what}")
    unkept = (each for each in engine.journal.tables["answers"].values() if each.get("private") == "")
    if use := next((answers["private_use"] for answers in unkept if "private_use" in answers), ""):
        uses[use] = f"{use}, and there was no room to keep those bytes"
    return list(uses.values())


def as_cause(causes: list[str]) -> str:
    """Return the first few CAUSES as one sentence."""
    return f"likely cause: {'; or '.join(causes[:_MAX_NAMED]) or _UNKNOWN_CAUSE}"


def _uses(file: Path, suspects: dict[str, str]) -> Iterator[tuple[int, str]]:
    """Yield the line and the description of each call in FILE that is among the SUSPECTS."""
    with contextlib.suppress(OSError, SyntaxError, ValueError, RecursionError):
        tree = ast.parse(file.read_bytes() if file.stat().st_size <= _LARGEST_SOURCE else b"")
        for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
            for used in (call.func, *(keyword.value for keyword in call.keywords if keyword.arg == "key")):
                if not isinstance(used, ast.Name | ast.Attribute):
                    continue
                parts = ast.unparse(used).split(".")
                names = (parts[0], ".".join(parts[-2:]), parts[-1] if parts[-1] != "id" else "")
                yield from ((used.lineno, suspects[name]) for name in names if name in suspects)
