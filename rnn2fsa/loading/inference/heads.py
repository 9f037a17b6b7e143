"""A head's activations: read from a Sequential where there is one, and otherwise assumed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from rnn2fsa.errors import InputError
from rnn2fsa.loading.files.containers import Contents, Module, join
from rnn2fsa.loading.files.settings import saved_settings
from rnn2fsa.loading.inference.parts import Matrix, is_under
from rnn2fsa.loading.options import (
    FROM,
    HEAD_ACTIVATIONS,
    Ambiguity,
    Assumption,
    Change,
    ModelOptions,
    listed,
)

SOFTMAX = "softmax"

_ACTIVATIONS = {
    "ReLU": "relu",
    "Tanh": "tanh",
    "Sigmoid": "sigmoid",
    "GELU": "gelu",
    "LeakyReLU": "leaky-relu",
    "ELU": "elu",
    "SiLU": "silu",
    "Softmax": SOFTMAX,
    "LogSoftmax": SOFTMAX,
}
_USUAL_SETTINGS = {"negative_slope": 0.01, "alpha": 1.0, "approximate": "none"}
_ON_THE_PATH = re.compile(r"att(n|en)|pool|norm|scal|activ|(^|_)act($|_|\d)", re.I)
_ACTIVATION_KEYS = r"((head|fc|hidden|dense)_)?act(ivation)?(_(fn|func|function))?"
_PASSIVE = ("Identity", "Flatten", "Sequential", "ModuleList", "ModuleDict")


@dataclass(frozen=True)
class Activations:
    before: str  # the head's first layer
    after: tuple[str, ...]  # each of its layers
    softmax: bool  # at the very end


def head_activations(
    contents: Contents, head: tuple[Matrix, ...], options: ModelOptions, cell: str
) -> tuple[Activations, list[Assumption]]:
    sequences = _Sequences(contents)
    before = _single(sequences.beside(head[0].name, -1)[0], head[0].name)
    between = [sequences.between(a.name, b.name) for a, b in pairwise(head)]
    ending = sequences.beside(head[-1].name, +1)[0]
    softmax = ending[-1:] == [SOFTMAX]
    last = _single(ending[: len(ending) - softmax], head[-1].name)
    loose, assumptions = _unplaced(contents, sequences.placed, options)

    follows_a_gap = _follows_a_gap(contents, head[0].name)
    given = listed(options.head_activation)
    if len(given) == len(head):
        before, *between = given
    elif len(given) in (1, len(between)) and given:
        between = [*(given * len(between))[: len(between)]]
    elif given:
        raise InputError(
            f"its head has {len(head)} layers but --head-activation lists {len(given)}. Give one "
            "for each gap between them, or one before each layer."
        )
    elif None in between:
        held = [kind for kind in loose if kind != "sigmoid"]
        usual = held[0] if held else "relu"
        assumed = _in_the_gaps(usual, between, before, head, is_open=len(held) != 1)
        if follows_a_gap and assumed.question:
            answers = (*assumed.question.answers, *_with_one_before(between))
            assumed = replace(assumed, question=replace(assumed.question, answers=answers))
        assumptions.append(_also_asking(assumed, _saved_activations(contents) - {usual}))
        between = [activation or usual for activation in between]
    after = (*(activation or "linear" for activation in between), last)
    unplaced = [kind for kind in loose if kind not in (before, *after, "sigmoid")]
    if not given and before == "linear" and not any(a.flags for a in assumptions):
        unplaced += ["relu", "tanh"] * follows_a_gap
        unplaced += sorted(_saved_activations(contents) - {cell, *after, *unplaced})
        assumptions.append(_none_before(head, after[:-1], unplaced))
    for kind, name in loose.items():
        if kind not in (before, *after) and (kind, head[-1].outputs) != ("sigmoid", 1):
            assumptions.append(Assumption(f"{name} does not change the answer (--head-activation)"))
    return Activations(before, after, softmax), assumptions


def _saved_activations(contents: Contents) -> set[str]:
    """Those that settings name. Tanh and sigmoid are left out, as they may be any cell's own."""
    settings = saved_settings(contents.beside, _ACTIVATION_KEYS)
    names = {str(setting.value).replace("_", "").replace("yrelu", "y-relu") for setting in settings}
    return names.intersection(HEAD_ACTIVATIONS) - {"tanh", "sigmoid", "linear"}


def _also_asking(assumed: Assumption, activations: set[str]) -> Assumption:
    if not assumed.question:
        return assumed
    more = ({"head_activation": name} for name in sorted(activations - {"relu"}))
    return replace(
        assumed, question=replace(assumed.question, answers=(*assumed.question.answers, *more))
    )


def _follows_a_gap(contents: Contents, name: str) -> bool:
    """In a state dict, `fc.1` without `fc.0` follows a layer with no weights: dropout, or ReLU."""
    parent, _, place = name.rpartition(".")
    if not place.isdecimal() or not int(place) or name in contents.modules:
        return False
    earlier = [join(parent, str(index)) for index in range(int(place))]
    return not any(is_under(tensor, each) for tensor in contents.tensors for each in earlier)


