"""Accounting, the second cluster and each preset, as Slurm's own commands find them."""

import re
import subprocess
from pathlib import Path

import pytest

from jsdl_lrms.testing import Preset, Sandbox, SandboxError
from jsdl_lrms.testing.sandbox.presets import PRESETS
from tests.requirements import require, require_fuse
from tests.support import PROJECT, ordinary_account
from tests.testing.sandbox.support import (
    COMMAND,
    NOBODY,
    call,
    needs_root,
    processes_naming,
    slurm,
    wait_until,
)

SBATCH = ("sbatch", "--parsable", "--output=/dev/null")
DEMANDED = ("--time=5", "--nodes=1", "--comment=project=a")


@pytest.fixture(scope="module")
def _strict():
    require("slurmdbd", "mariadbd", "slurmrestd")
    presets = ["mandatory-qos", "job-limit", "submit-filter", "private-data"]
    with Sandbox.start(presets=presets, second_cluster=True, rest=True) as sandbox:
        yield sandbox


@pytest.fixture
def strict(_strict):
    yield _strict
    slurm(_strict, "scancel", "--me")
    wait_until(lambda: not slurm(_strict, "squeue", "-h"))


def shown(sandbox, id, fields):
    return slurm(sandbox, "squeue", "-h", "-t", "all", "-j", id.strip(), "-o", fields).strip()


def test_accounting_keeps_the_jobs_of_both_clusters_through_a_restart(strict):
    slurm(strict, *SBATCH, *DEMANDED, "--qos=standard", "-J", "kept", "-A", "chemistry", "--wrap", "exit 3")
    slurm(strict, *SBATCH, "--clusters=beta", "-J", "kept", "--wrap", "true")
    strict.stop_daemon("slurmdbd")
    strict.start_daemon("slurmdbd")

    fields = "cluster,account,nodelist,state,exitcode"
    wait_until(
        lambda: (
            sorted(slurm(strict, "sacct", "-nPX", "-M", "all", "--name=kept", "-o", fields).split())
            == ["beta|physics|b1|COMPLETED|0:0", "sandbox|chemistry|n1|FAILED|3:0"]
        )
    )


def test_the_database_has_no_port_and_slurmdbd_listens_on_loopback(strict):
    require("ss")
    ours = {str(pid) for pid in processes_naming(strict.folder)}
    lines = call("ss", "-Hlntup").stdout.splitlines()
    sockets = [line for line in lines if ours & set(re.findall(r"pid=(\d+)", line))]

    assert {line.split()[4].rpartition(":")[0] for line in sockets} == {"127.0.0.1"}
    assert {re.search(r'"(\w+)"', line)[1] for line in sockets} == {"slurmctld", "slurmd", "slurmdbd"}


def test_a_job_without_the_qos_waits(strict):
    id = slurm(strict, *SBATCH, *DEMANDED, "--wrap", "true")
    wait_until(lambda: "QOS not permitted" in shown(strict, id, "%r"))


def test_the_eleventh_job_is_refused(strict):
    held = (*SBATCH, *DEMANDED, "--hold", "--wrap", "true")
    slurm(strict, *held, "--array=1-10")
    assert "AssocMaxSubmitJobLimit" in call(*held, environment=strict.environment).stderr


def test_the_filter_demands_and_rewrites(strict):
    for option in DEMANDED:
        others = set(DEMANDED) - {option}
        refused = call(*SBATCH, *others, "--wrap", "true", environment=strict.environment)
        assert (refused.returncode, f"add {option.partition('=')[0]}" in refused.stderr) == (1, True)

    id = slurm(strict, *SBATCH, *DEMANDED, "--no-requeue", "--wrap", "true")

    assert {"Requeue=1", "Partition=short"} <= set(
        slurm(strict, "scontrol", "show", "job", id.strip()).split()
    )


