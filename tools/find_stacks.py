"""Extract pushdown automata from networks that learned to nest, and none from Tomita networks.

    python tools/find_stacks.py [SHARED] [--networks DIR] [--seconds 60]

A rule is checked against the true grammar on members of either that nest 1 to 100 deep, on one
edit of each, and on all short words. Our own networks are trained into DIR unless they are there.
"""

import argparse
from pathlib import Path

import numpy as np

import rnn2fsa
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.sampling import edit_words
from rnn2fsa.extraction.pushdown.levels import members_by_depth
from rnn2fsa.languages.sampling import balanced
from rnn2fsa.search.short_words import all_words, exhaustive_length

SHARED = {"anbn": "ab", "dyck2": "([)]", "dyck3": "([{)]}"}
OWN = {
    "parens": ("parens", {"cell": "lstm", "size": 48}),
    "lists-nested": ("lists-nested", {"cell": "lstm", "size": 64, "max_length": 24, "steps": 6000}),
    "dyck2-stack": ("dyck2", {"cell": "stack", "size": 16, "max_length": 16, "steps": 1500}),
}
WORDS_OF_A_DEPTH = 20
TOMITA_SECONDS = 5


def differences(rule: rnn2fsa.Pushdown, truth: rnn2fsa.Grammar) -> tuple[int, int, int]:
    """The words that differ, the words tried, and the greatest depth among them."""
    rng, width = np.random.default_rng(1), len(rule.alphabet)
    by_depth = dict(members_by_depth(rnn2fsa.load_grammar(rule), rng))
    deep = WordBatch.join(
        [w.take(rng.permutation(len(w))[:WORDS_OF_A_DEPTH]) for w in by_depth.values()]
    )
    parts = [deep, edit_words(deep, np.ones(len(deep), int), np.ones(width), rng)]
    parts.append(WordBatch.encode(rule.alphabet, balanced(truth, 4000, range(301), rng)))
    parts += [w for n in range(exhaustive_length(width, 1 << 16) + 1) for w in all_words(width, n)]
    words = WordBatch.join(parts).decode(rule.alphabet)
    wrong = sum(a != b for a, b in zip(rule.answer(words), truth.answer(words), strict=True))
    return wrong, len(words), max(by_depth)


def measure(name: str, model: object, grammar: str, seconds: float, seed: int) -> str:
    result = rnn2fsa.extract(
        model, kind="pushdown", budget=rnn2fsa.Budget(seconds=seconds), seed=seed
    )
    if result.nesting is None:
        return f"| {name} | {result.notes[0]} | | | | {result.seconds:.1f} |"
    rule = result.rule.automaton
    wrong, tried, depth = differences(rule, rnn2fsa.load_grammar(grammar, alphabet=rule.alphabet))
    words = [fault.word for fault in result.faults if fault.word]
    shortest = f"`{rule.alphabet.format(words[0])}`" if words else "none found"
    if words and len(words[0]) > 24:
        shortest = f"{len(words[0])} symbols"
    cells = (
        name,
        rule.size,
        f"{wrong:,} of {tried:,}, to depth {depth}",
        result.nesting.depth,
        "ε, then " * (result.rule.counterexample == ()) + shortest,
        f"{result.seconds:.1f}",
    )
    return f"| {' | '.join(map(str, cells))} |"


def stacks_given(folder: Path, seed: int) -> str:
    paths = sorted(folder.glob("drifting/tomita*.pt"))
    budget = rnn2fsa.Budget(seconds=TOMITA_SECONDS)
    results = [rnn2fsa.extract(path, kind="pushdown", budget=budget, seed=seed) for path in paths]
    given = sum(result.nesting is not None for result in results)
    cut_short = sum("the limit ended" in " ".join(result.notes) for result in results)
    return (
        f"Of {len(paths)} Tomita networks, {given} were given a stack. "
        f"The limit of {TOMITA_SECONDS} s ended {cut_short} of those searches, and the longest run "
        f"took {max(result.seconds for result in results):.1f} s."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared", nargs="?", type=Path, default=Path("../shared"))
    parser.add_argument("--networks", type=Path, default=Path("build/networks"))
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    folder, limits = arguments.shared / "networks", (arguments.seconds, arguments.seed)
    arguments.networks.mkdir(parents=True, exist_ok=True)
    print(
        "| network | rule's states | words on which rule and true language differ | followed to "
        "depth | shortest word found that the network gets wrong | seconds |\n" + "|---" * 6 + "|"
    )
    for name, alphabet in SHARED.items() if folder.is_dir() else ():
        model = rnn2fsa.load_model(folder / "nested" / f"{name}-lstm.pt", alphabet=list(alphabet))
        print(measure(name, model, name, *limits), flush=True)
    for name, (grammar, settings) in OWN.items():
        if not (path := arguments.networks / f"{name}.pt").exists():
            rnn2fsa.train(grammar, output=path, **settings)
        print(measure(f"{name} (ours)", path, grammar, *limits), flush=True)
    print(
        f"\n{stacks_given(folder, arguments.seed) if folder.is_dir() else f'{folder} is absent.'}"
    )


if __name__ == "__main__":
    main()
