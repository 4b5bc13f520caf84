"""Splitting console text into statements and words, and quoting words."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from framescope.engine.core.commands import parser
from framescope.engine.core.commands.registry import Commands, command


def words(text):
    return [list(statement.words) for statement in parser.parse(text, {"eval": 0}.get)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a b; c\r\nd\re", [["a", "b"], ["c"], ["d"], ["e"]]),
        ("// a; quit", []),
        ("  # don't; quit\nset ink #fff", [["set", "ink", "#fff"]]),
        ("a /* one;\ntwo */b", [["a", "b"]]),
        ('set a "x; y"// why', [["set", "a", "x; y"]]),
        ('set a \'say "hi"\' ""', [["set", "a", 'say "hi"', ""]]),
        (r'set path "C:\new\"', [["set", "path", "C:\\new\\"]]),
        (
            "exec my-file.cfg +attack 3rd 08 - 5 abc//x",
            [["exec", "my-file.cfg", "+attack", "3rd", "08", "-", "5", "abc//x"]],
        ),
        ("\ufeff\tset\u00a0naïve don't", [["set", "naïve", "don't"]]),
        ("eval 7 // 2 + len('a;b'); step", [["eval", "7 // 2 + len('a;b')"], ["step"]]),
    ],
)
def test_text_is_split_into_statements_and_words(text, expected):
    assert words(text) == expected


def test_a_faulty_line_is_reported_with_its_number_and_the_others_are_read():
    statements = list(parser.parse('a\n/*\n*/ b "open; x\nc\n/* never', lambda _: None))
    assert [(statement.line, statement.error) for statement in statements] == [
        (1, ""),
        (3, 'a " quote is never closed'),
        (4, ""),
        (5, "a /* comment is never closed"),
    ]


@given(st.lists(st.text() | st.text("\"'\\;/*$e \n"), max_size=5))
def test_any_words_read_back_as_they_were_written(values):
    (statement,) = parser.parse(parser.join(["echo", *values]), lambda _: None)
    assert list(statement.words[1:]) == values
    assert not any(isinstance(word, parser.CvarReference) for word in statement.words)


@given(st.lists(st.sampled_from([*"\"'\\;/*$e \n\0a", "eval "])).map("".join))
def test_any_text_gives_statements_in_line_order(text):
    lines = [statement.line for statement in parser.parse(text, "eval".__eq__)]
    assert lines == sorted(lines)
    assert all(1 <= line <= text.count("\n") + 1 for line in lines)


def test_malformed_handlers_fail_when_they_are_registered():
    class Undocumented:
        @command("a")
        def a(self): ...

    class Unparsable:
        @command("b")
        def b(self, thing: dict):
            """Help."""

    with pytest.raises(TypeError, match="no docstring"):
        Commands().add_from(Undocumented())
    with pytest.raises(TypeError, match="cannot be thing"):
        Commands().add_from(Unparsable())
