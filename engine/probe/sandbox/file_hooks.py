"""Sends the standard library's file operations through `GameFiles`."""

from __future__ import annotations

import builtins
import contextlib
import errno
import io
import os
import sys
from collections.abc import Callable, Iterator
from types import BuiltinFunctionType
from typing import Any

from .descriptors import path_of
from .file_states import describe
from .files import Access, GameFiles, is_harmless_device
from .overlay import NotKept
from .patches import Patches

# Each function's access to its one path, and whether it follows a link there.
_ONE_PATH: dict[str, tuple[Access, bool]] = {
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
    "truncate": ("change", True),
    "chmod": ("append", True),  # These leave the contents alone.
    "chown": ("append", True),
    "utime": ("append", True),
    "setxattr": ("append", True),
    "removexattr": ("append", True),
}
_PATH_TESTS = ("exists", "lexists", "isfile", "isdir", "islink")  # On Windows they are in C, and bypass `os.stat`.
# These take references to the functions as they are imported.
_HOLDERS = ("bz2", "tarfile", "tokenize", "glob", "pathlib", "pathlib._local", "pathlib._os", "tempfile")

_real_open = os.open
_current: list[GameFiles] = []


def redirected(path: Any, writes: bool = False) -> Any:
    """What to hand a C library in the place of PATH, which it is going to read, or to write from the start."""
    return place_for(path, "replace" if writes else "read")


def place_for(path: Any, access: Access, folder: int | None = None, follow: bool = True) -> Any:
    """What to hand the system for PATH, which may be anything that a game gives where a file is wanted."""
    if not _current or (_is_of_no_concern(_current[0], path, access)) or not _current[0].context.is_watching:
        return path
    files = _current[0]
    if access not in ("look", "read"):
        files.context.before_effect()
    with _handling(files, path, access), _naming(path):
        if (full := _full_path(files, path, folder, follow)) is None:
            return path
        for rest in list(files.tree(full)) if access == "move" else ():
            files.prepare(full + rest, access)
        place = files.prepare(full, access)
        if place == full and (files.overlay is None or _absolute(path, folder) == full):
            return path
    if os.fsdecode(path).endswith(os.sep):
        place += os.sep
    return os.fsencode(place) if isinstance(path, bytes) else place


def known_as(path: Any) -> str | None:
    """The full name under which `GameFiles` knows PATH."""
    with _current[0].context.unwatched():
        return _full_path(_current[0], path, None, True)


def watch_files(files: GameFiles, patches: Patches) -> None:
    hooks: dict[tuple[Any, str], Callable[..., Any]] = {
        (os, name): _one_path(name, *how) for name, how in _ONE_PATH.items() if hasattr(os, name)
    }
    hooks |= {(os, name): _two_paths(getattr(os, name), name != "link") for name in ("rename", "replace", "link")}
    hooks |= {(os, "open"): _os_open, (os, "symlink"): _linking(os.symlink), (os, "chdir"): _entering(os.chdir)}
    hooks |= {(os, "listdir"): _listing(os.listdir, False), (os, "scandir"): _listing(os.scandir, True)}
    hooks |= {(os, "rmdir"): _removing_folder(os.rmdir)}
    hooks |= {(os, name): _naming_working_folder(getattr(os, name)) for name in ("getcwd", "getcwdb")}
    hooks |= dict.fromkeys(((builtins, "open"), (io, "open")), _opening(io.open))
    for name in _PATH_TESTS:
        if isinstance(test := getattr(os.path, name), BuiltinFunctionType):
            hooks[os.path, name] = _testing(test, follow=name not in ("lexists", "islink"))
    if hasattr(winapi := sys.modules.get("_winapi"), "CopyFile2"):  # `shutil.copy2` uses it.
        hooks[winapi, "CopyFile2"] = _copying(vars(winapi)["CopyFile2"])
    by_real = {}
    for (module, name), hook in hooks.items():
        real = getattr(module, name)
        patches.function(module, name, hook)
        by_real[id(real)] = getattr(module, name)
    for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks, os.supports_effective_ids):
        able |= {by_real[id(real)] for real in able if id(real) in by_real}
    _replace_references(by_real, patches)
    _current[:] = [files]
    from .libraries import watch_libraries  # It needs this module.

    watch_libraries(patches)
    patches.on_undo(_current.clear)


