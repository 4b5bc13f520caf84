"""The files that a native game has open for writing. Its process does not go back with it, so they need seeing to."""

import contextlib
import os
import sys
from typing import Any

from ..probe.files import GameFiles


def log_handlers() -> set[tuple[Any, Any]]:
    """`logging` keeps them in its own state, with their files open. Each comes with its logger."""
    if (logging := sys.modules.get("logging")) is None:
        return set()
    loggers = [logging.root, *logging.root.manager.loggerDict.values()]
    return {
        (logger, handler)
        for logger in loggers
        for handler in getattr(logger, "handlers", ())
        if type(handler).__module__ in ("logging", "logging.handlers") and not isinstance(handler, logging.NullHandler)
    }


def remove_log_handlers(but: set[tuple[Any, Any]]) -> None:
    """The game is going to add them again."""
    for logger, handler in log_handlers() - but:
        logger.removeHandler(handler)
        handler.close()


def flush_all(files: GameFiles) -> None:
    for file in list(files.opened):
        with contextlib.suppress(OSError, ValueError):
            file.flush()
    files.end_frame()


def move_into_shadow(files: GameFiles) -> None:
    """After a rewind. One that was opened later than the frame that has been gone back to is closed."""
    for file, path in list(files.opened.items()):
        with contextlib.suppress(OSError, ValueError):
            if path not in files.written:
                file.close()
                continue
            descriptor, shadow = file.fileno(), os.open(files.shadow.take_in(path), os.O_RDWR | os.O_CREAT, 0o666)
            os.dup2(shadow, descriptor, inheritable=False)
            os.close(shadow)
            file.seek(0, os.SEEK_END)
