import itertools

import lark
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnn2fsa.errors import InputError
from rnn2fsa.languages.context_free import earley
from rnn2fsa.languages.context_free.grammar import ContextFreeGrammar
from rnn2fsa.languages.grammar import load_grammar
from rnn2fsa.languages.sampling import members

WORDS = ["".join(word) for n in range(6) for word in itertools.product("ab", repeat=n)]
BODIES = st.lists(st.lists(st.sampled_from("abxyz"), max_size=3), min_size=1, max_size=3)


def grammar(text, alphabet=None):
    return load_grammar(ContextFreeGrammar("test", text), alphabet=alphabet)


@given(st.fixed_dictionaries(dict.fromkeys("xyz", BODIES)))
def test_any_rules_give_the_words_that_they_derive(rules):
    derived = {"a": {"a"}, "b": {"b"}, "x": set(), "y": set(), "z": set()}
    size = None
    while size != (size := sum(map(len, derived.values()))):
        for head, bodies in rules.items():
            for body in bodies:
                words = {""}
                for part in body:
                    words = {u + v for u in words for v in derived[part] if len(u + v) < 6}
                derived[head] |= words
    lines = [f"{head}: {' | '.join(map(' '.join, bodies))}" for head, bodies in rules.items()]
    language = grammar("\n".join(['start: x | a b never\nnever: never\na: "a"\nb: "b"', *lines]))
    assert language.answer(list(map(tuple, WORDS))) == [word in derived["x"] for word in WORDS]
    drawn = members(language, 1000, range(6), np.random.default_rng(0))
    assert set(map("".join, drawn)) <= derived["x"]
    assert set(map(len, drawn)) == set(map(len, derived["x"]))


@pytest.mark.parametrize(
    "text",
    [
        'start: "a"~1..3 ["b" start] -> named',
        '?start: pair{"a", B}+\npair{x, y}: x y? x\nB.2: "B"i',
        'start: A A\nA: /a/ "a".."b"?\n%ignore "b"',
        'start: NAME NAME\nNAME: /a+/\n%ignore "b"',
        'start: (N | "b")+ "a"?\nN: /a(ba)*/',
        'start: A "b"? A?\nA: /a|ab|b+?a?/',
        'start: x x\nx: /a(bb)?/ | x? "b"\n%ignore /bab+/',
        'start: "b" x\nx: "a"\n%extend x: start start',
    ],
)
def test_larks_syntax_means_what_it_means_to_lark(text):
    parser = lark.Lark(text)

    def parses(word):
        try:
            return parser.parse(word) is not None
        except lark.LarkError:
            return False

    assert list(map(grammar(text, "ab").run, WORDS)) == list(map(parses, WORDS))


def test_a_quoted_string_ends_at_its_first_bare_quote():
    strings = grammar("start: ESCAPED_STRING\n%import common.ESCAPED_STRING")
    assert list(map(strings.run, ['"a"', r'"a\"b"', '"a"b"'])) == [True, True, False]


def test_symbols_may_be_long():
    assert grammar('start: "if" start | "go"', ["go", "if"]).run("if if go")


def test_deep_and_right_recursive_words_take_linear_work(monkeypatch):
    monkeypatch.setattr(earley, "MAX_CHART_CELLS", 3_000_000)
    brackets = grammar('start: ("(" start ")" start)?')
    for word in ("(" * 100_000 + ")" * 100_000, "()" * 100_000):
        assert brackets.answer([tuple(word), tuple(word[:-1])]) == [True, False]
    with pytest.raises(InputError, match="give at most"):
        brackets.run("()" * 1_000_000)


def test_many_optional_parts_are_not_multiplied_out():
    assert grammar("start: " + '"a"? "b"? ' * 30).run("ba" * 29)


@pytest.mark.parametrize("line", ["%import .other.X", "%import other.X", "%import .common.WS"])
def test_imports_read_no_files(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.lark").write_text('X: "x"')
    (tmp_path / "mine.lark").write_text(f'start: "a"\n{line}')
    with pytest.raises(InputError, match="may be imported"):
        load_grammar("mine.lark")


DOUBLING = "".join(f"T{n + 1}: T{n} T{n}\n" for n in range(40))
REFUSED = {
    "no rule named 'start'": 'begin: "a"',
    "used but not defined": "start: other",
    "line 2": 'start: "a"\nother: ("b"',
    "no pattern": "start: X\n%declare X",
    "backreference": r"start: /(a)\1/",
    "outside its own text": 'start: /a(?=b)/ "b"',
    "nested over 50": "start: " + '("a" ' * 51 + ")" * 51,
    "nested over": "start: " + '("a" ' * 3000 + ")" * 3000,
    "100,000 rules": 'start: "a"~1000000000',
    "written out": f'start: T40\nT0: "a"\n{DOUBLING}',
    "holds itself": 'start: A\nA: "a" B\nB: A?',
    "for ever": 'start: t{"a"}\nt{x}: x | t{u{x}}\nu{x}: x x',
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_its_cause(cause):
    with pytest.raises(InputError, match=cause):
        grammar(REFUSED[cause])
