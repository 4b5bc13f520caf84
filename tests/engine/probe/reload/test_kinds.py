"""How a reload interacts with a native game's checkpoints and cvars, and with a hosted game's tunables."""

import sys
from types import ModuleType

import pytest

from framescope.engine.core.cvars.variable import declaring_into
from framescope.engine.probe.reload.codebase import ReloadError
from framescope.engine.probe.snapshots.keeper import Keeper
from framescope.engine.probe.snapshots.layouts import Surroundings
from framescope.engine.probe.source.instrument import source_digest

NOTHING = {"functions": [], "constants": [], "needs_restart": []}


def test_a_checkpoint_restores_its_own_version_of_the_code(native):
    toy = native.load("X = 1\nclass A:\n    def __call__(self, by=1): return X + by\n#end")
    thing = toy.A()

    keeper = Keeper(native.codebase, Surroundings(keeps_libraries=False), seed=0)

    def checkpoint():
        return keeper.take([], [], (), max_bytes=1 << 20)

    def go_to(snapshot):
        keeper.restore(snapshot, ())
        return thing(), "__len__" in vars(toy.A), b"#end" in native.codebase.source_of(native.file())

    first = checkpoint()
    native.edit("X = 1", "X = 10", "by=1", "by=2", "#end", "    def __len__(self): return 1")
    second = checkpoint()
    at_first = go_to(first)
    assert at_first == (2, False, True)
    native.edit("X + by", "X - by")
    third = checkpoint()
    visits = [go_to(saved) for saved in (second, third, first)]
    assert visits == [(12, True, False), (0, False, True), (2, False, True)]
    native.codebase.substitutes["a"] = b""
    native.modules.forget()
    assert native.codebase.modules == []
    assert native.codebase.substitutes["a"] == b""


def test_copies_of_a_constant_are_updated_after_a_checkpoint_is_restored(native):
    toy = native.load(
        "import dataclasses, settings\nfrom settings import G\n@dataclasses.dataclass\nclass A:\n    g: float = G",
        settings="G = 9.5",
    )
    keeper = Keeper(native.codebase, Surroundings(keeps_libraries=False), seed=0)
    keeper.restore(keeper.take([], [], (), max_bytes=1 << 20), ())
    native.edit("9.5", "1.5", name="settings")
    assert toy.G == toy.A().g == 1.5


def test_cvars_are_updated_rather_than_declared_again(native):
    declared = []

    def register(variable):
        declared.append(variable)
        return variable

    with declaring_into(register):
        toy = native.load(
            """
            from framescope.engine import Cvar, Game
            G = Cvar("g", 900, min=0, help="old")
            TUNED = Cvar("tuned", 1)
            class Toy(Game):
                def start(self, engine): self.x = 1
            game = Toy()
            """
        )
        handle = toy.G
        toy.TUNED.value = 50
        before = native.codebase.snapshot()
        with pytest.raises(ReloadError, match="outside its range"):
            native.edit("900", "5", "TUNED =", 'A = Cvar("a", 1)\nTUNED =', '"tuned", 1', '"tuned", 1, min=2')
        assert handle.value == 900
        assert len(declared) == 2
        result = native.edit(
            '900, min=0, help="old"',
            '700.5, min=1, help="new"',
            '"tuned", 1',
            '"tuned", 2, max=9',
            "class",
            'NEW = Cvar("new", True)\nclass',
            "x = 1",
            "x = 2",
        )
    assert toy.G is handle
    assert [(cvar.name, cvar.value, cvar.default) for cvar in declared] == [
        ("g", 700.5, 700.5), ("tuned", 9, 2), ("new", True, True),
    ]  # fmt: skip
    assert declared[0].minimum == 1
    assert declared[0].help == "new"
    assert result["needs_restart"] == ["toy.py:6: objects that exist have already run Toy.start()"]
    native.codebase.restore(before)
    assert handle.default == 900
    assert declared[0].help == "old"


def test_a_reload_updates_the_values_defaults_and_lines_of_tunables(hosted):
    toy = hosted.load("G = 900\nJUMP = 5\nHALF = G / 2\nGONE = 1\ndef f(a=G): return a")
    tunables = hosted.tunables
    tunables.write("toy.G", 500)
    tunables.write("toy.JUMP", 6)
    tunables.changes(True)
    hosted.edit("G = 900", "NEW = 3\nG  = 700  # down", "GONE = 1\n", "", "a=G", "a=NEW")
    changes = {change["name"]: change for change in tunables.changes(False)}
    assert changes["toy.G"].pop("expression") != changes["toy.NEW"]["expression"]
    assert changes["toy.G"] == {
        "name": "toy.G", "value": 700, "default": 700, "help": "down", "file": hosted.file(), "line": 2,
        "literals": [(2, 5, 2, 8)], "digest": source_digest(hosted.codebase.source_of(hosted.file())),
    }  # fmt: skip
    pairs = [(changes[f"toy.{name}"]["value"], changes[f"toy.{name}"]["default"]) for name in ("JUMP", "HALF", "NEW")]
    assert pairs == [(6, 5), (350, 350), (3, 3)]
    assert changes["toy.GONE"]["literals"] == []
    tunables.write("toy.NEW", 4)
    assert toy.f() == 4


def test_a_tuned_value_that_is_written_to_the_source_reaches_what_is_derived(hosted):
    toy = hosted.load("G = 900\nHALF = G / 2")
    hosted.tunables.write("toy.G", 500)
    report = hosted.edit("900", "500")
    assert report == {**NOTHING, "constants": ["toy.HALF"]}
    assert toy.HALF == 250


def test_an_edited_formula_takes_the_tuned_value(hosted):
    toy = hosted.load("G = 900\nHALF = G / 2")
    hosted.tunables.write("toy.G", 500)
    report = hosted.edit("/ 2", "/ 4")
    assert report["needs_restart"] == []
    assert toy.HALF == 125


def test_a_file_that_is_both_run_and_imported_changes_in_both(hosted, monkeypatch):
    source = b"X = 1\nif __name__ == '__main__':\n    Y = 1\ndef f(): return X"
    main = ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", main)
    exec(hosted.tunables.compile(source, hosted.file(), "toy", vars(main)), vars(main))
    toy = hosted.load(source)
    result = hosted.edit("X = 1", "X = 2", "Y = 1", "Y = 2", "return X", "return -X")
    assert result == {"functions": ["toy.f"], "constants": ["toy.X", "toy.Y"], "needs_restart": []}
    assert main.f() == -2
    assert toy.f() == -2
    assert main.Y == 2
    assert not hasattr(toy, "Y")
