"""The ways to a proof: an invariant for all lengths or for some, or running every word."""

from collections.abc import Iterator
from dataclasses import replace

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.errors import ModelFailure
from rnn2fsa.learning.teachers import unwrapped
from rnn2fsa.verification.checker.bounds import Bounded, fingerprint
from rnn2fsa.verification.checker.certificate import ANY_MODEL, Certificate
from rnn2fsa.verification.checker.check import CertificateError, checking
from rnn2fsa.verification.original import faults_of_original
from rnn2fsa.verification.problem import VerificationProblem
from rnn2fsa.verification.prover.prove import Prover

Attempt = Iterator[WordBatch | None]  # it yields often, and any faults that it meets

COVERED = "recurrences that are stepped and read one way"

_BY_RUNNING = "With --max-length, running every word proves those lengths"


class Proofs:
    def __init__(self, problem: VerificationProblem) -> None:
        self.is_proved = False
        self.certificate: Certificate | None = None  # none for a context-free grammar
        self.copy_is_wrong = False  # the user's own code erred where our copy was proved right
        self.provers: list[Prover] = []
        self._problem, self._refusal = problem, ""
        if (claim := problem.claim) and isinstance(network := unwrapped(problem.model), Bounded):
            claims = dict.fromkeys([replace(claim, max_length=None), claim])
            self.provers = [Prover(network, claim, problem.meter) for claim in claims]

    @property
    def reason(self) -> str:
        """Why there is no proof."""
        if self._refusal or self.provers:
            return self._refusal or self.provers[0].reason
        if self._problem.longest is not None:
            if self._problem.meter.shortest_unanswered <= self._problem.longest:
                return "not every word has an answer"
            return "time ran out before every word was run"
        if self._problem.claim is None:
            return f"a context-free grammar has no proof for every length. {_BY_RUNNING}"
        return f"proofs for every length cover only {COVERED}. {_BY_RUNNING}"

    def by_invariant(self, prover: Prover) -> Attempt:
        yield from prover.run()
        if prover.certificate:
            yield from self.conclude(prover.certificate)

    def by_running(self) -> Attempt:
        """After the search has run every word. With weights, the checker does so again."""
        claim = self._problem.claim
        if not self.provers or claim is None:
            yield from self.conclude(Certificate(claim, ANY_MODEL, None) if claim else None)
            return
        network = self.provers[0].network
        certificate = Certificate(claim, fingerprint(network), None)
        self._refusal = "every word agrees, but time ran out while the checker ran them again"
        try:
            yield from checking(network, certificate)
        except CertificateError as error:
            self._refusal = f"every word agrees in the search, but for the checker {error}"
        else:
            yield from self.conclude(certificate)

    def conclude(self, certificate: Certificate | None) -> Attempt:
        """Our copy is right, so the user's own code has the last word."""
        self._refusal = "time ran out while a proof was compared with the model's own code"
        try:
            for wrong in faults_of_original(self._problem, self._problem.model):
                if len(wrong):
                    self.copy_is_wrong = True
                    self._refusal = "the model's own code does not do what its weights say"
                yield wrong
                if len(wrong):
                    return
        except ModelFailure as failure:
            self._refusal = f"the weights keep to the language, but {str(failure).rstrip('.')}"
            return
        self.is_proved, self.certificate = True, certificate
