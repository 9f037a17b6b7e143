"""One reading of a model's tensors: the wiring and the options made into a `Model`."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from rnn2fsa.arrays import Floats
from rnn2fsa.errors import InputError
from rnn2fsa.files import check_readable
from rnn2fsa.languages.word_files import WordList
from rnn2fsa.loading.files.containers import Contents, listing
from rnn2fsa.loading.files.settings import saved_settings, switched_on
from rnn2fsa.loading.files.vocabulary import saved_classes
from rnn2fsa.loading.inference.building import build_network
from rnn2fsa.loading.inference.decisions import Decision, decide
from rnn2fsa.loading.inference.feeding import Feeding, Inputs, choose_feeding
from rnn2fsa.loading.inference.handwritten import with_output_beside
from rnn2fsa.loading.inference.heads import Activations, head_activations
from rnn2fsa.loading.inference.unseen import unfollowed_settings, unseen_steps
from rnn2fsa.loading.inference.whole_words import BlackBox, HeadLayer, WholeWordNetwork
from rnn2fsa.loading.inference.wiring import Wiring, find_wiring
from rnn2fsa.loading.options import (
    CELL_ACTIVATIONS,
    NEXT,
    ONE_HOT,
    POOLINGS,
    Ambiguity,
    Assumption,
    ModelOptions,
    other_values,
)
from rnn2fsa.networks.protocol import Model
from rnn2fsa.networks.recurrent.weights import Cell, Dense, Layer

# Past this, a recurrent layer with no embedding is as likely to read features as symbols.
MOST_UNNAMED_COLUMNS = 20

_POOLING_KEY = re.compile(r"pool(ing|er)?($|_)|readout|aggregat", re.I)
_NO_POOLING = re.compile(r"last|final|no(ne)?$|false$|$", re.I)
_POOLING_SWITCHES = r"(mean|avg|average|max|sum)_(hidden|states?|outputs?|over_time)|cell_state"
_PADDING_KEYS = r"pad(ding)?(_token)?_(idx|id|index|ix)"
_PRODUCTS_FOR_A_TEST = 1 << 31
_FEWEST_TEST_WORDS = 24


@dataclass(frozen=True)
class Reading:
    model: Model
    assumptions: list[Assumption]
    decision: Decision
    found: dict[str, str] = field(default_factory=dict)  # for `inspect`
    contents: Contents | None = None
    wiring: Wiring | None = None
    doubt: str = ""  # why the reading should not be used until the user confirms it
    feeding: Feeding | None = None
    whole_words: Callable[[Feeding], BlackBox] | None = None  # the same weights, fed in another way

    def assumption(self, option: str) -> Assumption | None:
        return next((each for each in self.assumptions if option in each.flags), None)

    def affordable(self, words: int, length: float, effort: int = 1) -> int:
        """So many test words of this length, or fewer for a large network."""
        levels = self.wiring.levels if self.wiring else []
        layers = [layer for level in levels for layer in level.directions]
        products = sum(2 * layer.hidden_weight.size for layer in layers) * length
        return min(
            words, effort * max(int(_PRODUCTS_FOR_A_TEST / max(products, 1)), _FEWEST_TEST_WORDS)
        )


def read_contents(contents: Contents, options: ModelOptions, words: WordList | None) -> Reading:
    wiring, of_wiring = find_wiring(contents, options)
    embedding = _embedding(wiring, options)
    inputs = _inputs(contents, wiring, embedding)
    feeding, assumptions = choose_feeding(inputs, options, words)
    assumptions += of_wiring
    levels = _levels(contents, wiring, options, assumptions)
    activations, of_head = head_activations(contents, wiring.head, options, levels[0][0].cell)
    pooling = _pooling(contents, wiring, options, assumptions)
    assumptions += of_head + unseen_steps(contents, wiring)

    head = _head(wiring, activations, pooling)
    if wiring.head_is_beside:
        levels = [(layer,) for layer in with_output_beside(levels[0][0], wiring.head[0])]
        count, size = wiring.head[0].outputs, levels[-1][0].size
        select = np.eye(count, size, size - count, np.float32)
        head = [(Dense(select, np.zeros(count, np.float32)), head[-1][1])]
    outputs = wiring.head[-1].outputs
    predicts = outputs == inputs.rows > 2 and _may_predict(contents, options, outputs)
    decision, of_decision = _decide(contents, options, head, activations, feeding)
    if embedding is not None and np.array_equal(embedding, wiring.head[-1].weight):
        of_decision = [replace(each, question=None) for each in of_decision]  # a language model's
    assumptions += of_decision

    model = build_network(feeding, decision, embedding, levels, pooling, head, options.device)
    found = _describe(contents, wiring, inputs, levels, pooling, head)
    if predicts and not decision.predicts:
        found["note"] = (
            "It has an output for each input symbol. If it is a language model, "
            f"give --classes {NEXT}."
        )
    doubt = unfollowed_settings(contents, wiring, options)
    if inputs.one_hot and feeding.numbered and options.embedding is None:
        hinted = words or decision.predicts or len(feeding.alphabet) < inputs.rows
        if inputs.rows > MOST_UNNAMED_COLUMNS and not hinted and not wiring.blocks[0].handwritten:
            doubt = (
                f"it reads vectors of {inputs.rows} numbers, and has no embedding or alphabet to "
                "say what they are. If they are one-hot symbols, give --alphabet or --embedding "
                f"{ONE_HOT}. If each symbol has a vector kept elsewhere, give that table as "
                "--embedding FILE.npy. For measurements such as audio, choose some typical "
                "vectors as symbols and give those as the table."
            )
    parts: dict[str, Any] = {"embedding": embedding, "levels": levels, "head": head}
    refed = partial(WholeWordNetwork, decision=decision, pooling=pooling, **parts)
    return Reading(model, assumptions, decision, found, contents, wiring, doubt, feeding, refed)


def _embedding(wiring: Wiring, options: ModelOptions) -> Floats | None:
    entry = wiring.entry
    table = None
    if options.embedding not in (None, ONE_HOT):
        if (entry and not wiring.entry_is_linear) or wiring.head_is_beside:
            raise InputError("it cannot take another embedding. Leave out --embedding.")
        width = entry.inputs if entry else wiring.blocks[0].inputs
        table = _read_table(Path(options.embedding or ""), width)
    if entry is None:
        return table
    if not wiring.entry_is_linear:
        return entry.weight
    return (entry.weight.T if table is None else table @ entry.weight.T) + entry.bias_or_zeros


def _read_table(path: Path, width: int) -> Floats:
    remedy = f"Save one row of {width} numbers for each symbol with numpy.save."
    try:
        table = np.array(np.lib.format.open_memmap(check_readable(path), "r"), np.float32)
    except InputError:
        raise
    except (ValueError, TypeError, EOFError):
        raise InputError(f"{path} is not a .npy file of numbers. {remedy}") from None
    if table.ndim != 2 or table.shape[1] != width or not table.size:
        raise InputError(f"{path} has the shape {table.shape}. {remedy}")
    if not np.isfinite(table).all():
        raise InputError(f"{path} holds NaN or infinity. {remedy}")
    return table


def _inputs(contents: Contents, wiring: Wiring, embedding: Floats | None) -> Inputs:
    if embedding is None:
        return Inputs(wiring.blocks[0].inputs, True, None, contents.beside, has_forward=False)
    settings: dict[str, Any] = {}
    if wiring.entry and wiring.entry.name in contents.modules:
        settings = contents.modules[wiring.entry.name].attributes
    if settings.get("max_norm") is not None:
        raise InputError("its embedding rescales rows as it runs (max_norm). Run it with --from.")
    zeros = np.flatnonzero(~embedding.any(axis=1)).tolist()
    saved = [
        s.value for s in saved_settings(contents.beside, _PADDING_KEYS) if type(s.value) is int
    ]
    padding = settings.get("padding_idx", zeros[0] if len(zeros) == 1 else None)
    padding = saved[0] if padding is None and saved else padding
    is_row = isinstance(padding, int) and 0 <= padding < len(embedding)
    padding = padding if is_row else None
    return Inputs(len(embedding), False, padding, contents.beside, tuple(zeros), has_forward=False)


def _levels(
    contents: Contents, wiring: Wiring, options: ModelOptions, assumptions: list[Assumption]
) -> list[tuple[Layer, ...]]:
    """The layers with their nonlinearity and their start states."""
    assumed = next((level.assumed for level in wiring.levels if level.assumed), None)
    nonlinearity = options.nonlinearity or assumed
    if assumed and options.nonlinearity is None:
        saved = contents.setting("nonlinearity", CELL_ACTIVATIONS)
        nonlinearity = saved or assumed
        assumptions.append(_cell_assumption(nonlinearity, is_open=not saved))
    starts = wiring.start_states.values if wiring.start_states else None
    levels, first = [], 0
    for level in wiring.levels:
        layers = []
        for layer in level.directions:
            if level.assumed:
                layer = replace(layer, cell=cast(Cell, nonlinearity))
            elif (
                layer.gates == 1 and options.nonlinearity not in (None, layer.cell) and not assumed
            ):
                raise InputError(f"it records that its cell is {layer.cell}. Drop --nonlinearity.")
            if starts is not None:
                layer = replace(layer, start=starts[first : first + layer.width].copy())
            first += layer.width
            layers.append(layer)
        levels.append(tuple(layers))
    return levels


def _cell_assumption(cell: str, *, is_open: bool) -> Assumption:
    likely = list(dict.fromkeys([cell, "tanh", "relu"]))
    text = f"whether its Elman cell is {' or '.join(likely)}"
    return Assumption(
        f"the cell is {cell} (--nonlinearity)",
        other_values("nonlinearity", CELL_ACTIVATIONS, cell),
        {"nonlinearity": cell},
        Ambiguity(text, other_values("nonlinearity", likely, cell)) if is_open else None,
    )


def _pooling(
    contents: Contents, wiring: Wiring, options: ModelOptions, assumptions: list[Assumption]
) -> str:
    if wiring.head_is_beside and options.pooling not in (None, "last"):
        raise InputError("its head reads the last symbol, so it cannot pool. Drop --pooling.")
    top = wiring.levels[-1].directions
    one_way = all(len(level.directions) == 1 for level in wiring.levels)
    has_cell = one_way and top[0].width == 2 * top[0].size and top[0].cell == "lstm"
    if options.pooling == "cell" and not has_cell:
        raise InputError(
            "--pooling cell is for a one-way LSTM without a projection. Run the model with --from."
        )
    if options.pooling or wiring.head_is_beside:
        return options.pooling or "last"
    possible = tuple(other for other in POOLINGS if has_cell or other != "cell")
    saved = contents.setting("pooling", possible)
    pooling = saved or "last"
    state = f"the {pooling} state"
    if pooling == "last":
        state = "each direction's last state" if len(top) == 2 else state
        state += " h, not the cell c" * has_cell
    others = [other for other in possible if len(top) == 2 or other != "last-step"]
    text = f"the head reads {state} (--pooling)"
    question = None
    if len(top) == 2 and not saved:
        likely = other_values("pooling", ("last-step", "mean", "max"), pooling)
        question = Ambiguity("what its head reads of the two directions", likely)
    elif not saved and (setting := _pooling_setting(contents)):
        likely = other_values("pooling", ["mean", "max", *["cell"] * has_cell], pooling)
        question = Ambiguity(f"what the head reads, given its setting {setting}", likely)
    alternatives, brief = other_values("pooling", others, pooling), None if saved else "no pooling"
    assumptions.append(Assumption(text, alternatives, {"pooling": pooling}, question, brief))
    return pooling


def _pooling_setting(contents: Contents) -> str | None:
    """A saved setting, such as `pool_type='avg'`, that speaks of more than the last state."""
    for path, value in contents.beside.items():
        name = path.rpartition(".")[2]
        is_set = value is True or (isinstance(value, str) and not _NO_POOLING.match(value))
        if is_set and _POOLING_KEY.search(name):
            return f"{name}={value!r}"
    setting = switched_on(contents.beside, _POOLING_SWITCHES)
    return str(setting) if setting else None


def _head(wiring: Wiring, activations: Activations, pooling: str) -> list[HeadLayer]:
    """One extra layer picks the cell from the whole state, or holds an activation before."""
    layers = [Dense(matrix.weight, matrix.bias_or_zeros) for matrix in wiring.head]
    head = list(zip(layers, activations.after, strict=True))
    if activations.before != "linear" or pooling == "cell":
        size = width = wiring.head[0].inputs
        if pooling == "cell":
            width = sum(level.directions[0].width for level in wiring.levels)
        same = Dense(np.eye(size, width, width - size, np.float32), np.zeros(size, np.float32))
        head.insert(0, (same, activations.before))
    return head


def _decide(
    contents: Contents,
    options: ModelOptions,
    head: list[HeadLayer],
    activations: Activations,
    feeding: Feeding,
) -> tuple[Decision, list[Assumption]]:
    """A lone sigmoid is taken off the head: the threshold on its logit is more exact."""
    outputs = len(head[-1][0].weight)
    ends_in_sigmoid = head[-1][1] == "sigmoid" and not activations.softmax
    if outputs == 1 and activations.softmax:
        raise InputError("it takes the softmax of one output, which is always 1. Check the model.")
    if ends_in_sigmoid and outputs == 1:
        head[-1] = (head[-1][0], "linear")
    if ends_in_sigmoid or activations.softmax:
        known = "probabilities" if head[-1][1] == "sigmoid" and ends_in_sigmoid else "logits"
        options = replace(options, scores=known)
    return decide(outputs, options.scores == "probabilities", options, contents.beside, feeding)


def _may_predict(contents: Contents, options: ModelOptions, outputs: int) -> bool:
    """Whether nothing says that the outputs are classes."""
    return options.classes is None and saved_classes(contents.beside, outputs) is None


def _describe(
    contents: Contents,
    wiring: Wiring,
    inputs: Inputs,
    levels: list[tuple[Layer, ...]],
    pooling: str,
    head: list[HeadLayer],
) -> dict[str, str]:
    entry = f"{inputs.rows:,} one-hot columns"
    if not inputs.one_hot:
        name = wiring.entry.name if wiring.entry else "--embedding"
        entry = f"{inputs.rows:,} rows of {wiring.blocks[0].inputs} ({name})"
    layers = []
    for level, built in zip(wiring.levels, levels, strict=False):
        layer, cell = level.directions[0], built[0].cell
        text = f"{cell.upper() if layer.gates > 1 else f'Elman ({cell})'} of {layer.units}"
        text += f" projected to {layer.size}" * (layer.projection is not None)
        layers.append("bidirectional " * (len(level.directions) - 1) + text)
    sizes = [f"{len(d.weight)}{f' {after}' * (after != 'linear')}" for d, after in head]
    if len(head) > len(wiring.head):
        sizes[:1] = [head[0][1]] * (head[0][1] != "linear")
    return {
        "holds": contents.container,
        "input": entry,
        "layers": f"{', '.join(layers)} ({listing([b.name or '.' for b in wiring.blocks])})",
        "start": f"learned ({listing(list(wiring.start_states.names))})"
        if wiring.start_states
        else "zeros",
        "head": f"{pooling} state to {' to '.join(sizes)} "
        f"({listing([matrix.name for matrix in wiring.head])})",
    }
