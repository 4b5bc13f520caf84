"""Makes each subsystem of one engine, and joins it to those that it needs. Nothing starts here."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..core.cvars.variable import CvarFlag, CvarGroup
from ..core.engine import Engine
from ..core.game import LOADING_TIMEOUT_FACTOR
from ..core.spec import GameSpec
from ..debugger.break_commands import BreakCommands
from ..debugger.debugger import Debugger
from ..debugger.object_commands import ObjectCommands
from ..debugger.queries import Questions
from ..debugger.watch_commands import WatchCommands
from ..draws.commands import DrawCommands
from ..history.commands import HistoryCommands
from ..history.history import History
from ..history.recording.commands import ExportCommands
from ..history.transport_commands import TransportCommands
from ..hosted.commands import SourceCommands
from ..hosted.typed_lines import TypedLines
from ..native.scenes.commands import SceneCommands
from ..native.scenes.guis import build_gui
from ..native.scenes.saves import Saves
from ..native.services import GameServices, NativeCapture
from ..probe.objects.scope import Scope
from ..profiler.commands import ProfileCommands
from ..profiler.profiler import Profiler
from ..render.call_log import CallLog
from ..render.commands import RenderCommands
from ..render.graphics import GLContext, Graphics
from ..render.materials import Materials
from ..systems.config.configs import Configs
from ..systems.config.cvar_commands import CvarCommands
from ..systems.config.cvar_listing import CvarListing
from ..systems.config.preset_commands import PresetCommands
from ..systems.config.presets import Presets
from ..systems.config.scripts import Scripts
from ..systems.console.commands import ConsoleCommands
from ..systems.console.completion import Completer
from ..systems.console.drop_down import DropDown
from ..systems.console.log_file import EarlyConsole
from ..systems.content.commands import ContentCommands
from ..systems.content.decl_syntax import TYPES
from ..systems.content.decls import Decls
from ..systems.content.language import Language
from ..systems.content.search_path import SearchPath
from ..systems.content.watcher import Watcher
from ..systems.input.binds import Binds
from ..systems.input.commands import MAX_PADS, InputCommands
from ..systems.input.key_router import KeyRouter
from ..systems.machine.machine import Machine
from ..systems.machine.simd import Simd
from ..systems.sound.commands import SoundCommands
from ..systems.sound.sound import Sound
from ..systems.sound.tics import Tics
from ..systems.storage.run_store import RunStore
from ..target.commands import InspectCommands
from ..target.local import LocalTarget
from ..target.tool_mode import ToolMode
from .error_recovery import ErrorRecovery


def _new_native_capture(wanted: dict[str, Any], scope: Scope) -> NativeCapture:
    from ..draws.record_native import DrawCapture

    return DrawCapture(wanted, scope)


class Subsystems:
    def __init__(
        self,
        engine: Engine,
        spec: GameSpec,
        start_folder: Path,
        save_folder: Path,
        new_context: Callable[[], GLContext],
        standalone: bool,
    ) -> None:
        own = self._declare_own_cvars(engine)
        self.files = files = SearchPath(engine.log, start_folder, spec.folder, save_folder)
        self.early_console = EarlyConsole(engine.log, files)
        self.binds, self.console = Binds(), DropDown(engine)
        self.router = KeyRouter(engine, self.binds, self.console, standalone)
        self.machine, self.simd = Machine(engine.time.real_ms), Simd()
        self.decls = decls = Decls(engine.log, files)
        self.language = Language(engine.log, files)
        self.graphics, self.call_log = Graphics(engine, new_context), CallLog(engine, files)
        self.sound = Sound(engine, files, decls, self.simd)
        self.tics = Tics(engine, self.sound)
        scripts, saves = Scripts(engine, files, start_folder), Saves(files)
        self.configs = Configs(engine, files, scripts, self.binds, start_folder, standalone)
        watcher = Watcher(engine, files, decls, self.language)
        self.services = GameServices(
            files,
            decls,
            self.language,
            Materials(files, decls),
            self.sound,
            saves,
            self.simd,
            self.graphics,
            _new_native_capture,
        )
        self.faults, self.tools = ErrorRecovery(engine, self.graphics, self.hang_seconds), ToolMode(engine)
        scene_commands, cvar_commands = SceneCommands(engine, saves), CvarCommands(engine, self.configs)
        listing, completer = CvarListing(engine), Completer(engine)
        keeping = PresetCommands(engine, Presets(save_folder), start_folder)
        self.store, self.typed_lines = RunStore(engine, save_folder), TypedLines(engine)
        self.history = history = History(engine, spec, save_folder, self.store)
        history.loop.is_sliding, moves = cvar_commands.is_sliding, HistoryCommands(engine, history)
        self.debugger = debugger = Debugger(engine, history, self.hang_seconds)
        profiler = Profiler(engine)
        engine.services.append(profiler)
        history.on_parting = profiler.cut
        questions, transport = Questions(engine, debugger), TransportCommands(engine, spec.kind, history.seeker)
        self.target = LocalTarget(
            engine,
            spec,
            self.services,
            self.console,
            self.router,
            self.tools,
            cvar_commands,
            keeping,
            completer,
            history,
            debugger,
            questions,
        )
        self.command_providers = (
            ConsoleCommands(engine, listing, self.early_console, start_folder), cvar_commands, listing, scripts,
            transport, InspectCommands(engine, start_folder), self.binds,
            self.console, moves, ExportCommands(engine, history, moves, start_folder),
            InputCommands(engine, self.router), ContentCommands(files, decls, self.language, watcher),
            RenderCommands(engine, self.graphics, standalone), SoundCommands(engine, self.sound, decls, start_folder),
            scene_commands, self.faults, self.tools, self.machine, self.simd, self.tics, self.configs, keeping,
            self.typed_lines, SourceCommands(engine, self.configs),
            ObjectCommands(engine, debugger), WatchCommands(engine, debugger, history.seeker, start_folder),
            BreakCommands(engine, debugger, transport, moves),
            DrawCommands(engine, debugger, history, self.graphics, questions),
            ProfileCommands(engine, debugger, profiler, moves, questions, start_folder),
        )  # fmt: skip
        self.cvar_groups = (
            own, self.tics.cvars, self.simd.cvars, self.console.cvars, self.early_console.cvars, self.graphics.cvars,
            self.call_log.cvars, self.sound.cvars, self.language.cvars, files.cvars, watcher.cvars,
            history.seeker.scheduler.cvars, history.previews.cvars, debugger.selection.cvars, debugger.reloader.cvars,
        )  # fmt: skip
        engine.services += [watcher, self.tics, self.sound, self.call_log, self.configs, questions, self.typed_lines]
        engine.on_rasterised = lambda: profiler.note_gpu(self.graphics.gpu_ms)
        decls.builders["gui"] = build_gui
        watcher.on_change = engine.redraw_if_still
        self.console.complete = completer.complete
        completer.by_role |= {
            "decl type": TYPES.values,
            "map": lambda: self._names_of("mapDef"),
            "menu": lambda: self._names_of("gui"),
            "sound": lambda: self._names_of("sound"),
            "save": saves.names,
            "preset": keeping.names,
        }

    def _names_of(self, kind: str) -> list[str]:
        return [record.name for record in self.decls.defined(kind)]

    def _declare_own_cvars(self, engine: Engine) -> CvarGroup:
        cvars = CvarGroup("Engine")
        cvars.add(
            "timescale", 1.0, "How fast game time passes in the window.", limits=(0.1, 10.0),
            flags=CvarFlag.TEMPORARY, on_change=engine.time.set_speed,
        )  # fmt: skip
        self.hang_seconds = cvars.add(
            "com_hangSeconds", 5.0,
            f"A frame that takes longer counts as a hang. Loading may take {LOADING_TIMEOUT_FACTOR} times as long.",
            limits=(0.05, 3600.0),
        )  # fmt: skip
        self.dont_suspend = cvars.add("com_dontSuspend", False, "A standalone game runs on when it loses the focus.")
        self.dedicated = cvars.add(
            "net_serverDedicated", 0, "1 runs with no GL or sound. 2 has both, and never suspends.", limits=(0, 2),
            flags=CvarFlag.INIT,
        )  # fmt: skip
        self.made_up_pads = cvars.add(
            "in_gamepads", 0,
            "How many gamepads a pygame game finds at its start besides real ones. `pad` works them.",
            limits=(0, MAX_PADS),
        )  # fmt: skip
        return cvars
