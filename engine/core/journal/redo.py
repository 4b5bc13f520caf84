"""Applies the journal's edits again in a replay."""

from ..game import Answer, GameLibrary
from ..log import Log
from .code_versions import encoded
from .cursor import Replay
from .journal import Edit


def redo(edit: Edit, game: GameLibrary, replay: Replay, log: Log) -> None:
    """Apply one EDIT to GAME. If that fails, it is logged and the replay goes on."""
    frame = replay.frame

    def check(answer: Answer) -> None:
        if "error" in answer and not answer.get("is_unanswered"):
            log.warning(f"the {edit.kind} at frame {frame} could not be done again: {answer['error']}")

    if edit.kind == "poke":
        game.ask("poke", check, **edit.value)
    elif edit.kind != "reload":
        game.apply(edit)
    elif sources := replay.versions.recall(edit.value):
        game.ask("reload", check, sources=encoded(sources))
    elif replay.is_foreign:  # The code that it swapped in is not here.
        replay.changed_code["reloaded"] = "", ""
