"""Starts a game's entry point with `sys.argv`, `sys.path` and `__main__` as Python would set them."""

from __future__ import annotations

import builtins
import importlib
import importlib.util
import os
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CoroutineType, ModuleType
from typing import Any

from .. import protocol
from ..toolkit_table import TOOLKITS
from ..tunables.tunables import Tunables
from .launch_advice import Launch, missing_module_advice
from .shutdown import finish_up
from .toolkit import Toolkit
from .unsupported import LaunchError, note_launch


class Rerun(BaseException):
    """A toolkit raises this to run the game again from its first line, within the same process and the same frame."""

    def __init__(self, reset_toolkit: Callable[[], None]) -> None:
        super().__init__()
        self.reset_toolkit = reset_toolkit


class Entry:
    """Finds and runs the script, module or function that the launch message names."""

    def __init__(self, request: protocol.Launch, tunables: Tunables, toolkit: Toolkit) -> None:
        self.namespace: dict[str, Any] = {}
        self._request = request
        self._tunables = tunables
        self._toolkit = toolkit
        self._cwd = Path.cwd()

    def run(self) -> None:
        """Run the game until its main code returns."""
        search_path = list(sys.path)
        while True:
            try:
                self._run_once()
                return
            except Rerun as rerun:
                finish_up()
                rerun.reset_toolkit()
            self._unload_game()
            self._tunables.begin_again()
            sys.path[:] = search_path
            os.chdir(self._cwd)

    def _unload_game(self) -> None:
        own = {id(module.namespace) for module in self._tunables.codebase.modules}
        for name, module in list(sys.modules.items()):
            if type(module) is ModuleType and id(vars(module)) in own:
                del sys.modules[name]

    def _run_once(self) -> None:
        script = self._request["script"]
        module = self._request["module"]
        function = self._request["function"]
        names_runner = module == TOOLKITS[self._request["toolkit"]].runner_module
        sys.path.insert(0, os.path.dirname(script) if script else os.getcwd())
        _forget_shadowed_modules(sys.path[0], self._request["toolkit"])
        arguments = self._request["arguments"]
        if names_runner and not function and len(arguments) == 1 and os.path.isfile(arguments[0]):
            script = os.path.abspath(arguments[0])
            self._request["arguments"] = []
            sys.path.insert(1, os.path.dirname(script))
        if script:
            self._enter(script, "")
            self._run_as_main(script, os.path.splitext(os.path.basename(script))[0], None, names_runner)
            return
        spec = self._find(module)
        if function:
            self._call(spec, function)
            return
        if spec.submodule_search_locations is not None:
            spec = self._find(module + ".__main__")
        self._run_as_main(str(spec.origin), spec.name, spec)

    def _find(self, module: str) -> ModuleSpec:
        # Finding a submodule imports its packages, so they must be known as the game's own before that.
        top = module.partition(".")[0]
        try:
            spec = importlib.util.find_spec(top)
            if spec is not None:
                if top not in TOOLKITS:  # For one of a toolkit's own examples, the toolkit is still a library.
                    self._enter(spec.origin or "", module)
                spec = importlib.util.find_spec(module)
        except ModuleNotFoundError as error:
            if not (module + ".").startswith(f"{error.name}."):
                raise
            spec = None
        if spec is None:
            advice = missing_module_advice(self._launch(self._cwd, module))
            raise LaunchError(f"{sys.executable} has no module named {module}. {advice}")
        self._enter(spec.origin or "", module)
        return spec

    def _enter(self, file: str, module: str) -> None:
        """Take FILE as the game's entry file."""
        self._tunables.entry_file = file
        if file:
            note_launch(self._launch(Path(file), module))

    def _launch(self, file: Path, module: str) -> Launch:
        function = self._request["function"]
        arguments = tuple(self._request["arguments"])
        return Launch(self._cwd, file, module.removesuffix(".__main__"), function, arguments)

    def _run_as_main(self, filename: str, name: str, spec: ModuleSpec | None, names_runner: bool = False) -> None:
        module = sys.modules["__main__"] = ModuleType("__main__")
        self.namespace = vars(module)
        loader = SourceFileLoader(spec.name if spec else "__main__", filename)
        if spec is not None:
            spec.loader = loader
        self.namespace.update(__loader__=loader, __spec__=spec, __package__=spec and spec.parent)
        if sys.version_info < (3, 14):
            self.namespace["__annotations__"] = {}
        self.namespace.update(__builtins__=builtins, __file__=filename, __cached__=spec and spec.cached)
        sys.argv = [filename, *self._request["arguments"]]
        sys.orig_argv = [sys.executable, *(["-m", self._request["module"]] if spec else [filename]), *sys.argv[1:]]
        with open(filename, "rb") as file:
            source = file.read()
        code = self._tunables.compile(source, filename, name, self.namespace)
        runner = self._toolkit.script_runner(self._tunables.codebase.source_to_compile(filename, source), names_runner)
        if runner is not None:
            runner(module, name, code)
        else:
            exec(code, self.namespace)

    def _call(self, spec: ModuleSpec, function: str) -> None:
        sys.argv = [spec.origin or spec.name, *self._request["arguments"]]
        self.namespace = vars(importlib.import_module(spec.name))
        if not callable(self.namespace.get(function)):
            raise LaunchError(f"module {spec.name} has no function named {function}.")
        if isinstance(result := self.namespace[function](), CoroutineType):
            importlib.import_module("asyncio").run(result)


def _forget_shadowed_modules(folder: str, toolkit: str) -> None:
    """Unload the modules that the probe has imported and FOLDER also has, so that the game gets its own socket.py."""
    for name in {name.partition(".")[0] for name in sys.modules} - {"__main__", toolkit, *sys.builtin_module_names}:
        if any(os.path.isfile(os.path.join(folder, name + ending)) for ending in (".py", os.sep + "__init__.py")):
            for loaded in [other for other in sys.modules if other.partition(".")[0] == name]:
                del sys.modules[loaded]
