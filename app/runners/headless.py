"""Runs the +commands with no window, as fast as they go."""

import gc
import select
import time
from pathlib import Path

from framescope.engine.core.engine import Tick
from framescope.engine.core.spec import GameSpec
from framescope.engine.session.session import Session
from framescope.engine.session.settings import Owner, Settings

from ..arguments import Arguments
from ..quit_requests import on_quit_request
from ..recordings import recording_settings
from .headless_gl import headless_context
from .qt_start import refuse
from .script_runner import ScriptRunner, Terminal


def run_headless(
    arguments: Arguments, spec: GameSpec, seed: int, start_folder: Path, owner: Owner | None = None
) -> int:
    """Run the game's +commands, and return the exit status. With an OWNER, go on until that client leaves."""
    terminal = Terminal(arguments.json, show_results=True)
    runner = ScriptRunner(arguments.commands, terminal)
    is_scripted = owner is not None and not owner.real_time  # Its owner is a program, with no console.
    settings = Settings(
        spec,
        seed,
        start_folder,
        headless_context,
        headless=True,
        log_sinks=[] if owner else [terminal.log],
        boot_sets=runner.boot_sets,
        command_names=runner.names,
        breaks=arguments.breaks,
        standalone=arguments.mode == "play",
        dedicated=arguments.dedicated,
        reads_standard_input=owner is None or is_scripted,
        owner=owner,
        **recording_settings(arguments, spec, start_folder),
    )
    session = Session(settings)
    gc.freeze()  # Otherwise a collection in a native game's frame would scan Framescope's objects too.
    engine = session.engine
    terminal.follow(session)
    if owner is not None:
        on_quit_request(lambda: session.target.send("quit"))
        if session.server is None:
            return refuse(engine.boot.failure)
    try:
        while not engine.quit_requested:
            tick = engine.tick()
            if owner is None and runner.finished and not engine.is_booting and not engine.buffer.busy:
                break
            if is_scripted and runner.first_error and engine.failure is None:
                engine.fail(runner.first_error)  # The owner would not hear of it otherwise.
            if not runner.advance(engine):
                wait_for(tick)
        runner.abandon(engine.frame)
    finally:
        session.close()
    return int(runner.any_failed or engine.ever_failed)


def wait_for(tick: Tick) -> None:
    """Sleep until the engine's next tick is due."""
    if tick.wait_ms and tick.wake_on:
        select.select(tick.wake_on, (), (), tick.wait_ms / 1000)
    elif tick.wait_ms:
        time.sleep(tick.wait_ms / 1000)
