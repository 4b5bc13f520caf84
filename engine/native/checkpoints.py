"""A native game's checkpoints: snapshots of its objects, with all else that a frame can read."""

import weakref
from dataclasses import dataclass
from types import ModuleType

from ..core.cvars.registry import Cvars
from ..core.cvars.variable import CvarFlag
from ..core.game import Checkpoint
from ..probe.sandbox.in_place import InPlaceState
from ..probe.snapshots.digest import Digest
from ..probe.snapshots.keeper import Keeper, Refusal, Roots, Snapshot
from ..probe.snapshots.layouts import Surroundings
from ..probe.snapshots.other_threads import OtherThreads
from ..probe.toolkits.pygame.kept_types import pygame_parts
from ..render.draw import DrawList
from .api import Game, GameEngine
from .images import LoadedImages
from .importing import GameModules
from .input import Input
from .scenes.scenes import Scenes

_SURROUNDINGS = Surroundings(
    types=pygame_parts, packages=("pygame",), keeps_libraries=False, is_ours_kept=lambda kind: kind is Input
)


class NativeCheckpoint(Checkpoint):
    """Holds a snapshot, and the game's cvars, files, images and picture."""

    is_snapshot = True

    def __init__(
        self, keeper: Keeper, snapshot: Snapshot, modules: dict[str, ModuleType], threads: OtherThreads
    ) -> None:
        self.snapshot: Snapshot | None = snapshot  # None once it has been discarded
        self.modules = modules
        self._keeper = keeper
        self._threads = threads
        self._shape = threads.shape()

    def add(self, cvars: Cvars, sandbox: InPlaceState, drawn: DrawList, images: LoadedImages) -> None:
        """Complete it with what the engine holds for the game."""
        assert self.snapshot is not None
        self.cvars = {cvar: (cvar.value, cvar.modified) for cvar in cvars if CvarFlag.GAME in cvar.flags}
        self.sandbox = sandbox
        self.drawn = drawn
        self.images = images
        self.snapshot.buffers.sizes[id(self)] = sandbox.own_bytes + len(drawn.quads)
        self._keeper.count(self.snapshot)

    @property
    def place(self) -> int:
        return hash(self._shape)

    @property
    def why_unusable(self) -> str:
        return "" if self._threads.shape() == self._shape else "the game's threads have changed since"

    @property
    def is_lost(self) -> bool:
        return self.snapshot is None

    def weigh(self) -> int:
        return 0 if self.snapshot is None else self._keeper.weight_of(self.snapshot)

    def discard(self) -> None:
        if self.snapshot is not None:
            self._keeper.drop(self.snapshot)
        self.snapshot = None


@dataclass(eq=False)
class EarlierLoad(Checkpoint):
    """What a game's snapshots are restored into, kept while the game is loaded again. It holds no state itself."""

    game: Game
    api: GameEngine
    scenes: Scenes
    entry: ModuleType
    size: tuple[int, int]

    def weigh(self) -> int:
        return 0


class NativeCheckpoints:
    """Takes and restores the checkpoints of one native game."""

    def __init__(self, modules: GameModules, seed: int, threads: OtherThreads) -> None:
        self._modules = modules
        self._keeper = Keeper(modules.codebase, _SURROUNDINGS, seed)
        self._threads = threads
        self._taken: weakref.WeakSet[NativeCheckpoint] = weakref.WeakSet()

    def take(self, own: Roots, ours: Roots, max_bytes: int) -> NativeCheckpoint:
        """Return a checkpoint that the caller must `add` to. Raise `Refusal` if the game's state cannot be kept."""
        threads = self._threads
        if why := threads.why_busy:
            raise Refusal(why)
        try:
            snapshot = self._keeper.take(own, [*ours, *threads.roots()], threads.frames(), max_bytes)
        except Refusal as refusal:
            for checkpoint in list(self._taken) if refusal.outdates_others else ():
                checkpoint.discard()
            raise
        checkpoint = NativeCheckpoint(self._keeper, snapshot, dict(self._modules.own), threads)
        self._taken.add(checkpoint)
        return checkpoint

    def restore(self, checkpoint: NativeCheckpoint, cvars: Cvars) -> None:
        """Restore all but the files, the images and the picture, which the caller restores."""
        assert checkpoint.snapshot is not None
        self._keeper.restore(checkpoint.snapshot, self._threads.frames())
        self._modules.own.clear()
        self._modules.own.update(checkpoint.modules)
        for variable in cvars:
            if CvarFlag.GAME in variable.flags and variable not in checkpoint.cvars:
                cvars.remove(variable.name)
        for variable, (value, modified) in checkpoint.cvars.items():
            variable.value = value
            variable.modified = modified
            cvars.add(variable)

    def digest(self, own: Roots) -> Digest | None:
        """Hash the game's state, unless another thread may be changing it."""
        return self._keeper.digest(own, ()) if self._threads.are_in_step else None
