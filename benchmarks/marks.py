"""Start delay with and without the time marks, on an idle cluster and before a job that needs all of it.

One of two nodes is busy for 6 s under a limit of ten minutes, and the next job in the queue needs both for 2
s. Then comes a short job that may need half an hour. It says so with a WallTime, or with ExecutionTimes whose
preferred time is a minute. Its start is timed over three rounds.
"""

import subprocess
import time
from collections import defaultdict
from statistics import median
from typing import Literal

from jsdl_lrms import Application, Client, ExecutionTimes, Job, Resources

from .bench import cluster, output_of

BUSY_SECONDS, WIDE_SECONDS, ROUNDS = 6, 2, 3
MARKS = Resources(execution_times=ExecutionTimes(optimal=30, preferred=60, worst=1800))
KINDS: dict[str, tuple[Resources, Literal["worst", "backfill"]]] = {
    "WallTime": (Resources(wall_time=1800), "worst"),
    "Marks, worst": (MARKS, "worst"),
    "Marks, backfill": (MARKS, "backfill"),
}


def queued(*options: str) -> str:
    return subprocess.check_output(["squeue", "--noheader", *options], text=True)


def leave_a_gap() -> None:
    """One node is busy, for ten minutes as far as Slurm knows, and the next job needs both."""
    sbatch = ["sbatch", "--quiet", "--exclusive", "--time=10"]
    subprocess.run([*sbatch, "--nodes=1", f"--wrap=sleep {BUSY_SECONDS}"], check=True)
    while not queued("--states=running"):
        time.sleep(0.02)
    subprocess.run([*sbatch, "--nodes=2", f"--wrap=sleep {WIDE_SECONDS}"], check=True)


def start_delay(client: Client, kind: str, with_gap: bool) -> float:
    resources, policy = KINDS[kind]
    job = Job(application=Application(executable="date", arguments=["+%s.%N"]), resources=resources)
    if with_gap:
        leave_a_gap()
    submitted = time.time()
    started = float(output_of(client, client.submit(job, time_policy=policy)))
    subprocess.run(["scancel", "--me"], check=True)
    while queued():
        time.sleep(0.05)
    return started - submitted


def main() -> None:
    delays = defaultdict(list)
    with cluster([1, 1]) as client:
        for _ in range(ROUNDS):
            for with_gap in (False, True):
                for kind in KINDS:
                    delays[kind, with_gap].append(start_delay(client, kind, with_gap))

    print("| The job states | Idle cluster (s) | Before a wide job (s) | Ratio to WallTime |")
    for kind in KINDS:
        idle, gap = (median(delays[kind, with_gap]) for with_gap in (False, True))
        print(f"| {kind} | {idle:.1f} | {gap:.1f} | {gap / median(delays['WallTime', True]):.2f} |")


if __name__ == "__main__":
    main()
