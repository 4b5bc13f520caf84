"""Sends the standard library's file operations through `GameFiles`."""

from __future__ import annotations

import builtins
import contextlib
import io
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

from .files import GameFiles
from .hooks import install_hook
from .imports import after_import

_WRITING_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_READERS = ("stat", "lstat", "access")
_WRITERS = ("remove", "unlink", "rmdir", "mkdir", "truncate", "chmod", "utime")
_MOVERS = ("rename", "replace")
_KEEP_A_FOLDER = ("mkdir", "remove", "unlink", "chmod", "utime")  # What it holds is no concern of theirs.

_real_open = os.open
_current: list[GameFiles] = []


def redirected(path: Any, writes: bool = False, folder: int | None = None) -> Any:
    """What to hand the system for PATH, which may be anything that a game gives where a file is wanted."""
    if not _current or not (writes or _current[0].shadow.paths) or not _current[0].is_watching:
        return path
    if (full := _full_path(path, folder)) is None:
        return path
    with _current[0].unwatched():
        return (_current[0].for_writing if writes else _current[0].for_reading)(full) or path


def watch_files(files: GameFiles) -> Callable[[], None]:
    """Return what ends it."""
    hooks: dict[tuple[Any, str], Callable[..., Any]] = {(os, "open"): _os_open}
    hooks |= {(os, name): _one_path(name, name in _WRITERS) for name in (*_READERS, *_WRITERS)}
    hooks |= {(os, name): _two_paths(getattr(os, name)) for name in _MOVERS}
    hooks |= {(os, "listdir"): _listing(os.listdir, False), (os, "scandir"): _listing(os.scandir, True)}
    hooks |= dict.fromkeys(((builtins, "open"), (io, "open")), _opening(io.open))
    undone = [(module, name, getattr(module, name)) for module, name in hooks]
    for (module, name), hook in hooks.items():
        install_hook(module, name, hook)
    by_real = {id(real): getattr(module, name) for module, name, real in undone}
    for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks, os.supports_effective_ids):
        able |= {by_real[id(real)] for real in able if id(real) in by_real}
    for holder in _holders_of_copies():
        for name, value in list(vars(holder).items()):
            if id(value) in by_real:
                undone.append((holder, name, value))
                setattr(holder, name, by_real[id(value)])
    # A temporary file removes itself through a default argument.
    for method in vars(getattr(sys.modules.get("tempfile"), "_TemporaryFileCloser", object)).values():
        if defaults := getattr(method, "__defaults__", None):
            undone.append((method, "__defaults__", defaults))
            method.__defaults__ = tuple(by_real.get(id(each), each) for each in defaults)
    after_import("_sqlite3", lambda module: undone.extend(_hook_sqlite(module)))
    _current[:] = [files]

    def undo() -> None:
        _current.clear()
        for holder, name, real in undone:
            setattr(holder, name, real)

    return undo


def _holders_of_copies() -> list[Any]:
    """What took these functions for itself, if it was imported before the hooks went in."""
    modules = [sys.modules.get(name) for name in ("bz2", "tarfile", "tokenize")]
    return [each for each in (*modules, getattr(sys.modules.get("pathlib"), "_NormalAccessor", None)) if each]


def _full_path(path: Any, folder: int | None) -> str | None:
    try:
        with _current[0].unwatched():
            text = os.fsdecode(path)
            text = text if folder is None else os.path.join(os.readlink(f"/proc/self/fd/{folder}"), text)
            head, tail = os.path.split(os.path.abspath(text))
            return _current[0].shadow.real_path(os.path.join(os.path.realpath(head), tail)) if text else None
    except (TypeError, ValueError, OSError):  # A descriptor, or something that the real function is going to refuse.
        return None


