"""Adds binds, the key router and the input commands to an engine."""

from typing import NamedTuple

from ...core.engine import Engine
from ..console.drop_down import DropDown
from .bind_commands import BindCommands
from .binds import Binds
from .commands import InputCommands
from .key_router import KeyRouter


class Input(NamedTuple):
    """The parts that other features use."""

    binds: Binds
    router: KeyRouter


def install(engine: Engine, console: DropDown, standalone: bool) -> Input:
    """Register the bind and input commands with ENGINE."""
    binds = Binds()
    router = KeyRouter(engine, binds, console, standalone)
    engine.features.add(commands=[BindCommands(binds), InputCommands(engine, router)])
    return Input(binds, router)
