import json
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import torch

from rnn2fsa import Budget, extract, load_model
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Mealy, Moore
from rnn2fsa.languages.grammar import load_grammar
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.networks.training.examples import split_grammar, split_sample
from rnn2fsa.workflows.train import train

SMALL = {"size": 8, "max_length": 6}
ENDS_IN_B = {"".join(w): w[-1] == "b" for n in range(1, 8) for w in product("ab", repeat=n)}


def parts(split):
    examples = (split.training, split.development, split.test)
    return [set(part.words.decode(split.alphabet)) for part in examples]


@pytest.mark.parametrize("name", ["tomita1", "tomita4"])
def test_held_out_words_are_balanced_and_new_even_as_prefixes(name):
    split = split_grammar(load_grammar(name), 2000, 12, np.random.default_rng(0))
    training, development, test = parts(split)
    prefixes = {word[:end] for word in training for end in range(len(word) + 1)}
    assert not prefixes & (development | test) and not development & test
    members = int(split.test.labels.sum())
    assert members >= 5 and abs(len(split.test) - 2 * members) <= 1


def test_a_sample_is_split_without_overlap_whatever_its_order():
    alphabet = load_grammar("[ab]").alphabet
    rows = [(tuple(word), label) for word, label in ENDS_IN_B.items()] * 2
    one, other = (
        parts(split_sample(alphabet, *zip(*order, strict=True), np.random.default_rng(0)))
        for order in (rows, rows[::-1])
    )
    assert one == other
    assert sum(map(len, one)) == len(set.union(*one)) == len(ENDS_IN_B)


@pytest.mark.parametrize("cell", ["gru", "lstm", "tanh", "relu"])
def test_every_cell_learns(cell):
    trained = train("([01]*10)", cell=cell, steps=100, size=16, max_length=8)
    assert trained.accuracy > 0.97 and trained.baseline == pytest.approx(0.5, abs=0.01)


def test_a_moore_machine_gives_a_classifier():
    machine = Moore("ab", [[1, 2]] * 3, ["start", "a", "b"])
    network = train(machine, steps=100, **SMALL).network
    assert [network.run(word) for word in ["", "ba", "aab"]] == ["start", "a", "b"]


def test_a_finite_language_is_learned_though_no_member_is_held_out():
    trained = train("(ab|ba)", steps=200, **SMALL)
    assert [result.tested > 0 for result in trained.by_class] == [True, False]
    assert [trained.network.run(word) for word in ["ab", "ba", "aa"]] == [True, True, False]


def interrupt(check):
    raise KeyboardInterrupt


def test_an_interrupted_run_keeps_the_old_output_and_resumes(tmp_path):
    output, unbroken = tmp_path / "model.pt", tmp_path / "unbroken.pt"
    output.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        train("tomita3", output=output, steps=70, progress=interrupt, **SMALL)
    assert output.read_text() == "old"
    assert train("tomita3", output=output, steps=70, **SMALL).resumed_at == 50
    train("tomita3", output=unbroken, steps=70, **SMALL)
    assert output.read_bytes() == unbroken.read_bytes()
    assert sorted(tmp_path.iterdir()) == [output, unbroken]


def test_an_unfinished_run_of_format_1_opens(tmp_path):
    unfinished = tmp_path / "model.pt.unfinished"
    with pytest.raises(KeyboardInterrupt):
        train("tomita2", output=tmp_path / "model.pt", size=4, steps=210, progress=interrupt)
    identity = torch.load(unfinished, weights_only=True)["unfinished_run"]
    shutil.copy(Path(__file__).parents[1] / "samples" / "unfinished-1.pt", unfinished)
    # The identity covers the drawn words, which another numpy may draw otherwise.
    saved = torch.load(unfinished, weights_only=True)
    torch.save({**saved, "unfinished_run": identity}, unfinished)
    assert train("tomita2", output=tmp_path / "model.pt", size=4, steps=210).resumed_at == 200


