"""Whether some readings answer ordinary words differently, and words that show it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.spelling import output_text
from rnn2fsa.languages.word_files import WordList
from rnn2fsa.learning.scores import NO_ANSWER
from rnn2fsa.loading.inference.reading import Reading

_WORDS = 600
_LONGEST_RANDOM = 12
_MOST_SHOWN = 3
_RARE_SHARE = 0.02
_ALIKE = 0.05  # the total variation up to which two language models predict the same
_ROUNDS, _PARENTS = 16, 24


@dataclass(frozen=True)
class ReadingDifferences:
    words: list[Word]  # shortest first
    answers: list[list[str]]  # of each reading

    def difference(self, index: int) -> float:
        """The share of the words on which a reading differs from the first."""
        return float(np.mean(np.array(self.answers[index]) != np.array(self.answers[0])))

    def telling_words(self) -> list[int]:
        """A few words, each of which tells apart the most readings that the others do not."""

        def told_apart(chosen: list[int]) -> int:
            return len({tuple(row[index] for index in chosen) for row in self.answers})

        chosen: list[int] = []
        for _ in range(_MOST_SHOWN):
            best = max(range(len(self.words)), key=lambda index: told_apart([*chosen, index]))
            if told_apart([*chosen, best]) > told_apart(chosen):
                chosen.append(best)
        return chosen


def compare(readings: Sequence[Reading], given: WordList | None) -> ReadingDifferences:
    """On random words, and on the user's words with their prefixes and splices."""
    alphabets = [reading.model.alphabet.positions for reading in readings]
    shared = [symbol for symbol in alphabets[0] if all(symbol in other for other in alphabets)]
    known = set(shared)
    own = [word for word in given.words if word and known.issuperset(word)] if given else []
    symbols = sorted({symbol for word in own for symbol in word}) or shared
    rng = np.random.default_rng(0)
    words = _ordinary_words(symbols, own, readings[0], rng)
    answers = _answers(readings, words)
    others = 1 - max(map(answers[0].count, set(answers[0]))) / len(words)
    if others < _RARE_SHARE and all(row == answers[0] for row in answers):
        words = _near_other_answers(readings, words, symbols, rng)
        answers = _answers(readings, words)
    return ReadingDifferences(words, answers)


def _ordinary_words(
    symbols: list[str], own: list[Word], reading: Reading, rng: np.random.Generator
) -> list[Word]:
    longest = max(map(len, own), default=_LONGEST_RANDOM)
    count = reading.affordable(_WORDS, max(longest, _LONGEST_RANDOM))
    words: list[Word] = []
    for first, second in rng.integers(len(own), size=(count // 4, 2)) if own else ():
        cut = rng.integers(len(own[first])) + 1
        words += [own[first], own[first][:cut], own[first][:cut] + own[second][cut:]]
    for length in rng.integers(min(longest, _LONGEST_RANDOM), size=count - len(words)) + 1:
        words.append(tuple(symbols[index] for index in rng.integers(len(symbols), size=length)))
    return sorted(dict.fromkeys(words), key=len)


def _near_other_answers(
    readings: Sequence[Reading], words: list[Word], symbols: list[str], rng: np.random.Generator
) -> list[Word]:
    """Random words miss a small language, so edit those of which some reading is least sure."""
    seen = dict(zip(words, _least_margins(readings, words), strict=True))
    for _ in range(_ROUNDS):
        parents = sorted(seen, key=seen.__getitem__)[:_PARENTS]
        edited = (_edited(parents[n % len(parents)], symbols, rng) for n in range(len(words) // 3))
        if new := [word for word in dict.fromkeys(edited) if word and word not in seen]:
            seen |= zip(new, _least_margins(readings, new), strict=True)
    return sorted(seen, key=len)


def _least_margins(readings: Sequence[Reading], words: list[Word]) -> list[float]:
    least = np.full(len(words), np.inf)
    for reading in readings:
        scores = reading.model.scores(WordBatch.encode(reading.model.alphabet, words))
        second, best = np.partition(np.nan_to_num(scores), -2, axis=1)[:, -2:].T
        least = np.minimum(least, best.astype(np.float64) - second)
    return list(least)


def _edited(word: Word, symbols: list[str], rng: np.random.Generator) -> Word:
    """With a symbol put in, replaced or dropped."""
    at, edit = rng.integers(len(word) + 1), rng.integers(3)
    new = (symbols[rng.integers(len(symbols))],) * int(edit < 2)
    return word[:at] + new + word[at + (edit > 0) :]


def _answers(readings: Sequence[Reading], words: list[Word]) -> list[list[str]]:
    """Of each reading. A language model that predicts much as an earlier one gets its answer."""
    answers: list[list[str]] = []
    first: tuple[Floats, list[str]] | None = None
    for reading in readings:
        model = reading.model
        names = [output_text(name) for name in reading.decision.names or model.classes]
        batch = WordBatch.encode(model.alphabet, words)
        if model.kind != "probabilistic":
            answers.append(
                ["NaN" if code == NO_ANSWER else names[code] for code in model.classify(batch)]
            )
            continue
        odds = model.scores(batch)
        texts = [f"that {names[r.argmax()]} most likely comes next ({r.max():.0%})" for r in odds]
        first = first or (odds, texts)
        if odds.shape == first[0].shape:
            is_alike = np.abs(odds - first[0]).sum(axis=1) / 2 <= _ALIKE
            texts = np.where(is_alike, first[1], texts).tolist()
        answers.append(texts)
    return answers
