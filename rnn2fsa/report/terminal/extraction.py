"""An extraction in words: the rule, where the network breaks it, the ladder, and how sure it is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any, cast

from rich.progress import BarColumn, Progress, TextColumn

from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.formats.json_format import to_dict
from rnn2fsa.automata.machines import DFA
from rnn2fsa.automata.pushdown import Pushdown
from rnn2fsa.automata.to_regex import to_regex
from rnn2fsa.extraction.probabilistic.result import ProbabilisticExtraction
from rnn2fsa.extraction.result import Evidence, Extraction, Rung, Status
from rnn2fsa.report.terminal.console import (
    counted,
    output_text,
    printable,
    standard_error,
    standard_output,
)
from rnn2fsa.report.terminal.probabilistic import probabilistic_dict, probabilistic_sections
from rnn2fsa.report.terminal.pushdown import nesting_dict, stack_sections

_RUNGS_SHOWN = 8
_LONGEST_REGEX = 70
_MOST_REGEX_STATES = 30
_LONGEST_IN_TABLE = 28
_ERRORS = {"balanced": "the mean over the classes", "plain": "the share of words wrong"}
_KINDS = {"dfa": "a DFA", "moore": "a Moore machine", "mealy": "a Mealy machine"}


@contextmanager
def extraction_bar() -> Iterator[Callable[[Status], None]]:
    console = standard_error()
    columns = TextColumn("Extracting"), BarColumn(), TextColumn("{task.description}")
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("trying short words", total=1)

        def show(status: Status) -> None:
            error = f"{status.error:.4f} nats" if status.in_nats else f"{status.error:.1%} error"
            text = f"{counted(status.states, 'state')}, {error}"
            bar.update(task, completed=status.share_used, description=text)

        yield show


def print_extraction(result: Extraction | ProbabilisticExtraction) -> None:
    console = standard_output()
    for title, *lines in extraction_sections(result):
        console.print(title, style="bold")
        for line in lines:
            console.print(f"  {line}")
        console.print()


def extraction_sections(result: Extraction | ProbabilisticExtraction) -> list[list[str]]:
    """Each is a title and its lines. The first is on the rule, and the last on why it stopped."""
    automaton = cast(object, result.rule.automaton)
    if isinstance(result, ProbabilisticExtraction):
        sections = probabilistic_sections(result)
    elif isinstance(automaton, Pushdown) and result.nesting:
        sections = stack_sections(automaton, result.nesting, result.notes)
        sections += [_faults(result), _ladder(result)]
    else:
        sections = [_rule(result), _faults(result), _ladder(result)]
    return [*sections, _stop(result)]


def extraction_dict(result: Extraction | ProbabilisticExtraction, picked: Any) -> dict[str, object]:
    if isinstance(result, ProbabilisticExtraction):
        return probabilistic_dict(result, picked)

    def figures(rung: Rung) -> dict[str, object]:
        names = ("states", "short_error", "long_error", "counterexample")
        return {name: getattr(rung, name) for name in names}

    return {
        "rule": figures(result.rule),
        "best": figures(result.best),
        "ladder": list(map(figures, result.ladder)),
        "counterexamples": [fault.word for fault in result.faults],
        "faults": list(map(asdict, result.faults)),
        "evidence": asdict(result.evidence),
        "nesting": result.nesting and nesting_dict(result.nesting),
        **{
            name: getattr(result, name)
            for name in ("stopped", "queries", "seconds", "notes", "warnings", "assumptions")
        },
        "automaton": to_dict(picked.automaton),
    }


def _rule(result: Extraction) -> list[str]:
    automaton = result.rule.automaton
    size, symbols = counted(automaton.size, "state"), counted(len(automaton.alphabet), "symbol")
    lines = [f"Rule: {_KINDS[automaton.kind]} of {size} over {symbols}"]
    is_simple = automaton.size <= _MOST_REGEX_STATES and automaton.alphabet.is_characters
    if isinstance(automaton, DFA) and automaton.size == 1:
        lines.append(f"It {output_text(automaton.outputs[0])}s every word.")
    elif isinstance(automaton, DFA) and is_simple:
        pattern = to_regex(automaton, max_length=_LONGEST_REGEX)
        lines += [f"As a regex: {printable(pattern)}"] if pattern else []
    if automaton.size > (result.max_states or automaton.size):
        lines.append("That is above --max-states. The best rung within it is picked instead.")
    return lines + list(map(printable, result.notes))


def fault_claims(result: Extraction) -> tuple[str, list[str]]:
    """A title for the rule's faults, and what is known of shorter words."""
    tried = result.evidence.exhaustive_length
    aside = ", the empty word aside" if result.evidence.ignores_empty else ""
    agreed = [f"They agree on every word of up to {counted(tried, 'symbol')}{aside}."] * (tried > 0)
    if not result.faults:
        if result.stopped == "proved" and result.rule is result.best:
            return f"The network never breaks it{aside}.", []
        return "No word was found on which the network breaks it.", agreed
    if len(result.faults[-1].word) <= tried + 1:
        return "The shortest words on which the network breaks it", []
    agreed = agreed if len(result.faults[0].word) > tried else []
    return "The shortest words found on which the network breaks it", agreed


