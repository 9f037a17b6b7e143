"""A live `nn.Module`, and the reading of its weights that reproduces it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from torch import nn

from rnn2fsa.errors import InputError
from rnn2fsa.languages.word_files import WordList
from rnn2fsa.loading.evidence.candidates import candidates
from rnn2fsa.loading.files.containers import Contents, find_contents
from rnn2fsa.loading.inference.feeding import Feeding, Inputs
from rnn2fsa.loading.inference.reading import Reading, read_contents
from rnn2fsa.loading.live.checking import OTHER_OUTPUTS, CopyCheck
from rnn2fsa.loading.live.forwards import Call, ForwardModel
from rnn2fsa.loading.live.module_calls import input_sizes, module_calls
from rnn2fsa.loading.live.runnable import Runnable
from rnn2fsa.loading.live.stock_copies import checked_copy
from rnn2fsa.loading.live.traced_copies import graph_of, traced_copy
from rnn2fsa.loading.options import Change, ModelOptions
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.networks.traced.graph import Graph

_ARCHITECTURE = {"nonlinearity", "pooling", "head_activation", "order"}
_NO_STOCK_NETWORK = "it is more than an embedding, stock recurrent layers and a head"


class LiveModule(Runnable):
    remedy = "Wrap it in a module whose forward takes (words, length) indices and gives scores."

    def __init__(self, module: nn.Module, beside: dict[str, Any]) -> None:
        """`beside` is what was saved with its weights, such as a vocabulary."""
        if isinstance(module, nn.RNNBase | nn.RNNCellBase):
            raise InputError(
                "it is a recurrent layer with no head. Give the module that holds both."
            )
        super().__init__()
        self.holds = f"live module ({type(module).__name__})"
        self._module, self._beside = module, beside
        self._contents: Contents | None = None
        with suppress(InputError):
            self._contents = find_contents(module, "torch")
            self._contents.beside |= beside
            self._beside = self._contents.beside
        self._architecture: Change | None = None  # the one that matched, once that is known
        self._is_stock, self._passed_long_words = True, False
        self._graphs: dict[str, Graph | str] = {}  # by the way it is called

    def sizes(self, options: ModelOptions) -> list[int]:
        plain = ModelOptions(recurrent=options.recurrent, unused=options.unused)
        usual = islice(self._readings(plain, None), 1)
        return [r.feeding.rows for _, r in usual if r.feeding] + input_sizes(self._module)

    def calls(self, sizes: list[int]) -> Iterable[Call]:
        return module_calls(self._module, sizes)

    def inputs(self, call: Call, options: ModelOptions) -> Inputs:
        embeddings = (part for part in self._module.modules() if isinstance(part, nn.Embedding))
        rows = (part.padding_idx for part in embeddings if part.num_embeddings == call.rows)
        return Inputs(call.rows, call.one_hot, next(rows, None), self._beside)

    def copy(
        self, own: ForwardModel, options: ModelOptions, words: WordList | None
    ) -> Reading | str:
        stock = self._stock_copy(CopyCheck(own, brief=self._passed_long_words), options, words)
        if isinstance(stock, Reading):
            self._passed_long_words |= not own.feeding.cut_to
            if isinstance(stock.model, Stepper):
                return stock
        elif stock != _NO_STOCK_NETWORK:  # a step that is cut from short words would miss it too
            return stock
        if (call := own.forward.call.text) not in self._graphs:
            self._graphs[call] = graph_of(own.forward)
        graph = self._graphs[call]
        traced = graph if isinstance(graph, str) else traced_copy(own, own.forward, graph)
        return traced if isinstance(traced, Reading) or stock == _NO_STOCK_NETWORK else stock

    def _stock_copy(
        self, check: CopyCheck, options: ModelOptions, words: WordList | None
    ) -> Reading | str:
        """Which architecture matches is found once; each feeding is checked anew."""
        if not self._is_stock:
            return _NO_STOCK_NETWORK
        own = check.own
        # We hold the outputs before the module's last sigmoid or softmax.
        options = replace(options, scores=None) if own.decision.probabilities else options
        if own.feeding.numbered:
            unused = set(range(own.feeding.rows)) - set(own.feeding.symbol_rows)
            options = replace(options, reserved=sorted(unused))
        readings = self._readings(replace(options, **self._architecture or {}), words)
        for change, reading in islice(readings, None if self._architecture is None else 1):
            if reading.feeding and _same_rows(reading.feeding, own.feeding):
                copy = checked_copy(check, reading)
                if copy != OTHER_OUTPUTS:
                    self._architecture = self._architecture or change
                    return copy
        self._is_stock = self._architecture is not None
        return _NO_STOCK_NETWORK

    def _readings(
        self, options: ModelOptions, words: WordList | None
    ) -> Iterator[tuple[Change, Reading]]:
        if contents := self._contents:
            yield from candidates(
                lambda tried: read_contents(contents, tried, words), options, _ARCHITECTURE
            )


def _same_rows(first: Feeding, second: Feeding) -> bool:
    return replace(first, pad_row=0) == replace(second, pad_row=0) and (
        not first.pad_to or first.pad_row == second.pad_row
    )