@needs_root
def test_private_data_hides_nodes_and_the_jobs_of_others(strict):
    slurm(strict, *SBATCH, *DEMANDED, "--hold", "--wrap", "true")
    assert slurm(strict, "squeue", "-h", **NOBODY) == ""
    assert "n1" not in call("sinfo", "-N", environment=strict.environment, **NOBODY).stdout


def test_reserved_cores_memory_for_each_cpu_and_preemption():
    with Sandbox.start(cpus=[16], presets=["reserved-cores", "memory-per-cpu", "preemption"]) as sandbox:
        assert call("srun", "--mincpus=15", "true", environment=sandbox.environment).returncode == 1
        assert slurm(sandbox, "srun", "--mem=8G", "printenv", "SLURM_JOB_CPUS_PER_NODE") == "4\n"

        id = slurm(sandbox, *SBATCH, "--mincpus=14", "--wrap", "sleep 600")
        wait_until(lambda: shown(sandbox, id, "%T") == "RUNNING")
        slurm(sandbox, "srun", "--partition=urgent", "true")
        assert "Restarts=1" in slurm(sandbox, "scontrol", "show", "job", id.strip())


def test_whole_nodes_a_failing_prolog_lmod_and_a_preset_of_ones_own():
    require("lmod")
    own = Preset(settings=["SrunProlog={folder}/own/say"], files={"own/say": "#!/bin/sh\necho {folder}\n"})
    with Sandbox.start(cpus=[4, 4], presets=["whole-nodes", "failing-prolog", "lmod", own]) as sandbox:
        slurm(sandbox, *SBATCH, "-w", "n1", "--wrap", "true")
        wait_until(lambda: slurm(sandbox, "sinfo", "-hR", "-o", "%N %E") == "n1 Prolog error\n")

        code = "module load greeter && srun bash -c 'greet; echo $SLURM_JOB_CPUS_PER_NODE'"
        assert slurm(sandbox, "bash", "-c", code, stdin=subprocess.DEVNULL).splitlines() == [
            str(sandbox.folder),
            f"hello from {sandbox.folder}/greeter/lib",
            "4",
        ]


def test_each_machine_remembers_that_a_file_was_missing():
    require_fuse()
    with Sandbox.start(cpus=[1, 1, 1], presets=["caching-store"]) as sandbox:
        file = sandbox.folder / "shared/late"

        def is_seen_by(node):
            return (
                call("srun", "-w", node, "test", "-e", file, environment=sandbox.environment).returncode == 0
            )

        assert (file.exists(), is_seen_by("n2")) == (False, False)
        slurm(sandbox, "srun", "-w", "n1", "touch", file)
        assert (file.exists(), is_seen_by("n2"), is_seen_by("n3")) == (False, False, True)
    assert str(sandbox.folder) not in Path("/proc/mounts").read_text()
    assert not sandbox.folder.exists()


def test_the_command_starts_a_federation_without_root(scratch):
    require("slurmdbd", "mariadbd")
    user = NOBODY if ordinary_account().pw_name == "nobody" else {}
    code = f"""set -e
        scontrol update NodeName=n[1-4] State=DRAIN Reason=full
        sbatch -D {scratch} -o out --wrap env
        until grep -s ^SLURMD_NODENAME {scratch}/out; do sleep 0.1; done
    """

    done = call(
        *COMMAND, "run", "--preset", "federation", "--folder", scratch / "box", "sh", "-c", code, **user
    )

    assert "SLURMD_NODENAME=b1" in done.stdout, done.stderr
    assert not processes_naming(scratch)


def test_an_unknown_preset_is_refused_with_the_known_ones(scratch):
    with pytest.raises(SandboxError, match="no preset 'nfs', only mandatory-qos, "):
        Sandbox.start(scratch / "box", presets=["nfs"])


def test_the_command_and_the_manual_list_every_preset():
    listed = call(*COMMAND, "presets").stdout
    assert re.findall(r"(?m)^\S+", listed) == list(PRESETS)
    manual = (PROJECT / "docs/guides/sandbox.md").read_text()
    assert [name for name in PRESETS if f"| `{name}` |" not in manual] == []
