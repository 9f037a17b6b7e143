from itertools import count, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import DFA, Moore
from rnn2fsa.budget import Budget, Meter
from rnn2fsa.errors import InputError
from rnn2fsa.languages.grammar import load_grammar
from rnn2fsa.languages.random_dfa import random_dfa
from rnn2fsa.learning.samples import satisfiability
from rnn2fsa.learning.samples.apartness import apart_prefixes
from rnn2fsa.learning.samples.prefix_tree import PrefixTree, prefix_nodes
from rnn2fsa.learning.samples.satisfiability import NoTable, TableSolver
from rnn2fsa.learning.samples.smallest import smallest_automaton

WORDS = st.lists(st.sampled_from("01"), max_size=6).map(tuple)
SAMPLES = st.dictionaries(WORDS, st.booleans(), min_size=1, max_size=14) | st.dictionaries(
    WORDS, st.sampled_from("xyz"), min_size=1, max_size=9
)


def learn(sample, alphabet="01", meter=None, **options):
    labels = list(sample.values())
    return smallest_automaton(
        alphabet, list(sample), labels, meter=meter or Meter(Budget(seconds=120)), **options
    )


def fewest_by_brute_force(sample, size):
    """Run every table over 0 and 1 at once."""
    tables = np.array(list(product(range(size), repeat=2 * size))).reshape(-1, size, 2)
    each, classes = np.arange(len(tables)), list(set(sample.values()))
    counts = np.zeros((len(tables), size, len(classes)), int)
    for word, label in sample.items():
        states = np.zeros(len(tables), int)
        for symbol in word:
            states = tables[each, states, int(symbol)]
        counts[each, states, classes.index(label)] += 1
    return len(sample) - counts.max(axis=2).sum(axis=1).max()


def drawn(automaton, words, longest, noise=0.0):
    rng = np.random.default_rng(0)
    lengths = rng.integers(longest + 1, size=words)
    batch = WordBatch.of_lengths(rng.integers(len(automaton.alphabet), size=lengths.sum()), lengths)
    distinct = sorted(set(batch.decode(automaton.alphabet)))
    sample = dict(zip(distinct, automaton.answer(distinct), strict=True))
    flipped = {word for word in distinct if rng.random() < noise}
    return sample | {word: not sample[word] for word in flipped}, flipped


@given(SAMPLES, st.sampled_from(["z3", "edsm", "rpni"]))
def test_the_result_fits_and_its_bound_is_true(sample, method):
    result = learn(sample, method=method)
    assert result.automaton.answer(list(sample)) == list(sample.values())
    assert result.lower_bound <= result.automaton.size
    assert result.proved_minimal or method != "z3"
    if 1 < result.lower_bound <= 5:
        assert fewest_by_brute_force(sample, result.lower_bound - 1) > 0


@settings(max_examples=30)
@given(SAMPLES, st.integers(1, 3))
def test_z3_alone_agrees_with_brute_force(sample, fixed):
    """Merging often finds the minimum first, which would hide a formula that is too strict."""
    classes = sorted(set(sample.values()))
    parents, symbols, nodes = prefix_nodes(WordBatch.of(list(map(int, w)) for w in sample))
    labels = np.full(len(parents), -1, np.int32)
    labels[nodes] = [classes.index(label) for label in sample.values()]
    tree = PrefixTree(parents, symbols, labels, 2, len(classes))
    apart = apart_prefixes(tree, None, Meter())[-fixed:]
    search = TableSolver(tree, apart, Meter())
    for size in range(len(apart), 5):
        table = search.table(size)
        assert (table is NoTable.IMPOSSIBLE) == (fewest_by_brute_force(sample, size) > 0)
        if table is not NoTable.IMPOSSIBLE:
            assert not len(tree.mistakes(table))
            break


@settings(max_examples=25)
@given(SAMPLES, st.integers(1, 3))
def test_few_states_give_the_fewest_mistakes_and_list_them(sample, size):
    result = learn(sample, max_states=size)
    wrong = {word for word, label in sample.items() if result.automaton.run(word) != label}
    assert result.automaton.size <= size
    assert {mistake.word for mistake in result.mistakes} == wrong
    assert all(result.automaton.run(m.word) == m.answer != m.label for m in result.mistakes)
    assert len(wrong) == fewest_by_brute_force(sample, size)


