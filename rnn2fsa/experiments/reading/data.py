"""Which files under `--data` belong to which task, and a task's questions in three parts."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from rnn2fsa.errors import InputError
from rnn2fsa.experiments.reading import cloze, formats
from rnn2fsa.experiments.reading.questions import Question, Story
from rnn2fsa.experiments.reading.stories import made_stories
from rnn2fsa.experiments.text.finding import DataFile, find_files, is_prose
from rnn2fsa.experiments.text.sentences import Part, Splits, Words, hashed
from rnn2fsa.files import check_readable

MAX_FILES = 2_000_000

# A task's file names, in lower case and without .gz, and how a message gives them.
NAMES = {f"babi{n}": (rf"qa{n}_.*\.txt", f"qa{n}_*.txt") for n in range(1, 21)} | {
    "cloze": (r".*\.(tokens|raw)", "*.tokens, or any text"),
    "treebank": (r".*\.conllu?", "*.conllu"),
    "news": (r".*\.question", "*.question"),
    "mctest": (r"mc(?!.*statements).*\.tsv", "mc*.tsv"),
}
_TASK_BY_NAME = re.compile("|".join(f"(?P<{task}>{names})" for task, (names, _) in NAMES.items()))
_FOLDERS: dict[str, Part] = {"training": "training", "validation": "development", "test": "test"}
_ANSWERS = "answers"  # of MCTest, which are no task
_FEWEST_ARTICLES = 10


@dataclass(frozen=True)
class ReadingTask:
    parts: Splits[Question]
    answers: Words  # all that training has, where the files give no choices
    copies: bool  # whether only those in the passage are choices
    note: str


def find_tasks(paths: Sequence[Path]) -> dict[str, list[Path]]:
    found: defaultdict[str, dict[Path, Path]] = defaultdict(dict)
    for path in paths:
        for task, file in _files_of(path):
            found[task][file.absolute()] = file
    answers = found.pop(_ANSWERS, {})
    if "mctest" in found:
        found["mctest"] |= answers
    return {task: sorted(files.values()) for task, files in found.items()}


def read_task(name: str, files: Sequence[Path], most_files: int) -> ReadingTask:
    answer_files = [file for file in files if _task_of(file) == _ANSWERS]
    files = [file for file in files if _task_of(file) != _ANSWERS]
    if name.startswith("babi"):
        files = _one_release(files)
    elif name == "treebank":
        files = [file.path for file in find_files(files, ("treebank",))]
    by_part: defaultdict[Part, list[Path]] = defaultdict(list)
    for file in files:
        named = _FOLDERS.get(file.parent.name.lower()) if name == "news" else None
        by_part[named or DataFile(file, name).part or "training"].append(file)
    stories = {
        part: _stories(name, some[:most_files], answer_files) for part, some in by_part.items()
    }
    read = [file for some in by_part.values() for file in some[:most_files]]
    listed = ", ".join(f"{file.parent.name}/{file.name}".lstrip("/") for file in read[:4])
    source = f"{len(read):,} of {len(files):,} files" if len(read) > 4 else listed
    return _task(name, stories, f"read {source}")


def made_task(name: str, questions: int) -> ReadingTask:
    stories = made_stories(questions, about_things=name == "babi2")
    return _task(name, {"training": stories}, "generated")


def _files_of(path: Path) -> Iterator[tuple[str, Path]]:
    """A file of no known name is text. So are a folder's *.txt, if it has nothing else."""
    if not path.is_dir():
        yield _task_of(check_readable(path)) or "cloze", path
        return
    inside: list[Path] = []
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if not name.startswith(".")]
        inside += [Path(folder, name) for name in names if not name.startswith(".")]
        if len(inside) > MAX_FILES:
            raise InputError(f"{path} holds over {MAX_FILES:,} files. Name the data's own folder.")
    known = [(task, file) for file in inside if (task := _task_of(file))]
    yield from known or (("cloze", file) for file in inside if is_prose(file))


def _task_of(path: Path) -> str | None:
    name = path.name.lower().removesuffix(".gz")
    known = _TASK_BY_NAME.fullmatch(name)
    return known.lastgroup if known else _ANSWERS if name.endswith(".ans") else None


def _one_release(files: Sequence[Path]) -> list[Path]:
    """bAbI has each task in several sizes and languages, of which the largest English is taken."""
    trained = {file.parent for file in files if DataFile(file, "babi").part == "training"}
    if len(trained) < 2 and len({file.name for file in files}) == len(files):
        return list(files)
    folders = sorted(trained or {file.parent for file in files})
    best = max(folders, key=lambda folder: (folder.name == "en-10k", folder.name == "en"))
    return [file for file in files if file.parent == best]


def _stories(name: str, files: Sequence[Path], answer_files: Sequence[Path]) -> list[Story]:
    if name == "mctest":
        return [story for file in files for story in formats.read_mctest(file, answer_files)]
    if name not in ("cloze", "treebank"):
        read = formats.read_news if name == "news" else formats.read_babi
        return [story for file in files for story in read(file)]
    read_articles = cloze.read_articles if name == "cloze" else cloze.read_documents
    articles = [article for file in files for article in read_articles(file)]
    if len(articles) < _FEWEST_ARTICLES:
        articles = [piece for article in articles for piece in cloze.pieces(article)]
    return list(filter(None, map(cloze.cloze_questions, articles)))


def _task(name: str, stories: dict[Part, list[Story]], source: str) -> ReadingTask:
    parts = _divided(stories)
    held = {(q.passage, q.query) for q in parts.development + parts.test}
    count = len(parts.training)
    parts.training[:] = [q for q in parts.training if (q.passage, q.query) not in held]
    sizes = [len(part) for part in vars(parts).values()]
    counted = "{:,} questions to train on, {:,} to choose on and {:,} to test on".format(*sizes)
    if not all(sizes):
        raise InputError(f"For the task {name}, the data gives {counted}. Give more of it.")
    answers = tuple(sorted({q.answer[0] for q in parts.training if not q.choices}))
    copies = all(q.answer[0] in q.passage for q in parts.training if not q.choices)
    for part in vars(parts).values() if answers else ():
        part[:] = [replace(q, choices=_choices(q, answers, copies)) for q in part]
    note = f"{name}: {source}; {counted}."
    if removed := count - sizes[0]:
        note += f" Training lost {removed:,} that are also held out."
    return ReadingTask(parts, answers, copies, note)


def _choices(question: Question, answers: Words, copies: bool) -> tuple[Words, ...]:
    present = [answer for answer in answers if copies and answer in question.passage]
    return tuple((answer,) for answer in present or answers)


def _divided(stories: dict[Part, list[Story]]) -> Splits[Question]:
    """A part that has no file is cut from training. Where that has none, all files are pooled.

    Whole stories are cut, by count, so that even a few books give every part one.
    """
    if "training" not in stories:
        stories = {"training": list(chain.from_iterable(stories.values()))}
    parts: Splits[Question] = Splits()
    waiting = sorted(stories.pop("training"), key=lambda story: hashed(story[-1].passage))
    shares: dict[Part, float] = {"test": 0.15, "development": 0.1}
    for part, count in [(part, math.ceil(len(waiting) * shares[part])) for part in shares]:
        if part not in stories:
            stories[part], waiting = waiting[:count], waiting[count:]
    stories["training"] = waiting
    for part, some in stories.items():
        parts[part].extend(chain.from_iterable(some))
    return parts
