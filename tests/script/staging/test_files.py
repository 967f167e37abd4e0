"""What becomes of the files on the job's side."""

import os
import subprocess
from dataclasses import replace

import pytest

from jsdl_lrms import Application, DataStaging, FileSystem, Job, Refused, Resources, dumps, load

from ..events.support import UNTIL_WAITED_FOR
from .support import AWKWARD, contents, ending, fill, job

DELETE = {"delete_on_termination": True}


def test_the_creation_flag_governs_the_job_side_and_the_target(far, work, run):
    flags = ("overwrite", "append", "dontOverwrite")
    fill(work, dict.fromkeys(flags, "old"))
    fill(far, {"log": "first ", "both": "kept "})
    stagings = [DataStaging(file_name=flag, creation_flag=flag, source=b"new") for flag in flags]
    stagings += [DataStaging(file_name=f"fresh-{flag}", creation_flag=flag, source=b"new") for flag in flags]
    stagings += [
        DataStaging(file_name="overwrite", creation_flag="append", target=f"{far}/log"),
        DataStaging(file_name="append", creation_flag="append", source=b"er", target=f"{far}/both"),
    ]
    assert run(job("true", *stagings)).state == "finished"
    fresh = {f"fresh-{flag}": "new" for flag in flags}
    assert contents(work) == fresh | {"overwrite": "new", "append": "oldnewer", "dontOverwrite": "old"}
    assert contents(far) == {"log": "first new", "both": "kept oldnewer"}


def test_only_what_the_job_made_and_is_safe_elsewhere_is_deleted(far, work, run):
    fill(work, {"before": "old", "folder/before": "old"})
    fill(far, {"blocked": "a file"})
    status = run(
        job(
            "mkdir tree nest; printf 1 | tee scratch sent unsent stays itself tree/unsent nest/a folder/new",
            DataStaging(file_name="before", source=b"new", **DELETE),
            DataStaging(file_name="fetched", source=b"new", **DELETE),
            *(
                DataStaging(file_name=name, **DELETE)
                for name in ("scratch", "folder", "tree", "nest", "never")
            ),
            DataStaging(file_name="unsent", target=f"{far}/blocked/x", **DELETE),
            DataStaging(file_name="tree/unsent", target=f"{far}/blocked/y"),
            DataStaging(file_name="sent", target=f"{far}/sent", **DELETE),
            DataStaging(file_name="stays", target="", **DELETE),
            DataStaging(file_name="itself", target=f"{work}/itself", **DELETE),
            DataStaging(file_name="nest/a", target=f"{work}/nest/b"),
        )
    )
    assert ending(status) == ("failed", "stage-out")
    kept = dict.fromkeys(("unsent", "stays", "itself", "tree/unsent", "nest/a", "nest/b", "folder/new"), "1")
    assert contents(work) == kept | {"before": "new", "folder/before": "old"}
    assert contents(far) == {"blocked": "a file", "sent": "1"}


def test_a_failed_run_is_staged_out_and_keeps_its_own_reason(far, run):
    outputs = [DataStaging(file_name=name, target=f"{far}/") for name in ("result", "log")]
    status = run(job("echo oops; exit 3", *outputs, output="log"))
    assert (*ending(status), status.exit_code) == ("failed", "exit-code", 3)
    assert status.message.startswith("exit code 3; cannot send result: there is no file")
    assert contents(far) == {"log": "oops\n"}


def test_a_file_that_is_to_stay_must_be_there(run):
    assert run(job("true", DataStaging(file_name="result", target=""))).reason == "stage-out"


def test_a_file_system_is_the_base(far, work, run):
    resources = Resources(file_systems=[FileSystem(name="BIG", mount_point=str(far))])
    staging = DataStaging(file_name="/a/b", file_system="BIG", source=b"1", target=f"{work}/c")
    assert run(job("true", staging, resources=resources)).state == "finished"
    assert (contents(far), contents(work)) == ({"a/b": "1"}, {"c": "1"})


@pytest.mark.parametrize(("executable", "name"), [("tool", "tool"), ("bin/tool", "bin")])
def test_a_staged_executable_becomes_executable(executable, name, far, work, run):
    fill(far, {executable: "#!/bin/sh\necho ran >proof\n"})
    staging = DataStaging(file_name=name, source=f"{far}/{name}")
    assert (
        run(Job(application=Application(executable=executable), data_staging=[staging])).state == "finished"
    )
    assert contents(work)["proof"] == "ran\n"


