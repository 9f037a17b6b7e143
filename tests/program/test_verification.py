import json
from itertools import product
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rnn2fsa
from rnn2fsa import clock
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.budget import Meter
from rnn2fsa.languages.transduction.grammar import Rule
from rnn2fsa.languages.transduction.parsing import Enumeration, derives, longest_source
from rnn2fsa.languages.transduction.relations import TASKS, Rewriting, named_relation
from rnn2fsa.verification.transducers import decide_transducer
from tests.program.made import NETWORKS, SAMPLES, program_of, reversing, reversing_only

REVERSING = SAMPLES / "program-1.json"


def test_the_fault_is_the_shortest_and_all_below_it_is_proved(cli):
    path = NETWORKS / "reversal-stack.pt"
    network, result = rnn2fsa.load_model(path), rnn2fsa.verify_transducer(path, "reversal")
    (fault,) = result.faults
    assert (result.verdict, fault.shortest) == ("differs", True)
    assert network.transduce(fault.word) == fault.network != fault.expected == fault.word[::-1]
    shorter = [w for n in range(1, len(fault.word)) for w in product(network.alphabet, repeat=n)]
    assert network.transduce_all(shorter) == [word[::-1] for word in shorter]
    options = ["verify", path, "--against", "reversal"]
    differs, proved = cli(*options), cli(*options, "--max-length", len(fault.word) - 1)
    assert differs.exit_code == 1 and "No shorter source is wrong" in differs.stdout
    assert proved.exit_code == 0 and proved.stdout.startswith("Proved")


class Tiring:
    """Copies sources of up to 36 symbols."""

    alphabet = target_alphabet = Alphabet("abcdefgh")

    def transduce_all(self, words):
        return [word[:36] for word in words]


def test_a_fault_is_not_called_shortest_above_lengths_that_were_only_sampled():
    copying = Rewriting(Tiring.alphabet, Tiring.alphabet, tuple)
    result = decide_transducer(Tiring(), copying, Meter(rnn2fsa.Budget(queries=30_000)))
    assert result.verdict == "differs" and 36 < len(result.faults[0].word) <= 38
    assert not result.faults[0].shortest and result.agrees_up_to < 36
    assert "a shorter one may exist" in result._repr_html_()
    within = decide_transducer(
        Tiring(), copying, Meter(rnn2fsa.Budget(queries=30_000)), max_length=36
    )
    assert within.verdict == "undecided" and within.longest_tested == 36


def test_no_batch_is_begun_that_would_outlast_the_time_limit(monkeypatch):
    class Slow(Tiring):
        seconds = 0.0

        def transduce_all(self, words):
            Slow.seconds += (max(map(len, words), default=0) / 100) ** 2
            return list(words)

    monkeypatch.setattr(clock, "now", lambda: Slow.seconds)
    copying = Rewriting(Tiring.alphabet, Tiring.alphabet, tuple)
    result = decide_transducer(Slow(), copying, Meter(rnn2fsa.Budget(seconds=10)))
    assert result.reason == "the time ran out" and 3 < Slow.seconds <= 10


def test_a_program_is_settled_a_length_at_a_time():
    proved = rnn2fsa.verify_transducer(REVERSING, "reversal", max_length=200)
    assert (proved.verdict, proved.agrees_up_to) == ("proved", 200)
    (fault,) = rnn2fsa.verify_transducer(reversing_only(40), "reversal").faults
    assert len(fault.word) == 41 and fault.shortest


def test_a_program_that_renames_a_symbol_is_not_proved():
    renaming = program_of(reversing(translations=["a", "b", "b"]))
    for against in ("reversal", REVERSING):
        result = rnn2fsa.verify_transducer(renaming, against, max_length=3)
        assert result.counterexamples == (("c",),)


def test_nothing_is_claimed_of_lengths_that_have_no_source(cli, tmp_path):
    (grammar := tmp_path / "g.itg").write_text("S -> a/a b/b c/c")
    for against, longest in ((grammar, 2), ("bigram", 1)):
        refused = cli("verify", REVERSING, "--against", against, "--max-length", longest)
        assert refused.exit_code == 2 and "nothing to verify" in refused.stderr
    differs = cli("verify", REVERSING, "--against", grammar).stdout
    assert "No shorter source is wrong" in differs and "It is right" not in differs
    proved = cli("verify", REVERSING, "--against", "bigram", "--max-length", 3).stdout
    assert proved.startswith("Proved") and "the task's sources of up to 3 symbols" in proved


