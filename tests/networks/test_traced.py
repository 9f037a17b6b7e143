"""A step that is cut from a forward pass answers as that does."""

import pickle

import numpy as np
import pytest
import torch
from torch import nn

import rnn2fsa
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.loading.opening import open_model
from rnn2fsa.networks.traced.network import TracedNetwork
from rnn2fsa.verification.checker.bounds import fingerprint
from tests import cells
from tests.cells import SIZE, SYMBOLS, Tagger, built, last_outputs, traced


def random_words(count, length):
    return np.random.default_rng(length).integers(SYMBOLS, size=(count, length))


def assert_same(model, module, lengths=(1, 2, 6, 30)):
    for length in lengths:
        rows = random_words(5, length)
        with torch.no_grad():
            theirs = last_outputs(module, torch.tensor(rows))
        np.testing.assert_allclose(model.scores(WordBatch.of_rows(rows)), theirs, 1e-4, 2e-5)


@pytest.mark.parametrize("cell", cells.RECURRENT)
def test_a_traced_step_gives_the_outputs_of_forward(cell):
    assert_same(traced(cell), built(cell), (1, 2, 6, 150))


@pytest.mark.parametrize(
    ("cell", "width"),
    [(cells.GatedAverage, SIZE), (cells.LogSpaceScan, SIZE), (cells.ScalarXLSTM, 4 * SIZE + 1)],
)
def test_the_state_holds_no_more_than_the_cell_carries(cell, width):
    assert traced(cell).width == width


@pytest.mark.parametrize("cell", [cells.ScalarXLSTM, cells.RWKV])
def test_a_start_at_minus_infinity_is_no_part_of_the_state(cell):
    assert not traced(cell).initial_state.any()


def test_the_state_of_a_scan_in_log_space_does_not_drift():
    network = traced(cells.LogSpaceScan)
    after = network.advance(network.initial_states(4), WordBatch.of_rows(random_words(4, 5000)))
    assert abs(after).max() < 5


def test_a_word_gets_the_same_bits_in_any_batch_and_at_every_prefix():
    network, rng = traced(cells.DeltaNet), np.random.default_rng(0)
    words = WordBatch.of(rng.integers(SYMBOLS, size=n) for n in rng.integers(12, size=90))
    alone = np.vstack([network.scores(words.take(slice(n, n + 1))) for n in range(len(words))])
    assert (network.scores(words) == alone).all()
    paths, some = network.trace(network.initial_states(90), words), words.lengths > 0
    assert (network.read(paths[words.offsets[1:][some] - 1]) == alone[some]).all()


def test_memory_that_was_never_written_is_no_part_of_the_graph():
    class Littered(cells.GatedAverage):
        litter = 1.0

        def mix(self, x):
            states = torch.full((len(x), x.shape[1] + 1, SIZE), self.litter)
            states[:, 1:] = super().mix(x)
            return states[:, 1:]

    module = built(Littered)
    first = rnn2fsa.load_model(module)
    module.litter = float("nan")
    assert fingerprint(rnn2fsa.load_model(module)) == fingerprint(first)


def test_a_module_opens_stepped_with_markers_and_survives_pickling():
    module = built(cells.NormedGRUCell)
    model = rnn2fsa.load_model(module, alphabet="a", start=1, end=2)
    assert isinstance(model, TracedNetwork) and model.reference is not None
    words = WordBatch.of([[], [0], [0] * 9])
    with torch.no_grad():
        theirs = [module(torch.tensor([[1, *[0] * length, 2]]))[0] for length in words.lengths]
    for copy in model, pickle.loads(pickle.dumps(model)):
        np.testing.assert_allclose(copy.scores(words), np.array(theirs), atol=1e-5)


def test_a_threshold_applies_to_a_last_sigmoid_and_can_be_changed():
    class Sigmoidal(cells.GatedAverage):
        def forward(self, words):
            return (9 * super().forward(words)[:, -1, :1]).sigmoid()

    module, rows = built(Sigmoidal), random_words(60, 5)
    with torch.no_grad():
        chances = module(torch.tensor(rows))[:, 0].numpy()
    low, high = (float(q) + 1e-4 for q in np.quantile(chances, [0.3, 0.7]))
    model = rnn2fsa.load_model(module, threshold=low)
    for network, threshold in (model, low), (rnn2fsa.load_model(model, threshold=high), high):
        assert isinstance(network, TracedNetwork)
        assert (network.classify(WordBatch.of_rows(rows)) == (chances >= threshold)).all()


