"""The language dictionary. A key that the language lacks falls back to English, and then to itself."""

import re
from collections.abc import Callable, Iterator

from ...core.boot import Step
from ...core.cvars.variable import CvarFlag, CvarGroup
from ...core.errors import CommandError, counted, quoted
from ...core.log import Log
from .decls import LARGEST_FILE, MAX_TEXT, version
from .lexer import Token, tokens
from .mounts import Copy
from .search_path import SearchPath

LANGUAGES = ("english", "spanish", "italian", "german", "french", "russian", "polish", "korean", "japanese", "chinese")
FALLBACK = LANGUAGES[0]
PREFIX = "#str_"

_KEY = re.compile(r"#str_\w+", re.IGNORECASE)
_ESCAPE = re.compile(r"\\(.)")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", '"': '"', "'": "'", "\\": "\\"}
_MAX_WARNINGS = 20


def parse_dictionary(text: str, warn: Callable[[int, str], None]) -> Iterator[tuple[str, str]]:
    """Yield each key in TEXT with its string. A fault is passed to WARN, and only its own entry is skipped."""
    key: Token | None = None
    last_warned_line = 0
    for token in _joined(tokens(text, escapes=True)):
        is_key = token.kind in ("string", "word") and _KEY.fullmatch(token.text) is not None
        # A key on a later line begins the next entry. On the same line it is a text, however it looks.
        if key is not None and token.kind == "string" and not (is_key and token.line > key.line):
            yield key.text.lower(), _ESCAPE.sub(lambda match: _ESCAPES.get(match[1], match[0]), token.text)
            key = None
            continue
        if key is not None and token.kind != "error":
            last_warned_line = key.line
            warn(key.line, f"{key.text} has no text in quotes")
        key = token if is_key else None
        if not is_key and token.kind not in ("{", "}") and token.line != last_warned_line:
            expected = f'expected a key such as "#str_100", got {quoted(token.text)}'
            last_warned_line = token.line
            warn(token.line, token.text if token.kind == "error" else expected)
    if key is not None:
        warn(key.line, f"{key.text} has no text in quotes")


def _joined(found: Iterator[Token]) -> Iterator[Token]:
    """Yield the tokens, with strings that have a backslash between them joined into one."""
    run: list[Token] = []
    for token in found:
        is_backslash = token.kind == "word" and token.text == "\\"
        continues_run = is_backslash if len(run) % 2 else token.kind == "string"  # The two kinds alternate.
        if run and continues_run:
            run.append(token)
            continue
        if run:
            yield run[0]._replace(text="".join(part.text for part in run[::2]))
        run = [token] if token.kind == "string" else []
        if not run:
            yield token
    if run:
        yield run[0]._replace(text="".join(part.text for part in run[::2]))


class Language:
    """Loads the dictionaries that sys_lang chooses, and translates keys."""

    def __init__(self, log: Log, files: SearchPath) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self._log = log
        self._files = files
        self._texts: dict[str, str] = {}
        self._missing: set[str] = set()
        self._versions: list[object] = []
        self._step: Step | None = None
        self.cvars = CvarGroup("Language")
        self.chosen = self.cvars.add(
            "sys_lang",
            FALLBACK,
            "The language of the game's text. It changes at once.",
            choices=LANGUAGES,
            flags=CvarFlag.ARCHIVE,
            on_change=lambda _: self.reload(),
        )

    def start(self, step: Step) -> None:
        self._step = step
        step.cleanup.callback(self._stop)
        self.reload(everything=True)

    def text(self, key: str) -> str:
        """Return the translation of KEY. Text that is not a key, or has no translation, is returned as it is."""
        if key[: len(PREFIX)].lower() != PREFIX:
            return key
        if (found := self._texts.get(key.lower())) is not None:
            return found
        if key not in self._missing and len(self._missing) < 1000:
            self._missing.add(key)
            self._log.warning(f"no dictionary has {key}")
        return key

    def has(self, key: str) -> bool:
        return key.lower() in self._texts

    def reload(self, everything: bool = False) -> bool:
        """Read the dictionaries if they have changed, or in any case with EVERYTHING. Return whether it did."""
        if self._step is None:
            return False
        own = self._dictionaries(self.chosen.value)
        if not own and self.chosen.value != FALLBACK:
            self._log.warning(f"there is no strings/{self.chosen.value}*.lang, so sys_lang is {FALLBACK}")
            self.chosen.value = FALLBACK
            own = self._dictionaries(FALLBACK)
        fallback_files = self._dictionaries(FALLBACK) if self.chosen.value != FALLBACK else []
        versions = [version(copy) for copy in (*fallback_files, *own)]
        if versions == self._versions and not everything:
            return False
        fallbacks = self._read(fallback_files)
        translated = self._read(own)
        self._texts = fallbacks | translated
        self._versions = versions
        self._missing = set()
        untranslated = len(fallbacks.keys() - translated.keys())
        self._step.detail = f"{self.chosen.value}: {counted(len(translated), 'string')}"
        if untranslated:
            self._step.detail += f", and {untranslated:,} that fall back to {FALLBACK}"
        self._step.facts = {copy.name: copy.where for copy in (*own, *fallback_files)}
        self.on_change()
        return True

    def _stop(self) -> None:
        self._step = None
        self._texts = {}

    def _dictionaries(self, language: str) -> list[Copy]:
        found = self._files.under("strings", ".lang")
        return [copies[0] for name, copies in found.items() if name.startswith("strings/" + language)]

    def _read(self, copies: list[Copy]) -> dict[str, str]:
        texts: dict[str, str] = {}
        faults: list[str] = []
        total = 0
        for copy in copies:
            total += min(copy.size, LARGEST_FILE)
            if total > MAX_TEXT:
                faults.insert(0, f"dictionaries past {MAX_TEXT >> 20} MiB in all are left out")
                break
            texts |= self._read_file(copy, faults)
        for fault in faults[:_MAX_WARNINGS]:
            self._log.warning(fault)
        if len(faults) > _MAX_WARNINGS:
            self._log.warning(f"the dictionaries have {len(faults) - _MAX_WARNINGS:,} more faults")
        return texts

    def _read_file(self, copy: Copy, faults: list[str]) -> dict[str, str]:
        try:
            text = self._files.read_text(copy, LARGEST_FILE)
        except CommandError as error:
            faults.append(str(error))
            return {}
        return dict(parse_dictionary(text, lambda line, why: faults.append(f"{copy.where}:{line}: {why}")))
