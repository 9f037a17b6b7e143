"""The checker: one pass over a certificate, with no search and no trust in whoever made it.

It rests on the other files of this package. By induction on a word's length, the
three things that it confirms put every hidden state in a region that gives the wanted answer.
"""

from collections.abc import Iterator

import numpy as np
import torch

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.specification import ANY, Specification
from rnn2fsa.errors import Rnn2fsaError
from rnn2fsa.networks.padded import PaddedNetwork, Unpadded, fed_network
from rnn2fsa.networks.protocol import Model
from rnn2fsa.verification.checker.bounds import (
    Bounded,
    SetStepper,
    fingerprint,
    obstacle,
    on_sets,
    tables_for,
)
from rnn2fsa.verification.checker.certificate import ANY_MODEL, NOWHERE, Certificate, Invariant
from rnn2fsa.verification.checker.enclosure import Enclosure
from rnn2fsa.verification.checker.regions import Regions, covering, parts_of
from rnn2fsa.verification.checker.set_network import LEAST_LEAD

MAX_WORDS_RUN = 1 << 25
MAX_LENGTH_RUN = 1000

_WORDS_AT_ONCE = 2048


class CertificateError(Rnn2fsaError):
    """The certificate does not prove its claim of this network."""


def checking(network: Model, certificate: Certificate) -> Iterator[None]:
    """Raises `CertificateError` or ends. It yields often, so that a caller can keep to a limit."""
    claim = certificate.claim
    if certificate.network == ANY_MODEL and certificate.invariant is None:
        yield from _ask_every_word(
            network, claim.table(network, count_length=False), claim.max_length
        )
        return
    if not isinstance(network, Bounded) or certificate.network != fingerprint(network):
        raise CertificateError(
            "it was made for other weights, or with other options for reading them"
        )
    if certificate.invariant is None:
        table = claim.table(network, count_length=False)
        if isinstance(network, PaddedNetwork):
            yield from _ask_every_word(network, table, claim.max_length)
        else:
            yield from _run_every_word(network, table, claim.max_length)
        return
    if reason := obstacle(fed := fed_network(network)):
        raise CertificateError(reason)
    refusal = CertificateError("words that are cut alike should get different answers")
    for table in tables_for(network, claim):
        try:
            yield from _check_invariant(on_sets(fed), table, certificate.invariant)
        except CertificateError as error:
            refusal = error
        else:
            return
    raise refusal


def _check_invariant(
    network: SetStepper, table: Specification, invariant: Invariant
) -> Iterator[None]:
    regions, targets = invariant.regions, invariant.targets
    _check_shapes(invariant, network.width, table.transitions.shape[1])
    states = _states_of_regions(table, targets)
    start = network.start()
    even = np.ones((1, parts_of(start)))
    _require(_holds(regions, np.zeros(1, np.int64), start, even), "region 0 misses the start")
    for wanted in np.unique(table.wanted[table.wanted != ANY]).tolist():
        for which in _parts(np.flatnonzero(table.wanted[states] == wanted), regions.at_once):
            margins = network.margins(regions.enclosure(which), wanted)
            _require(bool((margins > LEAST_LEAD).all()), "a region may give the wrong answer")
            yield
    sources, symbols = np.nonzero(targets != NOWHERE)
    for part in _parts(np.arange(len(sources)), regions.at_once):
        images = network.step(regions.enclosure(sources[part]), symbols[part])
        edges = sources[part], symbols[part]
        closed = _holds(regions, targets[edges], images, invariant.shares[edges])
        _require(closed, "a symbol may lead out of the regions")
        yield


def _check_shapes(invariant: Invariant, width: int, symbols: int) -> None:
    regions, targets = invariant.regions, invariant.targets
    count = targets.size // symbols
    _require(
        count > 0
        and targets.shape == (count, symbols)
        and invariant.shares.shape[:-1] == targets.shape
        and regions.low.shape == regions.high.shape == regions.centres.shape == (count, width)
        and regions.axes.shape in ((count, 0, width), (count, width, width))
        and all(np.isfinite(array).all() for array in vars(regions).values())
        and bool(((targets >= NOWHERE) & (targets < count)).all()),
        "its arrays do not fit the network",
    )


