"""Learn an automaton from any teacher."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from rnn2fsa.automata.machines import Automaton, Output, plain_output
from rnn2fsa.budget import Budget, Meter, time_limit_of
from rnn2fsa.display import Displayed
from rnn2fsa.errors import InputError
from rnn2fsa.languages.protocol import Grammar
from rnn2fsa.learning.kearns_vazirani import KearnsVazirani
from rnn2fsa.learning.own_tests import automaton_of, own_test_of
from rnn2fsa.learning.protocols import EquivalenceTest, Learner, Outcome, Teacher
from rnn2fsa.learning.rounds import Round, rounds
from rnn2fsa.learning.symbol_groups import Grouped
from rnn2fsa.learning.teachers import FunctionTeacher, checked_answers
from rnn2fsa.search.conformance import RandomWpMethod
from rnn2fsa.search.equivalence import InTurn
from rnn2fsa.search.short_words import ShortWords
from rnn2fsa.search.walks import GuidedSampling

DEFAULT_BUDGET = Budget(seconds=60)
_MOST_UNGROUPED_SYMBOLS = 256


@dataclass(frozen=True)
class Learned(Displayed):
    """`outcome` is the automaton's last test. It holds counterexamples if a limit was reached."""

    automaton: Automaton
    outcome: Outcome
    queries: int
    rounds: int


def learn(
    teacher: Teacher | Callable[..., Output],
    *,
    alphabet: Iterable[str] | None = None,
    kind: str | None = None,
    learner: Learner | None = None,
    equivalence: EquivalenceTest | None = None,
    budget: Budget | None = None,
    max_states: int | None = None,
    seed: int = 0,
) -> Learned:
    """Learn from an automaton, a grammar, a network, or a function with its `alphabet`.

    A teacher that is not known to be finite gets 60 seconds, unless `budget` says otherwise.
    """
    teacher = _as_teacher(teacher, alphabet)
    target = automaton_of(teacher)
    if learner is None:
        is_large = len(teacher.alphabet) > _MOST_UNGROUPED_SYMBOLS
        learner = Grouped(KearnsVazirani()) if is_large else KearnsVazirani()
    if equivalence is None:
        sampling = InTurn(ShortWords(), RandomWpMethod(seed=seed), GuidedSampling(seed=seed))
        equivalence = own_test_of(teacher) or sampling
    meter = Meter(budget or (None if target else DEFAULT_BUDGET))
    kind = kind or (target.kind if target else _kind_of(teacher))
    last: Round[Automaton] | None = None
    count = 0
    asked = target if target and isinstance(teacher, Grammar) else teacher  # which is faster
    with time_limit_of(meter):
        for found in rounds(learner, asked, equivalence, kind=kind, meter=meter):
            if max_states is not None and found.hypothesis.size > max_states:
                if last is None:
                    raise InputError(
                        f"The first hypothesis has {found.hypothesis.size} states. "
                        f"Allow more than {max_states}."
                    )
                break
            last, count = found, count + 1
    if last is None:
        raise InputError("The budget ran out before the first hypothesis. Give a larger one.")
    return Learned(last.hypothesis.minimised(), last.outcome, meter.queries, count)


def _as_teacher(source: Teacher | Callable[..., Output], alphabet: Iterable[str] | None) -> Teacher:
    if isinstance(source, Teacher):
        if alphabet is not None and set(alphabet) != set(source.alphabet):
            raise InputError("This teacher has an alphabet of its own. Leave `alphabet` out.")
        return source
    if not callable(source):
        raise InputError(
            f"{source!r} is no teacher. Give an automaton, a function, "
            "or the result of `load_grammar` or `load_model`."
        )
    if alphabet is None:
        raise InputError("A function does not say what its symbols are. Pass `alphabet`.")
    return FunctionTeacher(source, alphabet)


def _kind_of(teacher: Teacher) -> str:
    return "dfa" if isinstance(plain_output(checked_answers(teacher, [()])[0]), bool) else "moore"
