import re
import string
from xml.etree import ElementTree

import graphviz
import numpy as np
import pytest
from hypothesis import given
from PIL import Image

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.drawing import MAX_DRAWN_STATES, svg
from rnn2fsa.automata.drawing.edge_labels import summary
from rnn2fsa.automata.drawing.sketches import Notes, sketch_of
from rnn2fsa.automata.formats import write_automaton
from rnn2fsa.automata.machines import DFA, Mealy, Moore
from rnn2fsa.automata.probabilistic import ProbabilisticDFA
from rnn2fsa.errors import InputError
from rnn2fsa.languages.grammar import load_grammar
from tests.formats.awkward import machines

SVG = "{http://www.w3.org/2000/svg}"


def texts(automaton, **options):
    """The text of each state and edge, by id."""
    return {
        group.get("id"): "".join(t.text for t in group.iter(f"{SVG}text")).replace("\xa0", " ")
        for group in ElementTree.fromstring(svg(automaton, **options)).iter(f"{SVG}g")
        if group.get("class") in ("node", "edge")
    }


@pytest.mark.parametrize(
    ("symbols", "expected"),
    [
        ("ba", ("", ["a", "b"])),
        ("zabc012", ("", ["0-2", "a-c", "z"])),
        ("+-/", ("", ["+", "\u2018-\u2019", "/"])),
        ("_abc", ("", ["a-c", "_"])),
        ("()*+", ("", ["(", ")", "*", "+"])),
        (string.printable, ("any", [])),
        (string.printable.replace(" ", ""), ("all but", ["␣"])),
    ],
)
def test_many_symbols_make_a_short_label(symbols, expected):
    assert summary(Alphabet(string.printable), list(symbols)) == expected


def test_numbered_symbols_make_ranges():
    alphabet = Alphabet(map(str, range(20)))
    assert summary(alphabet, ["2", "8", "9", "10", "11"]) == ("", ["2", "8-11"])


def test_parallel_edges_are_merged_and_the_dead_state_can_be_hidden():
    dfa = DFA("abcd", [[0, 0, 0, 1], [1, 1, 1, 1]], [True, False])
    assert texts(dfa)["edge-0-1"] == "d"
    assert texts(dfa, hide_dead=True) == {"state-0": "q0", "edge-start": "", "edge-0-0": "a-c"}


def test_outputs_are_shown():
    assert texts(Moore("a", [[0]], ["idle"]))["state-0"] == "q0idle"
    assert texts(Mealy("abc", [[0, 0, 0]], [["x", "y", "x"]]))["edge-0-0"] == "a, c / xb / y"


@pytest.mark.parametrize("text", ["<b>", "&amp;", "\\N", "\\", "\\E", "]", '"', "'", "ě"])
def test_symbols_and_outputs_stay_text(text):
    found = texts(Moore([text], [[0]], [text]))
    assert (found["edge-0-0"], found["state-0"]) == (text, f"q0{text}")


@given(machines())
def test_every_state_and_edge_is_drawn_with_a_label(automaton):
    found = texts(automaton)
    for state, row in enumerate(automaton.transitions.tolist()):
        assert found[f"state-{state}"].startswith(f"q{state}")
        assert all(found[f"edge-{state}-{target}"] for target in row)


