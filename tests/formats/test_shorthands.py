"""DOT labels that stand for several symbols, and headings above one column of words."""

import re

import pytest

import rnn2fsa
from rnn2fsa.automata.formats import dot
from rnn2fsa.errors import InputError

NAMES = ["anna", "bert", "carl", "dora", "emil", "fritz", "greta", "hans", "ida", "jonas"] * 3


def graph(*edges, accepting="q [shape=doublecircle];"):
    arrows = "".join(f'{source} -> {target} [label="{label}"];' for source, label, target in edges)
    return dot.read(f"digraph {{ i [shape=point]; i -> p; {accepting} {arrows} }}")


def assert_is(automaton, regex, alphabet):
    assert list(automaton.alphabet) == list(alphabet)
    expected = rnn2fsa.load_grammar(re.compile(regex), alphabet=alphabet).automaton
    assert automaton.separating_word(expected) is None


@pytest.mark.parametrize(
    "label", ["0|1", "0 | 1", "(0|1)", "0 or 1", "0+1", "0; 1", "0 1", "0/1", "[01]", "{0,1}", "Σ"]
)
def test_either_symbol(label):
    automaton = graph(("p", "0", "p"), ("p", "1", "q"), ("q", label, "q"))
    assert_is(automaton, "0*1[01]*", "01")


@pytest.mark.parametrize("label", ["0|1", "0+1", "{0, 1}", "[01]"])
def test_either_symbol_where_none_stands_alone(label):
    assert_is(graph(("p", label, "q"), ("q", label, "p")), ".(..)*", "01")


@pytest.mark.parametrize("label", ["0|1", "Σ"])
def test_either_symbol_beside_one_of_them(label):
    assert_is(graph(("p", label, "p"), ("p", "1", "q"), ("q", "0", "q")), "[01]*10*", "01")


@pytest.mark.parametrize("label", ["else", "Otherwise", "[^a]", "not a", "¬a", "Σ - {a}"])
def test_every_other_symbol(label):
    automaton = graph(("p", "a", "q"), ("p", label, "p"), ("q", "b", "q"), ("q", "c", "p"))
    assert_is(automaton, "([bc]|ab*c)*ab*", "abc")


def test_else_stays_for_symbols_that_are_never_named():
    automaton = graph(("p", "a", "q"), ("p", "else", "p"), ("q", "else", "q"))
    assert list(automaton.alphabet) == ["a", "else"]
    assert automaton.run(["else", "a", "a", "else"]) and not automaton.run(["else"])


def test_names_ranges_and_outputs():
    assert graph(("p", "go|stop", "q")).run(["stop"])
    assert_is(graph(("p", "a-c|0-2", "q")), ".", "012abc")
    mealy = graph(("p", "a|b/x", "q"), ("q", "a/y", "q"), ("q", "else/z", "p"), accepting="")
    assert mealy.transduce("bab") == ("x", "y", "z")


@pytest.mark.parametrize(
    "labels",
    [
        ("if", "then", "else"),
        ("1", "*", "+"),
        ("a", "|", "b"),
        ("SYN", "SYN+ACK", "ACK"),
        ("?a", "!a", "a"),
        ("not found", "ok", "[PAD]"),
        ("{a}", "{a,b}", "{}"),
    ],
)
def test_symbols_that_only_look_like_shorthand(labels):
    assert graph(*zip("prs", labels, "rsq", strict=True)).run(labels)


@pytest.mark.parametrize("label", ["*", "other", "!a", "a|bc", "SYN|ACK"])
def test_a_label_that_could_be_either_is_refused_unless_the_graph_is_complete(label):
    edges = [("p", "a", "q"), ("p", label, "p"), ("q", "a", "q")]
    with pytest.raises(InputError, match="could be one symbol"):
        graph(*edges)
    assert graph(*edges, ("q", label, "p")).run([label, "a"])


@pytest.mark.parametrize("mark", ["|", ";", "+", " "])
@pytest.mark.parametrize("pairs", [("00", "01", "10", "11"), ("00", "01"), ("01", "10")])
def test_pairs_of_digits_are_no_lists(mark, pairs):
    first, *others = labels = [mark.join(pair) for pair in pairs]
    automaton = graph(("p", first, "q"), *(("p", label, "p") for label in others))
    assert list(automaton.alphabet) == labels and automaton.run([*others, first])


def test_a_regex_and_a_bar_that_could_mark_outputs_are_refused():
    with pytest.raises(InputError, match="is a regex"):
        graph(("p", "(a|b)*", "q"))
    with pytest.raises(InputError, match="an input and its output"):
        graph(("p", "0|1", "q"), ("q", "1|0", "p"), accepting="")


@pytest.mark.parametrize("suffix", ["csv", "txt"])
@pytest.mark.parametrize("heading", ["Teilnehmer", "HEADER", "col1", "first_col", "Anrede"])
def test_a_heading_in_its_own_style_is_no_word(tmp_path, heading, suffix):
    (path := tmp_path / f"w.{suffix}").write_text("\n".join([heading, *NAMES]))
    with pytest.raises(InputError, match=f"{heading}.* could be a head"):
        rnn2fsa.read_words(path)
    path.write_text("\n".join([NAMES[0], heading, *NAMES]))
    assert len(rnn2fsa.read_words(path).words) == len(NAMES) + 2


@pytest.mark.parametrize(
    ("name", "heading", "words"),
    [
        ("w.csv", "teilnehmer", [name.title() for name in NAMES]),
        ("w.csv", "0", NAMES),
        ("w.txt", "name", NAMES),
        ("w.txt", "vorname", NAMES),
        ("w.csv", "item", NAMES),
    ],
)
def test_other_headings(tmp_path, name, heading, words):
    (path := tmp_path / name).write_text("\n".join([heading, *words]))
    letters = sorted({*heading, *"".join(words)})
    for alphabet in (None, letters):
        with pytest.raises(InputError, match="could be a head"):
            rnn2fsa.read_words(path, alphabet)


@pytest.mark.parametrize(
    "words", [["zoe", *NAMES], ["0", "1", "10", "11", "100"], ["Al", "Bo", *NAMES]]
)
def test_a_first_word_like_the_others_stays(tmp_path, words):
    (path := tmp_path / "w.txt").write_text("\n".join(words))
    assert ["".join(word) for word in rnn2fsa.read_words(path).words] == words
