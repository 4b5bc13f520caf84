"""Says where the code for each toolkit is. A toolkit is imported only when a game needs it."""

from __future__ import annotations

from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING

from ..objects.libraries import register_library

if TYPE_CHECKING:  # A native game needs the type adapters, but none of the host.
    from ..host.toolkit import Toolkit, ToolkitLoader


def _load_pygame() -> type[Toolkit]:
    from .pygame.toolkit import PygameToolkit

    return PygameToolkit


def _load_pyglet(name: str) -> type[Toolkit]:
    from .pyglet.toolkit import load

    return load(name)


def _load_pyxel() -> type[Toolkit]:
    from .pyxel.version import require_supported_version

    require_supported_version()
    from .pyxel.toolkit import PyxelToolkit

    return PyxelToolkit


def _install_pygame_adapters(_: ModuleType) -> None:
    from .pygame import input_reads, views

    views.install()
    input_reads.install()


# It has the same keys as `TOOLKITS`.
LOADERS: dict[str, ToolkitLoader] = {
    "pygame": _load_pygame,
    "pyglet": partial(_load_pyglet, "pyglet"),
    "arcade": partial(_load_pyglet, "arcade"),
    "pyxel": _load_pyxel,
}


def register_type_adapters() -> None:
    """Have each toolkit's types shown properly, once a game of any kind has imported that toolkit."""
    register_library("pygame.sprite", "Sprite", _install_pygame_adapters)
