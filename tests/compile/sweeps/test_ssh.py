from .support import counting


def test_a_sweep_runs_over_ssh(traveller, server):
    id = traveller.submit(counting('echo "$0"', 3), "--site", server.profile())
    traveller.jsdl("wait", id)
    assert traveller.jsdl("logs", id).stdout.split() == ["0", "1", "2"]
    traveller.jsdl("clean", "--older-than", "0s")
    assert not list((server.home / ".local/state/jsdl-lrms/jobs").iterdir())
