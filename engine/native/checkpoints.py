"""A native game's checkpoint: a copy of its objects, and of all else that a frame can read."""

import gc
import random
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType

from ..core.cvars.registry import Cvars
from ..core.cvars.variable import CvarFlag
from ..core.game import Checkpoint
from ..probe.determinism import stable_hash
from ..probe.sandbox.sandbox import SandboxState
from ..render.draw import DrawList
from .images import LoadedImages
from .importing import GameModules
from .log_handlers import log_handlers
from .state_copy import Anchor, StateCopy


@contextmanager
def _without_finalizers(modules: Iterable[ModuleType]) -> Iterator[None]:
    """Keep the `__del__` of objects that are being replaced from running, as it would change the restored game."""
    finalizers = {
        id(kind): (kind, vars(kind)["__del__"])
        for module in modules
        for kind in vars(module).values()
        if issubclass(type(kind), type) and "__del__" in vars(kind) and kind.__module__ == module.__name__
    }
    for kind, _ in finalizers.values():
        type.__delattr__(kind, "__del__")
    try:
        yield
        if finalizers:
            gc.collect()
    finally:
        for kind, finalizer in finalizers.values():
            type.__setattr__(kind, "__del__", finalizer)


class NativeCheckpoint(Checkpoint):
    """Holds the game's objects, modules, code, cvars, random generators, files and picture."""

    def __init__(
        self,
        anchors: Iterable[Anchor],
        own: GameModules,
        cvars: Cvars,
        moment: SandboxState,
        drawn: DrawList,
        images: LoadedImages,
    ) -> None:
        self.images = images
        self.drawn = drawn
        self.log_handlers = log_handlers()
        self.moment = moment
        self._modules = modules = dict(own.own)
        self._code = own.codebase.snapshot()
        self._cvars = {cvar: (cvar.value, cvar.modified) for cvar in cvars if CvarFlag.GAME in cvar.flags}
        self._last_hash = stable_hash.counter[0]
        self._random = random.getstate()
        numpy_random = sys.modules.get("numpy.random")
        self._numpy_random = numpy_random and numpy_random.get_state()
        # `from random import choice` holds a method of the one generator that every module shares.
        generators = [vars(random)["_inst"], *([numpy_random.mtrand._rand] if numpy_random else ())]
        try:
            self._state = StateCopy([*anchors, *((module, None) for module in modules.values())], generators, modules)
        finally:
            stable_hash.take_back(self._last_hash)  # Pickle hashes classes, and one may have a metaclass of the game's.
        self.is_exact = self._state.is_exact

    def weigh(self) -> int:
        # The earlier parts of a log are shared with the checkpoints before this one.
        files = sum(len(state.chunks[-1]) for state in self.moment.files.states.values() if state.chunks)
        return len(self._state) + len(self.drawn.quads) + files + (30 << 10)

    def restore(self, own: GameModules, cvars: Cvars, seed: int) -> None:
        """Restore all but the files, the images and the picture, which the caller restores."""
        modules = own.own
        own.codebase.restore(self._code)
        stable_hash.addresses.clear()  # The objects that are being replaced may linger.
        with _without_finalizers(modules.values()):
            self._state.restore()
        for name in modules.keys() - self._modules.keys():
            del modules[name]
            sys.modules.pop(name, None)
        modules.update(self._modules)
        sys.modules.update(self._modules)
        for variable in cvars:
            if CvarFlag.GAME in variable.flags and variable not in self._cvars:
                cvars.remove(variable.name)
        for variable, (value, modified) in self._cvars.items():
            variable.value = value
            variable.modified = modified
            cvars.add(variable)
        stable_hash.counter[0] = self._last_hash
        random.setstate(self._random)
        if (numpy_random := sys.modules.get("numpy.random")) is not None:
            if self._numpy_random:
                numpy_random.set_state(self._numpy_random)
            else:  # It was imported after this checkpoint.
                numpy_random.seed(seed)
