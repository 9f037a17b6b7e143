"""Choosing the rule, revising it, and saying how well it fits."""

import itertools
import json
import zlib

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import rnn2fsa
from rnn2fsa import Budget, Meter, clock, extract, load_grammar
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.extraction.estimates import Estimate
from rnn2fsa.extraction.finite import summary
from rnn2fsa.extraction.finite.gathered import Gathered
from rnn2fsa.extraction.finite.rule import criterion
from rnn2fsa.extraction.finite.rule.fitting import Fitter
from rnn2fsa.extraction.finite.rule.judge import Judge
from rnn2fsa.extraction.finite.rule.pruning import pruned
from rnn2fsa.extraction.finite.rule.revision import Revision
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.edge_walks import EdgeWalks
from rnn2fsa.extraction.words.lengths import Lengths
from rnn2fsa.extraction.words.samples import Sample
from rnn2fsa.learning.queries import Queries
from rnn2fsa.networks.protocol import ACCEPTOR
from rnn2fsa.search.short_words import ShortAnswers
from tests.extraction.made import network_of

CLOCK = "0123456789:"
TIME = r"([01][0-9]|2[0-3]):[0-5][0-9]"
TOMITA4 = load_grammar("tomita4").automaton.minimised()


def dfa(regex):
    return load_grammar(regex, alphabet=CLOCK).automaton.minimised()


def table_of(automaton):
    return Table.of(automaton, ACCEPTOR)


def noisy(automaton, one_in):
    """A black box that flips its answer on a fixed scatter of the longer words."""

    def box(word):
        is_flipped = len(word) >= 4 and zlib.crc32(word.encode()) % one_in == 0
        return automaton.accepts(word) != is_flipped

    return rnn2fsa.load_model(box, alphabet=automaton.alphabet)


def judge_of(model, words):
    judge = Judge(model, Lengths(), np.random.default_rng(0))
    judge.learn_of(WordBatch.encode(model.alphabet, words), Meter(), 100)
    return judge


@given(st.floats(1, 100), st.floats(0, 0.4), st.floats(0, 0.4), st.floats(0.01, 0.09))
def test_the_cost_grows_with_size_and_with_either_error(size, own, known, more):
    cost = criterion.cost(size, own, known, 2)
    assert cost < criterion.cost(size + 1, own, known, 2)
    assert cost < criterion.cost(size, own + more, known, 2)
    assert cost < criterion.cost(size, own, known + more, 2)
    assert cost < criterion.cost(1, 0, 0.5, 2)  # a constant


def test_a_range_of_symbols_is_smaller_than_a_scatter():
    order = np.arange(len(CLOCK))
    whole, scatter = (table_of(dfa(regex)) for regex in ("[0-4]+", "[02468]+"))
    assert whole.size == scatter.size
    assert criterion.size_of(whole, order) < criterion.size_of(scatter, order)


@given(st.integers(0, 10_000), st.integers(1, 6))
def test_edge_walks_stay_in_the_language_and_within_the_lengths(seed, longest):
    rng = np.random.default_rng(seed)
    table = Table(
        rng.integers(5, size=(5, 4), dtype=np.int32), rng.integers(2, size=5), np.arange(4)
    )
    table = table.regrouped()
    lengths = Lengths(1, longest)
    words = EdgeWalks(table).draw(np.zeros(20, int), table.labels == 1, lengths, rng, 0.8)
    every = (w for n in range(1, longest + 1) for w in itertools.product(range(4), repeat=n))
    assert len(words) == 20 * table.classify(WordBatch.of(every)).any()
    assert table.classify(words).all() and len(lengths.kept(words)) == len(words)


def test_an_edge_of_one_symbol_is_walked_as_often_as_one_of_many():
    table = table_of(dfa("[0-9]0|:1"))
    rng = np.random.default_rng(0)
    words = EdgeWalks(table).draw(np.zeros(2000, int), table.labels == 1, Lengths(), rng, 1)
    assert np.mean(words.symbols[::2] == CLOCK.index(":")) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(
    ("start", "word"),
    [(r"[01][0-9]:[0-5][0-9]", "21:30"), (r"[0-2][0-9]:[0-5][0-9]", "27:15"), (":", "12:45")],
)
def test_mending_one_word_mends_its_kind_despite_noise(start, word):
    target = dfa(TIME)
    judge = judge_of(noisy(target, 25), ["12:45", "1", "21:30", "99"])
    table, answer = table_of(dfa(start) - dfa(":")), int(target.accepts(word))
    for _ in range(6 if start == ":" else 1):
        symbols = np.array(target.alphabet.encode(word))
        table = Revision(table, judge, Meter()).mended(symbols, answer).regrouped()
        words = target.separating_words(table.automaton(target.alphabet, ACCEPTOR, "dfa"), 1)
        if not words:
            break
        word, answer = words[0], int(target.accepts(words[0]))
    assert table.automaton(target.alphabet, ACCEPTOR, "dfa") == target


