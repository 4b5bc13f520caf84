"""`framescope mcp`, driven by the SDK's own client, and by hand where that client would not send the message."""

import base64
import contextlib
import io
import json
import os
import queue
import re
import subprocess
import sys
from pathlib import Path

import anyio.from_thread
import pytest
from mcp import Client, MCPError, StdioServerParameters
from other_python import CHOSEN
from PIL import Image
from support import (
    FRAMESCOPE,
    ROOT,
    TIMEOUT_SECONDS,
    descendants_of,
    have_ended,
    hosted,
    launched,
    native,
    results,
    run,
    wait_until,
)

from framescope.app.mcp.answers import PAGE_CHARACTERS, PAGE_LINES, paginate

NOISY = """
import os, sys
print('{"jsonrpc": "2.0", "id": 1, "result": {}}')
os.write(1, b"raw\\n")
name = sys.stdin.readline().strip()
rest = sys.stdin.read()
"""
WALKER = hosted(
    """
    pygame.event.get()
    x += SPEED * pygame.key.get_pressed()[pygame.K_RIGHT]
    if pygame.key.get_pressed()[pygame.K_k]:
        raise ValueError("killed")
    print("at", x)
    screen.fill("black")
    screen.fill("white", (x, 0, 4, 4))
    pygame.display.flip()
    clock.tick(50)
    """,
    NOISY + "SPEED = 2\nx = 0",
)


