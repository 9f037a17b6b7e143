"""Learn an automaton from labelled words."""

from collections.abc import Iterable

from rnn2fsa.budget import Budget, Meter
from rnn2fsa.learning.samples.mealy import smallest_mealy
from rnn2fsa.learning.samples.smallest import Method, Smallest, smallest_automaton
from rnn2fsa.workflows.labelled import SampleLike, open_sample, open_traces

DEFAULT_BUDGET = Budget(seconds=20)


def learn_sample(
    sample: SampleLike,
    *,
    alphabet: Iterable[str] | None = None,
    method: Method = "z3",
    max_states: int | None = None,
    budget: Budget = DEFAULT_BUDGET,
    seed: int = 0,
) -> Smallest:
    """The smallest automaton found that fits a word file, or a mapping from words to labels.

    "edsm" and "rpni" only merge states; "z3" goes on to search for the minimum. Where nothing
    within `max_states` fits, the result has the fewest mistakes found, and lists them. A file of
    `input/output` traces gives a Mealy machine, which must fit them all.
    """
    alphabet = None if alphabet is None else tuple(alphabet)
    if (traces := open_traces(sample, alphabet)) is not None:
        return smallest_mealy(
            traces, meter=Meter(budget), max_states=max_states, method=method, seed=seed
        )
    listed, labels = open_sample(sample, alphabet)
    return smallest_automaton(
        listed.alphabet,
        listed.words,
        labels,
        meter=Meter(budget),
        max_states=max_states,
        method=method,
        seed=seed,
    )
