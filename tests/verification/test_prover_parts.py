import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rnn2fsa.search.outliers import Outliers
from rnn2fsa.verification.checker.certificate import NOWHERE
from rnn2fsa.verification.prover.blame import blame
from rnn2fsa.verification.prover.partition import move_to_nearest


@given(st.integers(0, 1000), st.integers(1, 300), st.integers(1, 4), st.booleans())
def test_a_band_of_centres_holds_the_nearest(seed, count, width, guesses_well):
    rng = np.random.default_rng(seed)
    centres, found = rng.standard_normal((count, width)), rng.integers(count, size=400)
    points = centres[found] + rng.standard_normal((400, width)) * (0.05 if guesses_well else 2)
    list(move_to_nearest(found, points, centres))
    distances = np.linalg.norm(points[:, None] - centres, axis=2)
    np.testing.assert_allclose(distances[np.arange(400), found], distances.min(axis=1), atol=1e-7)


def test_blame_flows_back_to_the_source_of_a_large_region():
    """Regions 1 and 2 are alike, but only 1 leads to the large image."""
    targets = np.array([[1, 2], [3, NOWHERE], [4, NOWHERE], [3, NOWHERE], [4, NOWHERE]])
    sizes = np.array([[1, 1], [9, 0], [1, 0], [1, 0], [1, 0]], float)
    blamed = blame(targets, sizes)
    assert blamed[1] > 2 * blamed[2] > 0
    assert np.isfinite(blame(targets, np.full_like(sizes, np.nan))).all()


def test_a_small_step_in_a_new_direction_is_the_greatest_outlier():
    rng = np.random.default_rng(0)
    choose, states, gaps = Outliers(3, rng), np.zeros(200, int), np.ones(200)
    usual = rng.uniform(-1, 1, (200, 3)) * [1, 1, 0]
    for _ in range(5):
        choose(usual, states, gaps, 50)
    drifted = np.vstack([usual[:-1], [0, 0, 0.1]])
    assert choose(drifted, states, gaps, 50)[0] == 199
