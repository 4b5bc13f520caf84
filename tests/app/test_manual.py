"""The manual's examples can be typed as they are shown."""

import re
import shlex

import pytest
from support import ROOT, run

DOCS = ROOT / "docs"


def code_blocks(page, language):
    text = (DOCS / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.parametrize("page", ["time-travel.md", "comparing.md", "draw-calls.md"])
def test_a_transcript_shows_what_its_command_prints(page):
    command_line, shown = code_blocks(page, "console")[0].split("\n", 1)
    arguments = shlex.split(command_line.removeprefix("$ framescope "))

    finished = run(*arguments)

    assert finished.stdout == shown


@pytest.mark.parametrize(
    ("page", "block"),
    [("tuning.md", 0), ("tuning.md", 1), ("objects.md", 0), ("debugger.md", 0), ("scripts.md", 0), ("configs.md", 1)],
)
def test_a_console_example_succeeds_in_the_demo(start, page, block, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rig = start(words=["platformer", "+step"])
    rig.ok("key right down; step 60")

    for line in code_blocks(page, "text")[block].splitlines():
        if not line.startswith("//"):
            rig.ok(line)


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")

    unlisted = [page.name for page in DOCS.glob("*.md") if f"(docs/{page.name})" not in readme]

    assert unlisted == []
