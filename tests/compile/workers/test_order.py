"""Sweeps in workers that follow other jobs, and that others follow."""

import pytest

from jsdl_lrms import Flow

from ...support import shell_job, until
from ..sweeps.support import states
from .support import FINISHED, endings, numbers, study

pytestmark = pytest.mark.slow

WAIT, NOT_RUN = "until [ -e go ]; do sleep 0.1; done", ("cancelled", "dependency")


@pytest.mark.parametrize(
    ("code", "ending"), [("true", FINISHED), ('[ "$0" != 1 ]', ("cancelled", "dependency"))]
)
def test_a_job_can_follow_all_the_members_or_one(someone, code, ending):
    first = someone.submit(study(f"until [ -e go ]; do sleep 0.1; done; {code}", 3), "--workers", 1)
    after_all, after_one = (someone.submit(shell_job("true"), "--after", id) for id in (first, f"{first}.2"))

    someone.write("go", "")

    assert (endings(someone, after_all), endings(someone, after_one)) == ([ending], [FINISHED])


def test_a_job_names_the_member_that_it_followed_among_those_that_failed_alike(local_user):
    first = local_user.submit(study(f"{WAIT}; false", 3, name="run{n}"), "--backend", "local", "--workers", 1)
    second = local_user.submit(shell_job("true"), "--backend", "local", "--after", f"{first}.2")

    local_user.write("go", "")
    until(lambda: sum(it.read_text().count("\tover\t") for it in local_user.home.rglob("log.*")) == 3)
    assert states(local_user, first) == ["failed"] * 3

    assert local_user.status(second)["message"].startswith("run2, which it follows")


def test_members_run_after_a_job_that_has_finished_or_ended(someone):
    good, bad = (someone.submit(shell_job(f"{WAIT}; touch ready; exit {code}")) for code in (0, 1))
    job = study('[ -e ready ] && echo "$0" >>ran', 3)
    after_good, after_bad, in_any_case = (
        someone.submit(job, "--workers", 2, *edge)
        for edge in (("--after", good), ("--after", bad), ("--after-any", bad))
    )
    assert states(someone, after_bad) == ["pending"] * 3

    someone.write("go", "")

    assert endings(someone, after_bad) == [NOT_RUN] * 3
    assert endings(someone, after_good) == endings(someone, in_any_case) == [FINISHED] * 3
    assert numbers(someone, "ran") == [0, 0, 1, 1, 2, 2]


@pytest.mark.parametrize("fails", ["none", "1"])
def test_sweeps_in_workers_are_stages_of_a_flow_and_need_no_client(someone, fails):
    stages = [
        shell_job("touch ready", name="prepare"),
        study(f'[ -e ready ] && echo "$0" >>ran && [ "$0" != {fails} ]', 3, name="solve"),
        study('[ "$(wc -l <ran)" = 3 ] && echo "$0" >>plotted', 2, name="plot"),
        shell_job("cp plotted merged", name="merge"),
        shell_job("touch tidied", name="tidy"),
    ]
    id = someone.submit(Flow(order="prepare ; solve ; plot ; merge ;; tidy", jobs=stages), "--workers", 3)

    until((someone.home / "tidied").exists, 180)

    second, rest = (FINISHED, FINISHED) if fails == "none" else (("failed", "exit-code"), NOT_RUN)
    assert endings(someone, id) == [FINISHED, FINISHED, second, FINISHED, rest, rest, rest, FINISHED]
    assert numbers(someone, "merged") == numbers(someone, "plotted") == ([0, 1] if fails == "none" else [])
