"""What the body of a job script really gets, on each back end."""

import json
import re
from pathlib import Path

import pytest

from jsdl_lrms.formats.job_script.variables import given_variables

from ...backends.pbs.live import ON_SITE
from ...support import until
from .support import TRAIN, grid_engine, pbs, sbatch

LOCAL = ("--backend", "local")


def run(user, text, *words, on=(), expect=0, **options):
    """Submits a script, and returns the status and the output of each of its jobs."""
    user.write("job.sh", text)
    done = user.jsdl("submit", "--wait", "--json", *on, "job.sh", *words, expect=expect, **options)
    statuses = [json.loads(line) for line in done.stdout.splitlines()]
    return [each | {"output": user.jsdl("logs", each["id"]).stdout} for each in statuses]


def check_train(user, on):
    statuses = run(user, TRAIN, on=on)
    logs = sorted(user.home.glob("train-*.out"))
    assert [re.fullmatch(r"train-\d+_(\d)\.out", log.name)[1] for log in logs] == ["1", "2", "3"]
    for index, log in enumerate(logs, 1):
        ranks = [f"rank {rank}" for rank in range(4)]
        assert sorted(log.read_text().splitlines()) == [*ranks, f"seed {index} on 2 nodes"]
    return statuses


def check_one_at_a_time(user, on):
    body = "mkdir $SLURM_ARRAY_TASK_ID.on; sleep 1.5; ls -d *.on | wc -l; rmdir $SLURM_ARRAY_TASK_ID.on"
    counts = [int(each["output"]) for each in run(user, sbatch("-a 1-3%1", body=body), on=on)]
    assert counts == [1, 1, 1]


def check_mpi(user, on, program, launch, text):
    (status,) = run(user, text, launch, program, on=on)
    assert sorted(re.findall(r"rank (\d) of (\d)", status["output"])) == [
        (str(rank), "4") for rank in range(4)
    ]


def test_the_training_script_runs_on_slurm(user):
    assert [each["native_id"].partition("_")[2] for each in check_train(user, ())] == ["1", "2", "3"]


def test_the_training_script_runs_on_pbs(pbs_user):
    statuses = check_train(pbs_user, ON_SITE)
    assert [re.search(r"\[(\d)\]", each["native_id"])[1] for each in statuses] == ["1", "2", "3"]


def test_a_throttle_holds_on_this_machine(local_user):
    check_one_at_a_time(local_user, LOCAL)


def test_a_throttle_holds_on_pbs(pbs_user):
    check_one_at_a_time(pbs_user, ON_SITE)


def test_a_throttle_holds_across_the_arrays_of_one_sweep(user):
    user.write("site.toml", "max_array_size = 2\n")
    check_one_at_a_time(user, ("--site", "./site.toml"))


def test_a_script_for_slurm_gets_its_arguments_its_shells_variables_and_its_log(user):
    body = 'printf "%s|" "$@" "$MINE" "$SLURM_SUBMIT_DIR" "$PWD" "${OMP_NUM_THREADS-unset}"'
    body += "; echo oops >&2; exit 3"
    (status,) = run(user, sbatch("-c 2", body=body), "a b", "--", "-x", env={"MINE": "kept"}, expect=1)
    log = (user.home / f"slurm-{status['native_id']}.out").read_text()
    assert (log, status["exit_code"]) == (f"a b|-x|kept|{user.home}|{user.home}|unset|oops\n", 3)


def test_a_csh_script_for_pbs_finds_its_variables_on_slurm(user):
    (folder := user.home / "run").mkdir(mode=0o777)
    folder.chmod(0o777)
    body = "echo $cwd $PBS_O_WORKDIR $PBS_JOBNAME $NCPUS $A $?MINE\nuniq -c $PBS_NODEFILE | awk '{print $1}'"
    text = pbs(
        "-N old -v A=1", "-l select=2:ncpus=4:mpiprocs=2:ompthreads=2", body=body, first="#!/bin/csh -f"
    )
    user.write("run/job.sh", text.replace("\n", "\r\n"))
    user.jsdl("submit", "--wait", "job.sh", cwd=folder, env={"MINE": "kept"})
    (log,) = folder.glob("old.o[0-9]*")
    assert log.read_text() == f"{user.home} {folder} old 2 1 0\n2\n2\n"
    assert len(list(folder.glob("old.e[0-9]*"))) == 1


def test_a_script_for_pbs_starts_at_home_and_knows_where_it_was_submitted_on_pbs(pbs_user):
    body = 'echo "$PBS_O_WORKDIR" "$([ "$PWD" = "$HOME" ] && echo home)"'
    body += " $PBS_ARRAY_INDEX $A $(wc -l <$PBS_NODEFILE)"
    text = pbs("-J 2-4:2 -j oe -o log.^array_index^ -v A=1", "-l select=2:ncpus=2:mpiprocs=2", body=body)
    run(pbs_user, text, on=ON_SITE)
    assert [(pbs_user.home / f"log.{index}").read_text() for index in (2, 4)] == [
        f"{pbs_user.home} home {index} 1 4\n" for index in (2, 4)
    ]


