"""Jobs with times and events, and what became of them."""

from dataclasses import replace

import pytest

from jsdl_lrms import Event, ExecutionIncrementStep, ExecutionTimes, Resources

from ...support import shell_job, until

# It says that it is ready, and never ends by itself.
FOR_EVER = "echo ready; while :; do sleep 0.2; done"
# In an application: the script has noted its process id, and waits for it.
UNTIL_WAITED_FOR = "until grep -q sleeping /proc/$PPID/status; do :; done"
locally = pytest.mark.parametrize("backend", ["local"])
on_slurm = pytest.mark.parametrize("backend", ["slurm"])
on_schedulers = pytest.mark.parametrize("backend", ["slurm", "pbs"])


def on(message, *handlers, when=()):
    return Event(messages=[message], conditions=when, handlers=handlers)


def times(optimal, preferred, worst):
    return ExecutionTimes(optimal=optimal, preferred=preferred, worst=worst)


def steps(lower, upper, step):
    return ExecutionIncrementStep(lower=lower, upper=upper, step=step)


def job(code="true", *events, staging=(), application=None, **resources):
    plain = shell_job(code, Resources(**resources), **application or {})
    return replace(plain, events=events, data_staging=staging)


def ending(client, id):
    return client.wait(id, timeout=240)[0]


def run(client, job, **options):
    return ending(client, client.submit(job, **options).id)


def output(client, id):
    return b"".join(client.logs(id)).decode()


def await_output(client, id, text, count=1):
    until(lambda: output(client, id).count(text) >= count, 180)


def started(client, job, count=1):
    """The id of a job that has said that it is ready."""
    id = client.submit(job).id
    await_output(client, id, "ready", count)
    return id


def told(status, kind):
    return [each.text for each in status.history if each.kind == kind]


def verdict(status):
    return status.state, status.reason, status.outcome
