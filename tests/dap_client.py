"""Talks to `framescope dap` as an editor does, and checks every message against the protocol's own schema.

The schema is the copy in debugpy. `NodeEditor` goes through Microsoft's client, which `dev.py` installs from npm.
"""

import functools
import importlib.metadata
import json
import os
import queue
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import jsonschema
import pytest
from other_python import with_game_python
from support import FRAMESCOPE, ROOT, TIMEOUT_SECONDS

NODE_MODULES = ROOT / ".venv" / "node" / "node_modules"
# On Linux `dev.py` installs Node.js, so its lack is a failure there.
HAS_NODE = sys.platform == "linux" or (NODE_MODULES.is_dir() and shutil.which("node") is not None)
needs_node = pytest.mark.skipif(not HAS_NODE, reason="Node.js is not installed for this system, as it is not for Wine")


@functools.cache
def _definitions():
    (file,) = (file for file in importlib.metadata.files("debugpy") if file.name == "debugProtocol.json")
    return json.loads(file.read_text("utf-8"))["definitions"]


def check_against_schema(message):
    """Raise `jsonschema.ValidationError` unless MESSAGE is what its type and its command or event call for."""
    name = message.get("event") or message["command"]
    name = "Error" if message.get("success") is False else name[0].upper() + name[1:]
    schema = {"$ref": f"#/definitions/{name}{message['type'].capitalize()}", "definitions": _definitions()}
    jsonschema.Draft4Validator(schema).validate(message)


def framed(message):
    body = message if isinstance(message, bytes) else json.dumps(message).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def messages_in(stream):
    """Yield the messages of STREAM, which must hold nothing else."""
    while header := stream.readline():
        name, length = header.split(b": ")
        assert (name, stream.readline()) == (b"Content-Length", b"\r\n")
        yield json.loads(stream.read(int(length)))


class Editor:
    """Writes the protocol's bytes itself, and so can also write wrong ones."""

    def __init__(self):
        self.events = []  # all so far
        self.seq = 0
        self._unread_events = []
        self._responses = {}
        self._inbox = queue.Queue()
        self._seen = []
        self.process = self._start()
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, error_type, *_):
        with self.process:
            try:
                self.process.stdin.close()
                self.process.wait(TIMEOUT_SECONDS)
            finally:
                self.process.kill()
        if error_type is None:
            written = self._all_written()
            assert [message["seq"] for message in written] == list(range(1, len(written) + 1))
            for message in written:
                check_against_schema(message)

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send(self, command, **arguments):
        """Send a request, and return its seq."""
        self.seq += 1
        self.write(self._encode({"seq": self.seq, "type": "request", "command": command, "arguments": arguments}))
        return self.seq

    def response(self, seq):
        while seq not in self._responses:
            self._take()
        return self._responses.pop(seq)

    def ok(self, command, **arguments):
        """Send a valid request, which must succeed, and return the body of its response."""
        check_against_schema({"seq": 1, "type": "request", "command": command, "arguments": arguments})
        response = self.response(self.send(command, **arguments))
        assert response["success"], response["message"]
        return response.get("body")

    def fails(self, command, **arguments):
        response = self.response(self.send(command, **arguments))
        assert not response["success"]
        assert "a bug in Framescope" not in response["message"]
        return response["message"]

    def event(self, name):
        """Wait for the next event of that NAME that has not been waited for, and return its body."""
        while not (found := [event for event in self._unread_events if event["event"] == name]):
            self._take()
        self._unread_events.remove(found[0])
        return found[0].get("body")

    def output(self, category):
        bodies = [event["body"] for event in self.events if event["event"] == "output"]
        return "".join(body["output"] for body in bodies if body["category"] == category)

    def initialize(self, **abilities):
        capabilities = self.ok("initialize", adapterID="framescope", **abilities)
        self.event("initialized")
        return capabilities

    def launch(self, program=None, **arguments):
        words = with_game_python([program] if program else ["-m", arguments["module"]])
        python = {"python": words[-1]} if "--python" in words else {}
        self.ok("launch", **{"headless": True, **({"program": str(program)} if program else {}), **python, **arguments})

    def break_at(self, file, *breakpoints):
        return self.ok("setBreakpoints", source={"path": str(file)}, breakpoints=list(breakpoints))["breakpoints"]

    def go(self, command):
        """Send a request that moves the game, and return the stop that follows."""
        self.ok(command, **({} if command in ("configurationDone", "restart") else {"threadId": 1}))
        return self.event("stopped")

    def stack(self):
        return self.ok("stackTrace", threadId=1)["stackFrames"]

    def evaluate(self, expression, context="watch", depth=0):
        return self.ok("evaluate", expression=expression, context=context, frameId=self.stack()[depth]["id"])

    def value(self, expression):
        return self.evaluate(expression)["result"]

    def scope(self, name, depth=0):
        scopes = self.ok("scopes", frameId=self.stack()[depth]["id"])["scopes"]
        return next(scope["variablesReference"] for scope in scopes if scope["name"] == name)

    def variables(self, reference, **page):
        return {row["name"]: row for row in self.ok("variables", variablesReference=reference, **page)["variables"]}

    def _start(self):
        return subprocess.Popen([FRAMESCOPE, "dap"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def _encode(self, request):
        return framed(request)

    def _decoded(self):
        return messages_in(self.process.stdout)

    def _all_written(self):
        return self._seen

    def _read(self):
        try:
            for message in self._decoded():
                self._seen.append(message)
                self._inbox.put(message)
        finally:
            self._inbox.put(None)

    def _take(self):
        message = self._inbox.get(timeout=TIMEOUT_SECONDS)
        assert message is not None, "the adapter has ended"
        if message["type"] == "response":
            self._responses[message["request_seq"]] = message
        else:
            self.events.append(message)
            self._unread_events.append(message)


class NodeEditor(Editor):
    """Goes through `DebugClient`, from the package `@vscode/debugadapter-testsupport`."""

    def _start(self):
        assert NODE_MODULES.is_dir(), "`python3 dev.py test` installs the client"
        self._transcript = Path("transcript.dap").absolute()
        self._transcript.write_bytes(b"")
        command = ["node", ROOT / "tests" / "dap_client.js", FRAMESCOPE, self._transcript]
        environment = {**os.environ, "NODE_PATH": str(NODE_MODULES)}
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)

    def _encode(self, request):
        return json.dumps(request).encode() + b"\n"

    def _decoded(self):
        return map(json.loads, self.process.stdout)

    def _all_written(self):
        with self._transcript.open("rb") as stream:
            return list(messages_in(stream))


def real_editor():
    """Start the adapter under Microsoft's client, or under ours on a system that has no Node.js."""
    return NodeEditor() if HAS_NODE else Editor()
