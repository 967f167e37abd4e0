"""The same documents by each interface, as Slurm shows them and as the job finds itself."""

import re
from dataclasses import replace
from datetime import datetime

import pytest

from jsdl_lrms import Interval, Range, Refused, Resources, Spmd, State, loads

from ...support import shell_job, until
from .support import LATER, waiting_job

GIB = 2**30
# Those that differ from one job to the next, or that tell how it was sent.
OF_THE_MOMENT = {
    *("JobId", "SLUID", "Priority", "Reason", "SubmitTime", "EligibleTime", "AccrueTime", "LastSchedEval"),
    *("Scheduler", "AllocNode:Sid", "Command", "SubmitLine"),
}


def processes(total, per_host=None, threads=None):
    return Spmd(variation="other", processes=total, processes_per_host=per_host, threads=threads)


def job(spmd=None, options=(), name=None, **resources):
    return shell_job("true", Resources(scheduler_options=[LATER, *options], **resources), name, spmd=spmd)


DOCUMENTS = {
    "plain": job(),
    "awkward name": job(name="é 1.5 + x"),
    "hybrid": job(processes(4, 2, 3), wall_time=3725, individual_physical_memory=3 * GIB),
    "scattered": job(processes(40), total_physical_memory=10 * GIB),
    "remainder": job(processes(5, 2)),
    "whole nodes": job(total_resource_count=2, individual_cpu_count=4, exclusive_execution=True),
    "place": job(queue="short", wall_time=61, constraint="fast"),
    "hidden queue": job(queue="hidden", rerunnable=True, individual_disk_space=2 * GIB),
    "these hosts": job(total_resource_count=2, candidate_hosts=["n2", "n4"]),
    "from hosts": job(total_resource_count=1, candidate_hosts=["n2", "n4"]),
    "GPUs of a node": job(individual_gpu_count=2, gpu_type="dummy"),
    "GPUs of a process": job(processes(2, 2), gpus_per_process=1),
    "options": job(options=["--licenses=seat:2", "--nice=7", "--hold", '--mail-user=a"b\\c@example.org']),
    "mail": job(options=["--mail-type=END,FAIL", "--mail-user=a@example.org"]),
    "rare mail": loads("#!/bin/sh\n#SBATCH --hold --mail-type=STAGE_OUT,TIME_LIMIT,TIME_LIMIT_80\n"),
    "no mail": job(mail_on=["none"], project="key", excluded_hosts=["n1", "n3"], memory_per_cpu=GIB),
    "GPUs in all": job(total_gpu_count=2),
    "script": loads("#!/bin/sh\n#SBATCH -N2 -n3 -c2 --hold --mem=1G --gres=gpu:1\n"),
    "limits": job(options=["--time=1-2", "--time-min=90:30"]),
}


def comparable(paths, submission):
    (status,) = submission.status()
    shown = paths.shown(status.native_id)
    # Newer sbatch repeats CPUs/Task here, and pyslurm cannot leave OOMKillStep unset.
    shown["TresPerTask"] = re.sub(r"^cpu=\d+,?", "", shown.get("TresPerTask", ""))
    if submission._client.backend.site.interface == "pyslurm":
        assert shown.pop("OOMKillStep", "0") == "0"
    return {
        name: value.replace(submission.id, "ID").replace(f"-{status.native_id}.log", "")
        for name, value in shown.items()
        if name not in OF_THE_MOMENT
    }


@pytest.mark.parametrize("name", DOCUMENTS)
def test_slurm_shows_the_same_job(paths, client, name):
    by_sbatch = comparable(paths, paths.client("commands").submit(DOCUMENTS[name], account="physics"))

    natively = comparable(paths, client.submit(DOCUMENTS[name], account="physics"))

    assert len(by_sbatch) > 30
    assert natively == by_sbatch


@pytest.mark.parametrize("sizes", [[Interval(2, 4)], [Interval(1, 2), Interval(4, 4)]], ids=["range", "list"])
def test_a_moldable_job_takes_what_is_free_or_is_refused(paths, client, interface, sizes):
    spmd = Spmd(variation="other", processes_per_host=1)
    moldable = shell_job("true", Resources(total_resource_count=Range(sizes)), spmd=spmd)
    if interface == "pyslurm":
        with pytest.raises(Refused, match="pyslurm cannot carry --mincpus"):
            client.submit(moldable)
        return
    waiting = replace(moldable, resources=replace(moldable.resources, scheduler_options=[LATER]))
    natively, by_sbatch = (comparable(paths, by.submit(waiting)) for by in (client, paths.client("commands")))
    # For 26.05's sbatch these count one CPU, however many nodes are asked for.
    estimates = dict.fromkeys(("NumCPUs", "ReqTRES"))
    assert natively | estimates == by_sbatch | estimates
    client.submit(shell_job("touch busy; sleep 600", Resources(exclusive_execution=True)))
    until((paths.home / "busy").exists)

    (status,) = client.submit(moldable).wait(120)

    assert (status.state, status.nodes) == (State.FINISHED, 3 if len(sizes) == 1 else 2)


