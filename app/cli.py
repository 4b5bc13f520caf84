"""The `framescope` command."""

import faulthandler
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from .arguments import Arguments, UsageError, parse_arguments
from .locate import locate, unpack
from .recordings import choose_seed
from .relaunch import start_again

_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return the exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    faulthandler.enable()
    for stream in (sys.stdout, sys.stderr):
        if sys.platform == "win32" and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # As replies are, in a pipe or a file too.
    try:
        if words == ["doctor"]:
            from .doctor import run_doctor

            return run_doctor()
        if words[:1] == ["mcp"]:
            from .mcp.main import run_mcp

            return run_mcp(words[1:])
        if words == ["dap"]:
            from .dap.main import run_adapter

            return run_adapter()
        status = _run(parse_arguments(words), words)
    except UsageError as error:
        print(f"framescope: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        status = _INTERRUPTED
    _exit_if_threads_remain(status)
    return status


def _exit_if_threads_remain(status: int) -> None:
    """Exit at once if a native game has threads running, because Python would wait for them for ever."""
    import threading

    if any(not thread.daemon for thread in threading.enumerate() if thread is not threading.current_thread()):
        from framescope.engine.probe.host.shutdown import finish_up

        finish_up()
        os._exit(status)


def _run(arguments: Arguments, words: list[str]) -> int:
    if arguments.mode == "attach":
        from .runners.attach import run_attached

        return run_attached(arguments)
    spec = unpack(locate(arguments))
    seed = choose_seed(arguments)
    start_folder = Path.cwd()
    if not spec.capabilities.has_own_process and os.environ.get("PYTHONHASHSEED") != str(seed):
        # A native game shares our interpreter, whose string hashing can be seeded only as it starts.
        seed_option = ["--seed", str(seed)] if arguments.seed is None else []
        options_start = 1 if arguments.mode == "play" else 0
        seeded = [*words[:options_start], *seed_option, *words[options_start:]]
        start_again(seeded, PYTHONHASHSEED=str(seed))
    if arguments.headless:
        from .runners.headless import run_headless

        return run_headless(arguments, spec, seed, start_folder)
    if arguments.mode == "play":
        from .runners.play import run_standalone

        return run_standalone(arguments, spec, seed, start_folder)
    from .runners.windowed import run_in_window

    return run_in_window(arguments, spec, seed, start_folder)
