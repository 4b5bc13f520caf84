"""Adds sound, and the tics that pace it, to an engine."""

from pathlib import Path
from typing import NamedTuple

from ...core.engine import Engine
from ..content.install import Content
from ..machine.simd import Simd
from .commands import SoundCommands
from .sound import Sound
from .tics import Tics


class Audio(NamedTuple):
    """The parts that other features use."""

    sound: Sound
    tics: Tics


def install(engine: Engine, content: Content, simd: Simd, start_folder: Path) -> Audio:
    """Register the sound commands, cvars and services with ENGINE."""
    sound = Sound(engine, content.files, content.decls, simd)
    tics = Tics(engine, sound)
    engine.features.add(
        commands=[SoundCommands(engine, sound, content.decls, start_folder), tics],
        cvars=[tics.cvars, sound.cvars],
        services=[tics, sound],
    )
    return Audio(sound, tics)
