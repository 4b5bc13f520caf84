"""Works out the command that starts a game which failed because of its working folder or its package layout."""

from __future__ import annotations

import ast
import contextlib
import importlib.util
import itertools
import os
import re
import shlex
import sys
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ..ownership import is_games_own, is_installed
from ..toolkit_table import TOOLKITS

_MAX_PARENTS = 4
_MAX_FOLDERS = 300
_MAX_SOURCES = 50
# A game library may give the missing file's name only in the message.
_PLAIN_ON_WINDOWS = re.compile(r"[\w\\/:.=+~-]+")
_MISSING_FILE = re.compile("|".join(pattern for entry in TOOLKITS.values() for pattern in entry.missing_file_patterns))


@dataclass(frozen=True)
class Launch:
    """Describes how a game is started. Without a `module`, the entry file is run as a script."""

    cwd: Path
    entry_file: Path
    module: str = ""
    function: str = ""
    arguments: tuple[str, ...] = ()
    import_folders: tuple[Path, ...] = ()  # to add to PYTHONPATH

    def command(self) -> str:
        """Return the shell command that starts the game in this way."""
        if self.function:
            words = [f"{self.module}:{self.function}"]
        else:
            words = ["-m", self.module] if self.module else [str(self.entry_file)]
        words += ["--cwd", str(self.cwd)]
        if importlib.util.find_spec("framescope") is None:  # So this is not Framescope's own interpreter.
            words += ["--python", sys.executable]
        words = ["framescope", *words, *(["--", *self.arguments] if self.arguments else [])]
        folders = [*map(str, self.import_folders), *filter(None, [os.environ.get("PYTHONPATH")])]
        return _shell_command(words, os.pathsep.join(folders) if self.import_folders else "")


def _shell_command(words: list[str], python_path: str) -> str:
    """Return the line that runs WORDS, with PYTHON_PATH if there is one. On Windows it is for the Command Prompt."""
    if sys.platform == "win32":
        command = " ".join(word if _PLAIN_ON_WINDOWS.fullmatch(word) else _in_windows_quotes(word) for word in words)
        return f'set "PYTHONPATH={python_path}" && {command}' if python_path else command
    command = shlex.join(words)
    return f"PYTHONPATH={shlex.quote(python_path)} {command}" if python_path else command


def _in_windows_quotes(word: str) -> str:
    """Quote WORD. A backslash is doubled only where it comes before a quote."""
    return '"' + re.sub(r'(\\*)("|$)', lambda found: found[1] * 2 + found[2] * 2, word) + '"'


def launch_advice(error: BaseException, launch: Launch) -> str:
    """Say why LAUNCH led to ERROR and which command works instead, or return "" if it is not to blame."""
    for cause in _causes(error):  # Many games catch the first error, and raise another or exit.
        with contextlib.suppress(OSError, ValueError):  # A folder cannot be listed, or a name is no path.
            if advice := _layout_advice(cause, launch) or _folder_advice(cause, launch):
                return advice
    return ""


def missing_module_advice(launch: Launch) -> str:
    """Return advice for when LAUNCH's module is not found. Its entry file is not used."""
    for folder in _folders_near(launch.cwd):
        is_runnable = os.path.isfile(f"{folder.joinpath(*launch.module.split('.'))}.py")
        if folder != launch.cwd and (is_runnable or _has_module(folder, f"{launch.module}.__main__")):
            return f"It is in {folder}, so start it with `{replace(launch, cwd=folder).command()}`"
    return "Choose the interpreter with --python, or the folder that holds the module with --cwd."


def _folders_near(*starts: Path) -> Iterator[Path]:
    """Yield STARTS, the folders above them, and then those inside them."""
    above = [parent for start in starts for parent in list(start.parents)[:_MAX_PARENTS]]
    inside = itertools.islice((folder for start in starts for folder in _folders_inside(start, 2)), _MAX_FOLDERS)
    return iter(dict.fromkeys([*starts, *above, *inside]))


