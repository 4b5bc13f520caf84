"""Takes and restores snapshots of a whole game: its objects, modules, code, stack and random generators."""

from __future__ import annotations

import builtins
import gc
import random
import re
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from os import getcwd
from os.path import basename, dirname, expanduser
from types import FrameType, SimpleNamespace
from typing import Any

from ..determinism import stable_hash
from ..errors import summarise
from ..reload.codebase import Codebase
from ..source.collector import CollectorPaused
from .buffers import Buffers, TooLarge
from .cpython import frames
from .cpython.memory import IS_SUPPORTED, ids_of
from .digest import Digest, digest_of
from .foreign_globals import foreign_globals
from .image import Image
from .layouts import Layouts, Owner, Surroundings
from .parts import Mortal, Unkeepable
from .paths import path_in
from .special_parts import Chosen, ChosenGlobals
from .stack import variables_in

Roots = list[tuple[str, Any]]  # each with its path

_BYTES_PER_BATCH = 1500  # for all the pieces that are too small to count one by one
_OBSERVES_LIFETIMES = re.compile(
    rb"^[ \t]*(?:(?:import|from)[ \t][^#\n]*\b(weakref)\b|def[ \t]+(__del__)\b)", re.MULTILINE
)


class Refusal(Exception):
    """Says why a snapshot cannot be taken or restored."""

    def __init__(self, why: str, outdates_others: bool = False) -> None:
        super().__init__(why)
        self.outdates_others = outdates_others  # If so, every snapshot must be dropped.


class Snapshot:
    """A game between two frames. It can be restored any number of times."""

    def __init__(self, image: Image, buffers: Buffers, code: object, modules: dict[str, Any]) -> None:
        self.image = image
        self.buffers = buffers
        self.code = code
        self.modules = modules  # those of `sys.modules` whose variables it keeps
        self.slots: list[tuple[Any, ...]] = []  # of each function on the stack
        self.last_hash = stable_hash.counter[0]
        self.had_numpy_random = "numpy.random" in sys.modules
        self.new_bytes = 0  # that it shared with no other when it was taken


