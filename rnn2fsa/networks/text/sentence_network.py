"""The saved models that read sentences: agreement networks, probed encoders and taggers.

Their symbols are whole words, too many for a readable automaton. So each carries a
`CorpusSummary`, with which extraction asks it about classes of words.
"""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Output
from rnn2fsa.networks.protocol import Model
from rnn2fsa.networks.recurrent.classifier import Classifier, Shape
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from rnn2fsa.networks.recurrent.weights import Dense, Weights
from rnn2fsa.networks.text.corpus_summary import CorpusSummary


class SentenceModule(Classifier):
    """`hidden` units of ReLU come before the head. A `backward` pass makes it bidirectional."""

    def __init__(
        self, shape: Shape, symbols: int, classes: int, *, hidden: int = 0, backward: bool = False
    ) -> None:
        super().__init__(shape, symbols, classes)
        self.text = CorpusSummary()
        self.settings = {**asdict(shape), "hidden": hidden, "backward": backward}
        width = shape.size * (1 + backward)
        self.backward = nn.LSTM(shape.embedding, shape.size, batch_first=True) if backward else None
        self.hidden = nn.Linear(width, hidden) if hidden else None
        self.fc = nn.Linear(hidden or width, classes)

    @property
    def architecture(self) -> dict[str, object]:
        return {"name": "sentence", **self.settings, **vars(self.text)}

    def forward(self, symbols: Tensor) -> Tensor:
        """(sentences, length) gives (sentences, classes): the answer at the last word."""
        states = self.fc.weight.new_zeros(len(symbols), self.shape.size * (1 + bool(self.backward)))
        if symbols.shape[1]:
            inputs = self.embedding(symbols)
            states = self.rnn(inputs)[0][:, -1]
            if self.backward:
                states = torch.cat([states, self.backward(inputs[:, -1:])[0][:, 0]], dim=1)
        scores: Tensor = self.fc(self.hidden(states).relu() if self.hidden else states)
        return scores

    def weights(self) -> Weights:
        weights = super().weights()
        if not self.hidden:
            return weights
        weight, bias = (part.detach().cpu().numpy().copy() for part in self.hidden.parameters())
        return replace(weights, head=(Dense(weight, bias, "relu"), *weights.head))


@dataclass(init=False, eq=False, repr=False)
class SentenceNetwork(RecurrentNetwork):
    text: CorpusSummary

    def __init__(self, *, text: CorpusSummary, **network: Any) -> None:
        super().__init__(**network)
        self.text = text


class _Bidirectional(Model):
    def __init__(
        self, module: SentenceModule, alphabet: Alphabet, classes: tuple[Output, ...], device: str
    ) -> None:
        self.alphabet, self.classes = alphabet, classes
        self.text = module.text
        self.assumptions = ("a sentence's answer is that at its last word",)
        self._module, self._device = module.to(device), device

    @torch.no_grad()
    def scores(self, words: WordBatch) -> Floats:
        scores = np.empty((len(words), len(self.classes)), np.float32)
        for length in np.unique(words.lengths).tolist():
            alike = np.flatnonzero(words.lengths == length)
            for which in np.array_split(alike, len(alike) * length // 20_000 + 1):
                rows = words.take(which).symbols.reshape(len(which), length)
                scores[which] = self._module(torch.tensor(rows, device=self._device)).cpu().numpy()
        return scores


def build(settings: dict[str, Any], symbols: int, outputs: int) -> SentenceModule:
    shape = Shape(**{key: settings.pop(key) for key in ("cell", "size", "layers", "embedding")})
    extras = {key: settings.pop(key) for key in ("hidden", "backward")}
    module = SentenceModule(shape, symbols, outputs, **extras)
    module.text = CorpusSummary(**settings)
    return module


def as_model(
    module: SentenceModule, alphabet: Alphabet, outputs: tuple[Output, ...], device: str
) -> Model:
    if module.backward:
        return _Bidirectional(module, alphabet, outputs, device)
    weights, text = module.weights(), module.text
    return SentenceNetwork(
        weights=weights, alphabet=alphabet, classes=outputs, device=device, text=text
    )


def text_of(model: Model) -> CorpusSummary | None:
    return model.text if isinstance(model, SentenceNetwork | _Bidirectional) else None
