"""A job that sets every field, and the schemas that it is checked against."""

from dataclasses import fields, replace
from datetime import UTC, datetime

from lxml import etree

from jsdl_lrms import (
    Application,
    DataStaging,
    Event,
    ExecutionIncrementStep,
    ExecutionTimes,
    FileSystem,
    InFileSystem,
    Interval,
    Job,
    Level,
    Limits,
    Parallel,
    Range,
    Resources,
    Script,
    Spmd,
)
from jsdl_lrms.model import vocabulary

AMOUNT = Range.at_most(1) | Range.exact(2, 3.5) | Range((Interval(4, 8, True, True),)) | Range.at_least(9)
STAGED = DataStaging(
    file_name="data",
    file_system="HOME",
    creation_flag="dontOverwrite",
    delete_on_termination=True,
    source="https://example.org/in",
    target="https://example.org/out",
    allow_old=True,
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
        output_pattern=True,
        error_pattern=True,
        append_output=True,
        script=Script(text="true\n", scheduler="pbs", shell="/bin/sh", array="1-3"),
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
        **dict.fromkeys(("memory_per_cpu", "memory_per_gpu", "total_gpu_count", "max_running"), 3),
        **dict.fromkeys(("excluded_hosts", "inherited_variables"), ("n3", "n4")),
        host_resources=["ssd=1G"],
        project="p2",
        start_time=datetime(2030, 5, 1, tzinfo=UTC),
        warning_signal="USR2",
        warning_time=1,
        mail_to="me@example.org",
        mail_on=["begin", "time-limit-80"],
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
