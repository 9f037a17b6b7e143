"""The choice of learner and of equivalence test, for every command that has one."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rnn2fsa.learning.protocols import EquivalenceTest, Learner


def _learner(_: click.Context, __: click.Parameter, name: str | None) -> "Learner | None":
    if name is None:
        return None
    from rnn2fsa.learning.kearns_vazirani import KearnsVazirani
    from rnn2fsa.learning.lstar import LStar

    return KearnsVazirani() if name == "kv" else LStar(all_prefixes=name == "angluin")


learner_option = click.option(
    "--learner",
    type=click.Choice(["kv", "lstar", "angluin"], case_sensitive=False),
    callback=_learner,
    help="Kearns-Vazirani, L* with Rivest-Schapire, or L* as Angluin gave it. "
    "By default extract uses lstar for the rule, and kv is used for all else.",
)
equivalence_option = click.option(
    "--equivalence",
    type=click.Choice(
        ["refinement", "w", "wp", "random-w", "random-wp", "pac", "guided"], case_sensitive=False
    ),
    help="Let this one test answer every equivalence query, in place of the default mix.",
)


def equivalence_test(name: str | None, seed: int) -> "EquivalenceTest | None":
    from rnn2fsa.search import conformance, pac
    from rnn2fsa.search import walks as guided
    from rnn2fsa.search.refinement import AbstractionRefinement

    tests: dict[str | None, EquivalenceTest] = {
        "refinement": AbstractionRefinement(),
        "w": conformance.WMethod(),
        "wp": conformance.WpMethod(),
        "random-w": conformance.RandomWMethod(seed=seed),
        "random-wp": conformance.RandomWpMethod(seed=seed),
        "pac": pac.PacSampling(seed=seed),
        "guided": guided.GuidedSampling(seed=seed),
    }
    return tests.get(name)
