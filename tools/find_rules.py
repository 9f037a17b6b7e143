"""How good is the default rule, on networks whose training language or data is known?

python tools/find_rules.py [SHARED] [--sets small validators real learnnify]

    small       80 networks of a zoo and 14 Tomita networks, 5 s each: is the rule their language?
    validators  the same for everyday formats, alone and with examples, and a referee's figures
    real        classifiers of real words: the rule's size, and its error on their test words
    learnnify   four LSTMs for random DFAs

The empty word is left out of every comparison. All but `small` get the default limit of 10 s.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import rnn2fsa

SETS = ("small", "validators", "real", "learnnify")


def is_language(result, language):
    return rnn2fsa.compare(result.rule.automaton, language, ignore_empty=True).word is None


def show(name, result, verdict, more=""):
    print(
        f"{name:24} {verdict:7} {result.rule.states:3} states  {result.stopped:11} {more}",
        flush=True,
    )


def count_languages(cases, budget, **reading):
    found = []
    for path, language in cases:
        result = rnn2fsa.extract(path, alphabet=language.alphabet, budget=budget, **reading)
        found.append(is_language(result, language))
        show(path.stem, result, "right" if found[-1] else "WRONG", f"reliable: {result.reliable}")
    print(f"The rule is the language on {sum(found)} of {len(found)}.")


def with_languages(folder):
    for path in sorted(folder.glob("*.pt")):
        yield path, rnn2fsa.read_automaton(folder / f"{path.stem.split('-')[0]}.json")


def small(shared):
    tomita = [
        (path, rnn2fsa.load_grammar(path.stem.split("-")[0]).automaton)
        for path in sorted((shared / "networks/drifting").glob("tomita*.pt"))
    ]
    count_languages([*with_languages(shared / "networks/zoo"), *tomita], rnn2fsa.Budget(seconds=5))


def learnnify(shared):
    cases = with_languages(shared / "networks/learnnify")
    count_languages(cases, rnn2fsa.Budget(seconds=10), reserved=[0], ignore_empty=True)


def refereed(shared, network, rule):
    with tempfile.TemporaryDirectory() as folder:
        rule.save(saved := Path(folder) / "rule.json")
        command = [sys.executable, "-B", shared / "tools/rule_referee.py", network, saved, "--json"]
        return json.loads(subprocess.check_output(command))


def validators(shared):
    for has_examples in (False, True):
        exact = []
        for path in sorted((shared / "networks/validators").glob("*.pt")):
            words = path.with_suffix(".examples.txt") if has_examples else None
            result = rnn2fsa.extract(path, words=words)
            theirs = refereed(shared, path, result.rule.automaton)
            exact.append(theirs["exact"])
            figures = (
                f"precision {result.precision or 0:.1%} (referee {theirs['precision']:.1%}), "
                f"recall {result.recall or 0:.1%} (referee {theirs['recall']:.1%}), "
                f"reliable: {result.reliable}"
            )
            show(path.stem, result, "exact" if exact[-1] else "other", figures)
        how = "with examples" if has_examples else "alone"
        print(f"Exact on {sum(exact)} of {len(exact)}, {how}.")


def real(shared):
    for path in sorted((shared / "networks/real").glob("*.pt")):
        train = path.with_suffix(".train.csv")
        with path.with_suffix(".test.csv").open(encoding="utf-8") as file:
            words = [tuple(row["word"]) for row in csv.DictReader(file)]
        result = rnn2fsa.extract(path, words=train)
        truth = np.array(rnn2fsa.load_model(path, words=train).answer(words))
        error = np.mean(truth != np.array(result.rule.automaton.answer(words)))
        constant = 1 - np.unique(truth, return_counts=True)[1].max() / len(truth)
        held_out = result.fidelity.held_out
        figures = (
            f"a constant {constant:.1%}; printed {held_out.error}, "
            f"table of the last {held_out.table_symbols} symbols {held_out.table:.1%}"
        )
        show(path.stem, result, f"{error:.1%}", figures)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared", nargs="?", type=Path, default=Path("../shared"))
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    arguments = parser.parse_args()
    if not (arguments.shared / "networks").is_dir():
        print(f"Skipped: {arguments.shared} is absent.")
        return
    benchmarks = dict(zip(SETS, (small, validators, real, learnnify), strict=True))
    for name in arguments.sets:
        benchmarks[name](arguments.shared)


if __name__ == "__main__":
    main()
