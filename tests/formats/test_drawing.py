import string
from xml.etree import ElementTree

import pytest
from hypothesis import given
from PIL import Image

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.drawing import MAX_DRAWN_STATES, svg
from rnn2fsa.automata.drawing.edge_labels import summary
from rnn2fsa.automata.formats import write_automaton
from rnn2fsa.automata.machines import DFA, Mealy, Moore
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
