"""Benchmark for `rnn2fsa experiment transduction`: a line for each run, beside its target.

    python tools/transduction_table.py DIR [TASK:MODEL]... [--seeds N...] [--preset P]

Without cells it runs them all. Times are CPU seconds, drawing the pairs and testing included.
"""

import argparse
import time
from itertools import product
from pathlib import Path

from rnn2fsa.experiments import transduction
from rnn2fsa.experiments.protocol import Setup
from rnn2fsa.experiments.transduction.presets import PAPER
from rnn2fsa.files import make_folder
from rnn2fsa.report.terminal.experiment import write_results


def target(task, model):
    if task in PAPER and PAPER[task][transduction.MODELS.index(model)][0] == 1:
        return "coarse", 0.95
    if (task, model) == ("bigram", "queue"):
        return "fine", 0.95
    return ("coarse", 0.9) if task == "addition" else None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cells", nargs="*")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--preset", default="quick")
    arguments = parser.parse_args()
    cells = [cell.split(":") for cell in arguments.cells]
    cells = cells or list(product(transduction.TASKS, transduction.MODELS))
    print("task      model  seed  coarse/fine  baseline     development  steps  CPU s  target")
    for seed, (task, model) in product(arguments.seeds, cells):
        setup = Setup(
            preset=arguments.preset,
            tasks=(task,),
            models=(model,),
            data=(),
            folder=make_folder(arguments.folder / f"{task}-{model}-{seed}"),
            seed=seed,
            device="cpu",
        )
        began = time.process_time()
        results = transduction.run(setup, lambda *_: None)
        seconds, (run,) = time.process_time() - began, results.runs
        write_results("transduction", setup, results)
        verdict = ""
        if wanted := target(task, model):
            verdict = "{} {}: ".format(*wanted) + (
                "met" if run[wanted[0]] >= wanted[1] else "missed"
            )
        print(
            f"{task:10}{model:7}{seed:4}  {run['coarse']:.3f}/{run['fine']:.3f}  "
            f"{run['baseline_coarse']:.3f}/{run['baseline_fine']:.3f}"
            f"{run['development_coarse']:13.3f}{run['steps']:7,}{seconds:7.0f}  {verdict}",
            flush=True,
        )
