"""Finding a game's files in folders and .pk4 archives."""

import os
import zipfile

import pytest
from marks import needs_symlinks
from support import native, pack

from framescope.engine.systems.content import mounts

GAME = native("def start(self, engine): self.read = engine.read_text")


def test_the_first_hit_wins_by_game_folder_then_root_then_loose_then_archives_backwards(start, write, tmp_path):
    order = [
        "save/mod/a.txt", "dev/mod/a.txt", "mod/a.txt", "mod/Pak9.pk4", "mod/pak10.PK4", "cd/mod/a.txt",
        "under/a.txt", "save/base/a.txt", "base/a.txt", "base/z.pk4",
    ]  # fmt: skip
    for name in order:
        if name.endswith("txt"):
            write(name, name)
        else:
            pack(tmp_path / name, {"A.TXT": name})
    sets = ["fs_game mod", "fs_game_base under", "fs_savepath save", "fs_devpath dev", "fs_cdpath cd"]
    rig = start(GAME, sets=sets)
    (row,) = rig.ok("dir . txt")
    expected = [str(tmp_path / name if name.endswith("txt") else tmp_path / name / "A.TXT") for name in order]
    assert [row["source"], *row["hides"]] == expected
    for name in order:
        rig.ok("restart")
        assert rig.ok("eval game.read('a.txt')") == name
        os.remove(tmp_path / name)
    assert "FileNotFoundError" in rig.fails("restart; eval game.read('a.txt')")


def test_a_root_that_is_given_twice_is_searched_once(start, write, tmp_path):
    write("", "base/a.txt")
    paths = [row["path"] for row in start(GAME, sets=["fs_devpath ."]).ok("path")]
    assert len(paths) == 2
    assert paths[0] == str(tmp_path / "base")


@pytest.mark.parametrize("name", ["art/Big/x.txt", "/ART\\big\\X.TXT", "./art//big/x.txt"])
def test_names_match_in_any_case_and_with_either_slash(start, write, tmp_path, name):
    write("loose", "Base/Art/BIG/X.txt")
    rig = start(GAME)
    assert rig.ok(f"eval game.read({name!r})") == "loose"
    os.remove(tmp_path / "Base/Art/BIG/X.txt")
    pack(tmp_path / "Base/a.pk4", {"Art\\BIG\\X.txt": "packed"})
    rig.ok("restart")
    assert rig.ok(f"eval game.read({name!r})") == "packed"


@pytest.mark.parametrize("name", ["../game.py", "a/../../game.py", "..\\game.py", "//etc/passwd", "c:/x", "a::b"])
def test_a_name_that_leaves_the_search_path_is_refused(start, write, name):
    write("", "base/a/keep.txt")
    assert "leaves the search path" in start(GAME).fails(f"eval game.read({name!r})")


def test_dir_lists_one_folder_and_dirtree_those_below(start, write):
    for name in ("art/a.png", "art/b.txt", "art/deep/c.png", "art/.a.png.swp"):
        write("x", f"base/{name}")
    rig = start(GAME)
    assert [row["name"] for row in rig.ok("dir art")] == ["art/a.png", "art/b.txt"]
    assert [row["name"] for row in rig.ok("dirtree ART/ .png")] == ["art/a.png", "art/deep/c.png"]
    assert "leaves the search path" in rig.fails("dir ..")


@needs_symlinks
def test_a_link_that_leads_in_a_circle_is_listed_once(start, write, tmp_path):
    write("x", "base/art/a.png")
    (tmp_path / "base/art/again").symlink_to(tmp_path / "base/art")
    assert len(start(GAME).ok("dirtree art")) == 1


def test_what_is_wrong_with_an_archive_is_reported_and_the_rest_is_used(start, write, tmp_path, monkeypatch):
    monkeypatch.setattr(mounts, "LARGEST_FILE", 1000)
    monkeypatch.setattr(mounts, "MAX_IN_AN_ARCHIVE", 5000)
    write("not a zip", "base/broken.pk4")
    pack(tmp_path / "base/bomb.pk4", {f"{number}.txt": "0" * 900 for number in range(6)})
    pack(tmp_path / "base/large.pk4", {"large.txt": "0" * 1001})
    pack(tmp_path / "base/out.pk4", {"../out.txt": "x", "/etc/out.txt": "x", "fine.txt": "fine"})
    with zipfile.ZipFile(tmp_path / "base/odd.pk4", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("odd.txt", "x")
    rig = start(GAME)
    assert [row["name"] for row in rig.ok("dirtree . txt")] == ["fine.txt"]
    reasons = ["leaves the search path", "deflate", "'large.txt' inflates past", "not a readable zip", "inflates past"]
    assert all(reason in warning for reason, warning in zip(reasons, rig.logged("warning"), strict=True))
    assert rig.step("file").state == "degraded"


def test_an_entry_that_lies_about_its_size_is_not_inflated(start, tmp_path):
    path = pack(tmp_path / "base/a.pk4", {"a.txt": "0" * 100_000})
    path.write_bytes(path.read_bytes().replace((100_000).to_bytes(4, "little"), (10).to_bytes(4, "little")))
    assert "cannot read" in start(GAME).fails("eval game.read('a.txt')")


def test_an_addon_is_left_out_unless_it_is_asked_for(start, tmp_path):
    pack(tmp_path / "base/a.pk4", {"addon.conf": "", "a.txt": "x"})
    assert start(GAME).ok("dir . txt") == []
    assert len(start(GAME, sets=["fs_searchAddons 1"]).ok("dir . txt")) == 1


def test_a_mod_must_be_a_folder_on_the_search_path(start):
    assert "no folder named nope" in start(GAME, sets=["fs_game nope"]).step("file").detail
    rig = start(GAME, sets=["fs_game ../x"])
    assert "leaves the search path" in rig.fails("step")
    assert "only at boot" in start(GAME).fails("set fs_game other")


def test_an_empty_default_config_is_fatal_until_it_is_mended(start, write):
    write("", "base/default.cfg")
    rig = start(native(header="speed = Cvar('speed', 1)"), sets=["timescale 2"])
    assert "default.cfg is empty" in rig.fails("step")
    write("set speed 4\nset timescale 3", "base/default.cfg")
    rig.ok("restart; step")
    assert rig.ok("get speed") == 4
    assert rig.ok("get timescale") == 2


def test_fs_debug_says_where_a_file_was_found(start, write, tmp_path):
    write("x", "base/a.txt")
    rig = start(GAME)
    rig.ok("fs_debug 1; eval game.read('a.txt')")
    assert rig.logged("info")[-1] == f"a.txt is read from {tmp_path / 'base/a.txt'}"
