"""The script from `--dry-run` of a job that would have control jobs."""

import subprocess

import pytest

from jsdl_lrms import Client, Refused

from ...support import until
from .support import job, on, on_slurm

HANDLED = job("echo tried; exit 1", on("node failure", "restart"), on("process failure", "restart"))


@on_slurm
def test_it_runs_alone_and_says_what_it_cannot_handle(client, home, caplog):
    script, log = client.script(HANDLED), home / "log"
    assert (script.count("#!/bin/bash"), "nothing can raise node failure" in caplog.text) == (1, True)
    subprocess.run(["sbatch", "-o", log], input=script, text=True, check=True)
    until(lambda: log.exists() and "exit code 1" in log.read_text(), 180)
    assert (log.read_text().count("tried"), "nothing can raise node failure" in log.read_text()) == (3, True)


def test_it_is_refused_under_strict():
    with pytest.raises(Refused, match="nothing can raise node failure"):
        Client("pbs").script(HANDLED, strict=True)
