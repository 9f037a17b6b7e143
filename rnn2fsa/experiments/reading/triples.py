"""Predicates and their arguments, from a dependency parse. They stand in for semantic frames."""

from collections import defaultdict
from collections.abc import Sequence

from rnn2fsa.experiments.reading.questions import Triple
from rnn2fsa.experiments.text.sentences import Sentence
from rnn2fsa.networks.text.entities import BLANK, is_entity

BE = "be"

_ROLES = {"nsubj", "obj", "iobj", "obl", "nmod", "compound"}
_AS_ACTIVE = {"nsubj:pass": "obj", "obl:agent": "nsubj"}


def triples_of(sentence: Sentence, spans: Sequence[tuple[str, range]]) -> tuple[Triple, ...]:
    """An entity stands for all of its words. A copula or an apposition is the predicate `BE`."""
    names = [(t.form if t.lemma == "_" else t.lemma).lower() for t in sentence]
    for word, places in spans:
        if word == BLANK or is_entity(word):
            names[places.start : places.stop] = [word] * len(places)
    with_copula = {token.head for token in sentence if token.relation == "cop"}
    frames: defaultdict[int, list[tuple[str, str]]] = defaultdict(list)
    triples = []
    for name, token in zip(names, sentence, strict=True):
        if token.head < 0 or name == (head := names[token.head]):
            continue
        role = _AS_ACTIVE.get(token.relation, token.relation.partition(":")[0])
        if role == "appos" or (role == "nsubj" and token.head in with_copula):
            triples += [Triple(name, BE, BE, head), Triple(head, BE, BE, name)]
        elif role in _ROLES:
            frames[token.head].append((name, role))
    for place, arguments in frames.items():
        for name, role in arguments:
            others = [other for other, _ in arguments if other != name] or [""]
            triples += [Triple(name, role, names[place], other) for other in others]
    return tuple(triples)


def match(asked: Triple, fact: Triple) -> int:
    """How well a fact fills the blank, by the rules of Hermann et al. in their order; 0 if not."""
    same_predicate, same_role = asked.predicate == fact.predicate, asked.role == fact.role
    same_other = asked.other == fact.other != ""
    if same_predicate and same_role and same_other:
        return 4  # exact, which covers their rule for "be"
    if same_predicate and same_role and asked.predicate != BE:
        return 3  # the right frame
    if same_predicate and same_other:
        return 2  # the permuted frame
    return int(same_role and same_other)  # a matching entity
