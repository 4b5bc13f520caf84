import os
import re
import shlex

from support import ROOT, native, run

from framescope.engine.target.queries import CvarsQuery

DOCS = ROOT / "docs"


def cell(text):
    return text.replace("|", "\\|")


def test_the_reference_is_current(start):
    rig = start(native())
    lines = ["# Commands and cvars", "", "Generated from the code. `help NAME` shows the same in the console.", ""]
    lines += ["| Command | Does |", "|---|---|"]
    lines += [f"| `{cell(command.usage)}` | {cell(command.help)} |" for command in rig.engine.commands]
    lines += ["", "| Cvar | Default | Takes | Flags | Means |", "|---|---|---|---|---|"]
    for view in sorted(rig.query(CvarsQuery()), key=lambda view: view.name.lower()):
        takes = ", ".join(view.choices) or (
            view.type if view.minimum is None else f"{view.minimum:g} to {view.maximum:g}"
        )
        lines.append(f"| `{view.name}` | {view.default_text} | {takes} | {', '.join(view.flags)} | {view.help} |")
    generated = "\n".join(lines) + "\n"
    if os.environ.get("UPDATE_DOCS"):
        (DOCS / "reference.md").write_text(generated, "utf-8", newline="\n")
    assert (DOCS / "reference.md").read_text("utf-8") == generated, (
        "Run: UPDATE_DOCS=1 python3 dev.py test -k reference"
    )


def test_the_manuals_game_runs(start):
    source = re.search(r"```python\n(.*?)```", (DOCS / "native-games.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    rig = start(source)
    rig.ok("step 30")
    assert rig.ok("eval game.vy") > 0
    assert rig.pixels().any()
    rig.ok("key space down; step")
    assert rig.ok("eval game.vy") == -400


def test_the_manuals_transcript_is_true():
    line, output = re.search(
        r"```console\n\$ (.*?)\n(.*?)```", (DOCS / "command-line.md").read_text("utf-8"), re.DOTALL
    ).groups()
    assert run(*shlex.split(line)[1:]).stdout == output


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *DOCS.glob("*.md")):
        for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [heading.lower().replace("`", "").replace(" ", "-") for heading in headings], (
                    page,
                    anchor,
                )
