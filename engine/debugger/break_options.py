"""Reads what may follow a breakpoint's place or path: `[saved] [hit COUNT] [log "MESSAGE"] [if CONDITION]`."""

import json
import re

from ..core.errors import CommandError, quoted
from .hit_counts import HitCounter
from .queries import BreakOptions
from .samples import checked

USAGE = '[hit COUNT] [log "MESSAGE"] [if CONDITION]'

_OPTIONS = re.compile(
    r"""(?P<saved>saved(?:\s+|$))?
    (?:hit\s+(?P<hit>[=>%]+\s+\S+|\S+)(?:\s+|$))?
    (?:log\s+(?P<log>"(?:[^"\\]|\\.)*")(?:\s+|$))?
    (?:if\s+(?P<condition>.+))?""",
    re.DOTALL | re.VERBOSE,
)


def parse_options(text: str) -> BreakOptions | None:
    """Return the options in TEXT, or None if it is something else. Raise `CommandError` if one is faulty."""
    found = _OPTIONS.fullmatch(text.strip())
    if found is None:
        return None
    try:
        message = json.loads(found["log"] or '""', strict=False)
    except ValueError:
        raise CommandError(f"a backslash in a message must be doubled: {quoted(found['log'])}") from None
    message_expression(message)
    hit = str(HitCounter(found["hit"])) if found["hit"] else ""
    return BreakOptions(checked(found["condition"]) if found["condition"] else "", hit, message, bool(found["saved"]))


def message_expression(message: str) -> str:
    """Return the f-string that fills in the `{expressions}` of MESSAGE, or "" for no message."""
    if not message:
        return ""
    quote = "'''" if '"""' in message else '"""'
    # The space keeps a last quote or backslash from running into the closing quote.
    return checked(f"rf{quote}{message} {quote}[:-1]")
