from functools import cache
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.networks.batching import Padded
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.networks.text.attention import AdditiveAttention
from rnn2fsa.networks.text.entailment import (
    ATTENTIVE,
    MODELS,
    EntailmentShape,
    entailment_module,
)
from rnn2fsa.networks.text.entailment_model import EntailmentModel, word_rows
from rnn2fsa.networks.text.pairs import FixedText
from rnn2fsa.networks.training.trainer import seeded

WORDS, SIZE = 6, 4
word = st.integers(0, WORDS + 1)  # the last two are unknown
pair = st.tuples(st.lists(word, min_size=1, max_size=5), st.lists(word, max_size=5))


@cache
def module_of(model):
    shape = EntailmentShape(model=model, size=SIZE, embedding=3, corrected=4, matches=True)
    with seeded(0):
        module = entailment_module(shape, WORDS, 3).eval().requires_grad_(False)
        for weight in module.parameters():
            weight.normal_(0, 0.8)
    return module


def texts(words, filler=0, extra=0):
    rows, within = (
        torch.nn.functional.pad(x, (0, extra)) for x in Padded.of(WordBatch.of(words), "cpu")
    )
    return Padded(rows.masked_fill(~within, filler), within)


@given(st.lists(st.lists(st.booleans(), min_size=4, max_size=4), min_size=1, max_size=3))
def test_attention_ignores_whatever_is_masked(mask):
    within = torch.tensor(mask)
    with seeded(0):
        attention = AdditiveAttention(3, 2, 5)
        values, queries = torch.randn(len(mask), 4, 3), torch.randn(len(mask), 2)
    reading, weights = attention(attention.over(values, within), queries)
    spoiled = values.masked_fill(~within[..., None], 1e6)
    assert torch.equal(attention(attention.over(spoiled, within), queries)[0], reading)
    assert not weights[~within].any()
    assert torch.allclose(weights.sum(dim=1), within.any(dim=1).float())


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=15)
@given(st.lists(pair, min_size=1, max_size=3), word, st.integers(0, 2))
def test_padding_changes_no_answer_and_gets_no_attention(model, pairs, filler, extra):
    module = module_of(model)
    scores, weights = module(*(texts(side, filler, extra) for side in zip(*pairs, strict=True)))
    assert (weights is not None) == (model in ATTENTIVE)
    for index, (premise, hypothesis) in enumerate(pairs):
        alone, looks = module(texts([premise]), texts([hypothesis]))
        assert torch.allclose(scores[index], alone[0], atol=1e-4)
        if weights is not None:
            own = weights[index, : looks.shape[1], : len(premise)]
            assert not weights[index, :, len(premise) :].any()
            assert torch.allclose(
                own[: len(hypothesis) + 1], looks[0, : len(hypothesis) + 1], atol=1e-4
            )


def read(reader, inputs, state):
    """An LSTM with a bias, a word at a time."""
    (h, c), outputs = state, []
    weight, bias = reader.weight_ih_l0[:, :-1], reader.weight_ih_l0[:, -1]
    for x in inputs:
        i, f, g, o = (weight @ x + reader.weight_hh_l0 @ h + bias).chunk(4)
        c = f.sigmoid() * c + i.sigmoid() * g.tanh()
        outputs.append(h := o.sigmoid() * c.tanh())
    return torch.stack(outputs), (h, c)


def as_published(module, first, second):
    y, state = read(module.readers[0], first, (torch.zeros(SIZE),) * 2)
    outputs, (last, _) = read(module.readers[-1], [module.delimiter, *second], state)
    if not (attention := module.attention):
        return module.hidden(last).tanh(), None
    r = torch.zeros(SIZE)
    for h in outputs if module.carry else [last]:
        m = (attention.key(y) + attention.query(torch.cat([h, r]) if module.carry else h)).tanh()
        weights = (m @ attention.score).softmax(dim=0)
        r = weights @ y + (module.carry(r).tanh() if module.carry else 0)
    return module.hidden(torch.cat([r, last])).tanh(), weights


