"""Acting for users, and keeping their tokens to ourselves."""

import logging
import os

import pytest

from jsdl_lrms import NotAuthenticated, Refused, State, Unreachable

from ...support import shell_job, until
from .support import waiting_job


def test_a_job_belongs_to_the_user_of_its_token(paths, stranger):
    client = paths.remote_client()
    by_own_token = client.scoped("a", token=lambda: paths.sandbox.token(stranger))
    by_administrator = client.scoped("b", token=paths.sandbox.token(), user=stranger)

    jobs = [each.submit(waiting_job()).status()[0] for each in (by_own_token, client, by_administrator)]

    assert [paths.shown(job.native_id)["UserId"].partition("(")[0] for job in jobs] == [
        stranger,
        "root",
        stranger,
    ]
    assert [job.state for job in client.jobs()] == [State.PENDING] * 3


def test_a_user_controls_their_own_job_in_a_hidden_queue(paths, stranger):
    theirs = paths.remote_client().scoped(token=paths.sandbox.token(stranger))
    id = theirs.submit(waiting_job(), queue="hidden").id

    for command, state in ((theirs.hold, State.HELD), (theirs.release, State.PENDING)):
        command(id)
        assert theirs.status(id)[0].state is state
    theirs.cancel(id)

    assert theirs.wait(id, timeout=120)[0].state is State.CANCELLED


def test_a_job_that_a_token_may_not_see_is_not_called_gone(paths, stranger):
    client = paths.remote_client()
    id = client.submit(waiting_job()).id
    theirs = client.scoped(token=paths.sandbox.token(stranger))

    for call in (theirs.status, theirs.cancel):
        with pytest.raises(Unreachable, match="token"):
            call(id)
    assert client.status(id)[0].state is State.PENDING


def test_a_job_for_another_account_needs_a_folder_of_its_own(paths, stranger):
    with pytest.raises(Refused, match="remote_home"):
        paths.client("rest").scoped(token=paths.sandbox.token(stranger)).submit(waiting_job())
    assert paths.queued() == []


def test_a_token_is_in_no_file_log_or_job(paths, caplog):
    caplog.set_level(logging.DEBUG)
    secret = os.environ["SLURM_JWT"].rpartition(".")[2]
    client = paths.client("rest").scoped(token=os.environ["SLURM_JWT"])

    submission = client.submit(shell_job("env"), key="k", inherit_env=True)

    assert submission.wait(120)[0].state is State.FINISHED
    assert b"PATH=" in b"".join(client.logs(submission.id))
    stored = [path.read_bytes() for path in client.home.rglob("*") if path.is_file()]
    assert secret.encode() not in b"".join(stored)
    assert "job/submit: 200" in caplog.text
    assert secret not in caplog.text


@pytest.mark.parametrize(
    "spoil", [lambda token: token[:-8] + "A" * 8, lambda token: f"{token}\nx", lambda _: ""]
)
def test_a_bad_token_submits_nothing_and_is_not_repeated(paths, monkeypatch, spoil):
    token = os.environ["SLURM_JWT"]
    monkeypatch.setenv("SLURM_JWT", spoil(token))
    client = paths.client("rest")

    with pytest.raises(Unreachable, match="token") as error:
        client.submit(waiting_job())

    assert token.split(".")[1] not in str(error.value)
    assert paths.queued() == client.jobs() == []


def test_a_token_that_has_expired_submits_nothing(paths):
    token = paths.run("scontrol", "token", "lifespan=1").partition("=")[2].strip()
    client = paths.client("rest")
    id = client.submit(waiting_job()).id

    def is_refused():
        try:
            client.scoped(token=token).status(id)
        except NotAuthenticated:
            return True

    until(is_refused)
    with pytest.raises(NotAuthenticated, match="expired"):
        client.scoped(token=token).submit(waiting_job())
    assert len(paths.queued()) == 1


def test_a_token_is_never_ignored(paths):
    with pytest.raises(Refused, match="a token is only for"):
        paths.client("commands").scoped(token=paths.sandbox.token()).submit(waiting_job())
    assert paths.queued() == []


@pytest.mark.parametrize("fault", [KeyError, bytes])
def test_a_function_that_stops_giving_tokens_leaves_no_job_in_doubt(paths, fault):
    def token():
        if not any(client.home.glob("jobs/*")):
            return paths.sandbox.token()
        if fault is KeyError:
            raise KeyError("a secret")
        return b"a secret"

    client = paths.client("rest")
    with pytest.raises(Unreachable, match=f"gives the token .* {fault.__name__}") as error:
        client.scoped(token=token).submit(waiting_job())

    assert "secret" not in str(error.value)
    assert paths.queued() == client.jobs() == []


def test_a_token_that_is_set_too_late_is_not_blamed(paths, monkeypatch):
    client = paths.client("rest")
    monkeypatch.delenv("SLURM_JWT")
    with pytest.raises(Unreachable, match="needs a token"):
        client.submit(waiting_job())
    monkeypatch.setenv("SLURM_JWT", paths.sandbox.token())

    with pytest.raises(Unreachable, match="make a new client"):
        client.submit(waiting_job())
    assert paths.queued() == []
