"""How many mutants of the programs in `validators.py` each way of testing kills.

A mutant has one comparison, constant, character or condition changed. A way of testing kills it if
one of its words gets another answer, or an exception. Mutants that no way kills, nor a fuzzer that
shares no code with rnn2fsa, are taken for equivalent and left out. Usage: kill_mutants.py [SEED]
"""

import ast
import copy
import inspect
import random
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import lark
import validators
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st
from hypothesis.extra.lark import from_lark

import rnn2fsa
from rnn2fsa import strategies

EXAMPLES, FUZZED = 300, 60_000
NEARBY = {
    ast.Lt: [ast.LtE],
    ast.LtE: [ast.Lt],
    ast.Gt: [ast.GtE],
    ast.GtE: [ast.Gt],
    ast.Eq: [ast.GtE, ast.LtE],
    ast.NotEq: [ast.Gt, ast.Lt],
}


def changes(node):
    """The nodes that could stand in its place."""
    match node:
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value)):
            yield from (ast.Constant(value + step) for step in (-1, 1))
        case ast.Constant(value=str(value)) if len(value) > 1:
            yield from (ast.Constant(value.replace(c, "")) for c in value)
        case ast.Compare(left, ops, rights):
            for at, op in enumerate(ops):
                for other in NEARBY.get(type(op), ()):
                    yield ast.Compare(left, [*ops[:at], other(), *ops[at + 1 :]], rights)
        case ast.BoolOp(op, values):
            for at in range(len(values)):
                rest = values[:at] + values[at + 1 :]
                yield ast.BoolOp(op, rest) if len(rest) > 1 else rest[0]
        case ast.Raise():
            yield ast.Pass()


def mutants(function):
    tree = ast.parse(inspect.getsource(function))
    for node in ast.walk(tree):
        for change in changes(node):
            source, names = ast.unparse(copy.deepcopy(tree, {id(node): change})), {}
            exec(source, names)
            yield f"{ast.unparse(node)} -> {ast.unparse(change)}", names[function.__name__]


def drawn(strategy, number):
    words = []

    @seed(number)
    @settings(
        max_examples=EXAMPLES, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )
    @given(strategy)
    def keep(word):
        words.append(word)

    keep()
    return words


def edited(word, alphabet, rng):
    at = rng.randint(0, len(word))
    return word[:at] + rng.choice(["", *alphabet]) + word[at + rng.randint(0, 1) :]


def fuzzed(members, function, alphabet, rng):
    """Edits of members, of which those that are members too are edited further."""
    members = list(members)
    for _ in range(FUZZED):
        word = rng.choice(members)
        for _ in range(rng.randint(1, 2)):
            word = edited(word, alphabet, rng)
        members += [word] * function(word)
        yield word


def words_by_method(name, number):
    text, function, rng = validators.GRAMMARS[name], vars(validators)[name], random.Random(number)
    if "start:" in text:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, f"{name}.lark")).write_text(inspect.cleandoc(text))
            grammar = rnn2fsa.load_grammar(path)
        peer = from_lark(lark.Lark(inspect.cleandoc(text)))
    else:
        grammar, peer = rnn2fsa.load_grammar(re.compile(text)), st.from_regex(text, fullmatch=True)
    asked, members = [], drawn(peer, number)
    rnn2fsa.assert_agrees(lambda word: asked.append(word) or function(word), grammar, seed=number)
    ours = [strategies.members(grammar), strategies.near_misses(grammar)]
    return {
        "assert_agrees": asked,
        "members and near_misses": [word for strategy in ours for word in drawn(strategy, number)],
        "from_regex, from_lark": members,
        "the same, and an edit of each": members
        + [edited(w, grammar.alphabet, rng) for w in members],
        "fuzzer": list(fuzzed(members, function, grammar.alphabet, rng)),
    }


def is_killed(mutant, answers):
    try:
        return any(bool(mutant(word)) != answer for word, answer in answers.items())
    except Exception:
        return True


def main(number):
    totals = Counter()
    for name in validators.GRAMMARS:
        function, counts = vars(validators)[name], Counter()
        answers = {
            method: {word: bool(function(word)) for word in words}
            for method, words in words_by_method(name, number).items()
        }
        for change, mutant in mutants(function):
            killers = [method for method in answers if is_killed(mutant, answers[method])]
            counts.update([*killers, "mutants" if killers else "taken for equivalent"])
            if "assert_agrees" not in killers:
                print(
                    f"{name}: {change}: {'survives' if killers else 'equivalent?'}", file=sys.stderr
                )
        columns = ["mutants", *answers, "taken for equivalent"]
        if not totals:
            print(f"| program | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
        print(f"| {name} | {' | '.join(str(counts[column]) for column in columns)} |", flush=True)
        totals += counts
    print(f"| all | {' | '.join(str(totals[column]) for column in columns)} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 0)
