"""Matches names against the PATTERN argument of the commands that list things."""

import fnmatch


def name_matches(pattern: str, name: str) -> bool:
    """Return whether NAME contains PATTERN, or matches its * and ? wildcards. Case is ignored."""
    return pattern.lower() in name.lower() or fnmatch.fnmatchcase(name.lower(), pattern.lower())
