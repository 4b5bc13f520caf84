"""Assembles an engine for one game: the declared, ordered list of its subsystems."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.boot import Step, Subsystem
from ..core.commands.buffer import Reply
from ..core.commands.parser import Statement
from ..core.cvars.variable import CvarFlag
from ..core.engine import Engine
from ..core.errors import FatalError, counted
from ..core.events import CAPACITY
from ..core.game import GameLibrary
from ..core.jobs import Job
from ..core.journal.journal import Journal
from ..core.log import LogLine
from ..core.spec import GameSpec
from ..render.graphics import GLContext
from ..render.screen import MODES
from ..systems.storage.stored_files import game_folder, home_folder
from .boot_arguments import BootArguments
from .wiring import Subsystems

if TYPE_CHECKING:
    from ..native.scenes.scenes import Scenes
    from ..remote.server import Server

FIXED_EPOCH_MS = 1_704_067_200_000  # 2024-01-01 00:00 UTC


@dataclass(frozen=True)
class Settings:
    spec: GameSpec
    seed: int
    start_folder: Path
    new_context: Callable[[], GLContext]
    headless: bool
    paused: bool = False
    home: Path | None = None  # where cvars and binds are kept; None to neither read nor write them
    log_sinks: Sequence[Callable[[LogLine], None]] = ()
    boot_sets: Sequence[tuple[Statement, Callable[[Reply], None]]] = ()
    command_names: Sequence[str] = ()  # of every +command
    standalone: bool = False
    dedicated: bool = False
    listen: int | None = None  # the port; 0 for the usual one, or else any that is free
    desktop_size: Callable[[], tuple[int, int] | None] = lambda: None
    recording: Journal | None = None  # to replay
    record_to: Path | None = None
    reads_standard_input: bool = False  # for a game's `input()`, which is otherwise asked in the console


class Session:
    """Creating one boots everything up to the game. The first tick loads that, so a window can be up by then."""

    def __init__(self, settings: Settings, engine: Engine | None = None) -> None:
        self.engine = engine = engine or Engine(real_time=not settings.headless)
        self.server: Server | None = None
        self._settings = settings
        self._home = settings.home or home_folder()
        self.parts = parts = Subsystems(
            engine, settings.spec, settings.start_folder, game_folder(self._home, settings.spec),
            settings.new_context, settings.standalone,
        )  # fmt: skip
        self.graphics, self.target = parts.graphics, parts.target
        self._boot_arguments = BootArguments(engine, settings.boot_sets, settings.command_names)
        self._recording = settings.recording
        parts.history.is_inspected = lambda: not settings.standalone or settings.headless or self._is_inspected
        if settings.home is not None and not settings.headless and settings.recording is None:
            parts.debugger.keep_in(game_folder(settings.home, settings.spec))
        parts.typed_lines.reads_standard_input = settings.reads_standard_input
        self.graphics.desktop_size = settings.desktop_size
        parts.faults.recover = self._recover
        parts.router.menu_is_open = lambda: self._scenes is not None and bool(self._scenes.menus.open)
        engine.paused, engine.has_window = settings.paused or settings.headless or self._recording is not None, True
        engine.may_suspend = self._may_suspend
        engine.declare(
            [
                Subsystem("log", self._start_log),
                Subsystem("commands", self._start_commands),
                Subsystem("cvars", self._start_cvars),
                Subsystem("input", self._start_input),
                Subsystem("console", parts.console.start),
                Subsystem("system", parts.machine.start),
                Subsystem("network", self._start_network),
                Subsystem("SIMD", parts.simd.start),
                Subsystem("file", self._start_files, per_run=True),
                Subsystem("decl", parts.decls.start, per_run=True),
                Subsystem("renderer", self._start_renderer, per_run=True),
                Subsystem("language", parts.language.start, per_run=True),
                Subsystem("event", self._start_events, per_run=True),
                Subsystem("journal", self._start_journal, per_run=True),
                Subsystem("config", self._start_config, per_reload=True),
                Subsystem("sound", parts.sound.start, per_reload=True),
                Subsystem("tic", parts.tics.start, per_run=True),
                Subsystem("gl", self.graphics.start, per_run=True, on_demand=settings.headless),
                Subsystem("UI", self._start_ui, per_run=True),
                Subsystem("game", self._start_game, per_run=True),
                Subsystem("scene", self._start_scene, per_run=True),
            ]
        )
        engine.boot.on_starting, engine.boot.on_finished = self._announce, self._boot_finished
        engine.advance_boot(until="game")

    @property
    def is_dedicated(self) -> bool:
        return bool(self.parts.dedicated.value == 1)

    @property
    def is_over(self) -> bool:
        """For a standalone game. After a failure it stays for as long as someone is looking at it."""
        engine = self.engine
        # A hosted game may recover from a hang.
        has_failed = engine.state == "crashed" or (engine.state == "hung" and not engine.is_still_trying)
        return engine.state == "ended" or (has_failed and not self._is_inspected)

    @property
    def _scenes(self) -> "Scenes | None":
        return getattr(self.engine.game, "scenes", None)

    @property
    def _is_inspected(self) -> bool:
        return self.parts.tools.is_open or (self.server is not None and self.server.attached > 0)

    def close(self) -> None:
        self.engine.boot.shut_down()

    def _announce(self, name: str) -> None:
        is_off = {"gl": self.graphics.is_off, "sound": self.parts.sound.disabled.value}.get(name, False)
        if self.parts.language.has(key := f"#str_boot_{name}") and not is_off:
            self.engine.log.info(self.parts.language.text(key))

    def _boot_finished(self) -> None:
        self._boot_arguments.answer()  # If boot failed before their turn.
        self.parts.early_console.sum_up()
        if not self.engine.boot.failure:  # Until then, `restart` tries the recording again.
            self._recording = None
            self.parts.history.game_loaded()
            if not self._settings.standalone:
                self.parts.debugger.recall()

    def _start_log(self, step: Step) -> None:
        self.engine.log.sinks += self._settings.log_sinks
        step.cleanup.callback(self.engine.log.sinks.clear)
        self.parts.early_console.start(step)

    def _start_commands(self, step: Step) -> None:
        step.detail = counted(sum(map(self.engine.commands.add_from, self.parts.command_providers)), "command")

    def _start_cvars(self, step: Step) -> None:
        for group in self.parts.cvar_groups:
            for variable in group:
                self.engine.cvars.declare(variable)
        step.detail = counted(len(self.engine.cvars), "engine cvar")
        self._boot_arguments.apply_early()
        if self._settings.dedicated:
            self.parts.dedicated.assign(1)

    def _start_input(self, step: Step) -> None:
        step.detail = "keys go to the console, then a menu, then the binds and the game"
        step.live_facts = lambda: {f"bind {key}": text for key, text in sorted(self.parts.binds.texts.items())}

    def _start_network(self, step: Step) -> None:
        if self._settings.listen is None:
            step.skip("not listening; `framescope play GAME --listen` lets an inspector attach")
            return
        from ..remote.server import Server

        self.server = Server(self.engine, self.target, self._home, self._settings.listen)
        step.cleanup.callback(self.server.close)
        self.engine.services.append(self.server)
        step.detail, step.live_facts = f"listening on 127.0.0.1:{self.server.port}", self.server.facts
        self.engine.log.write("notice", f"Listening. To inspect the game, run: framescope attach {self.server.port}")

    def _start_files(self, step: Step) -> None:
        try:
            self.parts.early_console.boot_began(is_first=self.engine.run == 0)
            self.parts.files.start(step)
        finally:
            self.parts.early_console.files_are_known()

    def _start_renderer(self, step: Step) -> None:
        materials = self.parts.decls.defined
        step.cleanup.callback(self.parts.call_log.close)
        step.detail = f"{counted(len(materials('material')), 'material')} and {len(MODES)} modes; GL starts later"
        step.live_facts = lambda: {
            "materials loaded": str(sum(record.state == "parsed" for record in materials("material"))),
            "mode": "{}x{}".format(*self.graphics.mode.size) if self.graphics.mode.size else "the game's own size",
            "samples": str(self.graphics.samples_in_use),
        }

    def _start_events(self, step: Step) -> None:
        engine = self.engine
        epoch_ms = FIXED_EPOCH_MS if self._settings.headless else time.time_ns() // 1_000_000
        self.parts.store.start(step)
        if self._recording is None:
            engine.new_run(Journal(self._settings.seed, epoch_ms))
        else:
            engine.new_run(self.parts.history.open(self._recording), is_foreign=True)
        step.detail = f"the queue holds {CAPACITY:,} events"
        step.live_facts = lambda: {"waiting": str(len(engine.events.pending)), "dropped": str(engine.events.dropped)}

    def _start_journal(self, step: Step) -> None:
        settings = self._settings
        keeps_crash_files = not settings.standalone and settings.recording is None
        self.parts.history.start(step, settings.record_to, keeps_crash_files)

    def _start_config(self, step: Step) -> None:
        parts, line = self.parts, self._boot_arguments
        parts.configs.start(step, self._settings.spec, self._settings.home, line.is_safe, line.apply_again)
        line.apply()
        if line.opens_a_tool:
            self.graphics.cvars.fullscreen.assign(False)
        if self._settings.dedicated:
            parts.dedicated.assign(1)
        if self.is_dedicated:
            parts.sound.disabled.assign(True)
            self.graphics.forbidden_because, parts.tools.can_open = "the game is dedicated", False
        step.facts["from the command line"] = str(len(self._settings.boot_sets))

    def _start_ui(self, step: Step) -> None:
        guis = [self.parts.decls.parsed(record) for record in self.parts.decls.defined("gui")]
        step.facts = {record.name: record.problem or record.where for record in guis}
        if self._settings.spec.kind != "native":
            step.detail = "the drop-down console; a pygame game draws its own menus"
        elif faulty := next((record for record in guis if record.problem), None):
            step.degrade(faulty.problem, warn=False)
        else:
            step.detail = f"the drop-down console, and {counted(len(guis), 'gui')} for menus and the HUD"

    def _start_game(self, step: Step) -> Job[None]:
        game = self._new_game()
        step.cleanup.callback(self.engine.unload)
        try:
            yield from self.engine.load(game)
        finally:
            step.facts = game.facts()
        yield from game.sync_cvars()
        self.engine.cvars.create_unclaimed()
        self.parts.configs.report_unknown()
        self.engine.skip_gap()
        count = sum(CvarFlag.GAME in variable.flags for variable in self.engine.cvars)
        step.detail = f"{game.title}: {self._settings.spec.kind}, {step.facts['size']}, {count} cvars"

    def _start_scene(self, step: Step) -> None:
        if (scenes := self._scenes) is None:
            step.skip("a pygame game runs its own scenes")
            return
        if not self.engine.replay.is_foreign:
            self.engine.journal.note("setup", "menu", self._boot_arguments.opens_the_menu and not self.is_dedicated)
        if self.engine.state != "ended":
            scenes.begin()
        if self.engine.failure is not None:
            raise FatalError(self.engine.failure.headline)
        saves = "saves" if scenes.provides("save_state") else "no saves"
        step.detail = f"{counted(len(self.parts.decls.defined('mapDef')), 'map')}, {saves}"
        step.live_facts = lambda: self._scenes.facts() if self._scenes else {}

    def _new_game(self) -> GameLibrary:
        """The one place that asks which kind of game this is. Each kind imports only what it needs."""
        spec = self._settings.spec
        if spec.kind == "native":
            from ..native.game import NativeGame

            return NativeGame(spec, self.engine, self.parts.services, self.parts.hang_seconds, self.parts.store)
        from ..hosted.game import HostedGame

        parts = self.parts
        return HostedGame(
            spec, self.engine, parts.sound, parts.hang_seconds, parts.made_up_pads.value, parts.store, parts.typed_lines
        )

    def _recover(self, message: str) -> None:
        engine = self.engine
        self.parts.sound.stop()
        if self._scenes is not None and self._scenes.abandon(message):
            return
        engine.halt()
        if self._settings.standalone and engine.real_time:
            self.parts.console.is_open = True
            engine.log.info("The game is paused. `resume` goes on.")

    def _may_suspend(self) -> bool:
        """Someone who is looking at the inspector has taken the focus from the game, and still wants it to run."""
        wants_to_run = self.parts.dont_suspend.value or self.parts.dedicated.value
        return self._settings.standalone and not self._is_inspected and not wants_to_run
