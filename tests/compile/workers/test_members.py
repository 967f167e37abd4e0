"""What holds of the members of workers on every back end."""

import os
import signal

import pytest

from jsdl_lrms import Application, DataStaging, Job, Resources, Spmd, Sweep

from ...docs.pages import example
from ...support import until
from ..sweeps.members import TEXTS
from ..sweeps.support import states, statuses
from .support import CANCELLED, FINISHED, endings, numbers, start_again, study

pytestmark = pytest.mark.slow


def test_each_member_has_its_own_text_status_and_output(someone):
    code = 'printf "[%s]" "$0"; echo "$0" >&2; [ "$0" ] || exit 3'
    id = someone.submit(study(code, TEXTS), "--workers", 2)

    found = statuses(someone, "wait", id)

    assert [each["id"] for each in found] == [f"{id}.{number}" for number in range(len(TEXTS))]
    assert [each["exit_code"] for each in found] == [0 if text else 3 for text in TEXTS]
    assert len({each["native_id"] for each in found}) <= 2
    assert someone.jsdl("logs", id).stdout == "".join(f"[{text}]" for text in TEXTS)
    assert someone.jsdl("logs", "--stderr", f"{id}.2").stdout == f"{TEXTS[2]}\n"
    assert not (someone.home / "bad").exists()


def test_slots_run_side_by_side_and_each_member_once_and_leaves_no_file(someone, backend):
    together = 'touch "here-$0"; until [ -e here-0 ] && [ -e here-1 ] && [ -e here-2 ]; do sleep 0.1; done'
    id = someone.submit(study(f'{together}; echo "$0" >>ran', 120), "--workers", 1, "--slots", 3)

    assert endings(someone, id) == [FINISHED] * 120
    assert numbers(someone, "ran") == list(range(120))
    until(lambda: len(list((someone.home / "store/jobs").rglob("*"))) < 30)


def test_what_a_slot_has_reserved_goes_to_another_and_runs_once(local_user):
    # One lane has the even members. Its slot is held up inside a reservation, until all others have run.
    code = """echo "$0" >>ran; case $0 in
        1) until grep -qx 100 ran; do sleep 0.1; done ;;
        100) until [ "$(wc -l <ran)" -ge 160 ]; do sleep 0.1; done ;;
    esac"""
    id = local_user.submit(study(code, 160), "--backend", "local", "--workers", 1, "--slots", 2)

    assert endings(local_user, id) == [FINISHED] * 160
    assert numbers(local_user, "ran") == list(range(160))
    assert list(local_user.home.glob("store/jobs/*/*/workers/taken.102"))


def test_a_worker_asks_for_what_its_slots_need(user):
    wanted = Resources(individual_cpu_count=2, individual_physical_memory="100M", wall_time=100)
    code = 'echo "$SLURM_CPUS_ON_NODE $SLURM_MEM_PER_NODE $(squeue -hj "$SLURM_JOB_ID" -o %l)"'
    site = user.write("site.toml", 'backend = "slurm"\ngrace = 20\n')
    id = user.submit(study(code, 6, wanted), "--workers", 1, "--slots", 3, "--site", site)

    assert endings(user, id) == [FINISHED] * 6
    assert user.jsdl("logs", f"{id}.5").stdout == "6 300 5:00\n"


def test_a_member_is_stopped_at_its_own_time_limit_and_leaves_nothing_running(someone):
    code = """case $0 in
        0) trap "" TERM; sleep 600 ;;
        1) sleep 600 & echo $! >left ;;
        *) while grep -qs sleep "/proc/$(<left)/cmdline"; do sleep 0.1; done ;;
    esac"""
    id = someone.submit(study(code, 3, Resources(wall_time=3)), "--workers", 1)

    assert endings(someone, id) == [("failed", "time-limit"), FINISHED, FINISHED]


def test_members_are_cancelled_one_by_one_or_all_at_once(someone):
    code = """echo "$0" >>ran; trap "echo $0 >>told; exit 0" TERM
        [ "$0" = 2 ] || { echo "$0" >>waits; sleep 600 & wait; }"""
    id = someone.submit(study(code, 6), "--workers", 1)
    until(lambda: numbers(someone, "waits") == [0])

    someone.jsdl("cancel", f"{id}.1", f"{id}.0")
    until(lambda: numbers(someone, "waits") == [0, 3])
    assert states(someone, id) == ["cancelled", "cancelled", "finished", "running", "pending", "pending"]
    assert numbers(someone, "told") == [0]
    someone.jsdl("cancel", id)

    assert endings(someone, id) == [CANCELLED, CANCELLED, FINISHED, CANCELLED, CANCELLED, CANCELLED]
    assert numbers(someone, "ran") == [0, 2, 3]
    someone.jsdl("clean", id)


def test_members_stage_their_files_and_name_their_output(someone):
    for folder in ("in", "out"):
        someone.run("mkdir", folder)
    for number in range(4):
        someone.write(f"in/{number}", f"input {number}\n")
    staging = [
        DataStaging(file_name="{n}.in", source=f"file://{someone.home}/in/{{n}}", delete_on_termination=True),
        DataStaging(file_name="{n}.out", target=f"file://{someone.home}/out/{{n}}"),
    ]
    job = Job(
        application=Application(executable="cat", input="{n}.in", output="{n}.out"), data_staging=staging
    )
    id = someone.submit(Sweep(job, [{"n": each} for each in range(5)]), "--workers", 2)

    assert endings(someone, id) == [*[FINISHED] * 4, ("failed", "stage-in")]
    assert [(someone.home / f"out/{n}").read_text() for n in range(4)] == [f"input {n}\n" for n in range(4)]
    assert someone.jsdl("logs", f"{id}.3").stdout == "input 3\n"
    assert not list(someone.home.glob("*.in"))