@pytest.mark.parametrize("ending", [torch.sigmoid, lambda y: y.softmax(dim=2)])
def test_a_saturated_ending_hides_no_difference_on_long_words(ending):
    module = built(cells.GatedAverage)
    module.head = nn.Linear(SIZE, 4)
    plain, lead = module.forward, torch.tensor([0, 0, 0, -30.0])
    module.forward = lambda words: ending(plain(words) + lead)
    assert isinstance(rnn2fsa.load_model(module), TracedNetwork)
    module.forward = lambda words: ending(plain(words) + lead * (1 + (words.shape[1] > 500)))
    assert "600 symbols" in open_model(module).reading.found["obstacle"]


def test_a_language_model_with_a_cell_of_its_own_is_stepped():
    module = built(cells.GatedAverage)
    module.head = nn.Linear(SIZE, SYMBOLS)
    model = rnn2fsa.load_model(module, classes="next", start=0, alphabet="ab")
    with torch.no_grad():
        theirs = module(torch.tensor([[0, 2, 1]]))[0, -1].softmax(dim=0)
    states = model.advance(model.initial_states(1), WordBatch.of([[1, 0]]))
    np.testing.assert_allclose(model.read(states)[0, :2], theirs[1:], atol=1e-5)


def test_a_step_with_a_nest_of_tensors_is_handed_over():
    net = built(lambda: Tagger(cell=nn.LSTMCell(SIZE, SIZE)))

    def step(state, symbols):
        hidden, cell = net.cell(net.embed(symbols), state["lstm"])
        return {"lstm": (hidden, cell), "last two": [state["last two"][1], hidden]}

    recurrence = rnn2fsa.Recurrence(
        net,
        initial=lambda count: dict.fromkeys(("lstm", "last two"), [torch.ones(count, SIZE)] * 2),
        step=step,
        output=lambda state: net.head(state["last two"][0] * state["lstm"][1]),
    )
    model = rnn2fsa.load_model(recurrence)
    assert isinstance(model, TracedNetwork)
    assert_same(model, recurrence, (0, 1, 2, 3, 40))


def attention(x):
    weights = (x @ x.mT).exp().tril()
    return weights @ x


@pytest.mark.parametrize(
    ("mix", "named"),
    [
        (attention, "`matmul`"),
        (lambda x: nn.functional.scaled_dot_product_attention(x, x, x), "`scaled_dot_product"),
        (lambda x: x.cumsum(1) + torch.arange(x.shape[1])[:, None], "`add` takes other numbers"),
        (lambda x: x.mean(1, keepdim=True).expand_as(x), "`mean`"),
        (lambda x: x.cumsum(1).sort(dim=2).values, "`sort`"),
        (lambda x: x.cumsum(1).floor(), "`floor`"),
        (lambda x: x.cumsum(1) * (1 if x.sum() > -1e9 else 2), "looks at a number"),
        (lambda x: x.cumsum(1).double().tanh().float(), "float64"),
        (lambda x: x.cumsum(1) * x.max(dim=2, keepdim=True).indices, "positions that `max`"),
        (lambda x: x.cumsum(1) + (x.shape[1] > 500), "on words of 600 symbols"),
        (lambda x: x.cumsum(1) * (1 if x.tolist()[0][0][0] < 1e9 else 2), "`tolist`"),
        (lambda x: x.cumsum(1) * (1 if x.numpy().max() < 1e9 else 2), "`numpy`"),
        (lambda x: x.cumsum(1) * (1 if np.asarray(x).max() < 1e9 else 2), "`numpy`"),
    ],
)
def test_what_cannot_be_cut_stays_a_black_box_and_is_named(mix, named):
    module = built(Tagger)
    module.mix = mix
    opened = open_model(module)
    assert opened.model.reference is None and named in opened.reading.found["obstacle"]


def test_a_table_that_depends_on_the_symbol_is_not_taken_for_weights():
    module = built(Tagger)

    def forward(words):
        own_entries = [[module.embed(s)[s[None]] for s in word] for word in words]
        entries = torch.stack([torch.stack(word) for word in own_entries])
        return module.head((module.embed(words) * entries).cumsum(1))

    module.forward = forward
    assert "a table that depends on the symbol" in open_model(module).reading.found["obstacle"]


def modern(folder):
    code = f"{folder / 'models.py'}:load"
    paths = sorted(path for path in folder.glob("*.pt") if "transformer" not in path.name)
    classes = {"s3": list("abcdef")}
    return [rnn2fsa.load_model(p, code=code, classes=classes.get(p.name[:2])) for p in paths]


def test_models_of_todays_kinds_are_stepped(shared):
    models = modern(shared / "networks" / "modern")
    assert len(models) == 9 and all(model.reference is not None for model in models)