def _replace_references(by_real: dict[int, Any], patches: Patches) -> None:
    """In modules that were imported before the hooks went in: their globals, classes and default arguments."""
    for module in filter(None, map(sys.modules.get, _HOLDERS)):
        classes = [each for each in vars(module).values() if isinstance(each, type)]
        for holder in (module, *(each for each in classes if each.__module__ == module.__name__)):
            for name, value in list(vars(holder).items()):
                function = value.__func__ if type(value) is staticmethod else value
                if id(function) in by_real:
                    patches.attribute(holder, name, by_real[id(function)])
                elif holder is not module and any(id(each) in by_real for each in _defaults(function)):
                    defaults = tuple(by_real.get(id(each), each) for each in _defaults(function))
                    patches.attribute(function, "__defaults__", defaults)


def _defaults(function: Any) -> tuple[Any, ...]:
    return getattr(function, "__defaults__", None) or ()


def _is_of_no_concern(files: GameFiles, path: Any, access: Access) -> bool:
    """A quick test, since a game may look at many files in each frame."""
    if access not in ("look", "read"):
        return False
    if files.overlay is not None:
        return not files.overlay.paths and not files.context.is_worker
    try:
        return not files.names or os.path.basename(os.fsdecode(path)) not in files.names
    except TypeError:
        return True


@contextlib.contextmanager
def _handling(files: GameFiles, path: Any, access: Access) -> Iterator[None]:
    """Our own work on the game's behalf. It stops the replay if the file cannot be had as it was."""
    try:
        with files.lock, files.context.unwatched():
            yield
    except NotKept as why:
        verb = "read" if access in ("look", "read") else "write"
        files.context.stop(f"{verb} {os.fsdecode(path)}", f"a replay cannot be shown that file as it was: {why}")


def _absolute(path: Any, folder: int | None) -> str:
    text = os.fsdecode(path)
    return os.path.abspath(text if folder is None or os.path.isabs(text) else os.path.join(path_of(folder), text))


def _full_path(files: GameFiles, path: Any, folder: int | None, follow: bool) -> str | None:
    try:
        if not os.fspath(path) or is_harmless_device(absolute := _absolute(path, folder)):
            return None
        if os.pardir in os.fsdecode(path).split(os.sep) and folder is None:  # After a link, ".." is its target's.
            head, tail = os.path.split(os.fsdecode(path))
            absolute = os.path.normpath(os.path.join(os.path.realpath(head), tail))
        return files.resolve(absolute, follow)
    except (TypeError, ValueError, OSError):  # A descriptor, or something that the real function is going to refuse.
        return None


@contextlib.contextmanager
def _naming(path: Any, other: Any = None) -> Iterator[None]:
    """An error names the files that the game asked for."""
    try:
        yield
    except OSError as error:
        if error.filename is not None and not isinstance(path, int):
            error.filename = os.fspath(path)
        if error.filename2 is not None and other is not None:
            error.filename2 = os.fspath(other)
        raise


