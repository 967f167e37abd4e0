"""What a job inherits, and where its files may lie."""

import json

import pytest

from jsdl_lrms import Resources, Spmd

from ...support import shell_job
from .support import output, shown

TWO = Spmd(variation="other", processes=2, processes_per_host=1, threads=2)
LEAKS = {
    "SBATCH_PARTITION": "short",
    "SBATCH_TIMELIMIT": "1",
    "SBATCH_EXPORT": "NONE",
    "SBATCH_ARRAY_INX": "1-3",
    "SLURM_CPUS_PER_TASK": "7",
    "SLURM_MEM_PER_CPU": "99999",
    "SLURM_CPU_BIND": "mask_cpu:0x0",
    "SLURM_RESTART_COUNT": "5",
    "SRUN_CPUS_PER_TASK": "7",
    "SECRET": "hush",
}


@pytest.mark.parametrize(("flags", "secret"), [((), "none"), (("--inherit-env",), "hush")])
def test_the_callers_variables_do_not_change_the_job(user, flags, secret):
    job = shell_job("echo $SLURM_CPUS_PER_TASK ${SECRET-none}", Resources(wall_time=3600), spmd=TWO)

    status = user.outcome(job, *flags, env=LEAKS)

    assert (status["stdout"], status["attempt"]) == (f"2 {secret}\n" * 2, 1)
    granted = shown(user, status["native_id"])
    assert (granted["Partition"], granted["TimeLimit"], granted.get("ArrayJobId")) == (
        "main",
        "01:00:00",
        None,
    )


def test_a_process_of_a_job_submits_a_job_of_another_shape(user):
    child = user.save(shell_job("echo $SLURM_NTASKS $SLURM_CPUS_PER_TASK $JSDL_THREADS", spmd=TWO))
    parent = shell_job(
        f"jsdl submit --wait --json --inherit-env {child}",
        Resources(individual_physical_memory=2**30),
        spmd=Spmd(variation="other", processes=1, threads=5),
        environment={"JSDL_LRMS_HOME": user.environment["JSDL_LRMS_HOME"]},
    )

    status = user.outcome(parent)

    assert status["state"] == "finished", status
    assert output(user, json.loads(status["stdout"])["id"]) == "2 2 2\n" * 2


def test_processes_get_the_jobs_variables_where_sbatch_exports_none(user):
    job = shell_job('date +"$LIST"', spmd=TWO, environment={"LIST": "a,b=c, d"}, output="out")
    script = user.write("job.sh", user.jsdl("submit", "--dry-run", user.save(job)).stdout)

    user.run("sbatch", "--wait", "--export=NONE", script, env={"SLURM_EXPORT_ENV": "NONE"})

    assert (user.home / "out").read_text() == "a,b=c, d\n" * 2


def test_the_store_and_the_directory_may_have_any_printable_name(user):
    odd = user.home / """a b 'c' "d" 100%j %% $HOME #é"""
    user.run("mkdir", odd)
    user.environment["JSDL_LRMS_HOME"] = str(odd / "store")

    id = user.submit(shell_job("pwd; exit 3", spmd=TWO, error="new/100%j.err"), cwd=odd)

    assert (user.wait(id)["exit_code"], user.status(id)["native_state"]) == (3, "FAILED")
    assert f"{odd}\n" in user.jsdl("logs", id).stdout
    assert "exit code 3" in user.jsdl("logs", "--scheduler", id).stdout
    assert (odd / "new/100%j.err").exists()


@pytest.mark.parametrize("name", ["back\\slash", "line\nbreak"])
def test_a_store_whose_name_slurm_would_mangle_is_refused(user, name):
    store = {"JSDL_LRMS_HOME": str(user.home / name)}

    assert "JSDL_LRMS_HOME" in user.jsdl("submit", user.save(shell_job("true")), env=store, expect=2).stderr
