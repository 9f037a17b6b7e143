from collections import deque

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from rnn2fsa.errors import InputError
from rnn2fsa.networks.memory.memories import MEMORIES, NeuralDeque, NeuralStack

each_memory = pytest.mark.parametrize("kind", MEMORIES)


def drawn(kind, steps, batch=2, width=3):
    ends = (2,) if kind == "deque" else ()
    generator = torch.Generator().manual_seed(steps)
    shapes = [(steps, batch, *ends, width), (steps, batch, *ends), (steps, batch, *ends)]
    values, pushes, pops = (torch.rand(x, generator=generator, dtype=torch.double) for x in shapes)
    return values, pushes, pops * 0.7


def stepped(kind, values, pushes, pops, state=None):
    memory, reads = MEMORIES[kind](), []
    for step in zip(values, pushes, pops, strict=True):
        read, state = memory(*step, state)
        reads.append(read)
    return torch.stack(reads), state


def by_the_paper(kind, values, pushes, pops):
    """The equations as they are written, for one sequence. End 0 is the top."""
    strengths, vectors, reads = [], [], []

    def nearer(i, end):
        return sum(strengths[:i] if end or kind == "queue" else strengths[i + 1 :])

    for value, push, pop in zip(values, pushes, pops, strict=True):
        value, ends = value.view(push.numel(), -1), range(push.numel())
        for end in ends:
            u = pop.view(-1)[end]
            strengths = [max(0, s - max(0, u - nearer(i, end))) for i, s in enumerate(strengths)]
        strengths = [*push.view(-1)[1:], *strengths, push.view(-1)[0]]
        vectors = [*value[1:], *vectors, value[0]]
        held = list(enumerate(zip(strengths, vectors, strict=True)))
        reads += [sum(min(s, max(0, 1 - nearer(i, e))) * v for i, (s, v) in held) for e in ends]
    return torch.stack(reads).view(values.shape), strengths


@each_memory
@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(*[st.booleans()] * 4), min_size=1, max_size=45))
def test_whole_pushes_and_pops_give_pythons_own_container(kind, moves):
    memory, state, held = MEMORIES[kind](), None, deque()
    for number, (push, pop, push_bottom, pop_bottom) in enumerate(moves, 1):
        if pop and held:
            held.popleft() if kind == "queue" else held.pop()
        if kind == "deque" and pop_bottom and held:
            held.popleft()
        held.extend([number] * push)
        step = [[number], push, pop]
        if kind == "deque":
            held.extendleft([-number] * push_bottom)
            step = [[[number], [-number]], [push, push_bottom], [pop, pop_bottom]]
        read, state = memory(*(torch.tensor([x], dtype=torch.float) for x in step), state)
        places = {"stack": [-1], "queue": [0], "deque": [-1, 0]}[kind]
        assert read.ravel().tolist() == [held[place] if held else 0 for place in places]
        assert state.values[state.strengths == 1].ravel().tolist() == list(held)
        assert state.strengths.sum() == len(held)


@each_memory
def test_fractions_follow_the_papers_equations(kind):
    inputs = drawn(kind, 12)
    reads, state = stepped(kind, *inputs)
    for row in range(2):
        expected, strengths = by_the_paper(kind, *(each[:, row] for each in inputs))
        assert torch.allclose(reads[:, row], expected)
        assert state.strengths[row].tolist() == pytest.approx(list(map(float, strengths)))


@each_memory
@pytest.mark.parametrize("steps", [4, 36])  # 36 outgrows the first buffer
def test_gradients(kind, steps):
    def reads(*inputs):
        return stepped(kind, *inputs)[0]

    inputs = [each.requires_grad_() for each in drawn(kind, steps, width=2)]
    assert torch.autograd.gradcheck(reads, inputs, fast_mode=steps > 4)
    assert torch.autograd.gradgradcheck(reads, inputs, fast_mode=True)


@each_memory
def test_a_state_may_be_stepped_twice_and_a_step_copies_no_vectors(kind):
    inputs = [each.requires_grad_() for each in drawn(kind, 6)]
    _, shared = stepped(kind, *(each[:2] for each in inputs))
    one, state = stepped(kind, *(each[2:4] for each in inputs), shared)
    other, _ = stepped(kind, *(each[4:] for each in inputs), shared)
    assert len({each.values.untyped_storage().data_ptr() for each in (state, shared)}) == 1
    apart = [stepped(kind, *(x[[0, 1, n, n + 1]] for x in inputs))[0][2:] for n in (2, 4)]
    assert torch.equal(one, apart[0]) and torch.equal(other, apart[1])
    gradients = [torch.autograd.grad((a * b).sum(), inputs) for a, b in ((one, other), apart)]
    assert all(map(torch.allclose, *gradients))


@each_memory
def test_a_state_can_be_reordered_and_detached(kind):
    inputs = [each.requires_grad_() for each in drawn(kind, 5)]
    _, state = stepped(kind, *(each[:3] for each in inputs))
    rest = [each[3:].flip(1).detach() for each in inputs]
    reads, _ = stepped(kind, *rest, state.take(torch.tensor([1, 0])).detach())
    assert torch.equal(reads.flip(1), stepped(kind, *inputs)[0][3:]) and not reads.requires_grad


def test_wrong_shapes_are_named():
    one = torch.ones(4)
    with pytest.raises(InputError, match=r"\(batch, 2, width\)"):
        NeuralDeque()(torch.ones(4, 3), one, one)
    _, state = NeuralStack()(torch.ones(4, 3), one, one)
    with pytest.raises(InputError, match="same from step to step"):
        NeuralStack()(torch.ones(4, 1), one, one, state)
