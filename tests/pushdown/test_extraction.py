import json
import zlib

import numpy as np
import pytest

import rnn2fsa
from rnn2fsa import Budget, load_grammar
from rnn2fsa.languages.sampling import balanced
from rnn2fsa.networks.protocol import ACCEPTOR, Model

BUDGET = Budget(queries=400_000)


class Shallow(Model):
    """Right up to a depth, but for a share of slips on words of seven symbols or more."""

    classes = ACCEPTOR

    def __init__(self, grammar, depth=1000, slips=0):
        self.grammar, self._depth, self._slips = load_grammar(grammar), depth, slips
        self.alphabet = self.grammar.alphabet
        self._steps = np.array([(s in "([{") - (s in ")]}") for s in self.alphabet])

    def scores(self, words):
        answers = self.grammar.contains(words)
        for index in np.flatnonzero(answers):
            word = words[index]
            is_slip = len(word) > 6 and zlib.crc32(word.tobytes()) % 1000 < 1000 * self._slips
            answers[index] = (
                self._steps[word].cumsum().max(initial=0) <= self._depth and not is_slip
            )
        return np.eye(2, dtype=np.float32)[answers.astype(int)]


def assert_same_language(rule, name):
    truth, rng = load_grammar(name, alphabet=rule.alphabet), np.random.default_rng(0)
    words = [w for g in (truth, load_grammar(rule)) for w in balanced(g, 300, range(40), rng)]
    assert rule.answer(words) == truth.answer(words)


@pytest.mark.parametrize(("name", "states"), [("dyck2", 1), ("parens", 1), ("lists-nested", 10)])
def test_the_rule_is_found_despite_slips(name, states):
    result = rnn2fsa.extract(Shallow(name, 4, slips=0.02), kind="pushdown", budget=BUDGET)
    assert_same_language(result.rule.automaton, name)
    assert (result.rule.states, result.nesting.depth) == (states, 4)
    assert result.queries <= BUDGET.queries


def test_several_openers_may_share_a_closer(tmp_path):
    (path := tmp_path / "g.lark").write_text('start: "x" | "(" start ")" | "[" start start ")"')
    result = rnn2fsa.extract(Shallow(path, 4), kind="pushdown", budget=BUDGET)
    assert_same_language(result.rule.automaton, path)


def test_the_shortest_fault_and_the_best_rung_show_the_depth(tmp_path):
    model = Shallow("dyck1", 5)
    result = rnn2fsa.extract(model, kind="pushdown", budget=BUDGET, run=tmp_path)
    assert "".join(result.faults[0].word) == "(((((())))))"
    assert (result.best.states, result.best.counterexample) == (7, None)
    kept = rnn2fsa.load_extraction(tmp_path)
    assert (kept.rule.automaton, kept.nesting) == (result.rule.automaton, result.nesting)
    again = rnn2fsa.extract(model, kind="pushdown", budget=BUDGET, run=tmp_path)
    assert again.rule.automaton == result.rule.automaton and again.queries > result.queries


def test_a_stored_run_opens(request):
    kept = rnn2fsa.load_extraction(request.config.rootpath / "tests/samples/run-pushdown-1")
    assert kept.nesting.depth == 5 and kept.rule.automaton.accepts("(" * 50 + ")" * 50)


def test_a_stored_run_of_format_2_opens(request):
    kept = rnn2fsa.load_extraction(request.config.rootpath / "tests/samples/run-pushdown-2")
    assert kept.reliable and kept.rule.automaton.accepts("(" * 50 + ")" * 50)


@pytest.mark.parametrize("name", [*(f"tomita{n}" for n in range(1, 8)), "dyck1"])
def test_no_stack_without_three_levels(name):
    model, budget = Shallow(name, 2), Budget(queries=6000)
    result = rnn2fsa.extract(model, kind="pushdown", budget=budget)
    assert result.nesting is None and result.rule.automaton.kind == "dfa"
    assert "No stack is proposed" in result.notes[0] and "limit" not in result.notes[0]
    assert result.queries <= budget.queries
    assert not rnn2fsa.extract(model, budget=Budget(queries=2000)).notes


def test_plain_extraction_mentions_the_option():
    result = rnn2fsa.extract(Shallow("dyck2", 4), budget=Budget(queries=60_000))
    assert "match ( [ with ) ]" in result.notes[0] and "--kind pushdown" in result.notes[0]


def test_brackets_that_only_look_nested_get_no_hint():
    rule = rnn2fsa.load_grammar("a+b+|ab")  # `aaabbb` is a member, but so is `aab`
    assert not rnn2fsa.extract(rule, budget=Budget(queries=3000)).notes


@pytest.mark.parametrize("after", [1, 25, 60])
def test_an_interruption_leaves_a_result(after):
    class Interrupted(Shallow):
        calls = 0

        def scores(self, words):
            self.calls += 1
            if self.calls == after:
                raise KeyboardInterrupt
            return super().scores(words)

    result = rnn2fsa.extract(Interrupted("dyck1", 5), kind="pushdown", budget=BUDGET)
    assert result.stopped == "interrupted" and result.rule.states


@pytest.mark.parametrize(
    ("name", "alphabet"), [("anbn", "ab"), ("dyck2", "([)]"), ("dyck3", "([{)]}")]
)
def test_real_networks_give_their_languages(shared, cli, tmp_path, name, alphabet):
    model, rule = shared / f"networks/nested/{name}-lstm.pt", tmp_path / "rule.json"
    options = ["--alphabet", alphabet, "--ignore-empty"]
    shown = cli(
        "extract", model, *options, "--kind", "pushdown", "--max-queries", 200_000, "-o", rule
    )
    assert "extrapolated" in shown.stdout
    assert_same_language(rnn2fsa.read_automaton(rule), name)
    if name == "anbn":
        assert "to depth 7" in shown.stdout and "a" * 8 + "b" * 8 in shown.stdout
        verdict = cli("verify", model, *options, "--against", rule, "--json")
        assert json.loads(verdict.stdout)["verdict"] == "differs"
