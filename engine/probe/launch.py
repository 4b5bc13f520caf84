"""The script that a hosted game's interpreter runs. It loads this package by path and hands over to it."""

import sys


def _main() -> None:
    if not getattr(sys.flags, "safe_path", False):
        del sys.path[0]  # This folder has a `pygame` of its own, which would hide the real one.
    if tuple(sys.version_info) < (3, 10):
        sys.exit("Framescope needs Python 3.10 or later to host a game. Choose another with --python.")
    import importlib
    import importlib.util
    import os

    folder = os.path.dirname(os.path.abspath(__file__))
    spec = importlib.util.spec_from_file_location("_framescope_probe", os.path.join(folder, "__init__.py"))
    assert spec is not None
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    importlib.import_module(spec.name + ".host").main(*map(int, sys.argv[1:]))


if __name__ == "__main__":
    _main()
