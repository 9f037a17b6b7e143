import json
from random import Random

import pytest

import rnn2fsa
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.extraction.kinds import kind_named
from rnn2fsa.extraction.program.finding import counterexamples
from rnn2fsa.extraction.program.observing import Observation
from rnn2fsa.extraction.program.result import Following, LengthCount
from rnn2fsa.languages.transduction.tasks import REORDERINGS
from rnn2fsa.networks.memory.controllers import ControllerShape
from rnn2fsa.networks.memory.joint import JointNetwork
from rnn2fsa.networks.memory.transducer import Transducer
from rnn2fsa.networks.training.trainer import seeded
from tests.program.made import NETWORKS, SAMPLES, program_of, reversing

BUDGET = rnn2fsa.Budget(queries=2500)


@pytest.mark.parametrize(
    ("name", "states"),
    [("reversal-stack", 3), ("copy-queue", 3), ("bigram-queue", 6), ("reversal-deque", 3)],
)
def test_the_program_is_right_far_beyond_the_network(name, states):
    (task, memory), network = name.split("-"), rnn2fsa.load_model(NETWORKS / f"{name}.pt")
    result = rnn2fsa.extract(network, budget=BUDGET)
    program, following = result.rule.automaton, result.evidence
    assert (result.kind, program.memory, program.size) == ("program", memory, states)
    source = tuple(Random(0).choices(network.alphabet, k=100))
    assert program.transduce(source) == REORDERINGS[task](source) != network.transduce(source)
    assert 4 <= following.follows_up_to <= following.mostly_up_to < 100
    assert following.even_only == (task == "bigram")
    assert result.faults
    for fault in result.faults:
        assert network.transduce(fault.word) == fault.network != fault.expected
        assert program.transduce(fault.word) == fault.expected


def test_it_tells_apart_the_symbols_that_are_not_just_carried():
    network, rng = rnn2fsa.load_model(NETWORKS / "dropping-queue.pt"), Random(0)
    words = [rng.choices(network.alphabet, k=rng.randint(1, 9)) for _ in range(120)]
    result = rnn2fsa.extract(network, words=words, budget=rnn2fsa.Budget(queries=4000))
    program = result.rule.automaton
    assert program.transduce("x1 z1 x4 z2 z2 x2 " * 30) == ("y1", "y4", "y2") * 30
    assert len(set(program.classes)) == 2
    assert result.evidence.source == "your" and result.measured_on <= 60


@pytest.mark.parametrize(
    ("path", "settings", "reason"),
    [
        # It reverses a few symbols in its controller, and makes no use of its stack.
        (SAMPLES / "transducer-1.pt", {"max_length": 16}, "none of up to 16 states"),
        (NETWORKS / "copy-queue.pt", {"max_length": 8, "max_states": 2}, "none of up to 2 states"),
        (NETWORKS / "copy-queue.pt", {"max_length": 5}, "too short to need a memory"),
        (NETWORKS / "copy-queue.pt", {"budget": rnn2fsa.Budget(queries=200)}, "Allow more"),
    ],
)
def test_where_no_program_is_found_it_says_why(path, settings, reason):
    result = rnn2fsa.extract(path, **{"budget": rnn2fsa.Budget(queries=1400)} | settings)
    assert result.kind == "moore"
    assert reason in result.notes[0] and "only the first symbol" in result.notes[0]


def test_a_network_without_a_memory_has_no_program():
    with seeded(0):
        network = JointNetwork(ControllerShape(model="lstm", embedding=2, size=2, width=2), 2, 2)
    model = Transducer(network, Alphabet("ab"), Alphabet("ab"))
    assert model.kind == "moore"
    with pytest.raises(rnn2fsa.InputError, match="Only a transducer with a stack"):
        rnn2fsa.extract(model, kind="program")


