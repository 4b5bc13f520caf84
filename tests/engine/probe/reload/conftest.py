"""Loads and reloads real module files in this process, as a hosted game's and as a native game's."""

import builtins
import importlib
import json
import sys
import textwrap

import pytest

from framescope.engine.core.journal.journal import Journal
from framescope.engine.core.journal.replay import Replay
from framescope.engine.core.spec import GameSpec
from framescope.engine.native.importing import GameModules
from framescope.engine.probe.determinism import stable_hash
from framescope.engine.probe.source.instrument import CLASS_HOOK, portable_digest
from framescope.engine.probe.tunables.tunables import Tunables


class Project:
    """A game in a temporary folder. For a hosted game, it is also the `OverrideSource`."""

    def __init__(self, folder, is_hosted):
        self.folder = folder
        self.digests = {}
        if is_hosted:
            self.tunables = Tunables(self)
            self.tunables.install()
            self.codebase = self.tunables.codebase
        else:
            spec = GameSpec("native", folder, sys.executable, entry_file=folder / "toy.py")
            replay = Replay(Journal(0, 0))
            replay.note_code = lambda _, file, digest: self.digests.update({file: digest})
            self.modules = GameModules(spec, lambda: True, replay)
            sys.meta_path.insert(0, self.modules)
            vars(builtins)[CLASS_HOOK] = stable_hash.hash_by_counter
            self.codebase = self.modules.codebase
            replay.versions.originals = self.codebase.substitutes

    def overridden(self, names):
        return []

    def starting_numbers(self, catalog):
        return {}

    def compiled(self, module, filename, source):
        self.digests[filename] = portable_digest(source)

    def file(self, name="toy"):
        return str(self.folder / f"{name}.py")

    def load(self, source, **others):
        """Write SOURCE as toy.py and OTHERS as modules beside it, and import toy."""
        for name, text in {"toy": source, **others}.items():
            data = text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode()
            (self.folder / f"{name}.py").write_bytes(data)
        importlib.invalidate_caches()
        return importlib.import_module("toy")

    def edited(self, *pairs, name="toy"):
        """Return the sources for a reload. PAIRS alternate between a text to find and its replacement."""
        source = self.codebase.source_of(self.file(name))
        for old, new in zip(pairs[::2], pairs[1::2], strict=True):
            assert old.encode() in source
            source = source.replace(old.encode(), new.encode(), 1)
        return {self.file(name): source}

    def edit(self, *pairs, name="toy"):
        """Reload with those replacements, and return the report as it is after a trip through JSON."""
        stack = []
        frame = sys._getframe()
        while frame := frame.f_back:
            stack.append(frame)
        return json.loads(json.dumps(self.codebase.reload(self.edited(*pairs, name=name), stack)))


@pytest.fixture
def make(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    before = dict(vars(builtins))
    made = []

    def make(is_hosted):
        made.append(Project(tmp_path, is_hosted))
        builtins.project = made[0]  # So that a test's game can reload itself.
        return made[0]

    yield make
    for module in made[0].codebase.modules:
        sys.modules.pop(module.name, None)
    for name in vars(builtins).keys() - before.keys():
        delattr(builtins, name)
    vars(builtins).update(before)


@pytest.fixture(params=["hosted", "native"])
def project(make, request):
    return make(request.param == "hosted")


@pytest.fixture
def hosted(make):
    return make(True)


@pytest.fixture
def native(make):
    return make(False)
