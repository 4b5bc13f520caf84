"""Chooses the sandbox's calls on this operating system. `posix/` and `windows/` have the same modules and functions."""

import sys

if sys.platform == "win32":
    from .windows import descriptors, paths, processes, sockets
else:
    from .posix import descriptors, paths, processes, sockets

__all__ = ["descriptors", "paths", "processes", "sockets"]
