"""Extract from the model that `tools/train_word_model.py` wrote, and say what that cost.

With `--copies N`, each word's probability is shared among N words, for a larger vocabulary.
"""

import argparse
import math
import multiprocessing
import resource
import time
from pathlib import Path

import torch

import rnn2fsa
from rnn2fsa.report.terminal.extraction import print_extraction


def enlarge(path: Path, copies: int, larger: Path) -> None:
    saved = torch.load(path)
    weights, words = saved["state_dict"], saved["vocab"]
    weights["encoder.weight"] = weights["encoder.weight"].repeat(copies, 1)
    weights["decoder.weight"] = weights["encoder.weight"]
    weights["decoder.bias"] = weights["decoder.bias"].repeat(copies) - math.log(copies)
    end = words.index("<eos>")  # which has to stay one word
    weights["decoder.bias"][end :: len(words)] = -30
    weights["decoder.bias"][end] = torch.load(path)["state_dict"]["decoder.bias"][end]
    saved["vocab"] += [f"{word}~{copy}" for copy in range(1, copies) for word in words]
    torch.save(saved, larger)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("queries", type=int, nargs="?", help="a limit in place of 10 s")
    parser.add_argument("--copies", type=int, default=1)
    arguments = parser.parse_args()
    path, queries, copies = arguments.path, arguments.queries, arguments.copies
    if copies > 1:  # in a process of its own, whose memory does not count
        original, path = path, path.with_stem(f"{path.stem}-{copies}")
        writer = multiprocessing.Process(target=enlarge, args=(original, copies, path))
        writer.start()
        writer.join()
    budget = rnn2fsa.Budget(queries=queries) if queries else rnn2fsa.Budget(seconds=10)
    extract, wall, cpu = rnn2fsa.extract, time.perf_counter(), time.process_time()
    result = extract(path, start="<eos>", end="<eos>", budget=budget)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print_extraction(result)
    print(f"{wall:.1f} s ({cpu:.1f} s of CPU) with the file's reading, and {peak / 1e6:.2f} GB.")
    result.rule.automaton.save(f"{path}.png")


if __name__ == "__main__":
    main()
