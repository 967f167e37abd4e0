"""Times and events, as they are read."""

from datetime import UTC, datetime

import pytest

from jsdl_lrms import Event, ExecutionIncrementStep, Refused, loads
from jsdl_lrms.model.rules import Condition, Handler, rules_of

from ...support import document, posix

T = 'xmlns="urn:jsdl-lrms:temporal:1"'


def times(xml, **options):
    return loads(document(posix(), xml), **options).resources


def steps(step, lower="LowerBoundExecutionTime"):
    return (
        f"<ExecutionIncrementStep {T}><{lower}>10</{lower}><UpperBoundExecutionTime>40"
        f"</UpperBoundExecutionTime><IncrementStep>{step}</IncrementStep></ExecutionIncrementStep>"
    )


def event(message="finished", condition=None, handler="terminate"):
    condition = f"<Condition>{condition}</Condition>" if condition is not None else ""
    parts = f"<MessageEvent>{message}</MessageEvent>{condition}<EventHandler>{handler}</EventHandler>"
    return document(
        posix(),
        identification="<JobName>me</JobName>",
        rest=f"<AllEvents {T}><Event>{parts}</Event></AllEvents>",
    )


def rule(**parts):
    (only,) = rules_of(loads(event(**parts), strict=True))
    return only


def fault(xml):
    with pytest.raises(Refused) as refused:
        loads(xml)
    (only,) = refused.value.faults
    return only


@pytest.mark.parametrize("namespace", [T, 'xmlns=""', 'xmlns="urn:any"', ""])
def test_times_are_known_by_name_in_any_namespace(namespace):
    assert times(f"<WaitingTime {namespace}> 60\n</WaitingTime>", strict=True).waiting_time == 60


@pytest.mark.parametrize("text", ["2030-06-01T18:00:00+02:00", "2030-06-01T16:00:00Z", "20300601T160000Z"])
def test_a_deadline_may_be_a_time(text):
    assert times(f"<Deadline>{text}</Deadline>").deadline == datetime(2030, 6, 1, 16, tzinfo=UTC)


def test_the_papers_spelling_of_the_lower_bound_is_no_deviation():
    read = times(steps(5, lower="LowerBoundExecutioTime"), strict=True)
    assert read.execution_increment_step == ExecutionIncrementStep(lower=10, upper=40, step=5)


@pytest.mark.parametrize(
    ("allowed", "least"),
    [
        ("<Exact>7</Exact><Exact>5</Exact>", 5),
        ('<LowerBoundedRange exclusiveBound="true">5</LowerBoundedRange>', 6),
        ("<Range><LowerBound>2.5</LowerBound><UpperBound>9</UpperBound></Range>", 3),
        ("<UpperBoundedRange>9</UpperBoundedRange>", 1),
    ],
)
def test_a_range_of_steps_gives_its_least(allowed, least):
    assert times(steps(allowed)).execution_increment_step.step == least


@pytest.mark.parametrize(
    ("xml", "element", "cause"),
    [
        ("<Deadline>2030-06-01T18:00:00</Deadline>", "Deadline", "no offset"),
        ("<Deadline>2030-06-31T18:00:00Z</Deadline>", "Deadline", "not an ISO 8601 time"),
        ("<WaitingTime>10m</WaitingTime>", "WaitingTime", "times in seconds"),
        ("<TimeToRepair>-1</TimeToRepair>", "TimeToRepair", "at least 0"),
        (steps(0), "IncrementStep", "at least 1"),
        (steps("<Exact>0.5</Exact>"), "IncrementStep", "no whole number"),
        (
            "<ExecutionTimes><OptimalExecutionTime>1</OptimalExecutionTime>"
            "<WorstExecutionTime>3</WorstExecutionTime></ExecutionTimes>",
            "ExecutionTimes",
            "has no PreferredExecutionTime",
        ),
    ],
)
def test_a_bad_time_is_refused_with_its_line(xml, element, cause):
    found = fault(document(posix(), xml))
    assert (found.element, found.line) == (element, 4)
    assert cause in str(found)


@pytest.mark.parametrize("name", ["Deadline", "WorstExecutionTime", "Event", "JobsFlow"])
def test_a_misplaced_element_is_refused_and_not_dropped(name):
    assert fault(document(posix(), rest=f"<{name} {T}>5</{name}>")).element == name


def test_an_event_keeps_its_words():
    (read,) = loads(event("Process\n  Failure", "attempt &lt; 3", "restart")).events
    assert read == Event(messages=["Process Failure"], conditions=["attempt < 3"], handlers=["restart"])


@pytest.mark.parametrize("name", ["process failure", "Process-Failure", "SOFTWARE_FAILURE"])
def test_names_ignore_case_and_separators(name):
    assert rule(message=name).events == ("process failure",)


@pytest.mark.parametrize(
    ("text", "parsed"),
    [
        ("exit_code=1", Condition("exit_code", "=", 1)),
        ("Exit Code == 1", Condition("exit_code", "=", 1)),
        ("elapsed &gt;= 30", Condition("elapsed", ">=", 30)),
        ("status != 'Running'", Condition("status", "!=", "running")),
    ],
)
def test_conditions(text, parsed):
    assert rule(condition=text).conditions == (parsed,)


@pytest.mark.parametrize(
    ("text", "parsed"),
    [
        ("Terminate", Handler("terminate")),
        ("restart me", Handler("restart")),
        ("signal sigusr1", Handler("signal", signal="USR1")),
        ("extend_time 30", Handler("extend", seconds=30)),
        ("reduce  time 5", Handler("reduce", seconds=5)),
    ],
)
def test_handlers(text, parsed):
    assert rule(handler=text).handlers == (parsed,)


@pytest.mark.parametrize(
    ("parts", "element", "cause"),
    [
        ({"message": " "}, "MessageEvent", "is empty"),
        ({"condition": "$(reboot)"}, "Condition", "not a comparison"),
        ({"condition": "exit_code = a[$(reboot)]"}, "Condition", "not a whole number"),
        ({"condition": "exit_code = 1 or attempt = 2"}, "Condition", "one comparison in each"),
        ({"condition": "memory = 1"}, "Condition", "compare one of status"),
        ({"condition": "status &lt; failed"}, "Condition", "use = or !="),
        ({"condition": "status = done"}, "Condition", "not a status"),
        ({"handler": "restrat"}, "EventHandler", "did you mean restart?"),
        ({"handler": "terminate other"}, "EventHandler", "not the name of a job"),
        ({"handler": "start"}, "EventHandler", "which job"),
        ({"handler": "me"}, "EventHandler", "write restart"),
        ({"handler": "signal STOP"}, "EventHandler", "not a signal that can be sent"),
        ({"handler": "extend time 5m"}, "EventHandler", "times in seconds"),
    ],
)
def test_a_bad_event_is_refused_with_its_line(parts, element, cause):
    found = fault(event(**parts))
    assert (found.element, found.line) == (element, 5)
    assert cause in str(found)