def test_mpi_members_run_one_after_another(someone, hello, backend):
    spmd = Spmd(variation="MPICH2", processes=2, processes_per_host=2 if backend == "local" else 1)
    id = someone.submit(study(f'[ "$0" != 1 ] && exec {hello["mpich"]}', 3, spmd=spmd), "--workers", 1)

    assert endings(someone, id) == [FINISHED, ("failed", "exit-code"), FINISHED]
    lines = sorted(someone.jsdl("logs", f"{id}.2").stdout.splitlines())
    assert [line[:11] for line in lines] == ["rank 0 of 2", "rank 1 of 2"]


def test_the_member_of_a_worker_that_is_killed_says_so_and_the_others_go_on(someone, backend):
    if backend == "pbs":
        pytest.skip("the worker's processes are on another host")
    # The member's shell is under a slot, which is under the worker.
    code = """echo "$0" >>ran; slot=$(ps -o ppid= $PPID)
        [ "$0" != 0 ] || { echo $$ $PPID $slot $(ps -o ppid= $slot) >pids; exec sleep 600; }"""
    id = someone.submit(study(f"{code}; until [ -e go ]; do sleep 0.1; done", 10), "--workers", 2)
    until(lambda: len(numbers(someone, "pids")) == 4)

    pids = (someone.home / "pids").read_text().split()
    # All are stopped first, so that none sees another go.
    for name in ("-STOP", "-KILL"):
        someone.run("kill", name, *pids, expect=None)
    someone.write("go", "")

    assert endings(someone, id) == [("failed", "signal"), *[FINISHED] * 9]
    assert numbers(someone, "ran") == list(range(10))


def test_members_whose_workers_are_deleted_say_that_they_never_started(someone, backend):
    id = someone.submit(study('trap "exit 0" TERM; echo "$0" >>ran; sleep 600 & wait', 3), "--workers", 1)
    until(lambda: numbers(someone, "ran"))
    native = someone.status(f"{id}.0")["native_id"]

    if backend == "local":
        os.kill(int(native.partition(".")[0]), signal.SIGUSR1)
    else:
        someone.run({"slurm": "scancel", "pbs": "qdel"}[backend], native)

    found = statuses(someone, "wait", id)
    assert [(each["state"], bool(each["started"])) for each in found] == [
        ("cancelled", True),
        *[("cancelled", False)] * 2,
    ]
    assert "it never started" in found[2]["message"]
    assert numbers(someone, "ran") == [0]


def test_failed_members_run_again_in_workers_under_their_own_numbers(local_user):
    job = study('echo "$0" >>ran; [ -e mended ] || [ $(($0 % 3)) != 1 ]', 6)
    first = local_user.submit(job, "--backend", "local", "--workers", 1)
    endings(local_user, first)
    local_user.write("mended", "")

    again = local_user.jsdl("resubmit", "--failed", first).stdout.strip()

    found = statuses(local_user, "wait", again)
    assert [(each["id"], each["state"]) for each in found] == [(f"{again}.{n}", "finished") for n in (1, 4)]
    assert found[0]["native_id"] == found[1]["native_id"]
    assert numbers(local_user, "ran") == [0, 1, 1, 2, 3, 4, 4, 5]


def test_a_job_scripts_array_keeps_its_indices_and_log_names(someone):
    script = someone.write(
        "a.sh", '#!/bin/sh\n#SBATCH --array=5-15:5 -o out-%a\necho "$SLURM_ARRAY_TASK_ID"\n'
    )

    done = someone.jsdl("submit", "--wait", "--workers", 1, script)

    assert "share its job id" in done.stderr
    assert [(someone.home / f"out-{n}").read_text() for n in (5, 10, 15)] == ["5\n", "10\n", "15\n"]


def test_each_member_of_a_script_for_pbs_has_a_tmpdir_of_its_own(someone):
    body = 'cd "$PBS_O_WORKDIR"; ls "$TMPDIR" >>found; touch "$TMPDIR/left"; echo "$TMPDIR" >>folders'
    script = someone.write("a.sh", f"#!/bin/sh\n#PBS -J 1-3\n{body}\n")

    someone.jsdl("submit", "--wait", "--workers", 1, script)

    assert len(set((someone.home / "folders").read_text().split())) == 3
    assert (someone.home / "found").read_text() == ""


def test_a_requeued_worker_does_not_run_its_member_again(user):
    id = user.submit(study('echo "$0" >>ran; [ "$0" != 0 ] || sleep 600', 2), "--workers", 1)
    until(lambda: numbers(user, "ran"))
    native = user.status(f"{id}.0")["native_id"]

    user.run("scontrol", "requeue", native)
    until(lambda: user.run("squeue", "--me", "-h", "-o", "%T").stdout == "PENDING\n")
    start_again(user, native)

    assert endings(user, id) == [("failed", "preempted"), FINISHED]
    assert numbers(user, "ran") == [0, 1]


def test_workers_are_held_and_released_only_all_together(user):
    id = user.submit(study("true", 4, Resources(scheduler_options=["--hold"])), "--workers", 2)

    assert states(user, id) == ["held"] * 4
    assert "cannot be released alone" in user.jsdl("release", f"{id}.1", expect=2).stderr
    user.jsdl("release", id)
    assert endings(user, id) == [FINISHED] * 4


def test_the_guides_example(user):
    user.write("solve", '#!/bin/sh\necho "$1" >>ran\n', 0o755)

    user.run("bash", "-ec", example("docs/guides/workers.md", "--workers 4"))

    assert numbers(user, "ran") == list(range(1, 101))
