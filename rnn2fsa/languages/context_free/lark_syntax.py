"""From Lark's syntax to rules over single symbols.

Lark reads the text. The rules are expanded here, since Lark multiplies optional parts out, and
each terminal becomes the rules of its minimal DFA. No lexer runs: `matching` keeps terminals whole.
"""

import re
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
from lark import Tree
from lark.exceptions import LarkError
from lark.grammar import Symbol
from lark.load_grammar import (
    Grammar,
    GrammarBuilder,
    PrepareLiterals,
    _parse_grammar,
    stdlib_loader,
)

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.machines import DFA
from rnn2fsa.errors import InputError
from rnn2fsa.languages.context_free.matching import Place, terminal_dfa, with_whole_matches
from rnn2fsa.languages.context_free.normal_form import MAX_RULES, NormalForm, Rules, too_large
from rnn2fsa.languages.regex_syntax import RegexGraph

MAX_GRAMMAR_CHARACTERS = 200_000
MAX_GRAMMAR_NESTING = 50
MAX_TEMPLATE_USES = 2_000

_LIBRARIES = ("common.lark", "unicode.lark")


def read_lark(text: str, alphabet: Alphabet | None) -> tuple[Alphabet, NormalForm]:
    """The alphabet, by default the characters that the terminals name, and the rule `start`."""
    if len(text) > MAX_GRAMMAR_CHARACTERS:
        raise InputError(f"It is over {MAX_GRAMMAR_CHARACTERS:,} characters long. Shorten it.")
    try:
        _check_size(_parse_grammar(text, "the grammar"))  # type: ignore[no-untyped-call]
        builder = GrammarBuilder(import_paths=[_import_library])
        builder.load_grammar(text, "the grammar")
        return _Expansion(builder.build()).finish(alphabet)
    except (LarkError, AssertionError, re.error) as error:  # Lark asserts on some mistakes.
        reason = str(error).strip().split("\n")[0].rstrip(":. ") or "Lark cannot read it"
        raise InputError(f"{reason}. Write it in Lark's syntax.") from None
    except RecursionError:
        raise _too_deep() from None


def _import_library(base: Any, path: str) -> Any:
    """Lark asks this loader first, and an InputError stops it from looking on the disk."""
    if base is not None or path not in _LIBRARIES:
        raise InputError(
            f"It imports {path}, but only Lark's own 'common' and 'unicode' may be imported. "
            "Copy the rules in."
        )
    return stdlib_loader(base, path)


def _too_deep() -> InputError:
    return InputError(f"Its brackets are nested over {MAX_GRAMMAR_NESTING} deep. Name the parts.")


def _check_size(grammar: Tree[Any]) -> None:
    """Refuse deep brackets, and terminals too large for Lark to write out inside one another."""
    waiting = [(grammar, 0)]
    for tree, depth in waiting:
        if depth > MAX_GRAMMAR_NESTING + 1:
            raise _too_deep()
        depth += tree.data == "expansions"
        waiting += [(child, depth) for child in tree.children if isinstance(child, Tree)]
    uses = defaultdict(list)
    for terminal in grammar.find_data("term"):
        for value in terminal.find_data("value"):
            uses[str(terminal.children[0])].append(getattr(value.children[0], "name", ""))
    sizes: dict[str, int] = {}
    try:
        for name in TopologicalSorter(uses).static_order():
            sizes[name] = 1 + sum(sizes[part] for part in uses.get(name, ()))
    except CycleError as error:
        raise InputError(f"The terminal {error.args[1][0]} holds itself. Make it a rule.") from None
    if sum(sizes.values()) > MAX_RULES:
        raise too_large()


