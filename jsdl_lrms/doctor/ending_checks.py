"""Checks that a job's ending is told truly."""

import time

from .. import Reason, State
from ..plugin_api import ENDED, Finding
from .probe import Probe

_TIME_LIMIT = 5
# A shared file system may remember that a file was missing, so each flag is there from the start, empty.
_IS_SET = 'is_set() { read -r _ <"$1"; }'
# If it is not stopped, it says so and ends: once its job has ended, or a minute after the cancellation.
_UNTIL_STOPPED = f"""{_IS_SET}; echo >started
until is_set cancelled || [[ ! -e started ]]; do sleep 0.5; done
for _ in {{1..120}}; do is_set ended || sleep 0.5 || exit; done
echo >survived"""
_SECONDS_TO_ANSWER = 3


def exit_codes(probe: Probe) -> Finding:
    probe.run(probe.job(probe.bash("exit 0")))
    status = probe.run(probe.job(probe.bash("exit 3")), State.FAILED, Reason.EXIT_CODE)
    probe.same(status, "the exit code", status.exit_code, 3)
    return Finding.ok("exit 0 is finished, and exit 3 is failed with 3")


def signal(probe: Probe) -> Finding:
    probe.run(probe.job(probe.bash("kill -KILL $$")), State.FAILED, Reason.SIGNAL)
    return Finding.ok("a killed program is failed (signal)")


def cancel(probe: Probe) -> Finding:
    for flag in ("started", "cancelled", "ended", "survived"):
        probe.folder.write(flag)
    id = probe.submit(probe.job(probe.bash(_UNTIL_STOPPED)))
    (status,) = probe.wait(id, until=lambda: probe.folder.read("started"))
    if status.state in ENDED:
        probe.expect(status, State.RUNNING)
    probe.client.cancel(id)
    probe.folder.write("cancelled", "\n")
    (status,) = probe.wait(id)
    probe.expect(status, State.CANCELLED, Reason.USER)
    probe.folder.write("ended", "\n")
    for _ in range(_SECONDS_TO_ANSWER):
        time.sleep(1)
        if probe.folder.read("survived"):
            raise probe.failure(status, "it ran on after it was cancelled")
    return Finding.ok("a running job is stopped, and is cancelled (user)")


def time_limit(probe: Probe) -> Finding:
    # It ends before a scheduler's least limit of a minute, so only a stop at the second will pass.
    job = probe.job(probe.bash("sleep 50"), wall_time=_TIME_LIMIT)
    probe.run(job, State.FAILED, Reason.TIME_LIMIT)
    return Finding.ok(f"a job is stopped at its limit of {_TIME_LIMIT} s, and is failed (time-limit)")


def dependency(probe: Probe) -> Finding:
    if not probe.site.backend.capabilities.flows:
        return Finding.skipped("the back end has no dependencies")
    # The first jobs last until the others are queued, so that the scheduler has to hold those back.
    probe.folder.write("queued")
    linger = f"{_IS_SET}; until is_set queued || ((SECONDS > 20)); do sleep 0.5; done; sleep 2"
    good, bad = (probe.submit(probe.job(probe.bash(f"{linger}; {end}"))) for end in (": >first", "exit 1"))
    follower = probe.submit(probe.job(probe.bash("cat first")), after=good)
    barred = probe.submit(probe.job(probe.bash(":")), after=bad)
    probe.folder.write("queued", "\n")
    probe.expect(probe.wait(good)[0])
    probe.expect(probe.wait(bad)[0], State.FAILED, Reason.EXIT_CODE)
    probe.expect(probe.wait(follower)[0])
    probe.expect(probe.wait(barred)[0], State.CANCELLED, Reason.DEPENDENCY)
    return Finding.ok("a job runs after one that finished, and never after one that failed")
