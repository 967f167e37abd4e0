"""The checks with jobs pass on a sound site, and each fails when its subject is broken."""

import json
import os
import shlex

import pytest

from ..requirements import require
from ..support import shell_job, until
from ..testing.sandbox.support import call, slurm
from .support import JOB_CHECKS, assert_found, doctor, having, left_in_store, queued, wrap

ON_ONE_NODE = """for word; do shift
    case $word in --nodes=* | --ntasks-per-node=*) ;; *) set -- "$@" "$word" ;; esac
done
set -- --nodes=1 --overcommit "$@" """
SWALLOWED = '"$real" "$@"; exit 0'


def filtered(expression):
    """A submit filter."""
    return {"sbatch": f"script=$(sed -E '{expression}' <<<\"$script\")"}


# Its bash leaves the job's processes, as it can where the scheduler does not track them by cgroup.
ESCAPED = """(trap '' TERM; exec setsid --fork "$real" "$@") &>/dev/null; exec sleep 600"""
# One run of the doctor has each check broken in one way: code before a program, in that check's jobs alone.
BREAKAGES = [
    {
        "shared-folder": (filtered("s|^jsdl_folder=|&/absent|"), "cannot write in the job's folder"),
        "node-programs": ({"bash": "PATH=$HOME/few"}, "a node has no mktemp"),
        "shape": ({"srun": ON_ONE_NODE}, "processes on each node: wanted [2, 2], got [4]"),
        "world-size": ({"srun": 'set -- "${@/#--ntasks=*/--ntasks=2}"'}, "got ['2 of 2']"),
        "threads": ({"bash": "export OMP_NUM_THREADS=1"}, "OMP_NUM_THREADS"),
        "moldable": (
            # Slurm passes over nodes on which other jobs are ending, and could grant just one.
            filtered("s/--nodes=1-2/--nodes=2/") | {"srun": ON_ONE_NODE},
            "nodes that ran a process: wanted 2, got 1",
        ),
        "environment": ({"bash": "unset DOCTOR_1"}, "variables: wanted"),
        "streams": ({"bash": "exec </dev/null"}, "the output: wanted"),
        "staging": ({"cp": ': >"${!#}"; exit'}, "staged out: wanted"),
        "array": ({"bash": 'set -- "${@:1:3}" 1'}, "the value of member 2"),
        "exit-codes": ({"bash": SWALLOWED}, "its job is finished, and should be failed (exit-code)"),
        "signal": ({"bash": SWALLOWED}, "its job is finished, and should be failed (signal)"),
        "cancel": (
            {"scancel": "exit 0", "sleep": "[[ $1 != 0.5 || ! -e cancelled ]] || exit 0"},
            "should be cancelled",
        ),
        "time-limit": (
            filtered("s/kill -ALRM/:/; s/sleep 50/true/"),
            "its job is finished, and should be failed (time-limit)",
        ),
        "dependency": (filtered("/^#SBATCH --dependency/s/after(ok|any)/afternotok/"), "should be"),
    },
    {
        "shape": ({"bash": "export SLURM_CPUS_ON_NODE=1"}, "CPUs on a node: wanted 2, got 1"),
        "environment": ({"bash": 'set -- "$1" "$2" ${@:3}'}, "arguments: wanted"),
        "exit-codes": ({"bash": '"$real" "$@" || exit 1; exit'}, "the exit code: wanted 3, got 1"),
    },
]
# How a program learns the name of the job that it is called for.
NAMING = {
    "sbatch": """[[ $1 == --parsable ]] || exec "$real" "$@"
script=$(cat); name=$(grep -om1 'job-name=.*' <<<"$script" | tr -d '"' | cut -d= -f2)""",
    "scancel": """name=$(squeue --noheader --format=%j --jobs="${!#}" 2>/dev/null)""",
}


def break_checks(user, breakages):
    for program in {program for programs, _ in breakages.values() for program in programs}:
        lines = [NAMING.get(program, "name=$SLURM_JOB_NAME")]
        for check, (programs, _) in breakages.items():
            if program in programs:
                lines.append(f"if [[ $name == doctor-{check} ]]; then {programs[program]}\nfi")
        lines += ['exec <<<"$script"'] if program == "sbatch" else []
        wrap(user, program, "\n".join(lines))


def assert_each_fails(user, said, profile=None):
    findings = doctor(user, *(f"--only={check}" for check in said), profile=profile, expect=1)

    assert set(having(findings, "failed")) == set(said)
    assert_found(findings, "failed", **{check: [words] for check, words in said.items()})
    assert all(findings[check]["native_id"] for check in said)
    assert (queued(user), left_in_store(user)) == ([], [])


def test_every_check_has_a_way_to_break_it():
    assert set(BREAKAGES[0]) == set(JOB_CHECKS)


@pytest.mark.parametrize("breakages", BREAKAGES, ids=["each", "otherwise"])
def test_a_check_fails_when_its_subject_is_broken(user, breakages):
    require("mpicc")
    user.run("sh", "-c", "mkdir few && ln -s /usr/bin/* few && rm few/mktemp")
    break_checks(user, breakages)

    assert_each_fails(user, {check: said for check, (_, said) in breakages.items()}, "file_lag = 0")


