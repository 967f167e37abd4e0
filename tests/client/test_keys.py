"""Callers that share a key, in the orders of events that are hardest to bring about."""

import pytest

from jsdl_lrms import OutcomeUnknown, Refused, files
from jsdl_lrms.client.order import Order
from jsdl_lrms.client.sending.submitting import Submitter
from jsdl_lrms.compile.compiler import Compiler
from jsdl_lrms.model.errors import refusal
from jsdl_lrms.model.overrides import Overrides

from ..support import shell_job


def submit(scheduler):
    order = Order(job=shell_job("true"), overrides=Overrides(), key="k", strict=False, inherit_env=False)
    compiler = Compiler(scheduler)
    planned = compiler.plan(order.job, order.overrides, strict=False, offline=False)
    return Submitter(compiler, scheduler.store, lambda _: scheduler.tracker).submit(order, planned)


def left_in_doubt(scheduler):
    def lose_the_reply(*_):
        raise OutcomeUnknown("silence")

    scheduler.submit = lose_the_reply
    with pytest.raises(OutcomeUnknown) as doubt:
        submit(scheduler)
    del scheduler.submit
    return scheduler.store.find(doubt.value.submission)


def test_a_submission_that_a_rival_withdraws_meanwhile_is_not_queued(scheduler):
    earlier = left_in_doubt(scheduler)
    scheduler.meanwhile = lambda: scheduler.store.withdraw(earlier)

    intent = submit(scheduler)

    assert scheduler.submitted == scheduler.store.ids() == [intent.id]
    assert submit(scheduler) == intent


def test_a_rival_may_withdraw_a_submission_even_as_the_next_attempt_is_written(scheduler, monkeypatch):
    earlier, link = left_in_doubt(scheduler), files.link

    def be_overtaken(draft, path):
        if path.name == "attempt-2.json":
            scheduler.store.withdraw(earlier)
        return link(draft, path)

    monkeypatch.setattr(files, "link", be_overtaken)

    intent = submit(scheduler)

    assert intent.id != earlier.id
    assert scheduler.submitted == scheduler.store.ids() == [intent.id]


def test_a_slow_caller_that_is_refused_leaves_what_a_rival_queued(scheduler):
    def be_overtaken(_, params, __):
        del scheduler.submit
        scheduler.store.end_attempt(params.tag, 1)
        submit(scheduler)
        raise refusal("no")

    scheduler.submit = be_overtaken

    with pytest.raises(Refused):
        submit(scheduler)

    assert scheduler.submitted == [submit(scheduler).id]
