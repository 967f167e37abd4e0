"""`clean` deletes no only copy unless it is told to."""

from dataclasses import replace
from datetime import timedelta

import pytest

from jsdl_lrms import Client, DataStaging, NotFound, Refused, Sweep

from ..support import shell_job


@pytest.fixture
def client(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Client("local", home=tmp_path / "store") as made:
        yield made


def ended(client, job, **options):
    submission = client.submit(job, **options)
    submission.wait(timeout=120)
    return submission.id


def test_with_no_id_it_leaves_the_jobs_whose_output_is_nowhere_else(client, caplog):
    silent = ended(client, shell_job("true"), files={"input": b"given"})
    named = ended(client, shell_job("echo kept", output="named.out"))
    kept = [
        ended(client, shell_job("echo only here")),
        ended(client, shell_job("echo only here >&2")),
        ended(client, shell_job("touch -d 2001-01-01 result"), files={}),
        ended(client, Sweep(shell_job("(({index})) && echo only here"), range(2))),
    ]

    assert sorted(client.clean()) == sorted([silent, named])
    assert {each.submission for each in client.jobs()} == set(kept)
    assert "kept 4 jobs" in caplog.text
    assert client.clean(kept[0]) == kept[:1]
    assert len(client.clean(older_than=timedelta(0))) == 4


@pytest.mark.parametrize(("code", "reason"), [(0, "stage-out"), (1, "exit-code")])
def test_a_result_whose_stage_out_failed_goes_only_by_force(client, tmp_path, code, reason):
    (tmp_path / "taken").write_text("another's")
    sent = DataStaging(file_name="result", target=f"file://{tmp_path}/taken", creation_flag="dontOverwrite")
    job = replace(shell_job(f"echo precious >result; exit {code}"), data_staging=[sent])
    inside, outside = ended(client, job, files={}), ended(client, job)
    assert {each.reason for each in client.jobs()} == {reason}

    assert client.clean(older_than=timedelta(0)) == [outside]
    with pytest.raises(Refused, match="--force"):
        client.clean(inside)
    assert client.files(inside) == {"result": 9}
    assert client.clean(inside, force=True) == [inside]


def test_a_run_that_failed_before_it_had_a_result_needs_no_force(client, tmp_path):
    sent = DataStaging(file_name="result", target=f"file://{tmp_path}/sent")
    id = ended(client, replace(shell_job("echo junk >scratch; exit 1"), data_staging=[sent]), files={})
    assert client.clean(id) == [id]


@pytest.mark.parametrize("follow", [False, True])
def test_output_that_is_cleaned_as_it_is_read_does_not_pass_for_whole(client, caplog, follow):
    id = ended(client, shell_job("head -c 3000000 /dev/zero"))
    pieces = client.logs(id, follow=follow)
    assert len(next(pieces)) < 3_000_000

    Client("local", home=client.home).clean(id)

    if follow:
        assert not list(pieces)
        assert f"{id} was cleaned meanwhile, so the end of its stdout may be missing" in caplog.text
    else:
        with pytest.raises(NotFound, match=id):
            list(pieces)


def test_a_file_that_goes_as_it_is_fetched_does_not_pass_for_empty(client, tmp_path, monkeypatch):
    id = ended(client, shell_job("echo made >result"), files={})
    (tmp_path / "stat").write_text('#!/bin/sh\nrm result; PATH=${PATH#*:} exec stat "$@"\n')
    (tmp_path / "stat").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")

    with pytest.raises(NotFound, match="result"):
        client.fetch(id, "result")
