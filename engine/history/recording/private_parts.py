"""Names the files that a recording needs but does not contain. They stay on the machine that made it."""

import re

from ...core.journal.journal import Journal

_NAME = re.compile(r"[0-9a-f]{32,64}")


def private_parts(journal: Journal) -> set[str]:
    """Return the paths of the files that JOURNAL may need, from the game's folder of recordings.

    Not all of them exist: a stretch of live frames names a file of replies before it has any.
    """
    tables = journal.tables
    entropy = [answers.get("private", "").partition(":")[0] for answers in tables["answers"].values()]
    parts = [("replies", name) for name in (*tables["replies"].values(), *entropy)]
    parts += [("files", state.removeprefix("#")) for state in tables["files"].values()]
    return {f"{folder}/{name}" for folder, name in parts if _NAME.fullmatch(name)}