def test_a_script_for_grid_engine_finds_its_variables_on_slurm(user):
    body = "echo $NSLOTS $SGE_TASK_ID $SGE_TASK_LAST $JOB_NAME $(awk '{n += $2} END {print n}' $PE_HOSTFILE)"
    statuses = run(user, grid_engine("-N ge -cwd -j y", "-pe mpi 20 -t 5-10:5", body=body))
    assert [each["output"] for each in statuses] == ["20 5 10 ge 20\n", "20 10 10 ge 20\n"]
    assert len(list(user.home.glob("ge.o*.10"))) == 1


@pytest.mark.parametrize(
    ("written", "array", "on"), [(grid_engine, "-t 1-2", ()), (pbs, "-J 1-2", (*LOCAL, "--workers", "1"))]
)
def test_each_job_gets_an_empty_tmpdir_that_is_removed_afterwards(user, written, array, on):
    text = written(f"{array} -o {user.home}/", body='ls -A "$TMPDIR"; touch "$TMPDIR/mine"; echo "$TMPDIR"')
    folders = [each["output"].splitlines() for each in run(user, text, on=on)]
    (first,), (second,) = folders
    assert first != second
    assert not any(Path(each).exists() for each in (first, second))


@pytest.mark.parametrize(
    ("scheduler", "written", "directives", "unasked"),
    [
        ("slurm", sbatch, "-a 1 --mem=50M", "GPUS_ON_NODE GPUS_PER_NODE MEM_PER_CPU RESTART_COUNT"),
        ("pbs", pbs, "-t 1 -l wd", ""),
        ("grid-engine", grid_engine, "-t 1 -cwd", ""),
    ],
)
def test_a_script_gets_each_variable_that_it_may_use_elsewhere(
    local_user, scheduler, written, directives, unasked
):
    names = given_variables(scheduler)
    (folder := local_user.home / "run").mkdir()
    folder.chmod(0o777)
    local_user.write("run/job.sh", written(directives, body=f": {' '.join(names)}; compgen -e >names"))
    local_user.jsdl("submit", "--wait", *LOCAL, "job.sh", cwd=folder)
    missing = names - set((folder / "names").read_text().split())
    assert missing == {f"SLURM_{name}" for name in unasked.split()}


def test_the_mpirun_of_a_script_for_pbs_starts_every_task_on_slurm(user, hello):
    text = pbs("-l nodes=2:ppn=2", body='$1 --bind-to none "$2"')
    check_mpi(user, (), hello["openmpi"], "mpirun.openmpi", text)


@pytest.mark.parametrize(
    ("launch", "mpi"),
    [("srun", "openmpi"), ("srun", "mpich"), ("mpirun.openmpi", "openmpi"), ("mpirun.mpich", "mpich")],
)
def test_a_script_for_slurm_starts_one_mpi_world_on_pbs(pbs_user, hello, launch, mpi):
    check_mpi(pbs_user, ON_SITE, hello[mpi], launch, sbatch("-N 2 --ntasks-per-node=2", body='$1 "$2"'))


def test_a_plain_srun_works_from_a_job_folder_that_runs_no_programs(local_user, noexec_folder):
    local_user.environment["JSDL_LRMS_HOME"] = str(noexec_folder / "store")
    # With no mpiexec to be found, the tasks start through the remote shell.
    text = sbatch("-n 2", body="PATH=/nowhere srun /bin/sh -c 'echo $SLURM_PROCID'")

    (status,) = run(local_user, text, on=LOCAL)

    assert status["output"] == "0\n1\n"


def test_a_plain_srun_and_the_list_of_hosts_work_with_no_slurm(local_user):
    body = (
        "scontrol show hostnames $SLURM_JOB_NODELIST\n"
        "export X='a b'; srun --export=ALL sh -c 'echo $SLURM_PROCID $SLURM_LOCALID $X' | sort\n"
        "more=-n1; srun $more true || echo refused; srun false"
    )
    (status,) = run(
        local_user, sbatch("-n 2 -e errors", body=body, first="#!/bin/bash -l"), on=LOCAL, expect=1
    )
    assert status["output"] == "localhost\n0 0 a b\n1 1 a b\nrefused\n"


def test_only_the_scripts_own_shell_gets_the_warning(local_user):
    body = "trap 'echo warned' USR1; sleep 100 & wait; kill -0 $! && echo alive; kill $!"
    (status,) = run(local_user, sbatch("-t 1 --signal=B:USR1@58", body=body), on=LOCAL)
    assert status["output"] == "warned\nalive\n"


