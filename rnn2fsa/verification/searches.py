"""The searches that `verify` runs, three of which only it has."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.specification import ANY
from rnn2fsa.languages.sampling import balanced
from rnn2fsa.search import outliers
from rnn2fsa.search.beams import beam
from rnn2fsa.search.comparison import WrongWords
from rnn2fsa.search.refinement import Abstraction, refinement
from rnn2fsa.search.walks import WALK_LENGTHS, Guide, pumps, transition_cover, walks
from rnn2fsa.verification import shares
from rnn2fsa.verification.problem import VerificationProblem

Suspects = Callable[[], tuple[Ints, Ints] | None]  # a table of regions, and those that failed

_BEAM_DEPTHS = (30, 100, 400)
_OUTLIER_DEPTHS = (200, 200, 200, 600)
_TURNS_TO_REFINE = 2000


def searches(
    problem: VerificationProblem,
    longest: Callable[[], int],
    suspects: Suspects | None,
    rng: np.random.Generator,
) -> Iterator[tuple[WrongWords, float]]:
    """Each with its share of the turns."""
    if problem.longest == 0:
        return
    if problem.claim is None:
        yield samples(problem, rng), 1
        return
    guide = Guide(problem.table.transitions)
    yield map(problem.wrong, transition_cover(problem)), 1
    yield walks(problem, guide, rng), 1
    yield pumps(problem, guide, longest, rng), 1
    if problem.stepper:
        yield _in_turn(beam(problem, depth, rng) for depth in itertools.cycle(_BEAM_DEPTHS)), 1
    if problem.stepper and len(problem.table.wanted) <= outliers.MAX_STATES:
        depths = itertools.cycle(_OUTLIER_DEPTHS)
        beams = (beam(problem, depth, rng, outliers.Outliers) for depth in depths)
        yield _in_turn(beams), shares.OUTLIERS
    if problem.stepper and problem.longest is None and ANY not in problem.table.wanted[1:]:
        refining = refinement(problem, problem.stepper, Abstraction())
        yield itertools.islice(refining, _TURNS_TO_REFINE), 1
    if suspects:
        yield aimed(problem, suspects, rng), 1


def _in_turn(beams: Iterator[WrongWords]) -> WrongWords:
    """With a pause after each, since one may end before it yields."""
    for each in beams:
        yield from each
        yield WordBatch.of([])


def aimed(problem: VerificationProblem, suspects: Suspects, rng: np.random.Generator) -> WrongWords:
    """Words that lead to the regions where a proof failed, and their cycles pumped."""
    for length in itertools.cycle(WALK_LENGTHS[:3]):
        if (failure := suspects()) is None:
            yield WordBatch.of([])
            continue
        guide = Guide(failure[0])
        length = problem.capped(min(length, max(guide.longest_aimed, 10)))
        lengths = rng.integers(length // 2, length + 1, problem.symbols_at_once // length + 1)
        words = guide.walks(failure[1], lengths, rng, skew=True, edited=False)
        few = words.take(slice(len(words) // 8 + 1))
        words = WordBatch.join([words, guide.pumped(few, 8 * few.lengths, rng)])
        tails = WordBatch.of_rows(rng.integers(len(problem.alphabet), size=(len(words), 6)))
        yield problem.wrong_prefixes(words.followed_by(tails))


def samples(problem: VerificationProblem, rng: np.random.Generator) -> WrongWords:
    """Members and near misses, which is all there is to go by with a context-free grammar."""
    grammars = [grammar for grammar in (problem.scope.against, problem.scope.within) if grammar]
    lengths = map(problem.capped, (12, 24, 48, 100, 200))
    for length, grammar in itertools.cycle(itertools.product(lengths, grammars)):
        count = int(np.clip(problem.symbols_at_once // length, 2, 500))
        words = balanced(grammar, count, range(length // 2, length + 1), rng)
        yield problem.wrong(WordBatch.encode(problem.alphabet, words))
