"""A choice that a file leaves open is settled by evidence, or put to the model's owner."""

import json
import pickle
import shlex

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from torch import nn

import rnn2fsa
from rnn2fsa.budget import Budget, Meter
from rnn2fsa.cli import model_options
from rnn2fsa.cli.main import main
from rnn2fsa.languages.word_files import write_words
from rnn2fsa.loading.opening import load_model, open_model
from rnn2fsa.loading.options import ModelOptions
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from tests.loading.models import SYMBOLS, Net, Plan, own_outputs

PADDED = ["<pad>", *SYMBOLS]
MARKED = ["<pad>", "<s>", "</s>", *SYMBOLS]


def drawn(count, shortest, longest, seed):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(shortest, longest + 1, count)
    return list(dict.fromkeys(tuple(rng.choice(list(SYMBOLS), n).tolist()) for n in lengths))


OTHER_WORDS = drawn(60, 1, 10, seed=1)


class Owner:
    """A network with varied answers, and the way in which its owner feeds it."""

    def __init__(self, vocabulary=SYMBOLS, before=(), after=(), pad=0, left=False, cut=0, **plan):
        plan = {"rows": len(vocabulary), "embedding": 4, "outputs": 3} | plan
        self.net, self.vocabulary = Net(Plan(**plan)), list(vocabulary)
        self.feeding = before, after, pad, left, cut
        for weight in self.net.body.parameters():
            weight.data *= 2.5
        last = self.net.out[-1] if self.net.plan.between else self.net.out
        means = own_outputs(self.net, self.rows, OTHER_WORDS).mean(axis=0)
        last.bias.data -= torch.tensor(means)

    def rows(self, word):
        before, after, pad, left, cut = self.feeding
        rows = [self.vocabulary.index(s) for s in (*before, *word[: cut or None], *after)]
        padding = [0] * (pad - len(rows))
        return padding + rows if left else rows + padding

    def answers(self, words):
        return own_outputs(self.net, self.rows, words).argmax(axis=1).tolist()

    @property
    def saved(self):
        return {"model": self.net.state_dict(), "vocab": self.vocabulary}

    def labelled(self, folder, words):
        write_words(folder / "words.csv", SYMBOLS, words, self.answers(words))
        return folder / "words.csv"


def refusal(source, **options):
    with pytest.raises(rnn2fsa.OpenChoice) as caught:
        load_model(source, **options)
    return caught.value


SIGNS = {
    "tanh": {"cell": "tanh"},
    "relu": {"cell": "relu"},
    "packed": {"vocabulary": PADDED},
    "right": {"vocabulary": PADDED, "pad": 16},
    "left": {"vocabulary": PADDED, "pad": 16, "left": True, "cell": "lstm"},
    "idle unknown": {"vocabulary": ["<unk>", *SYMBOLS], "pad": 16},
    "both markers": {"vocabulary": MARKED, "before": ["<s>"], "after": ["</s>"]},
    "end only": {"vocabulary": MARKED, "after": ["</s>"]},
    "unused markers": {"vocabulary": MARKED[1:]},
    "final states": {"both_ways": True},
    "last step": {"both_ways": True, "pooling": "last-step"},
    "sentiment": {"vocabulary": PADDED, "pad": 16, "both_ways": True, "pooling": "mean"},
    "no activation": {"between": "linear"},
    "tanh head": {"between": "tanh"},
}


@pytest.mark.parametrize("name", SIGNS)
def test_the_owners_answers_lead_to_the_right_choice(name):
    owner = Owner(**SIGNS[name])
    asked = refusal(owner.saved)
    answers = tuple(map(str, owner.answers([tuple(word) for word in asked.words])))
    assert len({choice.answers for choice in asked.choices}) > 1
    fitting = [choice.options for choice in asked.choices if choice.answers == answers]
    given = [load_model(owner.saved, **options).answer(OTHER_WORDS) for options in fitting]
    assert owner.answers(OTHER_WORDS) in given


