"""slurmrestd on a host of its own, with accounting."""

import os
import secrets

import pytest

from jsdl_lrms import Client, Reason, Refused, Resources, State, TryLater
from jsdl_lrms.testing.contract import Contract

from ...support import shell_job
from .support import PATIENCE, POSTPONED, charged, ending


class TestWithSharedFiles(Contract):
    launcher, nodes, postponement = "other", 3, "--begin=now+3600"

    @pytest.fixture
    def client(self, rest_site, home, monkeypatch):
        monkeypatch.chdir(home)
        # The jobs must run as the owner of the store.
        with Client(site=rest_site("alice" if os.getuid() else "root"), home=home / "store") as client:
            yield client

    @pytest.fixture
    def work_folder(self, home):
        return home


@pytest.fixture
def far_client(rest_site):
    """It shares no file with the cluster."""
    with Client(site=rest_site("alice", remote_home="/home/$USER")) as client:
        yield client
        if ids := [status.id for status in client.jobs()]:
            client.cancel(*ids)


def test_jobs_run_as_the_tokens_user_with_no_shared_files(cluster, far_client):
    name = secrets.token_hex(4)
    jobs = [shell_job('echo "$(id -un) $SLURM_JOB_ACCOUNT"', output=name), shell_job("exit 3")]

    ids = [far_client.submit(charged(job, "chemistry")).id for job in jobs]

    statuses = far_client.wait(*ids, timeout=PATIENCE)
    assert list(map(ending, statuses)) == [(State.FINISHED, None, 0), (State.FAILED, Reason.EXIT_CODE, 3)]
    assert cluster.run("login", "cat", f"{cluster.home}/{name}") == "alice chemistry\n"


def test_a_full_account_refuses(far_client, account):
    job = charged(shell_job("true", POSTPONED), account("MaxSubmitJobs=1"))
    far_client.submit(job)

    # slurmrestd does not say which limit it was, so waiting may or may not help.
    with pytest.raises(Refused, match="job submit limit"):
        far_client.submit(job)

    assert len(far_client.jobs()) == 1


def test_an_unknown_account_is_refused_for_good(far_client):
    with pytest.raises(Refused, match="account") as caught:
        far_client.submit(charged(shell_job("true"), "biology"))

    assert not isinstance(caught.value, TryLater)


def test_a_job_above_a_limit_that_denies_is_refused_for_good(far_client, strict_qos):
    qos, account = strict_qos

    with pytest.raises(Refused) as caught:
        far_client.submit(charged(shell_job("true", Resources(wall_time=600, qos=qos)), account))

    assert not isinstance(caught.value, TryLater)
