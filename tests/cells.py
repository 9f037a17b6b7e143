"""Sequence models as people write them. Each maps (words, length) indices to scores."""

from functools import cache, partial

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.networks.traced.network import TracedNetwork
from rnn2fsa.networks.traced.tracing import trace_step

SYMBOLS, SIZE = 3, 6


class Tagger(nn.Module):
    """Embeds, mixes along the word, and gives two scores at each position."""

    def __init__(self, **layers):
        super().__init__()
        self.embed, self.head = nn.Embedding(SYMBOLS, SIZE), nn.Linear(SIZE, 2)
        for name, layer in layers.items():
            setattr(self, name, layer)

    def forward(self, words):
        return self.head(self.mix(self.embed(words)))


def dense(outputs=SIZE, inputs=SIZE):
    return nn.Linear(inputs, outputs)


def vector():
    return nn.Parameter(torch.randn(SIZE))


class GatedAverage(Tagger):
    def __init__(self):
        super().__init__(gates=dense(2 * SIZE), first=vector())

    def mix(self, x):
        share, new = self.gates(x).chunk(2, dim=-1)
        states, state = torch.empty_like(x), self.first.tanh()
        for t in range(x.shape[1]):
            states[:, t] = state = torch.lerp(state, new[:, t], share[:, t].sigmoid())
        return states


class LogSpaceScan(Tagger):
    """The start state leads the scan."""

    def __init__(self):
        super().__init__(gates=dense(2 * SIZE))

    def mix(self, x):
        gate, new = self.gates(x).chunk(2, dim=-1)
        new = torch.where(new >= 0, (F.relu(new) + 0.5).log(), -F.softplus(-new))
        values = torch.cat([x.new_full((len(x), 1, SIZE), -0.7), new - F.softplus(-gate)], dim=1)
        decay = F.pad((-F.softplus(gate)).cumsum(dim=1), (0, 0, 1, 0))
        return torch.exp(decay + (values - decay).logcumsumexp(dim=1))[:, 1:]


class NormedSkipGRU(Tagger):
    def __init__(self):
        gru, lstm = nn.GRU(SIZE, SIZE, 2, batch_first=True, dropout=0.5), nn.LSTM(SIZE, SIZE)
        super().__init__(gru=gru, lstm=lstm, norm=nn.LayerNorm(SIZE), up=dense())

    def mix(self, x):
        x = self.norm(x + self.gru(x)[0])
        return x + F.gelu(self.up(self.lstm(x.transpose(0, 1))[0].transpose(0, 1)))


class NormedGRUCell(Tagger):
    def __init__(self):
        super().__init__(cell=nn.GRUCell(SIZE, SIZE), norm=nn.LayerNorm(SIZE))

    def forward(self, words):
        state = None
        for x in self.embed(words).unbind(1):
            state = self.cell(x, state)
        return self.head(self.norm(state))


class ScalarXLSTM(Tagger):
    """Exponential gates, with a stabiliser and a normaliser."""

    def __init__(self):
        super().__init__(fed=dense(4 * SIZE), back=dense(4 * SIZE), norm=nn.GroupNorm(2, SIZE))

    def mix(self, x):
        hidden, cell, total = x.new_zeros(3, len(x), SIZE)
        peak = torch.full_like(cell, -torch.inf)
        outputs = []
        for fed in self.fed(x).unbind(1):
            enter, keep, new, show = (fed + self.back(hidden)).chunk(4, dim=1)
            keep = F.logsigmoid(keep) + peak
            peak = torch.max(keep, enter)
            enter, keep = (enter - peak).exp(), (keep - peak).exp()
            cell, total = keep * cell + enter * new.tanh(), keep * total + enter
            hidden = show.sigmoid() * cell / total
            outputs.append(self.norm(hidden))
        return torch.stack(outputs, dim=1)


class MatrixXLSTM(Tagger):
    def __init__(self):
        super().__init__(parts=dense(3 * SIZE + 2))

    def mix(self, x):
        memory, total, outputs = x.new_zeros(len(x), SIZE, SIZE), x.new_zeros(len(x), SIZE), []
        for parts in self.parts(x).unbind(1):
            query, key, value, enter, keep = parts.split([SIZE, SIZE, SIZE, 1, 1], dim=1)
            key = key * enter.exp() / SIZE**0.5
            memory = keep.sigmoid()[..., None] * memory + torch.einsum("bi,bj->bij", value, key)
            total = keep.sigmoid() * total + key
            scale = (total * query).sum(dim=1, keepdim=True).abs().clamp(min=1)
            outputs.append((memory @ query[..., None]).squeeze(-1) / scale)
        return torch.stack(outputs, dim=1)