def _in_the_gaps(
    usual: str, known: Sequence[str | None], before: str, head: Sequence[Matrix], *, is_open: bool
) -> Assumption:
    def filled(activation: str) -> Change:
        names = tuple(name or activation for name in known)
        return {"head_activation": names if any(known) else activation}

    others = tuple(filled(other) for other in HEAD_ACTIVATIONS if other != usual)
    text = f"{usual} between the head's layers"
    if before == "linear":
        others += _with_one_before(known)
        text += f", and none before {head[0].name}"
    likely = tuple(filled(other) for other in ("relu", "linear", "tanh") if other != usual)
    question = Ambiguity(f"which activation follows {head[0].name} in its head", likely)
    text += " (--head-activation)"
    return Assumption(text, others, filled(usual), question if is_open else None)


def _none_before(head: Sequence[Matrix], between: Sequence[str], unplaced: list[str]) -> Assumption:
    """`unplaced` are the activations that the file hints at, and that have no other place."""
    question = None
    if unplaced:
        answers = tuple({"head_activation": (kind, *between)} for kind in unplaced)
        text = f"whether {' or '.join(unplaced)} comes before {head[0].name}"
        question = Ambiguity(text, answers)
    text = f"no activation before {head[0].name} (--head-activation)"
    flags = {"head_activation": ("linear", *between)}
    return Assumption(text, _with_one_before(between), flags, question, brief="")


def _with_one_before(between: Sequence[str | None]) -> tuple[Change, ...]:
    """A common activation before the head, and also in its gaps that are not known."""
    return tuple(
        {"head_activation": (first, *(known or first for known in between))}
        for first in ("relu", "tanh")
    )


class _Sequences:
    """A pickled Sequential shows what runs next to a layer."""

    def __init__(self, contents: Contents) -> None:
        self._modules = contents.modules
        self.placed: set[str] = set()

    def between(self, first: str, second: str) -> str | None:
        found, stop = self.beside(first, +1)
        if stop != second:
            found += self.beside(second, -1)[0]
        return _single(found, first) if found or stop == second else None

    def beside(self, name: str, direction: int) -> tuple[list[str], str | None]:
        """The activations on one side of a layer, and the layer with weights beyond them."""
        outermost = name
        while outermost and _is_sequence(self._modules, outermost.rpartition(".")[0]):
            outermost = outermost.rpartition(".")[0]
        members = self._members(outermost)[::direction]
        found: list[str] = []
        for member in members[members.index(name) + 1 :] if name in members else ():
            module = self._modules[member]
            if not _is_weightless(module):
                return found[::direction], member
            if not _is_passive(module):
                found.append(_activation(module, member))
                self.placed.add(member)
        return found[::direction], None

    def _members(self, name: str) -> list[str]:
        if not _is_sequence(self._modules, name):
            return [name] if name in self._modules else []
        return [
            m for child in self._modules[name].children for m in self._members(join(name, child))
        ]


def _unplaced(
    contents: Contents, placed: set[str], options: ModelOptions
) -> tuple[dict[str, str], list[Assumption]]:
    """The activations that only forward could place, with their names. Others are refused."""
    loose, assumptions = {}, []
    for name, module in contents.modules.items():
        if any(module.attributes.get(hooks) for hooks in ("_forward_hooks", "_forward_pre_hooks")):
            assumptions.append(
                Assumption(f"the hooks on {name or 'it'} change nothing (else use --from)")
            )
        skipped = name in placed or any(is_under(name, p) for p in listed(options.unused))
        if skipped or not _is_weightless(module) or _is_passive(module):
            continue
        if "Pool" in module.kind and options.pooling is not None:
            continue
        if _is_sequence(contents.modules, name.rpartition(".")[0]):
            raise _unreadable(module, name)
        if not module.kind and _ON_THE_PATH.search(name.rpartition(".")[2]):
            raise _unreadable(module, name)
        if not module.kind:  # metrics and losses are modules too
            assumptions.append(Assumption(f"{name} does not change the answer (--unused)"))
        elif (activation := _activation(module, name)) != SOFTMAX:
            loose[activation] = name
    return loose, assumptions


def _is_sequence(modules: dict[str, Module], name: str) -> bool:
    return name in modules and modules[name].kind == "Sequential"


def _is_weightless(module: Module) -> bool:
    parameters = module.attributes["_parameters"].values()
    return not module.children and all(parameter is None for parameter in parameters)


def _is_passive(module: Module) -> bool:
    return module.kind in _PASSIVE or "Dropout" in module.kind or module.kind.endswith("Loss")


def _activation(module: Module, name: str) -> str:
    usual = all(str(module.attributes.get(k, v)) == str(v) for k, v in _USUAL_SETTINGS.items())
    if module.kind not in _ACTIVATIONS or not usual:
        raise _unreadable(module, name)
    return _ACTIVATIONS[module.kind]


def _unreadable(module: Module, name: str) -> InputError:
    remedy = "Give --pooling" if "Pool" in module.kind else f"Run the model with {FROM}"
    return InputError(
        f"it holds {name} ({module.kind or 'a class of its own'}), which cannot be followed from "
        f"the file. {remedy}."
    )


def _single(activations: list[str], beside: str) -> str:
    if len(activations) > 1 or SOFTMAX in activations:
        raise InputError(
            f"it applies {' and '.join(activations)} next to {beside}, which a head cannot hold. "
            "Run the model with --from."
        )
    return activations[0] if activations else "linear"
