"""The subsystems that a native game uses."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from ..probe.frame_request import DrawRequest
from ..probe.objects.scope import Scope
from ..probe.probe import Capture
from ..render.draw import Draw
from ..render.graphics import Graphics
from ..render.materials import Materials
from ..systems.content.decls import Decls
from ..systems.content.language import Language
from ..systems.content.search_path import SearchPath
from ..systems.machine.simd import Simd
from ..systems.sound.sound import Sound
from .saves import Saves


class NativeCapture(Capture, Protocol):
    """Records one frame's draw calls."""

    draw: Draw  # what the game's `render` is given in that frame


CaptureFactory = Callable[[DrawRequest, Scope], NativeCapture]


@dataclass(frozen=True)
class GameServices:
    """What `GameEngine` gives a game access to."""

    files: SearchPath
    decls: Decls
    language: Language
    materials: Materials
    sound: Sound
    saves: Saves
    simd: Simd
    graphics: Graphics
    new_draw_capture: CaptureFactory
