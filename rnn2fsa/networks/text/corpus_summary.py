"""What a model of sentences keeps of its data, for extraction to ask it realistic questions.

By default that is no sentence. It is the words' classes and counts, and how often short runs
of classes occur. From those, `examples` makes up sentences that have the data's local shape.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, islice

_FEWEST_SENTENCES = 5  # that must have an n-gram, so that none is traced to its sentence
_CONTEXTS = range(5, 1, -1)  # their lengths, in classes
_FEWEST_FOR_A_CONTEXT = 20  # occurrences; a rarer one gives way to a shorter one
_MADE_UP, _LONGEST = 6000, 60
_UNSEEN = 0.01  # added to each count
_EDGE = -1  # the class before a sentence's first word, and after its last


@dataclass(frozen=True, kw_only=True)
class CorpusSummary:
    """Each string is words between spaces."""

    # A name, the word that stands for the class, and its other words.
    word_classes: list[str] = field(default_factory=list)
    word_counts: list[int] = field(default_factory=list)  # in the order of `word_classes`
    class_ngrams: list[list[int]] = field(default_factory=list)  # some classes and their count
    # The rest is text of the data, which is kept only on request.
    sentences: list[str] = field(default_factory=list)  # to learn from
    held_out: list[str] = field(default_factory=list)  # which the network was not trained on
    tests: list[str] = field(default_factory=list)  # the right output's position, and a sentence

    def __post_init__(self) -> None:
        for lines in (self.word_classes, self.sentences, self.held_out, self.tests):
            if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
                raise TypeError("The text must be lists of strings.")
        if not self.class_ngrams:
            return
        sizes, classes = [*map(len, self._words())], range(_EDGE, len(self.word_classes))
        counts = [*self.word_counts, *(row[-1] for row in self.class_ngrams if row)]
        if (
            not all(type(count) is int and 0 <= count < 2**53 for count in counts)
            or not all(sizes)
            or sum(sizes) != len(self.word_counts)
            or not all(len(r) > 2 and set(r[:-1]) <= set(classes) for r in self.class_ngrams)
        ):
            raise ValueError("The counts do not fit the classes.")

    def examples(self) -> list[str]:
        """The sentences that were kept, or else made-up ones, which are always the same."""
        if self.sentences or not self.class_ngrams:
            return self.sentences
        rng, words, counts = random.Random(0), self._words(), iter(self.word_counts)
        totals = [
            list(accumulate(n + _UNSEEN for n in islice(counts, len(each)))) for each in words
        ]
        following: defaultdict[tuple[int, ...], dict[int, float]] = defaultdict(dict)
        for *context, then, count in self.class_ngrams:
            following[tuple(context)][then] = count + _UNSEEN

        def odds_after(before: tuple[int, ...]) -> dict[int, float] | None:
            return next(filter(None, (following.get(before[-n:]) for n in _CONTEXTS)), None)

        def sentence() -> str:
            before, chosen = (_EDGE,) * max(_CONTEXTS), list[str]()
            while len(chosen) < _LONGEST and (odds := odds_after(before)):
                if (drawn := rng.choices(list(odds), list(odds.values()))[0]) == _EDGE:
                    break
                chosen += rng.choices(words[drawn], cum_weights=totals[drawn])
                before = *before[1:], drawn
            return " ".join(chosen)

        return list(filter(None, (sentence() for _ in range(_MADE_UP))))

    def _words(self) -> list[list[str]]:
        return [line.split()[1:] for line in self.word_classes]


def class_ngrams(sentences: Iterable[Sequence[int]]) -> list[list[int]]:
    """Of different sentences, each given as its words' classes."""
    counts, spread = Counter[tuple[int, ...]](), Counter[tuple[int, ...]]()
    for classes in sentences:
        framed = (*(_EDGE,) * max(_CONTEXTS), *classes, _EDGE)
        ends = range(max(_CONTEXTS), len(framed))
        ngrams = [framed[end - length : end + 1] for end in ends for length in _CONTEXTS]
        counts.update(ngrams)
        spread.update(set(ngrams))
    contexts = Counter[tuple[int, ...]]()
    for ngram, count in counts.items():
        contexts[ngram[:-1]] += count
    return [
        [*ngram, counts[ngram]]
        for ngram in sorted(counts)
        if spread[ngram] >= _FEWEST_SENTENCES
        and (len(ngram) - 1 == min(_CONTEXTS) or contexts[ngram[:-1]] >= _FEWEST_FOR_A_CONTEXT)
    ]
