"""The published files of questions: bAbI, CNN and Daily Mail, and MCTest."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

from rnn2fsa.automata.spelling import line_error, located, quoted
from rnn2fsa.errors import InputError
from rnn2fsa.experiments.reading.questions import Question, Story
from rnn2fsa.experiments.text.finding import numbered_lines
from rnn2fsa.experiments.text.sentences import Words
from rnn2fsa.files import read_text
from rnn2fsa.networks.text.entities import BLANK, entities_of, lower_words
from rnn2fsa.networks.text.pairs import MAX_FIXED_WORDS, MAX_FREE_WORDS

_BABI_LINE = re.compile(r"([0-9]{1,9})\s+([^?]+)(?:\?\s*+([^\s0-9]*+)[\s0-9]*)?")
_MCTEST_COLUMNS = 23  # name, author, story, and four times a question with its four choices
_MCTEST_KIND = re.compile(r"^\s*(one|multiple):", re.IGNORECASE)
_MCTEST_SPACE = re.compile(r"\\newline|\\tab")


def read_babi(path: Path) -> list[Story]:
    lines = _filled_lines(path)
    with located(path):
        return babi_stories(lines)


def babi_stories(lines: list[tuple[int, str]]) -> list[Story]:
    """A question's passage is all of its story's statements so far."""
    stories: list[Story] = []
    passage: Words = ()
    due = 1
    for line, text in lines:
        if not (parts := _BABI_LINE.fullmatch(text)) or parts[3] == "":
            raise line_error(
                line,
                f"{quoted(text)} is no line of bAbI. Give a number, and then a statement, or a "
                "question with its question mark, a tab and a one-word answer.",
            )
        number, words, answer = int(parts[1]), lower_words(parts[2]), parts[3]
        if number not in (1, due):
            raise line_error(line, f"its number is {number}, and {due} was due. Mend the story.")
        due = number + 1
        if number == 1:
            stories.append([])
            passage = ()
        if answer:
            stories[-1].append(_checked(line, Question(passage, (*words, "?"), (answer.lower(),))))
        elif "\t" in parts[2]:
            raise line_error(line, f"{quoted(text)} has an answer but no question mark. Add it.")
        else:
            passage += words
    if not any(stories):
        raise InputError("It holds no question. Give a file of bAbI.")
    return list(filter(None, stories))


def read_news(path: Path) -> list[Story]:
    """Address, passage, question and answer, with empty lines between. The names are not read."""
    lines = _filled_lines(path)
    with located(path):
        if len(lines) < 4:
            raise line_error(
                lines[-1][0] if lines else 1,
                "the file ends early. Give an address, a passage, a question and an answer.",
            )
        passage, query, answer = (
            tuple(map(sys.intern, text.lower().split())) for _, text in lines[1:4]
        )
        if BLANK not in query:
            raise line_error(lines[2][0], f"the question has no {BLANK}. Put it in.")
        choices = tuple((entity,) for entity in entities_of(passage))
        if answer not in choices:
            raise line_error(
                lines[3][0], f"{quoted(lines[3][1])} is no @entity of the passage. Give one."
            )
        return [[_checked(lines[1][0], Question(passage, query, answer, choices))]]


def read_mctest(path: Path, answer_files: Sequence[Path] = ()) -> list[Story]:
    key = _answer_file(path, answer_files)
    rows, answers = _filled_lines(path), _mctest_answers(key)
    if len(rows) != len(answers):
        raise InputError(
            f"{path} has {len(rows):,} stories, and {key} answers {len(answers):,}. "
            "Give files that belong together."
        )
    with located(path):
        return [_mctest_story(*row, right) for row, right in zip(rows, answers, strict=True)]


def _answer_file(stories: Path, given: Sequence[Path]) -> Path:
    """It lies beside the stories, or else elsewhere in the data: the test's is published apart."""
    name = stories.name.lower().removesuffix(".gz").removesuffix(".tsv") + ".ans"
    for files in (sorted(stories.parent.iterdir()), given):
        found = [file for file in files if file.name.lower().removesuffix(".gz") == name]
        if len({read_text(file) for file in found}) > 1:
            raise InputError(f"{found[0]} and {found[1]} both answer {stories}. Give only one.")
        if found:
            return found[0]
    raise InputError(f"{stories} has no answers. Add the folder that has {name}, with --data.")


def _mctest_answers(path: Path) -> list[list[int]]:
    lines = _filled_lines(path)
    with located(path):
        for line, text in lines:
            if not re.fullmatch(r"[A-Da-d]([\s,;]+[A-Da-d]){3}", text):
                raise line_error(line, f"{quoted(text)} is not four of A, B, C and D. Mend it.")
    return [["abcd".index(c) for c in text.lower() if c.isalpha()] for _, text in lines]


def _mctest_story(line: int, text: str, answers: list[int]) -> Story:
    cells = _MCTEST_SPACE.sub(" ", text).split("\t")
    if len(cells) != _MCTEST_COLUMNS:
        raise line_error(
            line, f"it has {len(cells)} of MCTest's {_MCTEST_COLUMNS} columns. Put tabs between."
        )
    passage, story = lower_words(cells[2]), []
    for first, answer in zip(range(3, _MCTEST_COLUMNS, 5), answers, strict=True):
        query = lower_words(_MCTEST_KIND.sub("", cells[first]))
        choices = tuple(map(lower_words, cells[first + 1 : first + 5]))
        story.append(_checked(line, Question(passage, query, choices[answer], choices)))
    return story


def _filled_lines(path: Path) -> list[tuple[int, str]]:
    return [(line, text.strip()) for line, text in numbered_lines(path) if text.strip()]


def _checked(line: int, question: Question) -> Question:
    texts = [("the passage", question.passage, MAX_FREE_WORDS)]
    texts += [("the question", question.query, MAX_FIXED_WORDS)]
    texts += [("a choice", choice, MAX_FIXED_WORDS) for choice in question.choices]
    for name, words, most in texts:
        if not 0 < len(words) <= most:
            raise line_error(line, f"{name} has {len(words):,} words. Give 1 to {most:,}.")
    return question
