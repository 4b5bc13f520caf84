"""A session boots its subsystems, logs from the start, and handles errors."""

import os
import tomllib
from collections import namedtuple

import pytest
from support import ROOT, headless, hosted, native, run

from framescope.engine.systems.console.log_file import VERSION
from framescope.engine.systems.machine.machine import battery_text

ORDER = "command cvar input console system network SIMD file decl renderer language event sound UI game scene"


@pytest.mark.parametrize("source", [native(), hosted()], ids=["native", "pygame"])
def test_the_subsystems_boot_in_order_and_each_says_what_it_did(start, source):
    rows = start(source, live=True).ok("subsystems")
    places = [next(n for n, row in enumerate(rows) if word.lower() in row["name"].lower()) for word in ORDER.split()]
    assert places == sorted(set(places))
    assert all(row["detail"] and row["state"] not in ("pending", "failed") for row in rows)


def test_the_first_line_of_the_log_has_the_real_version(start):
    rig = start(native())
    assert rig.logged("info")[0].startswith(f"Framescope {VERSION} ")
    assert tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"] == VERSION


def test_the_early_console_is_shown_and_kept_when_boot_fails(write, tmp_path):
    write("", "base/default.cfg")
    done, replies = headless(write(native()), "+set logFile 1", "+set fs_savepath saved", "+step", "+conDump dump.txt")
    assert done.returncode == 1
    assert [reply["ok"] for reply in replies] == [True, True, False, True]
    for text in (done.stderr, (tmp_path / "dump.txt").read_text(), (tmp_path / "saved/base/qconsole.log").read_text()):
        assert f"Framescope {VERSION}" in text
        assert "default.cfg is empty" in text
        assert "Traceback" not in text


def test_the_whole_log_goes_to_the_terminal_only_when_asked(write):
    game = write(native())
    quiet = run(game, "--headless")
    verbose = run(game, "--headless", "+set win_viewlog 1")
    assert quiet.stderr == ""
    assert "Loading the game" in verbose.stderr


def test_boots_warnings_are_summed_up_sorted_and_once_each(start):
    rig = start(native(header="for _ in range(2): Cvar('b', 1), Cvar('b', 2), Cvar('a', 1), Cvar('a', 2)"))
    heading, *listed = rig.logged("info")[-3:]
    assert heading == "2 warnings during boot:"
    assert [line[:3] for line in listed] == ["  a", "  b"]
    assert rig.ok("listWarnings") == [line.strip() for line in listed]


def test_the_log_file_has_all_from_the_start_and_follows_its_cvars(start, tmp_path):
    rig = start(native("def frame(self, engine): print('é', engine.frame)"))
    rig.ok(f"step; logFileName {tmp_path}/my.log; logFile 2; step; logFile 0; step; logFile 2")
    lines = (tmp_path / "my.log").read_text(encoding="utf-8").splitlines()
    assert lines[0][:10] == "Framescope"
    assert [line for line in lines if line[0] == "é"] == ["é 1", "é 2", "é 3"]
    rig.ok('logFileName ""')
    assert rig.ok("listWarnings")[0].endswith("logFileName names no file")
    getattr(os, "mkfifo", os.mkdir)(tmp_path / "pipe")  # Windows has no pipes among its files.
    rig.ok(f"logFileName {tmp_path}/pipe")
    assert "cannot be copied" in rig.logged("warning")[1]
    assert "not an ordinary file" in rig.fails("conDump pipe")


def test_memory_now_moves_and_memory_at_start_does_not(start):
    def megabytes(text):
        return int(text.split()[0].replace(",", ""))

    rig = start(native())
    before = rig.ok("sysInfo")
    after = rig.ok("eval setattr(game, 'big', b'x' * 200 * 2**20); sysInfo")
    assert megabytes(after["memory now"]) - megabytes(before["memory now"]) > 150
    assert after["memory at start"] == before["memory at start"]


def test_the_battery_is_described_by_its_rounded_charge_and_its_state():
    battery = namedtuple("Battery", "percent power_plugged")(41.6, False)
    assert battery_text(battery) == "42%, discharging"


