"""The agreement study's figures, and their tables and plots."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from rnn2fsa.arrays import principal_plane
from rnn2fsa.experiments.agreement.corpus import AgreementCorpus
from rnn2fsa.experiments.agreement.items import Item, last_noun
from rnn2fsa.experiments.agreement.training import Objective
from rnn2fsa.experiments.protocol import Column, Plot, ResultTable, Run, Series
from rnn2fsa.experiments.text import english
from rnn2fsa.experiments.text.figures import accuracy_figures, share
from rnn2fsa.experiments.text.finding import names_of
from rnn2fsa.experiments.text.lexicon import NOUNS
from rnn2fsa.experiments.text.sentences import NUMBERS
from rnn2fsa.experiments.text.vocabulary import Vocabulary, is_real

_DISTANCES = {1: "1", 2: "2", 4: "3-4", 7: "5-7", 11: "8-11"}  # by their greatest
_MOST_ATTRACTORS = 5
_NOUNS_PLOTTED = 1000

# What a breakdown is by: its values in order, and an item's value.
_BREAKDOWNS: dict[str, tuple[Sequence[object], Callable[[Item], object]]] = {
    "attractors": (range(_MOST_ATTRACTORS + 1), lambda item: item.attractors),
    "distance": (
        [*_DISTANCES.values(), "12+"],
        lambda item: (
            item.distance
            and next((name for most, name in _DISTANCES.items() if item.distance <= most), "12+")
        ),
    ),
    "intervening noun": (("none", "same number", "other number"), lambda item: item.intervening),
    "compound": (("no", "yes"), lambda item: item.compound),
    "relative clause": (("none", "overt", "reduced"), lambda item: item.relative),
}

_FIGURES = (
    Column("count", "cases", "count"),
    Column("accuracy", "accuracy", "share"),
    Column("interval", "95% interval", "interval"),
    Column("singular", "singular", "share"),
    Column("plural", "plural", "share"),
    Column("balanced", "balanced", "share"),
    Column("baseline", "majority", "share"),
    Column("last_noun", "last noun", "share"),
)


class _Outcomes:
    """Of a network and the baselines, on one set."""

    def __init__(self, task: Objective, items: Sequence[Item], corpus: AgreementCorpus) -> None:
        usual = Counter(item.number for item in corpus.training).most_common(1)[0][0]
        nouns = [last_noun(item, corpus.lexicon) for item in items]
        self.items, self.right = items, task.correct(items)
        self.numbers = np.array([item.number for item in items])
        self.answers = task.questions(items)[1]
        self.by_last_noun = self.numbers == [usual if noun is None else noun for noun in nouns]

    def figures(self, which: Sequence[bool] | slice = slice(None)) -> Run:
        right, numbers = self.right[which], self.numbers[which]
        singular, plural = (share(right[numbers == number]) for number in (0, 1))
        return {
            **accuracy_figures(right),
            "singular": singular,
            "plural": plural,
            "singular_count": int((numbers == 0).sum()),
            "balanced": None if singular is None or plural is None else (singular + plural) / 2,
            "baseline": float(np.bincount(self.answers[which]).max() / len(right)),
            "last_noun": share(self.by_last_noun[which]),
        }


def measured(task: Objective, tests: dict[str, list[Item]], corpus: AgreementCorpus) -> Run:
    """The first set gives the run's own figures."""
    outcomes = {name: _Outcomes(task, items, corpus) for name, items in tests.items()}
    sets = [{"set": name, **outcome.figures()} for name, outcome in outcomes.items()]
    return {**sets[0], "sets": sets, "breakdowns": list(_breakdowns(outcomes))}


def _breakdowns(outcomes: dict[str, _Outcomes]) -> Iterator[Run]:
    """Each on the set with the most cases that record it."""
    for by, (values, value_of) in _BREAKDOWNS.items():
        marks = {name: [*map(value_of, outcome.items)] for name, outcome in outcomes.items()}
        ranked = sorted(marks, key=lambda name: marks[name].count(None) - len(marks[name]))
        for value in values:
            # The files with attractors have none with 0, which the next set supplies.
            for name in ranked if value == 0 else ranked[:1]:
                if value in marks[name]:
                    figures = outcomes[name].figures([mark == value for mark in marks[name]])
                    yield {"by": by, "value": str(value), "set": name, **figures}
                    break


