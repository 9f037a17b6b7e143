"""Random words in and around an automaton's language: walks, edits and pumped cycles."""

import numpy as np

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.tables import writable
from rnn2fsa.jit import compiled


def possible_lengths(transitions: Ints, wanted: Bools, initial: int, longest: int) -> Ints:
    """The lengths, up to `longest`, at which some word ends in a wanted state."""
    masses = _log_masses(writable(transitions), _start(wanted), _odds(transitions, None), longest)
    return np.flatnonzero(masses[:, initial] > -np.inf)


def draw_words(
    transitions: Ints,
    wanted: Bools,
    initial: int,
    lengths: Ints,
    rng: np.random.Generator,
    odds: Floats | None = None,
) -> WordBatch:
    """One word of each length that ends in a wanted state; impossible lengths are dropped.

    The draw is uniform among such words, or in proportion to the product of their symbols' odds.
    """
    table, odds = writable(transitions), _odds(transitions, odds)
    lengths = np.asarray(lengths, np.int64)
    masses = _log_masses(table, _start(wanted), odds, lengths.max(initial=0))
    lengths = lengths[masses[lengths, initial] > -np.inf]
    symbols = _walk(table, masses, odds, initial, lengths, rng.random(lengths.sum()))
    return WordBatch.of_lengths(symbols, lengths)


def edit_words(words: WordBatch, edits: Ints, odds: Floats, rng: np.random.Generator) -> WordBatch:
    """Delete, replace or insert a symbol, `edits[i]` times in word `i`."""
    edits = np.asarray(edits, np.int64)
    total = int(edits.sum())
    new = rng.choice(len(odds), total, p=odds / odds.sum())
    chances, ends = rng.random((total, 2)), np.zeros_like(words.offsets)
    return WordBatch(_edit(words.symbols, words.offsets, edits, new, chances, ends), ends)


def pump_words(
    transitions: Ints, initial: int, words: WordBatch, lengths: Ints, rng: np.random.Generator
) -> WordBatch:
    """Repeat one cycle of each word's path until the word is near its length.

    Each word still ends in the same state. One that passes no cycle stays as it is.
    """
    lengths, chances = np.asarray(lengths, np.int64), rng.random((len(words), 2))
    table, ends = writable(transitions), np.zeros_like(words.offsets)
    pumped = _pump(table, initial, words.symbols, words.offsets, lengths, chances, ends)
    return WordBatch(pumped, ends)


def _start(wanted: Bools) -> Floats:
    return np.where(wanted, 0.0, -np.inf)


def _odds(transitions: Ints, odds: Floats | None) -> Floats:
    return np.ones(transitions.shape[1]) if odds is None else np.array(odds, np.float64)


@compiled("f8[:, ::1](i4[:, ::1], f8[::1], f8[::1], i8)")
def _log_masses(table: Ints, start: Floats, odds: Floats, longest: int) -> Floats:
    """By length and state, the log of the weight of the words from there to a wanted state."""
    masses = np.full((longest + 1, len(table)), -np.inf)
    for state in range(len(table)):  # a slice assignment takes seconds to compile
        masses[0, state] = start[state]
    for length in range(1, longest + 1):
        ahead = masses[length - 1]
        for state in range(len(table)):
            top, total = -np.inf, 0.0
            for symbol in range(len(odds)):
                if odds[symbol] > 0:
                    top = max(top, ahead[table[state, symbol]])
            if top > -np.inf:
                for symbol in range(len(odds)):
                    if odds[symbol] > 0:
                        total += odds[symbol] * np.exp(ahead[table[state, symbol]] - top)
                masses[length, state] = top + np.log(total)
    return masses


@compiled("i4[::1](i4[:, ::1], f8[:, ::1], f8[::1], i8, i8[::1], f8[::1])")
def _walk(
    table: Ints, masses: Floats, odds: Floats, initial: int, lengths: Ints, chances: Floats
) -> Ints:
    symbols = np.zeros(len(chances), np.int32)
    at = 0
    for length in lengths:
        state = initial
        for left in range(length, 0, -1):
            chance = chances[at]
            for symbol in range(len(odds)):
                share = np.exp(masses[left - 1, table[state, symbol]] - masses[left, state])
                if odds[symbol] > 0 and share > 0:
                    symbols[at] = symbol
                    chance -= odds[symbol] * share
                    if chance < 0:
                        break
            state = table[state, symbols[at]]
            at += 1
    return symbols


@compiled("i4[::1](i4[::1], i8[::1], i8[::1], i8[::1], f8[:, ::1], i8[::1])")
def _edit(
    symbols: Ints, offsets: Ints, edits: Ints, new: Ints, chances: Floats, ends: Ints
) -> Ints:
    edited = np.empty(len(symbols) + len(new), np.int32)
    done = 0
    for word in range(len(edits)):
        start = end = ends[word]
        for source in range(offsets[word], offsets[word + 1]):
            edited[end] = symbols[source]
            end += 1
        for _ in range(edits[word]):
            kind = int(3 * chances[done, 0]) if end > start else 2
            at = start + int(chances[done, 1] * (end - start + (kind == 2)))
            if kind == 0:
                end -= 1
                for moved in range(at, end):
                    edited[moved] = edited[moved + 1]
            else:
                if kind == 2:
                    for moved in range(end, at, -1):
                        edited[moved] = edited[moved - 1]
                    end += 1
                edited[at] = new[done]
            done += 1
        ends[word + 1] = end
    return edited[: ends[-1]]


@compiled("i4[::1](i4[:, ::1], i8, i4[::1], i8[::1], i8[::1], f8[:, ::1], i8[::1])")
def _pump(
    table: Ints,
    initial: int,
    symbols: Ints,
    offsets: Ints,
    lengths: Ints,
    chances: Floats,
    ends: Ints,
) -> Ints:
    pumped = np.empty(len(symbols) + lengths.sum(), np.int32)
    for index in range(len(lengths)):
        word = symbols[offsets[index] : offsets[index + 1]]
        path = np.full(len(word) + 1, initial)
        for at in range(len(word)):
            path[at + 1] = table[path[at], word[at]]
        # From a random place, follow the path to one of its first returns.
        first = last = 0
        returns = 1 + int(-np.log2(1 - chances[index, 1]))
        for shift in range(len(word)):
            first = last = (int(chances[index, 0] * len(word)) + shift) % len(word)
            for at in range(first + 1, len(word) + 1):
                if returns and path[at] == path[first]:
                    last, returns = at, returns - 1
            if last > first:
                break
        period = last - first
        extra = max(lengths[index] - len(word), 0) // period * period if period else 0
        for at in range(len(word) + extra):
            if at < first:
                source = at
            else:
                source = first + (at - first) % period if at < first + extra else at - extra
            pumped[ends[index] + at] = word[source]
        ends[index + 1] = ends[index] + len(word) + extra
    return pumped[: ends[-1]]
