"""Splits console text into statements and words, and writes words so that they read back the same.

A statement ends at a line break or `;`. Words are split on white space. `"..."` and `'...'` are one word with no
escapes; `e"..."` is one word with JSON's escapes. `//` and `/* */` are comments wherever a word could begin, and
so is `#` where a statement could: later on it may begin a colour.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

LONGEST_SCRIPT = 1 << 20

# No possessive quantifiers: Python before 3.11.5 matches them wrongly.
_GAP = re.compile(r"(?:[^\S\n]|[\x00-\x09\x0b-\x1f\ufeff]|//[^\n]*|/\*.*?\*/)*", re.DOTALL)
_WORD = re.compile(
    r"""(?P<escaped>e"(?:[^"\\\n]|\\.)*")
      | (?P<quoted>"[^"\n]*"|'[^'\n]*')
      | (?P<unclosed>e?"|'|/\*)
      | (?P<bare>[^\s;\x00-\x1f]+)""",
    re.VERBOSE,
)
_EXPRESSION = re.compile(r"""(?:"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|[^;\n])*""")
_APOSTROPHE_KEY = re.compile(r"'(?=\s|$)(?! ')")
_REST_OF_LINE = re.compile(r"[^\n]*")
_NEEDS_NO_QUOTES = re.compile(r"""(?!//|/\*|\$)[^\s;"']+""")


# Given a command's name: how many arguments come before its expression, or None if it takes no expression.
ExpressionIndex = Callable[[str], int | None]


class CvarReference(str):
    """A bare `$name`, to be replaced by that cvar's value when the statement runs."""


@dataclass(frozen=True)
class Statement:
    """One command and its arguments, split into words."""

    words: tuple[str, ...]
    line: int = 1
    error: str = ""  # why it could not be read


def parse(text: str, expression_index: ExpressionIndex) -> Iterator[Statement]:
    """Yield the statements in TEXT. From where a command's expression begins, the rest is one word, taken as typed."""
    return (statement for _, statement in _located(text.replace("\r\n", "\n").replace("\r", "\n"), expression_index))


def _located(text: str, expression_index: ExpressionIndex) -> Iterator[tuple[int, Statement]]:
    """Yield each statement in TEXT with the position of its first word."""
    position = 0
    line = 1
    counted_to = 0  # the position up to which line breaks have been counted
    while position < len(text):
        position = _skip(_GAP, text, position)
        line += text.count("\n", counted_to, position)
        counted_to = position
        if text.startswith("#", position):
            position = _skip(_REST_OF_LINE, text, position)
        words: list[str] = []
        error = ""
        while not error and (match := _WORD.match(text, position)):
            if _APOSTROPHE_KEY.match(text, position) and [word.lower() for word in words] in (["bind"], ["unbind"]):
                words.append("'")  # Quake 3 writes that key with no quotes round it.
                position = _skip(_GAP, text, position + 1)
                continue
            position = match.end()
            try:
                words.append(_unquote(match))
            except ValueError as problem:
                error = str(problem)
                position = len(text) if match[0] == "/*" else _skip(_REST_OF_LINE, text, position)
            if not error and len(words) - 1 == expression_index(words[0]):
                end = _skip(_EXPRESSION, text, position)
                expression = text[position:end].strip()
                if expression:
                    words.append(expression)
                position = end
            position = _skip(_GAP, text, position)
        if words or error:
            yield counted_to, Statement(tuple(words), line, error)
        position += 1


def last_statement_start(line: str, expression_index: ExpressionIndex) -> int:
    """Return where the last statement of LINE starts, even if it is unfinished. A quoted `;` ends none."""
    return max((start for start, _ in _located(f"{line}x", expression_index)), default=0)


def plus_statements(head: str, words: Sequence[str], expression_index: ExpressionIndex) -> list[Statement]:
    """Return the statements of one +command from the command line.

    HEAD may hold the whole command. The WORDS after it came from the shell, so they are never split or unquoted.
    """
    name, *rest = head.split(maxsplit=1) or [""]
    if expression_index(name) == 0:
        return [Statement((name, *rest, *words))]
    *earlier, last = list(parse(head, expression_index)) or [Statement((name,))]
    return [*earlier, Statement((*last.words, *words), last.line, last.error)]


def quote(word: str, always: bool = False) -> str:
    """Return WORD as text that parses back to it. It gets quotes only if it needs them, unless ALWAYS."""
    if not always and word.isprintable() and _NEEDS_NO_QUOTES.fullmatch(word):
        return word
    if word.isprintable() and '"' not in word:
        return f'"{word}"'
    return "e" + json.dumps(word)


def join(words: Sequence[str]) -> str:
    """Return WORDS as one statement that parses back to them."""
    return " ".join(map(quote, words))


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _unquote(match: re.Match[str]) -> str:
    word = match[0]
    if match.lastgroup == "unclosed":
        raise ValueError("a /* comment is never closed" if word == "/*" else f"a {word[-1]} quote is never closed")
    if match.lastgroup == "escaped":
        try:
            return str(json.loads(word[1:], strict=False))
        except ValueError:
            raise ValueError('a \\ in e"..." must begin one of JSON\'s escapes') from None
    if match.lastgroup == "quoted":
        return word[1:-1]
    return CvarReference(word[1:]) if word.startswith("$") and len(word) > 1 else word
