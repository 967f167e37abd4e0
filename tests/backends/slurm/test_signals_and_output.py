import pytest

from jsdl_lrms import Limits, Spmd

from ...support import shell_job, until

LAUNCHES = pytest.mark.parametrize("spmd", [None, Spmd(variation="other", processes=1)], ids=["once", "srun"])


@LAUNCHES
@pytest.mark.parametrize(("signal", "state"), [("USR1", "finished"), ("TERM", "failed")])
def test_a_signal_to_the_script_reaches_the_application(user, spmd, signal, state):
    code = f"trap 'echo got it; exit 0' {signal}; touch ready; while :; do sleep 0.1; done"
    id = user.submit(shell_job(code, spmd=spmd))
    until((user.home / "ready").exists)

    user.run("scancel", "--batch", f"--signal={signal}", user.status(id)["native_id"])

    assert (user.wait(id)["state"], user.jsdl("logs", id).stdout) == (state, "got it\n")


@LAUNCHES
@pytest.mark.parametrize(
    "obstacle",
    [{"output": "/dev/full"}, {"output": "out", "limits": Limits(file_size=1024)}],
    ids=["full", "limit"],
)
def test_a_job_whose_output_is_lost_has_not_finished(user, spmd, obstacle):
    assert (
        user.outcome(shell_job("exec head -c 100000 /dev/zero", spmd=spmd, **obstacle))["state"] == "failed"
    )
