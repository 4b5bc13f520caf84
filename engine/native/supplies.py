"""The subsystems that a native game draws on."""

from dataclasses import dataclass

from ..render.graphics import Graphics
from ..render.materials import Materials
from ..systems.decls import Decls
from ..systems.language import Language
from ..systems.saves import Saves
from ..systems.search_path import SearchPath
from ..systems.simd import Simd
from ..systems.sound import Sound


@dataclass(frozen=True)
class Supplies:
    files: SearchPath
    decls: Decls
    language: Language
    materials: Materials
    sound: Sound
    saves: Saves
    simd: Simd
    graphics: Graphics
