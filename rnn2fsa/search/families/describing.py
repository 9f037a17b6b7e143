"""From a pattern and fresh words to a family: its figures, its shortest word and a sentence."""

import numpy as np

from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Output
from rnn2fsa.automata.spelling import output_text
from rnn2fsa.automata.tables import breadth_first
from rnn2fsa.learning.scores import NoAnswer
from rnn2fsa.networks.protocol import Model
from rnn2fsa.search.comparison import Comparison
from rnn2fsa.search.families.answered_words import AnsweredWords, Judged
from rnn2fsa.search.families.family import Family
from rnn2fsa.search.families.languages import PatternLanguages
from rnn2fsa.search.families.patterns import ANY_LENGTH, Pattern, Tail

_REPLAYED = 4
_NEARLY_ALWAYS = 0.8


def described(
    comparison: Comparison,
    languages: PatternLanguages,
    pattern: Pattern,
    drawn: Judged,
    faults: Judged,
) -> Family | None:
    """`drawn` are from the pattern, and `faults` were sampled. `None` if no word replays."""
    head, rest = languages.shortest(pattern)
    is_fault = drawn.answers == pattern.answer
    words = drawn.words.take(is_fault)
    options = [head + rest, *words.take(np.argsort(words.lengths, kind="stable")[:_REPLAYED])]
    network, expected = (comparison.queries.outputs[at] for at in (pattern.answer, pattern.wanted))
    replayed = (comparison.alphabet.decode(map(int, word)) for word in options)
    example = next((word for word in replayed if _replay(comparison, word) == network), None)
    if example is None or not len(is_fault):
        return None
    matches = AnsweredWords(faults, comparison.table).repeats(pattern) >= pattern.repeats
    before, cycle, after = pattern.core
    access = head + rest[: len(before)]
    teacher = comparison.queries.teacher
    mistake = _mistake(network, expected, teacher.class_names if isinstance(teacher, Model) else ())
    often = "often " * bool(is_fault.mean() < _NEARLY_ALWAYS)
    return Family(
        regex=languages.regex(pattern) or "",
        network=network,
        expected=expected,
        precision=float(is_fault.mean()),
        precision_words=len(is_fault),
        share=float((matches & (faults.answers == pattern.answer)).mean())
        if len(matches)
        else None,
        share_faults=len(matches),
        example=example,
        sentence=f"The network {often}{mistake} words {_shape(comparison, languages, pattern)}.",
        state=int(comparison.table.ends(WordBatch.of([access]))[0]),
        access=comparison.alphabet.decode(access),
        cycle=languages.text(cycle) if cycle else None,
        transitions=None if cycle else languages.text(after),
    )


def _replay(comparison: Comparison, word: Word) -> Output | NoAnswer:
    teacher = comparison.queries.teacher
    try:
        return teacher.replay(word) if isinstance(teacher, Model) else teacher.answer([word])[0]
    except NoAnswer as failure:
        return failure


def _mistake(network: Output, expected: Output, class_names: tuple[str, ...]) -> str:
    if isinstance(network, bool) and not class_names:
        return f"wrongly {'accepts' if network else 'rejects'}"
    given, wanted = (output_text(each, class_names) for each in (network, expected))
    return f"gives {given} in place of {wanted} for"


def _shape(comparison: Comparison, languages: PatternLanguages, pattern: Pattern) -> str:
    before, cycle, after = (f"`{languages.text(steps)}`" if steps else "" for steps in pattern.core)
    cycle = cycle and f"{cycle} at least {pattern.repeats:,} times in a row"
    core = ", then ".join(filter(None, [before, cycle, after]))
    if pattern.starts is None:
        if not pattern.tail.longest:
            return f"that consist of {core}"
        verb, place = "begin with", ""
    else:
        head = comparison.alphabet.decode(languages.shortest(pattern)[0])
        verb, place = "have" if pattern.tail.longest else "end with", ""
        if len(pattern.starts) < len(comparison.table.wanted) and head:
            place = f" after a beginning like `{comparison.alphabet.format(head)}`"
    return f"that {verb} {core}{place}{_ending(comparison, pattern.tail)}"


def _ending(comparison: Comparison, tail: Tail) -> str:
    if tail.like is not None:
        word = comparison.alphabet.decode(
            breadth_first(comparison.table.transitions, 0).path(tail.like)
        )
        read = f"only `{comparison.alphabet.format(word)}`" if word else "nothing"
        return f". After that it answers as if it had read {read}"
    return f", with at most {tail.longest} more symbols" * (0 < tail.longest < ANY_LENGTH)
