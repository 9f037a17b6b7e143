"""What is checked before any network is trained."""

import math
import os
from pathlib import Path

import torch

from rnn2fsa.budget import Budget, Meter
from rnn2fsa.errors import InputError
from rnn2fsa.files import PathLike, check_writable, refuse_overwriting
from rnn2fsa.languages.grammar import is_grammar_path
from rnn2fsa.networks.training.trainer import check_device

EMBEDDING = 32


def default_rate(cell: str, units: int) -> float:
    """Wide layers and Elman cells take smaller steps."""
    rate = 0.015 * math.sqrt(32 / max(units, 32))
    return rate / 2 if cell in ("tanh", "relu") else rate


def started(budget: Budget | None, steps: int, rate: float, seed: int, device: str) -> Meter:
    if not isinstance(budget, Budget | None) or (budget and budget.queries):
        raise InputError("Training asks no queries. Give a budget such as Budget(seconds=60).")
    if steps < 1 or not 0 < rate < math.inf or seed < 0:
        raise InputError(
            f"There are {steps} steps at the rate {rate}, with the seed {seed}. "
            "Give steps and a rate above 0, and a seed from 0."
        )
    check_device(device)
    torch.optim.Adam([torch.zeros(1)])  # imports for seconds, so before the clock starts
    return Meter(budget)


def unfinished_path(source: object, output: PathLike | None) -> Path | None:
    """Where a run that will write `output` is kept until it ends."""
    if output is None:
        return None
    refuse_overwriting(check_writable(output), source)
    if is_grammar_path(output):
        raise InputError(f"{output} would be opened as an automaton or grammar. End it in .pt.")
    return check_writable(f"{os.fspath(output)}.unfinished")
