"""Hooks the standard library's file functions, so that the game's calls go through `GameFiles`."""

from __future__ import annotations

import builtins
import contextlib
import io
import os
import sys
from collections.abc import Callable
from types import BuiltinFunctionType
from typing import Any

from ..patching.patches import Patches
from .file_states import describe
from .files import Access, GameFiles
from .folder_hooks import chdir_hook, getcwd_hook, listing_hook, rmdir_hook
from .redirect import file_operation, locate, reporting_paths, resolve_path, set_hooked_files, watched_files
from .spellings import usual
from .system import descriptors

# Each function's access to its one path, and whether it follows a link there.
_ONE_PATH_FUNCTIONS: dict[str, tuple[Access, bool]] = {
    "stat": ("look", True),
    "lstat": ("look", False),
    "access": ("look", True),
    "readlink": ("look", False),
    "getxattr": ("look", True),
    "listxattr": ("look", True),
    "remove": ("replace", False),
    "unlink": ("replace", False),
    "mkdir": ("change", False),
    "mkfifo": ("change", False),
    "mknod": ("change", False),
    "truncate": ("change", True),
    "chmod": ("append", True),  # These leave the contents alone.
    "lchmod": ("append", False),
    "chown": ("append", True),
    "lchown": ("append", False),
    "chflags": ("append", True),
    "lchflags": ("append", False),
    "utime": ("append", True),
    "setxattr": ("append", True),
    "removexattr": ("append", True),
}
# Whether each follows a link. On Windows they are in C, and bypass `os.stat`.
_PATH_TESTS = {"exists": True, "isfile": True, "isdir": True, "lexists": False, "islink": False, "isjunction": False}
# These take references to the functions as they are imported.
_EARLY_IMPORTERS = ("bz2", "tarfile", "tokenize", "glob", "pathlib", "pathlib._local", "pathlib._os", "tempfile")

_real_open = os.open


def redirected(path: Any, writes: bool = False) -> Any:
    """Return the path to give a C library instead of PATH, which it will read, or with WRITES overwrite."""
    return locate(path, "replace" if writes else "read")


def watch_files(files: GameFiles, patches: Patches) -> None:
    """Hook `open` and the file functions of `os`, so that the game's calls go through FILES."""
    replacements = {}  # each installed hook, by the id of the function that it replaced
    for (module, name), hook in _hooks().items():
        real = getattr(module, name)
        patches.function(module, name, hook)
        replacements[id(real)] = getattr(module, name)
    for supported in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks, os.supports_effective_ids):
        supported |= {replacements[id(real)] for real in supported if id(real) in replacements}
    _replace_references(replacements, patches)
    set_hooked_files(files)
    patches.on_undo(lambda: set_hooked_files(None))


def _hooks() -> dict[tuple[Any, str], Callable[..., Any]]:
    """Return the hook for each module and function name."""
    open_hook = _open_hook(io.open)
    hooks: dict[tuple[Any, str], Callable[..., Any]] = {
        (builtins, "open"): open_hook,
        (io, "open"): open_hook,
        (os, "open"): _os_open,
        (os, "rename"): _two_path_hook(os.rename, is_move=True),
        (os, "replace"): _two_path_hook(os.replace, is_move=True),
        (os, "link"): _two_path_hook(os.link, is_move=False),
        (os, "symlink"): _symlink_hook(os.symlink),
        (os, "listdir"): listing_hook(os.listdir, gives_entries=False),
        (os, "scandir"): listing_hook(os.scandir, gives_entries=True),
        (os, "rmdir"): rmdir_hook(os.rmdir),
        (os, "chdir"): chdir_hook(os.chdir),
        (os, "getcwd"): getcwd_hook(os.getcwd),
        (os, "getcwdb"): getcwd_hook(os.getcwdb),
    }
    for name, (access, follows) in _ONE_PATH_FUNCTIONS.items():
        if hasattr(os, name):
            hooks[os, name] = _one_path_hook(name, access, follows)
    for name, follows in _PATH_TESTS.items():
        test = getattr(os.path, name, None)
        if isinstance(test, BuiltinFunctionType):
            hooks[os.path, name] = _path_test_hook(test, follows)
    return hooks


def _replace_references(replacements: dict[int, Any], patches: Patches) -> None:
    """Put the hooks into the globals, classes and default arguments of modules that were imported before them."""
    for module in filter(None, map(sys.modules.get, _EARLY_IMPORTERS)):
        classes = [value for value in vars(module).values() if isinstance(value, type)]
        for holder in (module, *(kind for kind in classes if kind.__module__ == module.__name__)):
            for name, value in list(vars(holder).items()):
                function = value.__func__ if type(value) is staticmethod else value
                if id(function) in replacements:
                    patches.attribute(holder, name, replacements[id(function)])
                elif holder is not module and any(id(default) in replacements for default in _defaults(function)):
                    defaults = tuple(replacements.get(id(default), default) for default in _defaults(function))
                    patches.attribute(function, "__defaults__", defaults)


def _defaults(function: Any) -> tuple[Any, ...]:
    return getattr(function, "__defaults__", None) or ()


