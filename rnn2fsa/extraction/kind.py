"""A kind of automaton: it extracts, packs, unpacks and presents. Nothing else asks which it is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, Generic, TypeVar

from rnn2fsa.automata.drawing.sketches import Notes
from rnn2fsa.automata.formats.json_format import to_dict
from rnn2fsa.budget import Meter
from rnn2fsa.extraction.presenting import Findings, Section
from rnn2fsa.extraction.request import Request
from rnn2fsa.extraction.result import Result
from rnn2fsa.loading.opening import OpenedModel
from rnn2fsa.networks.protocol import Model

Header = dict[str, Any]  # anything that JSON holds
Arrays = Mapping[str, Any]

T = TypeVar("T", bound=Result[Any])

_IN_EVERY_DICT = ("stopped", "queries", "seconds", "notes", "warnings", "assumptions")


class Kind(ABC, Generic[T]):
    name: str  # as `--kind` takes it, and as `Result.kind` gives it
    ignores_empty = False  # whether its automata say nothing of the empty word

    def prepared(self, opened: OpenedModel) -> OpenedModel:
        """The model as this kind reads it. Raises `InputError` if it cannot."""
        return opened

    @abstractmethod
    def extract(self, request: Request, meter: Meter) -> T:
        """Work within `until_stopped(meter)`, and return what was found, however that ends."""

    def hint(self, request: Request, meter: Meter) -> str | None:
        """A note for a user who chose no kind, if this one would suit the model better."""
        return None

    def fingerprint(self, model: Model) -> str | None:
        """Of its weights, for a run folder, if neither a proof's nor its answers identify it."""
        return None

    def still_holds(self, result: T, model: Model) -> bool:
        """Whether the model gives the answers that a stored result reports of it."""
        claims = [(fault.word, fault.network) for fault in result.faults]
        return model.replay_all([word for word, _ in claims]) == [answer for _, answer in claims]

    @abstractmethod
    def pack(self, result: T) -> tuple[Header, Arrays]:
        """What a run folder keeps of the ladder, the faults and the evidence."""

    @abstractmethod
    def unpack(self, header: Header, arrays: Arrays) -> T:
        """The inverse of `pack`, for every `header["format"]` that was ever released."""

    @abstractmethod
    def summary(self, result: T) -> list[Section]:
        """The first section is on the rule, and the last on why the work stopped."""

    @abstractmethod
    def figures(self, result: T, rung: Any) -> dict[str, Any]:
        """A rung, for `--json` and for the table of a sweep."""

    def as_dict(self, result: T, picked: Any) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "rule": self.figures(result, result.rule),
            "best": self.figures(result, result.best),
            "ladder": [self.figures(result, rung) for rung in result.ladder],
            "counterexamples": [fault.word for fault in result.faults],
            "faults": list(map(asdict, result.faults)),
            "evidence": asdict(result.evidence),
            **{name: vars(result)[name] for name in _IN_EVERY_DICT},
            "automaton": to_dict(picked.automaton),
        }

    @abstractmethod
    def findings(self, result: T, rungs: Sequence[Any], standing: dict[str, str]) -> Findings:
        """What the HTML report says. `standing` has the word that stood for each class of words."""

    def picture_notes(self, result: T, rung: Any) -> Notes:
        """What a rung's picture says beyond the automaton: names of classes, and example words."""
        return Notes()
