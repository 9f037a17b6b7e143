"""Train each network, test it, and save it as a teacher."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import chain, product

import numpy as np

from rnn2fsa.errors import InputError
from rnn2fsa.experiments.agreement import reporting
from rnn2fsa.experiments.agreement.corpus import ATTRACTORS, NATURAL, Corpus, load_corpus
from rnn2fsa.experiments.agreement.items import Item, is_clear
from rnn2fsa.experiments.agreement.training import (
    Grammaticality,
    LanguageModel,
    Number,
    Recipe,
    Task,
)
from rnn2fsa.experiments.protocol import Plot, Progress, Results, Setup
from rnn2fsa.experiments.text.fitting import train
from rnn2fsa.experiments.text.saving import Teaching, save_teacher
from rnn2fsa.experiments.text.teachers import drawn_teacher
from rnn2fsa.experiments.text.vectors import read_vectors
from rnn2fsa.experiments.text.vocabulary import Vocabulary
from rnn2fsa.files import check_writable
from rnn2fsa.networks.recurrent.classifier import Shape
from rnn2fsa.networks.training.trainer import seeded

_TASKS: dict[str, type[Task]] = {
    "number": Number,
    "grammaticality": Grammaticality,
    "language-model": LanguageModel,
}
_CELLS = {"lstm": "lstm", "gru": "gru", "elman": "tanh"}
TASKS, MODELS = tuple(_TASKS), tuple(_CELLS)

_MOST_TESTED = 60_000  # items of one set
_MOST_WORDS, _COMMONEST_VECTORS = 30_000, 15_000
_RATES = {"lstm": 6e-3, "gru": 6e-3, "elman": 3e-3}


@dataclass(frozen=True, kw_only=True)
class Preset:
    size: int
    embedding: int
    steps: int
    made_sentences: int  # without data


PRESETS = {
    "smoke": Preset(size=24, embedding=16, steps=250, made_sentences=1500),
    "quick": Preset(size=96, embedding=48, steps=1500, made_sentences=15_000),
    "paper": Preset(size=256, embedding=64, steps=50_000, made_sentences=50_000),
}


def run(setup: Setup, progress: Progress) -> Results:
    preset, cases = PRESETS[setup.preset], list(product(setup.tasks, setup.models))
    paths = [check_writable(setup.folder / f"{task}-{model}.pt") for task, model in cases]
    progress(0, len(cases), "data", "reading")
    corpus = load_corpus(setup.data, preset.made_sentences)
    for name in setup.tasks:
        _check_enough(corpus, name)
    vocabulary = vocabulary_of(corpus)
    runs, drawings = [], []
    plots: list[Plot] = []
    for done, ((name, model), path) in enumerate(zip(cases, paths, strict=True)):
        show = partial(progress, done, len(cases), path.stem)
        began = time.process_time()
        task = trained(name, model, corpus, vocabulary, Recipe(), setup, show)
        seconds = time.process_time() - began
        show("testing")
        tests = _tests(corpus, type(task))
        about = {"task": name, "model": model, "preset": setup.preset, "seed": setup.seed}
        save_teacher(path, task.saved(), task.outputs, _teaching(task, tests, corpus), dict(about))
        figures = reporting.measured(task, tests, corpus)
        runs.append({**about, "checkpoint": path.name, "cpu_seconds": seconds, **figures})
        if not done:
            show("extracting")
            drawing, fidelity = drawn_teacher(path, setup.seed)
            runs[0] |= fidelity
            drawings.append(drawing)
            plots += reporting.noun_plots(task, path.stem)
    return Results(
        summary=reporting.summary(runs, paths[0]),
        runs=runs,
        tables=reporting.tables(runs),
        drawings=drawings,
        plots=[*reporting.attractor_plots(runs), *plots],
        notes=reporting.notes(corpus, vocabulary),
    )


def vocabulary_of(corpus: Corpus) -> Vocabulary:
    text = corpus.text
    vectors = read_vectors(corpus.files, set(chain(*text)), _COMMONEST_VECTORS)
    return Vocabulary(text, corpus.lexicon, _MOST_WORDS, vectors)


def trained(
    name: str,
    model: str,
    corpus: Corpus,
    vocabulary: Vocabulary,
    recipe: Recipe,
    setup: Setup,
    show: Callable[[str], None],
) -> Task:
    preset = PRESETS[setup.preset]
    shape = Shape(cell=_CELLS[model], size=preset.size, layers=1, embedding=preset.embedding)
    with seeded(setup.seed):
        task = _TASKS[name](corpus, vocabulary, shape, recipe, setup.device)
    train(task, task.loss, task.score, preset.steps, _RATES[model], setup, show)
    return task


def _check_enough(corpus: Corpus, name: str) -> None:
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


def _tests(corpus: Corpus, kind: type[Task]) -> dict[str, list[Item]]:
    """The natural mix comes first."""
    tests = {}
    for name in dict.fromkeys([*NATURAL, ATTRACTORS, *corpus.tests]):
        if items := kind.suited(corpus.tests.get(name, [])):
            kept = np.random.default_rng(0).permutation(len(items))[:_MOST_TESTED]
            tests[name] = items if name == ATTRACTORS else [items[index] for index in kept]
    return tests


def _teaching(task: Task, tests: dict[str, list[Item]], corpus: Corpus) -> Teaching:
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
