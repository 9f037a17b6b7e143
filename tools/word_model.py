"""Extract from the model that `tools/train_word_model.py` wrote, and say what that cost.

python tools/word_model.py words.pt         the default limit of 10 s
python tools/word_model.py words.pt 8000    a limit on queries, to be repeatable
"""

import resource
import sys
import time

import rnn2fsa
from rnn2fsa.report.terminal.extraction import print_extraction


def main(path: str, queries: str = "") -> None:
    budget = rnn2fsa.Budget(queries=int(queries)) if queries else rnn2fsa.Budget(seconds=10)
    extract, began = rnn2fsa.extract, time.perf_counter()
    result = extract(path, start="<eos>", end="<eos>", budget=budget)
    seconds, peak = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print_extraction(result)
    print(f"{seconds:.1f} s with the reading of the file, and {peak / 1e6:.2f} GB at most.")
    result.rule.automaton.save(f"{path}.svg")


if __name__ == "__main__":
    main(*sys.argv[1:])
