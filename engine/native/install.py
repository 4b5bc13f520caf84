"""Adds what native games need to an engine."""

from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.spec import GameSpec
from ..systems.storage.run_store import RunStore
from .runtime import NativeRuntime
from .scenes.commands import SceneCommands
from .scenes.guis import build_gui
from .services import GameServices


def install(
    engine: Engine, spec: GameSpec, services: GameServices, hang_seconds: Variable, store: RunStore
) -> NativeRuntime:
    runtime = NativeRuntime(engine, spec, services, hang_seconds, store)
    services.decls.builders["gui"] = build_gui
    engine.features.add(
        commands=[SceneCommands(engine, services.saves, lambda: runtime.scenes)],
        completions={"save": services.saves.names},
    )
    return runtime
