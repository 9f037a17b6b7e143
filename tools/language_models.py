"""Extract probabilistic automata from other people's language models, beside n-gram tables.

    python tools/language_models.py [SHARED] [--seconds 60] [--states 50 500] [--models 2.3 2.4]

Divergence is from the network, in nats a symbol, on words that it generated and that neither
taught nor chose an automaton. The n-gram table is the best context tree that extraction reports.
"""

import argparse
import string
from pathlib import Path

import rnn2fsa

MODELS = {
    "drugs": (
        "wild/charlm_drugnames_lstm2.pt",
        {"alphabet": [*string.ascii_lowercase, " "], "end": " "},
    ),
    "2.3": ("taysir/2.3.pth", {"start": 15, "end": 16}),
    "2.4": ("taysir/2.4.pth", {"start": 20, "end": 21}),
    "2.7": ("taysir/2.7.pth", {"start": 20, "end": 21}),
}


def measure(folder: Path, name: str, states: int, seconds: float, seed: int) -> str:
    file, options = MODELS[name]
    budget = rnn2fsa.Budget(seconds=seconds)
    options = {"kind": "probabilistic", **options}
    result = rnn2fsa.extract(folder / file, budget=budget, max_states=states, seed=seed, **options)
    best = result.best
    cells = (
        name,
        f"{best.states} of {states}",
        f"{best.divergence:.4f}",
        f"{best.ngram_divergence:.4f}",
        f"{1 - best.divergence / best.ngram_divergence:.1%}",
        f"{result.ladder[0].divergence:.4f}",
        f"{best.agreement:.1%}",
        f"{best.ngram_agreement:.1%}",
        f"{result.seconds:.1f}",
    )
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared", nargs="?", type=Path, default=Path("../shared"))
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--states", type=int, nargs="+", default=(50, 500))
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if not (folder := arguments.shared / "networks").is_dir():
        print(f"Skipped: {folder} is absent.")
        return
    print(
        "| model | states | divergence | n-gram table's | lower by | one state's | agreement "
        "| n-gram table's | seconds |\n" + "|---" * 9 + "|"
    )
    for name in arguments.models:
        for states in arguments.states:
            print(measure(folder, name, states, arguments.seconds, arguments.seed), flush=True)


if __name__ == "__main__":
    main()
