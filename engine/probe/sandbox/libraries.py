"""Redirects the libraries that get past the hooks on `open`: SDL opens files in C, and numpy keeps the real `open`."""

from __future__ import annotations

import builtins
import functools
import os
from collections.abc import Callable
from typing import Any

from ..patching.patches import Patches
from .file_hooks import redirected

_IMAGE_LOADERS = ("load", "load_basic", "load_extended", "load_sized_svg", "load_animation")
_IMAGE_SAVERS = ("save", "save_extended")


def watch_libraries(patches: Patches) -> None:
    """Hook pygame's image functions and numpy's text files, once the game imports them."""
    patches.after_import("pygame.image", lambda image: _watch_images(image, patches))
    patches.after_import("numpy.lib._datasource", lambda module: _watch_text_arrays(module, patches))


def with_redirected_file(real: Callable[..., Any], index: int, writes: bool = False) -> Callable[..., Any]:
    """Wrap REAL, a pygame function that takes a file as its argument number INDEX, or by keyword."""

    @functools.wraps(real)
    def call(*arguments: Any, **keywords: Any) -> Any:
        keyword = "filename" if "filename" in keywords else "file"
        is_positional = index < len(arguments)
        path = arguments[index] if is_positional else keywords.get(keyword)
        if not isinstance(path, (str, bytes, os.PathLike)) or (place := redirected(path, writes)) is path:
            return real(*arguments, **keywords)
        try:
            if is_positional:
                return real(*arguments[:index], place, *arguments[index + 1 :], **keywords)
            return real(*arguments, **{**keywords, keyword: place})
        except Exception as error:  # The message must name the game's file, not our copy.
            copy = os.fsdecode(place)
            name = os.fsdecode(path)
            error.args = tuple(part.replace(copy, name) if isinstance(part, str) else part for part in error.args)
            raise

    return call


def _watch_images(image: Any, patches: Patches) -> None:
    for name in (*_IMAGE_LOADERS, *_IMAGE_SAVERS):
        if hasattr(image, name):
            writes = name in _IMAGE_SAVERS
            patches.function(image, name, with_redirected_file(getattr(image, name), 1 if writes else 0, writes))


def _watch_text_arrays(datasource: Any, patches: Patches) -> None:
    """Put the hooked `open` into the table that `loadtxt` and `savetxt` use.

    numpy fills that table as it is imported, which for a native game is before the hooks are installed.
    """
    table = getattr(getattr(datasource, "_file_openers", None), "_file_openers", {})
    if (real := table.get(None)) is not None:
        table[None] = builtins.open
        patches.on_undo(lambda: table.update({None: real}))
