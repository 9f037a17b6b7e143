"""Traces of a Mealy machine: on each line, steps such as `open/ok read/data`."""

import re
from dataclasses import dataclass

from rnn2fsa import files
from rnn2fsa.automata.alphabet import EMPTY_WORD, Alphabet, Word, composed
from rnn2fsa.automata.machines import Output
from rnn2fsa.automata.spelling import line_error, located, quoted, sorted_alphabet, typed_outputs
from rnn2fsa.errors import InputError
from rnn2fsa.languages.word_formats.comments import without_comments
from rnn2fsa.languages.word_formats.labels import is_truth

# Brackets may hold separators, as in `ACK(V,0)`.
_STEP = re.compile(r'(?:\([^()]*\)|[^\s,;"])+')
_AROUND_SLASH = re.compile(r" +/ +| +(?:->|→)(?= )")
_COMMENT = re.compile(r"\s*(//|%|--|;+) +(?!/)[^/]*$")
_HEADER = re.compile(r"(?i)\W*(traces?|steps?|words?|sequences?|inputs? ?/ ?outputs?)\W*")


@dataclass(frozen=True)
class Traces:
    alphabet: Alphabet
    inputs: tuple[Word, ...]
    outputs: tuple[tuple[Output, ...], ...]
    lines: tuple[int, ...]


def read_traces(path: files.PathLike, alphabet: Alphabet | None = None) -> Traces | None:
    """`None` if the file holds something else, such as labelled words."""
    text = files.read_text(path)
    if 2 * text.count("/") < text.strip().count("\n") + 2:
        return None
    with located(path):
        numbered = enumerate(text.split("\n"), 1)
        lines = [(n, line) for n, line in numbered if line.strip(f' \t,;"{EMPTY_WORD}')]
        traces = {number: _steps(line) for number, line in lines if not _HEADER.fullmatch(line)}
        if not _are_traces(list(traces.values())):
            return None
        steps = [line for line in lines if line[0] in traces and not _COMMENT.match(line[1])]
        kept = without_comments(steps, None)
        return _checked({number: traces[number] for number, _ in kept}, alphabet)


def _steps(line: str) -> list[list[str]]:
    joined = _AROUND_SLASH.sub(lambda found: "/" if "/" in found[0] else "", line)
    return [step.split("/", 1) for step in _STEP.findall(joined)]


def _are_traces(lines: list[list[list[str]]]) -> bool:
    """Words with slashes, such as dates, have one "step" a line, and may have a label after it."""
    whole = [steps for steps in lines if steps and all(len(step) == 2 for step in steps)]
    endings = [re.split("[:|]", steps[-1][1])[1:] for steps in whole]
    is_inside = any(re.search("[:|]", step[1]) for steps in whole for step in steps[:-1])
    are_labelled = all(ending and (is_truth(ending[-1]) or not is_inside) for ending in endings)
    remarks = sum(steps[0][0][:1] in ("#", "%", "") for steps in lines if steps)
    has_two_steps = any(len(steps) > 1 for steps in whole)
    return has_two_steps and 2 * len(whole) >= len(lines) - remarks and not are_labelled


def _checked(traces: dict[int, list[list[str]]], alphabet: Alphabet | None) -> Traces:
    spelled = composed if alphabet is None else alphabet.own_spelling
    for number, steps in traces.items():
        for step in steps:
            if len(step) < 2 or not all(step):
                raise line_error(
                    number, f"{quoted('/'.join(step))} is no step. Write each as input/output."
                )
        try:
            if alphabet is not None:
                alphabet.encode(symbol for symbol, _ in steps)
        except InputError as error:
            raise line_error(number, str(error)) from None
    inputs = tuple(tuple(spelled(symbol) for symbol, _ in steps) for steps in traces.values())
    texts = [[composed(output) for _, output in steps] for steps in traces.values()]
    meanings = typed_outputs(text for row in texts for text in row)
    return Traces(
        alphabet or sorted_alphabet(symbol for word in inputs for symbol in word),
        inputs,
        tuple(tuple(meanings[text] for text in row) for row in texts),
        tuple(traces),
    )
