"""An extraction in words: the rule, where the network breaks it, the ladder, and how sure it is."""

from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.machines import DFA, Moore
from rnn2fsa.automata.spelling import counted, printable
from rnn2fsa.automata.to_regex import to_regex
from rnn2fsa.extraction.estimates import Estimate
from rnn2fsa.extraction.finite.result import Evidence, Extraction, Fidelity, Rung
from rnn2fsa.extraction.presenting import (
    RUNGS_SHOWN,
    Section,
    spent,
    stop_line,
)
from rnn2fsa.search.families import family_lines

NO_SMALL_RULE = "No small automaton was found that describes this network."

_LONGEST_REGEX = 110
_MOST_REGEX_STATES = 30
_LONGEST_IN_TABLE = 28
_ERRORS = {"balanced": "the mean over the classes", "plain": "the share of words wrong"}
_KINDS = {"dfa": "a DFA", "moore": "a Moore machine", "mealy": "a Mealy machine"}


def headline(result: Extraction) -> str:
    automaton = result.rule.automaton
    size, symbols = counted(automaton.size, "state"), counted(len(automaton.alphabet), "symbol")
    described = f"{_KINDS[automaton.kind]} of {size} over {symbols}"
    if result.reliable is not False:
        return f"Rule: {described}"
    why = doubt(result)
    return f"{why} The {'nearest' if why == NO_SMALL_RULE else 'guess so far'}: {described}"


def doubt(result: Extraction) -> str:
    """Why a rule is not reliable."""
    fidelity = result.fidelity
    if not (fidelity and (fidelity.uniform or fidelity.held_out)):
        return "The limit left no room to test a rule."
    if result.rule.states == 1 and not result.faults:
        return "The network gave one answer on every word tried."
    return NO_SMALL_RULE


def rule_section(result: Extraction) -> Section:
    automaton, lines = result.rule.automaton, [headline(result)]
    is_simple = automaton.size <= _MOST_REGEX_STATES and automaton.alphabet.is_characters
    if isinstance(automaton, Moore) and automaton.size == 1:
        lines.append(f"It answers {result.name_of(automaton.outputs[0])} on every word.")
    elif isinstance(automaton, DFA):
        pattern = to_regex(automaton, max_length=_LONGEST_REGEX) if is_simple else None
        lines += [f"As a regex: {printable(pattern)}"] if pattern else []
        if result.class_names:
            lines.append(
                f"Its words are {result.name_of(True)}, and all others {result.name_of(False)}."
            )
    if automaton.size > (result.max_states or automaton.size):
        lines.append("That is above --max-states. The best rung within it is picked instead.")
    return lines + list(map(printable, result.notes))


def fidelity_sections(result: Extraction) -> list[Section]:
    lines = fidelity_lines(result) + _uniform_table(result.fidelity)
    return [["How well it describes the network (with 95% intervals)", *lines]] if lines else []


def fidelity_lines(result: Extraction) -> list[str]:
    """One sentence for each figure."""
    if not (fidelity := result.fidelity):
        return []
    lines, says = [], f"calls {result.name_of(True)}" if result.class_names else "accepts"
    if drawn := fidelity.agreement:
        name = "Agreement" if result.precision is None else "Precision"
        words, longest = counted(drawn.words, "word"), counted(fidelity.longest_drawn, "symbol")
        source = f"drawn from the rule, of up to {longest}"
        if fidelity.is_for_data:
            source = f"of yours that were held out and that the rule {says}"
        lines.append(f"{name} {drawn}, on {words} {source}")
    if recall := fidelity.recall:
        near = "in and near yours" if fidelity.is_recall_on_examples else "near those first found"
        near = "of those held out" if fidelity.is_for_data else near
        lines.append(
            f"Recall {recall}, on {counted(recall.words, 'word')} that the network {says}, {near}"
        )
    if held_out := fidelity.held_out:
        count = held_out.error.words
        last = counted(held_out.table_symbols, "symbol")
        lines += [
            f"Error {held_out.error}, on {count:,} of your words that were held out",
            f"There a constant has {Estimate(held_out.constant, count).brief}, and a table of the "
            f"last {last} ({counted(held_out.table_rows, 'row')}) has "
            f"{Estimate(held_out.table, count).brief}",
        ]
    return lines


def _uniform_table(fidelity: Fidelity | None) -> list[str]:
    if not fidelity or not (rows := fidelity.uniform):
        return []
    words = counted(min(row.error.words for row in rows), "uniformly random word")
    if not any(row.error.value or row.constant for row in rows):
        lengths = f"each of the lengths {rows[0].length} to {rows[-1].length}"
        lengths = lengths if rows[1:] else f"length {rows[0].length}"
        return [f"Like a constant, it makes no error on {words} at {lengths}"]
    line = "  {:>6}  {:18}{}".format
    return [
        f"Error on {words} of each length:",
        line("length", "rule", "constant"),
        *(line(r.length, str(r.error), Estimate(r.constant, r.error.words).brief) for r in rows),
    ]


