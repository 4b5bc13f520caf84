"""What the engine and the game each know a part of, put together."""

from .boot import Step
from .engine import Engine
from .events import Event


def startup_steps(engine: Engine) -> list[Step]:
    """The engine's, and then the game's own."""
    return [*engine.boot.steps.values(), *(engine.game.own_startup() if engine.game else ())]


def last_events(engine: Engine, count: int, with_own: bool) -> list[tuple[int, Event, str]]:
    """The newest COUNT that frames up to the cursor took, oldest first, each with its frame and what became of it."""
    game, until = engine.game, engine.frame + (engine.control.has_open_frame or engine.failure is not None)
    found = engine.journal.last_events(count, until)
    if with_own and game is not None and (own := [each for each in game.own_events() if each[0] <= until]):
        found = sorted([*found, *own], key=lambda each: (each[0], each[1] < 0, abs(each[1])))
    newest = found[max(0, len(found) - count) :]
    return [(frame, event, game.disposition_of(frame, index) if game else "") for frame, index, event in newest]
