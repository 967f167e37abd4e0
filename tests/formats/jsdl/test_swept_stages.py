"""A sweep as one of a flow's jobs."""

import pytest

from jsdl_lrms import Application, Event, Flow, Job, Refused, Sweep, dumps, load, loads
from jsdl_lrms.formats.jsdl.sweep_match import SWEEP

from ...support import PROJECT


def job(name, **variables):
    return Job(name=name, application=Application(executable="echo", arguments=[name], environment=variables))


def with_sweep(match, place):
    """Three jobs, with a Sweep inside the first (0), after it (1), inside the second (2), and so on."""
    sweep = f"""<Sweep xmlns="{SWEEP}"><Assignment><DocumentNode><Match>{match}</Match></DocumentNode>
        <LoopInteger xmlns="{SWEEP}/functions" start="1" end="2"/></Assignment></Sweep>"""
    end = "</JobDescription>"
    parts = dumps(Flow([job("a"), job("b", N="0"), job("c")], "a ; b ;; c")).split(end)
    parts[place // 2 + place % 2] = sweep + parts[place // 2 + 1] if place % 2 else parts[place // 2] + sweep
    return end.join(parts)


@pytest.mark.parametrize(
    ("match", "place", "swept"),
    [
        ("//Argument", 2, "b"),
        ("//Argument", 3, "b"),
        ("//Argument", 5, "c"),
        ("/JobDefinition/JobDescription[1]//Argument", 2, "b"),
        ("/JobDefinition/JobDescription[2]//Argument", 2, "b"),
        ("//JobDescription[2]//Argument", 5, "b"),
        ("//Environment[@name='N']", 5, "b"),
        ("//Environment[@name='N']", 1, "b"),
        ("//JobName", 2, "b"),
    ],
)
def test_a_sweep_element_sweeps_one_job(match, place, swept):
    flow = loads(with_sweep(match, place), strict=True)
    assert [each.name for each in flow.jobs] == ["a", "b", "c"]
    (sweep,) = (each for each in flow.jobs if isinstance(each, Sweep))
    assert (sweep.name, len(sweep), sweep[0] != sweep[1]) == (swept, 2, True)
    assert list(loads(dumps(flow)).jobs["abc".index(swept)]) == list(loads(dumps(sweep))) == list(sweep)


def test_a_sweep_at_the_end_that_could_be_of_any_job_says_whose_it_is():
    (warning,) = loads(with_sweep("//Argument", 5))._source.warnings
    assert "sweeps the last" in warning.cause


@pytest.mark.parametrize(
    ("match", "place", "cause"),
    [
        ("//Environment", 0, "picks nothing"),
        ("//JobsFlow", 5, "picks parts of"),
        ("//a(", 1, "cannot be read"),
    ],
)
def test_a_path_that_leads_out_of_its_job_is_refused(match, place, cause):
    with pytest.raises(Refused, match=cause):
        loads(with_sweep(match, place))


def test_a_members_fault_has_its_line_in_the_flow():
    xml = with_sweep("//Environment/@name", 2)
    with pytest.raises(Refused) as refused:
        loads(xml)
    (fault,) = refused.value.faults
    assert 'name="N"' in xml.splitlines()[fault.line - 1]


def test_sweeps_from_code_and_from_files_can_be_stages():
    handled = Job(
        name="built {n}",
        application=Application(executable="echo", arguments=["{n}"]),
        events=[Event(["process failure"], [], ["start a"])],
    )
    named = "<JobDescription><JobIdentification><JobName>read</JobName></JobIdentification>"
    read = loads(dumps(load(PROJECT / "examples/sweep.jsdl")).replace("<JobDescription>", named))
    flow = Flow([job("a"), Sweep(handled, [{"n": 1}, {"n": 2}]), read], "built {n} ; read")
    again = loads(dumps(flow), strict=True)
    assert [each.name for each in again.jobs[1]] == ["built 1", "built 2"]
    assert (again.jobs[1][0].events, list(again.jobs[2])) == (handled.events, list(read))
