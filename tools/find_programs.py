"""Extract the programs of transducers with a memory, and check each against its task.

    python tools/find_programs.py [TASK-MODEL ...] [--seeds 0 1] [--networks DIR]

The networks are those of `rnn2fsa experiment transduction`, and are trained into DIR unless they
are there. "Long" sources have ten times the length of the longest in training.
"""

import argparse
import operator
import time
from pathlib import Path
from random import Random

import rnn2fsa
from rnn2fsa.experiments.protocol import Setup
from rnn2fsa.experiments.runner import run_study
from rnn2fsa.experiments.transduction.presets import PRESETS
from rnn2fsa.experiments.transduction.study import STUDY
from rnn2fsa.extraction.program.result import ProgramExtraction
from rnn2fsa.languages.transduction.tasks import REORDERINGS
from rnn2fsa.networks.protocol import WordWriter
from rnn2fsa.search.sources import Writer

LONG_SOURCES, QUERIES = 32, 10_000
CELLS = ("reversal-stack", "copy-queue", "bigram-queue")
COLUMNS = (
    "task and model",
    "seed",
    "states",
    "program against the task",
    f"network right, of {LONG_SOURCES} long",
    "followed up to",
    "mostly up to",
    "CPU seconds",
)


def trained(cell: str, preset: str, seed: int, networks: Path) -> Path:
    folder, (task, model) = networks / f"{cell}-{preset}-{seed}", cell.split("-")
    if not (path := folder / f"{cell}.pt").exists():
        folder.mkdir(parents=True, exist_ok=True)
        setup = Setup(preset=preset, tasks=(task,), models=(model,), seed=seed, folder=folder)
        run_study(STUDY, setup)
    return path


def measured(path: Path, task: str, length: int) -> list[object]:
    network, rng, began = rnn2fsa.load_model(path), Random(1), time.process_time()
    assert isinstance(network, WordWriter)
    result = rnn2fsa.extract(network, budget=rnn2fsa.Budget(queries=QUERIES))
    seconds = f"{time.process_time() - began:.1f}"
    sources = [tuple(rng.choices(network.alphabet, k=length)) for _ in range(LONG_SOURCES)]
    targets = list(map(REORDERINGS[task], sources))

    def right(writer: Writer) -> int:
        return sum(map(operator.eq, writer.transduce_all(sources), targets))

    if not isinstance(result, ProgramExtraction):
        return ["no program", "", right(network), "", "", seconds]
    program, following = result.rule.automaton, result.evidence
    checked = rnn2fsa.verify_transducer(program, task, max_length=length)
    verdict = f"proved up to {length}" if checked.verdict == "proved" else checked.verdict
    for fault in checked.faults:
        verdict = f"wrong at length {len(fault.word)}"
        verdict += ", as the network is" * (network.transduce_all([fault.word]) != [fault.expected])
        verdict += f"; right on {right(program)} of {LONG_SOURCES} long"
    lengths = following.follows_up_to, following.mostly_up_to
    return [program.size, verdict, right(network), *lengths, seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cells", nargs="*", default=CELLS, metavar="TASK-MODEL")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--preset", choices=PRESETS, default="standard")
    parser.add_argument("--networks", type=Path, default=Path("build/networks"))
    arguments = parser.parse_args()
    length = 10 * PRESETS[arguments.preset].lengths.longest
    print(f"| {' | '.join(COLUMNS)} |\n" + "|---" * len(COLUMNS) + "|")
    for cell in arguments.cells:
        for seed in arguments.seeds:
            path = trained(cell, arguments.preset, seed, arguments.networks)
            cells = [f"`{cell}`", seed, *measured(path, cell.split("-")[0], length)]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
