"""Many short tasks in workers: beside other tools, at a limit on queued jobs, and as workers are killed.

Run as `python -m benchmarks.workers speed|scale|kills [MEMBERS]`. It exits 1 if a target is missed.
`speed` needs GNU parallel on PATH.
"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import chdir, suppress
from pathlib import Path

import psutil

from jsdl_lrms import Application, Client, Job, Reason, State, Sweep

from .bench import cluster

_STATUS_SECONDS, _STATUS_MEGABYTES, _QUEUED_JOBS = 3, 150, 50


def sweep(count: int, *command: str) -> Sweep:
    application = Application(executable=command[0], arguments=[*command[1:], "{index}"])
    return Sweep(Job(application=application), range(count))


def through_us(count: int) -> None:
    with Client("local", home=Path("store").absolute()) as client:
        statuses = client.submit(sweep(count, "/bin/true"), workers=2).wait()
    if Counter(each.state for each in statuses) != {State.FINISHED: count}:
        raise SystemExit("not all members finished")


def through(*command: str) -> Callable[[int], object]:
    return lambda count: subprocess.run(
        command, input="\n".join(map(str, range(count))), text=True, check=True
    )


def through_hyperqueue(count: int) -> None:
    import hyperqueue
    from hyperqueue.cluster import LocalCluster, WorkerConfig

    with LocalCluster(worker_config=WorkerConfig(cores=2)) as local:
        job, client = hyperqueue.Job(), local.client()
        for number in range(count):
            job.program(["/bin/true", str(number)], stdout=None, stderr=None)
        client.wait_for_jobs([client.submit(job)])


def speed(count: int = 10_000) -> bool:
    ways = {
        "GNU parallel": through("parallel", "-j2", "--joblog", "log", "/bin/true"),
        "workers": through_us,
        "xargs": through("xargs", "-P2", "-n1", "/bin/true"),
        "HyperQueue": through_hyperqueue,
    }
    seconds = {}
    for name, way in ways.items():
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            began = time.monotonic()
            way(count)
            seconds[name] = time.monotonic() - began
        print(
            f"{name}: {seconds[name]:.1f} s, {seconds[name] / seconds['GNU parallel']:.2f} of GNU parallel's"
        )
    return seconds["workers"] <= seconds["GNU parallel"]


def scale(count: int = 100_000) -> bool:
    with cluster([4]):
        Path("limit.toml").write_text(f'backend = "slurm"\nmax_queued_jobs = {_QUEUED_JOBS}\n')
        with Client(site="./limit.toml", home="store") as client:
            submission = client.submit(sweep(count, "sh", "-c", 'echo "$0" >>ran'))
            states = Counter(each.state for each in submission.wait())
        is_once = sorted(map(int, Path("ran").read_text().split())) == list(range(count))
        files = sum(1 for _ in Path("store").rglob("*"))
        began = time.monotonic()
        command = [str(Path(sys.executable).with_name("jsdl")), "status", submission.id]
        variables = os.environ | {"JSDL_LRMS_HOME": str(Path("store").absolute())}
        usage = os.wait4(os.posix_spawn(command[0], command, variables), 0)[2]
        seconds, megabytes = time.monotonic() - began, usage.ru_maxrss / 1024
    print(f"{states[State.FINISHED]:,} of {count:,} finished, {'each once' if is_once else 'NOT EACH ONCE'}")
    print(f"{files:,} files; status takes {seconds:.1f} s and {megabytes:.0f} MB")
    return is_once and files * 20 <= count and seconds <= _STATUS_SECONDS and megabytes <= _STATUS_MEGABYTES


def kills(count: int = 5000, workers: int = 12) -> bool:
    """A member notes that it began, and then that it is about to exit with a code of its own."""
    code = 'echo "$0" >>began; echo "$0" >>ended; exit $(($0 % 2))'
    with cluster([4]) as client:
        Path("began").touch()
        submission = client.submit(sweep(count, "sh", "-c", code), workers=workers)
        for threshold in sorted(random.sample(range(count * 9 // 10), workers - 2)):
            while len(Path("began").read_text().split()) < threshold:
                time.sleep(0.05)
            _kill_a_worker()
        statuses = submission.wait()
        began, ended = (Counter(map(int, Path(name).read_text().split())) for name in ("began", "ended"))
    twice, killed, lost, wrong = sum(times > 1 for times in began.values()), 0, 0, 0
    for number, status in enumerate(statuses):
        if status.reason in (None, Reason.EXIT_CODE):
            lost += status.state is State.UNKNOWN
            wrong += status.state is not State.UNKNOWN and (status.exit_code, ended[number]) != (
                number % 2,
                1,
            )
        else:
            killed += 1
            wrong += status.reason is not Reason.SIGNAL or (number in began and not status.started)
    # No more than one member may go with each worker.
    lost += max(0, killed - (workers - 2))
    print(f"{killed} members went with their workers; {twice} ran twice, {lost} lost, {wrong} wrong endings")
    return not (twice or lost or wrong)


def _kill_a_worker() -> None:
    """With all its processes, as a node's failure would."""
    folder = str(Path("store").absolute())
    while True:
        ours = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                parent = process.parent()
                if process.cwd().startswith(folder) and parent and parent.name() == "slurmstepd":
                    ours.append(process)
        with suppress(psutil.Error, IndexError):
            worker = random.choice(ours)
            for process in [worker, *worker.children(recursive=True)]:
                with suppress(psutil.Error):
                    process.send_signal(signal.SIGKILL)
            return
        time.sleep(0.05)


if __name__ == "__main__":
    experiments: dict[str, Callable[..., bool]] = {"speed": speed, "scale": scale, "kills": kills}
    sys.exit(not experiments[sys.argv[1]](*map(int, sys.argv[2:])))