def _has_module(folder: Path, module: str) -> bool:
    path = folder.joinpath(*module.split("."))
    return os.path.isfile(f"{path}.py") or (os.path.isdir(path) and any(path.glob("*.py")))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(10):  # The chain may be a ring.
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__


def _folder_advice(error: BaseException, launch: Launch) -> str:
    missing = _missing_file(error)
    if missing is None or not os.path.samefile(os.getcwd(), launch.cwd):  # A game that changes folder ignores --cwd.
        return ""
    if missing.is_absolute():
        # It may have been built on the working folder, but only if the game never asks where its own files are.
        if any(b"__file__" in source or b"argv[0]" in source for source in _sources(launch)):
            return ""
        missing = missing.relative_to(os.getcwd())
    if os.path.exists(launch.cwd / missing):
        return ""
    failed_in = [Path(file).parent for file in _games_files(error, launch)]
    near = _folders_near(launch.entry_file.parent, *failed_in, launch.cwd)
    if not (holders := [folder for folder in near if os.path.exists(folder / missing)]):
        return ""
    better = _moved(launch, _best_folder(holders, launch))
    return (
        f"The working folder was {launch.cwd}, but the game looks for {missing} as from {better.cwd}. "
        f"Start it with `{better.command()}`"
    )


def _missing_file(error: BaseException) -> Path | None:
    if isinstance(error, FileNotFoundError) and isinstance(error.filename, (str, bytes, os.PathLike)):
        return Path(os.fsdecode(error.filename))
    is_about_a_file = isinstance(error, OSError) or type(error).__module__.startswith(tuple(TOOLKITS))
    match = _MISSING_FILE.search(str(error)) if is_about_a_file else None
    return Path(next(filter(None, match.groups()))) if match else None


def _moved(launch: Launch, cwd: Path) -> Launch:
    """Return LAUNCH with another working folder, in which a module from the old one is still found."""
    if cwd == launch.cwd:
        return launch
    if launch.module and _has_module(launch.cwd, launch.module):
        launch = replace(launch, import_folders=(launch.cwd, *launch.import_folders))
    return replace(launch, cwd=cwd)


def _layout_advice(error: BaseException, launch: Launch) -> str:
    if not isinstance(error, ImportError) or is_installed(str(launch.entry_file)):
        return ""
    folder = launch.entry_file.parent
    files = _games_files(error, launch)
    if "attempted relative import" in str(error) and files:
        # The package must reach as far up as the dots do, and the game must be started from within it.
        failed = Path(files[-1])
        dots = max((node.level for node in _imports(failed) if isinstance(node, ast.ImportFrom)), default=1)
        root = list(failed.parents)[min(dots, len(failed.parents) - 1)]
        if failed != launch.entry_file and not _has_relative_import(launch.entry_file):
            return ""  # As a package, the game would still import that file by its plain name.
        why = "The game uses relative imports, so it must run as part of its package."
        better = _as_module(launch, _above_packages(root))
    elif isinstance(error, ModuleNotFoundError) and error.name:
        top = error.name.partition(".")[0]
        near = _folders_near(folder, launch.cwd)
        home = next((each for each in near if _could_supply(each, error.name, launch)), None)
        if home is None:
            return ""
        why = f"The game imports {top} from {home}, where Python did not look."
        if (home / top) in launch.entry_file.parents:
            better = _as_module(launch, home)
        else:
            better = replace(launch, import_folders=(home,))
    else:
        return ""
    if better is None or better == launch:
        return ""
    cwd = _best_folder([better.cwd, launch.cwd, folder, *folder.parents[:_MAX_PARENTS]], launch)
    return f"{why} Start it with `{_moved(better, cwd).command()}`"


def _could_supply(folder: Path, module: str, launch: Launch) -> bool:
    """Whether importing from FOLDER would find MODULE, and that is the game's own rather than a namesake."""
    top = folder / module.partition(".")[0]
    if str(folder) in sys.path or not _has_module(folder, module):
        return False
    if top.name in sys.stdlib_module_names:
        return False
    # A folder of scripts that is named after a library may hold the game, and is still not what it imports.
    is_only_a_folder = top.is_dir() and not (top / "__init__.py").exists() and module == top.name
    return not is_only_a_folder or any(_has_module(folder, name) for name in _inner_imports(launch, top.name))


