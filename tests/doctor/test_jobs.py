"""The checks with jobs pass on a sound site, and each fails when its subject is broken."""

import os
import signal

import pytest

from jsdl_lrms.doctor.examination import JOB_CHECKS

from ..requirements import require
from ..sandbox.support import call, slurm
from ..ssh.conftest import server, sockets  # noqa: F401
from ..support import shell_job, until
from .support import doctor, having, left_in_store, queued, submit_filter, wrap

ON_ONE_NODE = """for word; do shift
    case $word in --nodes=* | --ntasks-per-node=*) ;; *) set -- "$@" "$word" ;; esac
done
set -- --nodes=1 --overcommit "$@" """
SWALLOWED = '"$real" "$@"; exit 0'


def wrapped(**programs):
    def break_it(user):
        for program, code in programs.items():
            wrap(user, program, code)

    return break_it


def hide_job_folders(user):
    submit_filter(user, "s|^jsdl_folder=|&/absent|")
    return "file_lag = 0"


def remove_mktemp(user):
    user.run("sh", "-c", "mkdir few && ln -s /usr/bin/* few && rm few/mktemp")
    return f'prologue = "PATH={user.home}/few"'


def swap_pmis(_):
    require("mpicc")
    return 'launchers = {OpenMPI.pmi = "pmi2", MPICH.pmi = "pmix"}'


def bind_to_one_cpu(user):
    if os.cpu_count() < 2:
        pytest.skip("this machine has one CPU")
    wrap(user, "bash", f'exec taskset -c {min(os.sched_getaffinity(0))} "$real" "$@"')


def keep_no_time(user):
    submit_filter(user, "s/kill -ALRM/:/; s/sleep 50/true/")


BREAKAGES = [
    ("shared-folder", hide_job_folders, "cannot write in the job's folder"),
    ("node-programs", remove_mktemp, "a node has no mktemp"),
    ("shape", wrapped(srun=ON_ONE_NODE), "processes on each node: wanted [2, 2], got [4]"),
    ("shape", wrapped(bash="export SLURM_CPUS_ON_NODE=1"), "CPUs on a node: wanted 2, got 1"),
    ("world-size", swap_pmis, "should be finished"),
    (
        "world-size",
        wrapped(srun='[[ $1 == --mpi=list ]] || set -- "${@/#--ntasks=*/--ntasks=2}"'),
        "got ['2 of 2']",
    ),
    ("threads", wrapped(bash="export OMP_NUM_THREADS=1"), "OMP_NUM_THREADS"),
    ("threads", bind_to_one_cpu, "bound to one CPU"),
    ("moldable", wrapped(srun=ON_ONE_NODE), "nodes that ran a process: wanted 2, got 1"),
    ("environment", wrapped(bash="unset DOCTOR_1"), "variables: wanted"),
    ("environment", wrapped(bash='set -- "$1" "$2" ${@:3}'), "arguments: wanted"),
    ("streams", wrapped(bash="exec </dev/null"), "the output: wanted"),
    (
        "staging",
        wrapped(cp=': >"${!#}"; exit'),
        "staged out: wanted",
    ),
    ("array", wrapped(bash='set -- "${@:1:3}" 1'), "the value of member 2"),
    ("exit-codes", wrapped(bash=SWALLOWED), "it is finished, and should be failed (exit-code)"),
    ("exit-codes", wrapped(bash='"$real" "$@" || exit 1; exit'), "the exit code: wanted 3, got 1"),
    ("signal", wrapped(bash=SWALLOWED), "it is finished, and should be failed (signal)"),
    (
        "cancel",
        wrapped(scancel="[[ $1 == --me ]] || exit 0", sleep="[[ $1 != 60 ]] || exit 0"),
        "should be cancelled",
    ),
    ("time-limit", keep_no_time, "it is finished, and should be failed (time-limit)"),
    (
        "dependency",
        lambda user: submit_filter(user, "/^#SBATCH --dependency/s/after(ok|any)/afternotok/"),
        "should be",
    ),
]