def _os_open(path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
    place = place_for(path, _access_of_flags(flags), dir_fd, follow=not flags & getattr(os, "O_NOFOLLOW", 0))
    with _naming(path):
        return _real_open(place, flags, mode, dir_fd=dir_fd)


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


def _opening(real: Callable[..., Any]) -> Callable[..., Any]:
    def open(file: Any, mode: Any = "r", *arguments: Any, **named: Any) -> Any:
        access = _access_of_mode(str(mode))
        opener = arguments[5] if len(arguments) > 5 else named.get("opener")
        place = place_for(file, access) if opener is None else file  # An opener calls `os.open` itself.
        if place is not file:
            arguments = arguments[:5]
            named["opener"] = lambda _, flags: _real_open(place, flags, 0o666)
        with _naming(file) if place is not file else contextlib.nullcontext():
            opened = real(file, mode, *arguments, **named)
        if access != "read" and _current and _current[0].context.is_watching:
            _track(_current[0], opened, file)
        return opened

    return open


def _track(files: GameFiles, opened: Any, name: Any) -> None:
    with files.context.unwatched(), contextlib.suppress(OSError):
        path = _full_path(files, name if os.name == "nt" else path_of(opened.fileno()), None, True)
        if path is not None and path in files.writes:
            files.opened[opened] = path


def _one_path(name: str, access: Access, follows: bool) -> Callable[..., Any]:
    real = getattr(os, name)

    def hook(path: Any, *arguments: Any, **named: Any) -> Any:
        follow = follows and named.get("follow_symlinks", True)
        if name in ("mkdir", "remove", "unlink") and _is_folder(path, named.get("dir_fd")):
            place = place_for(path, "look", named.get("dir_fd"), follow)  # The call is going to fail.
        else:
            place = place_for(path, access, named.get("dir_fd"), follow)
        if place is path:
            return real(path, *arguments, **named)
        with _naming(path):
            return real(place, *arguments, **named)

    return hook


def _is_folder(path: Any, folder: int | None) -> bool:
    is_path = isinstance(path, (str, bytes, os.PathLike))  # If not, the real function has its own words for that.
    return is_path and folder is None and os.path.isdir(path) and not os.path.islink(path)


def _has_contents(path: Any, folder: int | None) -> bool:
    """Whether the game would find PATH to be a folder that is not empty."""
    if not _current or not (files := _current[0]).context.is_watching:
        return False
    with _handling(files, path, "look"):
        full = _full_path(files, path, folder, follow=False)
        return full is not None and bool(files.names_in(full))


def _removing_folder(real: Callable[..., None]) -> Callable[..., None]:
    def rmdir(path: Any, *, dir_fd: int | None = None) -> None:
        """`os.removedirs` goes on until this fails, so nothing is copied for a folder that is going to stay."""
        if not _has_contents(path, dir_fd):
            place = place_for(path, "change", dir_fd, follow=False)
        elif _current[0].overlay is None:
            place = path
        else:
            raise OSError(errno.ENOTEMPTY, os.strerror(errno.ENOTEMPTY), os.fspath(path))
        with _naming(path):
            real(place, dir_fd=dir_fd)

    return rmdir


def _naming_working_folder(real: Callable[[], Any]) -> Callable[[], Any]:
    def getcwd() -> Any:
        """A replay may be in a folder that only its overlay has."""
        found = real()
        if not _current or (overlay := _current[0].overlay) is None or not _current[0].context.is_watching:
            return found
        path = overlay.real_path(os.fsdecode(found))
        return os.fsencode(path) if isinstance(found, bytes) else path

    return getcwd


def _two_paths(real: Callable[..., None], is_move: bool) -> Callable[..., None]:
    def hook(src: Any, dst: Any, *, src_dir_fd: int | None = None, dst_dir_fd: int | None = None, **named: Any) -> None:
        source = place_for(src, "move" if is_move else "change", src_dir_fd, follow=False)
        if is_move and _current and _current[0].context.is_watching:
            _prepare_arrivals(_current[0], (src, src_dir_fd), (dst, dst_dir_fd))
        is_folder = _is_folder(dst, dst_dir_fd)
        target = place_for(dst, "move" if is_folder else "replace" if is_move else "change", dst_dir_fd, follow=False)
        with _naming(src, dst):
            real(source, target, src_dir_fd=src_dir_fd, dst_dir_fd=dst_dir_fd, **named)

    return hook


def _prepare_arrivals(files: GameFiles, source: tuple[Any, int | None], target: tuple[Any, int | None]) -> None:
    """All that is in a folder gets a new path when the folder is renamed."""
    with _handling(files, target[0], "move"):
        old, new = _full_path(files, *source, False), _full_path(files, *target, False)
        if old is None or new is None:
            return
        files.prepare(new, "look")
        rests = list(files.tree(old))
        if rests:
            if describe(files.where(new)).kind not in ("absent", "folder") or files.names_in(new):
                return  # The call is going to fail.
            files.prepare(new, "move")
        for rest in rests:
            files.prepare(new + rest, "replace")
        for file, path in list(files.opened.items()):
            if path == old or path.startswith(old + os.sep):
                files.opened[file] = new + path[len(old) :]


def _linking(real: Callable[..., None]) -> Callable[..., None]:
    def symlink(src: Any, dst: Any, *arguments: Any, **named: Any) -> None:
        with _naming(src, dst):
            real(src, place_for(dst, "change", named.get("dir_fd"), follow=False), *arguments, **named)

    return symlink


def _entering(real: Callable[..., None]) -> Callable[..., None]:
    def chdir(path: Any) -> None:
        """The real folder is preferred, so that `getcwd` gives its name."""
        if (place := place_for(path, "look")) is not path and os.path.isdir(place):
            with contextlib.suppress(OSError):
                return real(known_as(path))
        with _naming(path):
            return real(place)

    return chdir


def _testing(real: Callable[[Any], bool], follow: bool) -> Callable[[Any], bool]:
    return lambda path: real(place_for(path, "look", follow=follow))


def _copying(real: Callable[..., None]) -> Callable[..., None]:
    return lambda source, target, *rest: real(place_for(source, "read"), place_for(target, "replace"), *rest)


class _Entry(os.PathLike):  # type: ignore[type-arg]
    """Like `os.DirEntry`, for a folder that the overlay changes. It asks the hooked functions."""

    def __init__(self, name: Any, path: Any, full: str) -> None:
        self.name = name
        self.path = path
        self._full = full

    def __fspath__(self) -> Any:
        return self.path

    def __repr__(self) -> str:
        return f"<DirEntry {self.name!r}>"

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self._full, follow_symlinks=follow_symlinks)

    def inode(self) -> int:
        return self.stat(follow_symlinks=False).st_ino

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return os.path.isdir(self._full) and (follow_symlinks or not self.is_symlink())

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return os.path.isfile(self._full) and (follow_symlinks or not self.is_symlink())

    def is_symlink(self) -> bool:
        return os.path.islink(self._full)

    def is_junction(self) -> bool:
        return False


