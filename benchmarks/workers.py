"""Many short tasks in workers: beside other tools, at a limit on queued jobs, and as workers are killed.

Run as `python -m benchmarks.workers speed|scale|kills [MEMBERS]`. It exits 1 if a target is missed.
`speed` needs GNU parallel, `unshare` and `ip` on PATH. On two cores, `scale` takes ten minutes.
"""

import csv
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, suppress
from pathlib import Path

import psutil

from jsdl_lrms import Application, Client, Job, Reason, State, Sweep

from .bench import cluster

_STATUS_SECONDS, _STATUS_MEGABYTES, _QUEUED_JOBS = 3, 150, 50
# HyperQueue's server listens on every interface, so it gets a network of its own that has only loopback.
_OFF_THE_NETWORK = (
    *("unshare", "--map-root-user", "--net", "--uts"),
    *("sh", "-c", 'ip link set lo up && hostname localhost && exec "$@"', "sh"),
)
_HYPERQUEUE = """
import sys
from hyperqueue import Job
from hyperqueue.cluster import LocalCluster, WorkerConfig

with LocalCluster(worker_config=WorkerConfig(cores=2)) as local:
    job, client = Job(), local.client()
    for number in sys.stdin.read().split():
        job.program(["/bin/true", number], stdout=None, stderr=None)
    client.wait_for_jobs([client.submit(job)])
"""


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


def speed(count: int = 10_000) -> bool:
    ways = {
        "GNU parallel": through("parallel", "-j2", "--joblog", "log", "/bin/true"),
        "workers": through_us,
        "xargs": through("xargs", "-P2", "-n1", "/bin/true"),
        "HyperQueue": through(*_OFF_THE_NETWORK, sys.executable, "-c", _HYPERQUEUE),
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
    """Every 30th member fails. Each first look is from a copy of the store that has no ending yet."""
    with cluster([4]):
        Path("limit.toml").write_text(f'backend = "slurm"\nmax_queued_jobs = {_QUEUED_JOBS}\n')
        code = 'echo "$0" >>ran; exit $(($0 % 30 == 7))'
        Path("study.jsdl").write_text(
            _jsdl("store", "new", f"--array=0-{count - 1}", "sh", "-c", code, "{index}")[0]
        )
        id = _jsdl("store", "submit", "--site=./limit.toml", "study.jsdl")[0].strip()
        for copy in ("running", "waiting"):
            shutil.copytree("store/submissions", f"{copy}/submissions")
        Path("ran").touch()
        with ThreadPoolExecutor() as pool:
            wait = pool.submit(_jsdl, "waiting", "wait", id)
            while not wait.done() and Path("ran").read_bytes().count(b"\n") < count * 0.8:
                time.sleep(1)
            looks = {"while it runs": _jsdl("running", "status", id)}
        looks |= {when: _jsdl("store", "status", id) for when in ("first after its end", "later")}
        is_once = sorted(map(int, Path("ran").read_text().split())) == list(range(count))
        files = sum(1 for _ in Path("store").rglob("*"))
        rows = csv.DictReader(_jsdl("store", "status", "--csv", id)[0].splitlines())
        true = sum(row["exit_code"] == str(int(int(row["index"]) % 30 == 7)) for row in rows)
    print(f"{count:,} members ran {'once each' if is_once else 'NOT ONCE EACH'}")
    print(f"{true:,} true endings, {files:,} files")
    print("wait: {:.1f} s of CPU, {:.0f} MB".format(*wait.result()[1:]))
    for when, (_, seconds, megabytes) in looks.items():
        print(f"status, {when}: {seconds:.1f} s of CPU, {megabytes:.0f} MB")
    is_cheap = all(it[1] <= _STATUS_SECONDS and it[2] <= _STATUS_MEGABYTES for it in looks.values())
    return is_once and true == count and files * 20 <= count and is_cheap


def _jsdl(home: str, *arguments: str) -> tuple[str, float, float]:
    """Returns a command's output, CPU seconds and peak megabytes, which are at least this process's."""
    command = [Path(sys.executable).with_name("jsdl"), *arguments]
    variables = os.environ | {"JSDL_LRMS_HOME": str(Path(home).absolute())}
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    # `wait` exits 1 for the members that fail.
    if os.waitstatus_to_exitcode(status) != (arguments[0] == "wait"):
        raise SystemExit(f"jsdl {arguments[0]} failed")
    return output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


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
