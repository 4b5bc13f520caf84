"""Presets of cvars can be saved, loaded, flipped between and exported."""

import shutil

import pytest
from support import ROOT, hosted, native


@pytest.mark.parametrize(
    "source",
    [native(header="a, b = Cvar('speed', 1), Cvar('name', 'x')"), hosted(header="speed, name = 1, 'x'")],
    ids=["native", "pygame"],
)
def test_presets_are_saved_flipped_and_exported(start, source):
    def values():
        return [rig.ok("get speed"), rig.ok("get name")]

    rig = start(source)
    assert "first save or load two" in rig.fails("flipPresets")
    rig.ok("""set speed 5; timescale 2; savePreset "<b>Fast"; reset speed; set name 'a "b"'; savePreset named""")
    rig.ok("flipPresets")
    assert values() == [5, "x"]
    rig.ok("flipPresets")
    assert values() == [1, 'a "b"']
    rig = start(source)
    rig.ok("loadPreset <B>FAST")
    assert values() == [5, "x"]
    assert rig.ok("get timescale") == 1
    rig.ok("flipPresets <b>fast named; exportPreset named out; reset name; exec out")
    assert values() == [1, 'a "b"']
    assert [row["name"] for row in rig.ok("deletePreset NAMED; listPresets")] == ["<b>Fast"]
    assert rig.fails("loadPreset named") == "no preset named named"


def test_a_preset_that_no_longer_fits_loads_as_far_as_it_can(start):
    start(hosted(header="speed, gone = 1, 1")).ok("set gone 2; set speed 3; savePreset old")
    rig = start(hosted(header="speed = 1"))
    assert "no cvar named game.gone" in rig.fails("step; loadPreset old")
    assert rig.ok("get speed") == 3


def test_version_1_of_the_presets_opens(start, home):
    shutil.copytree(ROOT / "tests" / "stored" / "v1", home)
    assert start().ok("loadPreset moon; get g_gravity") == 200
