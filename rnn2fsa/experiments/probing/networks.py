"""A saved network as an encoder."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.errors import InputError
from rnn2fsa.experiments.probing.encoders import Encoder
from rnn2fsa.experiments.text.lexicon import Lexicon, tag_for
from rnn2fsa.experiments.text.plain import UNKNOWN
from rnn2fsa.experiments.text.sentences import Words
from rnn2fsa.loading.opening import open_model
from rnn2fsa.networks.checkpoint import module_from_checkpoint
from rnn2fsa.networks.memory.classifier import MemoryClassifier, MemoryNetwork
from rnn2fsa.networks.memory.joint import JointNetwork
from rnn2fsa.networks.memory.transducer import Transducer
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from rnn2fsa.networks.text.sentence_network import SentenceModule, text_of
from rnn2fsa.networks.torch_files import load_file

_SENTENCES_AT_ONCE = 256


class Network(Encoder):
    """The vector is the whole last state, an LSTM's cell included, but not a memory's content."""

    def __init__(self, path: Path, lexicon: Lexicon) -> None:
        self.model, self._lexicon = open_model(path).model, lexicon
        if isinstance(self.model, Stepper):
            return
        if not isinstance(self.model, MemoryNetwork | Transducer) and not text_of(self.model):
            raise InputError(
                f"{path} has no one state that follows a sentence. Give a recurrent network that "
                "reads forwards, or wrap this one in a function."
            )
        self._module = module_from_checkpoint(load_file(path))

    def reads(self, sentences: Sequence[Words]) -> bool:
        """Whether it has a symbol for every word."""
        return set(chain(*self.spelled(sentences))) <= self.model.alphabet.positions.keys()

    def sentence_vectors(self, sentences: Sequence[Words]) -> Floats:
        words = WordBatch.encode(self.model.alphabet, sentences)
        if isinstance(self.model, Stepper):
            return self.model.advance(self.model.initial_states(len(words)), words)
        vectors = []
        for length in np.unique(words.lengths).tolist():
            rows = words.take(words.lengths == length).symbols.reshape(-1, length)
            parts = torch.split(torch.tensor(rows, dtype=torch.int64), _SENTENCES_AT_ONCE)
            vectors += [_last_states(self._module, part) for part in parts]
        return torch.cat(vectors).numpy()[np.argsort(np.argsort(words.lengths, kind="stable"))]

    def spelled(self, sentences: Sequence[Words]) -> Sequence[Words]:
        known = self.model.alphabet.positions
        spellings = {
            word: next((w for w in (word, tag_for(self._lexicon[word])) if w in known), UNKNOWN)
            for word in set(chain(*sentences))
        }
        return [tuple(spellings[word] for word in sentence) for sentence in sentences]

    def untrained(self, seed: int) -> "Network | None":
        if not isinstance(self.model, RecurrentNetwork):
            return None
        twin = copy.copy(self)
        twin.model = untrained(self.model, seed)
        return twin


def untrained(network: RecurrentNetwork, seed: int) -> RecurrentNetwork:
    """Its layers drawn anew, as torch draws them. It keeps the embedding."""
    rng, layers = np.random.default_rng(seed), []
    for layer in network.weights.layers:
        drawn = {
            key: (rng.uniform(-1, 1, getattr(layer, key).shape) / layer.units**0.5).astype(
                "float32"
            )
            for key in ("input_weight", "hidden_weight", "input_bias", "hidden_bias")
        }
        layers.append(replace(layer, **drawn))
    weights = replace(network.weights, layers=tuple(layers))
    return RecurrentNetwork(weights, network.alphabet, network.classes)


@torch.no_grad()
def _last_states(module: nn.Module, symbols: Tensor) -> Tensor:
    """Of our networks that are no steppers: (sentences, length) gives (sentences, width)."""
    if isinstance(module, SentenceModule):
        assert module.backward
        inputs = module.embedding(symbols)
        parts = [*module.rnn(inputs)[1], *module.backward(inputs.flip(1))[1]]
        return torch.cat(parts, dim=2)[0]
    if isinstance(module, JointNetwork):
        state = module.begin(symbols)[1]
    else:
        assert isinstance(module, MemoryClassifier)
        start = module.controller.initial_state(len(symbols))
        state = module.controller(module.embedding(symbols.T), start)[1]
    return torch.cat([state.seen.flatten(1), state.cell.flatten(1)], dim=1)