@contextlib.contextmanager
def _naming(path: Any) -> Iterator[None]:
    """An error names the file that the game asked for."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename and os.fspath(path)
        raise


def _os_open(path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
    is_nameless = flags & (nameless := getattr(os, "O_TMPFILE", -1)) == nameless
    place = redirected(path, bool(flags & _WRITING_FLAGS) and not is_nameless, dir_fd)
    with _naming(path):
        return _real_open(place, flags, mode, dir_fd=dir_fd)


def _opening(real: Callable[..., Any]) -> Callable[..., Any]:
    def open(file: Any, mode: Any = "r", *arguments: Any, **named: Any) -> Any:
        if len(arguments) > 5 or named.get("opener") is not None:  # An opener calls `os.open` itself.
            return real(file, mode, *arguments, **named)
        place = redirected(file, writes := not set(str(mode)).isdisjoint("wax+"))
        if place is file:
            opened = real(file, mode, *arguments, **named)
        else:
            with _naming(file):
                opened = real(
                    file, mode, *arguments, **named | {"opener": lambda _, flags: _real_open(place, flags, 0o666)}
                )
        if writes and _current and _current[0].is_watching and (full := _full_path(file, None)) in _current[0].written:
            _current[0].opened[opened] = full or ""
        return opened

    return open


def _one_path(name: str, writes: bool) -> Callable[..., Any]:
    real = getattr(os, name)

    def hook(path: Any, *arguments: Any, **named: Any) -> Any:
        folder = named.get("dir_fd")
        is_kept = name in _KEEP_A_FOLDER and folder is None and os.path.isdir(path)
        if (place := redirected(path, writes and not is_kept, folder)) is path:
            return real(path, *arguments, **named)
        with _naming(path):
            return real(place, *arguments, **named)

    return hook


def _two_paths(real: Callable[..., None]) -> Callable[..., None]:
    def hook(src: Any, dst: Any, *, src_dir_fd: int | None = None, dst_dir_fd: int | None = None) -> None:
        given = [(src, src_dir_fd), (dst, dst_dir_fd)]
        places = [redirected(path, True, folder) for path, folder in given]
        if places != [src, dst]:  # If either is in the shadow, both must be.
            with _current[0].unwatched():
                places = [_current[0].shadow.take_in(_full_path(*each) or "") for each in given]
        with _naming(src):
            real(*places, src_dir_fd=src_dir_fd, dst_dir_fd=dst_dir_fd)

    return hook


class _Entry(os.PathLike):  # type: ignore[type-arg]
    """A file in the shadow, under the path that the game knows it by."""

    def __init__(self, entry: Any, path: str) -> None:
        self._entry, self.path = entry, path

    def __getattr__(self, name: str) -> Any:
        return getattr(self._entry, name)

    def __fspath__(self) -> str:
        return self.path


class _Entries(contextlib.nullcontext):  # type: ignore[type-arg]
    def __init__(self, entries: list[Any]) -> None:
        super().__init__(self)
        self._rest = iter(entries)

    def __iter__(self) -> _Entries:
        return self

    def __next__(self) -> Any:
        return next(self._rest)

    def close(self) -> None:
        self._rest = iter(())


def _listing(real: Callable[..., Any], gives_entries: bool) -> Callable[..., Any]:
    real_scandir = os.scandir

    def hook(path: Any = ".") -> Any:
        is_plain = not (_current and _current[0].shadow.paths and _current[0].is_watching) or isinstance(path, bytes)
        if is_plain or (full := _full_path(path, None)) is None:
            return real(path)
        shadow = _current[0].shadow
        if not (ours := shadow.children(full)) and full not in shadow:
            return real(path)
        with _naming(path), _current[0].unwatched():
            found: list[Any] = [] if full in shadow else list(real_scandir(path))
            copies = (
                list(real_scandir(shadow.place(full))) if full in shadow or os.path.isdir(shadow.place(full)) else []
            )
        by_name = {each.name: each for each in found}
        kept = {each.name: each for each in copies if full in shadow or each.name in ours}
        by_name |= {name: _Entry(each, os.path.join(path, name)) for name, each in kept.items()}
        names = [name for name in by_name if name in kept or name not in ours]
        return _Entries([by_name[name] for name in names]) if gives_entries else names

    return hook


def _hook_sqlite(module: Any) -> list[tuple[Any, str, Any]]:
    from urllib.parse import quote, unquote, urlsplit

    real = module.connect

    def connect(database: Any, *arguments: Any, **named: Any) -> Any:
        text = os.fsdecode(database)
        uri = urlsplit(text) if text.startswith("file:") and named.get("uri") else None
        path = unquote(uri.path) if uri else text
        if path not in ("", ":memory:") and not (uri and "mode=memory" in uri.query) and _current:
            _current[0].has_database = True
            redirected(path + "-wal", writes=True)
            if (place := redirected(path, writes=True)) is not path:
                database = f"file:{quote(place)}?{uri.query}" if uri else place
        return real(database, *arguments, **named)

    holders: list[Any] = [
        each for each in (module, *map(sys.modules.get, ("sqlite3", "sqlite3.dbapi2"))) if hasattr(each, "connect")
    ]
    for holder in holders:
        install_hook(holder, "connect", connect)
    return [(holder, "connect", real) for holder in holders]
