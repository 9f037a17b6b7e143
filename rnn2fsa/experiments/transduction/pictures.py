"""How the loss fell, and what a controller does with its memory along one input."""

from collections.abc import Sequence

import torch

from rnn2fsa.experiments.protocol import Plot, Run, Series
from rnn2fsa.languages.transduction.tasks import ParallelCorpus
from rnn2fsa.networks.memory.controllers import MemoryLSTM
from rnn2fsa.networks.memory.joint import JointNetwork


def convergence(task: str, runs: Sequence[Run]) -> Plot:
    losses = {run["model"]: run["development_losses"] for run in runs}
    return Plot(
        name=f"{task}-convergence",
        caption=f"{task}: the loss on development pairs of the lengths that are being trained on",
        x_label="step",
        y_label="nats a target symbol",
        series=[
            Series(model, [x for x, _ in points], [y for _, y in points], model == "lstm")
            for model, points in losses.items()
        ],
    )


@torch.no_grad()
def memory_plots(name: str, network: JointNetwork, corpus: ParallelCorpus) -> list[Plot]:
    """Along the shortest test pair, with its true target fed in."""
    controller = network.controller
    if not isinstance(controller, MemoryLSTM):
        return []
    source, target = min(corpus.test, key=lambda pair: len(pair[0]))
    words = (corpus.sources.encode(source), corpus.targets.encode(target))
    device = network.fc.weight.device
    inputs = network.embedded(*(torch.tensor([x], dtype=torch.long, device=device) for x in words))
    steps, state = range(len(inputs)), controller.initial_state(1)
    strengths, hidden = torch.zeros(controller.ends * len(steps), len(steps)), []
    for step in steps:
        _, state = controller(inputs[step : step + 1], state)
        first = (controller.ends - 1) * (len(steps) - 1 - step)  # a deque grows from the middle
        strengths[first : first + controller.ends * (step + 1), step] = state.memory.strengths[0]
        hidden.append(state.seen[0, : controller.size])
    _, pushes, pops = controller.actions(controller.act(torch.stack(hidden)))
    ends = [""] if controller.ends == 1 else [" at the top", " at the bottom"]
    symbols = ["start", *source, "separator", *target]
    symbols = [symbol if symbol.isprintable() else repr(symbol)[1:-1] for symbol in symbols]
    moves = Plot(
        name=f"{name}-moves",
        caption=f"{name}: each push and pop along a test pair",
        x_label="symbol read",
        y_label="strength",
        x_names=symbols,
        series=[
            Series(f"{move}{where}", steps, amounts[:, end, 0].tolist(), end == 1)
            for end, where in enumerate(ends)
            for move, amounts in (("push", pushes), ("pop", pops))
        ],
    )
    held = Plot(
        name=f"{name}-strengths",
        caption=f"{name}: the strength of each stored vector along that pair",
        x_label="symbol read",
        y_label="vector, from the bottom",
        x_names=symbols,
        series=[Series(str(row), steps, values) for row, values in enumerate(strengths.tolist())],
        kind="shades",
    )
    return [moves, held]
