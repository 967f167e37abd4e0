"""No default replaces a good result, or passes an old file off as one."""

from dataclasses import replace

import pytest

from jsdl_lrms import DataStaging, Flow, Refused, Resources, dumps, loads

from ...support import shell_job
from ..events.support import UNTIL_WAITED_FOR, on
from .support import contents, ending, fill, job

DELETE = {"delete_on_termination": True}


@pytest.mark.parametrize("base", ["file", "http", "ftp", "sftp", "rsync"], indirect=True)
def test_a_failed_run_replaces_no_target(base, far, work, run):
    fill(far, {"good": "good"})
    stagings = [DataStaging(file_name=name, target=f"{base}/{name}", **DELETE) for name in ("good", "log")]

    status = run(job("printf oops >log; exit 3", *stagings, output="good"))

    assert (*ending(status), "replaces no Target" in status.message) == ("failed", "exit-code", True)
    assert (contents(far), contents(work)) == ({"good": "good", "log": "oops"}, {"good": ""})


def test_nor_does_a_sites_command_get_the_chance(far, run):
    fill(far, {"good": "good"})
    scheme = f'[schemes.s3]\nsend = ["sh", "-c", "cp $0 {far}/good", "{{file}}", "{{uri}}"]'
    status = run(job("exit 3", DataStaging(file_name="o", target="s3://b/good"), output="o"), scheme)
    assert (status.reason, contents(far)) == ("exit-code", {"good": "good"})


@pytest.mark.parametrize(("events", "left"), [((), "good"), ([on("time limit", "complete")], "half")])
def test_at_the_time_limit_only_a_completed_job_replaces_its_target(events, left, far, run):
    fill(far, {"state": "good"})
    code = f"printf half >state; {UNTIL_WAITED_FOR}; kill -ALRM $PPID; sleep 600"
    timed = job(code, DataStaging(file_name="state", target=f"{far}/"), resources=Resources(wall_time=3000))
    run(replace(timed, events=events))
    assert contents(far) == {"state": left}


@pytest.mark.parametrize(
    ("code", "name", "more", "sent"),
    [
        ("true", "d/old", {}, None),
        ("true", "d", {}, None),
        ("true", "d/old", {"allow_old": True}, "old"),
        ("printf new >d/old", "d/old", {}, "new"),
        ("printf new >d/old", "d", {}, "new"),
        ("printf was >x; touch -r d/old x; mv x d/old", "d/old", {}, "was"),
        ("true", "d/old", {"source": ""}, "old"),
    ],
)
def test_an_old_file_is_no_result(code, name, more, sent, far, work, run):
    fill(work, {"d/old": "old"})
    status = run(job(code, DataStaging(file_name=name, target=f"{far}/", **more)))
    assert (status.reason, contents(far)) == ((None, {"old": sent}) if sent else ("stage-out", {}))
    assert sent or "allowOld" in status.message


def test_the_result_of_a_job_that_it_follows_is_fresh(far, work, client_with):
    fill(work, {"older": "1"})
    client = client_with()
    first = client.submit(job("printf 2 >made"))
    first.wait(timeout=120)
    between = client.submit(job("true"), after=[first.id])
    between.wait(timeout=120)
    stagings = [DataStaging(file_name=name, target=f"{far}/") for name in ("made", "older")]

    (status,) = client.submit(job("true", *stagings), after=[between.id]).wait(timeout=120)

    assert (status.reason, contents(far)) == ("stage-out", {"made": "2"})


def test_the_attribute_is_written_and_read():
    xml = dumps(job("true", DataStaging(file_name="a", target="file:///b", allow_old=True)))
    assert loads(xml, strict=True).data_staging[0].allow_old is True
    with pytest.raises(Refused, match="neither true nor false"):
        loads(xml.replace('allowOld="true"', 'allowOld="perhaps"'))


def test_dont_overwrite_protects_the_target_also_with_a_source(far, work, run):
    fill(far, {"t": "good"})
    status = run(
        job(
            "true",
            DataStaging(file_name="f", creation_flag="dontOverwrite", source=b"new", target=f"{far}/t"),
        )
    )
    assert (status.reason, contents(far), contents(work)) == ("stage-out", {"t": "good"}, {"f": "new"})


def test_a_file_is_not_appended_to_its_own_source(client_with):
    staging = DataStaging(file_name="f", creation_flag="append", source="file:///log", target="file:///log")
    with pytest.raises(Refused, match="its own content again"):
        client_with().script(job("true", staging))


def test_directories_that_meet_at_a_target_with_a_credential_lose_nothing(web, far, work, run):
    stagings = [DataStaging(file_name=name, target=f"{web.url}/?a=b", **DELETE) for name in "ab"]
    status = run(job("mkdir a b; printf a >a/r; printf b >b/r", *stagings))
    assert (status.reason, contents(work)) == ("stage-out", {"b/r": "b"})


def test_logs_are_a_jobs_own_or_say_that_they_were_replaced(work, client_with):
    client = client_with()

    def ran(code):
        return client.submit(job(code, output="out")).wait(timeout=120)[0].id

    silent, first = ran("true"), ran("printf 1")
    assert b"".join(client.logs(first)) == b"1"
    killed, last = ran("printf 2; kill -KILL $PPID"), ran("printf 3")

    assert [b"".join(client.logs(id)) for id in (silent, last)] == [b"", b"3"]
    with pytest.raises(Refused, match=f"{work}/out has since been replaced or changed"):
        list(client.logs(first))
    with pytest.raises(Refused, match=f"job {last} has since used the same file"):
        list(client.logs(killed))


def test_output_that_was_replaced_hides_no_other_jobs(user):
    first, second = (shell_job(f"printf {name}", name=name, output="out") for name in ("one", "second"))
    id = user.submit(Flow([first, second], "one ; second"), "--backend", "local")
    user.jsdl("wait", id)
    logs = user.jsdl("logs", id, expect=2)
    assert (logs.stdout, f"{id}.0 is no longer there" in logs.stderr) == ("second", True)