def test_the_command_trains_on_a_word_file(cli, tmp_path):
    words, model = tmp_path / "words.csv", tmp_path / "model.pt"
    words.write_text("".join(f"{word},{label}\n" for word, label in ENDS_IN_B.items()))
    result = cli("train", words, "-o", model, "--steps", 50, "--alphabet", "ba", "--json")
    facts = json.loads(result.stdout)
    assert (facts["accuracy"], facts["tested"]) == (1, 25)
    assert facts["baseline"] == pytest.approx(0.5, abs=0.03)
    assert torch.load(model, weights_only=True)["alphabet"] == ["b", "a"]
    assert "majority baseline" in cli("train", words, "-o", model, "--steps", 1).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tomita9"], "No grammar"),
        (["missing.txt"], "no file"),
        (["model.pt", "-o", "other.pt"], "is a model"),
        (["bare.txt"], "no labels"),
        (["few.txt"], "at least 10"),
        (["a{40}"], "--max-length"),
        (["tomita1", "--max-length", 10**6], "5,000"),
        (["tomita1", "--size", 10**6], "4,096"),
        (["tomita1", "--rate", "nan"], "rate"),
        (["tomita1", "--cell", "stack", "--layers", 2], "one layer"),
        (["tomita1", "--time-limit", 0], "time limit"),
        (["tomita1", "--device", "abacus"], "abacus"),
        (["tomita1", "-o", "nowhere/model.pt"], "Cannot write"),
        (["few.txt", "-o", "few.txt"], "also the input"),
    ],
)
def test_bad_input_is_refused_and_the_output_survives(
    cli, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    Path("bare.txt").write_text("ab\nba\n")
    Path("few.txt").write_text("ab:True\nba:False\n")
    Path("model.pt").write_text("old")
    result = cli("train", "-o", "model.pt", *arguments)
    assert result.exit_code == 2 and message in result.stderr
    assert Path("model.pt").read_text() == "old"


@pytest.mark.parametrize("text", ["a/x b/y\nb/y\n", "a/x,b/y\nb/y,a/x\n"])
def test_traces_are_sent_to_learn(cli, tmp_path, text):
    (traces := tmp_path / "traces.csv").write_text(text)
    result = cli("train", traces, "-o", tmp_path / "model.pt")
    assert result.exit_code == 2
    assert f"rnn2fsa learn {traces} -o" in result.output


def test_a_checkpoint_is_not_named_like_an_automaton(cli, tmp_path):
    result = cli("train", "tomita1", "-o", tmp_path / "model.json")
    assert result.exit_code == 2 and "End it in .pt" in result.stderr


def test_a_network_trained_on_a_mealy_machine_gives_it_back(tmp_path):
    rises = Mealy("ab", [[0, 1]] * 2, [["flat", "rise"], ["flat", "flat"]])
    train(rises, output=tmp_path / "model.pt", steps=100, **SMALL)
    found = extract(tmp_path / "model.pt", budget=Budget(queries=3000)).rule.automaton
    assert isinstance(found, Mealy) and found.separating_word(rises) is None


@pytest.mark.parametrize("memory", ["stack", "queue", "deque"])
def test_an_acceptor_with_a_memory_is_saved_as_a_black_box(tmp_path, memory):
    trained = train("([01]*10)", output=tmp_path / "model.pt", cell=memory, steps=50, **SMALL)
    loaded = load_model(tmp_path / "model.pt")
    words = WordBatch.of([[1, 0], [], [0, 1, 1, 0, 1], [1]])
    alone = [trained.network.scores(words.take(slice(n, n + 1)))[0] for n in range(4)]
    assert np.allclose(loaded.scores(words), alone, atol=1e-5)
    assert trained.accuracy > 0.9 and not isinstance(loaded, Stepper)


def test_a_saved_acceptor_with_a_stack_gives_its_rule():
    model = Path(__file__).parents[1] / "samples" / "memory-classifier-1.pt"
    found = extract(model, budget=Budget(queries=3000)).rule.automaton
    assert found.separating_word(load_grammar("tomita2").automaton) is None


def test_the_command_trains_a_language_model(cli, tmp_path):
    options = ["--language-model", "--steps", 50, "--max-length", 6, "--json"]
    facts = json.loads(cli("train", "tomita2", "-o", tmp_path / "model.pt", *options).stdout)
    assert facts["loss"] < facts["baseline"]
