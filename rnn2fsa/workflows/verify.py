"""Find the words that break a network, or prove that there are none."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rnn2fsa.budget import Budget, BudgetSpent, Meter
from rnn2fsa.errors import InputError, ModelFailure
from rnn2fsa.files import PathLike
from rnn2fsa.languages.grammar import GrammarLike, load_grammar
from rnn2fsa.languages.transduction.relations import names_relation
from rnn2fsa.learning.queries import Queries
from rnn2fsa.learning.teachers import unwrapped
from rnn2fsa.loading.opening import OpenedModel, Source, open_model
from rnn2fsa.loading.options import ModelOptions
from rnn2fsa.networks.protocol import Model
from rnn2fsa.search.comparison import Comparison
from rnn2fsa.search.families.family import abridged
from rnn2fsa.verification.accuracy import Accuracy, accuracy_by_length
from rnn2fsa.verification.checker.bounds import Bounded
from rnn2fsa.verification.checker.certificate import ANY_MODEL, Certificate, load_certificate
from rnn2fsa.verification.checker.check import CertificateError, checking
from rnn2fsa.verification.checker.claim import Claim
from rnn2fsa.verification.decide import Verification, decide
from rnn2fsa.verification.original import faults_of_original
from rnn2fsa.verification.problem import Scope, VerificationProblem
from rnn2fsa.verification.proofs import COVERED

DEFAULT_BUDGET = Budget(seconds=60)

_SHARE_FOR_ACCURACY = 0.2
_FORWARD = "on every word, its forward does what its weights say; that was seen on test words only"


@dataclass(frozen=True)
class Checked:
    """The checker's finding. It is true just when the claim holds."""

    claim: Claim
    objection: str  # empty if there is none

    def __bool__(self) -> bool:
        return not self.objection


@dataclass(frozen=True)
class ModelRow:
    model: str
    verification: Verification | None
    accuracies: tuple[Accuracy, ...]
    error: str = ""  # why there is no verification


def verify(
    model: Source | OpenedModel,
    against: GrammarLike,
    *,
    within: GrammarLike | None = None,
    max_length: int | None = None,
    ignore_empty: bool = False,
    only: str | None = None,
    budget: Budget = DEFAULT_BUDGET,
    seed: int = 0,
    **reading: Any,
) -> Verification:
    """Compare a network with an automaton, a grammar or a regex.

    `within`, `max_length`, `ignore_empty` and `only` leave words out, and `reading` takes the
    options of `load_model`. The budget covers the search for a reading too.
    """
    check_limits(budget, seed)
    meter = Meter(budget)
    opened = open_for_proofs(model, meter, **reading)
    scope = scope_for(
        opened.model, against, within, ignore_empty=ignore_empty, max_length=max_length, only=only
    )
    return verify_opened(opened, scope, meter, seed)


def scope_for(
    model: Model, against: GrammarLike, within: GrammarLike | None = None, **limits: Any
) -> Scope:
    if names_relation(against):
        raise InputError(
            f"{against} gives targets to sources, and is no language. Give a language, or check a "
            "transducer with `rnn2fsa verify` or `rnn2fsa.verify_transducer`."
        )
    valid = None if within is None else load_grammar(within, alphabet=model.alphabet)
    return Scope(load_grammar(against, alphabet=model.alphabet), within=valid, **limits)


def verify_opened(opened: OpenedModel, scope: Scope, meter: Meter, seed: int) -> Verification:
    result = decide(VerificationProblem(opened.model, scope, meter), seed=seed)
    return replace(result, assumptions=opened.assumptions)


def verify_as_row(
    name: str, opened: OpenedModel, scope: Scope, meter: Meter, seed: int
) -> ModelRow:
    """For a table of several models, in which one that fails costs only its own row."""
    accuracies: list[Accuracy] = []
    with suppress(BudgetSpent, ModelFailure):
        problem = VerificationProblem(opened.model, scope, meter.part(_SHARE_FOR_ACCURACY))
        accuracies.extend(accuracy_by_length(problem, seed))
    try:
        return ModelRow(name, verify_opened(opened, scope, meter, seed), tuple(accuracies))
    except ModelFailure as failure:
        return ModelRow(name, None, tuple(accuracies), str(failure))


def check(
    model: Source | OpenedModel, certificate: Certificate | PathLike, **reading: Any
) -> Checked:
    """Confirm a certificate for a network, with no search."""
    if not isinstance(certificate, Certificate):
        certificate = load_certificate(certificate)
    network, claim = open_for_proofs(model, **reading).model, certificate.claim
    if certificate.network != ANY_MODEL:
        network = steppable(network, "This certificate is about weights, and those cover")
    try:
        with np.errstate(all="ignore"):  # a damaged region may overflow, and then fails
            for _ in checking(network, certificate):
                pass
    except CertificateError as error:
        return Checked(claim, str(error))
    table = claim.table(network, count_length=False)
    comparison = Comparison(Queries(network), table, longest=claim.max_length)
    if wrong := next(filter(len, faults_of_original(comparison, network)), None):
        word = abridged(wrong.decode(network.alphabet)[0], network.alphabet)
        return Checked(claim, f"the model's own code gives the wrong answer on {word}")
    return Checked(claim, "")


def check_limits(budget: Budget, seed: int) -> None:
    """The turns follow the clock, so a limit on queries would not make a run reproducible."""
    if not isinstance(budget, Budget) or budget.queries or (budget.seconds or math.inf) == math.inf:
        raise InputError("The budget must limit time, and time alone. Give Budget(seconds=60).")
    if not isinstance(seed, int) or seed < 0:
        raise InputError(f"The seed is {seed!r}. Give a whole number, 0 or more.")


def open_for_proofs(
    model: Source | OpenedModel, meter: Meter | None = None, **reading: Any
) -> OpenedModel:
    """A proof speaks of the weights. For a model that runs its own code, that is an assumption."""
    opened = (
        model
        if isinstance(model, OpenedModel)
        else open_model(model, ModelOptions(**reading), meter=meter)
    )
    if opened.model.reference is not None and _FORWARD not in opened.assumptions:
        return replace(opened, assumptions=(*opened.assumptions, _FORWARD))
    return opened


def steppable(model: Model, what: str) -> Bounded:
    if not isinstance(network := unwrapped(model), Bounded):
        raise InputError(
            f"{what} only {COVERED}, and this model is none. "
            "`rnn2fsa verify` can still search it for faults."
        )
    return network
