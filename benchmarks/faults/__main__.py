"""Starts a sandbox and a small disk, makes the run, and exits 1 if any job came to harm."""

import os
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import click

import jsdl_lrms
from jsdl_lrms import Client
from jsdl_lrms.testing import Sandbox

from .run import Run
from .tally import tally
from .troubles import DISK, write_stand_ins
from .work import ARRAY_SIZE, LEDGER, Document

_SITE = f"""backend = "slurm"
max_array_size = {ARRAY_SIZE}
file_lag = 2
templates = "templates"
"""
# A job that found the disk full has left no trace, so only Slurm can tell that it never started.
_SETTINGS = ("MinJobAge=3600",)
_BYTES_A_SUBMISSION = 2**17


@click.command()
@click.option("--submissions", default=1000)
@click.option("--seed", default=1)
@click.option("--timeout", default=5, help="The seconds that a command of Slurm's may take.")
@click.option("--without-claims", is_flag=True, help="Let twins run, to see that the run can fail.")
@click.option("--in-namespace", is_flag=True, hidden=True)
def main(submissions: int, seed: int, timeout: int, without_claims: bool, in_namespace: bool) -> None:
    if not in_namespace:
        rights = ["--map-current-user", "--keep-caps"] if os.getuid() else []
        os.execvp("unshare", ["unshare", "--mount", *rights, *sys.orig_argv, "--in-namespace"])
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        _furnish(timeout, without_claims)
        size = f"size={(submissions + 100) * _BYTES_A_SUBMISSION}"
        subprocess.run(["mount", "--types=tmpfs", f"--options={size}", "small", DISK], check=True)
        try:
            harms = _judged_run(submissions, seed)
        finally:
            subprocess.run(["umount", "--lazy", DISK], check=True)
    for harm, numbers in harms.items():
        if numbers:
            print(f"{harm}: the applications {numbers}")
    print(f"{submissions:,} submissions,", ", ".join(f"{len(each)} {harm}" for harm, each in harms.items()))
    sys.exit(any(harms.values()))


def _furnish(timeout: int, without_claims: bool) -> None:
    DISK.mkdir()
    Path(LEDGER).touch()
    Path("site.toml").write_text(f"{_SITE}command_timeout = {timeout}\n")
    Path("templates/runtime").mkdir(parents=True)
    if without_claims:
        claim = Path(jsdl_lrms.__file__).with_name("templates").joinpath("runtime/record.sh").read_text()
        Path("templates/runtime/record.sh").write_text(claim.replace("exit 75", ""))
    write_stand_ins()


def _judged_run(submissions: int, seed: int) -> dict[str, list[int]]:
    with Sandbox.start(cpus=[8], settings=_SETTINGS) as sandbox:
        os.environ.update(sandbox.environment)
        client = Client(site="./site.toml", home=DISK / "store")
        # Every call is forked from here, and would else import and compile all this again.
        for numbers in (range(1), range(2)):
            client.script(Document(numbers, has_key=False).job())
        client.submit_many([])
        run = Run(sandbox, client, seed)
        run.submit(submissions)
        listed = run.finish()
    ran = list(map(int, Path(LEDGER).read_text().split()))
    for name, times in [*sorted(run.met.items()), ("applications run", len(ran))]:
        print(f"{times:6,} {name}")
    harms = tally(run.documents, ran, listed)
    harmed = {str(number) for numbers in harms.values() for number in numbers}
    for status in [each for each in listed if each.name in harmed][:20]:
        print(status.name, status.id, status.state, status.reason, status.exit_code, status.message)
    return harms


if __name__ == "__main__":
    main()
