"""Starting a growth: on hidden states where the model can be stepped, and else on its scores."""

from collections.abc import Callable

import numpy as np

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.extraction.finite.ladder.geometry import Geometry
from rnn2fsa.extraction.finite.ladder.growth import Growth
from rnn2fsa.extraction.finite.ladder.suffix_growth import SuffixGrowth
from rnn2fsa.extraction.finite.ladder.symbol_clusters import SymbolClusters
from rnn2fsa.extraction.words.lengths import Lengths
from rnn2fsa.networks.protocol import Model, Stepper

GROWTH_RATE = 1.25  # from one round to the next

_WORDS = 2000
_TIMED_SYMBOLS = 3000
_FEWEST_SAMPLED, _MOST_SAMPLED = 50, 2000
_STEPS_A_SAMPLED_STATE, _QUERIES_LEFT_A_SAMPLED_STATE = 420, 400
_SHARE_OF_THE_TIME = 0.1


class Grower:
    """The distance between hidden states is fitted once, on first use."""

    def __init__(
        self,
        model: Model,
        words: Callable[[int], WordBatch],
        lengths: Lengths,
        rng: np.random.Generator,
    ) -> None:
        self._model, self._words, self._lengths, self._rng = model, words, lengths, rng
        self._space: tuple[Geometry, SymbolClusters] | None = None

    def start(self, meter: Meter, centres: Floats | None = None) -> Growth | SuffixGrowth:
        network = self._model
        if not isinstance(network, Stepper):
            return SuffixGrowth(network, self._some_words(), self._lengths, meter, self._rng)
        self._space = self._space or self._fitted(network, self._some_words(), meter)
        return Growth(
            network, *self._space, network.initial_states(1) if centres is None else centres
        )

    def _some_words(self) -> WordBatch:
        if not len((words := self._words(_WORDS)).symbols):
            raise BudgetSpent
        return words

    def _fitted(
        self, network: Stepper, words: WordBatch, meter: Meter
    ) -> tuple[Geometry, SymbolClusters]:
        timed, began = words.take(next(words.chunks(_TIMED_SYMBOLS))), meter.seconds
        network.advance(network.initial_states(len(timed)), timed)
        pace = (len(timed.symbols) + 1) / (meter.seconds - began + 1e-9)
        affordable = min(
            _SHARE_OF_THE_TIME * meter.seconds_left * pace / _STEPS_A_SAMPLED_STATE,
            meter.affordable / _QUERIES_LEFT_A_SAMPLED_STATE,
        )
        count = int(np.clip(affordable, _FEWEST_SAMPLED, _MOST_SAMPLED))
        geometry = Geometry.fitted(network, words, count, meter, self._rng)
        odds = np.bincount(words.symbols, minlength=len(network.alphabet)) + 0.1
        return geometry, SymbolClusters(network, geometry, odds, meter)