def test_png_and_pdf_need_no_installed_graphviz(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("PATH", "")
    for name in ("a.png", "a.pdf"):
        write_automaton(load_grammar("tomita3").automaton, tmp_path / name)
    with Image.open(tmp_path / "a.png") as image:
        assert image.width > 500
        assert image.convert("L").getextrema()[0] < 60
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    assert not capfd.readouterr().err


def test_large_automata_are_drawn_up_to_the_limits():
    dfa = load_grammar("random:100:2").automaton
    assert sum(name.startswith("state") for name in texts(dfa)) == dfa.size
    with pytest.raises(InputError, match=f"states, and the limit is {MAX_DRAWN_STATES}"):
        svg(load_grammar("a{600}").automaton)
    with pytest.raises(InputError, match="edges, and the limit"):
        svg(load_grammar("random:200:20").automaton)


def test_a_range_passes_over_letters_that_the_alphabet_lacks():
    letters = [letter for letter in string.ascii_lowercase if letter not in "qx"]
    assert summary(Alphabet([*letters, "@"]), letters) == ("", ["a-z"])


def crossed_labels(picture):
    """Measured on the SVG itself: the texts of edges through which some edge runs."""
    root, ink, t = ElementTree.fromstring(picture), [], np.linspace(0, 1, 200)[:, None]
    edges = [group for group in root.iter(f"{SVG}g") if group.get("class") == "edge"]
    for path in (path for edge in edges for path in edge.iter(f"{SVG}path")):
        points = np.array(re.findall(r"-?[\d.]+", path.get("d")), float).reshape(-1, 2)
        for a, b, c, d in (points[at : at + 4] for at in range(0, len(points) - 1, 3)):
            ink.append((1 - t) ** 3 * a + 3 * t * (1 - t) * ((1 - t) * b + t * c) + t**3 * d)
    x, y = np.concatenate(ink).T
    crossed = []
    for text in (text for edge in edges for text in edge.iter(f"{SVG}text") if text.text.strip()):
        left, base = float(text.get("x")), float(text.get("y"))
        if ((left < x) & (x < left + 8.4 * len(text.text)) & (base - 10 < y) & (y < base)).any():
            crossed.append(text.text)
    return crossed


@pytest.mark.parametrize("hide_dead", [False, True])
@pytest.mark.parametrize(
    "source",
    ["email", "lists", r"[-+]?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?", r"[a-z_][\w.$]*=(\d+|'[\w ]*');"],
)
def test_no_edge_runs_through_a_label(source, hide_dead):
    assert not crossed_labels(svg(load_grammar(source).automaton, hide_dead=hide_dead))


def test_a_language_model_has_no_edge_through_a_label():
    rng = np.random.default_rng(0)
    rows = rng.dirichlet([0.3] * 27, 7)
    model = ProbabilisticDFA(
        string.ascii_lowercase, rng.integers(7, size=(7, 26)), rows[:, :-1], rows[:, -1]
    )
    assert not crossed_labels(svg(model))


def test_class_names_and_example_words():
    dfa = DFA("ab", [[0, 1], [1, 0]], [False, True])
    notes = Notes({False: "noun", True: "<verb>"}, {0: ["ε"], 1: ["ab", "b"]}, {0: 1, 1: 3})
    found = texts(dfa, notes=notes)
    assert (found["state-0"], found["state-1"]) == ("q0noun1 wordε", "q1<verb>3 wordsabb")


def test_a_graphviz_graph_can_be_restyled():
    graph = DFA("ab", [[0, 1], [1, 1]], [True, False]).to_graphviz(hide_dead=True)
    graph.node("0", fillcolor="gold")
    assert isinstance(graph, graphviz.Digraph)
    assert "0 -> 0" in graph.source and "0 -> 1" not in graph.source and "gold" in graph.source


def test_tikz_has_every_state_and_keeps_symbols_as_text(tmp_path):
    DFA(["\\input", "%"], [[1, 0], [1, 1]], [False, True]).save(tmp_path / "a.tex")
    text = (tmp_path / "a.tex").read_text()
    assert (text.count("node[state"), text.count("accepting,"), text.count("draw[->")) == (2, 1, 4)
    assert r"\texttt{\textbackslash{}input}" in text and r"\texttt{\%}" in text


def test_a_dense_automaton_lists_most_edges_in_its_states_and_loses_none():
    rows = [[(state + symbol) % 8 for symbol in range(8)] for state in range(8)]
    sketch = sketch_of(DFA("abcdefgh", rows, [True] + [False] * 7), hide_dead=False)
    listed = {
        (state, int(target)): symbol
        for state, look in sketch.states.items()
        for symbol, target in re.findall(r"<b>(.)</b> <[^>]*>→ q(\d)", look["label"])
    }
    arrows = {ends: lines[0][3] for ends, lines in sketch.labels.items()}
    assert sorted(target for _, target in arrows) == list(range(1, 8))
    assert listed | arrows == {(s, t): "abcdefgh"[(t - s) % 8] for s in range(8) for t in range(8)}
    assert sketch.states[0]["peripheries"] == 2 and "peripheries" not in sketch.states[1]
