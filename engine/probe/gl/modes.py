"""Sets the process up for the place where the game's OpenGL is to draw."""

from __future__ import annotations

import glob
import os
import sys

from ..protocol import GLMode

HAS_PBUFFERS = sys.platform == "linux"

_SOFTWARE_RENDERERS = ("llvmpipe", "softpipe")
_FOR_FORKS = {
    "LIBGL_ALWAYS_SOFTWARE": "1",
    "GALLIUM_DRIVER": "llvmpipe",
    "LP_NUM_THREADS": "0",  # A fork would wait for ever for threads that it does not have.
    "MESA_SHADER_CACHE_DISABLE": "true",  # The cache has a thread too, and files that all the forks would share.
}


def is_software(renderer: str) -> bool:
    """Return whether RENDERER, as the driver names itself, is one of Mesa's that use no GPU."""
    return renderer.startswith(_SOFTWARE_RENDERERS)


def prepare(mode: GLMode) -> None:
    """Set the environment variables that the drivers read as they are loaded."""
    if mode == "software":
        os.environ.update(_FOR_FORKS)
        # Another vendor's library would open its device as soon as it was asked for one.
        if mesa := glob.glob("/usr/share/glvnd/egl_vendor.d/*mesa*.json"):
            os.environ["__EGL_VENDOR_LIBRARY_FILENAMES"] = mesa[0]
