"""Runs the +commands with no window, as fast as they go."""

import gc
import select
import time
from pathlib import Path

from framescope.engine.core.engine import Tick
from framescope.engine.core.spec import GameSpec
from framescope.engine.session.session import Session
from framescope.engine.session.settings import Settings

from ..arguments import Arguments
from ..recordings import recording_settings
from .headless_gl import headless_context
from .script_runner import ScriptRunner, Terminal


def run_headless(arguments: Arguments, spec: GameSpec, seed: int, start_folder: Path) -> int:
    """Run the game's +commands, and return the exit status."""
    terminal = Terminal(arguments.json, show_results=True)
    runner = ScriptRunner(arguments.commands, terminal)
    settings = Settings(
        spec,
        seed,
        start_folder,
        headless_context,
        headless=True,
        log_sinks=[terminal.log],
        boot_sets=runner.boot_sets,
        command_names=runner.names,
        breaks=arguments.breaks,
        standalone=arguments.mode == "play",
        dedicated=arguments.dedicated,
        reads_standard_input=True,
        **recording_settings(arguments, spec, start_folder),
    )
    session = Session(settings)
    gc.freeze()  # Otherwise a collection in a native game's frame would scan Framescope's objects too.
    engine = session.engine
    terminal.follow(session)
    try:
        while not engine.quit_requested:
            tick = engine.tick()
            if runner.finished and not engine.is_booting and not engine.buffer.busy:
                break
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
