"""Which of the files under `--data` is what. The published names say so."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from rnn2fsa.automata.spelling import line_error, quoted
from rnn2fsa.errors import InputError
from rnn2fsa.experiments.text.sentences import MAX_WORDS, Part, Words, normal
from rnn2fsa.files import check_readable, read_text
from rnn2fsa.languages.spreadsheets import read_table

MAX_FILES = 100_000

# A kind's names in lower case and without .gz, and how a message lists them. The first fit counts.
_KINDS = {
    "treebank": (r".*\.conll[u]?", "*.conllu"),
    "prefixes": (r"numpred.*", "numpred.*"),
    "positions": (r"wiki-.*\.(txt|tsv|csv)|agr_.*\.tsv", "wiki-*.txt"),
    "colourless": (r".*\.(tab|gold)", "*.tab, *.gold"),
    "blimp": (r".*(subject_verb|distractor)_agreement.*\.jsonl", "BLiMP's *agreement*.jsonl"),
    "snli": (r"snli(?!.*(readme|licen[cs]e)).*\.(jsonl|txt|tsv|csv)", "snli*.jsonl"),
    "sick": (r"sick(_.*)?\.(txt|tsv|csv)", "SICK_*.txt"),
    "vectors": (r".*glove.*\.txt|.*\.vec", "glove*.txt"),
    "text": (r".*\.(tokens|raw)|wiki_[0-9]+", "*.tokens, wiki_00"),
}
_PROSE = re.compile(
    r"(?!(readme|licen[cs]e|copying|changelog|qa[0-9]+_)).*\.txt(\.gz)?|wiki_[0-9]+.*"
)
_MOST_LISTED = 12
_LANGUAGES = {"english": "en", "hebrew": "he", "italian": "it", "russian": "ru"}


@dataclass(frozen=True)
class DataFile:
    path: Path
    kind: str

    @property
    def name(self) -> str:
        return self.path.name.lower().removesuffix(".gz")

    @property
    def part(self) -> Part | None:
        """What its name says that it is for."""
        pieces = set(re.split(r"[^a-z]+", self.name))
        if "test" in pieces:
            return "test"
        if pieces & {"dev", "val", "valid", "trial"}:
            return "development"
        return "training" if "train" in pieces else None

    @property
    def language(self) -> str | None:
        if code := re.match(r"([a-z]{2,3})_\w+-ud-", self.name):
            return code[1]
        if self.kind == "colourless" and self.name.startswith("generated"):
            return _LANGUAGES.get(self.path.resolve().parent.name.lower())
        return "en" if self.kind in ("prefixes", "positions", "blimp") else None


def find_files(paths: Sequence[Path], needed: Sequence[str]) -> list[DataFile]:
    """The files of one language, which is English if there are several. One is of a needed kind."""
    found = list({f.path.resolve(): f for p in paths for f in _files_of(p, needed)}.values())
    languages = {file.language or "" for file in found} - {""}
    if len(languages) > 1:
        if "en" not in languages:
            raise InputError(
                f"The data is in several languages: {', '.join(sorted(languages))}. "
                "Name the files of one, each with --data."
            )
        found = [file for file in found if file.language in ("en", None)]
    if paths and not any(file.kind in needed for file in found):
        raise InputError(
            f"There is nothing to train on in {', '.join(map(str, paths))}. "
            f"Give files named like {_listing(needed)}."
        )
    return found


def of_kind(files: Sequence[DataFile], *kinds: str) -> list[DataFile]:
    return [file for file in files if file.kind in kinds]


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The file is read at once, so that its own errors need no `located`."""
    return enumerate(normal(read_text(path)).split("\n"), 1)


def uncommented_rows(
    lines: Iterable[tuple[int, str]], columns: Sequence[str | Sequence[str]]
) -> Iterator[tuple[int, dict[str, str]]]:
    """As `read_table`, for a table that people edit."""
    texts = dict(lines)
    for line, row in read_table(texts.items(), columns):
        if texts[line].lstrip().startswith("#"):
            raise line_error(
                line, f"{quoted(texts[line])} may be a comment. Remove it, or quote its first cell."
            )
        yield line, row


def split_words(line: int, text: str) -> Words:
    words = tuple(text.split())
    if not 0 < len(words) <= MAX_WORDS:
        raise line_error(line, f"{quoted(text)} has {len(words):,} words. Give 1 to {MAX_WORDS:,}.")
    return words


def is_prose(path: Path) -> bool:
    """Whether it is taken for running text, in a folder that has no file of a known name."""
    return bool(_PROSE.fullmatch(path.name.lower()))


def names_of(files: Sequence[DataFile]) -> str:
    names = ", ".join(file.path.name for file in files[:_MOST_LISTED])
    return names + f" and {len(files) - _MOST_LISTED:,} more files" * (len(files) > _MOST_LISTED)


def _files_of(path: Path, needed: Sequence[str]) -> list[DataFile]:
    if not path.is_dir():
        kind = _kind_of(check_readable(path)) or ("text" if "text" in needed else None)
        if kind is None:
            raise InputError(
                f"The name of {path} does not say what it holds. Name it like {_listing(needed)}."
            )
        return [DataFile(path, kind)]
    inside = sorted(islice(path.rglob("[!.]*"), MAX_FILES + 1))
    if len(inside) > MAX_FILES:
        raise InputError(f"{path} holds over {MAX_FILES:,} files. Name the data's own folder.")
    known = [DataFile(file, kind) for file in inside if (kind := _kind_of(file)) and file.is_file()]
    return known or [DataFile(file, "text") for file in inside if is_prose(file) and file.is_file()]


def _kind_of(path: Path) -> str | None:
    name = path.name.lower().removesuffix(".gz")
    return next((kind for kind, (names, _) in _KINDS.items() if re.fullmatch(names, name)), None)


def _listing(kinds: Sequence[str]) -> str:
    return " or ".join(_KINDS[kind][1] for kind in kinds)
