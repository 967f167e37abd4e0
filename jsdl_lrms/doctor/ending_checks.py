"""Checks that a job's ending is told truly."""

import time

from ..model.status import Reason, State
from .findings import Finding, ok, skipped
from .trial import Trial

_TIME_LIMIT = 5
# If it is not stopped, it says so and ends: once its job has ended, or a minute after the cancellation.
_UNTIL_STOPPED = """: >started
until [[ -e cancelled || ! -e started ]]; do sleep 0.5; done
for _ in {1..120}; do [[ -e ended ]] || sleep 0.5 || exit; done
: >survived"""
_SECONDS_TO_ANSWER = 3


def exit_codes(trial: Trial) -> Finding:
    good, bad = (trial.submit(trial.job(trial.bash(f"exit {code}"))) for code in (0, 3))
    trial.expect(trial.wait(good)[0])
    (status,) = trial.wait(bad)
    trial.expect(status, State.FAILED, Reason.EXIT_CODE)
    trial.same(status, "the exit code", status.exit_code, 3)
    return ok("exit 0 is finished, and exit 3 is failed with 3")


def signal(trial: Trial) -> Finding:
    trial.run(trial.job(trial.bash("kill -KILL $$")), State.FAILED, Reason.SIGNAL)
    return ok("a killed program is failed (signal)")


def cancel(trial: Trial) -> Finding:
    id = trial.submit(trial.job(trial.bash(_UNTIL_STOPPED)))
    trial.wait_for_file(id, "started")
    trial.client.cancel(id)
    trial.folder.write("cancelled")
    (status,) = trial.wait(id)
    trial.expect(status, State.CANCELLED, Reason.USER)
    trial.folder.write("ended")
    for _ in range(_SECONDS_TO_ANSWER):
        time.sleep(1)
        if trial.folder.read("survived") is not None:
            raise trial.failure(status, "it ran on after it was cancelled")
    return ok("a running job is stopped, and is cancelled (user)")


def time_limit(trial: Trial) -> Finding:
    # It ends before a scheduler's least limit of a minute, so only a stop at the second will pass.
    job = trial.job(trial.bash("sleep 50"), wall_time=_TIME_LIMIT)
    trial.run(job, State.FAILED, Reason.TIME_LIMIT)
    return ok(f"a job is stopped at its limit of {_TIME_LIMIT} s, and is failed (time-limit)")


def dependency(trial: Trial) -> Finding:
    if not trial.patient.backend.capabilities.flows:
        return skipped("the back end has no dependencies")
    # The first jobs last until the others are queued, so that the scheduler has to hold those back.
    linger = "until [[ -e queued ]] || ((SECONDS > 20)); do sleep 0.5; done; sleep 2"
    good, bad = (trial.submit(trial.job(trial.bash(f"{linger}; {end}"))) for end in (": >first", "exit 1"))
    follower = trial.submit(trial.job(trial.bash("cat first")), after=good)
    barred = trial.submit(trial.job(trial.bash(":")), after=bad)
    trial.folder.write("queued")
    trial.expect(trial.wait(good)[0])
    trial.expect(trial.wait(bad)[0], State.FAILED, Reason.EXIT_CODE)
    trial.expect(trial.wait(follower)[0])
    trial.expect(trial.wait(barred)[0], State.CANCELLED, Reason.DEPENDENCY)
    return ok("a job runs after one that finished, and never after one that failed")
