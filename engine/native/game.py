"""Loads a native game, and calls its callbacks."""

import numbers
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.errors import CommandError, FatalError
from ..core.game import LOADING_TIMEOUT_FACTOR, Checkpoint, Failure, GameLibrary, LineStop, Outcome, Picture
from ..core.journal.journal import Edit, FrameInput
from ..core.kept_picture import KeptPicture, Pixels
from ..core.spec import GameSpec
from ..probe.debugging.line_tracer import is_traced
from ..probe.durations import fixed_delta_ms
from ..probe.frame_request import FrameRequest
from ..probe.host.launch_advice import Launch
from ..probe.line_request import TraceRequest
from ..probe.ownership import is_games_own
from ..probe.questions import ProbeAnswer, Question, may_take_long
from ..probe.sandbox.in_place import save_in_place
from ..probe.sandbox.snapshots import SnapshotTooSoon
from ..probe.snapshots.keeper import Refusal, Roots
from ..probe.snapshots.other_threads import OtherThreads
from ..probe.snapshots.special_parts import Chosen
from ..probe.source.instrument import portable_digest
from ..probe.tunables.data_hooks import DataHooks
from ..render.canvas import Canvas
from ..render.draw import DrawList
from ..systems.content.decls import FIRST_EDITION
from ..systems.storage.run_store import RunStore
from . import zones
from .api import API_VERSION, Game, GameEngine
from .checkpoints import EarlierLoad, NativeCheckpoint, NativeCheckpoints
from .checks import check_version, checked_size
from .environment import Environment
from .exit_handlers import ExitHandlers
from .guard import Guard
from .importing import GameModules
from .probe_adapter import ProbeAdapter
from .scenes.menus import Menus
from .scenes.scenes import Scenes
from .services import GameServices
from .views import NativeScreen

_API_STATE = ("dt", "time", "frame", "fps", "input", "_commands_given")


