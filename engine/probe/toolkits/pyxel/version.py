"""Checks that this version of pyxel can be hosted, before any of the hooks need it."""

from __future__ import annotations

import sys

import pyxel

from ...host.unsupported import LaunchError

_OLDEST = "2.9.5"  # Before that, a load frees the old banks while there are still handles to them.
_NEWEST = "2.9.9"
_NEEDED = ("set_btn", "set_mouse_pos", "set_input_text", "resize", "reset", "load_pal", "gen_bgm", "pyxel_binding")


def require_supported_version() -> None:
    """Raise `LaunchError` unless pyxel can run with no window, and has all that the hooks use."""
    version = getattr(pyxel, "VERSION", None) or getattr(pyxel, "PYXEL_VERSION", "of an unknown version")
    has_headless = "headless" in (getattr(getattr(pyxel, "init", None), "__text_signature__", None) or "")
    if not has_headless:
        problem = "cannot run without a window of its own"
    elif not all(name in vars(pyxel) for name in _NEEDED) or not _are_handles_understood():
        problem = "is not supported"
    else:
        return
    raise LaunchError(
        f"{sys.executable} has pyxel {version}, which {problem}. Framescope hosts pyxel {_OLDEST} and later, and is "
        f"tested up to {_NEWEST}. Run `{sys.executable} -m pip install pyxel=={_NEWEST}`, or choose another "
        "interpreter with --python."
    )


def _are_handles_understood() -> bool:
    from .handles import are_handles_understood  # It cannot be imported with the oldest versions.

    return are_handles_understood()
