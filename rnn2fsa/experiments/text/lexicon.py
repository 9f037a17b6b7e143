"""Each word's class: its part of speech, with the number of nouns and verbs.

A word takes its commonest class in the treebank, and a new word that of rare words with its ending.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from rnn2fsa.experiments.text.english import known_words
from rnn2fsa.experiments.text.sentences import Sentence, Token, Words
from rnn2fsa.extraction.word_classes import OTHER

NOUNS = ("noun-sg", "noun-pl")
VERBS = ("verb-sg", "verb-pl")

_OF_UPOS = {
    "PROPN": "name",
    "PRON": "pronoun",
    "DET": "determiner",
    "ADJ": "adjective",
    "NUM": "numeral",
    "VERB": "verb",
    "AUX": "verb",
    "ADV": "adverb",
    "ADP": "preposition",
    "CCONJ": "conjunction",
    "SCONJ": "subordinator",
    "PUNCT": "punctuation",
}
CLASSES = (*NOUNS, *VERBS, "relativiser", *dict.fromkeys(_OF_UPOS.values()), OTHER)

# The Penn tags that stand for rare words in the data of Linzen et al.
PENN_TAGS = {
    tag: name
    for name, tags in {
        "noun-sg": "NN",
        "noun-pl": "NNS",
        "verb-sg": "VBZ",
        "verb-pl": "VBP",
        "relativiser": "WDT WP",
        "name": "NNP NNPS",
        "pronoun": "PRP PRP$ WP$ EX",
        "determiner": "DT PDT",
        "adjective": "JJ JJR JJS",
        "numeral": "CD",
        "verb": "VBN VBG VB VBD MD",
        "adverb": "RB RBR RBS WRB",
        "preposition": "IN TO",
        "conjunction": "CC",
        OTHER: "FW SYM UH POS LS RP",
    }.items()
    for tag in tags.split()
}

_ENGLISH_ENDINGS = {
    **dict.fromkeys(("ed", "ing"), "verb"),
    **dict.fromkeys(("al", "ic", "ous", "ive", "ble"), "adjective"),
    **dict.fromkeys(("ss", "us", "is", "ion", "ment", "ity"), NOUNS[0]),
    "ly": "adverb",
    "s": NOUNS[1],
}
_LONGEST_ENDING = 4
_RARE = 2


def class_of_token(token: Token) -> str:
    number = token.number
    if token.upos == "NOUN" and number is not None:
        return NOUNS[number]
    if "Rel" in token.feature("PronType"):
        return "relativiser"
    if token.upos in ("VERB", "AUX") and token.feature("VerbForm") == "Fin":
        if token.xpos in ("VBZ", "VBP"):
            return PENN_TAGS[token.xpos]
        if number is not None and (token.xpos != "VBD" or token.lemma == "be"):
            return VERBS[number]
    return _OF_UPOS.get(token.upos, OTHER)


def tag_for(name: str) -> str:
    """What a rare word of this class becomes."""
    return next((tag for tag, its in PENN_TAGS.items() if its == name), name.upper())


class Lexicon:
    """Without a treebank it takes the text for English, and guesses which words are nouns."""

    def __init__(self, treebank: Sequence[Sentence], text: Iterable[Words] = ()) -> None:
        tokens = [token for sentence in treebank for token in sentence] or known_words()
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for token in tokens:
            counts[token.form.lower()][class_of_token(token)] += 1
        self._known = {word: classes.most_common(1)[0][0] for word, classes in counts.items()}
        endings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for word, name in self._known.items():
            if treebank and counts[word].total() <= _RARE:
                for ending in _endings(word):
                    endings[ending][name] += 1
        self._by_ending = {
            ending: classes.most_common(1)[0][0]
            for ending, classes in endings.items()
            if classes.total() > _RARE
        }
        if not treebank:
            self._known = _english_nouns(text) | self._known
            self._by_ending = _ENGLISH_ENDINGS
        # An English "that" is as often a conjunction or a determiner, but it matters as this.
        self._known |= {
            word: "relativiser"
            for word, classes in counts.items()
            if classes["relativiser"] >= 0.2 * classes.total()
        }
        self._known |= PENN_TAGS | {tag_for(name): name for name in CLASSES}

    def __getitem__(self, word: str) -> str:
        if name := self._known.get(word):
            return name
        if not any(map(str.isalpha, word)):
            return "numeral" if any(map(str.isdigit, word)) else "punctuation"
        return next(filter(None, map(self._by_ending.get, _endings(word))), OTHER)

    def __contains__(self, word: str) -> bool:
        return word in self._known


def _endings(word: str) -> list[str]:
    return [word[-length:] for length in range(min(_LONGEST_ENDING, len(word) - 1), 0, -1)]


def _english_nouns(text: Iterable[Words]) -> dict[str, str]:
    """Pairs of a word and its plural, of which one is seen after an article."""
    pairs = {pair for words in text for pair in pairwise(words)}
    seen = {word for pair in pairs for word in pair}
    after_article = {word for before, word in pairs if before in ("the", "a", "an")}
    nouns: dict[str, str] = {}
    for word in sorted(seen):
        for plural in (f"{word}s", f"{word}es", f"{word.removesuffix('y')}ies"):
            if len(word) > 2 and plural in seen and {word, plural} & after_article:
                nouns |= {word: NOUNS[0], plural: NOUNS[1]}
    return nouns
