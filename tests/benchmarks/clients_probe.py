"""What `run.py` measures of a request from a test or an agent: how much it adds to its command, on a paused game."""

import os
import statistics
import time

import anyio
from mcp import Client, StdioServerParameters
from support import FRAMESCOPE, Rig

from framescope.app.testing import launch

GAMES = {"a native game": ("game", "bounce"), "a pygame game": ("module", "pygame.examples.aliens")}
ROUNDS = 300
MOST_MS = 5


def median_ms(request):
    times = []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        request()
        times.append((time.perf_counter() - began) * 1000)
    return statistics.median(times)


def _in_process(words):
    rig = Rig(*words)
    try:
        rig.ok("step 30")
        return median_ms(lambda: rig.ok("eval 1 + 1"))
    finally:
        rig.session.close()


def _from_a_test(words):
    with launch(*words) as game:
        game.step(30)
        return median_ms(lambda: game.do("eval 1 + 1"))


async def _from_an_agent(argument, game):
    """The time includes that of the SDK's client."""
    times = []
    async with Client(StdioServerParameters(command=FRAMESCOPE, args=["mcp"], env=dict(os.environ))) as client:
        await client.call_tool("open_game", {argument: game})
        await client.call_tool("step", {"frames": 30})
        for _ in range(ROUNDS):
            began = time.perf_counter()
            result = await client.call_tool("evaluate", {"expression": "1 + 1"})
            times.append((time.perf_counter() - began) * 1000)
            assert not result.is_error, result.content[0].text
    return statistics.median(times)


def clients(report):
    met = []
    for name, (argument, game) in GAMES.items():
        words = ["-m", game] if argument == "module" else [game]
        alone = _in_process(words)
        for client, ms in (("a test", _from_a_test(words)), ("an agent", anyio.run(_from_an_agent, argument, game))):
            figure = f"{ms - alone:+.2f} ms, {ms / alone:.1f}x ({ms:.2f} and {alone:.2f} ms)"
            met.append(
                report(f"{name}: a request from {client} adds at most {MOST_MS} ms", figure, ms - alone <= MOST_MS)
            )
    return all(met)
