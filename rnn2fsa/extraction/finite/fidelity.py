"""How well the rule describes the network, on fresh words that played no part in choosing it."""

from dataclasses import dataclass, replace

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.sampling import edit_words
from rnn2fsa.budget import Meter
from rnn2fsa.extraction import shares
from rnn2fsa.extraction.estimates import Estimate
from rnn2fsa.extraction.finite.context import Context, Stream
from rnn2fsa.extraction.finite.gathered import Gathered
from rnn2fsa.extraction.finite.result import AtLength, Fidelity, HeldOut
from rnn2fsa.extraction.finite.rule.first_words import is_dense
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.edge_walks import EdgeWalks
from rnn2fsa.extraction.words.lengths import Lengths
from rnn2fsa.extraction.words.samples import Sample
from rnn2fsa.extraction.words.sets import UserWords
from rnn2fsa.learning.queries import Queries
from rnn2fsa.networks.protocol import ACCEPTOR
from rnn2fsa.search.short_words import ShortAnswers

FAITHFUL = 0.95  # the precision and recall of a reliable rule
DEEP = 6  # symbols

_DRAWN_WORDS, _NEIGHBOURS, _UNIFORM_WORDS = 3000, 4000, 500
_UNIFORM_LENGTHS = (4, 8, 16, 32, 64)
_USUAL_LENGTH = 16  # on longer words, most networks drift
_FEWEST_WORDS = 20
_SHORT_WORDS_A_STATE = 20
_RARE = 0.05
_MOST_LAST_SYMBOLS = 4


@dataclass(frozen=True)
class Measured:
    fidelity: Fidelity
    faults: Sample  # met on the way


def measured(context: Context, now: Gathered, meter: Meter) -> Measured:
    """A rule for real data is measured on the user's words, and any other on words of its own."""
    model, lengths, rule = context.request.model, context.request.lengths, now.rule
    rng, yours = context.stream(Stream.FIDELITY), now.user_words.figures

    def asked(words: WordBatch, share: float) -> Sample:
        words = lengths.kept(words.take(rng.permutation(len(words))))
        return Sample.asked(words, Queries(model, meter.part(share)))

    is_acceptor, accepted = model.classes == ACCEPTOR, yours.take(yours.labels == 1)
    is_for_data = now.fitted_to is not None and len(yours) > 0 and is_dense(now.short)
    has_examples = is_for_data or len(accepted) >= _FEWEST_WORDS // 2
    if is_for_data:
        drawn = yours.take((rule.classify(yours.words) == 1) & is_acceptor)
    else:
        drawn = asked(_words_of(rule, is_acceptor, lengths, rng), shares.DRAWN_FROM_RULE)
        accepted = accepted if has_examples else accepted.take(slice(0))
    if is_acceptor and not is_for_data:
        parents = accepted.words if has_examples else context.judge.known.members(_NEIGHBOURS, rng)
        near = asked(_neighbours(parents, rule, rng), shares.NEAR_MEMBERS)
        accepted = Sample.join([accepted, near.take(near.labels == 1)])
    sizes, uniform = sorted({lengths.capped(length) for length in _UNIFORM_LENGTHS}), []
    for done, size in enumerate(sizes):
        rows = rng.integers(len(model.alphabet), size=(_UNIFORM_WORDS, size))
        uniform.append(asked(WordBatch.of_rows(rows), 1 / (len(sizes) - done)))
    fidelity = Fidelity(
        agreement=Estimate.of(~drawn.wrong(rule)),
        longest_drawn=int(drawn.words.lengths.max(initial=0)),
        recall=Estimate.of(~accepted.wrong(rule)) if is_acceptor else None,
        is_recall_on_examples=has_examples,
        is_for_data=is_for_data,
        uniform=tuple(filter(None, (_at_length(rule, sample) for sample in uniform))),
        held_out=_held_out(rule, now.user_words, len(model.alphabet)),
    )
    fidelity = replace(fidelity, reliable=_is_reliable(fidelity, rule, is_acceptor, now.short))
    seen = Sample.join([drawn, accepted, *uniform])
    return Measured(fidelity, seen.take(seen.wrong(rule)))


def is_deep(rule: Table, short: ShortAnswers) -> bool:
    """Whether it is right on all short words, and on far more than its size could have fitted."""
    faults = short.faults(rule, 1)
    reach = len(faults[0]) - 1 if len(faults) else short.length
    words = sum(map(len, short.levels[: reach + 1]))
    return rule.size > 1 and reach >= DEEP and words >= _SHORT_WORDS_A_STATE * rule.size


