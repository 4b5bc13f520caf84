"""The script that a hosted game's interpreter runs. It loads this package by path and hands over to it."""

import sys


def _main() -> None:
    if not getattr(sys.flags, "safe_path", False):
        del sys.path[0]  # This folder's packages must not hide the game's.
    if tuple(sys.version_info) < (3, 10):
        sys.exit("Framescope needs Python 3.10 or later to host a game. Choose another with --python.")
    _load("main").main(sys.argv[1:])


def _load(module: str):  # type: ignore[no-untyped-def]
    import importlib
    import importlib.util
    import os

    folder = os.path.dirname(os.path.abspath(__file__))
    spec = importlib.util.spec_from_file_location("_framescope_probe", os.path.join(folder, "__init__.py"))
    assert spec is not None
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    return importlib.import_module(f"{spec.name}.{module}")


if __name__ == "__main__":
    _main()
elif __name__ == "__framescope_worker__":  # in a process that the game has spawned with `multiprocessing`
    _load("sandbox.workers").join(globals()["WORKER_SETTINGS"])
