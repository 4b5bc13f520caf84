"""Puts a game's logging back when it goes back in place, since `logging` keeps that outside the game's state."""

import sys
from typing import Any


def log_handlers() -> set[tuple[Any, Any]]:
    """Return each standard handler that is installed, with its logger."""
    if (logging := sys.modules.get("logging")) is None:
        return set()
    return {
        (logger, handler)
        for logger in _loggers()
        for handler in getattr(logger, "handlers", ())
        if type(handler).__module__ in ("logging", "logging.handlers") and not isinstance(handler, logging.NullHandler)
    }


def remove_log_handlers(but: set[tuple[Any, Any]]) -> None:
    """Close and remove all the handlers except those in BUT. The replay will add them again."""
    for logger, handler in log_handlers() - but:
        logger.removeHandler(handler)
        handler.close()


def log_levels() -> dict[Any, int]:
    """Return the level of each logger."""
    return {logger: logger.level for logger in _loggers() if hasattr(logger, "level")}


def restore_logging(levels: dict[Any, int]) -> None:
    """Give the loggers their LEVELS, and have a handler whose file has been closed open it when it next writes."""
    for logger, level in levels.items():
        if logger.level != level:
            logger.setLevel(level)
    for _, handler in log_handlers():
        if isinstance(handler, sys.modules["logging"].FileHandler) and handler.stream and handler.stream.closed:
            handler.stream = None


def _loggers() -> list[Any]:
    """Return the loggers, and the placeholders among them."""
    logging = sys.modules.get("logging")
    return [] if logging is None else [logging.root, *logging.root.manager.loggerDict.values()]
