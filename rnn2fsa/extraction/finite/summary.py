"""An extraction in words: the rule, where the network breaks it, the ladder, and how sure it is."""

from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.machines import DFA
from rnn2fsa.automata.spelling import counted, output_text, printable
from rnn2fsa.automata.to_regex import to_regex
from rnn2fsa.extraction.finite.result import Evidence, Extraction, Rung
from rnn2fsa.extraction.presenting import (
    RUNGS_SHOWN,
    Section,
    spent,
    stop_line,
)

_LONGEST_REGEX = 70
_MOST_REGEX_STATES = 30
_LONGEST_IN_TABLE = 28
_ERRORS = {"balanced": "the mean over the classes", "plain": "the share of words wrong"}
_KINDS = {"dfa": "a DFA", "moore": "a Moore machine", "mealy": "a Mealy machine"}


def rule_section(result: Extraction) -> Section:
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


def faults_section(result: Extraction) -> Section:
    title, agreed = fault_claims(result)
    texts = [result.rule.automaton.alphabet.format(fault.word) for fault in result.faults]
    width = min(max(map(len, texts), default=0), 48)
    lines = [
        f"{text:{width}}  network: {output_text(fault.network)}, "
        f"rule: {output_text(fault.automaton)}"
        for text, fault in zip(texts, result.faults, strict=True)
    ]
    return [title, *lines, *agreed]


def ladder_section(result: Extraction) -> Section:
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
    spread = {ends[0] + (ends[1] - ends[0]) * n // (RUNGS_SHOWN - 1) for n in range(RUNGS_SHOWN)}
    return [result.ladder[index] for index in sorted(spread)]


def stop_section(result: Extraction) -> Section:
    name = "the rule" if result.best is result.rule else "the best rung"
    title = f"Stopped {spent(result)}"
    is_unfaulted = result.best.choosing_error < 0 and result.best.counterexample is None
    tested = counted(result.evidence.words_tested, "word")
    if result.stopped == "proved":
        aside = " but the empty one" if result.evidence.ignores_empty else ""
        return [title, f"Proved: the network agrees with {name} on every word{aside}."]
    if result.stopped == "none found" and is_unfaulted:
        return [title, f"No counterexample to {name} was found in {tested}. That is not a proof."]
    if result.stopped == "none found":
        return [title, f"The search ended with no fault in {tested}, but other words show one."]
    return [stop_line(result)]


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
