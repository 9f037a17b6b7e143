"""A training run: its progress bar and its result."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from rnn2fsa.report.terminal.console import counted, output_text, standard_error

if TYPE_CHECKING:
    from rnn2fsa.networks.training.trainer import Check
    from rnn2fsa.workflows.train import Trained
    from rnn2fsa.workflows.train_language_model import TrainedLanguageModel

_STOPS = {
    "target": "the loss on development words was small enough",
    "patience": "the loss on development words no longer fell",
    "steps": "it reached --steps",
    "time": "it reached the time limit",
}


@contextmanager
def training_bar(steps: int) -> Iterator[Callable[[Check], None]]:
    """A `progress` argument for `train`."""
    with _bar() as show:
        yield lambda check: show(check.step, steps, f"Step {check.step:,}, loss {check.loss:.4f}")


@contextmanager
def runs_bar() -> Iterator[Callable[[int, int, str, str], None]]:
    """A `progress` argument for an experiment."""
    with _bar() as show:
        yield lambda done, total, run, stage: show(done, total, f"{done}/{total} {run}, {stage}")


@contextmanager
def _bar() -> Iterator[Callable[[int, int, str], None]]:
    """On standard error, if that is a terminal."""
    console = standard_error()
    columns = (BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Drawing words", total=None)
        yield lambda done, total, text: bar.update(
            task, completed=done, total=total, description=text
        )


def percent(share: float) -> str:
    """Never rounded to 0% or 100%."""
    if share in (0, 1):
        return f"{share:.0%}"
    return f"{min(max(share, 0.0001), 0.9999):.2%}"


def run_lines(trained: Trained | TrainedLanguageModel, words: str = "") -> list[str]:
    lines = [f"Resumed from step {trained.resumed_at:,}."] if trained.resumed_at else []
    return [
        *lines,
        f"Trained for {counted(trained.steps, 'step')} in {trained.seconds:.1f} s{words}. "
        f"Stopped because {_STOPS[trained.stop]}.",
    ]


def training_lines(trained: Trained) -> list[str]:
    lines = run_lines(trained, f", on words of up to {counted(trained.longest_trained, 'symbol')}")
    if not trained.tested:
        return [*lines, "Training saw every word that was drawn, so none was left to test on."]
    lines.append(
        f"Held-out accuracy: {percent(trained.accuracy)} on {counted(trained.tested, 'new word')} "
        f"of up to {counted(trained.longest_tested, 'symbol')} "
        f"(majority baseline: {percent(trained.baseline)})."
    )
    for result in trained.by_class:
        figures = f"{result.right:,} of {result.tested:,}" if result.tested else "none held out"
        lines.append(f"  {output_text(result.label)}: {figures}")
    return lines


def training_dict(trained: Trained) -> dict[str, object]:
    return {
        "accuracy": trained.accuracy if trained.tested else None,
        "baseline": trained.baseline if trained.tested else None,
        "tested": trained.tested,
        "by_class": [vars(result) for result in trained.by_class],
        "steps": trained.steps,
        "stop": trained.stop,
        "resumed_at": trained.resumed_at,
        "seconds": trained.seconds,
    }
