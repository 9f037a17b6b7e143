"""Repair a group of networks, judge each written file afresh, and print a table for the docs.

    python tools/repair_networks.py drifting|validators|zoo [SHARED] [--time-limit S]
                                    [--part I N] [--only NAME...]

`zoo` is the networks for 10 states and 4 symbols. A proof counts if its certificate passes `check`
against the written file. The errors are against the language, by the referee's own code, on words
of 100 to 400 symbols. For a validator they are on its test words, since some have no long ones.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from verify_zoo import add_choice_flags, chosen, load_referee

from rnn2fsa.budget import Budget
from rnn2fsa.languages.grammar import load_grammar
from rnn2fsa.workflows.repair import repair
from rnn2fsa.workflows.verify import check

PATTERNS = {"drifting": "tomita*.pt", "validators": "*.pt", "zoo": "q10a4*.pt"}


def listed_words(path, alphabet):
    """As one array for each length."""
    by_length = {}
    for word in filter(None, path.read_text().splitlines()):
        by_length.setdefault(len(word), []).append([alphabet.index(symbol) for symbol in word])
    return [np.array(words) for words in by_length.values()]


def errors(referee, language, old, new, alphabet):
    """Of the old network, of the new one, and of the better constant answer."""
    networks = [referee.Network(path, alphabet) for path in (old, new)]
    target, odds = referee.language(language, networks[0].alphabet)
    if (listed := old.with_suffix(".test.txt")).exists():
        blocks = listed_words(listed, networks[0].alphabet)
    else:
        blocks = referee.draw(target, odds, range(100, 401, 100), 1000, np.random.default_rng(0))
    truth, *answers = (
        np.concatenate([judge.classify(block) for block in blocks]) for judge in (target, *networks)
    )
    constant = min(referee.error(truth, np.full_like(truth, answer)) for answer in (0, 1))
    return *(referee.error(truth, guess) for guess in answers), constant


def repaired(referee, path, seconds):
    """The verdicts before and after, and the network's row of the table."""
    language, reading = path.stem.split("-")[0], {"pooling": "last"}
    if (automaton := path.with_name(f"{language}.json")).exists():
        language = str(automaton)
    if is_zoo := path.parent.name == "zoo":  # bare state dicts, never trained on the empty word
        reading["alphabet"] = load_grammar(language).alphabet
    if "tanh" in path.stem:
        reading["nonlinearity"] = "tanh"
    with tempfile.TemporaryDirectory() as scratch:
        output, budget = Path(scratch, "repaired.pt"), Budget(seconds=seconds)
        result = repair(
            path, language, output=output, ignore_empty=is_zoo, budget=budget, **reading
        )
        rates = errors(referee, language, path, output, reading.get("alphabet"))
        before, after = result.before.verification, result.after.verification
        assert after.verdict != "proved" or check(output, after.certificate, **reading)
    cells = [f"`{path.stem}`", before.verdict, after.verdict, *(f"{rate:.2%}" for rate in rates)]
    return before.verdict, after.verdict, [*cells, f"{result.steps:,}", f"{result.seconds:.0f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("group", choices=PATTERNS)
    parser.add_argument("shared", nargs="?", type=Path, default=Path("../shared"))
    parser.add_argument("--time-limit", type=float, default=170)
    add_choice_flags(parser)
    arguments = parser.parse_args()
    folder = arguments.shared / "networks" / arguments.group
    if not folder.is_dir():
        print(f"Skipped: {folder} is absent.")
        return
    referee, verdicts = load_referee(arguments.shared), []
    names = sorted(path.stem for path in folder.glob(PATTERNS[arguments.group]))
    print("| Network | Before | After | Error before | Error after | Constant | Steps | Seconds |")
    print("|---|---|---|--:|--:|--:|--:|--:|")
    for name in chosen(names, arguments):
        before, after, cells = repaired(referee, folder / f"{name}.pt", arguments.time_limit)
        print(f"| {' | '.join(cells)} |", flush=True)
        if before == "differs":
            verdicts.append(after)
    print(f"Of {len(verdicts)} with a fault, {verdicts.count('proved')} are proved after repair.")


if __name__ == "__main__":
    main()
