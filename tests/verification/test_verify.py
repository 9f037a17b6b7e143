import itertools
import json
import re

import numpy as np
import pytest

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.machines import Moore
from rnn2fsa.budget import Budget
from rnn2fsa.errors import InputError
from rnn2fsa.languages.grammar import load_grammar
from rnn2fsa.networks.protocol import ACCEPTOR, Model
from rnn2fsa.verification.problem import Scope, VerificationProblem
from rnn2fsa.verification.searches import aimed
from rnn2fsa.workflows.verify import check, verify
from tests.verification.handmade import (
    EVEN_ONES,
    EVERYTHING,
    NO_ZERO,
    copy_of,
    save_state_dict,
    time_bomb,
)


@pytest.fixture(autouse=True)
def little_time_for_more_faults(monkeypatch):
    monkeypatch.setattr("rnn2fsa.verification.shares.SECONDS_FOR_MORE_FAULTS", 0.2)
    monkeypatch.setattr("rnn2fsa.verification.shares.SECONDS_FOR_FAMILIES", 0.2)


class BlackBox(Model):
    def __init__(self, alphabet, accepts):
        self.alphabet, self.classes, self.accepts = Alphabet(alphabet), ACCEPTOR, accepts

    def scores(self, words):
        texts = map("".join, words.decode(self.alphabet))
        return np.array([[0.5, self.accepts(text)] for text in texts], np.float32).reshape(-1, 2)


def test_faults_of_both_kinds_are_shown_and_only_the_shortest_is_called_so():
    result = verify(copy_of(EVEN_ONES), NO_ZERO)
    assert result.verdict == "differs"
    assert result.certificate is None
    assert {(fault.network, fault.expected) for fault in result.faults} == {
        (True, False),
        (False, True),
    }
    for fault in result.faults:
        assert EVEN_ONES.run(fault.word) == fault.network != NO_ZERO.run(fault.word)
        assert fault.shortest == (len(fault.word) == 1)
    assert result.agrees_up_to == 0


@pytest.mark.parametrize(("cell", "after"), [("relu", 300), ("gru", 300), ("lstm", 3000)])
def test_a_late_fault_is_found_and_shrunk_but_not_called_shortest(cell, after, monkeypatch):
    monkeypatch.setattr("rnn2fsa.verification.shares.SECONDS_TO_CONFIRM", 60)
    network = time_bomb(cell, after)
    fault = verify(network, EVERYTHING).faults[0]
    assert network.replay(fault.word) is False
    assert 0.95 * after < len(fault.word) < 1.1 * after
    assert not fault.shortest


def test_a_fault_beyond_the_search_leaves_the_question_open():
    result = verify(time_bomb("relu", 10_000_000), EVERYTHING, budget=Budget(seconds=1))
    assert (result.verdict, result.faults, result.certificate) == ("undecided", (), None)
    assert result.reason


def test_words_aimed_at_a_failed_region_find_a_fault_that_needs_forty_ones():
    question = VerificationProblem(time_bomb("relu", 40), Scope(load_grammar(EVERYTHING)))
    search = aimed(question, lambda: (EVERYTHING.transitions, [0]), np.random.default_rng(0))
    words = next(filter(len, itertools.islice(search, 500)))
    assert all(word.sum() >= 40 for word in words)


@pytest.mark.parametrize(("after", "length"), [(12, 11), (100, 60)])
def test_max_length_bounds_the_claim(after, length):
    network = time_bomb("relu", after)
    certificate = verify(network, EVERYTHING, max_length=length).certificate
    assert certificate.claim.max_length == length
    assert check(network, certificate)
    assert verify(network, EVERYTHING, max_length=after).counterexamples == (("1",) * after,)


def test_within_leaves_other_words_out():
    network = copy_of(EVEN_ONES)
    assert verify(network, EVERYTHING, within=re.compile("(0|11)*")).verdict == "proved"
    result = verify(network, EVERYTHING, within=re.compile("0001*"))
    assert result.counterexamples[0] == tuple("0001")
    assert all(word[:3] == tuple("000") for word in result.counterexamples)
    with pytest.raises(InputError, match="No word is left"):
        verify(network, EVERYTHING, within=~EVERYTHING)


