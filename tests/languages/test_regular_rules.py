"""A `.lark` file whose rules do not nest has a DFA."""

import itertools

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import rnn2fsa
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.formats import write_automaton
from rnn2fsa.errors import InputError
from rnn2fsa.languages.context_free.grammar import ContextFreeGrammar

WORDS = [word for n in range(8) for word in itertools.product("ab", repeat=n)]
BODIES = st.lists(st.lists(st.sampled_from("aabbxyz"), max_size=3), min_size=1, max_size=3)


@pytest.fixture
def rules(tmp_path):
    def written(text):
        (path := tmp_path / "rules.lark").write_text(text)
        return path

    return written


@settings(max_examples=40)
@given(st.fixed_dictionaries(dict.fromkeys("xyz", BODIES)))
def test_an_automaton_has_the_words_that_the_parser_accepts(bodies):
    lines = [f"{head}: {' | '.join(map(' '.join, own))}" for head, own in bodies.items()]
    text = "\n".join(['start: x y | z | a b b a\na: "a"\nb: "b"', *lines])
    grammar = ContextFreeGrammar("test", text, Alphabet("ab"))
    assume(automaton := grammar.as_automaton())
    assert automaton.answer(WORDS) == grammar.answer(WORDS)


@pytest.mark.parametrize(
    ("text", "regex"),
    [
        ('start: "a" start | "b"', "a*b"),
        ('start: start "a" | right\nright: "b" right | "c"', "b*ca*"),
        ('start: "[" [N ("," N)*] "]"\nN: /[01]+/', r"\[([01]+(,[01]+)*)?\]"),
        ('start: N N\nN: /a+/\n%ignore " "', " *a+ +a+ *"),
        ('start: "a"~40..60 /(ab|ba){30}/', "a{40,60}(ab|ba){30}"),
    ],
)
def test_rules_equal_their_regex(rules, text, regex):
    assert rnn2fsa.compare(rules(text), regex)
    assert rnn2fsa.compare(rules(text), f"{regex}|").word == ()


@pytest.mark.parametrize("name", ["tomita3", "email", "random:60:3:0"])
def test_a_written_dfa_is_read_back(tmp_path, name):
    write_automaton(rnn2fsa.load_grammar(name).automaton, tmp_path / "a.lark")
    assert rnn2fsa.compare(tmp_path / "a.lark", name)


def test_a_terminal_may_match_a_symbol_that_only_the_other_names(rules):
    path = rules("start: /[^a]/")
    named = "".join(rnn2fsa.load_grammar(path).alphabet)
    other = rnn2fsa.load_grammar("[^a]", alphabet=f"{named}é").automaton
    assert (found := rnn2fsa.compare(path, other)) and not found.assumptions


def test_rules_that_nest_or_grow_too_large_are_refused(rules):
    with pytest.raises(InputError, match="whose rules nest"):
        rnn2fsa.compare(rules('start: "a" start "b" | "c"'), "a*cb*")
    doubling = "".join(f"r{n}: r{n + 1} r{n + 1}\n" for n in range(40))
    with pytest.raises(InputError, match=r"rules\.lark.*edges"):
        rnn2fsa.compare(rules(f'start: r0\n{doubling}r40: "a"'), "a*")
