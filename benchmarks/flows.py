"""A chain of jobs: submitted as one flow, against each job after the last has ended.

Four jobs of 1 s run in order on one CPU. In the second case, another user always has a job of 1 s in the
queue. Each case runs three times.
"""

import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from statistics import median
from threading import Event

from jsdl_lrms import Application, Client, Flow, Job, State

from .bench import cluster, plot

STAGES, SECONDS, ROUNDS, RIVALS = 4, 1, 3, (0, 1)
JOBS = [
    Job(name=f"stage {number}", application=Application(executable="sleep", arguments=[str(SECONDS)]))
    for number in range(STAGES)
]


def finish(client: Client, id: str) -> None:
    if any(status.state is not State.FINISHED for status in client.wait(id, timeout=300)):
        raise SystemExit(f"{id} did not finish")


def job_by_job(client: Client) -> str:
    for job in JOBS[:-1]:
        finish(client, client.submit(job).id)
    return client.submit(JOBS[-1]).id


def as_a_flow(client: Client) -> str:
    return client.submit(Flow(jobs=JOBS, order=" ; ".join(str(job.name) for job in JOBS))).id


@contextmanager
def rivals(count: int) -> Iterator[None]:
    """Other users, who each submit a job as soon as their last has started."""
    done = Event()

    def compete(name: str) -> None:
        while not done.wait(0.2):
            if not subprocess.check_output(["squeue", "--noheader", f"--name={name}", "--states=pending"]):
                subprocess.run(["sbatch", "-Q", "-J", name, f"--wrap=sleep {SECONDS}"], check=True)
        subprocess.run(["scancel", f"--name={name}"], check=True)

    with ThreadPoolExecutor() as pool:
        users = [pool.submit(compete, f"rival-{number}") for number in range(count)]
        try:
            yield
        finally:
            done.set()
    for user in users:
        user.result()
    while subprocess.check_output(["squeue", "--noheader"]):
        time.sleep(0.05)


def main() -> None:
    ways = {"job by job": job_by_job, "flow": as_a_flow}
    stays, ends = ({way: defaultdict(list) for way in ways} for _ in range(2))
    with cluster([1]) as client:
        for _ in range(ROUNDS):
            for count in RIVALS:
                for way, submit in ways.items():
                    with rivals(count):
                        began = time.monotonic()
                        last = submit(client)
                        stays[way][count].append(time.monotonic() - began)
                        finish(client, last)
                        ends[way][count].append(time.monotonic() - began)

    print("| Other users | Client needed, job by job (s) | Client needed, flow (s) | Ratio ", end="")
    print("| End, job by job (s) | End, flow (s) | Ratio |")
    for count in RIVALS:
        pairs = ([median(times[way][count]) for way in ways] for times in (stays, ends))
        print(
            f"| {count} | {' | '.join(f'{one:.1f} | {flow:.2f} | {one / flow:.1f}' for one, flow in pairs)} |"
        )
    panels = {"the client is needed for (s)": stays, "time to finish (s)": ends}
    plot("flows", f"A chain of {STAGES} jobs of {SECONDS} s on one CPU", "other users", panels)


if __name__ == "__main__":
    main()