@pytest.mark.parametrize(
    "plan",
    [
        *(SIGNS[name] for name in ("relu", "packed", "end only", "last step", "tanh head")),
        {"vocabulary": PADDED, "pad": 19, "cut": 19, "cell": "tanh"},
        {"vocabulary": PADDED, "pad": 7, "cut": 7, "left": True},
        {"vocabulary": MARKED, "before": ["<s>"], "pad": 9, "cut": 8},
        {"vocabulary": PADDED, "pad": 23, "pooling": "mean", "cell": "lstm"},
        {"cut": 5},
        {"pooling": "max"},
    ],
    ids=str,
)
def test_labels_settle_it_or_leave_the_right_choice(tmp_path, plan):
    owner = Owner(**plan)
    words = owner.labelled(tmp_path, drawn(250, 1, 12, seed=2))
    opened = open_model(owner.saved, words=words, doubtful=True)
    assert opened.model.answer(opened.words.words) == list(opened.words.labels)
    choices = opened.open_choice.choices if opened.open_choice else ()
    every = [choice.options for choice in choices] or [opened.options.given()]
    given = [load_model(owner.saved, **options).answer(OTHER_WORDS) for options in every]
    assert owner.answers(OTHER_WORDS) in given
    assert "pad" in plan or not choices


def test_each_command_can_be_pasted(tmp_path, cli):
    owner, typed = Owner(PADDED, pad=16), ["".join(word) for word in OTHER_WORDS]
    torch.save(owner.saved, tmp_path / "my model.pt")
    stopped = cli("run", tmp_path / "my model.pt", "--", *typed)
    assert stopped.exit_code == 2 and not stopped.stdout
    lines = [shlex.split(line) for line in stopped.stderr.splitlines() if line.startswith("  rnn2")]
    results = [cli(*line[1:]) for line in lines]
    assert [result.exit_code for result in results] == [0, 0, 0]
    assert list(map(str, owner.answers(OTHER_WORDS))) in [r.stdout.split() for r in results]
    facts = json.loads(cli("inspect", tmp_path / "my model.pt", "--json").stdout)
    assert facts["next"] is None and "--pad-to none" in facts["choices"][0]["command"]


def test_a_terminal_is_asked(tmp_path, monkeypatch):
    owner = Owner(PADDED, pad=11, cut=11)
    torch.save(owner.saved, tmp_path / "model.pt")
    monkeypatch.setattr(model_options, "can_ask", lambda: True)
    words = drawn(30, 1, 15, seed=3)
    command = ["run", str(tmp_path / "model.pt"), *map("".join, words)]
    result = CliRunner().invoke(main, command, input="\n2\n11\n")
    assert result.stdout.split()[-len(words) :] == list(map(str, owner.answers(words)))
    assert "Next time, add --pad-to 11 --pad-side right" in result.stderr


def test_a_plain_model_opens_with_one_short_line(tmp_path, cli):
    torch.save(Owner(cell="lstm").net.state_dict(), tmp_path / "model.pt")
    result = cli("run", tmp_path / "model.pt", "012")
    (line,) = result.stderr.splitlines()
    assert result.exit_code == 0 and len(line) < 100


def test_choices_that_give_the_same_answers_are_not_asked():
    owner = Owner(PADDED, both_ways=True)
    owner.net.out.bias.data[0] += 1000
    assert set(load_model(owner.saved).answer(OTHER_WORDS)) == {0}


def test_a_difference_is_found_where_random_words_all_get_one_answer():
    """It accepts the words that end in twelve a's, unless padding follows."""
    rnn, head = nn.GRU(1, 1), nn.Linear(1, 1)
    table = nn.Embedding.from_pretrained(torch.tensor([[0.0], [1], [0.01], [0.02]]))
    for weight in rnn.parameters():
        weight.data.zero_()
    rnn.weight_ih_l0.data[1:, 0], rnn.bias_ih_l0.data[1] = torch.tensor([7.0, 5]), -5
    head.weight.data[:], head.bias.data[:] = 10, -7.7
    saved = nn.ModuleDict({"emb": table, "rnn": rnn, "head": head}).state_dict()
    assert "a" * 12 in refusal(saved, alphabet=PADDED).words[0]


def test_labels_that_fit_a_contrived_reading_too_do_not_settle(tmp_path):
    """Like a tagger's last tag, these labels hardly depend on how a sentence begins."""
    owner = Owner(MARKED, before=["<s>"], pad=40, left=True)
    for weight in owner.net.body.parameters():
        weight.data /= 4
    owner.net.out.bias.data -= torch.tensor(own_outputs(owner.net, owner.rows).mean(axis=0))
    asked = refusal(owner.saved, words=owner.labelled(tmp_path, drawn(80, 25, 30, seed=4)))
    assert "several readings fit the labels" in asked.reason


