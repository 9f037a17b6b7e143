"""Ways to look for wrong words. Each works a little, yields what it found, and goes on."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.sampling import draw_words, edit_words, pump_words
from rnn2fsa.automata.tables import breadth_first, number_rows
from rnn2fsa.languages.sampling import balanced
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.verification.checker.claim import ANY
from rnn2fsa.verification.question import Question

Search = Iterator[WordBatch]

_WALK_LENGTHS = (20, 60, 300, 1000)
_BEAM_DEPTHS = (30, 100, 400)
_BEAM_CANDIDATES = 1024
_CELLS_AT_ONCE = 1_500_000  # lengths × transitions, which drawing a word counts


def state_cover(question: Question) -> Search:
    """A shortest word for each transition, however deep the automaton is."""
    tree, words, size = breadth_first(question.table.transitions, 0), [], 0
    for state in tree.order.tolist():
        access = tree.path(state)
        for symbol in range(question.symbols):
            words.append([*access, symbol])
            size += len(access) + 1
            if size > question.symbols_at_once:
                yield question.wrong(WordBatch.of(words))
                words, size = [], 0
    yield question.wrong(WordBatch.of(words))


def walks(question: Question, rng: np.random.Generator) -> Search:
    """Words of one class at a time, with skewed odds for the symbols, and half of them edited."""
    for length in itertools.cycle(_WALK_LENGTHS):
        words = _draw(
            question, question.table.transitions, _some_states(question, rng), length, rng
        )
        yield question.wrong_prefixes(_half_edited(question, words, rng))


def pumps(question: Question, longest: Callable[[], int], rng: np.random.Generator) -> Search:
    """Short words with a cycle repeated, since a slow drift needs the same push many times."""
    transitions = question.table.transitions
    for round_ in itertools.count():
        # Words four times as long are drawn half as often.
        rarity = ((round_ + 1) & -(round_ + 1)).bit_length() - 1
        length = min(250 << 2 * min(rarity, 6), longest(), question.max_length or longest())
        count = max(question.symbols_at_once // length, 1)
        seed_length = int(rng.choice([6, 12, 25])) + min(len(transitions) // 2, 50)
        seeds = _draw(question, transitions, _some_states(question, rng), seed_length, rng, count)
        lengths = rng.integers(length // 2, length + 1, len(seeds))
        words = pump_words(transitions, 0, seeds, lengths, rng)
        yield question.wrong_prefixes(words)


def aimed(
    question: Question, suspects: Callable[[], tuple[Ints, Ints] | None], rng: np.random.Generator
) -> Search:
    """Words that lead to the regions where a proof failed, and their cycles pumped."""
    for length in itertools.cycle(_WALK_LENGTHS[:3]):
        if (failure := suspects()) is None:
            yield WordBatch.of([])
            continue
        targets, failed = failure
        words = _draw(question, targets, np.isin(np.arange(len(targets)), failed), length, rng)
        few = words.take(slice(len(words) // 8 + 1))
        pumped = pump_words(targets, 0, few, 8 * few.lengths, rng)
        yield question.wrong_prefixes(_with_tails(question, WordBatch.join([words, pumped]), rng))


def beams(question: Question, model: Stepper, rng: np.random.Generator) -> Search:
    """Extend the words that have the least margin, or that stray farthest, in each state."""
    table, size = question.table, len(model.initial_state)
    usual, seen = np.zeros((len(table.wanted), size), np.float32), np.zeros(len(table.wanted), bool)
    for depth, by_margin in itertools.cycle(itertools.product(_BEAM_DEPTHS, (False, True))):
        hidden, states = model.initial_states(1), np.zeros(1, np.int64)
        history: list[tuple[Ints, Ints]] = []
        noise = rng.choice([0.03, 0.3])
        while len(history) < min(depth, question.max_length or depth) and len(states):
            parents, symbols = np.nonzero(table.live[table.transitions[states]])
            tried = rng.permutation(len(parents))[
                : 2 * min(_BEAM_CANDIDATES, question.symbols_at_once)
            ]
            parents, symbols = parents[tried], symbols[tried]
            hidden, states = (
                model.step(hidden[parents], symbols),
                table.transitions[states[parents], symbols],
            )
            scores = model.read(hidden)
            wrong = np.flatnonzero(question.misread(scores, states, len(history) + 1))
            yield _traced_back([*history, (parents, symbols)], wrong[:16])
            if len(wrong) or not len(states):
                break
            places = np.tanh(hidden / 2)
            usual[states] += np.where(seen[states], 0.05, 1)[:, None] * (places - usual[states])
            seen[states] = True
            promise = np.linalg.norm(places - usual[states], axis=1)
            if by_margin:
                promise = np.where(
                    table.wanted[states] == ANY, promise, -_margins(scores, table.wanted[states])
                )
            promise += noise * promise.std() * rng.standard_normal(len(promise))
            kept = _best_of_each(
                states, promise, places, _BEAM_CANDIDATES // min(question.symbols, 16)
            )
            history.append((parents[kept], symbols[kept]))
            hidden, states = hidden[kept], states[kept]
        yield WordBatch.of([])


def samples(question: Question, rng: np.random.Generator) -> Search:
    """Members and near misses, which is all there is to go by with a context-free grammar."""
    grammars = [grammar for grammar in (question.against, question.within) if grammar]
    for length, grammar in itertools.cycle(itertools.product((12, 24, 48, 100, 200), grammars)):
        length = min(length, question.max_length or length)
        count = int(np.clip(question.symbols_at_once // length, 2, 500))
        words = balanced(grammar, count, range(length // 2, length + 1), rng)
        yield question.wrong(WordBatch.encode(question.model.alphabet, words))


def _draw(
    question: Question,
    transitions: Ints,
    ends: Bools,
    length: int,
    rng: np.random.Generator,
    count: int | None = None,
) -> WordBatch:
    length = min(length, question.max_length or length, max(_CELLS_AT_ONCE // transitions.size, 10))
    lengths = rng.integers(length // 2, length + 1, count or question.symbols_at_once // length + 1)
    return draw_words(transitions, ends, 0, lengths, rng, skewed_odds(transitions, rng))


def skewed_odds(transitions: Ints, rng: np.random.Generator) -> Floats:
    """Random odds for the symbols, under which 26 letters that act alike count as one."""
    classes = number_rows(transitions.T)
    skew = rng.choice([0, 1, 2]) * rng.standard_normal((2, len(classes)))
    return np.asarray(np.exp(skew[0, classes] + skew[1] / 2) / np.bincount(classes)[classes])


def _some_states(question: Question, rng: np.random.Generator) -> Bools:
    """Those of one class, or just one, since a dead state would take nearly all the words."""
    wanted = question.table.wanted
    state = rng.choice(np.flatnonzero(wanted != ANY))
    if rng.random() < 0.5:
        return np.asarray(np.arange(len(wanted)) == state)
    return np.asarray(wanted == rng.choice(np.unique(wanted[wanted != ANY])))


def _half_edited(question: Question, words: WordBatch, rng: np.random.Generator) -> WordBatch:
    edits = rng.integers(1, 4, len(words)) * rng.integers(2, size=len(words))
    return edit_words(words, edits, skewed_odds(question.table.transitions, rng), rng)


def _with_tails(question: Question, words: WordBatch, rng: np.random.Generator) -> WordBatch:
    return words.followed_by(
        WordBatch.of_rows(rng.integers(question.symbols, size=(len(words), 6)))
    )


def _margins(scores: Floats, wanted: Ints) -> Floats:
    is_wanted = np.arange(scores.shape[1]) == wanted[:, None]
    return np.asarray(
        (scores * is_wanted).sum(axis=1) - np.where(is_wanted, -np.inf, scores).max(axis=1)
    )


def _best_of_each(states: Ints, promise: Floats, places: Floats, count: int) -> Ints:
    """The most promising, shared evenly among the states, and no two at the same place."""
    order = np.lexsort((-promise, states))
    marks = np.round(
        100 * np.nan_to_num(places[order]) @ np.cos(np.arange(places.shape[1])) ** 3, 1
    )
    order = order[np.sort(np.unique(marks + 1e6 * states[order], return_index=True)[1])]
    ranks = np.arange(len(order)) - np.searchsorted(states[order], states[order])
    return order[np.argsort(ranks, kind="stable")[:count]]


def _traced_back(history: list[tuple[Ints, Ints]], ends: Ints) -> WordBatch:
    rows = np.zeros((len(ends), len(history)), np.int32)
    for at in reversed(range(len(history) if len(ends) else 0)):
        parents, symbols = history[at]
        rows[:, at], ends = symbols[ends], parents[ends]
    return WordBatch.of_rows(rows)
