import ipaddress
import json
import re

import numpy as np
import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

from rnn2fsa import InputError, assert_agrees, load_grammar, strategies
from rnn2fsa.languages.cover import covering_words

OCTET = r"(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
IPV4 = rf"{OCTET}(\.{OCTET}){{3}}"


@settings(max_examples=25)
@given(strategies.automata(max_states=6), st.data())
def test_the_cover_notices_any_one_transition_that_goes_astray(automaton, data):
    automaton = automaton.minimised()
    table, states = automaton.transitions.copy(), st.integers(0, automaton.size - 1)
    table[data.draw(states), -1] = data.draw(states)
    mutant = type(automaton)(automaton.alphabet, table, automaton.outputs)
    covering = covering_words(load_grammar(automaton), 20, np.random.default_rng(0))
    words = list(map(automaton.alphabet.decode, covering))
    is_noticed = mutant.answer(words) != automaton.answer(words)
    assert is_noticed == (mutant.separating_word(automaton) is not None)


def test_the_last_octet_is_tried_at_its_bound():
    lenient = re.compile(rf"({OCTET}\.){{3}}({OCTET}|256)")
    with pytest.raises(AssertionError, match=r"'0\.0\.0\.256'"):
        assert_agrees(lenient.fullmatch, IPV4, samples=0)


def test_a_rule_is_tried_at_its_boundaries_and_in_depth():
    lists = load_grammar("lists-nested")
    covering = covering_words(lists, 30, np.random.default_rng(0))
    words = {"".join(lists.alphabet.decode(word)) for word in covering}
    assert {"[0,]", "{S:0,}", "{S0}", "[" * 14 + "0" + "]" * 14} <= words


@pytest.mark.parametrize("name", ["lists", "lists-nested"])
def test_near_misses_hold_a_trailing_comma(name):
    found = find(
        strategies.near_misses(name),
        lambda word: re.fullmatch(r"\[(\w,)+\]", word),
        settings=settings(max_examples=300),
    )
    assert not load_grammar(name).run(found)


def test_named_exceptions_reject_and_any_result_accepts():
    assert_agrees(json.loads, "0|[1-9][0-9]*", rejects_with=ValueError, max_length=3, samples=10)
    with pytest.raises(AssertionError, match="raises AddressValueError"):
        assert_agrees(ipaddress.IPv4Address, IPV4, rejects_with=(KeyError, OSError), samples=10)
    with pytest.raises(InputError, match="exception classes"):
        assert_agrees(json.loads, "0", rejects_with=ValueError())
