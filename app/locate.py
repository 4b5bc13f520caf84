"""Finds the game that the command line names, and detects its kind without running any of it."""

import importlib.util
import os
import re
import shutil
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from typing import cast

from framescope.engine.core.capabilities import GameKind
from framescope.engine.core.errors import near_matches
from framescope.engine.core.spec import BUNDLED_PACKAGE, GameSpec
from framescope.engine.probe.host.launch_advice import Launch, missing_module_advice
from framescope.engine.probe.toolkit_table import OTHER_TOOLKITS, TOOLKITS

from .arguments import Arguments, UsageError
from .find_toolkit import is_native, package_folder, toolkit_of

_DEMO = "platformer"
_APP_ENDINGS = (".pyxapp", ".zip")  # pyxel plays both.
_MODULE = r"[^./\\:\0]+(?:\.[^./\\:\0]+)*"  # Python runs a module of any name, even one that `import` cannot spell.
# Where an environment has its interpreter. On Windows, conda's has it at the top.
_INTERPRETERS = ("Scripts/python.exe", "python.exe") if sys.platform == "win32" else ("bin/python",)
_PROGRAM_ENDING = ".exe" if sys.platform == "win32" else ""


def locate(arguments: Arguments) -> GameSpec:
    """Return the game's `GameSpec`. Raise `UsageError` if it cannot be found."""
    cwd = Path(arguments.cwd or ".").absolute()
    if not os.path.isdir(cwd):
        raise UsageError(f"--cwd {arguments.cwd}: there is no such folder.")
    arguments = _without_pyxels_runner(arguments, cwd)
    script, module, function = _entry_point(arguments, cwd)
    game_folder = script.parent if script else cwd
    python = _interpreter(arguments.python, game_folder)
    entry_file = script or _find_module(module, cwd, as_main=not function)
    if entry_file is None and python == Path(sys.executable):
        raise UsageError(_no_module(Launch(cwd, cwd, module, function, arguments.game_arguments)))
    spec = GameSpec("pygame", cwd, python, script, module, function, entry_file, arguments.game_arguments)
    if script is not None and script.suffix.lower() in _APP_ENDINGS:
        from .pyxel_apps import check_app

        check_app(script)
        return spec._replace(kind="pyxel", archive=script)
    if entry_file is not None and not arguments.toolkit and is_native(entry_file):
        if arguments.python and python != Path(sys.executable):
            raise UsageError("--python is for hosted games. A native game runs in Framescope's own interpreter.")
        return spec._replace(kind="native")
    toolkit = arguments.toolkit or _find_toolkit(spec)
    if toolkit in OTHER_TOOLKITS:
        return spec._replace(unsupported_toolkit=OTHER_TOOLKITS[toolkit])
    return spec._replace(kind=cast(GameKind, toolkit), is_toolkit_named=bool(arguments.toolkit))


def unpack(spec: GameSpec) -> GameSpec:
    """Return SPEC ready to run. `locate` leaves an archive as it is, because it is also used only to check a game."""
    if spec.archive is None:
        return spec
    from .pyxel_apps import unpack_app

    return unpack_app(spec, spec.archive)


def _without_pyxels_runner(arguments: Arguments, cwd: Path) -> Arguments:
    """Name the game directly in place of `-m pyxel -- play APP`, `run SCRIPT` or `watch FOLDER SCRIPT`."""
    match arguments.module, arguments.game_arguments:
        case "pyxel", ("play", file):
            ending = ".pyxapp"
        case "pyxel", ("run", file) | ("watch", _, file):
            ending = ".py"
        case _:
            return arguments
    game = str(cwd / (file if Path(file).suffix else file + ending))
    return arguments._replace(game=game, module=None, game_arguments=(), toolkit="pyxel")