@pytest.mark.parametrize(
    ("code", "staging", "reason"),
    [
        ("true", {"file_name": "door/new", "source": b"x"}, "stage-in"),
        ("true", {"file_name": "tree/link", "source": b"x", "creation_flag": "append"}, "stage-in"),
        ("true", {"file_name": "tree", "source": "{home}/given", "creation_flag": "append"}, "stage-in"),
        ("true", {"file_name": "door/secret", "target": "{home}/taken"}, "stage-out"),
        ("true", {"file_name": "tree", "target": "{home}/taken"}, "stage-out"),
        ("ln -s ../far late", {"file_name": "late/secret", **DELETE}, None),
        ("ln -s ../far late", {"file_name": "late", **DELETE}, None),
    ],
)
def test_no_link_leads_out_of_the_base(code, staging, reason, far, work, home, run):
    fill(home, {"far/secret": "mine", "given/link": "x", "work/tree": None})
    (work / "door").symlink_to(far)
    (work / "tree/link").symlink_to(far / "secret")
    filled = {
        key: value.format(home=home) if isinstance(value, str) else value for key, value in staging.items()
    }
    assert run(job(code, DataStaging(**filled))).reason == reason
    assert contents(far) == {"secret": "mine"}
    assert not (home / "taken").exists()


def test_a_source_with_no_uri_is_taken_from_beside_the_document_at_submission(far, work, run):
    tree = {f"tree/{AWKWARD}\n": "1", "tree/empty": None, "tree/tool": "#!/bin/sh\n", "tree/a/b": ""}
    fill(far, tree | {"other name": "2"})
    (far / "tree/tool").chmod(0o755)
    (far / "big").write_bytes(big := os.urandom(5 * 2**20))
    stagings = [DataStaging(file_name=name, source="") for name in ("tree", "big")]
    (far / "job.jsdl").write_text(
        dumps(job("tree/tool", *stagings, DataStaging(file_name="x", source="other%20name")))
    )
    assert run(load(far / "job.jsdl")).state == "finished"
    assert (work / "big").read_bytes() == big
    (work / "big").unlink()
    assert contents(work) == tree | {"x": "2"}


def test_a_file_that_is_its_own_upload_is_left_alone(work, run):
    fill(work, {"data": "once"})
    assert (
        run(job("true", DataStaging(file_name="data", source="", creation_flag="append"))).state == "finished"
    )
    assert contents(work) == {"data": "once"}


def test_a_private_file_stays_private(far, work, home, run):
    fill(home, {"work/replaced": "old", "far/key": "1"})
    for path in (work / "replaced", far / "key"):
        path.chmod(0o600)
    sources = {"replaced": b"new", "uploaded": "../far/key", "copied": f"{far}/key"}
    assert (
        run(job("true", *(DataStaging(file_name=name, source=uri) for name, uri in sources.items()))).state
        == "finished"
    )
    assert {path.name: path.stat().st_mode & 0o777 for path in work.iterdir()} == dict.fromkeys(
        sources, 0o600
    )


def test_a_missing_upload_is_refused_before_submission(client_with):
    client, missing = client_with(), job("true", DataStaging(file_name="absent", source=""))
    assert "cannot upload" in client.explain(missing).warnings[0].cause
    with pytest.raises(Refused, match=r"cannot upload .*absent: No such file"):
        client.submit(missing)
    assert client.jobs() == []


def test_a_saved_script_stages_with_no_store(web, far, work, home, client_with):
    fill(home, {"far/a": "1", "work/beside": "2", "elsewhere": None})
    script = client_with().script(
        job(
            "cat a b c >result",
            DataStaging(file_name="a", source=f"{web.url}/a", **DELETE),
            DataStaging(file_name="b", source="beside", **DELETE),
            DataStaging(file_name="c", source=b"3\0", **DELETE),
            DataStaging(file_name="result", target=f"{web.url}/result", **DELETE),
        )
    )
    subprocess.run(["bash", "-c", script], cwd=home / "elsewhere", check=True, timeout=60)
    assert (contents(far)["result"], contents(home / "elsewhere")) == ("123\0", {})


@pytest.mark.parametrize("end", ["source", "target"])
def test_the_wall_time_covers_staging(end, web, work, run):
    fill(work, {"file": "good"})
    stalling = job("true", DataStaging(file_name="file", allow_old=True, **{end: f"{web.url}/stall"}))
    assert run(replace(stalling, resources=Resources(wall_time=2))).reason == "time-limit"
    assert contents(work) == {"file": "good"}


def test_what_a_job_left_at_its_time_limit_is_staged_out(far, run):
    staging = DataStaging(file_name="partial", target=f"{far}/")
    # It rings as the script's clock does.
    code = f"printf 1 >partial; {UNTIL_WAITED_FOR}; kill -ALRM $PPID; sleep 600"
    status = run(job(code, staging, resources=Resources(wall_time=3000)))
    assert (status.reason, contents(far)) == ("time-limit", {"partial": "1"})


@pytest.mark.parametrize(("end", "left"), [("source", {}), ("target", {"file": "1"})])
def test_cancelling_stops_a_transfer_and_loses_no_result(end, left, web, work, client_with):
    staging = DataStaging(file_name="file", **{end: f"{web.url}/stall"}, **DELETE)
    submission = client_with().submit(job("printf 1 >file", staging))
    assert web.stalled.wait(60)
    submission.cancel()
    assert (submission.wait(timeout=60)[0].state, contents(work)) == ("cancelled", left)
