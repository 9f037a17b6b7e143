"""The probing study's tables and plots."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from rnn2fsa.experiments.probing.bench import Frozen
from rnn2fsa.experiments.probing.corpus import ProbingCorpus
from rnn2fsa.experiments.protocol import Column, Plot, ResultTable, Run, Series
from rnn2fsa.experiments.text import english
from rnn2fsa.experiments.text.finding import names_of

_FIGURES = (
    Column("model", "encoder"),
    Column("size", "size", "count"),
    Column("count", "cases", "count"),
    Column("accuracy", "accuracy", "share"),
    Column("baseline", "majority", "share"),
    Column("untrained", "untrained", "share"),
)
_PROBES = (
    Column("task", "task"),
    *_FIGURES,
    Column("permuted", "permuted", "share"),
    Column("words_alone", "words alone", "share"),
)
_STATES = (
    *_FIGURES,
    Column("states", "states", "count"),
    Column("fidelity", "fidelity", "share"),
    Column("constant_fidelity", "of a constant", "share"),
)


def tables(runs: Sequence[Run]) -> list[ResultTable]:
    probes = [run for run in runs if run["task"] != "state"]
    swept: dict[tuple[str, int], Run] = {}
    for run in probes:
        for row in run["sizes"] if len(run["sizes"]) > 1 else ():
            cells = {"model": run["model"], **row, run["task"]: row["accuracy"]}
            swept.setdefault((run["model"], row["size"]), {}).update(cells)
    tasks = [Column(task, task, "share") for task in dict.fromkeys(run["task"] for run in probes)]
    made = [
        ResultTable(
            "Probes", _PROBES, probes, "On sentences that nothing was trained on in this run."
        ),
        ResultTable(
            "By size", (*_FIGURES[:2], *tasks, Column("bleu", "BLEU", "number")), [*swept.values()]
        ),
        ResultTable(
            "The automaton's state from the hidden state",
            _STATES,
            [run for run in runs if run["task"] == "state"],
            "Fidelity is the automaton's, to the network on held-out sentences.",
        ),
    ]
    return [table for table in made if table.rows]


def size_plots(runs: Sequence[Run]) -> Iterator[Plot]:
    for task, grouped in groupby(runs, lambda run: run["task"]):
        group = [run for run in grouped if "sizes" in run]
        if any(len(run["sizes"]) > 1 for run in group):
            series = [
                Series(
                    run["model"],
                    [row["size"] for row in run["sizes"]],
                    [100 * row["accuracy"] for row in run["sizes"]],
                )
                for run in group
            ]
            sizes = sorted({size for line in series for size in line.x})
            baseline = [100 * group[-1]["baseline"]] * len(sizes)
            yield Plot(
                name=f"{task}-by-size",
                caption=f"The {task} probe, by the size of the sentence's vector.",
                x_label="size",
                y_label=f"accuracy on {task}, %",
                series=[*series, Series("majority", sizes, baseline, is_control=True)],
            )


def norm_plot(model: str, frozen: Frozen) -> Plot:
    lengths = np.array([*map(len, frozen.bench.parts[2])])
    norms, seen = np.linalg.norm(frozen.sentences[2], axis=1), np.unique(lengths).tolist()
    return Plot(
        name=f"{model}-norm",
        caption=f"{model}: the norm of the averaged vector. As far as it changes with the number "
        "of words, which cancel one another, a probe can read the length from it.",
        x_label="words in the sentence",
        y_label="mean norm",
        series=[Series(model, seen, [float(norms[lengths == n].mean()) for n in seen])],
    )


def notes(corpus: ProbingCorpus) -> list[str]:
    training, development, test = map(len, corpus.probed)
    return [
        f"Read {names_of(corpus.files)}." if corpus.files else english.NOTE,
        f"The encoders train on {len(corpus.sentences.training):,} sentences. For the probes, "
        f"{training:,} sentences train, {development:,} choose and {test:,} test.",
    ]


def summary(runs: Sequence[Run]) -> str:
    groups = groupby(runs, lambda run: run["task"])
    best = [max(group, key=lambda run: run["accuracy"]) for _, group in groups]
    listed = (f"{r['task']} {r['accuracy']:.1%} ({r['model']})" for r in best)
    return f"The best probes: {', '.join(listed)}."
