"""Words as the rectangular arrays that torch modules read."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rnn2fsa.arrays import Ints
from rnn2fsa.automata.batch import WordBatch

UNLABELLED = -100  # what `cross_entropy` ignores


def padded(words: WordBatch, shortest: int = 0) -> Ints:
    """A row for each word, filled up with zeros."""
    rows = np.zeros((len(words), words.lengths.max(initial=shortest)), np.int64)
    rows[np.arange(rows.shape[1]) < words.lengths[:, None]] = words.symbols
    return rows


class Padded(NamedTuple):
    """For modules that need a word at least, and must know where the padding is."""

    words: Tensor  # (texts, length)
    within: Tensor  # false at padding

    @staticmethod
    def of(words: WordBatch, device: str | torch.device) -> "Padded":
        rows = padded(words, shortest=1)
        within = np.arange(rows.shape[1]) < words.lengths[:, None]
        return Padded(torch.as_tensor(rows, device=device), torch.as_tensor(within, device=device))


def at_ends(outputs: Tensor, within: Tensor) -> Tensor:
    """(texts, length, width) gives each text's row at its last word."""
    return outputs[torch.arange(len(outputs), device=outputs.device), within.sum(dim=1) - 1]


def mirrored(rows: Tensor, within: Tensor) -> Tensor:
    """Each text backwards, with its padding still last. That is faster than packing."""
    steps = torch.arange(within.shape[1], device=within.device)
    places = (within.sum(dim=1, keepdim=True) - 1 - steps) % len(steps)
    return at_places(rows, places)


def at_places(rows: Tensor, places: Tensor) -> Tensor:
    """Each text's rows at its own `places`. Whole rows are copied, which `gather` cannot do."""
    firsts = rows.shape[1] * torch.arange(len(rows), device=rows.device)
    taken = rows.flatten(0, 1).index_select(0, (places + firsts[:, None]).flatten())
    return taken.view(*places.shape, *rows.shape[2:])


def distinct_rows(rows: Tensor) -> tuple[Tensor, Tensor]:
    """With each row's position among them. This is far faster than `torch.unique`."""
    values = np.ascontiguousarray(rows.cpu().numpy())
    keys = values.view(f"V{values.itemsize * values.shape[1]}")[:, 0]
    _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
    return rows[firsts], torch.as_tensor(which, device=rows.device)
