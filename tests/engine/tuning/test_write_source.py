"""`writeSource` and `diffSource` put a hosted game's cvars back into its source, and change nothing else."""

import os
import subprocess

import pytest
from marks import needs_symlinks
from other_python import GAME_PYTHON
from support import hosted, native

SOURCE = """# -*- coding: {coding} -*-
import pygame
TITLE, SPEED = "café",   -3   # é: both; SPEED = 1
MASK: int = 0x0F
SKY = ( 1,2,  # red and green
        3 )
INK = pygame.Color("red"); WIND = pygame.Vector2(1.50, 0)
WIDTH = SPEED * 10
A = B = 2
class Player:
\tjump = 2.5
\tgod = False"""
WRITTEN = """# -*- coding: {coding} -*-
import pygame
TITLE, SPEED = "l'été {snow}",   40   # é: both; SPEED = 1
MASK: int = 0xff
SKY = ( 1,20,  # red and green
        255 )
INK = pygame.Color(0, 255, 0); WIND = pygame.Vector2(1.50, -0.25)
WIDTH = SPEED * 10
A = B = 2
class Player:
\tjump = 3.0
\tgod = True"""
EDITS = 'TITLE "l\'été ☃"; SPEED 40; MASK 255; SKY 1 20 255; INK lime; WIND 1.5 -0.25; jump 3; god on'
GAME = hosted(header="import settings")


@pytest.fixture
def settings(write):
    return write(SOURCE.format(coding="utf-8"), "settings.py")


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"], ids=["lf", "crlf", "cr"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
def test_writing_changes_only_the_literals(start, settings, encoding, newline):
    def saved(text):
        filled = text.format(coding=encoding.removesuffix("-sig"), snow="\\u2603" if encoding == "cp1252" else "☃")
        return filled.replace("\n", newline).encode(encoding)

    settings.write_bytes(saved(SOURCE))
    settings.chmod(0o754)
    mode = settings.stat().st_mode
    rig = start(GAME)
    diff = rig.ok(f"{EDITS}; diffSource")
    assert "\n-MASK: int = 0x0F\n" in diff
    assert "\n+MASK: int = 0xff\n" in diff
    assert settings.read_bytes() == saved(SOURCE)
    assert rig.ok("writeSource SPEED; writeSource") != diff
    assert settings.read_bytes() == saved(WRITTEN)
    assert settings.stat().st_mode == mode
    assert rig.ok("restart; eval settings.WIDTH, settings.TITLE") == [400, "l'été ☃"]


def test_a_written_value_is_no_longer_an_override_that_would_hide_the_next_edit(start, settings, home):
    rig = start(GAME, home=home)
    (row,) = rig.ok("set MASK 1; writeSource; step; listCvars MASK")
    assert (row["value"], row["default"]) == (1, 1)
    settings.write_text(settings.read_text().replace("0x1", "7"))
    assert start(GAME, home=home).ok("get MASK") == 7


def test_what_is_computed_shared_or_changed_meanwhile_is_refused(start, settings):
    rig = start(GAME)
    assert "no cvar that is a literal" in rig.fails("writeSource")
    assert "not a literal of its own" in rig.fails("set WIDTH 5; writeSource WIDTH")
    assert "not a literal of its own" in rig.fails("set A 5; writeSource A")
    assert "not the game's" in rig.fails("writeSource timescale")
    rig.ok("set MASK 1; diffSource")
    edited = settings.read_text() + "\n# more"
    settings.write_text(edited)
    assert "has changed since" in rig.fails("writeSource")
    assert settings.read_text() == edited
    assert "declared with `Cvar`" in start(native(header="Cvar('pace', 1)")).fails("set pace 2; writeSource pace")


@needs_symlinks
def test_the_assignment_that_ran_is_the_one_that_is_written_and_a_link_stays_one(start, write, tmp_path):
    real = write("if False:\n    SIZE = 1\nelse:\n    SIZE = 2\n", "elsewhere/real.py")
    os.symlink(real, tmp_path / "settings.py")
    start(GAME).ok("set SIZE 9; writeSource")
    assert real.read_text() == "if False:\n    SIZE = 1\nelse:\n    SIZE = 9\n"
    assert (tmp_path / "settings.py").is_symlink() is True


def test_a_file_that_the_game_has_loaded_again_is_written_as_it_now_is(start, write):
    settings = write("A = 1\nB = 2\n", "settings.py")
    rig = start(GAME)
    rig.ok("set A 1000; writeSource; eval __import__('importlib').reload(settings); step; set B 7; writeSource")
    rig.ok("set A 5; writeSource")
    assert settings.read_text() == "A = 5\nB = 7\n"


@pytest.mark.parametrize(
    "start_of_file", [b"# coding: cp932\nX = '\xfb\xfc'; ", b"\n\n# caf\xe9\n"], ids=["cp932", "stray"]
)
def test_bytes_that_would_not_be_written_back_the_same_are_left_alone(start, write, tmp_path, start_of_file):
    write("", "settings.py").write_bytes(start_of_file + b"A = 1\n")
    if subprocess.run([GAME_PYTHON, "-B", "-c", "import settings"], capture_output=True).returncode:
        pytest.skip("this Python refuses the file")
    os.link("settings.py", "other-name")
    start(GAME).ok("set A 25; writeSource")
    assert (tmp_path / "other-name").read_bytes() == start_of_file + b"A = 25\n"


def test_no_comment_and_no_source_file_is_lost(start, write):
    write("A = ('a'  # first\n     'b')", "settings.py")
    rig = start(GAME)
    assert "could lose a comment" in rig.fails("set A c; writeSource")
    assert "named like Python source" in rig.fails("savePreset p; exportPreset p settings.py")
