"""Models of two texts that read the free one forwards, as steppers.

The fixed text is read once, and queries share their prefixes. Whole words, and so all replays,
still go through the module's own `forward`.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.networks.batching import Padded
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.networks.text.entailment import EntailmentNetwork, with_ones
from rnn2fsa.networks.text.pairs import WORDS_AT_ONCE, FixedText
from rnn2fsa.networks.text.reading_networks import IMPOSSIBLE, DeepLstm, ReadingNetwork

_MOST_VERSIONS = 8  # of a premise; with more, stepping is slower than reading whole words


class SteppedText(Stepper):
    """A subclass gives `advance`, which runs the module's own LSTMs over whole texts."""

    def __init__(self, whole: FixedText) -> None:
        self.whole, self.alphabet, self.classes = whole, whole.alphabet, whole.classes

    def scores(self, words: WordBatch) -> Floats:
        return self.whole.scores(words)

    def step(self, states: Floats, symbols: Ints) -> Floats:
        return self.advance(states, WordBatch.of_rows(symbols[:, None]))

    def _by_length(self, texts: WordBatch) -> Iterator[tuple[Ints, Tensor]]:
        """The positions and words of texts of one length, since padding would spoil a state."""
        lengths = texts.lengths
        for length in np.unique(lengths[lengths > 0]):
            for which in self._parts(np.flatnonzero(lengths == length), length):
                yield which, torch.from_numpy(texts.take(which).symbols.reshape(-1, length))

    def _parts(self, which: Ints, length: int) -> list[Ints]:
        """Few enough at once that attention over the fixed text takes little memory."""
        count = max(WORDS_AT_ONCE // (length + len(self.whole.fixed)), 1)
        return [which[first : first + count] for first in range(0, len(which), count)]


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
        listed = Padded.of(WordBatch.of([rows]), "cpu")
        inputs = module.inputs(listed, torch.tensor(np.isin(rows, premise))[None])[0]
        self._inputs = with_ones(torch.cat([inputs, module.delimiter[None]])[None])[0]
        start = torch.zeros(len(sets), (2 + module.is_stepwise) * self._size)
        if module.is_conditional:
            start[:, : 2 * self._size] = torch.cat([hidden[0], cell[0]], dim=1)
            delimiters = torch.full((len(sets), 1), len(rows))
            start = self._after(start, delimiters, np.arange(len(sets)))
        self._start = np.concatenate([np.arange(len(sets)) == 0, start.numpy().ravel()])

    @property
    def initial_state(self) -> Floats:
        return self._start

    @torch.no_grad()
    def advance(self, states: Floats, words: WordBatch) -> Floats:
        sets = self._sets_so_far(states)
        for going, symbols in words.by_step():
            sets[going] = self._next_set[sets[going], symbols]
        rows, versions = np.nonzero(self._can_come[sets])
        going_on = torch.from_numpy(self._by_version(states)[rows, versions])
        for which, texts in self._by_length(self.whole.spelled(words.take(rows))):
            going_on[which] = self._after(going_on[which], texts, versions[which])
        after = np.zeros_like(states)
        after[np.arange(len(sets)), sets] = 1
        self._by_version(after)[rows, versions] = going_on.numpy()
        return after

    @torch.no_grad()
    def read(self, states: Floats) -> Floats:
        scores = np.empty((len(states), len(self.classes)), np.float32)
        versions = self._sets_so_far(states)
        for which in self._parts(np.arange(len(states)), 0):
            true = torch.from_numpy(self._by_version(states)[which, versions[which]])
            scores[which] = self._scores_at(true, versions[which]).numpy()
        return scores

    def _scores_at(self, states: Tensor, versions: Ints) -> Tensor:
        module = self._module
        hidden, _, *seen = torch.split(states, self._size, dim=1)
        if module.shape.model == "independent":
            seen = [self._premise[versions]]
        elif module.attention and self._attended and not module.is_stepwise:
            seen = [module.attention(self._attended.take(versions), hidden)[0]]
        scores: Tensor = module.fc(module.hidden(torch.cat([*seen, hidden], dim=1)).tanh())
        return scores

    def _sets_so_far(self, states: Floats) -> Ints:
        return np.asarray(states[:, : self._count].argmax(axis=1))

    def _by_version(self, states: Floats) -> Floats:
        count = self._count
        return states[:, count:].reshape(len(states), count, states.shape[1] // count - 1)

    def _after(self, states: Tensor, texts: Tensor, versions: Ints) -> Tensor:
        module = self._module
        hidden, cell, *reading = torch.split(states, self._size, dim=1)
        outputs, *ends = _run(module.readers[-1], embedding(texts, self._inputs), hidden, cell)
        if module.carry and module.attention and self._attended:
            attended = self._attended.take(versions)
            for output in outputs.unbind(dim=1):
                seen = module.attention(attended, torch.cat([output, *reading], dim=1))[0]
                reading = [seen + module.carry(*reading).tanh()]
        return torch.cat([*ends, *reading], dim=1)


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
        self._rows, self._choices, self._count = torch.as_tensor(rows), choices, len(choices)
        self._needed = np.full(self._count, -1) if needed is None else needed
        layers = torch.zeros(1, 2 * len(self._core.layers) * network.shape.size)
        layers = self._after(layers, torch.as_tensor(opening)[None])
        self._start = np.concatenate([self._needed < 0, layers[0].numpy()])

    @property
    def initial_state(self) -> Floats:
        return self._start

    @torch.no_grad()
    def advance(self, states: Floats, words: WordBatch) -> Floats:
        after = states.copy()
        possible, layers = after[:, : self._count], torch.from_numpy(after[:, self._count :])
        for which, texts in self._by_length(self.whole.spelled(words)):
            is_met = (texts.numpy()[..., None] == self._needed).any(axis=1)
            possible[which] = np.maximum(possible[which], is_met)
            layers[which] = self._after(layers[which], self._rows[texts])
        return after

    @torch.no_grad()
    def read(self, states: Floats) -> Floats:
        parts = torch.split(torch.tensor(states[:, self._count :]), self._network.shape.size, dim=1)
        joint = self._core.joint(torch.cat(parts[::2], dim=1))
        scores = np.full((len(states), len(self.classes)), IMPOSSIBLE / 2, np.float32)
        own = self._network.choice_scores(joint, self._choices[None]).numpy()
        scores[:, : self._count] = np.where(states[:, : self._count] > 0.5, own, IMPOSSIBLE)
        return scores

    def _after(self, layers: Tensor, rows: Tensor) -> Tensor:
        inputs = vectors = self._network.embedding(rows)
        before, after = torch.split(layers, self._network.shape.size, dim=1), list[Tensor]()
        for lstm, hidden, cell in zip(self._core.layers, before[::2], before[1::2], strict=True):
            outputs, *ends = _run(lstm, inputs, hidden, cell)
            inputs, after = torch.cat([vectors, outputs], dim=2), after + ends
        return torch.cat(after, dim=1)


def _run(lstm: nn.Module, inputs: Tensor, hidden: Tensor, cell: Tensor) -> list[Tensor]:
    """The outputs, and then the last hidden state and cell."""
    outputs, (hidden, cell) = lstm(inputs, (hidden[None].contiguous(), cell[None].contiguous()))
    return [outputs, hidden[0], cell[0]]
