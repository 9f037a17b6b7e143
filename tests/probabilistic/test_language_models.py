"""Our probabilities are the model's own, however it is given."""

import json
from itertools import product

import pytest
import torch
from torch import nn

import rnn2fsa
from rnn2fsa import InputError
from tests.probabilistic.known import FOUR

NAMES = ["<pad>", "<s>", "</s>", "a", "b", "c"]
WORDS = ["", "a", "cab", "bbbbca"]


class Recurrent(nn.Module):
    def __init__(self, rows=6):
        super().__init__()
        torch.manual_seed(0)
        self.embedding, self.rnn = nn.Embedding(rows, 4), nn.GRU(4, 8, batch_first=True)
        self.head = nn.Linear(8, rows)

    def forward(self, rows):
        return self.head(self.rnn(self.embedding(rows))[0])


class Summing(Recurrent):
    """No reading of its weights matches it, so it is a black box."""

    def forward(self, rows):
        return super().forward(rows).cumsum(dim=1).softmax(dim=-1)


def own_steps(module, word):
    rows = [1, *map(NAMES.index, word), 2]
    outputs = module(torch.tensor([rows[:-1]]))[0].detach()
    outputs = outputs if isinstance(module, Summing) else outputs.softmax(dim=-1)
    return outputs[range(len(rows) - 1), rows[1:]]


@pytest.mark.parametrize("form", ["weights", "live", "black box"])
def test_probabilities_and_thresholds_are_the_models_own(form):
    module = Summing() if form == "black box" else Recurrent()
    source = module.state_dict() if form == "weights" else module
    model = rnn2fsa.load_model(source, alphabet=NAMES, classes="next", start="<s>")
    assert model.alphabet == ("a", "b", "c")
    for word in WORDS:
        assert model.probability(word) == pytest.approx(float(own_steps(module, word).prod()), 1e-4)
    words = [word for n in range(4) for word in product("abc", repeat=n)]
    least = [float(own_steps(module, word).min()) for word in words]
    threshold = sorted(least)[20] + 1e-4
    for acceptor in (
        rnn2fsa.load_model(source, alphabet=NAMES, threshold=threshold, start="<s>"),
        rnn2fsa.load_model(model, threshold=threshold),
    ):
        assert acceptor.answer(words) == [chance >= threshold for chance in least]


def test_a_function_and_a_small_network_are_language_models_on_request():
    def function(word):
        return list(FOUR.next_symbols(word).values())

    model = rnn2fsa.load_model(function, alphabet="ab", classes="next")
    assert model.probability("abba") == pytest.approx(FOUR.probability("abba"))
    small, budget = Recurrent(3).state_dict(), rnn2fsa.Budget(queries=3000)
    assert rnn2fsa.load_model(small).kind == "moore"
    result = rnn2fsa.extract(small, kind="probabilistic", end=2, budget=budget)
    assert result.rule.automaton.alphabet == ("0", "1") and result.rule.automaton.has_end


def test_words_that_spell_out_start_and_end_show_them(tmp_path, cli):
    torch.save(Recurrent().state_dict(), model := tmp_path / "m.pt")
    words = ["".join(["1", *word, "2"]) for word in product("345", repeat=3)]
    (listed := tmp_path / "words.txt").write_text("\n".join(words))
    result = cli("run", model, "--words", listed, "--json")
    assert "--start 1 --end 2" in result.stderr
    expected = float(own_steps(Recurrent(), "aaa").prod())
    assert json.loads(result.stdout)["outputs"][0] == pytest.approx(expected, 1e-4)


def test_a_classifier_is_refused():
    module = Recurrent()
    module.head = nn.Linear(8, 2)
    with pytest.raises(InputError, match="an output for each symbol"):
        rnn2fsa.extract(module.state_dict(), kind="probabilistic")
    with pytest.raises(InputError, match="--threshold"):
        rnn2fsa.extract(Recurrent().state_dict(), kind="dfa")


def test_training_learns_a_word_lists_frequencies(tmp_path, cli):
    (words := tmp_path / "words.txt").write_text("ab\n" * 1500 + "b\n" * 500)
    model = tmp_path / "m.pt"
    result = cli(
        "train", words, "--language-model", "-o", model, "--steps", 120, "--size", 8, "--rate", 0.1
    )
    assert "Held-out loss" in result.stdout
    chances = list(map(float, cli("run", model, "ab", "b", "ba").stdout.split()))
    assert chances == pytest.approx([0.75, 0.25, 0], abs=0.06)
    assert cli("run", model, "ab", "ba", "--threshold", 0.1).stdout.split() == ["accept", "reject"]
    drawn = cli("sample", model, "-n", 400).stdout.split()
    assert [drawn.count(word) / 400 for word in ("ab", "b")] == pytest.approx(chances[:2], abs=0.06)


def test_a_grammars_language_model_with_a_threshold_gives_the_grammar():
    trained = rnn2fsa.train_language_model("(ab)*", size=8, steps=120, rate=0.1, max_length=12)
    assert trained.loss < trained.baseline / 2
    result = rnn2fsa.extract(trained.network, threshold=0.03, budget=rnn2fsa.Budget(queries=5000))
    assert rnn2fsa.compare(result.rule.automaton, "(ab)*")


def test_a_stored_checkpoint_opens(request):
    model = rnn2fsa.load_model(request.config.rootpath / "tests/samples/language-model-1.pt")
    assert model.probability("ab") > 0.5 > model.probability("ba")