class _Expansion:
    def __init__(self, source: Grammar) -> None:
        self.source = source
        self.definitions = {
            str(name): (list(args), tree) for name, args, tree, _ in source.rule_defs
        }
        self.terminals = {str(name): definition for name, definition in source.term_defs}
        self.rules = Rules()
        self.uses: dict[tuple[str, tuple[int, ...]], int] = {}
        self.waiting: list[tuple[str, tuple[int, ...]]] = []
        self.tokens: dict[str, int] = {}  # By regex.
        self.regexes: dict[str, str] = {}  # By terminal.
        self.automata: list[DFA] = []
        self.ends: dict[int, Place] = {}

    def finish(self, alphabet: Alphabet | None) -> tuple[Alphabet, NormalForm]:
        if "start" not in self.definitions or self.definitions["start"][0]:
            raise InputError("It has no rule named 'start'. Add one, as in  start: your_rule")
        start = self._use("start", ())
        for name, arguments in self.waiting:
            parameters, tree = self.definitions[name]
            if tree is None:
                raise InputError(f"The rule {name} is only declared. Define it.")
            bound = dict(zip(map(str, parameters), arguments, strict=True))
            self.rules.add(self.uses[name, arguments], self._body(tree, bound))
        ignored = [self._regex(name) for name in self.source.ignore]
        graphs = {regex: RegexGraph(regex, alphabet) for regex in [*self.tokens, *ignored]}
        if alphabet is None:
            alphabet = Alphabet(
                sorted({c for graph in graphs.values() for c in graph.characters()})
            )
        elif not any(graph.reads_any("".join(alphabet)) for graph in graphs.values()):
            raise InputError(f"It reads none of the symbols {alphabet.listing()}. Use its own.")
        texts = {regex: self._text(graph, alphabet) for regex, graph in graphs.items()}
        # What is ignored may follow each token, and begin the word.
        gap = [self.rules.star(self.rules.new(*[[texts[r]] for r in ignored]))] if ignored else []
        for regex, token in self.tokens.items():
            self.rules.add(token, [texts[regex], *gap])
        rules, start = self.rules, self.rules.new([*gap, start])
        if alphabet.is_characters:  # Longer symbols are tokens already.
            rules, start = with_whole_matches(rules, start, self.automata, self.ends)
        return alphabet, rules.normal_form(start, len(alphabet))

    def _use(self, name: str, arguments: tuple[int, ...]) -> int:
        if (name, arguments) not in self.uses:
            if len(self.uses) > len(self.definitions) + MAX_TEMPLATE_USES:
                raise InputError(
                    f"Its templates have over {MAX_TEMPLATE_USES:,} uses. Does one grow for ever?"
                )
            self.uses[name, arguments] = self.rules.new()
            self.waiting.append((name, arguments))
        return self.uses[name, arguments]

    def _part(self, tree: Any, bound: dict[str, int]) -> int:
        body = self._body(tree, bound)
        return body[0] if len(body) == 1 else self.rules.new(body)

    def _body(self, tree: Any, bound: dict[str, int]) -> list[int]:
        """The nonterminals that, in a row, derive what `tree` does."""
        if isinstance(tree, Symbol):
            if tree.name in bound:
                return [bound[tree.name]]
            if tree.is_term:
                return [self._token(self._regex(tree.name))]
            if self.definitions[tree.name][0]:
                raise InputError(f"The template {tree.name} is used without arguments. Give them.")
            return [self._use(tree.name, ())]
        match tree.data, tree.children:
            case ("value" | "expansions", [only]) | ("alias", [only, _]):
                return self._body(only, bound)
            case "expansions", choices:
                return [self.rules.new(*[self._body(choice, bound) for choice in choices])]
            case "expansion", parts:
                return [head for part in parts for head in self._body(part, bound)]
            case "maybe", [inner]:
                return [self.rules.new(self._body(inner, bound), ())]
            case "expr", [inner, operator, *counts]:
                return self._repeat(self._part(inner, bound), operator, list(map(int, counts)))
            case "template_usage", [name, *arguments] if name.name not in bound:
                return [self._use(name.name, tuple(self._part(a, bound) for a in arguments))]
            case "literal" | "range", _:
                return [self._token(PrepareLiterals().transform(tree).children[0].to_regexp())]
        raise InputError("It passes a template as an argument, which is not supported. Inline it.")

    def _repeat(self, part: int, operator: str, counts: list[int]) -> list[int]:
        if operator in "*+":
            return [part] * (operator == "+") + [self.rules.star(part)]
        least, most = (0, 1) if operator == "?" else (counts[0], counts[-1])
        if not 0 <= least <= most:
            raise InputError(f"It repeats a part {least} to {most} times. Give a rising range.")
        if most > MAX_RULES:
            raise too_large()
        optional: list[int] = []
        for _ in range(most - least):
            optional = [self.rules.new([part, *optional], ())]
        return [self.rules.new([part] * least + optional)]

    def _token(self, regex: str) -> int:
        if regex not in self.tokens:
            self.tokens[regex] = self.rules.new()
        return self.tokens[regex]

    def _regex(self, name: str) -> str:
        if name not in self.regexes:
            definition = self.terminals.get(name)
            if definition is None or definition[0] is None:
                raise InputError(f"The terminal {name} has no pattern. Define it.")
            terminals, _, _ = Grammar([], [(name, definition)], []).compile([], "*")
            self.regexes[name] = terminals[0].pattern.to_regexp()
        return self.regexes[name]

    def _text(self, graph: RegexGraph, alphabet: Alphabet) -> int:
        """A nonterminal for the texts of a terminal. Left recursion keeps recognition linear."""
        if graph.looks_outside():
            raise graph.refusal("may look outside its own text, as no terminal can. Rewrite it")
        self.automata.append(dfa := terminal_dfa(graph, alphabet))
        stuck = (dfa.transitions == np.arange(dfa.size)[:, None]).all(axis=1)
        live = np.flatnonzero(~stuck | dfa.outputs).tolist()
        heads = {state: self.rules.new() for state in live}
        if live:
            self.rules.add(heads[dfa.initial], ())
        for state in live:
            row = dfa.transitions[state]
            for target in np.intersect1d(row, live).tolist():
                leaf = self.rules.leaf(np.flatnonzero(row == target).tolist())
                self.rules.add(heads[target], (heads[state], leaf))
        ends = {state: self.rules.new(()) for state in live if dfa.outputs[state]}
        self.ends |= {end: (len(self.automata) - 1, state) for state, end in ends.items()}
        return self.rules.new(*[[heads[state], end] for state, end in ends.items()])
