"""Flows whose jobs write their names in a file, and ways to look at them."""

import json
import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from jsdl_lrms import Event, Flow, Resources

from ...backends.pbs.live import SITE
from ...support import shell_job, until

WAIT = "until [ -e go ]; do sleep 0.5; done"


def step(name, code="", *events, **resources):
    """Its first act is to add its name to the file `ran`."""
    job = shell_job(f"echo '{name}' >>ran; {code}", Resources(**resources), name=name)
    return replace(job, events=events)


def on(message, *handlers, conditions=()):
    return Event(messages=[message], conditions=conditions, handlers=handlers)


def flow(order, *jobs):
    """A job that is given as a name does nothing more than write it."""
    return Flow(order=order, jobs=[step(job) if isinstance(job, str) else job for job in jobs])


def much_later(runner):
    """Options with which a job stays in the queue."""
    day = datetime.now(UTC) + timedelta(days=2)
    return [{"slurm": "--begin=now+1day", "pbs": f"-a {day:%Y%m%d%H%M}"}[runner.backend]]


def without_network(runner):
    """A profile in which `far:/NAME` is a file of the user's that only transfer jobs may touch."""
    copy = runner.write(
        "copy", f'#!/bin/bash\ncp "${{1/#far:/{runner.home}}}" "${{2/#far:/{runner.home}}}"\n', 0o755
    )
    queue, profile = "short", 'backend = "slurm"'
    if runner.backend == "pbs":
        queue = re.search(r"default_queue = (\S+)", runner.run("qstat", "-B", "-f").stdout)[1]
        profile = Path(SITE).read_text()
    schemes = f'schemes.far.fetch = ["{copy}", "{{uri}}", "{{file}}"]\n'
    schemes += f'schemes.far.send = ["{copy}", "{{file}}", "{{uri}}"]'
    runner.site = (
        "--site",
        runner.write("site.toml", f'network = false\ntransfer_queue = "{queue}"\n{schemes}\n{profile}\n'),
    )


def ran(user):
    path = user.home / "ran"
    return path.read_text().splitlines() if path.exists() else []


def has_started(user, name, times=1):
    until(lambda: ran(user).count(name) >= times, timeout=180)


def statuses(user, command, id, expect=None):
    lines = user.jsdl(command, "--json", id, expect=expect, timeout=400).stdout.splitlines()
    return {status["name"]: status for status in map(json.loads, lines)}


def endings(user, id, expect):
    """Each job's reason, or `finished`, after a wait that exits as expected."""
    return {
        name: each["reason"] or each["state"] for name, each in statuses(user, "wait", id, expect).items()
    }


def members(user, id):
    """The reason of each job or member in order, or `finished`, once all have ended."""
    lines = user.jsdl("wait", "--json", id, expect=None, timeout=400).stdout.splitlines()
    return [each["reason"] or each["state"] for each in map(json.loads, lines)]
