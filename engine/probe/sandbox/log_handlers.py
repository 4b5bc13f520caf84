"""Removes a game's log handlers when it goes back in place, since `logging` keeps them outside the game's state."""

import sys
from typing import Any


def log_handlers() -> set[tuple[Any, Any]]:
    """Return each standard handler that is installed, with its logger."""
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
    """Close and remove all the handlers except those in BUT. The replay will add them again."""
    for logger, handler in log_handlers() - but:
        logger.removeHandler(handler)
        handler.close()
