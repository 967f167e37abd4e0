"""Events and their handlers, on real schedulers."""

import json

import pytest

from jsdl_lrms import Client, DataStaging, Refused, Spmd

from ...requirements import require
from ...support import User, until
from .support import (
    FOR_EVER,
    await_output,
    ending,
    job,
    locally,
    on,
    on_slurm,
    output,
    run,
    started,
    times,
    told,
    verdict,
)

COUNTS = "echo >>tries; tries=$(wc -l <tries); echo $tries"


def test_a_restart_keeps_earlier_output(client, home):
    retried = job(
        f"{COUNTS}; [ $tries = 2 ]", on("Software_Failure", "restart"), application={"output": "out"}
    )
    (home / "out").write_text("of another job\n")
    status = run(client, retried)
    assert (status.state, status.attempt, (home / "out").read_text()) == ("finished", 2, "1\n2\n")
    assert [(each.attempt, each.kind) for each in status.history] == [
        *((1, "attempt"), (1, "event"), (1, "handler")),
        *((2, "attempt"), (2, "event")),
    ]


@locally
@pytest.mark.parametrize(
    ("when", "attempts"),
    [
        ([], 3),
        (["attempt < 5"], 5),
        (["attempt <= 1"], 2),
        (["attempt != 9"], 3),
        (["exit_code = 7", "status = failed", "elapsed < 600"], 3),
        (["exit_code = 7", "status != failed"], 1),
        (["exit_code > 7"], 1),
    ],
)
def test_restarts_are_bounded_and_conditional(client, when, attempts):
    status = run(client, job("echo tried; exit 7", on("process failure", "restart", when=when)))
    assert (status.reason, status.exit_code, status.attempt) == ("exit-code", 7, attempts)
    assert output(client, status.id) == "tried\n" * attempts


@locally
def test_the_next_handler_takes_over_from_a_restart_that_is_used_up(client):
    status = run(client, job("exit 7", on("process failure", "restart", "complete")))
    assert (*verdict(status), status.attempt, status.exit_code) == ("cancelled", "event", "completed", 3, 7)


@pytest.mark.parametrize("handler", ["terminate", "complete"])
def test_only_complete_stages_out(client, home, handler):
    staging = [DataStaging(file_name="result", target=f"file://{home}/kept")]
    id = started(
        client,
        job(f"touch result; trap 'exit 0' TERM; {FOR_EVER}", on("enough", handler), staging=staging),
    )
    client.event(id, "Enough")
    status = ending(client, id)
    assert (*verdict(status), status.message) == (
        "cancelled",
        "event",
        f"{handler}d",
        f"{handler}d on enough",
    )
    assert (home / "kept").exists() == (handler == "complete")


@locally
def test_a_job_whose_results_are_not_sent_is_not_complete(client, home):
    staging = [DataStaging(file_name="missing", target=f"file://{home}/kept")]
    id = started(client, job(FOR_EVER, on("enough", "complete"), staging=staging))
    client.event(id, "enough")
    assert verdict(ending(client, id)) == ("failed", "stage-out", None)


def test_a_job_that_ignores_term_is_killed_after_the_grace(client):
    id = started(client, job(f"trap '' TERM; {FOR_EVER}", on("enough", "terminate")))
    client.event(id, "enough")
    status = ending(client, id)
    assert (status.reason, status.exit_code) == ("event", 137)
    assert (status.ended - status.history[-1].time).total_seconds() >= 1


@locally
def test_the_grace_period_counts_from_the_term(client, home):
    """The script is held up for longer than that, between its look at the clock and the signal."""
    slowly = f'kill() {{ [ "$2" != TERM ] || {{ sleep 3; date +%s >{home}/told; }}; builtin kill "$@"; }}'
    (home / "slow.toml").write_text(f"backend = 'local'\ngrace = 2\nprologue = '{slowly}'")
    with Client(site=home / "slow.toml") as slow:
        id = started(slow, job(f"trap '' TERM; {FOR_EVER}", on("enough", "terminate")))
        slow.event(id, "enough")
        assert ending(slow, id).ended.timestamp() >= int((home / "told").read_text()) + 2


def test_a_signal_reaches_the_application_and_a_restart_stops_it_first(client):
    code = f"trap 'echo heard' USR1; {FOR_EVER}"
    id = started(
        client, job(code, on("checkpoint", "signal USR1"), on("again", "restart"), on("end", "signal TERM"))
    )
    client.event(id, "checkpoint")
    await_output(client, id, "heard")
    client.event(id, "again")
    await_output(client, id, "ready", 2)
    client.event(id, "end")
    status = ending(client, id)
    assert (status.reason, status.attempt, output(client, id)) == ("signal", 2, "ready\nheard\nready\n")
    assert told(status, "event") == ["checkpoint", "again", "end"]


