"""What release 0.1.0 has queued on a real Slurm, with its own scripts, is taken over as it runs."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

from jsdl_lrms import DataStaging, Event, Flow

from ..compile.sweeps.support import counting
from ..support import PROJECT, shell_job, until

RELEASE = "3643683"
WAIT = "until [ -e go ]; do sleep 0.2; done"
PROFILE = """backend = "slurm"
network = false
transfer_queue = "short"
schemes.far.fetch = ["sh", "-c", "echo fetched >$0", "{file}", "{uri}"]
schemes.far.send = ["sh", "-c", "cp $0 ~/sent", "{file}", "{uri}"]
"""
# It prints the ids, and runs unchanged on both releases.
PROGRAM = """if True:
    import json
    from jsdl_lrms import Client, load
    client = Client(site="./site.toml").scoped("ann")
    names = ("ended", "job", "sweep", "flow", "staged")
    ids = {name: client.submit(load(f"{name}.jsdl"), key=name).id for name in names}
    ids["batch"] = client.submit_many([load("b0.jsdl"), load("b1.jsdl")], ["b0", "b1"])[1].id
    after = [ids["job"], ids["batch"]]
    ids["follower"] = client.submit(load("follower.jsdl"), key="follower", after=after).id
    ids["doomed"] = client.submit(load("doomed.jsdl"), key="doomed", after=ids["sweep"]).id
    client.wait(ids["ended"])
    print(json.dumps(ids))
"""


def marking(name, code=WAIT):
    return shell_job(f"{code}; echo {name} >>ran; echo from {name}", name=name)


@pytest.fixture
def old_release(home):
    archive = subprocess.run(["git", "archive", RELEASE, "jsdl_lrms"], cwd=PROJECT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout's history does not reach release 0.1.0, the commit {RELEASE}")
    (home / "old").mkdir()
    subprocess.run(
        ["tar", "-x", "--exclude=slurm-cluster"], input=archive.stdout, cwd=home / "old", check=True
    )
    return {"PYTHONPATH": str(home / "old")}


def test_jobs_that_the_first_release_queued_are_followed_to_their_ends(user, old_release):
    fallback = Event(messages=["process failure"], handlers=["c"])
    jobs = [replace(marking("a", f"{WAIT}; exit 1"), events=[fallback]), marking("b"), marking("c")]
    staging = [DataStaging(file_name="data", source="far:in", target="far:out")]
    documents = {name: marking(name) for name in ("job", "b0", "b1", "follower", "doomed", "later")} | {
        "ended": shell_job("echo from ended; exit 3"),
        "sweep": counting(f'{WAIT}; echo "m$0" >>ran', 2),
        "flow": Flow(jobs=jobs, order="a ; b"),
        "staged": replace(marking("staged"), data_staging=staging),
    }
    for name, document in documents.items():
        user.save(document).rename(user.home / f"{name}.jsdl")
    user.write("site.toml", PROFILE)
    ids = json.loads(user.run(sys.executable, "-c", PROGRAM, env=old_release).stdout)
    assert len(list(user.home.glob("store/submissions/*/intent.json"))) == len(ids)

    assert json.loads(user.run(sys.executable, "-c", PROGRAM).stdout) == ids
    user.jsdl("cancel", ids["doomed"])
    after = [word for name in ("flow", "sweep", "staged") for word in ("--after", ids[name])]
    later = user.submit(documents["later"], "--site", "./site.toml", *after)
    user.write("go", "")
    until(lambda: not user.run("squeue", "--me", "--noheader").stdout, timeout=300, pause=0.5)

    listed = map(json.loads, user.jsdl("wait", "--json", *ids.values(), later, expect=1).stdout.splitlines())
    assert [each["reason"] or each["state"] for each in listed] == [
        *("exit-code", "finished", "finished", "finished"),
        *("exit-code", "finished", "finished"),
        *("finished", "finished", "finished", "user", "finished"),
    ]
    ran = (user.home / "ran").read_text().split()
    assert sorted(ran) == ["b", "b0", "b1", "c", "follower", "job", "later", "m0", "m1", "staged"]
    assert ran.index("later") > max(map(ran.index, ["b", "m0", "m1", "staged"]))
    assert (user.home / "sent").read_text() == "fetched\n"
    assert user.jsdl("logs", ids["ended"], ids["batch"]).stdout == "from ended\nfrom b1\n"
    user.jsdl("clean", *(id.partition(".")[0] for id in ids.values()), later)
    assert [*user.home.glob("store/submissions/*"), *user.home.glob("store/jobs/*")] == []
