"""Decoding the text files that users write."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, native

from framescope.engine.core.errors import CommandError
from framescope.engine.systems.storage.file_io import as_text, keep_newest, write_atomically

TEXT = 'set name "café 5€"\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_chooses_the_encoding(encoding):
    assert as_text(f"\ufeff{TEXT}".encode(encoding), "a.cfg") == TEXT


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("start", ["", '<?xml version="1.0" encoding="koi8-r"?>', '<meta charset="koi8-r">'])
def test_text_with_no_mark_is_utf_8_or_cp1252_whatever_it_declares(encoding, start):
    assert as_text((start + TEXT).encode(encoding), "a.cfg") == start + TEXT


def test_a_byte_that_cp1252_lacks_does_not_make_a_declaration_count():
    assert as_text(b'<?xml encoding="koi8-r"?> \x81 caf\xe9', "a.cfg").endswith("café")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_needs_no_mark(encoding):
    assert as_text(TEXT.encode(encoding), "a.cfg") == TEXT


def test_a_binary_file_is_refused():
    with pytest.raises(CommandError, match="is not a text file"):
        as_text(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a.cfg")


@pytest.mark.parametrize("data", [b"", b"\xef\xbb\xbf", b"\xff\xfe"])
def test_an_empty_file_is_empty_text_and_logs_nothing(caplog, data):
    assert as_text(data, "a.cfg") == ""
    assert caplog.records == []


def test_a_game_with_no_text_files_starts_without_importing_the_decoder(write):
    program = "import sys, support; support.Rig(sys.argv[1]).session.close(); print('bs4' in sys.modules)"
    game = write(native(), "game.py").absolute()
    done = subprocess.run([sys.executable, "-c", program, game], cwd=ROOT / "tests", capture_output=True, text=True)
    assert done.stdout == "False\n", done.stderr


def test_a_file_that_another_program_has_open_is_still_written():
    path = Path("cvars.json")
    path.write_bytes(b"old and longer")
    with path.open("rb"):
        write_atomically(path, b"new")
    assert path.read_bytes() == b"new"
    assert os.listdir() == ["cvars.json"]


def test_one_open_file_does_not_keep_the_other_old_ones():
    for age, name in enumerate("abcd"):
        Path(name).touch()
        os.utime(name, (1e9 - age, 1e9 - age))
    os.chmod("d", 0o400)
    with open("b"):
        keep_newest(Path(), max_files=1, max_bytes=99)
    assert set(os.listdir()) - {"b"} == {"a"}
