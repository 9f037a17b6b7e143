"""The runner, on a study so small that only the runner is tested."""

import json
import shutil
from pathlib import Path

import pytest
import torch

from rnn2fsa.experiments import catalogue
from rnn2fsa.experiments.protocol import Drawing, Plot, Results, Series
from rnn2fsa.experiments.runner import Case, Plan, Study
from rnn2fsa.languages.grammar import load_grammar
from rnn2fsa.networks.training.trainer import Schedule, seeded

STEPS = 4  # for each of a case's two networks


class Toy:
    def __init__(self):
        self.steps, self.stop_at, self.draws = 0, None, False

    def plan(self, setup):
        cases = [Case("fit", model, self.measure) for model in setup.models]
        return Plan(cases, lambda runs: Results(summary="Done.", runs=runs, tables=[]))

    def measure(self, trial):
        with seeded(trial.setup.seed):
            modules = [torch.nn.Linear(1, 1) for _ in range(2)]
        for module in modules:
            schedule = Schedule(steps=STEPS, rate=0.1, check_every=2)
            trial.fit(module, self.loss_of(module), lambda m=module: -m.bias.abs().item(), schedule)
        trial.save(module, {"name": "toy"}, "a", [0])
        if self.draws:
            self.draw(trial)
        return {"accuracy": module.bias.item()}

    def draw(self, trial):
        series = [Series("s", range(2), [0.5, 1])]
        plot = Plot(name=f"{trial.name}-plot", caption="", x_label="", y_label="", series=series)
        trial.found.plots.append(plot)
        trial.found.drawings.append(Drawing(trial.name, "", load_grammar("tomita1").automaton))

    def loss_of(self, module):
        def loss(rng, step):
            if self.steps == self.stop_at:
                raise KeyboardInterrupt
            self.steps += 1
            return module(torch.tensor([rng.random()])).square().sum()

        return loss


@pytest.fixture
def toy(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    toy = Toy()
    study = Study(tasks=("fit",), models=("a", "b"), plan=toy.plan)
    monkeypatch.setattr(catalogue, "study_named", lambda name: study)
    return toy


@pytest.fixture
def run(cli, toy):
    return lambda *flags, folder="out": cli("experiment", "tagging", "-o", folder, *flags)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def accuracies(folder):
    runs = json.loads(Path(folder, "results.json").read_text())["runs"]
    return [run["accuracy"] for run in runs]


def test_no_finished_step_is_taken_again_after_an_interruption(run, toy):
    toy.stop_at = 3 * STEPS + 2  # halfway through the second network of the second case
    assert run().exit_code == 130
    toy.stop_at = None
    assert run().exit_code == 0 and toy.steps == 4 * STEPS
    run(folder="unbroken")
    assert accuracies("out") == accuracies("unbroken")
    assert not list(Path("out").rglob("*.unfinished"))


def test_a_rerun_changes_nothing_and_parts_join_into_one_table(run, toy):
    toy.draws = True
    run("--model", "a")
    toy.draws = False
    run("--model", "b"), run()
    before = contents("out")
    run()
    assert toy.steps == 4 * STEPS and len(accuracies("out")) == 2 and contents("out") == before


@pytest.mark.parametrize("change", ["data", "checkpoint", "record"])
def test_a_case_runs_again_if_what_it_rests_on_changed(run, toy, change):
    Path("text.txt").write_text("one")
    flags = "--model", "a", "--data", "."
    run(*flags), run(*flags)
    assert toy.steps == 2 * STEPS
    if change == "checkpoint":
        Path("out/fit-a.pt").unlink()
    else:
        Path("text.txt" if change == "data" else "out/.experiment/fit-a.json").write_text("[2]")
    assert run(*flags).exit_code == 0 and toy.steps == 4 * STEPS


def test_earlier_results_stay_in_the_folder(run):
    run("--model", "a")
    first = {name: Path("out", name).read_bytes() for name in ("results.json", "fit-a.pt")}
    assert str(Path("out/earlier/1")) in run("--model", "a", "--seed", 1).stdout
    assert {name: Path("out/earlier/1", name).read_bytes() for name in first} == first
    assert accuracies("out") != accuracies("out/earlier/1")


@pytest.mark.parametrize(
    "name", ["index.html", "results.json", "fit-b.pt", "fit-a.json", "fit-a-plot.svg"]
)
def test_a_file_of_the_users_is_never_replaced(run, toy, name):
    Path("out").mkdir()
    Path("out", name).write_text("mine")
    toy.draws = True
    refused = run()
    assert refused.exit_code == 2 and name in refused.stderr
    assert Path("out", name).read_text() == "mine"
    assert name.startswith("fit-a") or not toy.steps  # only a picture's name is known late


def test_an_edited_result_is_the_users(run):
    run("--model", "a")
    Path("out/index.html").write_text("mine")
    assert run("--model", "b").exit_code == 2 and Path("out/index.html").read_text() == "mine"


def test_a_sweep_leaves_the_users_table_alone(run):
    Path("out").mkdir()
    Path("out/results.csv").write_text("mine")
    assert "results.csv" in run("--seed", "0-1").stderr


def test_a_folder_of_the_first_release_is_taken_over(run, request):
    stored = request.config.rootpath / "tests/samples/results-1.json"
    Path("out").mkdir()
    shutil.copy(stored, "out/results.json")
    Path("out/index.html").write_text("its page")
    assert run("--model", "a").exit_code == 0
    assert Path("out/earlier/1/results.json").read_bytes() == stored.read_bytes()
    assert Path("out/earlier/1/index.html").read_text() == "its page"