def error_method(evidence: Evidence) -> list[str]:
    if not evidence.short_words + evidence.long_words:
        return ["The limit left no room to measure errors."]
    constant = [*map(error_text, (evidence.baseline_short_error, evidence.baseline_long_error))]
    longer = f"{evidence.long_words:,} longer ones of up to {evidence.longest_long}"
    return [
        f"Errors are {_ERRORS[evidence.error]}, on {evidence.short_words:,} separately drawn words",
        f"of up to {evidence.longest_short} symbols and {longer}.",
        f"A constant answer has {constant[0]} and {constant[1]}.",
    ]


def _faults(result: Extraction) -> list[str]:
    title, agreed = fault_claims(result)
    texts = [result.rule.automaton.alphabet.format(fault.word) for fault in result.faults]
    width = min(max(map(len, texts), default=0), 48)
    lines = [
        f"{text:{width}}  network: {output_text(fault.network)}, "
        f"rule: {output_text(fault.automaton)}"
        for text, fault in zip(texts, result.faults, strict=True)
    ]
    return [title, *lines, *agreed]


def _ladder(result: Extraction) -> list[str]:
    evidence, alphabet = result.evidence, result.rule.automaton.alphabet
    row = "{:6}{:>8}{:>9}{:>9}  {}".format
    lines = [row("", "states", "short", "long", "shortest known counterexample")]
    shown = _shown(result)
    for rung in shown:
        name = "rule" if rung is result.rule else "best" if rung is result.best else ""
        errors = map(error_text, (rung.short_error, rung.long_error))
        lines.append(row(name, f"{rung.states:,}", *errors, _brief(rung.counterexample, alphabet)))
    is_part = len(shown) < len(result.ladder)
    title = "Ladder" + f" ({len(shown)} of {len(result.ladder)} rungs)" * is_part
    return [title, *lines, *error_method(evidence)]


def _shown(result: Extraction) -> list[Rung]:
    """The rule, the best, and an even spread of the rungs between them."""
    ends = sorted(map(result.ladder.index, (result.rule, result.best)))
    spread = {ends[0] + (ends[1] - ends[0]) * n // (_RUNGS_SHOWN - 1) for n in range(_RUNGS_SHOWN)}
    return [result.ladder[index] for index in sorted(spread)]


def _stop(result: Extraction | ProbabilisticExtraction) -> list[str]:
    name = "the rule" if result.best is result.rule else "the best rung"
    queries = "query" if result.queries == 1 else "queries"
    spent = f"after {result.seconds:.1f} s and {result.queries:,} {queries}"
    if result.stopped == "converged":
        return [f"Stopped {spent}, since the search found nothing better"]
    if isinstance(result, ProbabilisticExtraction):
        how = (
            "Interrupted" if result.stopped == "interrupted" else f"Stopped at the {result.stopped}"
        )
        return [f"{how}, {spent}"]
    is_unfaulted = result.best._choosing_error < 0 and result.best.counterexample is None
    tested = counted(result.evidence.words_tested, "word")
    if result.stopped == "proved":
        aside = " but the empty one" if result.evidence.ignores_empty else ""
        return [f"Stopped {spent}", f"Proved: the network agrees with {name} on every word{aside}."]
    if result.stopped == "none found" and is_unfaulted:
        found = f"No counterexample to {name} was found in {tested}. That is not a proof."
        return [f"Stopped {spent}", found]
    if result.stopped == "none found":
        found = f"The search ended with no fault in {tested}, but other words show one."
        return [f"Stopped {spent}", found]
    reasons = {"interrupted": "Interrupted", "solved": "Stopped when z3 had finished"}
    return [f"{reasons.get(result.stopped, f'Stopped at the {result.stopped}')}, {spent}"]


def error_text(error: float | None) -> str:
    if error is None:
        return "n/a"
    return "<0.01%" if 0 < error < 0.0001 else f"{error:.2%}"


def _brief(word: Word | None, alphabet: Alphabet) -> str:
    if word is None:
        return "none found"
    text = alphabet.format(word)
    if len(text) <= _LONGEST_IN_TABLE:
        return text
    return f"{text[: _LONGEST_IN_TABLE - 3]}... ({len(word):,} symbols)"
