import random

import pytest
from aalpy.utils import load_automaton_from_file
from automata.fa.nfa import NFA
from hypothesis import assume, given
from hypothesis import strategies as st

from rnn2fsa.automata.formats import read_automaton, write_automaton
from rnn2fsa.automata.interop import from_aalpy, from_automata_lib, to_aalpy, to_automata_lib
from rnn2fsa.automata.machines import DFA, Mealy
from rnn2fsa.errors import InputError
from tests.formats.awkward import machines

NAMES = st.sampled_from(["a", "b", "go left", "ACK(V,0)", ",", "{", "}", "é"])


def some_words(alphabet):
    rng = random.Random(0)
    return [rng.choices(alphabet, k=rng.randint(1, 8)) for _ in range(30)]


def aalpy_answers(machine, words):
    return [machine.execute_sequence(machine.initial_state, word)[-1] for word in words]


@given(machines(symbols=NAMES, outputs=st.sampled_from(["x", "NO RESP", "a/b", 3])))
def test_aalpy_reads_our_dot(scratch, automaton):
    write_automaton(automaton, scratch / "a.dot")
    theirs = load_automaton_from_file(scratch / "a.dot", automaton.kind)
    words = some_words(automaton.alphabet)
    assert aalpy_answers(theirs, words) == automaton.answer(words)


@given(machines())
def test_aalpy_keeps_the_shape_of_our_dot_whatever_the_symbols(scratch, automaton):
    # AALpy calls int() on whatever isdigit(), such as ², which int() refuses.
    labels = f"{list(automaton.alphabet)}{automaton.outputs}"
    assume(not any(mark.isdigit() and not mark.isascii() for mark in labels))
    write_automaton(automaton, scratch / "a.dot")
    theirs = load_automaton_from_file(scratch / "a.dot", automaton.kind)
    rows = [[theirs.states.index(t) for t in s.transitions.values()] for s in theirs.states]
    assert rows == automaton.transitions.tolist()


def test_we_read_the_protocols_as_aalpy_does(shared):
    paths = [
        *shared.glob("formats/protocols/*.dot"),
        shared / "formats/radboud/tcp_client_ubuntu.dot",
    ]
    for path in paths:
        theirs = from_aalpy(load_automaton_from_file(path, "mealy"))
        assert read_automaton(path).separating_word(theirs) is None


@given(machines())
def test_aalpy_objects(automaton):
    theirs, words = to_aalpy(automaton), some_words(automaton.alphabet)
    assert aalpy_answers(theirs, words) == automaton.answer(words)
    assert from_aalpy(theirs) == automaton


@given(machines(kinds=(DFA,)))
def test_automata_lib_objects(dfa):
    theirs, words = to_automata_lib(dfa), some_words(dfa.alphabet)
    assert list(map(theirs.accepts_input, words)) == dfa.answer(words)
    assert from_automata_lib(theirs).separating_word(dfa) is None


def test_an_automata_lib_nfa_is_determinised():
    nfa = NFA.from_regex("(a|b)*a(a|b)", input_symbols={"a", "b"})
    dfa, words = from_automata_lib(nfa), some_words("ab")
    assert dfa.size == 4
    assert dfa.answer(words) == [word[-2:-1] == ["a"] for word in words]


@pytest.mark.parametrize("convert", [from_aalpy, from_automata_lib])
def test_another_kind_of_object_is_refused(convert):
    with pytest.raises(InputError, match="Cannot convert a DFA"):
        convert(DFA("a", [[0]], [True]))


def test_networkx():
    graph = DFA("ab", [[1, 1], [1, 0]], [False, True]).to_networkx()
    assert list(graph.edges) == [(0, 1, "a"), (0, 1, "b"), (1, 1, "a"), (1, 0, "b")]
    assert graph.nodes[1] == {"initial": False, "output": True}
    assert Mealy("a", [[0]], [["x"]]).to_networkx().edges[0, 0, "a"]["output"] == "x"