@pytest.mark.parametrize("names", [(False, True), ("no", "yes")])
def test_inverted_labels_are_no_evidence(tmp_path, names):
    owner = Owner(outputs=2)
    labels = [names[1 - answer] for answer in owner.answers(OTHER_WORDS)]
    write_words(tmp_path / "words.csv", SYMBOLS, OTHER_WORDS, labels)
    asked = refusal(owner.saved, words=tmp_path / "words.csv")
    assert "opposite" in asked.reason
    reproduced = [
        open_model(
            owner.saved, ModelOptions(**choice.options), words=tmp_path / "words.csv"
        ).label_agreement(False)["reproduced"]
        for choice in asked.choices
    ]
    assert reproduced == [len(labels), 0]


def test_errors_on_long_words_are_not_explained_away_by_cutting(tmp_path):
    owner, words = Owner(), drawn(150, 1, 6, seed=5) + drawn(40, 40, 50, seed=6)
    labels = owner.answers([word[:20] for word in words[:-20]]) + owner.answers(words[-20:])
    write_words(tmp_path / "words.csv", SYMBOLS, words, labels)
    assert open_model(owner.saved, words=tmp_path / "words.csv").options.cut_to is None


def test_an_output_for_each_input(tmp_path):
    owner = Owner("abcde", outputs=5)
    choices = [choice.options for choice in refusal(owner.saved).choices]
    assert choices == [{"classes": "next"}, {"classes": "numbers"}]
    assert [load_model(owner.saved, **c).kind for c in choices] == ["probabilistic", "moore"]
    for kind in ("probabilistic", "moore"):
        assert open_model(owner.saved, kind=kind).model.kind == kind
    by_labels = load_model(owner.saved, words=owner.labelled(tmp_path, OTHER_WORDS))
    assert by_labels.answer(OTHER_WORDS) == owner.answers(OTHER_WORDS)
    tied = Owner("abcde", outputs=5, embedding=6)
    tied.net.out.weight = tied.net.emb.weight
    assert load_model(tied.saved).kind == "probabilistic"


def test_a_pickled_activation_with_no_other_place_is_asked_about(tmp_path):
    owner = Owner()
    owner.net.relu = nn.ReLU()
    torch.save(owner.net, tmp_path / "model.pt")
    assert "relu comes before out" in refusal(tmp_path / "model.pt").reason


def trained(plan, rule, steps):
    torch.manual_seed(0)
    net = Net(plan)
    optimiser = torch.optim.Adam(net.parameters(), 0.08)
    for step in range(steps):
        rows = torch.randint(plan.rows, (64, 1 + step % 12))
        optimiser.zero_grad()
        nn.functional.cross_entropy(net(rows), rule(rows).long()).backward()
        nn.utils.clip_grad_norm_(net.parameters(), 1)
        optimiser.step()
    return net


def holds_ab(rows):
    return ((rows[:, :-1] == 0) & (rows[:, 1:] == 1)).any(dim=1)


@pytest.mark.parametrize(
    ("cell", "of_input", "of_state", "bias", "head"),
    [("relu", [1, 0], 1, -1, (16, -8)), ("tanh", [9, -9], 9, -13.5, (8, 0))],
)
def test_the_weights_show_the_nonlinearity(cell, of_input, of_state, bias, head):
    """Its first unit says that the word ends in a, and its second that it ends in aa."""
    net = nn.ModuleDict({"rnn": nn.RNN(2, 2), "head": nn.Linear(2, 1)})
    weights = [of_input] * 2, [[0, 0], [of_state, 0]], [0, bias], [0, 0], [[0, head[0]]], head[1:]
    for weight, values in zip(net.parameters(), weights, strict=True):
        weight.data = torch.tensor(values, dtype=torch.float32)
    opened = open_model(net.state_dict(), ModelOptions(alphabet="ab"))
    assert opened.options.nonlinearity == cell
    assert [opened.model.run(word) for word in ("baa", "aab", "a")] == [True, False, False]


@pytest.mark.parametrize(("cell", "pooling"), [("gru", "max"), ("lstm", "mean")])
def test_trained_weights_give_away_a_pooling(cell, pooling):
    pooled = trained(Plan(cell=cell, pooling=pooling), holds_ab, 180).state_dict()
    assert {"pooling": pooling} in [choice.options for choice in refusal(pooled).choices]


