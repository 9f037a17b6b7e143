"""A trained network that writes a word for a word, and the kind of checkpoint that holds one."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.alphabet import EMPTY_WORD, Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Output
from rnn2fsa.errors import InputError
from rnn2fsa.languages.transduction.tasks import longest_target
from rnn2fsa.networks.batching import padded
from rnn2fsa.networks.memory.controllers import ControllerShape
from rnn2fsa.networks.memory.decoding import decode
from rnn2fsa.networks.memory.joint import JointNetwork
from rnn2fsa.networks.memory.tracing import ControllerMoves, moves_along
from rnn2fsa.networks.protocol import WordWriter

MAX_BEAM = 64
MAX_SOURCE_LENGTH = 5000

_FLOATS_AT_ONCE = 1 << 21


class Transducer(WordWriter):
    """As a classifier, it answers with the first symbol that it writes."""

    assumptions = ("a transducer's answer to a word is the first symbol that it writes",)

    def __init__(self, network: JointNetwork, alphabet: Alphabet, targets: Alphabet) -> None:
        self._network, self.alphabet, self.target_alphabet = network, alphabet, targets
        self.classes = (*targets, EMPTY_WORD)
        self.memory = None if network.shape.model == "lstm" else network.shape.model

    @property
    def kind(self) -> str:
        return "program" if self.memory else super().kind

    @property
    def fingerprint(self) -> str:
        """Of its symbols and weights."""
        digest = hashlib.sha256(repr((list(self.alphabet), self.classes, self.memory)).encode())
        for weight in self._network.state_dict().values():
            digest.update(weight.cpu().numpy().tobytes())
        return digest.hexdigest()

    def moves(self, sources: Sequence[Word], targets: Sequence[Word]) -> ControllerMoves:
        """Along pairs whose sources have one length, as their targets do."""
        device, sides = self._network.fc.weight.device, []
        for alphabet, words in ((self.alphabet, sources), (self.target_alphabet, targets)):
            rows = list(map(alphabet.encode, words))
            sides.append(torch.tensor(rows, dtype=torch.long, device=device))
        return moves_along(self._network, *sides)

    def transduce(self, word: str | Iterable[str], *, beam: int = 1) -> Word:
        return self.transduce_all([word], beam=beam)[0]

    def transduce_all(self, words: Sequence[str | Iterable[str]], *, beam: int = 1) -> list[Word]:
        """A target that has not ended is cut at 4 times its source's length, plus 32."""
        if not isinstance(beam, int) or not 1 <= beam <= MAX_BEAM:
            raise InputError(f"The beam is {beam!r} wide. Use 1 to {MAX_BEAM}.")
        batch = WordBatch.encode(self.alphabet, map(self.alphabet.word, words))
        if (longest := batch.lengths.max(initial=0)) > MAX_SOURCE_LENGTH:
            raise InputError(f"A word has {longest:,} symbols. Give at most {MAX_SOURCE_LENGTH:,}.")
        targets: list[Word] = [()] * len(batch)
        for which, sources in _of_one_length(batch, self._network, beam):
            rows = decode(self._network, sources, beam, longest_target(sources.shape[1]))
            for index, row in zip(which, rows, strict=True):
                targets[index] = self.target_alphabet.decode(row)
        return targets

    @torch.no_grad()
    def scores(self, words: WordBatch) -> Floats:
        scores = np.empty((len(words), len(self.classes)), np.float32)
        for which, sources in _of_one_length(words, self._network):
            scores[which] = self._network.begin(sources)[0].cpu().numpy()
        return scores


def _of_one_length(
    words: WordBatch, network: JointNetwork, copies: int = 1
) -> Iterator[tuple[Ints, Tensor]]:
    """The words' indices and their symbols, in parts that `network` can hold `copies` times."""
    device, size = network.fc.weight.device, network.shape.size
    for length in np.unique(words.lengths).tolist():
        alike = np.flatnonzero(words.lengths == length)
        count = max(_FLOATS_AT_ONCE // ((length + 2) * size * copies), 1)
        for which in np.split(alike, range(count, len(alike), count)):
            yield which, torch.as_tensor(padded(words.take(which)), device=device)


def build(settings: dict[str, Any], symbols: int, outputs: int) -> JointNetwork:
    return JointNetwork(ControllerShape(**settings), symbols, outputs)


def as_model(
    module: JointNetwork, alphabet: Alphabet, outputs: tuple[Output, ...], device: str
) -> Transducer:
    return Transducer(module.to(device), alphabet, Alphabet(map(str, outputs)))
