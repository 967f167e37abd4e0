import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from jsdl_lrms import Resources

from ...backends.slurm.support import DELAYED, LATER, TIMED_OUT, calls, queue, site, stored, unwrap, wrap
from ...compile.sweeps.support import statuses
from ...docs.pages import example
from ...support import until
from .batches import Batches, batches, marking, ran, submit_many

JOBS, KEYS = [marking(number) for number in range(6)], [f"k{number}" for number in range(6)]


class TestSlurm(Batches):
    backend = "slurm"


@pytest.fixture(autouse=True)
def _arrays_of_three(user):
    site(user, "max_array_size = 3")


def exit_codes(user, ids):
    return [each["exit_code"] for each in statuses(user, "wait", *ids)]


def from_the_second_call(user, code):
    wrap(user, "sbatch", f'[[ $(wc -l <sbatch.calls) -gt 1 ]] || exec "$real" "$@"; {code}')


def test_at_a_limit_it_tells_what_went_in_and_the_keys_queue_the_rest(user):
    from_the_second_call(user, "echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2; exit 1")
    jobs, keys = [*JOBS, marking(6, Resources(wall_time=60))], [*KEYS, "k6"]

    told = submit_many(user, jobs, keys)

    # The second batch is tried as an array, and then in one worker.
    assert (told[3:], calls(user, "sbatch")) == ([["TryLater", None]] * 4, 3)
    assert [each["id"] for each in statuses(user, "list")] == told[:3]
    unwrap(user, "sbatch")
    ids = submit_many(user, jobs, keys)
    assert ids[:3] == told[:3]
    assert exit_codes(user, ids) == ran(user) == list(range(7))


def test_what_slurm_refuses_does_not_hold_up_the_rest(user):
    astray = [marking(number, Resources(queue="nowhere")) for number in (7, 8)]
    assert submit_many(user, astray, ["a", "b"]) == [["Refused", None]]
    assert stored(user) == []

    told = submit_many(user, [*astray, *JOBS[:2]])

    assert told[:2] == [["Refused", None]] * 2
    assert exit_codes(user, told[2:]) == ran(user) == [0, 1]


def test_a_batch_whose_reply_is_lost_is_found_by_its_token(user):
    wrap(user, "sbatch", f'"$real" "$@" >/dev/null; {TIMED_OUT}')

    assert exit_codes(user, submit_many(user, JOBS)) == ran(user) == list(range(6))


def test_a_late_batch_with_no_keys_is_followed_by_the_ids_that_were_in_doubt(user):
    wrap(user, "sbatch", DELAYED)
    told = submit_many(user, JOBS)
    assert [kind for kind, _ in told] == ["OutcomeUnknown"] * 3 + ["Unreachable"] * 3
    unwrap(user, "sbatch")
    user.run("sbatch", "delayed.sh")

    assert exit_codes(user, [id for _, id in told[:3]]) == ran(user) == [0, 1, 2]


def test_a_key_queues_only_its_own_job_again_and_a_late_batch_then_runs_nothing(user):
    wrap(user, "sbatch", DELAYED)
    assert submit_many(user, JOBS[:3], KEYS[:3]) == [["Unreachable", None]]
    unwrap(user, "sbatch")
    id = user.submit(JOBS[1], "--site", "./site.toml", "--key", "k1")
    user.run("sbatch", "delayed.sh")

    assert exit_codes(user, [id]) == [1]
    user.jsdl("list")
    until(lambda: not queue(user))
    assert ran(user) == [1]
    ids = submit_many(user, JOBS[:3], KEYS[:3])
    assert (ids[1], exit_codes(user, ids), ran(user)) == (id, [0, 1, 2], [0, 1, 2])


@pytest.mark.parametrize("before", ['"$real" "$@"', ":"], ids=["after it queued", "before it queued"])
def test_keys_see_through_a_client_that_was_killed(user, before):
    from_the_second_call(user, f"{before}; kill -KILL $PPID")
    submit_many(user, JOBS, KEYS, expect=-signal.SIGKILL)
    unwrap(user, "sbatch")

    ids = submit_many(user, JOBS, KEYS)

    assert exit_codes(user, ids) == ran(user) == list(range(6))
    assert [each["id"] for each in statuses(user, "list")] == ids


def test_callers_that_race_with_keys_in_common_get_one_job_for_each(user):
    jobs, orders = (
        [marking(number, LATER.resources) for number in range(6)],
        ("012345", "543210", "135", "42"),
    )

    def call(order):
        return submit_many(user, [jobs[int(each)] for each in order], list(order))

    with ThreadPoolExecutor(4) as callers:
        answers = list(callers.map(call, orders))

    assert answers == [[answers[0][int(each)] for each in order] for order in orders]
    assert len(queue(user, "%i", "--array")) == sum(batches(answers[0])) == len(statuses(user, "list")) == 6


def test_the_manuals_example_runs(user):
    printed = user.run(sys.executable, "-c", example("docs/guides/many.md", "client.submit_many(")).stdout

    assert printed.splitlines() == [f"finished {number}" for number in range(5)]
