import time
from dataclasses import replace

from jsdl_lrms import Sweep

from ...support import shell_job, until
from ..sweeps.support import statuses


def study(code, values, resources=None, name=None, **application):
    """A sweep of a line of bash, whose $0 is the member's value. A count stands for the numbers below it."""
    job = shell_job(code, resources, name, **application)
    command = replace(job.application, arguments=[*job.application.arguments, "{n}"])
    rows = [{"n": each} for each in (range(values) if isinstance(values, int) else values)]
    return Sweep(replace(job, application=command), rows)


def endings(user, id):
    return [(each["state"], each["reason"]) for each in statuses(user, "wait", id)]


def numbers(user, name):
    path = user.home / name
    return sorted(map(int, path.read_text().split())) if path.exists() else []


def start_again(user, native):
    """Spares a requeued job Slurm's two minutes. A node refuses it in the second in which it was stopped."""
    stopped = int(time.time())
    until(lambda: int(time.time()) > stopped)
    user.run("scontrol", "update", f"JobId={native}", "StartTime=now")


FINISHED, CANCELLED = ("finished", None), ("cancelled", "user")
