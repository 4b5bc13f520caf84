"""Lets a replay import the modules in its overlay.

`importlib` calls the operating system directly and not through `os` or `open`, so the file hooks do not reach it.
"""

from __future__ import annotations

import importlib.util
import io
import os
import sys
from importlib import machinery
from typing import Any

from ..patching.patches import Patches
from .file_hooks import redirected
from .files import GameFiles
from .spellings import usual
from .system import paths

_LOADERS = (
    (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
    (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
    (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
)


def watch_imports(files: GameFiles, patches: Patches) -> None:
    """Hook the finding and the reading of modules. The hooks act only in a replay whose overlay has entries."""
    real_find_spec = machinery.FileFinder.find_spec
    real_get_code = machinery.SourceFileLoader.get_code
    real_get_data = machinery.SourceFileLoader.get_data
    real_open_code = io.open_code

    def is_active() -> bool:
        return files.overlay is not None and bool(files.overlay.paths) and files.context.is_watching

    def location(path: Any) -> Any:
        return redirected(path) if is_active() else path

    def find_spec(finder: Any, fullname: str, target: Any = None) -> machinery.ModuleSpec | None:
        if is_active() and _is_in_overlay(files, finder.path, fullname.rpartition(".")[2]):
            return _find_through_hooks(finder.path, fullname)
        return real_find_spec(finder, fullname, target)

    def finder_for_overlay_folder(path: str) -> machinery.FileFinder:
        if not (is_active() and os.path.isdir(path)):
            raise ImportError("only directories are supported", path=path)
        return machinery.FileFinder(path, *_LOADERS)

    def get_code(loader: Any, fullname: str) -> Any:
        if location(loader.path) is loader.path:
            return real_get_code(loader, fullname)
        # A cached .pyc belongs to the real file, so it must be neither read nor written.
        return loader.source_to_code(loader.get_data(loader.path), loader.path)

    def get_data(loader: Any, path: str) -> bytes:
        return real_get_data(loader, location(path))

    def open_code(path: str) -> Any:
        return real_open_code(location(path))

    def remove_path_hook() -> None:
        sys.path_hooks[:] = [hook for hook in sys.path_hooks if hook is not finder_for_overlay_folder]

    patches.attribute(machinery.FileFinder, "find_spec", find_spec)
    patches.attribute(machinery.SourceFileLoader, "get_code", get_code)
    patches.attribute(machinery.SourceFileLoader, "get_data", get_data)
    patches.function(io, "open_code", open_code)  # `runpy` reads with it.
    sys.path_hooks.append(finder_for_overlay_folder)
    patches.on_undo(remove_path_hook)


def _is_in_overlay(files: GameFiles, folder: str, name: str) -> bool:
    """Return whether the overlay has an entry that may be the module or package NAME in FOLDER."""
    if (overlay := files.overlay) is None:
        return False
    with files.lock, files.context.unwatched():
        folder = files.key_of(paths.resolve_links(folder))
        has_module = any(paths.fold(entry.partition(".")[0]) == paths.fold(name) for entry in overlay.names_in(folder))
        return has_module or bool(overlay.names_in(usual(os.path.join(folder, name))))


def _find_through_hooks(folder: str, fullname: str) -> machinery.ModuleSpec | None:
    """Search FOLDER in the order that `FileFinder` does: for a package, a module, then a namespace package."""
    base = os.path.join(folder, fullname.rpartition(".")[2])
    for stem, locations in ((os.path.join(base, "__init__"), [base]), (base, None)):
        for loader, suffixes in _LOADERS:
            for file in (stem + suffix for suffix in suffixes):
                if os.path.isfile(file):
                    return importlib.util.spec_from_file_location(
                        fullname, file, loader=loader(fullname, file), submodule_search_locations=locations
                    )
    if not os.path.isdir(base):
        return None
    spec = machinery.ModuleSpec(fullname, None)
    spec.submodule_search_locations = [base]
    return spec