@pytest.mark.parametrize("model", ["conditional", "conditional-shared", *ATTENTIVE])
def test_the_models_follow_the_published_equations(model):
    module, premise, hypothesis = module_of(model), [1, 5, 2, 6], [2, 7, 3]
    table = module.vectors + torch.cat([module.table, torch.zeros(2, 3)])
    first, second = (
        [module.projection(table[w * (w < WORDS)]) + (w == 2) * module.matched for w in text]
        for text in (premise, hypothesis)
    )
    hidden, last_look = as_published(module, first, second)
    if model.endswith("two-way"):
        hidden = torch.cat([hidden, as_published(module, second, first)[0]])
    scores, weights = module(texts([premise]), texts([hypothesis]))
    assert torch.allclose(scores[0], module.fc(hidden), atol=1e-4)
    assert last_look is None or torch.allclose(weights[0, -1], last_look, atol=1e-4)
    assert len(module.readers) == (1 if model == "conditional-shared" else 2)


def test_unknown_words_match_only_themselves():
    rows = word_rows(Alphabet(["<unk>", "a"]), ["zebu", "a", "yak", "zebu"])
    assert np.array_equal(rows, [2, 1, 3, 2])


@pytest.mark.parametrize("model", MODELS)
def test_a_fixed_premise_changes_no_answer_and_what_reads_one_way_is_stepped(model):
    module, vocabulary = module_of(model), Alphabet(["<unk>", "a", "dog", "runs", "cat", "fast"])
    pair_model = EntailmentModel(module, vocabulary, ("x", "y", "z"), "cpu")
    premise, symbols = "a zebu runs fast", Alphabet(["a cat", "zebu", "yak", "runs a"])
    teacher = pair_model.fastest(FixedText(pair_model, premise, symbols))
    words = [word for length in range(4) for word in product(symbols, repeat=length)]
    rows = [word_rows(vocabulary, " ".join([premise, *word]).split()) for word in words]
    wanted = module(texts([row[:4] for row in rows]), texts([row[4:] for row in rows]))[0]
    batch = WordBatch.encode(symbols, words)
    assert np.allclose(teacher.scores(batch), wanted, atol=1e-4)
    assert isinstance(teacher, Stepper) == (model != "lexical" and "two-way" not in model)
    if isinstance(teacher, Stepper):
        assert np.allclose(Stepper.scores(teacher, batch), wanted, atol=1e-4)


STEPPED = [model for model in MODELS if model != "lexical" and "two-way" not in model]


def stepper(model, premise, symbols):
    vocabulary = Alphabet(["<unk>", "a", "dog", "runs", "cat", "fast"])
    pair_model = EntailmentModel(module_of(model), vocabulary, ("x", "y", "z"), "cpu")
    return pair_model.fastest(FixedText(pair_model, premise, Alphabet(symbols)))


def phrases(words):
    return st.lists(st.sampled_from(words), min_size=1, max_size=3).map(" ".join)


@settings(max_examples=40)
@given(
    st.sampled_from(STEPPED),
    phrases(["a", "dog", "zebu"]),
    st.lists(phrases(["a", "dog", "zebu", "cat", "yak"]), min_size=1, max_size=3, unique=True),
    st.data(),
)
def test_stepping_answers_each_prefix_as_the_model_does_alone(model, premise, symbols, data):
    teacher = stepper(model, premise, symbols)
    word = data.draw(st.lists(st.sampled_from(symbols), max_size=5))
    start = teacher.initial_states(1)
    states = np.vstack([start, teacher.trace(start, WordBatch.encode(teacher.alphabet, [word]))])
    for length, scores in enumerate(teacher.read(states)):
        alone = teacher.scores(WordBatch.encode(teacher.alphabet, [word[:length]]))
        assert np.allclose(scores, alone[0], atol=1e-3)
    assert teacher.read(teacher.step(states[:0], np.zeros(0, int))).shape == (0, 3)


@pytest.mark.parametrize("model", STEPPED)
def test_an_average_of_states_behaves_as_the_one_that_it_is_close_to(model):
    """Growth moves its centres to such averages."""
    teacher = stepper(model, "a dog runs", ["a", "dog", "cat"])
    state = teacher.advance(teacher.initial_states(1), WordBatch.of([[1, 0]]))
    close = np.float32(1 - 1e-6) * state + np.float32(1e-6) * teacher.initial_state
    assert np.allclose(teacher.read(close), teacher.read(state), atol=1e-3)
    after = (teacher.read(teacher.step(each, np.array([2]))) for each in (close, state))
    assert np.allclose(*after, atol=1e-3)
