"""What planning, queueing and cancelling a large sweep take.

Planning and queueing are timed as whole commands, and each member has its own name, argument and output file.
Cancelling is timed as the call, with squeue and scancel.

Run as `python -m benchmarks.sweeps`. It starts a sandbox, and exits 1 if a target is missed.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path
from statistics import median
from uuid import uuid4

from jsdl_lrms import Client, load
from jsdl_lrms.testing import Sandbox
from tests.compile.sweeps.support import arguments, assign, loop, sweep, swept
from tests.support import document, posix

_SUBMIT = (str(Path(sys.executable).with_name("jsdl-submit")), "--backend=slurm", "--site=./site.toml")
_SMALL, _LARGE, _MAX_BYTES = 25_000, 100_000, 100 * 10**6
# Four times the members; quadratic growth would take sixteen times as long.
_MAX_GROWTH, _MAX_CANCEL_GROWTH = 5, 6
_CANCELLED = (12_500, 50_000)
_QUEUED, _BARE_CALLS, _ROUNDS = 10_000, 200, 3
# Nothing starts in a partition that is down, so that both sides measure submission alone.
_QUEUE = "PartitionName=parked Nodes=ALL State=DOWN"


def write_sweep(members: int) -> str:
    """Each member has its own name, argument and output file, which no earlier sweep has."""
    output = f"<posix:Output>out/N-{uuid4().hex}.txt</posix:Output>"
    application = posix(arguments("--seed=N") + output, "true")
    places = ("substring(//JobName, 5)", "substring(//p:Argument, 8)", "substring(//p:Output, 5, 1)")
    plain = document(application, identification="<JobName>run-N</JobName>")
    Path("sweep.jsdl").write_text(swept(plain, sweep(assign(loop(1, members), *places))))
    return "sweep.jsdl"


def plan(members: int) -> tuple[float, int]:
    """CPU seconds and peak bytes of the whole command, from the document to all its scripts."""
    command = [*_SUBMIT, "--dry-run", write_sweep(members)]
    with Path("scripts").open("w") as scripts:
        process = subprocess.Popen(command, stdout=scripts, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    with Path("scripts").open() as scripts:
        if status or sum(") jsdl_member=" in line for line in scripts) != members:
            raise SystemExit("the scripts do not hold every member")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


def queue(commands: list[list[str]], jobs: int) -> float:
    began = time.perf_counter()
    for command in commands:
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    seconds = time.perf_counter() - began
    if len(subprocess.check_output(["squeue", "--array", "--noheader", "--format=%i"]).split()) != jobs:
        raise SystemExit(f"the queue does not hold {jobs} jobs")
    subprocess.run(["scancel", "--me"], check=True)
    return seconds


def cancel(members: int) -> float:
    """CPU seconds of `Client.cancel`, with those of squeue and scancel."""
    with Client("slurm", site="./site.toml") as client:
        id = client.submit(load(write_sweep(members)), queue="parked").id
        began = sum(os.times()[:4])
        client.cancel(id)
        seconds = sum(os.times()[:4]) - began
    if subprocess.check_output(["squeue", "--noheader"]):
        raise SystemExit("members are left in the queue")
    return seconds


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name in ("site.toml", "slurm.conf"):
            Path(name).touch()
        os.environ.update(SLURM_CONF=f"{folder}/slurm.conf", JSDL_LRMS_HOME=f"{folder}/store")
        # The least of each, since whatever else the machine does can only add to a time.
        runs = [[plan(members) for members in (1, _SMALL, _LARGE)] for _ in range(_ROUNDS)]
        (start, _), (small, _), (large, peak) = map(min, zip(*runs, strict=True))
        growth = (large - start) / (small - start)
        print(f"planning {_LARGE:,} members: {large:.1f} s of CPU, {peak / 10**6:.0f} MB (target: under 100)")
        print(f"against {_SMALL:,}, less start-up: {growth:.1f} times as long (target: under {_MAX_GROWTH})")
        Path("bare.sh").write_text("#!/bin/sh\ntrue\n")
        bare = [["sbatch", "--partition=parked", "bare.sh"]] * _BARE_CALLS
        with Sandbox.start(cpus=[4], settings=[_QUEUE, "MaxJobCount=100000"]) as sandbox:
            os.environ.update(sandbox.environment)
            rounds = [
                (
                    queue([[*_SUBMIT, "--queue=parked", write_sweep(_QUEUED)]], _QUEUED),
                    queue(bare, _BARE_CALLS),
                )
                for _ in range(_ROUNDS)
            ]
            few, many = map(cancel, _CANCELLED)
    for sweep_seconds, bare_seconds in rounds:
        print(
            f"queueing {_QUEUED:,} members: {sweep_seconds:.2f} s; {_BARE_CALLS} sbatch: {bare_seconds:.2f} s"
        )
    ratio = median(sweep_seconds / bare_seconds for sweep_seconds, bare_seconds in rounds)
    print(f"median ratio: {ratio:.2f} (target: under 1)")
    print(f"cancelling {_CANCELLED[1]:,} members: {many:.1f} s of CPU")
    print(f"against {_CANCELLED[0]:,}: {many / few:.1f} times as long (target: under {_MAX_CANCEL_GROWTH})")
    return int(peak >= _MAX_BYTES or growth >= _MAX_GROWTH or many / few >= _MAX_CANCEL_GROWTH or ratio >= 1)


if __name__ == "__main__":
    sys.exit(main())
