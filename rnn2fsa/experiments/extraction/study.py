"""Train networks on known languages, extract from them, and compare the result with the truth."""

import json
import shutil
import time
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import DFA, Automaton
from rnn2fsa.budget import Budget, Meter
from rnn2fsa.experiments.protocol import Column, Drawing, Results, ResultTable, Run, Setup
from rnn2fsa.experiments.runner import Case, Plan, Study, Trial
from rnn2fsa.extraction.finite.result import Extraction
from rnn2fsa.extraction.stopping import replayed
from rnn2fsa.files import make_folder, write_atomically
from rnn2fsa.languages.grammar import Grammar, load_grammar
from rnn2fsa.languages.sampling import balanced
from rnn2fsa.loading.opening import load_model
from rnn2fsa.networks.protocol import Model
from rnn2fsa.search.comparison import Comparison
from rnn2fsa.search.families import find_families
from rnn2fsa.workflows.extract import extract
from rnn2fsa.workflows.train import train

_LONGEST_TRAINED = {"random": 20, "lists": 30, "parens": 30, "email": 30}
_LARGEST_DRAWN = 40
_EXAMPLES = 2000
_VERBS = ("rejects", "accepts")
_FAMILY_BUDGET = Budget(queries=200_000)


@dataclass(frozen=True, kw_only=True)
class _Preset:
    shapes: tuple[tuple[int, int], ...]  # the random DFAs' states and symbols
    dfas: int  # of each shape
    random_sizes: tuple[int, ...]
    size: int  # for the other tasks
    layers: int
    steps: int
    budget: Budget  # for each extraction


_SHAPES = tuple(product((5, 10), (3, 5)))
_PRESETS = {
    "smoke": _Preset(
        shapes=((3, 2),),
        dfas=1,
        random_sizes=(16,),
        size=16,
        layers=1,
        steps=150,
        budget=Budget(queries=30_000),
    ),
    "quick": _Preset(
        shapes=_SHAPES,
        dfas=1,
        random_sizes=(50,),
        size=50,
        layers=1,
        steps=2500,
        budget=Budget(seconds=10),
    ),
    "standard": _Preset(
        shapes=_SHAPES,
        dfas=2,
        random_sizes=(50,),
        size=100,
        layers=1,
        steps=8000,
        budget=Budget(seconds=30),
    ),
    "paper": _Preset(
        shapes=_SHAPES,
        dfas=3,
        random_sizes=(50, 100, 500),
        size=100,
        layers=2,
        steps=20_000,
        budget=Budget(seconds=30),
    ),
}

_NETWORK = (Column("language", "language"), Column("network", "network"))
_TRAINING = (
    *_NETWORK,
    Column("accuracy", "accuracy", "share"),
    Column("baseline", "baseline", "share"),
    Column("tested", "words", "count"),
    Column("training_seconds", "time", "seconds"),
)
_EXTRACTION = (
    *_NETWORK,
    Column("language_states", "true states", "count"),
    Column("rule_states", "rule states", "count"),
    Column("verdict", "the rule is"),
    Column("short_error", "short error", "share"),
    Column("long_error", "long error", "share"),
    Column("extraction_seconds", "time", "seconds"),
)
_FAULTS = (*_NETWORK, Column("network_says", "it wrongly"), Column("wrong_text", "word"))
_FAMILIES = (
    *_NETWORK,
    Column("network_says", "it wrongly"),
    Column("regex", "words like"),
    Column("precision", "precision", "share"),
    Column("precision_words", "words", "count"),
    Column("share", "share", "share"),
    Column("share_faults", "faults", "count"),
)
_LADDERS = (*_NETWORK, Column("ladder_text", "states (depth)"))


