"""Makes each subsystem of one engine, and joins it to those that it needs. Nothing starts here."""

from collections.abc import Callable
from pathlib import Path

from .core.cvar import CvarFlag, CvarGroup
from .core.engine import Engine
from .core.game import LOADING_PATIENCE
from .core.spec import GameSpec
from .debug.break_commands import BreakCommands
from .debug.completion import Completer
from .debug.console_commands import ConsoleCommands
from .debug.content_commands import ContentCommands
from .debug.cvar_commands import CvarCommands
from .debug.cvar_listing import CvarListing
from .debug.draw_commands import DrawCommands
from .debug.export_commands import ExportCommands
from .debug.faults import Faults
from .debug.history_commands import HistoryCommands
from .debug.input_commands import MOST_PADS, InputCommands
from .debug.inspect_commands import InspectCommands
from .debug.keeping_commands import KeepingCommands
from .debug.local_target import LocalTarget
from .debug.object_commands import ObjectCommands
from .debug.profile_commands import ProfileCommands
from .debug.questions import Questions
from .debug.render_commands import RenderCommands
from .debug.scene_commands import SceneCommands
from .debug.sound_commands import SoundCommands
from .debug.tools import Tools
from .debug.transport_commands import TransportCommands
from .debug.watch_commands import WatchCommands
from .debugger.debugger import Debugger
from .history.history import History
from .native.guis import build_gui
from .native.supplies import Supplies
from .render.call_log import CallLog
from .render.graphics import GLContext, Graphics
from .render.materials import Materials
from .systems.binds import Binds
from .systems.configs import Configs
from .systems.decl_syntax import TYPES
from .systems.decls import Decls
from .systems.drop_down import DropDown
from .systems.early_console import EarlyConsole
from .systems.language import Language
from .systems.machine import Machine
from .systems.presets import Presets
from .systems.routing import Router
from .systems.run_store import RunStore
from .systems.saves import Saves
from .systems.scripts import Scripts
from .systems.search_path import SearchPath
from .systems.simd import Simd
from .systems.sound import Sound
from .systems.tics import Tics
from .systems.typed_lines import TypedLines
from .systems.watcher import Watcher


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
        self.router = Router(engine, self.binds, self.console, standalone)
        self.machine, self.simd = Machine(engine.time.real_ms), Simd()
        self.decls = decls = Decls(engine.log, files)
        self.language = Language(engine.log, files)
        self.graphics, self.call_log = Graphics(engine, new_context), CallLog(engine, files)
        self.sound = Sound(engine, files, decls, self.simd)
        self.tics = Tics(engine, self.sound)
        scripts, saves = Scripts(engine, files, start_folder), Saves(files)
        self.configs = Configs(engine, files, scripts, self.binds, start_folder, standalone)
        watcher = Watcher(engine, files, decls, self.language)
        self.supplies = Supplies(
            files, decls, self.language, Materials(files, decls), self.sound, saves, self.simd, self.graphics
        )
        self.faults, self.tools = Faults(engine, self.graphics, self.hang_seconds), Tools(engine)
        scene_commands, cvar_commands = SceneCommands(engine, saves), CvarCommands(engine, self.configs)
        listing, completer = CvarListing(engine), Completer(engine)
        keeping = KeepingCommands(engine, Presets(save_folder), self.configs, start_folder)
        self.store, self.typed_lines = RunStore(engine, save_folder), TypedLines(engine)
        self.history = history = History(engine, spec, save_folder, self.store)
        history.loop.is_sliding, moves = cvar_commands.is_sliding, HistoryCommands(engine, history)
        self.debugger = debugger = Debugger(engine, history, self.hang_seconds)
        questions, transport = Questions(engine, debugger), TransportCommands(engine, spec.kind, history.travel)
        self.target = LocalTarget(
            engine,
            spec,
            self.supplies,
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
            self.typed_lines,
            ObjectCommands(engine, debugger), WatchCommands(engine, debugger, history.travel, start_folder),
            BreakCommands(engine, debugger, transport, moves),
            DrawCommands(engine, debugger, history, self.graphics, questions),
            ProfileCommands(engine, debugger, moves, questions, start_folder),
        )  # fmt: skip
        self.cvar_groups = (
            own, self.tics.cvars, self.simd.cvars, self.console.cvars, self.early_console.cvars, self.graphics.cvars,
            self.call_log.cvars, self.sound.cvars, self.language.cvars, files.cvars, watcher.cvars,
            history.travel.keeper.cvars, history.previews.cvars, debugger.selection.cvars, debugger.reloader.cvars,
        )  # fmt: skip
        engine.services += [watcher, self.tics, self.sound, self.call_log, self.configs, questions, self.typed_lines]
        engine.on_rasterised = lambda: debugger.profiler.note_gpu(self.graphics.gpu_ms)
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
            f"A frame that takes longer counts as a hang. Loading may take {LOADING_PATIENCE} times as long.",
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
            limits=(0, MOST_PADS),
        )  # fmt: skip
        return cvars
