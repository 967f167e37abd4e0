import shutil
from dataclasses import replace

from jsdl_lrms import Application, Job, Level, Parallel, Range, Resources, dumps

from ...support import exact, shell_job, until
from .members import Members, sized
from .support import ZERO, assign, counting, states, statuses, sweep, swept, values

EVERY_NODE = exact("TotalResourceCount", 4) + exact("IndividualCPUCount", 16)


class TestSlurm(Members):
    backend = "slurm"
    whole_machine = EVERY_NODE


def faulty_sbatch(user, second_call):
    """Options under which the second sbatch goes wrong, with arrays of two."""
    real = shutil.which("sbatch")
    (user.home / "bin").mkdir(mode=0o755)
    code = (
        f'echo >>{user.home}/calls; if [ "$(wc -l <{user.home}/calls)" = 2 ]; then {second_call}; exit 1; fi'
    )
    user.write("bin/sbatch", f'#!/bin/sh\nreal={real}\n{code}\nexec $real "$@"\n', 0o755)
    user.environment["PATH"] = f"{user.home}/bin:{user.environment['PATH']}"
    return "--site", user.write("site.toml", 'backend = "slurm"\nmax_array_size = 2\n')


def ran(user):
    return sorted(map(int, (user.home / "ran").read_text().split()))


ONCE = counting('echo "$0" >>ran', 5)
FULL = "echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2"
LOST = "echo 'sbatch: error: Socket timed out on send/recv operation' >&2"


def test_members_whose_resources_differ_get_them_in_an_array_each(user):
    id = user.submit(sized('echo "$0=$SLURM_CPUS_ON_NODE"', 2, 4, 2, 4))
    natives = [each["native_id"].split("_") for each in statuses(user, "wait", id)]
    assert natives[0][0] == natives[2][0] != natives[1][0] == natives[3][0]
    assert user.jsdl("logs", id).stdout.split() == ["2=2", "4=4", "2=2", "4=4"]


def test_a_sweep_is_split_at_the_clusters_own_limit(user):
    id = user.submit(counting("true", 1003, resources="<lrms:SchedulerOption>--hold</lrms:SchedulerOption>"))
    rows = user.run("squeue", "--me", "--noheader", "--format=%K").stdout.split()
    assert sorted(rows) == ["0-1", "0-1000"]
    user.jsdl("release", f"{id}.700", f"{id}.1002")
    user.jsdl("wait", f"{id}.700", f"{id}.1002")
    assert states(user, id) == ["finished" if number in (700, 1002) else "held" for number in range(1003)]


def test_one_member_is_held_and_released_while_the_others_wait(user):
    first = user.submit(dumps(shell_job("until [ -e go ]; do sleep 0.1; done")))
    id = user.submit(counting("true", 3), "--after", first)
    user.jsdl("hold", f"{id}.1")
    assert states(user, id) == ["pending", "held", "pending"]
    user.jsdl("release", f"{id}.1")
    user.write("go", "")
    assert [each["state"] for each in statuses(user, "wait", id)] == ["finished"] * 3


def test_a_refusal_halfway_is_told_and_the_key_queues_the_rest(user):
    call = ("submit", *faulty_sbatch(user, FULL), "--key", "k", user.save(ONCE))
    first = user.jsdl(*call, expect=3)
    id = first.stdout.strip()
    assert f"2 of the 5 members are queued as {id}" in first.stderr
    assert states(user, id)[2:] == ["unknown"] * 3
    assert user.jsdl(*call, "--wait").stdout.strip() == id
    assert ran(user) == [0, 1, 2, 3, 4]


def test_with_no_key_the_members_that_were_never_queued_have_failed(user):
    id = user.submit(ONCE, *faulty_sbatch(user, FULL), expect=3)
    assert [(each["state"], each["reason"]) for each in statuses(user, "wait", id)] == [
        *[("finished", None)] * 2,
        *[("failed", "setup")] * 3,
    ]


def test_members_that_were_cancelled_unsent_are_never_sent(user):
    call = (ONCE, *faulty_sbatch(user, FULL), "--key", "k")
    id = user.submit(*call, expect=3)
    user.jsdl("cancel", id)
    assert user.submit(*call) == id
    assert states(user, id)[2:] == ["cancelled"] * 3
    assert (user.home / "calls").read_text() == "\n\n"


def test_twin_arrays_after_a_lost_reply_run_each_member_once(user):
    twice = f'cat >twin; $real "$@" <twin >/dev/null; $real "$@" <twin >/dev/null; {LOST}'
    id = user.submit(ONCE, *faulty_sbatch(user, twice))
    user.jsdl("wait", id)
    until(lambda: not user.run("squeue", "--me", "--noheader").stdout)
    assert ran(user) == [0, 1, 2, 3, 4]


def test_the_printed_script_runs_under_plain_sbatch(user):
    script = user.jsdl("submit", "--dry-run", user.save(ONCE)).stdout
    user.run("sbatch", stdin=script)
    until(lambda: not user.run("squeue", "--me", "--noheader").stdout)
    assert ran(user) == [0, 1, 2, 3, 4]


def test_moldable_members_each_get_a_size_that_their_range_allows(user):
    code = 'echo "$0 $JSDL_PROCESSES $(squeue -h -j "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID" -o %D)"'
    level = Level(parallelism=Range.between(1, 3), topology="power2")
    job = shell_job(code, Resources(individual_cpu_count=1), parallel=Parallel(type="other", levels=[level]))
    plain = dumps(replace(job, application=replace(job.application, arguments=["-c", code, "X"])))
    id = user.submit(swept(plain, sweep(assign(values("a", "b"), ZERO))))
    user.jsdl("wait", id)
    assert user.jsdl("logs", id).stdout.splitlines() == ["a 2 2"] * 2 + ["b 2 2"] * 2


def test_a_signal_to_the_member_that_has_the_arrays_own_id_reaches_no_other(user):
    code = 'trap ": >told-$0" USR1; : >"up-$0"; until [ -e go ]; do sleep 0.1; done'
    launch = Parallel(type="other", levels=[Level(parallelism=1)])
    plain = dumps(
        Job(application=Application(executable="bash", arguments=["-c", code, "X"], parallel=launch))
    )
    id = user.submit(swept(plain, sweep(assign(values("a", "b"), ZERO))))
    until(lambda: len(list(user.home.glob("up-*"))) == 2)
    user.run("scancel", "--batch", "--signal=USR1", user.status(f"{id}.1")["native_id"])
    until((user.home / "told-b").exists)
    user.write("go", "")
    user.jsdl("wait", id)
    assert not (user.home / "told-a").exists()


def test_a_refusal_among_several_files_says_which_were_submitted(user):
    files = [user.save(counting("true", 1)).name for _ in range(3)]
    done = user.jsdl("submit", *faulty_sbatch(user, FULL), *files, expect=2)
    assert f"{files[0]} was submitted as {done.stdout.strip()}" in done.stderr
    assert f"not submitted: {files[1]}, {files[2]}" in done.stderr
    assert {path.name.partition(".")[0] for path in user.home.glob("store/[js]*/*")} == {done.stdout.strip()}