def _inner_imports(launch: Launch, package: str) -> Iterator[str]:
    """The names inside PACKAGE that the entry file imports."""
    for node in _imports(launch.entry_file):
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        names = [prefix[:-1], *(prefix + alias.name for alias in node.names)]
        yield from (name for name in names if name.startswith(f"{package}."))


def _as_module(launch: Launch, root: Path) -> Launch | None:
    """Return LAUNCH as `-m` from ROOT, or None if the folders between have names that no module can have."""
    parts = list(launch.entry_file.with_suffix("").relative_to(root).parts)
    if any("." in part for part in parts):
        return None
    if parts[-1] == "__init__" or (parts[-1] == "__main__" and not launch.function):
        parts.pop()
    folder = launch.entry_file.parent
    # A script finds its neighbours by their plain names, and a module does not.
    plain = [name.partition(".")[0] for name in _absolute_imports(launch.entry_file)]
    needs_folder = any(name != parts[0] and _has_module(folder, name) for name in plain)
    return replace(launch, cwd=root, module=".".join(parts), import_folders=(folder,) if needs_folder else ())


def _above_packages(folder: Path) -> Path:
    while (folder / "__init__.py").is_file() and folder.parent != folder:
        folder = folder.parent
    return folder


def _best_folder(folders: list[Path], launch: Launch) -> Path:
    """Return the first of FOLDERS from which the most paths that are written in the game's source exist."""
    texts = {
        node.value
        for source in _sources(launch)
        for node in _nodes(source)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    }
    paths = [text for text in texts if text.strip("./") and len(text) < 200 and not _is_code(text, launch)]
    return max(folders, key=lambda folder: sum(os.path.exists(folder / path) for path in paths))


def _is_code(text: str, launch: Launch) -> bool:
    """Return whether TEXT names source rather than data. A title is often the name of the game's own package."""
    return text.endswith(".py") or text in launch.entry_file.parts


def _games_files(error: BaseException, launch: Launch) -> list[str]:
    files = (frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__))
    return [file for file in files if is_games_own(file, str(launch.entry_file))]


def _sources(launch: Launch) -> Iterator[bytes]:
    """Yield the source of the entry file, of the files beside it, and of the game's imported modules."""
    namespaces = [vars(module) for module in list(sys.modules.values()) if type(module) is type(sys)]
    loaded = [Path(file) for each in namespaces if type(file := each.get("__file__")) is str]
    loaded = [file for file in loaded if is_games_own(str(file), "") and launch.entry_file.parent in file.parents]
    files = dict.fromkeys([launch.entry_file, *loaded, *sorted(launch.entry_file.parent.glob("*.py"))])
    return (file.read_bytes() for file in list(files)[:_MAX_SOURCES] if file.is_file())


def _nodes(source: bytes) -> Iterator[ast.AST]:
    try:
        return ast.walk(ast.parse(source))
    except (SyntaxError, ValueError, RecursionError):
        return iter(())


def _imports(file: Path) -> list[ast.Import | ast.ImportFrom]:
    return [node for node in _nodes(file.read_bytes()) if isinstance(node, (ast.Import, ast.ImportFrom))]


def _has_relative_import(file: Path) -> bool:
    return any(isinstance(node, ast.ImportFrom) and node.level for node in _imports(file))


def _absolute_imports(file: Path) -> Iterator[str]:
    for node in _imports(file):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif node.module and not node.level:
            yield node.module


def _folders_inside(folder: Path, depth: int) -> Iterator[Path]:
    try:
        names = sorted(name for name in os.listdir(folder) if not name.startswith((".", "__")))
    except OSError:
        return
    inner = [folder / name for name in names if os.path.isdir(folder / name)]
    yield from inner
    if depth > 1:
        for child in inner:
            yield from _folders_inside(child, depth - 1)
