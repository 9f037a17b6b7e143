"""What each ingredient gives the LSTM on `number`, measured on development cases only.

python tools/agreement_recipes.py DATA [RECIPE]...
"""

import sys
import time
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from rnn2fsa.experiments.agreement import study
from rnn2fsa.experiments.agreement.corpus import PREFIXES, load_corpus
from rnn2fsa.experiments.agreement.items import last_noun
from rnn2fsa.experiments.agreement.training import Recipe
from rnn2fsa.experiments.protocol import Setup
from rnn2fsa.experiments.runner import Case, Trial

ALL = Recipe()
NONE = replace(ALL, oversampling=1, lengthened=0, tagging=0, language_model=0)
RECIPES = {
    "plain": NONE,  # and no word vectors
    "vectors": NONE,
    "tagging": replace(NONE, tagging=0.5),
    "language-model": replace(NONE, language_model=0.2),
    "oversampling": replace(NONE, oversampling=3),
    "lengthening": replace(NONE, lengthened=0.25),
    "default": ALL,
}


def main(data: str, *names: str) -> None:
    corpus = load_corpus([Path(data)], 0)
    vocabulary = study.vocabulary_of(corpus)
    vectors = vocabulary.vectors
    natural, every = corpus.development[PREFIXES], chain(*corpus.development.values())
    hard = [item for item in every if last_noun(item, corpus.lexicon) == 1 - item.number]
    numbers = np.array([item.number for item in hard])
    print(f"recipe, accuracy on {len(natural)}, balanced on {len(hard)} misleading cases, CPU s")
    for name in names or RECIPES:
        vocabulary.vectors = {} if name == "plain" else vectors
        began = time.process_time()
        with TemporaryDirectory() as folder:
            setup = Setup(preset="quick", folder=Path(folder))
            trial = Trial(Case("number", "lstm", id), setup, name, str)
            task = study.trained(corpus, vocabulary, RECIPES[name], trial)
        right = task.correct(hard)
        balanced = np.mean([right[numbers == number].mean() for number in (0, 1)])
        seconds = time.process_time() - began
        print(
            f"{name}, {task.correct(natural).mean():.1%}, {balanced:.1%}, {seconds:.0f}", flush=True
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
