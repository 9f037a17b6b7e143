"""From what a user typed to a grammar: a name, a file or a regex."""

import difflib
import os
import re
from collections.abc import Iterable
from importlib import resources
from pathlib import Path

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.kinds import AnyAutomaton, FurtherAutomaton
from rnn2fsa.automata.machines import Automaton
from rnn2fsa.automata.probabilistic import ProbabilisticDFA
from rnn2fsa.automata.pushdown import Pushdown
from rnn2fsa.errors import InputError
from rnn2fsa.files import PathLike, check_readable, read_text
from rnn2fsa.languages.protocol import Grammar
from rnn2fsa.languages.random_dfa import random_dfa
from rnn2fsa.languages.regex import graph_to_dfa, regex_to_dfa
from rnn2fsa.languages.regex_syntax import RegexGraph
from rnn2fsa.languages.regular import RegularGrammar
from rnn2fsa.languages.transduction.relations import TASKS

__all__ = [
    "Grammar",
    "GrammarLike",
    "grammar_names",
    "is_grammar_path",
    "is_pattern",
    "is_regex",
    "load_grammar",
]

GrammarLike = PathLike | re.Pattern[str] | Automaton | Pushdown | Grammar

_LARK, _REGEX = ".lark", ".regex"
_LONGEST_PATH = 1000
_RANDOM = re.compile(r"random:([0-9]{1,9}):([0-9]{1,9})(?::([0-9]{1,20}))?", re.IGNORECASE)
_VERBOSE = re.compile(r"(\(\?[a-z]+\))*\(\?[a-z]*x")
_LIKE_A_NAME = re.compile(r"[^\W\d][\w:-]{3,}")
_LIKE_A_PATH = re.compile(
    r"""[\w .~=-]*(/[\w .~=-]*)+                     # runs/rule
      | .*\w\.[a-z]\w+                               # rule.jsno
      | .*[^\\]\.(json|dot|jff|att|lark|regex|pth?)  # rule (1).json""",
    re.VERBOSE | re.IGNORECASE,
)


def load_grammar(source: GrammarLike, *, alphabet: Iterable[str] | None = None) -> Grammar:
    """Open a named grammar, an automaton, `.lark` or `.regex` file, or a regex.

    With `alphabet`, the grammar answers for the words over those symbols, in that order.
    """
    symbols = None if alphabet is None else Alphabet(alphabet)
    if isinstance(source, Grammar):
        return _adapted(source, symbols)
    if isinstance(source, AnyAutomaton):
        return _from_automaton(f"the {source.size}-state automaton", source, symbols)
    if isinstance(source, re.Pattern):
        return _from_regex(source.pattern, source, symbols)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"{source!r} is no grammar. Give a name, a regex, a path or an automaton.")
    text = os.fspath(source)
    if file := _named_files().get(text.lower()):
        with resources.as_file(resources.files("rnn2fsa.grammars") / file) as path:
            return _from_file(text.lower(), path, symbols)
    if numbers := _RANDOM.fullmatch(text):
        dfa = random_dfa(*map(int, numbers.groups("0")))
        return _adapted(RegularGrammar(text, dfa), symbols)
    if not isinstance(source, str) or _is_file(text):
        return _from_file(text, check_readable(text), symbols)
    check_spelling(text)
    return _from_regex(text, text, symbols)


def check_spelling(text: str) -> None:
    """Refuse text that looks like the name of a grammar or a file, and is neither."""
    is_known = text.lower() in _named_files() or _RANDOM.fullmatch(text) or _is_file(text)
    if not is_known and (mistake := _mistake(text)):
        raise InputError(f"{mistake} If you mean a regex, put it in parentheses.")


def grammar_names() -> list[str]:
    """The names of the grammars that come with rnn2fsa."""
    return sorted(_named_files())


def is_grammar_path(path: PathLike) -> bool:
    """Whether the extension is that of a grammar or an automaton."""
    from rnn2fsa.automata.formats import is_automaton_path

    return Path(path).suffix.lower() in (_LARK, _REGEX) or is_automaton_path(path)


def is_regex(text: str) -> bool:
    """Whether `load_grammar` takes this text for a regex."""
    named = text.lower() in _named_files()
    return not (named or _is_file(text) or _mistake(text))


