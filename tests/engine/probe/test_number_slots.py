"""Code that is compiled with a slot for each number does what it would do bare."""

import ast
import dis
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from framescope.engine.probe.numbers.numbers import Numbers


def compiled(source):
    numbers = Numbers()
    tree = ast.parse(source)
    numbered = numbers.number(tree, source.encode(), "game", "game.py", None)
    return numbered.compile(tree), numbers, numbered.numbers


def outcome(code):
    namespace = {"x": 3}
    try:
        exec(code, namespace)
    except Exception as error:
        return type(error)
    return repr(namespace["result"])


FORMS = [
    "({} + {})", "({} - {})", "({} * {})", "({} / {})", "({} | {})", "({} % {})", "(-{} < {})", "({}, {})",
    "[{}, {}, 1]", "({} and {})", "({} or {})", "(1 if {} else {})", "(not {}, {})", "(x in {{{}, {}}})",
    "({}, {})[0]", "(1, 2)[{}:{}]", "{{{}: {}}}", "('%s %s' % ({}, {}))", "(lambda a={}: a + {})()",
    "[{} for _ in (1, 2) if {}]", "'ab'[{}] * {}", "(({}, 1), (2, {}))[1][0]",
]  # fmt: skip
EXPRESSIONS = st.recursive(
    st.sampled_from(["0", "1", "-1", "2", "0.0", "-0.0", "1.5", "True", "x"]),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=8,
)


@given(EXPRESSIONS)
def test_any_expression_gives_the_same_result_and_the_same_warnings(expression):
    source = f"result = {expression}"
    results = []
    for build in (lambda: compile(source, "game.py", "exec"), lambda: compiled(source)[0]):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            results.append((outcome(build()), len(caught)))
    assert results[0] == results[1]


@given(EXPRESSIONS, st.integers(0, 20), st.sampled_from([0, 5, -2, 0.5]))
def test_tuning_a_number_does_what_editing_it_would(expression, choice, value):
    source = f"result = {expression}"
    with warnings.catch_warnings(action="ignore"):
        code, numbers, module = compiled(source)
        if not module.written:
            return
        index = choice % len(module.written)
        ((_, start, _, end),) = module.catalog["entries"][index].spans
        expected = outcome(compile(f"{source[:start]}({value}){source[end:]}", "game.py", "exec"))
    try:
        numbers.write([module.written[index].setting], value)
    except (ArithmeticError, TypeError):
        assert outcome(code) == outcome(compiled(source)[0])
    else:
        assert outcome(code) == expected


def test_the_instructions_are_those_of_the_bare_code():
    source = "for i in range(9):\n    x = (x + 2 * 3.5 - -1) % 60\n    y = [1, 2, 3][i % 3] in (4, 5)"
    bare, ours = (dis.get_instructions(code) for code in (compile(source, "game.py", "exec"), compiled(source)[0]))
    assert [(each.opname, each.argval) for each in ours] == [(each.opname, each.argval) for each in bare]


@pytest.mark.parametrize(
    "source",
    [
        "while 1: break",
        "import enum\nclass Mode(enum.Enum):\n    EASY = 1",
        "table = {1: 'a'}",
        "match x:\n    case 1: pass",
        "text = f'{1:3}'",
        "huge = 99999999999999999999, 1e999",
        "@njit(cache=True)\ndef fast(): return 2",
    ],
)
def test_a_number_that_cannot_be_changed_safely_is_left_out(source):
    assert compiled(source)[2].written == []


def test_a_long_chain_of_elif_is_no_trouble():
    source = "if x == 0: pass\n" + "".join(f"elif x == {number}: pass\n" for number in range(1, 250))
    assert len({entry.name for entry in compiled(source)[2].catalog["entries"]}) == 250
