"""An import hook that compiles the game's own modules with the probe's hooks, and leaves all others alone."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

# Takes the source, its file, the module's name and its namespace.
Compile = Callable[[bytes, str, str, dict[str, Any]], CodeType]


class _Loader(SourceFileLoader):
    """Runs a module from the code that COMPILE returns."""

    def __init__(self, name: str, path: str, compile: Compile) -> None:
        super().__init__(name, path)
        self._compile = compile

    def exec_module(self, module: ModuleType) -> None:
        # From here on the module has the loader that it would have had without us.
        module.__loader__ = loader = SourceFileLoader(self.name, self.path)
        if module.__spec__ is not None and module.__spec__.loader is self:
            module.__spec__.loader = loader
        with open(self.path, "rb") as file:
            source = file.read()
        # Never through a .pyc: the inserted calls must not reach a run without Framescope.
        exec(self._compile(source, self.path, self.name, vars(module)), vars(module))


class OwnModuleFinder:
    """A `sys.meta_path` finder that gives the game's own modules a loader which calls COMPILE."""

    def __init__(self, is_own: Callable[[str], bool], compile: Compile) -> None:
        self._is_own = is_own
        self._compile = compile

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        origin = spec.origin if spec is not None and type(spec.loader) is SourceFileLoader else None
        if spec is not None and origin and self._is_own(origin):
            spec.loader = _Loader(name, origin, self._compile)
        return spec
