"""Boots an engine for one game, through the ordered list of its subsystems."""

import time
from typing import TYPE_CHECKING

from ..core.boot import Step, Subsystem
from ..core.cvars.variable import CvarFlag
from ..core.engine import Engine
from ..core.errors import CommandError, FatalError, counted
from ..core.events import CAPACITY
from ..core.jobs import Job, Yield
from ..core.journal.journal import Journal
from ..debugger.break_commands import line_breakpoint
from ..render.screen import MODES
from ..systems.storage.stored_files import game_folder, home_folder
from ..systems.storage.unpacked_files import UnpackedFiles
from .boot_arguments import BootArguments
from .error_recovery import ErrorRecovery
from .settings import Settings
from .wiring import Subsystems

if TYPE_CHECKING:
    from ..remote.server import Server

FIXED_EPOCH_MS = 1_704_067_200_000  # 2024-01-01 00:00 UTC


class Session:
    """One engine with all its features.

    Creating it boots everything up to the game. The first tick loads that, so a window can be up by then.
    """

    def __init__(self, settings: Settings, engine: Engine | None = None) -> None:
        owner = settings.owner
        self.engine = engine = engine or Engine(real_time=owner.real_time if owner else not settings.headless)
        self.server: Server | None = None
        self._settings = settings
        self._home = settings.home or home_folder()
        self.parts = parts = Subsystems(engine, settings, game_folder(self._home, settings.spec))
        self.graphics = parts.graphics
        self.target = parts.target
        self._boot_arguments = BootArguments(engine, settings.boot_sets, settings.command_names)
        self._recording = settings.recording
        self._breaks = list(settings.breaks)  # those that have yet to be set
        parts.history.is_inspected = lambda: not settings.standalone or settings.headless or self._is_inspected
        if settings.home is not None and not settings.headless and settings.recording is None:
            parts.debugger.store_in(game_folder(settings.home, settings.spec))
            parts.problems.dismissals.store_in(game_folder(settings.home, settings.spec))
        self.graphics.desktop_size = settings.desktop_size
        recovery = ErrorRecovery(engine, self.graphics, parts.cvars.hang_seconds, self._recover)
        engine.features.add(commands=[recovery], services=[recovery])
        if settings.paused or settings.headless or self._recording is not None:
            engine.control.pause("entry")
        engine.waits_to_load = owner is not None and owner.configures
        self._opens_at_end = engine.real_time and not engine.waits_to_load  # of a recording
        engine.has_window = True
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
                Subsystem("UI", parts.runtime.start_ui, per_run=True),
                Subsystem("game", self._start_game, per_run=True),
                Subsystem("scene", self._start_scene, per_run=True),
            ]
        )
        engine.boot.on_starting = self._announce
        engine.boot.on_finished = self._boot_finished
        engine.advance_boot(until="game")

    @property
    def is_dedicated(self) -> bool:
        return bool(self.parts.cvars.dedicated.value == 1)

    @property
    def is_over(self) -> bool:
        """Whether a standalone game should exit. After a failure it stays while someone is inspecting it."""
        engine = self.engine
        # A hosted game may recover from a hang.
        has_failed = engine.state == "crashed" or (engine.state == "hung" and not engine.control.has_open_frame)
        return not engine.replay.is_what_if and (engine.state == "ended" or (has_failed and not self._is_inspected))

    @property
    def _is_inspected(self) -> bool:
        return self.parts.tools.is_open or (self.server is not None and self.server.attached > 0)

    def close(self) -> None:
        self.engine.boot.shut_down()

    def _announce(self, name: str) -> None:
        """Log the language file's line for the boot step NAME, if it has one."""
        is_off = {"gl": self.graphics.is_off, "sound": self.parts.sound.disabled.value}.get(name, False)
        if self.parts.language.has(key := f"#str_boot_{name}") and not is_off:
            self.engine.log.info(self.parts.language.text(key))

    def _boot_finished(self) -> None:
        self._boot_arguments.answer()  # If boot failed before their turn.
        self.parts.early_console.sum_up()
        if not self.engine.boot.failure:  # Until then, `restart` tries the recording again.
            self._recording = None
            self.parts.history.game_loaded(self._opens_at_end)

    def _start_log(self, step: Step) -> None:
        self.engine.log.sinks += self._settings.log_sinks
        step.cleanup.callback(self.engine.log.sinks.clear)
        step.cleanup.callback(self.parts.problems.close)
        self.parts.early_console.start(step)

    def _start_commands(self, step: Step) -> None:
        step.detail = counted(
            sum(map(self.engine.commands.add_from, self.engine.features.take_command_providers())), "command"
        )

    def _start_cvars(self, step: Step) -> None:
        for group in self.engine.features.take_cvar_groups():
            for variable in group:
                self.engine.cvars.declare(variable)
        step.detail = counted(len(self.engine.cvars), "engine cvar")
        self._boot_arguments.apply_early()
        if self._settings.dedicated:
            self.parts.cvars.dedicated.assign(1)

    def _start_input(self, step: Step) -> None:
        step.detail = "keys go to the console, then a menu, then the binds and the game"
        step.live_facts = lambda: {f"bind {key}": text for key, text in sorted(self.parts.binds.texts.items())}

    def _start_network(self, step: Step) -> None:
        owner = self._settings.owner
        if self._settings.listen is None and owner is None:
            step.skip("not listening; `framescope play GAME --listen` lets an inspector attach")
            return
        from ..remote.server import Server

        self.server = Server(self.engine, self.target, None if owner else self._home, self._settings.listen or 0)
        step.cleanup.callback(self.server.close)
        self.engine.features.add(services=[self.server])
        step.detail = f"listening on 127.0.0.1:{self.server.port}"
        step.live_facts = self.server.facts
        if owner is not None:
            owner.announce(self.server.port, self.server.token)
            return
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
        if (folder := self._settings.spec.unpacked_in) is not None:
            step.cleanup.callback(UnpackedFiles(folder).accept_games_writes, self.parts.store.ledger)
        self.parts.problems.start_run(step)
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
        parts = self.parts
        line = self._boot_arguments
        parts.configs.start(step, self._settings.spec, self._settings.home, line.is_safe, line.apply_again)
        line.apply()
        if line.opens_a_tool:
            self.graphics.cvars.fullscreen.assign(False)
        if self._settings.dedicated:
            parts.cvars.dedicated.assign(1)
        if self.is_dedicated:
            parts.sound.disabled.assign(True)
            self.graphics.forbidden_because = "the game is dedicated"
            parts.tools.can_open = False
        step.facts["from the command line"] = str(len(self._settings.boot_sets))

    def _start_game(self, step: Step) -> Job[None]:
        # An owner must miss none of the game's output.
        while self.engine.waits_to_load or (self.server is not None and self.server.is_awaiting_owner):
            yield Yield.WAITING
        yield from self._set_first_breakpoints()
        game = self.parts.runtime.new_game()
        step.cleanup.callback(self.engine.unload)
        try:
            yield from self.engine.load(game)
        finally:
            step.facts = game.facts()
        yield from game.sync_cvars()
        self.engine.cvars.create_unclaimed()
        self.engine.tuning.overrides.report_missing_files()
        self.parts.configs.report_unknown()
        self.engine.ignore_elapsed_time()
        count = sum(CvarFlag.GAME in variable.flags for variable in self.engine.cvars)
        step.detail = f"{game.title}: {self._settings.spec.kind}, {step.facts['size']}, {count} cvars"

    def _set_first_breakpoints(self) -> Job[None]:
        """Set the stored breakpoints and those of `--break`, so that they can stop the first load."""
        debugger = self.parts.debugger
        if not self._settings.standalone:
            debugger.load_stored()
        while self._breaks:
            place = self._breaks.pop(0)
            try:
                debugger.add_breakpoint((yield from line_breakpoint(debugger.places, place, is_stored=False)))
            except CommandError as error:
                raise FatalError(f"--break {place}: {error}") from None

    def _start_scene(self, step: Step) -> None:
        self.parts.runtime.start_scene(step, opens_menu=self._boot_arguments.opens_the_menu and not self.is_dedicated)

    def _recover(self, message: str) -> None:
        """Go to the main menu after a recoverable error, or else pause."""
        engine = self.engine
        self.parts.sound.stop()
        if self.parts.runtime.return_to_menu(message):
            return
        engine.halt("error")
        if self._settings.standalone and engine.real_time:
            self.parts.console.is_open = True
            engine.log.info("The game is paused. `resume` goes on.")

    def _may_suspend(self) -> bool:
        """Whether losing the focus suspends the game. It does not if the focus may have gone to an inspector."""
        wants_to_run = self.parts.cvars.dont_suspend.value or self.parts.cvars.dedicated.value
        return self._settings.standalone and not self._is_inspected and not wants_to_run
