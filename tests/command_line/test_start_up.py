"""A command loads and compiles only what it needs, and no time limit pays for that."""

import logging
import runpy
import signal
import subprocess
import sys
import time
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.core import caching, event

from rnn2fsa import Budget, Meter, clock

LOOP = """
from rnn2fsa.jit import compiled, helper

@helper
def twice(number):
    return 2 * number

@compiled("i8(i8[::1])")
def last_twice(numbers):
    return twice(numbers[-1])
"""


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("--help", "extract"),
        ("run tomita3 0101", "reject"),
        ("compare tomita1 tomita2", "differ"),
        ("extract missing.pt", "Cannot read"),
        ("verify README.md --against tomita9", "No grammar"),
        ("train missing.csv -o new.pt", "no file"),
    ],
)
def test_a_light_command_imports_nothing_heavy(line, printed):
    code = (
        "import sys; from rnn2fsa.cli.main import main; main(standalone_mode=False);"
        "print('loaded', *sorted({'torch', 'numba', 'z3', 'matplotlib'} & set(sys.modules)))"
    )
    command, root = [sys.executable, "-c", code, *line.split()], Path(__file__).parents[2]
    output = subprocess.check_output(command, text=True, stderr=subprocess.STDOUT, cwd=root)
    assert printed in output and output.endswith("loaded\n")


@pytest.fixture
def run_afresh(tmp_path, monkeypatch, caplog):
    """Runs the loop as a new process would, and returns the notices."""
    (tmp_path / "fresh_loop.py").write_text(LOOP)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(logging.getLogger("rnn2fsa.compiler"), "disabled", False)
    caplog.set_level(logging.INFO, "rnn2fsa")

    def run():
        caplog.clear()
        assert runpy.run_module("fresh_loop", run_name=__name__)["last_twice"](np.arange(4)) == 6
        return caplog.text

    return run


def test_a_loop_is_compiled_once_and_again_if_its_cache_is_damaged(run_afresh, tmp_path):
    for pattern in ("*.nbc", "*.nbi"):
        assert "Compiling" in run_afresh()
        assert not run_afresh()
        next(tmp_path.rglob(pattern)).write_bytes(b"cut")
    assert "Compiling" in run_afresh()
    assert not run_afresh()


def test_a_loop_runs_where_no_folder_can_hold_a_cache(run_afresh, monkeypatch):
    monkeypatch.setattr(caching.CacheImpl, "_locator_classes", [])
    assert "NUMBA_CACHE_DIR" in run_afresh()


class WhileCompiling(event.Listener):
    def __init__(self, action):
        self.action = action

    def on_start(self, _):
        self.action()

    def on_end(self, _):
        pass


def test_the_clock_stands_still_while_compiling(run_afresh):
    readings = []
    with event.install_listener(
        "numba:run_pass", WhileCompiling(lambda: readings.append(clock.now()))
    ):
        run_afresh()
    assert len(readings) > 10 and len(set(readings)) == 1


def test_a_meter_does_not_count_stopped_time():
    meter, began = Meter(Budget(seconds=60)), time.perf_counter()
    with clock.stopped(), clock.stopped():
        time.sleep(0.05)
    assert 0 < meter.seconds < time.perf_counter() - began - 0.04


def test_an_interrupt_waits_for_the_compiler(run_afresh):
    interrupting = WhileCompiling(lambda: signal.raise_signal(signal.SIGINT))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with event.install_listener("numba:compile", interrupting), pytest.raises(KeyboardInterrupt):
        run_afresh()
    signal.signal(signal.SIGINT, before)
    assert not run_afresh()
