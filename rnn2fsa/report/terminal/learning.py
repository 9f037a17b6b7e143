"""What `learn` found, and how sure that is."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rnn2fsa.automata.machines import Automaton
from rnn2fsa.learning.protocols import Counterexamples, NoneFound, Proved
from rnn2fsa.report.terminal.console import counted, output_text, printable
from rnn2fsa.report.terminal.training import percent

if TYPE_CHECKING:
    from rnn2fsa.learning.samples.smallest import Smallest
    from rnn2fsa.workflows.learn import Learned

_KINDS = {"dfa": "DFA", "moore": "Moore machine", "mealy": "Mealy machine"}
_SMALLER_LISTED = 8
_UNASKED_MISTAKES = 10
_READABLE_STATES = 32


def _described(automaton: Automaton) -> str:
    return f"a {_KINDS[automaton.kind]} of {counted(automaton.size, 'state')}"


def sample_lines(result: Smallest, max_states: int | None) -> list[str]:
    automaton = result.automaton
    words = counted(result.words, "trace" if automaton.kind == "mealy" else "word")
    if not result.mistakes:
        return [f"Learned {_described(automaton)} that fits the {words}.", _bounds(result)]
    wrong = len(result.mistakes)
    listed = result.mistakes if max_states else result.mistakes[:_UNASKED_MISTAKES]
    lines = ["Mistakes, shortest first:"]
    lines += [
        f"  {printable(automaton.alphabet.format(mistake.word))}  labelled "
        f"{output_text(mistake.label)}, the automaton says {output_text(mistake.answer)}"
        for mistake in listed
    ]
    if len(listed) < wrong:
        lines.append(f"  and {wrong - len(listed):,} more, which --json lists")
    lines += [
        f"Learned {_described(automaton)} that gets {wrong:,} of the {words} wrong "
        f"({percent(wrong / result.words)}). The commonest label alone gets "
        f"{result.baseline_mistakes:,} wrong.",
        _why_mistakes(result, max_states),
    ]
    if smaller := [pair for pair in result.smaller if pair[0] > 1][-_SMALLER_LISTED:]:
        pairs = ", ".join(f"{mistakes:,} with {states:,} states" for states, mistakes in smaller)
        lines.append(f"Mistakes of smaller automata that the search met: {pairs}.")
    return lines


def sample_dict(result: Smallest) -> dict[str, object]:
    return {
        "kind": result.automaton.kind,
        "states": result.automaton.size,
        "words": result.words,
        "lower_bound": result.lower_bound,
        "upper_bound": None if result.mistakes else result.automaton.size,
        "proved_minimal": result.proved_minimal,
        "out_of_time": result.out_of_time,
        "mistakes": [vars(mistake) for mistake in result.mistakes],
    }


def query_lines(learned: Learned) -> list[str]:
    match learned.outcome:
        case Proved():
            verdict = "Proved equal to its teacher on every word."
        case NoneFound(tested):
            verdict = f"No difference from its teacher was found in {counted(tested, 'word')}."
        case Counterexamples(words):
            shortest = min(words, key=len)
            word = printable(learned.automaton.alphabet.format(shortest))
            verdict = f"It needs more states: it still differs from its teacher on {word}."
        case _:
            verdict = "The time ran out before it could be confirmed. Raise --time-limit."
    counts = f"{counted(learned.rounds, 'round')}, with {learned.queries:,} membership queries"
    return [f"Learned {_described(learned.automaton)} in {counts}.", verdict]


def query_dict(learned: Learned) -> dict[str, object]:
    outcome = learned.outcome
    names = {Proved: "proved", NoneFound: "none_found", Counterexamples: "differs"}
    return {
        "kind": learned.automaton.kind,
        "states": learned.automaton.size,
        "outcome": names.get(type(outcome), "out_of_budget"),
        "counterexamples": outcome.words if isinstance(outcome, Counterexamples) else [],
        "queries": learned.queries,
        "rounds": learned.rounds,
    }


def _bounds(result: Smallest) -> str:
    if result.proved_minimal:
        return "Proved minimal: no automaton with fewer states fits them."
    reason = " in the time" if result.out_of_time else ""
    is_wide = result.automaton.size > max(2 * result.lower_bound, _READABLE_STATES)
    return (
        f"Not proved minimal{reason}: the smallest that fits has at least "
        f"{result.lower_bound:,} and at most {result.automaton.size:,} states."
        + " If some labels may be wrong, give --max-states."
        * is_wide
    )


def _why_mistakes(result: Smallest, max_states: int | None) -> str:
    needed = f"Fitting every word takes at least {counted(result.lower_bound, 'state')} (proved)."
    if max_states is None:
        return (
            f"{needed} No such automaton was found. If the labels are noisy, give --max-states; "
            "if not, raise --time-limit."
        )
    if result.lower_bound > max_states and len(result.mistakes) == 1:
        return f"{needed} So no fewer mistakes are possible."
    cut = " before the time ran out" if result.out_of_time else ""
    return f"{needed} These are the fewest mistakes found{cut}, not a proved minimum."
