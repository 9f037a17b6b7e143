"""The refusal that lists the readings of a model between which only its owner can choose."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rnn2fsa.errors import InputError
from rnn2fsa.loading.options import Change, typed

_BY_LABELS = (
    "If you are unsure, or none fits, label a hundred varied words with your model, and give them "
    "to `rnn2fsa inspect` as --words FILE."
)


@dataclass(frozen=True)
class Choice:
    options: Change
    answers: tuple[str, ...]  # to the words on which the choices differ


class OpenChoice(InputError):
    """Each of `choices` is a reading. They answer `words` differently."""

    def __init__(
        self,
        name: str,
        reason: str,
        words: Sequence[str],
        choices: Sequence[Choice],
        notes: Sequence[str],
    ) -> None:
        super().__init__(name, reason, words, choices, notes)
        self.name, self.reason, self.words = name, reason, words
        self.choices, self.notes = choices, notes

    def __str__(self) -> str:
        return self.message(typed)

    @property
    def question(self) -> str:
        which = "this word" if len(self.words) == 1 else "these words"
        listed = "".join(f"\n  {word}" for word in self.words)
        return f"{self.reason} Ask your own model about {which}:{listed}"

    def message(self, command: Callable[[Change], str]) -> str:
        return f"Cannot open {self.name}: {self.explained(command)}"

    def explained(self, command: Callable[[Change], str]) -> str:
        """The question, and what `command` makes of each choice, under its answers."""
        lines = [self.question]
        for answers in dict.fromkeys(choice.answers for choice in self.choices):
            lines.append(f"If it answers {', '.join(answers)}:")
            lines += [f"  {command(c.options)}" for c in self.choices if c.answers == answers]
        return "\n".join([*lines, *self.notes, _BY_LABELS])
