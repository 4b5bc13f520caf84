"""Tells the calls that a library makes for its own needs from those that act on the world for the game."""

from __future__ import annotations

from .context import Context

# They run programs that only look at the machine: to list its fonts, find a shared library or name its processor.
_ONLY_LOOKING = {
    "pygame.sysfont",
    "ctypes.util",
    "platform",
    "uuid",
    "_osx_support",
    "cpuinfo.cpuinfo",
    "matplotlib.font_manager",
    "numpy.testing._private.utils",
}
_STARTING_WORKERS = ("multiprocessing.", "joblib.externals.loky.")


def is_for_workers(context: Context) -> bool:
    """Whether `multiprocessing` is starting a worker or talking to one. A worker's own task does not count."""
    for frame in context.callers():
        module = str(frame.f_globals.get("__name__"))
        if module.startswith(_STARTING_WORKERS):
            return frame.f_code.co_name not in ("run", "worker", "mapstar", "starmapstar", "_process_worker")
    return False


def is_harmless_helper(context: Context) -> bool:
    """Whether a library is finding out about the machine, as it does when asked for a font or when it is imported."""
    for frame in context.callers():
        module = str(frame.f_globals.get("__name__"))
        if module == "webbrowser":
            return frame.f_code.co_name == "register_standard_browsers"  # It asks which one is the default.
        if context.is_own(frame.f_code.co_filename):
            return False
        if module in _ONLY_LOOKING or (frame.f_code.co_name == "<module>" and module != "__main__"):
            return True
    return False