class _Entries(contextlib.nullcontext):  # type: ignore[type-arg]
    def __init__(self, entries: list[_Entry]) -> None:
        super().__init__(self)
        self._rest = iter(entries)

    def __iter__(self) -> _Entries:
        return self

    def __next__(self) -> _Entry:
        return next(self._rest)

    def close(self) -> None:
        self._rest = iter(())


def _keep_order(files: GameFiles, path: Any, names: list[Any] | None) -> None:
    with files.lock, files.context.unwatched(), contextlib.suppress(OSError):
        if (full := _full_path(files, path, None, True)) is not None:
            files.ledger.add_listing(full, os.listdir(full) if names is None else list(map(os.fsdecode, names)))


def _listing(real: Callable[..., Any], gives_entries: bool) -> Callable[..., Any]:
    def hook(path: Any = None) -> Any:
        files = _current[0] if _current else None
        if files is None or not files.context.is_watching:
            return real(path)
        given = os.curdir if path is None else path
        if files.overlay is None:
            found = real(path)
            _keep_order(files, given, None if gives_entries else found)
            return found
        with _handling(files, given, "look"):
            full = _full_path(files, path_of(given) if isinstance(given, int) else given, None, True)
            place = full and files.where(full)
            if full is None or (place == full and not files.overlay.names_in(full)):
                return real(path)
            if not os.path.isdir(place or ""):
                with _naming(given):
                    return real(place)
            names = files.ledger.in_live_order(full, files.overlay.listing(full))
        prefix = "" if isinstance(given, int) else os.fspath(given)
        encode: Callable[[str], Any] = os.fsencode if isinstance(prefix, bytes) else str
        if not gives_entries:
            return list(map(encode, names))
        return _Entries(
            [_Entry(encode(name), os.path.join(prefix, encode(name)), os.path.join(full, name)) for name in names]
        )

    return hook
