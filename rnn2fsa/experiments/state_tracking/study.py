"""Which cell learns to track which state, what its automaton is, and at what length it fails.

The tasks are those of Liu et al. 2023, Delétang et al. 2023 and Merrill et al. 2024.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.machines import Automaton
from rnn2fsa.budget import Budget
from rnn2fsa.experiments.protocol import (
    Column,
    Drawing,
    Plot,
    Results,
    ResultTable,
    Run,
    Series,
    Setup,
)
from rnn2fsa.experiments.runner import Case, Plan, Study, Trial
from rnn2fsa.extraction.finite.result import Extraction
from rnn2fsa.files import make_folder
from rnn2fsa.languages.grammar import load_grammar
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.networks.traced.classifier import CELLS
from rnn2fsa.workflows.extract import extract
from rnn2fsa.workflows.train import train
from rnn2fsa.workflows.verify import verify

_TASKS = ("flipflop", "parity", "sum3", "sum5", "cycle5", "s3", "a5", "s5")
_MODELS = ("gru", "lstm", *CELLS)
_GOOD_ACCURACY = 0.9
_WORDS = 1000
_MOST_STATES_DRAWN = 12


@dataclass(frozen=True, kw_only=True)
class _Preset:
    size: int
    layers: int
    steps: int
    trained_length: int
    tested_length: int
    queries: int  # for each extraction
    seconds: float  # for each verification


_preset = partial(_Preset, layers=1, trained_length=16, tested_length=4096)
_PRESETS = {
    "smoke": _preset(size=8, steps=60, tested_length=64, queries=5000, seconds=0.5),
    "quick": _preset(size=16, steps=1500, queries=200_000, seconds=3),
    "standard": _preset(size=64, steps=4000, queries=2_000_000, seconds=10),
    "paper": _preset(
        size=256, layers=2, steps=50_000, trained_length=40, queries=20_000_000, seconds=60
    ),
}
_COLUMNS = (
    Column("task", "task"),
    Column("model", "cell"),
    Column("accuracy", "accuracy", "share"),
    Column("long_accuracy", "on long words", "share"),
    Column("baseline", "baseline", "share"),
    Column("fails_at", "fails at", "count"),
    Column("rule", "the rule"),
    Column("verdict", "verified"),
)


def _plan(setup: Setup) -> Plan:
    cases = [Case(task, model, _measure) for task in setup.tasks for model in setup.models]
    return Plan(cases, partial(_report, _PRESETS[setup.preset]))


def _measure(trial: Trial) -> Run:
    preset, seed = _PRESETS[trial.setup.preset], trial.setup.seed
    truth = load_grammar(trial.task).automaton
    assert truth is not None
    network = _trained(trial, preset)
    accuracies, baselines = _by_length(network, truth, preset.tested_length, seed)
    failing = np.flatnonzero(accuracies < _GOOD_ACCURACY)
    lengths = 2 ** np.arange(preset.tested_length.bit_length())
    trial.show("extracting")
    found = extract(network, budget=Budget(queries=preset.queries), seed=seed)
    assert isinstance(found, Extraction)
    rule = found.rule.automaton
    is_exact = rule.separating_word(truth) is None
    if rule.size <= _MOST_STATES_DRAWN:
        caption = f"The rule of {trial.model} on {trial.task}"
        trial.found.drawings.append(Drawing(trial.name, caption, rule))
    trial.show("verifying")
    checked = verify(network, truth, budget=Budget(seconds=preset.seconds), seed=seed)
    shortest = min(map(len, checked.counterexamples), default=None)
    return {
        "accuracy": float(accuracies[preset.trained_length - 1]),
        "long_accuracy": float(accuracies[-1]),
        "baseline": float(baselines[preset.trained_length - 1]),
        "fails_at": int(failing[0]) + 1 if len(failing) else None,
        "by_length": [[int(n), float(accuracies[n - 1]), float(baselines[n - 1])] for n in lengths],
        "states": rule.size,
        "exact": is_exact,
        "rule": "exact" if is_exact else f"another, of size {rule.size:,}",
        "shortest_fault": shortest,
        "verdict": checked.verdict if shortest is None else f"wrong at length {shortest:,}",
    }


def _trained(trial: Trial, preset: _Preset) -> Stepper:
    checkpoint = make_folder(trial.workspace) / "network.pt"
    trained = train(
        trial.task,
        output=checkpoint,
        cell=trial.model,
        size=preset.size,
        layers=preset.layers,
        max_length=preset.trained_length,
        steps=preset.steps,
        seed=trial.setup.seed,
        device=trial.setup.device,
        progress=lambda check: trial.show(f"training, step {check.step:,}"),
    )
    with trial.writing(f"{trial.name}.pt") as path:
        path.write_bytes(checkpoint.read_bytes())
    assert isinstance(trained.network, Stepper)
    return trained.network


def _by_length(
    network: Stepper, truth: Automaton, longest: int, seed: int
) -> tuple[Floats, Floats]:
    """From length 1, the accuracy on uniformly random words, and that of the commonest answer."""
    rng = np.random.default_rng([seed, 1])
    wanted = np.array([network.classes.index(output) for output in truth.outputs])
    hidden, states = network.initial_states(_WORDS), np.full(_WORDS, truth.initial)
    accuracies, baselines = np.zeros((2, longest))
    for position in range(longest):
        symbols = rng.integers(len(truth.alphabet), size=_WORDS)
        hidden, states = network.step(hidden, symbols), truth.transitions[states, symbols]
        accuracies[position] = np.mean(network.read(hidden).argmax(axis=1) == wanted[states])
        baselines[position] = np.bincount(wanted[states]).max() / _WORDS
    return accuracies, baselines


def _report(preset: _Preset, runs: list[Run]) -> Results:
    learned = sum(run["accuracy"] >= _GOOD_ACCURACY for run in runs)
    lasting = sum(run["fails_at"] is None for run in runs)
    note = (
        f"Accuracy is on {_WORDS:,} random words of {preset.trained_length} symbols, the longest "
        f"trained on, and long words have {preset.tested_length:,}. The baseline is the commonest "
        f"answer. A network fails at the first length where its accuracy is below "
        f"{_GOOD_ACCURACY:.0%}. The length of a wrong word is that of the shortest one found."
    )
    tasks = dict.fromkeys(run["task"] for run in runs)
    return Results(
        summary=f"Of {len(runs)} networks, {learned} learn their task at the training length, "
        f"{lasting} keep it up to {preset.tested_length:,} symbols, and "
        f"{sum(run['verdict'] == 'proved' for run in runs)} are proved for every length.",
        runs=runs,
        tables=[ResultTable("State tracking", _COLUMNS, runs, note)],
        plots=[_plot(task, [run for run in runs if run["task"] == task]) for task in tasks],
    )


def _plot(task: str, runs: list[Run]) -> Plot:
    lengths, _, baselines = zip(*runs[0]["by_length"], strict=True)
    places = range(len(lengths))
    series = [Series(run["model"], places, [row[1] for row in run["by_length"]]) for run in runs]
    return Plot(
        name=f"{task}-by-length",
        caption=f"Accuracy on {task}, by the length of the word",
        x_label="length",
        y_label="accuracy",
        series=[*series, Series("commonest answer", places, baselines, is_control=True)],
        x_names=[str(length) for length in lengths],
    )


STUDY = Study(tasks=_TASKS, models=_MODELS, plan=_plan, reads_data=False)
