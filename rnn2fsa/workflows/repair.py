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
from rnn2fsa.interrupts import on_interrupt, uninterrupted
from rnn2fsa.languages.grammar import GrammarLike
from rnn2fsa.loading.opening import OpenedModel, Source
from rnn2fsa.loading.writing import has_layout, read_back, tied_arrays, write_like, write_traced
from rnn2fsa.networks.padded import fed_network, padded_like, unpadded
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from rnn2fsa.networks.traced.network import TracedNetwork
from rnn2fsa.verification import shares
from rnn2fsa.verification.checker.bounds import Bounded, fingerprint
from rnn2fsa.verification.checker.set_network import arrays_of
from rnn2fsa.verification.decide import Verification, decide
from rnn2fsa.verification.problem import Scope, VerificationProblem
from rnn2fsa.verification.repair.loop import RepairLoop, TuningRound
from rnn2fsa.verification.repair.measuring import (
    LONG,
    SHORT,
    Errors,
    affordable_words,
    constant_error,
    errors_on,
)
from rnn2fsa.verification.repair.tunable import Tunable, TunableGraph, TunableStack
from rnn2fsa.workflows.verify import check_limits, open_for_proofs, scope_for, steppable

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
    interrupted: bool
    seconds: float


def repair(
    model: Source | OpenedModel,
    against: GrammarLike,
    *,
    output: PathLike | None = None,
    ignore_empty: bool = False,
    budget: Budget = DEFAULT_BUDGET,
    seed: int = 0,
    progress: Callable[[TuningRound], None] | None = None,
    **reading: Any,
) -> Repaired:
    """Tune a copy of the network, and save it to `output` in the layout of the model's file."""
    check_limits(budget, seed)
    if output is not None:
        refuse_overwriting(check_writable(output), model, against, *reading.values())
    meter = start_clock(budget)
    opened = open_for_proofs(model, meter, **reading)
    scope = scope_for(opened.model, against, ignore_empty=ignore_empty)
    return repair_opened(opened, scope, output, meter, seed, progress)


def start_clock(budget: Budget) -> Meter:
    torch.optim.Adam([torch.zeros(1)])  # imports for seconds, so before the clock starts
    return Meter(budget)


def repair_opened(
    opened: OpenedModel,
    scope: Scope,
    output: PathLike | None,
    meter: Meter,
    seed: int,
    progress: Callable[[TuningRound], None] | None,
) -> Repaired:
    """A first Ctrl-C ends the tuning, and keeps the best network if any beats the original."""
    original = steppable(opened.model, "Repair covers")
    if scope.claim is None:
        raise InputError(
            f"{scope.against.name} is context-free, and repair needs an automaton's states. "
            "Give a regex or an automaton, such as one that bounds the nesting."
        )
    if output is not None and Path(output).suffix.lower() == ".onnx":
        raise InputError(f"Cannot write {output} as ONNX. Write a .pt or .safetensors file.")
    tunable = _tunable(opened, original)
    _as_written(opened, original, output)  # a layout that can't be written fails now

    def react() -> None:
        if meter.interrupted:
            raise KeyboardInterrupt
        meter.interrupt()

    with on_interrupt(react):
        result = _repaired(
            opened, tunable, VerificationProblem(original, scope), output, meter, seed, progress
        )
    if result.interrupted and not result.steps:
        raise KeyboardInterrupt
    if output is not None:
        with uninterrupted():
            _write(opened, result.network, Path(output))
    return result


