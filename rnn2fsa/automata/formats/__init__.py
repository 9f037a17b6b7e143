"""Automata in files. The extension chooses the format; `docs/formats.md` describes each."""

import gzip
from collections.abc import Callable, Iterable
from pathlib import Path

from rnn2fsa import files
from rnn2fsa.automata import drawing
from rnn2fsa.automata.drawing.layout import ONLY_A_PICTURE
from rnn2fsa.automata.drawing.sketches import Notes, sketch_of
from rnn2fsa.automata.formats import abbadingo, att, dot, jflap, json_format, stacks, weighted
from rnn2fsa.automata.kinds import AnyAutomaton
from rnn2fsa.automata.machines import DFA, Automaton
from rnn2fsa.automata.probabilistic import ProbabilisticDFA
from rnn2fsa.automata.pushdown import Pushdown
from rnn2fsa.automata.spelling import format_suffix, located
from rnn2fsa.automata.to_regex import to_regex
from rnn2fsa.errors import InputError

MAX_REGEX_FILE_CHARACTERS = 2_000


def _read_dot(text: str) -> Automaton:
    if ONLY_A_PICTURE in text:
        raise InputError("This is only a picture of the automaton. Give its .json file.")
    return dot.read(text)


def _read_att(text: str) -> AnyAutomaton:
    text = att.with_weights_fifth(text)
    return weighted.read_att(text) or att.read(text)


_READERS: dict[str, Callable[[str], AnyAutomaton]] = {
    ".json": json_format.read,
    ".dot": _read_dot,
    ".gv": _read_dot,
    ".jff": jflap.read,
    ".att": _read_att,
    ".abbadingo": abbadingo.read,
}
_PICTURES = (".svg", ".png", ".pdf", ".tex", ".tikz")
_WRITTEN = (*_READERS, ".regex", ".lark", *_PICTURES)


def is_automaton_path(path: files.PathLike) -> bool:
    """Whether `read_automaton` is the reader for a path. An Abbadingo file may hold words."""
    suffix = format_suffix(path)
    if suffix == ".abbadingo" and Path(path).is_file():
        return abbadingo.is_table(files.read_text(path))
    return suffix in _READERS


def read_automaton(path: files.PathLike) -> AnyAutomaton:
    """Read JSON, DOT, JFLAP, AT&T or Abbadingo, as a deterministic automaton of any kind."""
    if (read := _READERS.get(format_suffix(path))) is None:
        raise InputError(
            f"Cannot read {path} as an automaton. Give a file that ends in {', '.join(_READERS)}."
        )
    text = files.read_text(path)
    with located(path):
        return read(text)


def check_output(path: files.PathLike, *also_offered: str) -> Path:
    """Refuse an unknown extension or an unwritable path. Call this before the work starts."""
    if format_suffix(path) not in _WRITTEN:
        offered = ", ".join([*_WRITTEN, *also_offered])
        raise InputError(f"Cannot tell the format of {path}. End its name in one of {offered}.")
    return files.check_writable(path)


def write_automaton(
    automaton: AnyAutomaton,
    path: files.PathLike,
    *,
    hide_dead: bool = False,
    notes: Notes | None = None,
) -> None:
    """Write a file or a picture. `hide_dead` leaves the dead state out of pictures and DOT."""
    write_to_all(automaton, [path], hide_dead=hide_dead, notes=notes)


def write_to_all(
    automaton: AnyAutomaton,
    paths: Iterable[files.PathLike],
    *,
    hide_dead: bool = False,
    notes: Notes | None = None,
) -> None:
    """Write several files, or none if one of their formats cannot hold the automaton."""
    contents = {
        path: _content(automaton, path, hide_dead, notes) for path in map(check_output, paths)
    }
    for path, content in contents.items():
        files.write_atomically(path, content)


def _content(automaton: AnyAutomaton, path: Path, hide_dead: bool, notes: Notes | None) -> bytes:
    suffix = format_suffix(path)
    try:
        if suffix in _PICTURES:
            content = drawing.drawn(sketch_of(automaton, hide_dead, notes), suffix[1:])
        elif isinstance(automaton, Automaton):
            content = _text(automaton, suffix, hide_dead).encode()
        else:
            content = _text_beyond_machines(automaton, suffix).encode()
    except InputError as error:
        raise InputError(f"Cannot write {path}. {error}") from None
    return gzip.compress(content, mtime=0) if path.suffix.lower() == ".gz" else content


def _text(automaton: Automaton, suffix: str, hide_dead: bool) -> str:
    if suffix in (".dot", ".gv"):
        return dot.write(automaton, hide_dead=hide_dead)
    writers = {
        ".lark": stacks.write_stackless_lark,
        ".json": json_format.write,
        ".jff": jflap.write,
        ".att": att.write,
        ".abbadingo": abbadingo.write,
        ".regex": _regex,
    }
    return writers[suffix](automaton)


def _text_beyond_machines(automaton: AnyAutomaton, suffix: str) -> str:
    if suffix == ".json":
        return json_format.write(automaton)
    if suffix in (".dot", ".gv"):
        return str(drawing.to_graphviz(automaton).source)
    if suffix == ".att" and isinstance(automaton, ProbabilisticDFA):
        return weighted.write_att(automaton)
    if suffix == ".lark" and isinstance(automaton, Pushdown):
        return stacks.write_lark(automaton)
    own = {Pushdown.kind: ", .lark", ProbabilisticDFA.kind: ", .att"}.get(automaton.kind, "")
    raise InputError(
        f"That format cannot hold a {automaton.kind} automaton. Write .json{own} or a picture."
    )


def _regex(automaton: Automaton) -> str:
    if not isinstance(automaton, DFA) or not automaton.alphabet.is_characters:
        raise InputError("A regex needs a DFA whose symbols are single characters. Write .json.")
    if (pattern := to_regex(automaton, max_length=MAX_REGEX_FILE_CHARACTERS)) is None:
        raise InputError(
            f"No regex of up to {MAX_REGEX_FILE_CHARACTERS:,} characters was found. Write .json."
        )
    return f"{pattern}\n"
