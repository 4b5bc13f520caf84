"""Whatever a game does to its files, and wherever the user goes, the disk ends as after a straight run."""

import random
import textwrap

import pytest
from timed_games import each_kind, each_path, walker

# `act` does a few random things to the files below ROOT. What it does depends on the frame and on the input.
ACTIONS = """
    import os, random, shutil, zlib
    from pathlib import Path

    def act(root, n, held, seed):
        dice = random.Random(f'{seed} {n} {held}')
        name = lambda: os.path.join(root, dice.choice(['a', 'b', 'é', 'd', 'e', 'd/a', 'd/b', 'e/a', 'd/e', 'd/e/a']))
        text, seen = f'{n} {held};' * dice.randrange(1, 4), []
        def put(mode, empties=False):
            with open(name(), mode) as file:
                if empties: file.truncate(0)
                file.write(text)
        actions = [
            lambda: put('w'), lambda: put('w'), lambda: put('a'), lambda: put('r+'), lambda: put('x'),
            lambda: put('a', empties=True), lambda: os.remove(name()), lambda: os.mkdir(name()),
            lambda: os.makedirs(name(), 0o750), lambda: os.rmdir(name()), lambda: os.replace(name(), name()),
            lambda: shutil.rmtree(name()), lambda: shutil.copy(name(), name()), lambda: os.truncate(name(), 3),
            lambda: os.chmod(os.fsencode(name()), dice.choice([0o700, 0o755])), lambda: Path(name()).read_text(),
            lambda: os.name == 'nt' or os.symlink(dice.choice('bd'), os.path.join(root, dice.choice('ae'))),
        ]
        for action in dice.choices(actions, k=3):
            try: action()
            except OSError as error: seen.append(error.errno)
        return zlib.crc32(repr([seen, contents(root)]).encode()) % 1000

    def contents(root):
        found = {}
        for folder, folders, files in os.walk(root):
            for path in (Path(folder, name) for name in folders + files):
                inside = os.readlink(path) if path.is_symlink() else path.is_dir() or path.read_text()
                found[str(path.relative_to(root))] = oct(path.lstat().st_mode), inside
        return sorted(found.items())
    """


@each_kind
@each_path
@pytest.mark.parametrize("seed", [0, 1])
def test_the_disk_is_that_of_a_straight_run_with_the_same_input(start, write, kind, path, seed):
    write("old", "saves/b")
    write("older", "saves/d/a")
    model = {}
    exec(textwrap.dedent(ACTIONS), model)
    each_frame = f"inputs.append(int(held)); sums.append(act('saves', n, int(held), {seed})); x += sums[-1]"
    header = textwrap.dedent(ACTIONS) + "inputs, sums = [], []"
    rig = start(walker(kind, each_frame, header), sets=[f"com_rewind {path}"])
    dice = random.Random(seed)
    newest = 0
    for turn in range(5):
        rig.ok(f"seek {dice.randint(0, newest)}")
        if dice.random() < 0.7:
            rig.ok(f"key right {'up' if rig.ok('eval sum(inputs[-1:])') else 'down'}")
        else:
            rig.ok(f"seek {max(0, newest - 2)}; step 2")
        rig.ok(f"step {dice.randint(1, 20)}")
        newest = rig.engine.frame
        straight = f"straight{turn}"
        write("old", f"{straight}/b")
        write("older", f"{straight}/d/a")
        inputs, sums = (rig.ok(f"eval repr({name})") for name in ("inputs", "sums"))
        assert sums == repr([model["act"](straight, n, held, seed) for n, held in enumerate(eval(inputs), 1)])
        assert model["contents"]("saves") == model["contents"](straight)
    rig.ok("verify")