def _os_open(path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
    place = locate(path, _access_of_flags(flags), dir_fd, follow=not flags & getattr(os, "O_NOFOLLOW", 0))
    with reporting_paths(path):
        descriptor = _real_open(place, flags, mode, dir_fd=dir_fd)
    if watched_files() is not None:
        descriptors.note_descriptor(descriptor, place, flags)
    return descriptor


def _access_of_flags(flags: int) -> Access:
    nameless = getattr(os, "O_TMPFILE", -1)
    if flags & nameless == nameless or not flags & (os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC):
        return "read"
    if flags & os.O_TRUNC:
        return "replace"
    return "append" if flags & os.O_APPEND and not flags & os.O_RDWR else "change"


def _access_of_mode(mode: str) -> Access:
    if "w" in mode:
        return "replace"
    if "+" in mode or "x" in mode:
        return "change"
    return "append" if "a" in mode else "read"


def _open_hook(real: Callable[..., Any]) -> Callable[..., Any]:
    def open(file: Any, mode: Any = "r", *arguments: Any, **keywords: Any) -> Any:
        access = _access_of_mode(str(mode))
        opener = arguments[5] if len(arguments) > 5 else keywords.get("opener")
        place = locate(file, access) if opener is None else file  # An opener calls `os.open` itself.
        if place is not file:
            arguments = arguments[:5]
            keywords["opener"] = lambda _, flags: _real_open(place, flags, 0o666)
        with reporting_paths(file) if place is not file else contextlib.nullcontext():
            opened = real(file, mode, *arguments, **keywords)
        if (files := watched_files()) is not None:
            descriptors.note_file(opened, None if opener is not None or isinstance(file, int) else place)
            if access == "read":
                files.on_read(file, None)
            else:
                _track(files, opened)
        return opened

    return open


def _track(files: GameFiles, opened: Any) -> None:
    """Remember a file object that the game has OPENED for writing, so that it can be flushed."""
    with files.context.unwatched(), contextlib.suppress(OSError):
        path = resolve_path(files, descriptors.path_of(opened.fileno()), None, follow=True)
        if path is not None and path in files.writes:
            files.opened[opened] = path


def _one_path_hook(name: str, access: Access, follows: bool) -> Callable[..., Any]:
    """Return a hook for the function NAME of `os`, whose first argument is its only path."""
    real = getattr(os, name)

    def hook(path: Any, *arguments: Any, **keywords: Any) -> Any:
        follow = follows and keywords.get("follow_symlinks", True)
        if name in ("mkdir", "remove", "unlink") and _is_folder(path, keywords.get("dir_fd")):
            place = locate(path, "look", keywords.get("dir_fd"), follow)  # The call is going to fail.
        else:
            place = locate(path, access, keywords.get("dir_fd"), follow)
        if place is path:
            return real(path, *arguments, **keywords)
        with reporting_paths(path):
            return real(place, *arguments, **keywords)

    return hook


def _is_folder(path: Any, folder: int | None) -> bool:
    is_path = isinstance(path, (str, bytes, os.PathLike))  # If not, the real function raises the right error.
    return is_path and folder is None and os.path.isdir(path) and not os.path.islink(path)


def _two_path_hook(real: Callable[..., None], is_move: bool) -> Callable[..., None]:
    """Return a hook for `rename`, `replace` or `link`."""

    def hook(
        src: Any, dst: Any, *, src_dir_fd: int | None = None, dst_dir_fd: int | None = None, **keywords: Any
    ) -> None:
        source = locate(src, "move" if is_move else "change", src_dir_fd, follow=False)
        if is_move and (files := watched_files()) is not None:
            _prepare_rename(files, (src, src_dir_fd), (dst, dst_dir_fd))
        access: Access = "replace" if is_move else "change"
        if _is_folder(dst, dst_dir_fd):
            access = "move"
        target = locate(dst, access, dst_dir_fd, follow=False)
        with reporting_paths(src, dst):
            real(source, target, src_dir_fd=src_dir_fd, dst_dir_fd=dst_dir_fd, **keywords)

    return hook


def _prepare_rename(files: GameFiles, source: tuple[Any, int | None], target: tuple[Any, int | None]) -> None:
    """Prepare the new path of everything inside a folder that is renamed, and update the open files' paths."""
    with file_operation(files, target[0], "move"):
        old = resolve_path(files, *source, follow=False)
        new = resolve_path(files, *target, follow=False)
        if old is None or new is None:
            return
        files.prepare(new, "look")
        suffixes = list(files.tree(old))
        if suffixes:
            # Windows lets a folder replace a file.
            replaceable = ("absent", "folder", "file") if os.name == "nt" else ("absent", "folder")
            if describe(files.locate(new)).kind not in replaceable or files.names_in(new):
                return  # The call is going to fail.
            files.prepare(new, "move")
        for suffix in suffixes:
            files.prepare(usual(new + suffix), "replace")
        for file, path in list(files.opened.items()):
            if path == old or path.startswith(old + os.sep):
                files.opened[file] = usual(new + path[len(old) :])


def _symlink_hook(real: Callable[..., None]) -> Callable[..., None]:
    def symlink(src: Any, dst: Any, *arguments: Any, **keywords: Any) -> None:
        with reporting_paths(src, dst):
            real(src, locate(dst, "change", keywords.get("dir_fd"), follow=False), *arguments, **keywords)

    return symlink


def _path_test_hook(real: Callable[..., bool], follow: bool) -> Callable[..., bool]:
    def test(*arguments: Any, **keywords: Any) -> bool:
        given = [*arguments, *keywords.values()]
        return real(locate(given[0], "look", follow=follow)) if len(given) == 1 else real(*arguments, **keywords)

    return test
