"""Says where the code for each toolkit is. A toolkit is imported only when a game needs it."""

from __future__ import annotations

from functools import partial
from importlib import import_module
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
    from .pyxel.importing import import_with_private_sdl

    import_with_private_sdl()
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
    for module, (ready_name, home, function) in _GL_ADAPTERS.items():
        register_library(module, ready_name, partial(_install_adapters, home, function))


def _install_adapters(home: str, function: str, library: ModuleType) -> None:
    getattr(import_module(home, __package__), function)(library)


# By a library's module: a name that it has once it is ready, and our module and function that register its adapters.
_GL_ADAPTERS = {
    "OpenGL.GL": ("glClear", "..gl.views", "hide_functions"),
    "OpenGL.GLU": ("gluLookAt", "..gl.views", "hide_functions"),
    "OpenGL.GLUT": ("glutInit", "..gl.views", "hide_functions"),
    "pyglet.gl": ("glClear", "..gl.views", "hide_functions"),
    "moderngl": ("create_context", "..gl.views", "install_moderngl"),
    "glm": ("vec3", "..gl.views", "install_glm"),
    "pyglm.glm": ("vec3", "..gl.views", "install_glm"),
    "pyglet.math": ("Quaternion", ".pyglet.views.pyglet_types", "install_math"),
    "pyglet.image": ("TextureGrid", ".pyglet.views.pyglet_types", "install_images"),
    "pyglet.sprite": ("Sprite", ".pyglet.views.pyglet_types", "install_sprite"),
    "pyglet.shapes": ("Polygon", ".pyglet.views.pyglet_types", "install_shapes"),
    "pyglet.text": ("Label", ".pyglet.views.pyglet_types", "install_text"),
    "pyglet.graphics": ("ShaderGroup", ".pyglet.views.pyglet_types", "install_graphics"),
    "pyglet.window": ("FPSDisplay", ".pyglet.views.pyglet_types", "install_window"),
    "arcade": ("__version__", ".pyglet.views.arcade_types", "install"),
}
