"""A probabilistic extraction in words, for the terminal and for the HTML report."""

from collections.abc import Sequence

from rnn2fsa.automata.spelling import counted, printable
from rnn2fsa.extraction.presenting import (
    RUNGS_SHOWN,
    Findings,
    LengthChart,
    Replayed,
    RungRow,
    Section,
    rung_name,
    stop_line,
)
from rnn2fsa.extraction.probabilistic.result import (
    Gap,
    ProbabilisticExtraction,
    ProbabilisticRung,
)

_WORDS_SHOWN = 8


def sections_of(result: ProbabilisticExtraction) -> list[Section]:
    automaton = result.rule.automaton
    size, symbols = counted(automaton.size, "state"), counted(len(automaton.alphabet), "symbol")
    if classes := result.word_classes:
        symbols = (
            f"{len(classes)} classes of the network's {sum(map(len, classes.values())):,} words"
        )
    rule = [f"Rule: a probabilistic DFA of {size} over {symbols}", *map(printable, result.notes)]
    if result.rule.tolerance is not None:
        rule.append(
            f"After 95% of prefixes, every probability is within {result.rule.tolerance:.3f} of "
            "the network's."
        )
    return [rule + _classes(result), _faults(result), _ladder(result), [stop_line(result)]]


def _classes(result: ProbabilisticExtraction) -> list[str]:
    if not (classes := result.word_classes):
        return []
    width = max(map(len, classes))
    lines = [
        f"  {name:{width}}  {counted(len(words), 'word'):>12}:  {' '.join(words[:_WORDS_SHOWN])}"
        for name, words in classes.items()
    ]
    return [
        "A class holds words that the network expects after the same prefixes:",
        *map(printable, lines),
    ]


def _faults(result: ProbabilisticExtraction) -> list[str]:
    if not result.evidence.prefixes:
        return ["The limit left no room to compare the rule with the network."]
    if not result.faults:
        prefixes = f"{result.evidence.prefixes:,} held-out prefixes"
        return [f"On {prefixes}, no probability of the rule's is 0.02 from the network's."]
    alphabet = result.rule.automaton.alphabet
    texts = [
        ("the end" if gap.symbol is None else alphabet.format([gap.symbol]))
        + f" after {_sentence(gap) or alphabet.format(gap.word)}"
        for gap in result.faults
    ]
    width = min(max(map(len, texts)), 48)
    lines = [
        f"{text:{width}}  network: {gap.network:.3f}, rule: {gap.automaton:.3f}"
        for text, gap in zip(texts, result.faults, strict=True)
    ]
    return ["Short prefixes on which the network is furthest from it", *lines]


def _sentence(gap: Gap) -> str:
    return printable(f'"{" ".join(gap.sentence)}"') if gap.sentence else ""


def _ladder(result: ProbabilisticExtraction) -> list[str]:
    evidence, last = result.evidence, result.ladder.index(result.best)
    if not evidence.prefixes:
        return ["Ladder", "The limit left no room to measure divergences."]
    spread = {last * n // (RUNGS_SHOWN - 1) for n in range(RUNGS_SHOWN)}
    shown = [result.ladder[n] for n in sorted(spread | {result.ladder.index(result.rule)})]
    row = "{:6}{:>7}{:>11}{:>12}{:>9}{:>11}{:>9}".format
    lines = [row("", "states", "tolerance", "divergence", "n-gram", "agreement", "n-gram")]
    for rung in shown:
        name = "rule" if rung is result.rule else "best" if rung is result.best else ""
        divergences = (f"{nats:.5f}" for nats in (rung.divergence, rung.ngram_divergence))
        agreements = (f"{share:.1%}" for share in (rung.agreement, rung.ngram_agreement))
        lines.append(
            row(name, f"{rung.states:,}", f"{rung.tolerance:.3f}", *divergences, *agreements)
        )
    return [
        "Ladder" + f" ({len(shown)} of {len(result.ladder)} rungs)" * (shown != [*result.ladder]),
        *lines,
        *_method(result),
    ]


def _method(result: ProbabilisticExtraction) -> list[str]:
    symbol, word = ("class", "sentence") if result.word_classes else ("symbol", "word")
    origin = "that the network generated" if result.evidence.generated else "of yours"
    return [
        f"Divergence is in nats a symbol, and agreement is on the likeliest next {symbol}.",
        f"Both are on {counted(result.evidence.words, f'held-out {word}')} {origin}, beside the "
        "best n-gram table of as many states.",
    ]


def findings_of(result: ProbabilisticExtraction, rungs: Sequence[ProbabilisticRung]) -> Findings:
    rule, alphabet, evidence = result.rule, result.rule.automaton.alphabet, result.evidence
    faults = []
    for gap in result.faults:
        symbol = "the end" if gap.symbol is None else alphabet.format([gap.symbol])
        chances = (f"{chance:.3f} for {symbol} next" for chance in (gap.network, gap.automaton))
        place = len(alphabet) if gap.symbol is None else alphabet.positions[gap.symbol]
        network, own = chances
        remark = f"read as: {_sentence(gap)}" * bool(gap.sentence)
        faults.append(
            Replayed(alphabet.format(gap.word), len(gap.word), network, own, remark, place)
        )
    summary = ["The limit left no room to measure how near it comes."]
    if rule.divergence is not None:
        summary = [
            f"It names the network's likeliest next symbol after {rule.agreement:.1%} of "
            f"{evidence.prefixes:,} held-out prefixes, and an n-gram table of its size after "
            f"{rule.ngram_agreement:.1%}."
        ]
    return Findings(
        verdict="differs" if faults else "undecided",
        headline=f"We found a rule of {counted(rule.states, 'state')} that approximates the "
        "network's next-symbol probabilities.",
        summary=summary,
        faults_title=_faults(result)[0],
        faults=faults,
        columns=("States", "Divergence", "n-gram", "Agreement", "n-gram"),
        rows=[RungRow(rung_name(result, rung), _cells(rung)) for rung in rungs],
        method=" ".join(_method(result)),
        chart=LengthChart(
            unit="prefix",
            ranges=list(evidence.lengths),
            counts=list(evidence.lengths.values()),
            curves=[rung.by_length for rung in rungs],
            baseline=evidence.fixed_by_length,
            baseline_name="one fixed distribution",
            note="In nats a symbol, after the same held-out prefixes.",
        ),
    )


def _cells(rung: ProbabilisticRung) -> list[str]:
    if rung.divergence is None:
        return [f"{rung.states:,}", *["n/a"] * 4]
    divergences = (f"{nats:.5f}" for nats in (rung.divergence, rung.ngram_divergence))
    agreements = (f"{share:.1%}" for share in (rung.agreement, rung.ngram_agreement))
    return [f"{rung.states:,}", *divergences, *agreements]
