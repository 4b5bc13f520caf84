"""Going back gives a native game its data files as they were."""

from support import native
from timed_games import each_path, results_at

BODY = """
    def start(self, engine): self.width = int(engine.read_text("width.txt"))
    def frame(self, engine):
        if engine.frame % 4 == 0: self.width = int(engine.read_bytes("Width.txt"))
    def render(self, draw): draw.rect(0, 0, self.width, 4)
    """


@each_path
def test_each_frame_gets_the_file_that_it_read(start, write, path):
    write("4", "base/width.txt")
    rig = start(native(BODY), sets=[f"com_rewind {path}"])
    rig.ok("step 6")
    write("12", "base/width.txt")
    rig.ok("step 4")
    write("300", "base/width.txt")
    assert results_at(rig, (5, 0, 9, 7, 10), "eval game.width") == [4, 4, 12, 4, 12]
    assert rig.logged("warning") == []
    assert len(rig.engine.journal.hashes) == 10
    rig.ok("step 2")
    assert rig.ok("eval game.width") == 300


def test_verify_tries_the_file_as_it_is_now(start, write):
    write("4", "base/width.txt")
    rig = start(native(BODY))
    rig.ok("step 6")
    write("12", "base/width.txt")
    rig.ok("verify; seek 1")
    assert rig.ok("eval game.width") == 12
