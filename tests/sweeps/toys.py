"""Jobs that need no network, in a module that workers can import."""

import os
import signal
import time
from pathlib import Path

from rnn2fsa.errors import InputError
from rnn2fsa.sweeps.inputs import file_input
from rnn2fsa.sweeps.jobs import SweepJob


def shout(folder, locate, *, name):
    path = Path(locate(name))
    text = path.read_text()
    if text == "fatal":
        os.kill(os.getpid(), signal.SIGKILL)
    if text == "unlucky" and not (mark := Path(f"{name}.tried")).exists():
        mark.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    if text == "endless":
        print(os.getpid(), flush=True)
        time.sleep(600)
    if text == "bad":
        raise InputError(f"{path} is bad.")
    if text == "bug":
        raise KeyError(text)
    (folder / "loud.txt").write_text(text.upper())
    return {"text": text.upper(), "is_copy": str(path) != name}


def jobs_for(folder, *texts):
    jobs = {}
    for text in texts:
        (path := folder / f"{text}.txt").write_text(text)
        jobs[folder / text] = SweepJob(shout, {"name": str(path)}, (file_input(str(path)),))
    return jobs
