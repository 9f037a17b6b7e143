import re
from pathlib import Path

import pytest

from rnn2fsa.automata.machines import Mealy
from rnn2fsa.errors import InputError
from rnn2fsa.languages.grammar import load_grammar
from rnn2fsa.loading.opening import load_model
from rnn2fsa.workflows.testing import assert_agrees
from tests.verification.handmade import copy_of, save_state_dict

PAGE = Path(__file__).parents[2] / "docs" / "testing.md"


def test_the_examples_in_the_docs_do_as_shown(tmp_path):
    page, names = PAGE.read_text(encoding="utf-8"), {}
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, names)
    with pytest.raises(AssertionError) as failure:
        names["test_is_list"]()
    assert str(failure.value) in " ".join(page.split())
    with pytest.raises(AssertionError):
        names["test_near_misses_are_refused"]()
    names["test_addresses"]()
    guard = names["test_the_network_keeps_its_rule"]

    def network(name):
        path = save_state_dict(copy_of(load_grammar(name).automaton), tmp_path / f"{name}.pt")
        return load_model(path, alphabet="01", nonlinearity="tanh")

    guard(network("tomita3"))
    with pytest.raises(AssertionError, match="differ on '10'"):
        guard(network("tomita4"))


def test_a_right_function_passes_after_many_words():
    asked = set()
    assert_agrees(lambda word: asked.add(word) or re.fullmatch("0*1*0*1*", word), "tomita7")
    assert len(asked) > 16_000
    assert max(map(len, asked)) == 50


def test_a_long_fault_is_shrunk():
    with pytest.raises(AssertionError, match=re.escape(repr("(" * 9 + ")" * 9))):
        assert_agrees("parens8", "parens")


def test_a_mealy_machine_asks_nothing_of_the_empty_word():
    echo = Mealy("ab", [[0, 0]], [["a", "b"]])
    assert_agrees(lambda word: word[-1], echo, max_length=5, samples=10)
    with pytest.raises(AssertionError, match="on 'ab': the first gives 'a'"):
        assert_agrees(lambda word: word[0], echo, max_length=5, samples=10)


def test_a_crash_is_a_difference():
    with pytest.raises(AssertionError, match="on '': the first raises IndexError"):
        assert_agrees(lambda word: word[0] == "0", "0[01]*")
    assert_agrees(lambda word: word[0] == "0", "0[01]*", ignore_empty=True)


def test_a_network_by_path_and_as_an_object(shared):
    path = shared / "networks" / "drifting" / "tomita4-gru.pt"
    for subject in (path, load_model(path)):
        with pytest.raises(AssertionError, match="on '0': the first accepts, the second rejects"):
            assert_agrees(subject, "tomita1", ignore_empty=True)


def test_what_cannot_be_tested():
    with pytest.raises(InputError, match="function of one word"):
        assert_agrees(lambda: True, "tomita1")


@pytest.mark.parametrize("subject", ["1*", re.compile("1*")])
@pytest.mark.parametrize("grammar", ["[01]*", "tomita4"])
def test_a_regex_is_tried_on_symbols_that_it_does_not_name(subject, grammar):
    with pytest.raises(AssertionError, match=r"^1\* and .* differ on '0'"):
        assert_agrees(subject, grammar)


def test_passing_needs_a_member_to_be_tried():
    with pytest.raises(InputError, match="Raise max_length"):
        assert_agrees(lambda word: False, "[ab]{60}")
    assert_agrees(lambda word: False, "a(?!)")
