"""What jobs really get, as Slurm shows it and as they see it. All run side by side."""

import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from jsdl_lrms import Limits, Range, Resources, Spmd
from jsdl_lrms.testing import Sandbox

from ...requirements import require
from ...support import User, shell_job, until
from .support import output, queue, shown, site, statuses, submit_all

NODE, CPUS, GPUS = "echo $SLURMD_NODENAME", "echo $SLURM_JOB_CPUS_PER_NODE", "echo $CUDA_VISIBLE_DEVICES"
ULIMITS = "echo $(for flag in f c d l n s t u v; do ulimit -S -$flag; done) $OMP_THREAD_LIMIT"
LIMITS = Limits(
    file_size=2**20,
    core_dump=0,
    data_segment=2**30,
    locked_memory=2**15,
    open_descriptors=100,
    stack_size=2**22,
    cpu_time=50,
    process_count=3000,
    virtual_memory=2**31,
    thread_count=3,
)
LIMITED = "1024 0 1048576 32 100 4096 50 3000 2097152 3"


def job(code="true", spmd=None, **resources):
    return shell_job(code, Resources(**resources), spmd=spmd)


def processes(count, each=None, threads=None):
    return Spmd(variation="other", processes=count, processes_per_host=each, threads=threads)


# Each job, some fields of `scontrol show job`, and its sorted output. n4 has two threads a core.
JOBS = {
    "one host": (job(NODE, candidate_hosts=["n2"]), {"NodeList": "n2"}, ["n2"]),
    "both hosts": (job(NODE, processes(2, 1), candidate_hosts=["n1", "n3"]), {}, ["n1", "n3"]),
    "exclusive": (
        job(CPUS, exclusive_execution=True, candidate_hosts=["n1"]),
        {"OverSubscribe": "NO", "NumCPUs": "16"},
        ["16"],
    ),
    "even CPUs": (
        job(CPUS, total_resource_count=2, individual_cpu_count=3, candidate_hosts=["n1", "n2"]),
        {"NumNodes": "2", "NumCPUs": "6"},
        ["3(x2)"],
    ),
    "uneven CPUs": (
        job(total_resource_count=2, total_cpu_count=5, candidate_hosts=["n1", "n2"]),
        {"NumNodes": "2", "NumCPUs": "5"},
        [],
    ),
    "more CPUs than a node has": (job(total_cpu_count=20, queue="plain"), {"NumCPUs": "20"}, []),
    "threads": (
        job("echo $SLURM_CPUS_PER_TASK $OMP_NUM_THREADS", processes(2, 2, 3), queue="plain"),
        {"NumCPUs": "6", "NumNodes": "1"},
        ["3 3", "3 3"],
    ),
    "threads and a spare CPU": (
        job("echo $SLURM_CPUS_PER_TASK", processes(2, None, 2), total_cpu_count=5, queue="plain"),
        {"NumCPUs": "5", "NumNodes": "1"},
        ["2", "2"],
    ),
    "threads and a spare CPU, on more than a node": (
        job("echo $SLURM_CPUS_PER_TASK", processes(2, None, 2), total_cpu_count=21, queue="plain"),
        {"NumCPUs": "21", "NumNodes": "2"},
        ["2", "2"],
    ),
    "memory in decimal units": (
        job("echo $SLURM_MEM_PER_NODE", individual_physical_memory=24 * 10**9),
        {"MinMemoryNode": "22889M"},
        ["22889"],
    ),
    "memory below a mebibyte": (job(individual_physical_memory=512), {"MinMemoryNode": "1M"}, []),
    "memory as a range": (job(individual_physical_memory=Range.at_least(2**31)), {"MinMemoryNode": "2G"}, []),
    "total memory": (job(total_resource_count=2, total_physical_memory=2**31), {"MinMemoryNode": "1G"}, []),
    "disk": (job(individual_disk_space=3 * 2**30), {"MinTmpDiskNode": "3G"}, []),
    "a day": (job(wall_time=86400), {"TimeLimit": "1-00:00:00"}, []),
    "thirty hours and a second": (job(wall_time=30 * 3600 + 1), {"TimeLimit": "1-06:01:00"}, []),
    "two hours": (job(wall_time=7200), {"TimeLimit": "02:00:00"}, []),
    "queue": (job("echo $SLURM_JOB_PARTITION", queue="short"), {"Partition": "short"}, ["short"]),
    "account": (replace(job(), projects=["physics"]), {"Account": "physics"}, []),
    "reservation": (job(NODE, reservation="mine"), {"Reservation": "mine"}, ["n3"]),
    "constraint": (job(NODE, constraint="fast", queue="plain"), {"Features": "fast"}, ["n3"]),
    "GPUs of a node": (job(GPUS, individual_gpu_count=2), {}, ["0,1"]),
    "GPUs of a node under srun": (
        job(GPUS, processes(2, 1), individual_gpu_count=2, gpu_type="dummy"),
        {"NumNodes": "2"},
        ["0,1", "0,1"],
    ),
    "a GPU for each process": (job(GPUS, processes(2, 2), gpus_per_process=1), {}, ["0", "1"]),
    "GPUs for processes placed freely": (job(GPUS, processes(3), gpus_per_process=2), {}, ["0,1"] * 3),
    "GPUs for a lone process": (job(GPUS, gpus_per_process=2), {}, ["0,1"]),
    "no GPUs": (job('echo "[$CUDA_VISIBLE_DEVICES]"'), {}, ["[]"]),
    "cores, where they have two threads": (
        job(individual_cpu_count=4, candidate_hosts=["n4"]),
        {"NumCPUs": "8"},
        [],
    ),
    "hardware threads": (
        job(NODE, individual_cpu_count=4, threads_per_core=2),
        {"NumCPUs": "4", "NodeList": "n4"},
        ["n4"],
    ),
    "a process on every hardware thread": (job(NODE, processes(4, 4), threads_per_core=2), {}, ["n4"] * 4),
    "exclusive across unlike nodes": (
        job(NODE, processes(4, 2, 2), exclusive_execution=True, candidate_hosts=["n3", "n4"]),
        {},
        ["n3", "n3", "n4", "n4"],
    ),
    "all the cores of unlike nodes": (
        job("echo $OMP_NUM_THREADS", processes(2, 1, "actual"), exclusive_execution=True, constraint="fast"),
        {},
        ["16", "16"],
    ),
    "POSIX limits": (shell_job(ULIMITS, limits=LIMITS), {}, [LIMITED]),
    "POSIX limits under srun": (shell_job(ULIMITS, limits=LIMITS, spmd=processes(2, 1)), {}, [LIMITED] * 2),
    "modules in order": (job("echo $LOADED", modules=["one", "two/2"]), {}, ["two:one"]),
    "modules under srun": (job("echo $LOADED", processes(2, 1), modules=["one"]), {}, ["one", "one"]),
    "wrapper": (job("echo $WRAPPED", processes(2, 1), wrapper=["env", "WRAPPED=a b"]), {}, ["a b", "a b"]),
    "scheduler option": (job(scheduler_options=["--nice=7"]), {"Nice": "7"}, []),
    "not rerunnable": (job(), {"Requeue": "0"}, []),
    "rerunnable": (job(rerunnable=True), {"Requeue": "1"}, []),
}
CHOICES = {
    "one of two": job(NODE, candidate_hosts=["n2", "n3"]),
    "two of three": job(NODE, processes(2, 1), candidate_hosts=["n2", "n3", "n4"]),
}


