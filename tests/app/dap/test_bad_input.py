"""What the adapter does with messages that are wrong, and when its editor dies."""

import itertools
import json

import jsonschema
import pytest
from dap_client import Editor, check_against_schema, framed
from hypothesis import example, given
from hypothesis import strategies as st
from support import descendants_of, have_ended, hosted, wait_until

from framescope.app.dap.wire import LARGEST_MESSAGE, Fault, Request, read_requests

THREADS = {"seq": 7, "type": "request", "command": "threads"}
HUGE = {"command": "evaluate", "arguments": {"expression": "x" * LARGEST_MESSAGE}, "type": "request", "seq": 5}
BAD = {
    "must begin with": b"hello\r\n\r\n",
    "must be a number": b"Content-Length: -4\r\n\r\n{}",
    "not valid JSON": framed(b'{"seq": 5, "command": "next", '),
    "JSON: maximum recursion": framed(b"[" * 500_000),
    "JSON: 'utf-8'": framed(b'"\xff"'),
    "must be an object": framed([1]),
    "and a `command`": framed({"seq": 5, "type": "event"}),
    "at most 1 MiB": framed(HUGE),
    "999,999,999,999 bytes": b"Content-Length: 999999999999\r\n\r\n{}",
    "JSON: Unterminated": b'Content-Length: 3\r\n\r\n{"a": 1}',
}


def read_all(data, size):
    chunks = (data[start : start + size] for start in itertools.count(0, size))
    return list(read_requests(chunks.__next__))


@pytest.mark.parametrize("why", BAD)
def test_a_bad_message_is_named_and_the_next_one_is_read(why):
    for size in (1 << 16, 7) if len(BAD[why]) < 100 else (1 << 16,):
        *faults, last = read_all(BAD[why] + framed(THREADS), size)
        assert faults
        assert all(isinstance(fault, Fault) and why in fault.why for fault in faults)
        assert last == Request(7, "threads", None)


@given(st.lists(st.text(), max_size=3), st.integers(1, 500))
@example(["0000", ""], 46)
def test_requests_are_read_whatever_their_text_and_however_they_are_split(texts, size):
    bodies = (json.dumps({**THREADS, "arguments": framed(b"").decode() + text}, ensure_ascii=False) for text in texts)
    data = b"".join(b"Content-Type: json\r\n" + framed(body.encode()) for body in bodies)
    assert [request.arguments.split("\n", 2)[2] for request in read_all(data, size)] == texts


def test_the_schema_check_can_fail():
    with pytest.raises(jsonschema.ValidationError):
        check_against_schema({"seq": 1, "type": "event", "event": "stopped", "body": {}})


@pytest.mark.parametrize("is_killed", [False, True])
def test_bad_messages_and_a_game_on_the_standard_streams_harm_nothing_and_no_process_is_left(write, is_killed):
    header = "import os\nos.write(1, b'Content-Length: 2\\r\\n\\r\\n{}\\n')\nread = os.read(0, 99)"
    with Editor() as editor:
        editor.initialize()
        editor.launch(write(hosted(header=header)), stopOnEntry=True)
        editor.go("configurationDone")
        assert "Content-Length: 2" in editor.output("stdout")
        editor.write(b"".join(BAD.values()).replace(b'"seq": 5', b'"seq": 500'))
        editor.write(framed({**HUGE, "seq": 501}))
        assert "at most 1 MiB" in editor.response(501)["message"]
        assert "must be an object" in editor.output("important")
        assert "not supported" in editor.fails("readMemory")
        assert "frameId" in editor.fails("scopes", frameId="top")
        assert "has a game already" in editor.fails("attach")
        assert "null character" in editor.fails("setBreakpoints", source={"path": "no\0file.py"}, lines=[1])
        editor.fails("evaluate", expression="\ud800")
        assert editor.value("read") == "b''"
        processes = descendants_of(editor.process)
        assert len(processes) >= 2
        if is_killed:
            editor.process.kill()
    wait_until(lambda: have_ended(processes), "the game to end")
