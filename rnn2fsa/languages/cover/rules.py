"""A shortest member through each rule of a context-free grammar (as in Purdom 1972)."""

import heapq
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from rnn2fsa.languages.context_free.normal_form import NormalForm
from rnn2fsa.languages.cover.pieces import Cover, Cut, Pump, Spelling, some_of_each

_MOST_PARTS_PUMPED = 150


def rule_cover(
    form: NormalForm, telling: Sequence[int], longest: int, limit: int, rng: np.random.Generator
) -> Cover:
    """`telling` are the symbols that stand for all, where there is no room to try each."""
    texts = _shortest_texts(form, longest)
    pairs = [pair for pair in form.pairs.tolist() if texts.keys() >= set(pair)]
    inner: dict[int, list[tuple[int, Cut]]] = defaultdict(list)  # a part, and what is around it
    for head, left, right in pairs:
        inner[head] += [(left, Cut((), texts[right])), (right, Cut(texts[left], ()))]
    around = _surroundings(0, inner, longest)
    words: list[Spelling] = []
    cuts = [Cut((), ())] * form.has_empty
    for ((head, symbol),) in some_of_each([np.argwhere(form.leaves).tolist()], limit, rng):
        if head in around:
            before, after = around[head]
            words.append((*before, symbol, *after))
            if symbol in telling:
                cuts += [Cut(before, (symbol, *after)), Cut((*before, symbol), after)]
    for ((head, left, right),) in some_of_each([pairs], limit, rng):
        if head in around:
            before, after = around[head]
            first, second = texts[left], texts[right]
            word, start = before + first + second + after, len(before)
            ends = (start, start + len(first), start + len(first + second))
            cuts += [Cut(word[:end], word[end:]) for end in ends]
            # The rule itself, and with a part left out, doubled or out of order.
            middles = (first + second, first, second, first * 2 + second, first + second * 2)
            words += [before + middle + after for middle in (*middles, second + first)]
    inside = {
        part: _surroundings(part, inner, longest) for part in list(around)[:_MOST_PARTS_PUMPED]
    }
    pumps = [
        Pump(before, step.before + back.before, texts[head], back.after + step.after, after)
        for head, (before, after) in around.items()
        for part, step in inner[head]
        if (back := inside.get(part, {}).get(head)) is not None
    ]
    return Cover(words, cuts, pumps)


def _shortest_texts(form: NormalForm, longest: int) -> dict[int, Spelling]:
    heads = np.flatnonzero(form.leaves.any(axis=1)).tolist()
    texts: dict[int, Spelling] = {head: (int(form.leaves[head].argmax()),) for head in heads}
    lengths = form.shortest[form.pairs]
    shortest = form.pairs[
        (lengths[:, 0] == lengths[:, 1:].sum(axis=1)) & (lengths[:, 0] <= longest)
    ]
    for head, left, right in shortest[np.argsort(form.shortest[shortest[:, 0]])].tolist():
        texts.setdefault(head, texts[left] + texts[right])
    return texts


def _surroundings(
    start: int, inner: dict[int, list[tuple[int, Cut]]], longest: int
) -> dict[int, Cut]:
    """The shortest text around each nonterminal in a derivation from `start`."""
    found: dict[int, Cut] = {}
    queue = [(0, start, Cut((), ()))]
    while queue:
        length, head, cut = heapq.heappop(queue)
        if head not in found and length <= longest:
            found[head] = cut
            for part, step in inner[head]:
                wider = Cut(cut.before + step.before, step.after + cut.after)
                heapq.heappush(queue, (len(wider.before + wider.after), part, wider))
    return found
