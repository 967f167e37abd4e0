"""Jobs that may run together, and would share a file, are refused before they are queued."""

import hashlib
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pytest

from jsdl_lrms import Client, DataStaging, Flow, Refused, Sweep
from jsdl_lrms.store.store import Store

from ..support import shell_job

WAIT = "until [ -e go ]; do sleep 0.1; done"


@pytest.fixture
def client(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Client("local", home=tmp_path / "store") as made:
        yield made
        (tmp_path / "go").touch()
        made.wait(*(each.id for each in made.jobs()), timeout=120)


def job(name="a", output=None, **staged):
    staging = [DataStaging(file_name="f", **staged)] if staged else []
    return replace(shell_job(WAIT, name=name, output=output), data_staging=staging)


CLASHES = {
    "output": ({"output": "f"}, {"output": "./f"}),
    "sources": ({"source": b"1"}, {"source": b"2"}),
    "output and source": ({"output": "f"}, {"source": b"1"}),
    "sent": ({"output": "f", "target": "file:///tmp/one"}, {"output": "f", "target": "file:///tmp/other"}),
}
NO_CLASHES = {
    "device": {"output": "/dev/null"},
    "same source": {"source": b"1"},
    "appending": {"source": b"1", "creation_flag": "append"},
}


@pytest.mark.parametrize("clash", ["output", "sources", "output and source"])
def test_the_later_is_refused_with_the_id_of_the_first_until_that_has_ended(client, tmp_path, clash):
    first, second = (job(**each) for each in CLASHES[clash])
    one = client.submit(first)
    with pytest.raises(Refused, match=f"{one.id} has not ended, and this job would share {tmp_path}/f"):
        client.submit(second, key="second")
    assert [each.id for each in client.jobs()] == [one.id]

    (tmp_path / "go").touch()
    one.wait(timeout=120)
    assert client.submit(second, key="second").wait(timeout=120)[0].state == "finished"


@pytest.mark.parametrize("clash", CLASHES)
@pytest.mark.parametrize("way", ["many", "flow"])
def test_nothing_of_one_call_is_queued(client, clash, way):
    jobs = [job(name, **each) for name, each in zip("ab", CLASHES[clash], strict=True)]
    with pytest.raises(Refused, match=r"would share \S*f\b"):
        client.submit_many(jobs) if way == "many" else client.submit(Flow(jobs, "a || b"))
    assert client.jobs() == []


@pytest.mark.parametrize("use", NO_CLASHES)
def test_some_uses_are_no_clash(client, use):
    jobs = [job(name, **NO_CLASHES[use]) for name in "ab"]
    client.submit(Flow(jobs, "a || b"))
    client.submit_many(jobs)
    assert len(client.jobs()) == 4


@pytest.mark.parametrize("flag", ["overwrite", "dontOverwrite", "append"])
def test_jobs_that_may_run_together_share_no_target_that_they_would_replace(client, tmp_path, flag):
    def sending(name):
        sent = DataStaging(file_name=name, target=f"{tmp_path}/sent", creation_flag=flag)
        return replace(job(name), data_staging=[sent])

    first = client.submit(sending("a"))
    for submit in (
        lambda: client.submit(sending("b")),
        lambda: client.submit(Flow([sending("c"), sending("d")], "c || d"), after=first.id),
        lambda: client.submit_many([sending("e"), sending("f")], after=first.id),
    ):
        with pytest.raises(Refused, match=f"share {tmp_path}/sent") if flag == "overwrite" else nullcontext():
            submit()


def test_jobs_in_order_may_share_a_file(client, tmp_path):
    first = client.submit(Flow([job("a", "f"), job("b"), job("c", "f")], "a ; b ;; c"))
    between = client.submit(job(), after=first.id)
    last = client.submit(job(output="f"), after_any=between.id)
    (tmp_path / "go").touch()
    assert last.wait(timeout=120)[0].state == "finished"


def test_a_sweep_is_not_submitted_twice_over_its_own_files(client):
    sweep = Sweep(job(output="out-{index}"), range(3))
    first = client.submit(sweep)
    with pytest.raises(Refused, match=f"{first.id}.0 has not ended"):
        client.submit(sweep)


def test_jobs_with_directories_of_their_own_share_nothing(client):
    quick = shell_job("echo own", output="f")
    submissions = [client.submit(quick, files={}), *client.submit_many([quick, quick], files={})]
    assert [each.wait(timeout=120)[0].state for each in submissions] == ["finished"] * 3


def test_cleaning_forgets_the_files(client, tmp_path):
    client.submit(shell_job("true", output="f")).wait(timeout=120)
    assert len(list((tmp_path / "store/files").iterdir())) == 1
    client.clean()
    assert list((tmp_path / "store/files").iterdir()) == []


def test_an_upload_is_hashed_once_and_keys_keep_their_digest(client, tmp_path, monkeypatch):
    for name in "ab":
        (tmp_path / name).write_text(name)
    opened, real = [], Path.open
    monkeypatch.setattr(Path, "open", lambda path, *a, **k: opened.append(path) or real(path, *a, **k))
    stagings = [DataStaging(file_name=f"{name}-copy", source=name) for name in "ab"]
    jobs = [replace(job("first"), data_staging=stagings), job("second")]

    id = client.submit(Flow(jobs, "first ; second"), key="k").id

    archives = b"".join(b"file 600 1 .\0" + name + b"end 0 0 .\0" for name in (b"a", b"b"))
    assert Store(tmp_path / "store").open(id).record.keys[0].uploads == hashlib.sha256(archives).hexdigest()
    assert [opened.count(tmp_path / name) for name in "ab"] == [2, 2], "once to hash it, and once to send it"
