"""Automata as other tools and people write them."""

import re
from itertools import product

import pytest

from rnn2fsa.automata.formats import is_automaton_path, read_automaton, write_automaton
from rnn2fsa.automata.machines import DFA, Mealy, Moore
from rnn2fsa.errors import InputError


def dot(body):
    return f"digraph {{ __start0 -> p; {body} }}"


def jflap(kind, states, *edges):
    fields = "<from>{}</from><to>{}</to><read>{}</read><transout>{}</transout>"
    arrows = "".join(f"<transition>{fields.format(*edge, '')}</transition>" for edge in edges)
    return f"<structure><type>{kind}</type>{states}{arrows}</structure>"


TWO_STATES = '<state id="0"><initial/></state><state id="1"><final/></state>'


@pytest.mark.parametrize(
    ("name", "text", "alphabet", "pattern"),
    [
        (
            "a.dot",
            dot("q [shape=doublecircle]; p -> q [label=a]; q -> p [label=b]"),
            "ab",
            "a(ba)*",
        ),
        ("a.dot", dot('q [peripheries=2]; p -> p [label="a, b"]; p -> q [label=b]'), "ab", ".*b"),
        ("a.dot", dot(r'p [shape=doublecircle]; p -> p [label="a\nb"]'), "ab", ".*"),
        (
            "a.dot",
            dot('p [shape=doublecircle]; p -> p [label="/"]; p -> q [label=","]'),
            ",/",
            "/*",
        ),
        (
            "a.dot",
            dot(r'p [shape=doublecircle]; p -> p [label="\""]; p -> q [label="\\"]'),
            '"\\',
            '"*',
        ),
        (
            "a.gv",
            'digraph { "" [shape=none]; "" -> p; "" -> q; r [shape=doublecircle];'
            'p -> r [label=a]; q -> q [label=b]; q -> r [label="ε"] }',
            "ab",
            "a|b*",
        ),
        ("a.jff", jflap("fa", TWO_STATES, (0, 0, "a"), (0, 1, ""), (1, 1, "b")), "ab", "a*b*"),
        ("a.jff", jflap("fa", TWO_STATES, (0, 1, "ab"), (0, 0, "a"), (1, 1, "b")), "ab", "a+b+"),
        ("a.jff", jflap("fa", TWO_STATES, (0, 1, "[0-2]")), "012", "."),
        ("a.jff", jflap("fa", TWO_STATES, (0, 1, "0,1"), (1, 1, "1, 2")), "012", "[01][12]*"),
        ("a.jff", jflap("fa", TWO_STATES, (0, 1, "λ"), (1, 1, "b")), "b", "b*"),
        (
            "a.dot",
            dot('q [peripheries=2]; p -> q [label="a,b"]; q -> q [label=c]'),
            "abc",
            "[ab]c*",
        ),
        ("a.dot", dot('q [peripheries=2]; p -> q [label="a,ε"]'), "a", "a?"),
        ("a.dot", dot("q [peripheries=2]; p -> q [label=<<i>a</i>>]"), "a", "a"),
        ("a.att", "7 3 a\n3 3 b\n3\n", "ab", "ab*"),
        ("a.att", "0\t1\ta\ta\t0.0\n1\t0\t@0@\t@0@\n1\t0\t \t \n1\t0.0\n", " a", "(a ?)*a"),
        ("a.abbadingo", "2 2\n0 1 0 1\n1 0 1 1\n", "01", "0*"),
        (
            "a.json",
            '{"alphabet": ["a"], "outputs": [true, false], "transitions": [[1], [0]], "by": "me"}',
            "a",
            "(aa)*",
        ),
    ],
)
def test_acceptors(saved, name, text, alphabet, pattern):
    dfa = read_automaton(saved(name, text))
    assert isinstance(dfa, DFA)
    assert "".join(dfa.alphabet) == alphabet
    for word in (word for length in range(6) for word in product(alphabet, repeat=length)):
        assert dfa.accepts(word) == bool(re.fullmatch(pattern, "".join(word))), word


@pytest.mark.parametrize(
    "label",
    [
        '"go/x/y"',
        '"go / x/y"',
        '"go/ x/y"',
        "<go<br />x/y>",
        "<<table><tr><td>go</td><td>/</td><td>x/y</td></tr></table>>",
    ],
)
def test_mealy_labels_and_the_dead_state(saved, label):
    machine = read_automaton(saved("a.dot", dot(f"p -> q [label={label}]")))
    assert machine == Mealy(["go"], [[1], [2], [2]], [["x/y"], [None], [None]])


