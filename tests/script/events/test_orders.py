"""Handlers that reach beyond their own script: to other jobs, and to transfer jobs."""

from dataclasses import replace

from jsdl_lrms import Client, DataStaging, Flow

from .support import FOR_EVER, await_output, ending, job, on, on_slurm, output, started, told, verdict


def test_one_job_restarts_and_then_completes_another(client):
    boss = job(FOR_EVER, on("again", "restart worker"), on("enough", "complete worker", "terminate"))
    jobs = [replace(boss, name="boss"), replace(job(FOR_EVER), name="worker")]
    boss, worker = client.submit(Flow(jobs=jobs, order="boss || worker")).jobs
    await_output(client, worker, "ready")
    client.event(boss, "again")
    await_output(client, worker, "ready", 2)
    client.event(boss, "enough")
    status = ending(client, worker)
    assert (verdict(status), status.attempt) == (("cancelled", "event", "completed"), 2)
    assert told(status, "handler") == ["restarted by boss on again", "completed by boss on enough"]
    assert told(ending(client, boss), "handler") == [
        "restart worker",
        "complete worker",
        "terminated on enough",
    ]


def test_the_jobs_of_a_batch_keep_their_own_events(client):
    jobs = [job(f"echo {name}; {FOR_EVER}", on("enough", "complete"), waiting_time=600) for name in "ab"]
    for name, submission in zip("ab", client.submit_many(jobs), strict=True):
        await_output(client, submission.id, "ready")
        client.event(submission.id, "enough")
        status = ending(client, submission.id)
        assert (status.outcome, told(status, "event")) == ("completed", ["enough"])
        assert output(client, submission.id) == f"{name}\nready\n"


@on_slurm
def test_a_completed_job_waits_for_its_transfer_job(client, home):
    send = f'["bash", "-c", "cp $1 {home}/kept", "{{uri}}", "{{file}}"]'
    (home / "far.toml").write_text(f'network = false\ntransfer_queue = "short"\nschemes.far.send = {send}')
    staging = [DataStaging(file_name="result", target="far://a/b")]
    with Client("slurm", site=home / "far.toml") as far:
        id = started(far, job(f"echo half >result; {FOR_EVER}", on("enough", "complete"), staging=staging))
        far.event(id, "enough")
        assert (ending(far, id).outcome, (home / "kept").read_text()) == ("completed", "half\n")
