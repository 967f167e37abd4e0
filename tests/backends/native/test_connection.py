"""The way to slurmrestd: TLS, versions, and replies that are lost."""

import sys

import pytest

from jsdl_lrms import OutcomeUnknown, Refused, State, Unreachable
from jsdl_lrms.backends.slurm.native import connections
from jsdl_lrms.backends.slurm.native.slurmrestd import VERSIONS

from ...requirements import require
from ...support import shell_job
from .relay import certificate, relay
from .support import waiting_job


def test_tls_is_verified_before_the_token_is_sent(paths):
    require("openssl")
    own, other = certificate(paths.home, "localhost"), certificate(paths.home, "elsewhere")
    for served, trusted in ((own, {}), (own, other), (other, other)):
        authority = {"rest_ca_file": str(trusted[0])} if trusted else {}
        with relay(paths.sandbox, served) as server, pytest.raises(Unreachable, match="CERTIFICATE_VERIFY"):
            paths.client("rest", rest_url=server.url, **authority).submit(waiting_job())
        assert server.requests == []

    with relay(paths.sandbox, own) as server:
        client = paths.client("rest", rest_url=server.url, rest_ca_file=str(own[0]))
        assert client.submit(shell_job("true")).wait(120)[0].state is State.FINISHED


def test_all_users_share_one_connection_and_one_negotiation_but_no_cookie(paths, monkeypatch):
    # On a busy machine, the connection could be dropped as idle.
    monkeypatch.setattr(connections, "_IDLE_SECONDS", 3600)
    with relay(paths.sandbox) as server, relay(paths.sandbox) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        client, token = paths.client("rest", rest_url=server.url), paths.sandbox.token()
        for each in (client, client.scoped("a", token=token), client.scoped("b", token=token)):
            each.submit(waiting_job())
            client.scoped("c").close()

    assert len(paths.queued()) == 3
    assert len({port for port, _ in server.requests}) == 1
    assert [path for _, path in server.requests].count("/openapi/v3") == 1
    assert proxy.requests == server.cookies == []


def test_each_version_that_both_sides_know_runs_a_job_and_the_others_are_named(paths):
    endings = {}
    for version in VERSIONS:
        try:
            (status,) = paths.client("rest", rest_version=version).submit(shell_job("exit 3")).wait(120)
            endings[version] = (status.state, status.exit_code)
        except Unreachable as error:
            offered, _, needed = str(error).partition(", and one of ")
            assert version in needed
            assert version not in offered

    assert set(endings.values()) == {(State.FAILED, 3)}
    assert len(endings) < len(VERSIONS)


@pytest.mark.parametrize("fault", ["reply lost", "cut short", "gateway"])
def test_a_job_whose_reply_is_lost_is_found_and_not_doubled(paths, fault):
    with relay(paths.sandbox) as server:
        server.faults.append(fault)
        submission = paths.client("rest", rest_url=server.url).submit(waiting_job())

        assert server.faults == []
        assert [status.native_id for status in submission.status()] == paths.queued()


def test_a_lost_request_is_an_unknown_outcome_which_its_key_settles(paths):
    with relay(paths.sandbox) as server:
        server.faults.append("request lost")
        client = paths.client("rest", rest_url=server.url)
        with pytest.raises(OutcomeUnknown) as doubt:
            client.submit(waiting_job(), key="k")

        assert client.submit(waiting_job(), key="k").id == doubt.value.submission
    assert len(paths.queued()) == 1


def test_a_daemon_that_is_down_changes_nothing_and_is_found_again(paths):
    client = paths.client("rest")
    submission = client.submit(waiting_job())
    paths.sandbox.stop_daemon("slurmrestd")
    try:
        for call in (submission.status, lambda: client.submit(waiting_job())):
            with pytest.raises(Unreachable, match="cannot be reached"):
                call()
    finally:
        paths.sandbox.start_daemon("slurmrestd")

    assert [(status.id, status.state) for status in client.jobs()] == [(submission.id, State.PENDING)]


def test_without_httptools_the_extra_is_named(paths, monkeypatch):
    monkeypatch.setitem(sys.modules, "httptools", None)

    with pytest.raises(Unreachable, match=r"jsdl-lrms\[rest\]"):
        paths.client("rest").submit(waiting_job())


def test_a_connection_that_the_daemon_has_closed_leaves_no_job_in_doubt(paths, monkeypatch):
    monkeypatch.setattr(connections, "_IDLE_SECONDS", 3600)
    client = paths.client("rest")
    client.submit(waiting_job())
    paths.sandbox.stop_daemon("slurmrestd")
    paths.sandbox.start_daemon("slurmrestd")

    client.submit(waiting_job())

    assert len(paths.queued()) == 2


def test_a_connection_that_was_idle_for_long_is_not_used_again(paths, monkeypatch):
    monkeypatch.setattr(connections, "_IDLE_SECONDS", 0)
    with relay(paths.sandbox) as server:
        paths.client("rest", rest_url=server.url).submit(waiting_job())

    assert len({port for port, _ in server.requests}) == len(server.requests) > 1


@pytest.mark.parametrize(
    ("interface", "settings", "cause"),
    [
        ("rest", {"rest_url": "http://cluster.example.org:6820"}, "in the clear"),
        ("rest", {"rest_url": "http://localhost.example.org"}, "in the clear"),
        ("rest", {"rest_url": "https://me:secret@cluster.example.org"}, "no login"),
        ("rest", {"rest_url": "http://localhost:68200"}, "no address"),
        ("rest", {"rest_url": "https://[::1"}, "no address"),
        ("rest", {"rest_url": "https://localhost:rest"}, "no address"),
        ("rest", {"rest_ca_file": "/ca.pem"}, "only with https"),
        ("rest", {"rest_version": "v0.0.36"}, "not supported"),
        ("rest", {"ssh": "login"}, "from this machine"),
        ("rest", {"backend": "pbs"}, "pbs has no interface"),
        ("pyslurm", {"remote_home": "/home/$USER"}, "only with a REST interface"),
    ],
)
def test_settings_that_do_not_fit_are_refused(paths, interface, settings, cause):
    with pytest.raises(Refused, match=cause):
        paths.client(interface, **settings).explain(waiting_job())
