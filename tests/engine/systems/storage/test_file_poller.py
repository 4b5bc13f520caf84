"""The file poller spaces out its checks."""

from framescope.engine.systems.storage.file_poller import FilePoller


def test_a_check_runs_at_once_and_then_only_after_the_interval():
    now = 0
    checked_at = []

    def check():
        checked_at.append(now)
        return True

    poller = FilePoller(lambda: now, min_interval_ms=400)
    for _ in range(9):
        poller.poll(check)
        now += 100
    assert checked_at == [0, 400, 800]