def fault_claims(result: Extraction) -> tuple[str, list[str]]:
    """A title for the rule's faults, and what is known of shorter words."""
    tried = result.evidence.exhaustive_length
    aside = ", the empty word aside" if result.evidence.ignores_empty else ""
    agreed = [f"They agree on every word of up to {counted(tried, 'symbol')}{aside}."] * (tried > 0)
    if not result.faults:
        if result.stopped == "proved" and result.rule is result.best:
            return f"The network never breaks it{aside}.", []
        return "No word was found on which the network breaks it.", agreed
    agreed = agreed if len(result.rule.counterexample or ()) > tried else []
    if result.faults[0].is_yours:
        return "Words on which the network breaks it, yours first", agreed
    if len(result.faults[-1].word) <= tried + 1:
        return "The shortest words on which the network breaks it", []
    return "The shortest words found on which the network breaks it", agreed


def error_method(evidence: Evidence) -> list[str]:
    if not evidence.short_words + evidence.long_words:
        return ["The limit left no room to measure errors."]
    short, long = baseline_texts(evidence)
    longer = f"{evidence.long_words:,} long ones of up to {evidence.longest_long}"
    return [
        f"Errors are {_ERRORS[evidence.error]}, on fresh words {evidence.source}".strip() + ":",
        f"{evidence.short_words:,} short ones of up to {evidence.longest_short} symbols, "
        f"and {longer}.",
        f"A constant answer has {short} and {long}.",
    ]


def error_texts(evidence: Evidence, rung: Rung) -> tuple[str, str]:
    """Its short and its long error, with their intervals."""
    short, long = (
        evidence.estimate(rung.short_error, False),
        evidence.estimate(rung.long_error, True),
    )
    return str(short or "n/a"), str(long or "n/a")


def baseline_texts(evidence: Evidence) -> tuple[str, str]:
    short = evidence.estimate(evidence.baseline_short_error, False)
    long = evidence.estimate(evidence.baseline_long_error, True)
    return short.brief if short else "n/a", long.brief if long else "n/a"


def faults_section(result: Extraction) -> Section:
    title, agreed = fault_claims(result)
    texts = [result.rule.automaton.alphabet.format(fault.word) for fault in result.faults]
    width = min(max(map(len, texts), default=0), 48)
    lines = [
        f"{text:{width}}  network: {result.name_of(fault.network)}, "
        f"rule: {result.name_of(fault.automaton)}" + "  (yours)" * fault.is_yours
        for text, fault in zip(texts, result.faults, strict=True)
    ]
    return [title, *lines, *agreed]


def family_sections(result: Extraction) -> list[Section]:
    lines = family_lines(result.families, result.rule.automaton.alphabet)
    return (
        [[lines[0].rstrip(":"), *(line.removeprefix("  ") for line in lines[1:])]] if lines else []
    )


def ladder_section(result: Extraction) -> Section:
    evidence, alphabet = result.evidence, result.rule.automaton.alphabet
    row = "{:5}{:>7}  {:18}{:18}{}".format
    lines = [row("", "states", "short error", "long error", "shortest known counterexample")]
    shown = _shown(result)
    for rung in shown:
        name = "rule" if rung is result.rule else "best" if rung is result.best else ""
        word = _brief(rung.counterexample, alphabet)
        lines.append(row(name, f"{rung.states:,}", *error_texts(evidence, rung), word))
    is_part = len(shown) < len(result.ladder)
    title = "Ladder of closer automata" + f" ({len(shown)} of {len(result.ladder)} rungs)" * is_part
    return [title, *lines, *error_method(evidence)]


def method_lines(result: Extraction) -> list[str]:
    """The learner, and the equivalence tests that ran."""
    ran = {name: tally for name, tally in result.found_by.items() if tally.rounds}
    counts = ", ".join(
        f"{printable(name)} {tally.counterexamples:,}" for name, tally in ran.items()
    )
    return [f"Learner: {printable(result.learner)}. Counterexamples by test: {counts}."] * bool(ran)


def _shown(result: Extraction) -> list[Rung]:
    """The rule, the best, and an even spread of the rungs between them."""
    ends = sorted(map(result.ladder.index, (result.rule, result.best)))
    spread = {ends[0] + (ends[1] - ends[0]) * n // (RUNGS_SHOWN - 1) for n in range(RUNGS_SHOWN)}
    return [result.ladder[index] for index in sorted(spread)]


def stop_section(result: Extraction) -> Section:
    return [*_verdict(result), *method_lines(result)]


def _verdict(result: Extraction) -> Section:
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


def _brief(word: Word | None, alphabet: Alphabet) -> str:
    if word is None:
        return "none found"
    text = alphabet.format(word)
    if len(text) <= _LONGEST_IN_TABLE:
        return text
    return f"{text[: _LONGEST_IN_TABLE - 3]}... ({len(word):,} symbols)"
