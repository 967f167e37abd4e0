import pickle
from dataclasses import fields, replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from jsdl_lrms import (
    Application,
    Client,
    Flow,
    Job,
    Refused,
    Resources,
    dumps,
    loads,
)
from jsdl_lrms.model import vocabulary

from ...support import PROJECT, document, posix, reference
from .support import EVERYTHING, LAUNCHES, STAGED, launched, schema


def test_the_example_sets_every_field():
    for model in (STAGED, EVERYTHING.resources, launched(LAUNCHES[1]).application):
        assert [field.name for field in fields(model) if getattr(model, field.name) in (None, ())] == []
    assert [field.name for field in fields(Job) if field.init and not getattr(EVERYTHING, field.name)] == []


@pytest.mark.parametrize("spmd", LAUNCHES)
def test_every_field_survives_being_written_and_read_strictly(spmd):
    assert loads(dumps(launched(spmd)), strict=True) == launched(spmd)


@pytest.mark.parametrize("spmd", LAUNCHES)
def test_what_is_written_is_valid_by_the_standard_schemas(spmd):
    standard = schema(*(reference("xsd", f"{name}.xsd") for name in ("jsdl", "jsdl-posix", "jsdl-spmd")))
    standard.assertValid(etree.fromstring(dumps(launched(spmd)).encode()))


def test_the_temporal_schema_accepts_what_is_written():
    ours = schema(PROJECT / "docs/jsdl-lrms-temporal-1.xsd")
    flow = Flow(jobs=[EVERYTHING], order=EVERYTHING.name, name="n", description="d", projects=["p"])
    written = etree.fromstring(dumps(flow).encode()).xpath(
        "//t:*[not(parent::t:*)]", namespaces={"t": vocabulary.TEMPORAL}
    )
    assert len(written) == 7
    for element in written:
        ours.assertValid(element)


def test_our_schema_has_exactly_our_elements_and_accepts_what_is_written():
    ours = schema(PROJECT / "docs/jsdl-lrms-1.xsd")
    written = list(etree.fromstring(dumps(EVERYTHING).encode()).iter(f"{{{vocabulary.LRMS}}}*"))
    declared = etree.parse(PROJECT / "docs/jsdl-lrms-1.xsd").xpath("/*/*[local-name() = 'element']/@name")
    assert {etree.QName(element).localname for element in written} == set(declared)
    for element in written:
        ours.assertValid(element)


@given(
    st.lists(
        st.text(st.characters(min_codepoint=32, exclude_categories=["Cs", "Cn"], include_characters="\t\n\r"))
    )
)
def test_any_arguments_survive(arguments):
    job = Job(application=Application(executable="a", arguments=arguments))
    assert loads(dumps(job)) == job


@pytest.mark.parametrize(
    ("change", "element"),
    [
        ({"resources": Resources(total_cpu_count=float("nan"))}, "TotalCPUCount"),
        ({"resources": Resources(total_cpu_count=2.5)}, "TotalCPUCount"),
        ({"resources": Resources(total_cpu_count="four")}, "TotalCPUCount"),
        ({"resources": Resources(wall_time=0)}, "WallTime"),
        ({"resources": Resources(queue="a\n#SBATCH --exclusive")}, "Queue"),
        ({"application": Application(executable="a", arguments=["\0"])}, "Argument"),
        ({"application": Application(executable="a", environment={"A B": ""})}, "Environment"),
        ({"application": Application(executable="a", environment={"A": None})}, "Environment"),
        ({"application": Application()}, "Executable"),
    ],
)
def test_a_job_that_was_built_or_changed_in_code_is_checked_like_a_document(change, element):
    job = replace(loads(document(posix())), **change)
    with pytest.raises(Refused) as refused:
        Client("slurm").script(job)
    assert [(fault.element, fault.line) for fault in refused.value.faults] == [(element, None)]


def test_a_loaded_job_cannot_be_changed_in_place_behind_its_checks():
    with pytest.raises(TypeError):
        loads(document(posix())).application.environment["A"] = "1"


def test_paths_and_numbers_may_stand_for_text():
    job = Job(application=Application(executable=Path("/bin/sleep"), arguments=[5]))
    assert loads(dumps(job)).application == Application(executable="/bin/sleep", arguments=["5"])


def test_one_string_is_not_taken_for_a_list_of_its_letters():
    with pytest.raises(TypeError, match="takes a list"):
        Application(executable="a", arguments="-v")


def test_jobs_and_refusals_can_be_sent_to_other_processes():
    with pytest.raises(Refused) as refused:
        loads("<html/>")
    assert pickle.loads(pickle.dumps(EVERYTHING)) == EVERYTHING
    assert pickle.loads(pickle.dumps(refused.value)).faults == refused.value.faults
