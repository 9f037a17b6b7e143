"""Extract a DFA, Moore or Mealy machine, and try to prove it."""

from contextlib import suppress

from rnn2fsa.automata import loops  # noqa: F401  (compiled before the clock starts)
from rnn2fsa.budget import Budget, BudgetSpent, Meter
from rnn2fsa.extraction import strategies
from rnn2fsa.extraction.job import Job
from rnn2fsa.extraction.outcome import Stop
from rnn2fsa.learning.protocols import EquivalenceTest, Learner
from rnn2fsa.networks.protocol import ACCEPTOR
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from rnn2fsa.verification.prover.prove import prove
from rnn2fsa.workflows.word_classes import ClassTeacher

_WORKING_SHARE = 0.96  # the rest is for the figures and the replay
_LONGEST_PROOF_SECONDS = 30


def working_meter(whole: Meter) -> Meter:
    seconds, queries = whole.budget.seconds, whole.budget.queries
    seconds = seconds and max(seconds * _WORKING_SHARE - whole.seconds, 1e-9)
    working = Meter(Budget(seconds=seconds, queries=queries and max(queries - whole.queries, 1)))
    working.interrupted = whole.interrupted
    return working


def worked(
    job: Job,
    learner: Learner,
    equivalence: EquivalenceTest | None,
    z3: bool,
    classed: ClassTeacher | None,
) -> Stop:
    fitted = None
    try:
        with suppress(BudgetSpent):
            if equivalence:
                strategies.by_one_test(job, learner, equivalence)
            elif z3:
                strategies.by_solver(job, learner)
            else:
                if classed:  # real sentences give a better rule than short words do
                    fitted = classed.rule(job.meter.part(0.6), job.seed, job.max_states)
                    job.first_rungs += [fitted] if fitted else []
                strategies.by_all_means(job, learner)
        if job.settled:
            return "proved" if _is_proved(job) else "none found"
    except KeyboardInterrupt:
        return "interrupted"
    finally:
        job.rule = fitted or job.rule
    if job.stop:
        return job.stop
    budget = job.meter.budget
    is_out_of_time = budget.seconds and job.meter.seconds_left < 0.25 * budget.seconds
    return "query limit" if budget.queries and not is_out_of_time else "time limit"


def _is_proved(job: Job) -> bool:
    """How far a proof gets depends on the clock, so only a time limit leaves room for one."""
    network, meter = job.model, job.meter
    if not isinstance(network, RecurrentNetwork) or not meter.budget.seconds or meter.exhausted:
        return False
    if job.unfaulted is None or job.figures.wrong(job.unfaulted).any():
        return False
    kind = "dfa" if network.classes == ACCEPTOR else "moore"
    automaton = job.unfaulted.automaton(network.alphabet, network.classes, kind)
    allowed = Meter(Budget(seconds=min(meter.seconds_left / 2, _LONGEST_PROOF_SECONDS)))
    return prove(network, automaton, allowed, ignore_empty=job.ignore_empty) is not None