def test_a_vote_closes_a_gap_in_a_class():
    judge = judge_of(noisy(dfa(TIME), 25), ["12:45", "1"])
    gapped = table_of(dfa(r"([01][0-68-9]|2[0-3]):[0-5][0-9]"))
    assert Revision(gapped, judge, Meter()).revoted().regrouped().is_like(table_of(dfa(TIME)))


def test_an_edge_that_no_known_word_supports_goes_to_the_dead_state():
    judge = judge_of(network_of(dfa(TIME)), ["12:45", "21:30", "1"])
    candidate = judge.examine(table_of(dfa(f"{TIME}|::+")), Meter())
    assert pruned(candidate, judge)[0].regrouped().is_like(table_of(dfa(TIME)))


def test_the_criterion_prefers_the_language_to_a_looser_and_a_narrower_one():
    judge = judge_of(network_of(dfa(TIME)), ["12:45", "21:30", "09:59", "1", "24:00"])
    for regex in (r"[0-9]+:[0-9]+", TIME, r"[01][0-9]:[0-5][0-9]", ":"):
        judge.examine(table_of(dfa(regex)), Meter())
    assert judge.cheapest().table.is_like(table_of(dfa(TIME)))


@pytest.fixture(scope="module")
def with_examples():
    """The examples never show the hours 20 to 23, and the network is wrong on one of them."""
    rng = np.random.default_rng(0)
    words = [f"{rng.integers(20):02}:{rng.integers(90):02}" for _ in range(300)] + ["13:7:"]
    network = network_of(dfa(f"{TIME}|13:7:"))
    return extract(network, words=words, budget=Budget(queries=120_000))


def test_examples_do_not_narrow_the_rule(with_examples):
    assert with_examples.rule.automaton == dfa(TIME) and with_examples.reliable
    assert with_examples.precision == 1 and with_examples.recall > 0.99


def test_the_users_words_come_first_among_faults_and_label_the_states(with_examples):
    assert with_examples.faults[0].is_yours and "".join(with_examples.faults[0].word) == "13:7:"
    rule, state = with_examples.rule.automaton, 0
    for symbol in "12:":
        state = rule.step(state, symbol)
    visitors = with_examples.visitors[state]
    assert visitors.count == 301 and all(each[2:4] == ":·" for each in visitors.examples)


def test_real_data_get_a_small_rule_beside_trivial_rivals():
    def box(word):
        is_flipped = len(word) >= 3 and zlib.crc32(word.encode()) % 12 == 0
        return "vowel" if (word[-1:] in "ae") != is_flipped else "other"

    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcde"), rng.integers(3, 9))) for _ in range(1500)]
    result = extract(box, alphabet="abcde", words=words, budget=Budget(queries=30_000))
    held_out = result.fidelity.held_out
    assert result.rule.states <= 3 and result.reliable
    assert held_out.error.interval[0] < 1 / 12 < held_out.error.interval[1] < held_out.constant
    assert held_out.table_symbols == 1 and held_out.table == pytest.approx(1 / 12, abs=0.05)


def test_noise_is_called_unreliable_in_the_first_line():
    result = extract(noisy(TOMITA4, 2), budget=Budget(queries=15_000))
    assert result.reliable is False
    assert summary.rule_section(result)[0].startswith("No small automaton")


def test_a_constant_teacher_is_not_said_to_have_no_small_automaton():
    result = extract(lambda word: False, alphabet="ab", budget=Budget(queries=2000))
    assert summary.headline(result).startswith("The network gave one answer")
    assert [rung.states for rung in result.ladder] == [1]


def test_a_rule_is_fitted_to_words_that_all_end_alike():
    rng = np.random.default_rng(0)
    names = ["".join(rng.choice(list("abcdefghijklmx"), rng.integers(5, 9))) for _ in range(600)]
    words = WordBatch.encode(Alphabet("abcdefghijklmx."), [f"{name}.cd" for name in names])
    sample = Sample.of(words, np.array(["x" in name for name in names], np.int32))
    start = next(Fitter(sample, 100, np.arange(15), rng)._starts(None, Meter()))
    assert not sample.wrong(start).any()


def test_a_score_that_is_no_number_gives_the_judge_the_same_answer_as_the_learner():
    model = rnn2fsa.load_model(lambda word: [1.0, np.nan if len(word) > 99 else 0.0], alphabet="a")
    words, judge = WordBatch.of([[0], [0] * 100]), Judge(model, Lengths(), np.random.default_rng(0))
    assert judge.ask(words, Meter()).labels.tolist() == Queries(model).ask(words).tolist() == [0, 0]


