import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from subprocess import PIPE

import distributed
import psutil
import pytest

from rnn2fsa.errors import InputError
from rnn2fsa.sweeps import cluster, performing
from rnn2fsa.sweeps.inputs import code_input, data_input, file_input
from rnn2fsa.sweeps.jobs import RECORD, kept_result
from rnn2fsa.sweeps.running import run_jobs
from rnn2fsa.sweeps.workers import Processes, workers_for
from tests.sweeps.toys import jobs_for

SAMPLE = Path(__file__).parents[1] / "samples" / "job-1.json"
TEXTS = ("fatal", "one", "unlucky", "bad", "bug", "two", "three")


def local_cluster(**settings):
    return distributed.LocalCluster(
        host="127.0.0.1",
        protocol="tcp",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        threads_per_worker=1,
        silence_logs=100,
        **settings,
    )


def ran(jobs, workers):
    with closing(workers):
        return {folder.name: done for folder, done in run_jobs(jobs, workers, print).items()}


def check_each_trouble_costs_its_own_row(done, folder, is_copy):
    for text in ("one", "two", "three", "unlucky"):
        assert done[text].result == {"text": text.upper(), "is_copy": is_copy}
        assert (folder / text / "loud.txt").read_text() == text.upper()
    assert "died twice" in done["fatal"].error
    assert done["bad"].error == f"{folder / 'bad.txt'} is bad."
    assert done["bug"].error == "KeyError: 'bug'"


@pytest.mark.parametrize("count", [1, 2])
def test_processes_survive_deaths_and_errors(tmp_path, count):
    done = ran(jobs_for(tmp_path, *TEXTS), Processes(count))
    check_each_trouble_costs_its_own_row(done, tmp_path, is_copy=False)


def test_a_cluster_survives_deaths_and_errors(tmp_path):
    with local_cluster(n_workers=2) as own:
        done = ran(jobs_for(tmp_path, *TEXTS), workers_for(None, own.scheduler_address))
    check_each_trouble_costs_its_own_row(done, tmp_path, is_copy=True)


def test_a_cluster_gives_the_rows_that_processes_give(cli, save_model):
    models = save_model("a.pt", "has a 1"), save_model("b.pt", "none")

    def rows(*flags):
        printed = cli("extract", *models, "--max-queries", 3000, "--json", *flags).stdout
        return [row | {"seconds": 0, "run": ""} for row in json.loads(printed)["rows"]]

    with local_cluster(n_workers=2, processes=False) as own:
        remote = rows("--scheduler", own.scheduler_address, "--run", "remote")
    assert [row["states"] for row in remote] == [2, 1]
    assert remote == rows("--jobs", 1, "--run", "local")


def test_a_cluster_without_workers_or_with_another_version_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "WORKERLESS_SECONDS", 0.1)
    monkeypatch.setattr(cluster, "VERSION", "99")
    for count, message in ((0, "no worker"), (1, "Install version 99 there")):
        own = local_cluster(n_workers=count, processes=False)
        with own, pytest.raises(InputError, match=message):
            ran(jobs_for(tmp_path, "one"), workers_for(None, own.scheduler_address))


def test_a_scheduler_that_does_not_answer_is_named(cli, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        result = cli("extract", "a.pt", "b.pt", "--scheduler", address)
    assert result.exit_code == 2 and f"No Dask scheduler answers at {address}" in result.stderr


def test_the_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = cli("extract", "a.pt", "b.pt", "--scheduler", "")
    assert result.exit_code == 2 and "pip install 'rnn2fsa[dask]'" in result.stderr


def test_too_much_to_send_costs_one_row(tmp_path, elsewhere, monkeypatch):
    monkeypatch.setattr(performing, "MAX_SENT_BYTES", 4)
    done = ran(jobs_for(tmp_path, "three", "one"), elsewhere)
    assert "the most that is sent" in done["three"].error and done["one"].result


def test_only_a_whole_record_is_skipped(tmp_path, elsewhere):
    jobs = jobs_for(tmp_path, "whole", "cut", "short", "bad")
    ran(jobs, elsewhere)
    (tmp_path / "cut" / RECORD).write_text('{"format": 1, "ke')
    (tmp_path / "short" / "loud.txt").unlink()
    again = ran(jobs, elsewhere)
    assert [name for name, done in again.items() if done.was_kept] == ["whole"]
    assert elsewhere.started == 4 + 3 and again["cut"].result and again["short"].result


def test_the_stored_record_opens(tmp_path):
    shutil.copy(SAMPLE, tmp_path / RECORD)
    key = json.loads(SAMPLE.read_text())["key"]
    (tmp_path / "extraction.npz").touch()
    assert kept_result(tmp_path, key)["kind"] == "dfa"
    assert kept_result(tmp_path, "another") is None


def test_an_input_has_the_files_that_its_reader_opens():
    for name in ("a.gold", "a.text", "sub/b.txt", ".git/c", "out/results.json", "unused.py"):
        (path := Path("data", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("x")
    Path("data/own.py").write_text("import json, helper")
    Path("data/helper.py").write_text("")
    assert file_input("data/a.gold").files == ("a.gold", "a.text")
    assert code_input("data/own.py:load").files == ("helper.py", "own.py")
    assert code_input("data/own.py:Net(2, name='a:b')").files == ("helper.py", "own.py")
    assert code_input("json:loads").files == ()
    everything = ("a.gold", "a.text", "helper.py", "own.py", "sub/b.txt", "unused.py")
    assert data_input("data", Path("data/out")).files == everything


def test_an_onnx_model_has_its_external_weights():
    import numpy as np
    import onnx

    weights = onnx.numpy_helper.from_array(np.ones(1000, np.float32), "w")
    model = onnx.helper.make_model(onnx.helper.make_graph([], "g", [], [], [weights]))
    onnx.save(model, "m.onnx", save_as_external_data=True, location="weights.bin")
    assert file_input("m.onnx").files == ("m.onnx", "weights.bin")


def test_a_killed_sweep_leaves_no_worker():
    code = (
        "from pathlib import Path; from tests.sweeps.toys import jobs_for;"
        "from rnn2fsa.sweeps import running, workers;"
        "running.run_jobs(jobs_for(Path(), 'endless'), workers.Processes(1), lambda *_: None)"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    with subprocess.Popen([sys.executable, "-c", code], stderr=PIPE, env=environment) as sweep:
        worker = psutil.Process(int(sweep.stderr.readline()))
        sweep.kill()
        try:
            sweep.communicate(timeout=30)  # which ends once no process holds the pipe
        except subprocess.TimeoutExpired:
            worker.kill()
            raise