def test_a_launcher_with_the_wrong_pmi_fails(user):
    require("mpicc")
    profile = 'launchers = {OpenMPI.pmi = "pmi2", MPICH.pmi = "pmix"}'
    assert_each_fails(user, {"world-size": "should be finished"}, profile)


@pytest.mark.skipif(os.cpu_count() < 2, reason="this machine has one CPU")
def test_threads_that_are_bound_to_one_cpu_fail(user):
    wrap(user, "bash", f'exec taskset -c {min(os.sched_getaffinity(0))} "$real" "$@"')
    assert_each_fails(user, {"threads": "bound to one CPU"})


@pytest.mark.parametrize(("limit", "outcome"), [("unlimited", "failed"), ("200000", "ok")])
def test_memory_limits_must_hold_where_slurm_says_that_it_enforces_them(user, limit, outcome):
    claims = "TaskPlugin = task/cgroup", "ConstrainRAMSpace = yes"
    wrap(
        user,
        "scontrol",
        f"""[[ $* != *config ]] || {{ "$real" "$@"; printf '%s\\n' {shlex.join(claims)}; exit; }}""",
    )
    wrap(user, "bash", f"ulimit -v {limit}")

    findings = doctor(user, "--only=memory-limit", expect=int(outcome == "failed"))

    assert findings["memory-limit"]["outcome"] == outcome


def test_a_program_that_outlives_its_cancelled_job_fails(user):
    break_checks(user, {"cancel": ({"bash": ESCAPED}, "")})
    # However loaded the machine is, the program's answer is waited for.
    user.write("sitecustomize.py", "import jsdl_lrms.doctor.ending_checks as it\nit._SECONDS_TO_ANSWER = 300")
    user.environment["PYTHONPATH"] = str(user.home)
    assert_each_fails(user, {"cancel": "it ran on after it was cancelled"})


def test_a_host_name_that_is_carried_to_other_nodes_misleads_no_check(user):
    wrap(user, "bash", "export HOSTNAME=first NODE=$SLURMD_NODENAME; unset SLURMD_NODENAME")
    wrap(user, "uname", '[[ ! $NODE ]] || exec echo "$NODE"')
    assert doctor(user, "--only", "shape", expect=0)["shape"]["outcome"] == "ok"


def test_a_sound_site_passes_and_other_jobs_are_left_alone(user):
    require("mpicc")
    mine = user.submit(shell_job("sleep 600", name="doctor-cancel"))

    findings = doctor(user, "--run")

    assert list(having(findings, "failed", "skipped", "never-started")) == ["memory-limit"]
    assert findings["memory-limit"]["outcome"] == "skipped"
    assert set(JOB_CHECKS) <= set(having(findings, "ok"))
    assert findings["world-size"]["detail"] == "one MPI world of 4, on 2 nodes"
    assert (queued(user), left_in_store(user)) == (["doctor-cancel"], [])
    assert user.status(mine)["state"] in ("pending", "running")


def test_a_site_is_checked_over_ssh(user, sandbox, server):
    server.log_in_with(**sandbox.environment)
    user.environment["XDG_RUNTIME_DIR"] = str(user.home)

    findings = doctor(user, "--run", "--site", server.profile(backend="slurm"))

    assert having(findings, "failed", "never-started") == {}
    assert findings["shape"]["outcome"] == "ok"
    assert list((server.home / ".local/state/jsdl-lrms/jobs").iterdir()) == []


def test_the_local_back_end_is_checked(user):
    require("mpicc.mpich")
    # Open MPI's launcher refuses root.
    wrap(user, "mpicc", 'exec mpicc.mpich "$@"')

    findings = doctor(user, "--run", "--backend", "local")

    assert having(findings, "failed", "never-started") == {}
    assert (findings["world-size"]["outcome"], findings["moldable"]["outcome"]) == ("ok", "skipped")


@pytest.mark.skipif(os.getuid() != 0, reason="needs root")
def test_that_mpiexec_refuses_root_is_no_fault_of_the_site(local_user):
    require("mpicc.openmpi")
    wrap(local_user, "mpicc", 'exec mpicc.openmpi "$@"')

    done = local_user.run("jsdl", "doctor", "--json", "--backend=local", "--only=world-size", user=0)

    (finding,) = (row for row in map(json.loads, done.stdout.splitlines()) if row["check"] == "world-size")
    assert (finding["outcome"], finding["mend"]) == ("warning", "run the doctor as an ordinary user")


@pytest.mark.parametrize(
    ("program", "advice"), [("mpicc", "see that mpicc can build"), ("mpiexec", "the `command` that")]
)
def test_the_advice_for_mpi_is_about_the_step_that_failed(local_user, program, advice):
    require("mpicc.openmpi")
    wrap(local_user, "mpicc", 'exec mpicc.openmpi "$@"')
    wrap(local_user, program, '[[ $1 == --version ]] && echo "Open MPI" || exit 1; exit')

    finding = doctor(local_user, "--backend=local", "--only=world-size", expect=1)["world-size"]

    assert advice in finding["mend"]


