"""What a job inherits, and where its files may lie."""

import json

import pytest

from jsdl_lrms import Resources, Spmd

from ...support import shell_job, until
from .support import output, queue, shown, site, wrap

TWO = Spmd(variation="other", processes=2, processes_per_host=1, threads=2)
LEAKS = {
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


@pytest.mark.parametrize(
    ("resources", "partition"),
    [
        (Resources(), "short"),
        (Resources(queue="main"), "main"),
        (Resources(scheduler_options=["--partition=main"]), "main"),
    ],
)
def test_the_callers_partition_ranks_below_the_document_and_above_the_profile(user, resources, partition):
    profile, job = site(user, 'defaults.queue = "hidden"'), shell_job("echo $SLURM_JOB_PARTITION", resources)
    variables = {"SBATCH_PARTITION": "short", "SBATCH_TIMELIMIT": "1"}
    profile = () if resources.scheduler_options else profile

    explained = user.jsdl("explain", *profile, user.save(job), env=variables)

    assert ("SBATCH_PARTITION" in explained.stdout) is (partition == "short")
    assert "SBATCH_TIMELIMIT is set, and does not apply" in explained.stderr
    assert user.outcome(job, *profile, env=variables)["stdout"] == f"{partition}\n"


def test_what_goes_with_path_goes_with_it(user):
    files = [
        user.write("a.lua", 'setenv("A_ROOT", root)\nprepend_path{"A_PATH", "/a", delim=";"}\n'),
        user.write("b", "#%Module\nsetenv B_ROOT $root\nappend-path -d , B_LIST b\n"),
    ]
    kept = dict.fromkeys(("A_ROOT", "A_PATH", "B_ROOT", "B_LIST", "LD_LIBRARY_PATH", "KRB5CCNAME"), "/x")
    kept |= {"_LMFILES_": ":".join(map(str, files)), "CONDA_PREFIX": "/env", "GDAL_DATA": "/env/share"}

    lines = user.outcome(shell_job("env"), env=kept | {"SECRET": "/envoy"})["stdout"].splitlines()

    assert {f"{name}={value}" for name, value in kept.items()} <= set(lines)
    assert "SECRET=/envoy" not in lines


def test_a_wrapper_gets_the_callers_variables_and_the_job_does_not(user):
    wrap(user, "sbatch", 'env >"$HOME/seen"; ulimit -S -s 4321; exec "$real" "$@"')
    job = shell_job("env | grep -e hush -e JSDL_CALLER; ulimit -s")

    assert user.outcome(job, env={"SITE_TOKEN": "hush"})["stdout"] == "4321\n"
    assert "SITE_TOKEN=hush" in (user.home / "seen").read_text().splitlines()


def test_a_nodes_own_copy_of_the_configuration_is_not_stored(sandbox, user):
    user.run("mkdir", "conf-cache")
    user.run("cp", sandbox.environment["SLURM_CONF"], "conf-cache")
    # As for a job of a configless cluster, and then for its owner on a login node.
    id = user.submit(shell_job("exit 3"), env={"SLURM_CONF": f"{user.home}/conf-cache/slurm.conf"})
    until(lambda: not queue(user))
    user.run("rm", "-r", "conf-cache")
    wrap(user, "squeue", f'SLURM_CONF=${{SLURM_CONF-{sandbox.environment["SLURM_CONF"]}}} exec "$real" "$@"')

    assert json.loads(user.jsdl("status", "--json", id, expect=None, timeout=30).stdout)["exit_code"] == 3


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
