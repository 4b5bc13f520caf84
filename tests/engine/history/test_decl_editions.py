"""Going back gives a native game its decls as they were."""

import pytest
from PIL import Image
from support import native
from timed_games import each_path

BODY = """
    def start(self, engine): self.hero, self.coat = engine.decl("entityDef", "hero"), engine.material("coat")
    def render(self, draw):
        draw.rect(0, 0, self.hero.get("width", 1), 4)
        draw.sprite(self.coat, 0, 10)
    """


@pytest.fixture
def save(write):
    """A function that saves the hero's decl and its coat's image with a given width."""
    folder = write("coat { map coat.png }", "base/materials/all.mtr").parent.parent

    def save(width):
        write(f"entityDef hero {{ width {width} }}", "base/def/all.def")
        Image.new("RGB", (width, 2), "red").save(folder / "coat.png")

    save(4)
    return save


def widths(rig, *commands):
    """Run each of COMMANDS, and return the hero's width on screen after each. Its coat must be as wide."""
    found = []
    for command in commands:
        rig.ok(command)
        hero, coat = (rig.pixels()[row].any(axis=1).sum() for row in (0, 10))
        assert hero == coat
        found.append(hero)
    return found


@each_path
def test_each_frame_has_the_decls_of_its_time(start, save, path):
    rig = start(native(BODY), sets=[f"com_rewind {path}"])
    rig.ok("step 9")
    save(12)
    rig.ok("reloadDecls; step 3")
    assert widths(rig, "seek 5", "seek 11", "seek 0", "seek 12", "verify") == [4, 12, 4, 12, 12]
    assert rig.logged("warning") == []
    assert len(rig.engine.journal.hashes) == 12
    assert widths(rig, "reload restart; seek 5", "seek 11") == [12, 12]


def test_the_watcher_leaves_the_past_alone_until_a_new_save(start, save):
    rig = start(native(BODY), live=True)

    def width_after_a_file_check(command):
        """Run COMMAND, give the watcher time to check the files, and step."""
        rig.ok(command)
        rig.now += 60_000
        rig.engine.tick()
        return widths(rig, "step")[0]

    rig.ok("pause; step 9")
    save(12)
    assert width_after_a_file_check("pause") == 12
    assert width_after_a_file_check("step 3; seek 2") == 4
    assert len(rig.engine.journal.hashes) == 13
    save(20)
    assert width_after_a_file_check("pause") == 20
    assert widths(rig, "seek 12", "seek 1") == [20, 4]


def test_a_reload_in_a_loop_holds_for_all_of_it(start, save):
    rig = start(native(BODY))
    rig.ok("step 9; loop 3 8; pause; seek 6")
    save(12)
    assert widths(rig, "reloadDecls; seek 4", "seek 8", "loop; seek 2") == [12, 12, 4]
