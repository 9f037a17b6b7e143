"""Extracting from a network that an experiment has just saved."""

from rnn2fsa.automata.machines import Automaton
from rnn2fsa.budget import Budget, Meter
from rnn2fsa.experiments.protocol import Drawing, Run
from rnn2fsa.experiments.runner import Trial
from rnn2fsa.extraction.word_classes import ClassTeacher, over_word_classes
from rnn2fsa.loading.opening import OpenedModel
from rnn2fsa.workflows.extract import extract

_MOST_STATES = 16  # more do not make a readable picture
_BUDGET = Budget(queries=100_000)


def small_automaton(opened: OpenedModel, teacher: ClassTeacher | None, seed: int) -> Automaton:
    """The rule that `extract` gives. Over word classes, the rest of the ladder is not needed."""
    if teacher and (rule := teacher.rule(Meter(), seed, _MOST_STATES)):
        return rule.automaton(teacher.opened.model.alphabet, teacher.network.classes)
    # A language model is taken as the classifier of its likeliest next symbol.
    kind = "moore" if opened.model.kind == "probabilistic" else None
    found = extract(opened, budget=_BUDGET, max_states=_MOST_STATES, kind=kind, seed=seed)
    automaton = found.pick("rule").automaton
    assert isinstance(automaton, Automaton)
    return automaton


def draw_rule(opened: OpenedModel, trial: Trial) -> Run:
    """Returns the rule's figures."""
    trial.show("extracting")
    teacher = over_word_classes(opened)
    assert teacher
    automaton = small_automaton(opened, teacher, trial.setup.seed)
    fidelity, constant = teacher.fidelity(automaton), teacher.constant_fidelity
    caption = (
        f"{trial.name}, over classes of words. It answers as the network does on {fidelity:.1%} of "
        f"{len(teacher.held_out):,} held-out sentences, and a constant answer on {constant:.1%}."
    )
    trial.found.drawings.append(Drawing(trial.name, caption, automaton))
    return {"states": automaton.size, "fidelity": fidelity, "constant_fidelity": constant}
