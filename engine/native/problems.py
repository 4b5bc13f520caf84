"""Installs the checks behind `diagnose` for a native game."""

from types import FrameType
from typing import Any

from ..probe.problems.diagnosis import Diagnosis
from ..probe.reload.codebase import Codebase
from ..systems.content.decl_syntax import decl_name
from .api import GameEngine


def native_diagnosis(codebase: Codebase) -> Diagnosis:
    """Return the general checks, which are also shown the sounds that the game starts."""
    diagnosis = Diagnosis(codebase)

    def played(caller: FrameType, _: None, engine: GameEngine, name: str, *rest: Any, **named: Any) -> None:
        is_music = engine._sounds.lasting.get(decl_name(name), (0, 0, False))[2]
        if not is_music:  # Music that is playing already goes on undisturbed.
            diagnosis.sounds.started(caller, f"the sound {name}")

    diagnosis.observer.watch(GameEngine, "play", played)
    return diagnosis