class Agent:
    """Calls the tools through the SDK's client."""

    def __init__(self, portal, client):
        self.portal = portal
        self.client = client

    def call(self, tool, **arguments):
        return self.portal.call(self.client.call_tool, tool, arguments)

    def ok(self, tool, **arguments):
        result = self.call(tool, **arguments)
        assert not result.is_error, result.content[0].text
        return result.content[0].text

    def fails(self, tool, **arguments):
        result = self.call(tool, **arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text

    def value(self, expression):
        return json.loads(self.ok("evaluate", expression=expression).splitlines()[0])

    def picture(self, **arguments):
        return Image.open(io.BytesIO(base64.b64decode(self.call("look", **arguments).content[1].data)))


@contextlib.contextmanager
def connected(**options):
    server = StdioServerParameters(command=FRAMESCOPE, args=["mcp"], env=dict(os.environ))
    with anyio.from_thread.start_blocking_portal() as portal:
        client = Client(server, read_timeout_seconds=3 * TIMEOUT_SECONDS, **options)
        with portal.wrap_async_context_manager(client):
            yield Agent(portal, client)


def test_an_agent_finds_and_fixes_the_tunnelling_bug_with_the_tools_alone(write):
    source = (ROOT / "resources" / "games" / "bounce.py").read_text("utf-8")
    game = write(source, "bounce.py")
    with connected() as agent:
        tools = agent.portal.call(agent.client.list_tools).tools
        manual = (ROOT / "docs" / "agents.md").read_text("utf-8")
        assert re.findall(r"^\| `(\w+)` \|", manual, re.MULTILINE) == [tool.name for tool in tools]
        assert all(each["description"] for tool in tools for each in tool.input_schema["properties"].values())

        assert re.match(r"Opened the native game '.+' of 640x480 pixels", agent.ok("open_game", game="bounce.py"))
        assert agent.ok("step", frames=520) == "Ran 520 frames.\n[frame 520 of 520, paused]"
        assert "game.lost = 1" in agent.ok("objects", path="game")
        below = "game.ball.y > game.paddle.y + game.paddle.height"
        frame = int(re.search(r"frame (\d+)", agent.ok("when", condition=below))[1])
        agent.ok("seek", frame=frame)
        assert agent.picture().getpixel((320, 435)) == (255, 215, 0)  # The ball is under the paddle.
        assert agent.picture(size=64).size == (64, 48)
        assert "self.y += self.vy * dt" in agent.ok("who_changed", expression="game.ball.y")
        listing = agent.ok("source", file="bounce.py")
        assert re.search(r" 0x \| +return True", listing)
        line = int(re.search(r"(\d+) +1x \| +return is_above", listing)[1])
        logged = agent.ok(
            "log_at", file="bounce.py", line=line, expression="round(after)", condition="before < self.y < after"
        )
        assert f"frame {frame}: 432\n" in logged
        assert logged.startswith("9 values.\nframe 23: 426\n")
        assert "frames 400 to 460" in agent.ok("hotspots", first=400, last=460)
        assert game.read_text("utf-8") == source

        write(source.replace("self.y <= after <= self.y + self.height", "before <= self.y <= after"), "bounce.py")
        agent.ok("reload", restart=True)
        assert agent.ok("when", condition=below).startswith("Never")
        assert "not named like a recording" in agent.fails("save_recording", file="bounce.py")
        agent.ok("save_recording", file="fixed")
    assert results(game, "--replay", "fixed.fsrec", "+seek 520", "+eval game.lost")[1] == 0


def test_a_pygame_game_is_played_tuned_and_crashed(write):
    game = write(WALKER)
    with connected(mode="legacy") as agent:
        assert agent.fails("step") == "no game is open\nCall open_game."
        assert "did you mean game.py" in agent.fails("open_game", game="gmae.py")
        assert "frame: Unexpected keyword argument. The arguments are: frames," in agent.fails("step", frame=5)
        with pytest.raises(MCPError, match="did you mean who_changed"):
            agent.call("whoChanged")

        opened = agent.ok("open_game", game=str(game), python=CHOSEN, stdin="Ada\n")
        assert '[0] {"jsonrpc"' in opened
        assert agent.value("name, rest") == ["Ada", ""]
        assert "\n  SPEED = 2\n" in agent.ok("objects")
        stepped = agent.ok("step", frames=25, press=["right"], hold=["left shift"])
        assert re.search(r"without 15 earlier lines:\n\[\d+\] at 32\n", stepped)
        assert stepped.endswith("[frame 25 of 25, paused, holding lshift]")
        assert agent.picture().getbbox() == (50, 0, 54, 4)
        assert "rihgt" in agent.fails("step", hold=["k", "rihgt"])
        assert "Only frames that have run" in agent.fails("seek", frame=99)
        assert "objects lists the names" in agent.fails("evaluate", expression="nothing")

        counting = "sys.argv.append('once') or ['é' * 5000, sys.argv.count('once')]"
        assert "(Page 1 of 2. For more, call again with page=2.)" in agent.ok("evaluate", expression=counting)
        assert 'é", 1]' in agent.ok("evaluate", expression=counting, page=2)
        assert "has 2 pages" in agent.fails("evaluate", expression=counting, page=3)
        assert agent.ok("evaluate", expression="sys.argv.pop() and '\\udc80'").startswith("\\udc80")

        listed = agent.ok("tune")
        assert "game.SPEED = 2  game.py:" in listed
        assert "timescale" not in listed
        assert "did you mean" in agent.fails("tune", name="SPEDE", value=1)
        agent.ok("tune", name="SPEED", value=1, from_start=True)
        assert (agent.value("x"), game.read_text("utf-8")) == (25, WALKER)
        assert "+SPEED = 1" in agent.ok("tune", name="SPEED", write_source=True)
        assert game.read_text("utf-8") == WALKER.replace("SPEED = 2", "SPEED = 1")
        assert "no problems were seen" in agent.ok("diagnose")

        crashed = agent.fails("step", press=["k"])
        assert "The game crashed: ValueError: killed" in crashed
        assert agent.ok("seek", frame=3).endswith("[frame 3 of 25, paused, holding lshift right]")

        progress = queue.SimpleQueue()

        async def take_progress(_done, _total, message):
            progress.put(message)

        endless = {"frames": 100_000, "release": ["right"]}
        call = agent.portal.start_task_soon(agent.client.call_tool, "step", endless, None, take_progress)
        assert progress.get(timeout=TIMEOUT_SECONDS).startswith("At frame")
        call.cancel()
        assert "of 100003" not in agent.ok("seek", frame=3)


def test_an_attached_game_is_shared_with_the_person_and_outlives_the_agent(write, tmp_path):
    with launched(tmp_path, "play", write(native(header="SPEED = 2")), "--dedicated", "--listen") as process:
        with connected() as agent:
            assert "Attached to" in agent.ok("open_game", attach=True)
            frame = int(re.search(r"\[frame (\d+)", agent.ok("step", frames=3))[1])
            agent.ok("tune", name="SPEED", value=5)
            person = run("attach", "--headless", "+eval game.count, SPEED", "+step 2")
            assert json.loads(person.stdout) == [frame, 5]
            assert agent.ok("evaluate", expression="game.count").startswith(f"{frame + 2}\n[frame {frame + 2} ")
        assert process.poll() is None


def test_bad_messages_get_errors_and_the_game_ends_with_the_client(write):
    with subprocess.Popen([FRAMESCOPE, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def exchange(line):
            server.stdin.write((line if isinstance(line, bytes) else json.dumps(line).encode()) + b"\n")
            server.stdin.flush()
            return next(reply for reply in map(json.loads, server.stdout) if "id" in reply)

        def call(tool, **arguments):
            return {"jsonrpc": "2.0", "id": 5, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}

        client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        assert "result" in exchange({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": client})
        server.stdin.write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n\n')
        assert not exchange(call("open_game", game=str(write(native(header=NOISY)))))["result"]["isError"]

        huge = call("evaluate", expression="1" * (3 << 20))
        for line, id, code in [
            (b"{not json", None, -32700),
            (b'"\xff"', None, -32700),
            (b"[" * 100_000, None, -32700),
            (b"[]", None, -32600),
            ({"jsonrpc": "2.0", "id": "a", "params": {}}, "a", -32600),
            ({"jsonrpc": "2.0", "id": 2, "method": 3}, 2, -32600),
            ({"jsonrpc": "2.0", "id": 3, "method": "nothing"}, 3, -32601),
            (huge, 5, -32600),
            ({"method": "tools/call", "params": huge["params"], "jsonrpc": "2.0", "id": 6}, 6, -32600),
        ]:
            reply = exchange(line)
            assert (reply["id"], reply["error"]["code"]) == (id, code)
        assert exchange(call("step", frames=2))["result"]["content"][0]["text"].endswith("[frame 2 of 2, paused]")

        processes = descendants_of(server)
        assert processes
        server.stdin.write(json.dumps(call("step", frames=100_000)).encode() + b"\n")
        server.stdin.close()
        assert server.wait(TIMEOUT_SECONDS) == 0
    wait_until(lambda: have_ended(processes), "the game to end")


def test_without_the_sdk_it_says_what_to_install():
    hide = "import sys; sys.modules['mcp'] = None; from framescope.app.cli import main; sys.exit(main(['mcp']))"

    done = run("-P", "-c", hide, program=sys.executable)

    assert (done.returncode, done.stdout) == (2, "")
    extra = re.search(r'^mcp = \[(".*")\]', Path(ROOT, "pyproject.toml").read_text("utf-8"), re.MULTILINE)[1]
    assert f"-m pip install {extra}" in done.stderr
    assert "Traceback" not in done.stderr


def test_pages_are_short_and_lose_nothing():
    text = "\n".join(["line"] * 70 + ["x" * 9000, "", "end"])

    pages = paginate(text)

    assert all(len(page) <= PAGE_CHARACTERS and page.count("\n") < PAGE_LINES for page in pages)
    assert "".join(pages).replace("\n", "") == text.replace("\n", "")
    assert len(pages) == 5
