from ..script.events.support import FOR_EVER, job, on
from ..support import until


def test_an_event_and_a_waiting_time_work_over_ssh(traveller, server):
    site = ("--site", server.profile(backend="slurm"))
    late = traveller.submit(job(waiting_time=1, scheduler_options=["--hold"]), *site)
    id = traveller.submit(job(FOR_EVER, on("it's enough", "complete")), *site)
    until(lambda: "ready" in traveller.jsdl("logs", id).stdout, 180)

    traveller.jsdl("event", id, "It's_enough")

    status = traveller.wait(id)
    assert (status["outcome"], status["history"][-1]["text"]) == ("completed", "completed on it's enough")
    assert traveller.wait(late)["reason"] == "waiting-time"
