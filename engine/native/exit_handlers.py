"""Keeps a native game's `atexit` functions, so that they run as it is unloaded, under the rules for its frames.

Left to Python, they would run once for each time that a replay had loaded the game, and always with real effects.
"""

import atexit
import sys
from collections.abc import Callable
from typing import Any

from ..probe.patching.patches import Patches


class ExitHandlers:
    """Takes the game's calls of `atexit.register`, until it is closed."""

    def __init__(self, is_own: Callable[[str], bool]) -> None:
        """IS_OWN tells the game's source files from libraries, whose functions are left to Python."""
        self.registered: list[tuple[Callable[..., Any], tuple[Any, ...], dict[str, Any]]] = []
        self._patches = Patches()
        real_register = atexit.register
        real_unregister = atexit.unregister

        def register(function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Any:
            if not (callable(function) and is_own(sys._getframe(1).f_code.co_filename)):
                return real_register(function, *arguments, **named)
            self.registered.append((function, arguments, named))
            return function

        def unregister(function: Callable[..., Any], /) -> None:
            self.registered = [handler for handler in self.registered if handler[0] != function]
            real_unregister(function)

        self._patches.function(atexit, "register", register)
        self._patches.function(atexit, "unregister", unregister)

    def run_next(self) -> None:
        """Remove and call the function that was registered last."""
        function, arguments, named = self.registered.pop()
        function(*arguments, **named)

    def close(self) -> None:
        self._patches.undo()
