"""Train each network, test it, and save it as a teacher."""

import math
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, product

import numpy as np

from rnn2fsa.errors import InputError
from rnn2fsa.experiments.agreement import reporting
from rnn2fsa.experiments.agreement.corpus import ATTRACTORS, NATURAL, AgreementCorpus, load_corpus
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
from rnn2fsa.experiments.text.vectors import read_vectors
from rnn2fsa.experiments.text.vocabulary import Vocabulary, commonest_words
from rnn2fsa.networks.recurrent.classifier import Shape
from rnn2fsa.networks.training.optimisers import MuonWithAdam
from rnn2fsa.networks.training.trainer import FUSED_ADAM, seeded

_TASKS: dict[str, type[Objective]] = {
    "number": Number,
    "grammaticality": Grammaticality,
    "language-model": LanguageModelling,
}
_CELLS = {"lstm": "lstm", "gru": "gru", "elman": "tanh"}

_MOST_TESTED = 60_000  # items of one set
_MOST_WORDS, _COMMONEST_VECTORS = 30_000, 15_000
_RATES = {"lstm": 6e-3, "gru": 6e-3, "elman": 3e-3}


@dataclass(frozen=True, kw_only=True)
class Preset:
    size: int
    embedding: int
    steps: int
    made_sentences: int  # without data
    text_words: float = 400_000  # after which no more files of running text are read
    recipe: Recipe = field(default_factory=Recipe)
    uses_muon: bool = False


PRESETS = {
    "smoke": Preset(size=24, embedding=16, steps=250, made_sentences=1500),
    "quick": Preset(size=96, embedding=48, steps=1500, made_sentences=15_000),
    "standard": Preset(
        size=128,
        embedding=64,
        steps=3000,
        made_sentences=50_000,
        text_words=6e6,
        recipe=Recipe(batch=192, sentences=96, dropout=0.1, borrowed=0.5),
        uses_muon=True,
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
    vocabulary = vocabulary_of(corpus)
    measure = partial(_measure, corpus, vocabulary)
    return Plan(
        [Case(task, model, measure) for task, model in product(setup.tasks, setup.models)],
        lambda runs: Results(
            summary=reporting.summary(runs, setup.folder / runs[0]["checkpoint"]),
            runs=runs,
            tables=reporting.tables(runs),
            plots=list(reporting.attractor_plots(runs)),
            notes=reporting.notes(corpus, vocabulary),
        ),
    )


def _measure(corpus: AgreementCorpus, vocabulary: Vocabulary, trial: Trial) -> Run:
    task = trained(corpus, vocabulary, PRESETS[trial.setup.preset].recipe, trial)
    trial.show("testing")
    tests = _tests(corpus, type(task))
    teacher = save_teacher(trial, task.saved(), task.outputs, _teaching(task, tests, corpus))
    figures = reporting.measured(task, tests, corpus)
    if (trial.task, trial.model) == (trial.setup.tasks[0], trial.setup.models[0]):
        figures |= draw_rule(teacher, trial)
        trial.found.plots += reporting.noun_plots(task, trial.name)
    return figures


def vocabulary_of(corpus: AgreementCorpus) -> Vocabulary:
    text = corpus.text
    wanted = commonest_words(chain.from_iterable(text))[:_MOST_WORDS]
    vectors = read_vectors(corpus.files, set(wanted), _COMMONEST_VECTORS)
    return Vocabulary(text, corpus.lexicon, _MOST_WORDS, vectors)


def trained(
    corpus: AgreementCorpus, vocabulary: Vocabulary, recipe: Recipe, trial: Trial
) -> Objective:
    setup, preset = trial.setup, PRESETS[trial.setup.preset]
    shape = Shape(cell=_CELLS[trial.model], size=preset.size, layers=1, embedding=preset.embedding)
    with seeded(setup.seed):
        task = _TASKS[trial.task](corpus, vocabulary, shape, recipe, setup.device)
    optimiser = (
        partial(MuonWithAdam, tables=[task.words.learned]) if preset.uses_muon else FUSED_ADAM
    )
    train(trial, task, task.loss, task.score, preset.steps, _RATES[trial.model], optimiser)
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