def _repaired(
    opened: OpenedModel,
    tunable: Tunable,
    problem: VerificationProblem,
    output: PathLike | None,
    meter: Meter,
    seed: int,
    progress: Callable[[TuningRound], None] | None,
) -> Repaired:
    def assessed(errors: list[Errors], verification: Verification) -> Assessment:
        short, long = (error.rate for error in errors)
        return Assessment(short, long, replace(verification, assumptions=opened.assumptions))

    def verified(network: Bounded, seconds: float, **hints: Any) -> Verification:
        share = Meter(Budget(seconds=max(seconds, shares.SECONDS_FOR_ANY_VERDICT)))
        if seconds > shares.SECONDS_FOR_ANY_VERDICT and not meter.exhausted:
            share = meter.part(min(seconds / meter.seconds_left, 1))
        return decide(
            VerificationProblem(network, problem.scope, share), seed=seed, thorough=False, **hints
        )

    assert isinstance(problem.model, Bounded)
    network, seconds, began = problem.model, meter.seconds_left, meter.seconds
    rng = np.random.default_rng([seed, 2])
    tests = affordable_words(problem, _TEST_WORDS, max(shares.TEST_WORDS * seconds, 0), rng)
    errors = [errors_on(problem, network, words) for words in tests]
    kept = shares.KEPT_FOR_LAST_VERDICT if network.reference is None else shares.KEPT_FOR_OWN_CODE
    reserve = meter.seconds - began + kept * seconds  # to measure again, and to verify
    before = assessed(errors, verified(network, shares.FIRST_VERDICT * seconds))
    steps, relapses, checked = 0, WordBatch.of([]), None
    last: Verification | None = before.verification
    if before.verification.verdict != "proved" and meter.seconds_left > reserve:
        loop = RepairLoop(
            tunable, problem, meter.part(1 - reserve / meter.seconds_left), seed, progress
        )
        if result := loop.run(before.verification):
            tuned, best = result
            network, steps, last = _as_written(opened, tuned, output), best.steps, best.verification
            if fingerprint(network) != fingerprint(tuned) or (last and last.verdict == "undecided"):
                last = None  # a round's verdict had little time
            elif last and last.certificate and network.reference:
                checked, last = last.certificate, None
            errors = [errors_on(problem, network, words) for words in tests]
            relapses = errors_on(problem, network, loop.counterexamples).words  # later rounds' too
    # Tuning is over, so the test words may now serve as counterexamples.
    wrong = WordBatch.join([relapses, *(error.words for error in errors)])
    if last is None or (len(wrong) and last.verdict != "differs"):
        left = 0 if meter.interrupted else meter.seconds_left
        last = verified(network, left, known=wrong, checked=checked)
    return Repaired(
        network=network,
        before=before,
        after=assessed(errors, last),
        short_words=len(tests[0]),
        long_words=len(tests[1]),
        baseline_short_error=constant_error(problem, tests[0]),
        baseline_long_error=constant_error(problem, tests[1]),
        steps=steps,
        interrupted=meter.interrupted,
        seconds=meter.seconds,
    )


def _tunable(opened: OpenedModel, original: Bounded) -> Tunable:
    network = fed_network(original)
    if isinstance(network, TracedNetwork):
        if not network.graph.parameter_count:
            raise InputError(
                "The model has no parameters to tune. Give the module that holds them."
            )
        return TunableGraph(network)
    plain = unpadded(original)
    assert isinstance(plain, RecurrentNetwork)
    every = [[array] for array in arrays_of(plain.weights) if array is not None]
    return TunableStack(network, tied_arrays(opened) if has_layout(opened) else every)


def _as_written(opened: OpenedModel, network: Bounded, output: PathLike | None) -> Bounded:
    """The network as it comes back from a file, which is what the user will get."""
    is_module = isinstance(unpadded(network), TracedNetwork) and opened.model.reference is not None
    if output is None and not (has_layout(opened) or is_module):
        return network
    with tempfile.TemporaryDirectory() as folder:
        _write(opened, network, path := Path(folder, Path(output or "model.pt").name))
        return padded_like(network, read_back(opened, unpadded(network), path))


def _write(opened: OpenedModel, tuned: Bounded, path: Path) -> None:
    network = unpadded(tuned)
    if isinstance(network, TracedNetwork):
        write_traced(opened, network, path)
    else:
        write_like(opened, network.weights, path)
