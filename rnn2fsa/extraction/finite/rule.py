"""Which rung is the rule."""

from collections.abc import Sequence

from rnn2fsa.extraction.finite.ladder import Candidate
from rnn2fsa.extraction.table import Table
from rnn2fsa.search.short_words import ShortAnswers

SHALLOW = 6  # trying every word says little if it does not reach this length

_POOR_ERROR = 0.25
_ERROR_FLOOR = 0.02
_NEAR_MERIT, _SAME_ERROR = 0.8, 0.002


def merit(table: Table, known: Sequence[ShortAnswers], shortest: int) -> float:
    """length² / states, by the shortest counterexample, or else the first length not tried."""
    return (reach(table, known, shortest) + 1) ** 2 / table.size


def reach(table: Table, known: Sequence[ShortAnswers], shortest: int) -> int:
    lengths = [len(word) - 1 for answers in known for word in answers.faults(table, shortest)]
    return min(lengths, default=max(answers.length for answers in known))


def is_sound(rule: Table, known: Sequence[ShortAnswers]) -> bool:
    """Whether short words alone are enough to go by."""
    return rule.size > 1 and reach(rule, known, 1) >= SHALLOW


def better_rule(
    rule: Candidate, others: Sequence[Candidate], known: Sequence[ShortAnswers]
) -> Candidate:
    """Where short words cannot tell, take the rung whose states pay best in error."""
    is_deep = rule.table.size > 1 and max(answers.length for answers in known) >= SHALLOW
    if is_sound(rule.table, known):
        return next((other for other in others if _does_as_well(other, rule, known)), rule)
    if is_deep and rule.short_error < _POOR_ERROR:
        return rule
    rivals = [other for other in others if other.short_error < rule.short_error / 2]
    return min(rivals + [rule] * (rule.table.size > 1), key=_cost, default=rule)


def _does_as_well(smaller: Candidate, rule: Candidate, known: Sequence[ShortAnswers]) -> bool:
    """States that only mend a rare fault near the last length tried are no part of the rule."""
    return (
        smaller.table.size < rule.table.size
        and smaller.short_error <= rule.short_error + _SAME_ERROR
        and is_sound(smaller.table, known)
        and merit(smaller.table, known, 1) >= _NEAR_MERIT * merit(rule.table, known, 1)
    )


def _cost(candidate: Candidate) -> float:
    return candidate.table.size * (candidate.short_error + _ERROR_FLOOR) ** 2