def tables(runs: Sequence[Run]) -> list[ResultTable]:
    names = (Column("task", "task"), Column("model", "model"))
    note = "Singular and plural are the subject's number; balanced is the mean of the two."
    about = (*names, Column("steps", "steps", "count"), Column("set", "set"))
    made = [ResultTable("The natural mix", (*about, *_FIGURES), runs, note)]
    for task, group in groupby(runs, lambda run: run["task"]):
        first, *others = group
        beside = [Column(run["model"], run["model"], "share") for run in others]
        note = f"Of the {first['model']}."
        if others:
            note += f" The other models' accuracy is beside it.{_unequal_steps([first, *others])}"
        for title, key, columns in (
            ("test set", "sets", [Column("set", "set")]),
            ("kind of case", "breakdowns", [Column(key, key) for key in ("by", "value", "set")]),
        ):
            rows = [
                row | {run["model"]: run[key][index]["accuracy"] for run in others}
                for index, row in enumerate(first[key])
            ]
            if len(rows) > 1:
                made.append(
                    ResultTable(f"{task}, by {title}", (*columns, *_FIGURES, *beside), rows, note)
                )
    return made


def _unequal_steps(runs: Sequence[Run]) -> str:
    if len({run["steps"] for run in runs}) == 1:
        return ""
    steps = ", ".join(f"{run['model']} {run['steps']:,}" for run in runs)
    return f" Their steps differ ({steps}), so this does not compare the cells."


def attractor_plots(runs: Sequence[Run]) -> Iterator[Plot]:
    for task, group in groupby(runs, lambda run: run["task"]):
        series, of_task = [], list(group)
        for run in of_task:
            rows = [r for r in run["breakdowns"] if r["by"] == "attractors" and r["balanced"]]
            counts = [int(row["value"]) for row in rows]
            series.append(Series(run["model"], counts, [100 * row["balanced"] for row in rows]))
        if len(counts) > 1:
            yield Plot(
                name=f"{task}-attractors",
                caption=f"{task}: the mean of the accuracies on singular and on plural subjects."
                + _unequal_steps(of_task),
                x_label="attractors",
                y_label="balanced accuracy, %",
                series=[*series, Series("chance", counts, [50] * len(counts), is_control=True)],
            )


def noun_plots(task: Objective, name: str) -> Iterator[Plot]:
    words, lexicon = task.vocabulary.words, task.vocabulary.lexicon
    common = np.argsort(-task.vocabulary.counts, kind="stable")
    nouns = [n for n in common if is_real(words[n]) and lexicon[words[n]] in NOUNS][:_NOUNS_PLOTTED]
    if nouns:
        points, _ = principal_plane(task.words.table()[nouns].cpu().numpy())
        numbers = np.array([NOUNS.index(lexicon[words[noun]]) for noun in nouns])
        yield Plot(
            name=f"{name}-nouns",
            caption=f"{name}: the embeddings of the {len(nouns):,} commonest nouns. A word's class "
            "and ending are among its inputs, so this shows the weight that number was given.",
            x_label="first principal component",
            y_label="second principal component",
            series=[Series(n, *points[numbers == i].T.tolist()) for i, n in enumerate(NUMBERS)],
            kind="points",
        )


def notes(corpus: AgreementCorpus, vocabulary: Vocabulary) -> list[str]:
    lines = [
        f"Trained on {len(corpus.training):,} cases, after removing {corpus.removed:,} sentences "
        f"that are also held out. {len(vocabulary.vectors):,} words have a pretrained vector."
    ]
    if not corpus.files:
        return [english.NOTE, *lines]
    if not corpus.tagged:
        lines.append("There is no treebank in the data, so which words are nouns is a guess.")
    return [f"Read {names_of(corpus.files)}.", *lines]


def summary(runs: Sequence[Run], checkpoint: Path) -> str:
    run = runs[0]
    return (
        f"On {run['task']}, the {run['model']} is right in {run['accuracy']:.1%} of "
        f"{run['count']:,} held-out cases (majority: {run['baseline']:.1%}, last noun: "
        f"{run['last_noun']:.1%}). To see its rule, run `rnn2fsa extract {checkpoint}`."
    )
