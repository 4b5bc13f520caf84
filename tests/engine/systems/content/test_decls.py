"""Scanning, parsing and reloading decls and materials."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import ENCODINGS, native, pack
from window_driver import area_of

from framescope.engine.systems.content.decl_syntax import DeclError, parse_body, scan

GAME = native(
    """
    def start(self, engine): self.engine = engine
    def get(self, name, key, default): return self.engine.decl("entityDef", name).get(key, default)
    """
)
DRAWS = native(
    "def start(self, engine): self.hero = engine.material('hero')\ndef render(self, draw): draw.sprite(self.hero, 0, 0)"
)
SAVED = '// One; two\nENTITYDEF Orc {\n\t"Name" "café 5€"// no gap\n/* a\n} b */ speed\t3.5 }'


def states(rig):
    return {row["name"]: row["state"] for row in rig.ok("listDecls")}


def blocks(text):
    warnings = []
    return list(scan(text, "entityDef", lambda line, why: warnings.append((line, why)))), warnings


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"], ids=["lf", "crlf", "cr"])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_file_reads_the_same_however_it_was_saved(start, write, encoding, newline):
    write("", "base/DEF/My-Things.DEF").write_bytes(SAVED.replace("\n", newline).encode(encoding))
    rig = start(GAME)
    assert rig.ok("eval game.get('orc', 'name', ''), game.get('ORC', 'Speed', 0.0)") == ["café 5€", 3.5]
    assert [row["line"] for row in rig.ok("listDecls")] == [2]
    assert rig.logged("warning") == []


def test_a_body_is_parsed_only_when_it_is_looked_up_and_a_fault_gives_a_stand_in(start, write, tmp_path):
    write('good { hp 3 }\nbad {\n  hp 3\n  "speed"\n}\nidle { "" }', "base/def/a.def")
    rig = start(GAME)
    assert set(states(rig).values()) == {"unparsed"}
    assert rig.logged("warning") == []
    assert rig.ok("eval [game.get(name, 'hp', 1) for name in ('good', 'bad', 'godo', 'bad')]") == [3, 1, 1, 1]
    assert states(rig) == {"good": "parsed", "bad": "defaulted", "idle": "unparsed", "godo": "defaulted"}
    fault, missing = rig.logged("warning")
    assert fault.startswith(f"{tmp_path / 'base/def/a.def'}:4: 'speed' needs 1 value")
    assert missing == "no entityDef named godo, so a stand-in is used; did you mean good?"
    assert rig.fails("printDecl entityDef bad") == fault
    assert rig.ok("printDecl entitydef GOOD") == "good { hp 3 }"


def test_a_value_of_the_wrong_type_is_reported_once_with_its_line(start, write):
    write("orc {\n hp many }", "base/def/a.def")
    rig = start(GAME)
    assert rig.ok("eval game.get('orc', 'hp', 1), game.get('orc', 'hp', 1), game.get('orc', 'hp', '')") == [
        1,
        1,
        "many",
    ]
    (warning,) = rig.logged("warning")
    assert warning.endswith("a.def:2: hp: expected a whole number, got 'many'")


def test_the_first_definition_wins_and_both_places_are_named(start, write, tmp_path):
    write("\n\nOrc.old { hp 2 }\nmaterial orc { }", "base/def/b.def")
    write("orc { hp 1 }", "base/def/a.def")
    rig = start(GAME)
    assert rig.ok("eval game.get('orc', 'hp', 0)") == 1
    folder = tmp_path / "base/def"
    assert rig.logged("warning") == [
        f"{folder / 'b.def'}:3: entityDef orc is a duplicate; the one at {folder / 'a.def'}:1 wins"
    ]


@pytest.mark.parametrize(
    ("fault", "line", "why"),
    [("{ a 1 }", 2, "no name"), ("material { }", 2, "no name"), ("lonely", 2, "expected { after 'lonely'"),
     ("}", 2, "closes nothing"), ('"open', 2, "never closed"), ("weapon x { }", 2, "no decl type")],
)  # fmt: skip
def test_scanning_goes_on_after_a_fault(fault, line, why):
    found, warnings = blocks(f"a {{ }}\n{fault}\nb\n{{ {{ }} }}")
    assert [block.name for block in found] == ["a", "b"]
    assert [(at, why in text) for at, text in warnings] == [(line, True)]


def test_a_missing_brace_breaks_only_its_own_decl():
    (first, second), _ = blocks("a {\n hp 1\n\nmapDef b {\n hp 2\n}")
    with pytest.raises(DeclError, match="never closed"):
        parse_body(first)
    assert second.type == "mapDef"
    assert parse_body(second) == [("hp", ("2",), 5)]


def test_a_decl_inherits_values_but_not_in_a_circle_or_too_deep(start, write):
    chain = "".join(f"c{n} {{ inherit c{n + 1} }}\n" for n in range(2000))
    write("a { hp 1 speed 2 }\nb { hp 3 inherit a }\nx { inherit y }\ny { inherit x }\n" + chain, "base/def/a.def")
    rig = start(GAME)
    assert rig.ok("eval [game.get('b', key, 0) for key in ('hp', 'speed')]") == [3, 2]
    assert rig.ok("eval game.get('x', 'hp', 0), game.get('c0', 'hp', 0)") == [0, 0]
    assert [states(rig)[name] for name in ("x", "c0")] == ["defaulted"] * 2


def test_reloading_changes_what_the_game_holds_and_turns_what_vanished_into_a_stand_in(start, write):
    write("a { hp 1 }\nb { inherit a }\nc { hp 5 }\nidle { }", "base/def/a.def")
    rig = start(GAME)
    rig.ok("eval setattr(game, 'held', [game.engine.decl('entityDef', name) for name in 'bc'])")
    assert rig.ok("reloadDecls") == []
    write("a { hp 22 }\nb { inherit a }", "base/def/a.def")
    write("new { }", "base/def/new.def")
    assert sorted(rig.ok("reloadDecls")) == ["a", "b", "c", "idle", "new"]
    assert rig.ok("eval [each.get('hp', 0) for each in game.held]") == [22, 0]
    assert states(rig) == {"a": "parsed", "b": "parsed", "new": "unparsed", "c": "defaulted"}
    assert [edit.kind for edit in rig.engine.journal.edits[0]] == ["decls", "redraw"]


def test_reload_all_reads_even_a_file_that_looks_unchanged(start, write):
    path = write("a { hp 1 }", "base/def/a.def")
    rig = start(GAME)
    before = path.stat()
    path.write_text("a { hp 2 }")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    rig.ok("reloadDecls")
    assert rig.ok("eval game.get('a', 'hp', 0)") == 1
    rig.ok("reloadDecls all")
    assert rig.ok("eval game.get('a', 'hp', 0)") == 2


@pytest.mark.parametrize("live", [True, False], ids=["window", "headless"])
def test_saving_a_material_or_its_image_changes_the_picture_but_never_headless(start, write, tmp_path, live):
    write("hero { { map hero.png } }", "base/materials/a.mtr")
    Image.new("RGB", (4, 4), "white").save(tmp_path / "base/hero.png")
    rig = start(DRAWS, live=live)
    assert area_of(rig.pixels(), (255, 255, 255)) == (0, 0, 4, 4)
    write("hero { map hero.png region 0 0 2 3 color yellow }", "base/materials/a.mtr")
    rig.tick_at(100_000)
    assert area_of(rig.pixels(), (255, 255, 0)) == ((0, 0, 2, 3) if live else None)
    Image.new("RGB", (9, 9), "cyan").save(tmp_path / "base/hero.png")
    rig.tick_at(200_000)
    assert area_of(rig.pixels(), (0, 255, 0)) == ((0, 0, 2, 3) if live else None)


def test_an_archive_that_is_dropped_in_changes_the_running_game(start, write, tmp_path):
    write("a { hp 1 }", "base/def/a.def")
    (tmp_path / "mod").mkdir()
    rig = start(GAME, live=True, sets=["fs_game mod"])
    pack(tmp_path / "mod/a.pk4", {"def/a.def": "a { hp 7 }"})
    rig.tick_at(100_000)
    assert rig.ok("eval game.get('a', 'hp', 0)") == 7


@pytest.mark.parametrize(
    ("body", "why"),
    [("map ../hero.png", "leaves the search path"), ("map nope.png", "there is no nope.png"), ("", "no `map FILE`"),
     ("map materials/a.mtr", "not a picture"), ("map hero.png region 0 0 9 9", "not inside"),
     ("map hero.png color mud", "expected a colour"), ("mpa hero.png", "expected one of map")],
)  # fmt: skip
def test_a_faulty_material_is_a_checkerboard_and_says_why(start, write, tmp_path, body, why):
    write(f"hero {{ {body} }}", "base/materials/a.mtr")
    Image.new("RGB", (4, 4)).save(tmp_path / "base/hero.png")
    rig = start(DRAWS)
    assert area_of(rig.pixels(), (255, 0, 255)) == (0, 0, 16, 16)
    (warning,) = rig.logged("warning")
    assert "a.mtr:1: " in warning
    assert why in warning


def test_an_oversized_file_is_refused_and_the_others_load(start, write):
    write("x" * (4 * 2**20 + 1), "base/def/a.def")
    write("b { }", "base/def/b.def")
    rig = start(GAME)
    assert list(states(rig)) == ["b"]
    assert "larger than the limit" in rig.logged("warning")[0]


WORDS = st.text("abcXYZ019_-é", min_size=1).filter(lambda word: word.lower() != "inherit")
GAPS = st.sampled_from([" ", "\t", ' /* } " */ ', "/**/"])
BREAKS = st.sampled_from(["\n", '// } ; "\n', " /* {\n */\n", " "])


@given(st.lists(st.tuples(WORDS, GAPS, st.text().map(lambda text: "".join(set(text) - set('"\n'))), BREAKS)))
def test_any_pairs_read_back_whatever_is_between_them(pairs):
    (block,), warnings = blocks("x {" + "".join(f'{key}{gap}"{text}"{end}' for key, gap, text, end in pairs) + "}")
    assert [(field.key, *field.values) for field in parse_body(block)] == [
        (key.lower(), text) for key, _, text, _ in pairs
    ]
    assert warnings == []


@given(st.lists(st.sampled_from([*'{}"/*\n \\\0a', "material ", "sound ", "map ", "a.wav", "region 1 "])).map("".join))
def test_any_text_gives_decls_or_faults_on_its_own_lines(text):
    found, warnings = blocks(text)
    lines = [line for line, _ in warnings]
    for block in found:
        assert block.text in text
        try:
            lines += [field.line for field in parse_body(block)]
        except DeclError as error:
            lines.append(error.line)
    assert all(1 <= line <= text.count("\n") + 1 for line in lines)


OTHER_TYPES = {
    "model": '\n  mesh m/newt.md5mesh\n  offset ( 0 0 2 )\n  anim hop a.md5anim {\n    frame 3 sound "hop"\n  }\n',
    "table": " snap { 0, 0.5,\n 1 } ",
    "particle": "\n  depthHack 0.1\n  {\n    count 20 // a stage\n    color 1 1 1 1\n    oriented\n  }\n",
    "skin": " old new\n size 3 ",
}


def test_the_body_of_a_type_that_the_engine_has_no_syntax_for_is_kept_whole(start, write):
    write("\n".join(f"{kind} it {{{body}}}" for kind, body in OTHER_TYPES.items()), "base/def/a.def")
    write('model child {\n inherit it\n channel eyes ( *eye )\n}\nmodel broken {\n mesh "open\n}', "base/def/b.def")
    rig = start(GAME)
    for kind, body in OTHER_TYPES.items():
        assert rig.ok(f"printDecl {kind} it") == f"{kind} it {{{body}}}"
        assert rig.ok(f"eval game.engine.decl('{kind}', 'it').body") == body
    asked = [
        ("model", "child", "mesh"),
        ("model", "it", "frame"),
        ("particle", "it", "depthHack"),
        ("skin", "it", "old"),
    ]
    answers = rig.ok(f"eval [game.engine.decl(kind, name).get(key, '') for kind, name, key in {asked}]")
    assert answers == ["m/newt.md5mesh", "", "0.1", "new"]
    assert rig.logged("warning") == []
    assert "quote is never closed" in rig.fails("printDecl model broken")
