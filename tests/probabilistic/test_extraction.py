import json
from collections import defaultdict

import numpy as np
import pytest

import rnn2fsa
from rnn2fsa import Budget, InputError, Meter, ProbabilisticDFA
from rnn2fsa.extraction.probabilistic.corpus import PrefixSource
from rnn2fsa.extraction.probabilistic.fitting import Fit
from rnn2fsa.extraction.probabilistic.ngrams import ngram_curve
from rnn2fsa.extraction.probabilistic.tolerance import tightening
from tests.probabilistic.known import FOUR, network_of

NETWORK, BUDGET = network_of(FOUR), Budget(queries=200_000)


@pytest.fixture(scope="module")
def result():
    return rnn2fsa.extract(NETWORK, budget=BUDGET)


def corpus_of(automaton, seed=0):
    return PrefixSource(network_of(automaton), np.random.default_rng(seed)).drawn(8000, Meter())


def test_the_rule_is_the_automaton_behind_the_network(result):
    rule = result.rule
    assert rule.automaton.transitions.tolist() == FOUR.transitions.tolist()
    assert rule.automaton.probabilities == pytest.approx(FOUR.probabilities, abs=1e-3)
    assert rule.divergence < 1e-5 < 1e-3 < rule.ngram_divergence
    assert not result.faults and result.stopped == "converged"
    assert result.pick("best", max_states=2).states == 2


def test_the_divergence_is_what_it_says(result):
    smallest = result.ladder[0].automaton
    pairs = [
        (FOUR.next_symbols(word[:n]), smallest.next_symbols(word[:n]))
        for word in FOUR.sample(300, seed=9)
        for n in range(len(word) + 1)
    ]
    nats = np.mean([sum(p[s] * np.log(p[s] / q[s]) for s in p) for p, q in pairs])
    assert result.ladder[0].divergence == pytest.approx(nats, rel=0.1)
    assert result.ladder[0].ngram_divergence == pytest.approx(nats, rel=0.1)


def test_a_tighter_tolerance_tells_more_states_apart():
    sizes = [len(table) for table in tightening(NETWORK, corpus_of(FOUR), 20, Meter())]
    assert sizes[0] < sizes[-1] == 4


def test_the_baseline_is_as_good_as_a_table_by_last_symbol():
    fitted, held_out = corpus_of(FOUR), corpus_of(FOUR, 1)
    rows = defaultdict(list)
    for symbol, row in zip(fitted.last_symbols, fitted.rows[:, :3], strict=True):
        rows[symbol].append(row)
    table = np.array([np.mean(rows[symbol], axis=0) for symbol in (0, 1, -1)])
    truth = held_out.rows[:, :3]
    nats = (truth * np.log(truth / table[held_out.last_symbols])).sum(axis=1).mean()
    curve = ngram_curve(fitted, held_out, 30).divergence
    assert 0 < curve[30] < curve[3] <= nats * 1.01


def test_a_misdirected_edge_is_put_right():
    table = FOUR.transitions.copy()
    table[3, 1] = 2
    fit = Fit(table, corpus_of(FOUR))
    for _ in range(3):
        fit = fit.redirected(fit.regrets(Meter()), np.random.default_rng(0))
    assert fit.transitions.tolist() == FOUR.transitions.tolist()


def test_faults_are_the_networks_own_answers():
    small = rnn2fsa.extract(NETWORK, budget=Budget(queries=20_000), max_states=2)
    assert small.faults and small.best.states <= 2
    for gap in small.faults:
        assert gap.network == pytest.approx(FOUR.next_symbols(gap.word)[gap.symbol])
        assert gap.automaton == small.rule.automaton.next_symbols(gap.word)[gap.symbol]


@pytest.mark.parametrize("queries", [1, 30, 2000])
def test_a_query_limit_is_kept_and_repeats(queries):
    first, second = (rnn2fsa.extract(NETWORK, budget=Budget(queries=queries)) for _ in "12")
    assert first.queries <= queries and first.best.automaton == second.best.automaton


def test_the_users_words_are_what_is_measured():
    words = ProbabilisticDFA("ab", [[0, 0]], [[0.8, 0]], [0.2]).sample(200)
    found = rnn2fsa.extract(NETWORK, words=words, budget=Budget(queries=30_000))
    assert not found.evidence.generated and found.evidence.words == 40
    assert found.rule.states == 2  # all that words of a alone reach


def test_an_interruption_keeps_the_ladder():
    def interrupt(status):
        if status.states > 1:
            raise KeyboardInterrupt

    found = rnn2fsa.extract(NETWORK, budget=BUDGET, progress=interrupt)
    assert found.stopped == "interrupted" and found.best.states > 1


def test_a_run_is_kept_and_goes_on(tmp_path, cli):
    first = rnn2fsa.extract(NETWORK, budget=Budget(queries=20_000), max_states=2, run=tmp_path)
    assert rnn2fsa.load_extraction(tmp_path).best.automaton == first.best.automaton
    second = rnn2fsa.extract(NETWORK, budget=Budget(queries=60_000), run=tmp_path)
    assert second.best.divergence < first.best.divergence / 10 and second.queries > first.queries
    cli("convert", tmp_path, "-o", tmp_path / "a.json", "--threshold", 0.05)
    assert rnn2fsa.read_automaton(tmp_path / "a.json").accepts("ab")
    with pytest.raises(InputError, match="another --kind"):
        rnn2fsa.extract(NETWORK, kind="moore", run=tmp_path)


def test_a_stored_run_opens(request):
    kept = rnn2fsa.load_extraction(request.config.rootpath / "tests/samples/run-probabilistic-1")
    assert kept.rule.automaton.probability("ab") == pytest.approx(0.027, abs=1e-3)


def test_the_commands_work_together(tmp_path, cli, request):
    model, rule = request.config.rootpath / "tests/samples/language-model-1.pt", tmp_path / "r.json"
    shown = cli("extract", model, "--max-queries", 20_000, "-o", rule, "-o", tmp_path / "r.svg")
    assert "a probabilistic DFA" in shown.stdout and "n-gram" in shown.stdout
    facts = json.loads(cli("extract", model, "--max-queries", 20_000, "--json").stdout)
    assert facts["automaton"] == json.loads(rule.read_text())
    ours, theirs = (float(cli("run", source, "ab").stdout) for source in (rule, model))
    assert ours == pytest.approx(theirs, abs=0.02)
    assert "e-" in cli("run", rule, "ba" * 2000).stdout  # far below the least float
    assert len(cli("sample", rule, "-n", 7).stdout.split()) == 7
    assert cli("sample", rule, "--kind", "near-misses").exit_code == 2


def test_it_beats_ngrams_on_a_real_language_model(shared):
    path, budget = shared / "networks/taysir/2.4.pth", Budget(queries=60_000)
    reading = {"classes": "next", "start": 20, "end": 21}
    best = rnn2fsa.extract(path, max_states=12, budget=budget, **reading).best
    assert best.divergence < 0.9 * best.ngram_divergence
