"""A verdict on each of LeaRNNify's specifications: the network accepts no word outside it.

    python tools/verify_specifications.py [SHARED] [--time-limit S] [--only NAME…]

"Language" says whether the training language itself keeps to the specification. Each certificate is
checked again.
"""

import argparse
from pathlib import Path

import rnn2fsa


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared", nargs="?", type=Path, default=Path("../shared"))
    parser.add_argument("--time-limit", type=float, default=60)
    parser.add_argument("--only", nargs="+", help="specifications' names, without .json")
    arguments = parser.parse_args()
    folder = arguments.shared / "networks" / "learnnify"
    if not folder.is_dir():
        print(f"Skipped: {folder} is absent.")
        return
    print("specification    language  network   seconds")
    for path in sorted(folder.glob("*-spec*.json")):
        if arguments.only and path.stem not in arguments.only:
            continue
        name = path.stem.split("-")[0]
        model = rnn2fsa.load_model(
            folder / f"{name}-lstm.pt", alphabet="abcde", reserved=0, pad_to="none"
        )
        language, allowed = map(rnn2fsa.read_automaton, (folder / f"{name}.json", path))
        keeps = (language & allowed).separating_word(language) is None
        budget = rnn2fsa.Budget(seconds=arguments.time_limit)
        result = rnn2fsa.verify(
            model, allowed, only="false-accepts", ignore_empty=True, budget=budget
        )
        shown = result.reason
        if result.certificate:
            assert rnn2fsa.check(model, result.certificate)
            shown = f"{result.certificate.size} regions"
        elif result.faults:
            word = "".join(result.faults[0].word)
            shown = f"{len(word)} symbols{', shortest' * result.faults[0].shortest}: {word[:40]}"
        print(
            f"{path.stem:17}{'keeps' if keeps else 'breaks':10}{result.verdict:10}"
            f"{result.seconds:7.1f}  {shown}",
            flush=True,
        )


if __name__ == "__main__":
    main()