def _find_toolkit(spec: GameSpec) -> str:
    if spec.script is not None:
        return toolkit_of(spec.script, spec.script.parent)
    package = spec.module.partition(".")[0]
    if package in TOOLKITS and not any(spec.cwd.glob(f"{package}*")):  # One of the toolkit's own examples or tools.
        return package
    entry_file = spec.entry_file
    if entry_file is None and (folder := package_folder(spec.python, package, spec.cwd)) is not None:
        entry_file = _find_module(spec.module, folder, as_main=not spec.function)
    if entry_file is None:
        return "pygame"
    return toolkit_of(entry_file, spec.cwd, next((each for each in entry_file.parents if each.name == package), None))


def _entry_point(arguments: Arguments, cwd: Path) -> tuple[Path | None, str, str]:
    if arguments.module is not None:
        if not re.fullmatch(_MODULE, arguments.module):
            raise UsageError(f"-m {arguments.module}: that is not a module's name. Give a file without -m.")
        return None, arguments.module, ""
    game = arguments.game
    if game is None:
        return None, f"{BUNDLED_PACKAGE}.{_DEMO}", ""
    for base in dict.fromkeys((Path.cwd(), cwd)):
        path = Path(os.path.abspath(base / game))
        for candidate in (path, Path(f"{path}.py"), path / "__main__.py", path / "main.py"):
            if os.path.isfile(candidate):
                return candidate.resolve(), "", ""
    if match := re.fullmatch(rf"({_MODULE}):(\w+)", game):
        return None, match[1], match[2]
    if game.isidentifier() and not os.path.isdir(game) and _find_module(f"{BUNDLED_PACKAGE}.{game}", cwd, as_main=True):
        return None, f"{BUNDLED_PACKAGE}.{game}", ""
    path = Path(os.path.abspath(game))
    if os.path.isdir(path):
        raise UsageError(f"the folder {game} has no __main__.py or main.py. Name the game's script instead.")
    neighbours = (file.name for file in path.parent.glob("*.py")) if os.path.isdir(path.parent) else ()
    hint = near_matches(path.name, neighbours) or ". Check the path, or use -m for a module."
    raise UsageError(f"cannot find the game {game} (looked for {path}){hint}")


def _interpreter(chosen: str | None, game_folder: Path) -> Path:
    """Return the game's interpreter. Links are not resolved, because a virtual environment's is a link."""
    folders = [Path(chosen)] if chosen else [game_folder / ".venv", game_folder / "venv"]
    for folder in folders:
        for inside in _INTERPRETERS:
            if os.path.isfile(folder / inside):
                return (folder / inside).absolute()
    if not chosen:
        return Path(sys.executable)
    if found := shutil.which(chosen) or shutil.which(chosen + _PROGRAM_ENDING):
        return Path(found).absolute()
    raise UsageError(f"--python {chosen}: there is no such program. Give the path of a Python interpreter.")


def _find_module(module: str, cwd: Path, as_main: bool) -> Path | None:
    """Find a module as the import system would, but without importing its packages."""
    top, *inner = module.split(".")
    if top == "framescope" and inner:  # Our own folders may be installed as links to a checkout.
        spec = importlib.util.find_spec(f"{top}.{inner.pop(0)}")
    else:
        spec = PathFinder.find_spec(top, [str(cwd), *sys.path]) or importlib.util.find_spec(top)
    for part in inner:
        if spec is not None:
            spec = PathFinder.find_spec(part, list(spec.submodule_search_locations or ()))
    if spec is not None and as_main and spec.submodule_search_locations is not None:
        spec = PathFinder.find_spec("__main__", list(spec.submodule_search_locations))
    return Path(spec.origin) if spec is not None and spec.origin and spec.has_location else None


def _no_module(launch: Launch) -> str:
    package = launch.module.partition(".")[0]
    if package in TOOLKITS and importlib.util.find_spec(package) is None:
        install = f"{sys.executable} -m pip install {TOOLKITS[package].distribution}"
        return f"{package} is not installed. Run `{install}`, or choose --python."
    return f"{sys.executable} has no module named {launch.module} that can be run. {missing_module_advice(launch)}"
