"""Measuring candidates for the rule, so that the criterion can compare them."""

from dataclasses import dataclass

import numpy as np

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.sampling import edit_words
from rnn2fsa.budget import Meter
from rnn2fsa.extraction.finite.rule import criterion
from rnn2fsa.extraction.finite.rule.census import Draw
from rnn2fsa.extraction.finite.rule.known_words import Answers, KnownWords, MarginQueries
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.edge_walks import EdgeWalks
from rnn2fsa.extraction.words.lengths import Lengths
from rnn2fsa.extraction.words.samples import Sample
from rnn2fsa.networks.protocol import Model

_FIRST_WALKS, _MORE_WALKS = 100, 900
_QUERIES_LEFT_A_WALK = 60
_WALK_DECAY = 0.7
_SHARE_IF_DEAD = 0.3  # for a class with a dead state, most of whose words say little
_HOPELESS = 0.1  # an error at which more words would change nothing
_CLEAN = 0.015  # an error below which a candidate's words are taken to be the network's own
_WORTH_A_DRAW = 0.2
_KEPT_OF_A_KIND = 32
_HEAD_START = 2  # so that a run which goes on keeps its rule, unless another is clearly better


@dataclass(frozen=True, eq=False)
class Candidate:
    table: Table
    size: float
    own: Answers  # on words of each of its classes, and one edit of each
    blame: Floats  # what each of those adds to its error

    @property
    def own_error(self) -> float:
        return float(self.blame.sum())


class Judge:
    """Keeps every candidate. The known words grow with them, so a cost can change later."""

    def __init__(
        self, model: Model, lengths: Lengths, rng: np.random.Generator, earlier: Table | None = None
    ) -> None:
        self._earlier = earlier
        self.model, self.lengths, self.rng = model, lengths, rng
        self.known = KnownWords()
        self.rare_class: int | None = None  # of a sparse language
        self.trust = 1.0  # in words that are not the user's
        self.ask = MarginQueries(model).ask
        self.symbol_order = np.argsort(list(model.alphabet))
        self._candidates: dict[bytes, Candidate] = {}

    @property
    def known_floor(self) -> float:
        return criterion.KNOWN_FLOOR if self.rare_class is None else criterion.COUNTED_FLOOR

    def learn_of(self, words: WordBatch, meter: Meter, most: int, is_users: bool = False) -> None:
        trust = 1 if is_users else self.trust
        self.known = self.known.added(self.ask(self.lengths.kept(words), meter), most, trust)

    def examine(self, table: Table, meter: Meter) -> Candidate:
        table = table.regrouped()
        if self.lengths.shortest:
            table = table.cheapest_start().regrouped()
        arrays = table.transitions, table.labels, table.groups
        key = np.concatenate([array.ravel() for array in arrays], dtype=np.int64).tobytes()
        if key not in self._candidates:
            self._candidates[key] = self._measured(table, meter)
        return self._candidates[key]

    def cost(self, candidate: Candidate, user_words: Sample | None = None) -> float:
        known_error, classes = self.known.error(candidate.table), len(self.known.classes)
        cost = criterion.cost(
            candidate.size, candidate.own_error, known_error, classes, self.known_floor
        )
        if user_words:
            error = user_words.error(user_words.wrong(candidate.table))
            cost += criterion.user_cost(error, len(user_words))
        return cost - _HEAD_START * candidate.table.is_like(self._earlier)

    def cheapest(
        self, user_words: Sample | None = None, most_states: float = np.inf
    ) -> Candidate | None:
        small = (each for each in self._candidates.values() if each.table.size <= most_states)
        return min(small, key=lambda c: self.cost(c, user_words), default=None)

    def closest(self, most_states: int) -> Table | None:
        """The one with the fewest mistakes, whatever its size up to that."""
        small = [each for each in self._candidates.values() if each.table.size <= most_states]
        best = min(small, key=lambda c: c.own_error + self.known.error(c.table), default=None)
        return best.table if best else None

    def could_win(self, states: float) -> bool:
        """Whether a flawless automaton of that size would be the rule."""
        flawless = criterion.cost(states, 0, 0, len(self.known.classes), self.known_floor)
        return (best := self.cheapest()) is None or flawless < self.cost(best)

    def _measured(self, table: Table, meter: Meter) -> Candidate:
        size = criterion.size_of(table, self.symbol_order)
        own = Answers.join([])
        for wanted in (_FIRST_WALKS, _MORE_WALKS):
            count = int(min(wanted, max(meter.affordable / _QUERIES_LEFT_A_WALK, 4)))
            words = self._own_words(table, count)
            if len(own.words) and 2 * len(words) > meter.queries_left:
                break  # a rough measure is better than a lost candidate
            own = Answers.join([own, self.ask(words, meter)])
            is_wrong = table.classify(own.words) != own.labels
            blame = is_wrong * self.known.sureness(own.margins) / max(len(is_wrong), 1)
            if blame.sum() > _HOPELESS:
                break
        if self.rare_class is not None and blame.sum() < _WORTH_A_DRAW:
            draw = Draw.of(table, self.rare_class, Lengths(1, self.lengths.longest), self.rng)
            self.known = self.known.with_draw(draw, self.ask(draw.words, meter), self.trust)
        if blame.sum() < _CLEAN:
            others = own.take(np.flatnonzero(own.labels != self.rare_class))
            self.known = self.known.added(others, _KEPT_OF_A_KIND, self.trust)
        return Candidate(table, size, own, blame)

    def _own_words(self, table: Table, count: int) -> WordBatch:
        """Half are short, and half are as long as it takes to pass through every state."""
        classes, lengths = np.unique(table.labels), Lengths(1, self.lengths.longest)
        walks = EdgeWalks(table)
        shares = np.where(np.isin(classes, table.labels[table.sinks]), _SHARE_IF_DEAD, 1)
        counts = (count * shares / (2 * shares.sum())).astype(np.int64) + 1
        ways = (lengths, _WALK_DECAY), (Lengths(1, lengths.capped(table.size + 1)), 1)
        words = WordBatch.join(
            [
                walks.draw(np.zeros(some, np.int64), table.labels == label, within, self.rng, decay)
                for label, some in zip(classes, counts, strict=True)
                for within, decay in ways
            ]
        )
        odds = 1 / np.bincount(table.groups)[table.groups]
        edited = edit_words(words, np.ones(len(words), np.int64), odds, self.rng)
        return WordBatch.join([words, lengths.kept(edited)])
