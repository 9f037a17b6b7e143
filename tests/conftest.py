import gc
import logging
import os
import signal
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from rnn2fsa.cli.main import main

gc.set_threshold(10_000)  # as the program does
os.environ.setdefault("OMP_NUM_THREADS", "1")  # each of pytest's workers has one core
# A shell starts a background job with Ctrl-C ignored, and some tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
# Whichever test came first would find the notice about compiling in its output.
logging.getLogger("rnn2fsa.compiler").disabled = True


@pytest.fixture(scope="session")
def shared():
    """Other people's networks and files, which lie beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("../shared is absent")
    return folder


@pytest.fixture
def cli():
    """Run a command in this process. A traceback fails the test."""

    def run(*arguments):
        return CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False)

    return run
