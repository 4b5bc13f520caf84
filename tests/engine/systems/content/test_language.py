"""Reading dictionaries, and switching the language."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ENCODINGS, native

from framescope.engine.systems.content.language import parse_dictionary

GAME = native("def start(self, engine): self.text = engine.text")
SAVED = '// a; b\n{\n\t"#STR_01"\t"café \\"5€\\"\\n" \\\n "más"// no gap\n/* "#str_01"\n"no" */ }'


def parsed(text):
    lines = []
    return list(parse_dictionary(text, lambda line, why: lines.append(line))), lines


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"], ids=["lf", "crlf", "cr"])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_dictionary_reads_the_same_however_it_was_saved(start, write, encoding, newline):
    write("", "base/Strings/English-Mine.LANG").write_bytes(SAVED.replace("\n", newline).encode(encoding))
    rig = start(GAME)
    assert rig.ok("translate #str_01") == 'café "5€"\nmás'
    assert rig.logged("warning") == []


def test_switching_is_live_and_falls_back_to_english_and_then_to_the_key(start, write):
    write('{ "#str_1" "one" "#str_2" "old" "#str_2" "two" }', "base/strings/english.lang")
    write('{ "#str_1" "un" }', "base/strings/spanish1.lang")
    write('{ "#str_1" "uno" }', "base/strings/spanish2.lang")
    rig = start(GAME)
    translate_all = "eval [game.text(key) for key in ('#str_1', '#str_2', '#str_01', 'plain', '#str_01')]"
    rig.ok("sys_lang SPANISH")
    assert rig.ok(translate_all) == ["uno", "two", "#str_01", "plain", "#str_01"]
    assert rig.logged("warning") == ["no dictionary has #str_01"]
    assert rig.ok("sys_lang korean") == "english"
    assert rig.ok("translate #str_1") == "one"
    write('{ "#str_1" "uno!" }', "base/strings/english.lang")
    rig.ok("reloadLanguage")
    assert rig.ok("translate #str_1") == "uno!"


def test_loading_messages_are_translated_from_the_command_line_or_a_config(start, write):
    assert "Cargando el juego…" in start(GAME, sets=["sys_lang spanish"]).logged("info")
    write("sys_lang french", "base/autoexec.cfg")
    assert "Chargement du jeu…" in start(GAME).logged("info")


@pytest.mark.parametrize("fault", ['"#str_9"', '"#str_9" "open', '"stray" "text"', '"#str_9" bare', "junk"])
def test_a_fault_skips_only_its_own_line(fault):
    assert parsed(f'{{\n"#str_1" "a"\n{fault}\n"#str_2" "b"\n}}') == ([("#str_1", "a"), ("#str_2", "b")], [3])


@given(st.lists(st.text() | st.text('"\\n\n/*{}') | st.just("#str_5")))
def test_any_texts_read_back_as_they_were_written(texts):
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"})
    written = "".join(f'"#str_{n}" "{text.translate(escapes)}"\n' for n, text in enumerate(texts))
    assert parsed("{" + written + "}") == ([(f"#str_{n}", text) for n, text in enumerate(texts)], [])


@given(st.lists(st.sampled_from([*'{}"/*\n \\\0a', '"#str_1"', '"x"'])).map("".join))
def test_any_text_gives_entries_or_faults_on_its_own_lines(text):
    entries, lines = parsed(text)
    assert all(key.startswith("#str_1") for key, _ in entries)
    assert all(1 <= line <= text.count("\n") + 1 for line in lines)
