"""A program in words: its instructions, how far the network follows it, and where it does not."""

from rnn2fsa.automata.spelling import counted, printable
from rnn2fsa.extraction.presenting import Detail, Findings, Replayed, RungRow, Section
from rnn2fsa.extraction.program.automaton import MemoryProgram
from rnn2fsa.extraction.program.result import (
    FOLLOWED_SHARE,
    Following,
    LengthCount,
    ProgramExtraction,
)
from rnn2fsa.search.sources import LONGEST_SHORT

_COLUMNS = ("Length", "Sources", "Same target")
_EXAMPLES = 3


def headline(program: MemoryProgram) -> str:
    return f"Rule: a program of {counted(program.size, 'state')} with a {program.memory}"


def program_section(result: ProgramExtraction) -> Section:
    program = result.rule.automaton
    lines = [
        f"  q{each.state} → {'stop' if each.target is None else f'q{each.target}':4}  "
        + " ".join(program.labels.instruction(each))
        for each in program.instructions
    ]
    return [headline(program), _symbols(program), *map(printable, [*lines, *result.notes])]


def _symbols(program: MemoryProgram) -> str:
    symbols, classes = counted(len(program.alphabet), "symbol"), set(program.classes) - {None}
    text = f"It sorts the {symbols} into {len(classes)} classes."
    if len(classes) == 1:
        text = f"It treats all {symbols} alike."
    if unknown := program.classes.count(None):
        text += f" It stops at {counted(unknown, 'symbol')} that your words lack."
    pairs = zip(program.alphabet, program.translations, strict=True)
    if renamed := [f"{new} for {old}" for old, new in pairs if new not in (None, old)]:
        more = " and so on" * (len(renamed) > _EXAMPLES)
        text += f" It writes {', '.join(renamed[:_EXAMPLES])}{more}."
    return printable(text)


def following_sentences(following: Following) -> list[str]:
    """The first is a title."""
    is_even, longest = following.even_only, following.counted[-1].length
    followed, mostly = following.follows_up_to, following.mostly_up_to
    lines = [f"The network follows it on most sources up to length {mostly:,}."]
    if followed:
        lines = [
            f"The network follows it up to length {followed:,}"
            + (", the longest that was tried." if followed == longest else "."),
            f"At each length tried up to there, {FOLLOWED_SHARE:.0%} or more of {following.source} "
            "sources get the same target.",
            *[f"Most do up to length {mostly:,}."] * (mostly > followed),
        ]
    if is_even:
        lines.append("That is at even lengths. At odd ones the two differ more often.")
    if short := [str(n) for n in following.left_out if not (is_even and n % 2)]:
        noun = "length" if len(short) == 1 else "the lengths"
        lines.append(f"That leaves out {noun} {', '.join(short)}, where the two mostly differ.")
    return lines


def length_rows(following: Following) -> list[tuple[str, str, str]]:
    """Lengths in bands that double, and those that are left out in a row of their own."""
    bands: dict[int, list[LengthCount]] = {}
    for row in following.counted:
        bands.setdefault((max(row.length, LONGEST_SHORT) - 1).bit_length(), []).append(row)
    named = {
        "–".join(dict.fromkeys(f"{row.length:,}" for row in (rows[0], rows[-1]))): rows
        for rows in bands.values()
    }
    named["left out"] = [row for row in following.lengths if row.length in following.left_out]
    return [
        (name, f"{sum(row.sources for row in rows):,}", f"{sum(row.agreed for row in rows):,}")
        for name, rows in named.items()
        if rows
    ]


def following_section(following: Following) -> Section:
    table = [tuple(map(str.lower, _COLUMNS)), *length_rows(following)]
    return [*following_sentences(following), *("{:>11}{:>9}{:>13}".format(*row) for row in table)]


def faults_section(result: ProgramExtraction) -> Section:
    if not result.faults:
        return [f"No source was found on which they differ, in {result.measured_on:,}"]
    lines = ["The shortest source found on which they differ, replayed"]
    for number, fault in enumerate(result.faults):
        lines += ["And the shortest at the lengths that count:"] * number
        lines += fault.lines(result.rule.automaton, ("network", "program"))
    return lines


def findings_of(result: ProgramExtraction) -> Findings:
    program, faults = result.rule.automaton, []
    for fault in result.faults:
        _, *targets = fault.texts(program.alphabet, program.target_alphabet)
        faults.append(Replayed(program.alphabet.format(fault.word), len(fault.word), *targets))
    note = "A source counts where the network and the program write the same whole target."
    return Findings(
        verdict="differs" if faults else "undecided",
        headline=headline(program),
        summary=following_sentences(result.evidence),
        faults_title=faults_section(result)[0],
        faults=faults,
        columns=["States"],
        rows=[RungRow("rule", [str(program.size)], faults[0] if faults else None)],
        method="A program has no larger rungs.",
        tested=["The sources were sampled, so nothing is proved of the network."],
        details=[Detail("By length of the source", _COLUMNS, length_rows(result.evidence), note)],
    )
