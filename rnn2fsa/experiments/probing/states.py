"""The probe that predicts an extracted automaton's state from the network's hidden state."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from rnn2fsa.arrays import Floats, Ints, principal_plane
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Automaton
from rnn2fsa.experiments.probing.bench import scored
from rnn2fsa.experiments.probing.corpus import evenly
from rnn2fsa.experiments.probing.networks import untrained
from rnn2fsa.experiments.probing.probes import Exam, trained_probe
from rnn2fsa.experiments.probing.questions import Questions
from rnn2fsa.experiments.protocol import Drawing, Plot, Run, Series
from rnn2fsa.experiments.runner import Trial
from rnn2fsa.experiments.text.sentences import Words
from rnn2fsa.experiments.text.teachers import small_automaton
from rnn2fsa.extraction.word_classes import over_word_classes
from rnn2fsa.loading.opening import OpenedModel
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.networks.recurrent.network import RecurrentNetwork

_MOST_SENTENCES = (2000, 300, 600)
_POINTS = 4000


def probed_states(
    name: str, opened: OpenedModel, parts: Sequence[Sequence[Words]], trial: Trial
) -> Run:
    """The state is asked for after every word of every sentence."""
    trial.show("extracting")
    network, teacher = cast(Stepper, opened.model), over_word_classes(opened)
    automaton = small_automaton(opened, trial.setup)
    batches = [
        WordBatch.encode(network.alphabet, evenly(part, most))
        for part, most in zip(parts, _MOST_SENTENCES, strict=True)
    ]
    states = [_walked(automaton, b.mapped(teacher.class_of) if teacher else b) for b in batches]

    def exams(stepper: Stepper) -> list[Exam]:
        hidden = (stepper.trace(stepper.initial_states(len(b)), b) for b in batches)
        return [_exam(*pair) for pair in zip(hidden, states, strict=True)]

    def figures(exams: list[Exam]) -> Run:
        return scored(trained_probe(exams, max(automaton.size, 2), trial), exams[2])

    own = exams(network)
    run = {**figures(own), "states": automaton.size, "size": len(network.initial_state)}
    if isinstance(network, RecurrentNetwork):
        run["untrained"] = figures(exams(untrained(network, trial.setup.seed)))["accuracy"]
    if teacher and len(teacher.held_out):
        run["fidelity"] = teacher.fidelity(automaton)
        run["constant_fidelity"] = teacher.constant_fidelity
    caption = f"{name}: the automaton whose state is probed."
    trial.found.drawings.append(Drawing(f"{name}-automaton", caption, automaton))
    trial.found.plots.append(_plot(name, own[2].sentences, states[2]))
    if automaton.size == 1:
        trial.found.notes.append(f"The automaton of {name} has one state: that probe is trivial.")
    return {"task": "state", **run}


def _walked(automaton: Automaton, words: WordBatch) -> Ints:
    """The state after every symbol, in the order of `words.symbols`."""
    now, states = np.full(len(words), automaton.initial), np.empty(len(words.symbols), np.int64)
    for step, (going, symbols) in enumerate(words.by_step()):
        now[going] = states[words.offsets[going] + step] = automaton.transitions[
            now[going], symbols
        ]
    return states


def _exam(hidden: Floats, states: Ints) -> Exam:
    questions = Questions(np.arange(len(states)), np.zeros((len(states), 0), np.int64), states)
    return Exam(questions, hidden, hidden[:0])


def _plot(name: str, hidden: Floats, states: Ints) -> Plot:
    shown = np.random.default_rng(0).permutation(len(states))[:_POINTS]
    spread = hidden.std(axis=0) + 1e-3  # or an LSTM's few counting cells would fill the plane
    points, states = principal_plane(hidden[shown] / spread)[0], states[shown]
    return Plot(
        name=f"{name}-states",
        caption=f"{name}: hidden states on test sentences, coloured by the automaton's state.",
        x_label="first principal component",
        y_label="second principal component",
        series=[Series(f"state {s}", *points[states == s].T.tolist()) for s in np.unique(states)],
        kind="points",
    )
