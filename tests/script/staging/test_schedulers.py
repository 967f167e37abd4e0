"""Staging under Slurm, and under the PBS that JSDL_TEST_PBS_SITE names, if any."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from jsdl_lrms import DataStaging, Flow, Resources, Spmd

from ...backends.pbs.live import SITE
from ...support import User, until
from . import servers
from .support import contents, fill, job

DELETE = {"delete_on_termination": True}


# A PBS's nodes cannot reach this machine's loopback. There, a site's command stands for the server.
_COPY = """#!/bin/bash
case $* in
    *stall*) touch {far}/stalled; sleep 600 ;;
    *signed*) echo 403; exit 1 ;;
    *absent*) echo 404; exit 1 ;;
esac
to=${{2/#far:/{far}}}
mkdir -p "${{to%/*}}" && cp "${{1/#far:/{far}}}" "$to"
"""


class Cluster:
    """A user, with a profile for nodes that have a network and one for nodes that have none."""

    def __init__(self, user, far, web=None):
        self.user, self.home, self.is_slurm = user, user.home, web is not None
        if web:
            self.public, self.private = web.url, logged_in(web)
            self.has_stalled, profile, queue = web.stalled.is_set, 'backend = "slurm"\n', "short"
        else:
            self.public, self.private, self.has_stalled = "far:", "far:/private", (far / "stalled").exists
            copy = user.write("copy", _COPY.format(far=far), 0o755)
            profile = f'schemes.far.fetch = ["{copy}", "{{uri}}", "{{file}}"]\n'
            profile += f'schemes.far.send = ["{copy}", "{{file}}", "{{uri}}"]\n{Path(SITE).read_text()}'
            queue = re.search(r"default_queue = (\S+)", user.run("qstat", "-B", "-f").stdout)[1]
        backend = ("--backend", "slurm" if web else "pbs")
        self.online = (*backend, "--site", user.write("online.toml", profile))
        profile = f'network = false\ntransfer_queue = "{queue}"\n{profile}'
        self.offline = (*backend, "--site", user.write("offline.toml", profile))

    def queued(self):
        """The names of the live jobs, each with its id."""
        if self.is_slurm:
            return dict(
                map(str.split, self.user.run("squeue", "--me", "-h", "-o", "%j %i").stdout.splitlines())
            )
        jobs = json.loads(self.user.run("qstat", "-f", "-F", "json").stdout).get("Jobs", {})
        return {each["Job_Name"]: id for id, each in jobs.items() if str(self.home) in each["Output_Path"]}

    def delete(self, name):
        self.user.run("scancel" if self.is_slurm else "qdel", self.queued()[name])

    def is_clear(self):
        return not self.queued() and not list(self.home.glob("store/jobs/**/credentials/*"))


@pytest.fixture(params=["slurm", "pbs"])
def cluster(request, far):
    if request.param == "slurm":
        return Cluster(request.getfixturevalue("user"), far, request.getfixturevalue("web"))
    return Cluster(request.getfixturevalue("pbs_user"), far)


def logged_in(web):
    return web.url.replace("//", f"//{servers.LOGIN}@") + "/private"


def test_a_parallel_job_stages_once_on_its_first_node(cluster, far):
    fill(far, {"private/in": "given\n"})
    cluster.user.write("beside", "uploaded\n")
    stagings = (
        DataStaging(file_name="in", source=f"{cluster.private}/in", creation_flag="append", **DELETE),
        DataStaging(file_name="up", source="beside", **DELETE),
        DataStaging(file_name="out", target=f"{cluster.private}/out", **DELETE),
    )
    spmd = Spmd(variation="other", processes=2, processes_per_host=1)
    status = cluster.user.outcome(job("cat in up", *stagings, output="out", spmd=spmd), *cluster.online)
    assert (status["state"], status["message"], status["nodes"]) == ("finished", "", 2)
    assert sorted(contents(far)["private/out"].split()) == ["given", "given", "uploaded", "uploaded"]
    assert not any((cluster.home / name).exists() for name in ("in", "up", "out"))
    assert until(cluster.is_clear)


def test_transfer_jobs_stage_for_nodes_with_no_network(cluster, far):
    fill(far, {"private/in": "given\n"})
    both = DataStaging(
        file_name="data", source=f"{cluster.private}/in", target=f"{cluster.private}/", **DELETE
    )
    chained = job("until [ -e go ]; do sleep 0.1; done; echo made >>data", both, name="work")
    explained = cluster.user.jsdl("explain", "--json", *cluster.offline, cluster.user.save(chained)).stdout
    assert explained.count("transfer job in the queue") == 2

    id = cluster.user.submit(chained, *cluster.offline, "--key", "k")
    assert cluster.user.submit(chained, *cluster.offline, "--key", "k") == id
    until(lambda: cluster.queued().keys() == {"work", "work-stage-out"})
    (cluster.home / "go").touch()

    assert cluster.user.wait(id)["state"] == "finished"
    assert contents(far)["private/data"] == "given\nmade\n"
    assert not (cluster.home / "data").exists()
    assert len(cluster.user.jsdl("list", "--json").stdout.splitlines()) == 1
    scripts = {path.parent.name: path.read_text() for path in cluster.home.glob("store/jobs/**/job.sh")}
    assert "curl" not in scripts[id]
    assert ("--partition=short" in scripts[f"{id}in"]) == cluster.is_slurm
    assert until(cluster.is_clear)


def test_a_job_replaces_its_predecessors_result_and_not_a_rivals(cluster, far):
    """On Slurm, transfer jobs send them."""
    far.chmod(0o777)
    target = f"{cluster.public}/" if cluster.is_slurm else f"{far}/"
    waits = {"c": f'until [ "$(cat {far}/r)" = b ]; do sleep 0.1; done;'}
    jobs = [
        job(
            f"{waits.get(name, '')} mkdir {name}; printf {name} >{name}/r",
            DataStaging(file_name=name, target=target, **DELETE),
            name=name,
        )
        for name in "abc"
    ]

    id = cluster.user.submit(Flow(jobs, "a ; (b || c)"), *cluster.offline)

    assert [cluster.user.wait(f"{id}.{number}")["reason"] for number in range(3)] == [None, None, "stage-out"]
    assert (contents(far), (cluster.home / "c/r").read_text()) == ({"r": "b"}, "c")
    assert until(cluster.is_clear)


def test_a_transfer_job_keeps_a_file_that_is_its_own_target(cluster, far):
    far.chmod(0o777)
    stagings = [
        DataStaging(file_name=name, target=f"{cluster.public}/{to}", **DELETE) for name, to in ("oo", "pq")
    ]
    looping = job("printf 1 | tee o p", *stagings, working_directory=str(far))
    assert cluster.user.outcome(looping, *cluster.offline)["state"] == "finished"
    assert contents(far) == {"o": "1", "q": "1"}
    assert until(cluster.is_clear)


@pytest.mark.parametrize(("source", "reason"), [("absent", "stage-in"), ("in", "stage-out")])
def test_a_failed_transfer_job_fails_the_job(source, reason, cluster, far):
    fill(far, {"in": "given"})
    fetched = DataStaging(file_name="in", source=f"{cluster.public}/{source}")
    sent = DataStaging(file_name="out", target=f"{cluster.public}/signed?a=1", **DELETE)
    status = cluster.user.outcome(job("touch out", fetched, sent), *cluster.offline)
    assert (status["state"], status["reason"]) == ("failed", reason)
    assert ("404" if reason == "stage-in" else "403") in status["message"]
    assert (cluster.home / "out").exists() == (reason == "stage-out")
    assert until(cluster.is_clear)


@pytest.mark.parametrize(("end", "state"), [("source", "pending"), ("target", "running")])
def test_one_status_covers_the_transfer_jobs_and_cancel_takes_them(end, state, cluster):
    ends = {"target": f"{cluster.private}/out", end: f"{cluster.public}/stall?a=1"}
    id = cluster.user.submit(job("touch file", DataStaging(file_name="file", **ends)), *cluster.offline)
    until(cluster.has_stalled)
    status = cluster.user.status(id)
    assert status["state"] == state
    assert "job is running" in status["message"]
    cluster.user.jsdl("cancel", id)
    assert cluster.user.wait(id)["state"] == "cancelled"
    assert (cluster.home / "file").exists() == (end == "target")
    assert until(cluster.is_clear)


def wrap_submission(cluster, code):
    """Runs `code` for each submission, with the script in $script."""
    name = "sbatch" if cluster.is_slurm else "qsub"
    real = shutil.which(name, path=cluster.user.environment["PATH"])
    (cluster.home / "bin").mkdir()
    cluster.user.write(
        f"bin/{name}", f'#!/bin/bash\nscript=$(cat)\n{code}\n{real} "$@" <<<"$script"\n', 0o755
    )
    cluster.user.environment["PATH"] = f"{cluster.home}/bin:{cluster.user.environment['PATH']}"


def test_nothing_waits_for_a_transfer_job_that_was_deleted_before_it_ran(cluster):
    later = "--begin=now+1day" if cluster.is_slurm else "-a 203712312359"
    wrap_submission(cluster, f'[[ $script != *work-stage-in* ]] || set -- "$@" {later}')
    both = DataStaging(file_name="file", source=f"{cluster.private}/in", target=f"{cluster.private}/out")
    id = cluster.user.submit(job("touch ran", both, name="work"), *cluster.offline)
    cluster.delete("work-stage-in")
    assert cluster.user.wait(id)["state"] == "cancelled"
    assert until(cluster.is_clear)
    assert not (cluster.home / "ran").exists()


def test_hold_and_release_take_the_transfer_jobs_too(cluster):
    later = "--begin=now+1day" if cluster.is_slurm else "-a 203712312359"
    wrap_submission(cluster, f'set -- "$@" {later}')
    id = cluster.user.submit(
        job("true", DataStaging(file_name="a", source=f"{cluster.public}/a")), *cluster.offline
    )
    for command, state in (("hold", "held"), ("release", "pending")):
        cluster.user.jsdl(command, id)
        status = cluster.user.status(id)
        assert (status["state"], f"its stage-in job is {state}" in status["message"]) == (state, True)


def test_a_chain_whose_request_is_lost_is_withdrawn_and_can_be_repeated(cluster, far):
    lose = "touch ~/lost; exit 99"
    wrap_submission(cluster, f"if [[ $script == *work-stage-out* && ! -e ~/lost ]]; then {lose}; fi")
    once = job(
        "printf 1 >>count", DataStaging(file_name="count", target=f"{cluster.public}/count"), name="work"
    )
    cluster.user.submit(once, *cluster.offline, "--key", "k", expect=3)
    assert until(cluster.is_clear)
    assert cluster.user.outcome(once, *cluster.offline, "--key", "k")["state"] == "finished"
    assert contents(far) == {"count": "1"}


def test_a_chain_of_which_one_job_is_refused_is_withdrawn_whole(cluster):
    nowhere = "--partition=nowhere" if cluster.is_slurm else "-q nowhere"
    wrap_submission(cluster, f'[[ $script != *work-stage-out* ]] || set -- "$@" {nowhere}')
    both = DataStaging(file_name="file", source=f"{cluster.private}/in", target=f"{cluster.private}/out")
    cluster.user.submit(job("true", both, name="work"), *cluster.offline, expect=2)
    assert cluster.user.jsdl("list", "--json").stdout == ""
    assert until(cluster.is_clear)


def test_a_job_that_is_cancelled_as_it_waits_leaves_no_credential(user, web):
    waiting = Resources(scheduler_options=["--begin=now+1day"])
    id = user.submit(
        job("true", DataStaging(file_name="in", source=f"{logged_in(web)}/in"), resources=waiting)
    )
    (credential,) = user.home.glob("store/jobs/*/credentials/*")
    assert (credential.stat().st_mode & 0o77, credential.parent.stat().st_mode & 0o77) == (0, 0)
    user.jsdl("cancel", id)
    assert (user.wait(id)["state"], credential.exists()) == ("cancelled", False)


def test_files_and_credentials_go_over_ssh(home, server, sockets, sandbox, web, far):
    traveller = User(home, {"XDG_RUNTIME_DIR": sockets})
    os.chown(sockets, traveller.account.pw_uid, traveller.account.pw_gid)
    server.log_in_with(**sandbox.environment)
    fill(home, {"tree/a b/c": "1", "tree/empty": None})
    (home / "big").write_bytes(big := os.urandom(3 * 2**20))
    stagings = [
        DataStaging(file_name="tree", source=""),
        DataStaging(file_name="big", source="", target=f"{logged_in(web)}/big"),
    ]
    site = ("--site", server.profile(backend="slurm"))
    assert traveller.wait(traveller.submit(job("true", *stagings), *site))["state"] == "finished"
    assert contents(server.home / "tree") == {"a b/c": "1", "empty": None}
    assert (far / "private/big").read_bytes() == big
    saved = traveller.save(job("true", stagings[0]))
    assert "cannot fetch" in traveller.jsdl("submit", "--dry-run", *site, saved, expect=2).stderr