def _plan(setup: Setup) -> Plan:
    preset, cases = _PRESETS[setup.preset], []
    for task in setup.tasks:
        languages, sizes = [task], preset.random_sizes if task == "random" else (preset.size,)
        if task == "random":
            drawn = product(preset.shapes, range(setup.seed, setup.seed + preset.dfas))
            languages = [f"random:{states}:{symbols}:{seed}" for (states, symbols), seed in drawn]
        for language, cell, size in product(languages, setup.models, sizes):
            name = f"{language.replace(':', '-')}-{cell}{preset.layers}x{size}"
            cases.append(Case(task, cell, partial(_measure, language, size), name))
    return Plan(
        cases, lambda runs: Results(summary=_summary(runs), runs=runs, tables=_tables(runs))
    )


def _measure(language: str, size: int, trial: Trial) -> Run:
    preset, seed, grammar = _PRESETS[trial.setup.preset], trial.setup.seed, load_grammar(language)
    network, training = _trained(grammar, size, trial)
    trial.show("extracting")
    began = time.perf_counter()
    examples = _examples(trial.task, grammar, seed)
    found = extract(network, words=examples, budget=preset.budget, seed=seed)
    assert isinstance(found, Extraction)
    seconds, faults = time.perf_counter() - began, _faults(found, grammar, network)
    run = {
        "language": language,
        "network": f"{trial.model} {preset.layers}×{size}",
        **training,
        "extraction_seconds": seconds,
        **_judged(found, grammar),
        **_shortest_fault(faults, grammar, network),
        "families": _families(faults, grammar, network, seed),
    }
    trial.found.drawings += _drawings(trial.name, run, found)
    return run


def _trained(grammar: Grammar, size: int, trial: Trial) -> tuple[Model, Run]:
    """By the public `train`, whose result waits in the workspace until the case is finished."""
    setup, preset = trial.setup, _PRESETS[trial.setup.preset]
    checkpoint, figures = make_folder(trial.workspace) / "network.pt", trial.workspace / "run.json"
    if not figures.exists():
        trained = train(
            grammar,
            output=checkpoint,
            cell=trial.model,
            size=size,
            layers=preset.layers,
            max_length=_LONGEST_TRAINED[trial.task],
            steps=preset.steps,
            seed=setup.seed,
            device=setup.device,
            progress=lambda check: trial.show(f"training, step {check.step:,}"),
        )
        run = {"accuracy": trained.accuracy, "baseline": trained.baseline}
        run |= {"tested": trained.tested, "training_seconds": trained.seconds}
        write_atomically(figures, json.dumps(run))
    with trial.writing(f"{trial.name}.pt") as path:
        shutil.copyfile(checkpoint, path)
    return load_model(checkpoint), json.loads(figures.read_text("utf-8"))


def nesting_depth(automaton: Automaton) -> int | None:
    """The depth to which it is just the balanced parentheses, if there is one."""
    depth = automaton.minimised().size - 2
    same = depth >= 0 and automaton.separating_word(_parentheses(automaton.alphabet, depth)) is None
    return depth if same else None


def _examples(task: str, grammar: Grammar, seed: int) -> list[Word] | None:
    """Words like the training words, where a language is too sparse to be met by chance."""
    if task not in ("lists", "email"):
        return None
    lengths = range(_LONGEST_TRAINED[task] + 1)
    return balanced(grammar, _EXAMPLES, lengths, np.random.default_rng([seed, 1]))


def _parentheses(alphabet: Alphabet, depth: int) -> DFA:
    def step(level: int, symbol: str) -> int:
        after = level + (symbol == "(") - (symbol == ")")
        return after if level >= 0 and after <= depth else -1

    return DFA.explore(alphabet, 0, step, lambda level: level == 0)


def _judged(found: Extraction, grammar: Grammar) -> Run:
    rule, truth = found.rule, grammar.automaton
    figures: Run = {
        "language_states": truth.minimised().size if truth else None,
        "rule_states": rule.states,
        "short_error": rule.short_error,
        "long_error": rule.long_error,
        "ladder": [rung.states for rung in found.ladder],
    }
    if truth is None:
        depths = [nesting_depth(rung.automaton) for rung in found.ladder]
        depth = nesting_depth(rule.automaton)
        rungs = zip(figures["ladder"], depths, strict=True)
        return figures | {
            "exact": False,
            "verdict": "another language" if depth is None else f"exact to depth {depth}",
            "depths": depths,
            "ladder_text": ", ".join(f"{n}" if d is None else f"{n} ({d})" for n, d in rungs),
        }
    exact = rule.automaton.separating_word(truth) is None
    on_ladder = any(rung.automaton.separating_word(truth) is None for rung in found.ladder)
    inexact = "another rung" if on_ladder else "another language"
    return figures | {"exact": exact, "verdict": "exact" if exact else inexact}


