"""A program as a value: it runs on a source of any length, and is saved and drawn."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from typing import Any, Self

from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.kinds import FurtherAutomaton
from rnn2fsa.automata.machines import Output
from rnn2fsa.extraction.program.labels import Labels
from rnn2fsa.extraction.program.storage import checked_arguments, instruction_fields, place_fields
from rnn2fsa.extraction.program.workspace import Instruction, Place, Tag, Workspace
from rnn2fsa.languages.transduction.relations import Rewriting
from rnn2fsa.languages.transduction.tasks import longest_target

Pattern = tuple[int | str, ...]  # a target: for each symbol its position in the source, or itself

_SHAPES_KEPT = 64
_LONGEST_LINE = 36  # in a picture; a longer label is broken after its condition


@dataclass(frozen=True, kw_only=True)
class MemoryProgram(FurtherAutomaton):
    """A finite control with a memory. It also stops where it has no instruction or no symbol."""

    kind = "program"

    alphabet: Alphabet = field(repr=False)
    target_alphabet: Alphabet = field(repr=False)
    classes: tuple[int | None, ...] = field(repr=False)  # by source symbol
    translations: tuple[str | None, ...] = field(repr=False)  # what writing each one gives
    memory: str
    watches: Place
    size: int
    instructions: tuple[Instruction, ...] = field(repr=False)
    initial: int = 0

    def transduce(self, word: str | Iterable[str]) -> Word:
        return self._target(word, self.pattern)

    def transduce_all(self, words: Sequence[str | Iterable[str]]) -> list[Word]:
        return list(map(self.rewriting.function, map(self.alphabet.word, words)))

    @property
    def rewriting(self) -> Rewriting:
        """What it computes. That function runs the program once for all sources of a shape."""
        function = partial(self._target, pattern=lru_cache(_SHAPES_KEPT)(self.pattern))
        return Rewriting(self.alphabet, self.target_alphabet, function)

    def _target(self, word: str | Iterable[str], pattern: Callable[..., Pattern]) -> Word:
        source, target = self.alphabet.encode(self.alphabet.word(word)), []
        for part in pattern(tuple(self.classes[symbol] for symbol in source)):
            symbol = part if isinstance(part, str) else self.translations[source[part]]
            if symbol is None:
                break
            target.append(symbol)
        return tuple(target)

    def pattern(self, classes: Sequence[int | None]) -> Pattern:
        """What it writes for every source whose symbols have these classes."""
        known = [each for each in classes if each is not None]
        if len(known) < len(classes):
            return ()
        workspace, state, written = Workspace(known), self.initial, list[int | str]()
        longest = longest_target(len(classes))
        while len(written) < longest:
            reads, sees = workspace.reads, workspace.tag_at(self.watches)
            found = self._table.get((state, reads, sees)) or self._table.get((state, reads, None))
            if found is None or found.target is None:
                break
            write, pops, pushes = found.action
            if isinstance(write, Place):
                if not 0 <= (position := workspace.input_at(write) - 1) < len(classes):
                    break
                written.append(position)
            elif write is not None:
                written.append(write)
            workspace.move(pops, pushes)
            state = found.target
        return tuple(written)

    @cached_property
    def _table(self) -> dict[tuple[int, Tag, Tag | None], Instruction]:
        return {
            (each.state, reads, sees): each
            for each in self.instructions
            for reads in each.reads
            for sees in each.sees or [None]
        }

    @cached_property
    def labels(self) -> Labels:
        writes = [each.action.write for each in self.instructions]
        watched = [self.watches] * any(each.sees for each in self.instructions)
        places = [*watched, *(write for write in writes if isinstance(write, Place))]
        return Labels(self.alphabet, self.classes, self.memory, self.watches, places)

    def answer(self, words: Iterable[Word]) -> list[Output]:
        return list(map(self.target_alphabet.format, self.transduce_all(list(words))))

    def edges(self) -> Iterable[tuple[int, int, str]]:
        for instruction in self.instructions:
            parts, target = self.labels.instruction(instruction), instruction.target
            text = " ".join(parts)
            for line in [text] if len(text) <= _LONGEST_LINE else parts:
                yield instruction.state, self.size if target is None else target, line

    def fields(self) -> dict[str, Any]:
        return {
            "states": self.size,
            "memory": self.memory,
            "targets": list(self.target_alphabet),
            "classes": list(self.classes),
            "translations": list(self.translations),
            "watches": place_fields(self.watches),
            "instructions": list(map(instruction_fields, self.instructions)),
        }

    @classmethod
    def from_fields(cls, content: dict[str, Any]) -> Self:
        return cls(**checked_arguments(content))
