import mmap
import os
import select

import pytest
from marks import needs_fork
from support import TIMEOUT_SECONDS

SIZE, LENGTH = (64, 64), 64 * 64 * 4


@needs_fork
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("earlier", [0, 1])
def test_the_game_neither_waits_for_a_slow_checkpoint_nor_spoils_its_picture(earlier):
    from framescope.engine.probe.host.posix.pixels import ForkPixelWriter

    def present(shade):
        screen[:] = bytes([shade]) * LENGTH
        writer.write(screen, *SIZE)
        return writer.publish()["offset"] // LENGTH

    descriptor, (held, release) = os.memfd_create("pixels"), os.pipe()
    writer = ForkPixelWriter(descriptor)
    screen = mmap.mmap(-1, LENGTH, mmap.MAP_PRIVATE)
    slot = [present(7) for _ in range(earlier + 1)][-1]
    with writer.excluded_from_fork(memoryview(screen)) as refill:
        if not (copy := os.fork()):
            try:
                is_released = select.select([held], [], [], TIMEOUT_SECONDS)[0]
                refill()
                os._exit(0 if is_released and screen[:] == b"\7" * LENGTH else 1)
            finally:
                os._exit(2)
    meanwhile = [present(shade) for shade in range(10, 14)]
    os.write(release, b"!")
    assert os.waitpid(copy, 0)[1] == 0
    assert meanwhile == [1 - slot, 2, 1 - slot, 2]
    assert [present(shade) for shade in range(3)] == [0, 1, 0]
    for each in (descriptor, held, release):
        os.close(each)