def test_a_recoverable_error_abandons_the_frame_and_pauses_and_the_engine_goes_on(start):
    body = "def frame(self, engine):\n    if engine.frame == 3: engine.error('no way out')\n    self.count += 1"
    rig = start(native(body))
    reply = rig.do("step 10")
    assert reply.frame == 3
    assert rig.logged("error") == ["no way out"]
    assert rig.ok("status")["state"] == "paused"
    assert rig.fails("error again") == "again"
    rig.ok("step 2")
    assert rig.ok("eval game.count") == 4


@pytest.mark.parametrize("source", [native(), hosted()], ids=["native", "pygame"])
def test_a_fatal_error_stops_the_engine_until_a_restart(start, source):
    rig = start(source)
    rig.fails("crash on purpose")
    assert rig.ok("status")["state"] == "crashed"
    assert rig.fails("step").endswith("fatal error: on purpose")
    reply = rig.do("restart; step")
    assert reply.frame == 1


def test_the_fifth_error_in_quick_succession_is_fatal(start):
    rig = start(native())
    for gap_ms, state in ((100, "paused"), (99, "crashed")):
        rig.now += 1000
        for _ in range(5):
            assert rig.engine.state == "paused"
            rig.now += gap_ms
            rig.fails("error")
        assert rig.engine.state == state


def test_an_error_is_fatal_in_boot_and_with_no_gl(start):
    rig = start(native("def start(self, e): e.error('early')"))
    assert "game failed to start: early" in rig.fails("step")
    rig = start(native(), sets=["com_skipRenderer 1"])
    rig.fails("error")
    assert "there is no GL" in rig.engine.failure.summary


def test_a_freeze_past_the_limit_is_a_hang_and_a_hitch_is_not(start):
    rig = start(native(), sets=["com_hangSeconds 0.5"])
    rig.ok("hitch 1; freeze 0")
    assert rig.ok("status")["state"] == "paused"
    assert "from 0 to 60 seconds" in rig.fails("hitch 1e9")
    assert "has hung" in rig.fails("freeze 60")
    assert rig.engine.state == "hung"


@pytest.mark.parametrize(("needed", "why"), [(99, "needs version 99 of the API"), ("'2'", "whole number")])
def test_a_game_that_needs_another_api_is_refused_before_it_starts(start, needed, why):
    rig = start(native(f"framescope_api = {needed}\ndef start(self, engine): print('started')"))
    assert why in rig.fails("step")
    assert rig.logged("stdout") == []


def test_a_dedicated_game_has_no_gl_or_sound_and_refuses_to_use_gl(start):
    rig = start(native(), live=True, sets=["net_serverDedicated 1"])
    assert [rig.step(name).state for name in ("gl", "sound", "game")] == ["skipped", "skipped", "ok"]
    rig.ok("step; vid_restart")
    assert rig.ok("eval game.count") == 1
    assert rig.target.picture() is None
    assert rig.fails("hash") == "there is no GL, because the game is dedicated"
    rig = start(native("uses_gl = True"), dedicated=True)
    assert "sets uses_gl, but the game is dedicated" in rig.fails("step")


def test_a_tool_turns_fullscreen_off_whatever_a_config_says(start, write):
    write("set r_fullscreen 1", "base/autoexec.cfg")
    modes = [start(native(), live=True, command_names=[name]).ok("gfxInfo") for name in ("step", "guiEditor")]
    assert [mode["fullscreen"] for mode in modes] == [True, False]


def test_parse_shows_the_words_of_a_command(start):
    rig = start(native())
    assert rig.ok("parse +attack my-file.cfg 'a b' $timescale // no") == ["+attack", "my-file.cfg", "a b", "1"]


def test_the_cvar_list_has_only_the_columns_that_are_asked_for(start):
    rig = start(native())
    (row,) = rig.ok("listCvars -flags fs_game_base -type")
    assert row["flags"] == ["init"]
    assert row["type"] == "string"
    assert "help" not in row
