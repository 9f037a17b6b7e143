"""One case of agreement, and how such cases are found in parsed and in plain text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from rnn2fsa.experiments.text.lexicon import NOUNS, Lexicon, class_of_token
from rnn2fsa.experiments.text.sentences import Sentence, Token, Words, words_of

_IRREGULAR = {"is": "are", "was": "were", "has": "have", "does": "do", "goes": "go", "'s": "'re"}
_SINGULARS = {plural: singular for singular, plural in _IRREGULAR.items()}
_NEVER_INFINITIVE = {"is": 0, "was": 0, "has": 0, "are": 1, "were": 1}


@dataclass(frozen=True, kw_only=True, slots=True)
class Item:
    """What a source does not record is `None`."""

    words: Words  # the sentence, or just what precedes the verb
    verb: int  # its position
    number: int  # 0 for singular, 1 for plural
    other_form: str | None = None  # the verb in the wrong number
    attractors: int | None = None  # nouns between subject and verb, all of the other number
    distance: int | None = None  # from the subject to the verb
    intervening: str | None = None  # the number of the last noun between them
    compound: str | None = None
    relative: str | None = None

    @property
    def prefix(self) -> Words:
        return self.words[: self.verb]

    @property
    def flipped(self) -> Words:
        assert self.other_form
        return (*self.prefix, self.other_form, *self.words[self.verb + 1 :])


def with_subject(item: Item, subject: int, classes: Sequence[str]) -> Item:
    """As in the study, attractors count only where all the nouns between have one number."""
    nouns = [NOUNS.index(name) for name in classes[subject + 1 : item.verb] if name in NOUNS]
    last = "none" if not nouns else "same number" if nouns[-1] == item.number else "other number"
    attractors = None if len(set(nouns)) > 1 else nouns.count(1 - item.number)
    return replace(item, attractors=attractors, distance=item.verb - subject, intervening=last)


def last_noun(item: Item, lexicon: Lexicon) -> int | None:
    classes = (lexicon[word] for word in reversed(item.prefix))
    return next((NOUNS.index(name) for name in classes if name in NOUNS), None)


def is_clear(item: Item, lexicon: Lexicon) -> bool:
    """Whether a reader can check its label: one noun of that number, then a phrase or a clause.

    A parser's labels are often wrong on compounds and on nouns joined by "and".
    """
    classes = [lexicon[word] for word in item.prefix]
    opening = takewhile(lambda name: name not in ("preposition", "relativiser"), classes)
    core = [name for name in opening if name not in ("determiner", "adjective")]
    return core == [NOUNS[item.number]] and "conjunction" not in classes


def english_number(verb: str) -> int:
    return int(not (verb in _IRREGULAR or (verb.endswith("s") and not verb.endswith("ss"))))


def english_other_form(verb: str) -> str:
    """By the rules of spelling, which now and then give a form that does not exist."""
    if verb in _IRREGULAR or verb in _SINGULARS:
        return _IRREGULAR.get(verb) or _SINGULARS[verb]
    if english_number(verb):
        return re.sub("(?<=[^aeiou])y$", "ie", re.sub("(s|x|z|ch|sh)$", r"\1e", verb)) + "s"
    return re.sub("(?<=..)ies$", "y_", re.sub("(ss|x|zz|ch|sh)es$", r"\1_", verb))[:-1]


def plain_items(words: Words) -> Iterator[Item]:
    """The few English verbs whose form alone shows their number."""
    for verb, word in enumerate(words):
        if verb and word in _NEVER_INFINITIVE:
            number, other = _NEVER_INFINITIVE[word], english_other_form(word)
            yield Item(words=words, verb=verb, number=number, other_form=other)


def english_verbs(words: Iterable[str]) -> dict[str, int]:
    """The number of both present forms of each main verb, known by its form in -ing."""
    known = dict.fromkeys(words)
    numbers: dict[str, int] = {}
    for stem in filter(english_number, known):
        gerunds = (f"{stem}ing", f"{stem.removesuffix('e')}ing", f"{stem}{stem[-1]}ing")
        if len(stem) > 2 and any(gerund in known for gerund in gerunds):
            numbers |= {stem: 1, english_other_form(stem): 0}
    return {form: number for form, number in numbers.items() if form not in _NEVER_INFINITIVE}


class TreebankItems:
    """Finds finite verbs that show the number of a noun subject before them, in any language."""

    def __init__(self, treebank: Iterable[Sentence]) -> None:
        self._forms: defaultdict[tuple[object, ...], Counter[str]] = defaultdict(Counter)
        for sentence in treebank:
            for token in filter(_is_finite, sentence):
                self._forms[_paradigm(token), token.number][token.form.lower()] += 1

    def __call__(self, sentence: Sentence) -> Iterator[Item]:
        for subject, noun in enumerate(sentence):
            if noun.upos != "NOUN" or not noun.relation.startswith("nsubj") or noun.head < 0:
                continue
            verb = _agreeing(sentence, noun.head)
            if verb is None or verb < subject or noun.number is None:
                continue
            token = sentence[verb]
            other = self._other_form(token, 1 - noun.number)
            shows_number = other != token.form.lower() and (other or token.xpos != "VBD")
            if token.number != noun.number or not shows_number:
                continue
            modifiers = [t for t in sentence if t.head == subject and t.relation == "compound"]
            item = Item(
                words=words_of(sentence),
                verb=verb,
                number=noun.number,
                other_form=other,
                compound="yes" if any(t.upos == "NOUN" for t in modifiers) else "no",
                relative=_relative(sentence, subject, verb),
            )
            yield with_subject(item, subject, [class_of_token(token) for token in sentence])

    def _other_form(self, token: Token, number: int) -> str | None:
        if forms := self._forms.get((_paradigm(token), number)):
            return forms.most_common(1)[0][0]
        return english_other_form(token.form.lower()) if token.xpos in ("VBZ", "VBP") else None


def _is_finite(token: Token) -> bool:
    return token.upos in ("VERB", "AUX") and "VerbForm=Fin" in token.features


def _paradigm(token: Token) -> tuple[str, ...]:
    return token.lemma, *map(token.feature, ("Mood", "Tense", "Person", "Typo"))


def _agreeing(sentence: Sentence, predicate: int) -> int | None:
    """The predicate's first finite auxiliary or copula, or else itself."""
    for position, token in enumerate(sentence):
        helps = token.head == predicate and token.relation.startswith(("aux", "cop"))
        if (helps or position == predicate) and _is_finite(token):
            return position
    return None


def _relative(sentence: Sentence, subject: int, verb: int) -> str:
    """A reduced one has no relativiser: "the keys he lost", "the keys lost there"."""
    between = sentence[subject + 1 : verb]
    is_relative = any(
        token.relation == "acl:relcl"
        or (token.relation == "acl" and token.feature("VerbForm") in ("Part", "Ger"))
        for token in between
    )
    if not is_relative:
        return "none"
    is_marked = any(
        "Rel" in token.feature("PronType")
        or (token.relation == "mark" and sentence[token.head].relation == "acl:relcl")
        for token in between
    )
    return "overt" if is_marked else "reduced"