class DeltaNet(Tagger):
    def __init__(self):
        convolution = nn.Conv1d(3 * SIZE, 3 * SIZE, 3, groups=3 * SIZE, bias=False)
        super().__init__(parts=dense(3 * SIZE), rate=dense(2), short=convolution)
        self.norm = nn.RMSNorm(SIZE // 2)

    def mix(self, x):
        parts = F.silu(self.short(F.pad(self.parts(x).mT, (2, 0)))).mT
        query, key, value = parts.unflatten(-1, (3, 2, -1)).unbind(2)
        key, rate = F.normalize(key, dim=-1), self.rate(x).sigmoid()[..., None]
        memory, outputs = torch.zeros(len(x), 2, SIZE // 2, SIZE // 2), []
        for t in range(x.shape[1]):
            error = value[:, t] - torch.einsum("bhvk,bhk->bhv", memory, key[:, t])
            memory = memory + (rate[:, t] * error).unsqueeze(-1) * key[:, t].unsqueeze(-2)
            outputs.append(torch.einsum("bhvk,bhk->bhv", memory, query[:, t]))
        return x + self.norm(torch.stack(outputs, dim=1)).flatten(2)


class RWKV(Tagger):
    """It answers from the state before the symbol, and shifts its input by one position."""

    def __init__(self):
        super().__init__(parts=dense(3 * SIZE), decay=vector(), bonus=vector(), share=vector())
        self.shift = nn.ZeroPad2d((0, 0, 1, -1))

    def mix(self, x):
        mixed = x * self.share + self.shift(x) * (1 - self.share)
        gate, keys, values = self.parts(mixed).chunk(3, dim=-1)
        above = below = torch.zeros_like(x[:, 0])
        peak, outputs = above - 1e38, []
        for key, value in zip(keys.unbind(1), values.unbind(1), strict=True):
            top = torch.maximum(peak, self.bonus + key)
            old, new = torch.exp(peak - top), torch.exp(self.bonus + key - top)
            outputs.append((old * above + new * value) / (old * below + new))
            faded = peak - self.decay.exp()
            peak = torch.maximum(faded, key)
            old, new = torch.exp(faded - peak), torch.exp(key - peak)
            above, below = old * above + new * value, old * below + new
        return F.relu(gate).square() * torch.stack(outputs, dim=1)


class LinearAttention(Tagger):
    def __init__(self):
        super().__init__(parts=dense(3 * SIZE))

    def mix(self, x):
        query, key, value = self.parts(x).chunk(3, dim=-1)
        query, key = F.elu(query) + 1, key.softmax(dim=-1)
        memory = (key[..., None] * value[..., None, :]).cumsum(1)
        return (query[..., None] * memory).sum(2) / (query * key.cumsum(1)).sum(-1, keepdim=True)


class DilatedConvolutions(Tagger):
    """They reach further than the first word that is traced."""

    def __init__(self):
        layers = [nn.Conv1d(SIZE, SIZE, 3, dilation=d, padding=2 * d) for d in (1, 4)]
        super().__init__(layers=nn.ModuleList(layers), norm=nn.BatchNorm1d(SIZE))

    def mix(self, x):
        x = x.permute(0, 2, 1)
        for layer in self.layers:
            x = x + F.leaky_relu(layer(x)[:, :, : x.shape[2]], inplace=True)
        return self.norm(x).permute(0, 2, 1)


class Rotations(Tagger):
    """It starts from its first input, and makes its own one-hot vectors."""

    def __init__(self):
        super().__init__(angles=dense(SIZE // 2, SYMBOLS))

    def forward(self, words):
        scattered = torch.zeros(*words.shape, SYMBOLS).scatter_(2, words[..., None], 1.0)
        angles = self.angles(F.one_hot(words, SYMBOLS).float() + scattered)
        x, y = self.embed(words[:, 0]).chunk(2, dim=1)
        for angle in angles[:, 1:].unbind(1):
            x, y = x * angle.cos() - y * angle.sin(), x * angle.sin() + y * angle.cos()
        return self.head(torch.cat([x, y], dim=1))


class MatrixProducts(nn.Module):
    """A weighted automaton, which skips symbol 0."""

    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(SYMBOLS, 1)
        self.matrices, self.head = nn.Parameter(3 * torch.randn(SYMBOLS, SIZE, SIZE)), dense(2)

    def forward(self, words):
        state = torch.eye(SIZE)[:1].repeat(len(words), 1)
        for symbols in words.T:
            moved = torch.bmm(state[:, None], self.matrices.softmax(-1)[symbols])[:, 0]
            state = torch.where((symbols != 0)[:, None], moved, state)
        return self.head(state).log_softmax(dim=1)


class PackedLSTM(Tagger):
    def __init__(self):
        lstm = nn.LSTM(SIZE, SIZE, batch_first=True)
        super().__init__(lstm=lstm, gate=nn.utils.parametrizations.weight_norm(dense(2 * SIZE)))

    def forward(self, words):
        lengths = torch.full((len(words),), words.shape[1])
        packed = nn.utils.rnn.pack_padded_sequence(self.embed(words), lengths, True, False)
        return self.head(F.hardswish(F.glu(self.gate(self.lstm(packed)[1][0][-1]))))


class Pooled(Tagger):
    def __init__(self):
        super().__init__(rnn=nn.RNN(SIZE, SIZE, batch_first=True))

    def forward(self, words):
        states = self.rnn(self.embed(words))[0]
        return self.head(states.max(dim=1).values + states.sum(dim=1).tanh())


RECURRENT = [
    GatedAverage,
    LogSpaceScan,
    NormedSkipGRU,
    NormedGRUCell,
    ScalarXLSTM,
    MatrixXLSTM,
    DeltaNet,
    RWKV,
    LinearAttention,
    DilatedConvolutions,
    Rotations,
    MatrixProducts,
    PackedLSTM,
    Pooled,
]


def built(cell, seed=0):
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        return cell().eval()


def last_outputs(module, words):
    outputs = module(words)
    return outputs[:, -1] if outputs.dim() == 3 else outputs


def trace_of(module):
    rows = range(SYMBOLS)
    graph = trace_step(module, partial(last_outputs, module), np.array(rows))
    return TracedNetwork(graph, Alphabet("abc"), tuple(range(graph.scores.shape[0])), tuple(rows))


@cache
def traced(cell):
    return trace_of(built(cell))
