"""Sweeps that are built in code."""

import pickle

import pytest
from lxml import etree

from jsdl_lrms import (
    Application,
    DataStaging,
    InFileSystem,
    Job,
    Range,
    Refused,
    Resources,
    Sweep,
    dumps,
    load,
    loads,
)

from ..formats.jsdl.support import schema
from ..support import PROJECT, reference
from .support import ROWS, STUDY


def echo(*arguments, **resources):
    return Job(
        application=Application(executable="echo", arguments=arguments), resources=Resources(**resources)
    )


def test_each_member_has_its_own_values():
    first, second = Sweep(STUDY, ROWS)
    assert (first.name, first.application.output) == ("run-007", "007.out")
    assert second.application.arguments == ("a <b> {n}", "--grid=4x4", InFileSystem("HOME", "in/a <b> {n}"))
    assert (second.application.spmd.processes, second.resources.wall_time) == (4, 3600)
    assert second.resources.individual_physical_memory == Range.at_least(2 * 2**30)
    assert second.resources.total_resource_count == Range.between(2, 4)


@pytest.mark.parametrize("sweep", [Sweep(STUDY, ROWS), Sweep(echo("{index}"), range(9, 0, -4))], ids=repr)
def test_what_is_written_has_the_same_members_and_parameters(sweep):
    read = loads(dumps(sweep), strict=True)
    assert [(each.name, each.application, each.resources, each.data_staging) for each in read] == [
        (each.name, each.application, each.resources, each.data_staging) for each in sweep
    ]
    assert (read.name, read.parameters(-1), read.parameters(0)) == (
        sweep.name,
        *map(sweep.parameters, (-1, 0)),
    )


def test_what_is_written_is_valid_by_the_standard_schemas():
    names = ("jsdl", "jsdl-posix", "jsdl-spmd", "sweep", "sweep-functions")
    standard = schema(*(reference("xsd", f"{name}.xsd") for name in names))
    for sweep in Sweep(STUDY, ROWS), Sweep(echo("{index}"), range(3)):
        root = etree.fromstring(dumps(sweep).encode())
        standard.assertValid(root)
        standard.assertValid(root[1])


def test_parameters_are_text():
    assert Sweep(STUDY, ROWS).parameters(0) == ROWS[0] | {"n": "2"}
    assert Sweep(echo("{x}"), [{"x": 1.0}]).parameters(0) == {"x": "1.0"}
    assert Sweep(echo("{index}"), range(5, 50, 5)).parameters(2) == {"index": "15"}
    assert load(PROJECT / "examples/sweep.jsdl").parameters(4) == {
        "Argument[1]": "secant",
        "Argument[2]": "0.2",
    }


def test_a_parameter_that_is_a_credential_is_hidden():
    staging = [
        DataStaging(file_name="a", source="sftp://example.org/{file}", user_name="me", password="{password}"),
        DataStaging(file_name="b", source="https://example.org/{file}?token={token}"),
        DataStaging(file_name="c", source="{uri}"),
    ]
    row = {"file": "f", "password": "f", "token": "f", "uri": "ftp://me:secret@example.org/f"}
    sweep = Sweep(Job(application=Application(executable="true"), data_staging=staging), [row])
    for each in sweep, loads(dumps(sweep)):
        assert each.parameters(0) == {"file": "f", "password": "***", "token": "***", "uri": "***"}


@pytest.mark.parametrize(
    ("text", "filled"),
    [
        ("{{n}}={n}", "{n}=1"),
        ("{print $1} {} {1..3} {a,b}", "{print $1} {} {1..3} {a,b}"),
        ("${HOME}/{two words}", "${HOME}/2"),
        ('{"n":{n}}', '{"n":1}'),
        ("{{print}}", "{print}"),
    ],
)
def test_other_braces_are_text(text, filled):
    sweep = Sweep(echo(text), [{"n": 1, "two words": 2}])
    assert sweep[0].application.arguments == loads(dumps(sweep))[0].application.arguments == (filled,)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        (
            [{"sizes": 1}],
            "{size} is not a parameter; did you mean sizes? To pass the braces on, write {{size}}",
        ),
        ([{"size": 1}, {"size": 2, "more": 3}], "only one of the members 0 and 1 has the parameter 'more'"),
        ([{"size": 1}, {"size": None}], "in member 1, size is None"),
        ([], "has no members"),
        (range(10**30), "the limit is 1,000,000"),
    ],
)
def test_parameters_that_do_not_fit_are_refused(parameters, cause):
    with pytest.raises(Refused) as refused:
        Sweep(echo("{size}"), parameters)
    assert cause in str(refused.value)


def test_a_bad_value_names_its_member():
    with pytest.raises(Refused, match="WallTime: in member 2, '1:30' is not a clear time"):
        dumps(Sweep(echo(wall_time="{t}"), [{"t": "1h"}, {"t": "1h"}, {"t": "1:30"}]))


def test_a_parameter_that_does_not_reach_the_job_draws_a_warning():
    causes = [each.cause for each in Sweep(echo("${n}"), [{"n": 1}])._source.warnings]
    assert causes == ["${n} is left to a shell", "no parameter is used, so all members do the same"]


def test_a_sweep_can_be_sent_to_another_process():
    for sweep in Sweep(STUDY, ROWS), load(PROJECT / "examples/sweep.jsdl"):
        copy = pickle.loads(pickle.dumps(sweep))
        assert (list(copy), dumps(copy)) == (list(sweep), dumps(sweep))
        assert copy[1]._source == sweep[1]._source