def test_a_small_budget_leaves_room_to_measure_the_rule():
    result = extract(lambda word: "000" not in word, alphabet="01", budget=Budget(queries=1500))
    assert result.rule.automaton == TOMITA4 and result.reliable and result.fidelity.uniform


def test_a_slow_black_box_is_asked_in_batches_that_it_can_finish(monkeypatch):
    asked = []
    monkeypatch.setattr(clock, "now", lambda: len(asked) / 100)

    def box(word):
        asked.append(word)
        return "000" not in word

    result = extract(box, alphabet="01", budget=Budget(seconds=10))
    assert result.rule.automaton == TOMITA4 and result.reliable and len(asked) < 1100


def test_a_rule_that_says_nothing_at_usual_lengths_is_unreliable():
    def box(word):
        return TOMITA4.accepts(word) if len(word) < 12 else zlib.crc32(word.encode()) % 2 == 0

    result = extract(box, alphabet="01", budget=Budget(queries=30_000))
    assert result.rule.automaton == TOMITA4 and result.reliable is False
    errors = {each.length: each.error for each in result.fidelity.uniform}
    assert errors[8].value == 0 and 0.1 < errors[32].interval[0] < 0.5 < errors[32].interval[1]


def test_l_star_finds_the_rule_with_refinement_among_its_tests():
    rounds = []
    result = extract(network_of(TOMITA4), budget=Budget(queries=20_000), on_round=rounds.append)
    assert result.learner == "L*" and result.found_by["refinement"].rounds > 0
    found = sum(tally.counterexamples for tally in result.found_by.values())
    assert found == sum(each.counterexample is not None for each in rounds) > 0


def test_no_query_of_a_black_box_is_longer_than_allowed():
    lengths = []

    def box(word):
        lengths.append(len(word))
        return TOMITA4.accepts(word) != (word.count("1") == 7)

    model = rnn2fsa.load_model(box, alphabet="01")
    lengths.clear()
    result = extract(model, max_length=9, budget=Budget(queries=20_000))
    assert max(lengths) == result.evidence.longest_long == 9


def test_class_names_stand_for_accept_and_reject(cli, tmp_path):
    rnn2fsa.train("tomita4", output=tmp_path / "m.pt", size=4, max_length=6, steps=1)
    torch.save(torch.load(tmp_path / "m.pt")["state_dict"], tmp_path / "bare.pt")
    flags = "--alphabet", "01", "--classes", "NOUN,VERB", "--max-queries", 3000
    printed = cli("extract", tmp_path / "bare.pt", *flags).stdout
    assert ("NOUN" in printed or "VERB" in printed) and "rule: accept" not in printed
    facts = json.loads(cli("extract", tmp_path / "bare.pt", *flags, "--json").stdout)
    assert facts["class_names"] == ["NOUN", "VERB"] and "precision" in facts["rule"]
    everything = "--regex", "(01)*", "--time-limit", 2
    printed = cli("verify", tmp_path / "bare.pt", *flags[:4], *everything).stdout
    assert "NOUN, not VERB" in printed or "VERB, not NOUN" in printed
    assert "false " not in printed and "wrongly" not in printed


@given(st.integers(1, 100_000), st.floats(0, 1))
def test_an_interval_holds_its_estimate_and_narrows_with_more_words(words, share):
    value = round(share * words) / words
    (low, high), (lower, higher) = (Estimate(value, n).interval for n in (4 * words, words))
    assert lower - 1e-9 <= low <= value + 1e-9 and value - 1e-9 <= high <= higher + 1e-9


@pytest.mark.parametrize(
    ("value", "words", "text"),
    [
        (1 / 16, 16, "6% (1-29)"),
        (0, 50, "0% (0-8)"),
        (0.0912, 1181, "9.1% (7.6-10.9)"),
        (0.0001, 5000, "<0.1% (0.0-0.1)"),
        (0.9999, 5000, ">99.9% (99.9-100.0)"),
    ],
)
def test_a_figure_has_no_more_digits_than_its_words_support(value, words, text):
    assert str(Estimate(value, words)) == text


def test_constants_that_tie_in_balanced_error_give_way_to_the_commonest_answer():
    labels = np.repeat([0, 1, 2], [20, 50, 30])
    words = WordBatch.of_rows(np.zeros((len(labels), 1), int))
    fitted_to = Sample(words, labels, labels < 0)
    short = ShortAnswers(network_of(dfa("1")))
    for rule in (Table.constant(0, len(CLOCK)), table_of(dfa("1"))):
        now = Gathered(rule=rule, short=short, climbed=None, fitted_to=fitted_to)
        assert now.better_constant().labels.tolist() == [1]