def test_a_context_free_grammar_is_proved_only_for_some_lengths():
    def up_to(depth):
        return BlackBox("ab", lambda t: t == "a" * (n := len(t) // 2) + "b" * n and n <= depth)

    result = verify(up_to(20), "anbn", ignore_empty=True)
    assert result.counterexamples[0] == tuple("a" * 21 + "b" * 21)
    result = verify(up_to(20), "anbn", ignore_empty=True, max_length=8)
    assert (result.verdict, result.agrees_up_to, result.certificate) == ("proved", 8, None)
    result = verify(up_to(1000), "anbn", budget=Budget(seconds=0.3), ignore_empty=True)
    assert "context-free" in result.reason


def test_a_black_box_is_searched_but_not_proved_for_every_length():
    assert verify(BlackBox("01", lambda text: len(text) < 90), EVERYTHING).faults[0].word[89:] in (
        ("0",),
        ("1",),
    )
    assert (
        "cover only"
        in verify(BlackBox("01", lambda _: True), EVERYTHING, budget=Budget(seconds=0.3)).reason
    )


def test_a_word_that_does_not_replay_is_not_shown():
    model = BlackBox("01", lambda text: text != "11")
    model.replay = lambda word: True
    result = verify(model, EVERYTHING, budget=Budget(seconds=1))
    assert (result.verdict, result.faults) == ("undecided", ())


def test_outputs_that_the_network_lacks_are_refused():
    with pytest.raises(InputError, match="gives 'maybe'"):
        verify(copy_of(EVEN_ONES), Moore("01", [[0, 0]], ["maybe"]))
    three = copy_of(Moore("01", [[0, 0]], [1]), classes=(0, 1, 2))
    with pytest.raises(InputError, match="has 3 classes"):
        verify(three, EVERYTHING)
    with pytest.raises(InputError, match="classes are 0, 1, 2"):
        verify(three, Moore("01", [[0, 0]], [3]))


def test_the_commands_prove_check_and_differ(cli, tmp_path):
    model = save_state_dict(copy_of(EVEN_ONES, "gru"), tmp_path / "even.pt"), "--alphabet", "01"
    other = save_state_dict(copy_of(NO_ZERO, "gru"), tmp_path / "other.pt"), "--alphabet", "01"
    proof = tmp_path / "proof.npz"
    result = cli("verify", *model, "--regex", "0*(10*10*)*", "--certificate", proof)
    assert (result.exit_code, result.stdout[:7]) == (0, "Proved:")
    assert cli("check", *model, proof).exit_code == 0
    result = cli("check", *other, proof, "--json")
    assert (result.exit_code, json.loads(result.stdout)["valid"]) == (1, False)
    assert cli("check", *model, model[0]).exit_code == 2

    result = cli("verify", *model, "--against", "tomita1", "--json")
    content = json.loads(result.stdout)
    assert (result.exit_code, content["verdict"]) == (1, "differs")
    assert sorted(content["counterexamples"][:2]) == [["0"], ["1"]]
    assert (
        "false accept (1 symbol, shortest): 0"
        in cli("verify", *model, "--against", "tomita1").stdout
    )


def test_the_command_abridges_long_words_and_reports_undecided(cli, tmp_path):
    flags = "--alphabet", "01", "--nonlinearity", "relu", "--regex", "[01]*"
    result = cli("verify", save_state_dict(time_bomb("relu", 600), tmp_path / "a.pt"), *flags)
    assert "false reject (600 symbols): (1) × 600" in result.stdout
    late = save_state_dict(time_bomb("relu", 10_000_000), tmp_path / "b.pt")
    result = cli("verify", late, *flags, "--time-limit", 0.5, "--certificate", tmp_path / "proof")
    assert (result.exit_code, result.stdout[:10]) == (3, "Undecided:")
    assert not (tmp_path / "proof").exists()


def test_bad_usage_is_refused_before_the_work(cli, tmp_path):
    model = save_state_dict(copy_of(EVEN_ONES, "gru"), tmp_path / "even.pt")
    for flags, message in [
        ((), "either --against or --regex"),
        (("--against", "tomita1", "--regex", "1*"), "either --against or --regex"),
        (("--regex", "(1"), "regex"),
        (("--regex", "1*", "--certificate", model), "also the input"),
        (("--regex", "1*", "--certificate", tmp_path / "no" / "proof"), "Cannot write"),
    ]:
        result = cli("verify", model, *flags)
        assert result.exit_code == 2
        assert message in result.stderr


@pytest.mark.parametrize(
    ("name", "verdict"),
    [("q5a2n5-gru1x15", "proved"), ("q5a2n4-tanh1x10", "proved"), ("q5a2n2-gru1x10", "differs")],
)
def test_published_networks(cli, shared, name, verdict):
    zoo = shared / "networks" / "zoo"
    language = zoo / f"{name.split('-')[0]}.json"
    symbols = json.dumps(json.loads(language.read_text())["alphabet"])
    flags = "--against", language, "--alphabet", symbols, "--ignore-empty", "--json"
    assert json.loads(cli("verify", zoo / f"{name}.pt", *flags).stdout)["verdict"] == verdict


@pytest.mark.parametrize(
    "words", [{"max_length": 0, "ignore_empty": True}, {"max_length": 2, "within": "(0001*)"}]
)
def test_nothing_is_proved_of_no_words(words):
    with pytest.raises(InputError, match="No word is left"):
        verify(copy_of(EVEN_ONES), NO_ZERO, **words)


@pytest.mark.parametrize(
    "budget", [5, Budget(), Budget(seconds=1, queries=9), Budget(seconds=np.inf)]
)
def test_a_budget_must_be_of_time(budget):
    with pytest.raises(InputError, match="time alone"):
        verify(copy_of(EVEN_ONES), EVEN_ONES, budget=budget)
