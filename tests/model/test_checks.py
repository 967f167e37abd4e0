"""A job from Python or from a job script is held to the rules of a document, with no XML on the way."""

from dataclasses import replace

import pytest

from jsdl_lrms import (
    Application,
    Client,
    DataStaging,
    Event,
    ExecutionTimes,
    Flow,
    Job,
    Range,
    Refused,
    Resources,
    dumps,
    loads,
)
from jsdl_lrms.model.checks import checked
from jsdl_lrms.model.overrides import Overrides, overrides_from
from jsdl_lrms.model.source import Element, Source

from ..formats.jsdl.support import LAUNCHES, launched

TRUE = Application(executable="true")


def faults(job, written=None):
    return checked(job, written)._source.faults


@pytest.mark.parametrize("spmd", LAUNCHES)
def test_the_report_has_the_same_elements_as_for_the_document(spmd):
    def elements(job):
        return sorted((each.name, each.of or "") for each in job._source.elements)

    job = launched(spmd)
    assert (checked(job), elements(checked(job))) == (job, elements(loads(dumps(job))))
    assert job._source is None


def test_no_credential_is_in_the_report():
    staging = DataStaging(file_name="f", source="https://me:secret@example.org/f?token=secret")
    job = Job(application=TRUE, data_staging=[staging, replace(staging, user_name="me", password="secret")])
    assert "secret" not in repr(checked(job)._source)


def test_what_only_xml_cannot_carry_is_no_fault():
    job = Job(
        application=Application(executable="printf", arguments=["\x1b[1m"], environment={"BELL": "\a"}),
        data_staging=[DataStaging(file_name="large", source=bytes(5 * 2**20))],
    )
    assert (checked(job), faults(job)) == (job, ())
    with pytest.raises(Refused, match="Argument: holds a character that XML cannot carry"):
        dumps(job)


@pytest.mark.slow
def test_a_job_gets_what_xml_cannot_carry_also_under_a_key():
    job = Job(name="a\x1b", application=Application(executable="printf", arguments=["%s", "\x1b[1m"]))
    with Client("local") as client:
        (status,) = client.submit(job, key="k").wait()
        assert (b"".join(client.logs(status.id)), client.submit(job, key="k").id) == (b"\x1b[1m", status.id)


@pytest.mark.parametrize(("text", "cause"), [("a\0b", "NUL"), ("caf\udce9", "not UTF-8"), (b"a", "not text")])
def test_what_no_program_can_be_given_is_a_fault(text, cause):
    (fault,) = faults(Job(application=Application(executable="echo", arguments=[text])))
    assert (fault.element, cause in fault.cause) == ("Argument", True)


def test_resources_take_what_the_command_line_takes():
    typed = Resources(individual_physical_memory="4G", wall_time="1h", total_cpu_count="2-8", deadline="2d")
    assert typed == Resources(
        individual_physical_memory=Range.at_least(4 * 2**30),
        wall_time=3600,
        total_cpu_count=Range.between(2, 8),
        deadline=2 * 86400,
    )
    times = Resources(execution_times=ExecutionTimes(optimal="1m", preferred="2m", worst=180))
    assert checked(Job(application=TRUE, resources=times)).resources.execution_times.preferred == 120


@pytest.mark.parametrize(
    ("field", "text", "cause"),
    [("wall_time", "1:30", "not a clear time"), ("total_physical_memory", "4096", "not a size with a unit")],
)
def test_text_that_is_ambiguous_is_a_fault(field, text, cause):
    (fault,) = faults(Job(application=TRUE, resources=Resources(**{field: text})))
    assert cause in fault.cause


def test_a_fault_bears_the_line_and_the_name_that_were_written():
    time, queue = Element("WallTime", 3, "0", written="--time"), Element("Queue", 4, "a", written="-p")
    job = Job(application=TRUE, resources=Resources(wall_time=0, queue="a"))
    source = checked(job, Source("job.sh", (time, queue)))._source
    assert list(map(str, source.faults)) == ["job.sh:3: --time: 0 is not a whole number of at least 1"]
    assert [(each.name, each.line, bool(each.refused)) for each in source.elements] == [
        ("Executable", None, False),
        ("WallTime", 3, True),
        ("Queue", 4, False),
    ]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Job(application="ls"), "application takes Application(...), not str"),
        (lambda: Job(application=TRUE, resources={}), "resources takes Resources(...), not dict"),
        (lambda: Job(application=TRUE, data_staging=["f"]), "data_staging takes DataStaging(...), not str"),
        (lambda: Application(arguments=None), "arguments takes a list, not NoneType"),
        (lambda: Application(environment=["A=1"]), "environment takes a dict"),
        (lambda: Flow(["a"], "a"), "jobs takes Job(...) and Sweep(...), not str"),
        (lambda: Flow([Job(application=TRUE)], ["a"]), "order takes text"),
    ],
)
def test_a_part_of_the_wrong_type_is_named(make, message):
    with pytest.raises(TypeError) as raised:
        checked(make())
    assert str(raised.value).startswith(message)


def test_an_event_takes_its_parts_in_order():
    job = Job(application=TRUE, events=[Event(["time limit"], ["attempt < 3"], ["restart"])])
    assert (job.events[0].handlers, faults(job)) == (("restart",), ())


def test_a_job_of_another_flow_is_checked_against_this_one():
    first = Job(name="a", application=TRUE, events=[Event(["process failure"], [], ["b"])])
    read = loads(dumps(Flow([first, Job(name="b", application=TRUE)], "a"))).jobs[0]
    (fault,) = faults(Flow([read], "a"))
    assert (fault.element, bool(fault.line), "'b' is neither" in fault.cause) == ("EventHandler", True, True)


def test_the_options_of_a_call_are_checked():
    assert overrides_from({"wall_time": "1h", "key": "k"}, ["key"]) == Overrides(wall_time=3600)
    with pytest.raises(TypeError, match=r"^there is no option 'walltime'; did you mean wall_time\?$"):
        Client("local").submit(Job(application=TRUE), walltime=5)
    for options in ({"queue": 5}, {"wall_time": "1:30"}):
        with pytest.raises(Refused):
            overrides_from(options)
