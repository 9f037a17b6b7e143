"""The loss that makes a network into its automaton, in a way that can be proved.

The proof is trained along with the weights. Each transition of the automaton has a box of hidden
states, with a centre and a radius that are tuned. The loss is how far one step takes a box out of
the box of the next transition. Where that is zero and every box gives the right answer, the boxes
are an invariant. So no words are drawn, and a rare transition counts as much as a common one.

A box for each state would not do: a tanh unit cannot undo what the last symbol added to it.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.specification import ANY, Specification
from rnn2fsa.automata.tables import breadth_first
from rnn2fsa.verification.prover.partition import by_transition
from rnn2fsa.verification.repair.boxes import Box, BoxStepper
from rnn2fsa.verification.repair.tunable import Tunable

_BATCH = 256  # pairs of a box and a symbol
_FIRST_RADIUS, _LEAST_RADIUS = 0.1, 0.03
_RAMP = 100  # steps, over which the boxes that are stepped grow from points
_INSIDE = 0.7  # the part of a box into which a step should lead, so that the proof has room
_OVERHANG, _CONFUSION, _LATCHING = 3.0, 0.3, 1.0  # their weights in the loss
# States are first pushed far apart. Later they need only be distinct, so that the boxes can close.
_SHARPNESS = {0: 10, 375: 25, 1500: 25, 3000: 40}  # by step
_CENTRE_PACE = 3.0  # Adam moves all parameters alike, and a centre has to keep up with many weights
_FAIR_ODDS = 0.3  # of a pair that fits its box, against the mean of all


class Tuning(nn.Module):
    """Box 0 is the start, which is a point."""

    def __init__(self, module: Tunable, table: Specification) -> None:
        super().__init__()
        self.module, network = module, module.network
        self._table, self._states = by_transition(table)
        self._rows = np.array(module.symbol_rows)
        self._misfits = np.ones(self._table.transitions.size)  # squared, when last measured
        # A network is at its best on the shortest words.
        tree = breadth_first(self._table.transitions, 0)
        words = WordBatch.of(tree.path(box) for box in range(1, len(self._states)))
        hidden = np.nan_to_num(network.advance(network.initial_states(len(words)), words))
        self.centres = nn.Parameter(self._tensor(hidden.clip(-1, 1) / _CENTRE_PACE))
        self.log_radii = nn.Parameter(torch.full_like(self.centres, np.log(_FIRST_RADIUS)))

    @property
    def misfit(self) -> float:
        """How far the boxes are from an invariant."""
        return float(np.sqrt(self._misfits.mean()))

    def loss(self, rng: np.random.Generator, step: int) -> Tensor:
        cells, pairs = self.module.on_boxes(), self._pairs(rng)
        boxes = self._boxes(cells.start())
        sources, symbols = np.divmod(pairs, len(self._rows))
        targets = self._table.transitions[sources, symbols]
        before, after = boxes.take(self._tensor(sources)), boxes.take(self._tensor(targets))
        images, latching = cells.step(
            Box(before.middle, before.radius * min((step + 1) / _RAMP, 1)),
            self._tensor(self._rows[symbols]),
        )
        reach = (images.middle - after.middle).abs() + images.radius
        overhangs = (_OVERHANG * (reach - _INSIDE * after.radius).relu()).square().mean(dim=1)
        confusions = (_CONFUSION * self._confusions(images, boxes, targets, step)).square()
        misfits = (overhangs + confusions).detach().cpu().numpy()
        self._misfits[pairs] = np.nan_to_num(misfits, nan=1, posinf=1)
        wrong_answers = self._wrong_answers(cells, boxes, np.union1d(targets, 0))
        return _root(overhangs) + _root(confusions) + _LATCHING * _root(latching) + wrong_answers

    def _boxes(self, start: Tensor) -> Box:
        return Box(
            torch.cat([start, _CENTRE_PACE * self.centres]),
            torch.cat([torch.zeros_like(start), _LEAST_RADIUS + self.log_radii.exp()]),
        )

    def _pairs(self, rng: np.random.Generator) -> Ints:
        """All of them, or else mostly those that fit worst."""
        if len(self._misfits) <= _BATCH:
            return np.arange(len(self._misfits))
        odds = self._misfits + _FAIR_ODDS * self._misfits.mean() + 1e-12
        return np.argpartition(rng.exponential(size=len(odds)) / odds, _BATCH)[:_BATCH]

    def _confusions(self, images: Box, boxes: Box, targets: Ints, step: int) -> Tensor:
        """Nearness to other states' boxes. Without it, states that answer alike would merge."""
        present = np.unique(targets)
        # An LSTM's cells differ only as far as a tanh shows it.
        hidden, centres = images.middle.tanh(), boxes.middle[self._tensor(present)].tanh()
        sharpness = np.interp(step, list(_SHARPNESS), list(_SHARPNESS.values()))
        nearness = 2 * hidden @ centres.T - centres.square().sum(dim=1)
        nearness = nearness * (float(sharpness) / hidden.shape[1])
        others = self._tensor(self._states[targets, None] != self._states[present])
        own = nearness.masked_fill(others, -torch.inf)
        return nearness.logsumexp(dim=1) - own.logsumexp(dim=1)

    def _wrong_answers(self, cells: BoxStepper, boxes: Box, which: Ints) -> Tensor:
        """Cross-entropy of the worst scores that each box allows."""
        which = which[self._table.wanted[which] != ANY]
        scores = cells.read(boxes.take(self._tensor(which)))
        wanted = self._tensor(self._table.wanted[which].astype(np.int64))
        worst = scores.middle + scores.radius * (1 - 2 * one_hot(wanted, scores.middle.shape[1]))
        return cross_entropy(worst, wanted, reduction="sum") / max(len(which), 1)

    def _tensor(self, array: Floats | Ints) -> Tensor:
        return torch.as_tensor(array, device=self.module.device)


def _root(squares: Tensor) -> Tensor:
    """Under a root, a term keeps its pull where only a few of its parts are left to mend."""
    return (squares.mean() + 1e-12).sqrt()
