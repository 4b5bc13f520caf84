"""`loop` plays a range of frames over and over."""

from timed_games import each_kind, each_path, walker


@each_kind
@each_path
def test_a_loop_repeats_and_a_set_in_it_applies_from_its_start(start, kind, path):
    rig = start(walker(kind), sets=[f"com_rewind {path}"])
    rig.ok("step 12; key right down; step 28")
    before = rig.ok("loop 10 20; step 5; eval x")
    rig.ok("step 20")
    assert rig.ok("eval x") == before
    assert rig.engine.frame == 15
    for pace in (11, 12, 13):
        rig.ok(f"slide pace {pace}")
        assert rig.ok("eval x") == before + (pace - 10) * (2 + 3 * 3)
    assert rig.engine.frame == 15
    assert [edit.value for edit in rig.engine.journal.edits[10]] == [11, 13]
    rig.ok("key right up; step 3; loop; seek 40; verify")
    assert rig.ok("history")["futures"] == []
    assert "must end after it begins" in rig.fails("loop 9 9")
