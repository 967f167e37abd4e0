"""Callers that share a key, in the orders of events that are hardest to bring about."""

from dataclasses import replace

import pytest

from jsdl_lrms import Client, DataStaging, OutcomeUnknown, Refused, files
from jsdl_lrms.compile.compiler import Compiler
from jsdl_lrms.compile.request import SubmitRequest
from jsdl_lrms.compile.submission import plan_submission
from jsdl_lrms.model.errors import refusal
from jsdl_lrms.store.progress import Entry
from jsdl_lrms.store.store import Store
from jsdl_lrms.submit.submitter import Submitter

from ..support import shell_job


def submit(scheduler):
    request = SubmitRequest(job=shell_job("true"), key="k")
    planned = plan_submission(Compiler(scheduler), request, offline=False)
    submitter = Submitter(scheduler.store, lambda _: scheduler.tracker, None)
    return (
        submitter.resume(request, lambda: planned, lambda: planned) or submitter.submit(planned)
    ).record.id


def left_in_doubt(scheduler):
    def lose_the_reply(*_):
        raise OutcomeUnknown("silence")

    scheduler.submit = lose_the_reply
    with pytest.raises(OutcomeUnknown) as doubt:
        submit(scheduler)
    del scheduler.submit
    return doubt.value.submission


def discard(scheduler, id):
    """As another process would."""
    store = Store(scheduler.store.home)
    journal = store.open(id)
    store.free_keys(journal.record)
    journal.remove()


def test_a_submission_that_another_caller_discards_meanwhile_is_not_queued(scheduler):
    earlier = left_in_doubt(scheduler)
    scheduler.meanwhile = lambda: discard(scheduler, earlier)

    id = submit(scheduler)

    assert scheduler.submitted == scheduler.store.ids() == [id]
    assert submit(scheduler) == id


def test_another_caller_may_discard_a_submission_even_as_its_lease_is_taken(scheduler, monkeypatch):
    earlier, link = left_in_doubt(scheduler), files.link

    def be_overtaken(draft, path):
        if f"/{earlier}." in str(path):
            monkeypatch.undo()
            discard(scheduler, earlier)
        return link(draft, path)

    monkeypatch.setattr(files, "link", be_overtaken)

    id = submit(scheduler)

    assert id != earlier
    assert scheduler.submitted == [id]
    assert {path.name.partition(".")[0] for path in scheduler.store.home.glob("submissions/*")} == {id}


def test_a_slow_caller_that_is_refused_leaves_what_another_queued(scheduler):
    def be_overtaken(_, params, __):
        del scheduler.submit
        journal = scheduler.store.open(params.tag)
        journal.add(Entry(lease=journal.progress.lease.lasting(-1)))
        submit(scheduler)
        raise refusal("no")

    scheduler.submit = be_overtaken
    with pytest.raises(Refused):
        submit(scheduler)

    assert scheduler.submitted == [submit(scheduler)]


def test_a_key_covers_the_files_that_the_document_uploads(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (data := tmp_path / "data").write_text("old")
    job = replace(shell_job("cat in"), data_staging=[DataStaging(file_name="in", source="data")])
    with Client("local", home=tmp_path / "store") as client:
        first = client.submit(job, key="k")
        first.wait(timeout=120)
        data.touch()
        assert client.submit(job, key="k").id == first.id
        data.write_text("new")
        with pytest.raises(Refused, match="a file that it uploads has changed"):
            client.submit(job, key="k")
