"""Models that can be run: live modules and ONNX graphs.

Their own forward pass is the truth. A reading of their weights is used only where it gives the
same outputs; otherwise they stay black boxes.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from torch import nn

from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.machines import Output
from rnn2fsa.errors import InputError
from rnn2fsa.languages.word_files import WordList
from rnn2fsa.loading.files.containers import Contents, find_contents
from rnn2fsa.loading.files.vocabulary import given_symbols
from rnn2fsa.loading.inference.decisions import decide
from rnn2fsa.loading.inference.feeding import Feeding, Inputs, choose_feeding
from rnn2fsa.loading.inference.labels import candidates
from rnn2fsa.loading.inference.reading import Reading, read_contents
from rnn2fsa.loading.live.checking import OwnOutputs
from rnn2fsa.loading.live.forwards import (
    Call,
    Forward,
    ForwardModel,
    find_forward,
    look_like_probabilities,
)
from rnn2fsa.loading.live.module_calls import input_sizes, module_calls
from rnn2fsa.loading.options import Assumption, Change, ModelOptions

_ARCHITECTURE = {"nonlinearity", "pooling", "head_activation", "order"}


class Runnable:
    def __init__(
        self,
        holds: str,
        calls: Callable[[list[int]], Iterable[Call]],
        sizes: list[int],
        contents: Contents | None,
        remedy: str,
    ) -> None:
        self._holds, self._calls, self._sizes = holds, calls, sizes
        self._contents, self._remedy = contents, remedy
        self._forwards: dict[int | None, Forward] = {}
        self._matching: list[Change] | None = None

    def read(self, options: ModelOptions, words: WordList | None) -> Reading:
        if options.embedding is not None and options.embedding != "one-hot":
            raise InputError("it is run as it is, so it takes no --embedding. Wrap it instead.")
        forward = self._forward(options)
        call, beside = forward.call, self._contents.beside if self._contents else {}
        inputs = Inputs(call.rows, call.one_hot, self._padding_row(call.rows), beside)
        feeding, assumptions = choose_feeding(inputs, options, words)

        block = call.probe(32, options.pad_to or 7)
        outputs = forward(block)
        shown = call.gives_probabilities(block[: 2 if call.batched else 1])
        probabilities = look_like_probabilities(outputs) if shown is None else shown
        if options.scores is None and shown is not None:
            options = replace(options, scores="probabilities" if shown else "logits")
        elif options.scores is not None:
            probabilities = options.scores == "probabilities"
        decision, of_decision = decide(outputs.shape[1], probabilities, options, beside, feeding)
        own = ForwardModel(feeding, decision, forward)
        assumptions += of_decision
        if forward.last_step:
            assumptions.append(Assumption("the answer is the output at the last step"))
        found = {"holds": self._holds, "called": call.text}

        if reading := self._checked_reading(own, options, words):
            found = reading.found | found | {"checked": "our outputs equal its own on test words"}
            return replace(reading, assumptions=assumptions, found=found, doubt="")
        if not own.can_answer(()):
            answer = "reject" if own.classes[0] is False else own.classes[0]
            text = f"the empty word, which it cannot take, gives {answer} (--ignore-empty)"
            assumptions.append(Assumption(text))
        return Reading(own, assumptions, decision, found, feeding=feeding)

    def _forward(self, options: ModelOptions) -> Forward:
        if options.pad_to not in self._forwards:
            plain = ModelOptions(recurrent=options.recurrent, unused=options.unused)
            sizes = [r.feeding.rows for _, r in self._readings(plain, None, 1) if r.feeding]
            sizes += self._sizes
            if options.alphabet is not None:
                count = len(given_symbols(options.alphabet))
                sizes = [*sorted(sizes, key=lambda size: size != count), count]
            if not sizes:
                raise InputError("it does not show how many symbols it reads. Give --alphabet.")
            calls = self._calls(list(dict.fromkeys(sizes)))
            self._forwards[options.pad_to] = find_forward(calls, options.pad_to, self._remedy)
        return self._forwards[options.pad_to]

    def _padding_row(self, rows: int) -> int | None:
        for module in self._contents.modules.values() if self._contents else ():
            if module.kind == "Embedding" and module.attributes["num_embeddings"] == rows:
                row: int | None = module.attributes["padding_idx"]
                return row
        return None

    def _readings(
        self, options: ModelOptions, words: WordList | None, most: int | None = None
    ) -> Iterator[tuple[Change, Reading]]:
        if contents := self._contents:
            every = candidates(lambda o: read_contents(contents, o, words), options, _ARCHITECTURE)
            yield from islice(every, most)

    def _checked_reading(
        self, own: ForwardModel, options: ModelOptions, words: WordList | None
    ) -> Reading | None:
        """Which architecture matches is found once; each feeding is checked anew."""
        if self._matching == []:
            return None
        # We hold the outputs before the module's last sigmoid or softmax.
        options = replace(options, scores=None) if own.decision.probabilities else options
        if own.feeding.numbered:
            unused = set(range(own.feeding.rows)) - set(own.feeding.symbol_rows)
            options = replace(options, reserved=sorted(unused))
        readings = self._readings(options, words)
        if self._matching:
            readings = self._readings(replace(options, **self._matching[0]), words, 1)
        self._matching, truths = self._matching or [], OwnOutputs(own)
        for change, reading in readings:
            if reading.feeding and _same_rows(reading.feeding, own.feeding) and truths.fit(reading):
                self._matching = self._matching or [change]
                _replay_by(own, reading)
                return reading
        return None


def runnable_module(module: nn.Module, beside: dict[str, Any]) -> Runnable:
    """`beside` is what was saved with its weights, such as a vocabulary."""
    if isinstance(module, nn.RNNBase | nn.RNNCellBase):
        raise InputError("it is a recurrent layer with no head. Give the module that holds both.")
    try:
        contents: Contents | None = find_contents(module, "torch")
    except InputError:
        contents = None
    if contents:
        contents.beside |= beside
    remedy = "Wrap it in a module whose forward takes (words, length) indices and gives scores."
    return Runnable(
        f"live module ({type(module).__name__})",
        lambda sizes: module_calls(module, sizes),
        input_sizes(module),
        contents,
        remedy,
    )


def _same_rows(first: Feeding, second: Feeding) -> bool:
    return replace(first, pad_row=0) == replace(second, pad_row=0) and (
        not first.pad_to or first.pad_row == second.pad_row
    )


def _replay_by(own: ForwardModel, reading: Reading) -> None:
    ours = reading.model.replay

    def replay(word: Word) -> Output:
        return own.replay(word) if own.can_answer(word) else ours(word)

    reading.model.replay = replay  # type: ignore[method-assign]
