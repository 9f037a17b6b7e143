"""How much of a network's faults do its families cover, and how precise are they?

    python tools/fault_families.py [SHARED] [--only NAME…] [--show]

The judge shares no sampler or matcher with the search. It draws words of up to 100 symbols from
the language and its complement, edits or pumps some, and matches the faults with Python's `re`. It
draws each family's words uniformly from the regex, up to 30 symbols longer than its shortest word.
"""

import argparse
import random
import re
import time
from pathlib import Path

import numpy as np

import rnn2fsa
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.search.comparison import Comparison
from rnn2fsa.search.families import family_lines, find_families

WORDS, FAMILY_WORDS, LONGEST = 12_000, 200, 100


def uniform_words(dfa, lengths, count, rng, odds=None):
    """By counting the accepted words ahead of each state."""
    odds = np.ones(len(dfa.alphabet)) if odds is None else odds
    ahead = [np.array(dfa.outputs, float)]
    for _ in range(max(lengths)):
        ahead.append(ahead[-1][dfa.transitions] @ odds)
    possible = [length for length in lengths if ahead[length][dfa.initial]]
    left, states = rng.choice(possible, count), np.full(count, dfa.initial)
    words, ahead, symbols = (
        np.full(count, "", object),
        np.array(ahead),
        np.array(dfa.alphabet, object),
    )
    while len(going := np.flatnonzero(left)):
        weights = (ahead[left[going, None] - 1, dfa.transitions[states[going]]] * odds).cumsum(1)
        chosen = (weights < rng.random((len(going), 1)) * weights[:, -1:]).sum(axis=1)
        words[going] += symbols[chosen]
        states[going] = dfa.transitions[states[going], chosen]
        left[going] -= 1
    return list(words)


def changed(word, alphabet, dice):
    """A third stay, a third have a symbol replaced, and a third have a piece repeated."""
    way, at = dice.randrange(3), dice.randrange(len(word))
    if way == 1:
        return word[:at] + dice.choice(alphabet) + word[at + 1 :]
    if way == 2:
        word, at = word[:at][-12:] + word[at:][:12], min(at, 12)
        piece = word[at : at + dice.choice([1, 1, 2, 3])]
        return word[:at] + piece * dice.randrange(75 // len(piece)) + word[at:]
    return word


def wrong(model, dfa, words):
    answers = zip(words, model.answer(words), dfa.answer(words), strict=True)
    return [word for word, given, expected in answers if given != expected]


def fresh_faults(model, dfa, rng):
    words, dice = [], random.Random(1)
    for language in [dfa, ~dfa] * 20:
        odds = np.exp(dice.randrange(3) * rng.standard_normal(len(dfa.alphabet)))
        lengths = range(1, dice.choice([24, LONGEST]) + 1)
        words += uniform_words(language, lengths, WORDS // 40, rng, odds / odds.mean())
    return wrong(model, dfa, [changed(word, dfa.alphabet, dice) for word in words])


def precision(family, model, dfa, rng):
    language = rnn2fsa.load_grammar(re.compile(family.regex), alphabet=dfa.alphabet).automaton
    lengths = range(1, len(family.example) + 31)
    return (
        len(wrong(model, dfa, uniform_words(language, lengths, FAMILY_WORDS, rng))) / FAMILY_WORDS
    )


def cases(networks):
    for path in sorted((networks / "drifting").glob("tomita*.pt")):
        yield path, path.stem.split("-")[0]
    for path in sorted((networks / "validators").glob("*.pt")):
        yield path, path.with_suffix(".json")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared", nargs="?", type=Path, default=Path("../shared"))
    parser.add_argument("--only", nargs="+", help="networks' names, without .pt")
    parser.add_argument("--show", action="store_true", help="print the families")
    parser.add_argument("--seed", type=int, default=3)
    arguments = parser.parse_args()
    if not arguments.shared.is_dir():
        print(f"Skipped: {arguments.shared} is absent.")
        return
    print("network       faults  families  covered  at 90%  CPU s  precision (printed)")
    met, precisions = [], []
    for path, language in cases(arguments.shared / "networks"):
        if arguments.only and path.stem not in arguments.only:
            continue
        model, rng = rnn2fsa.load_model(path), np.random.default_rng(arguments.seed)
        dfa = rnn2fsa.load_grammar(language, alphabet=model.alphabet).automaton.minimised()
        faults = fresh_faults(model, dfa, rng)
        if len(faults) < 10:
            print(f"{path.stem:14}{len(faults):6}  too few to judge")
            continue
        known, faults = WordBatch.encode(model.alphabet, faults[-3:]), faults[:-3]
        began = time.process_time()
        families = find_families(Comparison.of(dfa, model, rnn2fsa.Meter(), 1), known, rng)
        seconds = time.process_time() - began
        found = {family: precision(family, model, dfa, rng) for family in families}
        precise = [family for family in families if found[family] >= 0.9]
        covered, well = (
            np.mean([any(re.fullmatch(each.regex, word) for each in some) for word in faults])
            for some in (families, precise)
        )
        met.append(well)
        precisions += found.values()
        shown = " ".join(f"{found[family]:.0%} ({family.precision:.0%})" for family in families)
        print(
            f"{path.stem:14}{len(faults):6}{len(families):10}{covered:9.0%}{well:8.0%}"
            f"{seconds:7.2f}  {shown}",
            flush=True,
        )
        if arguments.show:
            print("\n".join(family_lines(families, model.alphabet)))
    reached = sum(share >= 0.7 for share in met)
    print(
        f"Families of 90% precision cover 70% of the faults on {reached} "
        f"of {len(met)} networks, and {np.mean(met):.0%} on average. "
        f"The {len(precisions)} families have a mean precision of {np.mean(precisions):.0%}."
    )


if __name__ == "__main__":
    main()