def test_checks_that_fail_alike_are_one_failure(local_user):
    checks = ("--only=streams", "--only=staging", "--only=array")

    findings = doctor(local_user, "--backend=local", "--module=absent", *checks, expect=1)

    assert list(having(findings, "failed")) == ["streams"]
    assert "module" in findings["streams"]["detail"]
    assert findings["array"]["detail"] == "not checked, since `streams` failed"


@pytest.mark.parametrize(
    ("complaint", "advice"),
    [
        ("Unable to contact slurm controller (connect failure)", "see that the scheduler still answers"),
        ("Unspecified error", "look for a limit, submit filter or hook that refuses such a job"),
    ],
)
def test_a_job_that_was_not_taken_is_blamed_on_neither_the_checks_subject_nor_a_node(user, complaint, advice):
    said = f"sbatch: error: Batch job submission failed: {complaint}"
    wrap(user, "sbatch", f"[[ $* == *--test-only* ]] || {{ echo '{said}' >&2; exit 1; }}")

    assert doctor(user, "--only=signal", expect=1)["signal"]["mend"] == advice
    assert doctor(user, "--only=each-node", "--nodes=n1", expect=3)["node:n1"]["outcome"] == "never-started"


def test_the_jobs_go_to_the_queue_account_and_nodes_that_are_given(user):
    choices = ("--queue", "short", "--account", "physics", "--nodes", "n2,n3,n4")

    finding = doctor(user, "--only", "shape", *choices, expect=0)["shape"]

    assert finding["detail"].startswith("3 nodes")
    listed = user.run("squeue", "--me", "--noheader", "--states=all", "--format=%j %P %a %N").stdout
    assert "doctor-shape short physics n[2-4]" in listed.splitlines()


def test_the_jobs_use_the_reservation_and_modules_that_are_given(user, sandbox):
    require("modulecmd")
    user.write("ours", "#%Module\nsetenv LOADED yes\n")
    wrap(user, "bash", "[[ $LOADED ]] || exit 9")
    profile = f'prologue = "export MODULEPATH={user.home}"'
    where = (
        "Nodes=n4",
        f"Users={user.account.pw_name}",
        "StartTime=now",
        "Duration=60",
        "Flags=IGNORE_JOBS,MAINT",
    )
    slurm(sandbox, "scontrol", "create", "reservation", "ReservationName=repair", *where)
    try:
        findings = doctor(
            user,
            "--only",
            "signal",
            "--only",
            "shape",
            "--reservation",
            "repair",
            "--module",
            "ours",
            profile=profile,
            expect=0,
        )
        listed = user.run("squeue", "--me", "--noheader", "--states=all", "--format=%j %v %N").stdout
    finally:
        remove = ("scontrol", "delete", "ReservationName=repair")
        until(lambda: call(*remove, environment=sandbox.environment).returncode == 0)
    assert findings["nodes"]["detail"] == "1 of 1 can run jobs"
    assert findings["shape"]["detail"].startswith("1 node,")
    assert "doctor-signal repair n4" in listed.splitlines()


def test_a_job_that_never_starts_has_not_failed(user):
    checks = ("--only", "shape", "--only", "cancel", "--only", "array")

    findings = doctor(user, *checks, "--timeout", "1", profile='directives = ["--begin=now+3600"]', expect=3)

    assert having(findings, "failed") == {}
    assert list(having(findings, "never-started")) == ["shape", "array", "cancel"]
    assert "still pending after 1 s" in findings["shape"]["detail"]
    assert (queued(user), left_in_store(user)) == ([], [])


def test_the_queues_checks_do_not_wait_for_a_node_that_stayed_busy(user):
    user.run("sbatch", "--nodelist=n3", "--exclusive", "--output=/dev/null", "--wrap=sleep 600")
    until(lambda: user.run("squeue", "--me", "--noheader", "--states=RUNNING").stdout)

    findings = doctor(user, "--run", "--nodes=n3", "--timeout=1", expect=3)

    assert list(having(findings, "failed", "never-started")) == ["node:n3"]
    assert findings["shape"]["detail"] == "not checked, since `node:n3` never started"


def test_a_limit_on_queued_jobs_is_waited_out(user):
    refusal = "echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2; exit 1"
    wrap(user, "sbatch", f"if [[ $1 == --parsable && ! -e ~/tried ]]; then : >~/tried; {refusal}; fi")

    assert doctor(user, "--only", "signal", expect=0)["signal"]["outcome"] == "ok"
    assert (user.home / "tried").exists()


def test_jobs_that_cannot_be_cancelled_fail_the_clean_up(user):
    wrap(user, "scancel", "[[ $1 == --me ]] || { echo 'scancel: error: Access denied' >&2; exit 1; }")

    findings = doctor(
        user, "--only", "shape", "--timeout", "1", profile='directives = ["--begin=now+3600"]', expect=1
    )

    (store,) = (user.home / "store").glob("doctor-*")
    assert f"JSDL_LRMS_HOME={store} jsdl list" in having(findings, "failed")["clean-up"]