def test_memory_for_each_gpu_arrives_or_is_refused(paths, client, interface):
    asked = job(total_gpu_count=2, memory_per_gpu=GIB)
    if interface == "pyslurm":
        with pytest.raises(Refused, match="pyslurm cannot carry --mem-per-gpu"):
            client.submit(asked)
    else:
        assert comparable(paths, client.submit(asked))["MemPerTres"].endswith("gpu:1024")


def test_a_start_time_and_the_indices_of_an_array_arrive(paths, client):
    submission = client.submit(
        loads("#!/bin/sh\n#SBATCH --begin=2036-06-01T18:00 --array=5-15:5%2 --mail-type=ALL\n")
    )
    shown = paths.shown(submission.status()[0].native_id.partition("_")[0])
    assert "BEGIN,END,FAIL,REQUEUE,STAGE_OUT" in shown["MailType"]
    assert shown["ArrayTaskId"] in ("5-15:5%2", "5,10,15%2")
    assert abs((datetime.fromisoformat(shown["StartTime"]) - datetime(2036, 6, 1, 18)).total_seconds()) < 5


def test_times_and_dependencies_arrive(paths, client):
    first, second = (client.submit(waiting_job()).status()[0].native_id for _ in range(2))
    options = [f"--dependency=afterok:{first}:{second},after:{first}", "--kill-on-invalid-dep=yes"]
    options += ["--begin=now+2hours", "--deadline=now+36000"]
    before = datetime.now().replace(microsecond=0)

    submission = client.submit(shell_job("true", Resources(wall_time=60, scheduler_options=options)))

    after, shown = datetime.now(), paths.shown(submission.status()[0].native_id)
    assert re.findall(r"\w+:\d+", shown["Dependency"]) == [
        f"afterok:{first}",
        f"afterok:{second}",
        f"after:{first}",
    ]
    assert (
        shown["KillOInInvalidDependent" if "KillOInInvalidDependent" in shown else "KillOnInvalidDependent"]
        == "Yes"
    )
    assert (
        before.timestamp()
        <= datetime.fromisoformat(shown["Deadline"]).timestamp() - 36000
        <= after.timestamp()
    )
    begin = int(paths.run("env", "SLURM_TIME_FORMAT=%s", "squeue", "-ho%S", "-j", shown["JobId"]))
    assert before.timestamp() <= begin - 7200 <= after.timestamp()


@pytest.mark.parametrize("spmd", [None, processes(4, 2, 3), processes(20), processes(5, 2)], ids=str)
def test_the_job_finds_itself_the_same(paths, client, spmd, monkeypatch):
    monkeypatch.setenv("SLURM_NTASKS", "99")
    names = "SLURM_NTASKS SLURM_CPUS_PER_TASK SLURM_JOB_NUM_NODES SLURM_JOB_NAME SLURM_JWT HOME USER PWD"
    asking = shell_job(
        f'echo "$(umask)" {" ".join(f"{name}=${{{name}-unset}}" for name in names.split())}', spmd=spmd
    )

    def found(by):
        submission = by.submit(replace(asking, name="same"))
        assert submission.wait(120)[0].state is State.FINISHED
        return b"".join(by.logs(submission.id)).decode()

    natively = found(client)
    assert natively == found(paths.client("commands"))
    assert "SLURM_JWT=unset" in natively


@pytest.mark.parametrize("option", ["--contiguous", "--licens=seat", "--exclusive=user", "--begin=teatime"])
def test_what_cannot_be_carried_is_refused_by_name_and_line(paths, client, option):
    document = shell_job("true", Resources(scheduler_options=["--nice=1", option]))

    (fault,) = client.explain(document).faults
    with pytest.raises(Refused, match=f"cannot carry {option}"):
        client.submit(document)

    assert fault.element == "SchedulerOption"
    assert paths.queued() == client.jobs() == []


def test_a_line_from_the_sites_own_template_is_carried_or_refused(paths, interface):
    header = paths.home / "templates/scheduler/header.sh.j2"
    header.parent.mkdir(parents=True)
    own = (paths.client("commands").backend.templates / "header.sh.j2").read_text()

    header.write_text(f"#SBATCH --nice 5\n{own}")
    submission = paths.client(interface, templates="templates").submit(waiting_job())
    assert paths.shown(submission.status()[0].native_id)["Nice"] == "5"

    header.write_text(f"#SBATCH -p short\n{own}")
    with pytest.raises(Refused, match="cannot carry #SBATCH -p short"):
        paths.client(interface, templates="templates").submit(waiting_job())


def test_the_cluster_looks_the_same(paths, client):
    by_sinfo = paths.client("commands").backend.cluster()

    natively = client.backend.cluster()

    assert [replace(host, queues=sorted(host.queues)) for host in natively.hosts] == [
        replace(host, queues=sorted(host.queues)) for host in by_sinfo.hosts
    ]
    assert set(natively.queues) == set(by_sinfo.queues)
    assert natively.version == by_sinfo.version
    # From v0.0.40 on, slurmrestd does not tell which queue is the default.
    assert natively.default_queue == "main" or (paths.release > (23, 2) and natively.default_queue is None)
