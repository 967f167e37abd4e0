"""Running again what was submitted."""

import json
from dataclasses import replace

import pytest

from jsdl_lrms import Client, DataStaging, Event, Flow, Range, Refused, Resources, Sweep, dumps, load
from jsdl_lrms.compile.request import SubmitRequest
from jsdl_lrms.compile.selection import selected
from jsdl_lrms.compile.submission import PlannedSubmission
from jsdl_lrms.compile.submitted import submitted_request, submitted_texts
from jsdl_lrms.model.checks import checked
from jsdl_lrms.model.overrides import Overrides

from ..formats.jsdl.support import EVERYTHING
from ..model.support import ROWS, STUDY
from ..support import PROJECT, shell_job

# Fails the first time, if there is a file of its name.
ONCE = "echo {0} >>ran; ! rm fail-{0} 2>/dev/null"


@pytest.fixture
def client(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    with Client("local") as client:
        yield client


@pytest.mark.parametrize(
    "job",
    [
        EVERYTHING,
        shell_job("echo \x1b", Resources(total_cpu_count=Range.at_least(1))),
        Sweep(STUDY, ROWS),
        Flow(
            [Sweep(shell_job("echo {index} {{a}}", name="a"), range(3, 9, 2)), shell_job("", name="b")],
            "a;;b",
        ),
        load(PROJECT / "examples/sweep.jsdl"),
    ],
    ids=range(5),
)
def test_what_is_kept_is_what_was_submitted(job):
    def members(whole):
        stages = whole.jobs if isinstance(whole, Flow) else [whole]
        return [list(each) if isinstance(each, Sweep) else each for each in stages]

    request = SubmitRequest(job=checked(job), overrides=Overrides(queue="q"), inherit_env=True)
    (text,) = submitted_texts(PlannedSubmission(Client("local").context.compiler(), [request], []))
    kept = submitted_request(text)
    assert members(checked(kept.job)) == members(request.job)
    assert (kept.overrides, kept.inherit_env) == (request.overrides, True)


def test_a_stored_text_keeps_its_meaning():
    kept = submitted_request("""{
        "job": {"": "Sweep", "parameters": {"": "range", "ends": [1, 4, 2]}, "job": {"": "Job",
            "application": {"": "Application", "executable": "bash", "arguments": ["-c", "{index}"]},
            "resources": {"": "Resources",
                "total_cpu_count": {"": "Range", "intervals": [{"": "Interval", "low": 2.0}]}}}},
        "overrides": {"": "Overrides", "wall_time": 60}, "selection": {"": "Selection", "members": [[1]]},
        "strict": false, "inherit_env": false, "directory": "/work", "site": null, "files": null}""")
    assert kept.job[1] == shell_job("3", Resources(total_cpu_count=Range.at_least(2)))
    assert (kept.overrides.wall_time, kept.selection.members_of(0), kept.directory) == (60, (1,), "/work")


def stage(name, *handlers):
    events = [Event(["process failure"], [], handlers)] if handlers else []
    return replace(shell_job(ONCE.format(name), name=name), events=events)


@pytest.mark.parametrize(
    ("order", "chosen", "left", "numbers"),
    [
        ("a ; b ; c", [1, 2], '("b" ; "c")', (1, 2, 3)),
        ("a ;; b ; c", [0, 2], '("a" ;; "c")', (0, 2, 3)),
        ("(a || b) ; c", [0, 1], '("a" || "b")', (0, 1)),
        ("a ; b ; c", [0, 3], '"a" || "d"', (0, 3)),
    ],
)
def test_part_of_a_flow_keeps_its_order_and_the_jobs_that_it_starts(order, chosen, left, numbers):
    flow = checked(Flow([stage("a"), stage("b"), stage("c", "start d"), stage("d")], order))
    request = selected(SubmitRequest(job=flow), {place: [] for place in chosen})
    assert (request.job.order, request.selection.numbers) == (left, numbers)
    assert not checked(request.job)._source.faults


@pytest.mark.slow
def test_failed_members_run_again_under_their_numbers_in_the_same_directory(client, tmp_path, monkeypatch):
    for name in ("fail-b", "fail-d"):
        (tmp_path / "work" / name).touch()
    first = client.submit(Sweep(shell_job(ONCE.format("{n}")), [{"n": each} for each in "abcd"]))
    first.wait()
    (tmp_path / "work/fail-d").touch()
    monkeypatch.chdir(tmp_path)

    second = Client().resubmit(first.id, failed=True, key="again")
    assert [(each.id, each.parameters, each.state) for each in second.wait()] == [
        (f"{second.id}.1", {"n": "b"}, "finished"),
        (f"{second.id}.3", {"n": "d"}, "failed"),
    ]
    assert client.resubmit(first.id, failed=True, key="again").id == second.id
    with pytest.raises(Refused, match="was used for another job"):
        client.resubmit(f"{first.id}.0", key="again")
    third = client.resubmit(second.id, failed=True)
    assert [(each.id, each.state) for each in third.wait()] == [(f"{third.id}.3", "finished")]
    assert sorted((tmp_path / "work/ran").read_text().split()) == list("abbcddd")
    with pytest.raises(Refused, match="its jobs finished"):
        client.resubmit(third.id, failed=True)


@pytest.mark.slow
def test_a_job_of_submit_many_runs_again_by_itself(client):
    submissions = client.submit_many([shell_job(f"echo {number}") for number in range(3)])
    submissions[1].wait()
    again = client.resubmit(submissions[1].id)
    client.wait(again.id, *(each.id for each in submissions))
    assert b"".join(client.logs(again.id)) == b"1\n"


@pytest.mark.slow
def test_what_could_run_twice_or_lacks_its_files_is_refused(client):
    running = client.submit(shell_job("sleep 170"), files={"input": b"1"})
    with pytest.raises(Refused, match="could run twice"):
        client.resubmit(running.id)
    running.cancel()
    running.wait()
    with pytest.raises(Refused, match="came with files"):
        client.resubmit(running.id)
    with pytest.raises(Refused, match="there is no job"):
        client.scoped("another").resubmit(running.id)


@pytest.mark.slow
def test_credentials_are_not_kept_and_the_document_can_be_given_again(client, tmp_path):
    # The transfer is never tried, since the job cannot enter its working directory.
    staging = DataStaging(file_name="f", source="ftp://me:{password}@127.0.0.1:1/f")
    job = replace(shell_job("true", working_directory="/dev/null/x"), data_staging=[staging])
    sweep = Sweep(job, [{"password": "made-up-1"}, {"password": "made-up-2"}])
    first = client.submit(sweep)
    assert [each.parameters for each in first.wait()] == [{"password": "***"}] * 2
    assert not [path for path in tmp_path.glob("store/submissions/*") if b"made-up" in path.read_bytes()]
    with pytest.raises(Refused, match="has credentials"):
        client.resubmit(first.id)
    with pytest.raises(Refused, match="does not have the jobs and members"):
        client.resubmit(first.id, document=job)
    second = client.resubmit(f"{first.id}.1", document=sweep)
    assert [each.id for each in second.wait()] == [f"{second.id}.1"]


def test_a_job_scripts_member_runs_again_with_its_index_and_the_text_of_then(user):
    body = ONCE.format("$SLURM_ARRAY_TASK_ID") + " && echo ${SLURM_MEM_PER_NODE-}"
    user.write("job.sh", f"#!/bin/bash\n#SBATCH --array=5-15:5 --mem-per-cpu=50\n{body}\n")
    user.write("fail-10", "")
    first = user.jsdl("submit", "--wait", "job.sh", expect=1).stdout.strip()
    user.write("job.sh", "exit 3")
    second = user.jsdl("resubmit", first, "--failed", "--memory", "200M", "--wait").stdout.strip()
    assert user.jsdl("logs", f"{second}.1").stdout == "200\n"
    assert (user.home / "ran").read_text().split()[3:] == ["10"]


def test_a_flow_goes_on_from_what_failed_with_more_memory(user):
    code = ONCE.format("{index}") + " && echo $SLURM_MEM_PER_NODE"
    members = Sweep(shell_job(code, Resources(total_physical_memory="100M"), name="members"), range(3))
    user.write("fail-1", "")
    first = user.submit(dumps(Flow([stage("prepare"), members, stage("merge")], "prepare ; members ; merge")))
    user.jsdl("wait", first, expect=1)

    done = user.jsdl("resubmit", first, "--failed", "--memory", "200M", "--wait", "--json")
    statuses = list(map(json.loads, done.stdout.splitlines()))
    second = statuses[0]["submission"]
    assert [each["id"] for each in statuses] == [f"{second}.1.1", f"{second}.2"]
    assert [user.jsdl("logs", id).stdout for id in (f"{first}.1.0", f"{second}.1.1")] == ["100\n", "200\n"]
    ran = (user.home / "ran").read_text().split()
    assert (ran[0], sorted(ran[1:4]), ran[4:]) == ("prepare", ["0", "1", "2"], ["1", "merge"])
    assert f"{second}.2  `- merge" in user.jsdl("status", second).stdout


def test_a_job_runs_again_only_after_what_it_followed(client, tmp_path):
    def reason(submission):
        return submission.wait(timeout=120)[0].reason

    (tmp_path / "work/fail-a").touch()
    first = client.submit(shell_job(ONCE.format("a")))
    second = client.submit(shell_job(ONCE.format("b")), after=first.id)
    assert (reason(second), reason(client.resubmit(second.id))) == ("dependency", "dependency")

    mended = client.resubmit(first.id)
    third = client.resubmit(second.id, after=mended.id)
    assert reason(third) is None
    client.clean(mended.id)
    assert reason(client.resubmit(third.id)) is None
    assert (tmp_path / "work/ran").read_text().split() == ["a", "a", "b", "b"]


def test_a_predecessor_that_failed_is_not_forgotten_once_it_is_cleaned(client, tmp_path):
    first = client.submit(Sweep(shell_job("exit {index}"), range(2)))
    second = client.submit(shell_job("touch ran"), after=first.id)
    client.wait(first.id, second.id, timeout=120)

    client.clean(f"{first.id}.1")
    assert client.resubmit(second.id).wait(timeout=120)[0].reason == "dependency"
    client.clean(first.id)
    with pytest.raises(Refused, match=f"followed {first.id}, which has been cleaned, .* did not finish"):
        client.resubmit(second.id)
    assert not (tmp_path / "work/ran").exists()
