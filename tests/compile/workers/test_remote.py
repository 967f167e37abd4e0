"""Workers that a client reaches over ssh, or through slurmrestd."""

import pytest

from jsdl_lrms import Flow
from jsdl_lrms.testing.sandbox import rest

from ...support import User, shell_job, until
from .support import CANCELLED, FINISHED, endings, numbers, study


@pytest.fixture(params=["ssh", "slurmrestd"])
def remote_user(request, home):
    if request.param == "ssh":
        someone, site = request.getfixturevalue("traveller"), request.getfixturevalue("server").profile()
    else:
        sandbox, someone = request.getfixturevalue("rest_sandbox"), User(home, {})
        someone.environment["SLURM_JWT"] = sandbox.token(someone.account.pw_name)
        text = f'backend = "slurm"\ninterface = "rest"\nrest_url = "{rest.url(sandbox.folder)}"\n'
        site = someone.write("site.toml", text)
    someone.environment["JSDL_LRMS_SITE"] = str(site)
    return someone


@pytest.mark.slow
def test_members_run_fail_and_are_cancelled_and_followed(remote_user):
    someone, home = remote_user, remote_user.home
    code = f'echo "$0" | tee -a {home}/ran; case $0 in 0) sleep 600 ;; 1) exit 3 ;; esac'
    stages = [study(code, 4, name="solve"), shell_job(f"cp {home}/ran {home}/merged", name="merge")]
    id = someone.submit(Flow(order="solve ;; merge", jobs=stages), "--workers", 2)
    until(lambda: 0 in numbers(someone, "ran"))

    someone.jsdl("cancel", f"{id}.0.0")

    assert endings(someone, id) == [CANCELLED, ("failed", "exit-code"), *[FINISHED] * 3]
    assert numbers(someone, "merged") == [0, 1, 2, 3]
    assert someone.jsdl("logs", f"{id}.0.3").stdout == "3\n"
    someone.jsdl("clean", id)