def _faults(found: Extraction, grammar: Grammar, network: Model) -> list[Word]:
    """The words that extraction points to on which the network leaves the language."""
    words = {fault.word for fault in found.faults}
    for rung in found.ladder:
        truth = grammar.automaton or _parentheses(grammar.alphabet, rung.states)
        words.add(rung.automaton.separating_word(truth) or ())
    answers = replayed(network, sorted(words, key=lambda word: (len(word), word)), Meter())
    return [word for word, answer in answers.items() if answer != grammar.run(word)]


def _shortest_fault(faults: list[Word], grammar: Grammar, network: Model) -> Run:
    if not faults:
        return {"wrong_on": None}
    return {
        "wrong_on": faults[0],
        "wrong_text": grammar.alphabet.format(faults[0]),
        "network_says": _VERBS[bool(network.replay(faults[0]))],
    }


def _families(faults: list[Word], grammar: Grammar, network: Model, seed: int) -> list[Run]:
    """Against the true language, where that is regular."""
    if grammar.automaton is None:
        return []
    comparison = Comparison.of(grammar.automaton, network, Meter(_FAMILY_BUDGET))
    known = WordBatch.encode(comparison.alphabet, faults)
    return [
        {**family.to_dict(), "network_says": _VERBS[bool(family.network)]}
        for family in find_families(comparison, known, np.random.default_rng(seed))
    ]


def _drawings(name: str, run: Run, found: Extraction) -> list[Drawing]:
    title = f"{run['language']}, {run['network']}"
    drawings = [Drawing(name, f"{title}: the rule ({run['verdict']})", found.rule.automaton)]
    for rung, depth in zip(found.ladder, run.get("depths", ()), strict=False):
        if depth and rung is not found.rule:
            drawings.append(
                Drawing(f"{name}-depth{depth}", f"{title}: depth {depth}", rung.automaton)
            )
    return [drawing for drawing in drawings if drawing.automaton.size <= _LARGEST_DRAWN]


def _summary(runs: list[Run]) -> str:
    regular = [run for run in runs if run["language_states"]]
    exact, wrong = sum(r["exact"] for r in regular), sum(r["wrong_on"] is not None for r in runs)
    recovered = f"The rule is the training language for {exact} of {len(regular)} networks. "
    return (
        f"{recovered if regular else ''}"
        f"Extraction showed a word that the network gets wrong for {wrong} of {len(runs)}."
    )


def _named(run: Run) -> Run:
    return {column.key: run[column.key] for column in _NETWORK}


def _tables(runs: list[Run]) -> list[ResultTable]:
    tables = [
        ResultTable(
            "Training", _TRAINING, runs, "On new words of up to twice the training length."
        ),
        ResultTable("Extraction", _EXTRACTION, runs, "Errors are the rule's, against the network."),
        ResultTable(
            "Where the network itself is wrong",
            _FAULTS,
            [run for run in runs if run["wrong_on"] is not None],
            "The shortest word that extraction pointed to, replayed on the network.",
        ),
        ResultTable(
            "Families of faults",
            _FAMILIES,
            [family | _named(run) for run in runs for family in run["families"]],
            "Precision is the part of new words from the regex that the network gets wrong. "
            "Share is the part of newly sampled faults that the regex matches.",
        ),
        ResultTable(
            "The ladder for parentheses",
            _LADDERS,
            [run for run in runs if "depths" in run],
            "A rung has a depth if it is exactly the balanced words that nest no deeper.",
        ),
    ]
    return [table for table in tables if table.rows]


STUDY = Study(tasks=tuple(_LONGEST_TRAINED), models=("gru", "lstm"), plan=_plan, reads_data=False)
