"""Extracting from a network that an experiment has just saved."""

from rnn2fsa.automata.machines import Automaton
from rnn2fsa.budget import Budget
from rnn2fsa.experiments.protocol import Drawing, Run, Setup
from rnn2fsa.experiments.runner import Trial
from rnn2fsa.extraction.word_classes import over_word_classes
from rnn2fsa.loading.opening import OpenedModel
from rnn2fsa.workflows.extract import extract

_MOST_STATES = 16  # more do not make a readable picture
_QUERIES, _SMOKE_QUERIES = 100_000, 30_000


def small_automaton(opened: OpenedModel, setup: Setup) -> Automaton:
    """The rule that `extract` gives."""
    budget = Budget(queries=_SMOKE_QUERIES if setup.preset == "smoke" else _QUERIES)
    # A language model is taken as the classifier of its likeliest next symbol.
    kind = "moore" if opened.model.kind == "probabilistic" else None
    found = extract(opened, budget=budget, max_states=_MOST_STATES, kind=kind, seed=setup.seed)
    automaton = found.pick("rule").automaton
    assert isinstance(automaton, Automaton)
    return automaton


def draw_rule(opened: OpenedModel, trial: Trial) -> Run:
    """Returns the rule's figures."""
    trial.show("extracting")
    teacher = over_word_classes(opened)
    assert teacher
    automaton = small_automaton(opened, trial.setup)
    fidelity, constant = teacher.fidelity(automaton), teacher.constant_fidelity
    caption = (
        f"{trial.name}, over classes of words. It answers as the network does on {fidelity:.1%} of "
        f"{len(teacher.held_out):,} held-out sentences, and a constant answer on {constant:.1%}."
    )
    trial.found.drawings.append(Drawing(trial.name, caption, automaton))
    return {"states": automaton.size, "fidelity": fidelity, "constant_fidelity": constant}
