"""Applies the journal's edits again in a replay."""

from typing import Any

from .game import Answer, GameLibrary
from .journal.asset_history import question_for
from .journal.code_versions import encoded
from .journal.journal import Edit
from .journal.replay import Replay
from .log import Log


def redo(edit: Edit, game: GameLibrary, replay: Replay, log: Log) -> None:
    """Apply one EDIT to GAME. If that fails, it is logged and the replay goes on."""
    frame = replay.frame

    def check(answer: Answer[Any]) -> None:
        if replay.is_what_if:
            return
        replay.redo_errors.pop((frame, edit.name), None)
        if "error" in answer and not answer.get("is_unanswered"):
            replay.redo_errors[frame, edit.name] = answer["error"]
            log.warning(f"the {edit.kind} at frame {frame} could not be done again: {answer['error']}")

    if edit.kind == "poke":
        game.ask({"kind": "poke", "steps": edit.value["steps"], "literal": edit.value["literal"]}, check)
    elif edit.kind not in ("reload", "asset"):
        game.apply(edit)
    elif edit.kind == "asset" and (swap := replay.versions.assets.swaps.get(edit.value)):
        game.ask(question_for(swap, looks_for_copies=False), check)
    elif edit.kind == "reload" and (sources := replay.versions.recall(edit.value)):
        game.ask({"kind": "reload", "sources": encoded(sources)}, check)
    elif replay.is_foreign:  # The file that it swapped in is not here.
        replay.changed_code["reloaded"] = "", ""