def test_against_a_grammar(cli):
    path = NETWORKS / "dropping-queue.pt"
    result = cli(
        "verify", path, "--against", NETWORKS / "dropping.itg", "--max-length", 4, "--json"
    )
    assert result.exit_code == 0 and json.loads(result.stdout)["tested"] == 6 + 36 + 216 + 1296


@pytest.mark.parametrize(
    ("rules", "wrong"),
    [
        ("S -> a/a b/b\nS -> a/a b/b => 2 1\nS -> c/c", ()),  # either target of `ab` is right
        ("S -> a/a b/b\nS -> c/c", (("a", "b"),)),
    ],
)
def test_a_finite_grammar_is_decided_whole(rules, wrong, tmp_path):
    (grammar := tmp_path / "g.itg").write_text(rules)
    result = rnn2fsa.verify_transducer(REVERSING, grammar)
    assert (result.verdict, result.counterexamples) == ("differs" if wrong else "proved", wrong)


@pytest.mark.parametrize("task", TASKS)
def test_every_task_draws_sources_of_the_lengths_asked_for(task):
    relation, lengths = named_relation(task, Alphabet("ab")), range(11, 17)
    draws = relation.draws(lengths, Random(0))
    pairs = list(filter(None, (next(draws) for _ in range(100))))
    assert pairs
    for source, target in pairs:
        assert len(source) in lengths
        assert set(source) <= set(relation.sources) and set(target) <= set(relation.targets)


@st.composite
def grammars(draw):
    """Each rule writes a source symbol, so that a short source has few derivations."""
    terminals = st.tuples(st.sampled_from("ab"), st.sampled_from(["x", "y", ""]))
    rules = []
    for name in ["S", "T", *draw(st.lists(st.sampled_from("ST"), max_size=3))]:
        others = draw(st.lists(terminals | st.sampled_from(["S", "T", ("", "x")]), max_size=2))
        items = draw(st.permutations([draw(terminals), *others]))
        order = draw(st.permutations(range(len(items))))
        rules.append(Rule(name, tuple(items), tuple(order), 1.0))
    return rules


def derived(rules, longest):
    pairs = {"S": set(), "T": set()}
    for rule in rules * longest:
        choices = [
            list(pairs[item]) if isinstance(item, str) else [tuple(map(tuple, item))]
            for item in rule.items
        ]
        for parts in product(*choices):
            if len(source := sum((part[0] for part in parts), ())) <= longest:
                pairs[rule.name].add((source, sum((parts[at][1] for at in rule.order), ())))
    return pairs["S"]


@given(grammars())
def test_listing_and_parsing_agree_with_deriving(rules):
    pairs = derived(rules, 4)
    assert all(len(source) <= longest_source(rules) for source, _ in pairs)
    if longest_source(rules):
        enumeration = Enumeration(rules)
        listed = {pair for length in range(1, 5) for pair in enumeration.pairs(length, Meter())}
        assert listed <= pairs and dict(listed).keys() == dict(pairs).keys()
    sources, targets = (sorted({pair[side] for pair in pairs})[:6] for side in (0, 1))
    for pair in product(sources, targets):
        assert derives(rules, *pair, Meter()) == (pair in pairs)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (SAMPLES / "checkpoint-1.pt", ["copy"], "Only a transducer"),
        (REVERSING, ["svo"], "cannot read"),
        (REVERSING, ["reversl"], "the task reversal"),
        (REVERSING, ["missing.itg"], "missing.itg"),
        (REVERSING, ["copy", "--within", "a*"], "are for languages"),
        (REVERSING, ["copy", "-o", "r.html"], "are for languages"),
        (REVERSING, ["copy", "--max-length", 0], "Give 1 to 5,000"),
    ],
)
def test_what_does_not_fit_is_refused(model, options, message, cli):
    result = cli("verify", model, "--against", *options)
    assert result.exit_code == 2 and message in result.stderr


def test_verify_names_the_function_for_a_task():
    with pytest.raises(rnn2fsa.InputError, match="verify_transducer"):
        rnn2fsa.verify(NETWORKS / "copy-queue.pt", "copy")


def test_several_models_give_a_verdict_each(cli):
    models = [NETWORKS / "copy-queue.pt", NETWORKS / "reversal-stack.pt"]
    result = cli("verify", *models, "--against", "copy", "--max-length", 2, "--json")
    assert result.exit_code == 1
    assert [row["verdict"] for row in json.loads(result.stdout)["models"]] == ["proved", "differs"]