def is_pattern(source: object) -> bool:
    """Whether this is a regex in any form, which has no alphabet of its own."""
    if isinstance(source, str) and is_regex(source):
        return True
    if isinstance(source, str | os.PathLike):
        return Path(source).suffix.lower() == _REGEX
    return isinstance(source, re.Pattern)


def _named_files() -> dict[str, str]:
    files = [Path(file.name) for file in resources.files("rnn2fsa.grammars").iterdir()]
    return {file.stem: file.name for file in files if file.suffix in (".json", _LARK, _REGEX)}


def _is_file(text: str) -> bool:
    return os.path.isfile(text)  # noqa: PTH113  (Path.is_file raises on a long regex.)


def _mistake(text: str) -> str | None:
    """Why text that is neither a name nor a file should not pass for a regex."""
    if not text:
        return "The grammar is empty. Give a name, a file or a regex."
    if text.lower().startswith("random:"):
        return f"'{text}' is no random DFA. Write random:STATES:SYMBOLS:SEED, as in random:10:3:0."
    if text.strip(".") and os.path.isdir(text):  # noqa: PTH112
        return f"{text} is a folder. Name a file; `rnn2fsa convert` writes one from a run."
    if len(text) > _LONGEST_PATH:
        return None
    if _LIKE_A_PATH.fullmatch(text.strip()):
        return f"There is no file {text}. Check the path."
    plain = re.fullmatch(r"[\w :-]+", text)
    close = plain and difflib.get_close_matches(text.lower(), grammar_names(), 1, 0.7)
    if close or _LIKE_A_NAME.fullmatch(text):
        names = ", ".join([*grammar_names(), "random:STATES:SYMBOLS:SEED"])
        tasks = difflib.get_close_matches(text.lower(), TASKS, 1, 0.7)
        hint = f" A transducer can be verified against the task {tasks[0]}." if tasks else ""
        return f"No grammar or file is named '{text}'. The names are {names}.{hint}"
    return None


def _from_file(name: str, path: Path, alphabet: Alphabet | None) -> Grammar:
    if path.suffix.lower() == _REGEX:
        pattern = read_text(path).strip()
        if "\n" in pattern and not _VERBOSE.match(pattern):
            raise InputError(
                f"{name} has several lines, but should hold one regex. Join them with |, "
                "or begin with (?x) to allow line breaks and comments."
            )
        return _from_regex(name, pattern, alphabet)
    if path.suffix.lower() == _LARK:
        from rnn2fsa.languages.context_free.grammar import ContextFreeGrammar

        return ContextFreeGrammar(name, read_text(path), alphabet)
    if not is_grammar_path(path):
        raise InputError(
            f"{name} is no grammar file. Give an automaton such as .json or .dot, "
            f"a context-free grammar as {_LARK}, or a regex as {_REGEX}."
        )
    from rnn2fsa.automata.formats import read_automaton

    return _from_automaton(name, read_automaton(path), alphabet)


def _from_automaton(name: str, automaton: AnyAutomaton, alphabet: Alphabet | None) -> Grammar:
    if isinstance(automaton, ProbabilisticDFA):
        raise InputError(
            f"{name} gives words probabilities, and has no members. Make a DFA of it with "
            "`rnn2fsa convert --threshold P`, or in Python with `to_dfa(P)`."
        )
    if isinstance(automaton, FurtherAutomaton):
        raise InputError(f"{name} is of the kind {automaton.kind}, and no language. Give a DFA.")
    if isinstance(automaton, Pushdown):
        from rnn2fsa.languages.pushdown import PushdownGrammar

        return _adapted(PushdownGrammar(name, automaton), alphabet)
    return _adapted(RegularGrammar(name, automaton), alphabet)


def _from_regex(name: str, pattern: str | re.Pattern[str], alphabet: Alphabet | None) -> Grammar:
    if alphabet is None:
        return RegularGrammar(name, regex_to_dfa(pattern))
    graph = RegexGraph(pattern, alphabet)
    if not graph.reads_any("".join(alphabet)):
        raise graph.refusal(f"matches none of the symbols {alphabet.listing()}. Write it in those")
    return RegularGrammar(name, graph_to_dfa(graph, alphabet))


def _adapted(grammar: Grammar, alphabet: Alphabet | None) -> Grammar:
    if alphabet is None or alphabet == grammar.alphabet:
        return grammar
    return grammar.over(alphabet)