def test_no_source_is_longer_than_allowed(monkeypatch):
    network, lengths = rnn2fsa.load_model(NETWORKS / "copy-queue.pt"), set()
    transduce_all = network.transduce_all
    monkeypatch.setattr(
        network,
        "transduce_all",
        lambda words: lengths.update(map(len, words)) or transduce_all(words),
    )
    assert rnn2fsa.extract(network, max_length=9, budget=BUDGET).evidence.follows_up_to == 9
    assert max(lengths) == 9


def following(*wrong):
    rows = (LengthCount(length, 50, 50 - each) for length, each in enumerate(wrong, 1))
    return Following(tuple(rows), "random")


def test_the_lengths_that_are_followed():
    rare_fault = following(0, 0, 1, 0, 0, 0, 0, 0, 6, 20, 25, 50)
    assert (rare_fault.follows_up_to, rare_fault.mostly_up_to, rare_fault.left_out) == (8, 10, [])
    late_start = following(50, 40, 0, 0, 0, 0, 0, 0, 30, 0)
    assert (late_start.follows_up_to, late_start.left_out) == (8, [1, 2])
    pairs = following(50, 0, 9, 0, 9, 0, 9, 0)
    assert (pairs.follows_up_to, pairs.left_out) == (8, [1, 3, 5, 7])
    assert not following(*range(0, 50, 5)).even_only


def test_the_command_prints_draws_stores_and_reports(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = [NETWORKS / "reversal-stack.pt", "--max-queries", 1500, "--run", "run"]
    printed = cli("extract", *options, "-o", "p.json", "-o", "p.html")
    assert "q2 → q2    top is a symbol / write top, pop" in printed.stdout
    assert "first symbol" not in printed.output
    assert cli("run", "p.json", "0123" * 50).stdout.strip() == "3210" * 50
    report = (tmp_path / "p.html").read_text()
    assert "The network follows it up to length" in report and "<svg" in report.replace(
        "\\u003c", "<"
    )
    assert "Choose one to step" not in report
    stored = rnn2fsa.load_extraction("run")
    assert stored.rule.automaton == rnn2fsa.read_automaton("p.json")
    assert all(line in printed.stdout for line in kind_named("program").summary(stored)[1])
    again = json.loads(cli("extract", *options, "--json").stdout)
    assert again["rule"]["follows_up_to"] == stored.evidence.follows_up_to
    assert again["counterexamples"] == [list(fault.word) for fault in stored.faults]
    refused = cli("extract", options[0], "--learner", "kv")
    assert refused.exit_code == 2 and "--kind moore" in refused.stderr


def test_a_run_folder_keeps_its_program_from_a_short_run_and_another_network(tmp_path):
    def extracted(network, queries):
        budget = rnn2fsa.Budget(queries=queries)
        return rnn2fsa.extract(network, max_length=9, budget=budget, run=tmp_path)

    network = rnn2fsa.load_model(NETWORKS / "copy-queue.pt")
    program = extracted(network, 1500).rule.automaton
    short = extracted(NETWORKS / "copy-queue.pt", 200)
    assert short.rule.automaton == program and "too short" in short.warnings[0]
    network._network.fc.bias.detach().add_(1)  # which changes no answer
    with pytest.raises(rnn2fsa.InputError, match="another model"):
        extracted(network, 1500)
    assert rnn2fsa.load_extraction(tmp_path).rule.automaton == program


def test_a_round_shows_only_a_source_that_gets_another_target():
    examples = {("a", "a"): ("a", "a"), ("a", "b"): ("a", "b")}
    copying = Observation((0, 0), (0, 1), 1, None, None, examples)
    assert list(counterexamples(program_of(reversing()), [copying])) == [("a", "b")]


def test_a_stored_run_opens():
    stored = rnn2fsa.load_extraction(SAMPLES / "run-program-2")
    assert stored.rule.automaton.transduce("0123") == tuple("1032")
    assert stored.evidence.even_only and stored.faults[-1].network != stored.faults[-1].expected
