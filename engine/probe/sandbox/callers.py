"""Tells the calls that a library makes for its own needs from those that act on the world for the game."""

from __future__ import annotations

from .context import Context

# These run programs that only look at the machine: to list its fonts, find a shared library or name its processor.
_QUERYING_MODULES = {
    "pygame.sysfont",
    "ctypes.util",
    "platform",
    "uuid",
    "_osx_support",
    "cpuinfo.cpuinfo",
    "matplotlib.font_manager",
    "numpy.testing._private.utils",
}
_WORKER_PACKAGES = ("multiprocessing.", "joblib.externals.loky.")


def is_multiprocessing_call(context: Context) -> bool:
    """Return whether `multiprocessing` is starting a worker or talking to one. A worker's task does not count."""
    for frame in context.callers():
        module = str(frame.f_globals.get("__name__"))
        if module.startswith(_WORKER_PACKAGES):
            return frame.f_code.co_name not in ("run", "worker", "mapstar", "starmapstar", "_process_worker")
    return False


def is_library_query(context: Context, counts_imports: bool = True) -> bool:
    """Return whether a library is inspecting the machine, as when it is asked for a font.

    With COUNTS_IMPORTS, all that a library does while it is imported is taken for that.
    """
    for frame in context.callers():
        module = str(frame.f_globals.get("__name__"))
        if module == "webbrowser":
            return frame.f_code.co_name == "register_standard_browsers"  # It asks which one is the default.
        if context.is_own(frame.f_code.co_filename):
            return False
        if module in _QUERYING_MODULES or (
            counts_imports and frame.f_code.co_name == "<module>" and module != "__main__"
        ):
            return True
    return False
