"""Verify the zoo's networks against their languages, and check every answer independently.

    python tools/verify_zoo.py differs|steady [SHARED] [--time-limit S] [--part I N | --only NAME…]

A star marks a shortest counterexample. Each one is replayed by the referee's own torch modules.
A certificate is saved, read back and checked.
"""

import argparse
import importlib.util
import json
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from rnn2fsa.budget import Budget
from rnn2fsa.languages.grammar import load_grammar
from rnn2fsa.loading.opening import load_model
from rnn2fsa.workflows.verify import check, verify


def load_referee(shared):
    spec = importlib.util.spec_from_file_location("referee", shared / "tools" / "referee.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def add_choice_flags(parser):
    parser.add_argument("--only", nargs="+", help="networks' names, without .pt")
    parser.add_argument(
        "--part", nargs=2, type=int, default=[1, 1], metavar=("I", "N"), help="part I of N"
    )


def chosen(names, arguments):
    part, parts = arguments.part
    if not 1 <= part <= parts:
        raise SystemExit(f"There is no part {part} of {parts}. Count from 1.")
    return (arguments.only or names)[part - 1 :: parts]


def evidence(result, model, grammar, judge):
    if result.verdict == "proved":
        with tempfile.TemporaryDirectory() as folder:
            result.certificate.save(path := Path(folder, "proof.npz"))
            began = time.perf_counter()
            assert check(model, path)
            seconds, megabytes = time.perf_counter() - began, path.stat().st_size / 1e6
        shape = "ellipsoids" if result.certificate.invariant.regions.has_ellipsoids else "boxes"
        return f"{result.certificate.size} {shape}, {megabytes:.1f} MB, checked in {seconds:.1f} s"
    for word in result.counterexamples:
        answer = judge.classify(np.array([model.alphabet.encode(word)]))[0]
        assert bool(answer) != grammar.run(word), f"the referee does not confirm {word}"
    lengths = [f"{len(fault.word)}{'*' * fault.shortest}" for fault in result.faults]
    return (
        f"lengths {' '.join(lengths)}"
        if lengths
        else f"{result.reason}; agrees to {result.agrees_up_to}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("group", choices=["differs", "steady"])
    parser.add_argument("shared", nargs="?", type=Path, default=Path("../shared"))
    parser.add_argument("--time-limit", type=float, help="default: 10 for differs, 60 for steady")
    add_choice_flags(parser)
    arguments = parser.parse_args()
    zoo = arguments.shared / "networks" / "zoo"
    if not zoo.is_dir():
        print(f"Skipped: {zoo} is absent.")
        return
    limit = arguments.time_limit or {"differs": 10, "steady": 60}[arguments.group]
    referee, times = load_referee(arguments.shared), defaultdict(list)
    names = json.loads((zoo / "index.json").read_text())[arguments.group]
    for name in chosen([name.removesuffix(".pt") for name in names], arguments):
        grammar = load_grammar(zoo / f"{name.split('-')[0]}.json")
        model = load_model(zoo / f"{name}.pt", alphabet=grammar.alphabet)
        result = verify(model, grammar, ignore_empty=True, budget=Budget(seconds=limit))
        times[result.verdict].append(result.seconds)
        shown = evidence(
            result, model, grammar, referee.Network(zoo / f"{name}.pt", grammar.alphabet)
        )
        print(f"{name:20}{result.verdict:10}{result.seconds:5.1f} s  {shown}", flush=True)
    counts = " | ".join(str(len(times[each])) for each in ("proved", "differs", "undecided"))
    slowest = max(times["proved"] + times["differs"], default=0)
    print("| Networks | `proved` | `differs` | `undecided` | Slowest decision |")
    print(f"| zoo, `{arguments.group}` | {counts} | {slowest:.1f} s |")


if __name__ == "__main__":
    main()
