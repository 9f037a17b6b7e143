"""Find the words that break a network, or prove that there are none."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rnn2fsa.budget import Budget, Meter
from rnn2fsa.errors import InputError
from rnn2fsa.files import PathLike
from rnn2fsa.languages.grammar import GrammarLike, load_grammar
from rnn2fsa.loading.opening import OpenedModel, Source, open_model
from rnn2fsa.loading.options import ModelOptions
from rnn2fsa.networks.protocol import Model
from rnn2fsa.verification.checker.bounds import Bounded
from rnn2fsa.verification.checker.certificate import Certificate, load_certificate
from rnn2fsa.verification.checker.check import CertificateError, checking
from rnn2fsa.verification.checker.claim import Claim
from rnn2fsa.verification.decide import COVERED, Verification, decide
from rnn2fsa.verification.question import Question

DEFAULT_BUDGET = Budget(seconds=60)

_FORWARD = "on every word, its forward does what its weights say; that was seen on test words only"


@dataclass(frozen=True)
class Checked:
    """The checker's finding. It is true just when the claim holds."""

    claim: Claim
    objection: str  # empty if there is none

    def __bool__(self) -> bool:
        return not self.objection


def verify(
    model: Source | OpenedModel,
    against: GrammarLike,
    *,
    within: GrammarLike | None = None,
    max_length: int | None = None,
    ignore_empty: bool = False,
    budget: Budget = DEFAULT_BUDGET,
    seed: int = 0,
    **reading: Any,
) -> Verification:
    """Compare a network with an automaton, a grammar or a regex.

    `within`, `max_length` and `ignore_empty` leave words out, and `reading` takes the options of
    `load_model`. The clock starts once the model and the grammars are open.
    """
    check_limits(budget, seed)
    opened = open_for_proofs(model, **reading)
    network = opened.model
    grammar = load_grammar(against, alphabet=network.alphabet)
    valid = None if within is None else load_grammar(within, alphabet=network.alphabet)
    meter = Meter(budget)
    question = Question(
        network, grammar, meter, within=valid, ignore_empty=ignore_empty, max_length=max_length
    )
    result = decide(question, seed=seed)
    return replace(result, assumptions=opened.assumptions)


def check(
    model: Source | OpenedModel, certificate: Certificate | PathLike, **reading: Any
) -> Checked:
    """Confirm a certificate for a network, with no search."""
    if not isinstance(certificate, Certificate):
        certificate = load_certificate(certificate)
    network = steppable(open_for_proofs(model, **reading).model, "Certificates cover")
    try:
        with np.errstate(all="ignore"):  # a damaged region may overflow, and then fails
            for _ in checking(network, certificate):
                pass
    except CertificateError as error:
        return Checked(certificate.claim, str(error))
    return Checked(certificate.claim, "")


def check_limits(budget: Budget, seed: int) -> None:
    """The turns follow the clock, so a limit on queries would not make a run reproducible."""
    if not isinstance(budget, Budget) or budget.queries or (budget.seconds or math.inf) == math.inf:
        raise InputError("The budget must limit time, and time alone. Give Budget(seconds=60).")
    if not isinstance(seed, int) or seed < 0:
        raise InputError(f"The seed is {seed!r}. Give a whole number, 0 or more.")


def open_for_proofs(model: Source | OpenedModel, **reading: Any) -> OpenedModel:
    """A proof speaks of the weights. For a model that runs its own code, that is an assumption."""
    opened = model if isinstance(model, OpenedModel) else open_model(model, ModelOptions(**reading))
    if opened.model.reference is not None and _FORWARD not in opened.assumptions:
        return replace(opened, assumptions=(*opened.assumptions, _FORWARD))
    return opened


def steppable(model: Model, what: str) -> Bounded:
    if not isinstance(model, Bounded):
        raise InputError(
            f"{what} only {COVERED}, and this model is none. "
            "`rnn2fsa verify` can still search it for faults."
        )
    return model
