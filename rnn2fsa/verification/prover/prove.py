"""Look for an invariant: grow regions, and where they fail, split them and grow again.

Plain boxes go first, since they cost little. Then each box is cut down by an ellipsoid.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, zip_longest

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata.machines import Automaton
from rnn2fsa.automata.specification import Specification
from rnn2fsa.automata.tables import number_rows
from rnn2fsa.budget import Meter
from rnn2fsa.errors import ModelFailure
from rnn2fsa.learning.queries import Queries
from rnn2fsa.networks.padded import fed_network
from rnn2fsa.search.comparison import Comparison
from rnn2fsa.verification.checker.bounds import Bounded, fingerprint, obstacle, on_sets, tables_for
from rnn2fsa.verification.checker.certificate import Certificate, Invariant
from rnn2fsa.verification.checker.check import CertificateError, checking
from rnn2fsa.verification.checker.claim import Claim
from rnn2fsa.verification.original import faults_of_original
from rnn2fsa.verification.prover.blame import blame
from rnn2fsa.verification.prover.growth import RegionGrowth
from rnn2fsa.verification.prover.partition import Partition, by_transition

MAX_ELLIPSOID_WIDTH = 256
MAX_REGIONS = 50_000
MAX_FLOATS = 1 << 26  # in the axes and shares of all regions
MAX_TRANSITIONS = 30_000  # of the claim's table

_MEASURED_EVERY = 6  # times as many regions
_VISITS_TO_FAIL = 3  # a region, as a rule


def prove(
    network: Bounded, automaton: Automaton, meter: Meter, *, ignore_empty: bool = False
) -> Certificate | None:
    """A certificate that the checker has passed, and that the model's own code bears out.

    A step on a set of states counts as one query, and so does a new region.
    """
    prover = Prover(network, Claim(automaton=automaton, ignore_empty=ignore_empty), meter)
    prover.finish()
    if prover.certificate is None:
        return None
    comparison = Comparison(Queries(network), prover.claim.table(network))
    with suppress(ModelFailure):
        replays = faults_of_original(comparison, network)
        if not any(len(wrong) or meter.interrupted or meter.seconds_left < 0 for wrong in replays):
            return prover.certificate
    return None


class Prover:
    """`run` yields often. When it ends, there is a checked `certificate` or a `reason`.

    Unless it `splits` regions, it tries only a box for each transition, which repair tunes for.
    """

    def __init__(self, network: Bounded, claim: Claim, meter: Meter, splits: bool = True) -> None:
        self.network, self.claim, self.meter, self._splits = network, claim, meter, splits
        self._fed = fed_network(network)
        self.certificate: Certificate | None = None
        self.reason = "time ran out before a proof was tried"
        self.suspects: tuple[Ints, Ints] | None = None  # the last regions' table, and its failures

    def run(self) -> Iterator[None]:
        work = self._attempts()
        while True:
            # Sets that blow up overflow, and then fail every test.
            with np.errstate(all="ignore"):
                if next(work, True):
                    return
            yield

    def finish(self) -> None:
        """Run to the end, or until the meter is exhausted."""
        work = self.run()
        while not self.meter.exhausted and next(work, True) is None:
            pass

    def _attempts(self) -> Iterator[None]:
        if reason := obstacle(self._fed):
            self.reason = reason
            return
        claim, symbols = self.claim, len(self.network.alphabet)
        transitions = claim.automaton.size * (claim.within.size if claim.within else 1) * symbols
        if transitions * (1 + (claim.max_length or 0)) > MAX_TRANSITIONS:
            self.reason = f"the automaton has over {MAX_TRANSITIONS:,} transitions"
            return
        tables = tables_for(self.network, claim, MAX_TRANSITIONS // len(self._fed.alphabet))
        if not tables:
            self.reason = "the padded words are too long, or are cut before the language decides"
        ways = [self._by_transition, self._by_splitting][: 1 + self._splits]
        searches = [way(table) for way in ways for table in tables]
        for invariant in chain.from_iterable(zip_longest(*searches)):
            if invariant is None:
                yield
                continue
            certificate = Certificate(claim, fingerprint(self.network), invariant)
            self.reason = "time ran out while the checker was reading a proof"
            try:
                yield from checking(self.network, certificate)
            except CertificateError as error:
                self.reason = f"the checker refused a proof, as {error}"
            else:
                self.certificate = certificate
                return

    def _by_splitting(self, table: Specification) -> Iterator[Invariant | None]:
        width, symbols = self._fed.width, len(self._fed.alphabet)
        sets, rng = on_sets(self._fed), np.random.default_rng(0)
        most = min(MAX_FLOATS // (width * (width + 2 * symbols)), MAX_REGIONS)
        ellipsoids = width <= MAX_ELLIPSOID_WIDTH and len(table.wanted) < most
        for with_ellipsoids in (False, True)[: 1 + ellipsoids]:
            limit = (
                most if with_ellipsoids else min(MAX_FLOATS // (4 * width * symbols), MAX_REGIONS)
            )
            if ellipsoids and not with_ellipsoids:
                limit = min(limit, len(table.wanted) * max(width // 4, 8))
            partition = Partition(self._fed, table)
            yield from partition.begin()
            goal, measured = len(partition), 0
            while True:
                if with_ellipsoids and len(partition) >= _MEASURED_EVERY * measured:
                    measured = len(partition)
                    yield from partition.measure(rng)
                growth = RegionGrowth(sets, partition, self.meter)
                yield from growth.run()
                if growth.invariant:
                    yield growth.invariant
                elif 0 in growth.failed:  # a single point, which no splitting can help
                    self.reason = "the answer on the empty word is wrong, or too near a tie"
                    return
                else:
                    if self._fed is self.network:  # else the table's symbols are not the words'
                        self.suspects = np.maximum(partition.targets, 0), growth.failed
                    self.reason = f"time ran out, and {len(partition):,} regions gave no proof"
                if goal >= limit:
                    break
                # A failure that was slow to show is not worth repeating at a like size.
                factor = np.clip(growth.mean_visits / _VISITS_TO_FAIL, 1.5, 3)
                goal = min(int(factor * goal), limit)
                self.meter.queries += goal
                blamed = blame(partition.targets, growth.image_sizes)
                yield from partition.split(blamed, goal - len(partition))
        if not growth.invariant:
            self.reason = f"{len(partition):,} regions gave no proof, and the prover tries no more"

    def _by_transition(self, table: Specification) -> Iterator[Invariant | None]:
        states, symbols = table.transitions.shape
        boxes = states * (1 + number_rows(table.transitions.T).max())
        if 4 * boxes * symbols * self._fed.width <= MAX_FLOATS:
            partition = Partition(self._fed, by_transition(table)[0])
            yield from partition.begin()
            growth = RegionGrowth(on_sets(self._fed), partition, self.meter)
            yield from growth.run()
            yield growth.invariant
