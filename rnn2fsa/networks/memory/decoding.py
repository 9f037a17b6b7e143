"""Beam search over a batch of sources of one length. A beam of 1 is greedy decoding."""

import math

import torch
from torch import Tensor

from rnn2fsa.networks.memory.joint import JointNetwork


@torch.no_grad()
def decode(network: JointNetwork, sources: Tensor, beam: int, longest: int) -> list[list[int]]:
    """The likeliest target found for each source, without its end, and cut at `longest` symbols."""
    count, end = len(sources), network.end
    scores, state = network.begin(sources)
    totals = scores.new_zeros(count, 1)  # the log probability of each source's candidates
    written = sources.new_zeros(count, 0)
    ended = torch.zeros(count, dtype=torch.bool, device=sources.device)
    only_the_end = torch.full_like(scores[0], -math.inf)
    only_the_end[end] = 0
    words = torch.arange(count, device=sources.device)[:, None]
    for _ in range(longest):
        kept = totals.shape[1]
        steps = torch.where(ended[:, None], only_the_end, scores.log_softmax(dim=1))
        candidates = (totals.view(-1, 1) + steps).view(count, -1)
        totals, chosen = candidates.topk(min(beam, candidates.shape[1]))
        parents, symbols = (
            (words * kept + chosen // (end + 1)).ravel(),
            (chosen % (end + 1)).ravel(),
        )
        written, ended = torch.cat([written[parents], symbols[:, None]], dim=1), symbols == end
        # Totals only fall, so a best candidate that has ended stays the best.
        if ended.view(count, -1)[:, 0].all():
            break
        scores, state = network.go_on(symbols, state.take(parents) if beam > 1 else state)
    best = written[:: totals.shape[1]].tolist()
    return [row[: row.index(end)] if end in row else row for row in best]
