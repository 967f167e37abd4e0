"""Other ways to queue the job that `bench.document` describes, and a race between such ways.

Jobs are queued into a partition that is down. Our times run from XML text to the job's id, while PSI/J and
submitit start from Python objects, and PSI/J's polling is put off. The ways take turns in each round.
"""

import getpass
import os
import subprocess
import time
import tomllib
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from statistics import median

import httpx
import psij
import submitit
from psij.executors.batch.slurm import SlurmExecutorConfig

# Queues one job for each number, and returns their ids.
Way = Callable[[range], Sequence[object]]
_A_DAY = 86_400


def one_at_a_time(submit: Callable[[int], object]) -> Way:
    return lambda numbers: [submit(number) for number in numbers]


def through_sbatch() -> Way:
    def submit(number: int) -> str:
        script = f"#!/bin/bash\n#SBATCH --job-name=job-{number} --ntasks=1 --time=10\n/bin/echo {number}\n"
        return subprocess.check_output(["sbatch", "--parsable"], input=script, text=True)

    return one_at_a_time(submit)


def through_slurmrestd(profile: str) -> Way:
    """The least that a call takes, in the daemon's newest version."""
    socket = tomllib.loads(Path(profile).read_text())["rest_url"].removeprefix("unix:")
    user = {"X-SLURM-USER-NAME": getpass.getuser(), "X-SLURM-USER-TOKEN": os.environ["SLURM_JWT"]}
    http = httpx.Client(base_url="http://localhost", transport=httpx.HTTPTransport(uds=socket), headers=user)
    path = max(path for path in http.get("/openapi/v3").json()["paths"] if path.endswith("/job/submit"))
    is_oldest = "v0.0.38" in path

    def submit(number: int) -> int:
        job = {
            "name": f"job-{number}",
            "tasks": 1,
            "time_limit": 10 if is_oldest else {"set": True, "number": 10},
            "current_working_directory": "/tmp",
            "environment": {"PATH": "/bin"} if is_oldest else ["PATH=/bin"],
        }
        script = {"script": f"#!/bin/bash\n/bin/echo {number}\n"}
        body = {"job": job, **script} if is_oldest else {"job": job | script}
        return http.post(path, json=body).json()["job_id"]

    return one_at_a_time(submit)


def through_psij() -> Way:
    # Its polling is put off, since that would take time from whichever way has its turn.
    config = SlurmExecutorConfig(work_directory=Path("psij").absolute(), initial_queue_polling_delay=_A_DAY)
    executor = psij.JobExecutor.get_instance("slurm", config=config)

    def submit(number: int) -> str | None:
        job = psij.Job(
            psij.JobSpec(
                name=f"job-{number}",
                executable="/bin/echo",
                arguments=[str(number)],
                resources=psij.ResourceSpecV1(process_count=1),
                attributes=psij.JobAttributes(duration=timedelta(minutes=10)),
            )
        )
        executor.submit(job)
        return job.native_id

    return one_at_a_time(submit)


def through_submitit() -> Way:
    executor = submitit.SlurmExecutor(folder="submitit")

    def submit(number: int) -> str:
        executor.update_parameters(job_name=f"job-{number}", time=10)
        return executor.submit(print, number).job_id

    return one_at_a_time(submit)


def race(ways: Mapping[str, tuple[Way, int]], rounds: int) -> dict[str, list[float]]:
    """Seconds a job, in each round. Each way comes with the number of jobs that it queues in one turn.

    The ways take turns, each round in another order, after one job each that is not timed.
    """
    names, seconds = list(ways), {name: [] for name in ways}
    for way, _ in ways.values():
        _turn(way, 1)
    for first in range(rounds):
        for name in names[first % len(names) :] + names[: first % len(names)]:
            seconds[name].append(_turn(*ways[name]))
    return seconds


def ratio(ours: Sequence[float], theirs: Sequence[float]) -> float:
    """The median of the rounds' ratios."""
    return median(one / other for one, other in zip(ours, theirs, strict=True))


def _turn(way: Way, jobs: int) -> float:
    began = time.perf_counter()
    ids = way(range(jobs))
    seconds = time.perf_counter() - began
    queued = subprocess.check_output(["squeue", "--array", "--noheader", "--format=%i"]).split()
    if not len(set(ids)) == len(queued) == jobs:
        raise SystemExit(
            f"{jobs} jobs were submitted, with {len(set(ids))} ids, and {len(queued)} are queued"
        )
    subprocess.run(["scancel", "--me"], check=True)
    return seconds / jobs
