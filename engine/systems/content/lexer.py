"""Splits decls and dictionaries into tokens. C's comments may stand anywhere outside a string."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

_GAP = r"(?P<gap>[\s\x00-\x1f\ufeff]+|//[^\n]*|/\*.*?\*/)"
_REST = r"""(?P<unclosed>"[^\n]*|/\*.*)|(?P<brace>[{}])|(?P<word>(?:[^\s\x00-\x1f{}"/]|/(?![/*]))+)"""
# A decl's strings have no escapes, since they hold paths such as "art\new".
_PLAIN = re.compile(_GAP + r'|(?P<string>"[^"\n]*")|' + _REST, re.DOTALL)
_ESCAPED = re.compile(_GAP + r'|(?P<string>"(?:[^"\\\n]|\\[^\n])*")|' + _REST, re.DOTALL)


class Token(NamedTuple):
    """One word, string, brace or error, with its place in the text."""

    kind: Literal["word", "string", "{", "}", "error"]
    text: str  # a string's is without its quotes; an error's is the reason
    line: int
    start: int
    end: int


def tokens(text: str, first_line: int = 1, escapes: bool = False) -> Iterator[Token]:
    """Yield the tokens in TEXT. With ESCAPES, a backslash in a string protects the character after it."""
    line = first_line
    for match in (_ESCAPED if escapes else _PLAIN).finditer(text):
        found = match[0]
        kind = match.lastgroup
        if kind == "word":
            yield Token("word", found, line, *match.span())
        elif kind == "string":
            yield Token("string", found[1:-1], line, *match.span())
        elif kind == "brace":
            yield Token("{" if found == "{" else "}", found, line, *match.span())
        else:
            if kind == "unclosed":
                what = 'a " quote' if found[0] == '"' else "a /* comment"
                yield Token("error", f"{what} is never closed", line, *match.span())
            line += found.count("\n")
