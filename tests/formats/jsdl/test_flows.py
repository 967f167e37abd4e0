"""ApplicationJob and JobsFlow, as they are read and written."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jsdl_lrms import Event, Flow, Refused, dumps, load, loads
from jsdl_lrms.model.flow_order import MAX_DEPTH, Malformed, Named, Serial, Together, parse_order, stages

from ...support import PROJECT, shell_job

A, B, C, D = map(Named, "abcd")


def job(name, *handlers):
    events = [Event(messages=["process failure"], handlers=handlers)] if handlers else []
    return replace(shell_job("true", name=name), events=events)


def written(order, *jobs):
    """With JobsFlow on line 5. Built round a flow that is right, since `dumps` checks."""
    right = dumps(Flow(jobs=[job("a"), job("b")], order="a ; b"))
    sections = [dumps(Flow(jobs=[job("x")], order="x")).replace(">x<", f">{name}<") for name in jobs]
    descriptions = "".join(
        each[each.index("<JobDescription") : each.index("</JobDefinition")] for each in sections
    )
    return right[: right.index("<JobDescription")].replace("a ; b", order) + descriptions + "</JobDefinition>"


def faults(xml):
    with pytest.raises(Refused) as refused:
        loads(xml)
    return refused.value.faults


def refusal(*jobs, order):
    with pytest.raises(Refused) as refused:
        dumps(Flow(jobs=jobs, order=order))
    return str(refused.value)


@pytest.mark.parametrize(
    ("text", "order"),
    [
        ("a", A),
        ("((a))", A),
        ("Parallel Application = (a || b || c)", Together((A, B, C))),
        ("Network Application = ((a||b) ; (c||d))", Serial((Together((A, B)), Together((C, D))), (";",))),
        ("a ;; b ; c", Serial((A, B, C), (";;", ";"))),
        ("analyse\n   data ;draw graphic", Serial((Named("analyse data"), Named("draw graphic")), (";",))),
        ('"f(x) = 1" || 5" disk', Together((Named("f(x) = 1"), Named('5" disk')))),
    ],
)
def test_the_grammar(text, order):
    assert parse_order(text) == order


@pytest.mark.parametrize(
    ("text", "joints", "first", "last"),
    [
        ("a || b || a", [], "ab", "ab"),
        ("(a || b) ; c ;; d", ["ab;c", "c;;d"], "ab", "d"),
        ("(a ; c) || (b ; c) || (b ; d)", ["a;c", "b;c", "b;d"], "ab", "cd"),
        ("(a ; b) || (b ; c) || (a ; b)", ["a;b", "b;c"], "a", "c"),
        ("a ; ((b ; c) || d) ; e", ["b;c", "a;bd", "cd;e"], "a", "e"),
    ],
)
def test_the_dependencies_of_a_name_add_up(text, joints, first, last):
    found = stages(parse_order(text))
    assert ["".join([*each.before, each.mark, *each.after]) for each in found.joints] == joints
    assert (found.first, found.last) == (tuple(first), tuple(last))


@given(st.text('ab ();|="\n', max_size=12))
def test_any_text_is_parsed_or_malformed_at_a_place_in_it(text):
    try:
        at = None if parse_order(text) else -1
    except Malformed as error:
        at = error.at
    assert at is None or 0 <= at <= len(text)


@pytest.mark.parametrize(
    ("order", "line", "cause"),
    [
        ("a ; b || c", 5, "at character 7, ; and || are mixed"),
        ("a | b | c", 5, "at character 3, '|' stands where ; or || belongs; write ||"),
        ("a ; (b || c", 5, "at character 5, this ( is never closed"),
        ("a ; b ; c)", 5, "at character 10, ')' stands"),
        ("a ; b ; c ;", 5, "at character 12, it ends where a job's name belongs"),
        ("a ; () ; b ; c", 5, "at character 6, ')' stands where a job's name"),
        ("", 5, "at character 1, it ends"),
        ("a ;\nb ;\nc ;\ne", 8, "at character 13, no JobDescription has the JobName 'e'"),
        ("a ;; b || c", 5, "at character 8, ; and || are mixed"),
        ("a ;;; b ; c", 5, "at character 5, ';' stands where a job's name"),
        ("a ; b ; c ; a", 5, "at character 13, a job would wait for itself: a ; b ; c ; a"),
        ("(a ; b) ||\nc ||\n(b ;; a)", 7, "a job would wait for itself: a ; b ; a"),
        ("a || (b ; (c || b))", 5, "a job would wait for itself: b ; b"),
        ("(" * 100_000, 5, f"limit of {MAX_DEPTH}"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_order_is_refused_with_its_position(order, line, cause):
    (fault,) = faults(written(order, "a", "b", "c"))
    assert (fault.element, fault.line) == ("JobsFlow", line)
    assert cause in str(fault)


def test_an_unused_job_is_refused_at_its_line():
    xml = written("a", "a", "spare")
    (fault,) = faults(xml)
    assert "'spare' would never run" in fault.cause
    assert fault.line == xml[: xml.rindex("<JobDescription")].count("\n") + 1


@pytest.mark.parametrize(
    ("jobs", "order", "cause"),
    [
        ([job("a b"), job("a  b")], "a b", "has the JobName 'a b', like another"),
        ([job("a"), job(None)], "a", "has no JobName"),
        ([job("a", "b"), job("b")], "a ; b", "which JobsFlow runs as well"),
        ([job("a", "terminate b"), job("b")], "a", "'b' would never run"),
        ([job("a"), job("b", "c"), job("c", "b")], "a", "'c' would never run"),
        ([job("a", "start up"), job("start up")], "a", "both a handler and a job's name"),
        ([], "a", "has no JobDescription"),
    ],
)
def test_names_that_do_not_add_up_are_refused(jobs, order, cause):
    assert cause in refusal(*jobs, order=order)


def test_every_field_survives_being_written_and_read_strictly():
    flow = Flow(
        jobs=[job("a", '"start up"'), job("start up", "start c"), job("c")],
        order="a",
        name="all",
        description="of it",
        annotations=["one", "two"],
        projects=["p1"],
    )
    assert loads(dumps(flow), strict=True) == flow


def test_the_faults_of_all_jobs_are_reported_at_once():
    xml = written("a ; b", "a", "b").replace("</Application>", "</Application><Resources><Odd/></Resources>")
    assert [fault.element for fault in faults(xml)] == ["Odd", "Odd"]


def test_the_case_passes_strictly():
    flow = load(PROJECT / "tests/cases/flow.jsdl", strict=True)
    assert [each.name for each in flow.jobs] == ["read radar", "read gauges", "read archive", "draw map"]
