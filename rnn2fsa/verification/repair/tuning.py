"""The loss that makes a network into its automaton.

A batch is a few steps from hidden states that long words and counterexamples really reach, so that
drift is seen without gradients through long words. The loss asks for the right answers, and for
the hidden states of each automaton state to lie together and apart from the others. Noise on the
way, and a penalty on the growth of boxes, make the network contract, which is what a proof needs.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, huber_loss

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.specification import ANY, Specification
from rnn2fsa.automata.tables import breadth_first, number_rows
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.verification.prover.partition import SATURATION
from rnn2fsa.verification.repair.tunable import Tunable

_BATCH = 128
_STEPS = 3
_NOISE = 0.3
_PULL = 3.0
_POOL = 4096
_PLANNED = 0.3
_GUIDED_STEPS = 500
_SHRINK_FROM, _SHRINK_RAMP = 100, 200  # steps


class Tuning:
    def __init__(self, module: Tunable, network: Stepper, table: Specification) -> None:
        self.module, self.table = module, table
        self._hidden = np.zeros((0, module.network.width), np.float32)
        self._states: Ints = np.zeros(0, np.int64)
        self._plans: Ints = np.zeros((0, _STEPS), np.int64)  # the next symbols, or -1 for any
        transitions = self.table.transitions
        self._traps = (transitions == np.arange(len(transitions))[:, None]).all(axis=1)
        # A hidden state for each automaton state. A network is at its best on the shortest words.
        tree = breadth_first(self.table.transitions, 0)
        words = WordBatch.of(tree.path(state) for state in range(len(self.table.wanted)))
        self._codes = _spread_out(network.advance(network.initial_states(len(words)), words))
        self._usual = self._codes.copy()
        self._contraction = 1.0

    def refill(self, network: Stepper, words: WordBatch, rng: np.random.Generator) -> None:
        """Start batches from where these words lead, with as many for each automaton state."""
        paths = self.table.path(words)
        odds = 1 / np.bincount(paths)[paths]
        places = np.sort(rng.choice(len(paths), _POOL, p=odds / odds.sum()))
        # Each word is run from one chosen place to the next, so that memory stays small.
        owners = np.searchsorted(words.offsets, places, side="right") - 1
        ranks = np.arange(_POOL) - np.searchsorted(owners, owners)
        begins = np.where(ranks > 0, np.roll(places, 1) + 1, words.offsets[owners])
        hidden = network.initial_states(_POOL)
        for rank in range(ranks.max() + 1):
            which = np.flatnonzero(ranks == rank)
            stretches = words.spans(begins[which], places[which] + 1 - begins[which])
            hidden[which] = network.advance(hidden[which - (rank > 0)], stretches)
        self._hidden, self._states = (
            np.nan_to_num(hidden).clip(-1e3, 1e3),
            paths[places].astype(np.int64),
        )
        # Some go on as their words do, since random symbols would seldom repeat a counterexample.
        ahead = places[:, None] + 1 + np.arange(_STEPS)
        planned = (ahead < words.offsets[owners + 1, None]) & (rng.random((_POOL, 1)) < _PLANNED)
        self._plans = np.where(planned, words.symbols.take(ahead, mode="clip"), -1)

    def rebalance(self, step: int, is_right: bool) -> None:
        """Right answers come first, so contraction gives way while they are lacking."""
        if step >= _GUIDED_STEPS:
            self._contraction = min(max(self._contraction * (2 if is_right else 0.3), 0.01), 1)

    def loss(self, rng: np.random.Generator, step: int) -> Tensor:
        cells, table = self.module.cells(), self.table
        fresh = _BATCH // 12
        chosen = rng.choice(len(self._states), _BATCH - fresh, replace=False)
        states = np.concatenate([np.zeros(fresh, np.int64), self._states[chosen]])
        plans = np.pad(self._plans[chosen], ((fresh, 0), (0, 0)), constant_values=-1)
        starts = self._tensor(self._unless_lost(self._hidden[chosen], states[fresh:]))
        hidden = torch.cat([cells.start().expand(fresh, -1), starts])
        odds = skewed_odds(table.transitions, rng)
        rows, noise = np.array(self.module.symbol_rows), _NOISE * min(step / 100, 1)
        visited, labels = [], []
        for plan in plans.T:
            symbols = np.where(plan < 0, self._symbols(states, odds, rng), plan)
            shaken = hidden + noise * torch.randn_like(hidden)
            hidden = cells.step(shaken, self._tensor(rows[symbols]))
            states = table.transitions[states, symbols]
            visited.append(hidden)
            labels.append(states)
        self._carry_on(chosen, hidden[fresh:].detach().cpu().numpy(), states[fresh:])
        seen, where = torch.cat(visited), np.concatenate(labels)
        wanted = self._tensor(table.wanted[np.append(where, [0] * fresh)])
        scores = cells.read(torch.cat([seen, cells.start().expand(fresh, -1)]))
        loss = cross_entropy(scores, wanted, ignore_index=ANY) + self._clustering(seen, where, step)
        return loss + self._shrinking(starts, rng, step)

    def _shrinking(self, hidden: Tensor, rng: np.random.Generator, step: int) -> Tensor | float:
        if step <= _SHRINK_FROM:
            return 0.0
        rows = self._tensor(rng.choice(self.module.symbol_rows, _BATCH // 4))
        weight = self._contraction * min((step - _SHRINK_FROM) / _SHRINK_RAMP, 1)
        return weight * self.module.expansion_loss(hidden[: len(rows)], rows)

    def _carry_on(self, chosen: Ints, hidden: Floats, states: Ints) -> None:
        """Later batches start where this one ended, which makes the words ever longer.

        Those that fell into a trap are dropped, or soon no other state would be left.
        """
        trapped = self._traps[states] & ~self._traps[self._states[chosen]]
        kept = (self._plans[chosen, 0] < 0) & ~trapped
        self._hidden[chosen[kept]], self._states[chosen[kept]] = hidden[kept], states[kept]

    def _unless_lost(self, hidden: Floats, states: Ints) -> Floats:
        """A hidden state that lies with another automaton state's has nothing left to teach."""
        closeness = 2 * hidden.clip(-SATURATION, SATURATION) @ self._usual.T - (self._usual**2).sum(
            axis=1
        )
        return np.where((closeness.argmax(axis=1) == states)[:, None], hidden, self._usual[states])

    def _symbols(self, states: Ints, odds: Floats, rng: np.random.Generator) -> Ints:
        """Random symbols, which seldom lead into a state that is never left."""
        traps = self._traps[self.table.transitions[states]]
        chances = np.log(np.where(traps, odds / 4, odds)) + rng.gumbel(size=traps.shape)
        return np.asarray(chances.argmax(axis=1))

    def _clustering(self, hidden: Tensor, states: Ints, step: int) -> Tensor:
        present, places = np.unique(states, return_inverse=True)
        numbers = self._tensor(places)
        members = nn.functional.one_hot(numbers).to(hidden.dtype)
        bounded = hidden.clamp(-SATURATION, SATURATION)
        means = members.T @ bounded / members.sum(dim=0)[:, None]
        # Means alone would merge where the network cannot yet tell the states apart.
        means = torch.lerp(self._tensor(self._codes[present]), means, min(step / _GUIDED_STEPS, 1))
        self._usual[present] += 0.2 * (means.detach().cpu().numpy() - self._usual[present])
        pull = huber_loss(hidden, means[numbers], reduction="none", delta=0.1).mean() / 0.1
        closeness = 2 * bounded @ means.T - (means**2).sum(dim=1)
        return _PULL * pull + cross_entropy(closeness * 8 / hidden.shape[1], numbers)

    def _tensor(self, array: Floats | Ints) -> Tensor:
        return torch.as_tensor(array, device=self.module.device)


def skewed_odds(transitions: Ints, rng: np.random.Generator) -> Floats:
    """Random odds for the symbols, under which 26 letters that act alike count as one."""
    classes = number_rows(transitions.T)
    skew = rng.choice([0, 1, 2]) * rng.standard_normal((2, len(classes)))
    return np.asarray(np.exp(skew[0, classes] + skew[1] / 2) / np.bincount(classes)[classes])


def _spread_out(hidden: Floats) -> Floats:
    """The same hidden states, moved apart until each unit uses most of its range."""
    scores = (hidden - hidden.mean(axis=0)) / (hidden.std(axis=0) + 1e-6)
    scores += 0.2 * np.random.default_rng(0).standard_normal(hidden.shape)
    return np.asarray(0.8 * np.tanh(3 * scores), np.float32)
