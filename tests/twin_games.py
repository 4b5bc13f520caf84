"""Games for `diagnose`, each written once for both a faulty version and its correct twin.

A line that ends in `# bug` is only in the faulty version, and one that ends in `# twin` only in the twin. `# bug: WORD`
also says that a problem whose kind has WORD must be named there, and `# at: WORD` says so for a line that both have.
"""

import re
import textwrap
from pathlib import Path

_MARK = re.compile(r"  # (bug|twin|at)(?:: (.+))?$")


def version_of(source, is_faulty):
    """Return the text of one version of SOURCE."""
    left_out = "twin" if is_faulty else "bug"
    lines = textwrap.dedent(source).splitlines()
    return "".join(f"{line}\n" for line in lines if not ((mark := _MARK.search(line)) and mark[1] == left_out))


def check_twins(start, write, script, source, **modules):
    """Check that `diagnose` names just the marked lines after SCRIPT, and nothing in the twin. Return its rows."""
    files = {"game.py": source} | {f"{name}.py": text for name, text in modules.items()}
    found = {}
    for is_faulty in (True, False):
        for name, text in files.items():
            write(version_of(text, is_faulty), name)
        rig = start(words=["game.py"])
        found[is_faulty] = rig.ok(f"{script}; diagnose")
        assert rig.logged("warning") == [], rig.logged("warning")
    marked = {
        (name, number, line.strip()): mark[2]
        for name, text in files.items()
        for number, line in enumerate(version_of(text, True).splitlines(), 1)
        if (mark := _MARK.search(line)) and mark[2]
    }
    named = {(Path(row["file"]).name, row["line"]): row for row in found[True]}
    missed = [place for place, word in marked.items() if word not in named.pop(place[:2], {"kind": ""})["kind"]]
    false_alarms = [(row["line"], row["seen"]) for row in (*named.values(), *found[False])]
    assert not missed and not false_alarms, f"{missed=}, {false_alarms=}"  # noqa: PT018
    return found[True]
