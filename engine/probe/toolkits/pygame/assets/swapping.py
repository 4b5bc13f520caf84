"""Answers the engine's question that swaps in a saved image or sound."""

from __future__ import annotations

import base64
from typing import TYPE_CHECKING

import pygame

from ....objects.scope import Scope
from ....questions import AssetError, AssetQuestion, AssetResult
from .copies import find_copies
from .images import Images

if TYPE_CHECKING:
    from ..mixer import Mixer
    from ..music import Music


def swap_asset(question: AssetQuestion, scope: Scope, images: Images, audio: tuple[Mixer, Music] | None) -> AssetResult:
    """Swap in the file, and say what that has not reached. Raise `AssetError` if pygame cannot read it."""
    path = question["path"]
    data = base64.b64decode(question["data"])
    earlier = [base64.b64decode(version) for version in question["earlier"]]
    searched = scope if question["looks_for_copies"] else None
    try:
        if path in images.paths:
            return _swap_image(images, path, data, earlier, searched)
        if audio is not None and any(path in part.paths for part in audio):
            from .sounds import swap_sounds  # A build of pygame may lack the mixer.

            return swap_sounds(*audio, path, data, earlier, searched)
    except pygame.error as error:
        raise AssetError(str(error)) from None
    return {"needs_restart": [], "may_have_copies": False}  # The game loads it only after this frame.


def _swap_image(images: Images, path: str, data: bytes, earlier: list[bytes], scope: Scope | None) -> AssetResult:
    swap = images.swap(path, data, earlier)
    if scope is None or swap.problems:
        return {"needs_restart": swap.problems, "may_have_copies": False}
    if not swap.refilled:
        return {"needs_restart": ["the game has not kept the surface that it loaded"], "may_have_copies": False}
    verdict = find_copies(path, swap, images, scope)
    reasons = ["the game has made copies of it"] if verdict == "found" else []
    return {"needs_restart": reasons, "may_have_copies": verdict == "possible"}
