"""Starts a sandbox and a small disk, makes the run, and exits 1 if any job came to harm."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from pathlib import Path

import click

import jsdl_lrms
from jsdl_lrms import Client
from jsdl_lrms.testing import Sandbox

from .routes import ROUTES
from .run import Run
from .tally import tally
from .troubles import BACKLOG, DISK
from .work import ARRAY_SIZE, LEDGER, RESULTS, STAGING, documents

_SITE = {"backend": "slurm", "max_array_size": ARRAY_SIZE, "file_lag": 2, "templates": "templates"}
# A job that found the disk full has left no trace, so only Slurm can tell that it never started.
_SETTINGS = ("MinJobAge=3600",)
_BYTES_A_SUBMISSION = 2**18


@click.command()
@click.option("--through", type=click.Choice(list(ROUTES)), multiple=True, default=list(ROUTES))
@click.option("--submissions", default=300, help="For each way to reach Slurm.")
@click.option("--seed", default=1)
@click.option("--timeout", default=5, help="The seconds that a request to Slurm may take.")
@click.option("--without-claims", is_flag=True, help="Let duplicates run, to see that the run can fail.")
@click.option("--in-namespace", is_flag=True, hidden=True)
def main(
    through: list[str], submissions: int, seed: int, timeout: int, without_claims: bool, in_namespace: bool
) -> None:
    if not in_namespace:
        rights = ["--map-current-user", "--keep-caps"] if os.getuid() else []
        os.execvp("unshare", ["unshare", "--mount", *rights, *sys.orig_argv, "--in-namespace"])
    is_harmed = False
    for route in through:
        with _folder_with_disk(submissions):
            _write_templates(without_claims)
            harms = _judged_run(route, submissions, seed, timeout)
        for harm, jobs in harms.items():
            if jobs:
                print(f"{harm}: {jobs}")
        counts = (f"{len(jobs)} {harm}" for harm, jobs in harms.items())
        print(f"{route}: {submissions:,} submissions", *counts, sep=", ", flush=True)
        is_harmed |= any(harms.values())
    sys.exit(is_harmed)


@contextmanager
def _folder_with_disk(submissions: int) -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        DISK.mkdir()
        BACKLOG.mkdir()
        # Over ssh, root's jobs are another user's.
        for path in (LEDGER, RESULTS):
            path.touch()
            path.chmod(0o666)
        BACKLOG.chmod(0o777)
        Path.cwd().chmod(0o755)
        size = f"size={(submissions + 100) * _BYTES_A_SUBMISSION}"
        subprocess.run(["mount", "--types=tmpfs", f"--options={size}", "small", DISK], check=True)
        try:
            yield
        finally:
            subprocess.run(["umount", "--lazy", DISK], check=True)


def _write_templates(without_claims: bool) -> None:
    Path("templates/runtime").mkdir(parents=True)
    if without_claims:
        claim = Path(jsdl_lrms.__file__).with_name("templates").joinpath("runtime/record.sh").read_text()
        Path("templates/runtime/record.sh").write_text(claim.replace("exit 75", ""))


def _judged_run(through: str, submissions: int, seed: int, timeout: int) -> Mapping[str, list]:
    with Sandbox.start(cpus=[8], settings=_SETTINGS, rest=through == "slurmrestd") as sandbox:
        os.environ.update(sandbox.environment)
        route = ROUTES[through](sandbox)
        with route.opened() as settings, _client(settings | {"command_timeout": timeout}) as client:
            run = Run(sandbox, route, client, seed)
            run.submit(submissions)
            listed, queued = run.finish()
    ran, sent = (list(map(int, path.read_text().split())) for path in (LEDGER, RESULTS))
    for name, times in [
        *sorted(run.met.items()),
        ("applications run", len(ran)),
        ("results sent", len(sent)),
    ]:
        print(f"{times:6,} {name}")
    harms = tally(run.documents, ran, listed, sent)
    harmed = {str(number) for numbers in harms.values() for number in numbers}
    for status in [each for each in listed if each.name in harmed][:20]:
        print(status.name, status.id, status.state, status.reason, status.exit_code, status.message)
    return harms | {"left in the queue": queued}


def _client(settings: Mapping[str, object]) -> Client:
    lines = "".join(f"{name} = {json.dumps(value)}\n" for name, value in (_SITE | settings).items())
    Path("site.toml").write_text(lines + STAGING.format(results=RESULTS.absolute()))
    client = Client(site="./site.toml", home=DISK / "store")
    # Every call is forked from here, and would else import, compile and ask all this again.
    for kind in ("single", "sweep", "flow"):
        list(client.prepare(documents(kind, 0, has_key=False)[0].job()).scripts())
    client.submit_many([])
    client.backend.environment()
    client.backend.cluster()
    return client


if __name__ == "__main__":
    main()
