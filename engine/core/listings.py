"""Lists the start-up steps and the events, of which the engine and the game each know a part."""

from .boot import Step
from .engine import Engine
from .events import Event


def startup_steps(engine: Engine) -> list[Step]:
    """Return the engine's boot steps, and then the game's own."""
    return [*engine.boot.steps.values(), *(engine.game.own_startup() if engine.game else ())]


def last_events(engine: Engine, count: int, with_own: bool) -> list[tuple[int, Event, str]]:
    """Return the newest COUNT events up to the cursor, oldest first, each with its frame and its disposition."""
    game = engine.game
    until = engine.frame
    if engine.control.has_open_frame or engine.failure is not None:
        until += 1  # The unfinished frame has taken its events.
    found = engine.journal.last_events(count, until)
    if with_own and game is not None:
        found += [(frame, index, event) for frame, index, event in game.own_events() if frame <= until]
        # In each frame, input comes first. The game's own events have negative indexes.
        found.sort(key=lambda row: (row[0], row[1] < 0, abs(row[1])))
    newest = found[max(0, len(found) - count) :]
    return [(frame, event, game.disposition_of(frame, index) if game else "") for frame, index, event in newest]
