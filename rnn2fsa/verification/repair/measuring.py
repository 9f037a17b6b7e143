"""The words on which a repair is measured, and a network's error on them."""

from typing import NamedTuple

import numpy as np

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.sampling import draw_words, edit_words
from rnn2fsa.automata.specification import ANY
from rnn2fsa.automata.tables import number_rows
from rnn2fsa.budget import Meter
from rnn2fsa.verification.checker.bounds import Bounded
from rnn2fsa.verification.problem import VerificationProblem

SHORT, LONG = range(51), range(100, 401)

_SECONDS_TO_PROBE = 0.005


class Errors(NamedTuple):
    rate: float
    words: WordBatch


def affordable_words(
    problem: VerificationProblem, counts: dict[range, int], seconds: float, rng: np.random.Generator
) -> list[WordBatch]:
    """So many of each range of lengths, or fewer if the model needs more seconds to read them."""
    probe, share = np.zeros((6, 1), np.int32), 1.0
    symbols = sum(count * lengths[len(lengths) // 2] for lengths, count in counts.items())
    problem.model.classify(WordBatch.of_rows(probe))  # the first call is slow
    for _ in range(5):
        probe, meter = np.tile(probe, (2, 2)), Meter()
        problem.model.classify(WordBatch.of_rows(probe))
        share = min(seconds * probe.size / (max(meter.seconds, 1e-9) * symbols), 1)
        if share == 1 or meter.seconds > _SECONDS_TO_PROBE:
            break
    sets = []
    for lengths, count in counts.items():
        wanted = max(int(share * count), len(problem.model.classes))
        reach = lengths if share * count >= 1 else lengths[: len(lengths) // 8]
        words = _words_around(problem, wanted, reach, rng)  # never under 8 of a class
        sets.append(words.take(slice(wanted)) if len(words) >= 2 * wanted else words)
    return sets


def _words_around(
    problem: VerificationProblem, count: int, lengths: range, rng: np.random.Generator
) -> WordBatch:
    """As many words of each class. Half have skewed odds, and every second has 1 to 3 edits."""
    table = problem.table
    parts: list[WordBatch] = []
    classes = np.unique(table.wanted[table.wanted != ANY])
    for wanted in np.tile(classes, 8).tolist():
        odds = (
            _skewed_odds(table.transitions, rng)
            if len(parts) >= 4 * len(classes)
            else np.ones(len(problem.alphabet))
        )
        sizes = rng.choice(lengths, count // (8 * len(classes)) + 1)
        words = draw_words(table.transitions, table.wanted == wanted, 0, sizes, rng, odds)
        edits = rng.integers(1, 4, len(words)) * (np.arange(len(words)) % 2)
        parts.append(edit_words(words, edits, odds, rng))
    return WordBatch.join(parts)


def _skewed_odds(transitions: Ints, rng: np.random.Generator) -> Floats:
    """Random odds for the symbols, under which 26 letters that act alike count as one."""
    classes = number_rows(transitions.T)
    skew = rng.choice([0, 1, 2]) * rng.standard_normal((2, len(classes)))
    return np.asarray(np.exp(skew[0, classes] + skew[1] / 2) / np.bincount(classes)[classes])


def errors_on(problem: VerificationProblem, network: Bounded, words: WordBatch) -> Errors:
    wanted = problem.wanted(words)
    wrong = (network.classify(words) != wanted) & (wanted != ANY)
    return Errors(_rate(wrong, wanted), words.take(wrong))


def constant_error(problem: VerificationProblem, words: WordBatch) -> float:
    """That of the best constant answer."""
    wanted = problem.wanted(words)
    return min(_rate(wanted != label, wanted) for label in range(len(problem.model.classes)))


def _rate(wrong: Bools, wanted: Ints) -> float:
    """The mean of the classes' error rates. A class counts as at least a twentieth of the words."""
    groups = [wrong[wanted == label] for label in np.unique(wanted[wanted != ANY])]
    rates = [group.sum() / max(len(group), len(wanted) / 20) for group in groups]
    return float(np.mean(rates or 0))
