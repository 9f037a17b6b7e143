import os
from pathlib import Path

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]
# What each must print.
SHOWN = {
    "first_extraction": "the training language: True",
    "your_own_model": "the training language: True",
    "your_own_cell": "its answer for 2,001 ones",
    "verify_and_repair": "verdict: differs",
    "agreement": "better than the last noun: True",
    "neural_memory": "] push 0, pop 1",
    "testing_with_grammars": "differ on '([)]'",
}


@pytest.fixture(scope="module")
def kernel():
    """One for all the notebooks, since each new one would import torch."""
    variables = {"PYTHONPATH": str(ROOT), "RNN2FSA_PRESET": "smoke"}
    manager, client = start_new_kernel(env=os.environ | variables)
    yield manager, client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_shows_what_it_says(path, tmp_path, kernel):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    afresh = f"%reset -f\n__import__('os').chdir({str(tmp_path)!r})"
    notebook.cells.insert(0, nbformat.v4.new_code_cell(afresh))
    runner = NotebookClient(notebook, km=kernel[0], timeout=600)
    runner.kc = kernel[1]
    runner.execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    printed = "".join(output.get("text", "") for output in outputs)
    assert SHOWN[path.stem] in printed and "Traceback" not in printed
