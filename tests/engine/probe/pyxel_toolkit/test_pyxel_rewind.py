"""Going back in a pyxel game puts back all that pyxel holds, and leaves the game's files alone."""

import ast

import pytest
from marks import needs_fork
from PIL import Image
from toolkit_games import WITH_TOOLKITS, pyxel_game

METHODS = [pytest.param("checkpoints", marks=needs_fork), "snapshot", "restart"]

# Each frame reads all of pyxel's state, and then changes it.
RESTLESS = pyxel_game(
    """
    n = pyxel.frame_count
    log.append((
        n, pyxel.rndi(0, 999), pyxel.rndf(0, 1), pyxel.noise(0.4), pyxel.btnp(pyxel.KEY_A, 1, 2), pyxel.play_pos(0),
        pyxel.sounds[1].total_sec(), list(pyxel.sounds[2].notes), pyxel.tones[0].gain, len(pyxel.images), pyxel.count,
        [list(each) for each in pyxel.musics[0].seqs], pyxel.tilemaps[0].pget(0, 0), pyxel.tilemaps[1].imgsrc,
    ))
    pyxel.count += 1
    pyxel.images[0].pset(n, 0, n % 16); pyxel.tilemaps[0].pset(0, 0, (n, 1)); pyxel.tilemaps[1].imgsrc = n % 3
    pyxel.sounds[2].notes.append(n); pyxel.tones[0].gain = 1 / (n + 1); pyxel.musics[0].set([n])
    pyxel.colors[3] = n * 999
    if n == 4: pyxel.play(0, "cdefg", loop=True)
    if n == 8: pyxel.rseed(5); pyxel.nseed(5); pyxel.sounds[1].mml("cde")
    if n == 12: pyxel.images.append(pyxel.Image(4, 4)); pyxel.sounds[1].mml(); pyxel.mouse(True)
    """,
    """
    sheet.rect(0, 0, 9, 9, pyxel.frame_count % 16)
    pyxel.blt(0, 0, 0, 0, 0, 30, 1); pyxel.blt(20, 20, sheet, 0, 0, 16, 16); pyxel.circ(40, 9, 5, 3)
    if pyxel.frame_count == 10:
        pyxel.camera(-3, -2); pyxel.clip(0, 0, 43, 40); pyxel.pal(3, 8); pyxel.dither(0.5); sheet.camera(-4, 0)
    """,
    "sheet = pyxel.Image(16, 16); pyxel.count = 0",
)


@pytest.mark.parametrize("method", METHODS)
def test_all_of_pyxels_state_comes_back(start, method):
    rig = start(RESTLESS, WITH_TOOLKITS, sets=[f"com_rewind {method}"])
    look = lambda: (rig.ok("hash"), rig.ok("eval repr(log[-1])"))  # noqa: E731
    seen = {}
    for frame in range(1, 19):
        rig.ok("key a down; step" if frame == 6 else "step")
        seen[frame] = look()
    assert len(set(rig.ok("eval [row[1] for row in log[:8]]"))) > 4
    for frame in (17, 12, 10, 9, 3, 11, 18) if method != "restart" else (11,):
        rig.ok(f"seek {frame - 1}; step")
        assert look() == seen[frame], frame
    history = rig.ok("history")
    assert history["method"] == {"snapshot": "snapshots"}.get(method, method)
    assert method == "restart" or history["restarts"] == 0
    assert rig.logged("warning") == []


def test_images_that_the_game_has_dropped_are_freed(start, tmp_path):
    Image.new("RGB", (2, 2)).save(tmp_path / "a.png")
    header = """
        import gc; gc.disable()  # It would stop tracking the tuples that hold them.
        kept = pyxel.Image(4, 4); kept.camera(-1, 0); pyxel.images[1].camera(-2, 0)
        for _ in range(600): pyxel.Image.from_image("a.png").camera(1, 1)
        log.append(len({id(each) for each in gc.get_referents(*gc.get_objects()) if type(each) is pyxel.Image}))
    """
    rig = start(pyxel_game(draw="kept.pset(0, 0, 7); pyxel.images[1].pset(0, 0, 7)", header=header), WITH_TOOLKITS)
    assert rig.ok("eval log[0]") < 300
    assert [row["rect"][0] for row in rig.ok("step; draws")] == [1, 2]


def test_the_runs_seed_decides_pyxels_numbers(start):
    source = pyxel_game("log.append((pyxel.rndi(0, 10**9), pyxel.noise(0.4)))", header="log += [pyxel.rndf(0, 1)]")
    runs = [ast.literal_eval(start(source, WITH_TOOLKITS, seed=seed).ok("step; eval repr(log)")) for seed in (1, 1, 2)]
    assert runs[0] == runs[1]
    assert runs[0][0] != runs[2][0]
    assert all(one != other for one, other in zip(runs[0][1], runs[2][1], strict=True))


WRITER = pyxel_game(
    """
    n = pyxel.frame_count
    if n == 2:
        folder = pyxel.user_data_dir("Some One", "Game!")
        pyxel.images[0].pset(0, 0, MARK); pyxel.colors[2] = MARK
        pyxel.save(folder + "a.pyxres"); pyxel.save_pal(folder + "a.pyxres"); pyxel.images[0].save(folder + "b", 1)
        pyxel.sounds[0].set("c2", "s", "7", "n", MARK); pyxel.sounds[0].save(folder + "c", MARK / 100)
        pyxel.musics[0].set([0]); pyxel.musics[0].save(folder + "d", 0.1)
        pyxel.screenshot(folder + "e"); pyxel.screencast(folder + "f", 1); pyxel.screenshot()
        pyxel.images[0].cls(0); pyxel.colors[2] = 0
    if n == 4:
        folder = pyxel.user_data_dir("Some One", "Game!")
        pyxel.load(folder + "a.pyxres"); pyxel.sounds[1].pcm(folder + "c.wav")
        log.extend([pyxel.images[0].pget(0, 0), pyxel.colors[2], pyxel.Image.from_image(folder + "b.png").pget(0, 0)])
        log.extend([round(pyxel.sounds[1].total_sec() * 100), sorted(os.listdir(folder))])
    """,
    "pyxel.cls(pyxel.frame_count % 16)",
    "MARK = 7",
    "fps=20",
)


@pytest.mark.parametrize("method", METHODS[:2])
def test_a_replay_writes_no_files_and_reads_what_it_wrote(start, tmp_path, monkeypatch, method):
    user = tmp_path / "user"
    (user / "Desktop").mkdir(parents=True)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(user))
    rig = start(WRITER, WITH_TOOLKITS, sets=[f"com_rewind {method}"])
    names = ["a.pyxpal", "a.pyxres", "b.png", "c.wav", "d.wav", "e.png", "f.gif"]
    assert ast.literal_eval(rig.ok("step 6; eval repr(log)")) == [7, 7, 7, 7, names]
    with Image.open(user / ".pyxel/some_one/game/f.gif") as gif:
        assert (gif.n_frames, gif.size, gif.info["duration"]) == (2, (64, 48), 50)
    files = lambda: {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in user.rglob("*.*") if path.is_file()}  # noqa: E731
    before = files()
    assert len(before) == 8
    assert ast.literal_eval(rig.ok("seek 1; seek 6; verify; eval repr(log)")) == [7, 7, 7, 7, names]
    series = rig.ok("loop 1 6; sweep MARK 8 9 2 sum(log[:4])")
    assert [row["series"][-1] for row in series] == [32, 36]
    assert files() == before
