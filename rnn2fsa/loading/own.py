"""Models that describe themselves: our checkpoints, and `Model` objects."""

from dataclasses import replace
from typing import Any

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.machines import Output
from rnn2fsa.errors import InputError
from rnn2fsa.loading.files.containers import find_contents
from rnn2fsa.loading.files.vocabulary import given_symbols
from rnn2fsa.loading.inference.decisions import Decision, decide
from rnn2fsa.loading.inference.reading import Reading, read_contents
from rnn2fsa.loading.live.forwards import ForwardModel
from rnn2fsa.loading.options import Assumption, ModelOptions, flag
from rnn2fsa.networks.checkpoint import network_from_checkpoint
from rnn2fsa.networks.padded import PaddedNetwork, Unpadded, padded_like
from rnn2fsa.networks.protocol import ACCEPTOR, Model
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from rnn2fsa.networks.recurrent.weights import DecisionLayer
from rnn2fsa.networks.text.corpus_summary import CorpusSummary
from rnn2fsa.networks.text.pairs import FixedText, PairModel, unknown_words
from rnn2fsa.networks.text.sentence_network import SentenceNetwork
from rnn2fsa.networks.traced.network import TracedNetwork

_OF_ANSWERS = {"threshold", "accept", "classes"}


def read_checkpoint(saved: Any, options: ModelOptions) -> Reading:
    network = network_from_checkpoint(saved, device=options.device)
    settings = dict(saved["architecture"])
    name = settings.pop("name")
    if name != "classifier" or not isinstance(network, RecurrentNetwork):
        reading = read_model(network, options)
        found = {
            "holds": f"rnn2fsa checkpoint: {name}",
            "settings": ", ".join(f"{k} {v}" for k, v in settings.items() if type(v) is not list),
        }
        if isinstance(network, TracedNetwork):
            reading = replace(reading, contents=find_contents(saved, "torch", "state_dict"))
        notes = [Assumption(text) for text in network.assumptions]
        return replace(reading, found=found, assumptions=notes + reading.assumptions)
    contents = find_contents(saved, "torch", "state_dict")
    cell = network.weights.layers[0].cell
    known = ModelOptions(
        alphabet=network.alphabet,
        classes=network.classes,
        nonlinearity=None if cell in ("gru", "lstm") else cell,
    )
    layout = read_contents(contents, known, None)
    found = layout.found | {"holds": "rnn2fsa checkpoint"}
    return replace(
        read_model(network, options), found=found, contents=contents, wiring=layout.wiring
    )


def read_model(model: Model, options: ModelOptions) -> Reading:
    """Only a recurrent network's symbols, classes, threshold and device can be changed."""
    if isinstance(model, PairModel):
        return _read_pair_model(model, options)
    if isinstance(model, PaddedNetwork):
        inner = read_model(model.network, options)
        assert isinstance(inner.model, Unpadded)
        return replace(inner, model=padded_like(model, inner.model))
    given = options.given()
    given.pop("code", None)
    if "alphabet" in given and _symbols(options) == list(model.alphabet):
        del given["alphabet"]
    if not isinstance(model, RecurrentNetwork):
        given.pop("device", None)
    elif all(x.gates > 1 or x.cell == options.nonlinearity for x in model.weights.layers):
        given.pop("nonlinearity", None)
    if not given:
        return Reading(model, [], Decision(model.classes), {"holds": type(model).__name__})
    fixed = [name for name in given if name not in {"alphabet", "device", *_OF_ANSWERS}]
    if fixed or not isinstance(model, Unpadded):
        raise InputError(f"it records how it is run. Leave out {flag((fixed or [*given])[0])}.")

    alphabet = _symbols(options) if "alphabet" in given else model.alphabet
    if len(alphabet) != len(model.alphabet):
        raise InputError(
            f"it has {len(model.alphabet)} input symbols but --alphabet lists {len(alphabet)}. "
            f"Leave it out, or give a name for each of {model.alphabet.listing()}."
        )
    if isinstance(model, TracedNetwork):
        return _read_traced(model, Alphabet(alphabet), options)
    weights, decision = model.weights, Decision(model.classes)
    options = _with_earlier_decision(options, weights.decision, model.classes)
    if given.keys() & _OF_ANSWERS:
        last = weights.deciding_by(None).head[-1]
        probabilities = last.activation == "sigmoid" or bool(
            weights.decision and weights.decision.on_probabilities
        )
        decision, _ = decide(len(last.weight), probabilities, options, {})
        weights = weights.deciding_by(decision.fold)
    reference = model.reference
    if isinstance(reference, ForwardModel):
        reference = reference.answering(Alphabet(alphabet), options)
    network = replace(
        model,
        weights=weights,
        alphabet=Alphabet(alphabet),
        classes=decision.classes,
        device=options.device,
        reference=reference,
    )
    if "alphabet" in given and isinstance(network, SentenceNetwork):  # its words are renamed
        network = replace(network, text=CorpusSummary())
    return Reading(network, [], decision, {"holds": type(model).__name__})


def _read_traced(model: TracedNetwork, alphabet: Alphabet, options: ModelOptions) -> Reading:
    options, own = _with_earlier_decision(options, model.decision, model.classes), model.reference
    probabilities = isinstance(own, ForwardModel) and own.gives_probabilities
    decision, _ = decide(model.own_graph.scores.shape[0], probabilities, options, {})
    network = replace(
        model,
        alphabet=alphabet,
        classes=decision.classes,
        decision=decision.fold,
        reference=own.answering(alphabet, options) if isinstance(own, ForwardModel) else None,
    )
    return Reading(network, [], decision, {"holds": type(model).__name__})


def _with_earlier_decision(
    options: ModelOptions, earlier: DecisionLayer | None, classes: tuple[Output, ...]
) -> ModelOptions:
    """What was said when the model was first opened holds, unless it is said anew."""
    kept: dict[str, Any] = {} if classes == ACCEPTOR else {"classes": classes}
    if earlier:
        kept |= {"accept": earlier.accept, "threshold": earlier.threshold}
    return ModelOptions(**kept | options.given())


def _read_pair_model(model: PairModel, options: ModelOptions) -> Reading:
    """It is a classifier once one text is fixed, and the words of the other are listed."""
    if stray := sorted(options.given().keys() - {model.fixed_name, "alphabet", "code", "device"}):
        raise InputError(
            f"it reads a {model.fixed_name} and a {model.free_name}. Leave out {flag(stray[0])}."
        )
    text, found = getattr(options, model.fixed_name), {"holds": type(model).__name__}
    if text is None and options.alphabet is None:
        doubt = f"it reads two texts. {model.remedy}"
        return Reading(model, [], Decision(model.classes), found, doubt=doubt)
    if text is None or options.alphabet is None:
        raise InputError(f"it reads two texts. {model.remedy}")
    teacher = FixedText(model, text, Alphabet(_symbols(options)))
    notes = [Assumption(unknown_words(teacher.unknown))] if teacher.unknown else []
    return Reading(model.fastest(teacher), notes, Decision(teacher.classes), found)


def _symbols(options: ModelOptions) -> list[str]:
    names = given_symbols(options.alphabet)
    return list(names.values()) if isinstance(names, dict) else names
