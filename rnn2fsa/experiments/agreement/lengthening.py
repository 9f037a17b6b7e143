"""Hard cases made from easy ones: "the keys" becomes "the keys of the town, built by a river"."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rnn2fsa.experiments.agreement.items import Item
from rnn2fsa.experiments.text.lexicon import NOUNS, Lexicon
from rnn2fsa.experiments.text.sentences import Words

_MOST_ADDED, _LONGEST_PHRASE = 3, 16
_MISLEADING_SHARE = 0.7

# A word's letter in the patterns below: its own, or else its class's.
_OF_WORD = {"to": "p", "'s": "a", ",": ",", "(": "(", ")": ")", "``": "a", "''": "a"}
_OF_WORD |= dict.fromkeys(("its", "his", "her", "their"), "d")
_OF_CLASS = {NOUNS[0]: "s", NOUNS[1]: "S", "name": "n", "determiner": "d", "preposition": "p"}
_OF_CLASS |= {"adjective": "a", "numeral": "a", "adverb": "r", "conjunction": "c", "verb": "v"}
_OF_CLASS |= {"relativiser": "w", "verb-sg": "f", "verb-pl": "f"}

_NOUN_PHRASE = "d?[asSn]*[sSn]"
_LIST = f"{_NOUN_PHRASE}(?:(?:,{_NOUN_PHRASE})*,?c{_NOUN_PHRASE})?"
_MODIFIER = rf"(?:r?v?r?p+(?:vp?)?{_LIST}|\([^()fw]+\))"
_CLAUSE = f"(?:wr?[fv]r?v?p?{_LIST})"
_OPENING = f"(?:(?:r|(?:p{_NOUN_PHRASE}|pa)+),)?"
# The subject, then phrases or a relative clause, which may stand between commas.
_MODIFIED_SUBJECT = re.compile(
    rf"{_OPENING}d?[an]*[as]?(?P<subject>[sS])"
    rf"(?P<phrase>(?P<comma>,)?{_CLAUSE}?{_MODIFIER}*(?(comma),|))r?"
)
_LONGEST_MATCHED = 24


class Lengthener:
    """Takes what stands between subject and verb in training cases, and puts it in other cases."""

    def __init__(self, items: Sequence[Item], lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        # By the subject's number and then that of the phrase's last noun.
        self._phrases: list[list[list[Words]]] = [[[], []], [[], []]]
        for item in items:
            if item.verb <= _LONGEST_MATCHED:
                self._collect(item)

    def __call__(self, item: Item, rng: np.random.Generator) -> Item:
        pools = self._phrases[item.number]
        if self._lexicon[item.words[item.verb - 1]] not in NOUNS or not all(pools):
            return item
        added: Words = ()
        for _ in range(rng.integers(1, _MOST_ADDED + 1)):
            phrases = pools[item.number ^ (rng.random() < _MISLEADING_SHARE)]
            added += phrases[rng.integers(len(phrases))]
            if added[-1] == ",":
                break
        words = (*item.prefix, *added, *item.words[item.verb :])
        return replace(item, words=words, verb=item.verb + len(added))

    def _collect(self, item: Item) -> None:
        letters = "".join(
            _OF_WORD.get(word) or _OF_CLASS.get(self._lexicon[word], "x") for word in item.prefix
        )
        found = _MODIFIED_SUBJECT.fullmatch(letters)
        if not found or found["subject"] != "sS"[item.number]:
            return
        nouns = re.findall("[sS]", found["phrase"])
        if nouns and len(found["phrase"]) <= _LONGEST_PHRASE:
            phrase = item.words[slice(*found.span("phrase"))]
            # A finite verb in the phrase agrees with the subject.
            for number in (item.number,) if "f" in found["phrase"] else (0, 1):
                self._phrases[number]["sS".index(nouns[-1])].append(phrase)