def _is_faithful(fidelity: Fidelity, is_acceptor: bool) -> bool:
    figures = [fidelity.agreement, fidelity.recall][: 1 + is_acceptor]
    return all(each and each.words >= _FEWEST_WORDS and each.value >= FAITHFUL for each in figures)


def _is_reliable(fidelity: Fidelity, rule: Table, is_acceptor: bool, short: ShortAnswers) -> bool:
    held_out = fidelity.held_out
    if held_out and fidelity.is_for_data:
        return held_out.error.interval[1] < held_out.constant / 2
    if any(map(_says_nothing, fidelity.uniform)):
        return False
    if is_deep(rule, short):
        return True
    is_poor = held_out and held_out.error.value > max(held_out.constant / 2, 1 - FAITHFUL)
    return _is_faithful(fidelity, is_acceptor) and not is_poor


def _says_nothing(figure: AtLength) -> bool:
    is_poor = figure.error.interval[0] > 2 * _RARE and figure.error.value > 0.75 * figure.constant
    return is_poor and figure.length <= _USUAL_LENGTH


def _words_of(
    rule: Table, is_acceptor: bool, lengths: Lengths, rng: np.random.Generator
) -> WordBatch:
    """Evenly over the lengths, and at each step evenly over the states that can come next."""
    classes, walks = [1] if is_acceptor else np.unique(rule.labels), EdgeWalks(rule)
    starts, lengths = (
        np.zeros(_DRAWN_WORDS // len(classes) + 1, np.int64),
        Lengths(1, lengths.longest),
    )
    return WordBatch.join([walks.draw(starts, rule.labels == c, lengths, rng, 1) for c in classes])


def _neighbours(words: WordBatch, rule: Table, rng: np.random.Generator) -> WordBatch:
    if not len(words):
        return words
    odds = np.bincount(words.symbols, minlength=len(rule.groups)) / (len(words.symbols) + 1)
    parents = words.take(rng.integers(len(words), size=_NEIGHBOURS))
    edits = rng.geometric(0.6, _NEIGHBOURS)
    return Lengths(1).kept(edit_words(parents, edits, odds + 0.3 / len(odds), rng))


def _at_length(rule: Table, sample: Sample) -> AtLength | None:
    if len(sample) < _FEWEST_WORDS or not (error := Estimate.of(sample.wrong(rule))):
        return None
    constant = 1 - np.bincount(sample.labels).max() / len(sample)
    return AtLength(len(sample.words[0]), error, float(constant))


def _held_out(rule: Table, words: UserWords, width: int) -> HeldOut | None:
    feed, choosing, figures = words
    if not len(feed) or not (error := Estimate.of(figures.wrong(rule))):
        return None

    def table_error(sample: Sample, symbols: int) -> float:
        return float(np.mean(_by_last_symbols(feed, sample.words, symbols, width) != sample.labels))

    symbols = min(range(1, _MOST_LAST_SYMBOLS + 1), key=lambda n: table_error(choosing or feed, n))
    rows = len(np.unique(_endings(feed.words, symbols, width)))
    return HeldOut(error, table_error(figures, 0), table_error(figures, symbols), symbols, rows)


def _by_last_symbols(sample: Sample, words: WordBatch, symbols: int, width: int) -> Ints:
    """The sample's commonest answer for each word's ending, or for a shorter one if that is new."""
    answers, classes = np.zeros(len(words), np.int64), sample.labels.max() + 1
    for count in range(symbols + 1):
        endings, rows = np.unique(_endings(sample.words, count, width), return_inverse=True)
        votes = np.bincount(rows * classes + sample.labels, minlength=len(endings) * classes)
        wanted = _endings(words, count, width)
        places = np.minimum(np.searchsorted(endings, wanted), len(endings) - 1)
        commonest = votes.reshape(-1, classes).argmax(axis=1)[places]
        answers = np.where(endings[places] == wanted, commonest, answers)
    return answers


def _endings(words: WordBatch, symbols: int, width: int) -> Ints:
    codes, shifted = np.zeros(len(words), np.int64), np.append(words.symbols + 1, 0)
    for back in range(1, symbols + 1):
        codes = (
            codes * (width + 1)
            + shifted[np.where(words.lengths >= back, words.offsets[1:] - back, -1)]
        )
    return codes
