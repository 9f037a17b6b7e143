"""A Keras file as a model that runs in torch."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from torch import Tensor, nn

from rnn2fsa.errors import InputError
from rnn2fsa.languages.word_files import WordList
from rnn2fsa.loading.inference.feeding import Inputs
from rnn2fsa.loading.inference.reading import Reading
from rnn2fsa.loading.live.forwards import Call, ForwardModel
from rnn2fsa.loading.live.guard import summary
from rnn2fsa.loading.live.keras.files import EXPORT, KerasFile, read_keras
from rnn2fsa.loading.live.keras.layers import Signal, applied
from rnn2fsa.loading.live.keras.stepping import is_one_way, skipped_rows, stack_of
from rnn2fsa.loading.live.module_calls import module_calls
from rnn2fsa.loading.live.runnable import Runnable
from rnn2fsa.loading.live.stacks import NotStock
from rnn2fsa.loading.live.traced_copies import graph_of, traced_copy
from rnn2fsa.loading.options import MAX_PAD_TO, ModelOptions
from rnn2fsa.networks.traced.graph import Graph

_MOST_COLUMNS = 1 << 20
_PROBE_LENGTH = 64  # enough for the convolutions of a model that takes any length


class KerasModule(nn.Module):
    def __init__(self, file: KerasFile, length: int | None) -> None:
        super().__init__()
        self.weights = nn.ModuleList(nn.ParameterList(layer.weights) for layer in file.layers)
        self._layers, self._length = file.layers, length

    def state_dict(self, *arguments: Any, **named: Any) -> NoReturn:
        raise InputError("A Keras model cannot be saved again. Give a PyTorch model.")

    def forward(self, words: Tensor) -> Tensor:
        if self._length not in (None, words.shape[1]):
            raise ValueError(f"it takes exactly {self._length:,} symbols")
        signals: dict[str, Signal] = {}
        for layer, weights in zip(self._layers, self.weights, strict=True):
            inputs = [signals[name] for name in layer.inputs] or [Signal(words)]
            if layer.mask is not None:
                inputs[0] = Signal(inputs[0].values, signals[layer.mask].values)
            signal = applied(replace(layer, weights=[*weights.parameters()]), inputs)
            signals[layer.name] = signal
        return signal.values


class KerasModel(Runnable):
    holds = "Keras model"
    remedy = "If it needs longer inputs, give --pad-to."

    def __init__(self, path: Path, device: str) -> None:
        super().__init__()
        self._file = file = read_keras(path)
        self._one_hot, self._rows = len(file.input_shape) == 2, _input_rows(file)
        length = file.input_shape[0]
        if length is not None and not (isinstance(length, int) and 0 < length <= MAX_PAD_TO):
            raise InputError(f"its input has the length {length}, not 1 to {MAX_PAD_TO:,}.")
        self._any_length = self._call(KerasModule(file, None))
        self._graph: Graph | str = ""  # the step cut from its layers, once that has been tried
        self._check_runs(length or _PROBE_LENGTH)
        self._skipped = skipped_rows(file.layers, self._rows)
        # Padding that every layer skips changes nothing, so none is needed.
        self._length = None if self._skipped else length
        self._module = KerasModule(file, self._length).to(device)

    def _check_runs(self, length: int) -> None:
        """A layer that we cannot run says so by name."""
        try:
            self._any_length.run(self._any_length.probe(1, length))
        except InputError:
            raise
        except Exception as error:  # settings or weights of a damaged or very old file
            raise InputError(f"its layers do not run ({summary(error)}). {EXPORT}") from None

    def sizes(self, options: ModelOptions) -> list[int]:
        return [self._rows]

    def calls(self, sizes: list[int]) -> Iterator[Call]:
        yield self._call(self._module)

    def _call(self, module: KerasModule) -> Call:
        """The first layout is the batch's first, as in Keras."""
        return next(c for c in module_calls(module, [self._rows]) if c.one_hot == self._one_hot)

    def inputs(self, call: Call, options: ModelOptions) -> Inputs:
        """Keras pads with token 0. With no sign of padding, that is a symbol like any other."""
        may_pad = self._skipped or options.pad_to or options.alphabet is not None
        padding = min(self._skipped, default=0) if may_pad and not call.one_hot else None
        return Inputs(call.rows, call.one_hot, padding)

    def fixed_length(self) -> int | None:
        return self._length

    def copy(
        self, own: ForwardModel, options: ModelOptions, words: WordList | None
    ) -> Reading | str:
        feeding = own.feeding
        if self._skipped.intersection(feeding.symbol_rows + feeding.start_rows + feeding.end_rows):
            return "it masks a symbol of the alphabet"
        if feeding.pad_row in self._skipped:
            feeding = replace(feeding, pad_to=0)
        try:
            stack = stack_of(self._file.layers, feeding.rows)
        except NotStock as obstacle:
            if not is_one_way(self._file.layers):
                return f"it has {obstacle}"
            forward = replace(own.forward, call=self._any_length)
            self._graph = graph = self._graph or graph_of(forward)
            return graph if isinstance(graph, str) else traced_copy(own, forward, graph)
        return stack.checked(own, feeding, options)


def _input_rows(file: KerasFile) -> int:
    tables = [
        table for layer in file.layers if layer.kind == "Embedding" for table in layer.weights
    ]
    match file.input_shape:
        case (_,) if tables:
            return len(tables[0])
        case (_, int(columns)) if 1 < columns <= _MOST_COLUMNS:
            return columns
    raise InputError(
        "it reads neither token numbers for an Embedding nor one-hot vectors. Run it in a function "
        "of your own with --from."
    )
