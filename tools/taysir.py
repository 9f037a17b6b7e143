"""Extract from the TAYSIR 2023 classifiers, and compare with the competition's winners.

    python tools/taysir.py [SHARED] [--seconds 60] [--models 1.9 1.10]

Extraction sees the validation words only, and may use as many states as the winner, or one fewer
where there is a test file. Error is the share of words on which an automaton
differs from the network, as in the competition. Held-out words are a model's test file or, where
it has none, new words spliced from two validation words each.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.formats import read_automaton
from rnn2fsa.automata.machines import Automaton, Output
from rnn2fsa.budget import Budget
from rnn2fsa.languages.word_files import read_words
from rnn2fsa.loading.opening import open_model
from rnn2fsa.workflows.extract import extract

MODELS = ("1.2", "1.5", "1.6", "1.9", "1.10")
SPLICED_WORDS = 20_000


def spliced(words: tuple[Word, ...]) -> list[Word]:
    rng = np.random.default_rng(0)
    made = []
    for first, second in rng.integers(len(words), size=(SPLICED_WORDS, 2)):
        cut = rng.integers(len(words[first]) + 1)
        made.append(words[first][:cut] + words[second][cut:])
    return sorted(set(made) - set(words))


def error(automaton: Automaton, words: list[Word], answers: list[Output]) -> float:
    """A word with a symbol that the automaton lacks counts as wrong."""
    symbols = set(automaton.alphabet)
    known = [index for index, word in enumerate(words) if symbols.issuperset(word)]
    given = automaton.answer([words[index] for index in known])
    return 1 - sum(a == answers[i] for a, i in zip(given, known, strict=True)) / len(words)


def measure(folder: Path, name: str, seconds: float, seed: int) -> None:
    validation, test = folder / f"{name}.abbadingo", folder / f"{name}.test.abbadingo.gz"
    opened = open_model(folder / f"{name}.pth", words=validation)
    model, seen = opened.model, opened.words
    assert seen is not None and seen.labels is not None
    if model.answer(seen.words) != list(seen.labels):
        raise SystemExit(f"{name}: the network as read does not reproduce its labels")
    winner = read_automaton(folder / f"{name}.winner.dot")
    most = winner.size - test.exists()
    extraction = extract(opened, budget=Budget(seconds=seconds), max_states=most, seed=seed)
    took = extraction.seconds

    unseen = list(read_words(test, model.alphabet).words) if test.exists() else spliced(seen.words)
    sets = [(words, model.answer(words)) for words in (list(seen.words), unseen)]
    automata = {"winner": winner, f"best within {most:,} states": extraction.best.automaton}

    print(f"\n{name}: {took:.1f} s; {len(unseen):,} {'test' if test.exists() else 'spliced'} words")
    print(f"  {'':26}{'states':>7}{'validation':>12}{'held out':>10}")
    for title, automaton in automata.items():
        first, second = (error(automaton, *labelled) for labelled in sets)
        print(f"  {title:26}{automaton.size:7,}{first:12.2%}{second:10.2%}")
    commonest = Counter(seen.labels).most_common(1)[0][0]
    first, second = (1 - answers.count(commonest) / len(answers) for _, answers in sets)
    print(f"  {'commonest answer':26}{1:7}{first:12.2%}{second:10.2%}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared", nargs="?", type=Path, default=Path("../shared"))
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    folder = arguments.shared / "networks" / "taysir"
    if not folder.is_dir():
        print(f"Skipped: {folder} is absent.")
        return
    for name in arguments.models:
        measure(folder, name, arguments.seconds, arguments.seed)


if __name__ == "__main__":
    main()
