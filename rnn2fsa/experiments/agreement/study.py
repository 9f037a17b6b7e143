"""Train each network, test it, and save it as a teacher."""

import math
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, product

import numpy as np

from rnn2fsa.errors import InputError
from rnn2fsa.experiments.agreement import reporting
from rnn2fsa.experiments.agreement.corpus import ATTRACTORS, NATURAL, AgreementCorpus, load_corpus
from rnn2fsa.experiments.agreement.examples import Examples
from rnn2fsa.experiments.agreement.items import Item, is_clear
from rnn2fsa.experiments.agreement.training import (
    Grammaticality,
    LanguageModelling,
    Number,
    Objective,
    Recipe,
)
from rnn2fsa.experiments.protocol import Results, Run, Setup
from rnn2fsa.experiments.runner import Case, Plan, Study, Trial
from rnn2fsa.experiments.text.fitting import train
from rnn2fsa.experiments.text.saving import Teaching, save_teacher
from rnn2fsa.experiments.text.teachers import draw_rule
from rnn2fsa.networks.recurrent.classifier import Shape
from rnn2fsa.networks.training.optimisers import MuonWithAdam
from rnn2fsa.networks.training.trainer import seeded

_TASKS: dict[str, type[Objective]] = {
    "number": Number,
    "grammaticality": Grammaticality,
    "language-model": LanguageModelling,
}
_CELLS = {"lstm": "lstm", "gru": "gru", "elman": "tanh"}

_MOST_TESTED = 60_000  # items of one set
_RATES = {"lstm": 8e-3, "gru": 8e-3, "elman": 4e-3}
_COMPARED_TASK, _MAIN_MODEL = "number", "lstm"  # as in the paper


@dataclass(frozen=True, kw_only=True)
class Preset:
    size: int
    embedding: int
    steps: int  # for `number`
    longer: float = 1  # times as many for the LSTM on the other tasks
    shorter: float = 1  # and for the other models there
    made_sentences: int  # without data
    text_words: float = 400_000  # after which no more files of running text are read
    recipe: Recipe = field(default_factory=Recipe)

    def steps_for(self, task: str, model: str) -> int:
        factor = self.longer if model == _MAIN_MODEL else self.shorter
        return self.steps if task == _COMPARED_TASK else math.ceil(self.steps * factor)


PRESETS = {
    "smoke": Preset(size=24, embedding=16, steps=250, made_sentences=1500),
    "quick": Preset(size=96, embedding=48, steps=1000, made_sentences=15_000),
    "standard": Preset(
        size=128,
        embedding=64,
        steps=1600,
        longer=3,
        shorter=0.375,
        made_sentences=50_000,
        text_words=6e6,
        recipe=Recipe(batch=128, sentences=128, dropout=0.05),
    ),
    "paper": Preset(
        size=256, embedding=64, steps=50_000, made_sentences=50_000, text_words=math.inf
    ),
}


def _plan(setup: Setup) -> Plan:
    preset = PRESETS[setup.preset]
    corpus = load_corpus(setup.data, preset.made_sentences, preset.text_words)
    for name in setup.tasks:
        _check_enough(corpus, name)
    examples = Examples(corpus)
    measure = partial(_measure, examples)
    cases = [Case(task, model, measure) for model, task in product(setup.models, setup.tasks)]
    return Plan(cases, partial(_report, examples, setup))


def _report(examples: Examples, setup: Setup, runs: list[Run]) -> Results:
    runs = sorted(runs, key=lambda run: setup.tasks.index(run["task"]))
    return Results(
        summary=reporting.summary(runs, setup.folder / runs[0]["checkpoint"]),
        runs=runs,
        tables=reporting.tables(runs),
        plots=list(reporting.attractor_plots(runs)),
        notes=reporting.notes(examples.corpus, examples.vocabulary),
    )


def _measure(examples: Examples, trial: Trial) -> Run:
    corpus, preset = examples.corpus, PRESETS[trial.setup.preset]
    task = trained(examples, preset, trial)
    trial.show("testing")
    tests = _tests(corpus, type(task))
    teacher = save_teacher(trial, task.saved(), task.outputs, _teaching(task, tests, corpus))
    figures = reporting.measured(task, tests, corpus)
    figures["steps"] = preset.steps_for(trial.task, trial.model)
    if (trial.task, trial.model) == (trial.setup.tasks[0], trial.setup.models[0]):
        figures |= draw_rule(teacher, trial)
        trial.found.plots += reporting.noun_plots(task, trial.name)
    return figures


def trained(examples: Examples, preset: Preset, trial: Trial) -> Objective:
    shape = Shape(cell=_CELLS[trial.model], size=preset.size, layers=1, embedding=preset.embedding)
    with seeded(trial.setup.seed):
        task = _TASKS[trial.task](examples, shape, preset.recipe, trial.setup.device)
    tables = set(task.parameters()) - set(task.core.rnn.parameters())
    steps, optimiser = (
        preset.steps_for(trial.task, trial.model),
        partial(MuonWithAdam, tables=tables),
    )
    train(trial, task, task.loss, task.score, steps, _RATES[trial.model], optimiser)
    return task


def _check_enough(corpus: AgreementCorpus, name: str) -> None:
    kind = _TASKS[name]
    parts = {
        "train on": corpus.training,
        "choose by": [*chain(*corpus.development.values())],
        "test on": [*chain(*(corpus.tests.get(natural, ()) for natural in NATURAL))],
    }
    for purpose, items in parts.items():
        if not kind.suited(items):
            remedy = (
                "Give more sentences, with parses and Number features, and not only test files."
            )
            if items:
                remedy = "It needs both forms of the verb: add wiki-*.txt, or use --task number."
            raise InputError(f"The data leaves the task {name} no case to {purpose}. {remedy}")


def _tests(corpus: AgreementCorpus, kind: type[Objective]) -> dict[str, list[Item]]:
    """The natural mix comes first."""
    tests = {}
    for name in dict.fromkeys([*NATURAL, ATTRACTORS, *corpus.tests]):
        if items := kind.suited(corpus.tests.get(name, [])):
            kept = np.random.default_rng(0).permutation(len(items))[:_MOST_TESTED]
            tests[name] = items if name == ATTRACTORS else [items[index] for index in kept]
    return tests


def _teaching(task: Objective, tests: dict[str, list[Item]], corpus: AgreementCorpus) -> Teaching:
    vocabulary, natural = task.vocabulary, next(iter(tests))
    like_natural = task.suited(corpus.sources.get(natural, [])) or task.suited(corpus.training)
    hard = [item for item in chain(*tests.values()) if item.attractors]
    clear = [item for item in hard if is_clear(item, corpus.lexicon)]
    sentences, answers = task.questions(clear or hard or tests[natural])
    return Teaching(
        vocabulary=vocabulary.words,
        counts=vocabulary.counts,
        class_of=vocabulary.lexicon.__getitem__,
        sentences=vocabulary.spelled(task.questions(like_natural)[0]),
        held_out=vocabulary.spelled(task.questions(tests[natural])[0]),
        tests=zip(vocabulary.spelled(sentences), answers.tolist(), strict=True),
    )


STUDY = Study(tasks=tuple(_TASKS), models=tuple(_CELLS), plan=_plan, options=("keep_sentences",))