@pytest.mark.parametrize("variation", ["other", "MPICH"])
def test_signals_and_restarts_reach_every_process(client, backend, variation):
    require("mpiexec.mpich")
    launch, nodes = {"spmd": Spmd(variation=variation, processes=2)}, 1 if backend == "local" else 2
    code = f"trap 'echo heard' USR2; trap 'exit 0' TERM; {FOR_EVER}"
    events = on("checkpoint", "signal USR2"), on("again", "restart"), on("end", "complete")
    id = started(client, job(code, *events, application=launch, total_resource_count=nodes), 2)
    client.event(id, "checkpoint")
    await_output(client, id, "heard", 2)
    client.event(id, "again")
    await_output(client, id, "ready", 4)
    client.event(id, "checkpoint")
    await_output(client, id, "heard", 4)
    client.event(id, "end")
    assert verdict(ending(client, id)) == ("cancelled", "event", "completed")
    assert output(client, id).count("heard") == 4


def test_a_failed_mpi_job_is_restarted_afresh(client):
    require("mpiexec.mpich")
    code = '[ "$JSDL_RANK" != 1 ] || [ -e failed ] || { touch failed; exit 3; }'
    launch = {"spmd": Spmd(variation="MPICH", processes=2)}
    status = run(
        client, job(code, on("process failure", "restart", when=["exit_code = 3"]), application=launch)
    )
    assert (status.state, status.attempt) == ("finished", 2)


@locally
def test_the_time_is_extended_and_reduced(client):
    extension = on("optimal time", "extend time 2")
    longer = run(client, job(FOR_EVER, extension, execution_times=times(1, 1, 1), wall_time=3000))
    assert (longer.reason, (longer.ended - longer.history[0].time).total_seconds() >= 3) == (
        "time-limit",
        True,
    )
    for limit in ({"execution_times": times(1, 3000, 3000)}, {"wall_time": 3000}):
        id = started(client, job(FOR_EVER, on("hurry", "reduce time 2999"), **limit))
        client.event(id, "hurry")
        assert ending(client, id).reason == "time-limit"


@pytest.mark.parametrize("backend", ["local", "pbs"])
def test_an_extension_ends_with_what_the_scheduler_granted(client):
    status = run(client, job(FOR_EVER, on("time limit", "extend time 3000"), execution_times=times(1, 1, 2)))
    assert (status.reason, told(status, "handler")[-1]) == ("time-limit", "extend time 3000")


@locally
def test_the_wall_time_raises_its_event_until_no_attempt_is_left(client):
    status = run(client, job(FOR_EVER, on("time limit", "restart", "complete"), wall_time=2))
    assert verdict(status) == ("cancelled", "event", "completed")
    assert told(status, "handler") == [
        *["continued on time limit"] * 2,
        "no restart: 3 attempts are the most",
        "completed on time limit",
    ]


@locally
@pytest.mark.parametrize("side", ["in", "out"])
def test_a_failed_transfer_is_tried_again(client, home, side):
    code = f"cd {home}; [ -e failed ] || {{ touch failed; exit 1; }}; echo data >$1"
    flaky = json.dumps(["bash", "-c", code, "{uri}", "{file}"])
    (home / "flaky.toml").write_text(
        f'backend = "local"\nschemes.flaky = {{ fetch = {flaky}, send = {flaky} }}'
    )
    staging = [DataStaging(file_name="a", **{"source" if side == "in" else "target": "flaky://a/b"})]
    with type(client)(site=home / "flaky.toml") as other:
        status = run(other, job("echo ran; touch a", on(f"stage-{side} failure", "restart"), staging=staging))
    assert (status.state, status.attempt, output(client, status.id)) == ("finished", 2, "ran\n")
    assert (home / "a").read_text() == "data\n"


@on_slurm
def test_a_waiting_job_hears_an_event_when_it_starts(client, home):
    waits = job("touch ran", on("moot", "terminate", when=["status = pending"]), scheduler_options=["--hold"])
    id = client.submit(waits).id
    client.event(id, "moot")
    client.release(id)
    assert (ending(client, id).outcome, (home / "ran").exists()) == ("terminated", False)


def test_a_cancelled_job_runs_no_handler(client):
    id = started(client, job(FOR_EVER, on("process failure", "restart")))
    client.cancel(id)
    status = ending(client, id)
    assert (verdict(status), output(client, id)) == (("cancelled", "user", None), "ready\n")


@locally
def test_an_event_that_would_do_nothing_is_refused(client):
    id = started(client, job(FOR_EVER, on("new machine", "terminate")))
    for name, words in (
        ("new mashine", "did you mean new machine"),
        ("finished", "by jsdl-lrms itself"),
        ("../x", "it has new"),
    ):
        with pytest.raises(Refused, match=words):
            client.event(id, name)
    client.event(id, "new-machine")
    ending(client, id)
    with pytest.raises(Refused, match="has ended"):
        client.event(id, "new machine")


def test_the_command_line_raises_any_text_and_shows_the_history(home):
    user, name = User(home, {}), "it's $(touch owned) * `a` \\ é"
    id = user.submit(job(FOR_EVER, on(name, "complete")), "--backend", "local")
    until(lambda: user.status(id)["history"])
    user.jsdl("event", id, name)
    status = json.loads(user.jsdl("wait", "--json", id).stdout)
    assert [each["text"] for each in status["history"]] == [
        "the application starts",
        name,
        f"completed on {name}",
    ]
    assert f"attempt 1  event    {name}\n" in user.jsdl("status", id).stdout
    assert not (home / "owned").exists()
