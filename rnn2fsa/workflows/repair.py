"""Fine-tune a network until it keeps to a regular language."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import Budget, Meter
from rnn2fsa.display import Displayed
from rnn2fsa.errors import InputError
from rnn2fsa.files import PathLike, check_writable, refuse_overwriting
from rnn2fsa.languages.grammar import GrammarLike, load_grammar
from rnn2fsa.loading.live.traced_copies import answering_to_module
from rnn2fsa.loading.opening import OpenedModel, Source
from rnn2fsa.loading.writing import stored_arrays, write_like, write_traced
from rnn2fsa.networks.traced.network import TracedNetwork
from rnn2fsa.verification.checker.bounds import Bounded
from rnn2fsa.verification.checker.set_network import arrays_of
from rnn2fsa.verification.decide import Verification, decide
from rnn2fsa.verification.question import Question
from rnn2fsa.verification.repair.loop import (
    LONG,
    SHORT,
    Errors,
    Mending,
    Round,
    constant_error,
    errors_on,
    words_around,
)
from rnn2fsa.verification.repair.tunable import Tunable, TunableGraph, TunableStack
from rnn2fsa.workflows.verify import check_limits, open_for_proofs, steppable

DEFAULT_BUDGET = Budget(seconds=170)

_TEST_WORDS = {SHORT: 10_000, LONG: 4_000}


@dataclass(frozen=True)
class Assessment:
    """The errors are against the language, on words that played no part in the repair."""

    short_error: float
    long_error: float
    verification: Verification


@dataclass(frozen=True, kw_only=True)
class Repaired(Displayed):
    network: Bounded
    before: Assessment
    after: Assessment
    short_words: int  # how many the errors were measured on
    long_words: int
    baseline_short_error: float  # of the best constant answer
    baseline_long_error: float
    steps: int  # 0 if the weights are unchanged
    seconds: float


def repair(
    model: Source | OpenedModel,
    against: GrammarLike,
    *,
    output: PathLike | None = None,
    ignore_empty: bool = False,
    budget: Budget = DEFAULT_BUDGET,
    seed: int = 0,
    progress: Callable[[Round], None] | None = None,
    **reading: Any,
) -> Repaired:
    """Tune a copy of the network, and save it to `output` in the layout of the model's file."""
    check_limits(budget, seed)
    if output is not None:
        refuse_overwriting(check_writable(output), model, against, *reading.values())
        if Path(output).suffix.lower() == ".onnx":
            raise InputError(f"Cannot write {output} as ONNX. Write a .pt or .safetensors file.")
    opened = open_for_proofs(model, **reading)
    original = steppable(opened.model, "Repair covers")
    grammar = load_grammar(against, alphabet=original.alphabet)
    if grammar.automaton is None:
        raise InputError(
            f"{grammar.name} is context-free, and repair needs an automaton's states. "
            "Give a regex or an automaton, such as one that bounds the nesting."
        )
    tunable = _tunable(opened, original, is_written=output is not None)
    if output is not None:
        with tempfile.TemporaryDirectory() as folder:  # a layout that can't be written fails now
            _write(opened, original, Path(folder, Path(output).name))

    def ask(network: Bounded) -> Question:
        return Question(network, grammar, ignore_empty=ignore_empty)

    def verified(network: Bounded, limit: float, known: WordBatch | None = None) -> Verification:
        share = Meter(Budget(seconds=max(limit, 0.1)))
        return decide(
            Question(network, grammar, share, ignore_empty=ignore_empty),
            seed=seed,
            known=known,
            thorough=False,
        )

    def assessed(errors: list[Errors], verification: Verification) -> Assessment:
        short, long = (error.rate for error in errors)
        return Assessment(short, long, replace(verification, assumptions=opened.assumptions))

    torch.optim.Adam([torch.zeros(1)])  # imports for seconds, so before the clock starts
    meter, question = Meter(budget), ask(original)
    seconds = meter.seconds_left
    tests = _test_words(question, original, seconds / 20, seed)
    errors = [errors_on(question, original, words) for words in tests]
    reserve = meter.seconds + seconds / 30  # to measure again, and to verify
    before = assessed(errors, verified(original, seconds / 10))
    network, steps, relapses = original, 0, WordBatch.of([])
    last: Verification | None = before.verification
    if before.verification.verdict != "proved" and meter.seconds_left > reserve:
        share = Meter(Budget(seconds=max(meter.seconds_left - reserve, 1e-3)))
        mending = Mending(tunable, question, share, seed, progress)
        if result := mending.run(before.verification):
            network, steps, last = result[0], result[1].steps, result[1].verification
            if isinstance(network, TracedNetwork) and isinstance(original, TracedNetwork):
                network = answering_to_module(network, original)
            errors = [errors_on(question, network, words) for words in tests]
            relapses = ask(network).wrong(mending.counterexamples)  # later rounds' too
    # Tuning is over, so the test words may now serve as counterexamples.
    wrong = WordBatch.join([relapses, *(error.words for error in errors)])
    if last is None or (len(wrong) and last.verdict != "differs"):
        last = verified(network, meter.seconds_left, wrong)
    after = assessed(errors, last)
    if output is not None:
        _write(opened, network, Path(output))
    return Repaired(
        network=network,
        before=before,
        after=after,
        short_words=len(tests[0]),
        long_words=len(tests[1]),
        baseline_short_error=constant_error(question, tests[0]),
        baseline_long_error=constant_error(question, tests[1]),
        steps=steps,
        seconds=meter.seconds,
    )


def _tunable(opened: OpenedModel, network: Bounded, is_written: bool) -> Tunable:
    if isinstance(network, TracedNetwork):
        if not network.graph.parameter_count:
            raise InputError(
                "The model has no parameters to tune. Give the module that holds them."
            )
        return TunableGraph(network)
    every = [array for array in arrays_of(network.weights) if array is not None]
    return TunableStack(network, stored_arrays(opened) if is_written else every)


def _write(opened: OpenedModel, network: Bounded, path: Path) -> None:
    if isinstance(network, TracedNetwork):
        write_traced(opened, network, path)
    else:
        write_like(opened, network.weights, path)


def _test_words(question: Question, network: Bounded, seconds: float, seed: int) -> list[WordBatch]:
    """Short and long words, and fewer of them for a network that is too slow to read them all."""
    rng, probe = np.random.default_rng([seed, 2]), WordBatch.of_rows(np.zeros((48, 25), np.int32))
    network.classify(probe.take(slice(1)))  # the first call is slow
    meter = Meter()
    network.classify(probe)
    symbols = sum(count * lengths[len(lengths) // 2] for lengths, count in _TEST_WORDS.items())
    share = min(seconds / (meter.seconds * symbols / len(probe.symbols)), 1)
    return [
        words_around(question, int(share * n), lengths, rng) for lengths, n in _TEST_WORDS.items()
    ]
