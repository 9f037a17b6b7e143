import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from rnn2fsa.automata.machines import DFA
from rnn2fsa.budget import Budget, Meter
from rnn2fsa.errors import InputError
from rnn2fsa.verification.checker import check as checker
from rnn2fsa.verification.checker.bounds import fingerprint
from rnn2fsa.verification.checker.certificate import Certificate, load_certificate
from rnn2fsa.verification.checker.claim import Claim
from rnn2fsa.verification.prover.prove import prove
from rnn2fsa.workflows.verify import check
from tests.verification.handmade import EVEN_ONES, EVERYTHING, copy_of, one_layer, time_bomb

SAMPLE = Path(__file__).parents[1] / "samples" / "certificate-1.npz"


def rotation(turn=0.625):
    hidden = [[turn, -turn], [turn, turn]]
    return one_layer("tanh", [[0.01, -0.01], [0, 0]], hidden, [0, 0], [[1, 0], [0, 0]], [0, 0.3])


@pytest.fixture(scope="module", params=["boxes", "ellipsoids"])
def proved(request):
    boxes = request.param == "boxes"
    network, dfa = (copy_of(EVEN_ONES, "lstm"), EVEN_ONES) if boxes else (rotation(), EVERYTHING)
    certificate = prove(network, dfa, Meter(Budget(queries=5000)))
    assert certificate.invariant.regions.has_ellipsoids != boxes
    return network, certificate


def changed(certificate, **changes):
    """Each change is a function of the old array."""
    invariant = certificate.invariant
    regions = invariant.regions
    for name, change in changes.items():
        if hasattr(regions, name):
            regions = replace(regions, **{name: change(getattr(regions, name))})
        else:
            invariant = replace(invariant, **{name: change(getattr(invariant, name))})
    return replace(certificate, invariant=replace(invariant, regions=regions))


def test_a_saved_certificate_is_confirmed(proved, tmp_path):
    network, certificate = proved
    certificate.save(tmp_path / "proof")
    assert check(network, tmp_path / "proof")
    assert load_certificate(tmp_path / "proof").claim == certificate.claim


def test_the_sample_of_format_2_is_confirmed():
    checked = check(copy_of(EVEN_ONES, "lstm"), SAMPLE.with_name("certificate-2.npz"))
    assert checked and checked.claim.only == "false-accepts"


def test_the_sample_of_format_1_is_confirmed():
    assert check(rotation(), SAMPLE)


@pytest.mark.parametrize(
    ("changes", "objection"),
    [
        ({"low": lambda a: a + (np.arange(len(a)) == 0)[:, None]}, "misses the start"),
        ({"high": lambda a: a - 0.05 * (np.arange(len(a)) > 0)[:, None]}, "lead out"),
        (
            {"low": lambda a: a - 9, "high": lambda a: a + 9, "axes": lambda a: 1e9 * a},
            "wrong answer",
        ),
        ({"low": lambda a: a * np.nan}, "do not fit"),
        ({"high": lambda a: a + np.inf}, "do not fit"),
        ({"centres": lambda a: a[:, 1:]}, "do not fit"),
        ({"targets": lambda a: a + len(a)}, "do not fit"),
        ({"targets": lambda a: a[:0]}, "do not fit"),
        ({"targets": lambda a: a * 0 - 1}, "leaves out some words"),
        ({"targets": lambda a: a * 0}, "automaton|no word leads"),
    ],
)
def test_a_damaged_invariant_is_rejected(proved, changes, objection):
    network, certificate = proved
    found = check(network, changed(certificate, **changes)).objection
    assert any(part in found for part in objection.split("|"))


@pytest.mark.parametrize(
    "changes",
    [
        {"axes": lambda a: 0.5 * a},
        {"axes": lambda a: 0 * a},
        {"centres": lambda a: a + 0.05 * (np.arange(len(a)) > 0)[:, None]},
        {"shares": lambda a: -a},
        {"shares": lambda a: a * np.nan},
        {"shares": lambda a: a[:, :, 1:]},
        {"shares": lambda a: a * 0 + 1, "axes": lambda a: 0.99 * a},
    ],
)
def test_a_damaged_ellipsoid_is_rejected(changes):
    assert not check(rotation(), changed(load_certificate(SAMPLE), **changes))


def test_another_networks_certificate_is_rejected_even_with_a_forged_fingerprint():
    certificate, other = load_certificate(SAMPLE), rotation(0.75)
    assert "other weights" in check(other, certificate).objection
    assert "lead out" in check(other, replace(certificate, network=fingerprint(other))).objection


def test_another_automaton_is_rejected(proved):
    network, certificate = proved
    for other in ~certificate.claim.automaton, DFA("01", [[1, 0], [0, 1]], [True, False]):
        assert not check(network, replace(certificate, claim=Claim(automaton=other)))


def test_a_certificate_with_no_invariant_is_checked_by_running_its_words():
    network = time_bomb("relu", 5)

    def up_to(length):
        return Certificate(
            Claim(automaton=EVERYTHING, max_length=length), fingerprint(network), None
        )

    assert check(network, up_to(4))
    assert "wrong answer" in check(network, up_to(5)).objection
    assert not check(network, up_to(None))


@pytest.mark.parametrize("bias", [0, -1e-8, np.nan])
def test_running_words_proves_nothing_of_ties_and_nan(bias):
    network = one_layer("tanh", [[0, 0]], [[0]], [0], [[0], [0]], [0, 0])
    network.weights.head[0].bias[0] = -bias
    claim = Claim(automaton=~EVERYTHING, max_length=2)
    assert "tie" in check(network, Certificate(claim, fingerprint(network), None)).objection


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-40], lambda b: b[:90] + b"????" + b[94:], lambda b: b"{}"]
)
def test_a_damaged_file_is_refused(damage, tmp_path):
    (tmp_path / "proof").write_bytes(damage(SAMPLE.read_bytes()))
    with pytest.raises(InputError, match="is no certificate, or is damaged"):
        load_certificate(tmp_path / "proof")


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ({"format": 3}, "Upgrade"),
        ({"max_length": -1}, "greatest length"),
        ({"ignore_empty": 5}, "damaged"),
    ],
)
def test_a_strange_header_is_refused(header, message, tmp_path):
    arrays = dict(np.load(SAMPLE))
    text = json.dumps(json.loads(arrays["certificate"].tobytes()) | header)
    np.savez(
        tmp_path / "proof.npz", **arrays | {"certificate": np.frombuffer(text.encode(), np.uint8)}
    )
    with pytest.raises(InputError, match=message):
        load_certificate(tmp_path / "proof.npz")


def test_the_checker_imports_no_search_code():
    sources = "".join(path.read_text() for path in Path(checker.__file__).parent.glob("*.py"))
    assert set(re.findall(r"rnn2fsa\.verification\W+(\w+)", sources)) == {"checker"}
    assert "rnn2fsa.search" not in sources