def test_a_short_limit_tests_a_large_networks_pooling_on_fewer_words(monkeypatch):
    saved, counts, scores = Net(Plan()).state_dict(), [], RecurrentNetwork.scores
    monkeypatch.setattr("rnn2fsa.loading.inference.reading._PRODUCTS_FOR_A_TEST", 1000)
    monkeypatch.setattr(
        RecurrentNetwork, "scores", lambda *given: counts.append(len(given[1])) or scores(*given)
    )
    for seconds, words in ((2, 24), (20, 24), (1e6, 192), (None, 192)):
        open_model(saved, ModelOptions(alphabet=SYMBOLS), meter=Meter(Budget(seconds=seconds)))
        assert counts[-1] == words


def test_the_search_stops_with_the_time(tmp_path):
    spent = Meter(Budget(seconds=1e-6))
    plain, padded = Owner(pooling="max"), Owner(PADDED, pad=16)
    opened = open_model(plain.saved, words=plain.labelled(tmp_path, OTHER_WORDS), meter=spent)
    assert opened.options.pooling is None and "time limit" in opened.assumptions[-1]
    with pytest.raises(rnn2fsa.OpenChoice, match="time limit"):
        open_model(padded.saved, words=padded.labelled(tmp_path, OTHER_WORDS), meter=spent)
    assert spent.queries == 0


def test_the_refusal_passes_between_processes():
    asked = refusal(Owner(PADDED).saved)
    assert str(pickle.loads(pickle.dumps(asked))) == str(asked)


def test_a_language_model_is_asked_which_marker_it_reads_first():
    vocabulary, starts = ["<s>", "</s>", *SYMBOLS], ["<s>", "</s>", "none"]
    saved = Owner(vocabulary, outputs=len(vocabulary)).saved
    choices = refusal(saved, classes="next").choices
    assert [choice.options for choice in choices] == [{"start": start} for start in starts]
    for choice in choices:
        assert load_model(saved, classes="next", **choice.options).has_end


def test_words_that_spell_out_a_language_models_start_settle_it(tmp_path):
    write_words(tmp_path / "words.txt", MARKED, [("<s>", *word, "</s>") for word in OTHER_WORDS])
    opened = open_model(Owner(MARKED, outputs=len(MARKED)).saved, words=tmp_path / "words.txt")
    assert opened.options.start == "<s>"
    assert list(opened.words.words) == OTHER_WORDS


@pytest.mark.parametrize(
    "marker", ["_PAD", "@@PADDING@@", "xxpad", "<blank>", "<pad_token>", "_GO", "@start@", "<BOW>"]
)
def test_markers_of_other_toolkits_are_asked_about(marker):
    assert marker in refusal(Owner([*SYMBOLS, marker]).saved).reason


def test_a_head_that_follows_a_layer_without_weights_is_asked_about():
    saved = Owner().saved
    saved["model"] = {name.replace("out.", "out.1."): t for name, t in saved["model"].items()}
    choices = [choice.options["head_activation"] for choice in refusal(saved).choices]
    assert choices == [("linear",), ("relu",), ("tanh",)]


def test_a_saved_setting_that_speaks_of_pooling_is_asked_about():
    owner = Owner()
    assert "pool_type='avg'" in refusal(owner.saved | {"config": {"pool_type": "avg"}}).reason
    plain = load_model(owner.saved | {"config": {"pool_type": "last", "use_pooling": False}})
    assert plain.answer(OTHER_WORDS) == owner.answers(OTHER_WORDS)


def test_anchors_at_the_end_of_a_vocabulary_are_asked_about():
    owner = Owner([*SYMBOLS, "^", "$"], before=["^"], after=["$"])
    assert "^ and $" in refusal(owner.saved).reason
    model = load_model(owner.saved, start="^", end="$")
    assert model.answer(OTHER_WORDS) == owner.answers(OTHER_WORDS)


def test_a_saved_length_without_a_padding_row_is_asked_about():
    owner = Owner(cut=4)
    saved = owner.saved | {"config": {"max_len": 4}}
    answers = [
        load_model(saved, **each.options).answer(OTHER_WORDS) for each in refusal(saved).choices
    ]
    assert owner.answers(OTHER_WORDS) in answers


def test_a_start_that_hardly_changes_the_predictions_is_not_asked_about():
    owner = Owner(MARKED, outputs=len(MARKED))
    for weight in owner.net.out.parameters():
        weight.data *= 0.01
    assert load_model(owner.saved, classes="next").has_end


def test_a_language_model_with_only_an_end_marker_starts_from_its_start_state():
    model = load_model(Owner(["<eos>", *SYMBOLS], outputs=len(SYMBOLS) + 1).saved, classes="next")
    assert any("the start state predicts" in each for each in model.assumptions)
