"""Models that can be run: live modules, ONNX graphs and Keras files.

Their own forward pass is the truth. A faster copy, which can be stepped and proved, is used only
where it passes `CopyCheck`; otherwise they stay black boxes.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace

from rnn2fsa.errors import InputError
from rnn2fsa.languages.word_files import WordList
from rnn2fsa.loading.files.vocabulary import given_symbols
from rnn2fsa.loading.inference.decisions import decide
from rnn2fsa.loading.inference.feeding import Inputs, choose_feeding
from rnn2fsa.loading.inference.reading import Reading
from rnn2fsa.loading.live.forwards import (
    Call,
    Forward,
    ForwardModel,
    find_forward,
    look_like_probabilities,
)
from rnn2fsa.loading.options import ONE_HOT, Assumption, ModelOptions, Undecided


class Runnable(ABC):
    holds: str  # what it is, for `inspect`
    remedy: str  # where no way to call it works

    def __init__(self) -> None:
        self._forwards: dict[int | None, Forward] = {}

    @abstractmethod
    def sizes(self, options: ModelOptions) -> list[int]:
        """Guesses at the number of input rows, likeliest first."""

    @abstractmethod
    def calls(self, sizes: list[int]) -> Iterable[Call]:
        """The ways in which it might be called."""

    @abstractmethod
    def copy(
        self, own: ForwardModel, options: ModelOptions, words: WordList | None
    ) -> Reading | str:
        """A copy that passed the check and has `own` as its reference, or why there is none."""

    def inputs(self, call: Call, options: ModelOptions) -> Inputs:
        return Inputs(call.rows, call.one_hot)

    def fixed_length(self) -> int | None:
        """The one length of input that it takes, if its file says so."""
        return None

    def read(self, options: ModelOptions, words: WordList | None) -> Reading:
        if options.embedding not in (None, ONE_HOT):
            raise InputError("it is run as it is, so it takes no --embedding. Wrap it instead.")
        forward = self._forward(options)
        call, inputs = forward.call, self.inputs(forward.call, options)
        feeding, assumptions = choose_feeding(inputs, options, words)
        room = feeding.pad_to - len(feeding.start_rows + feeding.end_rows)
        if room > 0 and options.cut_to is None and not forward.takes(feeding.pad_to + 1):
            options, feeding = replace(options, cut_to=room), replace(feeding, cut_to=room)
            text = f"a word of over {room:,} symbols, which it cannot take, is cut there (--cut-to)"
            assumptions.append(Assumption(text))

        block = call.probe(32, forward.probe_length)
        outputs = forward(block)
        shown = call.gives_probabilities(block[: 2 if call.batched else 1])
        probabilities = look_like_probabilities(outputs) if shown is None else shown
        if options.scores is None and shown is not None:
            options = replace(options, scores="probabilities" if shown else "logits")
        elif options.scores is not None:
            probabilities = options.scores == "probabilities"
        width = outputs.shape[1]
        decision, of_decision = decide(width, probabilities, options, inputs.beside, feeding)
        own = ForwardModel(feeding, decision, forward, width, probabilities)
        assumptions += of_decision
        if forward.last_step:
            assumptions.append(Assumption("the answer is the output at the last step"))
        found = {"holds": self.holds, "called": call.text}

        copy = "it is fed backwards" if feeding.backward else self.copy(own, options, words)
        if not own.can_answer(()):
            answer = (copy.model if isinstance(copy, Reading) else own).run(())
            named = ("reject", "accept")[answer] if isinstance(answer, bool) else answer
            text = f"the empty word, which it cannot take, gives {named} (--ignore-empty)"
            assumptions.append(Assumption(text))
        if isinstance(copy, Reading):
            checked = {"checked": "our outputs equal its own on test words"}
            found = {"holds": self.holds} | copy.found | found | checked
            return replace(copy, assumptions=assumptions, found=found, doubt="")
        return Reading(own, assumptions, decision, found | {"obstacle": copy}, feeding=feeding)

    def _forward(self, options: ModelOptions) -> Forward:
        if options.pad_to not in self._forwards:
            sizes = self.sizes(options)
            if options.alphabet is not None:
                count = len(given_symbols(options.alphabet))
                sizes = [*sorted(sizes, key=lambda size: size != count), count]
            if not sizes:
                raise InputError("it does not show how many symbols it reads. Give --alphabet.")
            calls = self.calls(list(dict.fromkeys(sizes)))
            try:
                self._forwards[options.pad_to] = find_forward(calls, options.pad_to, self.remedy)
            except InputError:
                if (length := self.fixed_length()) and options.pad_to != length:
                    raise _needs_padding(length) from None
                raise
        return self._forwards[options.pad_to]


def _needs_padding(length: int) -> Undecided:
    return Undecided(
        f"it takes exactly {length:,} symbols, and does not say how a shorter word is padded. "
        f"Give --pad-to {length} with --pad-side left or right, or labelled --words.",
        ({"pad_to": length, "pad_side": side} for side in ("right", "left")),
    )
