"""Notes where a captured frame reaches a surface's pixels in a way that the capture cannot follow."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from pygame import Surface

from ....draw_report import AccessRecord
from .pixels import Store

# By module, or "" for `Surface`'s methods: those that only read, and those that may write too.
READERS = {
    "": ("get_at", "get_at_mapped"),
    "pygame.image": ("tobytes", "tostring"),
    "pygame.mask": ("from_surface", "from_threshold"),
    "pygame.pixelcopy": ("surface_to_array",),
    "pygame.transform": ("chop",),
}
WRITERS = {
    "": ("get_view", "get_buffer", "premul_alpha_ip", "set_palette", "set_palette_at"),
    "pygame.transform": ("laplacian", "threshold", "average_surfaces"),
}


class Accesses:
    """Stores the latest untracked read and write of each surface."""

    def __init__(self) -> None:
        self._latest: dict[tuple[int, bool], tuple[Surface, str, int]] = {}  # by surface, and whether it writes

    def note(self, what: str, arguments: Iterable[Any], may_write: bool, after: int) -> None:
        """Note that the function WHAT was given the surfaces among ARGUMENTS, AFTER that many draw calls."""
        for argument in arguments:
            for candidate in argument if type(argument) in (list, tuple) else [argument]:
                if isinstance(candidate, Surface):
                    root = Surface.get_abs_parent(candidate)
                    self._latest[id(root), may_write] = root, what, after

    def report(self, store: Store, calls: int) -> list[AccessRecord]:
        """Return the accesses to surfaces that the frame drew on. A locked surface has an older pixel array on it."""
        self.note("a pixel array that the game keeps", filter(_is_locked, store.roots()), True, calls)
        rows: list[AccessRecord] = []
        for (_, may_write), (root, what, after) in self._latest.items():
            index = store.index_of(root)
            if index is not None:
                rows.append({"what": what, "surface": index, "after": after, "may_write": may_write})
        return rows


def _is_locked(surface: Surface) -> bool:
    try:
        return Surface.get_locked(surface)
    except RuntimeError:  # Its display has been closed.
        return False
