import json
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
import torch

import rnn2fsa
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.experiments.transduction.presets import PRESETS, Stage
from rnn2fsa.languages.transduction.tasks import Reordering, SourceLengths, draw_corpus
from rnn2fsa.networks.memory.controllers import MODELS, ControllerShape
from rnn2fsa.networks.memory.decoding import decode
from rnn2fsa.networks.memory.joint import JointNetwork
from rnn2fsa.networks.memory.transducer import Transducer
from rnn2fsa.networks.training.optimisers import MuonWithAdam
from rnn2fsa.networks.training.trainer import Schedule, fit, seeded
from rnn2fsa.networks.training.transducing import Transducing

SAMPLES = Path(__file__).parents[1] / "samples"
SOURCES = torch.tensor(list(product(range(3), repeat=2)))


def untrained(model, gain=1):
    with seeded(1):
        shape = ControllerShape(model=model, embedding=4, size=6, width=3, layers=2)
        network = JointNetwork(shape, 3, 3)
    for weight in network.parameters():
        weight.detach().mul_(gain)
    return network.eval()


def likelihoods(network, target, length):
    """Of a target for each source. One that is cut at `length` has no end."""
    labels = [*target, network.end][:length]
    scores = network(SOURCES, torch.tensor([target], dtype=torch.long).expand(len(SOURCES), -1))
    return scores.log_softmax(dim=2)[:, range(len(labels)), labels].sum(dim=1)


@pytest.mark.parametrize("model", MODELS)
def test_greedy_decoding_follows_the_training_pass(model):
    network = untrained(model, gain=5)
    for source, target in zip(SOURCES, decode(network, SOURCES, 1, 40), strict=True):
        scores = network(source[None], torch.tensor([target], dtype=torch.long))
        assert scores.argmax(dim=2)[0, :40].tolist() == [*target, network.end][:40]


@pytest.mark.parametrize("model", MODELS)
def test_a_beam_that_holds_every_candidate_finds_the_likeliest(model):
    network = untrained(model, gain=3)
    network.fc.bias.detach()[network.end] -= 3
    targets = [list(word) for length in range(4) for word in product(range(3), repeat=length)]
    table = torch.stack([likelihoods(network, target, 3) for target in targets])
    assert decode(network, SOURCES, 64, 3) == [targets[best] for best in table.argmax(dim=0)]


def test_words_of_any_lengths_keep_their_order():
    transducer = Transducer(untrained("deque", gain=5), Alphabet("abc"), Alphabet("xyz"))
    words = ["abc", "", "c", "cab", "b"]
    targets = transducer.transduce_all(words, beam=2)
    assert targets == [transducer.transduce(word, beam=2) for word in words]
    assert len(set(targets)) > 1
    with pytest.raises(rnn2fsa.InputError, match="1 to 64"):
        transducer.transduce("a", beam=0)


def test_training_with_muon_resumes_exactly(tmp_path):
    task = Reordering("reversal", 3, SourceLengths(1, 4))
    corpus = draw_corpus(task, training=100, development=5, test=10, seed=0)

    def trained(**options):
        network = untrained("stack")
        lessons, schedule = Transducing(network, corpus, 8), Schedule(steps=6, check_every=3)
        return fit(
            network, lessons.loss, lessons.score, schedule, optimiser=MuonWithAdam, **options
        )

    with pytest.raises(ZeroDivisionError):
        trained(resume=tmp_path / "run", progress=lambda _: 1 / 0)
    resumed = trained(resume=tmp_path / "run")
    assert resumed.resumed_at == 3 and resumed.history == trained().history


def test_a_saved_transducer_runs_and_gives_an_automaton(cli):
    model = SAMPLES / "transducer-1.pt"  # a stack that reverses short words
    assert cli("run", model, "0123", "33102", "--beam", 2).stdout.split() == ["3210", "20133"]
    budget = rnn2fsa.Budget(queries=600)
    rule = rnn2fsa.extract(model, kind="moore", budget=budget, ignore_empty=True).rule.automaton
    assert [rule.run(word) for word in ["0123", "10", "2"]] == ["3", "0", "2"]


def test_the_experiment_from_end_to_end(cli, tmp_path):
    options = ["--task", "program", "--model", "deque", "--preset", "smoke", "--beam", 2]
    figures = json.loads(
        cli("experiment", "transduction", *options, "-o", tmp_path, "--json").stdout
    )
    assert figures["tested"] == 20
    pictures = {f"program-{x}.svg" for x in ("convergence", "deque-moves", "deque-strengths")}
    assert {path.name for path in tmp_path.glob("*.svg")} == pictures
    assert "\n" in rnn2fsa.load_model(tmp_path / figures["checkpoint"]).alphabet


def test_a_stack_learns_to_reverse_new_words(cli, tmp_path, monkeypatch):
    schedule = Schedule(steps=250, rate=0.03, final_rate=0.001, decay=0.03)
    sizes = {"size": 32, "width": 16, "embedding": 16, "batch": 32}
    preset = replace(PRESETS["smoke"], **sizes, stages=(Stage(schedule),))
    monkeypatch.setitem(PRESETS, "smoke", preset)
    options = ["--task", "reversal", "--model", "stack", "--preset", "smoke", "-o", tmp_path]
    figures = json.loads(cli("experiment", "transduction", *options, "--json").stdout)
    assert figures["development_coarse"] >= 0.5 > figures["baseline_coarse"]
    assert figures["fine"] > figures["baseline_fine"] + 0.1
    assert figures["longest_tested"] > figures["longest_trained"]
    saved = rnn2fsa.load_model(tmp_path / figures["checkpoint"])
    assert saved.transduce("013") == tuple("310")


def test_a_deque_finds_reversal_without_short_sources(cli, tmp_path, monkeypatch):
    """It fails as a queue, starts again as two stacks, and takes those on to longer sources."""
    opening = PRESETS["standard"].stages[0]
    stages = (
        Stage(replace(opening.schedule, steps=200), longest=9),
        Stage(Schedule(steps=20, rate=0.003, check_every=10)),
    )
    sizes = {"training": 10_000, "development": 40, "test": 10, "lengths": SourceLengths(8, 12)}
    monkeypatch.setitem(PRESETS, "smoke", replace(PRESETS["standard"], **sizes, stages=stages))
    options = ["--task", "reversal", "--model", "deque", "--preset", "smoke", "-o", tmp_path]
    figures = json.loads(cli("experiment", "transduction", *options, "--json").stdout)
    assert figures["development_coarse"] >= 0.8
    assert figures["steps"] == 200 + figures["development_losses"][-1][0]


def test_the_experiment_takes_a_users_grammar(cli, tmp_path):
    grammar = tmp_path / "copy.itg"
    grammar.write_text("S -> x{1..3}/y{1..3} S @ 4\nS ->\n")
    options = ["--data", grammar, "--preset", "smoke", "--layers", 3, "-o", tmp_path]
    result = cli("experiment", "transduction", *options, "--model", "lstm", "--json")
    assert json.loads(result.stdout)["task"] == "own-copy"
    saved = torch.load(tmp_path / "own-copy-lstm.pt", weights_only=True)
    assert saved["architecture"]["layers"] == 3 and saved["outputs"] == ["y1", "y2", "y3"]
    refused = cli("experiment", "transduction", *options, "--model", "stack")
    assert refused.exit_code == 2 and "--layers" in refused.stderr
