"""Parses decl files in two stages: `scan` finds each `[type] name { body }`, and `parse_body` reads one body."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ...core.errors import counted, quoted
from .lexer import Token, tokens

# For each folder: its files' ending, and the type of a decl that names none.
FOLDERS = {
    "materials": (".mtr", "material"), "skins": (".skin", "skin"), "sound": (".sndshd", "sound"),
    "def": (".def", "entityDef"), "guis": (".gui", "gui"), "fx": (".fx", "fx"), "particles": (".prt", "particle"),
    "af": (".af", "articulatedFigure"), "newpdas": (".pda", "pda"),
}  # fmt: skip
TYPES = {
    name.lower(): name
    for name in (
        *(kind for _, kind in FOLDERS.values()),
        "mapDef",
        "table",
        "email",
        "video",
        "audio",
        "model",
        "export",
    )
}

# How many values follow each keyword. A type that is not here is read as keys and values in pairs.
_KEYWORDS = {
    "material": {"map": 1, "diffusemap": 1, "region": 4, "color": 1},
    "sound": {"volume": 1, "looping": 0, "music": 0},
    "gui": {"title": 1, "item": 2, "choice": 3, "text": 5, "image": 4},
}
SOUND_ENDINGS = (".wav", ".ogg", ".mp3", ".flac")


class Block(NamedTuple):
    """One decl's place and text in a file, with its body not yet parsed."""

    type: str
    name: str
    line: int
    text: str  # from its heading to its closing brace

    @property
    def body(self) -> str:
        """The text between its outer braces, as it is written."""
        opening = next(token for token in tokens(self.text) if token.kind == "{")
        return self.text[opening.end :].removesuffix("}")


class Field(NamedTuple):
    """One key in a decl's body, with its values."""

    key: str  # in lower case
    values: tuple[str, ...]
    line: int


class DeclError(Exception):
    """A fault at one line of a decl."""

    def __init__(self, line: int, reason: str) -> None:
        super().__init__(reason)
        self.line = line


def has_known_syntax(kind: str) -> bool:
    """Return whether the engine checks the bodies of this type. The body of any other is left to the game."""
    return kind in _KEYWORDS or kind in ("entityDef", "mapDef")


def decl_name(text: str) -> str:
    """Return a decl's name in its normal form: lower case, with forward slashes and no extension."""
    name = text.lower().replace("\\", "/")
    return name.rpartition(".")[0] or name


def scan(text: str, usual_type: str, warn: Callable[[int, str], None]) -> Iterator[Block]:
    """Yield the decls in TEXT. A fault is passed to WARN, and only the decl that it is in is skipped."""
    found = list(tokens(text))
    closes = _closing_braces(found)
    loose: list[Token] = []
    index = 0
    while index < len(found):
        token = found[index]
        index += 1
        if token.kind in ("word", "string"):
            loose.append(token)
            continue
        heading = _heading(loose) if token.kind == "{" else []
        if len(loose) > len(heading):
            warn(loose[0].line, f"expected {{ after {quoted(loose[0].text)}")
        loose = []
        if token.kind != "{":
            warn(token.line, token.text if token.kind == "error" else "this } closes nothing")
            continue
        last = closes.get(index - 1)
        if last is None:
            last = _end_of_unclosed(found, index)
        index = last + 1
        if not heading or (len(heading) == 1 and heading[0].text.lower() in TYPES):
            warn(token.line, "this decl has no name")
        elif len(heading) == 2 and heading[0].text.lower() not in TYPES:
            warn(heading[0].line, f"there is no decl type named {quoted(heading[0].text)}")
        else:
            kind = TYPES[heading[0].text.lower()] if len(heading) == 2 else usual_type
            yield Block(kind, decl_name(heading[-1].text), heading[0].line, text[heading[0].start : found[last].end])
    if loose:
        warn(loose[0].line, f"expected {{ after {quoted(loose[0].text)}")


def parse_body(block: Block) -> list[Field]:
    """Return a decl's fields, or raise `DeclError` at the first fault. Inner braces only group fields."""
    words: list[Token] = []
    outer: list[Token] = []  # all that is not inside inner braces, and those that open them
    depth = 0
    for token in tokens(block.text, block.line):
        if token.kind == "error":
            raise DeclError(token.line, token.text)
        if depth == 1 and token.kind != "}":
            outer.append(token)
        if token.kind in ("{", "}"):
            depth += 1 if token.kind == "{" else -1
        elif depth:
            words.append(token)
    if depth:
        raise DeclError(block.line, "its { is never closed")
    try:
        return list(_fields(words, block.type))
    except DeclError:
        if has_known_syntax(block.type):
            raise
    return list(_lines_of_values(outer))


def _lines_of_values(outer: Sequence[Token]) -> Iterator[Field]:
    """Yield a field for each line that is a key and its values, with no braces, in a body that is not pairs."""
    for line, on_line in itertools.groupby(outer, lambda token: token.line):
        key, *values = on_line
        if values and all(token.kind != "{" for token in (key, *values)):
            yield Field(key.text.lower(), tuple(value.text for value in values), line)


def _fields(words: Sequence[Token], kind: str) -> Iterator[Field]:
    keywords = _KEYWORDS.get(kind)
    index = 0
    while index < len(words):
        word = words[index]
        key = word.text.lower()
        if kind == "sound" and key.endswith(SOUND_ENDINGS):
            yield Field("file", (word.text,), word.line)
            index += 1
            continue
        if keywords is not None and key not in keywords:
            expected = ", ".join(keywords)
            if kind == "sound":
                expected += ", a sound file"
            raise DeclError(word.line, f"expected one of {expected}; got {quoted(word.text)}")
        count = 1 if keywords is None else keywords[key]
        values = [value.text for value in words[index + 1 : index + 1 + count] if value.line == word.line]
        if len(values) < count:
            raise DeclError(word.line, f"{quoted(word.text)} needs {counted(count, 'value')} on its line")
        yield Field(key, tuple(values), word.line)
        index += 1 + count


def _heading(loose: Sequence[Token]) -> list[Token]:
    """Return the tokens of the name before a brace, and of its type if it has one."""
    if len(loose) >= 2 and (loose[-2].text.lower() in TYPES or loose[-2].line == loose[-1].line):
        return list(loose[-2:])
    return list(loose[-1:])


def _closing_braces(found: Sequence[Token]) -> dict[int, int]:
    closes = {}
    still_open = []
    for index, token in enumerate(found):
        if token.kind == "{":
            still_open.append(index)
        elif token.kind == "}" and still_open:
            closes[still_open.pop()] = index
    return closes


def _end_of_unclosed(found: Sequence[Token], first: int) -> int:
    """Return the index of the last token of a decl whose } is missing. It ends before the next heading."""
    brace = next((index for index in range(first, len(found)) if found[index].kind == "{"), None)
    if brace is None:
        return len(found) - 1
    before = [token for token in found[max(first, brace - 2) : brace] if token.kind != "error"]
    return brace - len(_heading(before)) - 1
