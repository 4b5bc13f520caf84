"""Pauses the garbage collector while a syntax tree is built and searched."""

import gc


class CollectorPaused:
    """A tree is many small objects and no garbage, so a collection that it set off would be wasted."""

    def __enter__(self) -> None:
        self._was_enabled = gc.isenabled()
        gc.disable()

    def __exit__(self, *_: object) -> None:
        if self._was_enabled:
            gc.enable()
