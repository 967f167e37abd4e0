from ..compile.flows.support import endings
from ..support import PROJECT, shell_job


def test_a_flow_and_what_follows_it_run_over_ssh(traveller, server):
    site = ("--site", server.profile(backend="slurm"))
    id = traveller.submit((PROJECT / "examples/flow.jsdl").read_text(), *site)
    follower = traveller.submit(shell_job("cat ground.txt"), *site, "--after", id)

    assert endings(traveller, id, 0)["archive"] == "finished"
    assert traveller.wait(follower)["state"] == "finished"
    assert traveller.jsdl("logs", follower).stdout == "archive: 3 mm\n"
