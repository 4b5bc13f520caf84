"""A native game's log handlers. Its process does not go back with it, so they must be taken away by hand."""

import sys
from typing import Any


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
