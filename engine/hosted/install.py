"""Adds what hosted games need to an engine."""

from ..core.cvars.variable import CvarGroup, Variable
from ..core.engine import Engine
from ..core.spec import GameSpec
from ..systems.input.commands import MAX_PADS
from ..systems.sound.sound import Sound
from ..systems.storage.run_store import RunStore
from .runtime import HostedRuntime
from .typed_lines import TypedLines


def install(
    engine: Engine,
    spec: GameSpec,
    sound: Sound,
    hang_seconds: Variable,
    store: RunStore,
    reads_standard_input: bool,
) -> HostedRuntime:
    """Add the commands, cvars and services for hosted games, and return the runtime that makes such games."""
    cvars = CvarGroup("Engine")
    virtual_pads = cvars.add(
        "in_gamepads",
        0,
        "How many gamepads a hosted game finds at its start besides real ones. `pad` works them.",
        limits=(0, MAX_PADS),
    )
    gl_choice = cvars.add(
        "r_gameGL",
        "auto",
        "Where a hosted game's OpenGL draws on Linux, from its next start. Only `software` can go back by forks.",
        choices=("auto", "gpu", "software", "window"),
    )
    typed_lines = TypedLines(engine, reads_standard_input)
    runtime = HostedRuntime(engine, spec, sound, hang_seconds, virtual_pads, gl_choice, store, typed_lines)
    engine.features.add(commands=[typed_lines], cvars=[cvars], services=[typed_lines])
    return runtime
