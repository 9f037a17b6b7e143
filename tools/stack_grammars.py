"""Experiments on why a stack fails at `svo` and `gender`.

    python tools/stack_grammars.py mirror DIR
    python tools/stack_grammars.py larger svo svo-larger.pt
    python tools/stack_grammars.py lengths svo svo-stack.pt svo-larger.pt svo-queue.pt

`mirror` writes each grammar with the same sources and its targets backwards, so that what was read
last is needed first. `larger` trains a stack with twice the units for longer, and leaves its cells
free to remember. `lengths` tests networks on new sources, in bands of length.
"""

from dataclasses import asdict, replace
from importlib import resources
from pathlib import Path
from random import Random

import click

import rnn2fsa
from rnn2fsa.languages.transduction.grammar import TransductionGrammar
from rnn2fsa.languages.transduction.itg_syntax import NAMED, named_rules
from rnn2fsa.languages.transduction.tasks import SourceLengths, coarse_and_fine, draw_corpus
from rnn2fsa.networks.checkpoint import save_checkpoint
from rnn2fsa.networks.memory.controllers import ControllerShape
from rnn2fsa.networks.memory.joint import JointNetwork
from rnn2fsa.networks.training.optimisers import MuonWithAdam
from rnn2fsa.networks.training.trainer import Schedule, fit, seeded
from rnn2fsa.networks.training.transducing import Transducing

BANDS = ((8, 11), (12, 15), (16, 23), (24, 31), (32, 64), (65, 128))
SOURCES_A_BAND = 200
LARGER = ControllerShape(model="stack", embedding=32, size=128, width=64)
STAGES = {  # by the longest source
    14: Schedule(steps=3000, rate=0.015, final_rate=0.006, decay=0.03, check_every=250),
    64: Schedule(steps=1500, rate=0.006, final_rate=0.0002, decay=0.03, check_every=250),
}


@click.group(help=__doc__)
def main() -> None:
    pass


def mirrored(rule: str) -> str:
    rule, at, weight = rule.partition("@")
    rule, _, order = rule.partition("=>")
    places = order.split() or [str(n) for n in range(1, len(rule.split()) - 1)]
    return f"{rule} => {' '.join(reversed(places))} {at}{weight}"


@main.command()
@click.argument("folder", type=Path)
def mirror(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in NAMED:
        text = (resources.files("rnn2fsa.grammars") / f"{name}.itg").read_text("utf-8")
        rules = [line for line in text.splitlines() if "->" in line and not line.startswith("#")]
        (folder / f"{name}-mirrored.itg").write_text("\n".join(map(mirrored, rules)) + "\n")


@main.command()
@click.argument("name", type=click.Choice(NAMED))
@click.argument("checkpoint", type=Path)
def larger(name: str, checkpoint: Path) -> None:
    grammar = TransductionGrammar(named_rules(name), SourceLengths(8, 64))
    corpus = draw_corpus(grammar, training=60_000, development=200, test=10, seed=0)
    with seeded(0):
        network = JointNetwork(LARGER, len(corpus.sources), len(corpus.targets))
        network.set_sides_apart()
    for longest, schedule in STAGES.items():
        training, development = (
            [pair for pair in pairs if len(pair[0]) <= longest]
            for pairs in (corpus.training, corpus.development)
        )
        part = replace(corpus, training=training, development=development)
        objective = Transducing(network, part, batch=48)
        fit(
            network,
            objective.loss,
            objective.score,
            schedule,
            optimiser=MuonWithAdam,
            progress=print,
        )
    save_checkpoint(
        checkpoint,
        network,
        architecture={"name": "transducer", **asdict(LARGER)},
        alphabet=corpus.sources,
        outputs=corpus.targets,
        training={"task": name},
    )


@main.command()
@click.argument("name", type=click.Choice(NAMED))
@click.argument("checkpoints", nargs=-1, type=Path)
def lengths(name: str, checkpoints: tuple[Path, ...]) -> None:
    models = {path.stem: rnn2fsa.load_model(path) for path in checkpoints}
    rng = Random("lengths")  # no experiment has this seed
    for shortest, longest in BANDS:
        grammar = TransductionGrammar(named_rules(name), SourceLengths(shortest, longest))
        pairs = [grammar.draw(rng, for_test=False) for _ in range(SOURCES_A_BAND)]
        sources, targets = zip(*filter(None, pairs), strict=True)
        for stem, model in models.items():
            coarse, fine = coarse_and_fine(model.transduce_all(sources), targets)
            print(f"{shortest}-{longest}\t{stem}\t{coarse:.3f}/{fine:.3f}")


if __name__ == "__main__":
    main()
