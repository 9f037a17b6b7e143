"""How nearly sentences were reproduced."""

import math
from collections import Counter
from collections.abc import Sequence

from rnn2fsa.experiments.text.sentences import Words


def bleu(written: Sequence[Words], wanted: Sequence[Words]) -> float:
    """Of the whole corpus, from 0 to 1: up to four words, one reference, no smoothing."""
    precisions = []
    for n in range(1, 5):
        grams = [
            [Counter(s[i : i + n] for i in range(len(s) - n + 1)) for s in side]
            for side in (written, wanted)
        ]
        matched = sum((ours & theirs).total() for ours, theirs in zip(*grams, strict=True))
        precisions.append(matched and matched / sum(ours.total() for ours in grams[0]))
    brevity = min(1, math.exp(1 - sum(map(len, wanted)) / sum(map(len, written))))
    return float(brevity * math.prod(precisions) ** 0.25)
