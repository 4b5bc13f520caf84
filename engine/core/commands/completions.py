"""The ways to finish a typed text, and what Tab makes of them."""

import os
from typing import NamedTuple


class Completions(NamedTuple):
    """The words that can take the place of the last, unfinished one in a text."""

    head: str = ""  # the text before that word
    words: tuple[str, ...] = ()
    is_expression: bool = False  # If so, more may follow the word with no space between.

    def with_word(self, word: str) -> str:
        """Return the text with WORD chosen, ready for whatever is typed next."""
        is_folder = word.removesuffix('"').endswith(os.sep)
        return self.head + word + ("" if self.is_expression or is_folder else " ")

    def extend(self, text: str) -> str:
        """Return TEXT with as much added as all of the words agree on."""
        if len(self.words) == 1:
            return self.with_word(self.words[0])
        shared = self.head + os.path.commonprefix(self.words)  # noqa: RUF071 (they are not paths)
        return shared if text.lower() in shared.lower() else text
