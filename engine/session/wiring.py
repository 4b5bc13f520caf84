"""Installs each feature into an engine, and hands it the others that it needs. Nothing starts here."""

from pathlib import Path

from ..causes.install import install as install_causes
from ..compare.install import install as install_compare
from ..core.engine import Engine
from ..core.runtime import Runtime
from ..debugger.install import install as install_debugger
from ..draws.install import install as install_draws
from ..draws.install import new_native_capture
from ..history.install import install as install_history
from ..hosted.install import install as install_hosted
from ..native.install import install as install_native
from ..native.saves import Saves
from ..native.services import GameServices
from ..picking.install import install as install_picking
from ..problems.install import install as install_problems
from ..profiler.install import install as install_profiler
from ..render.install import install as install_render
from ..render.materials import Materials
from ..systems.config.install import install as install_config
from ..systems.console.install import install as install_console
from ..systems.content.install import install as install_content
from ..systems.input.install import install as install_input
from ..systems.machine.install import install as install_machine
from ..systems.sound.install import install as install_sound
from ..systems.storage.run_store import RunStore
from ..target.install import install as install_target
from ..target.local import LocalTarget
from ..target.screen import ScreenReader
from ..target.status import StatusReader
from ..testing.install import install as install_testing
from ..tuning.install import install as install_tuning
from .engine_cvars import EngineCvars
from .settings import Settings


class Subsystems:
    """One engine's features. Their services take their turns in the order of installation."""

    def __init__(self, engine: Engine, settings: Settings, save_folder: Path) -> None:
        spec = settings.spec
        start_folder = settings.start_folder
        standalone = settings.standalone
        self.cvars = EngineCvars(engine)
        engine.features.add(cvars=[self.cvars])
        hang_seconds = self.cvars.hang_seconds
        self.store = RunStore(engine, save_folder)

        content = install_content(engine, start_folder, spec.folder, save_folder)
        self.files, self.decls, self.language = content
        self.machine, self.simd = install_machine(engine)
        self.console, self.early_console, completer = install_console(engine, self.files, start_folder)
        self.binds, self.router = install_input(engine, self.console, standalone)
        self.sound, self.tics = install_sound(engine, content, self.simd, start_folder)
        config = install_config(engine, self.files, self.binds, start_folder, save_folder, standalone)
        self.configs = config.configs
        self.graphics, self.call_log = install_render(engine, self.files, settings.new_context, standalone)

        services = GameServices(
            files=self.files,
            decls=self.decls,
            language=self.language,
            materials=Materials(self.files, self.decls),
            sound=self.sound,
            saves=Saves(self.files),
            simd=self.simd,
            graphics=self.graphics,
            new_draw_capture=new_native_capture,
        )
        native = install_native(engine, spec, services, hang_seconds, self.store)
        hosted = install_hosted(engine, spec, self.sound, hang_seconds, self.store, settings.reads_standard_input)
        self.runtime: Runtime = hosted if spec.capabilities.has_own_process else native
        self.router.menu_is_open = self.runtime.has_open_menu

        self.history = install_history(engine, spec, self.store, hang_seconds, start_folder, save_folder)
        self.history.loop.is_sliding = config.undo.is_sliding
        install_tuning(engine, self.history.seeker, self.configs, start_folder)
        self.debugger = install_debugger(engine, self.history, spec, hang_seconds, start_folder, config.undo, completer)
        install_causes(engine, self.history, self.debugger.line_seeker)
        comparing = install_compare(engine, self.history, self.debugger, config.undo)
        services.materials.on_regions_outdated = self.debugger.hot_reload.assets.material_outdated
        install_profiler(engine, self.history, self.graphics, start_folder)
        captures = install_draws(engine, self.history, self.debugger)
        install_picking(engine, self.history, self.debugger, captures)
        self.problems = install_problems(engine, self.history, spec, self.store, start_folder, settings.home)
        install_testing(engine, self.history, self.debugger, spec, start_folder)
        self.tools = install_target(engine, self.history, self.debugger.selection, services, completer, start_folder)
        status = StatusReader(
            engine,
            spec,
            self.history,
            self.debugger,
            self.router,
            self.tools,
            config.undo,
            config.presets,
            comparing.attempts,
            self.problems,
        )
        screen = ScreenReader(
            engine, self.history, self.debugger, self.graphics, self.console, native, comparing.trails
        )
        self.target = LocalTarget(engine, self.router, status, screen)