def _states_of_regions(table: Specification, targets: Ints) -> Ints:
    """Each region must stand for one state of the claim, however it is reached."""
    states, waiting = {0: 0}, [0]
    for region in waiting:
        following = table.transitions[states[region]].tolist()
        for target, state in zip(targets[region].tolist(), following, strict=True):
            if target == NOWHERE:
                _require(not table.live[state], "it leaves out some words")
            elif target in states:
                _require(states[target] == state, "its regions do not follow the automaton")
            else:
                states[target] = state
                waiting.append(target)
    _require(len(states) == len(targets), "no word leads to one of its regions")
    return np.array([states[region] for region in range(len(targets))])


def _holds(regions: Regions, which: Ints, sets: Enclosure, shares: Floats) -> bool:
    """Whether each set lies in its region."""
    if not ((regions.low[which] <= sets.low) & (sets.high <= regions.high[which])).all():
        return False
    if not regions.has_ellipsoids:
        return True
    if shares.shape[1] != parts_of(sets) or not ((shares > 0) & (shares <= 1)).all():
        return False
    # One ellipsoid holds another where the difference of their matrices is positive definite.
    axes = regions.axes[which]
    width = axes.shape[2]
    matrices = axes.transpose(0, 2, 1) @ axes
    scale = np.sqrt(np.einsum("sww->sw", matrices))
    if not ((scale > 1e-30) & (scale < 1e30)).all():
        return False
    spare = (
        (matrices - covering(sets, regions.centres[which], shares))
        / scale[:, :, None]
        / scale[:, None]
    )
    # With a unit diagonal, this exceeds float64's error in the products and in the factorisation.
    spare -= 8 * width * (width + sets.generators.shape[1] + 8) * 2.0**-52 * np.eye(width)
    try:
        return bool(np.isfinite(np.linalg.cholesky(spare)).all())
    except np.linalg.LinAlgError:
        return False


def _run_every_word(network: Unpadded, table: Specification, longest: int | None) -> Iterator[None]:
    """Depth first, in torch's own operations."""
    cells, rows = network.in_torch(), np.array(network.symbol_rows)
    at_once = max((1 << 17) // (network.width * len(rows)), 1)
    waiting, count = [(cells.start(), np.zeros(1, np.int64), 0)], 0
    while waiting:
        hidden, states, length = waiting.pop()
        count += len(states)
        _require(
            count <= MAX_WORDS_RUN and length <= MAX_LENGTH_RUN, "its words are too many to run"
        )
        wanted = table.wanted[states]
        scores = cells.read(hidden).numpy()[wanted != ANY]
        is_wanted = np.arange(scores.shape[1]) == wanted[wanted != ANY, None]
        leads = scores[is_wanted] - np.where(is_wanted, -np.inf, scores).max(axis=1)
        _require(not (leads < 0).any(), "a word gets the wrong answer")
        _require(bool((leads > LEAST_LEAD).all()), "a word's scores tie, or are not numbers")
        if length != longest:
            parents, symbols = np.nonzero(table.live[table.transitions[states]])
            for part in _parts(np.arange(len(parents)), at_once):
                after = cells.step(hidden[parents[part]], torch.as_tensor(rows[symbols[part]]))
                waiting.append(
                    (after, table.transitions[states[parents[part]], symbols[part]], length + 1)
                )
        yield


def _ask_every_word(model: Model, table: Specification, longest: int | None) -> Iterator[None]:
    """Depth first, for a model of which nothing else is known."""
    waiting, count = [(np.zeros((1, 0), np.int32), np.zeros(1, np.int64))], 0
    while waiting:
        words, states = waiting.pop()
        count, length = count + len(states), words.shape[1]
        _require(
            count <= MAX_WORDS_RUN and length <= MAX_LENGTH_RUN, "its words are too many to run"
        )
        counted = table.wanted[states] != ANY
        if counted.any():
            answers = model.classify(WordBatch.of_rows(words[counted]))
            _require(
                bool((answers == table.wanted[states[counted]]).all()),
                "a word gets the wrong answer",
            )
        if length != longest:
            parents, symbols = np.nonzero(table.live[table.transitions[states]])
            for part in _parts(np.arange(len(parents)), _WORDS_AT_ONCE):
                longer = np.column_stack([words[parents[part]], symbols[part]])
                waiting.append((longer, table.transitions[states[parents[part]], symbols[part]]))
        yield


def _parts(indices: Ints, size: int) -> Iterator[Ints]:
    return (indices[first : first + size] for first in range(0, len(indices), size))


def _require(condition: bool, fault: str) -> None:
    if not condition:
        raise CertificateError(fault)