@pytest.mark.parametrize("label", ["p|7", "{ p | 7 }", "p / 7"])
def test_moore_labels(saved, label):
    machine = read_automaton(saved("a.dot", dot(f'p [label="{label}"]; p -> p [label=a]')))
    assert machine == Moore("a", [[0]], [7])


def test_commas_in_labels(saved):
    machine = read_automaton(saved("a.dot", dot('p -> p [label="a/0, b/1"]')))
    assert machine == Mealy("ab", [[0, 0]], [[0, 1]])
    for symbols in [("0,0", "0,1"), ("GET,200", "PUT,404")]:
        edges = "".join(f'p -> p [label="{symbol}"];' for symbol in symbols)
        assert read_automaton(saved("a.dot", dot(edges))).alphabet == symbols


def test_jflap_machines_with_outputs(saved):
    state = '<state id="0"><initial/><output>on</output></state>'
    assert read_automaton(saved("a.jff", jflap("moore", state, (0, 0, "a")))).run("a") == "on"
    assert read_automaton(saved("a.jff", jflap("mealy", state, (0, 0, "a", "07")))).run("a") == "07"


def test_our_dot_can_be_edited_by_hand(tmp_path):
    path = tmp_path / "a.dot"
    write_automaton(DFA("b", [[0]], [True]), path)
    path.write_text(path.read_text().replace("__start0 [", 's0 -> s0 [label="a"]; __start0 ['))
    assert read_automaton(path) == DFA("ba", [[0, 0]], [True])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.dot", "digraph {\n a -> \n}", "not valid DOT at line 3"),
        ("a.dot", dot("p -> p [label=a] } p -> q [label=b]"), "ends before the text"),
        ("a.dot", dot("p -> p [label=a]") * 2, "one graph"),
        ("a.dot", "digraph { a -> b }", "no initial state"),
        ("a.dot", "graph { a -- b }", "no direction"),
        ("a.dot", dot("p -> q"), "p -> q has no label"),
        ("a.dot", dot(""), "No transition"),
        ("a.dot", dot('p -> p [label="a:0.5"]'), "probabilities"),
        (
            "a.dot",
            dot('p -> p [label="a/x"]; p -> q [label="a/y"]'),
            "both the outputs 'x' and 'y'",
        ),
        ("a.dot", dot('p -> p [label="a/x"]; p -> q [label="b/y"]; q -> q [label=a]'), "no output"),
        ("a.dot", '// rnn2fsa {"kind": 3}\n' + dot(""), "damaged"),
        ("a.jff", "<structure>", "not XML"),
        ("a.jff", "<!DOCTYPE a><a/>", "DOCTYPE"),
        ("a.jff", jflap("pda", TWO_STATES), "'pda'"),
        ("a.jff", jflap("fa", '<state id="0"/>'), "No state is initial"),
        ("a.jff", jflap("fa", TWO_STATES, (0, 5, "a")), "state '5'"),
        ("a.att", "0 1 a a\n1 0 b b heavy\n", "line 2.*weight"),
        ("a.att", "0 1 a x\n1\n", "no Mealy machine"),
        ("a.att", "some words of prose", "line 1"),
        ("a.abbadingo", "2 2\n1 0\n0 1 1\n", "rnn2fsa learn"),
        ("a.json", "{", "not JSON"),
        ("a.json", "[" * 100_000, "nests"),
        ("a.json", '{"alphabet": "ab"}', 'no list "alphabet"'),
        ("a.json", '{"alphabet": ["a"], "outputs": [true], "transitions": [[1]]}', "state 1"),
        ("a.txt", "a", r"ends in \.json"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_file_and_the_cause(saved, capfd, name, text, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_automaton(saved(name, text))
    assert not capfd.readouterr().err


def test_determinising_stops_at_its_limit(saved):
    arcs = [f"{n} {n + 1} {symbol}" for n in range(1, 30) for symbol in "ab"]
    with pytest.raises(InputError, match="50,000 states"):
        read_automaton(saved("a.att", "\n".join(["0 0 a", "0 0 b", "0 1 a", *arcs, "30"])))


def test_an_abbadingo_sample_is_not_taken_for_an_automaton(saved):
    assert not is_automaton_path(saved("a.abbadingo", "2 2\n0 2 0 1\n1 2 1 1\n"))
    assert is_automaton_path(saved("b.abbadingo", "2 2\n0 1 0 1\n1 0 1 1\n"))


def test_a_graph_that_is_no_automaton_is_refused(shared):
    with pytest.raises(InputError, match="not an automaton"):
        read_automaton(shared / "formats/learnlib/parser.dot")