@settings(max_examples=20)
@given(SAMPLES, st.randoms(), st.sampled_from([None, 2]))
def test_the_order_of_the_rows_has_no_effect(sample, random, max_states):
    shuffled = dict(random.sample(list(sample.items()), len(sample)))
    assert learn(shuffled, max_states=max_states) == learn(sample, max_states=max_states)


@pytest.mark.parametrize("method", ["z3", "edsm", "rpni"])
def test_merging_recovers_a_larger_automaton(method):
    target = random_dfa(40, 2, 1)
    assert learn(drawn(target, 20_000, 16)[0], method=method).automaton == target


def test_z3_beats_merging_on_a_sparse_sample():
    sample, _ = drawn(random_dfa(20, 2, 0), 45, 12)
    merged, solved = learn(sample, method="edsm"), learn(sample)
    assert merged.lower_bound < solved.automaton.size < merged.automaton.size
    assert solved.proved_minimal and not merged.proved_minimal


def test_a_formula_too_large_leaves_both_bounds(monkeypatch):
    monkeypatch.setattr(satisfiability, "MAX_CLAUSES", 100)
    result = learn(drawn(random_dfa(20, 2, 0), 45, 12)[0])
    assert result.lower_bound < result.automaton.size
    assert not (result.proved_minimal or result.mistakes or result.out_of_time)


def test_a_limit_on_queries_alone_ends_z3(monkeypatch):
    monkeypatch.setattr(satisfiability, "_CONFLICTS", 20)
    result = learn(drawn(random_dfa(20, 2, 0), 45, 12)[0], meter=Meter(Budget(queries=10)))
    assert result.lower_bound < result.automaton.size and not result.mistakes


def test_noise_is_found():
    target = load_grammar("tomita3").automaton.minimised()
    sample, flipped = drawn(target, 1500, 14, noise=0.1)
    result = learn(sample, max_states=5)
    assert result.automaton == target
    assert {mistake.word for mistake in result.mistakes} == flipped


@pytest.mark.parametrize("ticks", [1, 30, 1000, 5000])
def test_it_stays_honest_whenever_the_time_ends(monkeypatch, ticks):
    sample, _ = drawn(random_dfa(30, 2, 0), 400, 14)
    clock = count()
    monkeypatch.setattr("rnn2fsa.clock.now", lambda: next(clock) / 1000)
    result = learn(sample, meter=Meter(Budget(seconds=ticks / 1000)))
    assert next(clock) < ticks + 100
    assert result.out_of_time and not result.proved_minimal and result.lower_bound <= 30
    assert len(result.mistakes) == sum(result.automaton.run(w) != sample[w] for w in sample)


def test_the_empty_word_is_a_word():
    assert learn({(): True, ("0",): False}).automaton == DFA("01", [[1, 1], [1, 1]], [True, False])
    assert learn({(): False}).automaton == DFA("01", [[0, 0]], [False])


def test_more_classes_give_a_moore_machine():
    target = Moore("01", [[0, 1], [2, 0], [1, 2]], [0, 1, 2])
    assert learn(drawn(target, 200, 8)[0]).automaton == target


def test_a_long_word_needs_no_recursion():
    result = learn({("0",) * 20_000: True, ("0",) * 20_001: False}, "0")
    assert result.automaton.size == 2 and result.proved_minimal


@pytest.mark.parametrize(
    ("words", "labels", "message"),
    [
        ([], [], "at least one word"),
        ([("0",), ("0",)], [True, False], "has the labels"),
        ([("2",)], [True], "not in the alphabet"),
        ([("0",) * n for n in range(300)], range(300), "300 different labels"),
    ],
)
def test_bad_samples(words, labels, message):
    with pytest.raises(InputError, match=message):
        smallest_automaton("01", words, labels, meter=Meter())