def test_at_the_time_limit_the_tasks_of_the_scripts_srun_have_their_grace(user):
    body = """srun bash -c 'trap "sleep 1; echo saved; exit" TERM; sleep 100 & wait'"""
    (status,) = run(user, sbatch("-t 5", body=body), on=("--walltime", "6s"), expect=1)
    assert status["reason"] == "time-limit"
    until(lambda: "saved" in user.jsdl("logs", status["id"]).stdout, timeout=10)


def test_members_that_name_one_log_each_get_their_own(local_user):
    local_user.write("job.sh", sbatch("-a 1,4 -o all.log", body="echo $SLURM_ARRAY_TASK_ID"))
    assert "each gets its own, all_%a.log" in local_user.jsdl("submit", "--wait", *LOCAL, "job.sh").stderr
    assert [(local_user.home / f"all_{index}.log").read_text() for index in (1, 4)] == ["1\n", "4\n"]


def test_a_command_gets_a_log_with_its_id_and_its_own_warning(local_user):
    words = (
        "-J",
        "n",
        "-o",
        "%x-%j-100%%.log",
        "--walltime",
        "60s",
        "--warning-signal",
        "USR2",
        "--warning-time",
        "58s",
    )
    local_user.jsdl(
        "run",
        *LOCAL,
        *words,
        "--",
        "/bin/bash",
        "-c",
        "trap 'echo warned; exit 0' USR2; /bin/sleep 100 & wait",
    )
    (log,) = local_user.home.glob("n-[0-9]*-100%.log")
    assert log.read_text() == "warned\n"


def test_several_scripts_are_several_jobs_and_a_mixture_is_refused(local_user):
    for name in ("a.sh", "b.sh"):
        local_user.write(name, sbatch("-n 1"))
    assert len(local_user.jsdl("submit", "--wait", *LOCAL, "a.sh", "b.sh").stdout.split()) == 2
    assert (
        "b.sh may be another job" in local_user.jsdl("submit", *LOCAL, "a.sh", "b.sh", "3", expect=2).stderr
    )


def test_a_script_has_a_key_follows_another_and_its_failed_members_run_again(user):
    user.write("first.sh", sbatch("-n 1", body="echo 5 >first"))
    user.write(
        "job.sh", sbatch("-a 5-15:5 -o %a.log", body="cat first; [ -e mended -o $SLURM_ARRAY_TASK_ID != 10 ]")
    )
    first = user.jsdl("submit", "first.sh").stdout.strip()
    id, again = (
        user.jsdl("submit", "--key", "k", "--after", first, "job.sh").stdout.strip() for _ in range(2)
    )
    assert id == again
    user.jsdl("wait", id, expect=1)
    for log in user.home.glob("*.log"):
        log.unlink()
    user.write("mended", "")
    status = user.wait(user.jsdl("resubmit", "--failed", id).stdout.strip())
    assert (status["state"], status["parameters"]) == ("finished", {"index": "10"})
    assert [(log.name, log.read_text()) for log in user.home.glob("*.log")] == [("10.log", "5\n")]


def test_a_scripts_own_dependency_is_not_dropped_for_after(user):
    user.write("first.sh", sbatch("--hold"))
    user.write("job.sh", sbatch("--dependency=singleton"))
    first = user.jsdl("submit", "first.sh").stdout.strip()
    assert "would change the order" in user.jsdl("submit", "--after", first, "job.sh", expect=2).stderr
    assert len(user.run("squeue", "--me", "--noheader").stdout.splitlines()) == 1


def test_a_script_runs_over_ssh(traveller, server):
    text = sbatch("-n 2 -o %j.log", body='cd "$SLURM_SUBMIT_DIR" && srun echo "$1" | uniq -c')
    (status,) = run(traveller, text, "a 'b'", on=("--site", server.profile()))
    assert status["output"].split() == ["2", "a", "'b'"]


def test_one_script_runs_twice_at_once_since_each_job_has_its_own_log(local_user):
    local_user.write(
        "job.sh", sbatch("-n 1", body="echo $1; : >$1; until [ -e a -a -e b ]; do sleep 0.1; done")
    )
    ids = [local_user.jsdl("submit", *LOCAL, "job.sh", name).stdout.strip() for name in "ab"]
    local_user.jsdl("wait", *ids)
    assert sorted(log.read_text() for log in local_user.home.glob("slurm-*.out")) == ["a\n", "b\n"]


def test_the_members_of_a_scripts_array_keep_their_indices_and_logs_in_a_worker(user):
    run(user, sbatch("-a 2-6:2 -n 2 -o %j.log", body="srun echo $SLURM_ARRAY_TASK_ID"), on=("--workers", "1"))
    assert sorted(log.read_text() for log in user.home.glob("*.log")) == ["2\n2\n", "4\n4\n", "6\n6\n"]
