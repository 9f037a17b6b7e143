"""Models of two texts that read the free one forwards, as steppers.

The fixed text is read once, and queries share their prefixes. Whole words, and so all replays,
still go through the module's own `forward`.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.networks.batching import Padded
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.networks.text.entailment import EntailmentNetwork, with_ones
from rnn2fsa.networks.text.pairs import FixedText
from rnn2fsa.networks.text.reading_networks import IMPOSSIBLE, DeepLstm, ReadingNetwork

_MOST_VERSIONS = 8  # of a premise; with more, stepping is slower than reading whole words


class SteppedText(Stepper):
    def __init__(self, whole: FixedText) -> None:
        self.whole, self.alphabet, self.classes = whole, whole.alphabet, whole.classes

    def scores(self, words: WordBatch) -> Floats:
        return self.whole.scores(words)


def shared_word_sets(phrases: WordBatch, is_shared: Sequence[bool]) -> list[frozenset[int]] | None:
    """The sets of premise words that a hypothesis can have, if they are few. The first is empty."""
    sets = {frozenset[int](): None}
    for phrase in phrases:
        shared = {word for word in phrase.tolist() if is_shared[word]}
        sets |= dict.fromkeys([each | shared for each in sets])
        if len(sets) > _MOST_VERSIONS:
            return None
    return list(sets)


class SteppedEntailment(SteppedText):
    """A premise's word may be told whether the hypothesis has it, which only its end settles.

    So the premise is read in a version for each set of shared words. A state is the set so far,
    and the reader's state under each version that can still come true. The set is one-hot, since
    extraction also steps from averages of states.
    """

    @torch.no_grad()
    def __init__(
        self,
        whole: FixedText,
        module: EntailmentNetwork,
        premise: Ints,
        rows: Ints,
        sets: list[frozenset[int]],
    ) -> None:
        """`premise`, and `rows` for the listed words, are positions in the vocabulary."""
        super().__init__(whole)
        self._module, self._size, self._count = module, module.shape.size, len(sets)
        self._can_come = np.array([[so_far <= version for version in sets] for so_far in sets])
        added = [max(sets, key=len) & set(phrase.tolist()) for phrase in whole.phrases]
        self._next_set = np.array([[sets.index(each | new) for new in added] for each in sets])
        premises = Padded.of(WordBatch.of([premise] * len(sets)), "cpu")
        found = torch.tensor(np.array([np.isin(premise, rows[list(each)]) for each in sets]))
        values, (hidden, cell) = module.read_first(module.inputs(premises, found), premises.within)
        self._premise = hidden[0]
        self._attended = module.attention and module.attention.over(values, premises.within)
        self._lstm = module.readers[-1]
        listed = Padded.of(WordBatch.of([rows]), "cpu")
        inputs = module.inputs(listed, torch.tensor(np.isin(rows, premise))[None])[0]
        inputs = with_ones(torch.cat([inputs, module.delimiter[None]])[None])[0]
        self._fed = linear(inputs, self._lstm.get_parameter("weight_ih_l0"))
        start = torch.zeros(len(sets), (2 + module.is_stepwise) * self._size)
        if module.is_conditional:
            start[:, : 2 * self._size] = torch.cat([hidden[0], cell[0]], dim=1)
            delimiters = np.full(len(sets), len(rows))
            start = self._after(start, delimiters, np.arange(len(sets)))
        self._start = np.concatenate([np.arange(len(sets)) == 0, start.numpy().ravel()])

    @property
    def initial_state(self) -> Floats:
        return self._start

    @torch.no_grad()
    def step(self, states: Floats, symbols: Ints) -> Floats:
        sets = self._next_set[self._sets_so_far(states), symbols]
        rows, versions = np.nonzero(self._can_come[sets])
        going_on = torch.from_numpy(self._by_version(states)[rows, versions])
        for going, words in self.whole.phrases.take(symbols[rows]).by_step():
            going_on[going] = self._after(going_on[going], words, versions[going])
        after = np.zeros_like(states)
        after[np.arange(len(sets)), sets] = 1
        self._by_version(after)[rows, versions] = going_on.numpy()
        return after

    @torch.no_grad()
    def read(self, states: Floats) -> Floats:
        module, versions = self._module, self._sets_so_far(states)
        true = torch.from_numpy(self._by_version(states)[np.arange(len(states)), versions])
        hidden, _, *seen = torch.split(true, self._size, dim=1)
        if module.shape.model == "independent":
            seen = [self._premise[versions]]
        elif module.attention and not module.is_stepwise:
            seen = [self._looked(hidden, versions)]
        scores: Tensor = module.fc(module.hidden(torch.cat([*seen, hidden], dim=1)).tanh())
        return scores.numpy()

    def _sets_so_far(self, states: Floats) -> Ints:
        return np.asarray(states[:, : self._count].argmax(axis=1))

    def _by_version(self, states: Floats) -> Floats:
        count = self._count
        return states[:, count:].reshape(len(states), count, states.shape[1] // count - 1)

    def _after(self, states: Tensor, words: Ints, versions: Ints) -> Tensor:
        hidden, cell, *reading = torch.split(states, self._size, dim=1)
        hidden, cell = _lstm_step(self._lstm, self._fed[words], hidden, cell)
        if carry := self._module.carry:
            seen = self._looked(torch.cat([hidden, *reading], dim=1), versions)
            reading = [seen + carry(*reading).tanh()]
        return torch.cat([hidden, cell, *reading], dim=1)

    def _looked(self, queries: Tensor, versions: Ints) -> Tensor:
        assert self._module.attention and self._attended
        reading: Tensor = self._module.attention(self._attended.take(versions), queries)[0]
        return reading


class SteppedReader(SteppedText):
    """The deep LSTM. A state is which choices are possible so far, and each layer's state."""

    @torch.no_grad()
    def __init__(
        self,
        whole: FixedText,
        network: ReadingNetwork,
        opening: Ints,
        rows: Ints,
        choices: Tensor,
        needed: Ints | None,
    ) -> None:
        """`opening` is the question and the delimiter, and `rows` are those of the listed words.

        `needed` has for each choice the listed word without which it is impossible.
        """
        super().__init__(whole)
        assert isinstance(network.core, DeepLstm)
        self._network, self._core = network, network.core
        self._rows, self._choices, self._count = rows, choices, len(choices)
        self._needed = np.full(self._count, -1) if needed is None else needed
        layers = torch.zeros(1, 2 * len(self._core.layers) * network.shape.size)
        for row in opening:
            layers = self._after(layers, row[None])
        self._start = np.concatenate([self._needed < 0, layers[0].numpy()])

    @property
    def initial_state(self) -> Floats:
        return self._start

    @torch.no_grad()
    def step(self, states: Floats, symbols: Ints) -> Floats:
        after = states.copy()
        possible, layers = after[:, : self._count], torch.from_numpy(after[:, self._count :])
        for going, words in self.whole.phrases.take(symbols).by_step():
            possible[going] = np.maximum(possible[going], words[:, None] == self._needed)
            layers[going] = self._after(layers[going], self._rows[words])
        return after

    @torch.no_grad()
    def read(self, states: Floats) -> Floats:
        parts = torch.split(torch.tensor(states[:, self._count :]), self._network.shape.size, dim=1)
        joint = self._core.joint(torch.cat(parts[::2], dim=1))
        scores = np.full((len(states), len(self.classes)), IMPOSSIBLE / 2, np.float32)
        own = self._network.choice_scores(joint, self._choices[None]).numpy()
        scores[:, : self._count] = np.where(states[:, : self._count] > 0.5, own, IMPOSSIBLE)
        return scores

    def _after(self, layers: Tensor, rows: Ints) -> Tensor:
        inputs = vectors = self._network.embedding(torch.from_numpy(rows))
        before, after = torch.split(layers, self._network.shape.size, dim=1), list[Tensor]()
        for lstm, hidden, cell in zip(self._core.layers, before[::2], before[1::2], strict=True):
            weight, _, *biases = lstm.parameters()
            after += _lstm_step(lstm, linear(inputs, weight, biases[0] + biases[1]), hidden, cell)
            inputs = torch.cat([vectors, after[-2]], dim=1)
        return torch.cat(after, dim=1)


def _lstm_step(lstm: nn.Module, fed: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """`fed` is the input's share of the gates, with the biases."""
    gates = torch.addmm(fed, hidden, lstm.get_parameter("weight_hh_l0").T)
    enter, keep, new, show = gates.chunk(4, dim=1)
    cell = keep.sigmoid() * cell + enter.sigmoid() * new.tanh()
    return show.sigmoid() * cell.tanh(), cell