class NativeGame(GameLibrary):
    """A game in our own process. Each call runs its code at once, and `poll` then returns the outcome."""

    takes_snapshots = True

    def __init__(
        self, spec: GameSpec, engine: Engine, services: GameServices, hang_seconds: Variable, store: RunStore
    ) -> None:
        assert spec.entry_file is not None
        self.title = spec.name
        self.capabilities = spec.capabilities
        self._spec = spec
        self._engine = engine
        self._services = services
        self._hang_seconds = hang_seconds
        self._api = GameEngine(engine, services, spec.entry_file.parent)
        entry_file = str(spec.entry_file)
        self._environment = Environment(engine, store, lambda file: is_games_own(file, entry_file), entry_file)
        self._environment.sandbox.links.are_rewound_in_place = True
        self._exit_handlers = ExitHandlers(lambda file: self._environment.is_entered and is_games_own(file, entry_file))
        self._modules = GameModules(spec, lambda: self._environment.is_entered, engine.replay)
        self._modules.codebase.numbers.starting_values = engine.tuning.overrides.starting_values
        sandbox = self._environment.sandbox
        data_hooks = DataHooks(
            self._modules.codebase, sandbox.files, lambda: entry_file, engine.tuning.data_files.on_load
        )
        data_hooks.install(sandbox.patches)
        self._checkpoints = NativeCheckpoints(
            self._modules, engine.journal.seed, OtherThreads(self._environment.threads, self._environment.count_threads)
        )
        self._breakpoints = self._environment.breakpoints
        self._game = Game()
        self._uses_gl = False
        self._is_loading_again = False  # The first time, a boot step begins its scene.
        self._canvas: Canvas | None = None
        self._outcome: Outcome | None = None
        self._adapter = ProbeAdapter(
            self._modules,
            self._breakpoints,
            lambda: NativeScreen(self.drawn or DrawList(), self.size),
            services.new_draw_capture,
            lambda question: self._api._images.swap(question),
            lambda: self._checkpoints.digest(self._own_roots()),
        )
        if spec.is_checked:
            from .problems import native_diagnosis

            self._adapter.probe.diagnosis = native_diagnosis(self._modules.codebase)
        self._guard = Guard(
            engine,
            self._environment,
            self._adapter,
            hang_seconds,
            lambda: self._canvas if self._uses_gl else None,
            Launch(spec.cwd, spec.entry_file, spec.module, spec.function, tuple(spec.arguments)),
        )
        self._environment.is_stopped = lambda: self.stop is not None
        self._request: FrameRequest = {}
        zones.meters.append(self._adapter.probe.meter)
        engine.timings.shares_our_thread = True
        self.scenes = self._new_scenes()

    @property
    def drawn(self) -> DrawList | None:
        """The whole picture as a draw list, unless the game makes GL calls of its own."""
        return None if self._canvas is None or self._uses_gl else self._canvas.drawn

    @property
    def stop(self) -> LineStop | None:
        return self._adapter.stop

    def begin_load(self) -> None:
        self._exit_handlers.registered = []
        self._environment.begin_load()
        request = self._request = self._engine.loading_request()
        self._run_load(partial(self._adapter.trace, self._load, 0, request) if is_traced(request) else self._load)

    def _run_load(self, work: Callable[[], Outcome]) -> None:
        """Run the load, or the rest of it, until it ends or stops at a line."""
        extra_seconds = self._request.get("extra_seconds", 0.0)
        outcome = self._guard.run(work, LOADING_TIMEOUT_FACTOR + extra_seconds / self._hang_seconds.value)
        if self.stop is not None:
            self._outcome = None
            return
        lines = self._adapter.probe.tracer.take_report() or None
        if outcome.error:
            outcome = Outcome("crashed", Failure(outcome.error))
        elif outcome.state == "ran" and self.has_frame_callback:
            outcome = self._render_between_frames() or outcome
        outcome = self._environment.with_answers(outcome)
        self.is_unrepeatable = bool(self._environment.sandbox.end_frame())
        if self._is_loading_again and outcome._replace(answers=None) == Outcome("ran"):
            self._outcome = None
            self.scenes.begin()
            outcome = self._outcome or Outcome("ran")
        self._outcome = outcome._replace(lines=lines)

    def begin_reload(self) -> None:
        decls = self._services.decls
        replay = self._engine.replay
        if replay.versions.is_on_trial and decls.start_over():
            replay.changed_code["reloaded"] = "", ""
        decls.edition = FIRST_EDITION
        self._modules.forget()
        self._engine.cvars.remove_games()
        self._api = GameEngine(self._engine, self._services, self._api._folder)
        self._api._sounds.silence()
        self._adapter.replaced()
        self._is_loading_again = True
        self.begin_load()

    def checkpoint(self, may_fork: bool, max_bytes: int) -> Checkpoint | None:
        if self._uses_gl or self._canvas is None:
            self.why_no_checkpoints = "the game's GL state cannot be kept"
            return None
        began = time.perf_counter()
        try:
            sandbox = save_in_place(self._environment.sandbox)
            with self._environment.entered():  # The game's own standard streams are no open files to refuse.
                checkpoint = self._checkpoints.take(self._own_roots(), self._our_roots(), max_bytes)
        except SnapshotTooSoon:
            return None
        except (OSError, Refusal) as error:
            self.why_no_checkpoints = str(error)
            return None
        checkpoint.add(self._engine.cvars, sandbox, self._canvas.drawn, self._api._images.loaded)
        self.why_no_checkpoints = ""
        self.snapshot_ms = self.snapshot_ms[1], (time.perf_counter() - began) * 1000
        return checkpoint

    def set_aside(self) -> Checkpoint | None:
        if self._environment.count_threads() or self.stop is not None:  # Loading again ends its threads.
            return None
        self._modules.codebase.undo_edits()
        return EarlierLoad(self._game, self._api, self.scenes, self._modules.entry, self.size)

    def _return_to(self, load: EarlierLoad) -> None:
        """Go back to the objects of LOAD. One of its snapshots must be restored next."""
        self._api._sounds.silence()
        self._game = self._adapter.game = load.game
        self._api, self.scenes, self._modules.entry = load.api, load.scenes, load.entry
        if self._canvas is not None and self._canvas.size != load.size:
            self._canvas.delete()
            self._canvas = Canvas(self._services.graphics, load.size, False, self._engine.rasterised)
        self.size = load.size

    def begin_restore(self, checkpoint: Checkpoint) -> None:
        if isinstance(checkpoint, EarlierLoad):
            self._return_to(checkpoint)
            return
        assert isinstance(checkpoint, NativeCheckpoint) and self._canvas is not None  # noqa: PT018
        self.why_no_checkpoints = ""
        self._adapter.replaced()
        self._environment.rewind(checkpoint.sandbox)
        self._api._images.restore(checkpoint.images)
        self._canvas.show(checkpoint.drawn)
        self._api._sounds.silence()

        def restore() -> None:
            self._checkpoints.restore(checkpoint, self._engine.cvars)
            self._read_cap()

        self._outcome = self._guard.run_ours(restore)

    def _own_roots(self) -> Roots:
        """Return the game's own state, apart from its modules."""
        return [("game", self._game), ("engine", Chosen(self._api, ("random", "hud")))]

    def _our_roots(self) -> Roots:
        """Return the rest of what a frame can read and change."""
        kept = [
            Chosen(self._api, _API_STATE),
            Chosen(self._api._sounds, ["lasting"]),
            *self._environment.kept_state(),
            Chosen(self.scenes, ["map"]),
            Chosen(self.scenes.menus, ["open", "notice", "can_close", "_rows"]),
            Chosen(self._services.decls, ["edition"]),
            Chosen(self._exit_handlers, ["registered"]),
        ]
        return [("engine", root) for root in kept]

    def apply(self, edit: Edit) -> None:
        if self._outcome is not None:  # An earlier one has stopped the game.
            return
        if edit.kind == "set" and edit.name in self._engine.cvars.declared_matching(edit.name):
            self._engine.cvars.put_back(self._engine.cvars.require(edit.name), edit.value)
        elif edit.kind == "set" and "." in edit.name:
            self._engine.tuning.write(edit.name, edit.value, is_replayed=True, place=edit.place)
        elif edit.kind == "focus":
            self.focus_changed(edit.value)
        elif edit.kind == "close" and self.allows_exit():
            self._outcome = Outcome("ended")
        elif edit.kind == "decls" and edit.name and self._services.decls.knows_edition(edit.name):
            self._services.decls.edition = edit.name
        elif edit.kind == "decls":  # A recording does not hold the files that were reloaded.
            self._engine.replay.changed_code["reloaded"] = "", ""
        elif edit.kind == "redraw":
            self.redraw()
        elif edit.kind in ("map", "load", "menu", "notice"):
            with suppress(CommandError):  # It failed then too, or else the next frame's hash tells.
                self.scenes.apply(edit)

    def sources(self) -> list[str]:
        return [str(vars(module).get("__file__")) for module in self._modules.own.values()]

    def frame_entry_point(self) -> tuple[str, int] | None:
        code = getattr(type(self._game).frame, "__code__", None)
        if code is None or code.co_filename not in self.sources():
            return None
        return code.co_filename, self._modules.codebase.current_line(code, code.co_firstlineno)

    def thumbnail(self, step: int) -> tuple[int, int, bytes]:
        width, height, pixels = self.read_pixels()
        few = np.frombuffer(pixels, np.uint8).reshape(height, width, 3)[::step, ::step]
        return few.shape[1], few.shape[0], few.tobytes()

    def redraw(self) -> None:
        """Show a change that was made between frames."""
        if self._canvas is not None and self._engine.state in ("running", "paused"):
            self._engine.record_edit(Edit("redraw"))  # `render` may change the game.
            self._outcome = self._outcome or self._render_between_frames()

    def begin_frame(self, frame_input: FrameInput, request: FrameRequest) -> None:
        api = self._api
        if self._engine.replay.mode == "live":
            api._sounds.resume()
        api.dt = frame_input.dt_ms / 1000
        api.time = frame_input.time_ms / 1000
        api.frame = frame_input.number
        api.fps = frame_input.fps
        api.input._begin(frame_input.events, frame_input.mouse_over)
        self._breakpoints.frame_began()
        self._environment.begin_frame(frame_input.number, request)
        self._request = request
        self._adapter.probe.before_frame(frame_input.number, request)
        if request and is_traced(request):
            self._run(partial(self._adapter.trace, self._frame, frame_input.number, request))
        else:
            self._run(self._frame)

    def resume(self, trace_request: TraceRequest | None) -> None:
        assert self.stop is not None
        (self._run if self.stop.frame else self._run_load)(partial(self._adapter.resume, trace_request))

    def poll(self) -> Outcome | None:
        outcome, self._outcome = self._outcome, None
        return outcome and outcome._replace(breakpoint=self._breakpoints.take())

    def unload(self) -> None:
        if self.stop is not None:
            self.resume(None)
        self._environment.threads.finish()
        self._run_exit_handlers()
        self._modules.forget()
        self._environment.close()
        zones.meters.pop().close()
        self._services.sound.stop()
        if self._canvas is not None:
            self._canvas.delete()

    def _run_exit_handlers(self) -> None:
        if self._exit_handlers.registered:
            self._environment.go_live_if_due(self._engine.frame + 1)
        while self._exit_handlers.registered:
            outcome = self._guard.run_ours(self._exit_handlers.run_next)
            if outcome.failure is not None and outcome.state != "blocked":
                self._engine.log.error(f"a function given to `atexit` failed: {outcome.failure.summary}")
        self._exit_handlers.close()

    def picture(self) -> Picture | None:
        return None if self._canvas is None or self._services.graphics.is_off else self._canvas.picture()

    def keep_picture(self) -> KeptPicture | None:
        return None if self._canvas is None else self._canvas.keep(self._read_drawing)

    def _read_drawing(self, drawn: DrawList) -> Pixels:
        assert self._canvas is not None  # A replay from the start replaces the one that DRAWN was for.
        return self._canvas.read_instead(drawn)

    def read_pixels(self) -> tuple[int, int, bytes]:
        if self._canvas is None:
            raise CommandError("there is no picture, because the game did not start")
        return *self.size, self._canvas.read()

    def send_question(self, question: Question, on_answer: Callable[[ProbeAnswer], None], holds: bool) -> None:
        seconds = self._hang_seconds.value * (LOADING_TIMEOUT_FACTOR if may_take_long(question) else 1)
        with self._guard.as_game():
            answer = self._adapter.probe.answer(question, seconds)
        self._environment.why_blocked = ""  # The answer says so.
        self._engine.log.finish_streams()
        on_answer(answer)

    def focus_changed(self, active: bool) -> None:
        self._notify(self._game.focus_gained if active else self._game.focus_lost)

    def allows_exit(self) -> bool:
        self._environment.go_live_if_due(self._engine.frame + 1)  # It may save through a file that it has open.
        return self._notify(self._game.exit_requested) is not False and self._outcome is None

    def facts(self) -> dict[str, str]:
        return {
            "kind": "native",
            "entry": str(self._spec.entry_file),
            "class": type(self._game).__name__,
            "size": "{}x{}".format(*self.size),
            "rate": f"{1000 / self.budget_ms:.1f} FPS ({self.budget_ms} ms)" if self.budget_ms else "unlimited",
            "api": f"needs {self._game.framescope_api}; the engine has {API_VERSION}",
            "uses_gl": "yes" if self._uses_gl else "no",
        }

    def _load(self) -> Outcome:
        self._note_decls()
        if self._canvas is None:  # This is the first load of the run.
            for file in self._modules.hidden_files():
                self._engine.log.warning(
                    f"{file} is named like a standard module, which `import` finds first; rename it"
                )
        game = self._game = self._adapter.game = self._modules.load()
        self.title = type(game).__name__
        check_version(game)
        self.has_frame_callback = type(game).frame is not Game.frame
        self.size = checked_size(game)
        self._uses_gl = bool(game.uses_gl)
        self._read_cap()
        graphics = self._services.graphics
        if self._uses_gl and graphics.is_off:
            raise FatalError(f"the game sets uses_gl, but {graphics.why_off}, so there is no GL")
        if self._canvas is not None:
            self._canvas.delete()
        canvas = Canvas(graphics, self.size, self._uses_gl, self._engine.rasterised)
        if self._uses_gl:
            self._api.framebuffer = canvas.clear_for_game()
        self._canvas = canvas
        self.scenes = self._new_scenes()
        if self.has_frame_callback:
            game.start(self._api)
            self._read_cap()
        return Outcome("ran")

    def _note_decls(self) -> None:
        if texts := [record.block.text for record in self._services.decls if record.block is not None]:
            self._engine.replay.note_code("decls", "a decl", portable_digest("\n".join(texts).encode(errors="replace")))

    def _run(self, work: Callable[[], Outcome]) -> None:
        probe = self._adapter.probe

        def run_and_look() -> Outcome:
            probe.start_timing(self._api.frame, self._request)
            try:
                outcome = work()
            finally:
                cost = probe.stop_timing()
            observations = (
                probe.after_frame(self._api.frame, self._request) if self.stop is None and self._request else None
            )
            return outcome._replace(observations=observations, cost=cost)

        outcome = self._guard.run(run_and_look, 1 + self._request.get("extra_seconds", 0.0) / self._hang_seconds.value)
        if self.stop is None:
            if self._request and (lines := probe.tracer.take_report()):
                outcome = outcome._replace(lines=lines)
            self._outcome = self._environment.with_answers(outcome)
            self.is_unrepeatable = bool(self._environment.sandbox.end_frame())
            self._api.input._clear()

    def _clock(self) -> float:
        """Return the time in seconds, which stands still while a frame is stopped at a line."""
        return time.perf_counter() - self._adapter.probe.tracer.stopped_seconds

    def _frame(self) -> Outcome:
        began = self._clock()
        self._environment.pass_time(round(self._api.dt * 1000))
        quits = not self.scenes.menus.take(self._api.input.events) and self._game.frame(self._api)
        updated = self._clock()
        if quits:
            return Outcome("ended", update_ms=(updated - began) * 1000)
        digest = self._render().digest
        self._read_cap()
        return Outcome("ran", None, digest, (updated - began) * 1000, (self._clock() - updated) * 1000)

    def _render(self) -> Outcome:
        assert self._canvas is not None
        draw = self._adapter.take_draw()
        draw._bulk = self._services.simd.path
        if self._uses_gl:
            self._api.framebuffer = self._canvas.clear_for_game()
        self._game.render(draw)
        self.scenes.menus.draw(draw)
        self._canvas.show(draw._list)
        if not self._uses_gl:
            return Outcome("ran", digest=draw._list.digest)
        self._guard.blame_gl_errors()
        return Outcome("ran", digest=partial(zlib.crc32, self._canvas.read()))

    def _render_between_frames(self) -> Outcome | None:
        """Render, and return only a hang or an exit. An exception is no failure: `render` may rely on `frame`."""
        outcome = self._guard.run(self._render)
        self._adapter.crashed_in = ()
        return outcome if outcome.state in ("hung", "ended", "blocked") else None

    def _new_scenes(self) -> Scenes:
        def finish(outcome: Outcome) -> None:
            replay = self._engine.replay
            self._engine.log.finish_streams()
            if outcome != Outcome("ran"):
                self._outcome = outcome
            elif not replay.is_applying and (replay.is_loading or not self._engine.is_running_freely):
                self.redraw()
            if self._engine.boot.busy or not (replay.is_applying or replay.is_loading):
                self._engine.poll_game()

        return Scenes(self._game, self._api, Menus(self._api, self.size), self._guard.run_long, finish)

    def _read_cap(self) -> None:
        if not isinstance(self._game.fps, numbers.Real):
            raise FatalError(f"the game's `fps` must be a number, got {self._game.fps!r}")
        self.budget_ms = fixed_delta_ms(self._game.fps)
        self.wait_ms = self.budget_ms or None
        self.wants_vsync = self._game.fps == -1

    def _notify(self, callback: Callable[[GameEngine], object]) -> object:
        """Call one of the game's event callbacks, and return its result."""
        results: list[object] = []

        def call() -> Outcome:
            results.append(callback(self._api))
            return Outcome("ran")

        outcome = self._guard.run(call)
        self._outcome = None if outcome == Outcome("ran") else outcome
        return results[0] if results else None