class Keeper:
    """Holds what the snapshots of one game share, and knows their total size."""

    def __init__(self, codebase: Codebase, surroundings: Surroundings, seed: int) -> None:
        self.total_bytes = 0
        self._codebase = codebase
        self._keeps_libraries = surroundings.keeps_libraries
        self._seed = seed
        self._folders = getcwd(), sys.prefix, expanduser("~")
        self._layouts = Layouts(surroundings)
        self._not_the_games = frozenset(sys.modules)
        self._latest: Buffers | None = None  # of the snapshot that was last taken or restored
        self._holders: Counter[int] = Counter()  # of each large piece, by its id
        self._new_bytes = 0  # of all the snapshots
        self._displaced: list[Any] = []
        self._foreign_names: tuple[object, frozenset[tuple[str, str]]] = None, frozenset()  # with what they are for

    @property
    def foreign_names(self) -> frozenset[tuple[str, str]]:
        """The variables that the game's present modules may set in others. A snapshot cannot undo any but its own."""
        modules = self._codebase.modules
        key = len(modules), id(modules[-1].source) if modules else 0
        if key != self._foreign_names[0]:
            self._layouts.begin_walk([(module.name, module.namespace) for module in modules])
            names = frozenset((module, name) for module, chosen in self._foreign_globals() for name in chosen.names)
            self._foreign_names = key, names
        return self._foreign_names[1]

    @property
    def may_finalize(self) -> bool:
        """Whether a restore may run some of the game's code, by dropping a generator that has not finished."""
        return any(_may_finalize(module.source) for module in self._codebase.modules)

    def take(self, own: Roots, ours: Roots, stack: Sequence[FrameType], max_bytes: int) -> Snapshot:
        """Keep the game's modules, its STACK, and all that the roots reach. Raise `Refusal` if that cannot be done."""
        self._require_keepable_code()
        buffers = Buffers(self._latest, max_bytes)
        image = Image(self._layouts, buffers)
        slots = [frames.read_slots(frame) for frame in stack]
        roots = self._own_roots(own, stack, slots)
        modules = self._kept_modules()
        snapshot = Snapshot(image, buffers, self._codebase.snapshot(), modules)
        snapshot.slots = slots
        try:
            with CollectorPaused():
                image.add([*roots, *self._library_roots(modules)])
                image.add([*self._stack_roots(stack, slots), *self._shared_roots(), *ours])
        except TooLarge as error:
            raise Refusal(str(error)) from None
        except Unkeepable as error:
            raise Refusal(f"`{path_in(image, error.value)}` {error}", isinstance(error, Mortal)) from None
        except Exception as error:  # Such as an object that is only half made. A restart does not need to read it.
            raise Refusal(f"one of its objects could not be read ({summarise(error)})") from None
        image.finish()
        self._latest = buffers
        return snapshot

    def count(self, snapshot: Snapshot) -> None:
        """Add SNAPSHOT to the total, once its buffers have all that they are to hold."""
        snapshot.buffers.finish()
        sizes = snapshot.buffers.sizes
        sizes[id(snapshot)] = len(snapshot.image.batches) * _BYTES_PER_BATCH
        snapshot.new_bytes = sum(sizes[piece] for piece in sizes.keys() - self._holders.keys())
        self._holders.update(sizes.keys())
        self.total_bytes += snapshot.new_bytes
        self._new_bytes += snapshot.new_bytes

    def weight_of(self, snapshot: Snapshot) -> int:
        """Return SNAPSHOT's share of the total."""
        return snapshot.new_bytes * self.total_bytes // self._new_bytes

    def drop(self, snapshot: Snapshot) -> None:
        """Take SNAPSHOT, which its owner is about to let go of, from the total."""
        self._new_bytes -= snapshot.new_bytes
        holders = self._holders
        for piece, size in snapshot.buffers.sizes.items():
            holders[piece] -= 1
            if not holders[piece]:
                del holders[piece]
                self.total_bytes -= size
        if self._latest is snapshot.buffers:
            self._latest = None

    def restore(self, snapshot: Snapshot, stack: Sequence[FrameType]) -> None:
        """Put the game back. STACK must have the snapshot's shape. After a `Refusal`, the game is unusable."""
        leftovers = self._restore_modules(snapshot)
        self._codebase.restore(snapshot.code)
        stable_hash.counter[0] = snapshot.last_hash
        pairs = zip(stack, snapshot.slots, strict=True)
        displaced = [frames.write_slots(frame, slots) for frame, slots in pairs]
        # From Python 3.14 on, a call that is under way may only have borrowed its arguments from those variables.
        self._displaced = displaced if sys.version_info >= (3, 14) else []
        del displaced
        image = snapshot.image
        try:
            with CollectorPaused():
                image.restore()
                if leftovers or self.may_finalize:
                    gc.collect()  # What the abandoned frames have left may run code as it goes, which is then undone.
                    image.restore()
                image.require_restored()
        except Unkeepable as error:
            raise Refusal(f"`{path_in(image, error.value)}` {error}", outdates_others=True) from None
        except Exception as error:
            raise Refusal(f"one of its objects could not be read ({summarise(error)})", outdates_others=True) from None
        stable_hash.counter[0] = snapshot.last_hash
        for batch in image.batches:
            if batch.parts and stable_hash.is_counted(batch.kind):
                stable_hash.claim_serial_numbers(batch.objects, ids_of(batch.objects))
        if not snapshot.had_numpy_random and (numpy_random := sys.modules.get("numpy.random")) is not None:
            numpy_random.seed(self._seed)  # as its import would
        self._latest = snapshot.buffers

    def digest(self, own: Roots, stack: Sequence[FrameType]) -> Digest | None:
        """Hash the state of the game's own modules, of its functions on the STACK, and of the roots OWN."""
        if not IS_SUPPORTED:
            return None
        image = Image(self._layouts, None)
        with CollectorPaused(), suppress(TooLarge):
            roots = self._own_roots(own, stack, [frames.read_slots(frame) for frame in stack])
            modules = self._codebase.modules
            for module in modules:
                self._layouts.leave_out_imported(module.namespace, _star_imports(module.source))
            image.add(roots)
            top_folder = min((dirname(module.file) for module in modules), key=len, default="")
            folders = [top_folder, *self._folders]
            return digest_of(image, any(_calls_id(module.source) for module in modules), folders)
        return None

    def _require_keepable_code(self) -> None:
        if not IS_SUPPORTED:
            raise Refusal("snapshots need a 64-bit CPython from 3.10 to 3.14, with the GIL")
        for module in self._codebase.modules:
            if found := _lifetime_observer(module.source):
                why = f"{basename(module.file)}:{found}, and a snapshot would keep the game's objects from being freed"
                raise Refusal(why, outdates_others=True)

    def _own_roots(self, own: Roots, stack: Sequence[FrameType], slots: list[tuple[Any, ...]]) -> Roots:
        """Return OWN, the variables of the game's own functions, and its modules, in the order that paths prefer."""
        modules = self._codebase.modules
        self._layouts.begin_walk([(module.name, module.namespace) for module in modules])
        files = {module.file for module in modules}
        functions: Roots = []
        for frame, values in zip(stack, slots, strict=True):
            code = frame.f_code
            if code.co_filename in files and (variables := variables_in(code, values)):
                functions.append((f"{code.co_name}()", SimpleNamespace(**variables)))
        main = next((module for module in modules if module.namespace.get("__name__") == "__main__"), None)
        main = main or next(iter(modules), None)
        return [*own, *functions, *(("" if module is main else module.name, module.namespace) for module in modules)]

    def _library_roots(self, modules: dict[str, Any]) -> Roots:
        roots: Roots = [(name, vars(module)) for name, module in modules.items() if type(module) is type(sys)]
        if self._keeps_libraries:
            roots.append(("builtins", vars(builtins)))
        for _, namespace in roots:
            self._layouts.add_namespace(namespace)
        if self._keeps_libraries:
            roots += [*self._foreign_globals(), ("sys.path", sys.path)]
        return roots

    def _foreign_globals(self) -> list[tuple[str, ChosenGlobals]]:
        found = foreign_globals((module.source, module.namespace) for module in self._codebase.modules)
        return [each for each in found if self._layouts.owner_of(each[0]) is Owner.STATELESS]

    @staticmethod
    def _stack_roots(stack: Sequence[FrameType], slots: list[tuple[Any, ...]]) -> Roots:
        pairs = zip(stack, slots, strict=True)
        return [(f"(what {frame.f_code.co_name}() is working on)", values) for frame, values in pairs]

    def _shared_roots(self) -> Roots:
        codebase = self._codebase
        roots: Roots = [("random", vars(random)["_inst"])]
        if (numpy_random := sys.modules.get("numpy.random")) is not None:
            roots.append(("numpy.random", numpy_random.mtrand._rand))
        roots.append(("(tuning)", Chosen(codebase.numbers, ("awaited", "notes", "marks"))))
        roots.append(("(data files)", Chosen(codebase.data, ("containers",))))
        return roots

    def _kept_modules(self) -> dict[str, Any]:
        is_kept: Callable[[str], bool] = lambda name: self._layouts.owner_of(name) in (Owner.GAME, Owner.LIBRARY)  # noqa: E731
        own = {id(module.namespace) for module in self._codebase.modules}
        found = {name: sys.modules[name] for name in sorted(sys.modules.keys() - self._not_the_games) if is_kept(name)}
        return {
            name: module
            for name, module in found.items()
            if self._keeps_libraries or id(getattr(module, "__dict__", None)) in own
        }

    def _restore_modules(self, snapshot: Snapshot) -> bool:
        """Unload the modules that were imported after SNAPSHOT, and return whether there were any."""
        self._layouts.begin_walk([(module.name, module.namespace) for module in self._codebase.modules])
        later = {name: module for name, module in self._kept_modules().items() if name not in snapshot.modules}
        for name, module in later.items():
            if not str(getattr(module, "__file__", None) or ".py").endswith((".py", ".pyc", ".pyw")):
                raise Refusal(f"the game has imported {name} since, which is written in C and cannot be unloaded")
        for name in later:
            del sys.modules[name]
        sys.modules.update(snapshot.modules)
        return bool(later)


@lru_cache(maxsize=4096)
def _lifetime_observer(source: bytes) -> str:
    """Return the first line of SOURCE by which a game could tell when an object is freed, and what it does there."""
    found = _OBSERVES_LIFETIMES.search(source) if b"weakref" in source or b"__del__" in source else None
    if found is None:
        return ""
    line = source.count(b"\n", 0, found.start()) + 1
    return f"{line} imports weakref" if found[1] else f"{line} defines __del__"


@lru_cache(maxsize=4096)
def _calls_id(source: bytes) -> bool:
    """Return whether SOURCE may store an object's address, which differs in every run but usually does no harm."""
    return re.search(rb"(?<![\w.])id\(", source) is not None


@lru_cache(maxsize=4096)
def _may_finalize(source: bytes) -> bool:
    """Return whether SOURCE may have a generator that runs code when it is dropped."""
    return b"yield" in source and any(word in source for word in (b"finally", b"with ", b"except"))


@lru_cache(maxsize=4096)
def _star_imports(source: bytes) -> list[str]:
    """Return the modules that SOURCE imports everything from."""
    return [name.decode() for name in re.findall(rb"\bfrom +([\w.]+) +import *\*", source)]
