import pytest
import torch

from rnn2fsa.networks.memory.controllers import ControllerShape, MemoryLSTM
from rnn2fsa.networks.memory.memories import MEMORIES
from rnn2fsa.networks.memory.unrolling import unrolled
from rnn2fsa.networks.training.trainer import seeded


@pytest.mark.parametrize("kind", MEMORIES)
@pytest.mark.parametrize("pop_bias", [-2, 0, 2])  # the memory fills up, or is often empty
@pytest.mark.parametrize(
    ("steps", "words", "features", "size", "width"),
    [(1, 1, 1, 1, 1), (25, 7, 5, 37, 3), (9, 12, 32, 64, 32), (14, 2, 33, 8, 40)],
)
def test_the_compiled_loops_agree_with_torch(kind, pop_bias, steps, words, features, size, width):
    with seeded(steps):
        shape = ControllerShape(model=kind, embedding=features, size=size, width=width)
        controller = MemoryLSTM(shape)
        controller.start.detach().normal_()
        controller.act.weight.detach().mul_(4)
        controller.act.bias.detach().view(controller.ends, -1)[:, 1] = pop_bias
        inputs = torch.randn(steps, words, features, requires_grad=True)
        given = torch.randn(steps, words, size + controller.read_size)
    results = []
    for seen in (
        unrolled(controller, inputs),
        controller(inputs, controller.initial_state(words))[0],
    ):
        results.append(
            [seen, *torch.autograd.grad(seen, [inputs, *controller.parameters()], given)]
        )
    torch.testing.assert_close(*results, atol=2e-4, rtol=1e-3)


def test_noise_is_for_training_only():
    controller = MemoryLSTM(ControllerShape(model="deque", embedding=2, size=4, width=2))
    inputs = torch.ones(5, 1, 2)
    quiet = unrolled(controller, inputs)
    controller.noise = 1.0
    assert not torch.equal(unrolled(controller, inputs), quiet)
    assert torch.equal(unrolled(controller.eval(), inputs), quiet)