@pytest.fixture(scope="module")
def results(public_folder):
    require("sbatch", "slurmctld", "slurmd", "munged", "modulecmd")
    with Sandbox.start(gpus=2, smt=True, settings=["PartitionName=plain Nodes=n[1-3]"]) as sandbox:
        user = User(Path(tempfile.mkdtemp(dir=public_folder)), sandbox.environment)
        (user.home / "modules/two").mkdir(parents=True)
        for name, value in (("one", "one"), ("two/2", "two")):
            user.write(f"modules/{name}", f"#%Module\nprepend-path LOADED {value}\n")
        profile = site(user, f'[environment]\nMODULEPATH = "{user.home}/modules"')
        reserve = [shutil.which("scontrol"), "create", "reservation=mine", "nodes=n3", "starttime=now"]
        terms = ["duration=60", f"users={user.account.pw_name}"]
        subprocess.run([*reserve, *terms], env=sandbox.environment, check=True)
        jobs = {name: job for name, (job, *_) in JOBS.items()} | CHOICES
        reserved = submit_all(user, {"reservation": jobs.pop("reservation")}, *profile)
        found = outcomes(user, reserved)
        subprocess.run([reserve[0], "delete", "reservation=mine"], env=sandbox.environment, check=True)
        return found | outcomes(user, submit_all(user, jobs, *profile))


def outcomes(user, ids):
    return {
        name: (status, shown(user, status["native_id"]), sorted(output(user, ids[name]).splitlines()))
        for name, status in statuses(user, "wait", ids).items()
    }


@pytest.mark.parametrize("name", JOBS)
def test_a_job_gets_what_it_asked_for(results, name):
    (_, fields, lines), (status, granted, printed) = JOBS[name], results[name]

    assert status["state"] == "finished", status
    assert {field: granted.get(field) for field in fields} == fields
    assert printed == lines


def test_candidate_hosts_are_chosen_from(results):
    _, granted, printed = results["one of two"]
    assert granted["NumNodes"] == "1"
    assert printed in (["n2"], ["n3"])
    assert results["two of three"][2] in (["n2", "n3"], ["n2", "n4"], ["n3", "n4"])


def test_a_range_from_a_full_cluster_starts_once_its_least_size_is_free(user):
    def occupy(cpus):
        size = ("--nodes=4", "--ntasks-per-node=1", f"--cpus-per-task={cpus}")
        return user.run("sbatch", "--parsable", *size, "--wrap=sleep 170").stdout.strip()

    _, brief = occupy(4), occupy(12)
    until(lambda: queue(user, "%T") == ["RUNNING"] * 2)
    resources = Resources(total_cpu_count=Range.between(2, 64))
    id = user.submit(shell_job("true", resources, spmd=Spmd(variation="other")))
    user.run("scancel", brief)

    status = user.wait(id)
    # Two on each node that was free by then: Slurm takes the nodes back one by one.
    assert (status["state"], status["processes"]) == ("finished", 2 * status["nodes"])
