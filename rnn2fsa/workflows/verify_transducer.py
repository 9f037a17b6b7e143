"""Compare a transducer, or a saved program, with a task, a grammar or another program."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from rnn2fsa.automata.spelling import counted, format_suffix
from rnn2fsa.budget import Budget, Meter
from rnn2fsa.errors import InputError
from rnn2fsa.extraction.program.automaton import MemoryProgram
from rnn2fsa.files import PathLike
from rnn2fsa.languages.transduction.relations import (
    TASKS,
    Relation,
    Rewriting,
    named_relation,
    names_relation,
)
from rnn2fsa.languages.transduction.tasks import REORDERINGS
from rnn2fsa.loading.opening import Source, open_model
from rnn2fsa.loading.options import ModelOptions
from rnn2fsa.networks.memory.transducer import MAX_SOURCE_LENGTH
from rnn2fsa.networks.protocol import WordWriter
from rnn2fsa.search.sources import Writer
from rnn2fsa.verification.transducers import TransducerVerification, decide_transducer
from rnn2fsa.workflows.targets import stored_automaton
from rnn2fsa.workflows.verify import DEFAULT_BUDGET, check_limits


def verify_transducer(
    model: Source | MemoryProgram,
    against: PathLike | MemoryProgram,
    *,
    max_length: int | None = None,
    budget: Budget = DEFAULT_BUDGET,
    seed: int = 0,
    **reading: Any,
) -> TransducerVerification:
    """Find the shortest source for which a transducer or a program writes a wrong target.

    `against` is a task's name, an `.itg` file or a program. `reading` takes the options of
    `load_model`.
    """
    check_limits(budget, seed)
    writer = open_writer(model, ModelOptions(**reading))
    return verify_writer(writer, relation_for(writer, against), Meter(budget), max_length, seed)


def is_transduction(against: object) -> bool:
    """Whether it gives targets to sources, and so is no language."""
    return names_relation(against) or _stored_program(against) is not None


def open_writer(source: Any, options: ModelOptions) -> Writer:
    model = _stored_program(source) or open_model(source, options).model
    if not isinstance(model, WordWriter | MemoryProgram):
        raise InputError(
            "Only a transducer can be compared with a task, and this model is none. "
            "Compare it with a language."
        )
    return model


def relation_for(writer: Writer, against: object) -> Relation:
    """Refuses a model and a task that do not belong together."""
    if not is_transduction(against):
        raise InputError(
            f"{against} is no task. Use {', '.join(TASKS)}, an .itg file or a program."
        )
    program = _stored_program(against)
    name = "the program" if program else str(against)
    relation = program.rewriting if program else named_relation(name, writer.alphabet)
    for verb, needed, own in (
        ("read", relation.sources, writer.alphabet),
        ("write", relation.targets, writer.target_alphabet),
    ):
        if lacking := [symbol for symbol in needed if symbol not in own.positions]:
            raise InputError(
                f"The model cannot {verb} {counted(len(lacking), 'symbol')} of {name}, such as "
                f"{lacking[0]!r}. Give the task that it was trained on."
            )
    return relation


def verify_writer(
    writer: Writer, relation: Relation, meter: Meter, max_length: int | None, seed: int
) -> TransducerVerification:
    if max_length is not None and not 1 <= max_length <= MAX_SOURCE_LENGTH:
        raise InputError(f"The greatest length is {max_length}. Give 1 to {MAX_SOURCE_LENGTH:,}.")
    proof = _proof_by_shape(writer, relation)
    return decide_transducer(
        writer, relation, meter, max_length=max_length, seed=seed, is_right_at=proof
    )


def _stored_program(source: object) -> MemoryProgram | None:
    """The program that this is or names, if any."""
    is_json = isinstance(source, str | os.PathLike) and format_suffix(str(source)) == ".json"
    automaton = stored_automaton(source) if is_json else source
    return automaton if isinstance(automaton, MemoryProgram) else None


def _proof_by_shape(writer: Writer, relation: Relation) -> Callable[[int], bool] | None:
    """A program that tells no symbols apart moves them alike in all sources of one length."""
    if not (isinstance(writer, MemoryProgram) and isinstance(relation, Rewriting)):
        return None
    only_carries = len(set(writer.classes)) == 1 and writer.translations == writer.alphabet
    if not only_carries or relation.function not in REORDERINGS.values():
        return None
    return partial(_moves_right, writer, relation)


def _moves_right(program: MemoryProgram, reordering: Rewriting, length: int) -> bool:
    if length % reordering.unit:
        return False
    positions = reordering.function(tuple(map(str, range(length))))
    return program.pattern(program.classes[:1] * length) == tuple(map(int, positions))
