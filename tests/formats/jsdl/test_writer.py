import pickle
from dataclasses import fields, replace
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from jsdl_lrms import (
    Application,
    Client,
    DataStaging,
    Event,
    ExecutionIncrementStep,
    ExecutionTimes,
    FileSystem,
    Flow,
    InFileSystem,
    Interval,
    Job,
    Level,
    Limits,
    Parallel,
    Range,
    Refused,
    Resources,
    Spmd,
    dumps,
    loads,
)
from jsdl_lrms.model import vocabulary

from ...support import PROJECT, document, posix, reference

AMOUNT = Range.at_most(1) | Range.exact(2, 3.5) | Range((Interval(4, 8, True, True),)) | Range.at_least(9)
STAGED = DataStaging(
    file_name="data",
    file_system="HOME",
    creation_flag="dontOverwrite",
    delete_on_termination=True,
    source="https://example.org/in",
    target="https://example.org/out",
    user_name="me",
    password="made up",
)
EVERYTHING = Job(
    name="a <name> & more",
    description="what it is",
    annotations=["one", "two"],
    projects=["p1"],
    data_staging=[STAGED],
    events=[Event(messages=["deadline", "new machine"], conditions=["attempt < 2"], handlers=["restart"])],
    application=Application(
        name="app",
        version="1",
        executable=InFileSystem("HOME", "a"),
        arguments=["", " b\r\n", InFileSystem("TMP")],
        input="i",
        output="o",
        error="e",
        working_directory="w",
        environment={"A": "", "B": InFileSystem("DATA", "x")},
        limits=Limits(**{field.name: 7 for field in fields(Limits)}),
        user_name="me",
        group_name="us",
        parallel=Parallel(
            type="mpi", levels=[Level(parallelism=AMOUNT, topology="power2", malleable=True), Level()]
        ),
    ),
    resources=Resources(
        candidate_hosts=["n1", "n2"],
        file_systems=[
            FileSystem(name="DATA", type="normal", mount_point="/data", disk_space=Range.at_least(1))
        ],
        exclusive_execution=False,
        operating_system="LINUX",
        operating_system_version="12",
        cpu_architecture="x86_64",
        **dict.fromkeys(vocabulary.RESOURCE_RANGES.values(), AMOUNT),
        **dict.fromkeys(("queue", "qos", "reservation", "constraint", "gpu_type"), "x"),
        **dict.fromkeys(("wall_time", "individual_gpu_count", "gpus_per_process", "threads_per_core"), 2),
        **dict.fromkeys(("modules", "wrapper", "scheduler_options", "launcher_options"), ("a b", "it's")),
        binding="cores",
        rerunnable=True,
        resize_signal="USR1",
        waiting_time=60,
        deadline=datetime(2030, 6, 1, tzinfo=UTC),
        time_to_repair=0,
        execution_times=ExecutionTimes(optimal=1, preferred=2, worst=3),
        execution_increment_step=ExecutionIncrementStep(lower=1, upper=5, step=2),
    ),
)
LAUNCHES = [
    None,
    Spmd(variation="MPI", processes="actual", processes_per_host=2, threads=3),
    Spmd(variation="MPI", processes=4, threads="actual"),
]


def launched(spmd):
    return replace(EVERYTHING, application=replace(EVERYTHING.application, spmd=spmd))


def schema(*paths):
    imports = "".join(
        f'<import namespace="{etree.parse(path).getroot().get("targetNamespace")}" '
        f'schemaLocation="{path.as_uri()}"/>'
        for path in paths
    )
    return etree.XMLSchema(
        etree.fromstring(f'<schema xmlns="http://www.w3.org/2001/XMLSchema">{imports}</schema>')
    )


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
