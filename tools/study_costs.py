"""Estimate the CPU time that an experiment spends on training, from a few steps of each network.

    python tools/study_costs.py probing --preset standard --data ../shared/data/novels

The arguments are those of `rnn2fsa experiment`. No network is trained, so the experiment's own
figures mean nothing and are not shown. The estimate assumes that no network stops early.
"""

import contextlib
import io
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace

import torch

from rnn2fsa.cli.main import main
from rnn2fsa.experiments.runner import Trial
from rnn2fsa.experiments.transduction import cell
from rnn2fsa.networks.training.trainer import FUSED_ADAM, fit

WARM_UP, TIMED = 1, 8
seconds = Counter()


def timed_fit(trial, module, loss, score, schedule, optimiser=FUSED_ADAM, label="training"):
    steps, times = WARM_UP + TIMED, []

    def spread_loss(rng, step):
        """From all over the schedule, since a curriculum's later steps cost more."""
        times.append(time.process_time())
        return loss(rng, max(step - WARM_UP, 0) * schedule.steps // TIMED)

    def end():
        times.append(time.process_time())
        return 0

    fitted = fit(module, spread_loss, end, replace(schedule, steps=steps), optimiser=optimiser)
    a_step = (times[-1] - times[WARM_UP]) / TIMED
    seconds[trial.name, label.partition(" ")[0]] += a_step * schedule.steps
    return fitted


if __name__ == "__main__":
    torch.set_num_threads(1)
    Trial.fit = timed_fit
    figures = cell._figures
    cell._figures = lambda model, corpus, beam: figures(
        model, replace(corpus, test=corpus.training[:1], development=corpus.training[:1]), beam
    )
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        main(["experiment", *sys.argv[1:], "-o", folder], standalone_mode=False)
    for (name, label), total in seconds.items():
        print(f"{name:32} {label:10} {total / 60:6.1f} CPU minutes")
    print(f"{'in all':43} {seconds.total() / 60:6.1f} CPU minutes")