def test_every_check_has_a_way_to_break_it():
    assert {check for check, _, _ in BREAKAGES} == set(JOB_CHECKS)


@pytest.mark.parametrize(("check", "break_it", "said"), BREAKAGES, ids=[check for check, _, _ in BREAKAGES])
def test_a_check_fails_when_its_subject_is_broken(user, check, break_it, said):
    profile = break_it(user)

    findings = doctor(user, "--only", check, profile=profile, expect=1)

    assert list(having(findings, "failed")) == [check]
    assert said in findings[check]["detail"]
    assert findings[check]["mend"]
    assert findings[check]["native_id"]
    assert (queued(user), left_in_store(user)) == ([], [])


def test_a_sound_site_passes_and_other_jobs_are_left_alone(user):
    require("mpicc")
    mine = user.submit(shell_job("sleep 600", name="doctor-cancel"))

    findings = doctor(user, "--run")

    assert having(findings, "failed", "skipped", "never-started") == {}
    assert set(JOB_CHECKS) <= set(having(findings, "ok"))
    assert findings["world-size"]["detail"] == "one MPI world of 4, on 2 nodes"
    assert (queued(user), left_in_store(user)) == (["doctor-cancel"], [])
    assert user.status(mine)["state"] in ("pending", "running")


def test_a_site_is_checked_over_ssh(user, sandbox, server):  # noqa: F811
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
    where = ("Nodes=n4", f"Users={user.account.pw_name}", "StartTime=now", "Duration=60", "Flags=IGNORE_JOBS")
    slurm(sandbox, "scontrol", "create", "reservation", "ReservationName=repair", *where)
    try:
        doctor(
            user, "--only", "signal", "--reservation", "repair", "--module", "ours", profile=profile, expect=0
        )
        listed = user.run("squeue", "--me", "--noheader", "--states=all", "--format=%j %v %N").stdout
    finally:
        remove = ("scontrol", "delete", "ReservationName=repair")
        until(lambda: call(*remove, environment=sandbox.environment).returncode == 0)
    assert "doctor-signal repair n4" in listed.splitlines()


def test_a_job_that_never_starts_has_not_failed(user):
    checks = ("--only", "shape", "--only", "cancel", "--only", "array")

    findings = doctor(user, *checks, "--timeout", "1", profile='directives = ["--begin=now+3600"]', expect=3)

    assert having(findings, "failed") == {}
    assert list(having(findings, "never-started")) == ["shape", "array", "cancel"]
    assert "still pending after 1 s" in findings["shape"]["detail"]
    assert (queued(user), left_in_store(user)) == ([], [])


def test_a_limit_on_queued_jobs_is_waited_out(user):
    refusal = "echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2; exit 1"
    wrap(user, "sbatch", f"if [[ $1 == --parsable && ! -e ~/tried ]]; then : >~/tried; {refusal}; fi")

    assert doctor(user, "--only", "signal", expect=0)["signal"]["outcome"] == "ok"
    assert (user.home / "tried").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_clears_up(user, number):
    site = user.write("site.toml", 'directives = ["--begin=now+3600"]')
    heeding = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}

    with user.start("jsdl", "doctor", "--run", "--site", site, **heeding) as running:
        until(lambda: queued(user))
        running.send_signal(number)
        _, said = running.communicate(timeout=180)

    assert (running.returncode, said) == (128 + number, "jsdl: interrupted; clearing up\n")
    assert (queued(user), left_in_store(user)) == ([], [])


def test_jobs_that_cannot_be_cancelled_fail_the_clean_up(user):
    wrap(user, "scancel", "[[ $1 == --me ]] || { echo 'scancel: error: Access denied' >&2; exit 1; }")

    findings = doctor(
        user, "--only", "shape", "--timeout", "1", profile='directives = ["--begin=now+3600"]', expect=1
    )

    (store,) = (user.home / "store").glob("doctor-*")
    assert f"JSDL_LRMS_HOME={store} jsdl list" in having(findings, "failed")["clean-up"]
